//! The public `/v1` routes, which the command line and other programs use.
//!
//! They are served on the socket, and by the web inbox. A route that decides or revokes anything first checks that
//! its [`Caller`] is a person, and not an agent that holdpoint guards.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::routing::{delete, get, post};
use axum::{Extension, Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::refusal::Refusal;
use super::{Daemon, blocking, events, timeline};
use crate::model::{Decider, DecisionForm, Grant, Request, Status, Verb};
use crate::state::instance::{self, DaemonStatus};
use crate::state::{agents, config_edit, grants};

pub type Answer<T> = Result<Json<T>, Refusal>;

/// Who is calling. Whatever accepts a connection checks the caller, and adds this to each request.
#[derive(Debug, Clone, Copy)]
pub struct Caller {
    /// Becomes `decided_by`.
    pub name: &'static str,
    /// Known for a connection to the socket.
    pub pid: Option<u32>,
}

impl Caller {
    pub fn decider(self) -> Decider {
        Decider::Person(self.name.to_owned())
    }

    pub fn ensure_person(self, daemon: &Daemon) -> Result<(), Refusal> {
        let checked = self.pid.map_or(Ok(()), |pid| agents::ensure_person(&daemon.paths, pid));
        checked.map_err(|error| Refusal::Forbidden(error.to_string()))
    }
}

pub fn routes() -> Router<Arc<Daemon>> {
    Router::new()
        .route("/v1/status", get(status))
        .route("/v1/requests", get(list))
        .route("/v1/requests/{id}", get(show))
        .route("/v1/requests/{id}/decision", post(decide))
        .route("/v1/requests/{id}/stop-asking", post(stop_asking))
        .route("/v1/events", get(events::stream))
        .route("/v1/timeline", get(timeline::list))
        .route("/v1/grants", get(list_grants))
        .route("/v1/grants/{id}", delete(revoke))
        .merge(super::agents::public_routes())
}

/// Parses a body whatever its content type says, so that a bare `curl -d` works.
pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(body).map_err(|error| Refusal::Invalid(format!("the body is not valid: {error}")))
}

async fn status(State(daemon): State<Arc<Daemon>>) -> Answer<DaemonStatus> {
    let status = move || DaemonStatus {
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        socket: instance::socket(&daemon.paths),
        pending: daemon.queue.count(),
        viewers: *daemon.viewers.borrow(),
    };
    blocking(move || Ok(Json(status()))).await
}

#[derive(Deserialize)]
struct Listing {
    status: Option<String>,
    limit: Option<u32>,
}

async fn list(
    State(daemon): State<Arc<Daemon>>,
    listing: Result<Query<Listing>, QueryRejection>,
) -> Answer<Vec<Request>> {
    let Query(listing) = listing?;
    let status = match listing.status.as_deref() {
        None | Some("pending") => return blocking(move || Ok(Json(daemon.queue.pending()?))).await,
        Some("all") => None,
        Some(name) => Some(
            Status::deserialize(Value::from(name)).map_err(|error| Refusal::Invalid(error.to_string()))?,
        ),
    };
    blocking(move || Ok(Json(daemon.queue.latest(status, listing.limit.unwrap_or(100).min(1000))?))).await
}

async fn show(State(daemon): State<Arc<Daemon>>, Path(id): Path<String>) -> Answer<Request> {
    blocking(move || Ok(Json(daemon.queue.find(&id)?.request))).await
}

async fn decide(
    State(daemon): State<Arc<Daemon>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer<Request> {
    blocking(move || {
        caller.ensure_person(&daemon)?;
        daemon.queue.decide(&id, parse(&body)?, caller.decider()).map(Json)
    })
    .await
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
    State(daemon): State<Arc<Daemon>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer<Request> {
    blocking(move || {
        caller.ensure_person(&daemon)?;
        let (request, StopAsking { rule: seen, note }) = (daemon.queue.find(&id)?.request, parse(&body)?);
        let Some(rule) = request.asked.rule.clone() else {
            return Err(Refusal::Invalid(format!("no rule can be suggested for request {}", request.id)));
        };
        if seen.is_some_and(|seen| seen != rule) {
            let why =
                format!("the rule for request {} is not the one that you saw; look at it again", request.id);
            return Err(Refusal::Conflict(why, request.into()));
        }
        config_edit::add_rules(&daemon.paths, &rule)
            .map_err(|error| Refusal::Invalid(format!("the rule was not added: {error:#}")))?;
        let approval = DecisionForm { note, ..DecisionForm::new(Verb::Approve) };
        match daemon.queue.decide(&request.id, approval, caller.decider()) {
            // The rule is for later calls, however this one has ended.
            Err(Refusal::Conflict(_, closed)) => Ok(Json(*closed)),
            decided => decided.map(Json),
        }
    })
    .await
}

async fn list_grants(State(daemon): State<Arc<Daemon>>) -> Answer<Vec<Grant>> {
    Ok(Json(daemon.blocking(grants::load).await?))
}

async fn revoke(
    State(daemon): State<Arc<Daemon>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
) -> Answer<Grant> {
    blocking(move || {
        caller.ensure_person(&daemon)?;
        grants::revoke(&daemon.paths, &id)?.map(Json).map_err(Refusal::Unknown)
    })
    .await
}
