//! What a person has told a session: messages, and the order to stop.
//!
//! A message leaves the mailbox once. Most go out with the reply to one of the host's events, and are then
//! delivered. One that wakes an idle agent is only *sent*, until the host shows it to us as a prompt.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::model::{Message, MessageStatus};

/// Of all waiting messages together. Claude Code puts a hook's output in a file from 10,000 characters on.
const MOST_CHARACTERS: usize = 8000;
const MOST_WAITING: usize = 10;
const MOST_KEPT: usize = 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mailbox {
    /// Oldest first.
    pub letters: Vec<Letter>,
    /// Who has told it to stop. That holds until its turn is over, and its subagents' work too.
    pub stop: Option<String>,
    /// Who sent the last message that this turn has heard.
    pub asked_by: Option<String>,
}

/// A message, with what only its delivery needs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    #[serde(flatten)]
    pub message: Message,
    /// The text as it was typed. It is kept only while the message is queued.
    pub body: String,
    pub is_sent: bool,
}

impl Letter {
    fn is_queued(&self) -> bool {
        self.message.status == MessageStatus::Queued
    }

    fn is_unsent(&self) -> bool {
        self.is_queued() && !self.is_sent
    }

    /// How the model is told. The host says that a hook's text is not the user's own, so this says what it is.
    pub fn for_model(letters: &[Self]) -> String {
        let worded = letters.iter().map(|Self { message, body, .. }| {
            let way = match message.by.as_str() {
                "cli" => "its command line",
                "web" => "its web inbox",
                channel => channel,
            };
            let tag = Self::tag(&message.id);
            format!(
                "{tag} The user sent you this through holdpoint, by {way}. It approves no tool call.\n{body}"
            )
        });
        worded.collect::<Vec<_>>().join("\n\n")
    }

    fn tag(id: &str) -> String {
        format!("[holdpoint message {id}]")
    }

    /// Whether it was sent, has been given up, and has now turned up in this prompt after all.
    pub fn was_lost_in(&self, prompt: &str) -> bool {
        self.is_sent && self.message.status == MessageStatus::Undelivered && self.is_in(prompt)
    }

    fn is_in(&self, prompt: &str) -> bool {
        prompt.contains(&Self::tag(&self.message.id))
    }

    /// Whether the prompt may hold a message for some session.
    pub fn any_in(prompt: &str) -> bool {
        prompt.contains(Self::tag("").trim_end_matches(']'))
    }
}

impl Mailbox {
    pub fn add(&mut self, message: Message, body: &str) -> Result<()> {
        if self.letters.iter().any(|letter| letter.message.id == message.id) {
            return Ok(());
        }
        let waiting = || self.letters.iter().filter(|letter| letter.is_queued());
        let length = body.chars().count();
        ensure!(!body.trim().is_empty(), "the message is empty");
        ensure!(
            length <= MOST_CHARACTERS,
            "the message has {length} characters, and {MOST_CHARACTERS} is the most; put it in a file, and name that"
        );
        let queued: usize = waiting().map(|letter| letter.body.chars().count()).sum();
        ensure!(
            waiting().count() < MOST_WAITING && queued + length <= MOST_CHARACTERS,
            "too much is queued for this agent already; send this once it has heard the rest"
        );
        self.letters.push(Letter { message, body: body.to_owned(), is_sent: false });
        if self.letters.len() > MOST_KEPT {
            let oldest = self.letters.iter().position(|letter| !letter.is_queued());
            oldest.map(|oldest| self.letters.remove(oldest));
        }
        Ok(())
    }

    pub fn has_unsent(&self) -> bool {
        self.letters.iter().any(Letter::is_unsent)
    }

    /// Takes the waiting messages, for a reply that the model will read.
    pub fn deliver(&mut self) -> Vec<Letter> {
        self.mark_delivered(Letter::is_unsent)
    }

    /// Takes the waiting messages, to wake the agent with.
    pub fn send(&mut self) -> Vec<Letter> {
        let send = |letter: &mut Letter| {
            letter.is_sent = true;
            letter.clone()
        };
        self.letters.iter_mut().filter(|letter| letter.is_unsent()).map(send).collect()
    }

    /// Puts back messages that could not be sent.
    pub fn put_back(&mut self, sent: &[Letter], why: &str) {
        let was_sent = |letter: &&mut Letter| sent.iter().any(|sent| sent.message.id == letter.message.id);
        for letter in self.letters.iter_mut().filter(was_sent).filter(|letter| letter.is_queued()) {
            (letter.is_sent, letter.message.detail) = (false, Some(why.to_owned()));
        }
    }

    /// Notes that the sent messages in this prompt have arrived, and returns them.
    pub fn confirm(&mut self, prompt: &str) -> Vec<Letter> {
        self.mark_delivered(|letter| letter.is_queued() && letter.is_sent && letter.is_in(prompt))
    }

    fn mark_delivered(&mut self, condition: impl Fn(&Letter) -> bool) -> Vec<Letter> {
        let mut delivered = Vec::new();
        for letter in self.letters.iter_mut().filter(|letter| condition(letter)) {
            (letter.message.status, letter.message.detail) = (MessageStatus::Delivered, None);
            self.asked_by = Some(letter.message.by.clone());
            delivered.push(letter.clone());
            letter.body.clear();
        }
        delivered
    }

    /// Drops the queued messages, with the reason for their senders.
    pub fn give_up(&mut self, why: &str) {
        self.drop_where(Letter::is_queued, why);
    }

    /// An earlier message would only wake the agent again.
    pub fn order_stop(&mut self, by: &str) {
        self.stop = Some(by.to_owned());
        self.drop_where(Letter::is_unsent, "The agent was stopped first.");
    }

    fn drop_where(&mut self, condition: fn(&Letter) -> bool, why: &str) {
        for letter in self.letters.iter_mut().filter(|letter| condition(letter)) {
            (letter.message.status, letter.message.detail) =
                (MessageStatus::Undelivered, Some(why.to_owned()));
            letter.body.clear();
        }
    }

    pub fn forget_texts(&mut self) {
        self.letters.iter_mut().for_each(|letter| letter.message.text = None);
    }
}
