//! Stopping an agent.

use super::*;

fn assert_ends_turn(reply: &Reply) {
    reply.assert("deny", "The user stopped you");
    assert_eq!(reply.0["continue"], false);
}

#[test]
fn no_call_runs_after_a_stop_until_a_person_starts_a_turn() {
    let world = World::new();
    let (session, other) = (Session::working(&world, "one"), Session::working(&world, "two"));
    session.tell("An earlier thought");
    world.ok(&["stop", "one"]);
    assert_eq!(session.agent()["status"], "Stopping");
    assert!(other.call("ls").0.is_null());

    assert_ends_turn(&session.call("ls"));
    assert_ends_turn(&session.call("cargo test"));
    assert_ends_turn(&session.send("PreToolUse", with(&world.bash("ls"), json!({"agent_id": "sub"}))));
    assert_eq!(session.file_changed(), None);
    let agent = session.agent();
    assert_eq!([&agent["status"], &agent["messages"][0]["status"]], ["Stopped", "undelivered"]);

    // A subagent's report starts a turn too.
    session.wake_with("The subagent is done.");
    assert_ends_turn(&session.call("ls"));
    session.prompt("Go on");
    assert!(session.call("ls").0.is_null());
}

#[test]
fn a_message_after_a_stop_wakes_the_agent_once_it_has_stopped() {
    let world = World::new();
    let session = Session::working(&world, "one");
    world.ok(&["stop", "one"]);
    assert_eq!(session.tell("Use SQLite instead")["detail"], "It hears once it has stopped.");
    assert!(session.send("PostToolUse", world.bash("ls")).0.is_null());
    assert_ends_turn(&session.call("ls"));
    session.wake_with(&session.file_changed().unwrap());
    assert!(session.call("ls").0.is_null());
}

#[test]
fn a_stop_denies_the_call_that_is_waiting() {
    let world = World::new();
    let session = Session::working(&world, "one");
    let (hook, id) = world.parked(|| session.start("PermissionRequest", world.bash("rm -rf notes")));
    world.ok(&["stop", "one"]);
    let reply = hook.finish();
    reply.assert("deny", "The user stopped you");
    assert_eq!(reply.output()["decision"]["interrupt"], true);
    assert_eq!(world.show(&id)["status"], "denied");
}

#[test]
fn a_stop_that_no_call_meets_ends_with_its_turn() {
    let world = World::new();
    let session = Session::working(&world, "one");
    world.ok(&["stop", "one"]);
    session.send("Stop", json!({}));
    assert_has(&world.refused(&["stop", "one"]), "nothing to stop");
    session.wake_with("A background command has ended.");
    assert!(session.call("ls").0.is_null());
}

#[test]
fn with_a_lone_entry_before_calls_a_stop_holds_for_one_call() {
    let world = World::new();
    let (hook, _) = world.park(&world.bash("rm -rf notes"));
    world.ok(&["stop", "session-1"]);
    assert_ends_turn(&hook.finish());
    assert_eq!(world.outcome_of("ls"), "pass");
}
