//! Plans the undo of what changed inside `.git` folders.
//!
//! If git's state is still as the call left it, it goes back exactly, file for file. If there has been a
//! commit, a pull or a switch since, no branch is moved: commits that the call stranded get a branch or a
//! stash again. Objects are only ever added.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::apply;
use super::outcome::{Outcome, Reason};
use super::plan::Plan;
use crate::checkpoint::git;
use crate::checkpoint::git_layout::{GitPath, Role};
use crate::checkpoint::node::{Change, Claim, Gap, Node, is_same};
use crate::checkpoint::store::Store;
use crate::model::record::Record;
use crate::model::{Ref, Tip};
use crate::workspace::Git;

/// What is left to do through git, once the files are in place.
#[derive(Default)]
pub struct Repositories {
    /// Each `.git` folder that changed, with the seq of its last change.
    folders: BTreeMap<PathBuf, i64>,
    /// The indexes that have changed again since, and so are mended entry by entry.
    indexes: Vec<Change>,
    /// In place of packs that were too large, those of what no remote has.
    packs: Vec<(PathBuf, Node)>,
    /// The branches and stashes that come back with git's state.
    rewound: Vec<Tip>,
    /// Those that do not, as git has moved on.
    former: Vec<Tip>,
}

/// Plans for the paths among `rest` that are git's own, and returns the others.
pub fn plan<'c>(
    plan: &mut Plan,
    all: &[Change],
    rest: Vec<&'c [Change]>,
) -> Result<(Vec<&'c [Change]>, Repositories)> {
    let (mut by_folder, mut others) = (BTreeMap::<&Path, Vec<_>>::new(), Vec::new());
    for steps in rest {
        match GitPath::of(&steps[0].path) {
            Some(git) => by_folder.entry(git.top).or_default().push((git.role(), steps)),
            None => others.push(steps),
        }
    }
    let mut repositories = Repositories::default();
    for (top, paths) in by_folder {
        let is_new =
            all.iter().find(|change| change.path == top).is_some_and(|change| change.before.is_none());
        others.extend(repositories.plan_one(plan, top, is_new, &paths)?);
    }
    Ok((others, repositories))
}

impl Repositories {
    /// Returns the settings, which are merged like any files.
    fn plan_one<'c>(
        &mut self,
        plan: &mut Plan,
        top: &Path,
        is_new: bool,
        paths: &[(Role, &'c [Change])],
    ) -> Result<Vec<&'c [Change]>> {
        let store = plan.store;
        let of_role = |wanted| paths.iter().filter(move |(role, _)| *role == wanted).map(|(_, steps)| *steps);
        let mut can_rewind = true;
        for steps in of_role(Role::State).filter(|steps| !steps[0].is_of_folder()) {
            let now = store.node(&steps[0].path)?;
            let is_untouched = steps.len() == 1 && is_same(now, steps[0].after);
            // Another agent's commit in another worktree must not be taken for this call's.
            can_rewind &= is_same(now, steps[0].before)
                || (is_untouched && (steps[0].claim == Claim::Sole || now.is_none()));
        }
        if is_new && !can_rewind {
            plan.leave(
                top,
                Reason::Failed("it has been used since; remove it yourself if it is not wanted".into()),
            );
            return Ok(Vec::new());
        }
        let changes: Vec<Change> = paths.iter().flat_map(|(_, steps)| steps.iter().cloned()).collect();
        let former: Vec<Tip> = git::former_tips(store, &changes)?.into_iter().map(|(tip, _)| tip).collect();
        let has_moved_head = former.iter().any(|tip| matches!(tip.of, Ref::Branch(_)))
            || changes
                .iter()
                .any(|change| GitPath::of(&change.path).is_some_and(|git| git.inside == Path::new("HEAD")));
        // An index makes sense only beside the `HEAD` that it had.
        let can_unstage = can_rewind || !has_moved_head;
        if !can_unstage {
            plan.outcome
                .remarks
                .push("git has moved on since, so HEAD, the branches and the index stay as they are.".into());
        }
        if can_rewind { &mut self.rewound } else { &mut self.former }.extend(former);
        self.folders.insert(top.to_owned(), git::span(&changes).1);
        for &(role, steps) in paths {
            let (Change { path, before, .. }, last) = (&steps[0], &steps[steps.len() - 1]);
            let now = store.node(path)?;
            match role {
                _ if is_new => plan.set(path, now, None, false),
                Role::Cache if now.is_some() => {}
                Role::Cache => match before
                    .filter(|before| before.gap == Some(Gap::TooLarge) && before.content.is_some())
                {
                    Some(pack) => self.packs.push((path.clone(), pack)),
                    None => plan.set(path, now, *before, false),
                },
                Role::State if can_rewind => plan.set(path, now, *before, false),
                Role::Index
                    if can_rewind
                        && steps.len() == 1
                        && last.claim <= Claim::Likely
                        && is_same(now, last.after) =>
                {
                    plan.set(path, now, *before, false);
                }
                Role::Index if can_rewind && now.is_none() => plan.set(path, now, *before, false),
                Role::Index if can_unstage && last.claim <= Claim::Likely => {
                    self.indexes.extend(steps.iter().rev().cloned())
                }
                Role::State | Role::Index | Role::Settings => {}
            }
        }
        Ok(of_role(Role::Settings).filter(|_| !is_new).collect())
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.folders.keys().cloned()
    }

    /// `stranded` are the tips that the entries themselves list as lost.
    pub fn finish<'t>(
        self,
        store: &Store,
        record: &Record,
        stranded: impl Iterator<Item = &'t Tip>,
        outcome: &mut Outcome,
    ) {
        let mut fail = |what: String, error: anyhow::Error| {
            outcome.left.push((what, Reason::Failed(format!("{error:#}"))))
        };
        let stranded: Vec<&Tip> = stranded.collect();
        for (path, pack) in &self.packs {
            restore_pack(store, path, pack).unwrap_or_else(|error| fail(record.show(path), error));
        }
        let mut has_restored_git = false;
        for index in &self.indexes {
            match mend_index(store, index) {
                Ok(is_mended) => has_restored_git |= is_mended,
                Err(error) => fail(record.show(&index.path), error),
            }
        }
        for (folder, seq) in &self.folders {
            restore_pruned(store, folder, *seq, &stranded)
                .unwrap_or_else(|error| fail(record.show(folder), error));
        }
        let mut refs = Vec::new();
        let deleted =
            self.former.iter().filter(|tip| !stranded.contains(tip) && is_deleted_branch(store, tip));
        // Oldest first, as each stash that is stored goes on top.
        for tip in
            stranded.iter().rev().copied().filter(|tip| git::is_stranded(tip, store.deadline)).chain(deleted)
        {
            git::revive(tip, &record.id, store.deadline)
                .map_or_else(|error| fail(tip.of.to_string(), error), |of| refs.push(of));
        }
        if outcome.has_restored_git {
            outcome.refs.extend(self.rewound.into_iter().rev().map(|tip| tip.of));
        }
        outcome.refs.extend(refs);
        outcome.has_restored_git |= has_restored_git;
        if !self.packs.is_empty() {
            outcome.remarks.push(
                "History that a remote has was too large to keep; `git fetch --refetch` gets it again."
                    .into(),
            );
        }
    }
}

fn is_deleted_branch(store: &Store, tip: &Tip) -> bool {
    let Ref::Branch(name) = &tip.of else { return false };
    Git::new(&tip.repository, store.deadline)
        .run(&["show-ref", "--verify", &format!("refs/heads/{name}")])
        .is_err()
}

fn restore_pack(store: &Store, path: &Path, pack: &Node) -> Result<()> {
    let (Some(git_path), Some(content)) = (GitPath::of(path), pack.content) else { return Ok(()) };
    Git::new(&git_path.repository(), store.deadline)
        .input(store.read(content)?)
        .run(&["index-pack", "--stdin"])?;
    Ok(())
}

/// Takes back each entry that the call changed and that is still as it left it. Returns whether there was one.
fn mend_index(store: &Store, change: &Change) -> Result<bool> {
    let Some(index) = GitPath::of(&change.path) else { return Ok(false) };
    let git = Git::new(&index.repository(), store.deadline).index(&change.path);
    let (before, after) = (git::staged(store, &git, change.before)?, git::staged(store, &git, change.after)?);
    let now = git::staged_in(&git)?;
    let mut lines = Vec::new();
    for path in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        if let Some(any) = before
            .get(path)
            .or(after.get(path))
            .filter(|_| before.get(path) != after.get(path) && now.get(path) == after.get(path))
        {
            // Mode 0 removes all of the path's stages. The id beside it is not read, but must have the right length.
            let id = any.split(|&byte| byte == b' ').nth(1).unwrap_or_default();
            lines.extend(
                [&b"0 "[..], id, b"\t", path, before.get(path).map(Vec::as_slice).unwrap_or_default()]
                    .concat(),
            );
        }
    }
    if !lines.is_empty() {
        git.input(lines.clone()).run(&["update-index", "-z", "--index-info"])?;
    }
    Ok(!lines.is_empty())
}

/// If git has pruned objects since that are needed again, puts back all that have gone since.
fn restore_pruned(store: &Store, folder: &Path, seq: i64, tips: &[&Tip]) -> Result<()> {
    let objects = folder.join("objects");
    let repository = folder.parent().unwrap_or(folder);
    let mut deleted = store.deleted_since(&objects, seq)?;
    deleted.retain(|(path, node)| node.kept_file().is_some() && !path.exists());
    let mut check = vec!["rev-list", "--quiet", "--objects", "--all", "--reflog", "--indexed-objects"];
    check.extend(tips.iter().filter(|tip| tip.repository == repository).map(|tip| tip.commit.as_str()));
    if deleted.is_empty() || Git::new(repository, store.deadline).run(&check).is_ok() {
        return Ok(());
    }
    deleted.iter().try_for_each(|(path, node)| apply::write(store, path, node, true))
}
