//! A disk that ignores case. None of the commands is run.

use std::os::unix::fs::symlink;

use super::assert_effects;
use crate::common::*;

fn world() -> World {
    let world = World::new();
    world.write("../.ssh/id_x", "a key\n");
    world.write(".env", "API_KEY=7c1e94b2d6a03f58e2b7c9d41a6f0835\n");
    world.write(world.state.join("grants.lock"), "");
    symlink("notes", world.project.join("jottings")).unwrap();
    world
}

#[test]
fn a_path_is_judged_by_its_spelling_on_disk() {
    let world = world();
    let library = world.root.path().join("ignore_case.so");
    if cfg!(target_os = "linux") {
        let source = test_file("drivers/ignore_case.c");
        succeed(world.program("cc").args(["-shared", "-fPIC", "-o"]).args([&library, &source]));
    }
    let table = [
        ("rm SRC/Main.rs", "fs.delete"),
        ("rm -r Notes", "fs.delete"),
        ("rm NOTES/*.md", "fs.delete"),
        ("rm JOTTINGS/Todo.md", "fs.delete"),
        ("cd ../SHOP/Src && rm main.RS", "fs.delete"),
        ("rm -rf .GIT", "fs.delete"),
        ("cp README.md src/MAIN.rs", "fs.overwrite"),
        ("cat ~/.SSH/id_x", "secret.store"),
        ("cat .ENV", "secret.read"),
        ("cd ~/.HoldPoint && rm grants.lock", "guard.tamper"),
        ("echo > .HoldPoint.toml", "guard.settings"),
        ("mkdir .Claude && echo {} > .Claude/Settings.json", "guard.settings"),
        // Git has this file as it is, and a rename that changes only case replaces nothing.
        ("rm readme.MD", ""),
        ("mv notes/todo.md notes/TODO.md", ""),
        ("mv src/main.rs src/Main.rs", ""),
        ("mv notes Notes", ""),
    ];
    assert_effects(&table, |command| {
        let mut check = world.command(&["check", "--json", command]);
        check.env("LD_PRELOAD", &library);
        check
    });
}

#[test]
#[cfg(target_os = "linux")] // A Mac's disk ignores case.
fn on_a_disk_that_minds_case_another_spelling_is_another_file() {
    let world = world();
    world.write("notes/TODO.md", "- another list\n");
    let table = [
        ("cp README.md src/MAIN.rs", ""),
        ("echo > .HoldPoint.toml", ""),
        ("mv notes/todo.md notes/TODO.md", "fs.overwrite"),
    ];
    assert_effects(&table, |command| world.command(&["check", "--json", command]));
}
