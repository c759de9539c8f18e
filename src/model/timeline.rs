//! An entry of the timeline, as `--json` and the API show it. The field names are public.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TimelineEntry {
    /// For a call that was held, also its request's id.
    pub id: String,
    pub at: Timestamp,
    pub kind: EntryKind,
    pub host: Option<String>,
    pub session: Option<String>,
    /// The project's label.
    pub project: String,
    pub project_root: String,
    /// The command or the tool, with secrets masked. `None` for what changed between calls.
    pub call: Option<String>,
    pub changes: Vec<FileChange>,
    /// The files, branches and stashes whose content is now nowhere but in a checkpoint.
    pub lost: Vec<String>,
    /// A person, a rule or a grant agreed to all of that, so it was no accident.
    #[serde(skip)]
    pub is_loss_approved: bool,
    /// What the person was told of a loss that nobody approved, until it is undone or dismissed.
    pub notice: Option<String>,
    /// The undo that took all of it back, unless that was undone in turn.
    pub undone_by: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EntryKind {
    #[default]
    Call,
    /// What changed while no call was running, as in the person's editor.
    Between,
    Undo,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    /// From the project's root, or absolute if it lies elsewhere. A folder ends in `/`.
    pub path: String,
    pub change: ChangeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Created,
    Modified,
    Deleted,
}

display_as_word!(ChangeKind);

impl TimelineEntry {
    /// The call, or what stands for it.
    pub fn title(&self) -> &str {
        self.call.as_deref().unwrap_or("(between calls)")
    }

    /// "2 deleted, 1 modified".
    pub fn tally(&self) -> String {
        let counted = [ChangeKind::Deleted, ChangeKind::Modified, ChangeKind::Created].map(|kind| {
            let count = self.changes.iter().filter(|change| change.change == kind).count();
            (count > 0).then(|| format!("{count} {kind}"))
        });
        counted.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// What happened to one file during an entry.
#[derive(Debug, Clone)]
pub struct FileDiff {
    /// As a person in the project would write it.
    pub path: String,
    pub change: ChangeKind,
    pub is_lost: bool,
    /// Hunks of a unified diff with secrets masked, after a line for whatever else has changed.
    pub diff: String,
}
