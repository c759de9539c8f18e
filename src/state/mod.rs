//! The files that holdpoint keeps on disk, and how each is read and written.
//!
//! [`Paths`] says where they are: the config file, and a state folder for everything else. The user writes
//! the config (`config`, `reviewer`, `channels`) and the `tool_files`, and a team its `team_policy`.
//! holdpoint writes the `grants`, the `audit` log, and the files through which clients find the daemon
//! (`instance`) and the web inbox (`inbox`).
//!
//! Each run of the hook is a new process, so what one run needs from an earlier one is a small file too:
//! `notes` about calls, and `sessions`, `agents`, `ledger`, `warnings` and `jail` about sessions.
//!
//! Many processes use these files at once. A file is therefore replaced whole or appended to in one write,
//! with the helpers in `files`, and readers need no lock. The two SQLite databases are not here: they belong
//! to `daemon` and `checkpoint`. A new file needs its name in `purge`, so that `uninstall --purge` removes
//! it.

pub mod agents;
pub mod audit;
pub mod channels;
pub mod config;
pub mod config_edit;
pub mod env_files;
pub mod files;
pub mod grants;
pub mod history;
pub mod inbox;
pub mod inbox_address;
pub mod instance;
pub mod jail;
pub mod join;
pub mod ledger;
pub mod notes;
mod paths;
pub mod project;
pub mod purge;
pub mod remotes;
pub mod reviewer;
pub mod sessions;
pub mod team_policy;
pub mod tool_files;
pub mod warnings;

use anyhow::{Result, anyhow};

pub use paths::Paths;

/// Eight random characters that are easy to read out and type.
pub fn new_id() -> Result<String> {
    random_text(8)
}

/// A secret of 160 bits.
pub fn new_token() -> Result<String> {
    random_text(32)
}

/// Random characters of five bits each.
pub fn random_text(length: usize) -> Result<String> {
    const ALPHABET: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";
    Ok(random_bytes(length)?.iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect())
}

pub fn random_bytes(length: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes)
        .map_err(|error| anyhow!("cannot get random bytes from the system: {error}"))?;
    Ok(bytes)
}
