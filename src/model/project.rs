//! The project that a call is made in.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::text;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Project {
    /// Canonical. Each git worktree has its own.
    pub root: PathBuf,
}

impl Project {
    /// What grants know a project by, so that they need not hold its path.
    pub fn identity(&self) -> String {
        text::sha256(self.root.as_os_str().as_bytes())
    }

    pub fn label(&self) -> String {
        self.root.file_name().unwrap_or(self.root.as_os_str()).to_string_lossy().into_owned()
    }
}
