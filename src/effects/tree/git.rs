//! Asks git, in such a way that a repository can neither run code nor keep the hook waiting.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::sync::mpsc;
use std::{env, fmt, thread};

use super::Tree;

/// Settings that would start a program, write to the repository or reach the network.
const DISARMED: [(&str, &str); 5] = [
    ("core.fsmonitor", "false"),
    ("core.hooksPath", "/dev/null"),
    ("diff.autoRefreshIndex", "false"),
    ("log.showSignature", "false"),
    ("protocol.allow", "never"),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Failure {
    Missing,
    Slow,
    /// It ran, and exited with an error.
    Refused,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Missing => "git could not be started to see what would be lost",
            Self::Slow => "git took too long to say what would be lost",
            Self::Refused => "git could not say what would be lost",
        })
    }
}

/// One line of `git status`. An untracked or ignored folder is one entry.
#[derive(Debug)]
pub struct Entry {
    pub path: PathBuf,
    pub state: State,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum State {
    Changed { added: bool, unstaged: bool },
    Conflicted,
    Deleted,
    Untracked,
    Ignored,
}

type Answer = Result<Rc<[u8]>, Failure>;

/// Nothing runs while a call is judged, so no question needs asking twice.
#[derive(Default)]
pub struct Cache {
    answers: RefCell<HashMap<(PathBuf, Vec<OsString>), Answer>>,
    /// Kept as paths, since they are picked from a listing of every tracked file.
    unwatched: RefCell<HashMap<PathBuf, Rc<[PathBuf]>>>,
}

impl Tree {
    /// What differs from `HEAD` under `pathspecs`, in the repository whose top is `root`. Submodules
    /// are left out, since looking into one would obey its own configuration.
    pub fn status(&self, root: &Path, pathspecs: &[OsString], scope: &[&str]) -> Result<Vec<Entry>, Failure> {
        let fixed = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"];
        let options = fixed.iter().chain(scope).chain(&["--"]).map(OsString::from);
        let listing = self.ask(root, options.chain(pathspecs.iter().cloned()).collect())?;
        let entry = |line: &[u8]| {
            let [staged, unstaged, _, path @ ..] = line else { return None };
            let state = match (staged, unstaged) {
                (b'?', _) => State::Untracked,
                (b'!', _) => State::Ignored,
                (b'U', _) | (_, b'U') | (b'A', b'A') => State::Conflicted,
                (b'D', _) | (b' ', b'D') => State::Deleted,
                _ => State::Changed {
                    added: *staged == b'A' || *unstaged == b'A',
                    unstaged: *unstaged != b' ',
                },
            };
            Some(Entry { path: root.join(OsStr::from_bytes(path.strip_suffix(b"/").unwrap_or(path))), state })
        };
        Ok(listing.split(|&byte| byte == 0).filter_map(entry).collect())
    }

    /// The files whose changes git has been told not to report, as people do for local settings.
    pub fn unwatched(&self, root: &Path) -> Rc<[PathBuf]> {
        let find = || {
            let listing = self.git(root, &["ls-files", "-v", "-z"]).unwrap_or_default();
            let names =
                listing.split('\0').filter_map(|line| line.strip_prefix(['h', 's', 'S'])?.strip_prefix(' '));
            names.map(|name| root.join(name)).filter(|path| path.is_file()).collect()
        };
        Rc::clone(self.git.unwatched.borrow_mut().entry(root.to_owned()).or_insert_with(find))
    }

    /// The output of a read-only git command run in `folder`.
    pub fn git(&self, folder: &Path, args: &[&str]) -> Result<String, Failure> {
        let output = self.ask(folder, args.iter().map(OsString::from).collect())?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    fn ask(&self, folder: &Path, args: Vec<OsString>) -> Answer {
        let key = (folder.to_owned(), args);
        if let Some(answer) = self.git.answers.borrow().get(&key) {
            return answer.clone();
        }
        let reads_files = key.1.first().is_some_and(|verb| verb == "status" || verb == "diff");
        let filters = if reads_files { self.filters(folder)? } else { Vec::new() };
        let answer = self.run(folder, &key.1, &filters);
        self.git.answers.borrow_mut().insert(key, answer.clone());
        answer
    }

    /// The names of the filter settings. Comparing a file runs its filter, and no one switch stops that.
    fn filters(&self, folder: &Path) -> Result<Vec<OsString>, Failure> {
        let names =
            self.ask(folder, ["config", "--list", "--name-only", "-z"].map(OsString::from).to_vec())?;
        let filters = names.split(|&byte| byte == 0).filter(|name| name.starts_with(b"filter."));
        Ok(filters.map(|name| OsStr::from_bytes(name).to_owned()).collect())
    }

    fn run(&self, folder: &Path, args: &[OsString], filters: &[OsString]) -> Answer {
        if self.is_late() {
            return Err(Failure::Slow);
        }
        let mut git = Command::new("git");
        git.args(["--no-optional-locks", "--no-pager", "-C"]).arg(folder).env_clear();
        // `--config-env`, unlike `-c`, can name a filter that has `=` in its name.
        for name in filters {
            git.arg([OsStr::new("--config-env="), name, OsStr::new("=NOTHING")].join(OsStr::new("")));
        }
        git.args(DISARMED.iter().flat_map(|(name, value)| ["-c".to_owned(), format!("{name}={value}")]));
        let inherited = ["PATH", "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "DEVELOPER_DIR"];
        git.envs(inherited.iter().filter_map(|name| Some((name, env::var_os(name)?))));
        git.envs([("NOTHING", ""), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("LC_ALL", "C")]);
        git.args(args).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());

        let mut child = git.spawn().map_err(|_| Failure::Missing)?;
        let mut stdout = child.stdout.take().ok_or(Failure::Missing)?;
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let mut output = Vec::new();
            sender.send(stdout.read_to_end(&mut output).map(|_| output)).ok();
        });
        let Ok(output) = receiver.recv_timeout(self.time_left()) else {
            child.kill().and_then(|()| child.wait()).ok();
            return Err(Failure::Slow);
        };
        let succeeded = child.wait().is_ok_and(|status| status.success());
        output.ok().filter(|_| succeeded).map(Rc::from).ok_or(Failure::Refused)
    }
}
