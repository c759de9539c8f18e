//! What keys and news do. No I/O: decisions go out as orders, and the time is passed in.

use std::time::{Duration, Instant};

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::feed::News;
use super::field::Field;
use super::inbox::{Inbox, same_session};
use crate::client::Failure;
use crate::model::{
    Decider, DecisionForm, Delivery, Kind, LossNotice, NextMode, Request, Scope, State, Verb, text,
};

/// The daemon speaks every 15 seconds, if only to say that it is there.
const SILENCE: Duration = Duration::from_secs(35);

pub struct App {
    pub inbox: Inbox,
    /// Newest first.
    pub losses: Vec<LossNotice>,
    pub mode: Mode,
    pub link: Link,
    /// What happened last.
    pub notice: Option<Notice>,
    pub scroll: Scroll,
    now: Instant,
}

pub enum Mode {
    Browse,
    Help,
    /// With the cursor's place among the ways to approve.
    Choose(usize),
    /// Shows the rule that "stop asking" would add.
    Rule,
    Edit,
    Deny,
    Answer,
    All(Batch),
}

/// The approvals that a session had when the person asked. Later ones are no part of it.
pub struct Batch {
    pub requests: Vec<Request>,
    /// `None` approves them.
    pub reason: Option<Field>,
}

pub enum Link {
    Connecting,
    Live { heard: Instant },
    Lost(String),
}

pub struct Notice {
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
    Send(Vec<Order>),
    StopAsking(Box<Request>),
    /// Dismiss the notice of lost work with this id.
    Dismiss(String),
    Quit,
}

/// A decision to send, bound to the request as it was on screen.
pub struct Order {
    pub id: String,
    pub form: DecisionForm,
}

impl Order {
    fn new(seen: &Request, form: DecisionForm) -> Self {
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
            link: Link::Connecting,
            notice: None,
            scroll,
            now,
        }
    }

    pub fn tick(&mut self, now: Instant) {
        self.now = now;
        self.inbox.set_time(now);
        if matches!(self.mode, Mode::Browse) {
            self.inbox.tidy();
        }
        if matches!(self.link, Link::Live { heard } if now > heard + SILENCE) {
            self.link = Link::Lost(Failure::Frozen.to_string());
        }
    }

    pub fn hear(&mut self, news: News) {
        match news {
            News::Live => self.link = Link::Live { heard: self.now },
            News::Lost(cause) => self.link = Link::Lost(cause),
            News::Losses(notices) => {
                // A key must not dismiss a notice that has only just come up.
                if notices.first().is_some_and(|newest| self.losses.first() != Some(newest)) {
                    self.inbox.unsteady();
                }
                self.losses = notices;
            }
            News::Request(request) => {
                if self.inbox.cards().is_empty() {
                    self.scroll.top = 0;
                }
                // The approval just given has not let the call run after all.
                let is_new = request.is_pending() && self.inbox.position(&request.id).is_none();
                if let Some(changed) = request.asked.changed.as_ref().filter(|_| is_new) {
                    self.tell(Tone::Failed, format!("Held again. {changed}"));
                }
                let view = request.view();
                let told = view.outcome.map(|outcome| format!("{}: {}", outcome.headline, view.title));
                // These correct a decision that was reported already.
                let is_correction = match &request.state {
                    State::Decided { decided, delivery, .. } => {
                        *delivery == Delivery::Overtaken || decided.by == Decider::Policy
                    }
                    _ => false,
                };
                if self.inbox.update(*request) || is_correction {
                    self.tell(Tone::Plain, told.unwrap_or_default());
                }
            }
        }
    }

    /// Takes in what became of `asked` orders. After a failure, what was typed is still there.
    pub fn sent(&mut self, asked: usize, outcomes: Vec<Result<Request, Failure>>) {
        let (mut decided, mut failure) = (Vec::new(), None);
        for outcome in outcomes {
            match outcome {
                Ok(request) => decided.push(request),
                Err(error) => failure = Some(error),
            }
        }
        match (decided.as_slice(), failure) {
            ([], None) => self.tell(Tone::Plain, "None of them is waiting any more."),
            ([], Some(failure)) => return self.tell(Tone::Failed, format!("Not decided: {failure}")),
            (some, Some(failure)) => {
                self.tell(Tone::Failed, format!("Decided only {} of {asked}: {failure}", some.len()));
            }
            ([only], None) => self.tell(Tone::Done, receipt(only)),
            (all @ [first, ..], None) => {
                let word = first.view().outcome.map_or("Decided", |outcome| outcome.word);
                self.tell(Tone::Done, format!("{word} {} requests.", all.len()));
            }
        }
        decided.into_iter().for_each(|request| _ = self.inbox.update(request));
        self.mode = Mode::Browse;
        self.step(0);
    }

    pub fn dismissed(&mut self, outcome: Result<(), Failure>) {
        match outcome {
            Ok(()) => self.tell(Tone::Done, "Dismissed. It can still be undone; see `holdpoint undo`."),
            Err(failure) => self.tell(Tone::Failed, format!("Not dismissed: {failure}")),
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
            matches!(self.mode, Mode::Browse | Mode::Help | Mode::All(Batch { reason: None, .. }));
        // Someone who is typing may not have looked at the notice yet.
        self.notice.take_if(|notice| is_reading || matches!(notice.tone, Tone::Failed));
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
            _ => self.fill_in(key),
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
            // Starting the wait again keeps a key that is held down from going through the inbox.
            _ if !self.inbox.is_steady() => self.inbox.unsteady(),
            KeyCode::Char('x') => {
                return self.losses.first().map_or(Step::Stay, |notice| Step::Dismiss(notice.id.clone()));
            }
            _ => return self.act(key),
        }
        Step::Stay
    }

    fn act(&mut self, key: KeyCode) -> Step {
        let Some(request) = self.pending() else { return Step::Stay };
        match (key, request.asked.kind) {
            (KeyCode::Char('a') | KeyCode::Enter, Kind::Question) => self.mode = Mode::Answer,
            (KeyCode::Char('a'), _) => return self.decide(DecisionForm::new(Verb::Approve)),
            (KeyCode::Char('t'), _) if request.view().actions.hand_back.is_none() => {
                self.tell(Tone::Failed, "This agent has no prompt to hand back to.");
            }
            (KeyCode::Char('t'), _) => return self.decide(DecisionForm::new(Verb::Release)),
            (KeyCode::Char('d'), _) => self.mode = Mode::Deny,
            (KeyCode::Char('s'), _) if request.asked.scopes.len() > 1 => self.mode = Mode::Choose(0),
            (KeyCode::Char('s'), _) => self.tell(Tone::Failed, "No grant can cover this request."),
            (KeyCode::Char('m'), _) if !request.asked.modes.is_empty() => self.mode = Mode::Choose(0),
            (KeyCode::Char('n'), _) if request.asked.rule.is_some() => self.mode = Mode::Rule,
            (KeyCode::Char('n'), _) => self.tell(Tone::Failed, "No rule would cover just this request."),
            (KeyCode::Char('e'), _) if request.asked.command.is_some() => self.mode = Mode::Edit,
            (KeyCode::Char('e'), _) => self.tell(Tone::Failed, "This request has no command to edit."),
            (KeyCode::Char(key @ ('A' | 'D')), _) => {
                let requests: Vec<Request> = self.approvals_beside(request).cloned().collect();
                if requests.is_empty() {
                    self.tell(Tone::Failed, "This session has no approval waiting.");
                } else {
                    self.show(Mode::All(Batch { requests, reason: (key == 'D').then(Field::default) }));
                }
            }
            _ => {}
        }
        Step::Stay
    }

    fn fill_in(&mut self, key: KeyEvent) {
        match (&mut self.mode, self.inbox.current_mut()) {
            (Mode::Answer, Some(card)) => card.form.press(key),
            (Mode::Choose(cursor), Some(card)) => match key.code {
                KeyCode::Down | KeyCode::Char('j') => {
                    *cursor = (*cursor + 1).min(ways_to_approve(&card.request).len() - 1)
                }
                KeyCode::Up | KeyCode::Char('k') => *cursor = cursor.saturating_sub(1),
                _ => {}
            },
            _ => self.field().into_iter().for_each(|field| field.press(key)),
        }
    }

    fn confirm(&mut self, enter: KeyEvent) -> Step {
        let approve = DecisionForm::new(Verb::Approve);
        let deny = |reason: &Field| DecisionForm {
            reason: Some(reason.text().to_owned()),
            ..DecisionForm::new(Verb::Deny)
        };
        let card = self.inbox.current_mut().filter(|card| card.request.is_pending());
        let form = match (&self.mode, card) {
            (Mode::All(Batch { requests, reason }), _) => {
                let form = reason.as_ref().map_or(approve, deny);
                let waiting = requests.iter().filter(|request| !self.inbox.has_ended(&request.id));
                return Step::Send(waiting.map(|request| Order::new(request, form.clone())).collect());
            }
            (Mode::Choose(cursor), Some(card)) => {
                ways_to_approve(&card.request).into_iter().nth(*cursor).map_or(approve, |way| way.form)
            }
            (Mode::Rule, Some(card)) => return Step::StopAsking(card.request.clone().into()),
            (Mode::Edit, Some(card)) => {
                DecisionForm { command: Some(card.command.text().to_owned()), ..approve }
            }
            (Mode::Deny, Some(card)) => deny(&card.reason),
            (Mode::Answer, Some(card)) if card.form.is_on_send() => {
                let Some(answers) = card.form.finish() else {
                    self.tell(Tone::Failed, "Not sent: this question has no answer yet.");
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
        self.pending().map_or(Step::Stay, |request| Step::Send(vec![Order::new(request, form)]))
    }

    /// The request under the cursor, if it is still waiting.
    pub fn pending(&self) -> Option<&Request> {
        self.inbox.current().map(|card| &card.request).filter(|request| request.is_pending())
    }

    /// The waiting approvals of this request's session.
    pub fn approvals_beside<'a>(&'a self, request: &'a Request) -> impl Iterator<Item = &'a Request> {
        let requests = self.inbox.cards().iter().map(|card| &card.request);
        requests.filter(|other| {
            other.asked.kind == Kind::Approval && other.is_pending() && same_session(other, request)
        })
    }

    /// The field that takes what is typed.
    fn field(&mut self) -> Option<&mut Field> {
        match (&mut self.mode, self.inbox.current_mut()) {
            (Mode::All(batch), _) => batch.reason.as_mut(),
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

    fn tell(&mut self, tone: Tone, text: impl AsRef<str>) {
        self.notice = Some(Notice { text: text::one_line(text.as_ref(), 300), tone });
    }
}

/// One line of the list in `Mode::Choose`.
pub struct Way {
    pub name: String,
    pub meaning: &'static str,
    form: DecisionForm,
}

/// A plan's modes, or a call's scopes.
pub fn ways_to_approve(Request { asked, .. }: &Request) -> Vec<Way> {
    let approve = || DecisionForm::new(Verb::Approve);
    let by_mode = |next: &NextMode| Way {
        name: text::one_line(&next.label, 60),
        meaning: "",
        form: DecisionForm { mode: Some(next.mode.clone()), ..approve() },
    };
    let by_scope = |scope: &Scope| Way {
        name: scope.to_string(),
        meaning: scope.reach(),
        form: DecisionForm { scope: Some(*scope), ..approve() },
    };
    match asked.modes.is_empty() {
        true => asked.scopes.iter().map(by_scope).collect(),
        false => asked.modes.iter().map(by_mode).collect(),
    }
}

/// What the person's own decision did.
fn receipt(request: &Request) -> String {
    let view = request.view();
    let Some(outcome) = view.outcome else { return view.title };
    let said = outcome.said.map(|said| format!(" ({said})")).unwrap_or_default();
    format!("{}: {}{said}. {}", outcome.word, view.title, outcome.details.join(" "))
}
