//! Serves the inbox on the daemon's TCP address, and to machines also on a socket of their own.

use std::fs::{self, Permissions};
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;

use super::shared::Daemon;
use super::{api, pages, socket};
use crate::inbox::refusal::Refusal;
use crate::inbox::{machines, web};
use crate::state::config::Config;
use crate::state::inbox::Served;
use crate::state::{Paths, join};

pub struct Listener {
    tcp: TcpListener,
    served: Served,
}

/// Binds the configured address. For port 0 it tries the port of the last run first.
pub async fn bind(paths: &Paths, config: &Config) -> Result<Listener> {
    let wanted = config.listen;
    let kept = Served::last(paths).filter(|_| wanted.port() == 0);
    let kept = kept.map(|last| SocketAddr::new(wanted.ip(), last.address.port()));
    let candidates: Vec<SocketAddr> = kept.into_iter().chain([wanted]).collect();
    let tcp = TcpListener::bind(candidates.as_slice()).await.map_err(|error| {
        anyhow!(
            "the inbox cannot listen on {wanted} ({error}); change `listen` in {}",
            paths.config.display()
        )
    })?;
    Ok(Listener { served: Served::announce(paths, config, tcp.local_addr()?)?, tcp })
}

pub async fn serve(daemon: Arc<Daemon>, Listener { tcp, served }: Listener) -> Result<()> {
    let inbox = &daemon.inbox;
    let access = web::Access::new(inbox.clone(), Some(served.token), served.address, served.public_url);
    let own = api::routes().merge(pages::routes()).with_state(daemon.clone());
    let router = web::router(inbox, access, own).merge(machines::routes(inbox));
    // An event is a small write, which Nagle's algorithm would hold back.
    Ok(axum::serve(tcp.tap_io(|stream| _ = stream.set_nodelay(true)), router).await?)
}

/// Any user of a container may connect to the socket. It has only the routes that take a machine's token.
pub fn start_for_machines(daemon: &Daemon) -> Result<()> {
    tokio::spawn(machines::watch_leases(daemon.inbox.clone()));
    let path = join::socket_for_machines(&daemon.paths);
    let listener = socket::bind(&path)?;
    fs::set_permissions(&path, Permissions::from_mode(0o666))?;
    let router = machines::routes(&daemon.inbox)
        .fallback(async || Refusal::Unknown("this socket serves only machines".into()));
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(())
}
