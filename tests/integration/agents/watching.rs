//! The agents view of `holdpoint watch`, in a real terminal.

use super::*;
use crate::common::tmux::Tmux;

/// Opens `watch` at 80 by 24, and waits for `text` in the requests view.
fn watch<'a>(world: &'a World, text: &str) -> Tmux<'a> {
    let tmux = Tmux::run(world, &format!("'{BINARY}' watch"));
    succeed(tmux.command().args(["resize-window", "-x", "80", "-y", "24"]));
    tmux.see(text);
    tmux
}

fn call_by(session: &Session, command: &str) -> Value {
    with(&session.world.bash(command), json!({"session_id": session.id}))
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn a_reply_reaches_its_own_agent_although_the_list_reorders_and_the_daemon_restarts() {
    let world = World::new();
    let (asking, other) = (Session::idle(&world, "one", "Which database?"), Session::working(&world, "two"));
    let tmux = watch(&world, "1 agent needs you");
    tmux.press(&["Tab"]);
    let screen = tmux.see("Which database?");
    assert!(screen.find("Asks a question").unwrap() < screen.find("Working").unwrap(), "{screen}");
    tmux.press(&["r", "Use "]);
    tmux.see("To claude one");

    signal(world.daemon_pid().unwrap(), "KILL");
    let _held = world.hook(&call_by(&other, "rm -rf notes"));
    let screen =
        tmux.until("the new order", |screen| screen.contains("for an approval") && screen.contains("live"));
    assert!(screen.find("for an approval") < screen.find("Asks a question"), "{screen}");
    tmux.press(&["SQLite", "Enter"]);
    tmux.see("To claude one: Queued. It wakes at once.");
    let wake_up = asking.file_changed().unwrap();
    assert_has(&wake_up, "Use SQLite");
    asking.wake_with(&wake_up);
    tmux.see("To claude one: Delivered.");
    assert_eq!(other.agent()["messages"], json!([]));
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn a_message_whose_session_ends_first_says_so_and_its_text_is_kept() {
    let world = World::new();
    let session = Session::idle(&world, "one", "Which database?");
    let tmux = watch(&world, "1 agent needs you");
    tmux.press(&["Tab", "r", "Use SQLite", "Enter"]);
    tmux.see("Queued.");
    session.send("SessionEnd", json!({}));
    let screen = tmux.see("To claude one: Not delivered.");
    assert_has(&screen, "the agent did not get it:");
    assert_has(&screen, "│ Use SQLite");
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn enter_opens_an_agents_request_and_a_stop_keeps_its_next_call_from_running() {
    let world = World::new();
    let (first, second) = (Session::working(&world, "one"), Session::working(&world, "two"));
    let tmux = watch(&world, "Nothing is waiting.");
    let _other = world.park(&call_by(&first, "git reset --hard"));
    let (hook, _) = world.park(&call_by(&second, "rm -rf notes"));
    tmux.see("2 waiting · 2 agents need you");
    tmux.press(&["Tab", "j"]);
    tmux.see("claude two");
    tmux.press(&["Enter"]);
    assert_has(&tmux.see("a approve"), "│ rm -rf notes");
    tmux.press(&["a"]);
    hook.finish().assert("allow", "approved");

    tmux.press(&["Tab", "S"]);
    tmux.see("Stop claude two in shop");
    tmux.press(&["Enter"]);
    tmux.see("Stopping claude two");
    second.call("ls").assert("deny", "The user stopped you");
    assert_eq!(first.agent()["state"], "waiting");
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn a_wrong_answer_keeps_the_form_and_shows_the_reason() {
    let world = World::new();
    let session = Session::working(&world, "one");
    let tmux = watch(&world, "Nothing is waiting.");
    let (hook, _) = world.parked(|| session.start("Elicitation", forms::form()));
    tmux.see("a answer");
    tmux.press(&["a", "Enter", "9", "Enter", "Enter", "Enter"]);
    tmux.see("Not sent: 9 does not fit the field \"replicas\"");
    tmux.press(&["BSpace", "2", "Enter", "Tab", "Enter"]);
    assert_eq!(hook.finish().output()["content"], json!({"target": "staging", "replicas": 2}));
}
