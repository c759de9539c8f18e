//! What `doctor` says of each host.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::*;

#[test]
fn doctor_fails_for_each_way_the_hook_can_stop_working() {
    let world = World::new();
    assert_has(&world.refused(&["doctor"]), "run `holdpoint install`");
    let (binary, _) = install_from(&world, "bin");
    assert_has(&world.ok(&["doctor"]), "may need a restart");

    world.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert_has(&world.refused(&["doctor"]), "`disableAllHooks`");
    world.write(".claude/settings.json", "{}");
    world.configure("mode = 'lax'");
    assert_has(&world.refused(&["doctor"]), "line 1, column 8");
    world.configure("");

    fs::remove_file(&binary).unwrap();
    assert_has(&world.refused(&["doctor"]), "moved or removed");
    world.write(&binary, "#!/bin/sh\n");
    fs::set_permissions(&binary, Permissions::from_mode(0o755)).unwrap();
    assert_has(&world.refused(&["doctor"]), "did not deny a sample call");
}

/// A verb, run where `program --version` prints `version`.
fn with_host(world: &World, program: &str, version: &str, args: &[&str]) -> Command {
    let tools = world.root.path().join("tools");
    world.script(tools.join(program), &format!("echo '{version}'"));
    let mut command = world.command(args);
    command.env("PATH", format!("{}:/usr/bin:/bin", tools.display()));
    command
}

#[test]
fn the_entries_fit_the_version_of_claude_code() {
    let world = World::new();
    let run = |version: &str, verb| with_host(&world, "claude", &format!("{version} (Claude Code)"), &[verb]);
    for (version, known) in
        [("2.1.331", [false, false]), ("2.1.332", [true, false]), ("2.1.1000", [true, true])]
    {
        succeed(&mut run(version, "install"));
        let hooks = settings(&world)["hooks"].take();
        assert_eq!(["PreSkillShellCommand", "Interrupt"].map(|event| hooks.get(event).is_some()), known);
        succeed(&mut run(version, "doctor"));
    }
    assert_has(
        &fail(&mut run("2.1.334", "doctor")),
        "has a hook for Interrupt, which this Claude Code does not know",
    );
    succeed(&mut run("2.1.334", "install"));
    assert_has(&fail(&mut run("2.1.335", "doctor")), "lacks the hook for Interrupt");
}

#[test]
fn a_host_that_is_too_old_is_named_and_still_gets_the_hook() {
    for (program, version, said) in [
        ("claude", "2.0.76 (Claude Code)", "Claude Code 2.0.76 is too old"),
        ("codex", "codex-cli 0.165.0", "Codex CLI 0.165.0 is too old"),
    ] {
        let world = World::new();
        let output = succeed(&mut with_host(&world, program, version, &["install", "--host", program]));
        assert_has(&output, said);
        assert_has(&output, "Added the hook");
        assert_has(&fail(&mut with_host(&world, program, version, &["doctor"])), said);
    }
}

#[test]
fn a_host_that_would_run_both_the_users_hook_and_the_projects_is_named() {
    for host in ["copilot", "droid", "opencode", "pi"] {
        let world = World::new();
        world.ok(&["install", "--host", host]);
        assert!(!world.ok(&["doctor"]).contains("twice"));
        world.ok(&["install", "--host", host, "--project"]);
        assert_has(
            &world.ok(&["doctor"]),
            &format!("held twice; run `holdpoint uninstall --project --host {host}`"),
        );
    }
}

#[test]
fn a_hook_that_runs_an_older_copy_is_reported() {
    let world = World::new();
    let (binary, _) = install_from(&world, "bin");
    fs::remove_file(&binary).unwrap();
    world.script(&binary, "echo holdpoint 0.1.0");
    assert_has(&world.refused(&["doctor"]), "which is 0.1.0 while this is");
}

#[test]
fn settings_from_an_organisations_server_can_turn_hooks_off_or_give_the_hook() {
    let world = World::new();
    world.ok(&["install"]);
    let remote = world.home.join(".claude/remote-settings.json");
    world.write(&remote, r#"{"allowManagedHooksOnly": true,}"#);
    assert_has(&world.ok(&["doctor"]), "trailing comma at line 1 column 32; ask your administrator");
    world.write(&remote, r#"{"allowManagedHooksOnly": true}"#);
    assert_has(&world.refused(&["doctor"]), "`allowManagedHooksOnly` in");
    world.write(&remote, r#"{"disableAllHooks": true}"#);
    world.write(".claude/settings.json", r#"{"disableAllHooks": false}"#);
    assert_has(&world.refused(&["doctor"]), "ask your administrator");

    world.write(&remote, with(&settings(&world), json!({"allowManagedHooksOnly": true})).to_string());
    world.ok(&["uninstall"]);
    assert_has(&world.ok(&["doctor"]), "remote-settings.json denied a sample call");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs bubblewrap; tests/run runs it"]
fn managed_settings_in_etc_that_turn_hooks_off_are_reported() {
    for (host, file, contents, key) in [
        (
            "claude",
            "claude-code/managed-settings.json",
            r#"{"allowManagedHooksOnly": true}"#,
            "allowManagedHooksOnly",
        ),
        (
            "claude",
            "claude-code/managed-settings.d/10-hooks.json",
            r#"{"disableAllHooks": true}"#,
            "disableAllHooks",
        ),
        ("codex", "codex/requirements.toml", "allow_managed_hooks_only = true", "allow_managed_hooks_only"),
        ("codex", "codex/requirements.toml", "[features]\nhooks = false", "features.hooks"),
        (
            "gemini",
            "gemini-cli/settings.json",
            r#"{"hooksConfig": {"enabled": false}} // IT"#,
            "hooksConfig.enabled",
        ),
    ] {
        let world = World::new();
        let etc = world.root.path().join("etc");
        world.write(etc.join(file), contents);
        world.ok(&["install", "--host", host]);
        let mut doctor = world.program("bwrap");
        doctor.args(["--dev-bind", "/", "/", "--ro-bind"]).arg(etc).args(["/etc", BINARY, "doctor"]);
        assert_has(
            &fail(&mut doctor),
            &format!("turned off by `{key}` in /etc/{file}; ask your administrator"),
        );
    }
}
