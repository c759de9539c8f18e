//! What a call is known not to have written, as when a person saves a file while `rm` waits for its answer.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::saved;
use crate::checkpoint::git;
use crate::checkpoint::git_layout::GitPath;
use crate::checkpoint::node::Change;
use crate::checkpoint::store::Store;
use crate::model::record::{Only, Record};
use crate::workspace::Git;

/// The paths at which there is now something that the call cannot have put there.
pub fn foreign(store: &Store, record: &Record, changes: &[Change]) -> Result<BTreeSet<PathBuf>> {
    let is_written = |change: &&Change| {
        change.after.is_some_and(|after| !after.is_folder()) && GitPath::of(&change.path).is_none()
    };
    let written = changes.iter().filter(is_written);
    match record.expected.only {
        Some(Only::Deletes) => Ok(written.map(|change| change.path.clone()).collect()),
        Some(Only::Discards) => {
            let written: Vec<_> =
                written.filter_map(|change| Some((&*change.path, change.after?.kept_file()?))).collect();
            let from_git = saved::among(store, changes, &written, git::known)?;
            let others = written.into_iter().filter(|file| !from_git.contains(file)).map(|(path, _)| path);
            Ok(others.filter(|path| !is_converted(store, path)).map(Path::to_owned).collect())
        }
        Some(Only::Writes) | None => Ok(BTreeSet::new()),
    }
}

/// Whether git changes the file as it checks it out, so that it matches no blob.
fn is_converted(store: &Store, path: &Path) -> bool {
    let git = Git::new(path.parent().unwrap_or(path), store.deadline).input(path.as_os_str().as_bytes());
    let attributes = git
        .run(&["check-attr", "--stdin", "-z", "filter", "ident", "working-tree-encoding"])
        .unwrap_or_default();
    // The path, the attribute and its value, for each.
    let mut values = attributes.split(|&byte| byte == 0).skip(2).step_by(3);
    values.any(|value| value != b"unspecified" && value != b"unset")
}
