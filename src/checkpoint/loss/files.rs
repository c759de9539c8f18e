//! The files whose content a call has lost. Each step drops some suspects, and the costly steps come last.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{byproducts, databases, saved};
use crate::checkpoint::authorship::{History, Lineage};
use crate::checkpoint::database;
use crate::checkpoint::git;
use crate::checkpoint::git_layout::GitPath;
use crate::checkpoint::node::{Change, Claim, Content, Kind, Node};
use crate::checkpoint::store::Store;
use crate::model::record::{Extent, Record};
use crate::model::survival::{self, MANY_LINES, Survival};
use crate::workspace::revisions;

/// Less than this, of files that the agent wrote itself, is scratch.
const MUCH_WORK: u64 = 4096;
const LARGEST_TEXT: u64 = 4 << 20;
/// Bounds on the work that one call's review may take.
const MOST_DESTINATIONS: usize = 200;
const MOST_COMPARED: usize = 20;

/// How a file's content may have been lost.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Damage {
    Deleted,
    /// Emptied, gutted, or replaced with something else.
    Gutted,
    /// Some of it is gone. That is an edit, unless what is left is a committed version.
    Trimmed,
}

struct Suspect<'a> {
    change: &'a Change,
    before: Node,
    damage: Damage,
    lineage: Lineage,
}

struct Review<'a> {
    store: &'a Store,
    record: &'a Record,
    changes: &'a [Change],
    history: History,
    /// The lines of the files that the call wrote, to which others may have been moved.
    written_lines: OnceCell<HashSet<String>>,
}

pub fn lost(store: &Store, record: &Record, changes: &[Change]) -> Result<Vec<PathBuf>> {
    let history = History::of(&record.session);
    let review = Review { store, record, changes, history, written_lines: OnceCell::new() };
    let changes: Vec<&Change> = changes.iter().filter(|change| review.matters(change)).collect();
    let databases = databases::changed(store, &review.history, &changes)?;
    let created = || changes.iter().filter(|change| change.before.is_none());
    let bundles: HashSet<PathBuf> = created().filter_map(|change| byproducts::bundle(&change.path)).collect();
    let (mut lost, mut suspects) = (Vec::new(), Vec::new());
    for &change in &changes {
        if let Some(is_wiped) = databases.get(&database::main_file(&change.path)) {
            lost.extend(is_wiped.then(|| change.path.clone()));
            continue;
        }
        match change.before {
            _ if byproducts::bundle(&change.path).is_some_and(|bundle| bundles.contains(&bundle)) => {}
            Some(before) if before.is_folder() && change.after.is_none() && change.path.ends_with(".git") => {
                let is_moved =
                    || created().any(|other| other.after.is_some_and(|after| after.is_same_file(&before)));
                lost.extend((!review.lineage(change)?.is_own && !is_moved()).then(|| change.path.clone()));
            }
            // A worktree's `.git` is a mere pointer.
            _ if change.path.ends_with(".git") => {}
            Some(before) if before.kind == Kind::File && before.size > 0 => {
                if let Some(damage) = review.damage(change, &before) {
                    suspects.push(Suspect { change, before, damage, lineage: Lineage::default() });
                }
            }
            _ => {}
        }
    }
    let mut suspects = review.not_edited(suspects)?;
    // Only now, as this reads a file's whole history in the session, which ordinary edits must not pay for.
    for suspect in &mut suspects {
        suspect.lineage = review.lineage(suspect.change)?;
    }
    let suspects = review.not_in_git(review.not_in_files(review.not_scratch(suspects))?)?;
    for (index, suspect) in suspects.iter().enumerate() {
        if suspect.damage == Damage::Deleted || review.has_dropped_work(suspect, index < MOST_COMPARED) {
            lost.push(suspect.change.path.clone());
        }
    }
    lost.sort();
    lost.dedup();
    Ok(lost)
}

impl<'a> Review<'a> {
    /// Not git's own files, nor a scratch file outside the project.
    fn matters(&self, change: &Change) -> bool {
        let mut areas = self.record.areas.iter().filter(|area| area.extent != Extent::Itself);
        GitPath::of(&change.path).is_none()
            && !byproducts::is_named_as_one(&change.path)
            && areas.any(|area| area.covers(&change.path))
    }

    fn lineage(&self, change: &Change) -> Result<Lineage> {
        self.history.lineage(self.store, &change.path, change.seq)
    }

    fn damage(&self, change: &Change, before: &Node) -> Option<Damage> {
        let start = before
            .kept_file()
            .filter(|_| before.mode & 0o100 != 0)
            .and_then(|content| self.store.read_start(content).ok());
        if start.is_some_and(|start| byproducts::is_program(&start)) {
            return None;
        }
        let Some(after) = change.after.filter(|after| after.kind == Kind::File) else {
            return Some(Damage::Deleted);
        };
        let is_halved = after.size * 2 < before.size;
        // An edit quotes the lines that it replaces, so short of cutting the file down it is no accident.
        if before.content == after.content && before.gap.is_none()
            || (!is_halved && self.record.expected.edits.covers(&change.path))
        {
            return None;
        }
        match self.text(Some(*before)).zip(self.text(Some(after))) {
            Some((before, after)) => match Survival::of(&before, &after) {
                survival if survival.is_gutted(is_halved) => Some(Damage::Gutted),
                survival => (!survival.is_whole()).then_some(Damage::Trimmed),
            },
            None => Some(if is_halved { Damage::Gutted } else { Damage::Trimmed }),
        }
    }

    /// The agent's own files are scratch, unless there is much that it wrote by hand and did not mean to remove.
    fn not_scratch(&self, mut suspects: Vec<Suspect<'a>>) -> Vec<Suspect<'a>> {
        let is_work = |suspect: &Suspect| {
            suspect.lineage.is_written
                && suspect.damage != Damage::Trimmed
                && !self.record.expected.writes.covers(&suspect.change.path)
        };
        let own_work = suspects.iter().filter(|suspect| suspect.lineage.is_own && is_work(suspect));
        let is_much = own_work.map(|suspect| suspect.before.size).sum::<u64>() >= MUCH_WORK;
        suspects.retain(|suspect| match suspect.lineage {
            Lineage { is_own: true, .. } => is_much && is_work(suspect),
            Lineage { was_replaced, is_written, .. } => !was_replaced || is_written,
        });
        suspects
    }

    /// Drops what was moved, or has a copy in the project.
    fn not_in_files(&self, mut suspects: Vec<Suspect<'a>>) -> Result<Vec<Suspect<'a>>> {
        let written = || self.changes.iter().filter_map(|change| change.after);
        let mut present: HashSet<Content> = written().filter_map(|after| after.content).collect();
        let is_gone = |suspect: &Suspect, present: &HashSet<Content>| match suspect.before.kept_file() {
            Some(content) => !present.contains(&content),
            None => !written().any(|after| after.is_same_file(&suspect.before)),
        };
        if suspects.iter().any(|suspect| suspect.damage != Damage::Trimmed && is_gone(suspect, &present)) {
            present.extend(self.store.contents_under(&self.record.project)?);
        }
        let is_reworked = |suspect: &Suspect| {
            let lines = self.text(Some(suspect.before)).map(|before| survival::lines(&before));
            lines.is_some_and(|lines| {
                !lines.is_empty() && survival::mostly_survive(&lines, self.written_lines())
            })
        };
        suspects.retain(|suspect| {
            is_gone(suspect, &present) && (suspect.damage == Damage::Trimmed || !is_reworked(suspect))
        });
        Ok(suspects)
    }

    /// Drops each trimmed file that has not gone back to a version of git's, or to a template beside it.
    fn not_edited(&self, mut suspects: Vec<Suspect<'a>>) -> Result<Vec<Suspect<'a>>> {
        let after = |suspect: &Suspect<'a>| Some((&*suspect.change.path, suspect.change.after?.kept_file()?));
        let trimmed = suspects.iter().filter(|suspect| suspect.damage == Damage::Trimmed);
        let trimmed: Vec<_> = trimmed.filter_map(after).collect();
        let mut reverted = saved::among(self.store, self.changes, &trimmed, git::known)?;
        // As `config.js` is by a copy of `config.example.js`.
        for &(path, content) in trimmed.iter().take(MOST_COMPARED) {
            reverted.extend(self.store.has_twin(path, content)?.then_some((path, content)));
        }
        suspects.retain(|suspect| {
            suspect.damage != Damage::Trimmed || after(suspect).is_some_and(|file| reverted.contains(&file))
        });
        Ok(suspects)
    }

    fn not_in_git(&self, mut suspects: Vec<Suspect<'a>>) -> Result<Vec<Suspect<'a>>> {
        let before = |suspect: &Suspect<'a>| Some((&*suspect.change.path, suspect.before.kept_file()?));
        let saved = saved::among(
            self.store,
            self.changes,
            &suspects.iter().filter_map(before).collect::<Vec<_>>(),
            git::saved,
        )?;
        suspects.retain(|suspect| match before(suspect) {
            Some(file) => !saved.contains(&file),
            None => !self.is_tracked(&suspect.change.path),
        });
        Ok(suspects)
    }

    /// For a file that is too large to keep, this is all that can be known.
    fn is_tracked(&self, path: &Path) -> bool {
        ["HEAD", "HEAD@{1}"].iter().any(|revision| revisions::has_file(path, revision, self.store.deadline))
    }

    /// Whether a file that is still there has lost a line of someone else's uncommitted work, or many lines.
    fn has_dropped_work(&self, suspect: &Suspect, may_ask_git: bool) -> bool {
        let (path, expected) = (&suspect.change.path, &self.record.expected);
        let Some(before) = self.text(Some(suspect.before)) else { return true };
        let is_gutted = suspect.damage == Damage::Gutted;
        let committed = (is_gutted && may_ask_git)
            .then(|| revisions::file(path, "HEAD", self.store.deadline))
            .flatten()
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let left = [committed, self.text(suspect.change.after)]
            .map(|text| survival::lines(&text.unwrap_or_default()));
        let mut dropped = survival::lines(&before);
        dropped.retain(|line| !left.iter().any(|lines| lines.contains(line)));
        let original = survival::lines(&self.text(suspect.lineage.original).unwrap_or_default());
        let is_deliberate = expected.edits.covers(path);
        dropped.len() >= MANY_LINES
            || (!dropped.is_empty() && expected.approved.covers(path))
            || (!is_deliberate && !dropped.is_disjoint(&original))
    }

    fn written_lines(&self) -> &HashSet<String> {
        self.written_lines.get_or_init(|| {
            let is_written =
                |change: &&Change| change.claim != Claim::Foreign && GitPath::of(&change.path).is_none();
            let texts = self.changes.iter().filter(is_written).filter_map(|change| self.text(change.after));
            texts.take(MOST_DESTINATIONS).flat_map(|text| survival::lines(&text)).collect()
        })
    }

    fn text(&self, node: Option<Node>) -> Option<String> {
        let bytes = self.store.read(node.filter(|node| node.size <= LARGEST_TEXT)?.kept_file()?).ok()?;
        (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }
}
