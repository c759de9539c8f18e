//! The state that the link's tasks share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use tokio::sync::Notify;

use super::mask::Mask;
use super::outbox::Outbox;
use crate::client::link::LinkClient;
use crate::daemon::shared::Daemon;
use crate::model::text;
use crate::state::team_policy;

pub struct Link {
    pub daemon: Arc<Daemon>,
    pub client: LinkClient,
    /// The inbox's key, if it is a hub, whose team policy this machine keeps a copy of.
    pub hub: Option<String>,
    pub mask: Mutex<Mask>,
    pub outbox: Mutex<Outbox>,
    /// Notified when something has been put in the outbox.
    pub has_more: Notify,
}

impl Link {
    pub fn mask(&self) -> MutexGuard<'_, Mask> {
        self.mask.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn outbox(&self) -> MutexGuard<'_, Outbox> {
        self.outbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// From the file each time, so that a copy that was removed or changed is put right.
    pub fn policy_digest(&self) -> Option<String> {
        let hub = self.hub.as_ref()?;
        let copy = team_policy::copy(&self.daemon.paths).ok().flatten().filter(|copy| copy.hub == *hub);
        Some(copy.map(|copy| text::sha256(copy.text)).unwrap_or_default())
    }

    pub fn save_policy(&self, text: Option<&String>) -> Result<()> {
        self.hub
            .as_ref()
            .zip(text)
            .map_or(Ok(()), |(hub, text)| team_policy::save(&self.daemon.paths, hub, text))
    }

    pub fn send(&self, add: impl FnOnce(&mut Outbox)) {
        add(&mut self.outbox());
        self.has_more.notify_one();
    }
}
