//! The requests' events as a stream, for `GET /v1/events`, the inbox and the reviewer.
//!
//! Each event has a number, from which a reader can resume. Events are read from the store one at a time,
//! as the reader takes them, so a reader that stalls holds one request in memory however far behind it is.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use axum::Extension;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{self, KeepAlive, Sse};
use futures_util::{Stream, StreamExt, stream};
use serde::Deserialize;
use tokio::sync::watch;

use super::caller::Caller;
use super::log::report;
use super::refusal::Refusal;
use super::shared::Inbox;
use super::store::Changes;
use crate::model::{Event, EventKind};

#[derive(Deserialize)]
pub struct Resume {
    pub after: Option<i64>,
}

pub async fn stream(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    resume: Result<Query<Resume>, QueryRejection>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Refusal> {
    let Query(resume) = resume?;
    let last_seen = headers.get("last-event-id").and_then(|id| id.to_str().ok()?.parse().ok());
    let events = follow(inbox, caller.person, last_seen.or(resume.after))
        .map(|event| sse::Event::default().id(event.seq.to_string()).json_data(&event));
    // The comment makes clients see the response at once, though nothing may be pending.
    let opening = stream::iter([Ok(sse::Event::default().comment("open"))]);
    Ok(Sse::new(opening.chain(events)).keep_alive(KeepAlive::default()))
}

/// A `feed` that counts as an open inbox for as long as it is held.
pub fn follow(inbox: Arc<Inbox>, person: Option<String>, after: Option<i64>) -> impl Stream<Item = Event> {
    struct Viewer(Arc<Changes>);

    impl Drop for Viewer {
        fn drop(&mut self) {
            self.0.viewers.send_modify(|viewers| *viewers -= 1);
        }
    }

    let viewer = Viewer(inbox.store.changes.of(person.as_deref()));
    viewer.0.viewers.send_modify(|viewers| *viewers += 1);
    feed(inbox, person, after).inspect(move |_| {
        let _held_while_streaming = &viewer;
    })
}

/// The events after `after`, or else one for each pending request; then each as it happens.
pub fn feed(inbox: Arc<Inbox>, person: Option<String>, after: Option<i64>) -> impl Stream<Item = Event> {
    let cursor = Cursor {
        latest_seen: inbox.store.changes.of(person.as_deref()).events.subscribe(),
        inbox,
        person,
        after,
        backlog: VecDeque::new(),
    };
    stream::unfold(cursor, |mut cursor| async { Some((report(cursor.next().await)?, cursor)) })
}

struct Cursor {
    inbox: Arc<Inbox>,
    person: Option<String>,
    /// The number of the latest event that `person` may be able to see.
    latest_seen: watch::Receiver<i64>,
    after: Option<i64>,
    /// The requests that were pending when the reader began, and that it has not yet been given.
    backlog: VecDeque<String>,
}

impl Cursor {
    async fn next(&mut self) -> Result<Event> {
        loop {
            let (inbox, person) = (&self.inbox, self.person.clone());
            let latest = inbox.store.changes.latest_event();
            // A number past the latest is from a database that has been replaced.
            let Some(after) = self.after.filter(|after| *after <= latest) else {
                let ids =
                    inbox.blocking(move |inbox| inbox.store.pending_ids(person.as_deref(), latest)).await?;
                (self.backlog, self.after) = (ids.into(), Some(latest));
                continue;
            };
            let event = if let Some(id) = self.backlog.pop_front() {
                let stored = inbox.blocking(move |inbox| inbox.store.request(person.as_deref(), &id)).await?;
                stored.map(|stored| Event { seq: after, kind: EventKind::Created, request: stored.request })
            } else {
                self.latest_seen.wait_for(|latest| *latest > after).await?;
                let (event, seq) =
                    inbox.blocking(move |inbox| inbox.store.event_after(person.as_deref(), after)).await?;
                self.after = Some(seq);
                event
            };
            if let Some(event) = event {
                return Ok(event);
            }
        }
    }
}
