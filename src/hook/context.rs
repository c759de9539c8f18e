//! What every step of one run of the hook needs.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Instant;

use crate::host::{Host, Payload, Remarks};
use crate::model::{Origin, Part, Secrets};
use crate::state::config::Config;
use crate::state::{Paths, env_files, project};

pub struct Run<'a> {
    pub paths: Paths,
    pub config: Config,
    pub payload: &'a Payload,
    pub host: &'static dyn Host,
    pub mirror: bool,
    pub wakes: bool,
    /// When the hook must have replied.
    pub deadline: Instant,
    pub remarks: Remarks,
    /// The call's parts, if they had to be worked out already to tell whether to wait for a hub's policy.
    pub known_parts: Cell<Option<Vec<Part>>>,
}

impl Run<'_> {
    /// The top of the agent's project.
    pub fn project_root(&self, origin: &Origin) -> Option<PathBuf> {
        let (workspace, home) = (origin.workspace.as_deref(), self.paths.home.as_deref());
        Some(project::find(origin.cwd.as_deref()?, workspace, home)?.root)
    }

    /// The detector, knowing the env files of the agent's project.
    pub fn secrets_near(&self, origin: &Origin) -> Secrets {
        env_files::secrets(self.project_root(origin).as_deref())
    }
}
