//! The agents: what each is doing, and a person's messages and stops.
//!
//! The hooks keep a record of each session on disk, and only tell the daemon that one has changed. `listing` joins
//! those records with the pending requests and the timeline. `steering` writes to a record, and wakes its agent.

mod listing;
mod steering;

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use futures_util::{Stream, StreamExt, stream};
use serde::Deserialize;

pub use self::listing::{find, list, list_with_files};
pub use self::steering::{stop, tell};
use super::api::{Answer, Caller, parse};
use super::{Daemon, blocking, report};
use crate::model::{Agent, AgentState, Message};

/// No event says that an agent has died or changed a file, so an open list looks again this often.
const LOOK_AGAIN: Duration = Duration::from_secs(3);
/// A crowd of agents makes a list change all the time.
const DEBOUNCE: Duration = Duration::from_millis(200);

pub fn public_routes() -> Router<Arc<Daemon>> {
    Router::new()
        .route("/v1/agents", get(on_list))
        .route("/v1/agents/{session}", get(on_show))
        .route("/v1/agents/{session}/messages", post(on_tell))
        .route("/v1/agents/{session}/stop", post(on_stop))
}

pub fn internal_routes() -> Router<Arc<Daemon>> {
    Router::new().route("/internal/agents", post(on_refresh).get(events))
}

/// The agents: now, and again whenever they have changed.
pub fn follow(daemon: Arc<Daemon>) -> impl Stream<Item = Vec<Agent>> {
    let changes = (daemon.agents.subscribe(), daemon.queue.subscribe());
    stream::unfold(
        (daemon, changes, None::<Vec<Agent>>),
        |(daemon, (mut records, mut requests), last)| async move {
            loop {
                if let Some(last) = &last {
                    let is_live = last.iter().any(|agent| agent.state != AgentState::Ended);
                    tokio::time::sleep(DEBOUNCE).await;
                    tokio::select! {
                        _ = records.changed() => {}
                        _ = requests.changed() => {}
                        () = tokio::time::sleep(LOOK_AGAIN), if is_live => {}
                    }
                }
                let own = daemon.clone();
                let agents = report(blocking(move || list_with_files(&own)).await)?;
                if last.as_ref() != Some(&agents) {
                    return Some((agents.clone(), (daemon, (records, requests), Some(agents))));
                }
            }
        },
    )
}

async fn on_list(State(daemon): State<Arc<Daemon>>) -> Answer<Vec<Agent>> {
    blocking(move || Ok(Json(list_with_files(&daemon)?))).await
}

async fn on_show(State(daemon): State<Arc<Daemon>>, Path(session): Path<String>) -> Answer<Agent> {
    blocking(move || find(list_with_files(&daemon)?, &session).map(Json)).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Told {
    text: String,
}

async fn on_tell(
    State(daemon): State<Arc<Daemon>>,
    Extension(caller): Extension<Caller>,
    Path(session): Path<String>,
    body: Bytes,
) -> Answer<Message> {
    blocking(move || {
        caller.ensure_person(&daemon)?;
        tell(&daemon, &session, &parse::<Told>(&body)?.text, caller.name).map(Json)
    })
    .await
}

async fn on_stop(
    State(daemon): State<Arc<Daemon>>,
    Extension(caller): Extension<Caller>,
    Path(session): Path<String>,
    _: Bytes,
) -> Answer<Agent> {
    blocking(move || {
        caller.ensure_person(&daemon)?;
        stop(&daemon, &session, caller.name).map(Json)
    })
    .await
}

async fn on_refresh(State(daemon): State<Arc<Daemon>>, _: Bytes) -> Answer<()> {
    daemon.agents.send_replace(());
    Ok(Json(()))
}

async fn events(State(daemon): State<Arc<Daemon>>) -> impl IntoResponse {
    Sse::new(follow(daemon).map(|agents| Event::default().json_data(agents))).keep_alive(KeepAlive::default())
}
