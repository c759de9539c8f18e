//! Notices of agents, and writing to agents and stopping them from Telegram. The tests play Claude Code's events.

use std::fs;

use serde_json::{Value, json};

use super::bot_api::{CHAT, USER};
use super::telegram::paired;
use super::{append_config, outbox};
use crate::common::*;

pub const AT_ONCE: &str = "[channels]\ndelay = '1ms'\n";

fn send(world: &World, session: &str, name: &str, fields: Value) -> Reply {
    let common =
        json!({"session_id": session, "prompt_id": "turn-1", "cwd": world.project, "hook_event_name": name});
    world.hook_at_terminal(&with(&common, fields)).finish()
}

fn start_turn(world: &World, session: &str) -> Reply {
    send(world, session, "UserPromptSubmit", json!({"prompt": "Add the orders table"}))
}

fn end_turn(world: &World, session: &str, words: &str) {
    send(world, session, "Stop", json!({"last_assistant_message": words}));
}

/// A short turn that ends with these words.
pub fn turn(world: &World, session: &str, words: &str) {
    start_turn(world, session);
    end_turn(world, session, words);
}

/// Moves the start of a session's state, and its notice, into the past.
fn backdate(world: &World, session: &str, minutes: i64) {
    let is_it = |path: &std::path::PathBuf| {
        path.extension().is_none() && world.read(path).contains(&format!("\"{session}\""))
    };
    let path = fs::read_dir(world.state.join("sessions"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(is_it)
        .unwrap();
    let since = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(minutes);
    let mut record = with(&serde_json::from_str(&world.read(&path)).unwrap(), json!({"since": since}));
    if let Some(at) = record.pointer_mut("/notice/at") {
        *at = json!(since);
    }
    world.write(&path, record.to_string());
}

pub fn form(world: &World, properties: &Value) -> (Hook, String) {
    let required: Vec<&String> = properties.as_object().unwrap().keys().collect();
    let form = json!({
        "session_id": "one", "prompt_id": "turn-1", "cwd": world.project, "hook_event_name": "Elicitation",
        "mcp_server_name": "shop", "message": "Where to?", "mode": "form",
        "requested_schema": {"type": "object", "properties": properties, "required": required},
    });
    append_config(world, AT_ONCE);
    world.parked(|| world.hook_at_terminal(&form))
}

#[test]
fn a_question_a_failure_and_a_long_turn_are_each_sent_once_and_a_short_turn_is_not() {
    let (world, api) = paired();
    append_config(&world, AT_ONCE);
    world.write(".env", "SHOP_TOKEN=Xk29fjq0Lw8\n");
    world.git(&["checkout", "-b", "fix-Xk29fjq0Lw8"]);
    turn(&world, "short", "Done.");
    turn(&world, "asking", "Shall I use Xk29fjq0Lw8 at <b>a.com?");
    let message = api.see(0, "shop (fix-[masked]): Asks a question");
    assert_has(&message.text, "Shall I use [masked] at <b>a.com?");
    assert!(!message.linkable.contains(".com") && !message.silent, "{message:?}");

    eventually("the outbox", || outbox(&world, "telegram")["agents"]["notified"].get("asking").cloned());
    world.ok(&["daemon", "stop"]);
    start_turn(&world, "failing");
    send(&world, "failing", "StopFailure", json!({"error": "rate_limit"}));
    api.see(1, "Failed: rate limit");
    start_turn(&world, "long");
    backdate(&world, "long", 5);
    end_turn(&world, "long", "All tests pass.");
    assert_has(&api.see(2, "Finished").text, "All tests pass.");
}

#[test]
fn a_notice_waits_for_the_delay_and_neither_a_cleared_nor_an_old_one_is_sent() {
    let (world, api) = paired();
    append_config(&world, "[channels]\ndelay = '1h'\n");
    for session in ["early", "answered", "old", "due"] {
        turn(&world, session, &format!("Is it {session}?"));
    }
    world.ok(&["daemon", "stop"]);
    backdate(&world, "old", 300);
    backdate(&world, "answered", 62);
    backdate(&world, "due", 61);
    start_turn(&world, "answered");
    api.see(0, "Is it due?");
    let _hook = world.park(&world.bash(RISKY));
    api.see(1, RISKY);
}

#[test]
fn a_burst_of_notices_is_one_message() {
    let (world, api) = paired();
    append_config(&world, "[channels]\ndelay = '1h'\n");
    let sessions = ["s1", "s2", "s3", "s4", "s5", "s6", "s7"];
    sessions.iter().for_each(|session| turn(&world, session, "Shall I?"));
    world.ok(&["daemon", "stop"]);
    sessions.iter().for_each(|session| backdate(&world, session, 61));
    start_turn(&world, "another");
    assert_has(&api.see(0, "7 agents finished or need you").text, "and 2 more");
    let _hook = world.park(&world.bash(RISKY));
    api.see(1, RISKY);
}

#[test]
fn turning_agents_off_starts_no_daemon_and_keeps_the_buttons_working() {
    let (world, api) = paired();
    let (hook, _) = world.park(&world.bash(RISKY));
    api.see(0, RISKY);
    append_config(&world, &format!("agents = false\n{AT_ONCE}"));
    turn(&world, "one", "Shall I?");
    api.write_as(USER, CHAT, None, "/agents");
    api.see(1, "agents = false");
    api.tap(0, "Deny");
    assert_eq!(hook.finish().decision(), "deny");
    world.ok(&["daemon", "stop"]);
    let stopped = world.daemon_pid();
    turn(&world, "one", "Shall I?");
    assert_eq!(world.daemon_pid(), stopped);
}

#[test]
fn the_daemon_stays_while_an_agent_runs_and_then_exits() {
    let (world, api) = paired();
    world.configure(&format!("idle = '1s'\n{}", world.read(world.state.join("config.toml"))));
    start_turn(&world, "one");
    let daemon = world.daemon_pid().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(3));
    api.write_as(USER, CHAT, None, "/agents");
    api.see(0, "1 agent");
    send(&world, "one", "SessionEnd", json!({"reason": "other"}));
    eventually("the daemon's exit", || (!is_alive(daemon)).then_some(()));
}

#[test]
fn a_reply_reaches_its_own_agent_once_and_the_answer_comes_back_at_once() {
    let (world, api) = paired();
    append_config(&world, "[channels]\ndelay = '1h'\n");
    start_turn(&world, "other");
    turn(&world, "one", "Which database?");
    api.write_as(USER, CHAT, None, "/agents@shop_bot");
    api.see(0, "1. ❗shop (main): Asks a question");
    api.tap(0, "1");
    api.see(1, "Which database?");
    api.write_as(666, CHAT, Some(1), "Use MySQL");
    api.reply(1, "Use SQLite");
    api.see(2, "Queued. It cannot be woken");

    let daemon = world.daemon_pid().unwrap();
    api.replay_last_update();
    signal(daemon, "KILL");
    eventually("the daemon's exit", || (!is_alive(daemon)).then_some(()));
    assert!(start_turn(&world, "other").0.is_null());
    let heard =
        send(&world, "one", "UserPromptSubmit", json!({"prompt": "<task-notification></task-notification>"}));
    assert_has(
        &text(&heard.output()["additionalContext"]),
        "by telegram. It approves no tool call.\nUse SQLite",
    );
    api.see(2, "Delivered.");
    end_turn(&world, "one", "SQLite it is.");
    api.see(3, "SQLite it is.");

    api.reply(0, "To whom?");
    api.see(4, "This changed nothing");
    api.write_as(USER, CHAT, None, "Carry on");
    api.see(5, "/agents");
    assert_eq!(world.json(&["agents", "one"])["messages"].as_array().unwrap().len(), 1);
    assert_eq!(world.json(&["agents", "other"])["messages"], json!([]));
}

#[test]
fn a_reply_to_a_closed_request_is_a_message_and_its_sender_learns_that_it_was_not_delivered() {
    let (world, api) = paired();
    start_turn(&world, "session-1");
    let (hook, _) = world.park(&world.bash(RISKY));
    api.tap(0, "Deny");
    hook.finish();
    api.reply(0, "Stash it first");
    api.see(1, "Queued. It hears at its next call.");
    send(&world, "session-1", "SessionEnd", json!({"reason": "clear"}));
    api.see(1, "Not delivered. The session ended first.");
    api.reply(1, "Hello?");
    api.see(2, "has ended, so the message was not sent");
}

#[test]
fn stop_ends_the_turn_that_was_shown_and_no_later_one() {
    let (world, api) = paired();
    start_turn(&world, "one");
    api.write_as(USER, CHAT, None, "/agents");
    api.tap(0, "1");
    let stop = api.see(1, "Working").data("Stop").to_owned();
    assert_has(&api.tap_as(666, CHAT, &stop), "Only the person who paired");
    assert_has(&api.tap_as(USER, CHAT, &stop), "It will stop");
    assert_eq!(world.json(&["agents", "one"])["status"], "Stopping");
    end_turn(&world, "one", "Stopped.");
    start_turn(&world, "one");
    assert_has(&api.tap_as(USER, CHAT, &stop), "that turn is over");
    assert_eq!(world.json(&["agents", "one"])["status"], "Working");
}

#[test]
fn the_list_of_200_agents_fits_a_message_with_those_that_need_a_person_first() {
    let (world, api) = paired();
    append_config(&world, "[channels]\ndelay = '1h'\n");
    for number in 0..199 {
        let id = format!("s{number}");
        let record = json!({"id": id, "host": "claude", "activity": "working", "since": jiff::Timestamp::now(),
                            "project_root": format!("/{}", "p".repeat(200)), "task": "&😀".repeat(150)});
        let name = format!("{:x}", <sha2::Sha256 as sha2::Digest>::digest(&id));
        world.write(world.state.join("sessions").join(name), record.to_string());
    }
    turn(&world, "one", "Shall I?");
    api.write_as(USER, CHAT, None, "/agents");
    let list = api.see(0, "200 agents\n1. ❗shop (main): Asks a question");
    assert_has(&list.text, "and 185 more");
}

#[test]
fn a_wrong_answer_to_a_form_is_refused_at_once_and_can_be_given_again() {
    let (world, api) = paired();
    let (hook, _) =
        form(&world, &json!({"replicas": {"type": "integer", "maximum": 5}, "now": {"type": "boolean"}}));
    api.see(0, "Reply to this message with your answer.");
    api.reply(0, "9");
    api.see(1, "at most 5");
    api.reply(0, "2");
    api.tap(0, "○ Yes");
    assert_eq!(hook.finish().output()["content"], json!({"replicas": 2, "now": true}));
}

#[test]
fn another_machines_request_and_notice_reach_the_phone_and_the_answers_go_back() {
    let (world, api) = paired();
    append_config(&world, AT_ONCE);
    let devbox = hub::joined(&text(&world.json(&["machines", "add", "devbox"])["code"]));
    start_turn(&devbox, "session-1");
    let (hook, _) = devbox.park(&devbox.bash(RISKY));
    assert_has(&api.see(0, RISKY).text, "devbox");
    api.tap(0, "Approve once");
    assert_eq!(hook.finish().decision(), "allow");

    end_turn(&devbox, "session-1", "Shall I push?");
    assert_has(&api.see(1, "Shall I push?").text, "devbox");
    api.reply(1, "Not yet");
    api.see(2, "Queued.");
    let heard = start_turn(&devbox, "session-1");
    assert_has(&text(&heard.output()["additionalContext"]), "Not yet");
}
