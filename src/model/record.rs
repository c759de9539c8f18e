//! What is noted of a call before it runs: who makes it, where to look afterwards, and what to expect.

use std::collections::BTreeSet;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::at_risk::Tip;
use super::raw_path::RawPath;
use super::timeline::EntryKind;

/// The head of a timeline entry. Its changes are stored apart.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub id: String,
    pub kind: EntryKind,
    pub at: Timestamp,
    pub project: RawPath,
    pub host: String,
    pub session: String,
    pub agent: Option<String>,
    pub turn: Option<String>,
    /// The command or the tool, with secrets masked.
    pub call: String,
    pub progress: Progress,
    pub areas: Vec<Area>,
    pub expected: Expected,
    /// The branches and stashes that the call left with nothing leading to their commits.
    pub stranded: Vec<Tip>,
    /// It ran before the project's first checkpoint was complete.
    pub is_early: bool,
    /// What is staged in git has changed.
    pub has_staged: bool,
    /// The seq of the last change when a hook told of its losses, or 0.
    pub reported_until: i64,
    /// For an undo, the entries that it took back whole.
    pub undoes: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// In the host's dialog, where a Yes would start it without a word to us.
    Waiting,
    #[default]
    Running,
    /// The host has reported it, but it goes on until the next checkpoint.
    Background,
}

/// A place that a checkpoint looks at.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Area {
    pub path: RawPath,
    pub extent: Extent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    /// A project or its git folder: kept up to date from call to call, and watched if it is large.
    Tree,
    /// A file, or a folder with all that is in it.
    Whole,
    /// A file, or a folder without what is in it.
    Itself,
}

impl Area {
    pub fn new(path: &Path, extent: Extent) -> Self {
        Self { path: path.into(), extent }
    }

    pub fn covers(&self, path: &Path) -> bool {
        if self.extent == Extent::Itself { path == &*self.path } else { path.starts_with(&*self.path) }
    }
}

/// What the gate made of the call. A path stands for all that is under it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Expected {
    /// What it is known to write, move or delete.
    pub writes: PathSet,
    /// The files that it edits on purpose, so that taking back some lines is no accident.
    pub edits: PathSet,
    /// The agent's own files, which it removes by name.
    pub own: PathSet,
    /// What a person, a rule or a grant has agreed to lose.
    pub approved: PathSet,
    /// The same for branches and stashes, by their commits.
    pub approved_commits: Vec<String>,
    pub only: Option<Only>,
    /// It starts something with `&`, which may go on after the host has reported its end.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub starts_job: bool,
    /// It would have been held for this, and ran because it can be undone.
    pub unheld: Option<String>,
    /// The arguments of the `holdpoint undo` that it was held for.
    pub undo: Option<String>,
}

/// All that a call does, where that is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Only {
    /// Writes the files in its areas, as a file tool or an undo does.
    Writes,
    Deletes,
    /// Deletes files, or puts back what git has.
    Discards,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PathSet(BTreeSet<RawPath>);

impl PathSet {
    pub fn covers(&self, path: &Path) -> bool {
        !self.0.is_empty() && path.ancestors().any(|above| self.0.contains(above))
    }
}

impl<P: AsRef<Path>> FromIterator<P> for PathSet {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Self {
        Self(paths.into_iter().map(|path| path.as_ref().into()).collect())
    }
}

impl Record {
    /// For what changes in a project while no call is running.
    pub fn between(id: String, project: &Path) -> Self {
        Self {
            id,
            kind: EntryKind::Between,
            at: Timestamp::now(),
            project: project.into(),
            ..Self::default()
        }
    }

    /// Whether a change at `path` could be this call's.
    pub fn covers(&self, path: &Path) -> bool {
        self.writes_only(path) || self.areas.iter().any(|area| area.covers(path))
    }

    /// Whether `path` is one of the few that are all it writes. An undo has no other area for them.
    pub fn writes_only(&self, path: &Path) -> bool {
        self.expected.only == Some(Only::Writes) && self.expected.writes.covers(path)
    }

    /// A path as a person in the project would write it.
    pub fn show(&self, path: &Path) -> String {
        match path.strip_prefix(&*self.project) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
            inside => inside.unwrap_or(path).to_string_lossy().into_owned(),
        }
    }
}
