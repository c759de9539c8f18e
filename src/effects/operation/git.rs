//! What git can do to uncommitted work, stashes and refs. No paths means the whole work tree.

pub const HEAD: &str = "HEAD";

pub struct Git {
    /// Those given with `-c`.
    pub settings: Vec<(String, String)>,
    pub operation: GitOperation,
}

#[derive(Clone)]
pub enum GitOperation {
    /// Puts files back as they are in the commit `source`, or else in the index.
    Restore {
        paths: Vec<String>,
        source: Option<String>,
        submodules: Option<bool>,
    },
    /// `git checkout` without `--`: the first operand is a commit, unless there is a file of that name.
    Checkout {
        operands: Vec<String>,
        force: bool,
        submodules: Option<bool>,
    },
    Switch {
        branch: String,
        is_new: bool,
    },
    Reset {
        commit: Option<String>,
        mode: ResetMode,
        submodules: Option<bool>,
    },
    /// Gives up a rebase or a merge that has stopped, or one step of it.
    Abort {
        keeps_unstaged: bool,
    },
    Clean(Clean),
    Remove {
        paths: Vec<String>,
        force: bool,
    },
    /// Keeps only these folders checked out.
    Sparse(Vec<String>),
    /// Throws away the changes in these submodules.
    ResetSubmodules(Vec<String>),
    /// Runs a shell line in each submodule.
    InSubmodules(String),
    AddWorktree(String),
    /// By its path or the end of that. Without `force`, git refuses if any file there is changed or untracked.
    RemoveWorktree {
        name: String,
        force: bool,
    },
    /// Deletes the worktree that it runs in, and the branch that is checked out there.
    RemoveOwnWorktree,

    Stage(Selection),
    /// With `untracks`, git forgets the files altogether.
    Unstage {
        paths: Vec<String>,
        untracks: bool,
    },
    Commit {
        paths: Vec<String>,
    },
    Stash {
        selection: Selection,
        keeps_index: bool,
    },
    /// `which` is a stash as it was named. `None` is the latest.
    ApplyStash {
        which: Option<String>,
        drops: bool,
    },
    DropStash(Option<String>),
    ClearStashes,
    /// Writes a diff to a file.
    SavePatch {
        file: String,
        paths: Vec<String>,
        diff: Diff,
    },
    ApplyPatch(String),
    /// Takes the changes that a patch has out of the work tree.
    RevertPatch(String),

    /// Gives the current commit another branch.
    CreateBranch(String),
    /// A tag, a remote or another branch gets the commits of this branch.
    Keep(String),
    DeleteBranch {
        branch: String,
        even_current: bool,
    },
    /// Points a branch at another commit.
    MoveBranch {
        branch: String,
        commit: String,
    },
    /// Sends the commits of these branches. `None` is all of them.
    Push {
        remote: String,
        branches: Option<Vec<String>>,
    },
    /// `branch` is the remote's name for it, unless the push leaves that to git's settings.
    ForcePush {
        remote: String,
        branch: String,
        is_explicit: bool,
        has_lease: bool,
    },
    Remote {
        remote: String,
        change: RemoteChange,
    },
    Rewrite(Rewrite),

    Configure {
        key: String,
        value: String,
    },
    /// A subcommand that git does not have, and so may be an alias. The arguments are quoted.
    Alias {
        name: String,
        arguments: String,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum ResetMode {
    Soft,
    Mixed,
    Keep,
    Merge,
    Hard,
}

#[derive(Clone)]
pub struct Clean {
    pub paths: Vec<String>,
    pub untracked: bool,
    pub ignored: bool,
    pub enters_folders: bool,
    /// How often `-f` is given. It takes two to remove a repository inside this one.
    pub force: usize,
    pub excluded: Vec<String>,
}

/// The files that are staged or stashed.
#[derive(Clone)]
pub struct Selection {
    pub paths: Vec<String>,
    pub reach: Reach,
    /// Only some of their changes are taken, as with `--patch`.
    pub is_partial: bool,
}

/// Each takes in the ones before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    Tracked,
    Untracked,
    Ignored,
}

#[derive(Clone, Copy)]
pub struct Diff {
    pub staged: bool,
    pub unstaged: bool,
    pub binary: bool,
}

#[derive(Clone)]
pub enum RemoteChange {
    Deploy,
    DeleteRef(String),
    OverwriteRefs,
    OverwriteTags,
}

#[derive(Clone, Copy)]
pub enum Rewrite {
    History,
    Reflog,
    Unreachable,
}
