//! The agents that holdpoint is guarding, so that their processes cannot speak for a person.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::files;
use super::paths::Paths;
use crate::model::text;
use crate::platform::Process;

/// How long an agent whose process is unknown is remembered.
const REMEMBERED: Duration = Duration::from_hours(7 * 24);

/// How to know the processes that an agent starts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Agent {
    /// The host, from which they descend.
    pub process: Option<Process>,
    /// A `NAME=value` that they inherit, and keep when they detach from it.
    pub variable: Option<String>,
}

fn folder(paths: &Paths) -> PathBuf {
    paths.state.join("agents")
}

pub fn register(paths: &Paths, session: &str, agent: &Agent) -> Result<()> {
    for path in files::children(&folder(paths)) {
        let process = files::read_json::<Agent>(&path).and_then(|agent| agent.process);
        if process.map_or_else(|| files::is_older(&path, REMEMBERED), |process| !process.is_alive()) {
            let _ = fs::remove_file(path);
        }
    }
    files::write_json(&folder(paths).join(text::sha256(session)), agent)
}

/// Refuses if the process was started by a guarded agent.
pub fn ensure_person(paths: &Paths, pid: u32) -> Result<()> {
    let lineage = Process::lineage(pid);
    let started_it = |agent: Agent| {
        agent.process.is_some_and(|process| lineage.contains(&process))
            || agent.variable.is_some_and(|variable| Process::has_variable(pid, &variable))
    };
    if files::children(&folder(paths)).filter_map(|path| files::read_json(&path)).any(started_it) {
        bail!(
            "this process was started by an agent that holdpoint guards; a person must do this, from their own terminal"
        );
    }
    Ok(())
}
