//! What a snapshot would hold, worked out before anything is copied.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::{Result, ensure};

use crate::model::{Doomed, Ref, Tip, text, units};
use crate::state::config::UndoLimits;
use crate::state::files;

/// Copying holds up the host's dialog, and takes its time by the file.
const MOST_FILES: usize = 20_000;
/// Spares are a convenience, and must not crowd out older snapshots.
const MOST_SPARE_BYTES: u64 = 32 << 20;

#[derive(Default)]
pub struct Inventory {
    /// Each file and symlink, with whether it is a spare.
    pub(super) files: BTreeMap<PathBuf, bool>,
    pub(super) folders: BTreeSet<PathBuf>,
    pub(super) tips: Vec<Tip>,
    pub(super) bytes: u64,
    /// Why the git folders are left out.
    pub shortfall: Option<anyhow::Error>,
}

impl Inventory {
    /// The files must fit. Git folders and then spares are added if they fit too.
    pub fn of(doomed: &Doomed, limits: &UndoLimits) -> Result<Self> {
        let limit = limits.per_call.min(limits.total);
        ensure!(limit > 0 && !limits.keep.is_zero(), "snapshots are turned off");
        let (folders, files): (Vec<_>, Vec<_>) =
            doomed.paths.iter().cloned().partition(|path| path.is_dir() && !path.is_symlink());
        let mut inventory = Self { tips: doomed.tips.clone(), ..Self::default() };
        inventory.add(files, false, limit)?;
        match inventory.add(folders, false, limit) {
            Err(error) if inventory.files.is_empty() && inventory.tips.is_empty() => return Err(error),
            added => inventory.shortfall = added.err(),
        }
        let _ = inventory.add(doomed.spares.clone(), true, limit.min(inventory.bytes + MOST_SPARE_BYTES));
        Ok(inventory)
    }

    /// Adds all that is at and under `paths`, or nothing.
    fn add(&mut self, mut paths: Vec<PathBuf>, spare: bool, limit: u64) -> Result<()> {
        let (mut files, mut folders, mut bytes) = (BTreeMap::new(), BTreeSet::new(), self.bytes);
        while let Some(path) = paths.pop() {
            let Ok(found) = fs::symlink_metadata(&path) else { continue };
            let is_new = !self.files.contains_key(&path) && !files.contains_key(&path);
            if found.is_dir() {
                paths.extend(files::children(&path));
                folders.insert(path);
            } else if is_new && (found.is_file() || found.is_symlink()) {
                bytes += found.len();
                files.insert(path, spare);
            }
            ensure!(
                self.files.len() + files.len() <= MOST_FILES,
                "a snapshot may hold only {MOST_FILES} files"
            );
        }
        let size = units::show_size;
        ensure!(bytes <= limit, "{} is more than a snapshot may hold ({})", size(bytes), size(limit));
        self.files.append(&mut files);
        self.folders.append(&mut folders);
        self.bytes = bytes;
        Ok(())
    }
}

impl fmt::Display for Inventory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&tally(self.files.len(), &self.tips))?;
        if self.bytes > 0 { write!(f, " ({})", units::show_size(self.bytes)) } else { Ok(()) }
    }
}

/// "2 files and 1 stash".
pub(super) fn tally(files: usize, tips: &[Tip]) -> String {
    let stashes = tips.iter().filter(|tip| matches!(tip.of, Ref::Stash(_))).count();
    let counts = [(files, "file"), (stashes, "stash"), (tips.len() - stashes, "branch")];
    text::listed(counts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| text::count(*count, noun)))
}
