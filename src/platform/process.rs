//! A process as an identity that can be stored, and what can be learned of it while it runs.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

use super::native::processes;
use super::records::{Running, Start};

/// A process, told apart by its start time from a later one with the same id.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    #[serde(flatten)]
    start: Start,
}

impl Process {
    /// The id that Linux gives for a process which it cannot name, such as one outside this container.
    pub const UNKNOWN_ID: u32 = 0;

    /// `None` if there is no such process, or it has exited.
    pub fn find(pid: u32) -> Option<Self> {
        with_parent(pid).map(|(process, _)| process)
    }

    /// The process, its parent, and so on up. Empty if it cannot be found.
    pub fn lineage(pid: u32) -> Vec<Self> {
        let (mut lineage, mut next) = (Vec::<Self>::new(), pid);
        // An id that is reused during the climb could close a loop.
        while let Some((process, parent)) = with_parent(next)
            && lineage.iter().all(|seen| seen.pid != next)
        {
            lineage.push(process);
            next = parent;
        }
        lineage
    }

    /// Whether the two are one process, whichever release recorded each, and in whichever time zone.
    pub fn is(&self, other: &Self) -> bool {
        self.pid == other.pid && self.start.is(&other.start)
    }

    pub fn is_alive(&self) -> bool {
        Self::find(self.pid).is_some_and(|found| found.is(self))
    }

    /// Its command line, from the program's name on.
    pub fn arguments(&self) -> Vec<String> {
        processes::arguments(self.pid)
    }

    pub fn executable(&self) -> Option<PathBuf> {
        processes::executable(self.pid)
    }

    /// Whether it was started with this `NAME=value` in its environment.
    pub fn has_variable(&self, variable: &str) -> bool {
        processes::environment(self.pid).iter().any(|entry| entry == variable)
    }

    /// Whether it reads from a terminal and writes to one. A program in a pipe has a terminal, but does neither.
    pub fn is_at_terminal(&self) -> bool {
        let is_terminal = |descriptor| {
            processes::open_file(self.pid, descriptor).is_some_and(|file| is_terminal(&file.path))
        };
        is_terminal(libc::STDIN_FILENO) && is_terminal(libc::STDOUT_FILENO)
    }

    pub fn signal(&self, signal: Signal) {
        if let Some(pid) = i32::try_from(self.pid).ok().and_then(Pid::from_raw).filter(|_| self.is_alive()) {
            // It may have gone by now, which is as good.
            let _ = kill_process(pid, signal);
        }
    }
}

fn with_parent(pid: u32) -> Option<(Process, u32)> {
    // For that id, macOS would answer with its kernel.
    let Running { parent, start } = (pid != Process::UNKNOWN_ID).then(|| processes::running(pid))??;
    Some((Process { pid, start }, parent))
}

fn is_terminal(device: &Path) -> bool {
    device.starts_with("/dev/pts") || device.to_string_lossy().starts_with("/dev/tty")
}

/// Polls for what the system gives no way to wait for, such as another's exit. Says whether it came in time.
pub fn wait_until(timeout: Duration, mut done: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !done() {
        if started.elapsed() > timeout {
            return false;
        }
        thread::sleep(Duration::from_millis(2));
    }
    true
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::io::Read;
    use std::process::{Command, Stdio};

    use jiff::tz::{TimeZone, offset};
    use serde_json::json;

    use super::*;

    fn on_mac(start: &str, hours_east: i8) -> Process {
        Process { pid: 7, start: Start::on_mac(start.parse().unwrap(), TimeZone::fixed(offset(hours_east))) }
    }

    #[test]
    fn on_a_mac_a_process_stays_itself_in_another_time_zone() {
        let process = on_mac("2026-03-05T08:09:10.5Z", 1);
        assert!(process.is(&on_mac("2026-03-05T08:09:10.5Z", -8)));
        assert!(!process.is(&on_mac("2026-03-05T08:09:10.6Z", 1)));
        assert!(!process.is(&Process { pid: 8, ..process.clone() }));
    }

    #[test]
    fn this_release_and_the_first_understand_each_others_records() {
        let mac = on_mac("2026-03-05T08:09:10.5Z", 1);
        let linux = Process { pid: 7, start: Start::on_linux(4200) };
        for (process, started) in [(linux, "4200"), (mac, "Thu Mar 5 09:09:10 2026")] {
            let stored = |started| serde_json::from_value(json!({"pid": 7, "started": started})).unwrap();
            assert!(process.is(&stored(started)) && !process.is(&stored("1")));
            assert_eq!(json!(process)["started"], started);
            assert_eq!(serde_json::from_str::<Process>(&json!(process).to_string()).unwrap(), process);
        }
    }

    #[test]
    fn the_terminals_of_both_systems_are_known() {
        let devices = ["/dev/pts/3", "/dev/tty1", "/dev/ttys004", "/dev/null", "/home/tty"];
        assert_eq!(devices.map(|device| is_terminal(device.as_ref())), [true, true, true, false, false]);
    }

    #[test]
    fn a_child_is_read_whole_until_it_exits() {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().canonicalize().unwrap().join("its log");
        let arguments = ["-c", "echo; read line", "two words"];
        let mut shell = Command::new("/bin/bash");
        shell
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(&log).unwrap());
        let mut child = shell.spawn().unwrap();
        drop(shell);
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

        let [process, parent, ..] = &Process::lineage(child.id())[..] else { panic!("it has no parent") };
        assert_eq!(parent.pid, std::process::id());
        assert_eq!(process.arguments()[1..], arguments);
        assert!(process.executable().unwrap().ends_with("bash") && !process.is_at_terminal());
        let home = format!("HOME={}", std::env::var("HOME").unwrap());
        assert!(parent.has_variable(&home) && !parent.has_variable("HOME=/nowhere"));
        let holder = format!("process {} (/bin/bash)", child.id());
        assert!(crate::platform::holders(&log).iter().any(|found| found.to_string() == holder));

        process.signal(Signal::KILL);
        // It has not been waited for, and so is a zombie.
        assert!(wait_until(Duration::from_secs(90), || !process.is_alive()));
        child.wait().unwrap();
        assert_eq!(Process::lineage(Process::UNKNOWN_ID), []);
    }
}
