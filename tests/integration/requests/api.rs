//! The API on the daemon's socket: its refusals and its events.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::common::*;

#[test]
fn the_api_refuses_with_the_documented_statuses() {
    let world = World::new();
    let (_hook, id) = world.park(&world.bash(RISKY));
    let path = format!("/v1/requests/{id}/decision");
    for (body, status) in [
        (json!({"decision": "maybe"}), 400),
        (json!({"decision": "approve", "scoep": "always"}), 400),
        (json!({"decision": "deny", "scope": "always"}), 400),
        (json!({"decision": "answer", "answers": {}}), 400),
        (json!({"decision": "approve", "digest": "stale"}), 409),
    ] {
        let (got, refusal) = world.api("POST", &path, &body);
        assert_eq!((got, refusal["error"].is_string()), (status, true), "{body}");
    }
    assert_eq!(world.api("GET", "/v1/requests/00000", &Value::Null).0, 404);
    assert_eq!(world.api("DELETE", "/v1/grants/00000", &Value::Null).0, 404);
    assert_eq!(
        world.api("POST", &path, &json!({"decision": "approve", "scope": "session", "for": 60})).1["status"],
        "approved"
    );
    let grant = world.api("GET", "/v1/grants", &Value::Null).1[0].take();
    assert_eq!(
        world.api("DELETE", &format!("/v1/grants/{}", text(&grant["id"])), &Value::Null),
        (200, grant)
    );
}

fn events(world: &World, query: &str) -> impl Iterator<Item = (u64, String, String)> + use<> {
    let mut stream = UnixStream::connect(world.state.join("daemon.sock")).unwrap();
    write!(stream, "GET /v1/events{query} HTTP/1.0\r\n\r\n").unwrap();
    BufReader::new(stream).lines().filter_map(|line| {
        let event: Value = serde_json::from_str(line.unwrap().strip_prefix("data: ")?).unwrap();
        Some((event["seq"].as_u64().unwrap(), text(&event["type"]), text(&event["request"]["id"])))
    })
}

#[test]
fn events_are_numbered_and_resume_across_a_restart() {
    let world = World::new();
    let (_first, first) = world.park(&world.bash(RISKY));
    let mut live = events(&world, "");
    assert_eq!(live.next(), Some((1, "request.created".into(), first.clone())));
    world.ok(&["deny", &first]);
    assert_eq!(live.next(), Some((2, "request.closed".into(), first.clone())));
    world.ok(&["daemon", "stop"]);
    let (_second, second) = world.park(&world.bash(RISKY));
    let resumed: Vec<_> = events(&world, "?after=1").take(2).collect();
    assert_eq!(resumed, [(2, "request.closed".into(), first), (3, "request.created".into(), second)]);
}
