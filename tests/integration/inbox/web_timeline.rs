//! The web inbox's routes for the timeline, undo and notices of lost work.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::json;

use super::web_client::Inbox;
use crate::common::*;

#[test]
fn the_timeline_route_gives_what_the_command_does_and_filters_and_pages() {
    let world = World::new();
    let removal = world.accident("rm notes/todo.md");
    let edit = world.accident("echo more >> README.md");
    Inbox::of(&world);
    let get = |query: &str| world.api("GET", &format!("/v1/timeline?{query}"), &json!(null));
    assert_eq!(get(""), (200, world.json(&["timeline"])));
    let root = world.project.display();
    for (query, expected) in [
        (format!("project={root}&path=notes/"), vec![&*removal]),
        (format!("path={root}/README.md"), vec![&edit]),
        ("session=session-&limit=1".to_owned(), vec![&edit]),
        (format!("before={edit}"), vec![&removal]),
        ("session=other".to_owned(), vec![]),
        ("project=/elsewhere".to_owned(), vec![]),
    ] {
        let ids: Vec<String> =
            get(&query).1.as_array().unwrap().iter().map(|entry| text(&entry["id"])).collect();
        assert_eq!(ids, expected, "{query}");
    }
    for (query, status, cause) in [
        ("path=notes", 400, "choose a project"),
        ("limit=many", 400, "limit"),
        ("before=gone", 404, "no entry"),
    ] {
        let (got, refusal) = get(query);
        assert_eq!(got, status, "{query}");
        assert_has(&text(&refusal["error"]), cause);
    }
}

#[test]
fn an_undo_forces_only_files_that_are_named_and_only_of_its_entry() {
    let world = World::new();
    let id = world.accident("rm -r notes");
    world.write("notes/todo.md", "newer work\n");
    let inbox = Inbox::of(&world);
    let undo =
        |id: &str, body: &str| inbox.send(&format!("POST /inbox/undo/{id}"), &[&inbox.bearer()], body).status;
    for body in [r#"{"force": true}"#, r#"{"force": true, "paths": [""]}"#, r#"{"paths": ["README.md"]}"#, ""]
    {
        assert_eq!(undo(&id, body), 400, "{body}");
    }
    assert_eq!(undo(&id[..4], "{}"), 404);
    assert_eq!(world.read("notes/todo.md"), "newer work\n");
    assert!(!world.project.join("notes/ideas.md").exists());
}

#[test]
fn a_notice_is_in_pending_until_dismissed_and_never_among_the_public_events() {
    let world = World::new();
    Inbox::of(&world);
    let mut events = UnixStream::connect(world.state.join("daemon.sock")).unwrap();
    events.write_all(b"GET /v1/events?after=0 HTTP/1.0\r\n\r\n").unwrap();
    let id = world.accident("rm -r notes");
    assert_has(&world.ok(&["pending"]), &format!("`holdpoint undo {id}` brings it back"));
    assert_eq!(world.json(&["pending"]), json!([]));

    let _held = world.park(&world.bash("git reset --hard"));
    let first = BufReader::new(events).lines().map(Result::unwrap).find(|line| line.starts_with("data:"));
    assert_has(&first.unwrap(), r#""type":"request.created""#);

    assert_eq!(world.api("POST", &format!("/internal/losses/{id}/dismiss"), &json!(null)).0, 200);
    assert!(!world.ok(&["pending"]).contains(&id));
}
