//! The channels: ntfy against its real server, the others against stand-ins on loopback.

#[path = "../common/mod.rs"]
mod common;

mod bot_api;
mod desktop;
mod ntfy;
mod server;
mod setup;
mod telegram;
mod webhook;

use std::io::Write;
use std::process::{Child, Stdio};

use common::{World, eventually, signal};

const RESET: &str = "git reset --hard";

/// Starts a verb with `input` on its stdin.
fn start(world: &World, args: &[&str], input: &str) -> Child {
    let mut command = world.command(args);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child
}

/// Runs a verb with `input` on its stdin, and returns its exit code and all that it printed.
fn feed(world: &World, args: &[&str], input: &str) -> (i32, String) {
    let output = start(world, args, input).wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn append_config(world: &World, text: &str) {
    world.configure(&(world.read(world.state.join("config.toml")) + text));
}

/// Waits until the line of `doctor` about `channel` has `words`, and returns it.
fn doctor_says(world: &World, channel: &str, words: &str) -> String {
    eventually(&format!("doctor to say {words:?}"), || {
        let report = String::from_utf8(world.command(&["doctor"]).output().unwrap().stdout).unwrap();
        let is_it = |line: &&str| line.split_whitespace().nth(1) == Some(channel) && line.contains(words);
        report.lines().find(is_it).map(str::to_owned)
    })
}

fn outbox(world: &World, channel: &str) -> serde_json::Value {
    serde_json::from_str(&world.read(world.state.join("channels").join(channel).join("outbox.json"))).unwrap()
}

/// Kills the daemon once it knows that the request's message is out. A waiting hook starts another.
fn kill_daemon_after_sending(world: &World, channel: &str, id: &str) {
    eventually("the outbox", || outbox(world, channel)["posts"][id]["sent"].is_string().then_some(()));
    let pid = world.daemon_pid().unwrap();
    signal(pid, "KILL");
    eventually("a new daemon", || world.daemon_pid().filter(|new| *new != pid));
}
