//! What `install` and `uninstall` do to a host's settings.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

const FOREIGN: &str = r#"{
	"model": "opus",   "big": 12345678901234567890123,
	"hooks": {
		"PreToolUse": [
			{"matcher": "*", "hooks": [{"type": "command", "command": "lint-holdpoint hook"}]}
		]
	}
}
"#;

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
fn a_binary_in_a_place_that_goes_away_registers_a_copy() {
    for (folder, link, copy) in [
        (".npm/_npx/1f/node_modules/holdpoint-linux-x64", false, ".local/bin/holdpoint"),
        ("Downloads/holdpoint-archive", false, ".local/bin/holdpoint"),
        (".local/lib/node_modules/holdpoint-linux-x64", true, ".local/libexec/holdpoint"),
    ] {
        let world = World::new();
        let (usual, copy) = (world.home.join(".local/bin/holdpoint"), world.home.join(copy));
        world.write(world.home.join("Downloads/holdpoint-archive/install.sh"), "");
        if link {
            fs::create_dir_all(usual.parent().unwrap()).unwrap();
            symlink("../lib/node_modules/holdpoint/holdpoint.js", &usual).unwrap();
        }
        let (binary, summary) = install_from(&world, folder);
        assert_has(&summary, &format!("Installed {}.", copy.display()));
        assert!(text(&handlers(&world, "PreToolUse")[0]["command"]).starts_with(copy.to_str().unwrap()));
        succeed(world.program(&binary).arg("uninstall"));
        assert_eq!((copy.exists(), usual.is_symlink(), binary.exists()), (false, link, true));
    }
}

#[test]
fn a_file_with_another_name_is_never_replaced_or_removed_as_the_binary() {
    let world = World::new();
    for verb in ["install", "uninstall"] {
        assert_has(&world.refused(&[verb, "--binary", "README.md"]), "must be named `holdpoint`");
        assert_eq!(world.read("README.md"), "# Shop\n");
    }
}
