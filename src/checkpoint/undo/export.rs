//! `undo --to`: writes files as they were before into another folder, and leaves the project alone.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::databases;
use super::plan::Plan;
use super::selection::{Options, changes_of};
use crate::checkpoint::database::{self, Version};
use crate::checkpoint::git;
use crate::checkpoint::git_layout::GitPath;
use crate::checkpoint::node::{Node, is_same};
use crate::checkpoint::store::{Store, StoredEntry};
use crate::model::record::Record;
use crate::model::{LeftAlone, UndoOutcome};

/// Files of the project keep their place under `folder`, and others their whole path.
pub fn export(
    store: &Store,
    entries: &[StoredEntry],
    folder: &Path,
    options: &Options,
) -> Result<UndoOutcome> {
    let Some(newest) = entries.first().map(|entry| &entry.record) else { return Ok(UndoOutcome::default()) };
    let changes = changes_of(store, entries, options.paths)?;
    let mut versions: BTreeMap<PathBuf, Option<Node>> = BTreeMap::new();
    let deleted: HashSet<&Path> =
        changes.iter().filter(|change| change.after.is_none()).map(|change| &*change.path).collect();
    let first = git::span(&changes).0;
    for change in &changes {
        // A few of git's files are of no use without the rest.
        let is_whole = |git: GitPath| deleted.contains(git.top);
        if let Some(path) = databases::named(&change.path) {
            versions.extend(database::files(&path).into_iter().zip(Version::before(store, &path, first)?.0));
        } else if GitPath::of(&change.path).is_none_or(is_whole) {
            versions.entry(change.path.clone()).or_insert(change.before);
        }
    }

    let folder = fs::create_dir_all(folder)
        .and_then(|()| folder.canonicalize())
        .with_context(|| format!("cannot create {}", folder.display()))?;
    let there = Record { project: folder.as_path().into(), ..Record::default() };
    let mut plan = Plan::new(store, &there, options.force);
    for (path, node) in versions.into_iter().filter_map(|(path, node)| Some((path, node?))) {
        let inside = path.strip_prefix(&*newest.project).or(path.strip_prefix("/")).unwrap_or(&path);
        let copy: PathBuf = folder.join(inside).components().collect();
        let found = rustix::fs::lstat(&copy).ok().and_then(|stat| Node::of(&stat));
        let identify = |found: Node| Node {
            content: fs::File::open(&copy).ok().and_then(|file| store.identify(file).ok()?),
            ..found
        };
        match found.map(identify) {
            Some(found) if found.is_folder() && node.is_folder() || is_same(Some(found), Some(node)) => {}
            Some(_) => plan.leave(
                &copy,
                LeftAlone::Failed("something else is there already; choose an empty folder".into()),
            ),
            None => plan.set(&copy, None, Some(node), false),
        }
    }
    Ok(plan.apply(options.progress.unwrap_or(&|_, _| {})))
}
