//! Which repository a git command is about, and which of its files.

use std::path::{Path, PathBuf};

use super::refs::Refs;
use crate::effects::harm::{Harm, RefChange};
use crate::effects::names;
use crate::effects::simulate::change::{Change, GitChange, Scope};
use crate::effects::simulate::disposable::is_disposable;
use crate::effects::simulate::places::Zone;
use crate::effects::simulate::simulation::Simulation;
use crate::effects::simulate::targets::{self, Resolve, Target};
use crate::shell::{is_known, is_pattern};

pub enum Found {
    Local(Repository),
    /// There is none yet, or it is scratch space.
    Harmless,
    /// It is on another machine, or its path is not known.
    Unseen,
}

pub struct Repository {
    /// The folder that git starts in.
    pub folder: PathBuf,
    pub root: PathBuf,
    /// Those that the command is given with `-c`.
    pub settings: Vec<(String, String)>,
    /// The command runs here and in no other folder.
    pub is_exact: bool,
}

pub fn find(sim: &Simulation, settings: &[(String, String)], is_exact: bool) -> Found {
    match targets::of(sim, ".", Resolve::FollowLinks).as_slice() {
        [] => Found::Harmless,
        [Target::Local { path, .. }] => match sim.disk.repository(path) {
            Some(root)
                if sim.places.zone(&root) != Zone::Scratch
                    && !is_new_repository(sim, path)
                    && sim.view().may_exist(path) =>
            {
                Found::Local(Repository { folder: path.clone(), root, settings: settings.to_vec(), is_exact })
            }
            _ => Found::Harmless,
        },
        [Target::Remote(_, path)] if names::is_scratch(path) => Found::Harmless,
        [Target::Unknown { within: Some(folder), .. }] if is_disposable(sim, folder) => Found::Harmless,
        _ => Found::Unseen,
    }
}

/// Whether `folder` is in a repository that the line has cloned or started.
fn is_new_repository(sim: &Simulation, folder: &Path) -> bool {
    let mut new = folder.ancestors().take_while(|above| sim.disk.kind(above).is_none());
    new.any(|above| sim.view().must_be(&above.join(".git")).is_some())
}

/// The path that a pathspec such as `:!src` leaves out.
fn excluded(word: &str) -> Option<&str> {
    [":!", ":^", ":(exclude)"]
        .iter()
        .find_map(|magic| word.strip_prefix(magic))
        .filter(|path| !path.is_empty())
}

impl Repository {
    pub fn refs<'s>(&self, sim: &'s mut Simulation) -> &'s mut Refs {
        sim.state.refs.entry(self.root.clone()).or_default()
    }

    /// The branches that may be checked out, as they were named.
    pub fn current(&self, sim: &mut Simulation) -> Vec<String> {
        let symbols = sim.symbols;
        self.refs(sim).current(symbols).into_iter().map(str::to_owned).collect()
    }

    pub fn setting(&self, sim: &mut Simulation, key: &str) -> Option<String> {
        let given = self
            .refs(sim)
            .settings
            .iter()
            .chain(&self.settings)
            .rfind(|(name, _)| name.eq_ignore_ascii_case(key));
        given.map(|(_, value)| value.clone()).or_else(|| sim.disk.setting(&self.root, key))
    }

    /// The paths that pathspecs stand for. `None` is the whole work tree, as one that is not known may be.
    pub fn pathspecs(&self, sim: &Simulation, words: &[String]) -> Option<Vec<PathBuf>> {
        let inside = |word: String| {
            let path = sim.view().resolve(self.folder.join(&word), false);
            (is_known(&word) && !word.starts_with(':') && path.starts_with(&self.root) && path != self.root)
                .then_some(path)
        };
        let selecting = words.iter().filter(|word| excluded(word).is_none());
        let paths = selecting.flat_map(|word| sim.symbols.values(word)).map(inside);
        paths.collect::<Option<Vec<_>>>().filter(|paths| !paths.is_empty())
    }

    /// All that the pathspecs may select, and whether they must select all of that.
    pub fn scope(&self, sim: &Simulation, words: &[String]) -> (Scope, bool) {
        let is_plain =
            |word: &String| is_known(word) && !is_pattern(word) && (word == ":/" || !word.starts_with(':'));
        let paths = self.pathspecs(sim, words).unwrap_or_else(|| vec![self.root.clone()]);
        let left_out = words.iter().filter_map(|word| excluded(word)).filter(|path| is_known(path));
        // git follows no symlink in a pathspec.
        let excluded = left_out.map(|path| self.folder.join(path).components().collect()).collect();
        (Scope { paths, excluded }, words.iter().all(is_plain))
    }

    pub fn change(&self, scope: Scope, change: GitChange) -> Change {
        Change::Git { root: self.root.clone(), scope, change }
    }

    /// Records a change to the files that `words` select.
    pub fn record(&self, sim: &mut Simulation, words: &[String], change: GitChange, is_exact: bool) {
        let (scope, is_plain) = self.scope(sim, words);
        // git gives up on a pathspec that matches nothing, on a lock, and often in the middle of a merge.
        let is_matched = |path: &PathBuf| sim.view().must_be(path).is_some();
        let obstacles = ["index.lock", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"];
        sim.report.may_fail |=
            !scope.paths.iter().all(is_matched) || sim.disk.has_git_file(&self.root, &obstacles);
        sim.record(self.change(scope, change), is_exact && is_plain && self.is_exact);
    }
}

/// The name of a ref or a remote means something only within its repository.
pub fn found_ref(sim: &mut Simulation, change: RefChange) {
    let repository = targets::local(sim, ".").map(|folder| sim.disk.repository(&folder).unwrap_or(folder));
    sim.found(Harm::Ref { change, repository });
}
