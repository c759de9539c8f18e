//! `sessions/`: what one run of the hook has learned of a session, for the runs that follow.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Paths, files, notes};
use crate::model::text;

const LONGEST_TASK: usize = 300;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    /// What it was last told to do, masked.
    pub task: Option<String>,
    /// The host's permission modes that it has been in.
    pub modes: BTreeSet<String>,
}

impl Session {
    /// "Yes" or "go on" continues a task, and does not replace it.
    pub fn set_task(&mut self, prompt: &str) {
        let words: Vec<&str> = prompt.split_whitespace().take(LONGEST_TASK).collect();
        if words.len() > 2 || (self.task.is_none() && !words.is_empty()) {
            self.task = Some(text::clip(&words.join(" "), LONGEST_TASK).into_owned());
        }
    }
}

fn folder(paths: &Paths) -> PathBuf {
    paths.state.join("sessions")
}

pub fn read(paths: &Paths, id: &str) -> Session {
    files::read_json(&folder(paths).join(text::sha256(id))).unwrap_or_default()
}

pub fn update(paths: &Paths, id: &str, change: impl FnOnce(&mut Session)) -> Result<()> {
    let mut session = read(paths, id);
    change(&mut session);
    files::write_json(&folder(paths).join(text::sha256(id)), &session)
}

/// Removes the records of sessions that have long been silent.
pub fn sweep(paths: &Paths) {
    for path in files::children(&folder(paths)).filter(|path| files::is_older(path, notes::KEPT)) {
        let _ = fs::remove_file(path);
    }
}
