//! What an undo does to files.

use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

#[test]
fn contents_modes_symlinks_and_empty_folders_come_back() {
    let world = World::new();
    world.write("notes/deep/Größe 1.bin", [0, 159, 146, 150, 255]);
    world.sh("chmod 751 notes/deep/G*; chmod 710 notes/deep; mkdir notes/empty; : > notes/nothing; ln -s ../nowhere notes/link");
    #[cfg(target_os = "linux")] // A Mac's disk takes only UTF-8 names.
    world.sh("echo latin > $'notes/caf\\xe9'");
    let before = tree(&world.project);
    let id = approve_and_run(&world, "rm -rf notes");
    assert_has(&world.ok(&["undo"]), &id);

    assert_has(&world.ok(&["undo", &id[..4]]), "restored notes/todo.md");
    assert_eq!(tree(&world.project), before);
    assert_has(&world.ok(&["undo", &id]), "Nothing to restore");
    assert_eq!(world.json(&["undo"]), json!([]));
}

#[test]
fn a_move_is_undone_at_both_ends_and_the_undo_can_be_undone() {
    let world = World::new();
    let before = tree(&world.project);
    typed(&world, "mv notes/ideas.md notes/todo.md && mv src lib");
    let after = tree(&world.project);
    let said = world.ok(&["undo", "--last"]);
    assert_eq!(tree(&world.project), before);
    let undo = newest(&world);
    assert_has(&said, &format!("`holdpoint undo {undo}` takes this undo back"));
    assert_eq!(world.list(&["timeline"])[1]["undone_by"], undo.as_str());

    world.ok(&["undo", &undo]);
    assert_eq!(tree(&world.project), after);
    assert_eq!(world.list(&["timeline"])[2]["undone_by"], Value::Null);
}

#[test]
fn a_loss_that_was_mended_by_hand_names_no_undo() {
    let world = World::new();
    unseen(&world, "rm notes/todo.md");
    world.write("notes/todo.md", "- ship\n");
    assert_has(&world.ok(&["undo", "--last"]), "Nothing to restore");
    let entry = &world.list(&["timeline", "--session", "session-1"])[0];
    assert_eq!([&entry["undone_by"], &entry["notice"]], [&Value::Null; 2]);
}

#[test]
fn later_work_is_merged_where_it_can_be_and_else_named_while_the_rest_is_restored() {
    let world = World::new();
    world.write("plan.md", numbered(20, "step"));
    unseen(&world, "sed -i.bak 2d plan.md; rm plan.md.bak notes/*; echo gone > src/main.rs");
    let id = newest(&world);
    world.sh("echo later >> plan.md; echo newer > notes/todo.md");

    let said = world.refused(&["undo", &id]);
    assert_has(&said, "merged   plan.md");
    assert_has(&said, "notes/todo.md: it has later work that cannot be merged");
    assert_eq!(world.read("plan.md"), numbered(20, "step") + "later\n");
    assert_eq!(["notes/todo.md", "notes/ideas.md"].map(|name| world.read(name)), ["newer\n", "- rest\n"]);
    assert_eq!(world.read("src/main.rs"), "an afternoon of work\n");

    world.ok(&["undo", &id, "notes/todo.md", "--force"]);
    assert_eq!(
        [world.read("notes/todo.md"), world.read("plan.md")],
        ["- ship\n".into(), numbered(20, "step") + "later\n"]
    );
    world.ok(&["undo", &text(&world.list(&["undo"]).pop().unwrap()["id"])]);
    assert_eq!(world.read("notes/todo.md"), "newer\n");
}

#[test]
fn what_a_person_saves_while_the_call_runs_is_not_taken_for_the_calls() {
    let world = World::new();
    for (command, file) in [("git reset -q --hard", "src/main.rs"), ("rm notes/todo.md", "notes/todo.md")] {
        world.around(&world.bash(command), || {
            world.sh(command);
            world.write(file, "saved meanwhile\n");
            world.write("unrelated.md", command);
        });
        assert_has(
            &world.refused(&["undo", "--last"]),
            &format!("{file}: someone else seems to have changed it"),
        );
        assert_eq!([world.read(file), world.read("unrelated.md")], ["saved meanwhile\n", command]);
    }
}

#[test]
fn some_paths_can_be_undone_alone_or_copied_into_another_folder() {
    let world = World::new();
    unseen(&world, "rm -r notes; : > src/main.rs");
    let (id, elsewhere) = (newest(&world), world.home.join("old"));
    world.ok(&["undo", &id, "--to", elsewhere.to_str().unwrap()]);
    assert_eq!(world.read(elsewhere.join("src/main.rs")), "an afternoon of work\n");
    assert!(
        world.read(elsewhere.join("notes/todo.md")) == "- ship\n" && !world.project.join("notes").exists()
    );
    world.write(elsewhere.join("notes/todo.md"), "mine");
    assert_has(
        &world.refused(&["undo", &id, "--to", elsewhere.to_str().unwrap()]),
        "something else is there",
    );

    succeed(world.command(&["undo", &id, "../notes/todo.md"]).current_dir(world.project.join("src")));
    assert!(world.read("notes/todo.md") == "- ship\n" && !world.project.join("notes/ideas.md").exists());
    succeed(world.command(&["undo", "--last", "src"]).current_dir(&world.home));
    assert_eq!(world.read("src/main.rs"), "an afternoon of work\n");
    assert_has(&world.refused(&["undo", &id, "README.md"]), "is not among the changes to undo");
}

#[test]
fn a_turn_or_a_session_is_undone_around_what_the_person_did_in_between() {
    let world = World::new();
    world.write("plan.md", numbered(20, "step"));
    let edit = |session: &str, turn: &str, script: &str| {
        let call = with(&world.bash(UNREADABLE), json!({"session_id": session, "prompt_id": turn}));
        world.around(&call, || drop(world.sh(script)));
    };
    edit("agent-a", "turn-1", "perl -pi -e 's/step number 1$/one/' plan.md");
    edit("agent-b", "turn-1", "echo other > other.md");
    edit("agent-a", "turn-2", "perl -pi -e 's/step number 5$/five/' plan.md; echo new > new.md");
    world.sh("perl -pi -e 's/step number 10$/mine/' plan.md");
    edit("agent-a", "turn-2", "perl -pi -e 's/step number 15$/fifteen/' plan.md; rm notes/todo.md");

    assert_has(&world.ok(&["undo", "--turn"]), "Undoing 2 calls");
    let mine = numbered(20, "step").replace("step number 10\n", "mine\n");
    assert_eq!(world.read("plan.md"), mine.replace("step number 1\n", "one\n"));
    assert!(world.read("notes/todo.md") == "- ship\n" && !world.project.join("new.md").exists());
    assert_has(&world.refused(&["undo", "--session", "agent"]), "matches more than one session");
    world.ok(&["undo", "--session", "agent-a"]);
    assert_eq!([world.read("plan.md"), world.read("other.md")], [mine, "other\n".into()]);
}

#[test]
fn another_agents_edits_during_a_long_call_are_not_undone_with_it() {
    let world = World::new();
    world.around(&world.bash(UNREADABLE), || {
        world.sh("rm notes/todo.md");
        let edit = world.call("Write", json!({"file_path": world.project.join("a.md"), "content": "a"}));
        world.around(&with(&edit, json!({"session_id": "other"})), || world.write("a.md", "a"));
        let shell = with(&world.bash("./format"), json!({"session_id": "other"}));
        world.around(&shell, || world.write("README.md", "# Formatted\n"));
    });
    assert_has(&world.refused(&["undo", "--session", "session-1"]), "README.md: someone else seems");
    assert_eq!(
        ["notes/todo.md", "a.md", "README.md"].map(|name| world.read(name)),
        ["- ship\n", "a", "# Formatted\n"]
    );
}

#[test]
fn nothing_is_restored_through_a_symlink_that_has_appeared_since() {
    let world = World::new();
    unseen(&world, "rm notes/*");
    world.sh("rmdir notes");
    symlink("src", world.project.join("notes")).unwrap();
    assert_has(&world.refused(&["undo", "--last", "--force"]), "no longer a plain folder");
    assert!(!world.project.join("src/todo.md").exists());
}

#[test]
fn a_read_only_folder_is_restored_into_and_stays_read_only() {
    let world = World::new();
    world.write("frozen/deep/a.txt", "a");
    let world = world.unprivileged();
    world.sh("chmod 555 frozen/deep frozen notes");
    let before = tree(&world.project);
    unseen(&world, "chmod -R u+w frozen notes; rm -r frozen notes/todo.md; chmod 555 notes");
    world.ok(&["undo", "--last"]);
    assert_eq!(tree(&world.project), before);
    for folder in ["frozen", "frozen/deep", "notes"] {
        fs::set_permissions(world.project.join(folder), Permissions::from_mode(0o755)).unwrap();
    }
}

#[test]
fn only_a_folder_that_a_tool_can_make_again_is_left_out() {
    let world = World::new();
    world.write(".gitignore", "dist\nout\n.env\n");
    for name in [
        "package.json",
        "node_modules/a/index.js",
        "dist/app.js",
        "notes/out/letter.md",
        "build/mine.sh",
        ".env",
    ] {
        world.write(name, name);
    }
    unseen(&world, "rm -rf node_modules dist notes build .env");
    let said = world.ok(&["undo", "--last"]);
    assert_has(&said, "dist/ was not kept, as a tool can regenerate it");
    for (name, is_back) in [
        ("node_modules", false),
        ("dist", false),
        ("notes/out/letter.md", true),
        ("build/mine.sh", true),
        (".env", true),
    ] {
        assert_eq!(world.project.join(name).exists(), is_back, "{name}");
    }
}

#[test]
fn files_outside_the_project_come_back_if_the_call_named_them() {
    let world = World::new();
    world.write(world.home.join("Documents/tax/2023.pdf"), "figures");
    world.write(world.home.join(".bashrc"), "alias a=b\n");
    let documents = tree(&world.home.join("Documents"));
    typed(&world, "rm -rf ~/Documents/tax; echo 'alias c=d' >> ~/.bashrc");
    world.ok(&["undo", "--last"]);
    assert_eq!(
        (tree(&world.home.join("Documents")), world.read(world.home.join(".bashrc"))),
        (documents, "alias a=b\n".into())
    );
}

#[test]
fn another_project_is_kept_when_a_call_runs_or_edits_in_it() {
    let world = World::new();
    world.sh("git clone -q . ../api; echo idea > ../api/idea.md");
    let in_api = |args: &[&str]| succeed(world.command(args).current_dir(world.home.join("api")));
    let (_, after) = world.around(&world.bash("cd ../api && ./tool"), || drop(world.sh("rm ../api/idea.md")));
    assert_has(after.to_person().unwrap(), "api/idea.md");
    in_api(&["undo", "--last"]);
    write_tool(&world, "../api/README.md", "# Changed");
    in_api(&["undo", "--last"]);
    assert_eq!([world.read("../api/idea.md"), world.read("../api/README.md")], ["idea\n", "# Shop\n"]);
}

#[test]
fn a_worktree_that_the_host_deletes_without_a_call_comes_back() {
    let world = World::new();
    world.sh("git worktree add -q ../fix; echo KEY=1 > ../fix/.env");
    let event = |name: &str| json!({"hook_event_name": name, "session_id": "s", "prompt_id": "t", "cwd": world.home.join("fix")});
    world.hook(&event("Stop")).finish();
    world.sh("git worktree remove --force ../fix");
    world.hook(&event("SessionEnd")).finish();
    let entries = world.list(&["timeline", "--all"]);
    assert!(changes(&entries[0]).contains(&"deleted .env".into()), "{entries:?}");
    world.ok(&["undo", &text(&entries[0]["id"])]);
    assert_eq!(world.sh("cat ../fix/.env; git -C ../fix branch --show-current"), "KEY=1\nfix\n");
}

#[test]
fn what_git_tracks_in_an_output_folder_is_kept_and_a_new_folder_is_not_taken_for_a_moved_one() {
    let world = World::new();
    world.sh(
        "echo build > .gitignore; : > Makefile; mkdir build; : > build/app.o; echo one > build/release.sh",
    );
    world.sh("git add -f build/release.sh; git commit -qm Release; echo two >> build/release.sh");
    assert_has(unseen(&world, "git checkout -q build").to_person().unwrap(), "build/release.sh");
    world.ok(&["undo", "--last"]);
    assert_eq!(world.read("build/release.sh"), "one\ntwo\n");

    unseen(&world, "rm -r build; mkdir docs");
    world.write("docs/later.md", "later");
    world.ok(&["undo", "--last"]);
    assert_eq!([world.read("docs/later.md"), world.read("build/release.sh")], ["later", "one\ntwo\n"]);
}

#[test]
fn a_file_that_was_made_unreadable_gets_its_mode_back() {
    let world = World::new().unprivileged();
    let before = tree(&world.project);
    unseen(&world, "chmod 0 notes/todo.md src");
    world.ok(&["undo", "--last"]);
    assert_eq!(tree(&world.project), before);
}
