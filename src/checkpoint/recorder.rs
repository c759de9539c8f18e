//! Writes what a scan finds into the store, and works out during which calls each change happened.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::git_layout::GitPath;
use super::node::{Claim, Node, is_same};
use super::store::{Known, Store};
use crate::model::record::{Only, Progress, Record};
use crate::model::units;
use crate::state;

const QUICK: Duration = Duration::from_secs(2);

pub struct Recorder<'a> {
    store: &'a Store,
    /// Where changes go that belong to no call.
    project: &'a Path,
    between: Option<Record>,
    open_calls: Option<Vec<Record>>,
}

impl<'a> Recorder<'a> {
    pub fn new(store: &'a Store, project: &'a Path) -> Self {
        Self { store, project, between: None, open_calls: None }
    }

    /// Takes the write lock. What was read before may be stale by now.
    pub fn lock(&mut self) -> Result<()> {
        if self.store.lock()? {
            self.open_calls = None;
        }
        Ok(())
    }

    /// Makes `now` what is known of `path`. With no row before, that is a change only if `is_news`;
    /// otherwise the path is merely being seen for the first time.
    pub fn record(
        &mut self,
        path: &Path,
        known: Option<Known>,
        now: Option<Known>,
        is_news: bool,
    ) -> Result<()> {
        if known == now {
            return Ok(());
        }
        let (before, after) = (known.map(|known| known.node), now.map(|now| now.node));
        if before.is_some_and(|node| node.is_folder()) && !after.is_some_and(|node| node.is_folder()) {
            for (inside, node) in self.store.nodes_under(path)? {
                self.add_change(&inside, Some(node), None)?;
            }
            self.store.forget_under(path)?;
        }
        if (before.is_some() || is_news) && !is_same(before, after) {
            self.add_change(path, before, after)?;
        }
        let Some(now) = now else { return self.store.forget(path) };
        let descend = now.node.is_folder() && !GitPath::of(path).is_some_and(|git| git.holds_loose_objects());
        self.store.remember(path, &now, descend)
    }

    /// Whether an open call's first checkpoint looked at this very path.
    pub fn has_looked_at(&mut self, path: &Path) -> Result<bool> {
        let has_looked =
            |call: &Record| call.writes_only(path) || call.areas.iter().any(|area| &*area.path == path);
        Ok(self.open_calls()?.iter().any(has_looked))
    }

    /// Puts a change down to no call.
    pub fn add_between(&mut self, change: i64, is_deletion: bool) -> Result<()> {
        let between = match &mut self.between {
            Some(between) => between,
            empty => empty.insert(Record::between(state::new_id()?, self.project)),
        };
        self.store.link(between, change, Claim::Sole)?;
        if is_deletion { self.store.mark_precious(&between.id) } else { Ok(()) }
    }

    fn open_calls(&mut self) -> Result<&[Record]> {
        Ok(match &mut self.open_calls {
            Some(calls) => calls,
            empty => empty.insert(self.store.open_calls()?),
        })
    }

    fn add_change(&mut self, path: &Path, before: Option<Node>, after: Option<Node>) -> Result<()> {
        let (store, change) = (self.store, self.store.add_change(path, before, after)?);
        let claims = claims(self.open_calls()?, path);
        if claims.is_empty() {
            let is_work = before.is_some_and(|node| node.content.is_some()) && GitPath::of(path).is_none();
            return self.add_between(change, is_work && after.is_none());
        }
        claims.into_iter().try_for_each(|(call, claim)| store.link(call, change, claim))
    }
}

/// The open calls that could have changed `path`. The likeliest is one that is known to be running; then
/// one that was expected to; then one in the innermost project; then the one that started last, as the
/// change fell in its shorter span.
fn claims<'r>(open_calls: &'r [Record], path: &Path) -> Vec<(&'r Record, Claim)> {
    let calls: Vec<&Record> = open_calls.iter().filter(|call| call.covers(path)).collect();
    let is_running = |call: &Record| call.progress != Progress::Waiting;
    let is_latest = |call: &Record| calls.iter().all(|other| other.at <= call.at);
    let fit = |call: &&&Record| {
        let is_expected = match call.expected.only {
            // A file tool takes no time, so one that is still open is most likely over.
            Some(Only::Writes) => is_latest(call) || units::between(call.at, Timestamp::now()) < QUICK,
            _ => call.expected.writes.covers(path) || call.expected.approved.covers(path),
        };
        let nearness = path.starts_with(&*call.project).then(|| call.project.as_os_str().len());
        (is_running(call), is_expected, nearness, call.at)
    };
    let Some(&likeliest) = calls.iter().max_by_key(fit) else { return Vec::new() };
    if likeliest.writes_only(path) && is_running(likeliest) && is_latest(likeliest) {
        return vec![(likeliest, Claim::Sole)];
    }
    let is_contested = calls.iter().any(|call| call.session != likeliest.session && is_running(call));
    let claim = |call: &Record| match (call.id == likeliest.id, is_contested) {
        (true, false) => Claim::Sole,
        (true, true) => Claim::Likely,
        (false, _) => Claim::Unlikely,
    };
    calls.iter().map(|&call| (call, claim(call))).collect()
}
