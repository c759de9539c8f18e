//! What the jail needs from a host in order to confine its shell, without changing the commands that it runs.
//!
//! Only a host that implements [`Shell`] can be jailed. `hook/jail` explains how the parts fit together.

use std::path::{Path, PathBuf};

use crate::model::Json;

pub trait Shell: Sync {
    /// While a session starts: a file whose text the host will run first in each of its shells.
    fn startup_file(&self) -> Option<PathBuf>;

    /// Finds the agent's command in the script that the host wrapped around it.
    fn script(&self, script: &str) -> Option<Script>;

    /// What the host's scripts need in any project, given the folder of its settings.
    fn needs(&self, folder: &Path) -> Needs;

    /// What a shell call printed, if the payload shows that its shell ran and has exited.
    fn output(&self, payload: &Json) -> Option<Output>;

    /// How the model asks for one run outside the jail, as the end of a sentence.
    fn how_to_run_outside(&self) -> &'static str;
}

#[derive(Debug, PartialEq)]
pub struct Script {
    /// As the hook saw it.
    pub command: String,
    /// Where the script leaves its last folder, for the next call to start in.
    pub cwd_file: PathBuf,
}

pub struct Output {
    pub text: String,
    pub failed: bool,
}

pub struct Needs {
    pub read: Vec<PathBuf>,
    /// A relative path is in the project.
    pub write: Vec<PathBuf>,
}
