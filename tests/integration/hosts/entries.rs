//! The entries in each host's settings: how they get there, and what they do once the binary is gone.

use std::fs;

use super::callers::*;
use crate::common::*;
use serde_json::{Value, json};

/// The command of a host's first entry, as installed.
fn entry(world: &World, file: &str, event: &str) -> String {
    let settings: Value = serde_json::from_str(&world.read(world.home.join(file))).unwrap();
    text(&settings["hooks"][event][0]["hooks"][0]["command"])
}

#[test]
fn install_sets_up_each_host_that_it_finds_and_uninstall_leaves_its_settings_as_they_were() {
    let world = World::new();
    let gemini = world.home.join(".gemini/settings.json");
    let own = "{\n  // Easier on the eyes.\n  \"ui\": {\"theme\": \"Dracula\"}\n}\n";
    world.write(&gemini, own);
    fs::create_dir(world.home.join(".codex")).unwrap();
    assert_has(&world.ok(&["install"]), "until you trust it");
    assert_has(&world.read(&gemini), "// Easier on the eyes.");
    assert_has(
        &world.refused(&["doctor"]),
        "not trusted, so Codex skips it for PreToolUse, PermissionRequest",
    );
    assert_eq!(world.ok(&["doctor", "--just-installed"]).matches("denied a sample call").count(), 3);
    assert_eq!(world.ok(&["install"]).matches("Already installed").count(), 3);
    world.ok(&["uninstall"]);
    assert_eq!(world.read(&gemini), own);
}

#[test]
fn doctor_finds_hooks_that_are_switched_off() {
    let world = World::new();
    world.ok(&["install", "--host", "codex"]);
    world.write(world.home.join(".codex/config.toml"), "[features]\nhooks = false\n");
    assert_has(&world.refused(&["doctor"]), "`features.hooks`");
    for (switch, said) in
        [(r#""enabled": false"#, "`hooksConfig.enabled`"), (r#""disabled": ["holdpoint"]"#, "/hooks enable")]
    {
        world.write(world.home.join(".gemini/settings.json"), format!(r#"{{"hooksConfig": {{{switch}}}}}"#));
        world.ok(&["install", "--host", "gemini"]);
        assert_has(&world.refused(&["doctor"]), said);
    }
}

#[test]
fn once_the_binary_is_gone_a_hosts_own_entry_stops_a_call_but_not_a_question() {
    for (host, file, event, question) in [
        ("codex", ".codex/hooks.json", "PreToolUse", "codex/request_user_input"),
        ("gemini", ".gemini/settings.json", "BeforeTool", "gemini/ask_user"),
        ("copilot", ".copilot/hooks/holdpoint.json", "PreToolUse", "copilot/AskUserQuestion"),
        ("droid", ".factory/settings.json", "PreToolUse", "droid/AskUser"),
    ] {
        let world = scripted::installed(host, "");
        fs::remove_file(world.home.join("bin/holdpoint")).unwrap();
        let (caller, command) = (caller(&world, host), entry(&world, file, event));
        let reply = |payload: &Value| {
            let mut shell = world.program("/bin/sh");
            // Droid gives a hook the payload's fields as variables too.
            shell.args(["-c", &command]).env("tool_name", text(&payload["tool_name"]));
            Hook::start(&mut shell, payload.to_string().as_bytes()).finish()
        };
        let question = captured(&world, question);
        assert_eq!(reply(&question).0, Value::Null);
        // A command that merely quotes a question is still a call.
        let verdict = if host == "copilot" { "ask" } else { "deny" };
        caller.assert(&reply(&running(&caller.payload, &question.to_string())), verdict, "could not be run");
    }
}

#[test]
fn claude_codes_entry_blocks_under_a_host_that_cannot_ask_once_the_binary_is_gone() {
    let world = scripted::installed("claude", "");
    fs::remove_file(world.home.join("bin/holdpoint")).unwrap();
    let command = entry(&world, ".claude/settings.json", "PreToolUse");
    for variable in ["CURSOR_VERSION", "DEVIN_PROJECT_DIR", "CONTINUE_PROJECT_DIR", "DROID_PROJECT_DIR"] {
        let output = world.program("/bin/sh").args(["-c", &command]).env(variable, "1").output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{variable}");
    }
}

#[test]
fn copilot_and_droid_are_found_checked_and_left_as_they_were() {
    let world = World::new();
    let (droid, own) =
        (world.home.join(".factory/settings.json"), "{\n  // Mine.\n  \"theme\": \"dark\"\n}\n");
    world.write(&droid, own);
    fs::create_dir(world.home.join(".copilot")).unwrap();
    world.ok(&["install"]);
    let checked = world.ok(&["doctor"]);
    for file in [".copilot/hooks/holdpoint.json", ".factory/settings.json"] {
        assert_has(&checked, &format!("{file} denied a sample call"));
    }
    world.ok(&["uninstall"]);
    assert_eq!(world.read(&droid), own);
    assert_eq!(fs::read_dir(world.home.join(".copilot/hooks")).unwrap().count(), 0);
}

#[test]
fn doctor_warns_of_a_host_that_would_run_both_the_users_entry_and_the_projects() {
    for (host, file) in
        [("copilot", ".github/copilot/settings.local.json"), ("droid", ".factory/settings.json")]
    {
        let world = World::new();
        world.ok(&["install", "--project", "--host", host]);
        assert_has(&world.read(file), &format!("hook --host {host}"));
        assert!(!world.ok(&["doctor"]).contains("held twice"));
        world.ok(&["install", "--host", host]);
        assert_has(&world.ok(&["doctor"]), "held twice");
    }
}

#[test]
fn doctor_finds_the_switches_of_copilot_and_droid() {
    for (host, file, settings, said) in [
        ("copilot", ".copilot/settings.json", "// Mine.\n{\"disableAllHooks\": true}", "`disableAllHooks`"),
        ("droid", ".factory/settings.json", r#"{"hooks": {"hooksDisabled": true}}"#, "hooksDisabled`"),
        ("droid", ".factory/hooks.json", r#"{"hooksDisabled": true}"#, "hooksDisabled`"),
    ] {
        let world = World::new();
        world.write(world.home.join(file), settings);
        world.ok(&["install", "--host", host]);
        assert_has(&world.refused(&["doctor"]), said);
    }
}

fn hook_of_the_users() -> Value {
    json!([{"hooks": [{"type": "command", "command": "lint"}]}])
}

#[test]
fn droids_entries_move_to_a_file_that_overrides_its_settings() {
    for name in ["hooks.json", "hooks/hooks.json"] {
        let world = World::new();
        let folder = world.home.join(".factory");
        let read = |name| serde_json::from_str::<Value>(&world.read(folder.join(name))).unwrap();
        world.ok(&["install", "--host", "droid"]);
        let own = json!({"PreToolUse": hook_of_the_users()});
        world.write(folder.join(name), own.to_string());
        assert_has(&world.refused(&["doctor"]), "overrides the hook for PreToolUse");

        world.ok(&["install", "--host", "droid"]);
        assert_has(&world.ok(&["doctor"]), &format!("{name} denied a sample call"));
        assert_eq!(read(name)["PreToolUse"][0], own["PreToolUse"][0]);
        assert_eq!(read("settings.json"), json!({}));
        world.ok(&["uninstall"]);
        assert_eq!(read(name), own);
    }
}

#[test]
fn installing_into_droid_never_turns_off_a_hook_of_the_users() {
    let world = World::new();
    let folder = world.home.join(".factory");
    world.write(folder.join("settings.json"), json!({"hooks": {"Stop": hook_of_the_users()}}).to_string());
    world.write(folder.join("hooks.json"), "{}");
    assert_has(&world.refused(&["install", "--host", "droid"]), "would turn off your hooks for Stop");
    assert_eq!(world.read(folder.join("hooks.json")), "{}");
}
