//! What git needs in order to work safely in the jail.
//!
//! A linked worktree or a submodule keeps its repository outside the project, so that is opened too.
//! Hooks run outside the jail, so they are read-only. The repository's other worktrees stay hidden,
//! but each must seem to exist: git deletes the index and `HEAD` of a worktree that it finds missing.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::layout::{Access, LayoutBuilder};
use crate::state::files;
use crate::workspace::Repository;

pub fn add(builder: &mut LayoutBuilder, project: &Path) {
    let elsewhere = kept_elsewhere(project);
    let repository = elsewhere.clone().unwrap_or_else(|| project.join(".git"));
    builder.open(elsewhere, Access::Write);
    builder.limit([repository.join("hooks")], Access::Read);
}

/// Keeps `git worktree prune`, `git gc` and `git worktree add --force` from dropping the worktrees of
/// the repositories in and directly below `folder`, and of their submodules.
pub fn keep_worktrees(builder: &mut LayoutBuilder, folder: &Path) {
    let mut links = Vec::new();
    for root in files::children(folder).chain([folder.to_owned()]).filter(|root| !root.ends_with(".git")) {
        // A bare repository has no `.git`.
        let repository = Repository { root: root.clone() }.common_folder().unwrap_or(root);
        if is_repository(&repository) {
            collect_worktree_links(&repository, &mut links);
        }
    }
    builder.add_placeholders(links);
}

fn is_repository(folder: &Path) -> bool {
    folder.join("HEAD").is_file()
}

/// Collects the `.git` file of each linked worktree, which is what git looks for.
fn collect_worktree_links(folder: &Path, links: &mut Vec<PathBuf>) {
    // A jailed command could have made a loop of symbolic links.
    let subfolders = |folder: &Path| {
        let children = (!folder.is_symlink()).then(|| files::children(folder));
        children.into_iter().flatten().filter(|child| child.is_dir() && !child.is_symlink())
    };
    // A submodule's name may have slashes, which put plain folders between `modules` and its repository.
    if !is_repository(folder) {
        return subfolders(folder).for_each(|child| collect_worktree_links(&child, links));
    }
    for worktree in subfolders(&folder.join("worktrees")) {
        links.extend(pointer(&worktree, "gitdir", "").filter(|link| link.ends_with(".git")));
        collect_worktree_links(&worktree.join("modules"), links);
    }
    collect_worktree_links(&folder.join("modules"), links);
}

/// The repository of a linked worktree or a submodule. A jailed command can rewrite the `.git` file
/// that names it, so it counts only if it names the project in return.
fn kept_elsewhere(project: &Path) -> Option<PathBuf> {
    let target = |folder: &Path, name, label| pointer(folder, name, label)?.canonicalize().ok();
    let own = target(project, ".git", "gitdir:").filter(|own| !own.starts_with(project))?;
    if target(&own, "config", "worktree =").is_some_and(|worktree| worktree == project) {
        return Some(own);
    }
    let shared = own.parent().filter(|folder| folder.ends_with("worktrees"))?.parent()?;
    let is_ours = target(&own, "gitdir", "")? == project.join(".git") && shared.join("objects").is_dir();
    is_ours.then(|| shared.to_owned())
}

/// The path that follows `label` on a line of a file in `folder`.
fn pointer(folder: &Path, name: &str, label: &str) -> Option<PathBuf> {
    let text = fs::read(Some(folder.join(name)).filter(|file| file.is_file())?).ok()?;
    let mut lines = text.split(|byte| *byte == b'\n');
    let path = lines.find_map(|line| line.trim_ascii().strip_prefix(label.as_bytes()))?;
    Some(folder.join(OsStr::from_bytes(path.trim_ascii())))
}
