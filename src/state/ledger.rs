//! The ledger: the prompts that the user has typed in each session, with secrets masked.
//!
//! The reviewer reads them to judge whether a call is something that the user asked for. They are recorded
//! only while a reviewer is configured.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::paths::Paths;
use super::{files, notes};
use crate::model::text;

/// One line of a session's file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Instruction {
    pub at: Timestamp,
    /// With its secrets masked.
    pub text: String,
}

fn folder(paths: &Paths) -> PathBuf {
    paths.state.join("ledger")
}

pub fn append(paths: &Paths, session: &str, text: String) -> Result<()> {
    let line = serde_json::to_string(&Instruction { at: Timestamp::now(), text })? + "\n";
    Ok(files::append(&folder(paths).join(text::sha256(session)))?.write_all(line.as_bytes())?)
}

/// Oldest first. A damaged line is an error: it may have been the one that ruled something out.
pub fn read(paths: &Paths, session: &str) -> Result<Vec<Instruction>> {
    let lines = files::read_text(&folder(paths).join(text::sha256(session)))?.unwrap_or_default();
    Ok(lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

/// Removes the ledgers of sessions that have long been inactive. A session's end is not enough: it may be resumed.
pub fn sweep(paths: &Paths) {
    for path in files::children(&folder(paths)).filter(|path| files::is_older(path, notes::KEPT)) {
        let _ = fs::remove_file(path);
    }
}
