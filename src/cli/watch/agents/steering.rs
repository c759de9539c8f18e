//! The keys that act on the agent under the cursor, and what the status line says of each outcome.

use ratatui::crossterm::event::KeyCode;

use crate::cli::watch::app::{App, Step, Tone};
use crate::cli::watch::mode::{Mode, Tab};
use crate::client::Failure;
use crate::model::{Agent, Message, MessageStatus};

const HAS_ENDED: &str = "This agent has ended, so it cannot get a message.";
const NOT_WORKING: &str = "This agent is not working, so there is nothing to stop.";

impl App {
    pub fn receive_agents(&mut self, agents: Vec<Agent>) {
        for (name, message) in self.roster.update(agents) {
            self.report_message(&name, &message);
        }
        if self.tab == Tab::Agents {
            self.roster.pin_cursor();
        }
    }

    pub fn steer_by_key(&mut self, key: KeyCode) {
        let Some(agent) = self.roster.current().map(|row| &row.agent) else { return };
        match key {
            KeyCode::Char('r') if agent.hears.is_some() => self.mode = Mode::Reply,
            KeyCode::Char('r') => self.set_status(Tone::Failed, HAS_ENDED),
            KeyCode::Char('S') if agent.can_stop => self.mode = Mode::Stop,
            KeyCode::Char('S') => self.set_status(Tone::Failed, NOT_WORKING),
            KeyCode::Enter if agent.requests.iter().any(|id| self.inbox.select(id)) => {
                self.open(Tab::Requests)
            }
            KeyCode::Enter => self.set_status(Tone::Plain, "This agent has no request waiting here."),
            _ => {}
        }
    }

    /// Enter, in the prompt for a reply or a stop. A refusal stays in the prompt, so that further typing is not
    /// taken for keys.
    pub fn confirm_steering(&mut self) -> Step {
        let Some(row) = self.roster.current() else { return Step::Stay };
        let session = row.agent.session.clone();
        let refusal = match self.mode {
            Mode::Stop if row.agent.can_stop => return Step::Stop(session),
            Mode::Stop => NOT_WORKING,
            _ if row.agent.hears.is_none() => HAS_ENDED,
            _ if !row.has_draft() => "Type a message first.",
            _ => return Step::Tell { session, text: row.draft.text().to_owned() },
        };
        self.set_status(Tone::Failed, refusal);
        Step::Stay
    }

    /// Takes the daemon's reply to a message. After a failure, what was typed is still there.
    pub fn told(&mut self, outcome: Result<Message, Failure>) {
        let Some(row) = self.roster.current_mut() else { return };
        match outcome {
            Ok(message) => {
                let name = row.agent.name();
                row.sent(message.clone());
                self.report_message(&name, &message);
                self.show(Mode::Browse);
            }
            Err(Failure::Refused(why)) => self.set_status(Tone::Failed, format!("Not sent: {why}")),
            // The daemon may have queued it before it failed.
            Err(failure) => self.set_status(Tone::Failed, format!("It may not have been sent: {failure}")),
        }
    }

    pub fn stopped(&mut self, outcome: Result<Agent, Failure>) {
        match outcome {
            Ok(agent) => {
                self.set_status(
                    Tone::Done,
                    format!("Stopping {}. Its next call will not run.", agent.name()),
                );
                self.mode = Mode::Browse;
            }
            Err(failure) => self.set_status(Tone::Failed, format!("Not stopped: {failure}")),
        }
    }

    fn report_message(&mut self, name: &str, message: &Message) {
        let tone = match message.status {
            MessageStatus::Queued => Tone::Plain,
            MessageStatus::Delivered => Tone::Done,
            MessageStatus::Undelivered => Tone::Failed,
        };
        self.set_status(tone, format!("To {name}: {}", message.progress()));
    }
}
