//! Taking changes back without losing what has happened since.
//!
//! An undo first takes a checkpoint, so that nothing it replaces is lost and it can be undone in turn.
//! Then `plan` decides what each path is to hold, by a three-way merge of what was there before the call,
//! after it, and now. `databases` and `repositories` do the same for files that make sense only together.
//! `apply` writes the result. What cannot be restored is named in the [`Outcome`], and the rest still is.

mod apply;
mod databases;
mod export;
mod outcome;
mod plan;
mod repositories;
mod worktrees;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use jiff::Timestamp;

pub use self::export::export;
pub use self::outcome::{Outcome, Reason};
use self::plan::Plan;
use super::areas::{self, Urgency};
use super::node::{Change, coalesce};
use super::store::{Entry, Store};
use crate::model::record::{Area, Expected, Extent, Only, Record};
use crate::model::{EntryKind, Tip, text};
use crate::state;

#[derive(Default)]
pub struct Options<'a> {
    /// Only these files and folders, by absolute path. Empty means all.
    pub paths: &'a [PathBuf],
    /// Replace later work too.
    pub force: bool,
    /// Hears how many paths are done, and of how many.
    pub progress: Option<&'a dyn Fn(usize, usize)>,
}

/// Takes back what changed during `entries`, which are newest first.
pub fn undo(store: &Store, entries: &[Entry], options: &Options) -> Result<Outcome> {
    let Some(newest) = entries.first().map(|entry| &entry.record) else { return Ok(Outcome::default()) };
    let changes = changes_of(store, entries, options.paths)?;
    let touched = touched(&changes);
    let areas: Vec<Area> = touched.iter().map(|path| Area::new(path, Extent::Itself)).collect();
    let checkpoint =
        |areas: &[Area]| areas::checkpoint(store, &newest.project, areas, Urgency::Background, &|_| None);
    ensure!(checkpoint(&areas)?, "there was no time to keep what is there now; try again");

    let mut plan = Plan::new(store, newest, options.force);
    let rest = databases::plan(&mut plan, &changes)?;
    let (rest, repositories) = repositories::plan(&mut plan, &changes, rest)?;
    rest.iter().try_for_each(|steps| plan.add(steps))?;
    for git_folder in worktrees::unregistered(&plan)? {
        checkpoint(&[Area::new(&git_folder, Extent::Whole)])?;
        worktrees::register(&mut plan, &git_folder)?;
    }

    // What git is asked to do afterwards can change any of its files.
    let git_folders = repositories.folders().chain(stranded(entries).map(|tip| tip.repository.join(".git")));
    let git_areas: Vec<Area> =
        git_folders.collect::<BTreeSet<_>>().iter().map(|git| Area::new(git, Extent::Whole)).collect();
    checkpoint(&git_areas)?;
    let mut record = record_of(entries, touched.iter().chain(plan.paths()), git_areas)?;
    store.write(|| store.open_call(&record))?;
    let written = plan.actions.iter().map(|(path, action)| {
        Area::new(path, if action.now.is_none() { Extent::Whole } else { Extent::Itself })
    });
    let written: Vec<Area> = written.collect();
    let mut outcome = plan.apply(options.progress.unwrap_or(&|_, _| {}));
    if options.paths.is_empty() {
        repositories.finish(store, newest, stranded(entries), &mut outcome);
    }
    checkpoint(&[written, areas, record.areas.clone()].concat())?;

    if options.paths.is_empty() && outcome.left.is_empty() {
        record.undoes = entries.iter().map(|entry| entry.record.id.clone()).collect();
    }
    outcome.id = store.write(|| finish(store, entries, record, outcome.has_replaced_work))?;
    Ok(outcome)
}

/// The entries' changes under `paths`, coalesced.
fn changes_of(store: &Store, entries: &[Entry], paths: &[PathBuf]) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for entry in entries {
        changes.extend(store.changes(&entry.record.id)?);
    }
    // A change that several of them share counts once, by its surest claim.
    changes.sort_by_key(|change| (change.seq, change.claim));
    changes.dedup_by_key(|change| change.seq);
    let mut changes = coalesce(changes);
    for path in paths {
        let is_changed = changes.iter().any(|change| is_under(change, path));
        ensure!(
            is_changed,
            "{} did not change then; `holdpoint timeline --path` shows when it did",
            path.display()
        );
    }
    changes.retain(|change| paths.is_empty() || paths.iter().any(|path| is_under(change, path)));
    Ok(changes)
}

/// Whether a person who names `path` means this change. They cannot type a name that is not UTF-8, and
/// a database's journal goes with it.
pub fn is_under(change: &Change, path: &Path) -> bool {
    Path::new(&*change.path.to_string_lossy()).starts_with(path)
        || change.path.starts_with(path)
        || super::database::of_journal(&change.path).is_some_and(|database| database == path)
}

/// The changed paths, and all the files of each database among them.
fn touched(changes: &[Change]) -> BTreeSet<PathBuf> {
    let files = |change: &Change| match databases::named(&change.path) {
        Some(database) => super::database::files(&database).to_vec(),
        None => vec![change.path.clone()],
    };
    changes.iter().flat_map(files).collect()
}

fn stranded(entries: &[Entry]) -> impl Iterator<Item = &Tip> {
    entries.iter().flat_map(|entry| &entry.record.stranded)
}

fn record_of<'p>(
    entries: &[Entry],
    paths: impl Iterator<Item = &'p PathBuf>,
    areas: Vec<Area>,
) -> Result<Record> {
    let newest = &entries[0].record;
    let what = match entries {
        [_] => newest.id.clone(),
        all => format!("{} up to {}", text::count(all.len(), "call"), newest.id),
    };
    let writes = paths.cloned().chain(areas.iter().map(|area| area.path.0.clone())).collect();
    Ok(Record {
        id: state::new_id()?,
        kind: EntryKind::Undo,
        at: Timestamp::now(),
        project: newest.project.clone(),
        call: format!("holdpoint undo {what}"),
        expected: Expected { writes, only: Some(Only::Writes), ..Expected::default() },
        areas,
        ..Record::default()
    })
}

/// Closes the undo's entry, and returns its id if it changed anything.
fn finish(
    store: &Store,
    entries: &[Entry],
    record: Record,
    has_replaced_work: bool,
) -> Result<Option<String>> {
    store.close_call(&record.id)?;
    for entry in entries.iter().filter(|entry| record.undoes.contains(&entry.record.id)) {
        let undone_by = entry.undone_by.clone().or(Some(record.id.clone()));
        store.update_entry(&Entry { undone_by, notice: None, ..entry.clone() })?;
        // Undoing an undo brings back what that took back.
        for id in &entry.record.undoes {
            store
                .entry(id)?
                .into_iter()
                .try_for_each(|entry| store.update_entry(&Entry { undone_by: None, ..entry }))?;
        }
    }
    let Some(own) = store.entry(&record.id)? else { return Ok(None) };
    let record = Record { expected: Expected::default(), areas: Vec::new(), ..record };
    store.update_entry(&Entry { record, is_precious: has_replaced_work, ..own.clone() })?;
    Ok(Some(own.record.id))
}
