//! The repository as a plugin for Claude Code, in place of entries in its settings.

use std::process::Command;

use super::*;
use crate::common::claude::{self, CLAUDE, bash};

fn claude_plugin(world: &World, args: &[&str]) -> String {
    let mut claude = world.program(fetched(CLAUDE));
    succeed(claude.arg("plugin").args(args).env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"))
}

/// The binary is where the installer puts it, which is not on the `PATH`.
fn with_plugin(config: &str) -> World {
    let mut world = World::with_config(config);
    world.binary = world.home.join(".local/bin/holdpoint");
    copy_binary(&world.binary);
    // Claude Code copies a plugin's whole folder, so give it one without the build.
    let clone = world.root.path().join("clone");
    world.write(clone.join("README.md"), "");
    succeed(Command::new("cp").arg("-R").args(["../.claude-plugin", "../hooks"].map(test_file)).arg(&clone));
    claude_plugin(&world, &["marketplace", "add", clone.to_str().unwrap()]);
    claude_plugin(&world, &["install", "holdpoint@holdpoint"]);
    world
}

#[test]
fn install_and_doctor_keep_the_plugin_and_the_entries_from_both_running() {
    let world = World::new();
    let (binary, _) = install_from(&world, ".local/bin");
    let enabled = json!({"enabledPlugins": {"holdpoint@holdpoint": true}});
    world.write(settings_path(&world), with(&settings(&world), enabled.clone()).to_string());
    assert_has(&world.refused(&["doctor"]), "each call is judged twice");
    assert_has(&world.ok(&["install"]), "The holdpoint plugin runs the hook");
    assert_eq!(settings(&world), enabled);
    assert_has(&world.ok(&["doctor"]), "the hook in the holdpoint plugin denied a sample call");
    assert_has(&world.ok(&["uninstall"]), "claude plugin uninstall holdpoint");

    std::fs::remove_file(binary).unwrap();
    assert_has(&fail(world.command(&["doctor"]).env("PATH", "/usr/bin:/bin")), "does not work");
    world.write(".claude/settings.json", r#"{"enabledPlugins": {"holdpoint@holdpoint": false}}"#);
    assert_has(&world.refused(&["doctor"]), "not in any agent's settings");
}

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn with_the_plugin_a_call_is_held_approved_and_undone_and_an_idle_agent_is_woken() {
    let world = with_plugin("");
    assert_has(&world.ok(&["doctor"]), "the holdpoint plugin denied a sample call");
    let script = [bash("rm -rf notes"), json!({"say": "All done."})];
    let terminal = claude::interactive(&world, &script, &["--", "--allowedTools", "Bash"]);
    terminal.see("Do you want to proceed?");
    claude::decide(&world, &["approve"]);
    let is_idle = |agent: &Value| agent["state"] == "idle";
    let agent = eventually("the turn's end", || world.list(&["agents"]).into_iter().find(is_idle));
    assert!(!world.project.join("notes").exists());
    world.ok(&["undo", "--last"]);
    assert_eq!(world.read("notes/todo.md"), "- ship\n");

    world.ok(&["tell", &text(&agent["session"]), "Use SQLite"]);
    let heard = || world.read(world.home.join("drive-results.json")).contains("Use SQLite").then_some(());
    eventually("the model to hear the message", heard);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Claude Code; tests/run runs it"]
fn with_the_plugin_commands_are_jailed() {
    let world = with_plugin("jail = true");
    world.write(world.home.join("diary.txt"), "private");
    world.script("peek", "cat \"$HOME/diary.txt\" || echo kept out");
    let results = claude::results(claude::headless(&world, &[bash("./peek")], &[], &[]));
    assert_has(&results[0].to_string(), "kept out");
}
