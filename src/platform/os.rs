//! The operating system as a value, and the plain facts that differ with it.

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
