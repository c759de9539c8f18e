//! With the real hosts, each talking to a scripted model on loopback.

use super::*;
use crate::common::claude::{self, bash};
use crate::common::scripted::{self, GATE, agent_when, at_gate, in_terminal, open_inbox, times_heard};

const ANY_COMMAND: [&str; 3] = ["--", "--allowedTools", "Bash"];

#[test]
#[ignore = "needs Claude Code and tmux; tests/run runs it"]
fn claude_is_woken_after_a_cd_with_its_terminal_free_and_not_after_a_clear() {
    let world = claude::installed("");
    let terminal =
        claude::interactive(&world, &[bash("cd src"), json!({"say": "Shall I add tests?"})], &ANY_COMMAND);
    let agent = agent_when(&world, "Asks a question");
    let session = text(&agent["session"]);
    assert_eq!(agent["last_message"], "Shall I add tests?");

    terminal.press(&["half a thought"]);
    world.ok(&["tell", &session, "Yes, for the pelican"]);
    assert_eq!(times_heard(&world, "for the pelican"), 1);
    assert_has(&terminal.see("message from cli: Yes, for the pelican"), "half a thought");
    assert_eq!(agent_when(&world, "Finished")["messages"][0]["status"], "delivered");

    terminal.press(&["C-u", "/clear"]);
    terminal.see("/clear");
    terminal.press(&["Enter"]);
    let new = text(&agent_when(&world, "Has no task yet")["session"]);
    assert_has(&world.refused(&["tell", &session, "Too late"]), "has ended");
    world.ok(&["tell", &new, "Feed the walrus"]);
    assert_eq!(times_heard(&world, "Feed the walrus"), 1);

    drop(terminal);
    eventually("the end", || (world.json(&["agents", &new])["state"] == "ended").then_some(()));
}

#[test]
#[ignore = "needs Claude Code and tmux; tests/run runs it"]
fn claude_shows_as_failed_and_a_message_makes_it_try_again() {
    let world = claude::installed("");
    let _terminal = claude::interactive(&world, &[json!({"status": 429})], &[]);
    let agent = agent_when(&world, "Failed: rate limit");
    assert_eq!(agent["state"], "failed");
    world.ok(&["tell", &text(&agent["session"]), "Try the pelican again"]);
    assert_eq!(times_heard(&world, "the pelican again"), 1);
}

#[test]
#[ignore = "needs Claude Code and tmux; tests/run runs it"]
fn claude_is_stopped_before_its_next_call_and_also_at_a_dialog() {
    let world = claude::installed("");
    let calls = [bash(GATE), bash("touch second"), bash("rm -rf notes"), bash("touch fourth")];
    let terminal = claude::interactive(&world, &calls, &ANY_COMMAND);
    let session = at_gate(&world, "stop", &[]);
    terminal.see("The user stopped you");
    agent_when(&world, "Stopped");

    world.ok(&["tell", &session, "Go on"]);
    world.pending(1);
    world.ok(&["stop", &session]);
    terminal.until("the dialog's end", |screen| !screen.contains("Do you want to proceed?"));
    agent_when(&world, "Stopped");
    assert_eq!(
        ["second", "notes", "fourth"].map(|name| world.project.join(name).exists()),
        [false, true, false]
    );
}

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn headless_claude_hears_at_its_next_call_and_exits() {
    let world = claude::installed("");
    let driver = claude::headless(&world, &[bash(GATE), bash("true")], &[], &[]);
    at_gate(&world, "tell", &["Feed the pelican"]);
    assert_eq!(json!(claude::results(driver)).to_string().matches("Feed the pelican").count(), 1);
    assert_eq!(agent_when(&world, "Ended")["last_message"], "Script finished.");
}

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn an_mcp_server_gets_the_form_that_was_filled_in_elsewhere() {
    let world = claude::installed("");
    let _inbox = open_inbox(&world);
    let servers =
        json!({"mcpServers": {"shop": {"command": "python3", "args": [test_file("drivers/mcp_server.py")]}}});
    let call = json!({"name": "mcp__shop__ship", "input": {}});
    let driver =
        claude::headless(&world, &[call], &[], &["mcp__shop__ship", "--mcp-config", &servers.to_string()]);
    claude::decide(&world, &["answer", "--answers", r#"{"target": "staging", "replicas": 2}"#]);
    let result = claude::results(driver)[0]["content"].to_string().replace('\\', "");
    assert_has(&result, r#"{"action": "accept", "content": {"target": "staging", "replicas": 2}}"#);
}

#[test]
#[ignore = "needs Codex CLI and tmux; tests/run runs it"]
fn codex_hears_at_its_next_call_and_is_woken_by_its_own_queue() {
    let world = scripted::installed("codex", "");
    scripted::Session::start(&world, "codex", &[], "trust").finish();
    let terminal = in_terminal(&world, "codex", &[json!({"name": "exec_command", "args": {"cmd": GATE}})]);
    let session = at_gate(&world, "tell", &["Feed the pelican"]);
    assert_eq!(agent_when(&world, "Finished")["last_message"], "done");
    assert_eq!(times_heard(&world, "Feed the pelican"), 1);

    world.ok(&["tell", &session, "Feed the walrus"]);
    assert_eq!(times_heard(&world, "Feed the walrus"), 1);
    terminal.see("Feed the walrus");
    assert_eq!(world.json(&["agents", &session])["messages"][1]["status"], "delivered");
}

#[test]
#[ignore = "needs Codex CLI; tests/run runs it"]
fn codex_cannot_be_made_to_end_its_turn_so_each_call_is_denied() {
    let world = scripted::installed("codex", "");
    scripted::Session::start(&world, "codex", &[], "trust").finish();
    let calls = [GATE, "touch second", "touch third"]
        .map(|line| json!({"name": "exec_command", "args": {"cmd": line}}));
    let session = scripted::Session::start(&world, "codex", &calls, "exec");
    at_gate(&world, "stop", &[]);
    assert_has(&session.finish().result(2), "The user stopped you");
    assert!(!world.project.join("second").exists() && !world.project.join("third").exists());
}

#[test]
#[ignore = "needs Gemini CLI and tmux; tests/run runs it"]
fn gemini_is_stopped_and_hears_with_its_next_turn() {
    let world = scripted::installed("gemini", "");
    let calls =
        [GATE, "touch second"].map(|line| json!({"name": "run_shell_command", "args": {"command": line}}));
    let terminal = in_terminal(&world, "gemini", &calls);
    let session = at_gate(&world, "stop", &[]);
    agent_when(&world, "Stopped");
    terminal.see("The user stopped you");
    assert!(!world.project.join("second").exists());

    assert_has(&world.ok(&["tell", &session, "Feed the pelican"]), "It cannot be woken");
    terminal.press(&["Go on"]);
    terminal.see("Go on");
    eventually("a new turn", || {
        std::thread::sleep(std::time::Duration::from_millis(300));
        terminal.press(&["Enter"]);
        (world.json(&["agents", &session])["status"] != "Stopped").then_some(())
    });
    assert_eq!(times_heard(&world, "Feed the pelican"), 1);
    assert_eq!(agent_when(&world, "Finished")["last_message"], "done");
}
