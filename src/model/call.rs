//! One tool call, in terms that belong to no host.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Question;

/// A tool call and where it comes from.
#[derive(Debug, Clone, Default)]
pub struct Call {
    pub origin: Origin,
    /// The host's id for this call, where it gives one.
    pub id: Option<String>,
    /// The host's name for the tool.
    pub tool: String,
    /// The host's own input. Only `host/` looks inside; the rest shows it and hands it back.
    pub input: Value,
    pub action: Action,
}

/// The agent behind a call or a lifecycle event.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    pub host: &'static str,
    pub session: String,
    /// Set inside a subagent.
    pub agent: Option<String>,
    pub turn: Option<String>,
    pub cwd: Option<PathBuf>,
    /// The session's transcript, whose birth marks the start of the session.
    pub transcript: Option<PathBuf>,
}

/// What a call does. Paths are as the host sent them, so they may be relative to the call's `cwd`.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Action {
    Shell {
        command: String,
        /// The call asks to run outside the host's sandbox.
        unsandboxed: bool,
    },
    Read(PathBuf),
    Search {
        path: Option<PathBuf>,
        /// Narrows the search to the files that match.
        glob: Option<String>,
        /// The result shows what is in the files, not just their names.
        shows_content: bool,
    },
    Change(Vec<Change>),
    Fetch {
        url: String,
    },
    WebSearch {
        query: String,
    },
    Mcp {
        server: String,
        tool: String,
        arguments: Value,
    },
    Ask(Vec<Question>),
    Plan(String),
    #[default]
    Other,
}

/// One change that a file tool makes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    /// Creates the file, or replaces all of it.
    Write {
        path: PathBuf,
        content: String,
    },
    /// Replaces one stretch of the file.
    Edit {
        path: PathBuf,
        old: String,
        new: String,
    },
    Move {
        path: PathBuf,
        to: PathBuf,
    },
    Delete {
        path: PathBuf,
    },
}

impl Call {
    pub fn command(&self) -> Option<&str> {
        match &self.action {
            Action::Shell { command, .. } => Some(command),
            _ => None,
        }
    }
}
