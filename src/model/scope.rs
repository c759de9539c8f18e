//! How far an approval reaches.

use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    #[default]
    Once,
    Turn,
    Session,
    Project,
    Always,
}

impl Scope {
    /// Where a grant of this scope applies, as the end of a sentence. `follows` is whether a project grant would.
    pub const fn reach(self, follows: bool) -> &'static str {
        match self {
            Self::Once => "this once",
            Self::Turn => "until this turn ends",
            Self::Session => "until this session ends",
            Self::Project if follows => "in every clone of this project, on all your machines",
            Self::Always if follows => "from any project on the agent's machine",
            Self::Project => "in this project and its worktrees",
            Self::Always => "from any project",
        }
    }

    /// A host that is killed never says that its session ended, so these lapse by age as well.
    pub(super) const fn longest(self) -> Option<Duration> {
        match self {
            Self::Turn => Some(Duration::from_hours(24)),
            Self::Session => Some(Duration::from_hours(7 * 24)),
            _ => None,
        }
    }
}

display_as_word!(Scope);
