//! The forms that MCP servers ask a person to fill in.

use super::*;
use crate::common::scripted::open_inbox;

pub fn form() -> Value {
    let properties = json!({
        "target": {"type": "string", "enum": ["staging", "production"]},
        "replicas": {"type": "integer", "title": "Replicas", "minimum": 1, "maximum": 5},
        "note": {"type": "string"},
    });
    let schema = json!({"type": "object", "properties": properties, "required": ["target", "replicas"]});
    json!({"mcp_server_name": "shop", "message": "Where to?", "mode": "form", "requested_schema": schema})
}

#[test]
fn an_answer_is_checked_against_the_schema_and_reaches_the_server_as_its_types() {
    let world = World::new();
    let (session, _inbox) = (Session::working(&world, "one"), open_inbox(&world));
    let (mut hook, id) = world.parked(|| session.start("Elicitation", form()));
    assert_eq!(world.show(&id)["kind"], "question");
    assert_has(&world.ok(&["show", &id]), "Replicas (a whole number, at least 1, at most 5)");
    for (answers, why) in [
        (json!({"target": "moon", "replicas": 2}), "is not a value of the field"),
        (json!({"target": "staging", "replicas": 9}), "at most 5"),
        (json!({"target": "staging"}), "has no answer"),
    ] {
        assert_has(&world.refused(&["answer", &id, "--answers", &answers.to_string()]), why);
    }
    assert!(hook.is_waiting());

    world.ok(&["answer", &id, "--answers", r#"{"target": "staging", "replicas": {"text": "2"}}"#]);
    let content = json!({"target": "staging", "replicas": 2});
    assert_eq!(
        *hook.finish().output(),
        json!({"hookEventName": "Elicitation", "action": "accept", "content": content})
    );
    assert_eq!(session.agent()["state"], "working");
}

#[test]
fn a_form_is_declined_or_left_to_the_terminal_and_never_filled_in_for_anyone() {
    let world = World::new();
    let (session, inbox) = (Session::working(&world, "one"), open_inbox(&world));
    let ending = |verb: &str| {
        let (hook, id) = world.parked(|| session.start("Elicitation", form()));
        world.ok(&[verb, &id]);
        hook.finish()
    };
    assert_eq!(ending("deny").output()["action"], "decline");
    assert!(ending("release").0.is_null() && ending("approve").0.is_null());
    world.configure("question_window = 1");
    assert!(session.send("Elicitation", form()).0.is_null());
    drop(inbox);
    world.configure("broken");
    assert!(session.send("Elicitation", form()).0.is_null());
}

#[test]
fn a_form_that_nobody_can_answer_from_afar_goes_to_the_terminal_and_shows_as_waiting() {
    let world = World::new();
    let session = Session::working(&world, "one");
    assert!(session.send("Elicitation", form()).0.is_null());
    assert_eq!(world.daemon_pid(), None);
    assert_eq!(session.agent()["status"], "Waits in its terminal");

    let _inbox = open_inbox(&world);
    assert!(
        session.send("Elicitation", with(&form(), json!({"mode": "url", "message": "Sign in"}))).0.is_null()
    );
    let agent = session.agent();
    assert_eq!([&agent["last_message"], &agent["notice"]["reason"]], ["Sign in", "question"]);
    session.send("PostToolUse", world.call("mcp__shop__ship", json!({})));
    assert_eq!(session.agent()["notice"], Value::Null);
}
