//! What the system says of this process, and of other programs and processes.

mod os;

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};
use std::{env, fmt};

use serde::{Deserialize, Serialize};

pub use self::os::{OS, Os};

/// An environment variable, where an empty one counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// The file that running `program` by name would start.
pub fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|file| file.is_file())
}

/// Looks again and again, for what the system gives no way to wait for. Says whether it came in time.
pub fn wait_until(patience: Duration, mut done: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !done() {
        if started.elapsed() > patience {
            return false;
        }
        thread::sleep(Duration::from_millis(2));
    }
    true
}

/// Raises the limit of open files towards `wanted`, and returns the limit.
pub fn raise_descriptor_limit(wanted: u64) -> u64 {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(wanted);
    let is_raised = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).is_ok();
    if is_raised { wanted } else { current.unwrap_or(wanted) }
}

/// A process that has a file open.
pub struct Holder {
    pid: u32,
    /// The file has been deleted or replaced since.
    pub is_deleted: bool,
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "process {} ({})", self.pid, system::arguments(self.pid).first().map_or("", String::as_str))
    }
}

/// The processes that have, or had, the file at `path` open, as far as this user can see.
pub fn holders(path: &Path) -> Vec<Holder> {
    system::holders(path).into_iter().map(|(pid, is_deleted)| Holder { pid, is_deleted }).collect()
}

/// Whether any process has a lock on the file. This shows even another user's, or one in a container.
pub fn is_locked(path: &Path) -> bool {
    let lock = |file| rustix::process::fcntl_getlk(file, &rustix::process::FlockType::WriteLock.into());
    File::open(path).is_ok_and(|file| matches!(lock(file), Ok(Some(_))))
}

/// A process, told apart by its start time from a later one with the same id.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    started: String,
}

impl Process {
    /// `None` if there is no such process, or it has exited.
    pub fn find(pid: u32) -> Option<Self> {
        system::parent_and_start(pid).map(|(_, started)| Self { pid, started })
    }

    pub fn is_alive(&self) -> bool {
        Self::find(self.pid).as_ref() == Some(self)
    }

    /// The process, its parent, and so on up.
    pub fn lineage(pid: u32) -> Vec<Self> {
        let mut lineage: Vec<Self> = Vec::new();
        let mut next = pid;
        while let Some((parent, started)) = system::parent_and_start(next) {
            lineage.push(Self { pid: next, started });
            if lineage.iter().any(|process| process.pid == parent) {
                break;
            }
            next = parent;
        }
        lineage
    }

    /// Its command line, from the program's name on.
    pub fn arguments(&self) -> Vec<String> {
        system::arguments(self.pid)
    }

    /// Whether the process was started with this `NAME=value` in its environment.
    pub fn has_variable(pid: u32, variable: &str) -> bool {
        system::environment(pid).iter().any(|entry| entry == variable)
    }

    pub fn signal(&self, signal: rustix::process::Signal) {
        let pid = i32::try_from(self.pid).ok().and_then(rustix::process::Pid::from_raw);
        if let Some(pid) = pid.filter(|_| self.is_alive()) {
            // It may have gone by now, which is as good.
            let _ = rustix::process::kill_process(pid, signal);
        }
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs;
    use std::path::Path;

    pub fn holders(path: &Path) -> Vec<(u32, bool)> {
        let deleted = [path.as_os_str(), " (deleted)".as_ref()].join(std::ffi::OsStr::new(""));
        let inside = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        let holder = |process: fs::DirEntry| {
            let pid = process.file_name().to_str()?.parse().ok()?;
            let mut open =
                inside(&process.path().join("fd")).filter_map(|link| fs::read_link(link.path()).ok());
            open.find(|file| file == path || *file == deleted).map(|file| (pid, file != path))
        };
        inside(Path::new("/proc")).filter_map(holder).collect()
    }

    pub fn parent_and_start(pid: u32) -> Option<(u32, String)> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name, in parentheses, may hold anything; the fields after it are plain.
        let stat = String::from_utf8_lossy(&stat);
        let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let (state, parent, started) = (fields.first()?, fields.get(1)?, fields.get(19)?);
        (!matches!(*state, "Z" | "X")).then_some((parent.parse().ok()?, (*started).to_owned()))
    }

    pub fn environment(pid: u32) -> Vec<String> {
        words(pid, "environ")
    }

    pub fn arguments(pid: u32) -> Vec<String> {
        words(pid, "cmdline")
    }

    fn words(pid: u32, file: &str) -> Vec<String> {
        let words = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
        String::from_utf8_lossy(&words).split('\0').map(str::to_owned).collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::Path;
    use std::process::Command;

    /// `lsof` cannot look up a file that has been deleted.
    pub fn holders(path: &Path) -> Vec<(u32, bool)> {
        let output = Command::new("/usr/sbin/lsof").env_clear().args(["-t", "--"]).arg(path).output();
        let stdout = output.map(|output| output.stdout).unwrap_or_default();
        String::from_utf8_lossy(&stdout).lines().filter_map(|pid| Some((pid.parse().ok()?, false))).collect()
    }

    fn ps(pid: u32, args: &[&str]) -> Vec<String> {
        let output = Command::new("/bin/ps").env_clear().args(args).args(["-p", &pid.to_string()]).output();
        let stdout = output.map(|output| output.stdout).unwrap_or_default();
        String::from_utf8_lossy(&stdout).split_whitespace().map(str::to_owned).collect()
    }

    pub fn parent_and_start(pid: u32) -> Option<(u32, String)> {
        let fields = ps(pid, &["-o", "state=", "-o", "ppid=", "-o", "lstart="]);
        let [state, parent, started @ ..] = fields.as_slice() else { return None };
        (!state.starts_with('Z')).then_some((parent.parse().ok()?, started.join(" ")))
    }

    pub fn environment(pid: u32) -> Vec<String> {
        ps(pid, &["-E", "-ww", "-o", "command="])
    }

    pub fn arguments(pid: u32) -> Vec<String> {
        ps(pid, &["-ww", "-o", "command="])
    }
}
