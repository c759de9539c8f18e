//! A file as a commit of its repository has it. A revision is anything that git takes for one, such as `HEAD`.

use std::ffi::OsString;
use std::path::Path;
use std::time::Instant;

use super::git::Git;
use super::repository::Repository;

/// `None` if that revision has no file at `path`, or git cannot tell by the deadline.
pub fn file(path: &Path, revision: &str, deadline: Instant) -> Option<Vec<u8>> {
    cat_file("blob", path, revision, deadline)
}

/// Whether the revision has the file, without reading it.
pub fn has_file(path: &Path, revision: &str, deadline: Instant) -> bool {
    cat_file("-e", path, revision, deadline).is_some()
}

fn cat_file(mode: &str, path: &Path, revision: &str, deadline: Instant) -> Option<Vec<u8>> {
    let root = Repository::containing(path)?.root;
    let mut object = OsString::from(format!("{revision}:"));
    object.push(path.strip_prefix(&root).ok()?);
    Git::new(&root, deadline).run(&["cat-file".into(), mode.into(), object]).ok()
}
