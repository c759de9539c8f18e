//! The files whose content a call has lost. The cheap tests come first, and git is asked last.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::text;
use crate::checkpoint::authorship::{History, Lineage};
use crate::checkpoint::database::{self, Version};
use crate::checkpoint::git::{self, BlobIds};
use crate::checkpoint::git_layout::GitPath;
use crate::checkpoint::node::{Change, Claim, Content, Kind, Node};
use crate::checkpoint::store::Store;
use crate::model::record::{Extent, Only, Record};
use crate::workspace::{Git, Repository};

/// What programs leave about as they run. It is kept like the rest, but nobody misses it.
const BYPRODUCT_ENDINGS: &str = "log pid lock tmp temp swp orig rej o a d so dylib obj class pyc pyo gcda gcno profraw \
    prof map tsbuildinfo aux cache";
const BYPRODUCT_NAMES: &str = ".DS_Store Thumbs.db nohup.out .coverage .eslintcache coverage.out coverage.xml lcov.info \
    junit.xml package-lock.json pnpm-lock.yaml go.sum";
const PROGRAM_MAGIC: [&[u8]; 2] = [b"\x7fELF", b"\xcf\xfa\xed\xfe"];
/// An agent that drops fewer uncommitted lines than this, of its own or in a deliberate edit, is editing.
const MANY_LINES: usize = 10;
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
    let (databases, mut lost) = review.databases()?;
    let is_of_database = |path: &Path| databases.contains(&database::main_file(path));
    let mut suspects = Vec::new();
    for change in changes.iter().filter(|change| review.matters(change)) {
        match change.before {
            Some(before) if before.is_folder() && change.after.is_none() && change.path.ends_with(".git") => {
                let is_moved = || {
                    changes.iter().any(|other| other.after.is_some_and(|after| after.is_same_file(&before)))
                };
                lost.extend((!review.lineage(change)?.is_own && !is_moved()).then(|| change.path.clone()));
            }
            // A worktree's `.git` is a mere pointer.
            _ if change.path.ends_with(".git") => {}
            Some(before) if before.kind == Kind::File && before.size > 0 && !is_of_database(&change.path) => {
                if let Some(damage) = review.damage(change, &before) {
                    suspects.push(Suspect { change, before, damage, lineage: review.lineage(change)? });
                }
            }
            _ => {}
        }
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

/// The paths at which there is now something that the call is known not to write, as when a person saves
/// a file while `rm` waits for its answer.
pub fn foreign(store: &Store, record: &Record, changes: &[Change]) -> Result<BTreeSet<PathBuf>> {
    let is_written = |change: &&Change| {
        change.after.is_some_and(|after| !after.is_folder()) && GitPath::of(&change.path).is_none()
    };
    let written = changes.iter().filter(is_written);
    match record.expected.only {
        Some(Only::Deletes) => Ok(written.map(|change| change.path.clone()).collect()),
        Some(Only::Discards) => {
            let written: Vec<_> =
                written.filter_map(|change| Some((&*change.path, change.after?.kept_file()?))).collect();
            let saved = saved_in_git(store, &written)?;
            Ok(written
                .into_iter()
                .filter(|file| !saved.contains(file))
                .map(|(path, _)| path.to_owned())
                .collect())
        }
        Some(Only::Writes) | None => Ok(BTreeSet::new()),
    }
}

impl<'a> Review<'a> {
    /// Not git's own files, nor a scratch file outside the project.
    fn matters(&self, change: &Change) -> bool {
        let mut areas = self.record.areas.iter().filter(|area| area.extent != Extent::Itself);
        let is_byproduct = |name: Option<&std::ffi::OsStr>, list: &str| {
            name.is_some_and(|name| list.split_ascii_whitespace().any(|known| name == known))
        };
        GitPath::of(&change.path).is_none()
            && !is_byproduct(change.path.extension(), BYPRODUCT_ENDINGS)
            && !is_byproduct(change.path.file_name(), BYPRODUCT_NAMES)
            && areas.any(|area| area.covers(&change.path))
    }

    fn lineage(&self, change: &Change) -> Result<Lineage> {
        self.history.lineage(self.store, &change.path, change.seq)
    }

    /// The databases that were changed and are still there, and those of them that were wiped.
    fn databases(&self) -> Result<(BTreeSet<PathBuf>, Vec<PathBuf>)> {
        let (first, last) = git::span(self.changes);
        let (mut databases, mut wiped) = (BTreeSet::new(), Vec::new());
        for change in self.changes.iter().filter(|change| self.matters(change)) {
            let journal_of = database::of_journal(&change.path);
            if journal_of.is_none()
                && (change.after.is_none() || !database::is_one(self.store, change.before))
            {
                continue;
            }
            let path = journal_of.unwrap_or_else(|| change.path.clone());
            let (before, after) =
                (Version::before(self.store, &path, first)?, Version::before(self.store, &path, last + 1)?);
            if after.0[0].is_none()
                || !database::is_one(self.store, before.0[0])
                || !databases.insert(path.clone())
            {
                continue;
            }
            let lineage = self.history.lineage(self.store, &path, first)?;
            if !lineage.is_own && !lineage.was_replaced && before.is_wiped_in(self.store, &after) {
                let members = self.changes.iter().filter(|change| database::main_file(&change.path) == path);
                wiped.extend(members.map(|change| change.path.clone()));
            }
        }
        Ok((databases, wiped))
    }

    fn damage(&self, change: &Change, before: &Node) -> Option<Damage> {
        let start = before
            .kept_file()
            .filter(|_| before.mode & 0o100 != 0)
            .and_then(|content| self.store.read_start(content).ok());
        if start.is_some_and(|start| PROGRAM_MAGIC.iter().any(|magic| start.starts_with(magic))) {
            return None;
        }
        let Some(after) = change.after.filter(|after| after.kind == Kind::File) else {
            return Some(Damage::Deleted);
        };
        match self.text(Some(*before)).zip(self.text(Some(after))) {
            Some((before, after)) if text::is_gutted(&before, &after) => Some(Damage::Gutted),
            Some((before, after)) => text::has_lost_words(&before, &after).then_some(Damage::Trimmed),
            None if after.size * 2 < before.size => Some(Damage::Gutted),
            None => (before.content != after.content).then_some(Damage::Trimmed),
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
            let lines = self.text(Some(suspect.before)).map(|before| text::lines(&before));
            lines.is_some_and(|lines| !lines.is_empty() && text::mostly_survive(&lines, self.written_lines()))
        };
        suspects.retain(|suspect| {
            is_gone(suspect, &present) && (suspect.damage == Damage::Trimmed || !is_reworked(suspect))
        });
        Ok(suspects)
    }

    /// Drops what git has, and each trimmed file that has not gone back to a version of git's or to a
    /// template beside it.
    fn not_in_git(&self, mut suspects: Vec<Suspect<'a>>) -> Result<Vec<Suspect<'a>>> {
        let before = |suspect: &Suspect<'a>| Some((&*suspect.change.path, suspect.before.kept_file()?));
        let after = |suspect: &Suspect<'a>| Some((&*suspect.change.path, suspect.change.after?.kept_file()?));
        // An edit that is aimed at a few lines is no revert, wherever it ends up, so it starts no process.
        suspects.retain(|suspect| {
            suspect.damage != Damage::Trimmed || !self.record.expected.edits.covers(&suspect.change.path)
        });
        let trimmed = suspects.iter().filter(|suspect| suspect.damage == Damage::Trimmed);
        let trimmed: Vec<_> = trimmed.filter_map(after).collect();
        let mut reverted = saved_in_git(self.store, &trimmed)?;
        // As `config.js` is by a copy of `config.example.js`.
        for &(path, content) in trimmed.iter().take(MOST_COMPARED) {
            reverted.extend(self.store.has_twin(path, content)?.then_some((path, content)));
        }
        suspects.retain(|suspect| {
            suspect.damage != Damage::Trimmed || after(suspect).is_some_and(|file| reverted.contains(&file))
        });
        let saved = saved_in_git(self.store, &suspects.iter().filter_map(before).collect::<Vec<_>>())?;
        suspects.retain(|suspect| match before(suspect) {
            Some(file) => !saved.contains(&file),
            None => !self.is_tracked(&suspect.change.path),
        });
        Ok(suspects)
    }

    /// For a file that is too large to keep, this is all that can be known.
    fn is_tracked(&self, path: &Path) -> bool {
        ["HEAD", "HEAD@{1}"]
            .iter()
            .any(|revision| self.ask_about(path, &["cat-file", "-e"], revision).is_some())
    }

    fn ask_about(&self, path: &Path, command: &[&str], revision: &str) -> Option<String> {
        let root = Repository::containing(path)?.root;
        let object = format!("{revision}:{}", path.strip_prefix(&root).ok()?.to_str()?);
        Git::new(&root, self.store.deadline).text(&[command, &[&object]].concat()).ok()
    }

    /// Whether a file that is still there has lost a line of someone else's uncommitted work, or many lines.
    fn has_dropped_work(&self, suspect: &Suspect, may_ask_git: bool) -> bool {
        let (path, expected) = (&suspect.change.path, &self.record.expected);
        let Some(before) = self.text(Some(suspect.before)) else { return true };
        let is_gutted = suspect.damage == Damage::Gutted;
        let committed =
            (is_gutted && may_ask_git).then(|| self.ask_about(path, &["cat-file", "blob"], "HEAD")).flatten();
        let left =
            [committed, self.text(suspect.change.after)].map(|text| text::lines(&text.unwrap_or_default()));
        let mut dropped = text::lines(&before);
        dropped.retain(|line| !left.iter().any(|lines| lines.contains(line)));
        let original = text::lines(&self.text(suspect.lineage.original).unwrap_or_default());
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
            texts.take(MOST_DESTINATIONS).flat_map(|text| text::lines(&text)).collect()
        })
    }

    fn text(&self, node: Option<Node>) -> Option<String> {
        let bytes = self.store.read(node.filter(|node| node.size <= LARGEST_TEXT)?.kept_file()?).ok()?;
        (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// Those of the versions of files that are in the index, a commit or a stash of the repository around them.
fn saved_in_git<'p>(store: &Store, files: &[(&'p Path, Content)]) -> Result<HashSet<(&'p Path, Content)>> {
    let mut by_repository: BTreeMap<PathBuf, Vec<_>> = BTreeMap::new();
    for &(path, content) in files {
        if let Some(repository) = Repository::containing(path) {
            by_repository
                .entry(repository.root)
                .or_default()
                .push(((path, content), BlobIds::of(&store.read(content)?)));
        }
    }
    let mut saved = HashSet::new();
    for (root, files) in by_repository {
        let ids = git::saved(&Git::new(&root, store.deadline), files.iter().map(|(_, blob)| blob));
        saved.extend(files.iter().filter(|(_, blob)| blob.is_among(&ids)).map(|(file, _)| *file));
    }
    Ok(saved)
}
