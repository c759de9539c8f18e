//! The lines that a request shows as about to be lost. No command here is run.

use crate::common::*;
use serde_json::{Value, json};

fn lost_lines(world: &World, command: &str) -> Value {
    let (_hook, id) = world.park(&world.bash(command));
    world.show(&id)["lost_lines"].take()
}

#[test]
fn a_discard_shows_its_hunks_and_a_delete_the_text_of_its_files() {
    let world = World::new();
    let (_hook, id) = world.park(&world.bash("git reset --hard && rm notes/todo.md"));
    let hunk = "@@ -1 +1 @@\n-an afternoon of work\n+fn main() {}\n";
    let files = json!([
        {"path": "notes/todo.md", "diff": "-- ship\n", "note": null},
        {"path": "src/main.rs", "diff": hunk, "note": "compared with the last commit"},
    ]);
    assert_eq!(world.show(&id)["lost_lines"], json!({"files": files, "more_files": 0}));
    assert_has(&world.ok(&["show", &id]), "Would be lost:\n  notes/todo.md\n  │ -- ship\n");
    assert_eq!(lost_lines(&world, "git push --force origin main"), Value::Null);
}

#[test]
fn no_secret_and_no_binary_is_shown() {
    let world = World::new();
    world.write(".env", "API_TOKEN=Xk29fjq0Lw8\n");
    world.write("vault/.env.local", "PORT=3000\n");
    world.write("vault/credentials.json", r#"{"phrase": "correct horse"}"#);
    world.write("vault/logo.png", b"PNG\0pixels");
    world.write("vault/notes.md", "log in with Xk29fjq0Lw8\n\u{1b}[2J\n");
    world.write(world.home.join("diary"), "dear diary\n");
    world.sh("ln -s ../../diary vault/link");
    let (_hook, id) = world.park(&world.bash("rm -r vault"));
    let shown = world.ok(&["show", &id]);
    for hidden in ["Xk29", "PORT", "horse", "pixels", "dear", "\u{1b}"] {
        assert!(!shown.contains(hidden), "{hidden:?} is in:\n{shown}");
    }
    for said in
        ["log in with [masked]", "credentials.json  (not shown, as it may hold secrets)", "not shown as text"]
    {
        assert_has(&shown, said);
    }
}

#[test]
fn it_is_bounded_and_says_what_it_leaves_out() {
    let world = World::new();
    world.write("big/a-huge.txt", "line\n".repeat(200_000));
    (0..14)
        .for_each(|n| world.write(format!("big/b{n}.txt"), format!("{n} {}\n", "x".repeat(900)).repeat(100)));
    let lost = lost_lines(&world, "rm -r big");
    assert_eq!((lost["files"].as_array().unwrap().len(), &lost["more_files"]), (10, &json!(5)));
    assert_has(&text(&lost["files"][0]["note"]), "too large to show");
    assert_eq!(lost["files"][1]["note"], "40 more lines not shown");
    assert!(text(&lost["files"][1]["diff"]).lines().all(|line| line.chars().count() == 300));
}
