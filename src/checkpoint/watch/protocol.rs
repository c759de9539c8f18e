//! What a hook asks the daemon about a watched tree, and what it is told.

use serde::{Deserialize, Serialize};

use crate::model::RawPath;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Question {
    pub root: RawPath,
    /// The cursor of the last answer that was recorded in full.
    pub cursor: Option<Cursor>,
    /// The tree's first checkpoint is unfinished, and the daemon is to go on with it.
    pub finish: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    /// Random, and new whenever events may have been missed.
    pub(super) epoch: u64,
    /// Counts the answers in which there was something new.
    pub(super) round: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct News {
    pub cursor: Cursor,
    /// The folders to look at, each with whether to look all through it. `None` means the whole tree.
    pub changed: Option<Vec<(RawPath, bool)>>,
}
