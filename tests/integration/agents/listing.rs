//! The list of agents, and what it says of each.

use std::process::Command;

use super::*;

#[test]
fn five_sessions_are_listed_with_those_that_need_a_person_first() {
    let world = World::new();
    assert_eq!(world.json(&["agents"]), json!([]));
    assert_eq!(world.daemon_pid(), None);

    Session::working(&world, "busy");
    Session::idle(&world, "finished", "All 12 tests pass.");
    Session::idle(&world, "asking", "Should I use PostgreSQL?");
    let failed = Session::working(&world, "failed");
    failed.send("StopFailure", json!({"error": "rate_limit", "last_assistant_message": "API Error: 429"}));
    let held = Session::working(&world, "held");
    let (_hook, id) = world.parked(|| held.start("PermissionRequest", world.bash("rm -rf notes")));

    let agents = world.list(&["agents"]);
    let row = |agent: &Value| ["session", "state", "status"].map(|key| text(&agent[key])).join(": ");
    assert_eq!(
        agents.iter().map(row).collect::<Vec<_>>(),
        [
            "held: waiting: Waits for an approval",
            "failed: failed: Failed: rate limit",
            "asking: idle: Asks a question",
            "finished: idle: Finished",
            "busy: working: Working",
        ]
    );
    assert_eq!(agents[0]["requests"], json!([id]));
    let fields = ["host", "project", "branch", "task", "last_message", "machine"].map(|key| &agents[3][key]);
    assert_eq!(
        json!(fields),
        json!(["claude", "shop", "main", "Add the orders table", "All 12 tests pass.", null])
    );
    assert_eq!(world.api("GET", "/v1/agents", &Value::Null), (200, json!(agents)));
    assert_has(&world.ok(&["agents"]), "Should I use PostgreSQL?");
}

#[test]
fn a_session_whose_process_has_died_is_ended_and_its_message_is_not_delivered() {
    let world = World::new();
    let mut host = Command::new("sleep").arg("600").spawn().unwrap();
    let mut session = Session::new(&world, "doomed");
    session
        .variables
        .extend([("CLAUDE_CODE_SESSION_ID", "doomed".into()), ("CLAUDE_PID", host.id().to_string())]);
    session.prompt("Add the orders table");
    session.tell("Add tests");
    assert_eq!(session.agent()["state"], "working");

    host.kill().unwrap();
    host.wait().unwrap();
    let agent = session.agent();
    assert_eq!([&agent["state"], &agent["messages"][0]["status"]], ["ended", "undelivered"]);
    assert_has(&world.refused(&["tell", "doomed", "Hello"]), "has ended");
}

#[test]
fn compacting_a_dev_server_and_a_subagent_do_not_confuse_the_state() {
    let world = World::new();
    let session = Session::working(&world, "one");
    let status_after = |event: &str, fields: Value| {
        session.send(event, fields);
        text(&session.agent()["status"])
    };
    assert_eq!(status_after("SessionStart", json!({"source": "compact"})), "Working");
    assert_eq!(
        status_after("Stop", json!({"background_tasks": [{"type": "subagent"}]})),
        "Its subagents are working"
    );
    assert_eq!(status_after("Stop", json!({"background_tasks": [{"type": "shell"}]})), "Finished");
    assert_eq!(status_after("PreToolUse", with(&world.bash("ls"), json!({"agent_id": "sub"}))), "Finished");
    // Another hook has kept the turn going.
    assert_eq!(status_after("PreToolUse", world.bash("ls")), "Working");
    assert_eq!(status_after("Interrupt", json!({"reason": "stop"})), "Interrupted");
    assert_eq!(status_after("SessionEnd", json!({})), "Ended");
    assert_eq!(status_after("SessionStart", json!({"source": "resume"})), "Has no task yet");
}

#[test]
fn a_dialog_that_is_not_parked_shows_as_waiting_until_its_call_ends() {
    let world = World::new();
    let (session, call) =
        (Session::working(&world, "one"), with(&world.bash("make"), json!({"agent_id": "sub"})));
    session.send("PermissionRequest", call.clone());
    assert_eq!(session.agent()["status"], "Waits in its terminal");
    session.send("PostToolUse", world.bash("ls"));
    assert_eq!(session.agent()["state"], "waiting");
    session.send("PostToolUse", call);
    assert_eq!(session.agent()["state"], "working");
}

#[test]
fn a_failed_headless_run_stays_failed_once_it_has_ended() {
    let world = World::new();
    let session = Session { variables: vec![(HEADLESS.0, HEADLESS.1.into())], ..Session::new(&world, "job") };
    assert!(session.send("SessionStart", json!({})).0.is_null());
    session.prompt("Add the orders table");
    session.send("StopFailure", json!({"error": "server_error"}));
    session.send("SessionEnd", json!({}));
    let agent = session.agent();
    assert_eq!([&agent["state"], &agent["notice"]["reason"]], ["failed", "failed"]);
    assert_eq!(agent["hears"], Value::Null);
}

#[test]
fn only_a_long_turn_a_failure_a_question_or_a_reply_is_worth_a_notice() {
    let world = World::new();
    let reason = |session: &Session| session.agent()["notice"]["reason"].take();
    let short = Session::idle(&world, "short", "Done.");
    assert_eq!(reason(&short), Value::Null);
    short.tell("And the index");
    short.wake_with(&short.file_changed().unwrap());
    short.send("Stop", json!({"last_assistant_message": "Added."}));
    assert_eq!([reason(&short), short.agent()["notice"]["asked_by"].take()], ["reply", "cli"]);

    let asking = Session::idle(&world, "asking", "Shall I push?");
    assert_eq!(reason(&asking), "question");
    asking.prompt("Yes");
    assert_eq!(reason(&asking), Value::Null);

    world.configure("[channels]\nlong_turn = 0");
    let long = Session::idle(&world, "long", "Done.");
    assert_eq!(reason(&long), "finished");
    long.send("SessionEnd", json!({}));
    assert_eq!(reason(&long), Value::Null);
}

#[test]
fn two_agents_that_change_one_file_are_warned_of_but_not_across_worktrees() {
    let world = World::new();
    world.git(&["worktree", "add", "-q", "../feature"]);
    let other_tree = world.home.join("feature");
    let change = |id: &str, folder: &std::path::Path, files: &[&str]| {
        let session = Session::new(&world, id);
        session.send("UserPromptSubmit", json!({"prompt": "Go on with it", "cwd": folder}));
        let call = with(&world.bash("./tool"), json!({"cwd": folder}));
        session.send("PreToolUse", call.clone());
        files.iter().for_each(|file| world.write(folder.join(file), format!("# Shop\nby {id}\n")));
        session.send("PostToolUse", call);
    };
    change("first", &world.project, &["README.md", "src/a.rs", "build.log"]);
    change("second", &world.project, &["README.md", "src/b.rs", "build.log"]);
    change("third", &other_tree, &["README.md"]);

    let first = world.json(&["agents", "first"]);
    let mut files: Vec<String> = first["files"].as_array().unwrap().iter().map(text).collect();
    files.sort();
    assert_eq!(files, ["README.md", "src/a.rs"]);
    assert_eq!(first["overlaps"], json!([{"path": "README.md", "sessions": ["second"]}]));
    assert_eq!(world.json(&["agents", "third"])["overlaps"], json!([]));
    assert_has(&world.ok(&["agents"]), "README.md was also changed by second");

    Session::new(&world, "second").send("SessionEnd", json!({}));
    assert_eq!(world.json(&["agents", "first"])["overlaps"], json!([]));
}

#[test]
fn what_is_said_is_masked_and_cannot_restyle_a_terminal() {
    let world = World::new();
    world.write(".env", "API_TOKEN=t0ps3cretValue\n");
    let session = Session::new(&world, "one").started();
    session.prompt("Use the token t0ps3cretValue here");
    session.tell("It is t0ps3cretValue");
    assert_has(context(&session.call("ls")), "It is t0ps3cretValue");
    session.send("Stop", json!({"last_assistant_message": "I used t0ps3cretValue \u{1b}[2J"}));
    for shown in
        [world.ok(&["agents"]), world.ok(&["agents", "one"]), world.ok(&["agents", "--json"]), stored(&world)]
    {
        assert!(
            shown.contains("[masked]") && !shown.contains("t0ps3cret") && !shown.contains('\u{1b}'),
            "{shown}"
        );
    }
}

#[test]
fn with_keep_conversation_off_no_words_are_stored() {
    let world = World::with_config("keep_conversation = false");
    let session = Session::working(&world, "one");
    session.tell("Remember the pelican");
    assert_has(context(&session.call("ls")), "pelican");
    session.send("Stop", json!({"last_assistant_message": "Shall I feed the walrus?"}));
    assert_eq!(session.agent()["status"], "Asks a question");
    let stored = stored(&world);
    assert!(["orders", "pelican", "walrus"].iter().all(|word| !stored.contains(word)), "{stored}");
}

#[test]
fn a_record_goes_a_day_after_its_end_or_a_week_after_its_last_change() {
    let world = World::new();
    Session::idle(&world, "ended", "The pelican is fed.").send("SessionEnd", json!({}));
    let record = std::fs::read_dir(world.state.join("sessions")).unwrap().next().unwrap().unwrap().path();
    let mut ended: Value = serde_json::from_str(&world.read(&record)).unwrap();
    ended["end"]["at"] = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(25)).to_string().into();
    Session::idle(&world, "silent", "The walrus is fed.");
    world.sh("touch -t 202001010000 \"$HOLDPOINT_HOME\"/sessions/*");
    world.write(&record, ended.to_string());

    Session::new(&world, "new").started();
    assert!(!stored(&world).contains("is fed"));
    assert_eq!(world.list(&["agents"]).len(), 1);
}

#[test]
fn a_session_known_only_by_its_request_is_listed_until_that_is_decided() {
    let world = World::new();
    let (hook, id) = world.park(&world.bash("rm -rf notes"));
    assert_eq!(world.json(&["agents", "session-1"])["state"], "waiting");
    world.ok(&["deny", &id]);
    hook.finish();
    assert_eq!(world.json(&["agents"]), json!([]));
}
