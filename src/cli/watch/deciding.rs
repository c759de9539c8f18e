//! Deciding requests: the keys and prompts of the requests view, and what the status line says of each outcome.

use ratatui::crossterm::event::{KeyCode, KeyEvent};

use super::app::{App, Step, Tone};
use super::batch::Batch;
use super::choices;
use super::field::Field;
use super::mode::Mode;
use super::submission::Submission;
use crate::client::Failure;
use crate::model::{Decider, DecisionForm, Delivery, Kind, Request, State, Verb};

impl App {
    pub fn receive_request(&mut self, request: Request) {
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
        if self.inbox.update(request) || is_correction {
            self.set_status(Tone::Plain, report.unwrap_or_default());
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

    pub fn decide_by_key(&mut self, key: KeyCode) -> Step {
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

    pub fn edit_prompt(&mut self, key: KeyEvent) {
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

    pub fn confirm(&mut self, enter: KeyEvent) -> Step {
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
            (Mode::Answer, Some(card)) if card.form.is_on_send() => match card.form.finish() {
                Ok(answers) => DecisionForm { answers: Some(answers), ..DecisionForm::new(Verb::Answer) },
                Err(why) => {
                    self.set_status(Tone::Failed, format!("Not sent: {why}."));
                    return Step::Stay;
                }
            },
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
