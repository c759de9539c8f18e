//! What following agents costs, and how fast a message arrives.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::common::*;
use crate::timing::{Run, captured, compare, median};
use crate::{READ_ONLY, daemon_figure, world};

pub fn following() {
    let (plain, busy) = (world(), world());
    let call = captured(&busy, &busy.bash(READ_ONLY));
    let sessions = (1..200).map(|n| json!(format!("session-{n:03}"))).chain([call["session_id"].clone()]);
    for session in sessions {
        let prompt =
            json!({"session_id": session, "hook_event_name": "UserPromptSubmit", "prompt": "Add the table"});
        busy.hook(&with(&call, prompt)).finish();
    }
    assert_eq!(busy.list(&["agents"]).len(), 200);
    let alone = Run::hook(
        "read-only call, no agent known",
        &plain,
        &captured(&plain, &plain.bash(READ_ONLY)),
        "pass",
    );
    compare(1000, vec![alone, Run::hook("read-only call, one of 200 agents", &busy, &call, "pass")]);
    compare(50, vec![Run::new("holdpoint agents, with 200", busy.command(&["agents"]), &Value::Null)]);

    // Its spare threads end ten seconds after their last work.
    thread::sleep(Duration::from_secs(12));
    let switches = || daemon_figure(&busy, "voluntary_ctxt_switches:", true);
    let before = switches();
    thread::sleep(Duration::from_secs(10));
    println!("daemon, with 200 agents and no viewer: {} wake-ups in 10 s", switches() - before);
}

/// From the start of `holdpoint tell` until the scripted model has the text, with the real Claude Code.
pub fn waking() {
    let world = world();
    world.ok(&["install", "--host", "claude"]);
    let _terminal = claude::interactive(&world, &[], &[]);
    let trip = |round| {
        let is_idle = |agent: &Value| agent["status"] == "Finished";
        let agent = eventually("an idle agent", || world.list(&["agents"]).into_iter().find(is_idle));
        thread::sleep(Duration::from_secs(1));
        let (words, started) = (format!("Message number {round}."), Instant::now());
        let mut tell = world.command(&["tell", &text(&agent["session"]), &words]);
        let tell = Hook::of(tell.stdout(std::process::Stdio::piped()).spawn().unwrap());
        while !world.read(world.home.join("drive-results.json")).contains(&words) {
            assert!(started.elapsed() < Duration::from_secs(30), "the message did not arrive");
            thread::sleep(Duration::from_millis(5));
        }
        let taken = started.elapsed();
        tell.wait();
        taken
    };
    let times: Vec<Duration> = (0..20).map(trip).collect();
    let longest = times.iter().max().unwrap().as_millis();
    println!("tell to the model's request: {:.0} ms, and {longest} ms at most", median(times));
}
