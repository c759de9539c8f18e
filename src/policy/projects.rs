//! What a project's own file adds to the policy. It came with a clone, so it can only tighten.

use std::path::PathBuf;

use crate::model::{Part, Rule};

pub struct ProjectPolicy {
    pub root: PathBuf,
    pub rules: Vec<Rule>,
    pub strict: bool,
}

impl ProjectPolicy {
    /// Whether the part runs in this project, or reads or writes there.
    pub(super) fn is_touched_by(&self, part: &Part) -> bool {
        part.paths().any(|path| path.starts_with(&self.root))
    }

    pub(super) fn is_folder_of(&self, part: &Part) -> bool {
        part.folders.iter().any(|folder| folder.starts_with(&self.root))
    }
}
