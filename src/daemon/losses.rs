//! Notices of lost work. The checkpoint store holds them, so the daemon only passes on that they have
//! changed: to the inboxes, which read them afresh, and to the channels.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::post;
use axum::{Extension, Json, Router};
use futures_util::{Stream, StreamExt, stream};

use super::api::{Answer, Caller, parse};
use super::{Daemon, channels, report, timeline};
use crate::checkpoint::{self, Timeline};
use crate::model::LossNotice;

pub fn routes() -> Router<Arc<Daemon>> {
    Router::new()
        .route("/internal/losses", post(announce).get(events))
        .route("/internal/losses/refresh", post(refresh))
        .route("/internal/losses/{id}/dismiss", post(dismiss))
}

/// The notices that stand: now, and again after each change.
pub fn follow(daemon: Arc<Daemon>) -> impl Stream<Item = Vec<LossNotice>> {
    let mut changes = daemon.losses.subscribe();
    changes.mark_changed();
    stream::unfold((daemon, changes), |(daemon, mut changes)| async {
        changes.changed().await.ok()?;
        let notices = report(daemon.blocking(checkpoint::notices).await).unwrap_or_default();
        Some((notices, (daemon, changes)))
    })
}

async fn announce(State(daemon): State<Arc<Daemon>>, body: Bytes) -> Answer<()> {
    let id: String = parse(&body)?;
    let entry = daemon.blocking(move |paths| Timeline::open(paths)?.entry(&id)).await?;
    daemon.losses.send_replace(());
    if let Some(notice) = entry.and_then(LossNotice::of) {
        channels::announce(&daemon, &notice)?;
    }
    Ok(Json(()))
}

async fn events(State(daemon): State<Arc<Daemon>>) -> impl IntoResponse {
    Sse::new(follow(daemon).map(|notices| Event::default().json_data(notices)))
        .keep_alive(KeepAlive::default())
}

async fn refresh(State(daemon): State<Arc<Daemon>>, _: Bytes) -> Answer<()> {
    daemon.losses.send_replace(());
    Ok(Json(()))
}

pub async fn dismiss(
    State(daemon): State<Arc<Daemon>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    _: Bytes,
) -> Answer<()> {
    caller.ensure_person(&daemon)?;
    timeline::with_entry(&daemon, id, |timeline, entry| timeline.dismiss(&entry.id)).await?;
    daemon.losses.send_replace(());
    Ok(Json(()))
}
