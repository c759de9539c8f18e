//! The text that a line has written to files, so that a script or a list can be read back from one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::shell::{Contents, Symbols};

/// The machine, if it is another one, and the path there.
pub type Key = (Option<String>, PathBuf);

/// How many versions of one file are read back.
const MAX_VERSIONS: usize = 64;

#[derive(Default)]
pub struct Texts {
    files: HashMap<Key, Vec<Write>>,
    /// The id of the last command that may have changed any file.
    last_opaque: usize,
}

struct Write {
    /// `None` for a change whose text is not known.
    text: Option<String>,
    replaces: bool,
    /// The id of the command, or `None` if the shell itself made the file.
    by: Option<usize>,
}

impl Texts {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn has(&self, key: &Key) -> bool {
        self.files.contains_key(key)
    }

    /// The files on this machine that the line has written.
    pub fn local_paths(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().filter(|(machine, _)| machine.is_none()).map(|(_, path)| path.as_path())
    }

    pub fn write(&mut self, key: Key, text: String, replaces: bool, by: Option<usize>) {
        self.files.entry(key).or_default().push(Write { text: Some(text), replaces, by });
    }

    pub fn change(&mut self, key: &Key) {
        if let Some(writes) = self.files.get_mut(key) {
            writes.push(Write { text: None, replaces: false, by: None });
        }
    }

    pub fn change_any(&mut self, by: usize) {
        self.last_opaque = by;
    }

    /// Whether the line has written all that the file holds, as far as it can be followed.
    pub fn is_replaced(&self, key: &Key) -> bool {
        self.files.get(key).is_some_and(|writes| writes.iter().any(|write| write.replaces))
    }

    pub fn contents(&self, key: &Key, symbols: &Symbols) -> Option<Contents> {
        let all = self.files.get(key)?;
        let is_certain = |write: &Write| write.by.is_none_or(|by| symbols.has_succeeded(by));
        let base = all.iter().rposition(|write| write.replaces && is_certain(write));
        let writes = &all[base.unwrap_or(0)..];
        let replacements = writes.iter().enumerate().filter(|(_, write)| write.replaces);
        let oldest = replacements.rev().nth(MAX_VERSIONS).map(|(at, _)| at);
        let is_settled =
            |write: &Write| write.text.is_some() && write.by.is_none_or(|by| by >= self.last_opaque);
        Some(Contents {
            text: writes[oldest.unwrap_or(0)..].iter().filter_map(|write| write.text.as_deref()).collect(),
            is_replaced: base.is_some(),
            is_complete: base.is_some() && oldest.is_none() && writes.iter().all(is_settled),
        })
    }
}
