//! A parked call, as `--json` and the API show it. The field names are public.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Decision, Effect, Question, Review, Scope, units};

/// `decided_by` for the host's own dialog.
pub const BY_TERMINAL: &str = "terminal";
/// `decided_by` for a request that a later grant covered.
pub const BY_GRANT: &str = "grant";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    pub kind: Kind,
    pub status: Status,
    pub decided_by: Option<String>,
    pub host: String,
    pub session: String,
    /// Set for a subagent's call.
    pub agent: Option<String>,
    /// The project's label.
    pub project: Option<String>,
    pub project_root: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub tool: String,
    pub input: Value,
    /// The call in a line or so: its command, path or URL.
    pub summary: String,
    pub title: String,
    /// Why the call waits: the rule that held it, or that the host asks.
    pub reason: String,
    pub effects: Vec<Effect>,
    /// Set for a shell call, which an approval may edit.
    pub command: Option<String>,
    /// The parts of `command` that are held.
    pub held: Vec<String>,
    pub diffs: Vec<Diff>,
    /// Set for a call that destroys files, unless `diffs` shows them. It never leaves this machine by a channel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost_lines: Option<LostLines>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    pub digest: String,
    pub scopes: Vec<Scope>,
    /// What a scope beyond `once` would remember, in words.
    pub covers: Option<String>,
    pub undo: Option<Undo>,
    /// The reviewer's opinion, or why it has none.
    pub review: Option<Review>,
    pub review_error: Option<String>,
    /// The request that this one replaces.
    pub supersedes: Option<String>,
    /// How this request differs from the one it replaces.
    pub changed: Option<String>,
    /// The host's own dialog is up too, and the first answer wins.
    pub mirrored: bool,
    /// The agent has stopped, and collects the decision when it is resumed.
    pub deferred: bool,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub decided_at: Option<Timestamp>,
    pub decision: Option<Decision>,
    /// What became of a decision that raced the host's dialog.
    pub delivery: Option<Delivery>,
    /// Whether the call ran, once the host has said.
    pub ran: Option<bool>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Approval,
    Question,
    Plan,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Pending,
    Approved,
    Denied,
    Answered,
    /// Handed back to the terminal.
    Released,
    Expired,
    /// Its hook is gone.
    Withdrawn,
    /// More was at stake than the person had seen, so a new request took its place.
    Superseded,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    /// The host has not yet said whether the terminal was first.
    Sent,
    Confirmed,
    /// The terminal was first, and the request now shows what was said there.
    Overtaken,
}

/// What a file tool would do to one file, as a unified diff without file headers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    pub path: String,
    pub diff: String,
}

/// The start of what a call would lose.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LostLines {
    pub files: Vec<LostFile>,
    /// How many files are left out.
    pub more_files: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LostFile {
    /// From the project's root, or absolute if it lies elsewhere.
    pub path: String,
    /// Lines of a unified diff to the last commit's version, or to nothing. Secrets are masked.
    pub diff: String,
    /// What the diff compares, and what it leaves out.
    pub note: Option<String>,
}

/// Whether a call can be undone, and what is kept or why not.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Undo {
    pub possible: bool,
    pub detail: String,
}

impl Request {
    pub fn is_pending(&self) -> bool {
        self.status == Status::Pending
    }

    pub fn waited(&self, now: Timestamp) -> Duration {
        units::between(self.created_at, self.decided_at.unwrap_or(now))
    }

    pub fn time_left(&self, now: Timestamp) -> Option<Duration> {
        self.expires_at.map(|end| units::between(now, end))
    }

    /// "pending", "approved by cli", "denied by web, sent to the terminal's dialog".
    pub fn standing(&self) -> String {
        let by = self.decided_by.as_ref().map(|by| format!(" by {by}")).unwrap_or_default();
        let delivery = match self.delivery {
            Some(Delivery::Sent) => " (sent; an earlier answer in the terminal would win)",
            Some(Delivery::Overtaken) => " (ahead of a remote decision)",
            Some(Delivery::Confirmed) | None => "",
        };
        format!("{}{by}{delivery}", self.status)
    }
}

display_as_word!(Kind, Status);
