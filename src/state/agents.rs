//! The agents that holdpoint is guarding, so that their processes cannot speak for a person.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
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

pub fn find(paths: &Paths, session: &str) -> Option<Agent> {
    files::read_json(&folder(paths).join(text::sha256(session)))
}

/// Refuses if the process was started by a guarded agent, or may have been.
pub fn ensure_person(paths: &Paths, pid: u32) -> Result<()> {
    let lineage = Process::lineage(pid);
    for agent in files::children(&folder(paths)).filter_map(|path| files::read_json::<Agent>(&path)) {
        // A caller could otherwise pass for a person by exiting before it is looked up.
        let caller = lineage.first().context(
            "holdpoint cannot see which process is asking, so it may be an agent's; do this from a terminal on the \
             same machine, and in the same container, as the agent",
        )?;
        let descends = agent.process.is_some_and(|host| lineage.iter().any(|process| process.is(&host)));
        ensure!(
            !descends && !agent.variable.is_some_and(|variable| caller.has_variable(&variable)),
            "this process was started by an agent that holdpoint guards; a person must do this, from their own terminal"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_caller_that_cannot_be_looked_up_is_not_taken_for_a_person() {
        let state = tempfile::tempdir().unwrap();
        let paths = Paths { home: None, config: PathBuf::new(), state: state.path().into() };
        register(&paths, "session", &Agent { process: None, variable: Some("AGENT=this one".into()) })
            .unwrap();
        let mut exited = Command::new("true").spawn().unwrap();
        exited.wait().unwrap();
        for pid in [Process::UNKNOWN_ID, exited.id()] {
            assert!(ensure_person(&paths, pid).unwrap_err().to_string().contains("cannot see which process"));
        }
        ensure_person(&paths, std::process::id()).unwrap();
    }
}
