//! The agents on screen, and the one under the cursor.
//!
//! The daemon reorders the list whenever an agent changes its state. A message must still go to the agent that the
//! person chose, so the cursor is a session and not a position, and only the person moves it. An agent that leaves
//! the daemon's list stays here, as ended, while it has the cursor or a draft.

use std::mem;

use crate::cli::watch::field::Field;
use crate::model::{Agent, AgentState, Message, MessageStatus, text};

/// An agent, and whatever has been typed for it.
#[derive(Default)]
pub struct Row {
    pub agent: Agent,
    pub draft: Field,
    /// Messages sent from here that are still queued, each with its text as typed.
    queued: Vec<(Message, String)>,
    is_gone: bool,
}

#[derive(Default)]
pub struct Roster {
    rows: Vec<Row>,
    /// The session under the cursor. There is none until the person has seen the list.
    cursor: Option<String>,
    /// The daemon has sent a list.
    pub is_loaded: bool,
}

impl Row {
    pub fn has_draft(&self) -> bool {
        !self.draft.text().trim().is_empty()
    }

    /// The daemon has queued the draft as this message.
    pub fn sent(&mut self, message: Message) {
        self.queued.push((message, mem::take(&mut self.draft).text().to_owned()));
    }

    /// Returns the queued messages of which there is news. One that was not delivered is a draft again.
    fn follow_messages(&mut self) -> Vec<Message> {
        let mut changed = Vec::new();
        for (known, typed) in &mut self.queued {
            let latest = self.agent.messages.iter().find(|message| message.id == known.id);
            let Some(latest) = latest.filter(|latest| latest.progress() != known.progress()) else {
                continue;
            };
            if latest.status == MessageStatus::Undelivered && self.draft.text().is_empty() {
                self.draft = Field::with(mem::take(typed));
            }
            known.clone_from(latest);
            changed.push(latest.clone());
        }
        self.queued.retain(|(message, _)| message.status == MessageStatus::Queued);
        changed
    }

    fn into_gone(self) -> Self {
        let agent = Agent {
            state: AgentState::Ended,
            status: "No longer listed".into(),
            needs_person: false,
            requests: Vec::new(),
            overlaps: Vec::new(),
            hears: None,
            can_stop: false,
            ..self.agent
        };
        Self { agent, is_gone: true, ..self }
    }
}

impl Roster {
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn current(&self) -> Option<&Row> {
        self.rows.get(self.position()?)
    }

    pub fn current_mut(&mut self) -> Option<&mut Row> {
        self.position().map(|index| &mut self.rows[index])
    }

    pub fn needing_person(&self) -> impl Iterator<Item = &Agent> {
        self.rows.iter().map(|row| &row.agent).filter(|agent| agent.needs_person)
    }

    /// "2 agents need you", if any does.
    pub fn summary(&self) -> Option<String> {
        let count = self.needing_person().count();
        let verb = if count == 1 { "needs" } else { "need" };
        (count > 0).then(|| format!("{} {verb} you", text::count(count, "agent")))
    }

    /// Takes the daemon's list. Returns the messages sent from here of which it has news, with their agents' names.
    pub fn update(&mut self, agents: Vec<Agent>) -> Vec<(String, Message)> {
        let (mut earlier, mut news) = (mem::take(&mut self.rows), Vec::new());
        for agent in agents {
            let known = earlier.iter().position(|row| row.agent.session == agent.session);
            let mut row =
                Row { agent, is_gone: false, ..known.map(|index| earlier.remove(index)).unwrap_or_default() };
            news.extend(row.follow_messages().into_iter().map(|message| (row.agent.name(), message)));
            self.rows.push(row);
        }
        earlier.retain(|row| row.has_draft() || self.cursor.as_ref() == Some(&row.agent.session));
        self.rows.extend(earlier.into_iter().map(Row::into_gone));
        self.is_loaded = true;
        news
    }

    /// Puts the cursor on the first agent, unless it is on one already.
    pub fn pin_cursor(&mut self) {
        if self.cursor.is_none() {
            self.cursor = self.rows.first().map(|row| row.agent.session.clone());
        }
    }

    /// Moves the cursor, as the person asked.
    pub fn step(&mut self, by: isize) {
        let Some(from) = self.position() else { return };
        let to = from.saturating_add_signed(by).min(self.rows.len() - 1);
        self.cursor = Some(self.rows[to].agent.session.clone());
        if to != from && self.rows[from].is_gone {
            self.rows.remove(from);
        }
    }

    fn position(&self) -> Option<usize> {
        self.rows.iter().position(|row| self.cursor.as_ref() == Some(&row.agent.session))
    }
}
