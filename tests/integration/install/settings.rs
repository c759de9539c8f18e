//! `install`, `uninstall`, `doctor` and `install.sh`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::common::*;
use serde_json::{Value, json};

const FOREIGN: &str = r#"{
	"model": "opus",   "big": 12345678901234567890123,
	"hooks": {
		"PreToolUse": [
			{"matcher": "*", "hooks": [{"type": "command", "command": "lint-holdpoint hook"}]}
		]
	}
}
"#;

fn settings_path(world: &World) -> PathBuf {
    world.home.join(".claude/settings.json")
}

fn settings(world: &World) -> Value {
    serde_json::from_str(&world.read(settings_path(world))).unwrap()
}

fn handlers(world: &World, event: &str) -> Vec<Value> {
    settings(world)["hooks"][event]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|group| group["hooks"].as_array().unwrap().clone())
        .collect()
}

fn install_from(world: &World, folder: &str) -> (PathBuf, String) {
    let binary = world.home.join(folder).join("holdpoint");
    copy_binary(&binary);
    let summary = succeed(world.program(&binary).arg("install"));
    (binary, summary)
}

fn run_registered(world: &World, command: &str) -> Reply {
    let mut shell = world.program("/bin/sh");
    shell
        .args(["-c", &text(&handlers(world, "PreToolUse")[0]["command"])])
        .env("PATH", "")
        .env("HOLDPOINT_WINDOW", "0");
    Hook::start(&mut shell, world.bash(command).to_string().as_bytes()).finish()
}

#[test]
fn every_entry_has_a_timeout_beyond_its_own_deadline() {
    let world = World::new();
    world.ok(&["install"]);
    for event in settings(&world)["hooks"].as_object().unwrap().keys() {
        let handler = &handlers(&world, event)[0];
        let command = text(&handler["command"]);
        let deadline: u64 =
            command.split("--deadline ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        assert!(deadline < handler["timeout"].as_u64().unwrap(), "{event}");
    }
}

#[test]
fn the_command_works_from_an_awkward_path_with_no_path_and_asks_once_it_is_gone() {
    let world = World::new();
    let (binary, _) = install_from(&world, "Zoë's $tools & more");
    run_registered(&world, "rm -rf notes").assert("ask", "notes");
    assert_eq!(run_registered(&world, "ls").decision(), "pass");
    fs::remove_file(binary).unwrap();
    run_registered(&world, "ls").assert("ask", "could not be run");
}

#[test]
fn uninstall_gives_back_the_file_byte_for_byte() {
    let world = World::new();
    for original in [
        FOREIGN.to_owned(),
        format!("\u{feff}{}", FOREIGN.replace('\n', "\r\n")),
        "{\n  \"a\": 1\n}\n".to_owned(),
    ] {
        world.write(settings_path(&world), &original);
        world.ok(&["install"]);
        assert_has(&world.read(settings_path(&world)), "--mirror");
        world.ok(&["uninstall"]);
        assert_eq!(world.read(settings_path(&world)), original);
    }
}

#[test]
fn a_foreign_hook_in_our_group_stays() {
    let world = World::new();
    let foreign = json!({"type": "command", "command": "audit"});
    let ours = json!({"type": "command", "command": "/old/holdpoint", "args": ["hook"]});
    world.write(
        settings_path(&world),
        json!({"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [ours, foreign]}]}}).to_string(),
    );
    world.ok(&["install"]);
    assert_eq!(handlers(&world, "PreToolUse")[1..], *std::slice::from_ref(&foreign));
    world.ok(&["uninstall"]);
    assert_eq!(settings(&world), json!({"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [foreign]}]}}));
}

#[test]
fn installing_again_or_from_elsewhere_leaves_one_entry_and_says_what_changed() {
    let world = World::new();
    assert_has(&world.ok(&["install", "--dry-run"]), "Would add the hook for PreToolUse");
    assert!(!settings_path(&world).exists());
    assert_has(&world.ok(&["install"]), "Added the hook for PreToolUse");
    assert_has(&world.ok(&["install"]), "nothing changed");
    let (binary, summary) = install_from(&world, "new");
    assert_has(&summary, "Updated the hook for PreToolUse");
    let handlers = handlers(&world, "PreToolUse");
    assert!(handlers.len() == 1 && text(&handlers[0]["command"]).starts_with(binary.to_str().unwrap()));
}

#[test]
fn a_symlink_stays_and_its_target_keeps_its_mode_and_gets_a_backup() {
    let world = World::new();
    let target = world.home.join("dotfiles/claude.json");
    world.write(&target, FOREIGN);
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(world.home.join(".claude")).unwrap();
    symlink("../dotfiles/claude.json", settings_path(&world)).unwrap();
    let mut opened_before = fs::File::open(&target).unwrap();
    world.ok(&["install"]);
    assert!(settings_path(&world).is_symlink());
    assert_has(&world.read(&target), "--mirror");
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(world.read(world.home.join(".claude/settings.json.holdpoint-backup")), FOREIGN);
    // The old file was replaced and never written to, so no interruption can leave half of one.
    assert_eq!(std::io::read_to_string(&mut opened_before).unwrap(), FOREIGN);
}

#[test]
fn installing_ends_with_the_next_step() {
    let world = World::new();
    let last_line = |output: String| output.lines().last().unwrap().to_owned();
    assert_has(&last_line(world.ok(&["install", "--dry-run"])), "without --dry-run");
    assert_has(&last_line(world.ok(&["install"])), "Next: check it with `holdpoint doctor`");
}

#[test]
fn the_first_backup_is_never_overwritten() {
    let world = World::new();
    world.write(settings_path(&world), FOREIGN);
    world.ok(&["install"]);
    let installed = world.read(settings_path(&world));
    assert_has(&world.ok(&["uninstall"]), "settings.json.holdpoint-backup-latest");
    assert_eq!(world.read(world.home.join(".claude/settings.json.holdpoint-backup")), FOREIGN);
    assert_eq!(world.read(world.home.join(".claude/settings.json.holdpoint-backup-latest")), installed);
}

/// Leaves every kind of state, beside that of the first release.
fn use_it(world: &World) {
    world.accident("rm notes/todo.md");
    world.ok(&["channel", "add", "desktop"]);
    let (hook, id) = world.park(&world.bash("git reset --hard"));
    world.ok(&["approve", &id, "--scope", "always"]);
    hook.finish();
    for folder in ["snapshots", "ledger", "calls", "channels"] {
        succeed(Command::new("cp").arg("-R").arg(test_file("fixtures/v1").join(folder)).arg(&world.state));
    }
}

fn files_in(folder: &Path) -> Vec<String> {
    let found = succeed(Command::new("find").args([".", "-mindepth", "1"]).current_dir(folder));
    let mut files: Vec<String> = found.lines().map(|line| line[2..].to_owned()).collect();
    files.sort();
    files
}

#[test]
fn purge_removes_all_that_is_stored_and_nothing_else_in_the_folder() {
    let world = World::new();
    let others =
        ["agents/reviewer.md", "channels/ntfy/mine.txt", "holdpoint.db.notes", "snapshots/holidays/1.jpg"];
    others.iter().for_each(|file| world.write(world.state.join(file), "mine"));
    use_it(&world);
    assert_has(&world.ok(&["uninstall"]), "holdpoint uninstall --purge");
    let before = files_in(&world.state);
    assert_has(&world.ok(&["uninstall", "--purge", "--dry-run"]), "checkpoints.db.");
    assert_eq!(files_in(&world.state), before);

    world.ok(&["inbox", "--print"]);
    let daemon = world.daemon_pid().unwrap();
    assert_has(&world.ok(&["uninstall", "--purge"]), "Your config stays");
    assert!(!is_alive(daemon));
    let folders = ["agents", "channels", "channels/ntfy", "snapshots", "snapshots/holidays"];
    let mut expected = [&others[..], &folders, &["config.toml"]].concat();
    expected.sort_unstable();
    assert_eq!(files_in(&world.state), expected);
    assert_eq!(
        world.command(&["uninstall", "--purge", "--project"]).output().unwrap().status.code(),
        Some(2)
    );
}

#[test]
fn the_script_purges_even_after_the_binary_has_gone() {
    let world = World::new();
    world.accident("rm notes/todo.md");
    assert_eq!(script(&world, &["--purge"]).output().unwrap().status.code(), Some(2));
    assert_has(&succeed(&mut script(&world, &["--uninstall", "--purge", "--dry-run"])), "Would remove");
    assert!(world.state.join("checkpoints.db").exists());
    succeed(&mut script(&world, &["--uninstall", "--purge"]));
    assert!(!world.state.exists());
}

#[test]
fn settings_that_cannot_be_edited_are_left_untouched() {
    let world = World::new();
    for (contents, mode, cause) in [
        ("{\"a\": 1,}", 0o644, "not valid JSON"),
        ("{\"a\": 1} // note", 0o644, "not valid JSON"),
        ("[]", 0o644, "not a JSON object"),
        (r#"{"hooks": []}"#, 0o644, "`hooks` is not an object"),
        (r#"{"hooks": {"Stop": {}}}"#, 0o644, "`hooks.Stop` is not a list"),
        (r#"{"hooks": {}, "hooks": {}}"#, 0o644, "appears twice"),
        ("{}", 0o444, "read-only"),
    ] {
        world.write(settings_path(&world), contents);
        fs::set_permissions(settings_path(&world), Permissions::from_mode(mode)).unwrap();
        assert_has(&world.refused(&["install"]), cause);
        assert_eq!(world.read(settings_path(&world)), contents);
    }
}

#[test]
fn the_config_folder_and_the_project_are_honoured() {
    let world = World::new();
    let elsewhere = world.home.join("elsewhere");
    succeed(world.command(&["install"]).env("CLAUDE_CONFIG_DIR", &elsewhere));
    assert_has(&world.read(elsewhere.join("settings.json")), "--mirror");
    succeed(world.command(&["install", "--project"]).current_dir(world.project.join("src")));
    assert_has(&world.read(".claude/settings.local.json"), "--mirror");
    assert!(!settings_path(&world).exists());
}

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

/// `install.sh`, with a `cargo` that hands over the binary under test in place of a release build.
fn script(world: &World, args: &[&str]) -> Command {
    let (tools, target) = (world.root.path().join("tools"), world.root.path().join("target"));
    copy_binary(&target.join("release/holdpoint"));
    fs::create_dir_all(&tools).unwrap();
    let _ = symlink("/usr/bin/true", tools.join("cargo"));
    let mut script = world.program(Path::new(env!("CARGO_MANIFEST_DIR")).join("install.sh"));
    script
        .args(args)
        .env("CARGO_TARGET_DIR", target)
        .env("PATH", format!("{}:/usr/bin:/bin", tools.display()));
    script
}

#[test]
fn the_script_installs_checks_and_uninstalls() {
    let world = World::new();
    let binary = world.home.join("my apps/bin/holdpoint");
    let run = |args: &[&str]| succeed(&mut script(&world, &[&["--prefix", "../my apps"], args].concat()));
    assert_has(&run(&["--dry-run"]), "Would add");
    assert!(!binary.exists() && !settings_path(&world).exists());
    let output = run(&[]);
    assert_has(&output, "denied a sample call");
    assert_eq!(output.lines().position(|line| line.starts_with("Next:")), Some(output.lines().count() - 1));
    assert_has(&text(&handlers(&world, "PreToolUse")[0]["command"]), binary.to_str().unwrap());
    run(&["--uninstall", "--dry-run"]);
    assert!(binary.exists());
    run(&["--uninstall"]);
    assert!(!binary.exists() && settings(&world) == json!({}));
    assert_eq!(script(&world, &["--prefxi"]).output().unwrap().status.code(), Some(2));
}

#[test]
fn the_script_says_what_to_do_without_rust() {
    let world = World::new();
    let bare = world.home.join("bare");
    fs::create_dir(&bare).unwrap();
    symlink("/usr/bin/dirname", bare.join("dirname")).unwrap();
    assert_has(&fail(script(&world, &[]).env("PATH", bare)), "https://rustup.rs");
}
