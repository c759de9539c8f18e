//! The life of a request, as one enum and one pure function. `docs/architecture.md` draws it.
//!
//! The first decision stands, with two exceptions. While the host's own dialog is up, a remote decision is
//! only *sent*: the host does not say which answer it took until it reports on the call. And the hook judges
//! an approved call once more before it lets it run, which may deny it or ask again.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::asked::{Asked, Dialog, Kind};
use crate::model::decision::Decision;
use crate::model::question::Answer;
use crate::model::scope::Scope;
use crate::model::status::Status;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum State {
    /// A hook is waiting for a decision.
    #[default]
    Waiting,
    /// The agent has stopped, and collects the decision when its session is resumed.
    Deferred,
    Decided {
        decided: Decided,
        delivery: Delivery,
        /// Whether the call ran, once the host has said.
        ran: Option<bool>,
    },
    /// It ended with nobody's decision.
    Lapsed { why: Lapse, at: Timestamp, ran: Option<bool> },
    /// By the time of this approval more was at stake than it showed, so a new request took its place.
    Superseded(Decided),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Decided {
    pub decision: Decision,
    pub by: Decider,
    pub at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decider {
    /// A person, in the host's own dialog.
    Terminal,
    /// A person, by way of `cli`, `web` or a channel. On a hub they have a name.
    Person {
        via: String,
        name: Option<String>,
    },
    Reviewer,
    /// A grant that came after the request.
    Grant,
    /// A rule that denies the call as it was approved.
    Policy,
}

/// How a decision reaches the agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    /// Nothing else can answer the call.
    Direct,
    /// The agent collects it when its session is resumed.
    OnResume,
    /// It races the host's dialog, and the host has not yet said which was first.
    Sent,
    Confirmed,
    /// The terminal was first, and this is now what was said there.
    Overtaken,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lapse {
    Expired,
    /// Its hook is gone.
    Withdrawn,
}

/// Everything that can happen to a request.
#[derive(Debug, Clone, PartialEq)]
pub enum Trigger {
    Decide(Decision, Decider),
    Lapse(Lapse),
    /// The wait is over, and the agent stops until it is resumed.
    Defer,
    Resume {
        expires_at: Option<Timestamp>,
    },
    /// On its second look, the hook found more at stake.
    Supersede,
    /// On its second look, the hook found that a rule denies the call. With the reason.
    Overrule(String),
    /// The host has reported on the call.
    End(Ending),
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

impl State {
    /// The next state, or `None` if the trigger comes too late to change anything.
    pub fn after(&self, trigger: Trigger, asked: &Asked, now: Timestamp) -> Option<Self> {
        let decided = |decision, by, delivery| Self::Decided {
            decided: Decided { decision, by, at: now },
            delivery,
            ran: None,
        };
        let next = match (self, trigger) {
            (Self::Waiting, Trigger::Decide(decision, by)) => {
                let races = asked.dialog == Dialog::Open && decision.status() != Status::Released;
                decided(decision, by, if races { Delivery::Sent } else { Delivery::Direct })
            }
            (Self::Deferred, Trigger::Decide(decision, by)) => decided(decision, by, Delivery::OnResume),
            (Self::Waiting | Self::Deferred, Trigger::Lapse(why)) => Self::Lapsed { why, at: now, ran: None },
            (Self::Waiting, Trigger::Defer) => Self::Deferred,
            (Self::Deferred, Trigger::Resume { .. }) => Self::Waiting,
            (Self::Decided { decided, .. }, Trigger::Supersede) if self.is_about_to_run() => {
                Self::Superseded(decided.clone())
            }
            (Self::Decided { delivery, .. }, Trigger::Overrule(reason)) if self.is_about_to_run() => {
                let delivery = if *delivery == Delivery::Sent { Delivery::Sent } else { Delivery::Direct };
                decided(Decision::Deny { reason: Some(reason) }, Decider::Policy, delivery)
            }
            (_, Trigger::End(ending)) => self.after_ending(ending, asked, now)?,
            _ => return None,
        };
        Some(next)
    }

    /// The host's report is the truth, and shows what was said in its dialog.
    fn after_ending(&self, ending: Ending, asked: &Asked, now: Timestamp) -> Option<Self> {
        let said = match ending {
            _ if self.ran().is_some() => return None,
            Ending::Unknown => return self.after(Trigger::Lapse(Lapse::Withdrawn), asked, now),
            Ending::Refused => Decision::Deny { reason: None },
            Ending::Ran { answers, .. } if asked.kind == Kind::Question => Decision::Answer { answers },
            Ending::Ran { command, .. } => {
                Decision::approve_once(command.filter(|ran| asked.command.as_ref() != Some(ran)))
            }
        };
        let ran = Some(said.status() != Status::Denied);
        // With no dialog to ask in, the host refuses the call by itself, and that is nobody's No.
        let was_asked = asked.dialog != Dialog::Absent || ran == Some(true);
        let by_terminal = |decision, delivery| Self::Decided {
            decided: Decided { decision, by: Decider::Terminal, at: now },
            delivery,
            ran,
        };
        Some(match self {
            Self::Decided { decided, delivery: Delivery::Sent, .. } if !decided.decision.is_like(&said) => {
                by_terminal(said, Delivery::Overtaken)
            }
            Self::Decided { .. } if self.status() == Status::Released && was_asked => {
                by_terminal(said, Delivery::Direct)
            }
            Self::Decided { decided, delivery, .. } => {
                let delivery = if *delivery == Delivery::Sent { Delivery::Confirmed } else { *delivery };
                Self::Decided { decided: decided.clone(), delivery, ran }
            }
            Self::Superseded(_) => return None,
            _ if was_asked => by_terminal(said, Delivery::Direct),
            Self::Lapsed { why, at, .. } => Self::Lapsed { why: *why, at: *at, ran },
            Self::Waiting | Self::Deferred => Self::Lapsed { why: Lapse::Withdrawn, at: now, ran },
        })
    }

    fn is_about_to_run(&self) -> bool {
        self.status() == Status::Approved && self.ran().is_none()
    }

    pub const fn status(&self) -> Status {
        match self {
            Self::Waiting | Self::Deferred => Status::Pending,
            Self::Decided { decided, .. } => decided.decision.status(),
            Self::Lapsed { why: Lapse::Expired, .. } => Status::Expired,
            Self::Lapsed { why: Lapse::Withdrawn, .. } => Status::Withdrawn,
            Self::Superseded(_) => Status::Superseded,
        }
    }

    /// The decision that stands.
    pub const fn decided(&self) -> Option<&Decided> {
        match self {
            Self::Decided { decided, .. } => Some(decided),
            _ => None,
        }
    }

    /// The decision that stands, or the approval that was superseded.
    pub const fn last_decided(&self) -> Option<&Decided> {
        match self {
            Self::Decided { decided, .. } | Self::Superseded(decided) => Some(decided),
            _ => None,
        }
    }

    pub const fn closed_at(&self) -> Option<Timestamp> {
        match self {
            Self::Waiting | Self::Deferred => None,
            Self::Decided { decided, .. } | Self::Superseded(decided) => Some(decided.at),
            Self::Lapsed { at, .. } => Some(*at),
        }
    }

    pub const fn ran(&self) -> Option<bool> {
        match self {
            Self::Decided { ran, .. } | Self::Lapsed { ran, .. } => *ran,
            _ => None,
        }
    }

    /// Whether an approval stands whose scope is remembered. The request has grants exactly while it does.
    pub fn grants(&self) -> bool {
        let decision = self.decided().map(|decided| &decided.decision);
        matches!(decision, Some(Decision::Approve { scope, .. }) if *scope != Scope::Once)
    }
}

impl Decider {
    /// From the `decided_by` and `decided_by_person` of the JSON.
    pub fn named(by: String, person: Option<String>) -> Self {
        match Self::from(by) {
            Self::Person { via, .. } => Self::Person { via, name: person },
            other => other,
        }
    }

    pub fn name(&self) -> Option<&str> {
        if let Self::Person { name, .. } = self { name.as_deref() } else { None }
    }
}

impl From<String> for Decider {
    fn from(name: String) -> Self {
        let known = [Self::Terminal, Self::Reviewer, Self::Grant, Self::Policy];
        known
            .into_iter()
            .find(|decider| decider.to_string() == name)
            .unwrap_or(Self::Person { via: name, name: None })
    }
}

/// As `decided_by` has it.
impl fmt::Display for Decider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Terminal => "terminal",
            Self::Person { via, .. } => via,
            Self::Reviewer => "reviewer",
            Self::Grant => "grant",
            Self::Policy => "policy",
        })
    }
}
