//! The requests on screen, and the one under the cursor.
//!
//! A key must act on the request that the person meant. So the cursor follows its request through
//! every update, and stays on it when it is decided elsewhere. Where another has to take its place,
//! the inbox is unsteady for a moment, and takes no decision.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::field::Field;
use super::form::Form;
use crate::model::Request;

/// Longer than it takes to notice a change, or for a held key to start repeating.
pub const SETTLING: Duration = Duration::from_millis(700);

/// How long the last request stays once it has ended elsewhere.
const LINGERING: Duration = Duration::from_millis(1500);

/// A request, and whatever has been typed for it.
pub struct Card {
    pub request: Request,
    pub reason: Field,
    pub command: Field,
    pub form: Form,
}

pub struct Inbox {
    /// Grouped by project and session. Only the one under the cursor can have ended.
    cards: Vec<Card>,
    cursor: usize,
    /// An event can be older than the reply to a decision, and must not bring its request back.
    ended: HashSet<String>,
    now: Instant,
    changed_at: Instant,
    steady_at: Instant,
}

impl Inbox {
    pub fn new(now: Instant) -> Self {
        Self { cards: Vec::new(), cursor: 0, ended: HashSet::new(), now, changed_at: now, steady_at: now }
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

    pub fn has_ended(&self, id: &str) -> bool {
        self.ended.contains(id)
    }

    pub fn is_steady(&self) -> bool {
        self.now >= self.steady_at
    }

    pub fn unsteady(&mut self) {
        self.steady_at = self.now + SETTLING;
    }

    /// Takes in a request as it now stands, and says whether that ends one that was waiting.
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
            self.unsteady();
        }
        self.cards[index].request = request;
        if ends {
            self.changed_at = self.now;
            if index != self.cursor {
                self.remove(index);
            }
        }
        ends
    }

    /// Moves the cursor, as the person asked.
    pub fn step(&mut self, by: isize) {
        let from = self.cursor;
        self.cursor = from.saturating_add_signed(by).min(self.cards.len().saturating_sub(1));
        if self.cursor != from {
            // They may have aimed at the list as it was just before.
            self.steady_at = self.changed_at + SETTLING;
        }
        if self.cards.get(from).is_some_and(|card| !card.request.is_pending()) {
            self.remove(from);
        }
    }

    /// Leaves the request under the cursor, if it has ended.
    pub fn move_on(&mut self) {
        self.step(0);
    }

    /// Clears away a request that has ended, if no other would take its place.
    pub fn tidy(&mut self) {
        if self.waiting() == 0 && self.now >= self.changed_at + LINGERING {
            self.move_on();
        }
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.cards.iter().position(|card| card.request.id == id)
    }

    /// At the end of its session, or else of its project. The others keep their order.
    fn insert(&mut self, request: Request) {
        let after = |same: fn(&Request, &Request) -> bool| {
            self.cards.iter().rposition(|card| same(&card.request, &request)).map(|last| last + 1)
        };
        let index = after(same_session).or_else(|| after(same_project)).unwrap_or(self.cards.len());
        if self.cards.is_empty() {
            self.unsteady();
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
            self.unsteady();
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
