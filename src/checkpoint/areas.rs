//! Taking a checkpoint: which areas it has, and the cheapest way to bring each up to date.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::node::Gap;
use super::scan::{self, Depth, Scan};
use super::store::{Store, Tree};
use super::watch::{News, Question};
use crate::model::record::{Area, Extent};
use crate::platform::without_private;
use crate::state::config::Config;
use crate::state::{Paths, files};
use crate::workspace::{self, Git, Repository};

/// From this many paths on, asking the daemon what has changed is cheaper than a scan.
const LARGE_TREE: usize = 500;
/// How long a first checkpoint may hold up the agent before the rest is left to the daemon. Longer in a
/// debug build, so that a test on a busy machine sees what it would on an idle one.
const FIRST_CHECKPOINT: Duration = Duration::from_secs(if cfg!(debug_assertions) { 15 } else { 1 });
/// A tiny file takes as long to keep as this many bytes of a large one.
const COST_OF_A_FILE: u64 = 4096;
/// The most paths that are looked at one by one, because git has named them.
const MOST_BY_NAME: usize = 1000;
/// What a git folder has besides its objects.
const GIT_STATE: [&str; 6] = ["HEAD", "index", "config", "packed-refs", "refs", "logs"];

/// Asks the daemon what has changed in a large tree. `None` means that it cannot say.
pub type Watcher<'a> = &'a dyn Fn(&Question) -> Option<News>;

/// How long a tree's first checkpoint may take.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Urgency {
    /// Nothing is about to write, so the daemon can finish it.
    Idle,
    /// A call is about to run, and waits for what git could not restore.
    BeforeCall,
    /// This is the daemon, finishing it.
    Background,
}

/// The trees of a project: its folder, and for a linked worktree the git folder too. None for a folder
/// that holds everything, as home does.
pub fn of_project(root: &Path, home: Option<&Path>) -> Vec<Area> {
    if is_too_wide(root, home) {
        return Vec::new();
    }
    let git = Repository { root: root.to_owned() }.common_folder().filter(|git| !git.starts_with(root));
    [root].into_iter().chain(git.as_deref()).map(|path| Area::new(path, Extent::Tree)).collect()
}

/// The area for a path that a call is expected to touch, outside any tree. It starts at the first folder on
/// the way that is yet to be made. A folder with more than `limit` bytes in it is too large to look into.
pub fn of_path(path: &Path, limit: u64) -> Area {
    let missing = path.ancestors().take_while(|above| above.symlink_metadata().is_err()).last();
    let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
    Area::new(
        missing.unwrap_or(path),
        if is_folder && !fits(path, limit) { Extent::Itself } else { Extent::Whole },
    )
}

fn fits(folder: &Path, limit: u64) -> bool {
    let (mut open, mut size) = (vec![folder.to_owned()], 0);
    while let Some(folder) = open.pop().filter(|_| size <= limit) {
        for (path, found) in
            files::children(&folder).filter_map(|path| Some((path.clone(), path.symlink_metadata().ok()?)))
        {
            size += found.len().max(COST_OF_A_FILE);
            open.extend((found.is_dir() && !workspace::is_regenerable(&path)).then_some(path));
        }
    }
    size <= limit
}

/// Goes on with a tree's first checkpoint until it is complete. This is for the daemon.
pub fn finish_first(paths: &Paths, root: &Path) -> Result<()> {
    let store = Store::open(paths, Config::load(paths)?.undo, Instant::now() + Duration::from_hours(1))?;
    checkpoint(&store, root, &[Area::new(root, Extent::Tree)], Urgency::Background, &|_| None).map(drop)
}

pub fn is_too_wide(folder: &Path, home: Option<&Path>) -> bool {
    let plain = without_private(folder);
    let is_shared =
        ["/tmp", "/var/tmp", "/private"].iter().any(|shared| Path::new(shared).starts_with(&plain));
    is_shared || home.is_some_and(|home| home.starts_with(folder))
}

/// Brings the areas up to date. Returns whether there was time to record every change.
pub fn checkpoint(
    store: &Store,
    project: &Path,
    areas: &[Area],
    urgency: Urgency,
    watcher: Watcher,
) -> Result<bool> {
    store.transaction(|| {
        let mut scan = Scan::new(store, project);
        for area in areas {
            match area.extent {
                Extent::Tree => tree(store, &mut scan, &area.path, urgency, watcher)?,
                Extent::Whole => scan.path(&area.path, Depth::All)?,
                Extent::Itself => scan.path(&area.path, Depth::Itself)?,
            }
        }
        Ok(!scan.is_partial)
    })
}

fn tree(store: &Store, scan: &mut Scan, root: &Path, urgency: Urgency, watcher: Watcher) -> Result<()> {
    let was = store.tree(root)?.unwrap_or_default();
    let limits = [store.limits.per_call, store.limits.total];
    let mut now = Tree { used: Store::today(), limits, ..was.clone() };
    // Once a day, and when the limits change, all is scanned and what was not kept is tried again.
    let is_thorough = (now.used, now.limits) != (was.used, was.limits);
    if is_thorough && was.is_complete {
        scan.lock()?;
        store.distrust_gaps(root)?;
        now.cursor = None;
    }
    let ask = |cursor, finish| watcher(&Question { root: root.into(), cursor, finish });
    // Asked first, so that whatever changes during a scan is in the next answer.
    let news = (was.is_large && was.is_complete).then(|| ask(now.cursor, false)).flatten();
    let (was_partial, seen) = (std::mem::take(&mut scan.is_partial), scan.paths_seen);
    if let Some(changed) = news.as_ref().and_then(|news| news.changed.as_ref()) {
        for (folder, is_deep) in changed {
            look_at_folder(store, scan, root, folder, if *is_deep { Depth::All } else { Depth::Changed })?;
        }
        store.volatile_under(root)?.iter().try_for_each(|file| scan.path(file, Depth::Itself))?;
    } else {
        let is_git = root.ends_with(".git") || root.join(".git").exists();
        let can_wait =
            was.is_complete || urgency == Urgency::Background || (urgency == Urgency::BeforeCall && !is_git);
        let budget = if was.is_large { FIRST_CHECKPOINT / 10 } else { FIRST_CHECKPOINT };
        scan.limit_first_sight((!can_wait).then_some(budget));
        scan.root(root, Depth::All, was.is_complete)?;
        scan.limit_first_sight(None);
        now.is_complete |= !scan.is_partial;
        now.is_large = scan.is_partial || scan.paths_seen - seen >= LARGE_TREE;
        if now.is_complete && (is_thorough || !was.is_complete) {
            keep_tracked_output(store, scan, root)?;
        }
        if !now.is_complete && !can_wait {
            scan.is_partial = false;
            if urgency == Urgency::BeforeCall {
                keep_what_git_cannot(store, scan, root)?;
            }
        }
    }
    if let Some(news) = news.filter(|_| !scan.is_partial) {
        now.cursor = Some(news.cursor);
    }
    scan.is_partial |= was_partial;
    if now != was {
        scan.lock()?;
        store.set_tree(root, &now)?;
    }
    if !now.is_complete && urgency != Urgency::Background {
        ask(None, true);
    }
    Ok(())
}

/// Looks at a folder that the watcher names, unless it lies in one that is not being kept.
fn look_at_folder(store: &Store, scan: &mut Scan, root: &Path, folder: &Path, depth: Depth) -> Result<()> {
    if folder == root {
        return scan.root(root, depth, true);
    }
    let parent = folder.parent().map(|parent| store.node(parent)).transpose()?.flatten();
    if parent.is_some_and(scan::is_listed) { scan.path(folder, depth) } else { Ok(()) }
}

/// Keeps the files that git tracks in folders that are left out, such as a script among the output in `build`.
fn keep_tracked_output(store: &Store, scan: &mut Scan, root: &Path) -> Result<()> {
    let gaps = store.gaps_under(root)?;
    let left_out: Vec<&PathBuf> =
        gaps.iter().filter(|(_, node)| node.gap == Some(Gap::Regenerable)).map(|(path, _)| path).collect();
    if left_out.is_empty() {
        return Ok(());
    }
    let listing = Git::new(root, store.deadline)
        .run(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"])
        .unwrap_or_default();
    let tracked = listing.split(|&byte| byte == 0).map(|name| root.join(OsStr::from_bytes(name)));
    let inside = tracked.filter(|file| left_out.iter().any(|folder| file.starts_with(folder)));
    inside.take(MOST_BY_NAME).try_for_each(|file| scan.pin(&file))
}

/// Keeps the changed, untracked and ignored files, and git's refs and unpushed commits, ahead of the rest of the tree.
fn keep_what_git_cannot(store: &Store, scan: &mut Scan, root: &Path) -> Result<()> {
    let git_folder = if root.ends_with(".git") { root.to_owned() } else { root.join(".git") };
    let mut paths: Vec<PathBuf> = GIT_STATE.iter().map(|name| git_folder.join(name)).collect();
    let unpushed =
        ["rev-list", "--objects", "--no-object-names", "--max-count=100", "--all", "--not", "--remotes"];
    let unpushed = Git::new(root, store.deadline).text(&unpushed).unwrap_or_default();
    let loose = unpushed.lines().filter_map(|id| id.split_at_checked(2)).take(MOST_BY_NAME);
    paths.extend(loose.map(|(folder, name)| git_folder.join("objects").join(folder).join(name)));
    if git_folder != root {
        let status =
            ["status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--ignore-submodules=all"];
        let Ok(listing) = Git::new(root, store.deadline).run(&status) else {
            return scan.root(root, Depth::All, false);
        };
        let names = listing.split(|&byte| byte == 0).filter_map(|line| line.get("XY ".len()..));
        paths.extend(names.map(|name| root.join(OsStr::from_bytes(name)).components().collect()));
    }
    for path in paths {
        // A later scan finds its way to the path through these.
        let above: Vec<&Path> =
            path.ancestors().skip(1).take_while(|above| above.starts_with(root)).collect();
        above.iter().rev().try_for_each(|folder| scan.path(folder, Depth::Itself))?;
        scan.path(&path, Depth::All)?;
    }
    Ok(())
}
