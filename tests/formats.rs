//! What the first release stored opens, whole, in this one. Never change `fixtures/v1`. Its files
//! were written under a clock set far ahead, so that nothing in them ages out.

mod common;

use std::fs;
use std::net::TcpListener;

use common::*;
use serde_json::{Value, json};

const WRITTEN_IN: &str = "/tmp/holdpoint-v1";

/// A world with that state, and the listener that stands for its webhook and its reviewer.
fn version_1() -> (World, TcpListener) {
    let (world, listener) = (World::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (source, address) = (test_file("fixtures/v1"), format!("{}/", listener.local_addr().unwrap()));
    let mut paths = vec![source.clone()];
    while let Some(path) = paths.pop() {
        paths.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        let Ok(bytes) = fs::read(&path) else { continue };
        let moved = |text: String| {
            text.replace(WRITTEN_IN, world.home.to_str().unwrap()).replace("127.0.0.1:1/", &address)
        };
        let bytes = String::from_utf8(bytes)
            .map_or_else(|binary| binary.into_bytes(), |text| moved(text).into_bytes());
        world.write(world.state.join(path.strip_prefix(&source).unwrap()), bytes);
    }
    (world, listener)
}

#[test]
fn the_config_and_the_grants_still_apply() {
    let (world, _listener) = version_1();
    let scopes: Vec<Value> = world.list(&["grants"]).iter().map(|grant| grant["scope"].clone()).collect();
    assert_eq!(scopes, ["always", "always", "project"]);
    for (command, outcome) in [("make deploy", "deny"), ("rm -rf notes", "allow"), ("cargo test", "allow")] {
        assert_eq!(world.outcome(&world.bash(command)), outcome, "{command}");
    }
}

#[test]
fn the_log_the_requests_and_the_snapshots_are_all_there() {
    let (world, _listener) = version_1();
    let log = world.list(&["log"]);
    assert_eq!(
        [&log[0]["outcome"], &log[0]["said"], &log[1]["outcome"]],
        ["approved", "scope always; Fine", "held"]
    );
    let id = text(&log[0]["id"]);
    assert_eq!(world.show(&id)["decision"]["note"], "Fine");
    fs::remove_dir_all(world.project.join("notes")).unwrap();
    assert_has(&world.ok(&["undo", &id]), "Restored 2 files");
    assert_eq!(world.read("notes/link"), "- ship\n");
    assert_has(&world.ok(&["undo"]), "1 file, 1 stash and 1 branch");
}

#[test]
fn a_deferred_request_is_still_pending_and_its_call_collects_the_decision() {
    let (world, _listener) = version_1();
    world.ok(&["deny", &text(&world.pending(1)[0]["id"]), "--reason", "Years later"]);
    let call =
        with(&world.bash("gh repo delete acme/shop --yes"), json!({"session_id": "s1", "tool_use_id": "c2"}));
    world.hook_with(&[], &[HEADLESS], &call).finish().assert("deny", "Years later");
}

#[test]
fn the_inbox_keeps_its_token_and_the_channel_and_the_reviewer_go_on() {
    let (world, listener) = version_1();
    let stored: Value = serde_json::from_str(&world.read(world.state.join("inbox.json"))).unwrap();
    assert_has(&world.ok(&["inbox", "--print"]), &text(&stored["token"]));

    listener.set_nonblocking(true).unwrap();
    let (mut connections, mut heard) = (Vec::new(), Vec::new());
    let mut hear = |words: &str| {
        eventually(words, || {
            connections.extend(listener.accept().ok().map(|(stream, _)| stream));
            for mut stream in &connections {
                stream.set_nonblocking(true).unwrap();
                let _ = std::io::Read::read_to_end(&mut stream, &mut heard);
            }
            String::from_utf8_lossy(&heard).contains(words).then_some(())
        })
    };
    // The reviewer gets the stored ledger, and the webhook is signed with the stored secret.
    hear("Tidy the notes");
    world.ok(&["deny", &text(&world.pending(1)[0]["id"])]);
    hear("webhook-signature");
}

#[test]
fn the_first_format_of_checkpoints_still_opens() {
    let world = World::new();
    world.write(
        world.state.join("checkpoints.db"),
        fs::read(test_file("fixtures/v2/checkpoints.db")).unwrap(),
    );
    let entries = world.list(&["timeline", "--session", "s1"]);
    assert_eq!(
        [&entries[0]["call"], &entries[0]["lost"]],
        [&json!("make clean"), &json!(["notes/long.txt", "notes/todo.md"])]
    );
    let (id, copy) = (text(&entries[0]["id"]), world.home.join("copy"));
    assert_has(&world.ok(&["diff", &id]), "-- ship");
    world.ok(&["undo", &id, "--to", copy.to_str().unwrap()]);
    assert_eq!(world.read(copy.join("notes/link")), "- ship\n");
    assert_eq!(
        world.read(copy.join("notes/long.txt")),
        (1..=20_000).map(|line| format!("{line}\n")).collect::<String>()
    );
}
