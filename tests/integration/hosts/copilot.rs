//! Copilot CLI: its captured payloads, and the installed hook under the real client with a scripted model.
//! What the model removes is in each test's own scratch home.

use std::fs;

use super::callers::{HELD, captured, running, using};
use super::scenarios::*;
use crate::common::scripted::*;
use crate::common::*;
use serde_json::{Value, json};

const ENTRY: [&str; 2] = ["--host", "copilot"];

fn headless<'a>(world: &'a World, calls: &[Value]) -> Session<'a> {
    Session::start(world, "copilot", calls, "headless")
}

fn shell(command: &str) -> Value {
    json!({"name": "bash", "args": {"command": command, "description": "The next step"}})
}

fn question() -> Value {
    json!({"name": "ask_user", "args": fixture("copilot/AskUserQuestion.json")["tool_input"]})
}

#[test]
fn either_form_of_question_takes_an_option_or_any_text_and_no_failure_denies_one() {
    let world = World::new();
    let form = captured(&world, "copilot/AskUserQuestion");
    let plain = with(&form, json!({"tool_input": {"question": "Which?", "choices": ["Postgres", "SQLite"]}}));
    for question in [&form, &plain] {
        for (given, read) in [(json!("SQLite"), "SQLite"), (json!({"text": "DuckDB"}), "DuckDB")] {
            let hook = world.hook_with(&ENTRY, &[], question);
            answer(&world, given);
            hook.finish().assert("deny", read);
        }
    }
    assert_eq!(world.hook_with(&ENTRY, &[], &with(&form, json!({"tool_input": {}}))).finish().0, Value::Null);
    world.configure("window = ");
    assert_eq!(world.hook_with(&ENTRY, &[], &form).finish().0, Value::Null);
}

#[test]
fn a_subagent_is_part_of_its_parents_session_and_does_not_end_the_turn() {
    let world = World::new();
    let call = running(&captured(&world, "copilot/Bash-in-subagent"), HELD);
    let start = json!({
        "hook_event_name": "UserPromptSubmit",
        "session_id": call["parent_agent_id"],
        "cwd": world.project,
        "prompt": "Tidy up",
    });
    for payload in [start, captured(&world, "copilot/Stop-in-subagent")] {
        world.hook_with(&ENTRY, &[], &payload).finish();
    }
    assert_eq!(world.list(&["agents"])[0]["state"], "working");
    let (_hook, id) = world.parked(|| world.hook_with(&ENTRY, &[], &call));
    assert_eq!(world.show(&id)["session"], call["parent_agent_id"]);
}

#[test]
fn a_later_loss_is_a_commands_doing_only_if_it_outlived_its_call() {
    for (result, is_its_doing) in [
        ("<command started in background with shellId: 4>", true),
        ("exit code 1\n<command with shellId: 0 is still running after 30 seconds.>", true),
        ("<html>\n<shellId: 0 completed with exit code 0>", false),
    ] {
        let world = World::new();
        let after = running(&captured(&world, "copilot/Bash-async-PostToolUse"), "./server");
        let after = with(&after, json!({"tool_result": {"text_result_for_llm": result}}));
        let send = |name| world.hook_with(&ENTRY, &[], &event(&after, name)).finish();
        send("PreToolUse");
        send("PostToolUse");
        world.sh(": > src/main.rs");
        assert_eq!(send("Stop").to_person().is_some(), is_its_doing, "{result}");
    }
}

#[test]
fn an_mcp_tool_is_named_after_a_configured_server_with_a_hyphen() {
    let world =
        World::with_config("[[rule]]\nmatch = 'mcp__shop-eu__refund'\naction = 'deny'\nreason = 'Ask first'");
    world.write(".mcp.json", r#"{"mcpServers": {"shop-eu": {"command": "shop"}}}"#);
    let call = using(&captured(&world, "copilot/Bash"), "shop-eu-refund", json!({}));
    world.hook_with(&ENTRY, &[], &call).finish().assert("deny", "Ask first");
}

#[test]
fn under_vs_code_copilots_entry_reads_the_shell_and_runs_no_command_that_was_edited() {
    let world = World::new();
    let call = using(&captured(&world, "copilot/Bash"), "run_in_terminal", json!({"command": HELD}));
    let hook = world.hook_with(&ENTRY, &[], &call);
    decide(&world, &["approve", "--command", "ls notes"]);
    hook.finish().assert("deny", "in its place:\nls notes");
}

#[test]
#[ignore = "needs Copilot CLI; tests/run runs it"]
fn a_denied_call_does_not_run_an_edited_one_runs_as_edited_and_an_approved_one_can_be_undone() {
    deny_edit_approve_and_undo("copilot", shell);
}

#[test]
#[ignore = "needs Copilot CLI; tests/run runs it"]
fn the_model_hears_of_an_accident_which_can_be_undone() {
    let world = installed("copilot", "");
    world.write("tidy.pl", "unlink 'notes/todo.md';\n");
    let report = headless(&world, &[shell("perl tidy.pl")]).finish();
    assert_has(&report.result(0), "notes/todo.md");
    assert!(!world.project.join("notes/todo.md").exists());
    world.ok(&["undo", &text(&world.list(&["timeline"])[0]["id"])]);
    assert_eq!(world.read("notes/todo.md"), "- ship\n");
}

#[test]
#[ignore = "needs Copilot CLI; tests/run runs it"]
fn file_tools_are_held_and_so_is_an_edit_of_the_hooks() {
    let world = installed("copilot", "[[rule]]\nmatch = 'Edit(*.md)'\naction = 'hold'");
    let hooks = world.home.join(".copilot/hooks/holdpoint.json");
    let edit =
        |path, old, new| json!({"name": "edit", "args": {"path": path, "old_str": old, "new_str": new}});
    let create =
        json!({"name": "create", "args": {"path": world.project.join("new.md"), "file_text": "hello\n"}});
    let readme = world.project.join("README.md");
    let session = headless(
        &world,
        &[edit(&hooks, "\"PreToolUse\":", "\"Off\":"), create, edit(&readme, "Shop", "Store")],
    );
    assert_has(&world.pending(1)[0]["effects"].to_string(), "guard.settings");
    decide(&world, &["deny"]);
    decide(&world, &["deny"]);
    assert_has(&text(&world.pending(1)[0]["diffs"][0]["diff"]), "+# Store");
    decide(&world, &["approve"]);
    session.finish();
    assert!(!world.read(&hooks).contains("Off") && !world.project.join("new.md").exists());
    assert_eq!(world.read("README.md"), "# Store\n");
}

#[test]
#[ignore = "needs Copilot CLI; tests/run runs it"]
fn headless_no_failure_runs_a_held_call() {
    let world = installed("copilot", "window = 1");
    each_failure_stops_the_call(&world, || headless(&world, &[shell(HELD)]).finish().result(0));
}

#[test]
#[ignore = "needs Copilot CLI; tests/run runs it"]
fn claude_codes_entry_holds_a_call_once_with_or_without_copilots_own() {
    let world = World::new();
    world.ok(&["install", "--project", "--host", "claude"]);
    for (held, install) in [(1, None), (2, Some(&["--project"][..])), (3, Some(&[]))] {
        if let Some(place) = install {
            let _ = fs::remove_file(world.project.join(".github/copilot/settings.local.json"));
            world.ok(&[&["install", "--host", "copilot"], place].concat());
        }
        let session = headless(&world, &[shell(HELD)]);
        let id = decide(&world, &["approve"]);
        session.finish();
        assert!(!world.project.join("notes").exists());
        assert_eq!(world.list(&["log"]).len(), held);
        world.ok(&["undo", &id]);
    }
}

#[test]
#[ignore = "needs Copilot CLI; tests/run runs it"]
fn a_message_reaches_the_model_and_a_stop_denies_every_later_call() {
    let world = installed("copilot", "");
    let session = headless(&world, &[shell(HELD), shell(HELD), shell("touch late")]);
    let agent = text(&world.pending(1)[0]["session"]);
    world.ok(&["tell", &agent, "Use pnpm"]);
    decide(&world, &["approve", "--command", "ls"]);
    world.pending(1);
    world.ok(&["stop", &agent]);
    let report = session.finish();
    assert_has(&report.0["input"].to_string(), "Use pnpm");
    assert_has(&report.result(2), "The user stopped you");
    assert!(world.project.join("notes").exists() && !world.project.join("late").exists());
}

#[test]
#[ignore = "needs Copilot CLI and tmux; tests/run runs it"]
fn in_a_terminal_an_answer_reaches_the_model_and_what_is_not_decided_reaches_copilots_dialogs() {
    let dialogs =
        Dialogs { question: "Copilot needs information", call: "Do you want to allow this tool call?" };
    answer_then_leave_to_the_terminal("copilot", question(), shell(HELD), dialogs);
}

#[test]
#[ignore = "needs Copilot CLI and tmux; tests/run runs it"]
fn an_approval_skips_copilots_prompt_and_a_prompt_of_its_own_shows_in_the_list_of_agents() {
    let world = installed("copilot", "");
    let _inbox = open_inbox(&world);
    let terminal = in_terminal_as(&world, "copilot", &[shell(HELD), shell("touch stamp")], "prompting");
    decide(&world, &["approve"]);
    terminal.see("Do you want to run this command?");
    assert!(!world.project.join("notes").exists());
    let agent = || world.list(&["agents"]).remove(0);
    eventually("word of the prompt", || {
        (agent()["last_message"] == "Run command: touch stamp").then_some(())
    });
    assert_eq!(agent()["state"], "waiting");
    press_enter_in(&terminal, "Do you want to run this command?");
    agent_when(&world, "Finished");
    assert!(world.project.join("stamp").exists());
}
