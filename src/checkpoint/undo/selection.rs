//! Which changes an undo or an export is about.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::checkpoint::database;
use crate::checkpoint::node::{Change, coalesce};
use crate::checkpoint::store::{Store, StoredEntry};

#[derive(Default)]
pub struct Options<'a> {
    /// Only these files and folders, by absolute path. Empty means all.
    pub paths: &'a [PathBuf],
    /// Replace later work too.
    pub force: bool,
    /// Hears how many paths are done, and of how many.
    pub progress: Option<&'a dyn Fn(usize, usize)>,
}

/// The entries' changes under `paths`, coalesced.
pub fn changes_of(store: &Store, entries: &[StoredEntry], paths: &[PathBuf]) -> Result<Vec<Change>> {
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
            "{} is not among the changes to undo; `holdpoint timeline --path` shows when it changed",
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
        || database::main_file(&change.path).starts_with(path)
}
