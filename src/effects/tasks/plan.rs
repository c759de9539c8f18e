//! What every runner's reader is given, and what it gives back.

use std::time::SystemTime;

use crate::shell::{Runs, ScriptLine, Started};

const MAX_STEPS: usize = 1000;

/// A script that has been read.
pub struct ScriptFile {
    pub start: ScriptLine,
    pub text: String,
}

/// The files as they are by the time that the command runs. Paths are absolute.
pub trait Files {
    fn read(&mut self, path: &str) -> Option<ScriptFile>;
    fn exists(&self, path: &str) -> bool;
    fn modified(&self, path: &str) -> Option<SystemTime>;
    fn glob(&self, pattern: &str) -> Option<Vec<String>>;
}

/// Where a runner is started.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub folder: &'a str,
    pub home: Option<&'a str>,
    /// The variables that the line sets.
    pub environment: &'a [(String, String)],
}

impl<'a> Surroundings<'a> {
    pub fn variable(self, name: &str) -> Option<&'a str> {
        let set = self.environment.iter().rfind(|(set, _)| set == name).map(|(_, value)| value.as_str());
        set.or(self.home.filter(|_| name == "HOME"))
    }
}

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Started>,
    /// Where the first script that the command names stands, if all of them have been found.
    pub found: Option<ScriptLine>,
    /// The texts that the steps come from, a change in which ends a grant.
    pub sources: Vec<String>,
    /// The files that the runner knows how to make.
    pub products: Vec<String>,
    /// A file, and why it could not be followed to its end.
    pub not_followed: Option<(ScriptLine, String)>,
}

impl Plan {
    pub fn add(&mut self, at: ScriptLine, runs: Runs, folder: &str, step: Started) {
        if self.is_full() {
            return self.give_up(&at, &format!("it has more than {MAX_STEPS} steps"));
        }
        self.steps.push(Started { at: Some(at), runs, folder: Some(folder.to_owned()), ..step });
    }

    pub fn is_full(&self) -> bool {
        self.steps.len() >= MAX_STEPS
    }

    pub fn give_up(&mut self, at: &ScriptLine, why: &str) {
        self.not_followed.get_or_insert_with(|| (at.clone(), why.to_owned()));
    }
}

/// `path` as seen from `folder`.
pub fn join(folder: &str, path: &str) -> String {
    match path.starts_with('/') {
        true => crate::shell::without_dots(path),
        false => crate::shell::without_dots(&format!("{folder}/{path}")),
    }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("/", |(folder, _)| if folder.is_empty() { "/" } else { folder })
}

/// `folder`, and each folder above it.
pub fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (*folder != "/").then(|| parent(folder)))
}
