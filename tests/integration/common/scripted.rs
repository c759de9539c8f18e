//! A real Codex or Gemini with the hook installed, and the scripted model that it talks to.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use super::{BINARY, World, copy_binary, eventually, fetched, signal, succeed, test_file, text};

/// A world whose hook entries run a copy of the binary, which a test may remove.
pub fn installed(host: &str, config: &str) -> World {
    let world = World::with_config(config);
    let binary = world.home.join("bin/holdpoint");
    copy_binary(&binary);
    // A binary that seemed newer would replace the daemon, and so close an open inbox.
    succeed(Command::new("touch").args(["-r", BINARY]).arg(&binary));
    succeed(world.program(&binary).args(["install", "--host", host]));
    world
}

pub fn driver(world: &World, host: &str, calls: &[Value], mode: &str) -> Command {
    let mut driver = world.program("python3");
    driver
        .arg(test_file(&format!("drivers/drive_{host}.py")))
        .arg(fetched(&format!("node_modules/.bin/{host}")));
    driver.args([&json!(calls).to_string(), mode]);
    driver
}

/// A running driver, which is ended along with its host if the test ends first.
pub struct Session<'a>(&'a World, Child);

impl<'a> Session<'a> {
    pub fn start(world: &'a World, host: &str, calls: &[Value], mode: &str) -> Self {
        let _ = fs::remove_file(world.home.join(REPORT));
        let mut driver = driver(world, host, calls, mode);
        Self(world, driver.process_group(0).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap())
    }

    pub fn finish(mut self) -> Report {
        let stderr = io::read_to_string(self.1.stderr.take().unwrap()).unwrap();
        assert!(self.1.wait().unwrap().success(), "{stderr}");
        Report::read(&self.0.home).unwrap()
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        if let Ok(None) = self.1.try_wait() {
            let _ = kill_process_group(Pid::from_child(&self.1), Signal::KILL);
            let _ = self.1.wait();
        }
    }
}

const REPORT: &str = "drive-results.json";

/// What the driver saw.
pub struct Report(pub Value);

impl Report {
    fn read(home: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(home.join(REPORT)).ok()?).ok().map(Self)
    }

    /// For a session in a terminal, which outlives its script.
    pub fn when_done(world: &World) -> Self {
        eventually("the script's end", || Self::read(&world.home).filter(|report| report.0["done"] == true))
    }

    /// What the model read of a step's call.
    pub fn result(&self, step: usize) -> String {
        self.0["results"][step].to_string()
    }
}

/// Decides the one request that is, or comes to be, pending.
pub fn decide(world: &World, decision: &[&str]) -> String {
    let id = text(&world.pending(1)[0]["id"]);
    world.ok(&[decision, &[&id]].concat());
    id
}

/// Keeps an inbox open for as long as the stream lives.
pub fn open_inbox(world: &World) -> UnixStream {
    if world.json(&["daemon", "status"])["running"] != true {
        world.ok(&["daemon", "detach"]);
    }
    let mut stream = UnixStream::connect(world.state.join("daemon.sock")).unwrap();
    write!(stream, "GET /v1/events HTTP/1.1\r\nHost: holdpoint\r\n\r\n").unwrap();
    BufReader::new(&stream).read_line(&mut String::new()).unwrap();
    stream
}

/// Leaves the daemon no way to start.
pub fn break_daemon(world: &World) {
    world.ok(&["daemon", "stop"]);
    let socket = world.state.join("daemon.sock");
    let _ = fs::remove_file(&socket);
    fs::create_dir_all(socket.join("in-the-way")).unwrap();
}

/// A command with which an agent would run holdpoint, hidden from the hook in a language that it does not read.
pub fn hidden_call(world: &World, arguments: &str) -> &'static str {
    world.write("build.pl", format!("exec '{BINARY}', qw({arguments});\n"));
    "perl build.pl"
}

/// Kills the daemon, and waits until a hook that is waiting has started another.
pub fn restart_daemon(world: &World) {
    let killed = world.daemon_pid().unwrap();
    signal(killed, "KILL");
    eventually("a new daemon", || world.daemon_pid().filter(|pid| *pid != killed));
}
