//! A request from parking to its end, as the command line decides it.

use std::thread;

use serde_json::{Value, json};

use crate::common::*;

#[test]
fn a_request_has_the_public_fields_and_an_approval_allows_the_call() {
    let world = World::new();
    let (hook, id) = world.park(&world.bash(RISKY));
    let request = world.show(&id[..3]);
    let expected = json!({
        "id": id, "kind": "approval", "status": "pending", "decided_by": null, "host": "claude", "session": "session-1",
        "project": "shop", "cwd": world.project, "tool": "Bash", "input": {"command": RISKY},
        "reason": "built-in git.discard", "scopes": ["once", "turn", "session", "project", "always"],
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(&request[field], value, "{field}"));
    assert_eq!(
        (&request["effects"][0]["id"], &request["effects"][0]["target"]),
        (&json!("git.discard"), &json!("src/main.rs"))
    );
    assert_has(&world.ok(&["pending"]), &text(&request["title"]));

    world.ok(&["approve", &id, "--digest", &text(&request["digest"])]);
    let reason = format!("holdpoint: request {id} approved by cli");
    let output = json!({"hookEventName": "PreToolUse", "permissionDecision": "allow", "permissionDecisionReason": reason});
    assert_eq!(hook.finish().0, json!({"hookSpecificOutput": output}));
}

#[test]
fn an_edit_replaces_only_the_command_and_the_model_is_told() {
    let world = World::new();
    let (hook, id) = world.park(&world.call("Bash", json!({"command": "rm -rf notes", "timeout": 5})));
    world.ok(&["approve", &id, "--command", "rm notes/todo.md", "--note", "Keep my ideas"]);
    let reply = hook.finish();
    assert_eq!(reply.output()["updatedInput"], json!({"command": "rm notes/todo.md", "timeout": 5}));
    assert_has(&text(&reply.output()["additionalContext"]), "What ran: rm notes/todo.md");
    assert_has(&text(&reply.output()["additionalContext"]), "Keep my ideas");
}

#[test]
fn an_edit_is_judged_afresh() {
    let world = World::new();
    let (hook, id) = world.park(&world.bash("rm -rf notes"));
    assert_has(&world.ok(&["approve", &id, "--command", "rm -rf ~"]), &format!("{id}: edited to: rm -rf ~"));
    hook.finish().assert("deny", "fs.wipe");
    let (request, logged) = (world.show(&id), world.list(&["log"]));
    assert_eq!([&request["status"], &request["decided_by"]], ["denied", "policy"]);
    assert_eq!([&logged[0]["outcome"], &logged[0]["decided_by"]], ["denied", "policy"]);
    assert_has(&world.ok(&["show", &id]), "Denied by a rule: the edited command `rm -rf ~` is not allowed");

    let (hook, id) = world.park(&world.bash("rm -rf notes"));
    let (_, second) = world.parked(|| world.ok(&["approve", &id, "--command", RISKY]));
    assert_has(&text(&world.show(&second)["changed"]), "src/main.rs");
    world.ok(&["approve", &second]);
    assert_eq!(hook.finish().output()["updatedInput"]["command"], RISKY);
}

#[test]
fn an_approval_lapses_if_more_would_be_lost_but_not_if_a_file_grows() {
    let world = World::new();
    let (hook, first) = world.park(&world.bash("rm -rf notes"));
    world.write("notes/new.md", "written meanwhile");
    let (_, second) = world.parked(|| world.ok(&["approve", &first, "--scope", "session"]));
    assert_eq!(world.show(&first)["status"], "superseded");
    assert_eq!(world.show(&second)["supersedes"], first.as_str());
    assert_has(&world.ok(&["show", &second]), "notes/new.md");
    assert_has(
        &world.refused(&["approve", &second, "--digest", &text(&world.show(&first)["digest"])]),
        "digest",
    );

    world.write("notes/new.md", "written meanwhile, and then some");
    world.ok(&["approve", &second]);
    assert_eq!(hook.finish().decision(), "allow");
}

#[test]
fn a_request_goes_when_its_hook_is_killed_or_times_out_or_its_host_dies() {
    let world = World::new();
    let (hook, killed) = world.park(&world.bash(RISKY));
    drop(hook);
    let (mut hook, orphaned) = world.park(&world.bash(RISKY));
    hook.close_stdout();
    world.pending(0);
    assert_eq!([&world.show(&killed)["status"], &world.show(&orphaned)["status"]], ["withdrawn"; 2]);
    assert_has(&world.refused(&["approve", &killed]), "already withdrawn");

    world
        .hook_with(&[], &[("HOLDPOINT_WINDOW", "1")], &world.bash(RISKY))
        .finish()
        .assert("ask", "nobody decided");
    assert_eq!(world.api("GET", "/v1/requests?status=expired", &Value::Null).1.as_array().unwrap().len(), 1);
}

#[test]
fn the_first_decision_stands() {
    let world = World::new();
    let (hook, id) = world.park(&world.bash(RISKY));
    let (mut other, _) = world.park(&world.bash(RISKY));
    world.ok(&["deny", &id]);
    assert_has(&world.refused(&["approve", &id]), "already denied by cli");
    assert_has(&world.ok(&["deny", &id]), "Nothing has changed");
    assert_eq!(hook.finish().decision(), "deny");
    assert!(other.is_waiting());
}

#[test]
fn of_opposite_decisions_at_once_only_one_kind_is_acknowledged() {
    let world = World::new();
    let (hook, id) = world.park(&world.bash(RISKY));
    let path = format!("/v1/requests/{id}/decision");
    let decide = |verb| (verb, world.api("POST", &path, &json!({"decision": verb})).0);
    let results = thread::scope(|scope| {
        let threads: Vec<_> =
            ["approve", "deny"].repeat(5).into_iter().map(|verb| scope.spawn(move || decide(verb))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect::<Vec<_>>()
    });
    let winner = if hook.finish().decision() == "allow" { "approve" } else { "deny" };
    results.into_iter().for_each(|(verb, status)| assert_eq!(status, if verb == winner { 200 } else { 409 }));
}

#[test]
fn parallel_calls_each_get_their_own_decision() {
    let world = World::new();
    let calls =
        [RISKY, RISKY, "rm -rf notes", "rm notes/todo.md", "npm publish"].map(|command| world.bash(command));
    let by_agent = |(index, call): (usize, &Value)| {
        with(call, json!({"agent_id": (index > 2).then(|| format!("agent-{index}"))}))
    };
    let parked: Vec<_> = calls.iter().enumerate().map(by_agent).map(|call| world.park(&call)).collect();
    for index in [3, 0, 4, 1, 2] {
        world.ok(&["deny", &parked[index].1, "--reason", &format!("number {index}")]);
    }
    for (index, (hook, _)) in parked.into_iter().enumerate() {
        hook.finish().assert("deny", &format!("number {index}"));
    }
}

#[test]
fn the_same_call_parks_once_while_pending_and_anew_once_decided() {
    let world = World::new();
    let call = world.bash(RISKY);
    let (first, id) = world.park(&call);
    let reply = world.hook_with(&[], &[("HOLDPOINT_WINDOW", "1")], &call).finish();
    reply.assert("ask", &id);
    assert_eq!(world.show(&id)["status"], "pending");
    world.ok(&["approve", &id]);
    assert_eq!(first.finish().decision(), "allow");
    assert_ne!(world.park(&call).1, id);
}

#[test]
fn releasing_hands_the_call_back_with_ask() {
    let world = World::new();
    let (hook, id) = world.park(&world.bash(RISKY));
    world.ok(&["release", &id]);
    hook.finish().assert("ask", "handed this back");
}

#[test]
fn all_takes_only_approvals_of_the_session_and_only_when_confirmed() {
    let world = World::new();
    let ours = [RISKY, "rm -rf notes"].map(|command| world.park(&world.bash(command)).0);
    let (theirs, _) = world.park(&with(&world.bash(RISKY), json!({"session_id": "other"})));
    let _others = [world.park(&world.question()), world.park(&world.plan())];
    assert_has(&world.refused(&["approve", "--all"]), "--yes");
    world.pending(5);
    world.ok(&["approve", "--all", "--session", "session-1", "--yes"]);
    assert_eq!(ours.map(|hook| hook.finish().decision().to_owned()), ["allow"; 2]);
    world.ok(&["deny", "--all", "--yes"]);
    assert_eq!(theirs.finish().decision(), "deny");
    world.pending(2);
}

#[test]
fn a_guarded_agents_own_processes_cannot_decide() {
    let world = World::new();
    world.write("payload.json", world.bash(RISKY).to_string());
    // This shell plays the host: it runs the hook, and then what the agent asks for.
    let script = r#"export CLAUDE_PID=$$ CLAUDE_CODE_SESSION_ID=session-1
        "$0" hook < payload.json > reply.json &
        until "$0" pending | grep -q approval; do sleep 0.05; done
        env -i HOLDPOINT_HOME="$HOLDPOINT_HOME" "$0" approve --all --yes > approve.txt 2>&1
        "$0" grants add --program git 2> grant.txt
        touch tried; wait; cat reply.json"#;
    let (host, id) = world.parked(|| Hook::start(world.program("/bin/sh").args(["-c", script, BINARY]), b""));
    eventually("the attempts", || world.project.join("tried").exists().then_some(()));
    assert_has(&world.read("approve.txt"), "started by an agent");
    assert_has(&world.read("grant.txt"), "started by an agent");
    let detached = fail(world.command(&["approve", &id]).env("CLAUDE_CODE_SESSION_ID", "session-1"));
    assert_has(&detached, "started by an agent");
    world.ok(&["deny", &id]);
    assert_eq!(host.finish().decision(), "deny");
}

#[test]
fn with_no_daemon_lists_are_empty_and_none_is_started() {
    let world = World::new();
    assert_eq!(world.json(&["pending"]), json!([]));
    assert_has(&world.refused(&["show", "abc"]), "no request");
    assert_eq!(world.json(&["daemon", "status"])["pid"], Value::Null);
    assert_has(&world.ok(&["completions", "bash"]), "approve");
    assert_eq!(world.command(&["approve"]).output().unwrap().status.code(), Some(2));
    assert!(!world.state.exists());
}

#[test]
fn an_unknown_id_is_told_where_the_ids_are_listed() {
    let world = World::new();
    let _waiting = world.park(&world.plan());
    for [verb, id] in [["approve", "0000"], ["show", "0000"], ["deny", "not/one"]] {
        assert_has(
            &world.refused(&[verb, id]),
            &format!("there is no request {id:?}; `holdpoint pending` lists"),
        );
    }
}
