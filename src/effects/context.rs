//! What the caller tells the pipeline about the surroundings of a call.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::model::{Authorship, Secrets};
use crate::platform::without_private;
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
    /// Whether `word` is a path in holdpoint's state folder, alone or in an option or a URL, and not a sentence that
    /// mentions one. This costs no system call, so it accepts every spelling that a Mac would.
    pub fn is_state_path(&self, word: &str) -> bool {
        if !word.contains('/') {
            return false;
        }
        let word = word.to_lowercase();
        let spelling = |path: &Path| without_private(path).to_string_lossy().to_lowercase();
        let has = |path: &Path| {
            let path = spelling(path);
            path.len() > 1
                && word.split(&path).skip(1).any(|after| after.is_empty() || after.starts_with('/'))
        };
        // The folder's own path may have spaces, as `Application Support` does.
        let is_sentence = || word.replace(&spelling(&self.state), "").contains(' ');
        has(&self.state)
            && !is_sentence()
            && !has(&self.config)
            && (word.contains("..") || !has(&self.tool_files()))
    }

    /// The folder of the user's tool files.
    pub fn tool_files(&self) -> PathBuf {
        self.config.with_file_name(toolfile::FOLDER)
    }
}
