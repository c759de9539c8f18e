//! `outbox.json`: what a channel has sent and received, so that a new daemon neither repeats nor forgets it.
//!
//! An [`Outbox`] has a [`Post`] for each request that its channel is showing. It belongs to one set of
//! settings, and starts afresh when they change.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::settings::Name;
use super::storage::{VERSION, clear_failures, folder};
use crate::model::LossNotice;
use crate::state::paths::Paths;
use crate::state::{self, files};

const FILE: &str = "outbox.json";
/// While a service is down, the oldest notices are dropped. The inbox still has them.
const MOST_LOSSES: usize = 50;
/// How many of the latest messages can be replied to.
const MOST_REPLIABLE: usize = 500;

#[derive(Clone, Serialize, Deserialize)]
pub struct Outbox {
    version: u32,
    /// A digest of the channel's settings and token. Keys and message ids mean nothing under other settings.
    #[serde(rename = "setup")]
    pub settings_digest: String,
    /// Signs the buttons.
    pub key: String,
    /// The last event that was posted to a webhook.
    pub seq: i64,
    pub cursor: Option<Cursor>,
    /// When the last summary of a burst was sent.
    #[serde(rename = "summed_up")]
    pub last_summary: Option<Timestamp>,
    /// Until when to listen for late replies, though no request is pending.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listen_until: Option<Timestamp>,
    /// By the request's id.
    pub posts: BTreeMap<String, Post>,
    /// The notices of lost work that are yet to be sent, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub losses: Vec<LossNotice>,
    #[serde(default)]
    pub agents: AgentMessages,
}

/// What a channel has sent about agents.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentMessages {
    /// By session, the time of the last notice that was sent.
    pub notified: BTreeMap<String, Timestamp>,
    /// When the latest notices went out, oldest first.
    pub recent: Vec<Timestamp>,
    /// The session that each of the service's messages is about, so that a reply can go there.
    pub sessions: BTreeMap<i64, String>,
    /// By the id of a person's message to an agent, while that is queued.
    pub receipts: BTreeMap<String, Receipt>,
}

/// Shows a person how far their message to an agent has got.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Receipt {
    pub session: String,
    /// The service's id for the receipt, once it is sent.
    pub message: Option<i64>,
    pub shown: String,
}

impl AgentMessages {
    pub fn remember(&mut self, message: i64, session: &str) {
        self.sessions.insert(message, session.to_owned());
        if self.sessions.len() > MOST_REPLIABLE {
            self.sessions.pop_first();
        }
    }
}

/// The number of the next reply to ask a service for.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cursor {
    pub next: i64,
    pub at: Timestamp,
}

/// One request on one channel.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Post {
    /// It was listed in the summary of a burst, so its own message makes no sound.
    pub collapsed: bool,
    pub sent: Option<Timestamp>,
    /// The service's ids. The last message has the buttons.
    pub messages: Vec<i64>,
    #[serde(rename = "sheet")]
    pub answers: PartialAnswers,
    pub shown: Shown,
}

/// What can change in a message after it is sent.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub outcome: Option<String>,
    #[serde(rename = "sheet")]
    pub answers: PartialAnswers,
}

/// The answers so far to a set of questions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PartialAnswers {
    /// One for each question before the current one.
    pub done: Vec<Selection>,
    pub current: Selection,
    /// Which buttons are shown, where a message has room for only a few.
    #[serde(default)]
    pub page: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// Options go by number, as their labels may have been masked.
    pub options: BTreeSet<usize>,
    pub text: Option<String>,
}

impl Outbox {
    /// The outbox for these settings, or a new one that starts after the event `seq` and keeps the unsent losses.
    pub fn open(paths: &Paths, name: Name, settings_digest: String, seq: i64) -> Result<Self> {
        let found = files::read_versioned::<Self>(&folder(paths, name).join(FILE), VERSION)?;
        let losses = match found {
            Some(outbox) if outbox.settings_digest == settings_digest => return Ok(outbox),
            Some(outdated) => {
                clear_failures(paths, name);
                outdated.losses
            }
            None => Vec::new(),
        };
        let (key, posts) = (state::random_text(52)?, BTreeMap::new());
        let outbox = Self {
            version: VERSION,
            settings_digest,
            key,
            seq,
            cursor: None,
            last_summary: None,
            listen_until: None,
            posts,
            losses,
            agents: AgentMessages::default(),
        };
        outbox.save(paths, name)?;
        Ok(outbox)
    }

    pub fn save(&self, paths: &Paths, name: Name) -> Result<()> {
        files::write_json(&folder(paths, name).join(FILE), self)
    }

    pub fn add_loss(&mut self, notice: &LossNotice) {
        if !self.losses.contains(notice) {
            self.losses.push(notice.clone());
            self.losses.drain(..self.losses.len().saturating_sub(MOST_LOSSES));
        }
    }

    pub fn post(&mut self, id: &str) -> &mut Post {
        self.posts.entry(id.to_owned()).or_default()
    }
}
