//! What a person has decided about a request.

use serde::{Deserialize, Serialize};

use super::question::Answer;
use super::scope::Scope;
use super::status::Status;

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
        /// The host's permission mode from now on.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        mode: Option<String>,
        note: Option<String>,
    },
    Deny {
        reason: Option<String>,
    },
    Answer {
        answers: Vec<Answer>,
    },
    Release {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    },
}

impl Decision {
    pub const fn approve_once(command: Option<String>) -> Self {
        Self::Approve { scope: Scope::Once, lasts: None, command, mode: None, note: None }
    }

    pub const fn status(&self) -> Status {
        match self {
            Self::Approve { .. } => Status::Approved,
            Self::Deny { .. } => Status::Denied,
            Self::Answer { .. } => Status::Answered,
            Self::Release { .. } => Status::Released,
        }
    }

    /// Whether the host did as this decision says, if it did as `other` says.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Approve { command: edit @ Some(_), .. }, Self::Approve { command, .. }) => edit == command,
            (Self::Answer { .. }, Self::Answer { .. }) => self.typed() == other.typed(),
            _ => self.status() == other.status(),
        }
    }

    /// The person's reason, note, edit or answers.
    pub fn typed(&self) -> Option<String> {
        match self {
            Self::Approve { command, note, .. } => {
                joined([command.as_ref().map(|command| format!("edited to: {command}")), note.clone()])
            }
            Self::Deny { reason: words } | Self::Release { note: words } => words.clone(),
            Self::Answer { answers } => joined(answers.iter().map(|answer| Some(answer.summary()))),
        }
    }

    /// That, and what the person chose beyond yes or no, for the log.
    pub fn words(&self) -> Option<String> {
        let chosen = match self {
            Self::Approve { mode: Some(mode), .. } => Some(format!("mode {mode}")),
            Self::Approve { scope, .. } if *scope != Scope::Once => Some(format!("scope {scope}")),
            _ => None,
        };
        joined([chosen, self.typed()])
    }
}

fn joined(parts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    parts.into_iter().flatten().reduce(|first, next| format!("{first}; {next}"))
}
