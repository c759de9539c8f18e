//! Putting a snapshot back without losing what has happened since.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, io};

use anyhow::{Context, Result, ensure};

use super::manifest::{Entry, Snapshot, Stamp};
use super::{Label, root, take};
use crate::model::text;
use crate::state::config::UndoLimits;
use crate::state::{Paths, new_id};

pub struct Restored {
    pub files: Vec<PathBuf>,
    /// The id of a new snapshot, of the newer work that had to give way.
    pub displaced: Option<String>,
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

/// Restores every file that differs from its copy. Newer work is a conflict unless `force` is set,
/// and then gets a snapshot of its own.
pub fn restore(paths: &Paths, snapshot: &Snapshot, force: bool, limits: &UndoLimits) -> Result<Restored> {
    let folder = root(paths).join(&snapshot.id);
    let copies =
        snapshot.entries.iter().enumerate().map(|(index, entry)| (entry, folder.join(index.to_string())));
    let due: Vec<(&Entry, PathBuf)> = copies.filter(|(entry, copy)| !is_intact(entry, copy)).collect();
    for (entry, _) in &due {
        check_way(&entry.path.0)?;
    }

    let newer = due.iter().filter(|(entry, _)| is_newer_work(snapshot, entry));
    let newer: Vec<PathBuf> = newer.map(|(entry, _)| entry.path.0.clone()).collect();
    let mut displaced = None;
    if !newer.is_empty() {
        ensure!(force, Conflicts(newer));
        let id = new_id()?;
        let title = format!("Newer work that undoing {} replaced", snapshot.id);
        // Making room must not drop the snapshot that is being restored.
        let limits = UndoLimits { total: u64::MAX, keep: std::time::Duration::MAX, ..*limits };
        take(paths, Label { id: id.clone(), title, project: snapshot.project.clone() }, &newer, &limits)
            .context("cannot keep a copy of the newer work; move it away, then undo")?;
        displaced = Some(id);
    }

    let missing: Vec<_> = snapshot.folders.iter().filter(|folder| !folder.path.0.exists()).collect();
    for (entry, copy) in &due {
        put_back(entry, copy).with_context(|| format!("cannot restore {}", entry.path.0.display()))?;
    }
    // Last, and deepest first, as a folder may have been read-only.
    for folder in missing.iter().rev().filter(|folder| folder.path.0.exists()) {
        fs::set_permissions(&folder.path.0, Permissions::from_mode(folder.mode))?;
    }
    Ok(Restored { files: due.iter().map(|(entry, _)| entry.path.0.clone()).collect(), displaced })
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

fn is_newer_work(snapshot: &Snapshot, entry: &Entry) -> bool {
    let Some(now) = Stamp::of(&entry.path.0) else { return false };
    let as_call_left_it = snapshot.ran && entry.after == Some(now);
    !as_call_left_it && !is_as_committed(&entry.path.0, snapshot)
}

/// Whether the file is as a commit from before the snapshot has it, which is how a discard leaves it.
fn is_as_committed(path: &Path, snapshot: &Snapshot) -> bool {
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(path.parent()?).args(["--no-optional-locks", "--literal-pathspecs"]).args(args);
        let output = git.args([OsStr::new("--"), path.file_name()?]).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    let committed_at = git(&["log", "-1", "--format=%ct"]).and_then(|time| time.parse::<i64>().ok());
    committed_at.is_some_and(|time| time <= snapshot.created_at.as_second())
        && git(&["status", "--porcelain", "--ignored"]).is_some_and(|changes| changes.is_empty())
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
