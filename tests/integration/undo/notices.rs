//! Who is told what after a call, and what passes without a word.

use super::*;

/// A project with uncommitted work of the person's in a long tracked file, and a branch and a stash.
fn project() -> World {
    let world = World::new();
    world.write("plan.md", numbered(40, "step"));
    world.write("notes/long.md", numbered(40, "idea"));
    world.write(".gitignore", ".env\n*.log\n");
    world.write(".env", "STRIPE_KEY=hunter2hunter2\nPORT=80\n");
    world.sh("git add plan.md .gitignore; git commit -qm Plan; echo stashed >> README.md; git stash push -qm idea README.md");
    world.sh("git switch -qc topic; echo 'only here' > topic.md; git add topic.md; git commit -qm Topic; git switch -q main");
    world.sh("echo 'one more thought' >> plan.md; echo started > server.log");
    world
}

#[test]
fn the_person_and_the_model_hear_of_a_loss_with_the_command_that_undoes_it() {
    let world = World::new();
    // Looking at the timeline while the call runs does not use its notice up.
    let (_, reply) = world.around(&world.bash(UNREADABLE), || {
        world.sh("rm -r notes");
        world.ok(&["timeline"]);
    });
    let entry = world.list(&["timeline"]).remove(0);
    let undo = format!("`holdpoint undo {}`", text(&entry["id"]));
    let told =
        format!("Work was lost during `./tool`: notes/ideas.md and notes/todo.md. {undo} brings it back.");
    assert_eq!(reply.to_person(), Some(&*format!("holdpoint: {told}")));
    assert_has(&text(&reply.output()["additionalContext"]), "do not recreate anything from memory");
    assert_eq!(
        [&entry["lost"], &entry["notice"]],
        [&json!(["notes/ideas.md", "notes/todo.md"]), &json!(told)]
    );
    world.ok(&["undo", "--last"]);
    assert_eq!(world.list(&["timeline"])[1]["notice"], Value::Null);
}

#[test]
fn each_kind_of_loss_is_noticed() {
    for (script, lost) in [
        ("rm .env", ".env"),
        (": > notes/todo.md", "notes/todo.md"),
        ("echo 'idea number 1' > notes/long.md", "notes/long.md"),
        ("echo 'NAME=example app' > .env", ".env"),
        ("echo PORT=80 > .env.example; cp .env.example .env", ".env"),
        ("git checkout -q plan.md", "plan.md"),
        ("git stash -q; git stash pop -q; git checkout -q plan.md", "plan.md"),
        ("git add plan.md; git checkout -q HEAD plan.md", "plan.md"),
        ("mv notes/ideas.md notes/todo.md", "notes/todo.md"),
        ("git stash drop -q", "stash \"On main: idea\""),
        ("git branch -qD topic", "branch topic"),
        ("rm -rf .git; mkdir new", ".git"),
    ] {
        assert_has(unseen(&project(), script).to_person().unwrap_or(script), lost);
    }
}

#[test]
fn routine_work_raises_nothing() {
    let world = project();
    world.sh("git init -q ../lib; cd ../lib; echo 'a library' > lib.c; git add .; git commit -qm Lib");
    world.sh("echo 'app-*' >> .git/info/exclude; echo 'an old bundle' > app-3f9a1c07.js");
    write_tool(&world, "scratch.py", "print(1)\n");
    for script in [
        "rm scratch.py server.log",
        "perl -pi -e 's/number/no./' plan.md notes/long.md",
        "perl -pi -e 's/ /\\n  /g' src/main.rs",
        "mkdir docs; mv notes docs/",
        "mv docs/notes/long.md docs/ideas.md; echo more >> docs/ideas.md",
        "cp .env .env.local",
        "rm .env.local",
        "seq 5000 > out.csv",
        "rm out.csv README.md; git checkout -q README.md",
        "git stash -qu",
        "git stash pop -q",
        "git add -A; git commit -qm Work",
        "git commit -q --amend -m Better",
        "git reset -q --soft HEAD~1; git commit -qm Again",
        "git switch -q topic; git rebase -q main",
        "git switch -q main; git merge -q --squash topic; git commit -qm Squash; git branch -qD topic",
        "git stash apply -q; git stash drop -q",
        "git worktree add -q wt; git gc -q",
        "git worktree remove wt",
        "git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm Lib",
        "git submodule -q deinit lib",
        "rm app-3f9a1c07.js; echo 'quite new' > app-b02e77d1.js",
    ] {
        assert_eq!(unseen(&world, script).0, Value::Null, "{script}");
    }
}

#[test]
fn a_write_that_guts_someones_file_is_noticed_and_an_agent_reworking_its_own_is_not() {
    let world = project();
    // A longer file would be held beforehand.
    world.write("notes/short.md", numbered(8, "thought"));
    assert!(write_tool(&world, "notes/short.md", "# Summary\n").to_person().is_some());
    for content in [numbered(400, "draft"), "quite another thing\n".into()] {
        assert_eq!(write_tool(&world, "draft.md", &content).0, Value::Null);
    }
    let edit = json!({"file_path": world.project.join("notes/todo.md"), "old_string": "- ship", "new_string": "done"});
    assert_eq!(
        world.around(&world.call("Edit", edit), || world.write("notes/todo.md", "done\n")).1.0,
        Value::Null
    );

    write_tool(&world, "feature.rs", &numbered(400, "line"));
    assert_has(unseen(&world, "rm feature.rs").to_person().unwrap(), "feature.rs");
}

#[test]
fn only_what_goes_beyond_an_approval_is_noticed() {
    let world = World::new();
    let (before, after) =
        world.around(&world.bash("rm notes/todo.md && ./tool"), || drop(world.sh("rm notes/*")));
    assert_eq!(before.decision(), "ask");
    assert_has(after.to_person().unwrap(), ": notes/ideas.md. ");
    assert_eq!(world.list(&["timeline"])[0]["lost"], json!(["notes/ideas.md", "notes/todo.md"]));
}

#[test]
fn with_no_event_after_a_call_or_one_that_comes_at_launch_the_next_checkpoint_is_the_after() {
    let world = World::new();
    assert_eq!(world.outcome_of(UNREADABLE), "pass");
    world.sh("rm notes/todo.md");
    let next = world.hook(&world.bash("./next")).finish();
    assert_has(next.to_person().unwrap(), "`./tool`: notes/todo.md");
    assert_has(&text(&next.output()["additionalContext"]), "notes/todo.md");
    world.sh("rm notes/ideas.md");
    assert_has(&world.ok(&["undo", "--last"]), "restored notes/ideas.md");

    let stop = with(&world.bash(""), json!({"hook_event_name": "Stop"}));
    for (input, is_its_doing) in [
        (json!({"command": "./server", "run_in_background": true}), true),
        (json!({"command": "./server > log 2>&1 &"}), true),
        (json!({"command": "./server 'a&b' 2>&1 && true"}), false),
    ] {
        world.write("src/main.rs", "an afternoon of work\n");
        world.around(&world.call("Bash", input), || {});
        world.sh(": > src/main.rs");
        assert_eq!(world.hook(&stop).finish().to_person().is_some(), is_its_doing);
    }
}

#[test]
fn every_host_has_checkpoints_and_hears_of_a_loss() {
    for (name, after, context) in [
        ("codex/Bash.json", "PostToolUse", "/hookSpecificOutput/additionalContext"),
        ("gemini/run_shell_command.json", "AfterTool", "/hookSpecificOutput/additionalContext"),
        ("droid/Execute.json", "PostToolUse", "/hookSpecificOutput/additionalContext"),
        ("qwen/run_shell_command.json", "PostToolUse", "/hookSpecificOutput/additionalContext"),
    ] {
        let world = World::new();
        let call = with(
            &fixture(name),
            json!({"cwd": world.project, "workspace_cwd": null, "tool_input": {"command": UNREADABLE}}),
        );
        assert_eq!(world.hook(&call).finish().0, Value::Null, "{name}");
        world.sh("rm -r notes");
        let reply = world.hook(&with(&call, json!({"hook_event_name": after}))).finish();
        assert_has(reply.to_person().unwrap_or(name), "notes/todo.md");
        assert_has(&text(reply.0.pointer(context).unwrap()), "from memory");
        assert_has(&world.ok(&["undo", "--last"]), "Restored 2 files");
        assert_eq!(world.daemon_pid(), None);
    }
}

#[test]
fn with_notify_a_loss_that_is_all_kept_runs_at_once_and_is_reported() {
    let world = World::with_config(
        "when_undoable = 'notify'\n[undo]\nper_call = 1000\n[[rule]]\nmatch = 'Bash(rm src/*)'\naction = 'hold'",
    );
    world.write("video.mp4", [1; 2000]);
    for held in [
        "rm video.mp4",
        "rm src/main.rs",
        "rm -rf notes && npm publish",
        "rm -rf \"$X\"",
        "rm -rf notes .holdpoint.toml",
    ] {
        assert_eq!(world.outcome_of(held), "ask", "{held}");
    }
    let (before, after) = typed(&world, "rm -rf notes");
    assert_eq!(before.0, Value::Null);
    assert_has(after.to_person().unwrap(), &format!("holdpoint undo {}", newest(&world)));
    assert_has(&world.ok(&["log"]), "allowed");

    world.write(".holdpoint.toml", "when_undoable = 'hold'");
    assert_eq!(world.outcome_of("git reset --hard"), "ask");
    world.configure("");
    world.write(".holdpoint.toml", "when_undoable = 'notify'");
    assert_eq!(world.outcome_of("git reset --hard"), "ask");
}

#[test]
fn a_file_is_the_agents_only_if_it_first_appeared_in_its_call_and_holds_nobody_elses_work() {
    let world = World::new();
    unseen(
        &world,
        "echo a > made.txt; echo b > edited.txt; mkdir out; echo c > out/c.txt; mv notes/todo.md moved.md",
    );
    unseen(&world, "mv made.txt renamed.txt; mv notes/ideas.md grown.md; echo more >> grown.md");
    world.sh("echo mine >> edited.txt; echo mine > meanwhile.txt");
    world.around(&world.bash("./server &"), || {});
    world.sh("echo mine too > beside.txt");
    let outcome = |session: &str, command: &str| {
        world.outcome(&with(&world.bash(command), json!({"session_id": session})))
    };
    for own in ["rm renamed.txt", "rm -r out"] {
        assert_eq!([outcome("session-1", own), outcome("another", own)], ["pass", "ask"], "{own}");
    }
    for theirs in ["rm beside.txt", "rm edited.txt", "rm moved.md", "rm grown.md", "rm meanwhile.txt"] {
        assert_eq!(world.json(&["check", theirs])["verdict"], "hold");
        assert_eq!(outcome("session-1", theirs), "ask", "{theirs}");
    }
}

#[test]
fn a_call_that_another_session_has_left_open_hides_no_loss() {
    let world = World::new();
    let of_other = |call: Value| with(&call, json!({"session_id": call["tool_name"]}));
    let edit = json!({"file_path": world.project.join("src/main.rs"), "content": "never written"});
    assert_eq!(world.outcome(&of_other(world.bash("rm -rf notes"))), "ask");
    assert_eq!(world.outcome(&of_other(world.call("Write", edit))), "pass");
    assert_has(unseen(&world, "rm -r notes src").to_person().unwrap(), "notes/todo.md and src/main.rs");
    assert_has(&world.ok(&["undo", "--last"]), "Restored 3 files");
}
