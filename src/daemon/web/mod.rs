//! The web inbox: the public API and a few pages, on a TCP address behind a token.
//!
//! Every request goes through `access` first. `pages` and `timeline` read the state, and `views` turns it
//! into HTML. The inbox and Agents pages start empty, and `feed` streams them their rows, already rendered.
//! So the scripts in `assets` build no HTML: they place it, keep what is typed, and send decisions.
//!
//! The routes under `/inbox` serve those scripts, and are not public.

mod access;
mod agents;
mod assets;
mod feed;
mod pages;
mod timeline;
mod views;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use axum::middleware;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;

use self::access::Access;
use super::{Daemon, api, losses};
use crate::state::Paths;
use crate::state::config::Config;
use crate::state::inbox::Inbox;

pub struct Listener {
    tcp: TcpListener,
    inbox: Inbox,
}

/// Binds the configured address. For port 0 it tries the port of the last run first.
pub async fn bind(paths: &Paths, config: &Config) -> Result<Listener> {
    let wanted = config.listen;
    let kept = Inbox::last(paths).filter(|_| wanted.port() == 0);
    let kept = kept.map(|last| SocketAddr::new(wanted.ip(), last.address.port()));
    let candidates: Vec<SocketAddr> = kept.into_iter().chain([wanted]).collect();
    let tcp = TcpListener::bind(candidates.as_slice()).await.map_err(|error| {
        anyhow!(
            "the inbox cannot listen on {wanted} ({error}); change `listen` in {}",
            paths.config.display()
        )
    })?;
    Ok(Listener { inbox: Inbox::announce(paths, config, tcp.local_addr()?)?, tcp })
}

pub async fn serve(daemon: Arc<Daemon>, Listener { tcp, inbox }: Listener) -> Result<()> {
    let access = Arc::new(Access::new(daemon.paths.clone(), inbox));
    let router = api::routes()
        .route("/", get(pages::inbox))
        .route("/requests/{id}", get(pages::request))
        .route("/agents", get(agents::page))
        .route("/timeline", get(timeline::list))
        .route("/timeline/{id}", get(timeline::entry))
        .route("/history", get(pages::history))
        .route("/grants", get(pages::grants))
        .route("/inbox/events", get(feed::stream))
        .route("/inbox/requests/{id}", get(feed::look_up))
        .route("/inbox/requests/{id}/decision", post(feed::decide))
        .route("/inbox/diff/{id}", get(timeline::diff))
        .route("/inbox/undo/{id}", post(timeline::undo))
        .route("/inbox/dismiss/{id}", post(losses::dismiss))
        .route("/inbox/assets/{name}", get(assets::serve))
        .fallback(pages::unknown)
        .layer(middleware::from_fn_with_state(access, access::middleware))
        .with_state(daemon);
    // An event is a small write, which Nagle's algorithm would hold back.
    Ok(axum::serve(tcp.tap_io(|stream| _ = stream.set_nodelay(true)), router).await?)
}
