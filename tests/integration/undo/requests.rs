//! What a request says of undo, and how checkpoints fit around a held call.

use super::*;

#[test]
fn a_yes_in_the_terminal_keeps_its_first_checkpoint_when_a_remote_yes_follows() {
    let world = World::new();
    let call = world.bash("rm -rf notes");
    let installed = |payload: &Value| world.hook_at_terminal(payload);
    installed(&call).finish().assert("ask", "holdpoint undo");
    let (prompt, id) = world.parked(|| installed(&event(&call, "PermissionRequest")));
    world.sh("rm notes/todo.md");
    world.ok(&["approve", &id]);
    prompt.finish();
    world.sh("rm -rf notes");
    installed(&event(&call, "PostToolUse")).finish();
    assert_has(&world.ok(&["undo", &id]), "Restored 2 files");
}

#[test]
fn what_is_written_while_a_request_waits_is_what_an_undo_brings_back() {
    let world = World::new();
    let call = world.bash("rm -rf notes");
    let installed = |payload: &Value| world.hook_at_terminal(payload);
    installed(&call).finish();
    let (prompt, id) = world.parked(|| installed(&event(&call, "PermissionRequest")));
    world.sh("echo '- and more' >> notes/todo.md");
    world.ok(&["approve", &id]);
    assert_eq!(prompt.finish().decision(), "allow");
    world.sh("rm -rf notes");
    installed(&event(&call, "PostToolUse")).finish();
    world.ok(&["undo", &id]);
    assert_eq!(world.read("notes/todo.md"), "- ship\n- and more\n");
}

#[test]
fn a_call_that_the_host_itself_asks_about_has_one_id_for_its_request_and_its_entry() {
    let world = World::new();
    let call = world.bash(UNREADABLE);
    let installed = |payload: &Value| world.hook_at_terminal(payload);
    assert_eq!(installed(&call).finish().decision(), "pass");
    let (prompt, id) = world.parked(|| installed(&event(&call, "PermissionRequest")));
    world.ok(&["approve", &id]);
    prompt.finish();
    world.sh("rm -rf notes");
    assert_has(installed(&event(&call, "PostToolUse")).finish().to_person().unwrap(), &id);
    installed(&event(&call, "PostToolBatch")).finish();
    assert_has(&world.ok(&["undo", &id]), "Restored 2 files");
}

#[test]
fn a_call_that_did_not_run_has_no_entry_but_one_that_was_cut_short_has() {
    let world = World::new();
    let call = world.bash("rm -rf notes");
    assert_eq!(world.outcome(&call), "ask");
    world.write("README.md", "edited while the dialog was up");
    assert_has(&world.refused(&["undo", "--last"]), "no call has changed anything");
    world.hook(&event(&call, "PostToolBatch")).finish();
    assert_eq!(world.list(&["timeline"])[0]["kind"], "between");

    world.outcome(&call);
    world.sh("rm notes/todo.md");
    world.hook(&event(&call, "Interrupt")).finish();
    assert_eq!(world.list(&["undo"]).len(), 1);
}

#[test]
fn a_request_says_what_is_kept_or_why_not() {
    let world = World::with_config("[undo]\nper_call = 1000");
    world.write("video.mp4", [1; 2000]);
    let undo = |command| world.show(&world.approve(&world.bash(command), &[]).0)["undo"].take();
    assert_eq!(
        undo("rm -rf notes"),
        json!({"possible": true, "detail": "a checkpoint keeps 2 files (14 B)"})
    );
    for (command, why) in [
        ("rm -rf notes video.mp4", "no checkpoint has video.mp4 (it is over the limit `undo.per_call`)"),
        ("npm publish", "only bring back files on the agent's machine"),
        ("rm -rf notes && npm publish", "but cannot reverse: Publish"),
        ("rm -rf \"$X\"", "video.mp4"),
    ] {
        let undo = undo(command);
        assert_eq!(undo["possible"], false, "{command}");
        assert_has(&text(&undo["detail"]), why);
    }
    world.configure("[undo]\nper_call = 0");
    assert_eq!(undo("rm -rf notes")["detail"], "checkpoints are turned off");
}

#[test]
fn a_promised_checkpoint_that_fails_turns_the_yes_into_ask() {
    let world = World::new();
    let (hook, id) = world.park(&world.bash("rm -rf notes"));
    world.sh("rm ../.holdpoint/checkpoints.db*; mkdir ../.holdpoint/checkpoints.db");
    world.ok(&["approve", &id]);
    hook.finish().assert("ask", "no checkpoint could be taken");
}

#[test]
fn a_timeout_with_no_terminal_offers_no_undo_and_says_that_the_call_did_not_run() {
    let world = World::new();
    let reply = world
        .hook_with(&["--mirror"], &[HEADLESS, ("HOLDPOINT_WINDOW", "50ms")], &world.bash("rm -rf notes"))
        .finish();
    reply.assert("ask", "this call did not run. Do not try to get the same result another way.");
    assert!(!reply.reason().contains("undo"), "{reply:?}");
}

#[test]
fn an_agent_can_undo_only_through_a_call_that_was_held_for_it() {
    let world = World::new();
    let agent = [("CLAUDE_CODE_SESSION_ID", "session-1")];
    world.hook_with(&[], &agent, &with(&world.bash(""), json!({"hook_event_name": "SessionStart"}))).finish();
    unseen(&world, "rm -r notes");
    assert_has(&fail(world.command(&["undo", "--last"]).envs(agent)), "started by an agent");

    let diff = succeed(world.command(&["diff", &newest(&world)]).envs(agent));
    assert!(diff.contains("notes/todo.md") && !diff.contains("ship"), "{diff}");

    let id = world.approve(&world.bash("holdpoint undo --last"), &[]).0;
    assert_eq!(
        (&world.show(&id)["effects"][0]["id"], &world.show(&id)["scopes"]),
        (&json!("guard.undo"), &json!(["once"]))
    );
    assert_has(&fail(world.command(&["undo", "--turn"]).envs(agent)), "started by an agent");
    assert_has(&succeed(world.command(&["undo", "--last"]).envs(agent)), "Restored 2 files");
}

#[test]
fn a_yes_to_deleting_a_branch_lapses_when_the_branch_gains_a_commit() {
    let world = World::new();
    let commit_aside = |message| {
        world
            .sh(&format!("git switch -q topic; git commit -q --allow-empty -m {message}; git switch -q main"))
    };
    world.git(&["branch", "topic"]);
    commit_aside("Shown");
    let (_hook, id) = world.park(&world.bash("git branch -D topic"));
    commit_aside("Unshown");
    let (_, next) = world.parked(|| world.ok(&["approve", &id]));
    assert_has(&text(&world.show(&next)["changed"]), "newer commits of branch topic");
}

#[test]
fn each_drop_of_a_line_is_of_the_stash_that_is_there_by_then() {
    let world = World::new();
    world.sh("for m in first second third; do echo $m > README.md; git stash push -qm $m; done");
    let (stashes, effects) = (
        world.sh("git stash list"),
        world.json(&["check", "while git stash drop; do :; done"])["effects"].take(),
    );
    assert_eq!(effects[0]["title"], "Drop every stash");
    let id = approve_and_run(&world, "git stash drop; git stash drop stash@{1}");
    assert_eq!(world.show(&id)["effects"][1]["detail"], "On main: first");
    world.ok(&["undo", &id]);
    assert_eq!(world.sh("git stash list"), stashes);
}
