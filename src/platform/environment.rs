//! This process's environment variables, and the programs on its `PATH`.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

/// An environment variable, where an empty one counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// The file that running `program` by name would start.
pub fn on_path(program: &str) -> Option<PathBuf> {
    all_on_path(program).next()
}

/// Every executable of that name, in the order of `PATH`.
pub fn all_on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    which::which_all(program).into_iter().flatten()
}
