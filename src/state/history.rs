//! Filtering and summing up the audit log, for `holdpoint log` and the History page.
//!
//! A [`Filter`] picks entries, and a [`Summary`] counts them. Projects go by their roots, since two can
//! have the same folder name. Lines from 0.1.0 have only that name, and go by it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::audit::{LogEntry, Outcome};
use crate::model::{Kind, Verdict};

const MAX_HOLDS: usize = 10;

impl LogEntry {
    /// When the latest thing happened to the call: its decision, say.
    pub fn last_event_at(&self) -> Timestamp {
        let decided_at = || self.at.checked_add(Duration::from_millis(self.waited_ms?)).ok();
        self.updated_at.or_else(decided_at).unwrap_or(self.at)
    }

    pub fn project_name(&self, names: &ProjectNames) -> Option<String> {
        let name = self.project_root.as_ref().map(|root| names.of(root)).or_else(|| self.project.clone());
        match &self.machine {
            Some(machine) => Some(crate::model::text::place(name.as_deref(), None, Some(machine))),
            None => name,
        }
    }

    /// `project` is a root, or the end of one, as in "shop" and "work/shop".
    fn is_in(&self, project: &Path) -> bool {
        match &self.project_root {
            Some(root) => root.ends_with(project),
            None => self.project.as_ref().is_some_and(|name| project.ends_with(name)),
        }
    }
}

/// The projects that are shown together, so that each can get a name that no other has.
#[derive(Debug, Default)]
pub struct ProjectNames(BTreeSet<PathBuf>);

impl ProjectNames {
    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(PathBuf::as_path)
    }

    /// The folder's name, with as many of its parents as it takes: "shop", or "work/shop".
    pub fn of(&self, root: &Path) -> String {
        let is_unique = |end: &&Path| self.roots().all(|other| other == root || !other.ends_with(end));
        let mut ends = root.ancestors().skip(1).filter_map(|parent| root.strip_prefix(parent).ok());
        ends.find(is_unique).unwrap_or(root).to_string_lossy().into_owned()
    }

    /// Only those parents, to put before a label: "", or "work/".
    pub fn parents_of(&self, root: &Path) -> String {
        self.of(root).trim_end_matches(|c| c != '/').to_owned()
    }
}

impl<P: Into<PathBuf>> FromIterator<P> for ProjectNames {
    fn from_iter<I: IntoIterator<Item = P>>(roots: I) -> Self {
        Self(roots.into_iter().map(Into::into).collect())
    }
}

pub fn project_names(entries: &[LogEntry]) -> ProjectNames {
    entries.iter().filter_map(|entry| entry.project_root.as_ref()).collect()
}

#[derive(Debug, Default)]
pub struct Filter {
    /// A project's root or its name.
    pub project: Option<PathBuf>,
    /// A session's id, or its start.
    pub session: Option<String>,
    pub outcome: Option<Outcome>,
    /// Keeps the calls to which anything has happened since then.
    pub since: Option<Timestamp>,
    /// Keeps the calls that were made before then.
    pub until: Option<Timestamp>,
}

impl Filter {
    pub fn keeps(&self, entry: &LogEntry) -> bool {
        self.project.as_ref().is_none_or(|project| entry.is_in(project))
            && self.session.as_ref().is_none_or(|session| entry.session.starts_with(session))
            && self.outcome.is_none_or(|outcome| outcome == entry.outcome)
            && self.since.is_none_or(|since| entry.last_event_at() >= since)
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

/// The calls in one project that were held for one kind of effect, or by one rule.
#[derive(Debug, Serialize)]
pub struct Hold {
    /// The effect or the rule, with the target if all had the same, and the project if there are several.
    pub what: String,
    pub count: usize,
    pub approved: usize,
}

impl Summary {
    pub fn of(entries: &[LogEntry]) -> Self {
        let names = project_names(entries);
        let mut outcomes = BTreeMap::new();
        let mut groups: BTreeMap<(&str, Option<String>), Vec<&LogEntry>> = BTreeMap::new();
        for entry in entries {
            *outcomes.entry(entry.outcome).or_default() += 1;
            if entry.kind == Kind::Approval && entry.verdict == Verdict::Hold {
                // Not by target, which can be as unspecific as "3 files".
                let cause = entry.effects.first().map_or(entry.reason.as_str(), |effect| effect.id.as_str());
                groups.entry((cause, entry.project_name(&names))).or_default().push(entry);
            }
        }
        let has_several_projects = common_value(groups.keys().map(|(_, project)| project)).is_none();
        let hold = |((cause, project), held): ((&str, Option<String>), Vec<&LogEntry>)| {
            let target = common_value(held.iter().filter_map(|entry| Some(&entry.effects.first()?.target)));
            let on = target.map(|target| format!(" on {target}"));
            let within = project.filter(|_| has_several_projects).map(|name| format!(" in {name}"));
            Hold {
                what: format!("{cause}{}{}", on.unwrap_or_default(), within.unwrap_or_default()),
                count: held.len(),
                approved: held.iter().filter(|entry| entry.outcome == Outcome::Approved).count(),
            }
        };
        let mut holds: Vec<Hold> = groups.into_iter().map(hold).collect();
        holds.sort_by_key(|hold| std::cmp::Reverse(hold.count));
        holds.truncate(MAX_HOLDS);
        Self { total: entries.len(), outcomes, holds }
    }
}

/// The value that all of them have, if there is one.
fn common_value<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    values.next().filter(|first| values.all(|other| other == *first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_as_short_as_it_can_be_and_still_unique() {
        let names: ProjectNames =
            ["/", "/a/x/shop", "/b/x/shop", "/c/blog", "/c/shop", "/shop"].into_iter().collect();
        let shown: Vec<String> = names.roots().map(|root| names.of(root)).collect();
        assert_eq!(shown, ["/", "a/x/shop", "b/x/shop", "blog", "c/shop", "/shop"]);
    }
}
