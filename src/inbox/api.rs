//! The public `/v1` routes about requests, which the command line and other programs use.
//!
//! They are served on the daemon's socket and by the web inbox. Each gets its [`Caller`] from whatever let it in.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde::Deserialize;
use serde_json::Value;

use super::body::{Answer, parse};
use super::caller::Caller;
use super::refusal::Refusal;
use super::shared::Inbox;
use super::{agents, events};
use crate::model::{Request, Status};

pub fn routes() -> Router<Arc<Inbox>> {
    Router::new()
        .route("/v1/requests", get(list))
        .route("/v1/requests/{id}", get(show))
        .route("/v1/requests/{id}/decision", post(decide))
        .route("/v1/requests/{id}/stop-asking", post(stop_asking))
        .route("/v1/events", get(events::stream))
        .merge(agents::routes())
}

#[derive(Deserialize)]
struct Listing {
    status: Option<String>,
    limit: Option<u32>,
}

async fn list(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    listing: Result<Query<Listing>, QueryRejection>,
) -> Answer<Vec<Request>> {
    let Query(listing) = listing?;
    let status = match listing.status.as_deref() {
        None | Some("pending") => {
            return inbox.blocking(move |inbox| Ok(Json(inbox.store.pending(caller.viewer())?))).await;
        }
        Some("all") => None,
        Some(name) => Some(
            Status::deserialize(Value::from(name)).map_err(|error| Refusal::Invalid(error.to_string()))?,
        ),
    };
    let limit = listing.limit.unwrap_or(100).min(1000);
    inbox.blocking(move |inbox| Ok(Json(inbox.store.latest(caller.viewer(), status, limit)?))).await
}

async fn show(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
) -> Answer<Request> {
    inbox.blocking(move |inbox| Ok(Json(inbox.find_request(caller.viewer(), &id)?.request))).await
}

async fn decide(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer<Request> {
    inbox.decide(&caller, &id, parse(&body)?).await.map(Json)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StopAsking {
    /// The rule that the person saw.
    rule: Option<String>,
    /// Goes to the agent with the approval.
    note: Option<String>,
}

async fn stop_asking(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer<Request> {
    let StopAsking { rule, note } = parse(&body)?;
    inbox.stop_asking(&caller, &id, rule, note).await.map(Json)
}
