//! Plans the undo of what changed inside `.git` folders.
//!
//! If git's state is still as the call left it, it goes back exactly, file for file. If there has been a
//! commit, a pull or a switch since, no branch is moved, and what can be done is left to [`Repairs`].
//! Objects are only ever added.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::plan::Plan;
use super::repairs::Repairs;
use crate::checkpoint::git;
use crate::checkpoint::git_layout::{GitPath, Role};
use crate::checkpoint::node::{Change, Claim, Gap, is_same};
use crate::checkpoint::store::Store;
use crate::model::{LeftAlone, Ref, Tip};

/// The changes inside one `.git` folder.
struct Repository<'c> {
    top: &'c Path,
    /// The call made the folder, as `git init` does.
    is_new: bool,
    /// Each path's changes, in order.
    paths: Vec<(Role, &'c [Change])>,
}

/// Plans for the paths among `rest` that are git's own, and returns the others.
pub fn plan<'c>(
    plan: &mut Plan,
    repairs: &mut Repairs,
    rest: Vec<&'c [Change]>,
) -> Result<Vec<&'c [Change]>> {
    let (mut by_folder, mut others) = (BTreeMap::<&Path, Vec<_>>::new(), Vec::new());
    for steps in rest {
        match GitPath::of(&steps[0].path) {
            Some(git) => by_folder.entry(git.top).or_default().push((git.role(), steps)),
            None => others.push(steps),
        }
    }
    for (top, paths) in by_folder {
        let is_new = others.iter().any(|steps: &&[Change]| steps[0].path == top && steps[0].before.is_none());
        let repository = Repository { top, is_new, paths };
        repository.plan(plan, repairs)?;
        others.extend(repository.of_role(Role::Settings).filter(|_| !is_new));
    }
    Ok(others)
}

impl<'c> Repository<'c> {
    fn of_role(&self, wanted: Role) -> impl Iterator<Item = &'c [Change]> {
        self.paths.iter().filter(move |(role, _)| *role == wanted).map(|(_, steps)| *steps)
    }

    fn plan(&self, plan: &mut Plan, repairs: &mut Repairs) -> Result<()> {
        let store = plan.store;
        let changes: Vec<Change> = self.paths.iter().flat_map(|(_, steps)| steps.iter().cloned()).collect();
        let last = git::span(&changes).1;
        let can_rewind = self.is_as_left(store)? && !self.has_moved_on(store, last)?;
        if self.is_new && !can_rewind {
            plan.leave(
                self.top,
                LeftAlone::Failed("it has been used since; remove it yourself if it is not wanted".into()),
            );
            return Ok(());
        }
        let former: Vec<Tip> = git::former_tips(store, &changes)?.into_iter().map(|(tip, _)| tip).collect();
        // An index makes sense only beside the `HEAD` that it had.
        let has_moved_head = former.iter().any(|tip| matches!(tip.of, Ref::Branch(_)))
            || changes.iter().any(|change| is_head(&change.path));
        let can_unstage = can_rewind || !has_moved_head;
        if !can_unstage {
            let remark =
                "The repository has changed since, so HEAD, the branches and the index stay as they are.";
            plan.outcome.remarks.push(remark.into());
        }
        if can_rewind { &mut repairs.rewound } else { &mut repairs.former }.extend(former);
        repairs.folders.insert(self.top.to_owned(), last);

        for &(role, steps) in &self.paths {
            let (Change { path, before, .. }, latest) = (&steps[0], &steps[steps.len() - 1]);
            let now = store.node(path)?;
            let is_own = latest.claim <= Claim::Likely;
            let is_untouched = now.is_none() || (is_own && steps.len() == 1 && is_same(now, latest.after));
            let unpushed =
                before.filter(|pack| pack.gap == Some(Gap::TooLarge)).and_then(|pack| pack.content);
            match (role, unpushed) {
                _ if self.is_new => plan.set(path, now, None, false),
                (Role::Cache, Some(pack)) if now.is_none() => repairs.packs.push((path.clone(), pack)),
                (Role::Cache, _) if now.is_none() => plan.set(path, now, *before, false),
                (Role::State, _) if can_rewind => plan.set(path, now, *before, false),
                (Role::Index, _) if can_rewind && is_untouched => plan.set(path, now, *before, false),
                (Role::Index, _) if can_unstage && is_own => {
                    repairs.indexes.extend(steps.iter().rev().cloned())
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether each state file that the call changed is as it left it, or already as it was before.
    fn is_as_left(&self, store: &Store) -> Result<bool> {
        for steps in self.of_role(Role::State).filter(|steps| !steps[0].is_of_folder()) {
            let now = store.node(&steps[0].path)?;
            // Another agent's commit in another worktree must not be taken for this call's.
            let is_own = steps[0].claim == Claim::Sole || now.is_none();
            let is_untouched = is_own && steps.len() == 1 && is_same(now, steps[0].after);
            if !is_untouched && !is_same(now, steps[0].before) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether someone has since switched branch, perhaps to one that the call made, or has done anything
    /// at all in a repository that it made.
    fn has_moved_on(&self, store: &Store, last: i64) -> Result<bool> {
        if self.of_role(Role::State).next().is_none() {
            return Ok(false);
        }
        let is_state = |path: &Path| {
            GitPath::of(path).is_some_and(|git| git.role() != Role::Cache && git.role() != Role::Index)
        };
        let is_planned = |path: &Path| self.paths.iter().any(|(_, steps)| steps[0].path == path);
        for (path, was) in store.changed_since(self.top, last)? {
            let matters = if self.is_new { is_state(&path) } else { is_head(&path) && was.is_some() };
            if matters && !is_planned(&path) && !is_same(was, store.node(&path)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn is_head(path: &Path) -> bool {
    GitPath::of(path).is_some_and(|git| git.inside == Path::new("HEAD"))
}
