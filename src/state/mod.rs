//! The files on disk.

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
pub mod instance;
pub mod jail;
pub mod ledger;
pub mod notes;
mod paths;
pub mod project;
pub mod purge;
pub mod reviewer;
pub mod sessions;
pub mod tool_files;
pub mod warnings;

use anyhow::{Result, anyhow};

pub use paths::Paths;

/// Eight random characters that are easy to read out and type.
pub fn new_id() -> Result<String> {
    random_text(8)
}

/// Random characters of five bits each.
pub fn random_text(length: usize) -> Result<String> {
    const ALPHABET: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";
    Ok(random_bytes(length)?.iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect())
}

pub fn random_bytes(length: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system has no randomness to give: {error}"))?;
    Ok(bytes)
}
