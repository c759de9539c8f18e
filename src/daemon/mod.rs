//! Keeps the requests, and wakes their hooks. It judges nothing.

mod api;
pub mod channels;
mod events;
mod internal;
mod losses;
mod outbound;
mod queue;
mod refusal;
pub mod reviewer;
mod socket;
mod store;
mod timeline;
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

/// Descriptors kept free of waiting hooks, so that a person can still get through to decide.
const SPARE_DESCRIPTORS: u64 = 64;
const MOST_DESCRIPTORS: u64 = 10_240;

pub struct Daemon {
    paths: Paths,
    instance: Instance,
    queue: Queue,
    viewers: watch::Sender<usize>,
    /// Sent to when the notices of lost work may have changed.
    losses: watch::Sender<()>,
    channels: channels::Workers,
    watching: watching::Watching,
}

/// Serves until told to stop, or until long idle.
pub fn run(paths: &Paths) -> Result<()> {
    let config = Config::load(paths)?;
    if let Some(running) = Instance::running(paths) {
        bail!("the daemon is already running, as process {}", running.process.pid);
    }
    files::locked(&paths.state.join("daemon.lock"), Duration::from_secs(1), || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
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
        losses: watch::Sender::new(()),
        channels: channels::Workers::default(),
        watching: watching::Watching::default(),
    });
    daemon.instance.announce(paths)?;
    channels::start(daemon.clone());
    tokio::spawn(reviewer::run(daemon.clone()));
    let served = tokio::select! {
        served = socket::serve(daemon.clone(), listener) => served,
        served = web::serve(daemon.clone(), inbox) => served,
        () = daemon.tend_until_idle(config.idle) => Ok(()),
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
    };
    // If the state folder was replaced meanwhile, the socket there is another daemon's.
    if Instance::last(paths).is_some_and(|last| last.nonce == daemon.instance.nonce) {
        let _ = fs::remove_file(instance::socket(paths));
    }
    served
}

impl Daemon {
    /// Does slow work with files off the daemon's one thread, on which hooks are waiting.
    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Paths) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let paths = self.paths.clone();
        tokio::task::spawn_blocking(move || work(&paths)).await?
    }

    /// Sleeps between changes, with no timer at all while every pending request has its hook.
    async fn tend_until_idle(&self, idle: Duration) {
        let (mut events, mut viewers) = (self.queue.subscribe(), self.viewers.subscribe());
        let (mut asked, mut losses) = (self.watching.asked.subscribe(), self.losses.subscribe());
        loop {
            let again = report(self.queue.tend()).flatten();
            let is_idle = again.is_none() && self.queue.count() == 0 && *viewers.borrow() == 0;
            let timer = again.or(is_idle.then_some(idle.max(Duration::from_secs(1))));
            tokio::select! {
                _ = events.changed(), if again.is_none() => {}
                _ = viewers.changed(), if again.is_none() => {}
                _ = asked.changed(), if is_idle => {}
                _ = losses.changed(), if is_idle => {}
                () = tokio::time::sleep(timer.unwrap_or_default()), if timer.is_some() => if is_idle { return },
            }
        }
    }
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
