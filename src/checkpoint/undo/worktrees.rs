//! A linked worktree is a repository only while the git folder that its `.git` file points to exists.
//! That folder may have gone at another time, as with `git worktree prune`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::plan::Plan;
use crate::workspace::Repository;

/// The git folders of the worktrees that the plan restores, where it does not restore those too.
pub fn unregistered(plan: &Plan) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for (_, action) in plan.actions.iter().filter(|(path, _)| path.ends_with(".git")) {
        let Some(pointer) = action.target.and_then(|target| target.kept_file()) else { continue };
        let pointer = plan.store.read(pointer)?;
        let folder = Repository::pointed_to(&pointer);
        let is_missing =
            |folder: &&Path| folder.is_absolute() && !folder.exists() && !plan.actions.contains_key(*folder);
        folders.extend(folder.filter(is_missing).map(Path::to_owned));
    }
    Ok(folders)
}

/// Plans to bring the git folder back as it was when it last went.
pub fn register(plan: &mut Plan, git_folder: &Path) -> Result<()> {
    let mut removal = None;
    plan.store.visit_history(git_folder, i64::MAX, |_, entry| {
        removal = Some(entry);
        Ok(false)
    })?;
    for change in removal.map(|entry| plan.store.changes(&entry)).transpose()?.unwrap_or_default() {
        if change.path.starts_with(git_folder) && change.after.is_none() {
            plan.set(&change.path, None, change.before, false);
        }
    }
    Ok(())
}
