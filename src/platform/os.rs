//! The operating system as a value, and the plain facts that differ with it.

use std::borrow::Cow;
use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Os {
    /// WSL too.
    Linux,
    Mac,
}

/// The system that this executable was built for.
pub const OS: Os = if cfg!(target_os = "macos") { Os::Mac } else { Os::Linux };

impl Os {
    /// As Rust and `just` spell it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Linux => "linux",
            Self::Mac => "macos",
        }
    }

    /// What `uname` prints.
    pub const fn kernel(self) -> &'static str {
        match self {
            Self::Linux => "Linux",
            Self::Mac => "Darwin",
        }
    }

    /// Where an administrator can put a team policy for every user of a machine.
    pub const fn team_policy_file(self) -> &'static str {
        match self {
            Self::Linux => "/etc/holdpoint/policy.toml",
            Self::Mac => "/Library/Application Support/holdpoint/policy.toml",
        }
    }
}

/// `/etc/hosts` for `/private/etc/hosts`. On macOS `/etc`, `/tmp` and `/var` are links into `/private`, so a resolved
/// path needs this before it is compared with a well-known one. Linux has no `/private`, but may log in to a Mac.
pub fn without_private(path: &Path) -> Cow<'_, Path> {
    let is_linked = |rest: &&Path| ["etc", "tmp", "var"].iter().any(|top| rest.starts_with(top));
    let rest = path.strip_prefix("/private").ok().filter(is_linked);
    rest.map_or(path.into(), |rest| Path::new("/").join(rest).into())
}
