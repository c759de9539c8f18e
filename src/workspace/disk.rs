//! Read-only questions about files, which share one deadline.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File, FileType};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use flate2::read::MultiGzDecoder;
use rustix::fs::Access;
use sha2::{Digest, Sha256};

use super::entry::Index;
use super::git::{Failure, Git};
use super::regenerable::is_regenerable;
use super::repository::Repository;
use super::revisions;
use crate::platform;
use crate::wildcard::{is_pattern, matches};

/// Longer in a debug build, so that a test on a busy machine gets the verdict that it would on an idle one.
const TIMEOUT: Duration = Duration::from_secs(if cfg!(all(debug_assertions, not(fuzzing))) { 10 } else { 3 });
const MAX_CONTENTS: u64 = 1 << 20;
const MAX_LINKS: usize = 40;
const MAX_MATCHES: usize = 20_000;
const PATH_MAX: usize = 4096;

/// Nothing runs while a call is judged, so no question needs asking twice.
#[derive(Default)]
pub struct Disk {
    deadline: OnceCell<Instant>,
    /// What each path that has been looked at links to, if anything.
    links: RefCell<HashMap<PathBuf, Option<PathBuf>>>,
    /// The last name of each path that has been looked at, where the disk has a spelling of its own.
    spellings: RefCell<HashMap<PathBuf, Option<OsString>>>,
    regenerable: RefCell<HashMap<PathBuf, bool>>,
    pub(super) answers: RefCell<HashMap<Question, Answer>>,
    pub(super) indexes: RefCell<HashMap<PathBuf, Rc<Index>>>,
}

/// A folder, and the arguments of git there.
type Question = (PathBuf, Vec<OsString>);
type Answer = Result<Rc<[u8]>, Failure>;

/// Symlinks that are not on disk yet, each with its target.
pub type Links = HashMap<PathBuf, PathBuf>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FileKind {
    File,
    Folder,
    Link,
    /// A device, a socket or a FIFO.
    Special,
}

impl From<FileType> for FileKind {
    fn from(kind: FileType) -> Self {
        match (kind.is_file(), kind.is_dir(), kind.is_symlink()) {
            (true, ..) => Self::File,
            (_, true, _) => Self::Folder,
            (.., true) => Self::Link,
            _ => Self::Special,
        }
    }
}

/// What to do after a walk has visited an entry.
pub enum Step {
    Enter,
    Skip,
    Stop,
}

impl Disk {
    /// The clock starts with the first look that may take long.
    fn deadline(&self) -> Instant {
        *self.deadline.get_or_init(|| Instant::now() + TIMEOUT)
    }

    pub fn is_late(&self) -> bool {
        self.deadline() <= Instant::now()
    }

    pub(super) fn runner(&self, folder: &Path) -> Git {
        Git::new(folder, self.deadline())
    }

    /// Resolves `..` and symlinks in an absolute path that need not exist. A symlink at the very end
    /// is resolved only to `follow` it: writing does, and deleting does not. On a disk that ignores case,
    /// each name that exists gets the disk's spelling.
    pub fn resolve(&self, path: &Path, follow: bool) -> PathBuf {
        self.resolve_with(path, follow, &Links::new())
    }

    pub fn resolve_with(&self, path: &Path, follow: bool, made: &Links) -> PathBuf {
        // These lead to this process's own descriptors, which are not the command's.
        if path.as_os_str().len() > PATH_MAX
            || (path.starts_with("/dev") && !path.iter().any(|name| name == ".."))
        {
            return path.to_owned();
        }
        let mut resolved = PathBuf::from("/");
        self.descend(&mut resolved, path, follow, made, &mut 0);
        resolved
    }

    fn descend(&self, resolved: &mut PathBuf, path: &Path, follow: bool, made: &Links, links: &mut usize) {
        let mut components = path.components().peekable();
        while let Some(component) = components.next() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(resolved.pop()),
                Component::Normal(name) => {
                    resolved.push(name);
                    self.respell(resolved);
                }
                _ => resolved.push(component),
            }
            if matches!(component, Component::Normal(_))
                && (follow || components.peek().is_some())
                && *links < MAX_LINKS
                && let Some(target) = made.get(resolved).cloned().or_else(|| self.link(resolved))
            {
                *links += 1;
                resolved.pop();
                self.descend(resolved, &target, true, made, links);
            }
        }
    }

    fn respell(&self, path: &mut PathBuf) {
        let mut spellings = self.spellings.borrow_mut();
        if let Some(name) = spellings.entry(path.clone()).or_insert_with(|| platform::name_on_disk(path)) {
            path.set_file_name(name);
        }
    }

    /// On a disk that ignores case, `path` with the names that do not exist yet in lower case. A program that later
    /// opens that spelling gets the same file.
    pub fn in_lower_case(&self, path: &Path) -> Option<PathBuf> {
        let existing = path.ancestors().find(|above| self.kind(above).is_some())?;
        let new = path.strip_prefix(existing).ok()?.to_str()?;
        (new.contains(char::is_uppercase) && platform::ignores_case(existing))
            .then(|| existing.join(new.to_lowercase()))
    }

    fn link(&self, path: &Path) -> Option<PathBuf> {
        self.links.borrow_mut().entry(path.to_owned()).or_insert_with(|| fs::read_link(path).ok()).clone()
    }

    /// What is at `path`, without following a symlink.
    pub fn kind(&self, path: &Path) -> Option<FileKind> {
        fs::symlink_metadata(path).ok().map(|metadata| metadata.file_type().into())
    }

    pub fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }

    pub fn size(&self, path: &Path) -> Option<u64> {
        fs::symlink_metadata(path).ok().map(|metadata| metadata.len())
    }

    pub fn modified(&self, path: &Path) -> Option<SystemTime> {
        fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
    }

    /// Whether this user may not even see what is at `path`.
    pub fn is_hidden(&self, path: &Path) -> bool {
        fs::symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
    }

    /// Whether something is at `path` that this user may not change.
    pub fn is_read_only(&self, path: &Path) -> bool {
        rustix::fs::access(path, Access::WRITE_OK).is_err_and(|error| error != rustix::io::Errno::NOENT)
    }

    pub fn can_list(&self, folder: &Path) -> bool {
        fs::read_dir(folder).is_ok()
    }

    pub fn is_regenerable(&self, folder: &Path) -> bool {
        *self.regenerable.borrow_mut().entry(folder.to_owned()).or_insert_with(|| is_regenerable(folder))
    }

    /// The contents of a regular file of at most 1 MB.
    pub fn contents(&self, path: &Path) -> Option<Vec<u8>> {
        fs::metadata(path).ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_CONTENTS)?;
        fs::read(path).ok()
    }

    /// The same, if they are text.
    pub fn whole_text(&self, path: &Path) -> Option<String> {
        as_text(self.contents(path)?)
    }

    /// The file's text in a commit, or with no `revision`, in the index.
    pub fn text_at(&self, path: &Path, revision: &str) -> Option<String> {
        as_text(revisions::file(path, revision, self.deadline())?)
    }

    /// Whether two files of at most 1 MB have the same contents.
    pub fn are_equal(&self, one: &Path, other: &Path) -> bool {
        self.contents(one).is_some_and(|bytes| Some(bytes) == self.contents(other))
    }

    /// Whether the file was given an earlier date than it has arrived on, as one from an archive is.
    pub fn is_backdated(&self, path: &Path) -> bool {
        const SLACK_SECONDS: i64 = 60;
        fs::metadata(path).is_ok_and(|file| file.mtime().saturating_add(SLACK_SECONDS) < file.ctime())
    }

    /// The first bytes of a regular file.
    pub fn start(&self, path: &Path, length: u64) -> Option<Vec<u8>> {
        // From an empty buffer, a small file would take some ten reads.
        let mut start = Vec::with_capacity(length.min(16 << 10) as usize);
        open(path)?.take(length).read_to_end(&mut start).ok()?;
        Some(start)
    }

    /// The text of a regular file, up to 1 MB of it. A gzipped file is unpacked.
    pub fn text(&self, path: &Path) -> Option<String> {
        let mut bytes = self.start(path, MAX_CONTENTS)?;
        if bytes.starts_with(b"\x1F\x8B") {
            let packed = std::mem::take(&mut bytes);
            // The start of a large file ends in the middle of its stream. What came before that is kept.
            let _ = MultiGzDecoder::new(packed.as_slice()).take(MAX_CONTENTS).read_to_end(&mut bytes);
        }
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// In hex. `None` too for a file that takes past the deadline to read.
    pub(super) fn sha256(&self, path: &Path) -> Option<String> {
        let (mut file, mut digest) = (open(path)?, Sha256::new());
        while io::copy(&mut file.by_ref().take(MAX_CONTENTS), &mut digest).ok()? > 0 {
            if self.is_late() {
                return None;
            }
        }
        Some(format!("{:x}", digest.finalize()))
    }

    /// The top of the innermost repository at or above `path`.
    pub fn repository(&self, path: &Path) -> Option<PathBuf> {
        Repository::containing(path).map(|repository| repository.root)
    }

    /// Visits what is below `root`, with its depth. Returns whether it saw all that it was to see.
    pub fn walk(&self, root: &Path, mut visit: impl FnMut(&Path, FileKind, usize) -> Step) -> bool {
        let mut open = vec![(root.to_owned(), 1)];
        while let Some((folder, depth)) = open.pop() {
            if self.is_late() {
                return false;
            }
            for (path, kind) in entries(&folder) {
                match visit(&path, kind, depth) {
                    Step::Enter if kind == FileKind::Folder => open.push((path, depth + 1)),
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

fn as_text(bytes: Vec<u8>) -> Option<String> {
    (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
}

/// Opening a FIFO would hang the hook.
pub(super) fn open(path: &Path) -> Option<File> {
    path.is_file().then(|| File::open(path).ok())?
}

fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, FileKind)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.path(), entry.file_type().ok()?.into())))
}
