//! The changes that the overlay records. Paths are absolute, with symlinks resolved.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::effects::operation::git::{Diff, Reach};
use crate::shell::{is_pattern, matches};
use crate::workspace::FileKind;

pub enum Change {
    Create(PathBuf, FileKind),
    /// Each path goes with all that is below it.
    Delete(BTreeSet<PathBuf>),
    /// The file stays, with other contents.
    Overwrite(PathBuf),
    /// `replaced` are the files at `to` that give way.
    Copy {
        from: PathBuf,
        to: PathBuf,
        replaced: BTreeSet<PathBuf>,
        moves: bool,
    },
    Git {
        root: PathBuf,
        scope: Scope,
        change: GitChange,
    },
}

pub enum GitChange {
    Stage(Reach),
    Unstage {
        untracks: bool,
    },
    /// Commits the index. A branch is named as the line has it, and `HEAD` is the one that it started on.
    Commit {
        branch: String,
    },
    CopyBranch {
        from: String,
        to: String,
    },
    /// Another branch is checked out, whose files lack what the line has committed.
    Switch,
    /// The branch no longer has the commits that the line has made on it.
    Rewind {
        branch: String,
    },
    Restore {
        from_index: bool,
    },
    Clean {
        untracked: bool,
        ignored: bool,
        spared: Vec<PathBuf>,
        excluded: Vec<String>,
    },
    /// A stash is known by the id of the command that made it.
    Stash {
        stash: usize,
        reach: Reach,
        keeps_index: bool,
    },
    ApplyStash {
        stash: usize,
    },
    DropStash {
        stash: usize,
    },
    SavePatch {
        file: PathBuf,
        diff: Diff,
    },
    ApplyPatch {
        file: PathBuf,
    },
    RevertPatch {
        file: PathBuf,
    },
}

/// The files that git's pathspecs select. Each is a file, a folder, or a pattern whose `*` matches `/` too.
#[derive(Clone)]
pub struct Scope {
    pub paths: Vec<PathBuf>,
    /// What is sure to be left out, as by `:!src`.
    pub excluded: Vec<PathBuf>,
}

impl Scope {
    pub fn whole(root: &Path) -> Self {
        Self { paths: vec![root.to_owned()], excluded: Vec::new() }
    }

    pub fn contains(&self, file: &Path) -> bool {
        let fits = |pattern: &str| file.ancestors().any(|path| matches(pattern, &path.to_string_lossy()));
        let excludes = |path: &PathBuf| {
            file.starts_with(path) || matches(&path.to_string_lossy(), &file.to_string_lossy())
        };
        !self.excluded.iter().any(excludes)
            && self
                .paths
                .iter()
                .any(|path| file.starts_with(path) || path.to_str().is_some_and(|p| is_pattern(p) && fits(p)))
    }

    /// Paths with no pattern in them that hold all of the scope, and none above `root`.
    pub fn bounds(&self, root: &Path) -> Vec<PathBuf> {
        let bound = |path: &PathBuf| {
            let names = path.strip_prefix(root).unwrap_or(path).iter();
            root.iter().chain(names.take_while(|name| !is_pattern(&name.to_string_lossy()))).collect()
        };
        self.paths.iter().map(bound).collect()
    }
}

/// Whether `path` is one of `paths`, or below one.
pub fn is_within(path: &Path, paths: &BTreeSet<PathBuf>) -> bool {
    match paths.first() {
        Some(only) if paths.len() == 1 => below(path, only).is_some(),
        _ => path.ancestors().any(|above| paths.contains(above)),
    }
}

/// What follows `top` in `path`, which is nothing if they are the same. Every question compares paths
/// with all of the log, and resolved ones can be compared as bytes, which is many times faster.
pub fn below<'p>(path: &'p Path, top: &Path) -> Option<&'p [u8]> {
    let top = top.as_os_str().as_bytes();
    match path.as_os_str().as_bytes().strip_prefix(top)? {
        [b'/', rest @ ..] => Some(rest),
        rest => (rest.is_empty() || top == b"/").then_some(rest),
    }
}

/// Where `path` is once `from` has become `to`, if it is at or below `from`.
pub fn rebase(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    below(path, from)
        .map(|rest| if rest.is_empty() { to.to_owned() } else { to.join(OsStr::from_bytes(rest)) })
}
