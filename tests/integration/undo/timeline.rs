//! `holdpoint timeline` and `holdpoint diff`.

use super::*;

#[test]
fn the_timeline_lists_what_changed_during_which_call_newest_first() {
    let world = World::new();
    assert_has(&world.ok(&["timeline"]), "Nothing has changed");
    unseen(&world, "echo new > new.md; rm README.md; echo more >> src/main.rs");
    unseen(&world, "git status; mkdir -p src/__pycache__");
    world.write("notes/todo.md", "the person's edit");
    write_tool(&world, "docs/deep/guide.md", "guide");
    unseen(&world, "git add new.md");

    let entries = world.list(&["timeline"]);
    let calls: Vec<&Value> = entries.iter().map(|entry| &entry["call"]).collect();
    assert_eq!(calls, [&json!("./tool"), &Value::Null, &json!("Write docs/deep/guide.md"), &json!("./tool")]);
    assert_eq!(changes(&entries[0]), ["modified .git/index"]);
    assert_eq!(changes(&entries[1]), ["modified notes/todo.md"]);
    assert_eq!(changes(&entries[2]), ["created docs/deep/guide.md"]);
    assert_eq!(changes(&entries[3]), ["deleted README.md", "created new.md", "modified src/main.rs"]);
    assert_eq!([&entries[3]["session"], &entries[3]["lost"]], [&json!("session-1"), &json!([])]);
    assert!(text(&entries[3]["at"]).parse::<jiff::Timestamp>().is_ok());

    let ids = |args: &[&str]| {
        world
            .list(&[&["timeline"], args].concat())
            .iter()
            .map(|entry| entry["id"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(ids(&["--path", "src"]), [entries[3]["id"].clone()]);
    assert_eq!((ids(&["--session", "session"]).len(), ids(&["--session", "other"]).len()), (3, 0));
    assert_has(&world.ok(&["timeline", "--limit", "1"]), "--limit lists more");
}

#[test]
fn last_means_in_the_project_that_you_are_in_or_anywhere_from_outside_one() {
    let world = World::new();
    let other = world.home.join("other");
    world.write(other.join("a.txt"), "a");
    unseen(&world, "rm notes/todo.md");
    world.around(&with(&world.bash(UNREADABLE), json!({"cwd": other})), || {
        drop(world.sh("rm ../other/a.txt"))
    });
    assert_has(&world.ok(&["undo", "--last"]), "restored notes/todo.md");
    assert_has(&succeed(world.command(&["undo", "--last"]).current_dir(&world.home)), "restored a.txt");
}

#[test]
fn a_diff_shows_the_lines_with_secrets_masked_and_control_characters_spelled_out() {
    let world = World::new();
    world.write(".env", "SIGNING_KEY=h0rs3b4tt3rystaple\nPIN=h0rs3\n");
    world.write("notes/todo.md", "- use h0rs3b4tt3rystaple\n- \u{1b}[2Jship\n");
    world.write("logo.png", [0, 1, 2]);
    let call = world.bash("./tool h0rs3b4tt3rystaple");
    world.around(&call, || {
        drop(world.sh("rm .env notes/todo.md logo.png; echo more >> src/main.rs; chmod +x README.md"))
    });
    let id = newest(&world);
    let diff = world.ok(&["diff", &id]);
    for line in [
        "notes/todo.md (deleted, lost)",
        "-- <U+001B>[2Jship",
        "+more",
        "-PIN=[masked]",
        "mode 644 became 755",
        "not shown as text: 3 B",
    ] {
        assert_has(&diff, line);
    }
    assert!(!(diff + &world.ok(&["timeline", "--json"])).contains("h0rs3"));
    assert!(!world.ok(&["diff", &id, "src"]).contains("todo"));
    assert_has(&world.refused(&["diff", "zzzz"]), "there is no timeline entry");
}

#[test]
fn a_turn_can_be_undone_on_a_host_that_does_not_number_them() {
    let world = World::new();
    let call = with(
        &fixture("gemini/run_shell_command.json"),
        json!({"cwd": world.project, "tool_input": {"command": UNREADABLE}}),
    );
    let send = |name: &str| world.hook(&with(&call, json!({"hook_event_name": name}))).finish();
    for turn in [&["a"][..], &["b", "c"]] {
        send("BeforeAgent");
        for name in turn {
            send("BeforeTool");
            world.write(name, name);
            send("AfterTool");
        }
    }
    assert_has(&world.ok(&["undo", "--turn"]), "Removed 2 new files.");
    assert_eq!(world.read("a"), "a");
}

#[test]
fn an_approved_loss_is_not_shown_as_an_accident() {
    let world = World::new();
    approve_and_run(&world, RISKY);
    unseen(&world, "rm -r notes");
    let (timeline, losses) = (world.ok(&["timeline"]), world.ok(&["undo"]));
    assert_has(&timeline, "(1 lost, as approved)");
    assert_has(&timeline, "(2 lost)");
    assert_has(&losses, "git reset --hard (approved)");
    assert_eq!(losses.matches("approved").count(), 1, "{losses}");
}

#[test]
fn undoing_the_last_call_again_says_how_to_go_further_back() {
    let world = World::new();
    unseen(&world, "rm -r notes");
    assert!(!world.ok(&["undo", "--last"]).contains("already undone"));
    assert_has(&world.ok(&["undo", "--last"]), "already undone. To go further back");
}

#[test]
fn what_a_background_job_changes_after_its_call_is_put_down_to_that_call() {
    for (command, starts_job) in [
        ("./tool &", true),
        ("./tool&echo started", true),
        ("sh -c './tool &'", true),
        ("./tool 'a &'", false),
    ] {
        let world = World::new();
        world.around(&world.bash(command), || ());
        world.write("late.txt", "written by the job\n");
        let entries = world.list(&["timeline"]);
        assert_eq!(changes(&entries[0]), ["created late.txt"]);
        assert_eq!(entries[0]["call"] == command, starts_job, "{command}");
    }
}
