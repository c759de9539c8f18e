//! How the parts of an inbox hear that something has changed, so that none of them has to poll.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use tokio::sync::{broadcast, watch};

/// It carries no content: whoever cares reads the store.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// With the number of the latest event.
    Events(i64),
    Agents,
    Losses,
    /// The id of a notice of lost work that has just come from a machine.
    NewLoss(String),
    /// People, machines or the team's policy.
    Settings,
    /// There is a command for the link with this id, a result for the command with this id, or a change to the
    /// grants with this topic.
    For(String),
    /// With the number of the latest event.
    Anything(i64),
}

pub struct Changes {
    /// The number of the latest event.
    pub events: watch::Sender<i64>,
    pub agents: watch::Sender<()>,
    pub losses: watch::Sender<()>,
    pub new_losses: broadcast::Sender<String>,
    pub settings: watch::Sender<()>,
    by_id: Mutex<HashMap<String, watch::Sender<()>>>,
}

impl Default for Changes {
    fn default() -> Self {
        let (events, agents, losses, settings, by_id) = Default::default();
        Self { events, agents, losses, new_losses: broadcast::Sender::new(256), settings, by_id }
    }
}

impl Changes {
    pub fn latest_event(&self) -> i64 {
        *self.events.borrow()
    }

    /// Listens for `Change::For` this id.
    pub fn subscribe<'a>(&'a self, id: &'a str) -> Subscription<'a> {
        Subscription {
            changes: self,
            id,
            receiver: self.by_id().entry(id.to_owned()).or_default().subscribe(),
        }
    }

    pub(super) fn announce(&self, change: &Change) {
        match change {
            Change::Events(seq) => {
                self.events.send_if_modified(|latest| std::mem::replace(latest, *seq.max(latest)) < *seq);
            }
            Change::Agents => self.agents.send_replace(()),
            Change::Losses => self.losses.send_replace(()),
            Change::NewLoss(id) => _ = self.new_losses.send(id.clone()),
            Change::Settings => self.settings.send_replace(()),
            Change::For(id) => self.by_id().get(id).into_iter().for_each(|sender| sender.send_replace(())),
            Change::Anything(seq) => {
                for change in [Change::Events(*seq), Change::Agents, Change::Losses, Change::Settings] {
                    self.announce(&change);
                }
                self.by_id().values().for_each(|sender| sender.send_replace(()));
            }
        }
    }

    fn by_id(&self) -> MutexGuard<'_, HashMap<String, watch::Sender<()>>> {
        self.by_id.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Subscription<'a> {
    changes: &'a Changes,
    id: &'a str,
    receiver: watch::Receiver<()>,
}

impl Subscription<'_> {
    pub async fn changed(&mut self) {
        // The sender stays for as long as any subscription does.
        let _ = self.receiver.changed().await;
    }
}

impl Drop for Subscription<'_> {
    fn drop(&mut self) {
        let mut by_id = self.changes.by_id();
        if by_id.get(self.id).is_some_and(|sender| sender.receiver_count() == 1) {
            by_id.remove(self.id);
        }
    }
}
