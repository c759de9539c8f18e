//! The internal routes by which hooks and commands say that something on disk has changed, and by which `watch`
//! hears of it.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::post;
use axum::{Json, Router};
use futures_util::{Stream, StreamExt};
use serde::Serialize;

use super::shared::Daemon;
use crate::inbox::body::{Answer, parse};
use crate::inbox::{agents, blocking, losses};

type Shared = State<Arc<Daemon>>;

/// Each handler reads its body, even an empty one: a reply before its end would break the client's pipe.
pub fn routes() -> Router<Arc<Daemon>> {
    Router::new()
        .route(
            "/internal/agents",
            post(agents_changed)
                .get(async |daemon: Shared| sse(agents::follow(daemon.inbox.clone(), None, true))),
        )
        .route(
            "/internal/losses",
            post(new_loss).get(async |daemon: Shared| sse(losses::follow(daemon.inbox.clone(), None))),
        )
        .route("/internal/losses/refresh", post(losses_changed))
        .route("/internal/channels/refresh", post(channels_changed))
        .route("/internal/reload", post(store_changed))
}

fn sse(lists: impl Stream<Item: Serialize> + Send + 'static) -> impl IntoResponse {
    Sse::new(lists.map(|list| Event::default().json_data(list))).keep_alive(KeepAlive::default())
}

async fn agents_changed(State(daemon): Shared, _: Bytes) -> Answer<()> {
    daemon.inbox.store.changes.agents.send_replace(());
    Ok(Json(()))
}

async fn losses_changed(State(daemon): Shared, _: Bytes) -> Answer<()> {
    daemon.inbox.store.changes.losses.send_replace(());
    Ok(Json(()))
}

/// The checkpoint store has the notice. The hook that noticed the loss sends only its id.
async fn new_loss(State(daemon): Shared, body: Bytes) -> Answer<()> {
    let id: String = parse(&body)?;
    daemon.inbox.store.changes.losses.send_replace(());
    let announce = move || {
        daemon.channels.refresh();
        Ok(Json(daemon.channels.announce(&id)?))
    };
    blocking(announce).await
}

async fn channels_changed(State(daemon): Shared, _: Bytes) -> Answer<()> {
    let refresh = move || {
        daemon.channels.refresh();
        Ok(Json(()))
    };
    blocking(refresh).await
}

async fn store_changed(State(daemon): Shared, _: Bytes) -> Answer<()> {
    blocking(move || Ok(Json(daemon.inbox.store.reload()?))).await
}
