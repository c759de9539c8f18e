//! The daemon keeps the requests, shows them to people, and wakes each hook with its decision. It judges nothing.
//!
//! The `queue` is its centre, and saves every change in the `store`. Hooks and commands reach it through the
//! Unix `socket`, by the routes in `api` and `internal`, and browsers through `web`. `channels` and the
//! `reviewer` follow its `events`. `agents` lists the sessions and takes messages for them. `losses`, `timeline` and `watching` serve the checkpoints.
//!
//! One thread runs all connections, so that a thousand waiting hooks cost little. Nothing may block it: work
//! with the queue, files or other processes goes through [`blocking`]. The daemon stops on a signal, when
//! `upkeep` finds it idle, or on the `removal` of its state folder.

mod agents;
mod api;
pub mod channels;
mod events;
mod internal;
mod losses;
mod outbound;
mod queue;
mod refusal;
mod removal;
pub mod reviewer;
mod socket;
mod store;
mod timeline;
mod upkeep;
mod watching;
mod web;

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use self::queue::Queue;
use crate::state::config::Config;
use crate::state::instance::{self, Instance};
use crate::state::{Paths, files};

/// File descriptors that waiting hooks may not use, so that a person can still get through to decide.
const SPARE_DESCRIPTORS: u64 = 64;
const MOST_DESCRIPTORS: u64 = 10_240;
/// Enough that a few slow jobs leave room for the rest. Further jobs wait their turn.
const MOST_BLOCKING_THREADS: usize = 16;
/// Lets `rm -r` finish before hooks write there again, and then lets their replies go out.
const REMOVAL_PAUSE: Duration = Duration::from_millis(500);

pub struct Daemon {
    paths: Paths,
    instance: Instance,
    queue: Queue,
    /// How many inboxes are open.
    viewers: watch::Sender<usize>,
    /// Set once the state folder is gone, which ends every wait.
    is_removed: watch::Sender<bool>,
    /// Sent to when the notices of lost work may have changed.
    losses: watch::Sender<()>,
    /// Sent to when the record of a session has changed.
    agents: watch::Sender<()>,
    channels: channels::Workers,
    watching: watching::Watching,
}

/// Serves until told to stop, or until it has nothing left to do.
pub fn run(paths: &Paths) -> Result<()> {
    let config = Config::load(paths)?;
    if let Some(running) = Instance::running(paths) {
        bail!("the daemon is already running, as process {}", running.process.pid);
    }
    files::locked(&paths.state.join("daemon.lock"), Duration::from_secs(1), || {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(MOST_BLOCKING_THREADS)
            .enable_all()
            .build()?;
        let served = runtime.block_on(serve(paths, &config));
        // Dropping the handlers would withdraw requests whose hooks are about to come back.
        std::mem::forget(runtime);
        served
    })
}

async fn serve(paths: &Paths, config: &Config) -> Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let inbox = web::bind(paths, config).await?;
    let listener = socket::bind(&instance::socket(paths))?;
    let queue = Queue::open(paths.clone(), capacity())?;
    let daemon = Arc::new(Daemon {
        paths: paths.clone(),
        instance: Instance::this()?,
        queue,
        viewers: watch::Sender::new(0),
        is_removed: watch::Sender::new(false),
        losses: watch::Sender::new(()),
        agents: watch::Sender::new(()),
        channels: channels::Workers::default(),
        watching: watching::Watching::default(),
    });
    daemon.instance.announce(paths)?;
    channels::start(daemon.clone());
    tokio::spawn(reviewer::run(daemon.clone()));
    let served = tokio::select! {
        served = socket::serve(daemon.clone(), listener) => served,
        served = web::serve(daemon.clone(), inbox) => served,
        () = upkeep::run_until_idle(daemon.clone(), config.idle) => Ok(()),
        () = daemon.release_hooks_when_removed() => Ok(()),
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
    };
    // If the state folder was replaced meanwhile, the socket there is another daemon's.
    if removal::is_reachable(&daemon) {
        let _ = fs::remove_file(instance::socket(paths));
    }
    served
}

impl Daemon {
    /// [`blocking`], for work that needs only the paths.
    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Paths) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let paths = self.paths.clone();
        blocking(move || work(&paths)).await
    }

    async fn release_hooks_when_removed(&self) {
        removal::noticed(self).await;
        tokio::time::sleep(REMOVAL_PAUSE).await;
        self.is_removed.send_replace(true);
        tokio::time::sleep(REMOVAL_PAUSE).await;
    }
}

/// Runs `work` on another thread, where it may wait for a lock or the disk. It finishes even if the caller
/// is dropped.
async fn blocking<T, E>(work: impl FnOnce() -> Result<T, E> + Send + 'static) -> Result<T, E>
where
    T: Send + 'static,
    E: From<anyhow::Error> + Send + 'static,
{
    tokio::task::spawn_blocking(work).await.map_err(anyhow::Error::from)?
}

/// Raises the limit of open files as far as is useful, and returns how many hooks that lets wait.
fn capacity() -> usize {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(MOST_DESCRIPTORS);
    let raised = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).is_ok();
    let limit = if raised { wanted } else { current.unwrap_or(wanted) };
    usize::try_from(limit.saturating_sub(SPARE_DESCRIPTORS).max(limit / 4)).unwrap_or(usize::MAX)
}

/// Logs a failure that nobody is waiting for.
fn report<T>(result: Result<T>) -> Option<T> {
    use std::io::Write;
    // Unlike `eprintln!`, this does not panic when the disk is full.
    result
        .inspect_err(|error| _ = writeln!(std::io::stderr(), "{:.0} {error:#}", jiff::Timestamp::now()))
        .ok()
}
