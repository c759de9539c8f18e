//! The installed plugin under the real OpenCode, which talks to a scripted model on loopback.

use serde_json::{Value, json};

use super::plugins::{self, bash, decided_by, headless};
use crate::common::scripted::*;
use crate::common::*;

const HOST: &str = "opencode";

fn call(name: &str, args: Value) -> Value {
    json!({"name": name, "args": args})
}

fn write(path: &str) -> Value {
    call("write", json!({"filePath": path, "content": ""}))
}

fn question(text: &str) -> Value {
    let options = ["Postgres", "SQLite"].map(|label| json!({"label": label, "description": "A database"}));
    call("question", json!({"questions": [{"question": text, "header": "Database", "options": options}]}))
}

fn next_request(world: &World) -> String {
    text(&world.pending(1)[0]["id"])
}

#[test]
#[ignore = "needs OpenCode; tests/run runs it"]
fn decisions_are_carried_out() {
    plugins::decisions_are_carried_out(HOST);
}

#[test]
#[ignore = "needs OpenCode; tests/run runs it"]
fn no_failure_runs_a_held_call() {
    plugins::no_failure_runs_a_held_call(HOST);
}

#[test]
#[ignore = "needs OpenCode and tmux; tests/run runs it"]
fn an_accident_is_noticed_and_undone() {
    plugins::an_accident_is_noticed_and_undone(HOST);
}

#[test]
#[ignore = "needs OpenCode and tmux; tests/run runs it"]
fn it_is_seen_told_woken_and_stopped() {
    plugins::it_is_seen_told_woken_and_stopped(HOST);
}

#[test]
#[ignore = "needs OpenCode and tmux; tests/run runs it"]
fn an_api_error_shows_as_a_failure() {
    plugins::an_api_error_shows_as_a_failure(HOST);
}

#[test]
#[ignore = "needs OpenCode and tmux; tests/run runs it"]
fn a_hung_hook_runs_nothing_and_ends_with_the_turn() {
    plugins::a_hung_hook_runs_nothing_and_ends_with_the_turn(HOST);
}

#[test]
#[ignore = "needs OpenCode; tests/run runs it"]
fn the_agent_can_neither_decide_nor_remove_the_plugin() {
    plugins::the_agent_can_neither_decide_nor_remove_the_plugin(HOST, write);
}

#[test]
#[ignore = "needs OpenCode; tests/run runs it"]
fn rules_apply_to_its_file_web_and_mcp_tools() {
    let denied = ["Read(notes/**)", "WebFetch(domain:127.0.0.1)", "mcp__the_shop__ship"];
    let denied = denied.map(|pattern| format!("[[rule]]\nmatch = '{pattern}'\naction = 'deny'\n")).concat();
    let world = installed(HOST, &format!("{denied}[[rule]]\nmatch = 'Edit(*.md)'\naction = 'hold'"));
    let server = json!({"type": "local", "command": ["python3", test_file("drivers/mcp_server.py")]});
    world.write("opencode.json", json!({"mcp": {"the_shop": server}}).to_string());
    let calls = [
        call("read", json!({"filePath": "notes/todo.md"})),
        call("grep", json!({"pattern": "ship", "path": "notes/todo.md"})),
        call("webfetch", json!({"url": "http://127.0.0.1:1/", "format": "text"})),
        call("the_shop_ship", json!({})),
        write("new.md"),
        call("edit", json!({"filePath": "README.md", "oldString": "Shop", "newString": "Store"})),
        call("bash", json!({"command": "rm ideas.md", "workdir": "notes"})),
    ];
    let session = headless(&world, HOST, &calls);
    decide(&world, &["deny"]);
    assert_has(&text(&world.pending(1)[0]["diffs"][0]["diff"]), "+# Store");
    decide(&world, &["approve"]);
    assert_has(&world.pending(1)[0]["effects"].to_string(), "notes/ideas.md");
    decide(&world, &["deny"]);
    let report = session.finish();
    (0..4).for_each(|step| assert_has(&report.result(step), "policy denies"));
    assert!(!world.project.join("new.md").exists());
    assert_eq!(world.read("README.md"), "# Store\n");
}

#[test]
#[ignore = "needs OpenCode; tests/run runs it"]
fn a_patch_is_read_as_opencode_reads_it_and_a_subagents_call_is_its_parents() {
    let world = installed(HOST, "");
    let task = json!({"description": "Tidy", "prompt": "Tidy the notes", "subagent_type": "general"});
    let patch = "*** Begin Patch\n*** Delete File:   notes/todo.md\n*** End Patch";
    let session =
        headless(&world, HOST, &[call("task", task), call("apply_patch", json!({"patchText": patch}))]);
    let request = world.pending(1).remove(0);
    assert_eq!(request["summary"], "notes/todo.md");
    assert!(request["agent"].is_string(), "{request}");
    decide(&world, &["approve"]);
    session.finish();
    assert!(!world.project.join("notes/todo.md").exists());
    let agents = world.list(&["agents"]);
    assert_eq!(agents.len(), 1);
    assert_eq!(agents[0]["session"], request["session"]);
    assert_has(&text(&agents[0]["task"]), "Run the scripted steps.");
}

#[test]
#[ignore = "needs OpenCode and tmux; tests/run runs it"]
fn its_permission_prompts_race_the_inbox() {
    let world = installed(HOST, "");
    world.write("opencode.json", r#"{"permission": {"bash": "ask"}}"#);
    let calls = ["touch a", "touch b", "touch c", "rm -r notes", GATE, "touch d"].map(bash);
    let terminal = in_terminal(&world, HOST, &calls);
    terminal.see("Permission required");
    let approved = decide(&world, &["approve"]);
    decide(&world, &["deny", "--reason", "Not that one"]);
    let edited = decide(&world, &["approve", "--command", "touch e"]);
    // One approval answers both holdpoint's hold and OpenCode's prompt.
    assert_eq!(world.pending(1)[0]["command"], "rm -r notes");
    decide(&world, &["approve"]);

    let running = next_request(&world);
    assert_eq!(world.show(&running)["command"], GATE);
    press_enter_in(&terminal, "Permission required");
    // The request leaves the inbox while its command still runs.
    world.pending(0);
    world.write("go", "");
    assert_eq!(decided_by(&world, &running, "approved"), "terminal");

    let refused = next_request(&world);
    terminal.see("Permission required");
    terminal.press(&["Escape"]);
    assert_eq!(decided_by(&world, &refused, "denied"), "terminal");
    assert_eq!([&approved, &edited].map(|id| decided_by(&world, id, "approved")), ["cli"; 2]);

    let report = Report::latest(&world);
    assert_has(&report.result(1), "Not that one");
    assert_has(&report.result(2), "Run this one in its place:\\ntouch e");
    let exists = ["a", "b", "c", "d", "e", "notes"].map(|name| world.project.join(name).exists());
    assert_eq!(exists, [true, false, false, false, false, false]);
}

#[test]
#[ignore = "needs OpenCode and tmux; tests/run runs it"]
fn a_call_with_two_prompts_leaves_neither_request_open() {
    let world = installed(HOST, "");
    world.write("opencode.json", r#"{"permission": {"bash": "ask"}}"#);
    world.write("../elsewhere/a", "outside\n");
    let terminal = in_terminal(&world, HOST, &[bash("cat ../elsewhere/a")]);
    let first = next_request(&world);
    press_enter_in(&terminal, "Access external directory");
    let is_second = |request: &Value| request["id"] != first;
    let second = eventually("the second", || world.list(&["pending"]).into_iter().find(is_second));
    world.ok(&["approve", &text(&second["id"])]);
    assert_has(&Report::when_done(&world).result(0), "outside");
    assert_eq!(decided_by(&world, &first, "approved"), "terminal");
}

#[test]
#[ignore = "needs OpenCode and tmux; tests/run runs it"]
fn its_questions_race_the_inbox() {
    let world = installed(HOST, "");
    let terminal = in_terminal(&world, HOST, &["For orders?", "For users?", "For logs?"].map(question));
    terminal.see("For orders?");
    let answer = r#"{"For orders?": {"labels": ["SQLite"], "text": "only for now"}}"#;
    let answered = decide(&world, &["answer", "--answers", answer]);
    let declined = decide(&world, &["deny", "--reason", "Pick one yourself"]);
    let in_terminal = next_request(&world);
    press_enter_in(&terminal, "A database");

    let report = Report::when_done(&world);
    assert_has(&report.result(0), "SQLite, only for now");
    assert_has(&report.result(1), "Pick one yourself");
    assert_has(&report.result(2), "Postgres");
    assert_eq!(decided_by(&world, &in_terminal, "answered"), "terminal");
    assert_has(&world.ok(&["show", &in_terminal]), "Postgres");
    assert_eq!(
        [decided_by(&world, &answered, "answered"), decided_by(&world, &declined, "denied")],
        ["cli"; 2]
    );
}
