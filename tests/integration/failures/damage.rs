//! A machine in a bad way: each fault gives the fallback or a clear message, and loses nothing.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::common::*;

const HELD: &str = "npm publish";

fn set_aside(world: &World) -> Vec<Vec<u8>> {
    let paths = fs::read_dir(&world.state).unwrap().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.to_string_lossy().contains(".corrupt-"))
        .map(|path| fs::read(path).unwrap())
        .collect()
}

#[test]
fn a_read_only_or_missing_home_asks_and_still_passes_and_denies() {
    let world = World::new().unprivileged();
    fs::set_permissions(&world.home, Permissions::from_mode(0o555)).unwrap();
    for home in [world.home.clone(), "/nonexistent/home".into()] {
        let reply = |command| {
            let mut hook = world.command(&["hook"]);
            Hook::start(
                hook.env_remove("HOLDPOINT_HOME").env("HOME", &home),
                world.bash(command).to_string().as_bytes(),
            )
            .finish()
        };
        reply(HELD).assert("ask", &format!("cannot create {}", home.display()));
        assert_eq!([reply("ls").decision(), reply("rm -rf /").decision()], ["pass", "deny"]);
    }
    assert_has(&world.refused(&["doctor"]), "cannot create");
    fs::set_permissions(&world.home, Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_corrupt_database_is_set_aside_whole() {
    // From its first byte on, and from its second page on.
    for intact in [0, 4096] {
        let world = World::new();
        world.approve(&world.bash(HELD), &[]);
        world.ok(&["daemon", "stop"]);
        let path = world.state.join("holdpoint.db");
        rusqlite::Connection::open(&path).unwrap().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        let mut bytes = fs::read(&path).unwrap();
        bytes[intact..].fill(0xAB);
        fs::write(&path, &bytes).unwrap();
        world.approve(&world.bash(HELD), &[]);
        assert!(set_aside(&world).contains(&bytes));
        assert_eq!(world.list(&["log"]).len(), 2);
    }
}

#[test]
fn a_state_path_too_long_for_a_socket_works() {
    let mut world = World::new();
    world.state = world.home.join("a long name ".repeat(15));
    world.approve(&world.bash(HELD), &[]);
}

#[test]
fn files_from_a_later_release_are_named_and_left_alone() {
    let world = World::new();
    let (hook, id) = world.park(&world.bash("rm -rf notes"));
    world.ok(&["approve", &id, "--scope", "always"]);
    hook.finish();
    world.ok(&["channel", "add", "desktop"]);
    world.ok(&["daemon", "stop"]);
    let later = r#"{"version": 99, "everything": "is different"}"#;
    let (outbox, inbox) = (world.state.join("channels/desktop/outbox.json"), world.state.join("inbox.json"));
    world.write(&outbox, later);
    world.show(&id);
    world.ok(&["daemon", "stop"]);
    assert_eq!(world.read(&outbox), later);
    world.write(&inbox, later);
    assert_has(&world.refused(&["inbox", "--print"]), "format version 99");
    assert_eq!(world.read(&inbox), later);
    fs::remove_file(inbox).unwrap();

    let database = world.state.join("holdpoint.db");
    rusqlite::Connection::open(&database).unwrap().execute_batch("PRAGMA user_version = 99").unwrap();
    world.hook(&world.bash(HELD)).finish().assert("ask", "format version 99");
    assert!(set_aside(&world).is_empty());

    let grants = world.state.join("grants.json");
    world.write(&grants, later);
    assert_has(&world.refused(&["grants", "add", "--program", "make"]), "upgrade holdpoint");
    assert_eq!(world.read(&grants), later);
    let checkpoints = rusqlite::Connection::open(world.state.join("checkpoints.db")).unwrap();
    checkpoints.execute_batch("PRAGMA user_version = 99").unwrap();
    assert_has(&world.refused(&["undo", &id]), "upgrade holdpoint");
    world.write(world.state.join("audit.jsonl"), "{\"version\":99}\n");
    assert_has(
        &String::from_utf8(world.command(&["log"]).output().unwrap().stderr).unwrap(),
        "a later release",
    );
}

#[test]
fn files_as_people_save_them_work() {
    let world = World::new();
    world.configure(
        "\u{feff}# Größe\r\n[[rule]]\r\n\tmatch\t= \"Edit(Mes données/**)\"\r\n\taction = 'deny'\r\n",
    );
    let call = world.call(
        "Write",
        serde_json::json!({"file_path": world.project.join("Mes données/a b.txt"), "content": ""}),
    );
    let payload = format!("\u{feff}{call:#}\n").replace('\n', "\r\n").replace("  ", "\t");
    Hook::start(&mut world.command(&["hook"]), payload.as_bytes()).finish().assert("deny", "Mes données");
    for (config, cause) in
        [(&b"# ok\n# Gr\xf6\xdfe\n"[..], "line 2 is not UTF-8"), (b"\xff\xfe#\0", "UTF-16")]
    {
        world.write(world.state.join("config.toml"), config);
        world.hook(&call).finish().assert("ask", cause);
    }
}

#[test]
#[cfg(target_os = "linux")] // It uses LD_PRELOAD.
#[ignore = "needs faketime; tests/run runs it"]
fn a_jump_of_the_clock_ends_no_wait_and_stretches_no_grant() {
    let world = World::new();
    let offset = world.home.join("offset");
    world.write(&offset, "+0");
    let library = succeed(world.program("faketime").args(["-f", "+0", "printenv", "LD_PRELOAD"]));
    let faked = |args: &[&str]| {
        let mut command = world.command(args);
        command.env("LD_PRELOAD", library.trim()).env("FAKETIME_TIMESTAMP_FILE", &offset);
        command.env("FAKETIME_NO_CACHE", "1").env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
        command
    };
    let _daemon = Hook::start(&mut faked(&["daemon", "run"]), b"");
    eventually("the daemon", || world.daemon_pid());
    let call = |command| Hook::start(&mut faked(&["hook"]), world.bash(command).to_string().as_bytes());
    for (jump, waited_a_day) in [("+2d", true), ("-2d", false)] {
        let (hook, id) = world.parked(|| call(HELD));
        world.write(&offset, jump);
        assert_has(&succeed(&mut faked(&["pending"])), &id);
        world.ok(&["approve", &id]);
        assert_eq!(hook.finish().decision(), "allow");
        assert_eq!(
            world.list(&["log"]).pop().unwrap()["waited_ms"].as_u64().unwrap() > 86_400_000,
            waited_a_day
        );
    }
    world.ok(&["grants", "add", "--program", "make", "--for", "1h"]);
    assert_eq!([world.outcome_of("make").as_str(), call("make").finish().decision()], ["allow", "pass"]);
}

/// Runs itself again in a mount namespace of its own, where it can have a small disk to fill.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs user namespaces; tests/run runs it"]
fn a_full_disk_asks_refuses_what_it_cannot_store_and_recovers() {
    if ran_again_with_own_mounts() {
        return;
    }
    let world = World::new();
    fs::create_dir(&world.state).unwrap();
    succeed(world.program("mount").args(["-t", "tmpfs", "-o", "size=2m", "tmpfs"]).arg(&world.state));
    world.ok(&["grants", "add", "--program", "make"]);
    let (hook, id) = world.park(&world.bash(HELD));
    let (dying, dead) = world.park(&world.bash("npm publish --tag next"));
    let filler = world.state.join("filler");
    fs::write(&filler, vec![0; 4 << 20]).unwrap_err();

    world.hook(&world.bash("rm -rf notes")).finish().assert("ask", "holdpoint failed");
    assert_eq!([world.outcome_of("ls"), world.outcome_of("rm -rf ~")], ["pass", "deny"]);
    assert_has(&world.refused(&["grants", "add", "--program", "just"]), "No space left");
    assert_has(&world.refused(&["approve", &id]), "disk is full");
    drop(dying);
    // Its connection has closed by the time that the daemon answers another, so closing it has been tried.
    assert_has(&world.refused(&["approve", &dead]), "disk is full");

    fs::remove_file(filler).unwrap();
    eventually("the dead request to close", || (world.show(&dead)["status"] == "withdrawn").then_some(()));
    assert_eq!(world.list(&["grants"]).len(), 1);
    world.ok(&["approve", &id]);
    assert_eq!(hook.finish().decision(), "allow");
    world.ok(&["daemon", "stop"]);
    succeed(world.program("umount").arg(&world.state));
}
