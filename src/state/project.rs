//! Finding the project that a folder belongs to.

use std::env;
use std::path::Path;

use anyhow::{Context, Result};

use super::Paths;
use crate::model::Project;
use crate::workspace::Repository;

/// The project of this process's folder.
pub fn here(paths: &Paths) -> Result<Project> {
    let project = env::current_dir().ok().and_then(|cwd| find(&cwd, None, paths.home.as_deref()));
    project.context("the current folder no longer exists")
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
