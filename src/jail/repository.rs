//! What git needs beyond the project's folder, and what in a repository runs outside the jail.

use std::fs;
use std::path::{Path, PathBuf};

use super::layout::{Access, Wishes};

pub fn add(wishes: &mut Wishes, project: &Path) {
    let elsewhere = kept_elsewhere(project);
    let repository = elsewhere.clone().unwrap_or_else(|| project.join(".git"));
    wishes.open(elsewhere, Access::Write);
    wishes.limit([repository.join("hooks")], Access::Read);
}

/// The repository of a linked worktree or a submodule. A jailed command can rewrite the `.git` file
/// that names it, so it counts only if it names the project in return.
fn kept_elsewhere(project: &Path) -> Option<PathBuf> {
    let own = pointer(project, ".git", "gitdir:").filter(|own| !own.starts_with(project))?;
    if pointer(&own, "config", "worktree =").is_some_and(|worktree| worktree == project) {
        return Some(own);
    }
    let shared = own.parent().filter(|folder| folder.ends_with("worktrees"))?.parent()?;
    let is_ours = pointer(&own, "gitdir", "")? == project.join(".git") && shared.join("objects").is_dir();
    is_ours.then(|| shared.to_owned())
}

/// The real path that follows `label` on a line of a file in `folder`.
fn pointer(folder: &Path, name: &str, label: &str) -> Option<PathBuf> {
    let file = Some(folder.join(name)).filter(|file| file.is_file())?;
    let text = fs::read_to_string(file).ok()?;
    let path = text.lines().find_map(|line| line.trim().strip_prefix(label))?;
    folder.join(path.trim()).canonicalize().ok()
}
