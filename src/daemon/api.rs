//! The public `/v1` routes that are about this machine alone. The inbox has the others.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::routing::{delete, get};
use axum::{Extension, Json, Router};

use super::shared::Daemon;
use super::timeline;
use crate::inbox::body::Answer;
use crate::inbox::refusal::Refusal;
use crate::inbox::{Caller, blocking};
use crate::model::Grant;
use crate::state::grants;
use crate::state::instance::{self, DaemonStatus};

pub fn routes() -> Router<Arc<Daemon>> {
    Router::new()
        .route("/v1/status", get(status))
        .route("/v1/timeline", get(timeline::list))
        .route("/v1/grants", get(list_grants))
        .route("/v1/grants/{id}", delete(revoke))
}

async fn status(State(daemon): State<Arc<Daemon>>) -> Answer<DaemonStatus> {
    let status = move || {
        Ok(Json(DaemonStatus {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            socket: instance::socket(&daemon.paths),
            pending: daemon.inbox.store.pending_ids(None, i64::MAX)?.len(),
            viewers: *daemon.inbox.store.changes.viewers.borrow(),
        }))
    };
    blocking(status).await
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
        caller.ensure_person(&daemon.inbox)?;
        let revoked = grants::revoke(&daemon.paths, &id)?;
        daemon.grant_exchange.request();
        revoked.map(Json).map_err(Refusal::Unknown)
    })
    .await
}
