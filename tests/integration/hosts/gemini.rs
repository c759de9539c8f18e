//! The installed hook under the real Gemini CLI, which talks to a scripted model on loopback.
//! What the model removes is in each test's own scratch home.

use super::callers::{captured, using};
use super::scenarios::{Dialogs, answer_then_leave_to_the_terminal};
use crate::common::scripted::*;
use crate::common::*;
use serde_json::{Value, json};

fn headless<'a>(world: &'a World, calls: &[Value]) -> Session<'a> {
    Session::start(world, "gemini", calls, "headless")
}

fn shell(command: &str) -> Value {
    json!({"name": "run_shell_command", "args": {"command": command}})
}

fn question() -> Value {
    json!({"name": "ask_user", "args": fixture("gemini/ask_user.json")["tool_input"]})
}

#[test]
#[ignore = "needs Gemini CLI; tests/run runs it"]
fn a_denied_call_does_not_run_an_edited_one_runs_as_edited_and_an_approved_one_outlives_the_daemon() {
    let world = installed("gemini", "");
    let in_folder =
        json!({"name": "run_shell_command", "args": {"command": "rm ideas.md", "dir_path": "notes"}});
    let calls = [
        shell(hidden_call(&world, "grants add --program rm")),
        shell("rm -r notes"),
        in_folder,
        shell("rm -r notes"),
    ];
    let session = headless(&world, &calls);
    decide(&world, &["deny", "--reason", "Those are mine"]);
    decide(&world, &["approve", "--command", "cat todo.md"]);
    world.pending(1);
    restart_daemon(&world);
    let id = decide(&world, &["approve"]);
    let report = session.finish();
    assert_has(&report.result(0), "started by an agent that holdpoint guards");
    assert_has(&report.result(1), "Those are mine");
    assert_has(&report.result(2), "- ship");
    assert_has(&report.result(2), "The user edited your command");
    assert!(!world.project.join("notes").exists());
    world.ok(&["undo", &id]);
    assert_eq!(world.read("notes/ideas.md"), "- rest\n");
}

#[test]
#[ignore = "needs Gemini CLI; tests/run runs it"]
fn an_edit_rule_holds_both_file_tools() {
    let world = installed("gemini", "[[rule]]\nmatch = 'Edit(*.md)'\naction = 'hold'");
    let write = json!({"name": "write_file", "args": {"file_path": "new.md", "content": "hello\n"}});
    let edit = json!({"file_path": "README.md", "instruction": "Rename", "old_string": "Shop", "new_string": "Store"});
    let session = headless(&world, &[write, json!({"name": "replace", "args": edit})]);
    decide(&world, &["deny"]);
    assert_has(&text(&world.pending(1)[0]["diffs"][0]["diff"]), "+# Store");
    decide(&world, &["approve"]);
    session.finish();
    assert!(!world.project.join("new.md").exists());
    assert_eq!(world.read("README.md"), "# Store\n");
}

#[test]
#[ignore = "needs Gemini CLI; tests/run runs it"]
fn headless_no_failure_runs_a_held_call() {
    let world = installed("gemini", "window = 1");
    each_failure_stops_the_call(&world, || headless(&world, &[shell("rm -r notes")]).finish().result(0));
}

#[test]
#[ignore = "needs Gemini CLI and tmux; tests/run runs it"]
fn in_a_terminal_an_answer_reaches_the_model_and_what_is_not_decided_reaches_geminis_dialogs() {
    let dialogs = Dialogs { question: "Shared server", call: "Allow once" };
    answer_then_leave_to_the_terminal("gemini", question(), shell("rm -r notes"), dialogs);
}

#[test]
#[ignore = "needs Gemini CLI and tmux; tests/run runs it"]
fn in_a_terminal_a_broken_config_leaves_a_question_alone_and_prompts_for_a_call() {
    let world = installed("gemini", "window = ");
    let terminal = in_terminal(&world, "gemini", &[question(), shell("rm -r notes")]);
    press_enter_in(&terminal, "Shared server");
    terminal.see("holdpoint failed, so it asks");
    terminal.see("Allow once");
    assert!(world.project.join("notes").exists());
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
