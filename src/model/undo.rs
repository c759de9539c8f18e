//! What an undo did, and what it left alone.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::at_risk::Ref;
use super::text;

/// Paths are as a person in the project would write them. git's own files are not listed one by one.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct UndoOutcome {
    /// The undo's own entry on the timeline. `None` if it changed nothing.
    pub id: Option<String>,
    /// Files that had gone, and are back.
    pub restored: Vec<String>,
    /// Files that are as they were before, in place of what was there.
    pub replaced: Vec<String>,
    /// Files in which later work has been kept.
    pub merged: Vec<String>,
    /// Files that the call had made.
    pub removed: Vec<String>,
    pub refs: Vec<Ref>,
    /// git's refs or its index are as they were.
    pub has_restored_git: bool,
    pub left: Vec<(String, LeftAlone)>,
    /// What else the person should know. None of it is a failure.
    pub remarks: Vec<String>,
    pub has_replaced_work: bool,
    /// It happened on another machine, whose timeline has the entry.
    pub is_remote: bool,
}

/// Why a path was left alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LeftAlone {
    ChangedSince,
    /// It changed while the call ran, but probably not through the call.
    ChangedMeanwhile,
    /// With why no checkpoint has it.
    NotKept(String),
    Failed(String),
}

impl LeftAlone {
    /// Whether forcing the undo would restore it.
    pub fn yields_to_force(&self) -> bool {
        matches!(self, Self::ChangedSince | Self::ChangedMeanwhile)
    }
}

impl fmt::Display for LeftAlone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ChangedSince => f.write_str("it has later work that cannot be merged"),
            Self::ChangedMeanwhile => f.write_str("someone else seems to have changed it while the call ran"),
            Self::NotKept(gap) => write!(f, "no checkpoint has it, as {gap}"),
            Self::Failed(why) => f.write_str(why),
        }
    }
}

/// "Restored 2 files and branch fix, and removed 1 file."
impl fmt::Display for UndoOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files = self.restored.len() + self.replaced.len() + self.merged.len();
        let git = (self.has_restored_git && self.refs.is_empty()).then(|| "git's state".to_owned());
        let back: Vec<String> = (files > 0)
            .then(|| text::count(files, "file"))
            .into_iter()
            .chain(self.refs.iter().map(Ref::to_string))
            .chain(git)
            .collect();
        let (any_back, back) = (!back.is_empty(), text::listed(back.into_iter()));
        match (any_back, self.removed.len()) {
            (true, 0) => write!(f, "Restored {back}."),
            (true, removed) => {
                write!(f, "Restored {back}, and removed {}.", text::count(removed, "new file"))
            }
            (false, 0) if !self.left.is_empty() || !self.remarks.is_empty() => {
                f.write_str("Nothing was restored.")
            }
            (false, 0) if self.id.is_some() => f.write_str("Restored the folders."),
            (false, 0) => f.write_str("Nothing to restore: everything is already as it was."),
            (false, removed) => write!(f, "Removed {}.", text::count(removed, "new file")),
        }
    }
}
