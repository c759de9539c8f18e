//! What git says of one path, and of all that are in its index.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// One line of `git status`. An untracked or ignored folder is one entry.
#[derive(Debug)]
pub struct Entry {
    pub path: PathBuf,
    pub status: Status,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Status {
    Changed {
        added: bool,
        staged: bool,
        unstaged: bool,
    },
    /// Changed, and git has been told not to look, as people do for local settings.
    AssumedUnchanged,
    /// The same, and git does not write the file either.
    SkipWorktree,
    Conflicted,
    Untracked,
    Ignored,
}

/// The tracked files of a repository. Those that git does not look at have their flag and their blob's id.
pub type Index = BTreeMap<PathBuf, Option<(Status, String)>>;
