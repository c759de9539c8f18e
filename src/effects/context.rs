//! What the caller tells the pipeline about the surroundings of a call.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::model::{Authorship, Secrets};
use crate::toolfile::{self, Library};

#[derive(Debug, Clone)]
pub struct Context {
    pub home: Option<PathBuf>,
    /// The canonical root of the repository, or else the working folder.
    pub project: Option<PathBuf>,
    /// `$TMPDIR`. The usual temp folders are known anyway.
    pub temp: Option<PathBuf>,
    /// holdpoint's state folder.
    pub state: PathBuf,
    /// holdpoint's config file, which may lie inside `state`.
    pub config: PathBuf,
    /// holdpoint's executable.
    pub binary: Option<PathBuf>,
    /// Where the hosts keep their settings, plans and memory.
    pub host_folders: Vec<PathBuf>,
    /// Loads the values in a project's env files. Most calls have no need of them.
    pub secrets: fn(Option<&Path>) -> Secrets,
    pub authorship: Rc<dyn Authorship>,
    pub tools: Rc<Library>,
}

impl Context {
    /// Whether `text` spells out a path in holdpoint's state folder. This costs no system call.
    pub fn names_state(&self, text: &str) -> bool {
        let spelled = |path: &Path| {
            path.to_str().filter(|path| path.len() > 1).is_some_and(|path| {
                text.split(path).skip(1).any(|after| after.is_empty() || after.starts_with('/'))
            })
        };
        spelled(&self.state)
            && !spelled(&self.config)
            && (text.contains("..") || !spelled(&self.tool_files()))
    }

    /// The folder of the user's tool files.
    pub fn tool_files(&self) -> PathBuf {
        self.config.with_file_name(toolfile::FOLDER)
    }
}
