//! The unit that policy judges.

use std::path::PathBuf;

use super::effect::Effect;

/// One simple command of a shell line, after wrappers are removed. A call that is no shell line
/// has one part for each file that it changes or URL that it fetches, or else just one.
#[derive(Debug, Clone, Default)]
pub struct Part {
    /// The part as it stands in the command, so that a view can find and mark it there.
    pub text: String,
    /// The program's name, without its folder. `None` where no program runs or its name is unknown.
    pub program: Option<String>,
    /// The first word after the program's own options, for a program that has subcommands.
    pub subcommand: Option<String>,
    /// Ways to write this very command, each as words joined by spaces, without quotes or redirects:
    /// as written, and without wrappers that change nothing (`timeout 5`). Any rule may match these.
    pub exact_forms: Vec<String>,
    /// The same command without what changes how or where it runs (`sudo`, `ssh`, `git -c`,
    /// `LD_PRELOAD=`). Only a rule that tightens may match these.
    pub unwrapped_forms: Vec<String>,
    /// The program is the one on `PATH`, run here as this user with no code slipped in, and with
    /// arguments that are all known. Only then does a grant for the program cover the part.
    pub plain: bool,
    /// PowerShell runs it, whichever tool the call came through.
    pub in_powershell: bool,
    /// It is started with `&`, and so may outlive the call.
    pub in_background: bool,
    /// Known to change nothing and send nothing, redirects included.
    pub read_only: bool,
    /// The local folders that it may run in, other than the call's own: absolute, symlinks resolved.
    pub folders: Vec<PathBuf>,
    /// Local paths that it is known to read: absolute, symlinks resolved.
    pub reads: Vec<PathBuf>,
    /// Local paths that it is known to write, move or delete: absolute, symlinks resolved.
    pub writes: Vec<PathBuf>,
    /// Some of `writes` come from a redirect, which a rule or grant for the program does not cover.
    pub redirects: bool,
    /// Files that the agent wrote in this session, and now removes or replaces. That is no effect, but
    /// only because a checkpoint keeps them.
    pub removes_own: Vec<PathBuf>,
    /// The program or script of which it is not known all that it does.
    pub unseen: Option<String>,
    /// Stands for the contents of the scripts on disk that it runs, if any were read. What their commands
    /// do is counted to this part.
    pub script_digest: Option<String>,
    /// What could not be followed in those scripts, each as a place and a reason.
    pub not_followed: Vec<String>,
    pub effects: Vec<Effect>,
}

impl Part {
    /// Counts a command of one of its scripts to it. Rules that stop that command then stop this one.
    pub fn absorb(&mut self, inner: Self) {
        self.read_only = false;
        self.in_powershell |= inner.in_powershell;
        self.unwrapped_forms.extend(inner.exact_forms.into_iter().chain(inner.unwrapped_forms));
        self.writes.extend(inner.writes);
        self.removes_own.extend(inner.removes_own);
        self.unseen = self.unseen.take().or(inner.unseen);
    }

    /// Makes `contents` part of the digest of its scripts.
    pub fn add_scripts(&mut self, contents: &[u8]) {
        let earlier = self.script_digest.take().unwrap_or_default();
        let digest = blake3::Hasher::new().update(earlier.as_bytes()).update(contents).finalize();
        self.script_digest = Some(digest.to_hex().chars().take(20).collect());
    }

    /// Every local path where it is known to run, read or write.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders.iter().chain(&self.reads).chain(&self.writes)
    }
}
