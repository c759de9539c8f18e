//! What keys and news do. No I/O: decisions go out as orders, and the time is passed in.

use std::time::{Duration, Instant};

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::feed::News;
use super::field::Field;
use super::inbox::{Inbox, same_session};
use crate::client::Failure;
use crate::model::{Decision, DecisionForm, Delivery, Kind, LossNotice, Request, Scope, Status, Verb, text};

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
    /// With the cursor's place among the scopes on offer.
    Scope(usize),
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
        Self { id: seen.id.clone(), form: DecisionForm { digest: Some(seen.digest.clone()), ..form } }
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
                if let Some(changed) = request.changed.as_ref().filter(|_| is_new) {
                    self.tell(Tone::Failed, format!("Held again. {changed}"));
                }
                let told = format!("{}: {}", standing(&request), request.title);
                let is_overtaken = request.delivery == Some(Delivery::Overtaken);
                if self.inbox.update(*request) || is_overtaken {
                    self.tell(Tone::Plain, told);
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
                self.tell(Tone::Done, format!("{} {} requests.", outcome(first), all.len()));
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
        match (key, request.kind) {
            (KeyCode::Char('a') | KeyCode::Enter, Kind::Question) => self.mode = Mode::Answer,
            (KeyCode::Char('a'), _) => return self.decide(DecisionForm::new(Verb::Approve)),
            (KeyCode::Char('t'), _) => return self.decide(DecisionForm::new(Verb::Release)),
            (KeyCode::Char('d'), _) => self.mode = Mode::Deny,
            (KeyCode::Char('s'), _) if request.scopes.len() > 1 => self.mode = Mode::Scope(0),
            (KeyCode::Char('s'), _) => self.tell(Tone::Failed, "No grant can cover this request."),
            (KeyCode::Char('e'), _) if request.command.is_some() => self.mode = Mode::Edit,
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
            (Mode::Scope(cursor), Some(card)) => match key.code {
                KeyCode::Down | KeyCode::Char('j') => {
                    *cursor = (*cursor + 1).min(card.request.scopes.len() - 1)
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
            (Mode::Scope(cursor), Some(card)) => {
                DecisionForm { scope: card.request.scopes.get(*cursor).copied(), ..approve }
            }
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
            other.kind == Kind::Approval && other.is_pending() && same_session(other, request)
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

/// How a request ended, and through whom.
pub fn standing(request: &Request) -> String {
    match request.status {
        Status::Expired => "Expired undecided".to_owned(),
        Status::Withdrawn => "Withdrawn by its agent".to_owned(),
        Status::Superseded => "Superseded by a new request".to_owned(),
        status => request.standing().replacen(&status.to_string(), outcome(request), 1),
    }
}

fn outcome(request: &Request) -> &'static str {
    match request.status {
        Status::Denied if request.kind == Kind::Plan => "Rejected",
        Status::Denied => "Denied",
        Status::Answered => "Answered",
        Status::Released => "Handed back",
        _ => "Approved",
    }
}

/// What the person's own decision did.
fn receipt(request: &Request) -> String {
    let reach = match request.decision {
        Some(Decision::Approve { scope, .. }) if scope != Scope::Once => format!(" {}", scope.reach()),
        Some(Decision::Approve { command: Some(_), .. }) => " as edited".to_owned(),
        _ => String::new(),
    };
    let race = match request.delivery {
        Some(Delivery::Sent) => ", unless its terminal was first",
        _ => "",
    };
    format!("{}{reach}{race}: {}", outcome(request), request.title)
}
