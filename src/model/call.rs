//! One tool call, in terms that belong to no host.

use std::path::PathBuf;

use super::change::Change;
use super::json::Json;
use super::question::Question;
use super::request::Kind;
use super::text;

/// A tool call and where it comes from.
#[derive(Debug, Clone, Default)]
pub struct Call {
    pub origin: Origin,
    /// The host's id for this call, where it gives one.
    pub id: Option<String>,
    /// The host's name for the tool.
    pub tool: String,
    /// The host's own input. Only `host/` looks inside; the rest shows it and hands it back.
    pub input: Json,
    pub action: Action,
}

/// The agent behind a call or a lifecycle event.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    pub host: &'static str,
    pub session: String,
    /// Set inside a subagent.
    pub agent: Option<String>,
    /// The subagent's name, such as "Explore".
    pub agent_name: Option<String>,
    /// The host's permission mode.
    pub mode: Option<String>,
    pub turn: Option<String>,
    pub cwd: Option<PathBuf>,
    /// The folder that the agent was started in, where the host says.
    pub workspace: Option<PathBuf>,
}

/// What a call does. Paths are as the host sent them, so they may be relative to the call's `cwd`.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Action {
    Shell {
        command: String,
        language: ShellLanguage,
        /// The call asks to run outside the host's sandbox.
        unsandboxed: bool,
    },
    /// Shows the contents of files, whose paths may be patterns.
    Read(Vec<PathBuf>),
    Search {
        path: Option<PathBuf>,
        /// Narrows the search to the files that match.
        glob: Option<String>,
        /// The result shows what is in the files, not just their names.
        shows_content: bool,
    },
    Change(Vec<Change>),
    Fetch(Vec<String>),
    WebSearch {
        query: String,
    },
    Mcp {
        server: String,
        tool: String,
        arguments: Json,
    },
    Ask(Vec<Question>),
    Plan(String),
    /// Sends files and text to a service.
    Upload {
        files: Vec<PathBuf>,
        text: String,
        service: String,
        /// What it replaces or deletes there for good, in words.
        destroys: Option<String>,
    },
    /// Deletes the worktree that the call's `cwd` is in, ignored files included, and its branch.
    RemoveWorktree,
    /// Touches nothing but the host's own state, as a to-do list does. A subagent's calls come one by one.
    Internal,
    /// It may write anything.
    #[default]
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ShellLanguage {
    /// sh, bash and their kin.
    Posix,
    PowerShell,
}

impl Call {
    pub fn command(&self) -> Option<&str> {
        match &self.action {
            Action::Shell { command, .. } => Some(command),
            _ => None,
        }
    }

    /// The agent's own words for the call. The hosts' tools agree on the field; an MCP tool's may mean anything.
    pub fn description(&self) -> Option<&str> {
        let is_own = !matches!(self.action, Action::Mcp { .. });
        let words = ["description", "justification", "instruction"].map(|key| self.input[key].as_str());
        words.into_iter().flatten().find(|words| is_own && !words.trim().is_empty())
    }

    pub fn kind(&self) -> Kind {
        match self.action {
            Action::Ask(_) => Kind::Question,
            Action::Plan(_) => Kind::Plan,
            _ => Kind::Approval,
        }
    }

    /// The same in each of a session's events about this call, of which some carry no id and some
    /// add to the input.
    pub fn pairing_key(&self) -> String {
        let what = match &self.action {
            Action::Shell { command, .. } => command.trim().to_owned(),
            Action::Ask(_) => self.summary(),
            Action::Plan(_) => self.tool.clone(),
            Action::Internal | Action::Other => format!("{} {}", self.tool, self.input),
            action => format!("{action:?}"),
        };
        text::sha256(format!("{:?} {what}", self.origin.agent))
    }

    /// The call in a line or so, for lists and the audit log.
    pub fn summary(&self) -> String {
        match &self.action {
            Action::Shell { command, .. } => command.clone(),
            Action::Read(paths) => {
                paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ")
            }
            Action::Search { path: Some(path), .. } => path.display().to_string(),
            Action::Change(changes) => {
                changes.iter().map(|change| change.path().to_string_lossy()).collect::<Vec<_>>().join(", ")
            }
            Action::Fetch(urls) => urls.join(" "),
            Action::WebSearch { query } => query.clone(),
            Action::Ask(questions) => {
                questions.iter().map(|question| question.question.as_str()).collect::<Vec<_>>().join(" ")
            }
            Action::Plan(plan) => plan.lines().find(|line| !line.trim().is_empty()).unwrap_or("").to_owned(),
            Action::Search { .. }
            | Action::Mcp { .. }
            | Action::Upload { .. }
            | Action::RemoveWorktree
            | Action::Internal
            | Action::Other => self.input.to_string(),
        }
    }
}

impl Action {
    /// A line for sh or bash, in the host's sandbox if it has one.
    pub fn shell(command: impl Into<String>) -> Self {
        Self::Shell { command: command.into(), language: ShellLanguage::Posix, unsandboxed: false }
    }

    /// A tool named `mcp__server__tool`, or else one that holdpoint knows nothing of.
    pub fn by_name(tool: &str, input: impl Into<Json>) -> Self {
        match tool.strip_prefix("mcp__").and_then(|name| name.split_once("__")) {
            Some((server, tool)) => {
                Self::Mcp { server: server.into(), tool: tool.into(), arguments: input.into() }
            }
            None => Self::Other,
        }
    }
}
