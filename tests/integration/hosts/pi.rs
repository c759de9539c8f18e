//! The installed plugin under the real pi, which talks to a scripted model on loopback.

use std::fs;

use serde_json::{Value, json};

use super::plugins::{self, bash, decided_by, headless};
use crate::common::scripted::*;
use crate::common::*;

const HOST: &str = "pi";

fn write(path: &str) -> Value {
    json!({"name": "write", "args": {"path": path, "content": ""}})
}

#[test]
#[ignore = "needs pi; tests/run runs it"]
fn decisions_are_carried_out() {
    plugins::decisions_are_carried_out(HOST);
}

#[test]
#[ignore = "needs pi; tests/run runs it"]
fn no_failure_runs_a_held_call() {
    plugins::no_failure_runs_a_held_call(HOST);
}

#[test]
#[ignore = "needs pi and tmux; tests/run runs it"]
fn an_accident_is_noticed_and_undone() {
    plugins::an_accident_is_noticed_and_undone(HOST);
}

#[test]
#[ignore = "needs pi and tmux; tests/run runs it"]
fn it_is_seen_told_woken_and_stopped() {
    plugins::it_is_seen_told_woken_and_stopped(HOST);
}

#[test]
#[ignore = "needs pi and tmux; tests/run runs it"]
fn an_api_error_shows_as_a_failure() {
    plugins::an_api_error_shows_as_a_failure(HOST);
}

#[test]
#[ignore = "needs pi and tmux; tests/run runs it"]
fn a_hung_hook_runs_nothing_and_ends_with_the_turn() {
    plugins::a_hung_hook_runs_nothing_and_ends_with_the_turn(HOST);
}

#[test]
#[ignore = "needs pi; tests/run runs it"]
fn the_agent_can_neither_decide_nor_remove_the_plugin() {
    plugins::the_agent_can_neither_decide_nor_remove_the_plugin(HOST, |path| {
        write(&format!("file://{path}"))
    });
}

#[test]
#[ignore = "needs pi; tests/run runs it"]
fn rules_apply_to_its_file_tools() {
    let rules = "[[rule]]\nmatch = 'Edit(*.md)'\naction = 'hold'\n[[rule]]\nmatch = 'Read(notes/**)'\naction = 'deny'";
    let world = installed(HOST, rules);
    let edit = json!({"path": "README.md", "edits": [{"oldText": "Shop", "newText": "Store"}]});
    let read = json!({"name": "read", "args": {"path": "~/shop/notes/todo.md"}});
    let session = headless(&world, HOST, &[write("new.md"), json!({"name": "edit", "args": edit}), read]);
    decide(&world, &["deny"]);
    assert_has(&text(&world.pending(1)[0]["diffs"][0]["diff"]), "+# Store");
    decide(&world, &["approve"]);
    assert_has(&session.finish().result(2), "policy denies");
    assert!(!world.project.join("new.md").exists());
    assert_eq!(world.read("README.md"), "# Store\n");
}

#[test]
#[ignore = "needs pi and tmux; tests/run runs it"]
fn its_dialog_races_the_inbox() {
    let world = installed(HOST, "");
    let calls = ["rm -r notes", "rm notes/todo.md", "rm notes/ideas.md", "rm -r ./notes"].map(bash);
    let terminal = in_terminal(&world, HOST, &calls);
    terminal.see("holdpoint paused this");
    decide(&world, &["deny", "--reason", "Those are mine"]);
    terminal.see(r#"Run bash "rm notes/todo.md"?"#);
    decide(&world, &["approve", "--command", "cat notes/todo.md"]);

    let refused = text(&world.pending(1)[0]["id"]);
    terminal.see(r#"Run bash "rm notes/ideas.md"?"#);
    terminal.press(&["Down", "Enter"]);
    assert_eq!(decided_by(&world, &refused, "denied"), "terminal");
    let approved = text(&world.pending(1)[0]["id"]);
    press_enter_in(&terminal, r#"Run bash "rm -r ./notes"?"#);
    assert_eq!(decided_by(&world, &approved, "approved"), "terminal");

    let report = Report::when_done(&world);
    assert_has(&report.result(0), "Those are mine");
    assert_has(&report.result(1), "- ship");
    assert_eq!(report.result(1).matches("The user edited your command").count(), 1);
    assert_has(&report.result(2), "The user denied this call");
    assert!(!world.project.join("notes").exists());
    world.ok(&["undo", &approved]);
    assert_eq!(world.read("notes/ideas.md"), "- rest\n");
}

#[test]
#[ignore = "needs pi and tmux; tests/run runs it"]
fn without_holdpoint_its_dialog_asks() {
    let world = installed(HOST, "");
    fs::remove_file(world.home.join("bin/holdpoint")).unwrap();
    let terminal = in_terminal(&world, HOST, &[bash("rm -r notes")]);
    assert_has(&terminal.see(r#"Run bash "rm -r notes"?"#), "holdpoint could not be run");
    assert!(world.project.join("notes").exists());
    press_enter_in(&terminal, "Run bash");
    Report::when_done(&world);
    assert!(!world.project.join("notes").exists());
}
