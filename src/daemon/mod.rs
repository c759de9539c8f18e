//! The daemon keeps this machine's requests, and wakes each hook with its decision. It judges nothing.
//!
//! Its parts work on the state in `shared`, whose centre is the `queue`. Hooks and commands reach that through the Unix
//! `socket`, by the routes in `internal` and `signals`. The `reviewer` follows it, `agents` lists the sessions and takes
//! messages for them, and `timeline` and `watching` serve the checkpoints.
//!
//! People reach all this through an [`Inbox`]. The daemon runs one of its own, on the socket and the `web`, with its
//! `api` and `pages` added. By a `link` it can also join one elsewhere. What either asks of it arrives in `local`.
//!
//! The daemon stops on a signal, when `upkeep` finds it idle, or on the `removal` of its state folder.

mod agents;
mod api;
mod grant_exchange;
mod internal;
mod link;
mod local;
mod pages;
mod queue;
mod removal;
pub mod reviewer;
mod shared;
mod signals;
mod socket;
mod timeline;
mod upkeep;
mod watching;
mod web;

use std::fs;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::signal::unix::{SignalKind, signal};

pub use self::link::ID_SETTING;
use self::queue::Queue;
use self::shared::Daemon;
use crate::inbox::log::report;
use crate::inbox::store::Store;
use crate::inbox::{self, Inbox, channels};
use crate::platform::raise_descriptor_limit;
use crate::state::config::Config;
use crate::state::instance::{self, Instance};
use crate::state::{Paths, files, join};

/// File descriptors that waiting hooks may not use, so that a person can still get through to decide.
const SPARE_DESCRIPTORS: u64 = 64;
const MOST_DESCRIPTORS: u64 = 10_240;

/// Serves until told to stop, or until it has nothing left to do.
pub fn run(paths: &Paths) -> Result<()> {
    let config = Config::load(paths)?;
    if let Some(running) = Instance::running(paths) {
        bail!("the daemon is already running, as process {}", running.process.pid);
    }
    files::locked(&paths.state.join("daemon.lock"), Duration::from_secs(1), || {
        let runtime = inbox::runtime()?;
        let served = runtime.block_on(serve(paths, &config));
        // Dropping the handlers would withdraw requests whose hooks are about to come back.
        std::mem::forget(runtime);
        served
    })
}

async fn serve(paths: &Paths, config: &Config) -> Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let (tcp, listener) = (web::bind(paths, config).await?, socket::bind(&instance::socket(paths))?);
    let (store, instance) = (Arc::new(Store::of_daemon(paths)?), Instance::this(paths)?);
    let queue = Queue::open(paths.clone(), store.clone(), capacity())?;
    let daemon = Arc::new_cyclic(|daemon: &Weak<Daemon>| {
        let inbox = Inbox::new(paths.clone(), store, Some(daemon.clone()));
        let (channels, (is_removed, watching, grant_exchange)) =
            (channels::Workers::new(&inbox), Default::default());
        Daemon {
            paths: paths.clone(),
            instance,
            queue,
            inbox,
            channels,
            is_removed,
            watching,
            grant_exchange,
        }
    });
    // Neither may keep this machine's own requests from being served.
    if join::has_machines(paths) {
        report(web::start_for_machines(&daemon).context("cannot serve other machines"));
    }
    let joined =
        join::code(paths).and_then(|code| code.map_or(Ok(()), |code| link::start(daemon.clone(), code)));
    report(joined.context("cannot join the inbox"));
    daemon.instance.announce(paths)?;
    daemon.channels.start();
    tokio::spawn(reviewer::run(daemon.clone()));
    let served = tokio::select! {
        served = socket::serve(daemon.clone(), listener) => served,
        served = web::serve(daemon.clone(), tcp) => served,
        () = upkeep::run_until_idle(daemon.clone(), config.idle) => Ok(()),
        () = removal::release_hooks(&daemon) => Ok(()),
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
    };
    // If the state folder was replaced meanwhile, the socket there is another daemon's.
    if removal::is_reachable(&daemon) {
        let _ = fs::remove_file(instance::socket(paths));
    }
    served
}

/// How many hooks can wait at once.
fn capacity() -> usize {
    let limit = raise_descriptor_limit(MOST_DESCRIPTORS);
    usize::try_from(limit.saturating_sub(SPARE_DESCRIPTORS).max(limit / 4)).unwrap_or(usize::MAX)
}
