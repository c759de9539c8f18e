//! Whose channels these are, and so what they can see and do.
//!
//! A daemon has one audience, its owner. A hub has one for each person who has channels, and one for the channels in
//! its own config, which see everything and can do nothing.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use tokio::runtime::Handle;

use crate::inbox::caller::Caller;
use crate::inbox::refusal::Refusal;
use crate::inbox::shared::Inbox;
use crate::inbox::store::Changes;
use crate::model::{Agent, DecisionForm, Event, LossNotice, Message, Request, Secrets};
use crate::state::channels::Name;
use crate::state::config::Config;
use crate::state::{Paths, inbox};

pub struct Audience {
    pub inbox: Arc<Inbox>,
    /// Where its channels' settings and outboxes are.
    pub paths: Paths,
    pub person: Option<String>,
    /// Of the hub, which a person's own config does not say.
    pub url: Option<String>,
    /// The channels run on threads of their own, and act through this.
    pub runtime: Handle,
}

impl Audience {
    pub fn pending(&self) -> Result<Vec<Request>> {
        self.inbox.store.pending(self.person.as_deref())
    }

    /// The request with exactly this id.
    pub fn request(&self, id: &str) -> Result<Option<Request>> {
        Ok(self.inbox.store.request(self.person.as_deref(), id)?.map(|stored| stored.request))
    }

    pub fn changes(&self) -> Arc<Changes> {
        self.inbox.store.changes.of(self.person.as_deref())
    }

    pub fn latest_event(&self) -> i64 {
        self.inbox.store.changes.latest_event()
    }

    pub fn event_after(&self, seq: i64) -> Result<(Option<Event>, i64)> {
        self.inbox.store.event_after(self.person.as_deref(), seq)
    }

    pub fn agents(&self) -> Result<Vec<Agent>> {
        self.inbox.agents(self.person.as_deref(), false)
    }

    /// `None` once it has been undone or dismissed.
    pub fn loss(&self, id: &str) -> Result<Option<LossNotice>> {
        Ok(self
            .inbox
            .losses(self.person.as_deref())?
            .into_iter()
            .map(|(_, loss)| loss)
            .find(|loss| loss.id == id))
    }

    pub fn secrets(&self, machine: Option<&str>, project_root: Option<&Path>) -> Secrets {
        self.inbox.secrets(machine, project_root)
    }

    pub fn secrets_of(&self, Request { asked, .. }: &Request) -> Secrets {
        self.secrets(asked.machine.as_deref(), asked.project_root.as_deref())
    }

    pub fn link(&self, config: &Config, page: &str) -> Option<String> {
        self.url
            .as_ref()
            .map(|url| format!("{url}/{page}"))
            .or_else(|| inbox::link(&self.paths, config, page))
    }

    pub fn decide(&self, by: Name, id: &str, form: DecisionForm) -> Result<Request, Refusal> {
        self.runtime.block_on(self.inbox.decide(&self.caller(by), id, form))
    }

    pub fn tell(&self, by: Name, session: &str, text: &str) -> Result<Message, Refusal> {
        self.runtime.block_on(self.inbox.tell(&self.caller(by), session, text.to_owned()))
    }

    pub fn stop(&self, by: Name, session: &str) -> Result<Agent, Refusal> {
        self.runtime.block_on(self.inbox.stop(&self.caller(by), session))
    }

    fn caller(&self, by: Name) -> Caller {
        Caller { by: by.to_string(), pid: None, person: self.person.clone() }
    }
}
