//! The hub: an inbox that runs as a server for a team, with no machine of its own.
//!
//! A replica keeps nothing but connections, so any number can share one PostgreSQL database, and any can be
//! stopped at any time.

use std::net::SocketAddr;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use axum::Json;
use axum::extract::{MatchedPath, Request, State};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::get;
use axum::serve::ListenerExt;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use crate::inbox::body::Answer;
use crate::inbox::log::{self, report};
use crate::inbox::refusal::Refusal;
use crate::inbox::store::Store;
use crate::inbox::{self, Inbox, channels, machines, web};
use crate::platform::raise_descriptor_limit;
use crate::state::Paths;
use crate::state::config::Config;
use crate::state::inbox::local_url;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7420";
/// Where people and machines reach the hub, as it last started.
const URL_SETTING: &str = "url";
/// Longer than a decision waits for its machine.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);
const PRUNE_EVERY: Duration = Duration::from_mins(10);

/// Serves until SIGTERM or SIGINT.
pub fn run(paths: &Paths, address: SocketAddr) -> Result<()> {
    let (config, store) = (Config::load(paths)?, Arc::new(Store::of_hub(paths)?));
    let listener = std::net::TcpListener::bind(address)
        .with_context(|| format!("cannot listen on {address}; choose another address with --listen"))?;
    listener.set_nonblocking(true)?;
    let url = config.public_url.clone().map_or(local_url(listener.local_addr()?), String::from);
    store.set(URL_SETTING, Some(&url))?;
    raise_descriptor_limit(1 << 20);
    let (inbox, runtime) = (Inbox::new(paths.clone(), store.clone(), None), inbox::runtime()?);
    log::info(
        "listening",
        json!({"address": listener.local_addr()?, "url": url, "version": env!("CARGO_PKG_VERSION")}),
    );

    let own = store.clone();
    thread::spawn(move || repeat(Duration::from_millis(500), || own.follow_others()));
    thread::spawn(move || repeat(PRUNE_EVERY, || prune(&store)));
    let served = runtime.block_on(serve(inbox, &config, url, listener));
    runtime.shutdown_background();
    log::info("stopped", json!({}));
    served
}

/// For links and codes. `None` if it is not configured, and no hub has ever started on this store.
pub fn url(paths: &Paths, store: &Store) -> Result<Option<String>> {
    Config::load(paths)?.public_url.map_or_else(|| store.setting(URL_SETTING), |url| Ok(Some(url.into())))
}

async fn serve(
    inbox: Arc<Inbox>,
    config: &Config,
    url: String,
    listener: std::net::TcpListener,
) -> Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let access = web::Access::new(inbox.clone(), None, listener.local_addr()?, config.public_url.clone());
    let router = web::router(&inbox, access, web::hub_pages(&inbox))
        .merge(machines::routes(&inbox))
        .route("/health", get(health).with_state(inbox.clone()))
        .layer(middleware::from_fn(log_call));
    tokio::spawn(machines::watch_leases(inbox.clone()));
    tokio::spawn(channels::run_on_hub(inbox.clone(), url));

    let (mut is_closing, listener) = (inbox.is_closing.subscribe(), TcpListener::from_std(listener)?);
    let closing = async move { _ = is_closing.wait_for(|is_closing| *is_closing).await };
    let server = axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), router)
        .with_graceful_shutdown(closing);
    let too_late = async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        log::info("stopping", json!({}));
        inbox.is_closing.send_replace(true);
        tokio::time::sleep(SHUTDOWN_TIMEOUT).await;
    };
    tokio::select! {
        served = server => Ok(served?),
        () = too_late => Ok(()),
    }
}

/// It needs no token, so it does not say what is wrong. The log does.
async fn health(State(inbox): State<Arc<Inbox>>) -> Answer<Value> {
    match report(inbox.blocking(|inbox| inbox.store.check()).await) {
        Some(()) => Ok(Json(json!({"status": "ok"}))),
        None => Err(Refusal::Unavailable("the database cannot be reached".into())),
    }
}

/// By its route and not its URL, which may hold a token. What machines and monitors do all day is left out.
async fn log_call(request: Request, next: Next) -> Response {
    let route =
        request.extensions().get::<MatchedPath>().map(|route| route.as_str().to_owned()).unwrap_or_default();
    let (method, started) = (request.method().to_string(), Instant::now());
    let response = next.run(request).await;
    let is_routine = response.status().is_success() && (route.starts_with("/machine/") || route == "/health");
    if !is_routine {
        let (status, ms) = (response.status().as_u16(), started.elapsed().as_millis() as u64);
        log::info("http", json!({"method": method, "route": route, "status": status, "ms": ms}));
    }
    response
}

fn prune(store: &Store) -> Result<()> {
    while store.prune()? {}
    Ok(())
}

fn repeat(pause: Duration, work: impl Fn() -> Result<()>) -> ! {
    loop {
        report(work());
        thread::sleep(pause);
    }
}
