//! The state of `watch`, and what each key and each update from the daemon does to it.
//!
//! [`App`] is in one [`Mode`] at a time: browsing the list, or one of the prompts. It does no I/O. A key returns
//! a [`Step`] for the main loop to carry out, and the time is passed in, so tests need no terminal or clock.

use std::time::{Duration, Instant};

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::batch::Batch;
use super::choices;
use super::feed::Update;
use super::field::Field;
use super::inbox::Inbox;
use crate::client::Failure;
use crate::model::{Decider, DecisionForm, Delivery, Kind, LossNotice, Request, State, Verb, text};

/// The daemon sends a keep-alive every 15 seconds.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(35);

pub struct App {
    pub inbox: Inbox,
    /// Newest first.
    pub losses: Vec<LossNotice>,
    pub mode: Mode,
    pub connection: Connection,
    /// The line above the keys, which says what happened last.
    pub status: Option<StatusLine>,
    pub scroll: Scroll,
    /// The reason for "deny all". It is kept until it has been sent.
    pub batch_reason: Field,
    now: Instant,
}

pub enum Mode {
    Browse,
    Help,
    /// Choosing a scope or a mode, with the cursor's index.
    Choose(usize),
    /// Shows the rule that "stop asking" would add.
    Rule,
    Edit,
    Deny,
    Answer,
    All(Batch),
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
    Quit,
}

/// A decision to send, bound to the request as it was on screen.
pub struct Submission {
    pub id: String,
    pub form: DecisionForm,
}

impl Submission {
    pub fn new(seen: &Request, form: DecisionForm) -> Self {
        Self { id: seen.id.clone(), form: DecisionForm { digest: Some(seen.asked.digest.clone()), ..form } }
    }
}

impl App {
    pub fn new(now: Instant) -> Self {
        let (inbox, scroll) = (Inbox::new(now), Scroll::default());
        Self {
            inbox,
            losses: Vec::new(),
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
        if matches!(self.mode, Mode::Browse) {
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
            Update::Request(request) => {
                if self.inbox.cards().is_empty() {
                    self.scroll.top = 0;
                }
                // The approval just given has not let the call run after all.
                let is_new = request.is_pending() && self.inbox.card(&request.id).is_none();
                if let Some(changed) = request.asked.changed.as_ref().filter(|_| is_new) {
                    self.set_status(Tone::Failed, format!("Asked again. {changed}"));
                }
                let report = request.view().outcome.map(|outcome| outcome.report());
                // These correct a decision that was reported already.
                let is_correction = match &request.state {
                    State::Decided { decided, delivery, .. } => {
                        *delivery == Delivery::Overtaken || decided.by == Decider::Policy
                    }
                    _ => false,
                };
                if self.inbox.update(*request) || is_correction {
                    self.set_status(Tone::Plain, report.unwrap_or_default());
                }
            }
        }
    }

    /// Takes the daemon's replies to `asked` decisions. After a failure, what was typed is still there.
    pub fn sent(&mut self, asked: usize, outcomes: Vec<Result<Request, Failure>>) {
        let (mut decided, mut failure) = (Vec::new(), None);
        for outcome in outcomes {
            match outcome {
                Ok(request) => decided.push(request),
                Err(error) => failure = Some(error),
            }
        }
        if failure.is_none() && matches!(self.mode, Mode::All(Batch { verb: Verb::Deny, .. })) {
            self.batch_reason = Field::default();
        }
        match (decided.as_slice(), failure) {
            ([], None) => self.set_status(Tone::Plain, "None of them is waiting any more."),
            ([], Some(failure)) => return self.set_status(Tone::Failed, format!("Not decided: {failure}")),
            (some, Some(failure)) => {
                self.set_status(Tone::Failed, format!("Decided only {} of {asked}: {failure}", some.len()));
            }
            ([only], None) => self.set_status(Tone::Done, confirmation(only)),
            (all @ [first, ..], None) => {
                let word = first.view().outcome.map_or("Decided", |outcome| outcome.word);
                self.set_status(Tone::Done, format!("{word} {} requests.", all.len()));
            }
        }
        decided.iter().for_each(|request| self.inbox.finish(&request.id));
        self.show(Mode::Browse);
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
            (KeyCode::Enter, _) if is_bare => return self.confirm(key),
            _ => self.edit_prompt(key),
        }
        Step::Stay
    }

    fn browse(&mut self, key: KeyCode) -> Step {
        match key {
            KeyCode::Char('q') => return Step::Quit,
            KeyCode::Char('?') => self.show(Mode::Help),
            KeyCode::Down | KeyCode::Char('j') => self.step(1),
            KeyCode::Up | KeyCode::Char('k') => self.step(-1),
            KeyCode::Home | KeyCode::Char('g') => self.step(isize::MIN),
            KeyCode::End | KeyCode::Char('G') => self.step(isize::MAX),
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

    fn decide_by_key(&mut self, key: KeyCode) -> Step {
        let Some(card) = self.inbox.current().filter(|card| card.request.is_pending()) else {
            return Step::Stay;
        };
        let request = &card.request;
        match (key, request.asked.kind) {
            (KeyCode::Char('a') | KeyCode::Enter, Kind::Question) => self.mode = Mode::Answer,
            (KeyCode::Char('a'), _) => return self.decide(DecisionForm::new(Verb::Approve)),
            (KeyCode::Char('t'), _) if request.view().actions.hand_back.is_none() => {
                self.set_status(Tone::Failed, "This agent has no prompt to hand back to.");
            }
            (KeyCode::Char('t'), _) => {
                let note = Some(card.message());
                return self.decide(DecisionForm { note, ..DecisionForm::new(Verb::Release) });
            }
            (KeyCode::Char('d'), _) => self.mode = Mode::Deny,
            (KeyCode::Char('s'), _) if request.asked.scopes.len() > 1 => self.mode = Mode::Choose(0),
            (KeyCode::Char('s'), _) => {
                self.set_status(Tone::Failed, "This request can only be approved once.")
            }
            (KeyCode::Char('m'), _) if !request.asked.modes.is_empty() => self.mode = Mode::Choose(0),
            (KeyCode::Char('n'), _) if request.asked.rule.is_some() => self.mode = Mode::Rule,
            (KeyCode::Char('n'), _) => {
                self.set_status(Tone::Failed, "No rule would cover just this request.")
            }
            (KeyCode::Char('e'), _) if request.asked.command.is_some() => self.mode = Mode::Edit,
            (KeyCode::Char('e'), _) => self.set_status(Tone::Failed, "This request has no command to edit."),
            (KeyCode::Char('A'), _) => self.offer_batch(Verb::Approve),
            (KeyCode::Char('D'), _) => self.offer_batch(Verb::Deny),
            _ => {}
        }
        Step::Stay
    }

    fn offer_batch(&mut self, verb: Verb) {
        let batch = Batch::new(&self.inbox, verb);
        match (batch.requests.is_empty(), batch.edited) {
            (true, 0) => self.set_status(Tone::Failed, "This session has no approval waiting."),
            (true, _) => {
                self.set_status(Tone::Failed, "You have edited each command. Press e to approve one.")
            }
            (false, _) => self.show(Mode::All(batch)),
        }
    }

    fn edit_prompt(&mut self, key: KeyEvent) {
        match (&mut self.mode, self.inbox.current_mut()) {
            (Mode::Answer, Some(card)) => card.form.press(key),
            (Mode::Choose(cursor), Some(card)) => match key.code {
                KeyCode::Down | KeyCode::Char('j') => {
                    *cursor = (*cursor + 1).min(choices::of(&card.request).len() - 1)
                }
                KeyCode::Up | KeyCode::Char('k') => *cursor = cursor.saturating_sub(1),
                _ => {}
            },
            _ => self.field().into_iter().for_each(|field| field.press(key)),
        }
    }

    fn confirm(&mut self, enter: KeyEvent) -> Step {
        let approve = DecisionForm::new(Verb::Approve);
        let card = self.inbox.current_mut().filter(|card| card.request.is_pending());
        let form = match (&self.mode, card) {
            (Mode::All(batch), _) => {
                return Step::Send(batch.submissions(&self.inbox, self.batch_reason.text()));
            }
            (Mode::Choose(cursor), Some(card)) => {
                choices::of(&card.request).into_iter().nth(*cursor).map_or(approve, |choice| choice.form)
            }
            (Mode::Rule, Some(card)) => return Step::StopAsking(card.request.clone().into()),
            (Mode::Edit, Some(card)) => {
                DecisionForm { command: Some(card.command.text().to_owned()), ..approve }
            }
            (Mode::Deny, Some(card)) => {
                DecisionForm { reason: Some(card.message()), ..DecisionForm::new(Verb::Deny) }
            }
            (Mode::Answer, Some(card)) if card.form.is_on_send() => {
                let Some(answers) = card.form.finish() else {
                    self.set_status(Tone::Failed, "Not sent: this question has no answer yet.");
                    return Step::Stay;
                };
                DecisionForm { answers: Some(answers), ..DecisionForm::new(Verb::Answer) }
            }
            (Mode::Answer, Some(card)) => {
                card.form.press(enter);
                return Step::Stay;
            }
            // It has ended meanwhile. Only Esc leaves, so that further typing decides nothing.
            _ => return Step::Stay,
        };
        self.decide(form)
    }

    fn decide(&self, form: DecisionForm) -> Step {
        self.pending().map_or(Step::Stay, |request| Step::Send(vec![Submission::new(request, form)]))
    }

    /// The request under the cursor, if it is still waiting.
    pub fn pending(&self) -> Option<&Request> {
        self.inbox.current().map(|card| &card.request).filter(|request| request.is_pending())
    }

    /// The field that takes what is typed.
    fn field(&mut self) -> Option<&mut Field> {
        match (&mut self.mode, self.inbox.current_mut()) {
            (Mode::All(Batch { verb: Verb::Deny, .. }), _) => Some(&mut self.batch_reason),
            (Mode::Edit, Some(card)) => Some(&mut card.command),
            (Mode::Deny, Some(card)) => Some(&mut card.reason),
            (Mode::Answer, Some(card)) => card.form.field(),
            _ => None,
        }
    }

    fn step(&mut self, by: isize) {
        self.inbox.step(by);
        self.scroll.top = 0;
    }

    /// For a mode that puts something else in the main pane.
    fn show(&mut self, mode: Mode) {
        self.mode = mode;
        self.scroll.top = 0;
    }

    fn turn_page(&mut self, by: isize) {
        self.scroll.top = self.scroll.top.saturating_add_signed(by * self.scroll.page.cast_signed());
        self.scroll.by_hand = true;
    }

    fn set_status(&mut self, tone: Tone, text: impl AsRef<str>) {
        self.status = Some(StatusLine { text: text::one_line(text.as_ref(), 300), tone });
    }
}

/// What the person's own decision did.
fn confirmation(request: &Request) -> String {
    let Some(outcome) = request.view().outcome else { return String::new() };
    let said = outcome.said.filter(|said| *said != outcome.subject).map(|said| format!(" ({said})"));
    format!(
        "{}: {}{}. {}",
        outcome.word,
        outcome.subject,
        said.unwrap_or_default(),
        outcome.details.join(" ")
    )
}
