//! How the parts of an inbox hear that something has changed, so that none of them has to poll.
//!
//! On a hub, each person has [`Changes`] of their own, so that a request costs no work for those who cannot see it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use tokio::sync::{broadcast, watch};

use super::peers::Viewer;

/// It carries no content: whoever cares reads the store.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// With the number of the latest event.
    Events(i64),
    Agents,
    Losses,
    /// The id of a notice of lost work that has just come from a machine.
    NewLoss(String),
    /// A token no longer works, or a setting has changed. It wakes every machine's poll, so it must be rare.
    Settings,
    /// There is a command for the link with this id, a result for the command with this id, or a change to the
    /// grants with this topic.
    For(String),
    /// With the number of the latest event.
    Anything(i64),
    /// A change that this person can see. It wakes no other person.
    SeenBy(String, Box<Change>),
}

impl Change {
    pub(super) fn seen_by(self, viewer: Viewer) -> Self {
        match viewer {
            Some(person) => Self::SeenBy(person.to_owned(), self.into()),
            None => self,
        }
    }
}

pub struct Changes {
    /// The number of the latest event.
    pub events: watch::Sender<i64>,
    pub agents: watch::Sender<()>,
    pub losses: watch::Sender<()>,
    pub new_losses: broadcast::Sender<String>,
    pub settings: watch::Sender<()>,
    /// How many pages and other readers follow the events.
    pub viewers: watch::Sender<usize>,
    by_id: Mutex<HashMap<String, watch::Sender<()>>>,
    by_person: Mutex<HashMap<String, Arc<Changes>>>,
}

impl Default for Changes {
    fn default() -> Self {
        let (events, agents, losses, settings, viewers, by_id, by_person) = Default::default();
        let new_losses = broadcast::Sender::new(256);
        Self { events, agents, losses, new_losses, settings, viewers, by_id, by_person }
    }
}

impl Changes {
    pub fn latest_event(&self) -> i64 {
        *self.events.borrow()
    }

    /// Those that may concern this viewer. Their latest event can be older than the store's.
    pub fn of(self: &Arc<Self>, viewer: Viewer) -> Arc<Self> {
        let Some(person) = viewer else { return self.clone() };
        let new = || Arc::new(Self { events: watch::Sender::new(self.latest_event()), ..Self::default() });
        self.by_person().entry(person.to_owned()).or_insert_with(new).clone()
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
        self.wake(change);
        match change {
            Change::For(_) => {}
            Change::SeenBy(person, _) => {
                self.by_person().get(person).into_iter().for_each(|own| own.wake(change))
            }
            _ => self.by_person().values().for_each(|own| own.wake(change)),
        }
    }

    fn wake(&self, change: &Change) {
        match change {
            Change::SeenBy(_, change) => self.wake(change),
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
                    self.wake(&change);
                }
                self.by_id().values().for_each(|sender| sender.send_replace(()));
            }
        }
    }

    fn by_person(&self) -> MutexGuard<'_, HashMap<String, Arc<Self>>> {
        self.by_person.lock().unwrap_or_else(PoisonError::into_inner)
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
