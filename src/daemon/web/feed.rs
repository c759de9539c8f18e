//! The page's event stream: the daemon's events, with requests and notices already rendered.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;

use super::views::{self, card, list};
use crate::daemon::refusal::Refusal;
use crate::daemon::{Daemon, events, losses};
use crate::model::{Kind, LossNotice, Request, text};

/// `Item` in `assets/feed.js`.
#[derive(Serialize)]
struct Item {
    id: String,
    kind: Kind,
    pending: bool,
    /// For notifications and screen readers.
    title: String,
    project: String,
    /// The heading under which the row belongs.
    group: String,
    row: String,
    card: String,
}

impl Item {
    fn of(request: &Request) -> Self {
        Self {
            id: request.id.clone(),
            kind: request.asked.kind,
            pending: request.is_pending(),
            title: text::one_line(&request.asked.title, 200),
            project: text::one_line(list::project(request), 80),
            group: list::group(request).into_string(),
            row: list::row(request).into_string(),
            card: card::card(request).into_string(),
        }
    }
}

/// `Loss` in `assets/feed.js`.
#[derive(Serialize)]
struct Loss {
    id: String,
    /// For notifications and screen readers.
    title: String,
    text: String,
    html: String,
}

impl Loss {
    fn of(notice: &LossNotice) -> Self {
        Self {
            id: notice.id.clone(),
            title: views::losses::headline(notice),
            text: text::one_line(&notice.text, 300),
            html: views::losses::notice(notice).into_string(),
        }
    }
}

#[derive(Serialize)]
struct Start {
    /// Lets a device whose clock is off count down all the same.
    now: Timestamp,
    /// All that is pending, unless the stream resumes. It is one event, so that a connection that
    /// breaks cannot leave the page with half of it.
    pending: Option<Vec<Item>>,
}

pub async fn stream(
    State(daemon): State<Arc<Daemon>>,
    Query(resume): Query<events::Resume>,
) -> Result<impl IntoResponse, Refusal> {
    let latest = *daemon.queue.subscribe().borrow();
    let (pending, after) = match resume.after.filter(|after| *after <= latest) {
        Some(after) => (None, after),
        None => {
            let (events, seq) = daemon.queue.events(None)?;
            (Some(events.iter().map(|event| Item::of(&event.request)).collect()), seq)
        }
    };
    let numbered = |name, seq: i64| Event::default().event(name).id(seq.to_string());
    let start = numbered("start", after).json_data(Start { now: Timestamp::now(), pending });
    let losses = losses::follow(daemon.clone()).map(|notices| {
        Event::default().event("losses").json_data(notices.iter().map(Loss::of).collect::<Vec<_>>())
    });
    let changes = events::follow(daemon, Some(after))
        .map(move |event| numbered("request", event.seq).json_data(Item::of(&event.request)));
    // An event and not a comment, so that the page can tell a quiet connection from a dead one.
    let pulse = KeepAlive::new().event(Event::default().event("pulse").data("."));
    Ok(Sse::new(stream::iter([start]).chain(stream::select(changes, losses))).keep_alive(pulse))
}
