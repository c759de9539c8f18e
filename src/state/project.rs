//! Finding the project that a folder belongs to.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::config::PROJECT_FILE;
use super::files;
use super::paths::Paths;
use crate::model::{GrantContext, Project};
use crate::workspace::Repository;

/// The project of this process's folder.
pub fn here(paths: &Paths) -> Result<Project> {
    let project = env::current_dir().ok().and_then(|cwd| find(&cwd, None, paths.home.as_deref()));
    project.context("the current folder no longer exists")
}

/// The context that grants are matched against, for a project with no session.
pub fn grant_context(project: Project) -> GrantContext {
    GrantContext { repository: repository(&project.root), project: Some(project), ..GrantContext::default() }
}

/// The git folder that all of a repository's worktrees share. Anyone can write a `.git` file that
/// points to it, so a linked worktree counts only if the repository points back.
fn repository(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.symlink_metadata().ok()?.is_dir() {
        return Some(dot_git);
    }
    let worktree = Repository { root: root.to_owned() };
    let own_folder = worktree.git_folder()?;
    let registered = files::read_text(&own_folder.join("gitdir")).ok()??;
    let common =
        worktree.common_folder().filter(|common| own_folder.parent() == Some(&common.join("worktrees")))?;
    (own_folder.join(registered.trim_end()).canonicalize().ok()? == dot_git).then_some(common)
}

/// The nearest git work tree; else the folder that the agent was started in, if `cwd` is inside
/// it; else `cwd`. `None` if `cwd` does not exist.
pub fn find(cwd: &Path, workspace: Option<&Path>, home: Option<&Path>) -> Option<Project> {
    let cwd = cwd.is_absolute().then(|| cwd.canonicalize().ok())??;
    // Dotfiles kept in git do not make all of home one project.
    let is_above = |root: &Path| home.is_some_and(|home| cwd.starts_with(home) && home.starts_with(root));
    let root = match Repository::containing(&cwd).filter(|found| !is_above(&found.root)) {
        Some(Repository { root }) => root,
        None => workspace
            .and_then(|root| root.canonicalize().ok())
            .filter(|root| cwd.starts_with(root))
            .unwrap_or(cwd),
    };
    Some(Project { root })
}

/// The projects beside `own` that hold any of `paths` and have a file of rules. As from inside, the file
/// counts at the top of a git work tree, or in a folder that is in none.
pub fn others_with_rules<'a>(
    paths: impl Iterator<Item = &'a PathBuf>,
    own: Option<&Project>,
    home: Option<&Path>,
) -> Vec<Project> {
    let is_other = |folder: &&Path| {
        own.is_none_or(|own| own.root != *folder) && home.is_none_or(|home| !home.starts_with(folder))
    };
    let mut seen = HashSet::new();
    let folders =
        paths.flat_map(|path| path.ancestors().take_while(is_other)).filter(|folder| seen.insert(*folder));
    let has_rules = |folder: &&Path| {
        let repository = || {
            Repository::containing(folder)
                .filter(|found| home.is_none_or(|home| !home.starts_with(&found.root)))
        };
        folder.join(PROJECT_FILE).symlink_metadata().is_ok()
            && repository().is_none_or(|found| found.root == *folder)
    };
    folders.filter(has_rules).map(|root| Project { root: root.to_owned() }).collect()
}
