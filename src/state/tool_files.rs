//! The user's and the project's tool files: `tools/` beside the config, and `.holdpoint/tools/`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::files;
use super::paths::Paths;
use crate::model::Project;
use crate::toolfile::{FOLDER, Library, Owner, PROJECT_FOLDER, ToolFile};

/// With `.toml`, a longer name is more than file systems allow.
const MAX_NAME_LENGTH: usize = 250;

/// Reads nothing until a program is looked up, and then only the files with that name.
pub fn library(paths: &Paths, project: Option<&Project>) -> Library {
    let (user, project) = (user_folder(paths), project.map(project_folder));
    Library::new(move |owner, program| {
        let folder = if owner == Owner::User { Some(&user) } else { project.as_ref() };
        let is_name = program.len() <= MAX_NAME_LENGTH && !program.contains(['/', '\0']);
        folder.filter(|_| is_name).map_or(Ok(None), |folder| load(&folder.join(format!("{program}.toml"))))
    })
}

pub fn user_folder(paths: &Paths) -> PathBuf {
    paths.config.with_file_name(FOLDER)
}

pub fn project_folder(project: &Project) -> PathBuf {
    project.root.join(PROJECT_FOLDER).join(FOLDER)
}

fn load(path: &Path) -> Result<Option<ToolFile>> {
    let parse = |text: String| ToolFile::parse(&text).map_err(|error| anyhow!("{}, {error}", path.display()));
    files::read_text(path)?.map(parse).transpose()
}
