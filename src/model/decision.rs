//! What a person says of a request, and what the host then reports.

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Answer, BY_TERMINAL, Delivery, Grant, Kind, Request, Scope, Status, check_answers, units};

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

/// A decision that has been checked against its request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "decision", rename_all = "lowercase")]
pub enum Decision {
    Approve {
        scope: Scope,
        /// Seconds that the grant lasts.
        #[serde(rename = "for")]
        lasts: Option<u64>,
        /// Runs in place of the agent's command.
        command: Option<String>,
        note: Option<String>,
    },
    Deny {
        reason: Option<String>,
    },
    Answer {
        answers: Vec<Answer>,
    },
    Release,
}

impl Decision {
    pub const APPROVE_ONCE: Self =
        Self::Approve { scope: Scope::Once, lasts: None, command: None, note: None };

    pub const fn status(&self) -> Status {
        match self {
            Self::Approve { .. } => Status::Approved,
            Self::Deny { .. } => Status::Denied,
            Self::Answer { .. } => Status::Answered,
            Self::Release => Status::Released,
        }
    }

    /// What the person said beyond yes or no.
    pub fn words(&self) -> Option<String> {
        match self {
            Self::Approve { scope, command, note, .. } => {
                let scope = (*scope != Scope::Once).then(|| format!("scope {scope}"));
                let edit = command.as_ref().map(|command| format!("edited to: {command}"));
                let said: Vec<String> = [scope, edit, note.clone()].into_iter().flatten().collect();
                (!said.is_empty()).then(|| said.join("; "))
            }
            Self::Deny { reason } => reason.clone(),
            Self::Answer { answers } => {
                Some(answers.iter().map(Answer::summary).collect::<Vec<_>>().join("; "))
            }
            Self::Release => None,
        }
    }
}

impl DecisionForm {
    pub const fn new(decision: Verb) -> Self {
        Self {
            decision,
            digest: None,
            scope: None,
            lasts: None,
            command: None,
            note: None,
            reason: None,
            answers: None,
        }
    }

    /// Checks that this is something one can say of `request`.
    pub fn check(self, request: &Request) -> Result<Decision> {
        self.check_fields()?;
        match (self.decision, request.kind) {
            (Verb::Release, _) => Ok(Decision::Release),
            (Verb::Deny, _) => Ok(Decision::Deny { reason: said(self.reason) }),
            (Verb::Answer, Kind::Question) => {
                let given = self.answers.unwrap_or(Value::Null);
                Ok(Decision::Answer { answers: check_answers(&request.questions, &given)? })
            }
            (Verb::Answer, kind) => bail!("this {kind} has no questions to answer; approve or deny it"),
            // A question has no yes, so approving it hands it back.
            (Verb::Approve, Kind::Question) => self.approval(request).map(|_| Decision::Release),
            (Verb::Approve, _) => self.approval(request),
        }
    }

    /// Refuses a field that the decision would ignore.
    fn check_fields(&self) -> Result<()> {
        for (name, given, verb) in [
            ("scope", self.scope.is_some_and(|scope| scope != Scope::Once), Verb::Approve),
            ("for", self.lasts.is_some(), Verb::Approve),
            ("command", self.command.is_some(), Verb::Approve),
            ("note", said(self.note.clone()).is_some(), Verb::Approve),
            ("reason", said(self.reason.clone()).is_some(), Verb::Deny),
            ("answers", self.answers.is_some(), Verb::Answer),
        ] {
            ensure!(!given || self.decision == verb, "`{name}` goes only with {verb}");
        }
        Ok(())
    }

    fn approval(self, request: &Request) -> Result<Decision> {
        let lasts = self.lasts.map(|time| units::parse_time(&units::spelling(time))).transpose()?;
        let scope = self.scope.unwrap_or(if lasts.is_some() { Scope::Project } else { Scope::Once });
        if !request.scopes.contains(&scope) {
            let offered: Vec<String> = request.scopes.iter().map(Scope::to_string).collect();
            bail!("the scope `{scope}` is not on offer for this request; choose from {}", offered.join(", "));
        }
        if let Some(lasts) = lasts {
            ensure!(
                scope != Scope::Once,
                "`for` limits a grant, and `once` makes none; choose a wider scope"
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
            note: said(self.note),
        })
    }
}

fn said(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

/// What the host reports of a call once it is over.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "ending", rename_all = "lowercase")]
pub enum Ending {
    /// With the command or the answers that it ran with.
    Ran {
        command: Option<String>,
        answers: Vec<Answer>,
    },
    Refused,
    /// The turn or the session was cut short, before or while the call ran.
    Unknown,
}

impl Request {
    /// Whether it stands approved with a scope that is remembered.
    pub fn grants(&self) -> bool {
        self.status == Status::Approved
            && matches!(self.decision, Some(Decision::Approve { scope, .. }) if scope != Scope::Once)
    }

    pub fn settle(&mut self, decision: Decision, by: &str, now: Timestamp) {
        let races = self.mirrored && by != BY_TERMINAL && decision != Decision::Release;
        self.delivery = races.then_some(Delivery::Sent);
        self.status = decision.status();
        self.decision = Some(decision);
        self.decided_by = Some(by.to_owned());
        self.decided_at = Some(now);
    }

    /// Ends the request without anyone's decision.
    pub fn lapse(&mut self, status: Status, now: Timestamp) {
        self.status = status;
        self.delivery = None;
        self.decided_at.get_or_insert(now);
    }

    /// Makes the record say what really happened.
    pub fn close(&mut self, ending: Ending, now: Timestamp) {
        let sent = self.delivery == Some(Delivery::Sent);
        let (happened, agrees) = match ending {
            Ending::Unknown if self.is_pending() => return self.lapse(Status::Withdrawn, now),
            Ending::Unknown => return,
            Ending::Refused => (Decision::Deny { reason: None }, self.status == Status::Denied),
            Ending::Ran { answers, .. } if self.kind == Kind::Question => {
                let happened = Decision::Answer { answers };
                let agrees = self.decision.as_ref().and_then(Decision::words) == happened.words();
                (happened, agrees && self.status == Status::Answered)
            }
            Ending::Ran { command: ran, .. } => {
                let agrees = matches!(&self.decision,
                    Some(Decision::Approve { command, .. }) if command.is_none() || *command == ran);
                (Decision::APPROVE_ONCE, agrees)
            }
        };
        self.ran = Some(happened.status() != Status::Denied);
        if sent && agrees {
            self.delivery = Some(Delivery::Confirmed);
        } else if sent || self.is_pending() || (self.mirrored && self.status == Status::Withdrawn) {
            self.settle(happened, BY_TERMINAL, now);
            self.delivery = sent.then_some(Delivery::Overtaken);
        }
    }
}
