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
        if dot_git.is_dir() { Some(dot_git) } else { follow(&dot_git, Self::pointed_to) }
    }

    /// Where the objects and refs are, which all worktrees of a repository share.
    pub fn common_folder(&self) -> Option<PathBuf> {
        let own = self.git_folder()?;
        follow(&own.join("commondir"), |text| Some(path_in(text))).or(Some(own))
    }

    /// The branch that is checked out, if one is.
    pub fn branch(&self) -> Option<String> {
        let head =
            fs::read_to_string(self.git_folder().map(|own| own.join("HEAD")).filter(|head| head.is_file())?)
                .ok()?;
        // A repository that keeps its refs in a reftable has this in place of a name.
        head.trim_end().strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid").map(str::to_owned)
    }

    /// The git folder that the content of a `.git` file names, as written there.
    pub fn pointed_to(content: &[u8]) -> Option<&Path> {
        content.strip_prefix(b"gitdir: ").map(path_in)
    }
}

/// The folder that one of git's pointer files names.
fn follow(pointer: &Path, parse: fn(&[u8]) -> Option<&Path>) -> Option<PathBuf> {
    // Reading a FIFO would hang the hook.
    let text = fs::read(Some(pointer).filter(|pointer| pointer.is_file())?).ok()?;
    pointer.parent()?.join(parse(&text)?).canonicalize().ok()
}

fn path_in(line: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(line.trim_ascii_end()))
}
