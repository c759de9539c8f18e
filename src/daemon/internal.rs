//! The routes that only holdpoint's own commands use. They are on the socket alone, and not public.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::routing::post;
use axum::{Extension, Json, Router};
use tokio::sync::watch;

use super::Daemon;
use super::api::{Answer, Caller, parse};
use crate::model::{Lapse, Parked, Request, Trigger, Wait};
use crate::process::Process;

pub fn routes() -> Router<Arc<Daemon>> {
    Router::new()
        .route("/internal/requests", post(park))
        .route("/internal/requests/{id}/wait", post(wait))
        .route("/internal/requests/{id}/close", post(close))
        .route("/internal/requests/{id}/overrule", post(overrule))
        .route("/internal/grants/apply", post(apply_grants))
        .route("/internal/watch", post(super::watching::answer))
}

async fn park(
    State(daemon): State<Arc<Daemon>>,
    Extension(caller): Extension<Caller>,
    body: Bytes,
) -> Answer<Parked> {
    daemon.queue.park(parse(&body)?, caller.pid.and_then(Process::find)).map(Json)
}

/// The daemon ends the wait, not the hook, so that an expiry and a decision cannot both win.
async fn wait(State(daemon): State<Arc<Daemon>>, Path(id): Path<String>, body: Bytes) -> Answer<Parked> {
    let Wait { time, defer } = parse(&body)?;
    let mut waiter = Waiter { daemon: &daemon, id: &id, open: daemon.queue.attach(&id) };
    if let Some(open) = &mut waiter.open {
        let _ = tokio::time::timeout(time, open.changed()).await;
    }
    waiter.open = None;
    daemon.queue.if_abandoned(&id, if defer { Trigger::Defer } else { Trigger::Lapse(Lapse::Expired) })?;
    let draft = daemon.queue.find(&id)?;
    Ok(Json(Parked { request: draft.request, shown: draft.terms.stakes }))
}

/// When a hook's connection closes, its handler is dropped, and this with it.
struct Waiter<'a> {
    daemon: &'a Daemon,
    id: &'a str,
    open: Option<watch::Receiver<()>>,
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        if self.open.take().is_some() {
            super::report(self.daemon.queue.if_abandoned(self.id, Trigger::Lapse(Lapse::Withdrawn)));
        }
    }
}

async fn close(State(daemon): State<Arc<Daemon>>, Path(id): Path<String>, body: Bytes) -> Answer<()> {
    daemon.queue.apply(&id, Trigger::End(parse(&body)?)).map(Json)
}

async fn overrule(State(daemon): State<Arc<Daemon>>, Path(id): Path<String>, body: Bytes) -> Answer<()> {
    daemon.queue.apply(&id, Trigger::Overrule(parse(&body)?)).map(Json)
}

/// Reads the body though it is empty of meaning: a reply before its end would break the client's pipe.
async fn apply_grants(State(daemon): State<Arc<Daemon>>, _: Bytes) -> Answer<Vec<Request>> {
    Ok(Json(daemon.queue.apply_grants()?))
}
