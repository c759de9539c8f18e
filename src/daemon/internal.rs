//! The routes that only holdpoint's own commands use. They are on the socket alone, and not public.
//!
//! A hook parks its request, then waits on a second call until the request closes. Later it reports how the call
//! ended, or that a rule has overruled the approval.

use std::sync::Arc;

use anyhow::anyhow;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::routing::post;
use axum::{Extension, Json, Router};
use tokio::sync::watch;

use super::shared::Daemon;
use crate::inbox::body::{Answer, parse};
use crate::inbox::log::report;
use crate::inbox::refusal::Refusal;
use crate::inbox::{Caller, blocking};
use crate::model::{Lapse, Parked, Request, Trigger, Wait};
use crate::platform::Process;

pub fn routes() -> Router<Arc<Daemon>> {
    Router::new()
        .route("/internal/requests", post(park))
        .route("/internal/requests/{id}/wait", post(wait))
        .route("/internal/requests/{id}/close", post(close))
        .route("/internal/requests/{id}/overrule", post(overrule))
        .route("/internal/grants/apply", post(apply_grants))
        .route("/internal/grants/exchange", post(exchange_grants))
        .route("/internal/watch", post(super::watching::answer))
}

async fn park(
    State(daemon): State<Arc<Daemon>>,
    Extension(caller): Extension<Caller>,
    body: Bytes,
) -> Answer<Parked> {
    blocking(move || daemon.queue.park(parse(&body)?, caller.pid.and_then(Process::find)).map(Json)).await
}

/// The daemon ends the wait, not the hook, so that an expiry and a decision cannot both win.
async fn wait(State(daemon): State<Arc<Daemon>>, Path(id): Path<String>, body: Bytes) -> Answer<Parked> {
    let Wait { time, defer } = parse(&body)?;
    let mut is_removed = daemon.is_removed.subscribe();
    let attach = move || anyhow::Ok(Waiter { open: daemon.queue.attach(&id), daemon, id });
    let mut waiter = blocking(attach).await?;
    if let Some(open) = &mut waiter.open {
        tokio::select! {
            _ = tokio::time::timeout(time, open.changed()) => {}
            _ = is_removed.wait_for(|is_removed| *is_removed) => {
                // Withdrawing it would write to the log, and so make the folder again.
                waiter.open = None;
                let folder = waiter.daemon.paths.state.display();
                return Err(Refusal::Failed(anyhow!("its state folder {folder} was removed or moved")));
            }
        }
    }
    blocking(move || waiter.finish(if defer { Trigger::Defer } else { Trigger::Lapse(Lapse::Expired) })).await
}

/// Marks a request as having a hook. When the hook's connection closes, its handler is dropped, and this with it.
struct Waiter {
    daemon: Arc<Daemon>,
    id: String,
    open: Option<watch::Receiver<()>>,
}

impl Waiter {
    /// Ends the wait. `if_undecided` applies unless another hook is still waiting for the same request.
    fn finish(mut self, if_undecided: Trigger) -> Answer<Parked> {
        self.open = None;
        self.daemon.queue.if_abandoned(&self.id, if_undecided)?;
        let draft = self.daemon.queue.find(&self.id)?;
        Ok(Json(Parked { request: draft.request, shown: draft.terms.stakes }))
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        if self.open.take().is_some() {
            let (daemon, id) = (self.daemon.clone(), std::mem::take(&mut self.id));
            tokio::task::spawn_blocking(move || {
                report(daemon.queue.if_abandoned(&id, Trigger::Lapse(Lapse::Withdrawn)))
            });
        }
    }
}

async fn close(State(daemon): State<Arc<Daemon>>, Path(id): Path<String>, body: Bytes) -> Answer<()> {
    blocking(move || daemon.queue.apply(&id, Trigger::End(parse(&body)?)).map(Json)).await
}

async fn overrule(State(daemon): State<Arc<Daemon>>, Path(id): Path<String>, body: Bytes) -> Answer<()> {
    blocking(move || daemon.queue.apply(&id, Trigger::Overrule(parse(&body)?)).map(Json)).await
}

/// Reads the body though it is unused: a reply before its end would break the client's pipe.
async fn apply_grants(State(daemon): State<Arc<Daemon>>, _: Bytes) -> Answer<Vec<Request>> {
    blocking(move || Ok(Json(daemon.queue.apply_grants()?))).await
}

async fn exchange_grants(State(daemon): State<Arc<Daemon>>, _: Bytes) -> Json<bool> {
    Json(daemon.grant_exchange.request_and_wait().await)
}
