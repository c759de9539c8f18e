//! What git says of a work tree: which files differ from `HEAD`, what it tracks, how it is configured.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::disk::Disk;
use super::entry::{Entry, Index, Status};
use super::git::Failure;
use super::repository::Repository;

impl Disk {
    /// What differs from `HEAD` at or below `paths`, in the repository whose top is `root`. Deleted files
    /// are left out. So are submodules, since looking into one would obey its own configuration.
    pub fn status(&self, root: &Path, paths: &[&Path], untracked: bool) -> Result<Vec<Entry>, Failure> {
        const MAX_PATHSPECS: usize = 64;
        let listed = if untracked { &["-unormal", "--ignored=matching"][..] } else { &["-uno"] };
        let fixed = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"];
        let mut args: Vec<OsString> = fixed.iter().chain(listed).chain(&["--"]).map(OsString::from).collect();
        if paths.len() <= MAX_PATHSPECS && !paths.contains(&root) {
            let inside = paths.iter().map(|path| path.strip_prefix(root).unwrap_or(path).as_os_str());
            args.extend(inside.map(|path| [OsStr::new(":(literal)"), path].join(OsStr::new(""))));
        }
        let listing = self.ask(root, args)?;
        let mut entries: Vec<_> = records(&listing).filter_map(|line| entry(root, line)).collect();
        self.drop_unchanged_lfs_files(root, &mut entries);
        entries.extend(self.hidden_changes(root, paths)?);
        Ok(entries)
    }

    /// git runs no filter for us, so it takes a file that was only touched for different from its pointer.
    fn drop_unchanged_lfs_files(&self, root: &Path, entries: &mut Vec<Entry>) {
        let modified = Status::Changed { added: false, staged: false, unstaged: true };
        let has_attributes = || {
            self.index(root).is_ok_and(|index| index.keys().any(|file| file.ends_with(".gitattributes")))
                || self.has_git_file(root, &["info/attributes"])
        };
        if !entries.iter().any(|entry| entry.status == modified) || !has_attributes() {
            return;
        }
        let search = "grep --cached -azG --no-color --no-line-number --no-column -e ^oid.sha256: -- :(attr:filter=lfs)";
        let pointers = self.git(root, &search.split(' ').collect::<Vec<_>>()).unwrap_or_default();
        let pointers = pointers.lines().filter_map(|line| line.split_once("\0oid sha256:"));
        let digests: HashMap<_, _> = pointers.map(|(name, digest)| (root.join(name), digest)).collect();
        let is_unchanged =
            |path: &PathBuf| digests.get(path).is_some_and(|kept| self.sha256(path).as_deref() == Some(kept));
        entries.retain(|entry| entry.status != modified || !is_unchanged(&entry.path));
    }

    fn hidden_changes(&self, root: &Path, paths: &[&Path]) -> Result<Vec<Entry>, Failure> {
        let index = self.index(root)?;
        let flagged = index.iter().filter_map(|(path, flag)| Some((path, flag.as_ref()?)));
        let flagged: Vec<_> = flagged
            .filter(|(file, _)| paths.iter().any(|path| file.starts_with(path)) && file.is_file())
            .collect();
        if flagged.is_empty() {
            return Ok(Vec::new());
        }
        let command = ["hash-object", "--no-filters", "--"].map(OsString::from);
        let ids =
            self.ask(root, command.into_iter().chain(flagged.iter().map(|(file, _)| file.into())).collect())?;
        let changed = flagged.into_iter().zip(ids.split(|&byte| byte == b'\n'));
        let changed = changed.filter(|((_, (_, staged)), id)| staged.as_bytes() != *id);
        Ok(changed.map(|((path, (status, _)), _)| Entry { path: path.clone(), status: *status }).collect())
    }

    pub fn index(&self, root: &Path) -> Result<Rc<Index>, Failure> {
        if let Some(index) = self.indexes.borrow().get(root) {
            return Ok(Rc::clone(index));
        }
        let file = |line: &[u8]| {
            let (about, name) = line.split_at(line.iter().position(|&byte| byte == b'\t')?);
            let flag = match about.first()? {
                b'h' => Some(Status::AssumedUnchanged),
                b's' | b'S' => Some(Status::SkipWorktree),
                _ => None,
            };
            let id = || String::from_utf8_lossy(about).split(' ').nth(2).map(str::to_owned);
            Some((root.join(OsStr::from_bytes(name.get(1..)?)), flag.and_then(|flag| Some((flag, id()?)))))
        };
        let listing = self.runner(root).run(&["ls-files", "--stage", "-v", "-z"])?;
        let index: Rc<Index> = Rc::new(records(&listing).filter_map(file).collect());
        self.indexes.borrow_mut().insert(root.to_owned(), Rc::clone(&index));
        Ok(index)
    }

    /// Whether git tracks the file, or some file in the folder.
    pub fn tracks(&self, root: &Path, path: &Path) -> Result<bool, Failure> {
        let index = self.index(root)?;
        Ok(index.range(path.to_owned()..).next().is_some_and(|(file, _)| file.starts_with(path)))
    }

    /// Whether git would ignore a file at `path`, which need not exist.
    pub fn ignores(&self, root: &Path, path: &Path) -> Result<bool, Failure> {
        match self.ask(root, vec!["check-ignore".into(), "-q".into(), "--".into(), path.into()]) {
            Err(Failure::Refused) => Ok(false),
            answer => answer.map(|_| true),
        }
    }

    pub fn setting(&self, root: &Path, key: &str) -> Option<String> {
        let settings = self.git(root, &["config", "--list", "-z"]).ok()?;
        let mut settings = settings.split('\0').map(|line| line.split_once('\n').unwrap_or((line, "true")));
        settings.rfind(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value.to_owned())
    }

    /// The submodules that are checked out, by their tops.
    pub fn submodules(&self, root: &Path) -> Vec<PathBuf> {
        let listing = self.text(&root.join(".gitmodules")).unwrap_or_default();
        let paths =
            listing.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| key.trim() == "path");
        let folders = paths.map(|(_, path)| self.resolve(&root.join(path.trim()), true));
        folders.filter(|at| at != root && at.starts_with(root) && at.join(".git").exists()).collect()
    }

    /// Whether the git folder has one of these files, such as `MERGE_HEAD`. This starts no process.
    pub fn has_git_file(&self, root: &Path, names: &[&str]) -> bool {
        let folder = Repository { root: root.to_owned() }.git_folder();
        folder.is_some_and(|folder| names.iter().any(|name| folder.join(name).exists()))
    }

    /// Whether there may be a branch of this name. This starts no process.
    pub fn may_have_branch(&self, root: &Path, name: &str) -> bool {
        let Some(folder) = (Repository { root: root.to_owned() }).common_folder() else { return true };
        let (full, packed) = (format!("refs/heads/{name}"), folder.join("packed-refs"));
        let lists_it =
            |refs: Vec<u8>| String::from_utf8_lossy(&refs).lines().any(|line| line.ends_with(&full));
        folder.join(&full).exists()
            || folder.join("reftable").exists()
            || (packed.exists() && self.contents(&packed).is_none_or(lists_it))
    }

    /// The output of a read-only git command run in `folder`.
    pub fn git(&self, folder: &Path, args: &[&str]) -> Result<String, Failure> {
        let output = self.ask(folder, args.iter().map(OsString::from).collect())?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    /// The start of that output, which may have no end in sight.
    pub fn git_start(&self, folder: &Path, args: &[&str], length: usize) -> Result<String, Failure> {
        self.runner(folder).at_most(length).text(args)
    }

    fn ask(&self, folder: &Path, args: Vec<OsString>) -> Result<Rc<[u8]>, Failure> {
        let mut answers = self.answers.borrow_mut();
        let run = |(folder, args): &(PathBuf, Vec<OsString>)| self.runner(folder).run(args).map(Rc::from);
        answers.entry((folder.to_owned(), args)).or_insert_with_key(run).clone()
    }
}

fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|&byte| byte == 0)
}

fn entry(root: &Path, line: &[u8]) -> Option<Entry> {
    let [staged, unstaged, _, path @ ..] = line else { return None };
    let status = match (staged, unstaged) {
        (b'?', _) => Status::Untracked,
        (b'!', _) => Status::Ignored,
        (b'U', _) | (_, b'U') | (b'A', b'A') => Status::Conflicted,
        (b'D', _) | (b' ', b'D') => return None,
        _ => Status::Changed {
            added: *staged == b'A' || *unstaged == b'A',
            staged: *staged != b' ',
            unstaged: *unstaged != b' ',
        },
    };
    Some(Entry { path: root.join(OsStr::from_bytes(path.strip_suffix(b"/").unwrap_or(path))), status })
}
