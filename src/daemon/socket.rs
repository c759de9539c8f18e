//! The daemon's Unix socket: binds it, and serves the API and the internal routes there.
//!
//! Only the same user may connect. Each reply carries the daemon's nonce, by which a client knows that no
//! other program has taken the socket's place.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use axum::extract::connect_info::Connected;
use axum::extract::{ConnectInfo, DefaultBodyLimit, Request, State};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::serve::IncomingStream;
use tokio::net::UnixListener;
use tokio::net::unix::UCred;

use super::shared::Daemon;
use super::{api, internal, signals};
use crate::inbox::refusal::Refusal;
use crate::inbox::{self, Caller, losses};
use crate::platform::{Process, by_short_path};
use crate::state::instance::NONCE_HEADER;

/// A request can hold the input of the largest payload up to three times.
const LARGEST_BODY: usize = 128 << 20;

/// Binds the socket. The caller holds the daemon's lock, so whatever listens there is another program.
pub fn bind(path: &Path) -> Result<UnixListener> {
    if let Ok(found) = fs::symlink_metadata(path) {
        let is_stale = !found.is_dir() && by_short_path(path, |path| UnixStream::connect(path)).is_err();
        let holder =
            if found.file_type().is_socket() { "another program is listening on" } else { "a folder is at" };
        ensure!(is_stale, "{holder} {}; remove it, or set HOLDPOINT_HOME to another folder", path.display());
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    let listener = by_short_path(path, |path| UnixListener::bind(path));
    let listener = listener.with_context(|| format!("cannot listen on {}", path.display()))?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

pub async fn serve(daemon: Arc<Daemon>, listener: UnixListener) -> Result<()> {
    let of_inbox = inbox::api::routes()
        .route("/internal/losses/{id}/undo", post(losses::undo))
        .route("/internal/losses/{id}/dismiss", post(losses::dismiss));
    let router = api::routes()
        .merge(internal::routes())
        .merge(signals::routes())
        .merge(of_inbox.with_state(daemon.inbox.clone()))
        .fallback(async || Refusal::Unknown("there is no such route".into()))
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .layer(middleware::from_fn_with_state(daemon.clone(), check_peer))
        .with_state(daemon);
    Ok(axum::serve(listener, router.into_make_service_with_connect_info::<Peer>()).await?)
}

#[derive(Clone)]
struct Peer(Option<UCred>);

impl Connected<IncomingStream<'_, UnixListener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, UnixListener>) -> Self {
        Self(stream.io().peer_cred().ok())
    }
}

async fn check_peer(
    State(daemon): State<Arc<Daemon>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    mut request: Request,
    next: Next,
) -> Response {
    let mut response = match peer.0.filter(|peer| peer.uid() == rustix::process::geteuid().as_raw()) {
        Some(peer) => {
            request.extensions_mut().insert(Caller {
                by: "cli".into(),
                person: None,
                pid: Some(peer.pid().map_or(Process::UNKNOWN_ID, i32::cast_unsigned)),
            });
            next.run(request).await
        }
        None => Refusal::Forbidden("this daemon belongs to another user".into()).into_response(),
    };
    if let Ok(nonce) = daemon.instance.nonce.parse() {
        response.headers_mut().insert(NONCE_HEADER, nonce);
    }
    response
}
