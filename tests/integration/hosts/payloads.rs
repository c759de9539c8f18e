//! Hosts other than Claude Code: their payloads piped into the built binary, and their settings.
//! Those of Codex, Gemini, Copilot CLI and Qwen were captured. The others follow their documentation.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use crate::common::scripted::open_inbox;
use crate::common::*;
use serde_json::{Value, json};

const NO_WINDOW: (&str, &str) = ("HOLDPOINT_WINDOW", "0");
const HELD: &str = "rm -r notes";

/// A captured payload, moved into the world's project.
fn captured(world: &World, name: &str) -> Value {
    let payload = fixture(&format!("{name}.json")).to_string();
    serde_json::from_str(&payload.replace("/home/dev/shop", world.project.to_str().unwrap())).unwrap()
}

fn running(payload: &Value, command: &str) -> Value {
    with(payload, json!({"tool_input": with(&payload["tool_input"], json!({"command": command}))}))
}

fn using(payload: &Value, tool: &str, input: Value) -> Value {
    with(payload, json!({"tool_name": tool, "tool_input": input}))
}

/// How one host would call the hook on a shell command.
struct Caller {
    host: &'static str,
    variables: Vec<(&'static str, &'static str)>,
    payload: Value,
    /// Where its reply says what is to happen, its word for a deny, and its word in the fallback.
    verdict: (&'static str, &'static str, &'static str),
}

fn callers(world: &World) -> Vec<Caller> {
    const NESTED: &str = "/hookSpecificOutput/permissionDecision";
    let plain = |tool: &str, more: Value| {
        let call = json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": world.project});
        with(&using(&call, tool, json!({})), more)
    };
    let cursor = json!({
        "hook_event_name": "preToolUse",
        "cursor_version": "2.4.0",
        "conversation_id": "c",
        "generation_id": "g",
        "cwd": "",
        "workspace_roots": [world.project],
    });
    let stamp = json!({"timestamp": "2026-12-25T10:00:00Z", "tool_use_id": "t"});
    let caller = |host, variable: Option<&'static str>, payload: Value, verdict| Caller {
        host,
        variables: variable.map(|name| (name, "1")).into_iter().collect(),
        payload: running(&payload, HELD),
        verdict,
    };
    vec![
        caller("codex", None, captured(world, "codex/Bash"), (NESTED, "deny", "deny")),
        caller("gemini", None, captured(world, "gemini/run_shell_command"), ("/decision", "deny", "ask")),
        caller("cursor", None, plain("Shell", cursor), ("/permission", "deny", "deny")),
        caller("copilot", Some("COPILOT_CLI"), captured(world, "copilot/Bash"), (NESTED, "deny", "ask")),
        caller("vscode", None, plain("run_in_terminal", stamp), (NESTED, "deny", "ask")),
        caller("qwen", None, captured(world, "qwen/run_shell_command"), (NESTED, "deny", "ask")),
        caller("devin", Some("DEVIN_PROJECT_DIR"), plain("exec", json!({})), ("/decision", "block", "block")),
        caller(
            "continue",
            Some("CONTINUE_PROJECT_DIR"),
            plain("Bash", json!({})),
            ("/decision", "block", "block"),
        ),
    ]
}

fn caller(world: &World, host: &str) -> Caller {
    callers(world).into_iter().find(|caller| caller.host == host).unwrap()
}

impl Caller {
    /// Through an entry that was written for Claude Code.
    fn start(&self, world: &World, payload: &Value) -> Hook {
        world.hook_with(
            &["--host", "claude", "--event", "PreToolUse", "--deadline", "86340"],
            &self.variables,
            payload,
        )
    }

    #[track_caller]
    fn assert(&self, reply: &Reply, verdict: &str, reason_has: &str) {
        assert_eq!(reply.0.pointer(self.verdict.0), Some(&json!(verdict)), "{}: {reply:?}", self.host);
        assert_has(&reply.0.to_string(), reason_has);
    }
}

fn piped(world: &World, flags: &[&str], variables: &[(&str, &str)], input: &str) -> Reply {
    Hook::start(world.command(&["hook"]).args(flags).envs(variables.iter().copied()), input.as_bytes())
        .finish()
}

/// The command of a host's first entry, as installed.
fn entry(world: &World, file: &str, event: &str) -> String {
    let settings: Value = serde_json::from_str(&world.read(world.home.join(file))).unwrap();
    text(&settings["hooks"][event][0]["hooks"][0]["command"])
}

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
            "codex" | "copilot" => assert_eq!(reply.output()["updatedInput"], edited["tool_input"]),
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
    let captures = "codex/apply_patch gemini/write_file gemini/replace copilot/Write copilot/Edit qwen/write_file qwen/edit";
    let mut calls: Vec<(Caller, Value)> = captures
        .split(' ')
        .map(|name| (caller(&world, name.split('/').next().unwrap()), captured(&world, name)))
        .collect();
    for (host, tool, input) in [
        ("cursor", "Write", json!({"file_path": "notes.md", "content": "b"})),
        ("cursor", "Delete", json!({"file_path": "notes.md"})),
        ("copilot", "Edit", json!(patch)),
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
        ("vscode", "read_file", json!({"filePath": "notes/todo.md"}), json!({})),
        ("cursor", "Read", json!({"file_path": "notes/todo.md"}), json!({})),
    ] {
        let caller = caller(&world, host);
        let payload = with(&using(&caller.payload, tool, input), more);
        caller.assert(&caller.start(&world, &payload).finish(), caller.verdict.1, "Hands off");
    }
}

#[test]
fn a_patch_in_a_shell_line_is_judged_there_unless_codex_will_send_it_again() {
    let world = World::new();
    let patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: notes/todo.md\n*** End Patch\nEOF";
    for (before, after, outcome) in [
        ("", "", "pass"),
        ("cd . && ", "\n", "pass"),
        ("ls && ", "", "deny"),
        ("cd $(pwd) && ", "", "deny"),
        ("", "\nls\nEOF", "deny"),
    ] {
        let call = running(&captured(&world, "codex/Bash"), &format!("{before}{patch}{after}"));
        assert_eq!(world.outcome(&call), outcome, "{before}{after}");
    }
}

#[test]
fn a_patch_is_judged_file_by_file_and_shown_as_diffs() {
    let world = World::new();
    let patch = "*** Begin Patch\n*** Update File: README.md\n*** Move to: ../README.md\n@@\n-# Shop\n+# Store\n\
                 *** Add File: new.md\n+hello\n*** Delete File: notes/todo.md\n*** End Patch\n";
    let (_hook, id) = world.park(&running(&captured(&world, "codex/apply_patch"), patch));
    let request = world.show(&id);
    let each = |list: &str, key: &str| -> Vec<String> {
        request[list].as_array().unwrap().iter().map(|item| text(&item[key])).collect()
    };
    assert_eq!(each("effects", "id"), ["fs.write-outside", "fs.delete"]);
    for (diff, line) in
        each("diffs", "diff").iter().zip(["+# Store", "moved to ../README.md", "+hello", "-- ship"])
    {
        assert_has(diff, line);
    }
}

#[test]
fn an_approval_on_codex_is_silent_and_answers_its_prompt_once() {
    let world = World::with_config(
        "[[rule]]\nmatch = 'Bash(touch *)'\naction = 'hold'\n[[rule]]\nmatch = 'Edit(notes.md)'\naction = 'hold'",
    );
    for name in ["codex/Bash", "codex/apply_patch"] {
        let (hook, id) = world.park(&captured(&world, name));
        world.ok(&["approve", &id]);
        assert_eq!(hook.finish().0, Value::Null);
        let prompt = || world.hook(&captured(&world, &format!("{name}-PermissionRequest"))).finish().0;
        let allow = json!({"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}});
        assert_eq!(prompt(), json!({"hookSpecificOutput": allow}));
        assert_eq!(prompt(), Value::Null);
    }
}

#[test]
fn an_answer_travels_as_a_deny_and_nothing_else_denies_a_question() {
    let world = World::new();
    for name in ["codex/request_user_input", "codex/request_user_input_async", "gemini/ask_user"] {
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
fn geminis_other_kinds_of_question_can_be_answered() {
    let world = World::new();
    let questions = json!([{"type": "yesno", "question": "Deploy?"}, {"type": "text", "question": "Name?"}]);
    let (hook, id) =
        world.park(&using(&captured(&world, "gemini/ask_user"), "ask_user", json!({"questions": questions})));
    world.ok(&["answer", &id, "--answers", r#"{"Deploy?": "No", "Name?": {"text": "shop"}}"#]);
    assert_has(&text(&hook.finish().0["reason"]), "\"Deploy?\": \"No\"\n\"Name?\": \"shop\"");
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

#[test]
fn install_sets_up_each_host_that_it_finds_and_uninstall_leaves_its_settings_as_they_were() {
    let world = World::new();
    let gemini = world.home.join(".gemini/settings.json");
    let own = "{\n  // Easier on the eyes.\n  \"ui\": {\"theme\": \"Dracula\"}\n}\n";
    world.write(&gemini, own);
    fs::create_dir(world.home.join(".codex")).unwrap();
    assert_has(&world.ok(&["install"]), "until you trust it");
    assert_has(&world.read(&gemini), "// Easier on the eyes.");
    assert_has(
        &world.refused(&["doctor"]),
        "not trusted, so Codex skips it for PreToolUse, PermissionRequest",
    );
    assert_eq!(world.ok(&["doctor", "--just-installed"]).matches("denied a sample call").count(), 3);
    assert_eq!(world.ok(&["install"]).matches("Already installed").count(), 3);
    world.ok(&["uninstall"]);
    assert_eq!(world.read(&gemini), own);
}

#[test]
fn doctor_finds_hooks_that_are_switched_off() {
    let world = World::new();
    world.ok(&["install", "--host", "codex"]);
    world.write(world.home.join(".codex/config.toml"), "[features]\nhooks = false\n");
    assert_has(&world.refused(&["doctor"]), "`features.hooks`");
    for (switch, said) in
        [(r#""enabled": false"#, "`hooksConfig.enabled`"), (r#""disabled": ["holdpoint"]"#, "/hooks enable")]
    {
        world.write(world.home.join(".gemini/settings.json"), format!(r#"{{"hooksConfig": {{{switch}}}}}"#));
        world.ok(&["install", "--host", "gemini"]);
        assert_has(&world.refused(&["doctor"]), said);
    }
}

#[test]
fn once_the_binary_is_gone_a_hosts_own_entry_denies_a_call_but_not_a_question() {
    for (host, file, event, question) in [
        ("codex", ".codex/hooks.json", "PreToolUse", "codex/request_user_input"),
        ("gemini", ".gemini/settings.json", "BeforeTool", "gemini/ask_user"),
    ] {
        let world = scripted::installed(host, "");
        fs::remove_file(world.home.join("bin/holdpoint")).unwrap();
        let (caller, command) = (caller(&world, host), entry(&world, file, event));
        let reply = |payload: &Value| {
            Hook::start(world.program("/bin/sh").args(["-c", &command]), payload.to_string().as_bytes())
                .finish()
        };
        let question = captured(&world, question);
        assert_eq!(reply(&question).0, Value::Null);
        // A command that merely quotes a question is still a call.
        caller.assert(&reply(&running(&caller.payload, &question.to_string())), "deny", "could not be run");
    }
}

#[test]
fn claude_codes_entry_blocks_under_a_host_that_cannot_ask_once_the_binary_is_gone() {
    let world = scripted::installed("claude", "");
    fs::remove_file(world.home.join("bin/holdpoint")).unwrap();
    let command = entry(&world, ".claude/settings.json", "PreToolUse");
    for variable in ["CURSOR_VERSION", "DEVIN_PROJECT_DIR", "CONTINUE_PROJECT_DIR"] {
        let output = world.program("/bin/sh").args(["-c", &command]).env(variable, "1").output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{variable}");
    }
}
