//! Carries a plan out on disk. A path that fails is named, and holds up no other.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{BufWriter, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::plan::{Action, Plan};
use crate::checkpoint::git_layout::{GitPath, Role};
use crate::checkpoint::node::{Gap, Kind, Node};
use crate::checkpoint::store::Store;
use crate::model::{LeftAlone, UndoOutcome};

const OWNER_ALL: u32 = 0o700;

impl Plan<'_> {
    pub fn apply(mut self, progress: &dyn Fn(usize, usize)) -> UndoOutcome {
        let mut actions = std::mem::take(&mut self.actions);
        let mut folders = Folders::default();
        self.move_back(&mut actions, &mut folders);
        // Deepest first for what goes, so that folders are empty by then; the other way for what comes.
        let is_removal = |(_, action): &(&PathBuf, &Action)| action.target.is_none();
        let (removals, writes): (Vec<_>, Vec<_>) = actions.iter().partition(is_removal);
        for (done, (path, action)) in removals.into_iter().rev().chain(writes).enumerate() {
            progress(done, actions.len());
            match self.carry_out(path, action, &mut folders) {
                Ok(Ok(())) => self.tally(path, action),
                Ok(Err(Gap::Regenerable)) => self.remark_on_regenerable(path),
                Ok(Err(gap)) => self.leave(path, LeftAlone::NotKept(gap.to_string())),
                Err(error) => self.leave(path, LeftAlone::Failed(format!("{error:#}"))),
            }
        }
        for (path, version) in std::mem::take(&mut self.live) {
            match version.restore_live(self.store, &path) {
                Ok(()) => self.outcome.replaced.push(self.record.show(&path)),
                Err(error) => self.leave(
                    &path,
                    LeftAlone::Failed(format!("it is in use ({error}); stop what has it open, then undo")),
                ),
            }
        }
        folders.set_modes();
        self.outcome
    }

    /// What is not kept cannot be written, but if the call merely moved it, it can be moved back.
    fn move_back(&mut self, actions: &mut BTreeMap<PathBuf, Action>, folders: &mut Folders) {
        let unkept =
            |node: Option<Node>| node.filter(|node| node.gap.is_some_and(|gap| gap != Gap::Unlisted));
        let gone = actions.iter().filter(|(_, action)| action.now.is_none());
        let gone: Vec<_> =
            gone.filter_map(|(path, action)| Some((path.clone(), unkept(action.target)?))).collect();
        let made = actions.iter().filter(|(_, action)| action.target.is_none());
        let made: HashMap<u64, _> = made
            .filter_map(|(path, action)| action.now.map(|now| (now.inode, (path.clone(), now))))
            .collect();
        for (path, node) in gone {
            let Some((from, _)) = made.get(&node.inode).filter(|(_, now)| now.is_same_file(&node)) else {
                continue;
            };
            if folders.open_way(&path).is_ok()
                && path.symlink_metadata().is_err()
                && fs::rename(from, &path).is_ok()
            {
                actions.retain(|other, _| !other.starts_with(from) && *other != path);
                self.outcome.restored.push(self.record.show(&path));
            }
        }
    }

    fn carry_out(&self, path: &Path, action: &Action, folders: &mut Folders) -> Result<Result<(), Gap>> {
        let Action { now, target, .. } = *action;
        // Only its mode has changed, perhaps to one with which it cannot be read.
        if let Some(target) = target.filter(|target| {
            target.kind == Kind::File && now.is_some_and(|now| now.gap.is_some() && now.is_same_file(target))
        }) {
            return Ok(Ok(fs::set_permissions(path, Permissions::from_mode(target.mode))?));
        }
        if let Some(gap) = action.missing().filter(|_| !now.is_some_and(|now| now.is_folder())) {
            return Ok(Err(gap));
        }
        if let Some(gap) = now.filter(|now| !now.is_folder()).and_then(|now| now.gap) {
            bail!("what is there now could not be kept, as {gap}; move it away, then undo");
        }
        folders.open_way(path)?;
        let found = rustix::fs::lstat(path).ok().and_then(|stat| Node::of(&stat));
        let is_as_planned = match (now, found) {
            (Some(now), Some(found)) => now.is_same_file(&found) || (now.is_folder() && found.is_folder()),
            // The way to an earlier path may have led through it.
            (None, Some(found)) => found.is_folder() && target.is_some_and(|target| target.is_folder()),
            (_, None) => true,
        };
        ensure!(is_as_planned, "it changed while the undo ran; try again");
        match (found, target) {
            (Some(found), None) if found.is_folder() => remove_if_empty(path)?,
            (Some(found), Some(target)) if found.is_folder() && !target.is_folder() => {
                fs::remove_dir(path)
                    .context("a folder with newer files is in its place; move that away, then undo")?;
            }
            (Some(found), target) if !found.is_folder() && target.is_none_or(|target| target.is_folder()) => {
                fs::remove_file(path)?
            }
            _ => {}
        }
        match target {
            Some(folder) if folder.is_folder() => folders.make(path, folder.mode)?,
            // A file that replaces another gets a new time, so that build tools see the change.
            Some(file) => write(self.store, path, &file, now.is_none())?,
            None => {}
        }
        Ok(Ok(()))
    }

    fn tally(&mut self, path: &Path, action: &Action) {
        let (shown, outcome) = (self.record.show(path), &mut self.outcome);
        if let Some(git) = GitPath::of(path)
            .filter(|git| git.role() != Role::Settings || action.now.is_none() || action.target.is_none())
        {
            outcome.has_restored_git |=
                action.target.is_some() && git.is_worth_showing() && git.role() != Role::Index;
            return;
        }
        let is_file = |node: Option<Node>| node.is_some_and(|node| !node.is_folder());
        match (is_file(action.now), is_file(action.target)) {
            (false, false) => {}
            (true, false) => outcome.removed.push(shown),
            (false, true) => outcome.restored.push(shown),
            (true, true) if action.is_merge => outcome.merged.push(shown),
            (true, true) => outcome.replaced.push(shown),
        }
    }

    fn remark_on_regenerable(&mut self, path: &Path) {
        if !path.ends_with("__pycache__") {
            let folder = self.record.show(path);
            self.outcome.remarks.push(format!("{folder}/ was not kept, as a tool can regenerate it."));
        }
    }
}

/// Puts a file or a symlink in place, whole or not at all.
pub fn write(store: &Store, path: &Path, node: &Node, keeps_time: bool) -> Result<()> {
    let (content, folder) =
        (node.content.context("it was not kept")?, path.parent().unwrap_or(Path::new("/")));
    fs::create_dir_all(folder)?;
    let mut beside = tempfile::Builder::new();
    beside.prefix(".holdpoint-");
    if node.kind == Kind::Link {
        let target = store.read(content)?;
        return Ok(beside
            .make_in(folder, |link| symlink(OsStr::from_bytes(&target), link))?
            .persist(path)
            .map_err(|failed| failed.error)?);
    }
    let file = beside.tempfile_in(folder)?;
    let mut writer = BufWriter::new(file.as_file());
    store.copy(content, &mut writer)?;
    let written = writer.into_inner().map_err(|failed| failed.into_error())?;
    written.set_permissions(Permissions::from_mode(node.mode))?;
    if keeps_time {
        written.set_modified(node.modified_at())?;
    }
    file.persist(path).map_err(|failed| failed.error)?;
    Ok(())
}

/// A folder that the call made stays if there are later files in it.
fn remove_if_empty(folder: &Path) -> Result<()> {
    match fs::remove_dir(folder) {
        Err(error) if error.kind() != ErrorKind::DirectoryNotEmpty => Err(error.into()),
        _ => Ok(()),
    }
}

/// Keeps folders writable while an undo runs, and gives them their modes at the end.
#[derive(Default)]
pub struct Folders {
    modes: BTreeMap<PathBuf, u32>,
    /// The folder whose way was checked last. Paths come in order, so it is often the next one's too.
    checked: PathBuf,
}

impl Folders {
    /// Makes the folders that lead to `path`, unless a symlink or a file has taken the place of one.
    pub fn open_way(&mut self, path: &Path) -> Result<()> {
        let parent = path.parent().unwrap_or(Path::new("/"));
        if parent == self.checked && parent.is_dir() {
            return Ok(());
        }
        let nearest = parent.ancestors().find(|above| above.symlink_metadata().is_ok()).unwrap_or(parent);
        let is_plain = nearest.is_dir() && nearest.canonicalize().is_ok_and(|real| real == nearest);
        ensure!(is_plain, "{} is no longer a plain folder; move it away, then undo", nearest.display());
        self.unlock(nearest)?;
        fs::create_dir_all(parent)?;
        parent.clone_into(&mut self.checked);
        Ok(())
    }

    pub fn make(&mut self, folder: &Path, mode: u32) -> Result<()> {
        fs::create_dir_all(folder)?;
        self.unlock(folder)?;
        self.modes.insert(folder.to_owned(), mode);
        Ok(())
    }

    fn unlock(&mut self, folder: &Path) -> Result<()> {
        let mode = fs::metadata(folder)?.permissions().mode() & 0o7777;
        // If it is someone else's, the write that follows says so.
        if mode & OWNER_ALL != OWNER_ALL
            && fs::set_permissions(folder, Permissions::from_mode(mode | OWNER_ALL)).is_ok()
        {
            self.modes.entry(folder.to_owned()).or_insert(mode);
        }
        Ok(())
    }

    /// Deepest first, as a folder may become one that cannot be entered.
    pub fn set_modes(self) {
        let is_folder = |path: &Path| path.symlink_metadata().is_ok_and(|found| found.is_dir());
        for (folder, mode) in self.modes.iter().rev().filter(|(folder, _)| is_folder(folder)) {
            let _ = fs::set_permissions(folder, Permissions::from_mode(*mode));
        }
    }
}
