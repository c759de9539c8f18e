//! What the first release stored opens, whole, in this one. Never change `fixtures/v1`. Its files
//! were written under a clock set far ahead, so that nothing in them ages out.

use std::fs;
use std::net::TcpListener;

use crate::common::*;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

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

fn copy_from_v3(world: &World, name: &str, to: &str) {
    world.write(world.state.join(to), fs::read(test_file(&format!("fixtures/v3/{name}"))).unwrap());
}

#[test]
fn the_first_format_of_a_session_keeps_its_state_and_its_queued_message() {
    let world = World::new();
    copy_from_v3(&world, "session.json", &format!("sessions/{:x}", Sha256::digest("s1")));
    let agent = world.json(&["agents", "s1"]);
    assert_eq!([&agent["task"], &agent["last_message"]], ["Tidy the notes", "Shall I push?"]);
    let prompt = json!({"session_id": "s1", "cwd": world.project, "hook_event_name": "UserPromptSubmit", "prompt": "Go"});
    let heard = world.hook_with(&["--mirror"], &[ATTENDED], &prompt).finish();
    assert_has(&text(&heard.output()["additionalContext"]), "Not yet");
}

#[test]
fn the_first_hub_keeps_its_people_log_and_policy_and_its_machine_stays_joined() {
    const ANNS_TOKEN: &str = "dux22u66dpmuaie8cp8ut9uednqcnmrx";
    let (server, devbox) = (World::new(), World::new());
    copy_from_v3(&server, "hub.db", "hub.db");
    let hub = hub::Hub::start(server, None);
    let ann = hub::Api { url: format!("http://{}", hub.replicas[0].address), token: ANNS_TOKEN.into() };
    assert_eq!(hub.json(&["log"])[0]["said"], "Keep them");
    assert_has(&hub.ok(&["policy"]), "Bash(make deploy)");

    // The code has the hub's address in it.
    let joined: Value = serde_json::from_str(include_str!("../../fixtures/v3/joined.json")).unwrap();
    let code =
        serde_json::from_slice(&BASE64.decode(&text(&joined["code"])["hp1_".len()..]).unwrap()).unwrap();
    let code = format!("hp1_{}", BASE64.encode(with(&code, json!({"address": ann.url})).to_string()));
    devbox.write(devbox.state.join("joined.json"), with(&joined, json!({"code": code})).to_string());
    copy_from_v3(&devbox, "holdpoint.db", "holdpoint.db");
    let (hook, id) = devbox.park(&devbox.bash("rm -r notes"));
    ann.pending(1);
    ann.decide(&id, "approve");
    assert_eq!(hook.finish().decision(), "allow");
    assert_eq!(devbox.show("5mbu49tq")["decided_by_person"], "ann");
}

/// Each name is a field, or a path to one through `/`.
#[track_caller]
fn assert_fields(value: &Value, names: &str) {
    for name in names.split_whitespace() {
        assert!(value.pointer(&format!("/{name}")).is_some(), "{name} is missing from {value:#}");
    }
}

#[test]
fn the_json_output_and_the_api_have_every_field_of_the_first_release() {
    const REQUEST: &str = "id kind status decided_by host session agent project project_root cwd tool input summary \
        title reason effects command held diffs digest scopes covers undo review review_error supersedes changed \
        mirrored deferred created_at expires_at decided_at decision delivery ran";
    const EFFECT: &str = "effects/0/id effects/0/verb effects/0/target effects/0/detail effects/0/title";
    const GRANT: &str = "id effect target scope project label created_at expires_at";
    const STATUS: &str = "pid version socket pending viewers";
    let world = World::new();
    let get = |path: &str| world.api("GET", path, &Value::Null).1;
    let call = world.bash("rm -rf notes");
    let (hook, id) = world.park(&call);
    let path = format!("/v1/requests/{id}");
    for request in [&world.pending(1)[0], &world.show(&id), &get("/v1/requests")[0], &get(&path)] {
        assert_fields(request, &format!("{REQUEST} {EFFECT} undo/possible undo/detail"));
    }
    assert_fields(&world.json(&["daemon", "status"]), &format!("running {STATUS}"));
    assert_fields(&get("/v1/status"), STATUS);
    let explained = "verdict reason mode parts/0/text parts/0/verdict parts/0/reason parts/0/effects";
    assert_fields(&world.json(&["check", "rm -rf notes"]), &format!("{explained} {EFFECT}"));

    let approved =
        world.api("POST", &format!("{path}/decision"), &json!({"decision": "approve", "for": 60})).1;
    assert_fields(
        &approved,
        &format!("{REQUEST} decision/decision decision/scope decision/for decision/command decision/note"),
    );
    hook.finish();
    world.sh("rm -r notes");
    world.hook(&event(&call, "PostToolUse")).finish();
    assert_fields(&world.list(&["grants"])[0], GRANT);
    assert_fields(&get("/v1/grants")[0], GRANT);
    assert_fields(&world.list(&["undo"])[0], "id title project created_at bytes files tips");
    let logged = "version at id kind host session project tool call title verdict reason outcome decided_by said review waited_ms ran";
    assert_fields(&world.list(&["log"])[0], &format!("{logged} {EFFECT}"));
    assert_fields(
        &world.json(&["log", "--summary"]),
        "total outcomes/approved holds/0/what holds/0/count holds/0/approved",
    );
    assert_fields(&world.json(&["replay", "src"]), "transcripts calls held denied skipped effects");

    let (_hook, id) = world.park(&world.question());
    let answers =
        json!({"Which database should the shop use?": "SQLite", "Which checks should run?": "Docs"});
    let answered = world
        .api(
            "POST",
            &format!("/v1/requests/{id}/decision"),
            &json!({"decision": "answer", "answers": answers}),
        )
        .1;
    assert_fields(
        &answered["questions"][0],
        "question header multi_select options/0/label options/0/description",
    );
    assert_fields(&answered["decision"]["answers"][0], "question labels text");
    assert_fields(&world.show(&world.park(&world.plan()).1), "plan");
}

#[test]
fn a_request_that_the_first_release_stored_is_served_with_every_value_unchanged() {
    let (world, _listener) = version_1();
    let database = rusqlite::Connection::open(world.state.join("holdpoint.db")).unwrap();
    let mut rows = database.prepare("SELECT request FROM requests").unwrap();
    let stored: Vec<String> = rows.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    assert!(stored.len() > 1);
    for stored in stored.iter().map(|json| serde_json::from_str::<Value>(json).unwrap()) {
        let served = world.show(&text(&stored["id"]));
        for (field, value) in stored.as_object().unwrap() {
            assert_eq!(served.get(field), Some(value), "{field}");
        }
    }
}
