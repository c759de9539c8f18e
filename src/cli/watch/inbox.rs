//! The requests on screen, and the one under the cursor.
//!
//! A key must act on the request that the person meant. So the cursor follows its request through
//! every update, and stays on it when it is decided elsewhere. Where another has to take its place,
//! the deciding keys are paused for a moment.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::field::Field;
use super::form::Form;
use crate::model::{Kind, Request};

/// Longer than it takes to notice a change, or for a held key to start repeating.
pub const KEY_PAUSE: Duration = Duration::from_millis(700);

/// How long the last request stays once it has ended elsewhere.
const SHOW_ENDED_FOR: Duration = Duration::from_millis(1500);

/// A request, and whatever has been typed for it.
pub struct Card {
    pub request: Request,
    pub reason: Field,
    pub command: Field,
    pub form: Form,
}

impl Card {
    /// The command, if the person has changed it.
    pub fn edit(&self) -> Option<&str> {
        Some(self.command.text())
            .filter(|text| *text != self.request.asked.command.as_deref().unwrap_or_default())
    }

    /// What the person has written to the agent: a reason, or answers in their own words.
    pub fn message(&self) -> String {
        let texts = self.form.texts().chain([self.reason.text()]).filter(|text| !text.trim().is_empty());
        texts.collect::<Vec<_>>().join("\n")
    }

    /// Everything that has been typed, if anything has.
    pub fn draft(&self) -> Option<String> {
        let draft = format!("{}\n{}", self.edit().unwrap_or_default(), self.message());
        Some(draft.trim().to_owned()).filter(|draft| !draft.is_empty())
    }
}

pub struct Inbox {
    /// Grouped by project and session. One that has ended stays only under the cursor, or if it has a draft.
    cards: Vec<Card>,
    cursor: usize,
    /// An event can be older than the reply to a decision, and must not bring its request back.
    ended: HashSet<String>,
    now: Instant,
    changed_at: Instant,
    paused_until: Instant,
}

impl Inbox {
    pub fn new(now: Instant) -> Self {
        Self { cards: Vec::new(), cursor: 0, ended: HashSet::new(), now, changed_at: now, paused_until: now }
    }

    pub fn set_time(&mut self, now: Instant) {
        self.now = now;
    }

    pub fn cards(&self) -> &[Card] {
        &self.cards
    }

    pub fn current(&self) -> Option<&Card> {
        self.cards.get(self.cursor)
    }

    pub fn current_mut(&mut self) -> Option<&mut Card> {
        self.cards.get_mut(self.cursor)
    }

    pub fn waiting(&self) -> usize {
        self.cards.iter().filter(|card| card.request.is_pending()).count()
    }

    /// The waiting approvals of the session under the cursor.
    pub fn session_approvals(&self) -> impl Iterator<Item = &Card> {
        self.cards.iter().filter(|Card { request, .. }| {
            let is_same_session =
                self.current().is_some_and(|current| same_session(&current.request, request));
            is_same_session && request.asked.kind == Kind::Approval && request.is_pending()
        })
    }

    pub fn has_ended(&self, id: &str) -> bool {
        self.ended.contains(id)
    }

    pub fn accepts_keys(&self) -> bool {
        self.now >= self.paused_until
    }

    pub fn pause_keys(&mut self) {
        self.paused_until = self.now + KEY_PAUSE;
    }

    /// Adds or replaces a request. Returns true if that ends one that was waiting.
    pub fn update(&mut self, request: Request) -> bool {
        let is_pending = request.is_pending();
        if is_pending && self.has_ended(&request.id) {
            return false;
        }
        let Some(index) = self.position(&request.id) else {
            if is_pending {
                self.insert(request);
            }
            return false;
        };
        let ends = !is_pending && self.ended.insert(request.id.clone());
        if index == self.cursor && request.asked.digest != self.cards[index].request.asked.digest {
            self.pause_keys();
        }
        self.cards[index].request = request;
        if ends {
            self.changed_at = self.now;
            if index != self.cursor && self.cards[index].draft().is_none() {
                self.remove(index);
            }
        }
        ends
    }

    /// Removes a request that the person has just decided here.
    pub fn finish(&mut self, id: &str) {
        self.ended.insert(id.to_owned());
        if let Some(index) = self.position(id) {
            self.changed_at = self.now;
            self.remove(index);
        }
    }

    /// Moves the cursor, as the person asked.
    pub fn step(&mut self, by: isize) {
        let from = self.cursor;
        self.cursor = from.saturating_add_signed(by).min(self.cards.len().saturating_sub(1));
        if self.cursor != from {
            // They may have aimed at the list as it was just before.
            self.paused_until = self.changed_at + KEY_PAUSE;
        }
        if self.cards.get(from).is_some_and(|card| !card.request.is_pending()) {
            self.remove(from);
        }
    }

    /// Puts the cursor on a request. Returns false if that is not waiting.
    pub fn select(&mut self, id: &str) -> bool {
        let Some(index) = self.position(id).filter(|_| !self.has_ended(id)) else { return false };
        let from = std::mem::replace(&mut self.cursor, index);
        if !self.cards[from].request.is_pending() && self.cards[from].draft().is_none() {
            self.remove(from);
        }
        true
    }

    /// Removes a request that has ended, unless it has a draft or another would take its place.
    pub fn remove_last_ended(&mut self) {
        let has_draft = self.current().is_some_and(|card| card.draft().is_some());
        if self.cards.len() == 1
            && self.waiting() == 0
            && !has_draft
            && self.now >= self.changed_at + SHOW_ENDED_FOR
        {
            self.step(0);
        }
    }

    pub fn card(&self, id: &str) -> Option<&Card> {
        self.cards.get(self.position(id)?)
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.cards.iter().position(|card| card.request.id == id)
    }

    /// At the end of its session, or else of its project. The others keep their order.
    fn insert(&mut self, request: Request) {
        let after = |same: fn(&Request, &Request) -> bool| {
            self.cards.iter().rposition(|card| same(&card.request, &request)).map(|last| last + 1)
        };
        let index = after(same_session).or_else(|| after(same_project)).unwrap_or(self.cards.len());
        if self.cards.is_empty() {
            self.pause_keys();
        } else if index <= self.cursor {
            self.cursor += 1;
        }
        let command = Field::with(request.asked.command.clone().unwrap_or_default());
        let form = Form::new(&request.asked.questions);
        self.cards.insert(index, Card { request, reason: Field::default(), command, form });
        self.changed_at = self.now;
    }

    fn remove(&mut self, index: usize) {
        self.cards.remove(index);
        if index == self.cursor {
            self.pause_keys();
        }
        if index < self.cursor || self.cursor == self.cards.len() {
            self.cursor = self.cursor.saturating_sub(1);
        }
    }
}

pub fn same_project(a: &Request, b: &Request) -> bool {
    a.asked.project_root == b.asked.project_root
}

pub fn same_session(a: &Request, b: &Request) -> bool {
    same_project(a, b) && a.asked.session == b.asked.session
}
