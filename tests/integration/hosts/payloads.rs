//! The promises that hold on every host, checked by piping its payloads into the built binary.

use std::os::unix::fs::symlink;
use std::process::Stdio;

use super::callers::*;
use crate::common::scripted::open_inbox;
use crate::common::*;
use serde_json::{Value, json};

#[test]
fn every_host_hears_nothing_of_routine_work_and_a_deny_in_its_own_words() {
    let world =
        World::with_config("[[rule]]\nmatch = 'Bash(git push *)'\naction = 'deny'\nreason = 'It deploys'");
    for caller in callers(&world) {
        let reply = |command| caller.start(&world, &running(&caller.payload, command)).finish();
        assert_eq!(reply("cargo test").0, Value::Null, "{}", caller.host);
        caller.assert(&reply("git push origin main"), caller.verdict.1, "It deploys");

        let (hook, id) = world.parked(|| caller.start(&world, &caller.payload));
        assert_eq!(world.show(&id)["host"], caller.host);
        world.ok(&["deny", &id, "--reason", "Those are mine"]);
        caller.assert(&hook.finish(), caller.verdict.1, "Those are mine");
    }
}

#[test]
fn every_host_falls_back_in_a_way_that_it_enforces() {
    let world = World::new();
    for caller in callers(&world) {
        let falls_back = |payload: &Value, cause| {
            caller.assert(&caller.start(&world, payload).finish(), caller.verdict.2, cause);
        };
        world.configure("");
        let (hook, id) = world.parked(|| caller.start(&world, &caller.payload));
        world.ok(&["release", &id]);
        caller.assert(&hook.finish(), caller.verdict.2, "handed this back");
        falls_back(
            &with(&caller.payload, json!({"tool_input": {"command": 1}})),
            "`command` is not a string",
        );
        for fault in ["panic", "overflow"] {
            let variables = [&caller.variables[..], &[("HOLDPOINT_TEST_FAULT", fault)]].concat();
            let reply = world.hook_with(&[], &variables, &caller.payload).finish();
            caller.assert(&reply, caller.verdict.2, "internal error");
        }
        world.configure("window = 0\non_timeout = 'defer'");
        falls_back(&caller.payload, "notes");
        world.configure("window = ");
        falls_back(&caller.payload, "config.toml");
    }
}

#[test]
fn a_shell_tool_is_read_under_any_usual_name() {
    let world =
        World::with_config("[[rule]]\nmatch = 'Bash(git push *)'\naction = 'deny'\nreason = 'It deploys'");
    let push = json!({"command": "git push origin main"});
    for tool in ["bash", "BASH", "shell", "Execute", "run_terminal_cmd", "execute-command", "runInTerminal"] {
        world.hook(&world.call(tool, push.clone())).finish().assert("deny", "It deploys");
        world.hook(&world.call(tool, json!({"script": "ls"}))).finish().assert("ask", "`command` is missing");
    }
    for caller in callers(&world) {
        let payload = using(&caller.payload, "bash", push.clone());
        let reply = world.hook_with(&["--host", caller.host], &[], &payload).finish();
        caller.assert(&reply, caller.verdict.1, "It deploys");
    }
}

#[test]
fn an_edited_command_runs_as_edited_or_not_at_all() {
    let world = World::new();
    for caller in callers(&world) {
        let (hook, id) = world.parked(|| caller.start(&world, &caller.payload));
        world.ok(&["approve", &id, "--command", "ls notes"]);
        let (reply, edited) = (hook.finish(), running(&caller.payload, "ls notes"));
        match caller.host {
            "codex" | "copilot" | "droid" => assert_eq!(reply.output()["updatedInput"], edited["tool_input"]),
            "gemini" => assert_eq!(reply.output()["tool_input"], edited["tool_input"]),
            _ => caller.assert(&reply, caller.verdict.1, "in its place:\\nls notes"),
        }
    }
}

#[test]
fn an_edit_rule_covers_the_file_tools_of_every_host() {
    let world =
        World::with_config("[[rule]]\nmatch = 'Edit(notes.md)'\naction = 'deny'\nreason = 'Hands off'");
    let patch = "*** Begin Patch\n*** Update File: notes.md\n@@\n-a\n+b\n*** End Patch";
    let replacement = json!({"filePath": "notes.md", "oldString": "a", "newString": "b"});
    let captures = "codex/apply_patch gemini/write_file gemini/replace copilot/Write copilot/Edit \
        copilot/Edit-patch droid/Create droid/Edit droid/ApplyPatch qwen/write_file qwen/edit";
    let mut calls: Vec<(Caller, Value)> = captures
        .split(' ')
        .map(|name| (caller(&world, name.split('/').next().unwrap()), captured(&world, name)))
        .collect();
    for (host, tool, input) in [
        ("cursor", "Write", json!({"file_path": "notes.md", "content": "b"})),
        ("cursor", "Delete", json!({"file_path": "notes.md"})),
        ("vscode", "create_file", json!({"filePath": "notes.md", "content": "b"})),
        ("vscode", "replace_string_in_file", replacement.clone()),
        ("vscode", "multi_replace_string_in_file", json!({"replacements": [replacement]})),
        ("vscode", "editFiles", json!({"files": ["other.md", "notes.md"]})),
        ("vscode", "apply_patch", json!({"input": patch})),
        ("devin", "edit", json!({"file_path": "notes.md"})),
        ("continue", "Write", json!({"filepath": "notes.md", "content": "b"})),
    ] {
        let caller = caller(&world, host);
        let payload = using(&caller.payload, tool, input);
        calls.push((caller, payload));
    }
    for (caller, payload) in calls {
        caller.assert(&caller.start(&world, &payload).finish(), caller.verdict.1, "Hands off");
    }
}

#[test]
fn a_command_is_judged_in_the_folder_that_it_names() {
    let world = World::with_config("window = 0");
    for (host, key) in [("gemini", "dir_path"), ("qwen", "directory"), ("cursor", "working_directory")] {
        let caller = caller(&world, host);
        let payload = with(&caller.payload, json!({"tool_input": {"command": "rm todo.md", key: "notes"}}));
        caller.assert(&caller.start(&world, &payload).finish(), caller.verdict.2, "notes/todo.md");
    }
}

#[test]
fn reads_fetches_and_mcp_calls_meet_the_same_rules_on_every_host() {
    let rules = ["Read(notes/**)", "WebFetch(domain:example.com)", "mcp__shop__refund"];
    let rules =
        rules.map(|rule| format!("[[rule]]\nmatch = '{rule}'\naction = 'deny'\nreason = 'Hands off'\n"));
    let world = World::with_config(&rules.concat());
    let mcp = json!({"mcp_context": {"server_name": "shop", "tool_name": "refund"}});
    for (host, tool, input, more) in [
        ("gemini", "read_file", json!({"file_path": "notes/todo.md"}), json!({})),
        ("gemini", "grep_search", json!({"pattern": "ship", "dir_path": "notes/todo.md"}), json!({})),
        (
            "gemini",
            "web_fetch",
            json!({"prompt": "Compare http://localhost/a with https://example.com"}),
            json!({}),
        ),
        ("gemini", "mcp_shop_refund", json!({}), mcp),
        ("codex", "mcp__shop__refund", json!({}), json!({})),
        ("copilot", "Read", json!({"path": "notes/todo.md"}), json!({})),
        ("copilot", "WebFetch", json!({"url": "https://example.com"}), json!({})),
        ("copilot", "shop-refund", json!({}), json!({})),
        ("droid", "Read", json!({"file_path": "notes/todo.md"}), json!({})),
        ("droid", "FetchUrl", json!({"url": "https://example.com"}), json!({})),
        ("droid", "shop___refund", json!({}), json!({})),
        ("vscode", "read_file", json!({"filePath": "notes/todo.md"}), json!({})),
        ("cursor", "Read", json!({"file_path": "notes/todo.md"}), json!({})),
    ] {
        let caller = caller(&world, host);
        let payload = with(&using(&caller.payload, tool, input), more);
        caller.assert(&caller.start(&world, &payload).finish(), caller.verdict.1, "Hands off");
    }
}

#[test]
fn an_answer_travels_as_a_deny_and_nothing_else_denies_a_question() {
    let world = World::new();
    for name in
        ["codex/request_user_input", "codex/request_user_input_async", "gemini/ask_user", "droid/AskUser"]
    {
        let (caller, question) = (caller(&world, name.split('/').next().unwrap()), captured(&world, name));
        world.configure("");
        let (hook, id) = world.park(&question);
        world.ok(&["answer", &id, "--answers", r#"{"Which database should we use?": "SQLite"}"#]);
        caller.assert(&hook.finish(), "deny", r#"Which database should we use?\": \"SQLite"#);

        let malformed = with(&question, json!({"tool_input": {"questions": 1}}));
        assert_eq!(world.hook(&malformed).finish().0, Value::Null);
        assert_eq!(
            world.hook_with(&[], &[("HOLDPOINT_TEST_FAULT", "overflow")], &question).finish().0,
            Value::Null
        );
        for config in ["question_window = 1\non_timeout = 'deny'", "window = "] {
            world.configure(config);
            assert_eq!(world.hook(&question).finish().0, Value::Null, "{name}");
        }
    }
    let cursor = caller(&world, "cursor");
    assert_eq!(
        cursor.start(&world, &using(&cursor.payload, "AskQuestion", json!({}))).finish().0,
        Value::Null
    );
}

#[test]
fn an_installed_entry_keeps_a_person_from_a_dialog_only_while_an_inbox_is_open() {
    let world = World::new();
    let start = |payload: &Value| world.hook_with(&["--mirror"], &[], payload);
    let (question, call) = (captured(&world, "codex/request_user_input"), caller(&world, "gemini").payload);
    assert_eq!(start(&question).finish().0, Value::Null);
    assert_has(&text(&start(&call).finish().0["systemMessage"]), "paused this");
    // Codex has no dialog for a held call.
    let _waiting = world.parked(|| start(&caller(&world, "codex").payload));
    let _inbox = open_inbox(&world);
    let _also_waiting = [world.parked(|| start(&question)), world.parked(|| start(&call))];
}

#[test]
fn the_hooks_own_host_cannot_decide_requests_but_whoever_pipes_in_a_payload_can() {
    let world = World::new();
    world.write(
        "start.json",
        with(&captured(&world, "codex/Bash"), json!({"hook_event_name": "SessionStart"})).to_string(),
    );
    let hook = format!("{BINARY} hook <start.json");
    let grants_under = |program: &str, hook: &str| {
        let path = world.home.join(program);
        let _ = symlink("/bin/sh", &path);
        let script = format!("{hook}; {BINARY} grants add --program make; exit $?");
        let mut shell = world.program(path);
        shell.args(["-c", &script]).stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success()
    };
    assert!(!grants_under("codex", &format!("sh -c '{hook}; :'")));
    assert!(grants_under("harness", &hook));
    assert!(grants_under("codex", &format!("sh -c \"sh -c '{hook}; :'; :\"")));
}
