//! Requests as the page's scripts get them: each an [`Item`], with its row and its card already rendered.
//!
//! [`stream`] sends those that are pending, then every change, and the notices of lost work. [`look_up`] and
//! [`decide`] reply with one.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;

use super::views::{self, card, list};
use crate::daemon::api::{Answer, Caller, parse};
use crate::daemon::refusal::Refusal;
use crate::daemon::{Daemon, events, losses};
use crate::model::{Kind, LossNotice, Request, Status, text};

/// `Item` in `assets/feed.js`.
#[derive(Serialize)]
struct Item {
    id: String,
    kind: Kind,
    status: Status,
    pending: bool,
    digest: String,
    supersedes: Option<String>,
    /// How it ended, in one line.
    outcome: String,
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
            kind: request.kind,
            status: request.status,
            pending: request.is_pending(),
            digest: request.digest.clone(),
            supersedes: request.supersedes.clone(),
            outcome: text::one_line(&format!("{}: {}", card::standing(request), request.title), 120),
            title: text::one_line(&request.title, 200),
            project: text::one_line(list::project(request), 80),
            group: list::group(request).into_string(),
            row: list::row(request).into_string(),
            card: card::card(request).into_string(),
        }
    }
}

#[derive(Serialize)]
pub struct Reply {
    item: Item,
}

pub async fn look_up(State(daemon): State<Arc<Daemon>>, Path(id): Path<String>) -> Answer<Reply> {
    Ok(Json(Reply { item: Item::of(&daemon.queue.find(&id)?.request) }))
}

pub async fn decide(
    State(daemon): State<Arc<Daemon>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer<Reply> {
    Ok(Json(Reply { item: Item::of(&daemon.queue.decide(&id, parse(&body)?, caller.name)?) }))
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
    let keep_alive = KeepAlive::new().event(Event::default().event("keep-alive").data("."));
    Ok(Sse::new(stream::iter([start]).chain(stream::select(changes, losses))).keep_alive(keep_alive))
}
