//! The ways of waiting: blocking, mirroring the host's dialog, and deferring.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::common::*;

/// Takes a call up to its dialog, and returns the PermissionRequest hook and the request's id.
fn mirrored(world: &World, call: &Value) -> (Hook, String) {
    world.hook_at_terminal(call).finish();
    world.mirror(call)
}

fn report(world: &World, payload: &Value) -> Reply {
    world.hook_at_terminal(payload).finish()
}

fn standing(world: &World, id: &str) -> [Value; 3] {
    let mut request = world.show(id);
    ["status", "decided_by", "delivery"].map(|field| request[field].take())
}

/// Follows the events, as an open inbox does.
fn open_inbox(world: &World) -> UnixStream {
    world.park(&world.plan());
    let mut stream = UnixStream::connect(world.state.join("daemon.sock")).unwrap();
    stream.write_all(b"GET /v1/events HTTP/1.0\r\n\r\n").unwrap();
    stream.read_exact(&mut [0]).unwrap();
    stream
}

#[test]
fn at_the_desk_the_dialog_is_shown_at_once_with_the_effects() {
    let world = World::new();
    report(&world, &world.bash(RISKY)).assert("ask", "src/main.rs");
    assert_eq!(report(&world, &world.question()).decision(), "pass");
    assert_eq!(report(&world, &world.plan()).decision(), "pass");
    assert_eq!(world.daemon_pid(), None);
}

#[test]
fn a_remote_approval_is_sent_until_the_host_confirms_it() {
    let world = World::new();
    let call = world.bash(RISKY);
    let (hook, id) = mirrored(&world, &call);
    assert_eq!(world.show(&id)["expires_at"], Value::Null);
    assert_has(&world.ok(&["approve", &id]), "Sent to the agent");
    let output = json!({"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}});
    assert_eq!(hook.finish().0, json!({"hookSpecificOutput": output}));
    assert_eq!(standing(&world, &id), ["approved", "cli", "sent"]);
    report(&world, &event(&call, "PostToolUse"));
    report(&world, &event(&call, "PostToolBatch"));
    assert_eq!(standing(&world, &id), ["approved", "cli", "confirmed"]);
    assert_eq!(world.list(&["log"]).len(), 1);
}

#[test]
fn each_closing_event_ends_the_request_as_it_really_ended() {
    let world = World::new();
    for (name, reason, status, by) in [
        ("PostToolUse", "", "approved", json!("terminal")),
        ("PostToolUseFailure", "", "approved", json!("terminal")),
        ("PostToolBatch", "", "denied", json!("terminal")),
        ("Interrupt", "permission_denied", "denied", json!("terminal")),
        ("Interrupt", "stop", "withdrawn", Value::Null),
        ("SessionEnd", "other", "withdrawn", Value::Null),
    ] {
        let call = world.bash(RISKY);
        let (hook, id) = mirrored(&world, &call);
        report(&world, &event(&call, "Stop"));
        assert_eq!(world.show(&id)["status"], "pending");
        report(&world, &with(&event(&call, name), json!({"reason": reason})));
        assert_eq!(hook.finish().decision(), "pass");
        assert_eq!(standing(&world, &id), [json!(status), by, Value::Null], "{name}");
    }
}

#[test]
fn a_remote_denial_that_came_too_late_is_recorded_as_overtaken() {
    let world = World::new();
    let call = world.bash(RISKY);
    let (hook, id) = mirrored(&world, &call);
    world.ok(&["deny", &id]);
    assert_eq!(hook.finish().output()["decision"].get("interrupt"), None);
    report(&world, &event(&call, "PostToolUse"));
    assert_eq!(standing(&world, &id), ["approved", "terminal", "overtaken"]);
    assert_eq!(world.list(&["log"])[0]["decided_by"], "terminal");
}

#[test]
fn answers_given_in_the_terminal_are_recorded() {
    let world = World::new();
    let input = fixture("claude/post_tool_use.ask_user_question.json")["tool_input"].take();
    let call = world.call("AskUserQuestion", json!({"questions": input["questions"]}));
    let (_hook, id) = mirrored(&world, &call);
    report(&world, &with(&event(&call, "PostToolUse"), json!({"tool_input": input})));
    assert_eq!(world.show(&id)["decision"]["answers"][0]["labels"], json!(["Lint, strict", "Tests"]));
}

#[test]
fn a_note_on_a_choice_is_confirmed_and_typed_text_is_no_choice() {
    const DATABASE: &str = "Which database should the shop use?";
    let world = World::new();
    let call = world.question();
    let (hook, id) = mirrored(&world, &call);
    let answers =
        json!({DATABASE: {"labels": "SQLite", "text": "For now"}, "Which checks should run?": "Docs"});
    world.ok(&["answer", &id, "--answers", &answers.to_string()]);
    let input = hook.finish().output()["decision"]["updatedInput"].clone();
    report(&world, &with(&event(&call, "PostToolUse"), json!({"tool_input": input})));
    assert_eq!(standing(&world, &id), ["answered", "cli", "confirmed"]);

    let mut call = world.question();
    let (_hook, id) = mirrored(&world, &call);
    call["tool_input"]["answers"] = json!({DATABASE: "SQLite, or else MySQL"});
    report(&world, &event(&call, "PostToolUse"));
    let typed = json!({"question": DATABASE, "labels": [], "text": "SQLite, or else MySQL"});
    assert_eq!(world.show(&id)["decision"]["answers"][0], typed);
}

#[test]
fn the_terminals_answer_is_logged_and_counted_however_the_call_came_to_it() {
    let handed_back = |world: &World, call: &Value| {
        let (hook, id) = mirrored(world, call);
        world.ok(&["release", &id]);
        hook.finish();
    };
    let handed_back_before_the_dialog = |world: &World, call: &Value| {
        let (hook, id) = world.parked(|| world.hook_with(&[], &[ATTENDED], call));
        world.ok(&["release", &id]);
        hook.finish().assert("ask", "handed this back");
    };
    let expired = |world: &World, call: &Value| {
        let reply = world.hook_with(&[], &[ATTENDED, ("HOLDPOINT_WINDOW", "1")], call).finish();
        reply.assert("ask", "nobody decided");
    };
    let unwatched = |world: &World, call: &Value| {
        report(world, call).assert("ask", "src/main.rs");
        report(world, &event(call, "PermissionRequest"));
    };
    type ReachDialog = fn(&World, &Value);
    let ways: [(ReachDialog, _); 4] = [
        (handed_back, None),
        (handed_back_before_the_dialog, None),
        (expired, None),
        (unwatched, Some("a1")),
    ];
    for (reach_dialog, agent) in ways {
        let world = World::new();
        for ending in ["PostToolUse", "PostToolBatch"] {
            let call = with(&world.bash(RISKY), json!({"agent_id": agent}));
            reach_dialog(&world, &call);
            report(&world, &event(&call, ending));
        }
        let said = |entry: &Value| json!([entry["outcome"], entry["decided_by"], entry["ran"]]);
        assert_eq!(
            world.list(&["log"]).iter().map(said).collect::<Vec<_>>(),
            [json!(["approved", "terminal", true]), json!(["denied", "terminal", false])]
        );
        assert_eq!(world.json(&["log", "--summary"])["outcomes"], json!({"approved": 1, "denied": 1}));
    }
}

#[test]
fn only_a_call_with_a_prompt_can_be_handed_back_and_a_headless_refusal_is_nobodys_no() {
    let world = World::new();
    let (_hook, id) = mirrored(&world, &world.bash(RISKY));
    assert_eq!(world.show(&id)["can_hand_back"], true);
    assert_has(&world.ok(&["show", &id]), "holdpoint release");

    let call = world.bash(RISKY);
    let codex = with(&call, json!({"prompt_id": null, "turn_id": "t1", "session_id": "other"}));
    for (flags, variables, call) in [(&["--host", "codex"][..], &[][..], &codex), (&[], &[HEADLESS], &call)] {
        let (hook, id) = world.parked(|| world.hook_with(flags, variables, call));
        assert_eq!(world.show(&id)["can_hand_back"], false);
        assert!(!world.ok(&["show", &id]).contains("holdpoint release"));
        assert_has(&world.ok(&["release", &id]), "cannot prompt you, so the call does not run");
        assert_has(hook.finish().reason(), "did not run");
        world.hook_with(flags, variables, &event(call, "PostToolBatch")).finish();
        assert_eq!(standing(&world, &id)[..2], ["released", "cli"]);
    }
}

#[test]
fn a_note_with_a_hand_back_reaches_the_model_after_a_yes_or_a_no() {
    let world = World::new();
    for ending in ["PostToolUse", "PostToolBatch"] {
        let call = world.bash(RISKY);
        let (hook, id) = mirrored(&world, &call);
        world.ok(&["release", &id, "--note", "Stash it first"]);
        assert_eq!(hook.finish().decision(), "pass");
        assert_has(
            &text(&report(&world, &event(&call, ending)).output()["additionalContext"]),
            "Stash it first",
        );
    }
    let (hook, id) = world.parked(|| world.hook_with(&[], &[HEADLESS], &world.bash(RISKY)));
    world.ok(&["release", &id, "--note", "Stash it first"]);
    hook.finish().assert("ask", "Stash it first");
}

#[test]
fn the_model_hears_of_a_mirrored_edit_once_it_has_run() {
    let world = World::new();
    let call = world.bash("rm -rf notes");
    let (hook, id) = mirrored(&world, &call);
    world.ok(&["approve", &id, "--command", "ls notes"]);
    let edited = hook.finish().output()["decision"]["updatedInput"].clone();
    let told = report(&world, &with(&event(&call, "PostToolUse"), json!({"tool_input": edited})));
    assert_has(&text(&told.output()["additionalContext"]), "What ran: ls notes");
}

#[test]
fn a_prompt_of_the_hosts_own_is_mirrored_and_closed_by_its_input() {
    let world = World::new();
    let call = world.bash("touch stamp");
    let (_hook, id) = mirrored(&world, &call);
    report(&world, &event(&world.bash("touch other"), "PostToolUse"));
    assert_eq!(world.show(&id)["status"], "pending");
    report(&world, &event(&call, "PostToolUse"));
    assert_eq!(world.show(&id)["decided_by"], "terminal");
}

#[test]
fn a_subagent_waits_only_while_someone_is_watching() {
    let world = World::new();
    let of_subagent = |command| with(&world.bash(command), json!({"agent_id": "a1"}));
    let (call, prompt) = (of_subagent(RISKY), event(&of_subagent("touch stamp"), "PermissionRequest"));
    report(&world, &call).assert("ask", "src/main.rs");
    assert_eq!(report(&world, &prompt).decision(), "pass");

    let _inbox = open_inbox(&world);
    assert_eq!(report(&world, &event(&call, "PermissionRequest")).decision(), "pass");
    for payload in [of_subagent(RISKY), prompt] {
        let (hook, id) = world.parked(|| world.hook_at_terminal(&payload));
        assert!(world.show(&id)["expires_at"].is_string());
        world.ok(&["approve", &id]);
        assert_eq!(hook.finish().decision(), "allow");
    }
}

#[test]
fn nobody_is_asked_twice() {
    let world = World::new();
    let by_hand = |payload: &Value| world.hook_with(&[], &[ATTENDED], payload);
    let call = world.bash(RISKY);
    let (hook, id) = world.parked(|| by_hand(&call));
    world.ok(&["release", &id]);
    hook.finish();
    assert_eq!(by_hand(&event(&call, "PermissionRequest")).finish().decision(), "pass");

    let call = world.bash(RISKY);
    let (hook, id) = world.parked(|| by_hand(&call));
    world.ok(&["approve", &id]);
    hook.finish();
    assert_eq!(by_hand(&event(&call, "PermissionRequest")).finish().decision(), "allow");
    // The approval is used up, so a further prompt waits for a person again.
    world.parked(|| by_hand(&event(&call, "PermissionRequest")));
}

#[test]
fn where_no_dialog_would_come_the_installed_hook_waits_itself() {
    let world = World::new();
    for (variable, mode) in [(HEADLESS, "bypassPermissions"), (ATTENDED, "dontAsk")] {
        let call = with(&world.bash(RISKY), json!({"permission_mode": mode}));
        let (hook, id) = world.parked(|| world.hook_with(&["--mirror"], &[variable], &call));
        world.ok(&["approve", &id]);
        assert_eq!(hook.finish().decision(), "allow");
    }
}

#[test]
fn a_skills_command_is_held_and_never_runs_unedited() {
    let world = World::new();
    let (hook, id) = world.park(&event(&world.bash(RISKY), "PreSkillShellCommand"));
    world.ok(&["approve", &id, "--command", "git status"]);
    let reply = hook.finish();
    reply.assert("deny", "git status");
    assert_eq!(reply.output()["hookEventName"], "PreSkillShellCommand");
}

#[test]
fn a_deferred_request_outlives_its_hook_session_and_daemon_and_is_collected_once() {
    let world = World::with_config("window = 1\non_timeout = 'defer'");
    let call = world.bash(RISKY);
    let headless = |payload: &Value| world.hook_with(&["--mirror"], &[HEADLESS], payload).finish();
    assert_eq!(headless(&call).decision(), "defer");
    headless(&event(&call, "SessionEnd"));
    world.ok(&["daemon", "stop"]);
    let id = text(&world.pending(1)[0]["id"]);

    let resumed = with(&call, json!({"prompt_id": null}));
    assert_eq!(headless(&resumed).decision(), "defer");
    assert_eq!(world.pending(1)[0]["id"], id.as_str());
    world.ok(&["approve", &id]);
    assert_eq!(headless(&resumed).decision(), "allow");
    assert_eq!(headless(&resumed).decision(), "defer");
}

#[test]
fn defer_is_never_printed_where_the_host_would_run_the_call() {
    let world = World::with_config("window = 1\non_timeout = 'defer'");
    let subagent = with(&world.bash(RISKY), json!({"agent_id": "a1"}));
    let hooks = [
        world.hook(&world.bash(RISKY)),
        world.hook_with(&[], &[ATTENDED], &world.bash(RISKY)),
        world.hook_with(&[], &[HEADLESS], &subagent),
    ];
    hooks.into_iter().for_each(|hook| hook.finish().assert("ask", "nobody decided"));
}
