//! Finding the project that a folder belongs to.

use std::env;
use std::path::Path;

use anyhow::{Context, Result};

use super::Paths;
use crate::model::Project;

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
    let mut folders = cwd.ancestors().take_while(|folder| Some(*folder) != home);
    let root = match folders.find(|folder| folder.join(".git").exists()) {
        Some(root) => root.to_owned(),
        None => workspace
            .and_then(|root| root.canonicalize().ok())
            .filter(|root| cwd.starts_with(root))
            .unwrap_or(cwd),
    };
    Some(Project { root })
}
