//! The one way to the work tree. Every look is read-only, and all of them share one deadline.

mod git;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs::{self, File, FileType};
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

pub use git::{Entry, Failure, State};

use crate::model::Authorship;
use crate::shell::{is_pattern, matches};

/// Longer in a debug build, so that a test on a busy machine gets the verdict that it would on an idle one.
const PATIENCE: Duration =
    Duration::from_secs(if cfg!(all(debug_assertions, not(fuzzing))) { 10 } else { 3 });
const MAX_CONTENTS: u64 = 1 << 20;
const MAX_LINKS: usize = 40;
const MAX_MATCHES: usize = 20_000;
const PATH_MAX: usize = 4096;

pub struct Tree {
    authorship: Rc<dyn Authorship>,
    deadline: OnceCell<Instant>,
    /// What each path that has been looked at links to, if anything.
    links: RefCell<HashMap<PathBuf, Option<PathBuf>>>,
    git: git::Cache,
}

/// What to do after a walk has visited an entry.
pub enum Step {
    Enter,
    Skip,
    Stop,
}

impl Tree {
    pub fn new(authorship: Rc<dyn Authorship>) -> Self {
        let (deadline, links, git) = Default::default();
        Self { authorship, deadline, links, git }
    }

    /// The clock starts with the first look that may take long.
    fn time_left(&self) -> Duration {
        self.deadline.get_or_init(|| Instant::now() + PATIENCE).saturating_duration_since(Instant::now())
    }

    pub fn is_late(&self) -> bool {
        self.time_left().is_zero()
    }

    /// Resolves `..` and symlinks in an absolute path that need not exist. A symlink at the very end
    /// is resolved only to `follow` it: writing does, and deleting does not.
    pub fn resolve(&self, path: &Path, follow: bool) -> PathBuf {
        // These lead to this process's own descriptors, which are not the command's.
        if path.as_os_str().len() > PATH_MAX
            || (path.starts_with("/dev") && !path.iter().any(|name| name == ".."))
        {
            return path.to_owned();
        }
        let mut resolved = PathBuf::from("/");
        self.descend(&mut resolved, path, follow, &mut 0);
        resolved
    }

    fn descend(&self, resolved: &mut PathBuf, path: &Path, follow: bool, links: &mut usize) {
        let mut components = path.components().peekable();
        while let Some(component) = components.next() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(resolved.pop()),
                _ => resolved.push(component),
            }
            if matches!(component, Component::Normal(_))
                && (follow || components.peek().is_some())
                && *links < MAX_LINKS
                && let Some(target) = self.link(resolved)
            {
                *links += 1;
                resolved.pop();
                self.descend(resolved, &target, true, links);
            }
        }
    }

    fn link(&self, path: &Path) -> Option<PathBuf> {
        self.links.borrow_mut().entry(path.to_owned()).or_insert_with(|| fs::read_link(path).ok()).clone()
    }

    /// Takes note of a symlink that an earlier part will have made.
    pub fn assume_link(&self, path: PathBuf, target: PathBuf) {
        self.links.borrow_mut().insert(path, Some(target));
    }

    /// What is at `path`, without following a symlink.
    pub fn kind(&self, path: &Path) -> Option<FileType> {
        fs::symlink_metadata(path).ok().map(|metadata| metadata.file_type())
    }

    pub fn is_new(&self, path: &Path) -> bool {
        self.authorship.is_own(path)
    }

    pub fn is_touched(&self, path: &Path) -> bool {
        self.authorship.is_touched(path)
    }

    /// The contents of a regular file of at most 1 MB.
    pub fn contents(&self, path: &Path) -> Option<Vec<u8>> {
        fs::metadata(path).ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_CONTENTS)?;
        fs::read(path).ok()
    }

    /// The text of a regular file, up to 1 MB of it.
    pub fn text(&self, path: &Path) -> Option<String> {
        let mut start = Vec::new();
        File::open(Some(path).filter(|path| path.is_file())?)
            .ok()?
            .take(MAX_CONTENTS)
            .read_to_end(&mut start)
            .ok()?;
        Some(String::from_utf8_lossy(&start).into_owned())
    }

    /// The top of the innermost repository at or above `path`.
    pub fn repository(&self, path: &Path) -> Option<PathBuf> {
        path.ancestors().find(|folder| self.kind(&folder.join(".git")).is_some()).map(Path::to_owned)
    }

    /// Visits what is below `root`, with its depth. Returns whether it saw all that it was to see.
    pub fn walk(&self, root: &Path, mut visit: impl FnMut(&Path, FileType, usize) -> Step) -> bool {
        let mut open = vec![(root.to_owned(), 1)];
        while let Some((folder, depth)) = open.pop() {
            if self.is_late() {
                return false;
            }
            for (path, kind) in entries(&folder) {
                match visit(&path, kind, depth) {
                    Step::Enter if kind.is_dir() => open.push((path, depth + 1)),
                    Step::Enter | Step::Skip => {}
                    Step::Stop => return false,
                }
            }
        }
        true
    }

    /// What an absolute pattern matches, or `None` if that is too much. `**` reaches any depth.
    pub fn glob(&self, pattern: &str) -> Option<Vec<PathBuf>> {
        let mut paths = vec![PathBuf::from("/")];
        for name in pattern.split('/').filter(|name| !name.is_empty()).take(PATH_MAX) {
            if !is_pattern(name) {
                paths.iter_mut().for_each(|path| path.push(name));
                continue;
            }
            let deep = name == "**";
            let mut found = if deep { paths.clone() } else { Vec::new() };
            for folder in &paths {
                let complete = self.walk(folder, |path, _, _| {
                    let entry = path.file_name().unwrap_or_default().to_string_lossy();
                    let visible = name.starts_with('.') || !entry.starts_with('.');
                    // A name with brackets may have been quoted, as `app/[id]` is.
                    if entry == name || (visible && matches(name, &entry)) {
                        found.push(path.to_owned());
                    }
                    match found.len() {
                        MAX_MATCHES.. => Step::Stop,
                        _ if deep && visible => Step::Enter,
                        _ => Step::Skip,
                    }
                });
                complete.then_some(())?;
            }
            paths = found;
        }
        paths.retain(|path| self.kind(path).is_some() && (!pattern.ends_with('/') || path.is_dir()));
        paths.sort();
        Some(paths)
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, FileType)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.path(), entry.file_type().ok()?)))
}
