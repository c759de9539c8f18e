//! What the inbox can ask of this machine. An order is carried out the same way whether it comes from the daemon's
//! own inbox or from one that it has joined.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::shared::Daemon;
use super::{agents, timeline};
use crate::checkpoint;
use crate::inbox::Local;
use crate::inbox::refusal::Refusal;
use crate::model::link::{Command, Order};
use crate::model::{Agent, Decider, DecisionForm, LossNotice, Request, Secrets, Verb};
use crate::state::audit::{self, LogEntry};
use crate::state::{self, config_edit, env_files};

impl Local for Daemon {
    fn carry_out(self: Arc<Self>, order: &Order) -> Result<Value, Refusal> {
        let by = Decider::Person { via: order.by.clone(), name: order.person.clone() };
        let losses = &self.inbox.store.changes.losses;
        Ok(match &order.command {
            Command::Decide { request, form } => json!(self.queue.decide(request, (**form).clone(), by)?),
            Command::StopAsking { request, rule, note } => {
                json!(self.stop_asking(request, rule.as_ref(), note.clone(), by)?)
            }
            Command::Tell { session, text } => {
                json!(agents::tell(&self, session, &order.id, text, &order.by)?)
            }
            Command::Stop { session } => json!(agents::stop(&self, session, &by)?),
            Command::Undo { entry, what } => {
                let (opened, entry) = timeline::open_at(&self.paths, entry)?;
                let undone = timeline::undo(&opened, &entry, what);
                losses.send_replace(());
                json!(undone.map_err(|error| Refusal::Invalid(format!("{error:#}")))?)
            }
            Command::Dismiss { entry } => {
                timeline::open_at(&self.paths, entry)?.0.dismiss(entry)?;
                json!(losses.send_replace(()))
            }
        })
    }

    fn ensure_person(&self, pid: u32) -> Result<()> {
        state::agents::ensure_person(&self.paths, pid)
    }

    fn agents(&self, with_files: bool) -> Result<Vec<Agent>> {
        if with_files { agents::list_with_files(self) } else { agents::list(self) }
    }

    fn losses(&self) -> Result<Vec<LossNotice>> {
        checkpoint::notices(&self.paths)
    }

    fn secrets(&self, project_root: Option<&Path>) -> Secrets {
        env_files::secrets(project_root)
    }

    fn log(&self, request: &Request) -> Result<()> {
        audit::append(&self.paths, &LogEntry::of_copy(request))
    }
}

impl Daemon {
    fn stop_asking(
        &self,
        id: &str,
        seen: Option<&String>,
        note: Option<String>,
        by: Decider,
    ) -> Result<Request, Refusal> {
        let request = self.queue.find(id)?.request;
        let Some(rule) = &request.asked.rule else {
            return Err(Refusal::Invalid(format!("no rule can be suggested for request {id}")));
        };
        if seen != Some(rule) {
            let why = format!("the rule for request {id} is not the one that you saw; look at it again");
            return Err(Refusal::Conflict(why, request.into()));
        }
        config_edit::add_rules(&self.paths, rule)
            .map_err(|error| Refusal::Invalid(format!("the rule was not added: {error:#}")))?;
        match self.queue.decide(id, DecisionForm { note, ..DecisionForm::new(Verb::Approve) }, by) {
            // The rule is for later calls, however this one has ended.
            Err(Refusal::Conflict(_, closed)) => Ok(*closed),
            decided => decided,
        }
    }
}
