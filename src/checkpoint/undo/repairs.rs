//! The part of an undo that goes through git, once the files are in place.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::apply;
use crate::checkpoint::git;
use crate::checkpoint::git_layout::GitPath;
use crate::checkpoint::node::{Change, Content};
use crate::checkpoint::store::Store;
use crate::model::record::Record;
use crate::model::{LeftAlone, Ref, Tip, UndoOutcome};
use crate::workspace::Git;

#[derive(Default)]
pub struct Repairs {
    /// Each `.git` folder that changed, with the seq of its last change.
    pub folders: BTreeMap<PathBuf, i64>,
    /// The indexes that have changed again since, and so are mended entry by entry.
    pub indexes: Vec<Change>,
    /// In place of packs that were too large, those of what no remote has.
    pub packs: Vec<(PathBuf, Content)>,
    /// The branches and stashes that come back with git's state, newest first.
    pub rewound: Vec<Tip>,
    /// Those that do not, as git has moved on. Each gets a branch or a stash again, if it needs one.
    pub former: Vec<Tip>,
}

impl Repairs {
    pub fn make(self, store: &Store, record: &Record, outcome: &mut UndoOutcome) {
        let mut left = Vec::new();
        let mut attempt = |what: String, done: Result<()>| {
            left.extend(done.err().map(|error| (what, LeftAlone::Failed(format!("{error:#}")))))
        };
        if outcome.has_restored_git {
            outcome.refs.extend(self.rewound.iter().rev().map(|tip| tip.of.clone()));
        }
        for (path, pack) in &self.packs {
            attempt(record.show(path), restore_pack(store, path, *pack));
        }
        for index in &self.indexes {
            attempt(
                record.show(&index.path),
                mend_index(store, index).map(|is_mended| outcome.has_restored_git |= is_mended),
            );
        }
        for (folder, seq) in &self.folders {
            attempt(record.show(folder), restore_pruned(store, folder, *seq, &self.former));
        }
        // Oldest first, as each stash that is stored goes on top.
        for tip in self.former.iter().rev().filter(|tip| is_gone(store, tip)) {
            attempt(
                tip.of.to_string(),
                git::revive(tip, &record.id, store.deadline).map(|of| outcome.refs.push(of)),
            );
        }
        outcome.left.extend(left);
        if !self.packs.is_empty() {
            let remark = "Git history that is also on a remote was too large to keep; `git fetch --refetch` gets it again.";
            outcome.remarks.push(remark.into());
        }
    }
}

/// Whether nothing leads to the commit, or the branch's name is free.
fn is_gone(store: &Store, tip: &Tip) -> bool {
    let is_free = |name| {
        Git::new(&tip.repository, store.deadline)
            .run(&["show-ref", "--verify", &format!("refs/heads/{name}")])
            .is_err()
    };
    git::is_stranded(tip, store.deadline) || matches!(&tip.of, Ref::Branch(name) if is_free(name))
}

fn restore_pack(store: &Store, path: &Path, pack: Content) -> Result<()> {
    let Some(git_path) = GitPath::of(path) else { return Ok(()) };
    Git::new(&git_path.repository(), store.deadline)
        .input(store.read(pack)?)
        .run(&["index-pack", "--stdin"])?;
    Ok(())
}

/// Takes back each entry that the call changed and that is still as it left it. Returns whether there was one.
fn mend_index(store: &Store, change: &Change) -> Result<bool> {
    let Some(index) = GitPath::of(&change.path) else { return Ok(false) };
    let git = Git::new(&index.repository(), store.deadline).index(&change.path);
    let (before, after) = (git::staged(store, &git, change.before)?, git::staged(store, &git, change.after)?);
    let now = git::staged_in(&git)?;
    let mut paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    paths.retain(|path| before.get(*path) != after.get(*path) && now.get(*path) == after.get(*path));
    let mut input = Vec::new();
    for &path in &paths {
        let [old, new] =
            [&before, &after].map(|index| index.get(path).map(Vec::as_slice).unwrap_or_default());
        // Mode 0 removes all of the path's stages. The id beside it is not read, but must be well formed.
        let id = old.max(new).split(|&byte| byte == b' ').nth(1).unwrap_or_default();
        input.extend([b"0 ", id, b"\t", path, old].concat());
    }
    if !paths.is_empty() {
        git.input(input).run(&["update-index", "-z", "--index-info"])?;
    }
    Ok(!paths.is_empty())
}

/// If git has pruned objects since that are needed again, puts back all that have gone since.
fn restore_pruned(store: &Store, folder: &Path, seq: i64, tips: &[Tip]) -> Result<()> {
    let repository = folder.parent().unwrap_or(folder);
    let changed = store.changed_since(&folder.join("objects"), seq)?.into_iter();
    let pruned = changed.filter_map(|(path, was)| Some((path, was.filter(|was| was.kept_file().is_some())?)));
    let pruned: Vec<_> = pruned.filter(|(path, _)| !path.exists()).collect();
    let mut check = vec!["rev-list", "--quiet", "--objects", "--all", "--reflog", "--indexed-objects"];
    check.extend(tips.iter().filter(|tip| tip.repository == repository).map(|tip| tip.commit.as_str()));
    if pruned.is_empty() || Git::new(repository, store.deadline).run(&check).is_ok() {
        return Ok(());
    }
    pruned.iter().try_for_each(|(path, node)| apply::write(store, path, node, true))
}
