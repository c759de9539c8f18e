//! The state that all parts of an inbox share, and what it may ask of its own machine.

use std::path::Path;
use std::sync::{Arc, OnceLock, Weak};

use anyhow::Result;
use ring::signature::Ed25519KeyPair;
use serde_json::Value;
use tokio::sync::{Notify, watch};

use super::limits;
use super::policy_digest::PolicyDigest;
use super::refusal::Refusal;
use super::role::set_hub;
use super::store::Store;
use super::threads::blocking;
use crate::model::link::Order;
use crate::model::{Agent, LossNotice, Request, Secrets};
use crate::state::Paths;

pub struct Inbox {
    pub paths: Paths,
    pub store: Arc<Store>,
    /// Set when a hub shuts down, which ends whatever would wait for long.
    pub is_closing: watch::Sender<bool>,
    /// `None` on a hub.
    local: Option<Weak<dyn Local>>,
    pub(super) machines: Machines,
    pub(super) limiter: limits::RateLimiter,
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
        set_hub(local.is_none());
        let (is_closing, machines, limiter) = Default::default();
        Arc::new(Self { paths, store, is_closing, local, machines, limiter })
    }

    pub(super) fn local(&self) -> Option<Arc<dyn Local>> {
        self.local.as_ref()?.upgrade()
    }

    /// What comes from another machine was masked there.
    pub(super) fn secrets(&self, machine: Option<&str>, project_root: Option<&Path>) -> Secrets {
        self.local()
            .filter(|_| machine.is_none())
            .map(|local| local.secrets(project_root))
            .unwrap_or_default()
    }

    pub(super) async fn closing(&self) {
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

/// What `machines` keeps between requests.
#[derive(Default)]
pub(super) struct Machines {
    pub key: OnceLock<Ed25519KeyPair>,
    /// Notified when a lease is renewed, so that an inbox with no live link needs no timer.
    pub renewed: Notify,
    pub policy: PolicyDigest,
}
