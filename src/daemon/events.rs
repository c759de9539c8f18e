//! `GET /v1/events`: server-sent events, resuming by sequence number.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{self, KeepAlive, Sse};
use futures_util::{Stream, StreamExt, stream};
use serde::Deserialize;
use tokio::sync::watch;

use super::Daemon;
use super::refusal::Refusal;
use crate::model::Event;

#[derive(Deserialize)]
pub struct Resume {
    pub after: Option<i64>,
}

pub async fn stream(
    State(daemon): State<Arc<Daemon>>,
    resume: Result<Query<Resume>, QueryRejection>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Refusal> {
    let Query(resume) = resume?;
    let last_seen = headers.get("last-event-id").and_then(|id| id.to_str().ok()?.parse().ok());
    let events = follow(daemon, last_seen.or(resume.after))
        .map(|event| sse::Event::default().id(event.seq.to_string()).json_data(&event));
    // The comment makes clients see the response at once, though nothing may be pending.
    let opening = stream::iter([Ok(sse::Event::default().comment("open"))]);
    Ok(Sse::new(opening.chain(events)).keep_alive(KeepAlive::default()))
}

/// A `feed` whose holder counts as a viewer.
pub fn follow(daemon: Arc<Daemon>, after: Option<i64>) -> impl Stream<Item = Event> {
    struct Viewer(Arc<Daemon>);

    impl Drop for Viewer {
        fn drop(&mut self) {
            self.0.viewers.send_modify(|viewers| *viewers -= 1);
        }
    }

    daemon.viewers.send_modify(|viewers| *viewers += 1);
    let viewer = Viewer(daemon.clone());
    feed(daemon, after).inspect(move |_| {
        let _held_while_streaming = &viewer;
    })
}

/// The events after `after`, or else one for each pending request; then each as it happens.
pub fn feed(daemon: Arc<Daemon>, after: Option<i64>) -> impl Stream<Item = Event> {
    let cursor = Cursor { latest: daemon.queue.subscribe(), daemon, after, ready: VecDeque::new() };
    stream::unfold(cursor, |mut cursor| async { Some((super::report(cursor.next().await)?, cursor)) })
}

struct Cursor {
    daemon: Arc<Daemon>,
    latest: watch::Receiver<i64>,
    after: Option<i64>,
    ready: VecDeque<Event>,
}

impl Cursor {
    async fn next(&mut self) -> Result<Event> {
        loop {
            if let Some(event) = self.ready.pop_front() {
                return Ok(event);
            }
            let after = self.after;
            self.latest.wait_for(|latest| Some(*latest) != after).await?;
            let (events, last) = self.daemon.queue.events(after)?;
            (self.ready, self.after) = (events.into(), Some(last));
        }
    }
}
