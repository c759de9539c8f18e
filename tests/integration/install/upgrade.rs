//! Upgrading over the real 0.1.0, which `tests/run` builds from the history.

use std::fs;
use std::process::Command;

use super::*;

const HELD: &str = "git reset --hard";

/// A home in which 0.1.0 is installed, and has a grant and a running daemon.
fn with_first_release() -> World {
    let mut world = World::new();
    world.binary = world.home.join(".local/bin/holdpoint");
    fs::create_dir_all(world.binary.parent().unwrap()).unwrap();
    succeed(Command::new("cp").arg(fetched("../target/0.1.0/debug/holdpoint")).arg(&world.binary));
    assert_has(&world.ok(&["--version"]), "0.1.0");
    world.ok(&["install"]);
    let (hook, id) = world.park(&world.bash("rm -rf notes"));
    world.ok(&["approve", &id, "--scope", "always"]);
    hook.finish();
    world
}

/// Runs the entry for the payload's event, as Claude Code would.
fn run_entry(world: &World, entries: &Value, session: (&str, &str), payload: &Value) -> Hook {
    let command = text(&entries["hooks"][text(&payload["hook_event_name"])][0]["hooks"][0]["command"]);
    let mut shell = world.program("/bin/sh");
    Hook::start(shell.args(["-c", &command]).envs([session]), payload.to_string().as_bytes())
}

fn run_new_installer(world: &World) -> String {
    let archive = world.home.join("archive");
    copy_binary(&archive.join("holdpoint"));
    succeed(Command::new("cp").arg(test_file("../install.sh")).arg(&archive));
    succeed(&mut world.program(archive.join("install.sh")))
}

/// Carries out the approved call, tells the hook, and undoes it.
fn assert_can_be_undone(world: &World, entries: &Value, call: &Value, id: &str) {
    world.sh(HELD);
    run_entry(world, entries, HEADLESS, &event(call, "PostToolUse")).finish();
    assert_eq!(world.show(id)["status"], "approved");
    world.ok(&["undo", id]);
    assert_eq!(world.read("src/main.rs"), "an afternoon of work\n");
}

#[test]
#[ignore = "needs 0.1.0; tests/run runs it"]
fn a_request_that_waits_during_the_upgrade_is_approved_and_undone_after_it() {
    for (has_dialog, daemon_is_replaced) in [(false, false), (false, true), (true, false), (true, true)] {
        let world = with_first_release();
        let (old_entries, old_daemon, call) =
            (settings(&world), world.daemon_pid().unwrap(), world.bash(HELD));
        let (hook, id) = world.parked(|| {
            if !has_dialog {
                return run_entry(&world, &old_entries, HEADLESS, &call);
            }
            assert_eq!(run_entry(&world, &old_entries, ATTENDED, &call).finish().decision(), "ask");
            run_entry(&world, &old_entries, ATTENDED, &event(&call, "PermissionRequest"))
        });

        assert_has(&run_new_installer(&world), "denied a sample call");
        assert_has(&text(&handlers(&world, "SessionStart")[0]["command"]), "--wakes");
        assert_eq!(handlers(&world, "PreToolUse").len(), 1);
        world.ok(&["timeline"]);
        // The next held call starts the new daemon, which the old hook must then find.
        let _next = daemon_is_replaced.then(|| world.park(&world.bash("git clean -fd")));
        assert_eq!(is_alive(old_daemon), !daemon_is_replaced);
        assert_eq!(world.show(&id)["status"], "pending");
        world.ok(&["approve", &id]);
        assert_eq!(hook.finish().decision(), "allow");
        assert_can_be_undone(&world, &old_entries, &call, &id);

        assert_eq!(world.outcome(&world.bash("rm -rf notes")), "allow");
        assert_has(&world.ok(&["log"]), HELD);
    }
}

#[test]
#[ignore = "needs 0.1.0; tests/run runs it"]
fn the_entries_of_the_first_release_work_with_this_binary() {
    let world = with_first_release();
    let (entries, call) = (settings(&world), world.bash(HELD));
    fs::remove_file(&world.binary).unwrap();
    copy_binary(&world.binary);
    let start = json!({"hook_event_name": "SessionStart", "session_id": "session-1", "cwd": world.project});
    run_entry(&world, &entries, HEADLESS, &start).finish();
    assert_eq!(run_entry(&world, &entries, HEADLESS, &world.bash("ls")).finish().decision(), "pass");
    let (hook, id) = world.parked(|| run_entry(&world, &entries, HEADLESS, &call));
    world.ok(&["approve", &id]);
    assert_eq!(hook.finish().decision(), "allow");
    assert_can_be_undone(&world, &entries, &call, &id);
}
