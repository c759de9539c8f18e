//! What the simulation has at hand: the state that a line builds up, and the current command.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::change::Change;
use super::git::refs::Refs;
use super::overlay::{Overlay, View};
use super::places::{Places, Zone};
use super::taint::Taint;
use super::texts::Key;
use crate::effects::harm::{Finding, Harm};
use crate::effects::operation::Listing;
use crate::effects::operation::revision::Excerpt;
use crate::shell::{Command, Location, ScriptLine, Started, Symbols};
use crate::workspace::Disk;

/// What the earlier commands of the call may have done by the time this one runs.
#[derive(Default)]
pub struct SimulatedState {
    pub overlay: Overlay,
    /// By the top of each repository.
    pub refs: HashMap<PathBuf, Refs>,
    /// The work trees that have been added to the project's repository.
    pub worktrees: Vec<PathBuf>,
    /// Files that have been read into a pipe or another file.
    pub reworked: HashSet<PathBuf>,
    /// By a command's id, the paths that it prints and what its output carries.
    pub listings: HashMap<usize, (Location, Listing)>,
    pub output_taints: HashMap<usize, Taint>,
    /// By a command's id, the lines that it prints.
    pub excerpts: HashMap<usize, (Location, Excerpt)>,
    /// The files that output has been redirected to, each also as the command names it.
    pub saved_texts: Vec<(PathBuf, Location, String)>,
    /// What copied and downloaded files carry.
    pub file_taints: HashMap<PathBuf, Taint>,
    /// How many scripts have been read from disk, and their size.
    pub scripts_read: (usize, u64),
    /// The files that a makefile has a rule for.
    pub products: Vec<String>,
}

/// What simulating one command has shown.
#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub reads: Vec<PathBuf>,
    pub writes: Vec<PathBuf>,
    pub removes_own: Vec<PathBuf>,
    /// A redirect writes to a file, or to a place that `writes` cannot list.
    pub redirects: bool,
    /// What the command's output carries.
    pub output: Taint,
    /// The shell lines that it starts.
    pub scripts: Vec<String>,
    /// The same, with where each stands and how it runs.
    pub started: Vec<Started>,
    /// What the names of its scripts suggest. That counts only if they cannot be read to their end.
    pub guesses: Vec<Finding>,
    /// Of each script that it runs.
    pub digests: Vec<u8>,
    /// The program or script of which it is not known all that it does.
    pub unseen: Option<String>,
    /// Where a script could not be followed: its file, the line if there is one, and why.
    pub not_followed: Vec<(PathBuf, Option<usize>, String)>,
    pub may_fail: bool,
}

pub struct Simulation<'a> {
    pub disk: &'a Disk,
    pub places: &'a Places<'a>,
    pub symbols: &'a Symbols,
    pub state: &'a mut SimulatedState,
    pub command: &'a Command,
    /// The command's position among the parts of the call.
    pub part: usize,
    /// Where the current operation's relative paths start.
    pub location: Location,
    /// Where the current operation stands, if it is in a script on disk.
    pub script_line: Option<ScriptLine>,
    pub report: Report,
}

impl Simulation<'_> {
    pub fn view(&self) -> View<'_> {
        View { overlay: &self.state.overlay, disk: self.disk, symbols: self.symbols }
    }

    pub fn finding(&self, harm: Harm) -> Finding {
        Finding { location: self.location.clone(), script_line: self.script_line.clone(), harm }
    }

    pub fn found(&mut self, harm: Harm) {
        self.report.findings.push(self.finding(harm));
    }

    /// Binds grants and approvals to a script's text.
    pub fn add_to_digest(&mut self, text: &str) {
        self.report.digests.extend(blake3::hash(text.as_bytes()).as_bytes());
    }

    pub fn not_followed(&mut self, file: &Path, why: &str) {
        self.report.not_followed.push((file.to_owned(), None, why.to_owned()));
    }

    /// Adds a change to the overlay. Unless it `is_exact`, even the command's success does not prove it.
    pub fn record(&mut self, change: Change, is_exact: bool) {
        self.report.may_fail |= !is_exact;
        self.state.overlay.record(change, is_exact.then_some(self.command.id));
    }

    /// Simulates something as seen from another location.
    pub fn at<T>(&mut self, location: Location, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.location, location);
        let result = work(self);
        self.location = outer;
        result
    }

    pub fn is_outside(&self, path: &Path) -> bool {
        self.places.zone(path) == Zone::Outside
            && !self.state.worktrees.iter().any(|top| path.starts_with(top))
    }

    /// Whether the agent made what is on disk at `path`.
    pub fn is_own(&self, path: &Path) -> bool {
        self.places.context.authorship.is_own(path)
    }

    pub fn is_touched(&self, path: &Path) -> bool {
        self.places.context.authorship.is_touched(path)
    }

    pub fn text_key(&self, word: &str) -> Key {
        self.view().text_key(&self.location, word)
    }
}
