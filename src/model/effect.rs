//! What a call would do, and the catalogue of effect ids.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::at_risk::Tip;

macro_rules! catalogue {
    ($($variant:ident = $id:literal,)*) => {
        /// The kinds of effect. Rules name them, so their spellings are public.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum EffectId {
            $(#[serde(rename = $id)] $variant,)*
        }

        impl EffectId {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $id,)*
                }
            }
        }
    };
}

catalogue! {
    FsDelete = "fs.delete",
    FsOverwrite = "fs.overwrite",
    FsWriteOutside = "fs.write-outside",
    FsPermissions = "fs.permissions",
    FsWipe = "fs.wipe",
    DiskWipe = "disk.wipe",
    GitDiscard = "git.discard",
    GitDropStash = "git.drop-stash",
    GitDeleteRef = "git.delete-ref",
    GitRewrite = "git.rewrite",
    GitForcePush = "git.force-push",
    DbDrop = "db.drop",
    DbDeleteRows = "db.delete-rows",
    DbReset = "db.reset",
    VolumeDelete = "volume.delete",
    InfraDelete = "infra.delete",
    InfraApply = "infra.apply",
    InfraShutdown = "infra.shutdown",
    SystemChange = "system.change",
    ProcessKill = "process.kill",
    ReleasePublish = "release.publish",
    ReleaseDeploy = "release.deploy",
    NetRunDownload = "net.run-download",
    SecretRead = "secret.read",
    SecretSend = "secret.send",
    SecretStore = "secret.store",
    GuardSettings = "guard.settings",
    GuardTamper = "guard.tamper",
    GuardUndo = "guard.undo",
    JailWiden = "jail.widen",
    ShellUnreadable = "shell.unreadable",
}

impl EffectId {
    /// Whether the effect touches holdpoint itself.
    pub const fn is_guard(self) -> bool {
        matches!(self, Self::GuardSettings | Self::GuardTamper | Self::GuardUndo)
    }

    /// Whether the effect is denied unless a rule names it.
    pub const fn is_denied(self) -> bool {
        matches!(self, Self::FsWipe | Self::DiskWipe | Self::SecretStore)
    }
}

impl fmt::Display for EffectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// One thing that a call would do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub id: EffectId,
    /// "Discard", "Shut down".
    pub verb: String,
    /// What it acts on, as a person would name it: "src/main.rs", "production".
    pub target: String,
    /// What is lost, or why that cannot be told: "12 changed lines".
    pub detail: String,
    /// The whole of it in one line: "Delete 2 untracked files in notes/".
    pub title: String,
    /// Where it stands, if it is in a script on disk. The title says so too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<ScriptOrigin>,
    /// The target in the one spelling that grants and digests use: an absolute path, or a name with
    /// its host, cluster or account. It holds no sizes, counts or times. `None` for a move or an
    /// unresolved target, which can only be approved once.
    #[serde(skip)]
    pub canonical: Option<String>,
    /// How it opens its target, if it widens the jail by a path.
    #[serde(skip)]
    pub opens: Option<Opening>,
    /// The local files, symlinks and git folders whose contents would be lost, by absolute path.
    /// A checkpoint must have them, and an approval lapses when one is added.
    #[serde(skip)]
    pub loses: Vec<PathBuf>,
    /// The same for stashes and branches.
    #[serde(skip)]
    pub strands: Vec<Tip>,
    /// More would be lost than those list: rows, remote files, or files past a limit.
    #[serde(skip)]
    pub loses_more: bool,
    /// A tool file of the user's or of a project's says so, and not one of ours.
    #[serde(skip)]
    pub is_from_tool_file: bool,
}

/// The place of an effect in a script.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScriptOrigin {
    /// The command of the call that leads there: "make clean".
    pub command: String,
    /// As a person would name it: "Makefile".
    pub file: String,
    pub line: usize,
}

impl fmt::Display for ScriptOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, file, line } = self;
        if command.split(' ').any(|word| word.trim_start_matches("./") == file) {
            write!(f, "{command}, line {line}")
        } else {
            write!(f, "{command}, {file} line {line}")
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Opening {
    Read,
    Write,
}

impl Effect {
    /// The same effect, at a line of a file that `command` runs.
    pub fn in_script(self, command: String, file: String, line: usize) -> Self {
        let origin = ScriptOrigin { command, file, line };
        Self { title: format!("{} ({origin})", self.title), origin: Some(origin), ..self }
    }

    /// What its title leaves out: "src/main.rs, 12 changed lines".
    pub fn particulars(&self) -> String {
        let target = Some(&self.target)
            .filter(|target| !self.title.contains(*target) && !self.detail.contains(*target));
        let more = target.into_iter().chain([&self.detail]).filter(|text| !text.is_empty());
        more.map(String::as_str).collect::<Vec<_>>().join(", ")
    }

    /// Whether a checkpoint of what it lists would take it all back.
    pub fn is_reversible(&self) -> bool {
        !self.loses_more && (!self.loses.is_empty() || !self.strands.is_empty())
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title)?;
        let more = self.particulars();
        match self.origin {
            _ if more.is_empty() => Ok(()),
            Some(_) => write!(f, ": {more}"),
            None => write!(f, " ({more})"),
        }
    }
}
