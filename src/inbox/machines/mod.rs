//! The inbox's side of its links to other machines. `model::link` has what is said.
//!
//! A machine's token gets it through `access` to the `routes`, and to nothing else. There it publishes its own
//! requests, agents and notices, and collects the commands that `relay` has left for it. `leases` notices a machine
//! that has gone.

mod access;
mod key;
mod leases;
mod relay;
mod routes;

use std::sync::Arc;

use axum::routing::post;
use axum::{Router, middleware};

pub use self::key::public_key;
pub use self::leases::watch_leases;
pub(super) use self::relay::relay;
use super::shared::Inbox;

pub fn routes(inbox: &Arc<Inbox>) -> Router {
    Router::new()
        .route("/machine/hello", post(routes::hello))
        .route("/machine/publish", post(routes::publish))
        .route("/machine/wait", post(routes::wait))
        .route("/machine/grants", post(super::grants::exchange))
        .route("/machine/leave", post(routes::leave))
        .route_layer(middleware::from_fn_with_state(inbox.clone(), access::middleware))
        .with_state(inbox.clone())
}
