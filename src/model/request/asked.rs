//! What a request asks: the call, where it comes from, and what is at stake. The field names are public.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::effect::Effect;
use crate::model::question::Question;
use crate::model::scope::Scope;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Asked {
    pub kind: Kind,
    pub created_at: Timestamp,

    // Where it comes from.
    /// Set in a copy of another machine's request.
    pub machine: Option<String>,
    pub host: String,
    pub session: String,
    /// The id and the name of the subagent, for a subagent's call.
    pub agent: Option<String>,
    pub agent_name: Option<String>,
    /// The project's label.
    pub project: Option<String>,
    pub project_root: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub branch: Option<String>,
    /// What the session was last told to do, masked.
    pub task: Option<String>,
    #[serde(flatten)]
    pub dialog: Dialog,

    // The call.
    pub tool: String,
    pub input: Value,
    /// The call in a line or so: its command, path or URL.
    pub summary: String,
    /// The agent's own words for the call, which need not be true.
    pub description: Option<String>,
    /// Set for a shell call, which an approval may edit.
    pub command: Option<String>,
    /// The parts of `command` that are held.
    pub held: Vec<String>,
    pub diffs: Vec<Diff>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,

    // What is at stake.
    pub title: String,
    /// Why the call waits: the rule that held it, or that the host asks.
    pub reason: String,
    pub effects: Vec<Effect>,
    /// Set for a call that destroys files, unless `diffs` shows them. It never leaves this machine by a channel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost_lines: Option<LostLines>,
    pub undo: Option<Undo>,
    /// The request that this one replaces, and how this one differs.
    pub supersedes: Option<String>,
    pub changed: Option<String>,

    // What an approval would mean.
    pub digest: String,
    /// If there are any, only these people can approve it, on a hub.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approvers: Vec<String>,
    /// Set in a copy that cannot show all that would run, and so cannot be approved. It says why, as a sentence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub incomplete: Option<String>,
    pub scopes: Vec<Scope>,
    /// What a scope beyond `once` would remember, in words.
    pub covers: Option<String>,
    /// A `project` grant would follow the machine's owner to their other machines.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows: bool,
    /// The modes in which the agent can go on after a plan. The first is what its terminal would choose.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modes: Vec<NextMode>,
    /// The TOML that "stop asking" would add to the config, if some rule can do that.
    pub rule: Option<String>,
}

/// Whether the host's own dialog can ask about the call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "DialogFields", into = "DialogFields")]
pub enum Dialog {
    /// It is up now, and the first answer wins.
    Open,
    /// It opens if the request is handed back or expires.
    #[default]
    Later,
    /// There is none, so a call that nobody approves does not run.
    Absent,
}

/// How the public JSON spells a [`Dialog`].
#[derive(Serialize, Deserialize)]
struct DialogFields {
    mirrored: bool,
    /// Absent from what the first release stored.
    can_hand_back: Option<bool>,
}

impl From<Dialog> for DialogFields {
    fn from(dialog: Dialog) -> Self {
        Self { mirrored: dialog == Dialog::Open, can_hand_back: Some(dialog != Dialog::Absent) }
    }
}

impl From<DialogFields> for Dialog {
    fn from(fields: DialogFields) -> Self {
        match fields {
            DialogFields { mirrored: true, .. } => Self::Open,
            DialogFields { can_hand_back: Some(false), .. } => Self::Absent,
            DialogFields { .. } => Self::Later,
        }
    }
}

/// One of the host's permission modes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NextMode {
    /// The host's name for it.
    pub mode: String,
    pub label: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Approval,
    Question,
    Plan,
}

display_as_word!(Kind);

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
