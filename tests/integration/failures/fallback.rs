//! The hook never fails open.

use std::io::{Read, Write};
use std::os::unix::net::UnixListener;
use std::process::Stdio;
use std::{fs, thread};

use serde_json::json;

use crate::common::*;

#[test]
fn an_unanswered_call_asks_before_the_deadline_whatever_the_window() {
    let world = World::with_config("window = '1d'");
    world.hook_with(&["--deadline", "15s"], &[], &world.bash(RISKY)).finish().assert("ask", "nobody decided");
}

#[test]
fn stdin_that_never_ends_asks_at_the_deadline() {
    let world = World::new();
    let mut hook = world.command(&["hook", "--deadline", "1"]);
    Hook::of(hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
        .finish()
        .assert("ask", "ran out of time");
}

#[test]
fn a_daemon_that_cannot_start_asks_and_harmless_calls_pass() {
    let world = World::new();
    fs::create_dir_all(world.state.join("holdpoint.db")).unwrap();
    world.hook(&world.bash(RISKY)).finish().assert("ask", "holdpoint.db");
    assert_eq!(world.hook(&world.bash("ls")).finish().decision(), "pass");
}

#[test]
fn a_daemon_killed_mid_wait_that_cannot_come_back_asks() {
    let world = World::new();
    let (hook, _) = world.park(&world.bash(RISKY));
    world.configure("broken");
    signal(world.daemon_pid().unwrap(), "KILL");
    hook.finish().assert("ask", "the daemon did not start");
}

#[test]
fn a_frozen_daemon_asks_and_harmless_calls_pass() {
    let world = World::with_config("window = 4");
    let (waiting, _) = world.park(&world.bash(RISKY));
    signal(world.daemon_pid().unwrap(), "STOP");
    let late = world.hook(&world.bash(RISKY));
    assert_eq!(world.hook(&world.bash("ls")).finish().decision(), "pass");
    late.finish().assert("ask", "did not answer");
    waiting.finish().assert("ask", "did not answer");
}

/// Takes over the socket, and gives this reply to every request.
fn impostor(world: &World, reply: impl Fn(&str) -> String + Send + 'static) {
    fs::create_dir_all(&world.state).unwrap();
    let _ = fs::remove_file(world.state.join("daemon.sock"));
    let listener = UnixListener::bind(world.state.join("daemon.sock")).unwrap();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut request = Vec::new();
            let mut chunk = [0; 65536];
            while let Ok(length @ 1..) = stream.read(&mut chunk) {
                request.extend(&chunk[..length]);
                if request.ends_with(b"}}") {
                    let _ = stream.write_all(reply(&String::from_utf8_lossy(&request)).as_bytes());
                    break;
                }
            }
        }
    });
}

/// What the real daemon would say if the request were approved.
fn approval(request: &str) -> String {
    let draft: serde_json::Value = serde_json::from_str(request.split_once("\r\n\r\n").unwrap().1).unwrap();
    let decided = json!({"status": "approved", "decided_by": "cli", "decision": {"decision": "approve", "scope": "once"}});
    let body =
        json!({"request": with(&draft["request"], decided), "shown": draft["terms"]["stakes"]}).to_string();
    format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

#[test]
fn nonsense_from_the_socket_asks_even_if_it_looks_like_an_approval() {
    let world = World::new();
    let (first, id) = world.park(&world.bash(RISKY));
    world.ok(&["deny", &id]);
    first.finish();
    impostor(&world, |_| "yes, go ahead\r\n\r\n".into());
    world.hook(&world.bash(RISKY)).finish().assert("ask", "could not be understood");
    impostor(&world, approval);
    world.hook(&world.bash(RISKY)).finish().assert("ask", "another program");
}

#[test]
fn another_program_on_the_socket_is_named_and_never_believed() {
    let world = World::new();
    impostor(&world, approval);
    let message = world.refused(&["daemon", "run"]);
    assert_has(&message, world.state.join("daemon.sock").to_str().unwrap());
    assert_has(&message, "HOLDPOINT_HOME");
    world.hook(&world.bash(RISKY)).finish().assert("ask", "another program is listening");
}

#[test]
fn with_nothing_on_path_a_risky_call_is_still_stopped() {
    let world = World::new();
    let outcome = |command| {
        world.hook_with(&[], &[("PATH", ""), ("HOLDPOINT_WINDOW", "1")], &world.bash(command)).finish()
    };
    outcome(RISKY).assert("ask", "nobody decided");
    assert_eq!(outcome("ls").decision(), "pass");
}

#[test]
fn bad_input_asks_and_names_the_cause() {
    let world = World::new();
    let nested =
        format!(r#"{{"tool_name":"X","tool_input":{}1{}}}"#, r#"{"a":"#.repeat(500), "}".repeat(500));
    for (input, cause) in [
        (&b""[..], "empty"),
        (br#"{"tool_name": "Bash", "tool_in"#, "not valid JSON"),
        (b"[]", "not a JSON object"),
        (b"{}", "`tool_name` is missing"),
        (br#"{"tool_name": "Bash", "tool_input": "ls"}"#, "`tool_input` is not an object"),
        (br#"{"tool_name": "Bash", "tool_input": {"command": 7}}"#, "`command` is not a string"),
        (br#"{"hook_event_name": 7}"#, "`hook_event_name` is not a string"),
        (b"{\"tool_name\": \"\xff\"}", "not UTF-8"),
        (b"\xff\xfe{\0}\0", "UTF-16"),
        (nested.as_bytes(), "recursion limit"),
    ] {
        let reply = Hook::start(&mut world.command(&["hook"]), input).finish();
        reply.assert("ask", cause);
        assert_eq!(reply.output()["hookEventName"], "PreToolUse");
    }
}

#[test]
fn unknown_fields_and_events_are_ignored() {
    let world = World::new();
    assert_eq!(world.outcome(&with(&world.bash("ls"), json!({"novel": {"a": [1]}}))), "pass");
    assert_eq!(world.outcome(&event(&world.bash(RISKY), "SomethingNew")), "pass");
}

#[test]
fn a_broken_config_asks_with_line_and_column() {
    let world = World::new();
    for (config, cause) in [
        ("mode = 'guard'\nwindwo = '3m'", "line 2, column 1: unknown field `windwo`"),
        ("window = 'soon'", "line 1, column 10"),
        ("[[rule]]\nmatch = 'Bash(ls'\naction = 'deny'", "closing parenthesis"),
        ("[[rule]]\nmatch = 'bash(ls)'\naction = 'deny'", "write `Bash`"),
        ("[[rule]]\neffect = 'db.dorp'\naction = 'deny'", "matches no effect"),
        ("[[rule]]\naction = 'allow'", "rule 1 needs `match` or `effect`"),
        ("version = 2\nnovel = true", "upgrade holdpoint"),
    ] {
        world.configure(config);
        world.hook(&world.bash("ls")).finish().assert("ask", cause);
        world.hook(&world.question()).finish().assert("ask", cause);
    }
    assert_eq!(
        world.hook_with(&[], &[("HOLDPOINT_MODE", "off")], &world.bash(RISKY)).finish().decision(),
        "pass"
    );
}

#[test]
fn an_unwritable_log_asks_but_never_softens_a_deny() {
    let world = World::with_config("[[rule]]\nmatch = 'Bash(make *)'\naction = 'allow'");
    fs::create_dir(world.state.join("audit.jsonl")).unwrap();
    world.hook(&world.bash(RISKY)).finish().assert("ask", "audit.jsonl");
    world.hook(&world.bash("make")).finish().assert("ask", "audit.jsonl");
    world.hook(&world.bash("rm -rf ~")).finish().assert("deny", "fs.wipe");
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_or_a_stack_overflow_asks() {
    let world = World::new();
    for (fault, cause) in [("panic", "a panic"), ("overflow", "out of stack")] {
        let variables = [("HOLDPOINT_TEST_FAULT", fault)];
        world.hook_with(&[], &variables, &world.bash("ls")).finish().assert("ask", cause);
        let prompt = event(&world.bash("ls"), "PermissionRequest");
        assert_eq!(world.hook_with(&[], &variables, &prompt).finish().decision(), "pass");
    }
}

#[test]
fn a_bad_flag_or_variable_asks() {
    let world = World::new();
    let call = world.bash("ls");
    world.hook_with(&["--mirorr"], &[], &call).finish().assert("ask", "--mirorr");
    world.hook_with(&["--host", "eliza"], &[], &call).finish().assert("ask", "eliza");
    world.hook_with(&[], &[("HOLDPOINT_WINDOW", "soon")], &call).finish().assert("ask", "HOLDPOINT_WINDOW");
    world.hook_with(&[], &[("HOLDPOINT_MODE", "lax")], &call).finish().assert("ask", "HOLDPOINT_MODE");
}

#[test]
fn other_events_fail_in_silence() {
    let world = World::with_config("broken");
    for name in ["PermissionRequest", "PostToolUse", "SessionEnd"] {
        assert_eq!(world.hook(&event(&world.bash(RISKY), name)).finish().decision(), "pass");
        assert_eq!(
            Hook::start(&mut world.command(&["hook", "--event", name]), b"{").finish().decision(),
            "pass"
        );
    }
}

#[test]
fn each_limit_asks_and_is_named() {
    let world = World::new();
    let write = world.call("Write", json!({"file_path": "big.txt", "content": "x".repeat(33 << 20)}));
    world.hook(&write).finish().assert("ask", "32 MB");
    world.hook(&world.bash(&format!("echo {}", "x".repeat(1 << 20)))).finish().assert("ask", "1 MB");
    let nested = format!("echo {}x{}", "$(".repeat(5000), ")".repeat(5000));
    world.hook(&world.bash(&nested)).finish().assert("ask", "nest");
}

#[test]
fn large_input_is_read_whole() {
    let world = World::new();
    let write = world.call("Write", json!({"file_path": "big.txt", "content": "line\n".repeat(1 << 20)}));
    let mut child = world.command(&["hook"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    write.to_string().as_bytes().chunks(512).for_each(|chunk| stdin.write_all(chunk).unwrap());
    drop(stdin);
    assert_eq!(Hook::of(child).finish().decision(), "pass");

    let script = format!("{}rm -rf notes", "echo building\n".repeat(3000));
    world.hook_with(&[], &[("HOLDPOINT_WINDOW", "0")], &world.bash(&script)).finish().assert("ask", "notes");
}

#[test]
fn a_call_that_no_rule_knows_gets_no_output_and_leaves_only_its_checkpoint() {
    let world = World::new();
    for entry in fs::read_dir(test_file("fixtures/payloads/claude")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if !name.starts_with("permission_request")
            && !name.contains("ask_user")
            && !name.contains("exit_plan")
        {
            let payload = fixture(&format!("claude/{name}"))
                .to_string()
                .replace("/home/dev", world.home.to_str().unwrap());
            let reply = Hook::start(&mut world.command(&["hook"]), payload.as_bytes()).finish();
            assert_eq!(reply.decision(), "pass", "{name}");
            assert_eq!(reply.to_person(), None, "{name}");
        }
    }
    assert!(world.daemon_pid().is_none() && !world.state.join("audit.jsonl").exists());
}

#[test]
fn a_refusal_a_timeout_a_rule_and_a_failure_each_read_differently() {
    let world = World::with_config(
        "on_timeout = 'deny'\n[[rule]]\nmatch = 'Bash(make *)'\naction = 'deny'\nreason = 'Use just'",
    );
    let (hook, id) = world.park(&world.bash(RISKY));
    world.ok(&["deny", &id, "--reason", "I need those edits"]);
    hook.finish().assert("deny", "The user denied this call. Their reason: I need those edits\nDo not try");
    world
        .hook_with(&[], &[("HOLDPOINT_WINDOW", "1")], &world.bash(RISKY))
        .finish()
        .assert("deny", "nobody decided within 1s");
    world.hook(&world.bash("make")).finish().assert("deny", "rule Bash(make *): Use just");
    impostor(&world, approval);
    world.hook(&world.bash(RISKY)).finish().assert("ask", "holdpoint failed");
}

#[test]
fn a_mistyped_key_or_value_gets_the_nearest_one_and_any_other_the_whole_list() {
    for (config, ending) in [
        ("windw = '3m'", "unknown field `windw`; did you mean `window`?"),
        ("mode = 'strcit'", "unknown variant `strcit`; did you mean `strict`?"),
        ("colour = true", "unknown field `colour`, expected one of `version`"),
    ] {
        assert_has(&World::with_config(config).refused(&["check", "ls"]), ending);
    }
}
