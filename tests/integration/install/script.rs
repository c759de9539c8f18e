//! `install.sh` in a clone.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use super::*;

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
fn the_script_says_what_to_do_without_rust() {
    let world = World::new();
    let bare = world.home.join("bare");
    fs::create_dir(&bare).unwrap();
    for program in ["dirname", "uname"] {
        symlink(Path::new("/usr/bin").join(program), bare.join(program)).unwrap();
    }
    assert_has(&fail(script(&world, &[]).env("PATH", bare)), "https://rustup.rs");
}

#[test]
fn the_script_points_windows_to_wsl() {
    let world = World::new();
    world.script(world.root.path().join("tools/uname"), "echo MINGW64_NT-10.0");
    assert_has(&fail(&mut script(&world, &[])), "inside WSL");
}
