//! The inbox shows people the requests, agents and lost work of some machines, and carries their word back.
//!
//! It is the same code in a person's own daemon and in a team's hub. People reach it through the `api`, the `web`
//! pages and the `channels`. What they see comes from the `store`, through `reading`. What they do becomes an order
//! in `acting`, which goes to the machine that it is about: to the daemon's own through [`Local`], and to any other
//! through `machines`. Only that machine decides anything.
//!
//! Nothing here reads a project, since on a hub there is none. A test holds the code to that.
//!
//! One thread runs all connections, so that thousands of waiting ones cost little. Nothing may block it: work with
//! the store, files or other processes goes through [`blocking`].

mod acting;
pub mod agents;
pub mod api;
pub mod channels;
pub mod events;
mod grants;
mod limits;
pub mod log;
pub mod losses;
pub mod machines;
mod reading;
pub mod refusal;
pub mod store;
pub mod web;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use anyhow::Result;
use serde_json::Value;
use tokio::sync::watch;

pub use self::acting::{Caller, check_decision};
use self::refusal::Refusal;
use self::store::Store;
use crate::model::link::Order;
use crate::model::{Agent, LossNotice, Request, Secrets};
use crate::state::Paths;

static IS_HUB: AtomicBool = AtomicBool::new(false);

/// A process is one or the other for all its life, and its log and its pages say things differently.
pub fn is_hub() -> bool {
    IS_HUB.load(Ordering::Relaxed)
}

pub struct Inbox {
    pub paths: Paths,
    pub store: Arc<Store>,
    /// Set when a hub shuts down, which ends whatever would wait for long.
    pub is_closing: watch::Sender<bool>,
    /// `None` on a hub.
    local: Option<Weak<dyn Local>>,
    machines: machines::Machines,
    limiter: limits::RateLimiter,
}

/// The machine that the inbox runs on. Each method may block.
pub trait Local: Send + Sync {
    /// Returns what the API would.
    fn carry_out(self: Arc<Self>, order: &Order) -> Result<Value, Refusal>;

    /// Refuses a process that a guarded agent has started.
    fn ensure_person(&self, pid: u32) -> Result<()>;

    /// Their files take a look at the timeline.
    fn agents(&self, with_files: bool) -> Result<Vec<Agent>>;

    /// The notices that stand, newest first.
    fn losses(&self) -> Result<Vec<LossNotice>>;

    /// What must be masked before anything of this project leaves the machine.
    fn secrets(&self, project_root: Option<&Path>) -> Secrets;

    /// Puts the end of another machine's request in this one's log.
    fn log(&self, request: &Request) -> Result<()>;
}

impl Inbox {
    pub fn new(paths: Paths, store: Arc<Store>, local: Option<Weak<dyn Local>>) -> Arc<Self> {
        IS_HUB.store(local.is_none(), Ordering::Relaxed);
        let (is_closing, machines, limiter) = Default::default();
        Arc::new(Self { paths, store, is_closing, local, machines, limiter })
    }

    fn local(&self) -> Option<Arc<dyn Local>> {
        self.local.as_ref()?.upgrade()
    }

    /// What comes from another machine was masked there.
    fn secrets(&self, machine: Option<&str>, project_root: Option<&Path>) -> Secrets {
        self.local()
            .filter(|_| machine.is_none())
            .map(|local| local.secrets(project_root))
            .unwrap_or_default()
    }

    async fn closing(&self) {
        let _ = self.is_closing.subscribe().wait_for(|is_closing| *is_closing).await;
    }

    /// [`blocking`], for work with the inbox.
    pub async fn blocking<T, E>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<anyhow::Error> + Send + 'static,
    {
        let inbox = self.clone();
        blocking(move || work(&inbox)).await
    }
}

/// Runs `work` on another thread, where it may wait for a lock or the disk. It finishes even if the caller
/// is dropped.
pub async fn blocking<T, E>(work: impl FnOnce() -> Result<T, E> + Send + 'static) -> Result<T, E>
where
    T: Send + 'static,
    E: From<anyhow::Error> + Send + 'static,
{
    tokio::task::spawn_blocking(work).await.map_err(anyhow::Error::from)?
}

/// The runtime that an inbox is served on.
pub fn runtime() -> Result<tokio::runtime::Runtime> {
    /// Enough that a few slow jobs leave room for the rest. A crowd then queues, at no cost in threads.
    const MOST_BLOCKING_THREADS: usize = 16;

    Ok(tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(MOST_BLOCKING_THREADS)
        .enable_all()
        .build()?)
}
