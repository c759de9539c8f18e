//! What a person says of a request, as it arrives, and the check that makes a [`Decision`] of it.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::decision::Decision;
use super::grant::Grant;
use super::question::check_answers;
use super::request::{Asked, Kind};
use super::scope::Scope;
use super::units;

/// A decision as it arrives: the body of `POST /v1/requests/{id}/decision`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DecisionForm {
    pub decision: Verb,
    /// The digest that the person saw.
    pub digest: Option<String>,
    pub scope: Option<Scope>,
    /// How long a grant lasts: seconds, or a string such as "1h".
    #[serde(rename = "for")]
    pub lasts: Option<Value>,
    pub command: Option<String>,
    /// For a plan: the host's next permission mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    pub note: Option<String>,
    pub reason: Option<String>,
    pub answers: Option<Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Approve,
    Deny,
    Answer,
    Release,
}

display_as_word!(Verb);

impl DecisionForm {
    pub const fn new(decision: Verb) -> Self {
        Self {
            decision,
            digest: None,
            scope: None,
            lasts: None,
            command: None,
            mode: None,
            note: None,
            reason: None,
            answers: None,
        }
    }

    /// Checks that this is something one can say of `request`.
    pub fn check(self, request: &Asked) -> Result<Decision> {
        self.check_fields()?;
        match (self.decision, request.kind) {
            (Verb::Release, _) => Ok(Decision::Release { note: said(self.note) }),
            (Verb::Deny, _) => Ok(Decision::Deny { reason: said(self.reason) }),
            (Verb::Answer, Kind::Question) => {
                let given = self.answers.unwrap_or(Value::Null);
                Ok(Decision::Answer { answers: check_answers(&request.questions, &given)? })
            }
            (Verb::Answer, kind) => bail!("this {kind} has no questions to answer; approve or deny it"),
            // A question has no yes, so approving it hands it back.
            (Verb::Approve, Kind::Question) => {
                let note = said(self.note.clone());
                self.approval(request).map(|_| Decision::Release { note })
            }
            (Verb::Approve, _) => self.approval(request),
        }
    }

    /// Refuses a field that the decision would ignore.
    fn check_fields(&self) -> Result<()> {
        for (name, given, verb) in [
            ("scope", self.scope.is_some_and(|scope| scope != Scope::Once), Verb::Approve),
            ("for", self.lasts.is_some(), Verb::Approve),
            ("command", self.command.is_some(), Verb::Approve),
            ("mode", self.mode.is_some(), Verb::Approve),
            ("note", said(self.note.clone()).is_some() && self.decision != Verb::Release, Verb::Approve),
            ("reason", said(self.reason.clone()).is_some(), Verb::Deny),
            ("answers", self.answers.is_some(), Verb::Answer),
        ] {
            ensure!(!given || self.decision == verb, "`{name}` goes only with {verb}");
        }
        Ok(())
    }

    fn approval(self, request: &Asked) -> Result<Decision> {
        if let Some(why) = &request.incomplete {
            bail!("this request can be approved only on its own machine. {why}");
        }
        let lasts = self.lasts.map(|time| units::parse_time(&units::spelling(time))).transpose()?;
        let scope = self.scope.unwrap_or(if lasts.is_some() { Scope::Project } else { Scope::Once });
        if !request.scopes.contains(&scope) {
            let offered: Vec<String> = request.scopes.iter().map(Scope::to_string).collect();
            bail!(
                "the scope `{scope}` is not available for this request; choose from {}",
                offered.join(", ")
            );
        }
        if let Some(lasts) = lasts {
            ensure!(
                scope != Scope::Once,
                "`for` sets how long a grant lasts, and the scope `once` makes no grant; choose a wider scope"
            );
            Grant::check_lasts(lasts)?;
        }
        let command = self.command.filter(|edited| Some(edited) != request.command.as_ref());
        if let Some(edited) = &command {
            ensure!(request.command.is_some(), "this request has no command to edit");
            ensure!(
                !edited.trim().is_empty(),
                "the edited command is empty; to run nothing, deny the request"
            );
            ensure!(
                scope == Scope::Once,
                "an edited command is approved once: a grant would cover the original"
            );
        }
        Ok(Decision::Approve {
            scope,
            lasts: lasts.map(|time| time.as_secs()),
            command,
            mode: next_mode(self.mode, request)?,
            note: said(self.note),
        })
    }
}

fn next_mode(chosen: Option<String>, request: &Asked) -> Result<Option<String>> {
    let offered: Vec<&str> = request.modes.iter().map(|next| next.mode.as_str()).collect();
    let Some(mode) = chosen else { return Ok(offered.first().map(|mode| (*mode).to_owned())) };
    ensure!(request.kind == Kind::Plan, "`mode` goes only with a plan");
    ensure!(
        !offered.is_empty(),
        "this agent cannot change its mode when a plan is approved; approve it without a mode"
    );
    ensure!(
        offered.contains(&mode.as_str()),
        "this session cannot go on in the mode {mode:?}; choose from {}",
        offered.join(", ")
    );
    Ok(Some(mode))
}

fn said(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}
