//! What would be gone for good if some paths were.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::names;
use super::places::{Zone, is_system};
use super::survey::{Extent, Move, Survey};
use super::tree::{Entry, State, Step};

use crate::shell::{among, is_pattern, matches};

pub const TOO_TANGLED: &str = "its moves and copies take too long to follow";
const MAX_FILES: usize = 5000;
const MAX_PATHSPECS: usize = 64;

/// Why git cannot bring a file back.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Changed,
    Untracked,
    Ignored,
    Unversioned,
}

#[derive(Debug, Default)]
pub struct Loss {
    pub files: BTreeMap<PathBuf, Kind>,
    /// Git folders, or parts of them.
    pub history: Vec<PathBuf>,
    /// There are more files than were counted.
    pub more: bool,
    /// Why it cannot be told that nothing else is lost.
    pub doubt: Option<String>,
}

impl Loss {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.history.is_empty() && self.doubt.is_none()
    }
}

impl Survey<'_> {
    /// Whether `path` can go without a look at what is there.
    pub fn is_disposable(&self, path: &Path) -> bool {
        let relative = self.places.relative(path);
        match self.places.zone_of_all(path) {
            Zone::Scratch => true,
            // `sed -i.bak` renames the original, so its backup is no younger than that.
            Zone::Project => names::is_generated(relative) || (is_backup(path) && self.tree.is_touched(path)),
            Zone::Outside => names::is_generated(relative) && !is_system(relative) && !is_log(path),
        }
    }

    /// What is lost with `paths`, as they will be when this part runs.
    pub fn loss(&self, paths: &[PathBuf]) -> Loss {
        let mut loss = Loss::default();
        let mut by_repository: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        for path in paths.iter().flat_map(|path| self.origins(path)).filter(|path| !self.is_disposable(path))
        {
            let Some(kind) = self.tree.kind(&path) else {
                let hidden = fs::symlink_metadata(&path)
                    .is_err_and(|e| e.kind() == std::io::ErrorKind::PermissionDenied);
                if hidden
                    || (self.places.zone(&path) == Zone::Outside && is_system(self.places.relative(&path)))
                {
                    loss.doubt =
                        Some("it belongs to the system, and may hold more than can be seen from here".into());
                }
                continue;
            };
            let start = if kind.is_dir() { &path } else { path.parent().unwrap_or(&path) };
            match self.tree.repository(start) {
                _ if path.iter().any(|name| name == ".git") => self.gather_from_git_folder(&mut loss, path),
                Some(root) => by_repository.entry(root).or_default().push(path),
                None => self.gather(&mut loss, &path, Kind::Unversioned),
            }
        }
        for (root, paths) in by_repository {
            self.gather_from_repository(&mut loss, &root, &paths);
        }
        self.forget_moved(&mut loss, paths);
        if loss.files.keys().all(|file| names::is_lockfile(file)) {
            loss.files.clear();
        }
        loss
    }

    /// Where the things that will be under `path` are now.
    fn origins(&self, path: &Path) -> BTreeSet<PathBuf> {
        let mut origins = BTreeSet::from([path.to_owned()]);
        for Move { from, to, may_fail } in self.past.moves.iter().rev().take_while(|_| !self.tree.is_late()) {
            let moved_in = |path: &PathBuf| match path.strip_prefix(to) {
                Ok(inside) => Some(from.join(inside).components().collect()),
                Err(_) => covers(path, to).then(|| from.clone()),
            };
            let arrived: Vec<_> = origins.iter().take(MAX_FILES).filter_map(moved_in).collect();
            origins.retain(|path| *may_fail || !path.starts_with(from));
            origins.extend(arrived);
        }
        origins
    }

    /// Leaves out the files that an earlier part takes to safety.
    fn forget_moved(&self, loss: &mut Loss, paths: &[PathBuf]) {
        let destination = |file: &Path, all_succeed: bool| {
            let follow = |at: PathBuf, Move { from, to, .. }: &Move| {
                at.strip_prefix(from).map_or(at.clone(), |p| to.join(p))
            };
            self.past.moves.iter().filter(|each| all_succeed || !each.may_fail).fold(file.to_owned(), follow)
        };
        if !self.past.moves.is_empty() {
            let doomed = |at: &Path| paths.iter().any(|path| covers(path, at));
            loss.files
                .retain(|file, _| doomed(&destination(file, true)) || doomed(&destination(file, false)));
            if self.tree.is_late() {
                loss.doubt = Some(TOO_TANGLED.to_owned());
            }
        }
    }

    fn gather_from_git_folder(&self, loss: &mut Loss, path: PathBuf) {
        let passing =
            "*.lock *_MSG *_EDITMSG *_HEAD *.sample *.swp gc.log rebase-merge rebase-apply sequencer";
        if path.parent().is_some_and(|folder| among("hooks info", names::of(folder))) {
            self.gather(loss, &path, Kind::Unversioned);
        } else if !passing.split(' ').any(|pattern| matches(pattern, names::of(&path))) {
            loss.history.push(path);
        }
    }

    fn gather_from_repository(&self, loss: &mut Loss, root: &Path, paths: &[PathBuf]) {
        let literal = |path: &PathBuf| {
            let mut pathspec = OsString::from(":(literal)");
            pathspec.push(path.strip_prefix(root).unwrap_or(path));
            pathspec
        };
        let whole = paths.iter().any(|path| path == root);
        let pathspecs: Vec<_> =
            paths.iter().map(literal).filter(|_| !whole && paths.len() <= MAX_PATHSPECS).collect();
        if whole && root.join(".git").is_dir() {
            loss.history.push(root.join(".git"));
        }
        let entries = match self.tree.status(root, &pathspecs, &["-unormal", "--ignored=matching"]) {
            Ok(entries) => entries,
            Err(failure) => {
                loss.doubt = Some(failure.to_string());
                return;
            }
        };
        let sorted: BTreeSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
        for Entry { path, state } in &entries {
            let Some(kind) = self.unsaved(root, *state) else { continue };
            if path.ancestors().any(|above| sorted.contains(above)) {
                self.gather(loss, path, kind);
            } else {
                let inside = sorted.range(path.as_path()..).take_while(|target| target.starts_with(path));
                inside.for_each(|target| self.gather(loss, target, kind));
            }
        }
        for path in self.tree.unwatched(root).iter() {
            if path.ancestors().any(|above| sorted.contains(above)) {
                self.gather(loss, path, Kind::Changed);
            }
        }
        let is_tracked = |path: &PathBuf| !entries.iter().any(|entry| path.starts_with(&entry.path));
        if let Some(earlier) = self.past.unsettled.as_ref().filter(|_| paths.iter().any(is_tracked)) {
            loss.doubt = Some(format!("`{earlier}` runs first, and may leave uncommitted changes there"));
        }
        for submodule in
            self.submodules(root).iter().filter(|at| paths.iter().any(|path| at.starts_with(path)))
        {
            self.gather_from_repository(loss, submodule, std::slice::from_ref(submodule));
        }
    }

    pub fn submodules(&self, root: &Path) -> Vec<PathBuf> {
        let listing = self.tree.text(&root.join(".gitmodules")).unwrap_or_default();
        let paths =
            listing.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| key.trim() == "path");
        let folders = paths.map(|(_, path)| self.tree.resolve(&root.join(path.trim()), true));
        folders.filter(|at| at != root && at.starts_with(root) && at.join(".git").exists()).collect()
    }

    /// What kind of loss a file in this state is, unless an earlier part stashes or commits it.
    pub fn unsaved(&self, root: &Path, state: State) -> Option<Kind> {
        let is_saved =
            |extent| self.past.saved.iter().any(|saved| saved.repository == root && saved.extent >= extent);
        match state {
            State::Deleted => None,
            State::Ignored => Some(Kind::Ignored),
            State::Untracked => (!is_saved(Extent::UntrackedToo)).then_some(Kind::Untracked),
            _ if is_saved(Extent::Tracked) => None,
            State::Changed { added: true, .. } => Some(Kind::Untracked),
            State::Changed { .. } | State::Conflicted => Some(Kind::Changed),
        }
    }

    /// Adds the file at `path`, or the files under it, unless a tool can make them again.
    pub fn gather(&self, loss: &mut Loss, path: &Path, kind: Kind) {
        if kind == Kind::Changed {
            loss.files.insert(path.to_owned(), kind);
            return;
        }
        if self.is_inside_output(path, kind) {
            return;
        }
        let mut visit = |path: &Path, file: fs::FileType, _| {
            if self.is_output(path, file, kind) {
                return Step::Skip;
            } else if names::of(path) == ".git" {
                loss.history.push(path.to_owned());
                return Step::Skip;
            } else if loss.files.len() >= MAX_FILES {
                return Step::Stop;
            } else if file.is_file() || file.is_symlink() {
                loss.files.insert(path.to_owned(), kind);
            }
            Step::Enter
        };
        let complete = match self.tree.kind(path).map(|file| (visit(path, file, 0), file.is_dir())) {
            Some((Step::Enter, true)) => fs::read_dir(path).is_ok() && self.tree.walk(path, visit),
            Some((Step::Stop, _)) => false,
            _ => true,
        };
        loss.more |= !complete;
        if !complete && loss.files.is_empty() {
            loss.doubt = Some("what is there could not be listed".into());
        }
    }

    fn is_inside_output(&self, path: &Path, kind: Kind) -> bool {
        // A folder called `build` or `lib` can have sources in it, or data.
        let ignored = kind == Kind::Ignored && !names::is_precious(names::of(path));
        let folders = path
            .ancestors()
            .skip(1)
            .take_while(|folder| names::is_output(self.places.relative(folder), ignored));
        let is_tracked =
            |folder| self.tree.git(folder, &["ls-files"]).map_or(true, |files| !files.is_empty());
        folders.last().is_some_and(|folder| match kind {
            Kind::Unversioned => self.places.zone(path) == Zone::Project,
            // What git is told to ignore in `build` is output, whatever else is there.
            Kind::Ignored if names::is_output(self.places.relative(folder), false) => true,
            _ => !is_tracked(folder),
        })
    }

    fn is_output(&self, path: &Path, file: fs::FileType, kind: Kind) -> bool {
        if self.places.zone(path) == Zone::Outside && kind == Kind::Unversioned {
            return self.is_disposable(path);
        }
        let is_marked =
            || ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"].iter().any(|tag| path.join(tag).exists());
        let metadata = || fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file);
        let is_program = |m: &fs::Metadata| {
            kind == Kind::Ignored && m.permissions().mode() & 0o100 != 0 && path.extension().is_none()
        };
        names::is_output(
            Path::new(self.places.relative(path).file_name().unwrap_or_default()),
            kind == Kind::Ignored,
        ) || (file.is_dir() && is_marked())
            || metadata().is_some_and(|metadata| metadata.len() == 0 || is_program(&metadata))
            || (is_backup(path) && self.tree.is_touched(path))
    }

    /// Takes out of `loss` what the agent made in this session and now removes by name.
    pub fn excuse_own(&mut self, loss: &mut Loss, named: &[PathBuf]) {
        let new: BTreeSet<&Path> =
            named.iter().map(PathBuf::as_path).filter(|path| self.tree.is_new(path)).collect();
        let is_own =
            |path: &Path| path.ancestors().any(|above| new.contains(above)) && self.tree.is_new(path);
        let own = loss.files.extract_if(.., |path, kind| *kind != Kind::Changed && is_own(path));
        self.part.removes_own.extend(own.map(|(path, _)| path));
        let project = self.places.context.project.as_deref();
        let is_own_repository =
            |path: &mut PathBuf| is_own(path) && path.parent() != project && names::of(path) == ".git";
        self.part.removes_own.extend(loss.history.extract_if(.., is_own_repository));
    }
}

/// Whether `pattern` is, or will match, `path` or a folder above it.
fn covers(pattern: &Path, path: &Path) -> bool {
    let mut names = path.iter().map(|name| name.to_string_lossy());
    let fits = |pattern: &OsStr| names.next().is_some_and(|name| matches(&pattern.to_string_lossy(), &name));
    path.starts_with(pattern) || (is_pattern(&pattern.to_string_lossy()) && pattern.iter().all(fits))
}

fn is_backup(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "bak") && path.with_extension("").is_file()
}

fn is_log(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "log")
}
