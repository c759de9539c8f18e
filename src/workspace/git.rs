//! Runs git in such a way that a repository can neither run code nor keep us waiting.

use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Instant;
use std::{env, fmt, thread};

/// Settings that would start a program, write to the repository or reach the network.
const DISABLED: [&str; 5] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "diff.autoRefreshIndex=false",
    "log.showSignature=false",
    "protocol.allow=never",
];
const INHERITED: [&str; 5] = ["PATH", "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "DEVELOPER_DIR"];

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
            Self::Missing => "git could not be started",
            Self::Slow => "git took too long",
            Self::Refused => "git reported an error",
        })
    }
}

impl std::error::Error for Failure {}

/// One run of git: `Git::new(root, deadline).run(["status"])`.
#[derive(Debug, Clone)]
pub struct Git {
    folder: PathBuf,
    deadline: Instant,
    index: Option<PathBuf>,
    input: Vec<u8>,
    most_output: usize,
}

impl Git {
    pub fn new(folder: &Path, deadline: Instant) -> Self {
        Self { folder: folder.to_owned(), deadline, index: None, input: Vec::new(), most_output: usize::MAX }
    }

    /// Uses this file in place of the repository's index.
    pub fn index(&self, file: &Path) -> Self {
        Self { index: Some(file.to_owned()), ..self.clone() }
    }

    /// Gives git these bytes on stdin.
    pub fn input(&self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self.clone() }
    }

    /// Stops git once it has printed this many bytes.
    pub fn at_most(&self, length: usize) -> Self {
        Self { most_output: length, ..self.clone() }
    }

    /// What the command prints, as text without its last newline.
    pub fn text(&self, args: &[&str]) -> Result<String, Failure> {
        Ok(String::from_utf8_lossy(&self.run(args)?).trim_end_matches('\n').to_owned())
    }

    /// What the command prints.
    pub fn run(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>, Failure> {
        let reads_files =
            args.first().is_some_and(|verb| verb.as_ref() == "status" || verb.as_ref() == "diff");
        let mut git = Command::new("git");
        git.args(["--no-optional-locks", "--no-pager", "-C"]).arg(&self.folder).env_clear();
        git.args(if reads_files { self.without_filters()? } else { Vec::new() });
        git.args(DISABLED.iter().flat_map(|setting| ["-c", setting])).args(args);
        git.envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))));
        git.envs([("NOTHING", ""), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("LC_ALL", "C")]);
        git.envs(self.index.iter().map(|file| ("GIT_INDEX_FILE", file)));
        self.output(git)
    }

    /// Options that empty each filter setting. Comparing a file runs its filter, and no one switch stops
    /// that. `--config-env`, unlike `-c`, can name a filter that has `=` in its name.
    fn without_filters(&self) -> Result<Vec<OsString>, Failure> {
        let names = self.run(&["config", "--list", "--name-only", "-z"])?;
        let filters = names.split(|&byte| byte == 0).filter(|name| name.starts_with(b"filter."));
        let option =
            |name: &[u8]| OsStr::from_bytes(&[b"--config-env=", name, b"=NOTHING"].concat()).to_owned();
        Ok(filters.map(option).collect())
    }

    fn output(&self, mut git: Command) -> Result<Vec<u8>, Failure> {
        let time_left = self.deadline.checked_duration_since(Instant::now()).ok_or(Failure::Slow)?;
        let stdin = if self.input.is_empty() { Stdio::null() } else { Stdio::piped() };
        git.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = git.spawn().map_err(|_| Failure::Missing)?;
        if let Some(mut stdin) = child.stdin.take() {
            let input = self.input.clone();
            thread::spawn(move || stdin.write_all(&input));
        }
        let mut stdout = child.stdout.take().ok_or(Failure::Missing)?.take(self.most_output as u64);
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let mut output = Vec::new();
            sender.send(stdout.read_to_end(&mut output).map(|_| output)).ok();
        });
        let Ok(output) = receiver.recv_timeout(time_left) else {
            child.kill().and_then(|()| child.wait()).ok();
            return Err(Failure::Slow);
        };
        let succeeded = child.wait().is_ok_and(|status| status.success());
        output.ok().filter(|output| succeeded || output.len() == self.most_output).ok_or(Failure::Refused)
    }
}
