//! What the tests of all topics share. Each works in a [`World`]; this file has the small helpers.

pub mod claude;
mod hook;
pub mod hub;
pub mod postgres;
pub mod scripted;
mod steps;
pub mod tmux;
mod world;

use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};

pub use self::hook::{Hook, Reply};
pub use self::world::World;

pub const BINARY: &str = env!("CARGO_BIN_EXE_holdpoint");

/// Only there to end a test that hangs. No test depends on how fast anything is.
const PATIENCE: Duration = Duration::from_secs(90);

/// The environment of a hook under an interactive Claude Code, and under `claude -p`.
pub const ATTENDED: (&str, &str) = ("CLAUDE_CODE_SESSION_ATTENDED", "1");
pub const HEADLESS: (&str, &str) = ("CLAUDE_CODE_SESSION_ATTENDED", "0");

/// Held in every new world, whose `src/main.rs` it would reset.
pub const RISKY: &str = "git reset --hard";

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep((started.elapsed() / 4).clamp(Duration::from_millis(2), Duration::from_millis(100)));
    }
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8_lossy(&stderr));
    assert!(status.success(), "{:?} gave {status}:\n{stdout}{stderr}", command.get_args());
    stdout
}

/// Runs a command that must exit 1, and returns all that it printed.
#[track_caller]
pub fn fail(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert_eq!(status.code(), Some(1), "{:?}:\n{printed}", command.get_args());
    printed
}

/// Sends a signal, such as "KILL", to one process that the test started.
pub fn signal(pid: u32, name: &str) {
    let _ = Command::new("/bin/sh").args(["-c", &format!("kill -{name} {pid}")]).output().unwrap();
}

pub fn is_alive(pid: u32) -> bool {
    let state = Command::new("ps").args(["-o", "state=", "-p", &pid.to_string()]).output().unwrap().stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

/// Copies an executable. Written from this process, it could be held open by another test's fork.
pub fn copy_binary(to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    succeed(Command::new("cp").arg(BINARY).arg(to));
}

/// A free port below those that the system hands out, so that nothing takes it while a server restarts.
pub fn spare_address() -> SocketAddr {
    eventually("a free port", || {
        TcpListener::bind(("127.0.0.1", fastrand::u16(12_000..32_000))).ok()?.local_addr().ok()
    })
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// The payload with some fields replaced, and those given as `null` removed.
pub fn with(payload: &Value, fields: Value) -> Value {
    let mut payload = payload.as_object().unwrap().clone();
    payload.extend(fields.as_object().unwrap().clone());
    payload.retain(|_, value| !value.is_null());
    payload.into()
}

/// The same call's payload for a later event. PermissionRequest has no call id.
pub fn event(call: &Value, name: &str) -> Value {
    let id = if name == "PermissionRequest" { &Value::Null } else { &call["tool_use_id"] };
    let batch = (name == "PostToolBatch").then(|| json!([call]));
    with(call, json!({"hook_event_name": name, "tool_use_id": id, "tool_calls": batch}))
}

/// A path under `tests/`.
pub fn test_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

/// A payload captured from a real host.
pub fn fixture(name: &str) -> Value {
    serde_json::from_slice(&fs::read(test_file("fixtures/payloads").join(name)).unwrap()).unwrap()
}

/// Something that `tests/run` fetches.
pub fn fetched(path: &str) -> PathBuf {
    let path = test_file(path);
    assert!(path.exists(), "{} is missing; run tests/run, which fetches it", path.display());
    path
}

/// Runs the calling test again in a namespace where it may mount. Returns `false` in that second run.
#[cfg(target_os = "linux")]
pub fn ran_again_with_own_mounts() -> bool {
    if std::env::var_os("IN_NAMESPACE").is_some() {
        return false;
    }
    // The harness names each test's thread after it.
    let test = thread::current().name().unwrap().to_owned();
    let mut again = Command::new("unshare");
    again.arg("-rm").arg(std::env::current_exe().unwrap()).args([&test, "--exact", "--ignored"]);
    assert_has(&succeed(again.env("IN_NAMESPACE", "1")), "1 passed");
    true
}
