//! What an approval is bound to.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::effect::Effect;

/// The set of things that a call would cost, without sizes or times: a file that merely keeps
/// growing leaves it unchanged.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Stakes {
    files: BTreeSet<String>,
    /// Whatever is not a local file, from a stable key to its words.
    others: BTreeMap<String, String>,
}

impl Stakes {
    pub fn add_effect(&mut self, effect: &Effect) {
        self.files.extend(effect.loses.iter().map(|path| path.to_string_lossy().into_owned()));
        self.others.extend(
            effect.strands.iter().map(|tip| (tip.commit.clone(), format!("newer commits of {}", tip.of))),
        );
        if !effect.is_reversible() {
            let target = effect.canonical.as_ref().unwrap_or(&effect.target);
            self.others.insert(format!("{} {target}", effect.id), effect.title.clone());
        }
    }

    /// Adds a hold that no effect explains, such as a rule's.
    pub fn add_reason(&mut self, reason: String) {
        self.others.insert(reason.clone(), reason);
    }

    /// Adds the scripts that `command` runs, by the digest of their contents.
    pub fn add_scripts(&mut self, command: &str, digest: &str) {
        self.others.insert(format!("scripts {digest}"), format!("a changed script run by `{command}`"));
    }

    /// What is at stake here and was not in `shown`.
    pub fn beyond<'a>(&'a self, shown: &'a Self) -> Vec<&'a str> {
        let others =
            self.others.iter().filter(|(key, _)| !shown.others.contains_key(*key)).map(|(_, words)| words);
        self.files.difference(&shown.files).chain(others).map(String::as_str).collect()
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.files.iter().chain(self.others.keys())
    }
}
