//! Which files each session has changed, for the list of agents.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::git_layout::GitPath;
use super::loss;
use super::store::Store;
use crate::state::Paths;
use crate::state::config::UndoLimits;

/// A build can write any number of files, and the list is read again and again.
const MOST_CHANGES: u32 = 2000;

pub struct ChangedFile {
    pub path: PathBuf,
    /// No other agent's call can have made the change.
    pub is_certain: bool,
}

/// For each session, the latest first. Changes that were undone do not count, nor do logs and the like.
pub fn by_sessions(paths: &Paths, sessions: &[&str]) -> Result<Vec<Vec<ChangedFile>>> {
    if !Store::path(paths).exists() {
        return Ok(Vec::new());
    }
    let store = Store::open(paths, UndoLimits::default(), Instant::now() + Duration::from_secs(2))?;
    let files_of = |session: &&str| {
        let files = store.changed_by(session, MOST_CHANGES)?.into_iter();
        let files =
            files.filter(|(path, _)| GitPath::of(path).is_none() && !loss::is_named_as_byproduct(path));
        Ok(files.map(|(path, is_certain)| ChangedFile { path, is_certain }).collect())
    };
    sessions.iter().map(files_of).collect()
}
