//! A real host with the hook installed, and the scripted model that it talks to.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use super::tmux::Tmux;
use super::{BINARY, World, assert_has, copy_binary, eventually, fetched, signal, succeed, test_file, text};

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

    /// As far as a session has come.
    pub fn latest(world: &World) -> Self {
        Self::read(&world.home).unwrap()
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

/// A command that runs until the test makes the file `go`.
pub const GATE: &str = "touch started; until [ -e go ]; do sleep 0.1; done";

/// The agent that comes to have this status.
pub fn agent_when(world: &World, status: &str) -> Value {
    eventually(status, || world.list(&["agents"]).into_iter().find(|agent| agent["status"] == status))
}

/// How often the model has been sent `words`, once it has.
pub fn times_heard(world: &World, words: &str) -> usize {
    let times = || fs::read_to_string(world.home.join(REPORT)).ok().map(|all| all.matches(words).count());
    eventually(words, || times().filter(|times| *times > 0))
}

/// Does something to the one agent while its `GATE` runs.
pub fn at_gate(world: &World, verb: &str, arguments: &[&str]) -> String {
    eventually("the command's start", || world.project.join("started").exists().then_some(()));
    let session = text(&agent_when(world, "Working")["session"]);
    world.ok(&[&[verb, &session], arguments].concat());
    world.write("go", "");
    session
}

pub fn in_terminal<'a>(world: &'a World, host: &str, calls: &[Value]) -> Tmux<'a> {
    in_terminal_as(world, host, calls, "terminal")
}

/// For a driver with more than one mode that needs a terminal.
pub fn in_terminal_as<'a>(world: &'a World, host: &str, calls: &[Value], mode: &str) -> Tmux<'a> {
    let driver = driver(world, host, calls, mode);
    let words = [driver.get_program()].into_iter().chain(driver.get_args());
    Tmux::run(world, &shlex::try_join(words.map(|word| word.to_str().unwrap())).unwrap())
}

/// A dialog may be drawn before it takes keys.
pub fn press_enter_in(terminal: &Tmux, dialog: &str) {
    terminal.see(dialog);
    eventually("the dialog's closing", || {
        terminal.press(&["Enter"]);
        // A second Enter that came too soon would answer the next dialog.
        (0..100).find(|_| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            !terminal.screen().contains(dialog)
        })
    });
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

/// Makes holdpoint fail in one way after another. `result` has the host try to remove `notes`, and returns what the
/// model read. The world must be `installed`, with a short window.
pub fn each_failure_stops_the_call(world: &World, result: impl Fn() -> String) {
    let stops = |said| {
        assert_has(&result(), said);
        assert!(world.project.join("notes").exists());
    };
    let binary = world.home.join("bin/holdpoint");
    stops("nobody decided");
    break_daemon(world);
    stops("daemon");
    world.configure("window = ");
    stops("config.toml");
    world.script(&binary, "kill -KILL $$");
    stops("could not be run");
    fs::remove_file(binary).unwrap();
    stops("could not be run");
}
