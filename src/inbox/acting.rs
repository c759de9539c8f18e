//! What a person can do. Each action finds the machine that it is about, and has that machine carry it out.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::json;

use super::caller::Caller;
use super::refusal::Refusal;
use super::shared::Inbox;
use super::store::{Stored, Viewer};
use super::threads::blocking;
use super::{log, machines};
use crate::model::link::{Command, Order, UndoForm};
use crate::model::{Agent, Decision, DecisionForm, Message, Request, UndoOutcome, text};
use crate::state::new_id;

impl Inbox {
    /// Returns once the request's own machine has the decision on disk.
    pub async fn decide(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        mut form: DecisionForm,
    ) -> Result<Request, Refusal> {
        let (viewer, id) = (caller.clone(), id.to_owned());
        let Stored { request, link, owner, .. } =
            self.blocking(move |inbox| inbox.find_request(viewer.viewer(), &id)).await?;
        // Otherwise to be named in a rule would be enough to run anything on another's machine.
        if owner != caller.person && form.command.is_some() && form.command != request.asked.command {
            let why =
                "only the owner of that machine can edit the command; deny it, and say what to run instead";
            return Err(Refusal::Forbidden(why.into()));
        }
        if link.is_some() {
            // The copy is enough to refuse by, and to see that a decision is only being repeated.
            if check_decision(&request, form.clone(), caller.viewer())?.is_none() {
                return Ok(request);
            }
            form.digest = Some(request.asked.digest.clone());
        }
        let command = Command::Decide { request: request.id.clone(), form: Box::new(form) };
        let decided = self.order(caller, link, command).await;
        decided.map(|decided| as_shown(decided, &request))
    }

    /// Adds the request's rule to its machine's config, and approves the request if it is pending.
    pub async fn stop_asking(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        rule: Option<String>,
        note: Option<String>,
    ) -> Result<Request, Refusal> {
        let (viewer, id) = (caller.clone(), id.to_owned());
        let stored = self.blocking(move |inbox| inbox.find_request(viewer.viewer(), &id)).await?;
        let command = Command::StopAsking {
            request: stored.request.id.clone(),
            rule: rule.or(stored.request.asked.rule.clone()),
            note,
        };
        let link = link_of_owner(caller, &stored)?;
        self.order(caller, link, command).await.map(|decided| as_shown(decided, &stored.request))
    }

    /// `session` is an id, or the start of one.
    pub async fn tell(
        self: &Arc<Self>,
        caller: &Caller,
        session: &str,
        text: String,
    ) -> Result<Message, Refusal> {
        let (viewer, session) = (caller.clone(), session.to_owned());
        let (link, agent) =
            self.blocking(move |inbox| inbox.find_agent(viewer.viewer(), &session, false)).await?;
        self.order(caller, link, Command::Tell { session: agent.session, text }).await
    }

    pub async fn stop(self: &Arc<Self>, caller: &Caller, session: &str) -> Result<Agent, Refusal> {
        let (viewer, session) = (caller.clone(), session.to_owned());
        let (link, agent) =
            self.blocking(move |inbox| inbox.find_agent(viewer.viewer(), &session, false)).await?;
        let command = Command::Stop { session: agent.session };
        Ok(Agent { machine: agent.machine, ..self.order(caller, link, command).await? })
    }

    pub async fn undo(
        self: &Arc<Self>,
        caller: &Caller,
        entry: &str,
        what: UndoForm,
    ) -> Result<UndoOutcome, Refusal> {
        let (viewer, id) = (caller.clone(), entry.to_owned());
        let link = self.blocking(move |inbox| inbox.link_of_entry(&viewer, &id)).await?;
        let (is_remote, command) = (link.is_some(), Command::Undo { entry: entry.to_owned(), what });
        Ok(UndoOutcome { is_remote, ..self.order(caller, link, command).await? })
    }

    pub async fn dismiss(self: &Arc<Self>, caller: &Caller, entry: &str) -> Result<(), Refusal> {
        let (viewer, id) = (caller.clone(), entry.to_owned());
        let link = self.blocking(move |inbox| inbox.link_of_entry(&viewer, &id)).await?;
        self.order(caller, link, Command::Dismiss { entry: entry.to_owned() }).await
    }

    /// Of another machine's timeline, the inbox knows the entries that have a notice or a request.
    fn link_of_entry(&self, caller: &Caller, id: &str) -> Result<Option<String>, Refusal> {
        if let Some(stored) = self.store.request(caller.viewer(), id)? {
            return link_of_owner(caller, &stored);
        }
        let noticed = self.losses(caller.viewer())?.into_iter().find(|(_, loss)| loss.id == id);
        Ok(noticed.and_then(|(link, _)| link))
    }

    /// With no link, the command is for the daemon's own machine.
    async fn order<T: DeserializeOwned>(
        self: &Arc<Self>,
        caller: &Caller,
        link: Option<String>,
        command: Command,
    ) -> Result<T, Refusal> {
        let own = caller.clone();
        self.blocking(move |inbox| own.ensure_person(inbox)).await?;
        let order = Order { id: new_id()?, by: caller.by.clone(), person: caller.person.clone(), command };
        let result = match (link, self.local()) {
            (Some(link), _) => {
                let result = machines::relay(self, link, &order).await;
                let (action, target) = order.command.summary();
                let (person, by, done) = (&order.person, &order.by, result.is_ok());
                log::info(
                    "order",
                    json!({"person": person, "by": by, "action": action, "target": target, "done": done}),
                );
                result?
            }
            (None, Some(local)) => blocking(move || local.carry_out(&order)).await?,
            (None, None) => {
                return Err(Refusal::Unknown("none of your machines has reported such an entry".into()));
            }
        };
        Ok(serde_json::from_value(result).map_err(anyhow::Error::from)?)
    }
}

/// An approver may decide a request, and do nothing else on its machine.
fn link_of_owner(caller: &Caller, stored: &Stored) -> Result<Option<String>, Refusal> {
    match stored.owner == caller.person {
        true => Ok(stored.link.clone()),
        false => Err(Refusal::Forbidden("only the owner of that machine can do this".into())),
    }
}

/// A machine does not know what the inbox calls it.
fn as_shown(mut decided: Request, shown: &Request) -> Request {
    decided.asked.machine.clone_from(&shown.asked.machine);
    decided
}

/// What `person` would decide with this form, or `None` if that very decision stands already.
pub fn check_decision(
    request: &Request,
    form: DecisionForm,
    person: Viewer,
) -> Result<Option<Decision>, Refusal> {
    let (id, approvers) = (&request.id, &request.asked.approvers);
    if form.digest.as_ref().is_some_and(|seen| *seen != request.asked.digest) {
        let why = format!("request {id} has changed since you saw it (its digest differs); look at it again");
        return Err(Refusal::Conflict(why, request.clone().into()));
    }
    let decision = form.check(&request.asked);
    let is_approver = approvers.is_empty() || approvers.iter().any(|name| Some(name.as_str()) == person);
    if !is_approver && matches!(decision, Ok(Decision::Approve { .. })) {
        let names = text::one_line(&approvers.join(" or "), 300);
        return Err(Refusal::Forbidden(format!(
            "only {names} can approve request {id}, signed in to the hub"
        )));
    }
    if let Some(outcome) = request.view().outcome {
        let stands = request.state.decided().map(|decided| &decided.decision);
        if decision.is_ok_and(|decision| stands == Some(&decision)) {
            return Ok(None);
        }
        let why =
            format!("request {id} was already {}, so nothing has changed", outcome.headline.to_lowercase());
        return Err(Refusal::Conflict(why, request.clone().into()));
    }
    decision.map(Some).map_err(|error| Refusal::Invalid(format!("{error:#}")))
}
