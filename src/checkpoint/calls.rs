//! A call's life on the timeline: a checkpoint, the call opens, another checkpoint, and a review of what
//! changed in between.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::areas::{self, Urgency, Watcher};
use super::git_layout::{GitPath, Role};
use super::node::{Change, Claim, coalesce};
use super::notice::Notice;
use super::recorder::Recorder;
use super::store::{Store, StoredEntry};
use super::{database, git, loss};
use crate::model::record::{Area, Extent, Progress, Record};
use crate::model::units;
use crate::workspace::Git;

/// After this, a call that the host never reported on stops collecting changes.
const LONGEST_RUN: Duration = Duration::from_hours(1);
const LONGEST_DIALOG: Duration = Duration::from_hours(24);

/// Takes checkpoints, and keeps the notices that come of them.
pub struct Calls<'a> {
    pub store: &'a Store,
    watcher: Watcher<'a>,
    pub notices: Vec<Notice>,
    /// The calls that have been closed for want of any word from the host.
    pub closed: Vec<Record>,
    /// The notices will reach the agent, as they do from a hook.
    can_tell: bool,
}

impl<'a> Calls<'a> {
    pub fn new(store: &'a Store, watcher: Watcher<'a>) -> Self {
        Self { store, watcher, notices: Vec::new(), closed: Vec::new(), can_tell: true }
    }

    /// The checkpoint before a call. It is also the one after the agent's last call, if that is still open.
    pub fn prepare(&mut self, call: &Record) -> Result<()> {
        let is_earlier = |open: &Record| {
            open.id != call.id && (&open.session, &open.agent) == (&call.session, &call.agent)
        };
        let was_in_time = self.checkpoint(&call.project, &call.areas, Urgency::BeforeCall, is_earlier)?;
        ensure!(was_in_time, "there were too many files to save in the time allowed");
        Ok(())
    }

    /// From now on, changes in the call's areas are its own.
    pub fn open(&self, call: &Record) -> Result<()> {
        self.store.write(|| {
            let turn =
                call.turn.clone().map_or_else(|| self.store.turn(&call.session), |turn| Ok(Some(turn)))?;
            let mut trees = call.areas.iter().filter(|area| area.extent == Extent::Tree);
            let is_complete = |tree: &Area| {
                self.store.tree(&tree.path).is_ok_and(|tree| tree.is_some_and(|tree| tree.is_complete))
            };
            let is_early = call.is_early || !trees.all(is_complete);
            self.store.open_call(&Record { turn, is_early, ..call.clone() })
        })
    }

    /// A call that was in the host's dialog has been approved from elsewhere. What has changed meanwhile is
    /// not its doing, unless something is lost: then the terminal was first, and the first checkpoint stands.
    pub fn restart(&self, call: &Record) -> Result<()> {
        self.disown_unless_lost(call)?;
        self.open(call)
    }

    /// For a host that does not number its turns.
    pub fn start_turn(&self, session: &str) -> Result<()> {
        self.store.write(|| self.store.start_turn(session))
    }

    /// The checkpoint after a call that has run. One that `goes_on` in the background stays open.
    pub fn end(&mut self, call: &Record, goes_on: bool) -> Result<()> {
        let call = match self.still_open(call)? {
            Some(open) if open.progress == Progress::Running => open,
            // It was in its dialog, or was taken for over when the agent's next call came first.
            other => {
                let call = Record { progress: Progress::Running, ..other.unwrap_or_else(|| call.clone()) };
                self.open(&call).map(|()| call)?
            }
        };
        let was_in_time =
            areas::checkpoint(self.store, &call.project, &call.areas, Urgency::Idle, self.watcher)?;
        self.review(&call)?;
        if goes_on || call.expected.starts_job || !was_in_time {
            return self.open(&Record { progress: Progress::Background, ..call });
        }
        self.store.write(|| self.store.close_call(&call.id))
    }

    /// The checkpoint after a call that was interrupted, perhaps before it started.
    pub fn cut_short(&mut self, call: &Record) -> Result<()> {
        self.checkpoint(&call.project, &[], Urgency::Idle, |open| open.id == call.id).map(drop)
    }

    /// Forgets a call that did not run.
    pub fn cancel(&self, call: &Record) -> Result<()> {
        self.store.write(|| match self.still_open(call)? {
            Some(_) => disown(self.store, call, &self.store.changes(&call.id)?)
                .and_then(|()| self.store.close_call(&call.id)),
            None => Ok(()),
        })
    }

    /// The checkpoint at the start or end of a session or a turn, which ends the calls of its main agent.
    pub fn between_turns(&mut self, project: Option<&Path>, session: &str) -> Result<()> {
        let areas =
            project.map(|root| areas::of_project(root, self.store.paths.home.as_deref())).unwrap_or_default();
        let is_over = |open: &Record| open.session == session && open.agent.is_none();
        self.checkpoint(project.unwrap_or(Path::new("/")), &areas, Urgency::Idle, is_over)?;
        self.record_vanished()
    }

    /// Brings the timeline up to this moment, for a person who wants to see or undo it. No call ends, and
    /// its notice is still given when it does.
    pub fn catch_up(mut self, project: Option<&Path>) -> Result<()> {
        self.can_tell = false;
        for call in self.store.open_calls()? {
            areas::checkpoint(self.store, &call.project, &call.areas, Urgency::Idle, self.watcher)?;
            self.review(&call)?;
        }
        if let Some(root) = project.filter(|root| self.store.tree(root).is_ok_and(|tree| tree.is_some())) {
            areas::checkpoint(
                self.store,
                root,
                &[Area::new(root, Extent::Tree)],
                Urgency::Idle,
                self.watcher,
            )?;
        }
        self.record_vanished()
    }

    fn still_open(&self, call: &Record) -> Result<Option<Record>> {
        Ok(self.store.open_calls()?.into_iter().find(|open| open.id == call.id))
    }

    /// Hosts delete the worktrees that they made, ignored files and all, without any call.
    fn record_vanished(&self) -> Result<()> {
        for (root, _) in self.store.trees()?.iter().filter(|(root, _)| !root.exists()) {
            areas::checkpoint(
                self.store,
                root,
                &[Area::new(root, Extent::Whole)],
                Urgency::Idle,
                self.watcher,
            )?;
        }
        Ok(())
    }

    /// Takes a checkpoint, and with it closes the calls that are over.
    fn checkpoint(
        &mut self,
        project: &Path,
        areas: &[Area],
        urgency: Urgency,
        is_over: impl Fn(&Record) -> bool,
    ) -> Result<bool> {
        let is_stale = |open: &Record| {
            let age = units::between(open.at, Timestamp::now());
            match open.progress {
                Progress::Waiting => age > LONGEST_DIALOG,
                Progress::Running => age > LONGEST_RUN,
                Progress::Background => {
                    open.areas.iter().all(|area| areas.contains(area)) || age > LONGEST_RUN
                }
            }
        };
        let over: Vec<Record> =
            self.store.open_calls()?.into_iter().filter(|open| is_over(open) || is_stale(open)).collect();
        let was_in_time = areas::checkpoint(self.store, project, areas, urgency, self.watcher)?;
        for call in over {
            let rest: Vec<Area> = call.areas.iter().filter(|area| !areas.contains(area)).cloned().collect();
            areas::checkpoint(self.store, &call.project, &rest, Urgency::Idle, self.watcher)?;
            self.review(&call)?;
            self.store.write(|| self.store.close_call(&call.id))?;
            self.closed.push(call);
        }
        Ok(was_in_time)
    }

    /// A call in the host's dialog has most likely not started, unless something is lost.
    fn disown_unless_lost(&self, call: &Record) -> Result<()> {
        let changes = self.store.changes(&call.id)?;
        if changes.is_empty() || !loss::find(self.store, call, &coalesce(changes.clone()))?.is_empty() {
            return Ok(());
        }
        self.store.write(|| disown(self.store, call, &changes))
    }

    /// Works out what the call has lost so far. Each loss gives one notice, however often this runs.
    fn review(&mut self, call: &Record) -> Result<()> {
        let store = self.store;
        if call.progress == Progress::Waiting {
            self.disown_unless_lost(call)?;
        }
        let Some(entry) = store.entry(&call.id)? else { return Ok(()) };
        let steps = store.changes(&call.id)?;
        let changes = coalesce(steps.clone());
        let (losses, foreign) = (loss::find(store, call, &changes)?, loss::foreign(store, call, &changes)?);
        let notice = Notice::of(store, &entry, &changes, &losses)?;
        let (is_precious, is_told) = (!losses.is_empty(), notice.is_some() && self.can_tell);
        let record = Record {
            stranded: losses.tips,
            has_staged: has_staged(store, &changes),
            expected: call.expected.clone(),
            reported_until: if is_told { git::span(&changes).1 } else { entry.record.reported_until },
            ..entry.record.clone()
        };
        if is_precious || notice.is_some() || !foreign.is_empty() || record.has_staged {
            store.write(|| {
                losses.paths.iter().try_for_each(|path| store.mark_lost(&call.id, path))?;
                // A database can be restored only with the files of it that did not change.
                let databases = losses.paths.iter().filter(|path| database::is_named_as_one(path));
                databases
                    .flat_map(|path| database::files(&database::main_file(path)))
                    .try_for_each(|file| store.pin(call, &file))?;
                let text = notice.as_ref().filter(|notice| notice.is_first).map(|notice| notice.text.clone());
                store.update_entry(&StoredEntry {
                    record,
                    is_precious,
                    notice: text.or(entry.notice.clone()),
                    ..entry
                })?;
                // What it was aimed at stays on its entry, so that an undo names it.
                let foreign = steps.iter().filter(|step| foreign.contains(&step.path)).cloned();
                let (aimed_at, others): (Vec<_>, Vec<_>) =
                    foreign.partition(|step| call.expected.approved.covers(&step.path));
                aimed_at.iter().try_for_each(|step| store.link(call, step.seq, Claim::Foreign))?;
                disown(store, call, &others)
            })?;
        }
        self.notices.extend(notice);
        Ok(())
    }
}

/// Takes changes off a call's entry. Those that no other call could have made were made between calls.
fn disown(store: &Store, call: &Record, changes: &[Change]) -> Result<()> {
    let mut recorder = Recorder::new(store, &call.project);
    for change in changes {
        store.unlink(&call.id, change.seq)?;
        match store.entries_of(change.seq)?.as_slice() {
            [] => recorder.add_between(change.seq, change.after.is_none())?,
            [only] => store
                .entry(only)?
                .iter()
                .try_for_each(|only| store.link(&only.record, change.seq, Claim::Sole))?,
            _ => {}
        }
    }
    Ok(())
}

/// Whether what is staged has changed. git also rewrites its index just to note files' new times.
fn has_staged(store: &Store, changes: &[Change]) -> bool {
    changes.iter().any(|change| {
        let Some(index) = GitPath::of(&change.path).filter(|path| path.role() == Role::Index) else {
            return false;
        };
        let git = Git::new(&index.repository(), store.deadline);
        git::staged(store, &git, change.before).ok() != git::staged(store, &git, change.after).ok()
    })
}
