//! The one model of what the earlier commands of a line have done to files.
//!
//! The [`Overlay`] is a log of changes on top of the disk. Each belongs to a command, and so is only
//! possible until the shell says that this command must have succeeded. A [`View`] reads the log as of
//! the current command, and keeps the two apart: what *may* be at a path, and what *must* be.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::change::{Change, GitChange, below, is_within, rebase};
use super::texts::{Key, Texts};
use crate::effects::operation::git::Reach;
use crate::shell::{Contents, Location, Symbols, is_pattern, matches};
use crate::workspace::{Disk, FileKind, Links};

/// Every question replays the log, so it is kept short. Past this, no change counts as certain.
const MAX_CHANGES: usize = 512;
const MAX_ORIGINS: usize = 256;

#[derive(Default)]
pub struct Overlay {
    /// Each change with the id of its command. Without one, it never becomes certain.
    log: Vec<(Change, Option<usize>)>,
    is_full: bool,
    /// Where files have gone that the log had no room for.
    unfollowed: BTreeSet<PathBuf>,
    written: HashSet<PathBuf>,
    pub links: Links,
    pub texts: Texts,
}

impl Overlay {
    pub fn record(&mut self, change: Change, by: Option<usize>) {
        if self.log.len() < MAX_CHANGES {
            return self.log.push((change, by));
        }
        self.is_full = true;
        if let Change::Copy { to, moves: true, .. } = change {
            self.unfollowed.insert(to);
        }
    }

    pub fn make_folder(&mut self, path: PathBuf, by: usize) {
        self.record(Change::Create(path, FileKind::Folder), Some(by));
    }

    /// Notes that the file may differ from the one on disk. Returns whether that is news.
    pub fn mark_written(&mut self, path: &Path) -> bool {
        self.written.insert(path.to_owned())
    }

    pub fn is_written(&self, path: &Path) -> bool {
        self.written.contains(path)
    }
}

/// Something on disk now, and the path that it may have by the current command.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub on_disk: PathBuf,
    pub appears_at: PathBuf,
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub overlay: &'a Overlay,
    pub disk: &'a Disk,
    pub symbols: &'a Symbols,
}

impl<'a> View<'a> {
    /// The changes in order, each with whether it is certain.
    pub fn changes(self) -> impl DoubleEndedIterator<Item = (&'a Change, bool)> {
        let is_certain = move |by: usize| !self.overlay.is_full && self.symbols.has_succeeded(by);
        self.overlay.log.iter().map(move |(change, by)| (change, by.is_some_and(is_certain)))
    }

    pub fn resolve(self, path: impl AsRef<Path>, follow: bool) -> PathBuf {
        self.disk.resolve_with(path.as_ref(), follow, &self.overlay.links)
    }

    pub fn text_key(self, location: &Location, word: &str) -> Key {
        match &location.remote {
            Some(remote) => (Some(remote.name.clone()), Path::new(&location.join(word)).iter().collect()),
            None => (None, self.resolve(location.join(word), true)),
        }
    }

    /// What the line has written to the file that `word` names.
    pub fn contents(self, location: &Location, word: &str) -> Option<Contents> {
        let texts = Some(&self.overlay.texts).filter(|texts| !texts.is_empty())?;
        texts.contents(&self.text_key(location, word), self.symbols)
    }

    /// What is sure to be at `path`.
    pub fn must_be(self, path: &Path) -> Option<FileKind> {
        if self.overlay.is_full {
            return None;
        }
        let mut path = path.to_owned();
        for (change, certain) in self.changes().rev() {
            match change {
                Change::Delete(paths) if is_within(&path, paths) => return None,
                Change::Copy { from, moves: true, .. } if below(&path, from).is_some() => return None,
                Change::Create(made, kind) if certain => match below(made, &path) {
                    Some([]) => return Some(*kind),
                    Some(_) => return Some(FileKind::Folder),
                    None => {}
                },
                // What a folder already had stays when another is copied into it.
                Change::Copy { from, to, .. } if certain => match rebase(&path, to, from) {
                    Some(earlier) if path == *to || self.disk.kind(&path).is_none() => path = earlier,
                    _ => {}
                },
                Change::Git { root, scope, change } if path != *root && scope.contains(&path) => {
                    let takes_untracked = match change {
                        GitChange::Stash { reach, .. } => *reach > Reach::Tracked,
                        change => matches!(change, GitChange::Clean { .. }),
                    };
                    if takes_untracked && self.disk.tracks(root, &path) != Ok(true) {
                        return None;
                    }
                }
                _ => {}
            }
        }
        self.disk.kind(&path)
    }

    /// Whether something that passes `is_wanted` may be at `path`.
    pub fn may_be(self, path: &Path, is_wanted: impl Fn(FileKind) -> bool) -> bool {
        let mut paths = vec![path.to_owned()];
        let makes_wanted = |paths: &[PathBuf], made: &Path, kind: Option<FileKind>| {
            let mut rests = paths.iter().filter_map(|path| below(made, path));
            rests.any(|rest| {
                if rest.is_empty() { kind.is_some_and(&is_wanted) } else { is_wanted(FileKind::Folder) }
            })
        };
        for (change, certain) in self.changes().rev() {
            match change {
                Change::Create(made, kind) if makes_wanted(&paths, made, Some(*kind)) => return true,
                Change::Copy { to, .. } if makes_wanted(&paths, to, None) => return true,
                Change::Delete(gone) if certain => paths.retain(|path| !is_within(path, gone)),
                Change::Copy { from, to, moves, .. } => {
                    let earlier: Vec<_> = paths.iter().filter_map(|path| rebase(path, to, from)).collect();
                    let has_left = |path: &Path| certain && *moves && below(path, from).is_some();
                    paths.retain(|path| !has_left(path) && !earlier.contains(path));
                    paths.extend(earlier);
                }
                _ => {}
            }
            if paths.len() > MAX_ORIGINS {
                return true;
            }
        }
        paths.iter().filter_map(|path| self.disk.kind(path)).any(&is_wanted)
    }

    pub fn may_exist(self, path: &Path) -> bool {
        self.may_be(path, |_| true)
    }

    /// Where all that may be at or below `path` is on disk, unless that takes too long to follow.
    pub fn origins(self, path: &Path) -> Option<BTreeSet<Origin>> {
        let mut origins = BTreeSet::from([Origin { on_disk: path.to_owned(), appears_at: path.to_owned() }]);
        for (change, _) in self.changes().rev() {
            let (from, to) = match change {
                Change::Copy { from, to, .. } => (from, to),
                Change::Git { root, change: GitChange::SavePatch { file, .. }, .. } => (root, file),
                _ => continue,
            };
            let earlier = |Origin { on_disk, appears_at }: &Origin| match rebase(on_disk, to, from) {
                Some(on_disk) => Some(Origin { on_disk, appears_at: appears_at.clone() }),
                None => Some(Origin { on_disk: from.clone(), appears_at: rebase(to, on_disk, appears_at)? }),
            };
            let earlier: Vec<_> = origins.iter().filter_map(earlier).collect();
            origins.extend(earlier);
            if origins.len() > MAX_ORIGINS + MAX_CHANGES || self.disk.is_late() {
                return None;
            }
        }
        let unfollowed = &self.overlay.unfollowed;
        let holds_some =
            unfollowed.range(path.to_owned()..).next().is_some_and(|moved| moved.starts_with(path));
        Some(origins).filter(|_| !holds_some && !is_within(path, unfollowed))
    }

    /// The paths that an absolute pattern may match, or `None` if that is too much to tell.
    pub fn glob(self, pattern: &str) -> Option<Vec<PathBuf>> {
        if self.overlay.log.is_empty() {
            return self.disk.glob(pattern);
        }
        let names: Vec<&str> = pattern.split('/').filter(|name| !name.is_empty()).collect();
        let (fixed, wild) = names.split_at(names.iter().take_while(|name| !is_pattern(name)).count());
        let folder = self.resolve(format!("/{}", fixed.join("/")), true);
        let made = self.changes().filter_map(|(change, _)| match change {
            Change::Create(path, _) => Some(Origin { on_disk: path.clone(), appears_at: path.clone() }),
            _ => None,
        });
        let mut found = BTreeSet::new();
        for Origin { on_disk, appears_at } in self.origins(&folder)?.into_iter().chain(made) {
            let Ok(inside) = appears_at.strip_prefix(&folder) else { continue };
            // How many names of the pattern the path to this origin uses up.
            let used = inside.iter().zip(wild).take_while(|(_, pattern)| **pattern != "**");
            let fits = |(name, pattern): (&std::ffi::OsStr, &&str)| {
                let name = name.to_string_lossy();
                matches(pattern, &name) && (pattern.starts_with('.') || !name.starts_with('.'))
            };
            if !used.clone().all(fits) {
                continue;
            }
            match &wild[used.count()..] {
                [] => found.extend([folder.iter().chain(inside.iter().take(wild.len())).collect()]),
                rest => {
                    let below = self.disk.glob(&format!("{}/{}", on_disk.display(), rest.join("/")))?;
                    found.extend(below.iter().filter_map(|path| rebase(path, &on_disk, &appears_at)));
                    found.extend((rest[0] == "**" && on_disk != appears_at).then_some(appears_at));
                }
            }
        }
        let is_wanted = |kind| !pattern.ends_with('/') || matches!(kind, FileKind::Folder | FileKind::Link);
        Some(found.into_iter().filter(|path| self.may_be(path, is_wanted)).collect())
    }
}
