//! A scratch home with a project in it, and the built binary run there with a cleared environment.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::hook::{Hook, Reply};
use super::{BINARY, copy_binary, event, eventually, fail, fixture, succeed, text};

pub struct World {
    pub root: TempDir,
    pub home: PathBuf,
    /// A git repository with a changed `src/main.rs` and an untracked `notes/`.
    pub project: PathBuf,
    pub state: PathBuf,
    pub binary: PathBuf,
    user: Option<u32>,
    calls: AtomicUsize,
}

impl World {
    pub fn new() -> Self {
        // A Mac's `$TMPDIR` leaves little room for a socket's path, and its `/tmp` is a link.
        let temp = if cfg!(target_os = "macos") { "/tmp".into() } else { std::env::temp_dir() };
        let root = tempfile::Builder::new().prefix("hp").tempdir_in(temp.canonicalize().unwrap()).unwrap();
        let home = root.path().join("home");
        let (project, state) = (home.join("shop"), home.join(".holdpoint"));
        let world = Self {
            root,
            home,
            project,
            state,
            binary: BINARY.into(),
            user: None,
            calls: AtomicUsize::new(0),
        };
        world.write("src/main.rs", "fn main() {}\n");
        world.write("README.md", "# Shop\n");
        world.git(&["init", "-qb", "main"]);
        world.git(&["add", "-A"]);
        world.git(&["commit", "-qm", "Start"]);
        world.write("src/main.rs", "an afternoon of work\n");
        world.write("notes/todo.md", "- ship\n");
        world.write("notes/ideas.md", "- rest\n");
        world
    }

    pub fn with_config(config: &str) -> Self {
        let world = Self::new();
        world.configure(config);
        world
    }

    /// Where the tests run as root, hands the world as it is now to an ordinary user, who then runs
    /// every program. That user may not be able to read the checkout.
    pub fn unprivileged(mut self) -> Self {
        const NOBODY: u32 = 65534;
        if fs::metadata(&self.home).unwrap().uid() == 0 {
            self.binary = self.root.path().join("holdpoint");
            copy_binary(&self.binary);
            succeed(Command::new("chown").args(["-R", &format!("{NOBODY}:{NOBODY}")]).arg(self.root.path()));
            self.user = Some(NOBODY);
        }
        self
    }

    pub fn configure(&self, config: &str) {
        self.write(self.state.join("config.toml"), config);
    }

    /// A relative path is in the project.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Makes a shell script. Written from this process, it could be held open by another test's fork.
    pub fn script(&self, path: impl AsRef<Path>, script: &str) {
        let (draft, path) = (self.root.path().join("draft"), self.project.join(path));
        self.write(&draft, format!("#!/bin/sh\n{script}\n"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        succeed(Command::new("install").args([draft, path]));
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    pub fn git(&self, args: &[&str]) {
        succeed(
            self.program("git").args(["-c", "user.name=dev", "-c", "user.email=dev@example.com"]).args(args),
        );
    }

    /// Any program, in the project, with nothing of the real environment but `PATH`.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("LANG", "C.UTF-8");
        command.env("HOME", &self.home).env("HOLDPOINT_HOME", &self.state);
        // On a Mac, holdpoint would open a real browser, and `tar` would add files of its own.
        command.env("SSH_CONNECTION", "test").env("COPYFILE_DISABLE", "1");
        command.current_dir(&self.project).stdin(Stdio::null());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(&self.binary);
        command.args(args);
        command
    }

    /// Runs a verb that must succeed, and returns its stdout.
    pub fn ok(&self, args: &[&str]) -> String {
        succeed(&mut self.command(args))
    }

    /// Runs a verb that must exit 1, and returns its stderr.
    pub fn refused(&self, args: &[&str]) -> String {
        fail(&mut self.command(args))
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }

    pub fn list(&self, args: &[&str]) -> Vec<Value> {
        self.json(args).as_array().unwrap().clone()
    }

    /// A PreToolUse payload with a fresh call id.
    pub fn call(&self, tool: &str, input: Value) -> Value {
        json!({
            "session_id": "session-1",
            "prompt_id": "turn-1",
            "cwd": self.project,
            "permission_mode": "default",
            "hook_event_name": "PreToolUse",
            "tool_name": tool,
            "tool_input": input,
            "tool_use_id": format!("toolu_{}", self.calls.fetch_add(1, Ordering::Relaxed)),
        })
    }

    pub fn bash(&self, command: &str) -> Value {
        self.call("Bash", json!({"command": command}))
    }

    /// The captured questions: a database (one of two), and checks (any of three).
    pub fn question(&self) -> Value {
        self.call(
            "AskUserQuestion",
            fixture("claude/pre_tool_use.ask_user_question.json")["tool_input"].take(),
        )
    }

    pub fn plan(&self) -> Value {
        self.call(
            "ExitPlanMode",
            json!({"plan": "# Orders\n\n1. Add the table.\n", "planFilePath": "/plans/a.md"}),
        )
    }

    /// Starts the hook as a person would, by hand.
    pub fn hook(&self, payload: &Value) -> Hook {
        Hook::start(&mut self.command(&["hook"]), payload.to_string().as_bytes())
    }

    pub fn hook_with(&self, flags: &[&str], variables: &[(&str, &str)], payload: &Value) -> Hook {
        Hook::start(
            self.command(&["hook"]).args(flags).envs(variables.iter().copied()),
            payload.to_string().as_bytes(),
        )
    }

    /// The reply to a call with no window: `pass`, `allow`, `ask` or `deny`.
    pub fn outcome(&self, payload: &Value) -> String {
        self.hook_with(&[], &[("HOLDPOINT_WINDOW", "0")], payload).finish().decision().to_owned()
    }

    /// The ids of a call's effects. Without any it is `-` if the hook takes a checkpoint, and `=` if not.
    pub fn classify(&self, payload: &Value) -> Vec<String> {
        self.classify_with(&[], payload)
    }

    pub fn classify_with(&self, variables: &[(&str, &str)], payload: &Value) -> Vec<String> {
        let mut check = self.command(&["check", "--json"]);
        let checked = Hook::start(check.envs(variables.iter().copied()), payload.to_string().as_bytes());
        let effects = checked.finish().0["effects"].as_array().unwrap().clone();
        if !effects.is_empty() {
            return effects.iter().map(|effect| text(&effect["id"])).collect();
        }
        let state = tempfile::tempdir_in(self.root.path()).unwrap();
        let variables = [variables, &[("HOLDPOINT_HOME", state.path().to_str().unwrap())]].concat();
        self.hook_with(&[], &variables, payload).finish();
        vec![if state.path().join("checkpoints.db").exists() { "-" } else { "=" }.to_owned()]
    }

    /// Tells the hook of a call that runs whatever the verdict, as after a Yes. Returns both replies.
    pub fn around(&self, call: &Value, act: impl FnOnce()) -> (Reply, Reply) {
        let before = self.hook_with(&[], &[("HOLDPOINT_WINDOW", "0")], call).finish();
        act();
        let mut after = self.command(&["hook"]);
        // The call may have removed the project.
        after.current_dir(&self.home);
        (before, Hook::start(&mut after, event(call, "PostToolUse").to_string().as_bytes()).finish())
    }

    /// Has a program that the gate cannot read do what `script` does. Returns the id of its entry.
    pub fn accident(&self, script: &str) -> String {
        self.around(&self.bash("./tool"), || drop(self.sh(script)));
        text(&self.list(&["timeline"])[0]["id"])
    }

    /// Runs a shell script in the project. It must touch nothing outside this world.
    pub fn sh(&self, script: &str) -> String {
        let identity = ["AUTHOR", "COMMITTER"]
            .map(|who| [(format!("GIT_{who}_NAME"), "dev"), (format!("GIT_{who}_EMAIL"), "dev@example.com")]);
        succeed(self.program("bash").args(["-ec", script]).envs(identity.concat()))
    }

    /// Starts the hook on a call that is held, and returns it with its request's id.
    pub fn park(&self, payload: &Value) -> (Hook, String) {
        self.parked(|| self.hook(payload))
    }

    pub fn parked<T>(&self, start: impl FnOnce() -> T) -> (T, String) {
        let before: Vec<Value> =
            self.list(&["pending"]).iter().map(|request| request["id"].clone()).collect();
        let started = start();
        let new = || self.list(&["pending"]).into_iter().find(|request| !before.contains(&request["id"]));
        (started, text(&eventually("a new request", new)["id"]))
    }

    /// Waits until exactly `count` requests are pending.
    pub fn pending(&self, count: usize) -> Vec<Value> {
        eventually(&format!("{count} pending"), || {
            Some(self.list(&["pending"])).filter(|list| list.len() == count)
        })
    }

    pub fn show(&self, id: &str) -> Value {
        self.json(&["show", id])
    }

    pub fn daemon_pid(&self) -> Option<u32> {
        let record: Value = serde_json::from_slice(&fs::read(self.state.join("daemon.json")).ok()?).ok()?;
        Some(record["process"]["pid"].as_u64()? as u32)
    }

    /// One request to the daemon's socket: the status, and the body as JSON.
    pub fn api(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let mut stream = UnixStream::connect(self.state.join("daemon.sock")).unwrap();
        // A route that takes no body may answer, and close, before one has been sent.
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let request = format!("{method} {path} HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), serde_json::from_str(body).unwrap_or_default())
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let _ = self.command(&["daemon", "stop"]).current_dir("/").output();
    }
}
