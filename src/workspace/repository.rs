//! Finding the git repository that a path belongs to, without running git.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repository {
    /// The top of the work tree.
    pub root: PathBuf,
}

impl Repository {
    /// The innermost work tree at or above `path`, which need not exist.
    pub fn containing(path: &Path) -> Option<Self> {
        let root = path.ancestors().find(|folder| folder.join(".git").symlink_metadata().is_ok())?;
        Some(Self { root: root.to_owned() })
    }

    /// Where this work tree's `HEAD` and index are. A linked worktree or a submodule has only a file
    /// named `.git`, which points there.
    pub fn git_folder(&self) -> Option<PathBuf> {
        let dot_git = self.root.join(".git");
        if dot_git.is_dir() { Some(dot_git) } else { follow(&dot_git, b"gitdir: ") }
    }

    /// Where the objects and refs are, which all worktrees of a repository share.
    pub fn common_folder(&self) -> Option<PathBuf> {
        let own = self.git_folder()?;
        follow(&own.join("commondir"), b"").or(Some(own))
    }
}

/// The folder that one of git's pointer files names.
fn follow(pointer: &Path, prefix: &[u8]) -> Option<PathBuf> {
    // Reading a FIFO would hang the hook.
    let text = fs::read(Some(pointer).filter(|pointer| pointer.is_file())?).ok()?;
    let target = OsStr::from_bytes(text.strip_prefix(prefix)?.trim_ascii_end());
    pointer.parent()?.join(target).canonicalize().ok()
}
