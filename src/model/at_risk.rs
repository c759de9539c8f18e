//! What a call would destroy on this machine, and so what its checkpoint must have.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::text;

#[derive(Debug, Default)]
pub struct AtRisk {
    /// Files, symlinks and git folders whose contents exist nowhere else.
    pub paths: Vec<PathBuf>,
    pub tips: Vec<Tip>,
}

impl AtRisk {
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.tips.is_empty()
    }

    /// "2 files and 1 stash", where the paths come to that many files.
    pub fn tally(&self, files: usize) -> String {
        let stashes = self.tips.iter().filter(|tip| matches!(tip.of, Ref::Stash(_))).count();
        let counts = [(files, "file"), (stashes, "stash"), (self.tips.len() - stashes, "branch")];
        text::listed(
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| text::count(*count, noun)),
        )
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
