//! The audit log.

use std::fs;

use serde_json::{Value, json};

use crate::common::*;

/// One call with each of five outcomes, and one that passes.
fn busy_world() -> World {
    let world = World::with_config("[[rule]]\nmatch = 'Bash(make)'\naction = 'allow'");
    let answers =
        json!({"Which database should the shop use?": "SQLite", "Which checks should run?": "Docs"})
            .to_string();
    for (call, decision) in [
        (world.bash("git reset --hard"), &["approve"][..]),
        (
            with(&world.bash("git reset --hard"), json!({"session_id": "other"})),
            &["deny", "--reason", "Not mine"],
        ),
        (world.question(), &["answer", "--answers", &answers]),
    ] {
        let (hook, id) = world.park(&call);
        world.ok(&[decision, &[&id]].concat());
        hook.finish();
    }
    ["make", "rm -rf ~", "ls"].iter().for_each(|command| _ = world.outcome_of(command));
    world
}

#[test]
fn it_says_what_was_asked_and_who_said_what() {
    let world = busy_world();
    let log = world.list(&["log"]);
    let rows: Vec<Value> = log
        .iter()
        .map(|entry| json!([entry["outcome"], entry["reason"], entry["decided_by"], entry["said"]]))
        .collect();
    assert_eq!(
        rows,
        [
            json!(["approved", "built-in git.discard", "cli", null]),
            json!(["denied", "built-in git.discard", "cli", "Not mine"]),
            json!(["answered", "the agent has a question", "cli", "SQLite; Docs"]),
            json!(["allowed", "rule Bash(make)", null, null]),
            json!(["denied", "built-in fs.wipe", null, null]),
        ]
    );
    assert!(
        log[0]["waited_ms"].is_u64()
            && log[0]["call"] == "git reset --hard"
            && log[0]["effects"][0]["id"] == "git.discard"
    );
    assert_has(&world.ok(&["log"]), "denied by cli");
}

#[test]
fn it_filters_and_sums_up() {
    let world = busy_world();
    for (filter, count) in [
        (["--session", "oth"], 1),
        (["--outcome", "denied"], 2),
        (["--project", "shop"], 5),
        (["--project", "blog"], 0),
        (["--since", "1h"], 5),
        (["--until", "2020-01-01"], 0),
        (["--limit", "2"], 2),
    ] {
        assert_eq!(world.list(&[&["log"], &filter[..]].concat()).len(), count, "{filter:?}");
    }
    let summary = world.json(&["log", "--summary"]);
    assert_eq!(summary["outcomes"], json!({"allowed": 1, "approved": 1, "denied": 2, "answered": 1}));
    assert_eq!(summary["holds"], json!([{"what": "git.discard on src/main.rs", "count": 2, "approved": 1}]));
}

/// Replaces the log with copies of a real line, each with these fields changed.
fn write_log(world: &World, lines: &[serde_json::Value]) {
    let (hook, id) = world.park(&world.bash("git reset --hard"));
    world.ok(&["deny", &id]);
    hook.finish();
    let real = world.list(&["log"]).remove(0);
    let log: String = lines.iter().map(|fields| format!("{}\n", with(&real, fields.clone()))).collect();
    world.write(world.state.join("audit.jsonl"), log);
}

fn ids(world: &World, filter: &[&str]) -> Vec<String> {
    world.list(&[&["log"], filter].concat()).iter().map(|entry| text(&entry["id"])).collect()
}

#[test]
fn since_goes_by_the_latest_thing_that_happened() {
    let world = World::new();
    let made = jiff::Timestamp::now() - std::time::Duration::from_hours(3);
    write_log(
        &world,
        &[
            json!({"id": "now", "at": made}),
            json!({"id": "then", "at": made, "updated_at": made}),
            json!({"id": "old-now", "at": made, "updated_at": null, "waited_ms": 3 * 3_600_000}),
            json!({"id": "old-then", "at": made, "updated_at": null, "waited_ms": 5}),
        ],
    );
    assert_eq!(ids(&world, &["--since", "1h"]), ["now", "old-now"]);
}

#[test]
fn projects_with_one_name_are_told_apart_and_holds_are_not_split_by_their_counts() {
    let world = World::new();
    let line = |id: &str, root: &str, target: &str| {
        let effect =
            json!({"id": "git.discard", "verb": "Discard", "target": target, "detail": "", "title": ""});
        json!({"id": id, "project_root": root, "effects": [effect]})
    };
    write_log(
        &world,
        &[
            line("a", "/work/shop", "2 files"),
            line("b", "/work/shop", "3 files"),
            line("c", "/old/shop", "x"),
        ],
    );
    assert_eq!(ids(&world, &["--project", "shop"]), ["a", "b", "c"]);
    assert_eq!(ids(&world, &["--project", "/work/shop"]), ["a", "b"]);
    assert_eq!(ids(&world, &["--project", "old/shop"]), ["c"]);
    assert_has(&world.ok(&["log"]), "old/shop, session");
    assert_eq!(
        world.json(&["log", "--summary"])["holds"],
        json!([
            {"what": "git.discard in work/shop", "count": 2, "approved": 0},
            {"what": "git.discard on x in old/shop", "count": 1, "approved": 0},
        ])
    );
}

#[test]
fn secrets_are_masked_in_the_file() {
    let world = World::new();
    let (token, password) = (format!("ghp_{}", "a1B2c3D4e5F6".repeat(3)), "wombat-Turnip-90210-x");
    world.write(".env", format!("DB_PASSWORD={password}\n"));
    let (hook, id) = world.park(&world.bash(&format!("echo {token} {password}; git reset --hard")));
    world.ok(&["deny", &id, "--reason", &format!("not with {token}")]);
    hook.finish();
    let stored = world.read(world.state.join("audit.jsonl"));
    assert!(
        stored.contains("git reset --hard") && !stored.contains(&token) && !stored.contains(password),
        "{stored}"
    );
}

#[test]
fn a_title_that_is_cut_short_keeps_no_half_of_a_secret() {
    let world = World::with_config("[[rule]]\nmatch = 'Bash(echo *)'\naction = 'deny'");
    world.outcome(&world.bash(&format!("echo {} ghp_{}", "x".repeat(55), "a1B2c3D4e5F6".repeat(3))));
    let stored = world.read(world.state.join("audit.jsonl"));
    assert!(stored.contains("Run echo") && !stored.contains("a1B2"), "{stored}");
}

#[test]
fn it_reads_across_a_rotation_and_past_half_a_line() {
    let world = World::new();
    let path = world.state.join("audit.jsonl");
    world.outcome_of("rm -rf ~");
    fs::write(&path, world.read(&path) + &"\n".repeat(8 << 20)).unwrap();
    world.outcome_of("rm -rf ~");
    assert_eq!(world.read(&path).lines().count(), 1);
    fs::write(&path, world.read(&path) + r#"{"version":1,"at":"20"#).unwrap();
    world.outcome_of("rm -rf ~");
    assert_eq!(world.list(&["log"]).len(), 3);
}

#[test]
fn no_cut_leaves_half_a_secret_in_the_log() {
    let world = World::with_config("[[rule]]\nmatch = 'Bash(ship *)'\naction = 'hold'");
    let secret = "Zq7".repeat(12);
    world.write(".env", format!("API_TOKEN={secret}\n"));
    // A title, a target, a statement and a substitution are each cut to a length of their own.
    for length in (40..200).step_by(16) {
        let words = format!("{} {secret}", "x".repeat(length));
        for command in [
            format!("ship {words}"),
            format!("heroku apps:destroy '{words}'"),
            format!("psql shop -c \"delete from t where a = '{words}'\""),
            format!("$(pick {words})"),
        ] {
            assert_eq!(world.outcome_of(&command), "ask", "{command}");
        }
    }
    let log = world.read(world.state.join("audit.jsonl"));
    assert_eq!(log.lines().find(|line| line.contains("Zq7")), None);
}

#[test]
fn a_chosen_scope_is_not_shown_as_something_that_the_person_said() {
    let world = World::new();
    world.approve(&world.bash("rm -r notes"), &["--note", "scope creep"]);
    world.approve(&world.bash(RISKY), &["--scope", "session", "--note", "Go on"]);
    let log = world.ok(&["log"]);
    assert_has(&log, "  said: scope creep\n");
    assert_has(&log, "  chose: scope session\n  said: Go on\n");
}
