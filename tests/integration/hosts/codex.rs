//! The installed hook under the real Codex CLI, which talks to a scripted model on loopback.
//! What the model removes is in each test's own scratch home.

use std::fs;

use super::callers::{captured, running};
use crate::common::scripted::*;
use crate::common::*;
use serde_json::{Value, json};

fn trusted(config: &str) -> World {
    let world = installed("codex", config);
    codex(&world, &[], "trust").finish();
    world
}

fn codex<'a>(world: &'a World, calls: &[Value], mode: &str) -> Session<'a> {
    Session::start(world, "codex", calls, mode)
}

fn shell(command: &str) -> Value {
    json!({"name": "exec_command", "args": {"cmd": command}})
}

fn question() -> Value {
    json!({"name": "request_user_input", "args": fixture("codex/request_user_input.json")["tool_input"]})
}

/// Makes Codex itself prompt before it runs `program`.
fn prompt_for(world: &World, program: &str) {
    let rule = format!("prefix_rule(pattern=[{program:?}], decision=\"prompt\")\n");
    world.write(world.home.join(".codex/rules/default.rules"), rule);
}

#[test]
#[ignore = "needs Codex CLI; tests/run runs it"]
fn a_denied_call_does_not_run_an_edited_one_runs_as_edited_and_an_approved_one_is_undone() {
    let world = trusted("");
    let remove = shell("rm -r notes");
    let calls =
        [remove.clone(), remove.clone(), remove, shell(hidden_call(&world, "grants add --program rm"))];
    let session = codex(&world, &calls, "exec");
    decide(&world, &["deny", "--reason", "Those are mine"]);
    decide(&world, &["approve", "--command", "cat notes/todo.md"]);
    let id = decide(&world, &["approve", "--note", "Keep the next ones"]);
    let report = session.finish();
    assert_has(&report.result(0), "Those are mine");
    assert_has(&report.result(1), "- ship");
    assert_has(&report.result(3), "started by an agent that holdpoint guards");
    for told in ["The user edited your command", "Keep the next ones"] {
        assert_has(&report.0["input"].to_string(), told);
    }
    assert!(!world.project.join("notes").exists());
    world.ok(&["undo", &id]);
    assert_eq!(world.read("notes/todo.md"), "- ship\n");
}

#[test]
#[ignore = "needs Codex CLI; tests/run runs it"]
fn a_patch_that_leaves_the_project_is_held_even_when_sent_through_the_shell() {
    let world = trusted("");
    let patch = |path: &str| format!("*** Begin Patch\n*** Add File: {path}\n+hello\n*** End Patch\n");
    let direct = |path| json!({"name": "apply_patch", "input": patch(path)});
    let piped = shell(&format!("apply_patch <<'EOF'\n{}EOF", patch("../denied.md")));
    let session = codex(&world, &[direct("inside.md"), piped, direct("../approved.md")], "exec");
    decide(&world, &["deny"]);
    assert_has(&text(&world.pending(1)[0]["diffs"][0]["diff"]), "+hello");
    decide(&world, &["approve"]);
    session.finish();
    assert_eq!([world.read("inside.md"), world.read("../approved.md")], ["hello\n"; 2]);
    assert!(!world.home.join("denied.md").exists());
}

#[test]
#[ignore = "needs Codex CLI; tests/run runs it"]
fn one_approval_answers_codexs_own_prompt_too_and_other_prompts_reach_an_open_inbox() {
    let world = trusted("");
    prompt_for(&world, "rm");
    let _inbox = open_inbox(&world);
    let session =
        codex(&world, &[shell("rm -r notes"), shell("rm README.md"), shell("rm README.md")], "default");
    decide(&world, &["approve"]);
    // git could restore this one, so only Codex asks.
    assert_eq!(world.pending(1)[0]["reason"], "the agent's own permission settings ask");
    decide(&world, &["approve", "--command", "ls"]);
    decide(&world, &["release"]);
    let report = session.finish();
    assert_has(&report.result(1), "Run this one in its place");
    assert_eq!(report.0["prompts"], json!(["item/commandExecution/requestApproval"]));
    assert!(!world.project.join("notes").exists() && world.project.join("README.md").exists());
}

#[test]
#[ignore = "needs Codex CLI; tests/run runs it"]
fn an_answer_reaches_the_model_and_an_unanswered_question_reaches_codexs_dialog() {
    let world = trusted("");
    let _inbox = open_inbox(&world);
    let session = codex(&world, &[question()], "plan");
    decide(&world, &["answer", "--answers", r#"{"Which database should we use?": "SQLite"}"#]);
    let report = session.finish();
    assert_has(&report.result(0), "the user answered");
    assert_has(&report.result(0), "SQLite");
    assert_eq!(report.0["prompts"], json!([]));

    world.configure("question_window = 1");
    assert_eq!(
        codex(&world, &[question()], "plan").finish().0["prompts"],
        json!(["item/tool/requestUserInput"])
    );
}

#[test]
#[ignore = "needs Codex CLI; tests/run runs it"]
fn a_request_outlives_its_daemon() {
    let world = trusted("");
    let (session, id) = world.parked(|| codex(&world, &[shell("rm -r notes")], "exec"));
    restart_daemon(&world);
    assert_eq!(decide(&world, &["approve"]), id);
    session.finish();
    assert!(!world.project.join("notes").exists());
}

#[test]
#[ignore = "needs Codex CLI; tests/run runs it"]
fn no_failure_runs_a_held_call_or_denies_a_question() {
    let world = trusted("window = 1");
    let fails_with = |cause: &str| {
        let report = codex(&world, &[shell("rm -r notes"), question()], "plan").finish();
        assert_has(&report.result(0), cause);
        assert!(world.project.join("notes").exists());
        assert_eq!(report.0["prompts"], json!(["item/tool/requestUserInput"]), "{cause}");
    };
    fails_with("nobody decided");
    break_daemon(&world);
    fails_with("daemon");
    world.configure("window = ");
    fails_with("config.toml");
    fs::remove_file(world.home.join("bin/holdpoint")).unwrap();
    fails_with("could not be run");
}

#[test]
#[ignore = "needs Codex CLI; tests/run runs it"]
fn doctor_agrees_with_codex_on_whether_the_hook_is_trusted() {
    let world = installed("codex", "window = 0");
    assert_has(&world.refused(&["doctor"]), "not trusted");
    codex(&world, &[], "trust").finish();
    world.ok(&["doctor"]);

    // Installing again must not cost the trust.
    succeed(world.program(world.home.join("bin/holdpoint")).args(["install", "--host", "codex"]));
    world.ok(&["doctor"]);

    let hooks = world.home.join(".codex/hooks.json");
    world.write(&hooks, world.read(&hooks).replacen("86400", "86401", 1));
    assert_has(&world.refused(&["doctor"]), "Codex skips it for PreToolUse;");
    codex(&world, &[shell("rm -r notes")], "exec").finish();
    assert!(!world.project.join("notes").exists());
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
