//! What a call would destroy on this machine, and so what a snapshot is to keep.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default)]
pub struct Doomed {
    /// Files, symlinks and git folders whose contents exist nowhere else.
    pub paths: Vec<PathBuf>,
    /// What goes with them and is no loss in itself: committed files, empty files and empty folders.
    pub spares: Vec<PathBuf>,
    pub tips: Vec<Tip>,
}

impl Doomed {
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.tips.is_empty()
    }
}

/// A commit that only a branch or a stash leads to. git keeps it for a while after that has gone.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tip {
    pub repository: PathBuf,
    pub commit: String,
    pub of: Ref,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ref {
    /// With its name.
    Branch(String),
    /// With its message.
    Stash(String),
}

impl std::fmt::Display for Ref {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Branch(name) => write!(f, "branch {name}"),
            Self::Stash(message) => write!(f, "stash \"{message}\""),
        }
    }
}
