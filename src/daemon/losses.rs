//! Passes on notices of lost work.
//!
//! The checkpoint store holds the notices, and the hook that noticed a loss only tells the daemon its id. The
//! daemon then has each open inbox read them again, and puts the new one in each channel's outbox.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::post;
use axum::{Extension, Json, Router};
use futures_util::{Stream, StreamExt, stream};

use super::api::{Answer, Caller, parse};
use super::{Daemon, blocking, channels, report, timeline};
use crate::checkpoint::{self, Timeline};
use crate::model::LossNotice;

pub fn routes() -> Router<Arc<Daemon>> {
    Router::new()
        .route("/internal/losses", post(announce).get(events))
        .route("/internal/losses/refresh", post(refresh))
        .route("/internal/losses/{id}/dismiss", post(dismiss))
}

/// The notices that are neither dismissed nor undone: now, and again after each change.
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
        blocking(move || channels::announce(&daemon, &notice)).await?;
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
    let own = daemon.clone();
    blocking(move || caller.ensure_person(&own)).await?;
    timeline::with_entry(&daemon, id, |timeline, entry| timeline.dismiss(&entry.id)).await?;
    daemon.losses.send_replace(());
    Ok(Json(()))
}
