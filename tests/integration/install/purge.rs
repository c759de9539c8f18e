//! `uninstall --purge`.

use std::path::Path;
use std::process::Command;

use super::*;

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
