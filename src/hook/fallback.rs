//! What the hook answers if it fails.
//!
//! That is `ask`, with two exceptions. A mode that stops no call stops none by failing. And where the terminal's Yes
//! may not be enough, for a rule's approvers or a team's deny, a failure must not turn into a prompt.
//!
//! A run starts with the strictest fallback that any call could need, and relaxes it once its own call is judged. The
//! choice is global, since a panic and a signal handler need it too.

use std::sync::atomic::{AtomicU8, Ordering};

use crate::host::{Reply, reasons};
use crate::model::{Rule, TeamPolicy, Verdict, text};
use crate::policy::Judgement;
use crate::state::config::{BrokenApprovers, Config};

/// Ordered by strictness.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fallback {
    Silent,
    Ask,
    Deny,
}

static CURRENT: AtomicU8 = AtomicU8::new(Fallback::Ask as u8);

impl Fallback {
    pub const ALL: [Self; 3] = [Self::Silent, Self::Ask, Self::Deny];

    pub fn current() -> Self {
        Self::ALL[usize::from(CURRENT.load(Ordering::SeqCst))]
    }

    pub fn set(self) {
        CURRENT.store(self as u8, Ordering::SeqCst);
    }

    /// Where no rule has a say.
    pub fn of_mode(config: &Config) -> Self {
        if config.mode.stops_nothing() { Self::Silent } else { Self::Ask }
    }

    /// For a call that is yet to be judged, in a project with these rules.
    pub fn before_judging(config: &Config, of_project: &[Rule]) -> Self {
        let has_approvers = config.rules.iter().chain(of_project).any(Rule::has_approvers);
        match Self::of_mode(config) {
            _ if config.team.iter().any(TeamPolicy::limits_the_terminal) => Self::Deny,
            Self::Ask if has_approvers => Self::Deny,
            Self::Silent if config.team.is_empty() => Self::Silent,
            _ => Self::Ask,
        }
    }

    pub fn after_judging(config: &Config, judgement: &Judgement) -> Self {
        match Self::of_mode(config) {
            Self::Silent if !judgement.by_team => Self::Silent,
            _ if !judgement.approvers.is_empty() => Self::Deny,
            // A deny may hide a part that needs an approver.
            _ if judgement.verdict == Verdict::Deny => Self::current(),
            _ => Self::Ask,
        }
    }

    /// Takes note of a file of rules that could not be read.
    pub fn note_unread(error: &anyhow::Error) {
        if error.is::<BrokenApprovers>() && Self::current() == Self::Ask {
            Self::Deny.set();
        }
    }

    pub fn reply(self, cause: &str) -> Reply {
        let cause = text::one_line(cause, 1000);
        match self {
            Self::Silent => Reply::Silent,
            Self::Ask => Reply::Ask(format!("holdpoint failed, so it asks: {cause}")),
            Self::Deny => Reply::Deny(format!(
                "holdpoint failed: {cause}\nThis call may need more than the user's approval, so it did not run. {} \
                 Tell the user.",
                reasons::NO_WORKAROUND
            )),
        }
    }
}
