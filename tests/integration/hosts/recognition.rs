//! Which host the hook takes its caller for, and what becomes of an entry that a host has borrowed.

use super::callers::*;
use crate::common::*;
use serde_json::{Value, json};

const NO_WINDOW: (&str, &str) = ("HOLDPOINT_WINDOW", "0");

fn piped(world: &World, flags: &[&str], variables: &[(&str, &str)], input: &str) -> Reply {
    Hook::start(world.command(&["hook"]).args(flags).envs(variables.iter().copied()), input.as_bytes())
        .finish()
}

/// The host under whose name the call is held.
fn held_as(world: &World, flags: &[&str], variables: &[(&str, &str)], payload: &Value) -> String {
    let (_hook, id) = world.parked(|| world.hook_with(flags, variables, payload));
    text(&world.show(&id)["host"])
}

#[test]
fn a_hosts_own_entry_says_who_calls_whatever_the_payload_looks_like() {
    let world = World::new();
    let lookalike =
        json!({"cursor_version": "2.4.0", "tool_call_id": "c", "timestamp": "2026-12-25T10:00:00Z"});
    for caller in callers(&world) {
        let (payload, variables) = (with(&caller.payload, lookalike.clone()), [("DEVIN_PROJECT_DIR", "/")]);
        assert_eq!(held_as(&world, &["--host", caller.host], &variables, &payload), caller.host);
    }
}

#[test]
fn claude_codes_payload_stays_its_own_when_it_gains_the_fields_of_other_hosts() {
    let world = World::new();
    let gained =
        json!({"timestamp": "2026-12-25T10:00:00Z", "tool_call_id": "c", "turn_id": "t", "prompt_id": null});
    let payload = with(&running(&captured(&world, "claude/pre_tool_use.bash"), HELD), gained);
    assert_eq!(held_as(&world, &["--host", "claude"], &[("COPILOT_CLI", "1")], &payload), "claude");

    let moved = with(&payload, json!({"transcript_path": "/elsewhere/a.jsonl", "session_id": "s"}));
    assert_eq!(held_as(&world, &["--host", "claude"], &[("CLAUDE_CODE_SESSION_ID", "s")], &moved), "claude");
}

#[test]
fn a_payload_written_by_hand_is_claude_codes_whatever_else_it_holds() {
    let world = World::new();
    let bare = json!({"tool_name": "Bash", "tool_input": {"command": HELD}, "session_id": "s"});
    let nested = [("CONTINUE_PROJECT_DIR", "/"), ("COPILOT_CLI", "1"), ("CLAUDE_CODE_SESSION_ID", "s")];
    for (extra, variables) in [
        (json!({}), &[][..]),
        (json!({"timestamp": "2026-12-25T10:00:00Z", "model": "m", "conversation_id": "c"}), &[]),
        (json!({"turn_id": "t", "tool_call_id": "c"}), &[]),
        (json!({"turn_id": "t", "model": "m", "prompt_id": "p"}), &[]),
        (json!({}), &nested),
    ] {
        let variables = [variables, &[NO_WINDOW]].concat();
        world.hook_with(&[], &variables, &with(&bare, extra.clone())).finish().assert("ask", "notes");
        assert!(world.list(&["log"]).iter().all(|entry| entry["host"] == "claude"), "{extra}");
    }
}

#[test]
fn input_too_broken_to_read_falls_back_as_the_flags_say_even_beside_a_bad_flag() {
    let world = World::new();
    for bad in [&[][..], &["--bogus"], &["--deadline", "soon"]] {
        let reply = |flags: &[&str]| piped(&world, &[bad, flags].concat(), &[], "{");
        reply(&["--host", "codex", "--event", "PreToolUse"]).assert("deny", "did not run");
        assert_eq!(reply(&["--host=gemini"]).0["decision"], "ask");
        assert_eq!(reply(&["--host", "codex", "--event=PermissionRequest"]).0, Value::Null);
        assert_eq!(reply(&["--host", "gemini", "--event", "AfterTool"]).0, Value::Null);
    }
    let borrowed =
        |variable| piped(&world, &["--host", "claude", "--event", "PreToolUse"], &[(variable, "1")], "{").0;
    assert_eq!(borrowed("CURSOR_VERSION")["permission"], "deny");
    assert_eq!(borrowed("DEVIN_PROJECT_DIR")["decision"], "block");
    assert_eq!(borrowed("GEMINI_SESSION_ID")["decision"], "ask");
}

#[test]
fn a_deadline_that_was_written_for_claude_code_does_not_outlast_another_hosts_timeout() {
    let world = World::with_config("window = '1h'");
    for (host, timeout) in [("cursor", 30), ("copilot", 30), ("vscode", 30), ("gemini", 60), ("codex", 600)] {
        let caller = caller(&world, host);
        let (_hook, id) = world.parked(|| caller.start(&world, &caller.payload));
        let time = |key: &str| text(&world.show(&id)[key]).parse::<jiff::Timestamp>().unwrap().as_second();
        assert!(time("expires_at") - time("created_at") < timeout, "{host}");
    }
    let own = ["--host", "gemini", "--deadline", "86340"];
    let (_hook, id) = world.parked(|| world.hook_with(&own, &[], &caller(&world, "gemini").payload));
    let expires: jiff::Timestamp = text(&world.show(&id)["expires_at"]).parse().unwrap();
    assert!(expires.as_second() - jiff::Timestamp::now().as_second() > 60);
}

#[test]
fn claude_codes_entry_is_silent_only_in_a_session_where_copilots_own_has_run() {
    let world = World::with_config("window = 0");
    let copilot = caller(&world, "copilot");
    let through =
        |host, payload: &Value| world.hook_with(&["--host", host], &copilot.variables, payload).finish();
    let start = with(&copilot.payload, json!({"hook_event_name": "SessionStart"}));
    // Installed, but not loaded by a session that was already open.
    world.ok(&["install", "--host", "copilot"]);
    through("claude", &start);
    through("claude", &copilot.payload).assert("ask", "notes");

    through("copilot", &start);
    assert_eq!(through("claude", &copilot.payload).0, Value::Null);
    through("copilot", &copilot.payload).assert("ask", "notes");
    through("claude", &with(&copilot.payload, json!({"session_id": "another"}))).assert("ask", "notes");
}
