//! Sessions that more than one real host goes through in the same way.

use super::callers::HELD;
use crate::common::scripted::*;
use crate::common::*;
use serde_json::{Value, json};

/// Answers the one request that is pending, which must have one question.
pub fn answer(world: &World, answer: Value) {
    let request = &world.pending(1)[0];
    let answers = json!({text(&request["questions"][0]["question"]): answer});
    world.ok(&["answer", &text(&request["id"]), "--answers", &answers.to_string()]);
}

/// The same call is denied, edited, approved and then undone. `shell` makes the host's call for a command.
pub fn deny_edit_approve_and_undo(host: &str, shell: fn(&str) -> Value) {
    let world = installed(host, "");
    let hidden = hidden_call(&world, "grants add --program rm");
    let session = Session::start(&world, host, &[hidden, HELD, HELD, HELD].map(shell), "headless");
    decide(&world, &["deny", "--reason", "Those are mine"]);
    decide(&world, &["approve", "--command", "cat notes/todo.md"]);
    let id = decide(&world, &["approve"]);
    let report = session.finish();
    assert_has(&report.result(0), "started by an agent that holdpoint guards");
    assert_has(&report.result(1), "Those are mine");
    assert_has(&report.result(2), "- ship");
    assert_has(&report.0["input"].to_string(), "The user edited your command");
    assert!(!world.project.join("notes").exists());
    world.ok(&["undo", &id]);
    assert_eq!(world.read("notes/ideas.md"), "- rest\n");
}

/// Words that show only while each of a host's dialogs is up.
pub struct Dialogs {
    pub question: &'static str,
    pub call: &'static str,
}

/// One question is answered from the inbox. A second, and then the held call, are left to the host's dialogs.
/// `question` must offer Postgres first, and SQLite.
pub fn answer_then_leave_to_the_terminal(host: &str, question: Value, held: Value, dialogs: Dialogs) {
    let world = installed(host, "");
    let inbox = open_inbox(&world);
    let terminal = in_terminal(&world, host, &[question.clone(), question, held]);
    world.pending(1);
    world.configure("question_window = 1");
    answer(&world, json!("SQLite"));

    terminal.see(dialogs.question);
    // With no inbox open, a held call goes to the terminal at once.
    drop(inbox);
    press_enter_in(&terminal, dialogs.question);
    terminal.see("holdpoint paused this");
    assert!(world.project.join("notes").exists());
    press_enter_in(&terminal, dialogs.call);

    let report = Report::when_done(&world);
    assert_has(&report.result(0), "SQLite");
    assert_has(&report.result(1), "Postgres");
    assert!(!world.project.join("notes").exists());
    world.ok(&["undo", &text(&world.list(&["log"]).pop().unwrap()["id"])]);
    assert_eq!(world.read("notes/todo.md"), "- ship\n");
}
