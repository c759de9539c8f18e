//! Putting a snapshot back without losing what has happened since.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{fmt, io};

use anyhow::{Context, Result, ensure};

use super::manifest::{Entry, Folder, RawPath, Snapshot, Stamp};
use super::{Inventory, Label, git, mark_ran, root, take};
use crate::model::{Doomed, Ref, text};
use crate::state::config::UndoLimits;
use crate::state::{Paths, new_id};

pub struct Restored {
    pub files: Vec<PathBuf>,
    pub refs: Vec<Ref>,
    /// The id of a new snapshot, of what had to give way.
    pub displaced: Option<String>,
}

impl fmt::Display for Restored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.files.is_empty() && self.refs.is_empty() {
            return f.write_str("Nothing to restore: all is as it was.");
        }
        // By name, as a branch may have been given a new one.
        let files = (!self.files.is_empty()).then(|| text::count(self.files.len(), "file"));
        write!(f, "Restored {}.", text::listed(files.into_iter().chain(self.refs.iter().map(Ref::to_string))))
    }
}

/// The error when files hold newer work. Nothing has been restored.
#[derive(Debug)]
pub struct Conflicts(pub Vec<PathBuf>);

impl fmt::Display for Conflicts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "nothing was restored, as there is newer work in {}:", text::count(self.0.len(), "file"))?;
        self.0.iter().try_for_each(|path| write!(f, "\n  {}", path.display()))
    }
}

impl std::error::Error for Conflicts {}

/// Restores every file that differs from its copy, and every stash and branch that is gone. What
/// that replaces gets a snapshot of its own. Work that is newer than the call is replaced only with `force`.
pub fn restore(paths: &Paths, snapshot: &Snapshot, force: bool) -> Result<Restored> {
    let folder = root(paths).join(&snapshot.id);
    let copies =
        snapshot.entries.iter().enumerate().map(|(index, entry)| (entry, folder.join(index.to_string())));
    let is_due = |(entry, copy): &(&Entry, PathBuf)| {
        if entry.spare { is_gap(&entry.path.0) } else { !is_intact(entry, copy) }
    };
    let due: Vec<(&Entry, PathBuf)> = copies.filter(is_due).collect();
    for (entry, _) in &due {
        check_way(&entry.path.0)?;
    }

    // Two histories cannot be merged file by file.
    for history in snapshot.paths().filter(|path| path.ends_with(".git/HEAD")).filter_map(Path::parent) {
        let is_new = history.exists() && due.iter().any(|(entry, _)| entry.path.0.starts_with(history));
        ensure!(!is_new, "{} holds another history now; move it away, then undo", history.display());
    }

    // Even what the call itself left may be the only copy, as after `mv draft final`.
    let mut replaced: Vec<&Entry> = due.iter().map(|(entry, _)| *entry).collect();
    let committed = git::as_committed(replaced.iter().map(|entry| &*entry.path.0), snapshot.created_at);
    replaced.retain(|entry| Stamp::of(&entry.path.0).is_some() && !committed.contains(&*entry.path.0));
    let newer = replaced.iter().filter(|entry| !snapshot.ran || entry.after != Stamp::of(&entry.path.0));
    let newer: Vec<PathBuf> = newer.map(|entry| entry.path.0.clone()).collect();
    ensure!(newer.is_empty() || force, Conflicts(newer));
    let displaced = (!replaced.is_empty()).then(|| displace(paths, snapshot, &replaced)).transpose();
    let displaced = displaced.context("cannot keep a copy of what is there now; move it away, then undo")?;

    let missing: Vec<_> = snapshot.folders.iter().filter(|folder| is_gap(&folder.path.0)).collect();
    for Folder { path: RawPath(path), .. } in &missing {
        fs::create_dir_all(path).with_context(|| format!("cannot restore {}", path.display()))?;
    }
    for (entry, copy) in &due {
        put_back(entry, copy).with_context(|| format!("cannot restore {}", entry.path.0.display()))?;
    }
    // Last, and deepest first, as a folder may have been read-only.
    for folder in missing.iter().rev() {
        fs::set_permissions(&folder.path.0, Permissions::from_mode(folder.mode))?;
    }

    displaced.iter().try_for_each(|id| mark_ran(paths, id))?;

    let revive = |tip| git::revive(tip, &snapshot.id).with_context(|| format!("cannot restore {}", tip.of));

    // Oldest first, as each stash that is stored goes on top.
    let refs =
        snapshot.tips.iter().rev().filter(|tip| git::is_stranded(tip)).map(revive).collect::<Result<_>>()?;
    Ok(Restored { files: due.iter().map(|(entry, _)| entry.path.0.clone()).collect(), refs, displaced })
}

/// Takes a snapshot of the files as they are now, and returns its id.
fn displace(paths: &Paths, snapshot: &Snapshot, entries: &[&Entry]) -> Result<String> {
    let id = new_id()?;
    let title = format!("What undoing {} replaced", snapshot.id);
    // No limit may stand between a person and the undo that they were promised.
    let limits = UndoLimits { per_call: u64::MAX, total: u64::MAX, ..UndoLimits::default() };
    let files = entries.iter().map(|entry| entry.path.0.clone()).collect();
    let inventory = Inventory::of(&Doomed { paths: files, ..Doomed::default() }, &limits)?;
    take(paths, Label { id: id.clone(), title, project: snapshot.project.clone() }, &inventory)?;
    Ok(id)
}

/// Whether nothing is at `path`, and nothing is in the way to it.
fn is_gap(path: &Path) -> bool {
    fs::symlink_metadata(path).is_err() && check_way(path).is_ok()
}

fn is_intact(entry: &Entry, copy: &Path) -> bool {
    let path = &entry.path.0;
    match &entry.link {
        Some(link) => fs::read_link(path).is_ok_and(|found| found == link.0),
        None => {
            Stamp::of(path).is_some_and(|now| (now.size, now.mode) == (entry.before.size, entry.before.mode))
                && fs::read(path).is_ok_and(|now| fs::read(copy).is_ok_and(|kept| now == kept))
        }
    }
}

/// Refuses a path that is now a folder, or that now leads through a symlink to somewhere else.
fn check_way(path: &Path) -> Result<()> {
    let is_folder = fs::symlink_metadata(path).is_ok_and(|found| found.is_dir());
    ensure!(!is_folder, "{} is now a folder; move it away, then undo", path.display());
    if let Some(parent) = path.ancestors().skip(1).find(|parent| fs::symlink_metadata(parent).is_ok()) {
        let same = parent.is_dir() && parent.canonicalize().is_ok_and(|real| real == parent);
        ensure!(same, "{} is no longer a plain folder; move it away, then undo", parent.display());
    }
    Ok(())
}

fn put_back(entry: &Entry, copy: &Path) -> io::Result<()> {
    let path = &entry.path.0;
    let folder = path.parent().unwrap_or(Path::new("/"));
    fs::create_dir_all(folder)?;
    let beside = tempfile::Builder::new().make_in(folder, |beside| match &entry.link {
        Some(link) => symlink(&link.0, beside),
        None => {
            reflink_copy::reflink_or_copy(copy, beside)?;
            if let Some(modified) = entry.before.modified() {
                File::options().write(true).open(beside)?.set_modified(modified)?;
            }
            fs::set_permissions(beside, Permissions::from_mode(entry.before.mode))
        }
    })?;
    Ok(beside.persist(path)?)
}
