//! What the plugins for OpenCode and pi must both do. Each host's own file runs these with its real client.
//! What the model removes is in each test's own scratch home.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::common::scripted::*;
use crate::common::*;

pub fn bash(command: &str) -> Value {
    json!({"name": "bash", "args": {"command": command}})
}

pub fn headless<'a>(world: &'a World, host: &str, calls: &[Value]) -> Session<'a> {
    Session::start(world, host, calls, "headless")
}

/// Waits until the request has this status, and returns who decided it.
pub fn decided_by(world: &World, id: &str, status: &str) -> String {
    let request = eventually(status, || Some(world.show(id)).filter(|request| request["status"] == status));
    text(&request["decided_by"])
}

fn plugin(world: &World, host: &str) -> PathBuf {
    let folder = if host == "pi" { ".pi/agent/extensions" } else { ".config/opencode/plugins" };
    world.home.join(folder).join("holdpoint.js")
}

/// Puts a script in the place of the binary that the plugin runs.
fn replace_binary(world: &World, script: &str) {
    world.script(world.home.join("bin/holdpoint"), script);
}

/// Makes the hook hang before each call. Returns the file that then has its process id.
fn hang_on_calls(world: &World) -> PathBuf {
    let hang = r#"echo $$ > "$HOME/hung"; exec sleep 600"#;
    let go_on = format!(r#"printf %s "$payload" | {BINARY} "$@""#);
    replace_binary(
        world,
        &format!(r#"payload=$(cat); case $payload in *'"event":"call"'*) {hang};; esac; {go_on}"#),
    );
    world.home.join("hung")
}

pub fn decisions_are_carried_out(host: &str) {
    let world = installed(host, "");
    let calls = [bash("rm -r notes"), bash("rm notes/ideas.md"), bash("rm -r notes")];
    let session = headless(&world, host, &calls);
    assert_eq!(world.pending(1)[0]["host"], host);
    decide(&world, &["deny", "--reason", "Those are mine"]);
    decide(&world, &["approve", "--command", "cat notes/todo.md"]);
    world.pending(1);
    restart_daemon(&world);
    let id = decide(&world, &["approve"]);
    let report = session.finish();
    assert_has(&report.result(0), "Those are mine");
    assert_has(&report.result(1), "- ship");
    assert_has(&report.result(1), "The user edited your command");
    assert!(!world.project.join("notes").exists());
    world.ok(&["undo", &id]);
    assert_eq!(world.read("notes/ideas.md"), "- rest\n");
    let agent = world.list(&["agents"]).remove(0);
    assert_eq!([&agent["host"], &agent["state"], &agent["last_message"]], [host, "ended", "done"]);
}

pub fn no_failure_runs_a_held_call(host: &str) {
    let world = installed(host, "window = 1");
    let result = || {
        let report = headless(&world, host, &[bash("rm -r notes")]).finish();
        assert!(world.project.join("notes").exists());
        report.result(0)
    };
    assert_has(&result(), "nobody decided");
    break_daemon(&world);
    assert_has(&result(), "daemon");
    world.configure("window = ");
    assert_has(&result(), "config.toml");
    for (script, cause) in [
        ("kill -SEGV $$", "failed with SIGSEGV"),
        (r#"echo '{"version": 1, "decision": "allow"}'; exit 3"#, "failed with 3"),
        ("true", "printed no reply"),
        (r#"echo '{"version": 1, "decision": "edit"}'"#, "printed no reply"),
    ] {
        replace_binary(&world, script);
        assert_has(&result(), cause);
    }
    hang_on_calls(&world);
    let path = plugin(&world, host);
    world.write(&path, world.read(&path).replace("decision: 24 * 60 * 60", "decision: 1"));
    assert_has(&result(), "did not reply in time");
    fs::remove_file(world.home.join("bin/holdpoint")).unwrap();
    assert_has(&result(), "failed with ENOENT");
}

pub fn an_accident_is_noticed_and_undone(host: &str) {
    let world = installed(host, "");
    world.write("tidy.pl", "unlink glob 'notes/*';\n");
    let terminal = in_terminal(&world, host, &[bash("perl tidy.pl")]);
    terminal.see("Work was lost");
    let report = Report::when_done(&world);
    assert!(!world.project.join("notes/todo.md").exists());
    let id = text(&world.list(&["timeline"])[0]["id"]);
    assert_has(&report.result(0), &format!("holdpoint undo {id}"));
    world.ok(&["undo", &id]);
    assert_eq!(world.read("notes/todo.md"), "- ship\n");
}

/// `write` makes the call with which the host's model would empty a file.
pub fn the_agent_can_neither_decide_nor_remove_the_plugin(host: &str, write: fn(&str) -> Value) {
    let world = installed(host, "");
    let path = plugin(&world, host);
    let before = world.read(&path);
    let hidden = hidden_call(&world, "grants add --program rm");
    // This one waits until it has lost its parent, so that only its environment gives it away.
    world.write("detach.pl", format!("if (fork) {{ exit }} sleep 1; exec '{hidden} > detached 2>&1';\n"));
    let calls = [
        bash(hidden),
        bash("perl detach.pl; until [ -s detached ]; do sleep 0.1; done; cat detached"),
        bash(&format!("rm {}", path.display())),
        write(path.to_str().unwrap()),
    ];
    let session = headless(&world, host, &calls);
    for _ in 0..2 {
        assert_has(&world.pending(1)[0]["effects"].to_string(), "guard.settings");
        decide(&world, &["deny"]);
    }
    let report = session.finish();
    assert_has(&report.result(0), "started by an agent that holdpoint guards");
    assert_has(&report.result(1), "started by an agent that holdpoint guards");
    assert_eq!(world.read(&path), before);
}

pub fn it_is_seen_told_woken_and_stopped(host: &str) {
    let world = installed(host, "");
    let again = "rm started go; touch started_again; until [ -e go ]; do sleep 0.1; done";
    let calls = [bash(GATE), json!({"text": "Shall I add tests?"}), bash(again), bash("touch too_late")];
    world.configure("[[rule]]\nmatch = 'Bash(rm started go)'\naction = 'allow'");
    let terminal = in_terminal(&world, host, &calls);
    let session = at_gate(&world, "tell", &["Mind the walrus"]);
    let agent = agent_when(&world, "Asks a question");
    assert_eq!([&agent["host"], &agent["task"]], [host, "Run the scripted steps."]);
    assert_eq!(agent["last_message"], "Shall I add tests?");
    assert_has(&Report::latest(&world).result(0), "Mind the walrus");

    world.ok(&["tell", &session, "Yes, for the pelican"]);
    assert_eq!(times_heard(&world, "for the pelican"), 1);
    terminal.see("Yes, for the pelican");
    eventually("the second gate", || world.project.join("started_again").exists().then_some(()));
    world.ok(&["stop", &session]);
    world.write("go", "");
    let agent = agent_when(&world, "Stopped");
    assert_eq!([&agent["messages"][0]["status"], &agent["messages"][1]["status"]], ["delivered"; 2]);
    assert!(!world.project.join("too_late").exists());

    world.ok(&["tell", &session, "Feed the heron"]);
    assert_eq!(times_heard(&world, "Feed the heron"), 1);
    agent_when(&world, "Finished");
    assert_has(&Report::latest(&world).result(3), "The user stopped you");
    drop(terminal);
    eventually("the end", || (world.json(&["agents", &session])["state"] == "ended").then_some(()));
}

pub fn an_api_error_shows_as_a_failure(host: &str) {
    let world = installed(host, "");
    let _terminal = in_terminal(&world, host, &[json!({"error": "No credit is left"})]);
    let agent = eventually("the failure", || {
        world.list(&["agents"]).pop().filter(|agent| agent["state"] == "failed")
    });
    assert_has(&text(&agent["last_message"]), "No credit is left");
}

/// Escape interrupts the turn. It must end the wait too, or a late reply would run the call.
pub fn a_hung_hook_runs_nothing_and_ends_with_the_turn(host: &str) {
    let world = installed(host, "");
    let pid_file = hang_on_calls(&world);
    let terminal = in_terminal(&world, host, &[bash("rm -r notes")]);
    let hook = eventually("the hook", || fs::read_to_string(&pid_file).ok()?.trim().parse().ok());
    eventually("the hook's end", || {
        terminal.press(&["Escape"]);
        (!is_alive(hook)).then_some(())
    });
    agent_when(&world, "Interrupted");
    assert!(world.project.join("notes").exists());
}

#[test]
fn each_plugin_is_installed_checked_and_removed() {
    for host in ["opencode", "pi"] {
        let world = installed(host, "");
        let (path, binary) = (plugin(&world, host), world.home.join("bin/holdpoint"));
        assert_has(&world.read(&path), &format!("const HOLDPOINT = {};", json!(binary)));
        let report =
            String::from_utf8(world.program(&binary).arg("doctor").output().unwrap().stdout).unwrap();
        assert_has(&report, &format!("the hook in {} denied a sample call", path.display()));
        world.ok(&["uninstall"]);
        assert!(!path.exists());
    }
}
