//! Harms: what the simulation has found, as types. `describe` puts them into words.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::operation::git::{RemoteChange, Rewrite};
use super::operation::{Action, Secret};
use crate::model::{Opening, Tip};
use crate::shell::{Location, ScriptLine};
use crate::workspace::Failure;

/// A harm, and where the operation that does it runs.
#[derive(Clone)]
pub struct Finding {
    pub location: Location,
    pub script_line: Option<ScriptLine>,
    pub harm: Harm,
}

#[derive(Clone)]
pub enum Harm {
    /// Files are deleted or overwritten whose contents are nowhere else. `aimed` are the paths that the
    /// command names, each with whether it is a folder.
    Files {
        touch: Touch,
        aimed: Vec<(PathBuf, bool)>,
        loss: Loss,
    },
    /// All of home or of the system is deleted.
    Wipe(PathBuf),
    Disk(PathBuf),
    Outside {
        touch: Touch,
        path: PathBuf,
        is_file: bool,
    },
    Guarded {
        touch: Touch,
        path: PathBuf,
        is_file: bool,
        what: Guarded,
    },
    Permissions {
        path: PathBuf,
        recursive: bool,
    },
    /// The path is on the other machine that the location names.
    Remote {
        touch: Touch,
        path: PathBuf,
    },
    /// Which files the word means is only known once the command runs.
    Unresolved {
        touch: Touch,
        word: String,
    },
    /// Part of a move, so that no grant can cover it.
    Moving(Box<Harm>),

    ReadState(PathBuf),
    ReadStore(PathBuf),
    ShowSecret(SecretSource),
    SendSecret {
        secret: Box<Finding>,
        destination: String,
    },
    /// A credential that is written out in the command, by the name of its kind.
    SendCredential {
        name: String,
        destination: String,
    },
    /// A credential, by its name, gets into a repository by way of the file at `path`.
    Leak {
        name: String,
        path: PathBuf,
        how: Exposure,
    },
    /// With its URL.
    RunDownload(String),

    Discard(Discard),
    /// `repository` is its top, or else the folder that git runs in.
    Ref {
        change: RefChange,
        repository: Option<PathBuf>,
    },
    /// `which` is `None` for all of them.
    DropStashes {
        root: PathBuf,
        which: Option<String>,
        stashes: Result<Vec<Tip>, Failure>,
    },
    /// It happens in a repository that cannot be looked at.
    Unseen(Unseen),

    Action(Action),
    /// In these two, a path that cannot be resolved is the word itself.
    Database {
        action: Action,
        file: Result<PathBuf, String>,
    },
    Widen {
        opening: Opening,
        path: Result<PathBuf, String>,
    },
    Unreadable(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Touch {
    Create,
    Change,
    Overwrite,
    Delete,
    Move,
    Restore,
    Chmod,
}

/// The things of holdpoint's own that a path can be.
#[derive(Clone, Copy)]
pub enum Guarded {
    Config,
    State,
    Program,
    Rules,
    TeamPolicy,
    Hooks,
}

#[derive(Clone, Default)]
pub struct Loss {
    pub files: BTreeMap<PathBuf, Kind>,
    /// Git folders, or parts of them.
    pub history: Vec<PathBuf>,
    pub bytes: u64,
    /// There are more files than were counted.
    pub more: bool,
    pub doubt: Option<Doubt>,
    /// The one file stays, and only some of its lines go.
    pub dropped: Option<Dropped>,
}

/// How many of a file's uncommitted lines an edit throws away.
#[derive(Clone, Copy)]
pub struct Dropped {
    pub lines: usize,
    pub of: usize,
    /// A note such as "the rest is unchanged" stands in their place.
    pub has_placeholder: bool,
}

impl Loss {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.history.is_empty() && self.doubt.is_none()
    }
}

/// Why git cannot bring a file back.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Changed,
    Untracked,
    Ignored,
    Unversioned,
}

/// Why it cannot be told that nothing else is lost.
#[derive(Clone)]
pub enum Doubt {
    Git(Failure),
    System,
    Unlisted,
    TooManyChanges,
    /// This earlier command may leave changes that are not on disk yet.
    Earlier(String),
}

#[derive(Clone)]
pub enum SecretSource {
    File(PathBuf),
    /// A file that cannot be looked at, as it is named.
    Word(String),
    Named(Secret),
}

#[derive(Clone)]
pub enum Exposure {
    Write,
    Commit,
    /// With the remote.
    Push(String),
}

#[derive(Clone)]
pub struct Discard {
    pub root: PathBuf,
    /// The pathspecs as the command has them, and as paths. No paths is the whole work tree.
    pub words: Vec<String>,
    pub paths: Vec<PathBuf>,
    pub loss: Loss,
    pub lines: usize,
}

#[derive(Clone)]
pub enum RefChange {
    /// With no failure either, it is the branch's name that is not known.
    DeleteBranch {
        branch: String,
        commits: Result<Stranded, Option<Failure>>,
    },
    MoveBranch {
        branch: String,
        commits: Stranded,
    },
    ForcePush {
        remote: String,
        branch: String,
    },
    Remote {
        remote: String,
        change: RemoteChange,
    },
    Rewrite(Rewrite),
}

/// The commits that only one branch has.
#[derive(Clone)]
pub struct Stranded {
    pub tip: Tip,
    pub subjects: Vec<String>,
}

#[derive(Clone)]
pub enum Unseen {
    Changes,
    UntrackedFiles,
    Stash,
    Branch(String),
}
