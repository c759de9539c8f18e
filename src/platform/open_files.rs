//! Who has a file open or locked, and how many files this process may have open.

use std::fmt;
use std::fs::File;
use std::path::Path;

use rustix::process::{FlockType, Resource, Rlimit, fcntl_getlk, getrlimit, setrlimit};

use super::native::processes;

/// A process that has a file open.
pub struct Holder {
    pid: u32,
    /// The file has been deleted or replaced since.
    pub is_deleted: bool,
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments = processes::arguments(self.pid);
        write!(f, "process {} ({})", self.pid, arguments.first().map_or("", String::as_str))
    }
}

/// The processes that have, or had, the file at `path` open, as far as this user can see.
pub fn holders(path: &Path) -> Vec<Holder> {
    // Linux's library reports a name that is not UTF-8 with replacement characters.
    let path = path.to_string_lossy();
    let holder = |pid| {
        let file = processes::open_files(pid).into_iter().find(|file| file.path.to_string_lossy() == path)?;
        Some(Holder { pid, is_deleted: file.is_deleted })
    };
    processes::all().into_iter().filter_map(holder).collect()
}

/// Whether any process has a lock on the file. This shows even another user's, or one in a container.
pub fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(fcntl_getlk(file, &FlockType::WriteLock.into()), Ok(Some(_))))
}

/// Raises the limit of open files towards `wanted`, and returns the limit.
pub fn raise_descriptor_limit(wanted: u64) -> u64 {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(wanted);
    let is_raised = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).is_ok();
    if is_raised { wanted } else { current.unwrap_or(wanted) }
}
