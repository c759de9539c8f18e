//! The channels: ntfy against its real server, the others against stand-ins on loopback.

mod agents;
mod bot_api;
mod desktop;
mod failures;
mod http_server;
mod ntfy;
mod pacing;
mod setup;
mod telegram;
mod webhook;

use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::common::{Hook, RISKY, World, assert_has, eventually, signal, with};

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
        let report = world.doctor();
        let is_it = |line: &&str| line.split_whitespace().nth(1) == Some(channel) && line.contains(words);
        report.lines().find(is_it).map(str::to_owned)
    })
}

fn outbox(world: &World, channel: &str) -> Value {
    serde_json::from_str(&world.read(world.state.join("channels").join(channel).join("outbox.json"))).unwrap()
}

/// Kills the daemon once it knows that the request's message is out. A waiting hook starts another.
fn kill_daemon_after_sending(world: &World, channel: &str, id: &str) {
    eventually("the outbox", || outbox(world, channel)["posts"][id]["sent"].is_string().then_some(()));
    let pid = world.daemon_pid().unwrap();
    signal(pid, "KILL");
    eventually("a new daemon", || world.daemon_pid().filter(|new| *new != pid));
}

/// A subagent's call with a description, a task and a branch, each of which has a secret in it.
fn call_with_context(world: &World) -> Value {
    world.write(".env", "SHOP_TOKEN=Xk29fjq0Lw8\n");
    world.git(&["checkout", "-b", "fix-Xk29fjq0Lw8"]);
    world.submit_prompt("Fix the login with Xk29fjq0Lw8");
    let call = world.call("Bash", json!({"command": RISKY, "description": "Tidy a.com\nXk29fjq0Lw8"}));
    with(&call, json!({"agent_id": "a1", "agent_type": "b.com-Xk29fjq0Lw8"}))
}

#[track_caller]
fn assert_has_context(shown: &str) {
    for part in [
        "shop (fix-[masked])",
        "The agent says: “Tidy a.com ⏎ [masked]”",
        "Its task: Fix the login with [masked]",
        "subagent b.com-[masked]",
        "src/main.rs",
    ] {
        assert_has(shown, part);
    }
    assert!(!shown.contains("Xk29") && shown.matches("Discard").count() == 1, "{shown}");
}

/// Parks a plan as its dialog does, which is when the next mode can be chosen, and has the phone told at once.
fn mirror_plan(world: &World) -> (Hook, String) {
    if !world.read(world.state.join("config.toml")).contains("delay") {
        append_config(world, "[channels]\ndelay = '1ms'\n");
    }
    world.mirror(&world.plan())
}
