//! Approving or denying all of a session's approvals at once.
//!
//! A [`Batch`] is the list that the person sees after `A` or `D`. Requests that arrive later are not part of it.

use super::inbox::{Card, Inbox};
use super::submission::Submission;
use crate::model::{DecisionForm, Request, Verb};

pub struct Batch {
    pub requests: Vec<Request>,
    pub verb: Verb,
    /// How many are left out of an approval, because the person has edited their commands.
    pub edited: usize,
}

impl Batch {
    pub fn new(inbox: &Inbox, verb: Verb) -> Self {
        // The batch would approve the agent's own command, and an edit says that the person wants another.
        let (edited, listed): (Vec<_>, Vec<_>) =
            inbox.session_approvals().partition(|card| verb == Verb::Approve && card.edit().is_some());
        Self {
            requests: listed.into_iter().map(|card| card.request.clone()).collect(),
            verb,
            edited: edited.len(),
        }
    }

    /// One for each request that is still waiting. A denial has `reason`, and any that was typed for that request.
    pub fn submissions(&self, inbox: &Inbox, reason: &str) -> Vec<Submission> {
        let reason_for = |card: &Card| [reason, &card.message()].join("\n").trim().to_owned();
        let submission = |seen: &Request| {
            let card = inbox.card(&seen.id).filter(|card| card.request.is_pending())?;
            let reason = (self.verb == Verb::Deny).then(|| reason_for(card));
            Some(Submission::new(seen, DecisionForm { reason, ..DecisionForm::new(self.verb) }))
        };
        self.requests.iter().filter_map(submission).collect()
    }
}
