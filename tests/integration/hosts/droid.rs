//! The installed hook under the real Factory Droid, which talks to a scripted model on loopback.
//! What the model removes is in each test's own scratch home.

use super::callers::HELD;
use super::scenarios::{answer, deny_edit_approve_and_undo};
use crate::common::scripted::*;
use crate::common::*;
use serde_json::{Value, json};

fn headless<'a>(world: &'a World, calls: &[Value]) -> Session<'a> {
    Session::start(world, "droid", calls, "headless")
}

fn shell(command: &str) -> Value {
    json!({"name": "Execute", "args": {"command": command, "summary": "The next step"}})
}

#[test]
#[ignore = "needs Factory Droid; tests/run runs it"]
fn a_denied_call_does_not_run_an_edited_one_runs_as_edited_and_an_approved_one_can_be_undone() {
    deny_edit_approve_and_undo("droid", shell);
}

#[test]
#[ignore = "needs Factory Droid; tests/run runs it"]
fn its_processes_cannot_decide_even_once_they_have_detached() {
    let world = installed("droid", "");
    let hidden = hidden_call(&world, "grants add --program rm");
    // The child goes on once its parent has gone. The pipe makes the call wait for it.
    world.write(
        "detach.pl",
        format!("$p = $$; exit if fork; sleep 1 while getppid == $p; exec '{hidden}';\n"),
    );
    let report = headless(&world, &[shell("perl detach.pl 2>&1 | cat")]).finish();
    assert_has(&report.result(0), "started by an agent that holdpoint guards");
}

#[test]
#[ignore = "needs Factory Droid; tests/run runs it"]
fn an_accident_can_be_undone_even_if_its_command_failed() {
    let world = installed("droid", "");
    world.write("tidy.pl", "unlink shift; exit shift;\n");
    let calls = [shell("perl tidy.pl notes/todo.md 0"), shell("perl tidy.pl notes/ideas.md 1")];
    assert_has(&headless(&world, &calls).finish().0["input"].to_string(), "holdpoint undo");
    let entries = world.list(&["timeline"]);
    assert_eq!(entries.len(), 2);
    for entry in entries {
        world.ok(&["undo", &text(&entry["id"])]);
    }
    assert_eq!([world.read("notes/todo.md"), world.read("notes/ideas.md")], ["- ship\n", "- rest\n"]);
}

#[test]
#[ignore = "needs Factory Droid; tests/run runs it"]
fn from_its_file_of_hooks_it_holds_file_tools_an_mcp_call_and_an_edit_of_that_file() {
    let world = World::with_config(
        "[[rule]]\nmatch = 'Edit(*.md)'\naction = 'hold'\n[[rule]]\nmatch = 'mcp__shop__ship'\naction = 'hold'",
    );
    let hooks = world.home.join(".factory/hooks.json");
    world.write(&hooks, "{}");
    let server = json!({"type": "stdio", "command": "python3", "args": [test_file("drivers/mcp_server.py")]});
    world.write(world.home.join(".factory/mcp.json"), json!({"mcpServers": {"shop": server}}).to_string());
    world.ok(&["install", "--host", "droid"]);
    let edit = json!({"file_path": world.project.join("README.md"), "old_str": "Shop", "new_str": "Store"});
    let calls = [
        json!({"name": "Create", "args": {"file_path": hooks, "content": "{}"}}),
        json!({"name": "shop___ship", "args": {}}),
        json!({"name": "Edit", "args": edit}),
    ];
    let session = headless(&world, &calls);
    assert_has(&world.pending(1)[0]["effects"].to_string(), "guard.settings");
    decide(&world, &["deny"]);
    decide(&world, &["deny", "--reason", "Not today"]);
    assert_has(&text(&world.pending(1)[0]["diffs"][0]["diff"]), "+# Store");
    decide(&world, &["approve"]);
    assert_has(&session.finish().result(1), "Not today");
    assert_has(&world.read(&hooks), "--host droid");
    assert_eq!(world.read("README.md"), "# Store\n");
}

#[test]
#[ignore = "needs Factory Droid; tests/run runs it"]
fn no_failure_runs_a_held_call() {
    let world = installed("droid", "window = 1");
    each_failure_stops_the_call(&world, || headless(&world, &[shell(HELD)]).finish().result(0));
}

/// Headless, Droid does not offer `AskUser` to the model. It runs the hook for such a call all the same.
#[test]
#[ignore = "needs Factory Droid; tests/run runs it"]
fn an_answer_and_a_message_reach_the_model_and_a_stop_ends_the_turn() {
    let world = installed("droid", "");
    let _inbox = open_inbox(&world);
    let question = json!({"name": "AskUser", "args": fixture("droid/AskUser.json")["tool_input"]});
    let session = headless(&world, &[question, shell("ls"), shell(HELD), shell("touch late")]);
    let agent = text(&world.pending(1)[0]["session"]);
    world.ok(&["tell", &agent, "Use pnpm"]);
    answer(&world, json!("SQLite"));
    world.pending(1);
    world.ok(&["stop", &agent]);
    let report = session.finish();
    assert_has(&report.result(0), "SQLite");
    assert_has(&report.0["input"].to_string(), "Use pnpm");
    assert_eq!(report.0["done"], false);
    assert!(world.project.join("notes").exists() && !world.project.join("late").exists());
}
