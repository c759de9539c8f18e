//! `grants.json`: under load, damaged, locked, and cleared of what has lapsed.

use std::{fs, thread};

use serde_json::{Value, json};

use crate::common::*;

#[test]
fn turn_session_and_timed_grants_leave_nothing_behind() {
    let world = World::new();
    let stored = || world.read(world.state.join("grants.json"));
    let report = |name, fields| world.hook(&with(&event(&world.bash("ls"), name), fields)).finish();
    world.approve(&world.bash(RISKY), &["--scope", "turn"]);
    world.approve(&world.bash("rm -rf notes"), &["--scope", "session"]);
    report("Stop", json!({"background_tasks": [{"status": "running"}]}));
    report("UserPromptSubmit", json!({}));
    assert_has(&stored(), "git.discard");
    report("UserPromptSubmit", json!({"prompt_id": "turn-2"}));
    assert!(!stored().contains("git.discard") && stored().contains("fs.delete"));
    report("SessionEnd", json!({}));

    assert_has(&world.approve(&world.bash(RISKY), &["--for", "1s"]).1, "for 1s");
    eventually("the grant's end", || (world.outcome_of(RISKY) == "ask").then_some(()));
    report("SessionStart", json!({}));
    assert_eq!(serde_json::from_str::<Value>(&stored()).unwrap()["grants"], json!([]));
}

#[test]
fn twenty_processes_at_once_lose_no_update_and_keep_hand_written_grants() {
    let world = World::new();
    let written = |id: String| json!({"id": id, "program": id, "scope": "always", "created_at": "2026-01-01T00:00:00Z"});
    let grants: Vec<Value> = (0..10).map(|n| format!("old{n}")).chain(["kept".into()]).map(written).collect();
    world.write(world.state.join("grants.json"), json!({"version": 1, "grants": grants}).to_string());
    // On a slow disk the last in line may be refused, which loses nothing.
    let insist = |args: &[&str]| {
        eventually("the lock", || {
            let output = world.command(args).output().unwrap();
            output.status.success().then_some(()).or_else(|| {
                assert_has(&String::from_utf8_lossy(&output.stderr), "holds the lock");
                None
            })
        })
    };
    thread::scope(|scope| {
        for n in 0..10 {
            scope.spawn(move || insist(&["grants", "add", "--program", &format!("new{n}")]));
            scope.spawn(move || insist(&["grants", "revoke", &format!("old{n}")]));
        }
    });
    let mut programs: Vec<String> =
        world.list(&["grants"]).iter().map(|grant| text(&grant["program"])).collect();
    programs.sort();
    assert_eq!(
        programs,
        ["kept".to_owned()].into_iter().chain((0..10).map(|n| format!("new{n}"))).collect::<Vec<_>>()
    );
}

#[test]
fn a_grant_is_found_among_a_thousand() {
    let world = World::new();
    let grant = |n| json!({"id": format!("g{n}"), "program": format!("tool{n}"), "scope": "always", "created_at": "2026-01-01T00:00:00Z"});
    world.write(
        world.state.join("grants.json"),
        json!({"version": 1, "grants": (0..1000).map(grant).collect::<Vec<_>>()}).to_string(),
    );
    world.ok(&["grants", "add", "--folder", "/usr"]);
    for (command, outcome) in [("tool999 run", "allow"), ("cat /usr/share/x", "allow"), ("tool1000", "pass")]
    {
        assert_eq!(world.outcome_of(command), outcome, "{command}");
    }
}

#[test]
fn a_malformed_file_is_reported_left_alone_and_grants_nothing() {
    let world = World::new();
    world.approve(&world.bash(RISKY), &["--scope", "always"]);
    let (hook, id) = world.park(&world.bash("rm -rf notes"));
    let path = world.state.join("grants.json");
    let broken = world.read(&path).replace("]}", "");
    fs::write(&path, &broken).unwrap();
    world.hook(&world.bash(RISKY)).finish().assert("ask", "grants.json is malformed");
    world.hook(&world.bash("rm -rf ~")).finish().assert("deny", "fs.wipe");
    for args in [
        &["grants"][..],
        &["grants", "add", "--program", "make"],
        &["approve", &id, "--scope", "always"],
        &["doctor"],
    ] {
        assert_has(&world.refused(args), "grants.json is malformed");
    }
    assert_eq!(world.read(&path), broken);
    world.ok(&["approve", &id]);
    assert_eq!(hook.finish().decision(), "allow");
}

#[test]
fn a_lock_that_is_never_released_is_a_refusal_and_stops_no_reader() {
    let world = World::new();
    world.ok(&["grants", "add", "--program", "make"]);
    let lock = fs::File::open(world.state.join("grants.lock")).unwrap();
    lock.lock().unwrap();
    assert_has(&world.refused(&["grants", "add", "--program", "just"]), "holds the lock");
    assert_eq!(world.outcome_of("make"), "allow");
}
