//! Questions put to the audit log: which entries, and how many of what.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::audit::{Entry, Outcome};
use crate::model::{Kind, Verdict};

const MOST_HOLDS: usize = 10;

#[derive(Debug, Default)]
pub struct Filter {
    pub project: Option<String>,
    /// A session's id, or its start.
    pub session: Option<String>,
    pub outcome: Option<Outcome>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Filter {
    pub fn keeps(&self, entry: &Entry) -> bool {
        (self.project.is_none() || self.project == entry.project)
            && self.session.as_ref().is_none_or(|session| entry.session.starts_with(session))
            && self.outcome.is_none_or(|outcome| outcome == entry.outcome)
            && self.since.is_none_or(|since| entry.at >= since)
            && self.until.is_none_or(|until| entry.at < until)
    }
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub total: usize,
    pub outcomes: BTreeMap<Outcome, usize>,
    /// The most frequent first: what is often held and always approved is worth a grant.
    pub holds: Vec<Hold>,
}

#[derive(Debug, Serialize)]
pub struct Hold {
    /// An effect and its target, or the rule that held the call.
    pub what: String,
    pub count: usize,
    pub approved: usize,
}

impl Summary {
    pub fn of(entries: &[Entry]) -> Self {
        let mut outcomes = BTreeMap::new();
        let mut holds: BTreeMap<String, Hold> = BTreeMap::new();
        for entry in entries {
            *outcomes.entry(entry.outcome).or_default() += 1;
            if entry.kind == Kind::Approval && entry.verdict == Verdict::Hold {
                let effect =
                    entry.effects.first().map(|effect| format!("{} on {}", effect.id, effect.target));
                let what = effect.unwrap_or_else(|| entry.reason.clone());
                let hold = holds.entry(what.clone()).or_insert(Hold { what, count: 0, approved: 0 });
                hold.count += 1;
                hold.approved += usize::from(entry.outcome == Outcome::Approved);
            }
        }
        let mut holds: Vec<Hold> = holds.into_values().collect();
        holds.sort_by_key(|hold| std::cmp::Reverse(hold.count));
        holds.truncate(MOST_HOLDS);
        Self { total: entries.len(), outcomes, holds }
    }
}
