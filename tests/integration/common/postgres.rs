//! A PostgreSQL server of the test's own, on loopback. The library's tests use this file too.

use std::net::TcpListener;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    pub folder: TempDir,
    pub port: u16,
    server: Option<Child>,
}

impl Postgres {
    pub fn start() -> Self {
        // Below the ports that the system hands out, so that nothing takes it during a restart.
        let mut ports = std::iter::repeat_with(|| fastrand::u16(12_000..32_000));
        let port = ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).expect("a free port");
        let mut postgres = Self { folder: tempfile::tempdir().expect("a folder"), port, server: None };
        if geteuid().is_root() {
            chown(postgres.folder.path(), Some(NOBODY), Some(NOBODY)).expect("the folder");
        }
        let made = postgres
            .program("initdb")
            .args(["-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "-N"])
            .output();
        let made = made.expect("initdb");
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        postgres.resume(&[]);
        postgres
    }

    pub fn url(&self) -> String {
        format!("postgres://test@127.0.0.1:{}/postgres", self.port)
    }

    /// Ends it as a power cut would.
    pub fn stop(&mut self) {
        if let Some(mut server) = self.server.take() {
            let _ = kill_process(Pid::from_child(&server), Signal::QUIT);
            let _ = server.wait();
        }
    }

    /// Starts it, with more of the server's own options.
    pub fn resume(&mut self, options: &[&str]) {
        let port = self.port.to_string();
        let mut server = self.program("postgres");
        server.args(["-D", "data", "-h", "127.0.0.1", "-p", &port, "-k", ""]).args(options);
        self.server = Some(server.stderr(Stdio::null()).spawn().expect("postgres"));
        let started = Instant::now();
        let mut probe = self.program("pg_isready");
        probe.args(["-q", "-h", "127.0.0.1", "-p", &port, "-U", "test"]);
        while !probe.status().expect("pg_isready").success() {
            assert!(started.elapsed() < Duration::from_secs(90), "PostgreSQL did not start");
            thread::sleep(Duration::from_millis(50));
        }
    }

    /// Runs a statement, and returns its rows as `psql` prints them.
    pub fn sql(&self, sql: &str) -> String {
        let output = self.program("psql").args(["-XAtc", sql, &self.url()]).output().expect("psql");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    /// All that it holds, as SQL.
    pub fn dump(&self) -> String {
        let dump = self.program("pg_dump").arg(self.url()).output().expect("pg_dump");
        assert!(dump.status.success(), "{}", String::from_utf8_lossy(&dump.stderr));
        String::from_utf8_lossy(&dump.stdout).into_owned()
    }

    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(programs().join(name));
        command.env_clear().current_dir(self.folder.path()).stdin(Stdio::null());
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Debian keeps them off the `PATH`.
fn programs() -> PathBuf {
    let debian = fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten()
        .map(|version| version.path().join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    let found =
        debian.chain(env::split_paths(&path)).find(|folder| Path::new(folder).join("initdb").exists());
    found.expect("PostgreSQL is missing; run tests/run, which installs it")
}
