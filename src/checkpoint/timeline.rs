//! The timeline as a person uses it, from the command line or the inbox: to list, compare and undo.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::calls::Calls;
use super::coverage::Gaps;
use super::git_layout::{GitPath, Role};
use super::node::{Change, Claim, Gap, coalesce, is_same};
use super::store::{Filter, Store, StoredEntry};
use super::undo::{self, Options};
use super::{areas, database, diff, git, snapshots};
use crate::model::record::{Expected, Record};
use crate::model::{
    EntryKind, FileChange, FileDiff, LossNotice, Project, TimelineEntry, Tip, UndoOutcome, text,
};
use crate::state::Paths;
use crate::state::config::{Config, UndoLimits};
use crate::workspace::Repository;

/// Only there to end a wait for something that is stuck.
const TIMEOUT: Duration = Duration::from_mins(30);

pub struct Timeline {
    store: Store,
}

/// What to undo.
#[derive(Debug, Clone)]
pub enum Target {
    /// An entry, by its id or the start of it.
    Entry(String),
    /// These entries, newest first, as [`Timeline::selected`] gave them.
    Entries(Vec<String>),
    /// The latest call that changed anything, in this project or else anywhere.
    Last(Option<PathBuf>),
    /// That call's whole turn.
    Turn(Option<PathBuf>),
    /// A session, by its id or the start of it.
    Session(String),
}

/// An entry that destroyed something, and has not been undone.
pub struct Restorable {
    pub entry: TimelineEntry,
    pub files: Vec<PathBuf>,
    pub bytes: u64,
    pub tips: Vec<Tip>,
}

/// Drops what is past the config's limits.
pub fn sweep(paths: &Paths) -> Result<()> {
    let limits = Config::load(paths)?.undo;
    if limits.is_on() { Store::open(paths, limits, Instant::now() + TIMEOUT)?.sweep() } else { Ok(()) }
}

/// [`Timeline::notices`] in short. Where there is no store, none is made.
pub fn notices(paths: &Paths) -> Result<Vec<LossNotice>> {
    let entries = if Store::path(paths).exists() { Timeline::open(paths)?.notices()? } else { Vec::new() };
    Ok(entries.into_iter().filter_map(LossNotice::of).collect())
}

impl Timeline {
    pub fn open(paths: &Paths) -> Result<Self> {
        // Neither a mistake in the config nor a full store may stand between a person and their files.
        let limits =
            Config::load(paths).ok().map(|config| config.undo).filter(UndoLimits::is_on).unwrap_or_default();
        let mut store = Store::open(paths, limits, Instant::now() + TIMEOUT)?;
        store.overdraft = UndoLimits::default().total;
        snapshots::import(&store)?;
        Ok(Self { store })
    }

    /// Whether there is anything to open.
    pub fn exists(paths: &Paths) -> bool {
        Store::path(paths).exists() || snapshots::exist(paths)
    }

    /// Records what has happened since the last checkpoint, in the open calls and in `project`.
    pub fn catch_up(&self, project: Option<&Path>) -> Result<()> {
        Calls::new(&self.store, &|_| None).catch_up(project)
    }

    /// The project that a person in `folder` is in, if any.
    pub fn project_at(&self, folder: &Path) -> Result<Option<PathBuf>> {
        let is_project = |root: &PathBuf| !areas::is_too_wide(root, self.store.paths.home.as_deref());
        let trees =
            self.store.trees()?.into_iter().map(|(root, _)| root).filter(|root| folder.starts_with(root));
        let roots = trees.chain(Repository::containing(folder).map(|repository| repository.root));
        Ok(roots.filter(is_project).max_by_key(|root| root.as_os_str().len()))
    }

    /// Newest first.
    pub fn entries(&self, filter: &Filter, limit: usize) -> Result<Vec<TimelineEntry>> {
        let mut entries = Vec::new();
        self.store.visit_entries(filter, |entry| {
            entries.extend(
                Some(self.view(entry)?).filter(|entry| !entry.changes.is_empty() || !entry.lost.is_empty()),
            );
            Ok(entries.len() < limit)
        })?;
        entries.truncate(limit);
        Ok(entries)
    }

    /// The entry with exactly this id. A call that changed nothing has none.
    pub fn entry(&self, id: &str) -> Result<Option<TimelineEntry>> {
        self.store.entry(id)?.map(|entry| self.view(entry)).transpose()
    }

    /// The entry with this id, or the start of it.
    pub fn find(&self, id: &str) -> Result<TimelineEntry> {
        self.view(self.find_entry(id)?)
    }

    /// The losses that nobody approved, and that have been neither undone nor dismissed. Newest first.
    pub fn notices(&self) -> Result<Vec<TimelineEntry>> {
        self.store.noticed()?.into_iter().map(|entry| self.view(entry)).collect()
    }

    pub fn dismiss(&self, id: &str) -> Result<()> {
        self.store.write(|| self.store.update_entry(&StoredEntry { notice: None, ..self.find_entry(id)? }))
    }

    /// Notes that `undo`, though it was of some paths only, took back the last of an entry.
    pub fn mark_undone(&self, id: &str, undo: &str) -> Result<()> {
        self.store.write(|| {
            let (entry, mut undo) = (self.find_entry(id)?, self.find_entry(undo)?);
            undo.record.undoes.push(entry.record.id.clone());
            self.store.update_entry(&undo)?;
            self.store.update_entry(&StoredEntry { undone_by: Some(undo.record.id), notice: None, ..entry })
        })
    }

    /// At most `limit` diffs of an entry, of the files under `paths` or of all.
    pub fn diffs(&self, id: &str, paths: &[PathBuf], limit: usize) -> Result<Vec<FileDiff>> {
        let record = self.find_entry(id)?.record;
        diff::of(&self.store, &record, self.shown_changes(&record)?, paths).take(limit).collect()
    }

    pub fn undo(&self, target: &Target, options: &Options) -> Result<UndoOutcome> {
        undo::undo(&self.store, &self.select(target)?, options)
    }

    /// Writes the files as they were before into `folder`.
    pub fn export(&self, target: &Target, folder: &Path, options: &Options) -> Result<UndoOutcome> {
        undo::export(&self.store, &self.select(target)?, folder, options)
    }

    /// The entries that `target` stands for, newest first.
    pub fn selected(&self, target: &Target) -> Result<Vec<TimelineEntry>> {
        self.select(target)?.into_iter().map(|entry| self.view(entry)).collect()
    }

    /// Whether an agent's call is open that was held for running `holdpoint undo` with these arguments.
    pub fn is_asked_for(&self, arguments: &str) -> Result<bool> {
        // A long command line was cut short to be shown.
        let fits = |shown: &String| {
            shown == arguments || shown.strip_suffix('…').is_some_and(|start| arguments.starts_with(start))
        };
        Ok(self.store.open_calls()?.iter().any(|call| call.expected.undo.as_ref().is_some_and(fits)))
    }

    /// Oldest first.
    pub fn restorable(&self) -> Result<Vec<Restorable>> {
        let mut restorable = Vec::new();
        for entry in self
            .store
            .precious()?
            .into_iter()
            .filter(|entry| entry.undone_by.is_none() && entry.record.kind != EntryKind::Between)
        {
            let (mut files, mut bytes, mut is_due) = (Vec::new(), 0, false);
            for change in self
                .shown_changes(&entry.record)?
                .into_iter()
                .filter(|change| GitPath::of(&change.path).is_none())
            {
                let Some(before) = change.before else { continue };
                is_due |= !is_same(self.store.node(&change.path)?, Some(before));
                bytes += before.size;
                files.push(change.path);
            }
            let tips = entry.record.stranded.clone();
            if is_due || tips.iter().any(|tip| git::is_stranded(tip, self.store.deadline)) {
                restorable.push(Restorable { entry: self.view(entry)?, files, bytes, tips });
            }
        }
        Ok(restorable)
    }

    /// The root of each project that has an entry.
    pub fn projects(&self) -> Result<Vec<PathBuf>> {
        self.store.projects()
    }

    /// Drops all that is kept of the projects under `folder`, for good.
    pub fn erase(&self, folder: &Path) -> Result<()> {
        self.store.erase(folder)
    }

    /// The bytes that the store takes up.
    pub fn size(&self) -> Result<u64> {
        self.store.size()
    }

    /// Each project that has a checkpoint, with what that does not cover.
    pub fn gaps(&self) -> Result<Vec<(PathBuf, Gaps)>> {
        let roots = self.store.trees()?.into_iter().map(|(root, _)| root).filter(|root| root.exists());
        roots.map(|root| Ok((root.clone(), Gaps::of_project(&self.store, &root)?))).collect()
    }

    fn find_entry(&self, id: &str) -> Result<StoredEntry> {
        let found = text::by_prefix(self.store.ids_starting(id)?, String::as_str, id, "timeline entry");
        let id = found.or_else(|why| {
            bail!("{why}. A call that changed nothing has no entry; `holdpoint timeline` lists them")
        })?;
        self.store.entry(&id)?.context("that timeline entry has just expired")
    }

    fn select(&self, target: &Target) -> Result<Vec<StoredEntry>> {
        let calls = |filter: Filter, is_wanted: &dyn Fn(&Record) -> bool| {
            let mut entries = Vec::new();
            self.store.visit_entries(&filter, |entry| {
                entries.extend(
                    (entry.record.kind == EntryKind::Call && is_wanted(&entry.record)).then_some(entry),
                );
                Ok(true)
            })?;
            anyhow::Ok(entries)
        };
        match target {
            Target::Entry(id) => Ok(vec![self.find_entry(id)?]),
            Target::Entries(ids) => ids.iter().map(|id| self.find_entry(id)).collect(),
            Target::Last(project) => Ok(vec![self.last_call(project)?]),
            Target::Turn(project) => {
                let last = self.last_call(project)?.record;
                ensure!(
                    last.turn.is_some(),
                    "the agent did not report where that turn began; use --last, or --session {}",
                    text::session(&last.session)
                );
                let filter = Filter { session: Some(last.session.clone()), ..Filter::default() };
                calls(filter, &|record| (&record.session, &record.turn) == (&last.session, &last.turn))
            }
            Target::Session(session) => {
                let entries =
                    calls(Filter { session: Some(session.clone()), ..Filter::default() }, &|_| true)?;
                let sessions: BTreeSet<String> =
                    entries.iter().map(|entry| entry.record.session.clone()).collect();
                let session = match sessions.contains(session) {
                    true => session.clone(),
                    false => text::by_prefix(sessions, String::as_str, session, "session")
                        .or_else(|why| bail!("{why} with changes; `holdpoint timeline` lists them"))?,
                };
                Ok(entries.into_iter().filter(|entry| entry.record.session == session).collect())
            }
        }
    }

    fn last_call(&self, project: &Option<PathBuf>) -> Result<StoredEntry> {
        let mut last = None;
        self.store.visit_entries(&Filter { project: project.clone(), ..Filter::default() }, |entry| {
            let is_own = |change: &Change| change.claim != Claim::Unlikely;
            let record = &entry.record;
            if record.kind == EntryKind::Call
                && (!record.stranded.is_empty() || self.shown_changes(record)?.iter().any(is_own))
            {
                last = Some(entry);
            }
            Ok(last.is_none())
        })?;
        last.with_context(|| match project {
            Some(root) => format!("no call has changed anything in {}", root.display()),
            None => "no call has changed anything".to_owned(),
        })
    }

    fn view(&self, entry: StoredEntry) -> Result<TimelineEntry> {
        let (record, changes) = (&entry.record, self.shown_changes(&entry.record)?);
        let lost = changes.iter().filter(|change| change.lost);
        let Expected { approved, approved_commits, .. } = &record.expected;
        let is_all_approved = lost.clone().all(|change| approved.covers(&change.path))
            && record.stranded.iter().all(|tip| approved_commits.contains(&tip.commit));
        let mut lost: Vec<String> =
            lost.map(|change| record.show(&database::main_file(&change.path))).collect();
        lost.dedup();
        lost.extend(record.stranded.iter().map(|tip| tip.of.to_string()));
        let some = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        Ok(TimelineEntry {
            id: record.id.clone(),
            at: record.at,
            kind: record.kind,
            host: some(&record.host),
            session: some(&record.session),
            project: Project { root: record.project.0.clone() }.label(),
            project_root: record.project.to_string_lossy().into_owned(),
            call: some(&record.call),
            changes: changes
                .iter()
                .map(|change| FileChange { path: change.show(record), change: change.kind() })
                .collect(),
            is_loss_approved: is_all_approved && !lost.is_empty(),
            lost,
            notice: entry.notice,
            undone_by: entry.undone_by,
        })
    }

    /// The changes that say something to a person: not git's bookkeeping, nor a folder whose files are
    /// listed, nor a cache that has appeared.
    fn shown_changes(&self, record: &Record) -> Result<Vec<Change>> {
        let mut changes = coalesce(self.store.changes(&record.id)?);
        let whole: BTreeSet<PathBuf> = changes
            .iter()
            .filter(|change| change.path.ends_with(".git"))
            .map(|change| change.path.clone())
            .collect();
        changes.retain(|change| match GitPath::of(&change.path) {
            Some(git) if git.role() == Role::Index => record.has_staged && !whole.contains(git.top),
            Some(git) => git.is_worth_showing() && !change.is_of_folder() && !whole.contains(git.top),
            None => {
                change.before.is_some()
                    || change.after.is_none_or(|after| after.gap != Some(Gap::Regenerable))
            }
        });
        let parents: BTreeSet<PathBuf> =
            changes.iter().filter_map(|change| change.path.parent()).map(Path::to_owned).collect();
        changes.retain(|change| {
            !change.is_of_folder()
                || !parents.contains(&change.path)
                || change.before.and(change.after).is_some()
        });
        Ok(changes)
    }
}
