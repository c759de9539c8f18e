//! The state of `watch`, and where each key and each update from the daemon goes.
//!
//! [`App`] shows one [`Tab`] and is in one [`Mode`] at a time: browsing the list, or one of the prompts. Moving and
//! scrolling are handled here; `deciding` has the keys for a request, and `agents::steering` those for an agent.
//!
//! None of them does I/O. A key returns a [`Step`] for the main loop to carry out, and the time is passed in, so
//! tests need no terminal or clock.

use std::time::{Duration, Instant};

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::agents::Roster;
use super::batch::Batch;
use super::feed::Update;
use super::field::Field;
use super::inbox::Inbox;
use super::mode::{Mode, Tab};
use super::submission::Submission;
use crate::client::Failure;
use crate::model::{LossNotice, Request, Verb, text};

/// The daemon sends a keep-alive every 15 seconds.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(35);

pub struct App {
    pub inbox: Inbox,
    pub roster: Roster,
    /// Newest first.
    pub losses: Vec<LossNotice>,
    pub tab: Tab,
    pub mode: Mode,
    pub connection: Connection,
    /// The line above the keys, which says what happened last.
    pub status: Option<StatusLine>,
    pub scroll: Scroll,
    /// The reason for "deny all". It is kept until it has been sent.
    pub batch_reason: Field,
    now: Instant,
}

pub enum Connection {
    Connecting,
    Live { last_seen: Instant },
    Lost(String),
}

pub struct StatusLine {
    pub text: String,
    pub tone: Tone,
}

#[derive(Clone, Copy)]
pub enum Tone {
    Done,
    Plain,
    Failed,
}

#[derive(Default)]
pub struct Scroll {
    /// The first row in view of the main pane, and how many rows a page is. Drawing sets both.
    pub top: usize,
    pub page: usize,
    /// Scrolled by hand, so the pane does not follow the form's cursor.
    pub by_hand: bool,
    pub list_top: usize,
}

#[must_use]
pub enum Step {
    Stay,
    Send(Vec<Submission>),
    StopAsking(Box<Request>),
    /// Dismiss the notice of lost work with this id.
    Dismiss(String),
    Tell {
        session: String,
        text: String,
    },
    /// Stop the agent with this session.
    Stop(String),
    Quit,
}

impl App {
    pub fn new(now: Instant) -> Self {
        let (inbox, scroll) = (Inbox::new(now), Scroll::default());
        Self {
            inbox,
            roster: Roster::default(),
            losses: Vec::new(),
            tab: Tab::Requests,
            mode: Mode::Browse,
            connection: Connection::Connecting,
            status: None,
            scroll,
            batch_reason: Field::default(),
            now,
        }
    }

    pub fn tick(&mut self, now: Instant) {
        self.now = now;
        self.inbox.set_time(now);
        if matches!((self.tab, &self.mode), (Tab::Requests, Mode::Browse)) {
            self.inbox.remove_last_ended();
        }
        if matches!(self.connection, Connection::Live { last_seen } if now > last_seen + SILENCE_TIMEOUT) {
            self.connection = Connection::Lost(Failure::Frozen.to_string());
        }
    }

    pub fn receive(&mut self, update: Update) {
        match update {
            Update::Live => self.connection = Connection::Live { last_seen: self.now },
            Update::Lost(cause) => self.connection = Connection::Lost(cause),
            Update::Losses(notices) => {
                // A key must not dismiss a notice that has only just come up.
                if notices.first().is_some_and(|newest| self.losses.first() != Some(newest)) {
                    self.inbox.pause_keys();
                }
                self.losses = notices;
            }
            Update::Request(request) => self.receive_request(*request),
            Update::Agents(agents) => self.receive_agents(agents),
        }
    }

    pub fn dismissed(&mut self, outcome: Result<(), Failure>) {
        match outcome {
            Ok(()) => self.set_status(Tone::Done, "Dismissed. It can still be undone; see `holdpoint undo`."),
            Err(failure) => self.set_status(Tone::Failed, format!("Not dismissed: {failure}")),
        }
    }

    pub fn handle(&mut self, event: &Event) -> Step {
        match event {
            Event::Key(key) if key.is_press() => return self.press(*key),
            Event::Paste(text) => self.field().into_iter().for_each(|field| field.insert(text)),
            _ => {}
        }
        Step::Stay
    }

    fn press(&mut self, key: KeyEvent) -> Step {
        let is_bare = key.modifiers.difference(KeyModifiers::SHIFT).is_empty();
        let is_reading =
            matches!(self.mode, Mode::Browse | Mode::Help | Mode::All(Batch { verb: Verb::Approve, .. }));
        // Someone who is typing may not have read the status line yet.
        self.status.take_if(|status| is_reading || matches!(status.tone, Tone::Failed));
        self.scroll.by_hand = false;
        match (key.code, &self.mode) {
            (KeyCode::Char('c'), _) if key.modifiers == KeyModifiers::CONTROL => return Step::Quit,
            (KeyCode::PageDown, _) => self.turn_page(1),
            (KeyCode::PageUp, _) => self.turn_page(-1),
            (KeyCode::Char(' '), _) if is_reading => self.turn_page(1),
            (KeyCode::Char('b'), _) if is_reading => self.turn_page(-1),
            (_, Mode::Browse) if is_bare => return self.browse(key.code),
            (_, Mode::Help) | (KeyCode::Esc, Mode::All(_)) => self.show(Mode::Browse),
            (KeyCode::Esc, _) => self.mode = Mode::Browse,
            (KeyCode::Enter, Mode::Reply | Mode::Stop) if is_bare => return self.confirm_steering(),
            (KeyCode::Enter, _) if is_bare => return self.confirm(key),
            _ => self.edit_prompt(key),
        }
        Step::Stay
    }

    fn browse(&mut self, key: KeyCode) -> Step {
        match key {
            KeyCode::Char('q') => return Step::Quit,
            KeyCode::Char('?') => self.show(Mode::Help),
            KeyCode::Tab | KeyCode::BackTab if self.tab == Tab::Agents => self.open(Tab::Requests),
            KeyCode::Tab | KeyCode::BackTab => self.open(Tab::Agents),
            KeyCode::Down | KeyCode::Char('j') => self.step(1),
            KeyCode::Up | KeyCode::Char('k') => self.step(-1),
            KeyCode::Home | KeyCode::Char('g') => self.step(isize::MIN),
            KeyCode::End | KeyCode::Char('G') => self.step(isize::MAX),
            _ if self.tab == Tab::Agents && key != KeyCode::Char('x') => self.steer_by_key(key),
            KeyCode::Enter | KeyCode::Esc if self.pending().is_none() => self.step(0),
            // Restart the pause, so that a key that is held down cannot decide one request after another.
            _ if !self.inbox.accepts_keys() => self.inbox.pause_keys(),
            KeyCode::Char('x') => {
                return self.losses.first().map_or(Step::Stay, |notice| Step::Dismiss(notice.id.clone()));
            }
            _ => return self.decide_by_key(key),
        }
        Step::Stay
    }

    /// The field that takes what is typed.
    pub fn field(&mut self) -> Option<&mut Field> {
        match (&mut self.mode, self.inbox.current_mut()) {
            (Mode::All(Batch { verb: Verb::Deny, .. }), _) => Some(&mut self.batch_reason),
            (Mode::Reply, _) => self.roster.current_mut().map(|row| &mut row.draft),
            (Mode::Edit, Some(card)) => Some(&mut card.command),
            (Mode::Deny, Some(card)) => Some(&mut card.reason),
            (Mode::Answer, Some(card)) => card.form.field(),
            _ => None,
        }
    }

    fn step(&mut self, by: isize) {
        match self.tab {
            Tab::Requests => self.inbox.step(by),
            Tab::Agents => self.roster.step(by),
        }
        self.scroll.top = 0;
    }

    pub fn open(&mut self, tab: Tab) {
        match tab {
            // The request under the cursor has not been in sight.
            Tab::Requests => self.inbox.pause_keys(),
            Tab::Agents => self.roster.pin_cursor(),
        }
        (self.tab, self.scroll.top, self.scroll.list_top) = (tab, 0, 0);
    }

    /// For a mode that puts something else in the main pane.
    pub fn show(&mut self, mode: Mode) {
        self.mode = mode;
        self.scroll.top = 0;
    }

    fn turn_page(&mut self, by: isize) {
        self.scroll.top = self.scroll.top.saturating_add_signed(by * self.scroll.page.cast_signed());
        self.scroll.by_hand = true;
    }

    pub fn set_status(&mut self, tone: Tone, text: impl AsRef<str>) {
        self.status = Some(StatusLine { text: text::one_line(text.as_ref(), 300), tone });
    }
}
