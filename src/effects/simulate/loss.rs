//! What would be gone for good after some changes.
//!
//! First the files at risk are gathered from the disk and from git: those that no commit has, wherever
//! the line may have moved them. Then [`Copies`] says of each whether the changes destroy its last copy.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::change::{Change, is_within};
use super::copies::{Copies, Version};
use super::disposable::{is_disposable, is_litter};
use super::places::Zone;
use super::products::is_output_file;
use super::simulation::Simulation;
use crate::effects::harm::{Doubt, Kind, Loss};
use crate::effects::names;
use crate::shell::{among, matches};
use crate::workspace::{Entry, FileKind, Status, Step};

const MAX_FILES: usize = 5000;
/// What git keeps in its folder only while something is under way.
const TRANSIENT: &str =
    "*.lock *_MSG *_EDITMSG *_HEAD *.sample *.swp gc.log rebase-merge rebase-apply sequencer";

/// The contents on disk that no commit has.
#[derive(Default)]
pub struct AtRisk {
    /// Each with its status, if it is in a repository.
    pub files: BTreeMap<PathBuf, Option<Status>>,
    history: Vec<PathBuf>,
    more: bool,
    pub doubt: Option<Doubt>,
    /// Whether to look at the files that git does not track, which takes much longer.
    untracked: bool,
}

/// What is lost if `change` is made to what is at or below `paths` by now.
pub fn of(sim: &Simulation, paths: &[PathBuf], change: &Change) -> Loss {
    let mut loss = AtRisk::below(sim, paths, true).lost_by(sim, std::slice::from_ref(change));
    let is_unsettled = |path: &PathBuf| {
        let root = sim.disk.repository(path).filter(|_| !is_disposable(sim, path))?;
        let earlier = sim.state.refs.get(&root)?.unsettled_by(|stash| has_stashed(sim, &root, stash))?;
        (sim.disk.tracks(&root, path) != Ok(false)).then_some(earlier)
    };
    if sim.state.refs.values().any(|refs| !refs.unsettled.is_empty()) {
        loss.doubt = loss.doubt.or_else(|| paths.iter().find_map(is_unsettled));
    }
    loss
}

/// Whether the command with the id `stash` is sure to have made a stash. With nothing to save, it makes none.
pub fn has_stashed(sim: &Simulation, root: &Path, stash: usize) -> bool {
    let at_risk = AtRisk::below(sim, &[root.to_owned()], true);
    at_risk.versions().any(|version| Copies::were_stashed(sim.view(), version, stash))
}

impl AtRisk {
    /// All that may be at or below `paths` by now, by the paths that it has on disk.
    pub fn below(sim: &Simulation, paths: &[PathBuf], untracked: bool) -> Self {
        let mut at_risk = Self { untracked, ..Self::default() };
        let mut on_disk = BTreeSet::new();
        for path in paths {
            match sim.view().origins(path) {
                Some(origins) => on_disk.extend(origins.into_iter().map(|origin| origin.on_disk)),
                None => at_risk.doubt = Some(Doubt::TooManyChanges),
            }
        }
        let mut by_repository: BTreeMap<PathBuf, BTreeSet<PathBuf>> = BTreeMap::new();
        for path in on_disk.into_iter().filter(|path| !is_disposable(sim, path) && !is_output_file(sim, path))
        {
            let kind = sim.disk.kind(&path);
            let folder = if kind == Some(FileKind::Folder) { &path } else { path.parent().unwrap_or(&path) };
            match sim.disk.repository(folder) {
                // What is staged outlives its file.
                _ if kind.is_none() && untracked => at_risk.add_unseen(sim, &path),
                _ if path.iter().any(|name| name == ".git") => at_risk.add_from_git_folder(sim, path),
                Some(root) => drop(by_repository.entry(root).or_default().insert(path)),
                None => at_risk.add(sim, &path, None),
            }
        }
        for (root, paths) in by_repository {
            at_risk.add_from_repository(sim, &root, &paths);
        }
        at_risk
    }

    fn versions(&self) -> impl Iterator<Item = Version<'_>> {
        self.files.iter().flat_map(|(path, &status)| Version::all(path, status))
    }

    pub fn lost_by(&self, sim: &Simulation, changes: &[Change]) -> Loss {
        let is_lost =
            |version: &Version| sim.disk.is_late() || Copies::of(sim.view(), *version).are_lost_by(changes);
        let is_there = |version: &Version| version.only_staged || sim.disk.kind(version.path).is_some();
        let lost = self.versions().filter(is_there).filter(is_lost);
        let mut files: BTreeMap<_, _> =
            lost.map(|version| (version.path.to_owned(), kind(version.status))).collect();
        if files.keys().all(|file| names::is_lockfile(file)) {
            files.clear();
        }
        let history =
            self.history.iter().filter(|path| is_lost(&Version { path, status: None, only_staged: false }));
        // Past the limit, the files that were looked at say nothing of the others.
        let doubt = self.doubt.clone().or((self.more && files.is_empty()).then_some(Doubt::Unlisted));
        Loss { files, history: history.cloned().collect(), bytes: 0, more: self.more, doubt, dropped: None }
    }

    /// A path with nothing at it, as far as this user can tell.
    fn add_unseen(&mut self, sim: &Simulation, path: &Path) {
        let is_system = sim.places.zone(path) == Zone::Outside && names::is_system(sim.places.relative(path));
        if is_system || sim.disk.is_hidden(path) {
            self.doubt = Some(Doubt::System);
        }
    }

    fn add_from_git_folder(&mut self, sim: &Simulation, path: PathBuf) {
        if path.parent().is_some_and(|folder| among("hooks info", names::of(folder))) {
            self.add(sim, &path, None);
        } else if names::of(&path) == ".git" && sim.disk.is_file(&path) {
            // A worktree or a submodule has only a pointer to its history.
        } else if !TRANSIENT.split(' ').any(|pattern| matches(pattern, names::of(&path))) {
            self.history.push(path);
        }
    }

    fn add_from_repository(&mut self, sim: &Simulation, root: &Path, paths: &BTreeSet<PathBuf>) {
        if paths.contains(root) && sim.disk.is_folder(&root.join(".git")) {
            self.history.push(root.join(".git"));
        }
        let listed: Vec<_> = paths.iter().map(PathBuf::as_path).collect();
        let entries = match sim.disk.status(root, &listed, self.untracked) {
            Ok(entries) => entries,
            Err(failure) => return self.doubt = Some(Doubt::Git(failure)),
        };
        for Entry { path, status } in &entries {
            if is_within(path, paths) {
                self.add(sim, path, Some(*status));
            } else {
                let inside = paths.range(path.clone()..).take_while(|target| target.starts_with(path));
                inside.for_each(|target| self.add(sim, target, Some(*status)));
            }
        }
        for top in sim.disk.submodules(root) {
            if self.untracked && is_within(&top, paths) {
                self.add_from_repository(sim, &top, &BTreeSet::from([top.clone()]));
            }
        }
    }

    /// Adds the file at `path`, or the files under it, unless a tool can make them again.
    fn add(&mut self, sim: &Simulation, path: &Path, status: Option<Status>) {
        if !matches!(status, None | Some(Status::Untracked | Status::Ignored)) {
            self.files.insert(path.to_owned(), status);
            return;
        }
        let mut visit = |path: &Path, file: FileKind, _| {
            if is_litter(sim, path, file, kind(status)) {
                return Step::Skip;
            } else if names::of(path) == ".git" {
                self.history.push(path.to_owned());
                return Step::Skip;
            } else if self.files.len() >= MAX_FILES {
                return Step::Stop;
            } else if matches!(file, FileKind::File | FileKind::Link) {
                self.files.insert(path.to_owned(), status);
            }
            Step::Enter
        };
        let complete = match sim.disk.kind(path).map(|file| (visit(path, file, 0), file)) {
            Some((Step::Enter, FileKind::Folder)) => sim.disk.can_list(path) && sim.disk.walk(path, visit),
            Some((Step::Stop, _)) => false,
            _ => true,
        };
        self.more |= !complete;
    }
}

fn kind(status: Option<Status>) -> Kind {
    match status {
        None => Kind::Unversioned,
        Some(Status::Ignored) => Kind::Ignored,
        Some(Status::Untracked | Status::Changed { added: true, .. }) => Kind::Untracked,
        Some(_) => Kind::Changed,
    }
}
