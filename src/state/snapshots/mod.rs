//! Copies of what a call would destroy: a folder for each call, with a manifest and numbered files.

mod git;
mod inventory;
mod manifest;
mod restore;

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

pub use inventory::Inventory;
pub use manifest::Snapshot;
use manifest::{Entry, Folder, RawPath, Stamp};
pub use restore::{Conflicts, restore};

use super::config::UndoLimits;
use super::{Paths, files};
use crate::model::{text, units};

/// What people know a snapshot by.
pub struct Label {
    pub id: String,
    pub title: String,
    pub project: Option<String>,
}

fn root(paths: &Paths) -> PathBuf {
    paths.state.join("snapshots")
}

/// Keeps a copy of each file, in place of any earlier snapshot with this id.
pub fn take(paths: &Paths, label: Label, inventory: &Inventory) -> Result<()> {
    files::create_folder(&root(paths))?;
    let folder =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in(root(paths))?;
    let mut snapshot = Snapshot::new(label, inventory.bytes, inventory.tips.clone());
    for (path, &spare) in &inventory.files {
        let copy = folder.path().join(snapshot.entries.len().to_string());
        match keep(path, &copy, spare) {
            Err(_) if spare => _ = fs::remove_file(copy),
            kept => snapshot.entries.extend(kept.with_context(|| format!("cannot copy {}", path.display()))?),
        }
    }
    let parents = inventory.files.keys().filter_map(|file| file.parent());
    let folders: BTreeSet<&Path> =
        parents.chain(inventory.folders.iter().map(PathBuf::as_path)).flat_map(Path::ancestors).collect();
    let describe =
        |path: &Path| Some(Folder { path: path.into(), mode: fs::metadata(path).ok()?.permissions().mode() });
    snapshot.folders = folders.into_iter().filter_map(describe).collect();
    snapshot.write(folder.path())?;
    discard(paths, &snapshot.id);
    fs::rename(folder.path(), root(paths).join(&snapshot.id))?;
    Ok(())
}

fn keep(path: &Path, copy: &Path, spare: bool) -> Result<Option<Entry>> {
    let Some(before) = Stamp::of(path) else { return Ok(None) };
    let link = fs::read_link(path).ok();
    if link.is_none() {
        reflink_copy::reflink_or_copy(path, copy)?;
        fs::set_permissions(copy, Permissions::from_mode(0o600))?;
    }
    Ok(Some(Entry { path: path.into(), link: link.map(RawPath), before, after: None, spare }))
}

/// Notes how the call left the files, so that later work can be told from the call's own.
pub fn mark_ran(paths: &Paths, id: &str) -> Result<()> {
    let folder = root(paths).join(id);
    let Some(mut snapshot) = Snapshot::read(&folder)? else { return Ok(()) };
    snapshot.ran = true;
    for entry in &mut snapshot.entries {
        entry.after = Stamp::of(&entry.path.0);
    }
    snapshot.write(&folder)
}

pub fn exists(paths: &Paths, id: &str) -> bool {
    root(paths).join(id).exists()
}

/// Whether anything has gone or shrunk since the snapshot was taken.
pub fn has_losses(paths: &Paths, id: &str) -> bool {
    Snapshot::read(&root(paths).join(id)).ok().flatten().is_some_and(|snapshot| snapshot.has_losses())
}

/// Drops the snapshot of a call that seems not to have run. The files have the last word, as an
/// interrupted call may have got halfway.
pub fn discard_if_unused(paths: &Paths, id: &str) {
    if Snapshot::read(&root(paths).join(id)).ok().flatten().is_some_and(|snapshot| !snapshot.has_changes()) {
        discard(paths, id);
    }
}

fn discard(paths: &Paths, id: &str) {
    let _ = fs::remove_dir_all(root(paths).join(id));
}

/// The snapshots that this release can read, oldest first.
fn list(paths: &Paths) -> Vec<Snapshot> {
    let mut snapshots: Vec<Snapshot> =
        files::children(&root(paths)).filter_map(|folder| Snapshot::read(&folder).ok()?).collect();
    snapshots.sort_by_key(|snapshot| snapshot.created_at);
    snapshots
}

/// The snapshots of which something has changed since, oldest first.
pub fn restorable(paths: &Paths) -> Vec<Snapshot> {
    list(paths).into_iter().filter(Snapshot::has_changes).collect()
}

/// The snapshot with this id or prefix.
pub fn find(paths: &Paths, id: &str) -> Result<Snapshot> {
    let names =
        files::children(&root(paths)).filter_map(|folder| Some(folder.file_name()?.to_str()?.to_owned()));
    let name = text::by_prefix(names, String::as_str, id, "snapshot");
    let name = name.or_else(|why| bail!("{why}; `holdpoint undo` lists them"))?;
    Snapshot::read(&root(paths).join(&name))?.with_context(|| format!("snapshot {name} is incomplete"))
}

/// Drops the oldest snapshots until the rest are within the limits. A call that may never run must
/// not crowd out one that did, so those have room of their own. `starting` is one that will run.
pub fn sweep(paths: &Paths, limits: &UndoLimits, starting: Option<&str>) {
    let now = Timestamp::now();
    let (mut for_run, mut for_waiting) = (Some(limits.total), Some(limits.total));
    for snapshot in list(paths).iter().rev() {
        let has_run = snapshot.ran || starting == Some(&snapshot.id) || snapshot.has_changed_files();
        let room = if has_run { &mut for_run } else { &mut for_waiting };
        *room = room.and_then(|room| room.checked_sub(snapshot.bytes));
        if room.is_none() || units::between(snapshot.created_at, now) >= limits.keep {
            discard(paths, &snapshot.id);
        }
    }
    // A hook that was killed while copying leaves its temporary folder.
    let is_partial =
        |folder: &PathBuf| folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    for folder in files::children(&root(paths)).filter(is_partial) {
        if files::is_older(&folder, std::time::Duration::from_hours(1)) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}
