//! The generic host's contract, as docs/generic-host.md gives it. The tests are the caller.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::scripted::{break_daemon, decide, hidden_call};
use crate::common::*;

const FLAGS: [&str; 2] = ["--host", "generic"];

fn payload(world: &World, event: &str, fields: Value) -> Value {
    with(&json!({"version": 1, "event": event, "session": "session-1", "cwd": world.project}), fields)
}

fn start(world: &World, event: &str, fields: Value) -> Hook {
    world.hook_with(&FLAGS, &[], &payload(world, event, fields))
}

fn send(world: &World, event: &str, fields: Value) -> Value {
    start(world, event, fields).finish().0
}

fn call(kind: &str, input: Value) -> Value {
    json!({"id": "call-1", "kind": kind, "input": input})
}

fn shell(command: &str) -> Value {
    call("shell", json!({"command": command}))
}

fn question() -> Value {
    let checks = json!({"question": "Which checks?", "options": ["Tests", "Docs"], "multiple": true});
    call("question", json!({"questions": [checks, {"question": "Why?"}]}))
}

fn pass() -> Value {
    json!({"version": 1, "decision": "pass"})
}

#[track_caller]
fn assert_reply(reply: &Value, decision: &str, reason_has: &str) {
    assert_eq!([&reply["version"], &reply["decision"]], [&json!(1), &json!(decision)], "{reply}");
    assert_has(&text(&reply["reason"]), reason_has);
}

#[test]
fn the_manuals_example_holds_edits_denies_and_undoes() {
    let world = World::new();
    let page = include_str!("../../../docs/generic-host.md");
    world.write("../agent.py", page.split("```python\n").nth(1).unwrap().split("```").next().unwrap());
    let binary = world.home.join("bin/holdpoint");
    fs::create_dir(world.home.join("bin")).unwrap();
    std::os::unix::fs::symlink(BINARY, &binary).unwrap();
    let run = |command: &str| {
        let path = format!("{}/bin:/usr/bin:/bin", world.home.display());
        let mut agent = world.program("python3");
        Hook::of(
            agent.args(["../agent.py", command]).env("PATH", path).stdout(Stdio::piped()).spawn().unwrap(),
        )
    };
    let decided = |decision: &[&str]| {
        let agent = run("rm -r notes");
        (decide(&world, decision), agent.wait())
    };
    assert_has(&decided(&["deny", "--reason", "Those are mine"]).1, "Those are mine");
    assert_has(
        &decided(&["approve", "--command", "cat notes/todo.md"]).1,
        "- ship\nThe user edited your command",
    );
    let (id, _) = decided(&["approve"]);
    assert!(!world.project.join("notes").exists());
    world.ok(&["undo", &id]);

    world.write("tidy.pl", "unlink glob 'notes/*';\n");
    assert_has(&run("perl tidy.pl").wait(), "notes/todo.md");
    world.ok(&["undo", "--last"]);
    assert_has(&run(hidden_call(&world, "grants add --program rm")).wait(), "an agent that holdpoint guards");
    fs::remove_file(binary).unwrap();
    assert_has(&run("rm -r notes").wait(), "could not be run");
    assert_eq!(world.read("notes/todo.md"), "- ship\n");
}

#[test]
fn each_kind_of_call_is_judged_as_what_it_does() {
    let denied = [
        "Bash(make *)",
        "Read(notes/**)",
        "Edit(notes/**)",
        "WebFetch(domain:example.com)",
        "mcp__shop",
        "deploy",
    ];
    let world = World::with_config(
        &denied.map(|rule| format!("[[rule]]\nmatch = '{rule}'\naction = 'deny'\n")).concat(),
    );
    let file = "notes/todo.md";
    let secret = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    for (call, decision) in [
        (shell("make clean"), "deny"),
        (shell("ls"), "pass"),
        (call("powershell", json!({"command": "Remove-Item -Recurse notes"})), "deny"),
        (call("read", json!({"path": file})), "deny"),
        (call("read", json!({"path": "README.md"})), "pass"),
        (call("search", json!({"path": file})), "deny"),
        (call("search", json!({"path": "src", "names_only": true})), "pass"),
        (call("write", json!({"path": file, "content": ""})), "deny"),
        (call("edit", json!({"path": file, "edits": [{"old": "ship", "new": "rest"}]})), "deny"),
        (call("move", json!({"path": "README.md", "to": file})), "deny"),
        (call("delete", json!({"path": file})), "deny"),
        (
            call(
                "patch",
                json!({"patch": format!("*** Begin Patch\n*** Delete File: {file}\n*** End Patch")}),
            ),
            "deny",
        ),
        (call("fetch", json!({"url": "https://example.com/a"})), "deny"),
        (call("web_search", json!({"query": "rust"})), "pass"),
        (call("web_search", json!({"query": secret})), "ask"),
        (with(&call("mcp", json!({})), json!({"server": "shop", "tool": "ship"})), "deny"),
        (with(&call("other", json!({})), json!({"tool": "deploy"})), "deny"),
        (call("other", json!({})), "pass"),
        (call("internal", json!({})), "pass"),
    ] {
        let payload = payload(&world, "call", json!({"call": call, "can_ask": true}));
        let reply = world.hook_with(&FLAGS, &[("HOLDPOINT_WINDOW", "0")], &payload).finish().0;
        assert_eq!(reply["decision"], decision, "{call}: {reply}");
        assert!(!reply.to_string().contains("holdpoint failed"), "{reply}");
    }
}

#[test]
fn the_payloads_captured_from_the_plugins_are_read() {
    let world = World::with_config("window = 0\nquestion_window = 0");
    for host in ["opencode", "pi"] {
        let captured = fixture(&format!("{host}/session.json"));
        for payload in captured.as_array().unwrap() {
            let here = json!({"cwd": world.project, "workspace": world.project, "pid": null});
            let reply = world.hook_with(&["--host", host], &[], &with(payload, here)).finish().0;
            assert!(
                reply["decision"].is_string() && !reply.to_string().contains("failed"),
                "{payload}: {reply}"
            );
        }
        assert!(
            world.list(&["agents"]).iter().any(|agent| agent["host"] == host && agent["state"] == "ended")
        );
    }
}

#[test]
fn a_bad_payload_gets_the_fallback_with_its_cause() {
    let world = World::new();
    let good = payload(&world, "call", json!({"call": shell("ls")}));
    assert_eq!(world.hook_with(&FLAGS, &[], &with(&good, json!({"unknown": 1}))).finish().0, pass());
    for (fault, cause) in [
        (json!({"version": null}), "`version` is missing"),
        (json!({"version": 2}), "`version` is 2, and this holdpoint reads only 1"),
        (json!({"version": 2, "event": "turn_end"}), "`version` is 2"),
        (json!({"event": "cal"}), "choose from call, dialog"),
        (json!({"session": ""}), "`session` is empty"),
        (json!({"cwd": "shop"}), "`cwd` is not an absolute path"),
        (json!({"pid": "12"}), "`pid` is not a process id"),
        (json!({"call": null}), "in `call`: it is missing"),
        (json!({"call": {"kind": "shell", "command": "ls"}}), "`input` is missing"),
        (json!({"call": call("bash", json!({}))}), "choose from shell"),
        (json!({"call": call("shell", json!({"command": ["ls"]}))}), "`command` is not a string"),
        (json!({"call": call("edit", json!({"path": "a", "edits": []}))}), "`edits` is empty"),
    ] {
        for (can_ask, decision) in [(true, "ask"), (false, "deny")] {
            let payload = with(&with(&good, json!({"can_ask": can_ask})), fault.clone());
            assert_reply(&world.hook_with(&FLAGS, &[], &payload).finish().0, decision, cause);
        }
    }
    let raw = |flags: &[&str], input: &str| {
        Hook::start(world.command(&["hook"]).args(FLAGS).args(flags), input.as_bytes()).finish().0
    };
    assert_reply(&raw(&[], "{"), "deny", "not valid JSON");
    assert_reply(&raw(&[], ""), "deny", "empty");
    assert_reply(&raw(&["--deadline", "soon"], &good.to_string()), "deny", "bad usage");
    assert_reply(
        &send(&world, "call_end", json!({"call": shell("ls"), "outcome": "ok"})),
        "pass",
        "choose from ran",
    );
}

#[test]
fn what_nobody_decides_is_asked_only_where_the_caller_can_ask() {
    let world = World::with_config("window = 1");
    let held = |fields: Value| send(&world, "call", with(&fields, json!({"call": shell("rm -r notes")})));
    assert_reply(&held(json!({"can_ask": true})), "ask", "nobody decided");
    assert_reply(&held(json!({})), "deny", "nobody decided");
    assert_reply(&held(json!({"can_ask": true, "headless": true})), "deny", "nobody decided");
    break_daemon(&world);
    assert_reply(&held(json!({"can_ask": true})), "ask", "daemon");
    assert_reply(&held(json!({})), "deny", "daemon");
    for fault in ["panic", "overflow"] {
        let payload = payload(&world, "call", json!({"call": shell("ls")}));
        let reply = world.hook_with(&FLAGS, &[("HOLDPOINT_TEST_FAULT", fault)], &payload).finish().0;
        assert_reply(&reply, "deny", "internal error");
    }
}

#[test]
fn a_question_gets_its_answers_in_order_or_is_left_to_the_caller() {
    let world = World::new();
    let hook = start(&world, "call", json!({"call": question()}));
    let answers =
        r#"{"Why?": {"text": "Speed"}, "Which checks?": {"labels": ["Docs", "Tests"], "text": "Lint"}}"#;
    decide(&world, &["answer", "--answers", answers]);
    let answers = json!([["Docs", "Tests", "Lint"], ["Speed"]]);
    assert_eq!(hook.finish().0, json!({"version": 1, "decision": "answer", "answers": answers}));
    world.configure("question_window = 1");
    assert_reply(&send(&world, "call", json!({"call": question()})), "pass", "nobody decided");
}

#[test]
fn a_dialog_races_the_inbox() {
    let world = World::new();
    let fields = json!({"call": shell("rm -r notes"), "can_ask": true});
    let gate =
        world.hook_with(&["--host", "generic", "--mirror"], &[], &payload(&world, "call", fields.clone()));
    assert_reply(&gate.finish().0, "ask", "holdpoint paused this");
    let dialog = start(&world, "dialog", fields);
    decide(&world, &["approve", "--command", "ls"]);
    let reply = dialog.finish().0;
    assert_reply(&reply, "edit", "Run this one in its place");
    assert_eq!([&reply["command"], &reply["for_model"]], [&json!("ls"), &Value::Null]);
    let ended = send(&world, "call_end", json!({"call": shell("ls"), "outcome": "ran"}));
    assert_has(&text(&ended["for_model"]), "The user edited your command");

    let (dialog, id) = world.parked(|| start(&world, "dialog", json!({"call": question()})));
    drop(dialog);
    world.pending(0);
    let ended = json!({"call": question(), "outcome": "ran", "answers": [["Docs"], ["Speed"]]});
    assert_eq!(send(&world, "call_end", ended), pass());
    let request = world.show(&id);
    let answers = &request["decision"]["answers"];
    assert_eq!(request["decided_by"], "terminal");
    assert_eq!([&answers[0]["labels"], &answers[1]["text"]], [&json!(["Docs"]), &json!("Speed")]);
}

#[test]
fn a_session_is_listed_woken_told_and_stopped() {
    let world = World::new();
    let send = |event, fields| {
        world.hook_with(&["--host", "generic", "--wakes"], &[], &payload(&world, event, fields)).finish().0
    };
    let agent = || world.json(&["agents", "session-1"]);
    let watched = text(&send("session_start", json!({}))["watch"]);
    assert_eq!(send("turn_start", json!({"prompt": "Add the orders table"})), pass());
    world.ok(&["tell", "session-1", "Mind the walrus"]);
    assert_has(&text(&send("call", json!({"call": shell("ls")}))["for_model"]), "Mind the walrus");
    world.ok(&["tell", "session-1", "One more thing"]);
    assert_has(&text(&send("turn_end", json!({}))["prompt"]), "One more thing");
    assert_eq!(send("turn_end", json!({"last_message": "Shall I add tests?"})), pass());
    assert_eq!([&agent()["host"], &agent()["status"]], ["generic", "Asks a question"]);

    assert_eq!((send("wake", json!({})), world.read(&watched)), (pass(), String::new()));
    world.ok(&["tell", "session-1", "Yes, add them"]);
    assert_ne!(world.read(&watched), "");
    let woken = send("wake", json!({}));
    assert_eq!(woken["decision"], "continue");
    send("turn_start", json!({"prompt": woken["prompt"]}));
    assert_eq!([&agent()["task"], &agent()["messages"][2]["status"]], ["Yes, add them", "delivered"]);

    world.ok(&["stop", "session-1"]);
    assert_reply(&send("call", json!({"call": shell("ls")})), "stop", "The user stopped you");
    send("turn_end", json!({"interrupted": true}));
    assert_eq!(agent()["status"], "Stopped");
    send("turn_start", json!({"prompt": "Go on"}));
    send("turn_end", json!({"error": "rate_limit"}));
    assert_eq!(agent()["state"], "failed");
}

#[test]
fn a_message_that_a_headless_run_misses_is_not_called_delivered() {
    let world = World::new();
    let send = |event| send(&world, event, json!({"headless": true}));
    assert_eq!([send("session_start"), send("turn_start")], [pass(), pass()]);
    world.ok(&["tell", "session-1", "One more thing"]);
    assert_eq!([send("turn_end"), send("session_end")], [pass(), pass()]);
    assert_eq!(world.json(&["agents", "session-1"])["messages"][0]["status"], "undelivered");
}
