//! Whose work a file is.

use std::fmt::Debug;
use std::path::Path;

/// What one agent session has done to files, as far as is known. Paths are absolute.
pub trait Authorship: Debug {
    /// Whether the file or folder first appeared during one of the session's calls, and holds
    /// nobody else's work.
    fn is_own(&self, path: &Path) -> bool;

    /// Whether the file was last changed during one of the session's calls.
    fn is_touched(&self, path: &Path) -> bool;

    /// The text that a file had before the session changed it.
    fn original(&self, path: &Path) -> Option<String>;
}

/// A session that has done nothing yet.
#[cfg(test)]
#[derive(Debug)]
pub struct NoAuthorship;

#[cfg(test)]
impl Authorship for NoAuthorship {
    fn is_own(&self, _: &Path) -> bool {
        false
    }

    fn is_touched(&self, _: &Path) -> bool {
        false
    }

    fn original(&self, _: &Path) -> Option<String> {
        None
    }
}
