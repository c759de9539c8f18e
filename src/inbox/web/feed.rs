//! Requests as the page's scripts get them: each an [`Item`], with its row and its card already rendered.
//!
//! [`stream`] sends those that are pending, then every change, the notices of lost work and the agents. [`look_up`] and
//! [`decide`] reply with one.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::agents;
use super::views::{self, card, list};
use crate::inbox::body::{Answer, parse};
use crate::inbox::caller::Caller;
use crate::inbox::refusal::Refusal;
use crate::inbox::shared::Inbox;
use crate::inbox::{events, losses};
use crate::model::view::Outcome;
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
        let (asked, view) = (&request.asked, request.view());
        let report = view.outcome.as_ref().map(Outcome::report);
        Self {
            id: request.id.clone(),
            kind: asked.kind,
            status: request.state.status(),
            pending: request.is_pending(),
            digest: asked.digest.clone(),
            supersedes: asked.supersedes.clone(),
            outcome: text::clip(&report.unwrap_or_default(), 200).into_owned(),
            title: text::clip(&view.title, 200).into_owned(),
            project: text::clip(&view.project, 80).into_owned(),
            group: list::group(asked, &view).into_string(),
            row: list::row(request, &view).into_string(),
            card: card::card(request, &view).into_string(),
        }
    }
}

#[derive(Serialize)]
pub struct Reply {
    item: Item,
}

pub async fn look_up(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
) -> Answer<Reply> {
    inbox
        .blocking(move |inbox| {
            Ok(Json(Reply { item: Item::of(&inbox.find_request(caller.viewer(), &id)?.request) }))
        })
        .await
}

pub async fn decide(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer<Reply> {
    let decided = inbox.decide(&caller, &id, parse(&body)?).await?;
    Ok(Json(Reply { item: Item::of(&decided) }))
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

#[derive(Deserialize)]
pub struct Wanted {
    /// The rows of the agents, and not only the number that need a person.
    #[serde(default)]
    agents: bool,
}

pub async fn stream(
    State(inbox): State<Arc<Inbox>>,
    Extension(Caller { person, .. }): Extension<Caller>,
    Query(resume): Query<events::Resume>,
    Query(wanted): Query<Wanted>,
) -> Result<impl IntoResponse, Refusal> {
    let latest = inbox.store.changes.latest_event();
    let (pending, after) = match resume.after.filter(|after| *after <= latest) {
        Some(after) => (None, after),
        None => {
            // Read after `latest`, so a change in between is sent twice rather than lost.
            let person = person.clone();
            let items = move |inbox: &Inbox| {
                anyhow::Ok(inbox.store.pending(person.as_deref())?.iter().map(Item::of).collect())
            };
            (Some(inbox.blocking(items).await?), latest)
        }
    };
    let numbered = |name, seq: i64| Event::default().event(name).id(seq.to_string());
    let start = numbered("start", after).json_data(Start { now: Timestamp::now(), pending });
    let losses = losses::follow(inbox.clone(), person.clone()).map(|notices| {
        Event::default().event("losses").json_data(notices.iter().map(Loss::of).collect::<Vec<_>>())
    });
    let agents = agents::updates(inbox.clone(), person.clone(), wanted.agents)
        .map(|update| Event::default().event("agents").json_data(update));
    let changes = events::follow(inbox, person, Some(after))
        .map(move |event| numbered("request", event.seq).json_data(Item::of(&event.request)));
    // An event and not a comment, so that the page can tell a quiet connection from a dead one.
    let keep_alive = KeepAlive::new().event(Event::default().event("keep-alive").data("."));
    Ok(Sse::new(stream::iter([start]).chain(stream::select(changes, stream::select(losses, agents))))
        .keep_alive(keep_alive))
}
