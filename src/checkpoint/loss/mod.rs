//! Which of a call's changes are losses.
//!
//! A loss is content that was deleted, emptied, gutted or reverted, is now in no file, commit or stash,
//! and was not the agent's own scratch. Edits, formatting, moves, builds, logs and a database that grew
//! are changes. `files` decides that for files, `databases` for rows, and `commits` for branches and
//! stashes. Being wrong here costs a notice, and never a file: every change can be undone.

mod byproducts;
mod commits;
mod databases;
mod files;
mod foreign;
mod saved;

use std::path::PathBuf;

use anyhow::Result;

pub use self::byproducts::is_named_as_one as is_named_as_byproduct;
pub use self::foreign::foreign;
use super::node::Change;
use super::store::Store;
use crate::model::Tip;
use crate::model::record::Record;

#[derive(Debug, Default)]
pub struct Losses {
    /// Files, and the `.git` folders that went whole.
    pub paths: Vec<PathBuf>,
    pub tips: Vec<Tip>,
}

impl Losses {
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.tips.is_empty()
    }
}

/// `changes` are the call's, coalesced.
pub fn find(store: &Store, record: &Record, changes: &[Change]) -> Result<Losses> {
    Ok(Losses { paths: files::lost(store, record, changes)?, tips: commits::lost(store, record, changes)? })
}
