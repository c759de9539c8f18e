//! Compares the disk with the latest checkpoint, and records each difference.
//!
//! Most paths cost one `fstatat`: a file whose stamp is unchanged is not read, and a folder whose stamp
//! is unchanged is not listed. Only a difference takes the store's lock, and is then looked at afresh,
//! so that two hooks in one tree never record their findings out of order.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use rustix::fs::{AtFlags, Mode, OFlags, Stat};
use rustix::io::Errno;

use super::capture::{self, Capture};
use super::database;
use super::node::{Gap, Node, Stamp};
use super::recorder::Recorder;
use super::store::{Known, Listed, Store};
use crate::workspace;

/// How often to read a database and its journal again, when it is written to between the two.
const DATABASE_ATTEMPTS: usize = 3;

/// How far into a folder to look.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Depth {
    Itself,
    /// Its files, and those of its folders that have changed.
    Changed,
    All,
}

pub struct Scan<'a> {
    store: &'a Store,
    recorder: Recorder<'a>,
    capture: Capture<'a>,
    /// holdpoint's own state, which may lie in a project.
    state: PathBuf,
    /// How long to spend on paths that are being seen for the first time. The rest are left for a later scan.
    first_sight_budget: Option<Duration>,
    /// When the first of them was reached, which may take a while in itself.
    first_sight_since: Option<Instant>,
    /// Something was left for a later scan.
    pub is_partial: bool,
    pub paths_seen: usize,
}

impl<'a> Scan<'a> {
    pub fn new(store: &'a Store, project: &'a Path) -> Self {
        let state = store.paths.state.canonicalize().unwrap_or_else(|_| store.paths.state.clone());
        let (recorder, capture) = (Recorder::new(store, project), Capture::new(store));
        Self {
            store,
            recorder,
            capture,
            state,
            first_sight_budget: None,
            first_sight_since: None,
            is_partial: false,
            paths_seen: 0,
        }
    }

    /// Looks at one path. It is taken to be new if an earlier checkpoint would have seen it.
    pub fn path(&mut self, path: &Path, depth: Depth) -> Result<()> {
        let parent = path.parent().map(|parent| self.store.node(parent)).transpose()?.flatten();
        let is_news = parent.is_some_and(is_listed) || self.recorder.has_looked_at(path)?;
        self.visit(path, depth, is_news, false)
    }

    /// Looks at a project, which is kept whatever its name or its files say of it.
    pub fn root(&mut self, root: &Path, depth: Depth, is_news: bool) -> Result<()> {
        self.visit(root, depth, is_news, true)
    }

    /// Keeps a file from now on, though it is in a folder that is left out.
    pub fn pin(&mut self, path: &Path) -> Result<()> {
        self.path(path, Depth::Itself)?;
        self.recorder.lock()?;
        let known = self.store.known(path)?;
        self.recorder.record(path, known, known.map(|known| Known { is_volatile: true, ..known }), false)
    }

    pub fn limit_first_sight(&mut self, budget: Option<Duration>) {
        (self.first_sight_budget, self.first_sight_since) = (budget, None);
    }

    /// Takes the store's write lock.
    pub fn lock(&mut self) -> Result<()> {
        self.recorder.lock()
    }

    fn visit(&mut self, path: &Path, depth: Depth, is_news: bool, is_root: bool) -> Result<()> {
        if path.starts_with(&self.state) || capture::is_transient(path) {
            return Ok(());
        }
        self.store.let_others_in()?;
        let (known, read_at) = (self.store.known(path)?, SystemTime::now());
        let budget = self.first_sight_budget.filter(|_| known.is_none() && !is_news);
        let is_spent = budget
            .is_some_and(|budget| self.first_sight_since.get_or_insert_with(Instant::now).elapsed() > budget);
        if is_spent || Instant::now() >= self.store.deadline {
            self.is_partial = true;
            return Ok(());
        }
        match rustix::fs::lstat(path) {
            Ok(stat) => match Node::of(&stat).filter(Node::is_folder) {
                Some(node) => {
                    self.folder(path, Folder { stat, node, read_at, known, is_root }, depth, is_news)
                }
                None if known.is_some_and(|known| known.stamp == Some(Stamp::of(&stat))) => Ok(()),
                None => self.file(path, is_news),
            },
            Err(Errno::NOENT | Errno::NOTDIR) if known.is_some() => self.file(path, is_news),
            // What cannot be seen has not been seen to go.
            Err(_) => Ok(()),
        }
    }

    /// Records what is now at `path`, if that is a file, a symlink or nothing.
    fn file(&mut self, path: &Path, is_news: bool) -> Result<()> {
        self.record_file(path, is_news)?;
        // A journal fits only the database as it was at that moment.
        let Some(database) = database::of_journal(path) else { return Ok(()) };
        for _ in 0..DATABASE_ATTEMPTS {
            if self.store.known(&database)?.is_none() || !self.record_file(&database, is_news)? {
                break;
            }
            self.record_file(path, is_news)?;
        }
        Ok(())
    }

    /// Returns whether the content has changed.
    fn record_file(&mut self, path: &Path, is_news: bool) -> Result<bool> {
        self.recorder.lock()?;
        let known = self.store.known(path)?;
        let now = self.capture.file(path, known)?;
        self.recorder.record(path, known, now, is_news)?;
        Ok(known.map(|known| known.node.content) != now.map(|now| now.node.content))
    }

    fn folder(&mut self, path: &Path, folder: Folder, depth: Depth, is_news: bool) -> Result<()> {
        let Folder { stat, node, read_at, known, is_root } = folder;
        let was = known.map(|known| known.node).filter(Node::is_folder);
        let was_listed = was.is_some_and(is_listed);
        if depth == Depth::Itself {
            let gap = was.map_or(Some(Gap::Unlisted), |was| was.gap);
            return self.record_folder(path, known, Node { gap, ..node }, None, is_news);
        }
        let is_unchanged = was_listed && known.is_some_and(|known| known.stamp == Some(Stamp::of(&stat)));
        if !is_root && self.can_leave_out(path, was_listed, is_unchanged)? {
            self.record_folder(path, known, Node { gap: Some(Gap::Regenerable), ..node }, None, is_news)?;
            if was_listed {
                self.store.forget_under(path)?;
            }
            return self
                .store
                .volatile_under(path)?
                .iter()
                .try_for_each(|file| self.path(file, Depth::Itself));
        }
        if is_unchanged {
            return self.children(path, None, depth, true);
        }
        let names = match names_in(path) {
            Ok(names) => names,
            Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => return self.file(path, is_news),
            Err(_) => {
                return self.record_folder(
                    path,
                    known,
                    Node { gap: Some(Gap::Unreadable), ..node },
                    None,
                    is_news,
                );
            }
        };
        // The stamp comes last, so that a scan that is cut short leaves the folder to be listed again.
        let holds_news = was_listed || (was.is_none() && (is_news || known.is_some()));
        if !was_listed {
            let gap = (!holds_news).then_some(Gap::Unlisted);
            self.record_folder(path, known, Node { gap, ..node }, None, is_news)?;
        }
        let was_partial = std::mem::take(&mut self.is_partial);
        self.children(path, Some(names), if was_listed { depth } else { Depth::All }, holds_news)?;
        if !self.is_partial {
            let known = self.store.known(path)?;
            self.record_folder(path, known, node, Stamp::if_settled(&stat, read_at), is_news)?;
        }
        self.is_partial |= was_partial;
        Ok(())
    }

    /// A folder whose files are being kept stays kept when a marker turns up in it, unless git ignores it.
    fn can_leave_out(&self, path: &Path, was_listed: bool, is_unchanged: bool) -> Result<bool> {
        // A marker cannot have come without changing the folder.
        let is_regenerable =
            if is_unchanged { workspace::is_named_as_output } else { workspace::is_regenerable };
        Ok(is_regenerable(path) && (!was_listed || self.store.is_empty(path)? || workspace::is_ignored(path)))
    }

    fn record_folder(
        &mut self,
        path: &Path,
        seen: Option<Known>,
        node: Node,
        stamp: Option<Stamp>,
        is_news: bool,
    ) -> Result<()> {
        let now = Some(Known { node, stamp, is_volatile: false });
        if seen == now {
            return Ok(());
        }
        self.recorder.lock()?;
        // Another hook may have recorded its removal while this one waited for the lock.
        if !fs::symlink_metadata(path).is_ok_and(|found| found.is_dir()) {
            return self.file(path, is_news);
        }
        let known = self.store.known(path)?;
        self.recorder.record(path, known, now, is_news)
    }

    /// Visits what is known to be in `folder`, and what `names` has besides.
    fn children(
        &mut self,
        folder: &Path,
        names: Option<BTreeSet<OsString>>,
        depth: Depth,
        is_news: bool,
    ) -> Result<()> {
        let (mut new, mut due) = (names.unwrap_or_default(), Vec::new());
        let mut unchanged = vec![folder.to_owned()];
        // This loop is nearly all of a scan that finds nothing, so it allocates nothing for a file.
        while let Some(current) = unchanged.pop() {
            let (is_top, mut seen) = (current.as_os_str() == folder.as_os_str(), 0);
            let handle = rustix::fs::open(
                &current,
                OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC,
                Mode::empty(),
            );
            self.store.visit_listing(&current, |Listed { name, stamp, descend }| {
                let stat = handle
                    .as_ref()
                    .ok()
                    .and_then(|handle| rustix::fs::statat(handle, name, AtFlags::SYMLINK_NOFOLLOW).ok());
                seen += 1;
                if is_top {
                    new.remove(name);
                }
                if stamp.is_none() || stamp != stat.as_ref().map(Stamp::of) {
                    due.push((current.join(name), is_news || !is_top));
                } else if descend && depth == Depth::All {
                    let inside = current.join(name);
                    // A manifest or an ignore rule may have come since.
                    if workspace::is_named_as_output(&inside) {
                        due.push((inside, true))
                    } else {
                        unchanged.push(inside)
                    }
                }
            })?;
            self.paths_seen += seen;
        }
        self.paths_seen += new.len();
        let new = new.into_iter().map(|name| (folder.join(name), is_news));
        due.into_iter().chain(new).try_for_each(|(path, is_news)| self.visit(&path, depth, is_news, false))
    }
}

/// A folder as it was found.
struct Folder {
    stat: Stat,
    node: Node,
    read_at: SystemTime,
    known: Option<Known>,
    is_root: bool,
}

/// Whether all that was in the folder is known, so that anything else in it is new.
pub fn is_listed(node: Node) -> bool {
    node.is_folder() && node.gap.is_none()
}

fn names_in(folder: &Path) -> Result<BTreeSet<OsString>, ErrorKind> {
    let names =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    names.map_err(|error| error.kind())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Paths;
    use crate::state::config::UndoLimits;

    #[test]
    fn a_first_checkpoint_in_short_steps_gets_through_and_records_no_change() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let (root, paths) =
            (top.join("shop"), Paths { home: None, config: top.join("c"), state: top.join("state") });
        for number in 0..300 {
            fs::create_dir_all(root.join((number / 10).to_string())).unwrap();
            fs::write(root.join(format!("{}/{number}", number / 10)), "").unwrap();
        }
        let store =
            Store::open(&paths, UndoLimits::default(), Instant::now() + Duration::from_hours(1)).unwrap();
        let step = |_| {
            let mut scan = Scan::new(&store, &root);
            // Less than it takes to get past the paths that are known already.
            scan.limit_first_sight(Some(Duration::from_micros(200)));
            store.transaction(|| scan.root(&root, Depth::All, false)).unwrap();
            !scan.is_partial
        };
        assert!((0..2000).any(step));
        assert_eq!(store.nodes_under(&root).unwrap().len(), 330);
        assert!(store.changed_since(&root, 0).unwrap().is_empty());
    }
}
