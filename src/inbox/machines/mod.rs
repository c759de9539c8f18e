//! The inbox's side of its links to other machines. `model::link` has what is said.
//!
//! A machine's token gets it through `access` to the `routes`, and to nothing else. There it publishes its own
//! requests, agents and notices, and collects the commands that `relay` has left for it. `leases` notices a machine
//! that has gone.

mod access;
mod leases;
mod relay;
mod routes;

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use axum::routing::post;
use axum::{Router, middleware};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::signature::{Ed25519KeyPair, KeyPair};
use sha2::{Digest, Sha256};
use tokio::sync::Notify;

pub use self::leases::watch_leases;
pub(super) use self::relay::relay;
use super::Inbox;
use super::store::Store;

#[derive(Default)]
pub(super) struct Machines {
    key: OnceLock<Ed25519KeyPair>,
    /// Notified when a lease is renewed, so that an inbox with no live link needs no timer.
    renewed: Notify,
}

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

/// The key that goes into each machine's code, in base64.
pub fn public_key(store: &Store) -> Result<String> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(signing_key(store)?.public_key()))
}

fn signing_key(store: &Store) -> Result<Ed25519KeyPair> {
    let seed = Sha256::digest(store.random_setting("signing key")?);
    Ed25519KeyPair::from_seed_unchecked(&seed)
        .map_err(|error| anyhow!("the signing key is unusable: {error}"))
}
