//! Taking changes back without losing what has happened since.
//!
//! An undo first takes a checkpoint, so that nothing it replaces is lost and it can be undone in turn.
//! Then `plan` decides what each path is to hold, by a three-way merge of what was there before the call,
//! after it, and now. `databases` and `repositories` do the same for files that make sense only together.
//! `apply` writes the result, and `repairs` has git do the rest. What cannot be restored is named in the [`UndoOutcome`], and the rest still is.

mod apply;
mod databases;
mod export;
mod plan;
mod repairs;
mod repositories;
mod selection;
mod worktrees;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use jiff::Timestamp;

pub use self::export::export;
use self::plan::Plan;
use self::repairs::Repairs;
use self::selection::changes_of;
pub use self::selection::{Options, is_under};
use super::areas::{self, Urgency};
use super::database;
use super::git_layout::GitPath;
use super::node::Change;
use super::store::{Store, StoredEntry};
use crate::model::record::{Area, Expected, Extent, Only, Record};
use crate::model::{EntryKind, Tip, UndoOutcome, text};
use crate::state;

/// Takes back what changed during `entries`, which are newest first.
pub fn undo(store: &Store, entries: &[StoredEntry], options: &Options) -> Result<UndoOutcome> {
    let Some(newest) = entries.first().map(|entry| &entry.record) else { return Ok(UndoOutcome::default()) };
    let changes = changes_of(store, entries, options.paths)?;
    let is_named = |tip: &&Tip| {
        options.paths.is_empty() || options.paths.iter().any(|path| tip.repository.starts_with(path))
    };
    let stranded: Vec<&Tip> =
        entries.iter().flat_map(|entry| &entry.record.stranded).filter(is_named).collect();
    let checkpoint =
        |areas: &[Area]| areas::checkpoint(store, &newest.project, areas, Urgency::Background, &|_| None);
    let areas = areas_of(&changes, &stranded);
    ensure!(checkpoint(&areas)?, "timed out while taking a checkpoint of the current files; try again");

    let (mut plan, mut repairs) = (Plan::new(store, newest, options.force), Repairs::default());
    let rest = databases::plan(&mut plan, &changes)?;
    repositories::plan(&mut plan, &mut repairs, rest)?.iter().try_for_each(|steps| plan.add(steps))?;
    for git_folder in worktrees::unregistered(&plan)? {
        checkpoint(&[Area::new(&git_folder, Extent::Whole)])?;
        worktrees::register(&mut plan, &git_folder)?;
    }
    // A snapshot of 0.1.0 has its tips, but none of git's files.
    let unplanned =
        stranded.into_iter().filter(|tip| !repairs.former.contains(tip) && !repairs.rewound.contains(tip));
    repairs.former.extend(unplanned.cloned().collect::<Vec<_>>());

    let areas: Vec<Area> = plan.areas().chain(areas).collect();
    let mut record = record_of(entries, &areas)?;
    store.write(|| store.open_call(&record))?;
    let mut outcome = plan.apply(options.progress.unwrap_or(&|_, _| {}));
    repairs.make(store, newest, &mut outcome);
    checkpoint(&areas)?;

    if entries.iter().any(|entry| entry.record.is_early) {
        let remark = "The project's first checkpoint was not complete then, so committed files may be missing from this undo. `git status` shows them, and `git restore` brings them back.";
        outcome.remarks.push(remark.into());
    }
    if options.paths.is_empty() && outcome.left.is_empty() {
        record.undoes = entries.iter().map(|entry| entry.record.id.clone()).collect();
    }
    outcome.id = store.write(|| finish(store, entries, record, outcome.has_replaced_work))?;
    Ok(outcome)
}

/// All that an undo may write: the changed paths, every file of a database among them, and whole `.git` folders.
fn areas_of(changes: &[Change], stranded: &[&Tip]) -> Vec<Area> {
    let areas = |change: &Change| match (GitPath::of(&change.path), databases::named(&change.path)) {
        (Some(git), _) => vec![Area::new(git.top, Extent::Whole)],
        (None, Some(path)) => database::files(&path).map(|file| Area::new(&file, Extent::Itself)).into(),
        (None, None) => vec![Area::new(&change.path, Extent::Itself)],
    };
    let of_tips = stranded.iter().map(|tip| Area::new(&tip.repository.join(".git"), Extent::Whole));
    changes.iter().flat_map(areas).chain(of_tips).collect::<BTreeSet<_>>().into_iter().collect()
}

fn record_of(entries: &[StoredEntry], areas: &[Area]) -> Result<Record> {
    let newest = &entries[0].record;
    let what = match entries {
        [_] => newest.id.clone(),
        all => format!("{} up to {}", text::count(all.len(), "call"), newest.id),
    };
    let writes = areas.iter().map(|area| &*area.path).collect();
    Ok(Record {
        id: state::new_id()?,
        kind: EntryKind::Undo,
        at: Timestamp::now(),
        project: newest.project.clone(),
        call: format!("holdpoint undo {what}"),
        expected: Expected { writes, only: Some(Only::Writes), ..Expected::default() },
        ..Record::default()
    })
}

/// Closes the undo's entry, and returns its id if it changed anything.
fn finish(
    store: &Store,
    entries: &[StoredEntry],
    record: Record,
    has_replaced_work: bool,
) -> Result<Option<String>> {
    store.close_call(&record.id)?;
    let own = store.entry(&record.id)?;
    for entry in entries.iter().filter(|entry| record.undoes.contains(&entry.record.id)) {
        let undone_by = entry.undone_by.clone().or(own.is_some().then(|| record.id.clone()));
        store.update_entry(&StoredEntry { undone_by, notice: None, ..entry.clone() })?;
        // Undoing an undo brings back what that took back.
        for id in &entry.record.undoes {
            store
                .entry(id)?
                .into_iter()
                .try_for_each(|entry| store.update_entry(&StoredEntry { undone_by: None, ..entry }))?;
        }
    }
    let Some(own) = own else { return Ok(None) };
    let record = Record { expected: Expected::default(), ..record };
    store.update_entry(&StoredEntry { record, is_precious: has_replaced_work, ..own.clone() })?;
    Ok(Some(own.record.id))
}
