//! One tree's watch: turns the system's events into the folders that have changed since a cursor.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::protocol::{Cursor, News};
use crate::model::RawPath;
use crate::platform::FolderEvent;
use crate::platform::folder_events::Queue;
use crate::workspace;

/// How many answers later a folder may still be asked about, by a hook that was slow to record it.
const ROUNDS_KEPT: u64 = 1000;

pub struct Watch {
    root: PathBuf,
    /// The root's device and inode.
    identity: (u64, u64),
    events: Queue,
    folders: HashMap<i32, PathBuf>,
    /// Folders with no watch, such as `node_modules`. Every answer names them.
    unwatched: BTreeSet<PathBuf>,
    /// Each folder that has changed, with whether to look all through it, and the round of its last change.
    changed: BTreeMap<(PathBuf, bool), u64>,
    cursor: Cursor,
    /// The changes up to this round have been forgotten.
    forgotten: u64,
}

impl Watch {
    pub fn start(root: &Path) -> Option<Self> {
        let events = Queue::new().ok()?;
        let cursor = Cursor { epoch: getrandom::u64().ok()?, round: 0 };
        let (folders, unwatched, changed) = Default::default();
        let identity = identity(root)?;
        let mut watch = Self {
            root: root.to_owned(),
            identity,
            events,
            folders,
            unwatched,
            changed,
            cursor,
            forgotten: 0,
        };
        (watch.add(root) && !watch.unwatched.contains(root)).then_some(watch)
    }

    /// Reads the events so far. Returns `false` if some may have been missed.
    pub fn catch_up(&mut self) -> bool {
        let Some(Events { changed, replaced }) = self.read_events() else { return false };
        if identity(&self.root) != Some(self.identity) {
            return false;
        }
        if !changed.is_empty() {
            self.cursor.round += 1;
            self.changed.extend(changed.into_iter().map(|folder| (folder, self.cursor.round)));
        }
        // A watch follows its folder when that moves, so all are dropped before any is added again.
        let is_replaced = |folder: &Path| folder.ancestors().any(|above| replaced.contains(above));
        if !replaced.is_empty() {
            for (id, _) in self.folders.extract_if(|_, folder| is_replaced(folder)) {
                self.events.unwatch(id);
            }
            self.unwatched.retain(|folder| !is_replaced(folder));
        }
        replaced
            .iter()
            .filter(|folder| !folder.parent().is_some_and(is_replaced))
            .all(|folder| self.add(folder))
    }

    pub fn news(&mut self, since: Option<Cursor>) -> News {
        let since = since.filter(|since| since.epoch == self.cursor.epoch && since.round >= self.forgotten);
        self.forgotten = self.forgotten.max(self.cursor.round.saturating_sub(ROUNDS_KEPT));
        let changed = since.map(|since| {
            let changed = self.changed.iter().filter(|(_, round)| **round > since.round);
            let changed = changed.map(|((folder, is_deep), _)| (RawPath(folder.clone()), *is_deep));
            changed.chain(self.unwatched.iter().map(|folder| (RawPath(folder.clone()), true))).collect()
        });
        self.changed.retain(|_, round| *round > self.forgotten);
        News { cursor: self.cursor, changed }
    }

    fn read_events(&self) -> Option<Events> {
        let mut found = Events::default();
        for FolderEvent { watch, name, is_folder, is_last } in self.events.read()? {
            let Some(folder) = self.folders.get(&watch) else { continue };
            if *folder == self.root && is_last {
                return None;
            }
            // Ignore rules decide which folders below are kept.
            found.changed.insert((folder.clone(), name.as_ref().is_some_and(|name| name == ".gitignore")));
            if let Some(name) = name.filter(|_| is_folder) {
                found.changed.insert((folder.join(&name), true));
                found.replaced.insert(folder.join(name));
            }
        }
        Some(found)
    }

    /// Watches `top` and the folders under it. Returns `false` if the system's limit is spent.
    fn add(&mut self, top: &Path) -> bool {
        let mut open = vec![top.to_owned()];
        while let Some(folder) = open.pop() {
            if !fs::symlink_metadata(&folder).is_ok_and(|found| found.is_dir()) {
                continue;
            }
            if folder != self.root && workspace::is_regenerable(&folder) {
                self.unwatched.insert(folder);
                continue;
            }
            // Watched before it is listed, so that a folder made in between is in one or the other.
            match (self.events.watch(&folder), fs::read_dir(&folder)) {
                (Err(error), _) if error.kind() == ErrorKind::StorageFull => return false,
                (Ok(id), Ok(entries)) => {
                    let inside =
                        entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
                    open.extend(inside.map(|entry| entry.path()));
                    self.folders.insert(id, folder);
                }
                _ => _ = self.unwatched.insert(folder),
            }
        }
        true
    }
}

#[derive(Default)]
struct Events {
    changed: BTreeSet<(PathBuf, bool)>,
    /// The folders that have been made, removed, moved or given another mode.
    replaced: BTreeSet<PathBuf>,
}

fn identity(folder: &Path) -> Option<(u64, u64)> {
    fs::symlink_metadata(folder).ok().map(|found| (found.dev(), found.ino()))
}
