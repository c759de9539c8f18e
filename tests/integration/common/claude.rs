//! The real Claude Code, driven by a scripted model on loopback.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::tmux::Tmux;
use super::*;

pub const DRIVER: &str = "drivers/drive_claude.py";
pub const CLAUDE: &str = "node_modules/.bin/claude";

pub fn installed(config: &str) -> World {
    let world = World::with_config(config);
    world.ok(&["install", "--host", "claude"]);
    world
}

pub fn bash(command: &str) -> Value {
    json!({"name": "Bash", "input": {"command": command}})
}

pub fn driver(world: &World, calls: &[Value]) -> Command {
    let mut driver = world.program("python3");
    let own_copy = |file: PathBuf| {
        Some(world.root.path().join(file.file_name().unwrap())).filter(|copy| copy.exists()).unwrap_or(file)
    };
    driver.arg(own_copy(test_file(DRIVER))).arg("--claude").arg(own_copy(fetched(CLAUDE)));
    driver
        .arg("--home")
        .arg(&world.home)
        .arg("--cwd")
        .arg(&world.project)
        .args(["--calls", &json!(calls).to_string()]);
    driver
        .args(["--env", &format!("HOLDPOINT_HOME={}", world.state.display())])
        .env("TMUX_TMPDIR", world.root.path());
    driver
}

/// `claude -p`, which would run any command if the hook let it.
pub fn headless(world: &World, calls: &[Value], options: &[&str], client_options: &[&str]) -> Child {
    let mut driver = driver(world, calls);
    driver
        .args(["--timeout", "120"])
        .args(options)
        .args(["--", "--allowedTools", "Bash"])
        .args(client_options);
    driver.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The tool results that the model read.
pub fn results(driver: Child) -> Vec<Value> {
    let output = driver.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

pub fn interactive<'a>(world: &'a World, calls: &[Value], options: &[&str]) -> Tmux<'a> {
    let (mut driver, terminal) = (driver(world, calls), Tmux::new(world));
    // It returns at once, with an exit code that says the script has not ended.
    let output = driver.args(["--tmux", &terminal.socket, "--timeout", "0"]).args(options).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    terminal
}

/// The tool results of an interactive session, once its script has ended.
pub fn interactive_results(world: &World) -> Vec<Value> {
    let state =
        || serde_json::from_slice::<Value>(&fs::read(world.home.join("drive-results.json")).ok()?).ok();
    eventually("the script's end", || state().filter(|state| state["done"] == true))["results"]
        .as_array()
        .unwrap()
        .clone()
}

/// A dialog ignores keys for a moment after it opens.
pub fn answer_dialog(terminal: &Tmux, key: &str) {
    terminal.see("Do you want to proceed?");
    thread::sleep(Duration::from_millis(1500));
    terminal.press(&[key]);
}

/// Decides the one request that is, or comes to be, pending.
pub fn decide(world: &World, decision: &[&str]) -> String {
    let id = text(&world.pending(1)[0]["id"]);
    world.ok(&[decision, &[&id]].concat());
    id
}
