//! Reads one file into the store, or says why it cannot be kept.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use rustix::fs::{Mode, OFlags, Stat};

use super::git_layout::{GitPath, Role};
use super::node::{Content, Gap, Kind, Node, Stamp};
use super::store::{Known, Store};
use super::{database, git};

/// A file over this size must leave a quarter of the store free, for small files and for history.
const LARGE: u64 = 1 << 20;
/// Above this size, hashing a file first is cheaper than finding that each of its chunks is known.
const WORTH_HASHING_FIRST: u64 = 64 << 10;

pub struct Capture<'a> {
    store: &'a Store,
    /// Making room has been tried, and has not helped.
    is_full: bool,
}

impl<'a> Capture<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, is_full: false }
    }

    /// What is at `path` now, with its content stored. `known` is what was there before.
    pub fn file(&mut self, path: &Path, known: Option<Known>) -> Result<Option<Known>> {
        let read_at = SystemTime::now();
        let Ok(stat) = rustix::fs::lstat(path) else { return Ok(None) };
        let Some(node) = Node::of(&stat) else { return Ok(None) };
        if node.is_folder() || known.is_some_and(|known| known.stamp == Some(Stamp::of(&stat))) {
            // It has only just become a folder, or another hook was first.
            return Ok(known);
        }
        let was = known.map(|known| known.node);
        let (content, gap) = match self.content(path, &node, was)? {
            Ok(content) => (Some(content), None),
            Err(Gap::Unreadable) if fs::symlink_metadata(path).is_err() => return Ok(None),
            Err(Gap::TooLarge) => (self.unpushed(path, &node, was)?, Some(Gap::TooLarge)),
            Err(gap) => (None, Some(gap)),
        };
        // A file that was written to meanwhile has another stamp by now, so it will be read again.
        let stamp = Stamp::if_settled(&stat, read_at);
        let is_volatile = known.is_some_and(|known| known.is_volatile) || is_volatile(path, &stat);
        Ok(Some(Known { node: Node { content, gap, ..node }, stamp, is_volatile }))
    }

    fn content(&mut self, path: &Path, node: &Node, was: Option<Node>) -> Result<Result<Content, Gap>> {
        if node.kind == Kind::Link {
            let Ok(target) = fs::read_link(path) else { return Ok(Err(Gap::Unreadable)) };
            return self.store.put_bytes(target.as_os_str().as_bytes()).map(Ok);
        }
        if node.size > self.store.limits.per_call {
            return Ok(Err(Gap::TooLarge));
        }
        // It may have become a pipe or a symlink since it was looked at.
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let Ok(mut file) = rustix::fs::open(path, flags, Mode::empty()).map(File::from) else {
            return Ok(Err(Gap::Unreadable));
        };
        let had_no_room = was.is_some_and(|was| was.gap == Some(Gap::NoRoom));
        let is_edit =
            was.is_some_and(|was| was.kept_file().is_some() && was.size.abs_diff(node.size) < LARGE);
        if node.size > WORTH_HASHING_FIRST && !had_no_room {
            if let Ok(Some(content)) = self.store.identify(&mut file) {
                return Ok(Ok(content));
            }
            file.rewind()?;
        }
        // Most of an edited file is in the store already.
        if !self.has_room(if is_edit { 0 } else { node.size }, !had_no_room)? {
            return Ok(Err(Gap::NoRoom));
        }
        Ok(self.store.put(file.take(self.store.limits.per_call))?.map_err(|_| Gap::Unreadable))
    }

    fn has_room(&mut self, bytes: u64, may_evict: bool) -> Result<bool> {
        let total = self.store.limits.total;
        let wanted = if bytes > LARGE { bytes + total / 4 } else { bytes };
        let fits = || anyhow::Ok(self.store.size()? + wanted <= total.saturating_add(self.store.overdraft));
        if fits()? {
            return Ok(true);
        }
        if !may_evict || self.is_full || wanted > total / 4 * 3 {
            return Ok(false);
        }
        self.store.make_room(wanted)?;
        self.is_full = !fits()?;
        Ok(!self.is_full)
    }

    /// In place of a pack that is too large, one of the commits that no remote has.
    fn unpushed(&self, path: &Path, node: &Node, was: Option<Node>) -> Result<Option<Content>> {
        let Some(git_path) = GitPath::of(path).filter(GitPath::is_pack) else { return Ok(None) };
        if let Some(was) = was.filter(|was| was.gap.is_some() && was.is_same_file(node)) {
            return Ok(was.content);
        }
        let pack =
            git::pack_unpushed(&git_path.repository(), self.store.deadline, self.store.limits.per_call);
        pack.map(|pack| self.store.put_bytes(&pack)).transpose()
    }
}

/// What is never kept, as bringing it back could only do harm.
pub fn is_transient(path: &Path) -> bool {
    database::is_shared_memory(path) || GitPath::of(path).is_some_and(|git| git.is_transient())
}

/// Writes through `mmap`, as databases make, raise no event, and nor do writes through another hard link.
fn is_volatile(path: &Path, stat: &Stat) -> bool {
    let is_object = || GitPath::of(path).is_some_and(|git| git.role() == Role::Cache);
    database::is_named_as_one(path) || (stat.st_nlink > 1 && !is_object())
}
