//! What a command starts: shell scripts, package scripts, Makefiles, justfiles and git aliases.

use serde_json::Value;

use crate::common::{World, assert_has, test_file, text};

/// The usual project, with ignored output and data.
fn shop() -> World {
    let world = World::new();
    world.write(".gitignore", "dist/\n.env\ndata/\n");
    world.write(".env.example", "KEY=\n");
    world.git(&["add", ".gitignore", ".env.example"]);
    world.git(&["commit", "-qm", "Ignore"]);
    for file in ["dist/index.js", ".env", "data/app.db"] {
        world.write(file, "KEY=contents\n");
    }
    world
}

fn place(effect: &Value) -> String {
    match &effect["origin"] {
        Value::Null => "-".to_owned(),
        origin => format!("{}:{}", text(&origin["file"]), origin["line"]),
    }
}

fn mistake(world: &World, case: &str) -> Option<String> {
    let (id, rest) = case.split_once(' ').unwrap();
    let (wanted, command) = if id == "-" { ("", rest) } else { rest.split_once(' ').unwrap() };
    let found: Vec<_> =
        world.effects_of(command).iter().map(|effect| (text(&effect["id"]), place(effect))).collect();
    let is_right = match id {
        "-" => found.is_empty(),
        _ => found.iter().any(|(found, place)| found.starts_with(id) && place == wanted),
    };
    (!is_right).then(|| format!("{case}: {found:?}"))
}

#[test]
fn each_call_has_its_effect_from_the_right_line() {
    let table = std::fs::read_to_string(test_file("cases/scripts.txt")).unwrap();
    let (mut mistakes, mut count) = (Vec::new(), 0);
    for project in table.split("\n=== ").skip(1) {
        let (world, mut pieces) = (shop(), project.trim_end().split("\n>>> "));
        for file in pieces.next().unwrap().split("\n--- ").skip(1) {
            let (path, contents) = file.split_once('\n').unwrap();
            world.write(path, format!("{contents}\n"));
        }
        mistakes.extend(pieces.inspect(|_| count += 1).filter_map(|case| mistake(&world, case)));
    }
    assert!(count > 100 && mistakes.is_empty(), "{}", mistakes.join("\n"));
}

/// Each file deletes the notes on its second line.
const RUNNERS: [(&str, &str, &str); 4] = [
    ("sh tidy.sh", "tidy.sh", "# Für später\nrm -rf notes\n"),
    ("npm run tidy", "package.json", "{\"author\": \"Zoë\", \"scripts\": {\n\"tidy\": \"rm -rf notes\"}}\n"),
    ("make tidy", "Makefile", "tidy: # Für später\n\trm -rf notes\n"),
    ("just tidy", "justfile", "tidy: # Für später\n  rm -rf notes\n"),
];

#[test]
fn a_request_says_where_the_effect_is() {
    for (command, file, contents) in RUNNERS {
        let world = shop();
        world.write(file, contents);
        let (_hook, id) = world.park(&world.bash(command));
        let place = if command.contains(file) { "line 2".to_owned() } else { format!("{file} line 2") };
        let title = format!("Delete 2 untracked files in notes/ ({command}, {place})");
        assert_has(&world.ok(&["show", &id]), &title);
    }
}

#[test]
fn a_file_is_read_however_an_editor_has_saved_it() {
    let world = shop();
    for (command, file, contents) in RUNNERS {
        let versions: [Vec<u8>; 6] = [
            format!("\u{feff}{contents}").into(),
            contents.replace('\n', "\r\n").into(),
            contents.trim_end().into(),
            contents.replace('\n', "  \n").into(),
            contents.chars().map(|latin1| latin1 as u8).collect(),
            format!("\u{feff}{contents}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ];
        for version in versions {
            world.write(file, &version);
            assert_eq!(mistake(&world, &format!("fs.delete {file}:2 {command}")), None, "{version:?}");
        }
    }
}

#[test]
fn a_folder_that_git_tracks_is_no_output_whatever_its_name() {
    let world = shop();
    world.write("Makefile", "clean:\n\trm -rf lib\n");
    world.write("lib/cart.py", "copied by the build\n");
    assert_eq!(mistake(&world, "- make clean"), None);
    world.git(&["add", "lib"]);
    world.git(&["commit", "-qm", "Add the cart"]);
    world.write("lib/orders.py", "a morning of work\n");
    assert_eq!(mistake(&world, "fs.delete Makefile:2 make clean"), None);
}

#[test]
fn changing_a_script_ends_its_grant() {
    for (command, file, contents) in RUNNERS {
        let world = shop();
        world.write(file, contents);
        let (hook, id) = world.park(&world.bash(command));
        world.ok(&["approve", &id, "--scope", "project"]);
        assert_eq!(hook.finish().decision(), "allow");
        world.ok(&["daemon", "stop"]);
        assert_eq!(world.outcome_of(command), "pass", "{command}");
        assert_eq!(world.outcome_of("rm -rf notes"), "ask", "{command}");
        world.write(file, contents.replace("rm -rf notes", "rm -rf notes; ./upload"));
        assert_eq!(world.outcome_of(command), "ask", "{command}");
    }
}

#[test]
fn a_grant_outlives_a_new_dependency_but_not_a_change_further_down() {
    let world = shop();
    let manifest = |more: &str| format!(r#"{{{more}"scripts": {{"tidy": "rm -rf notes && sh next.sh"}}}}"#);
    world.write("package.json", manifest(""));
    world.write("next.sh", "echo done\n");
    let (hook, id) = world.park(&world.bash("npm run tidy"));
    world.ok(&["approve", &id, "--scope", "project"]);
    hook.finish();
    world.ok(&["daemon", "stop"]);
    world.write("package.json", manifest("\"dependencies\": {\"left-pad\": \"1\"},\n"));
    assert_eq!(world.outcome_of("npm run tidy"), "pass");
    world.write("next.sh", "./upload\n");
    assert_eq!(world.outcome_of("npm run tidy"), "ask");
}

#[test]
fn an_approval_does_not_cover_a_script_that_changed_while_it_waited() {
    let world = shop();
    world.write("tidy.sh", "rm -rf notes\n");
    let (_hook, id) = world.park(&world.bash("sh tidy.sh"));
    world.write("tidy.sh", "rm -rf notes\n./upload\n");
    world.ok(&["approve", &id]);
    crate::common::eventually("a new request", || (world.show(&id)["status"] == "superseded").then_some(()));
}

#[test]
fn past_a_limit_the_call_passes_and_check_says_why() {
    let world = shop();
    world.write("large.sh", "# padding\n".repeat(30_000) + "rm -rf notes\n");
    for level in 1..=8 {
        world.write(format!("{level}.sh"), format!("sh {}.sh\n", level + 1));
    }
    world.write("9.sh", "rm -rf notes\n");
    world.write("broken.sh", "echo 'no end\n");
    world.write("package.json", "{\"scripts\": {\"test\": \"rm -rf notes\",}");
    let doubling: String = (0..30).map(|n| format!("V{n} = $(V{0}) $(V{0})\n", n + 1)).collect();
    world.write("Makefile", doubling + "all:\n\techo $(V0)\n");
    for (command, why) in [
        ("sh large.sh", "large.sh: it is larger than 256 KB"),
        ("sh 1.sh", "9.sh: scripts are nested more than 8 deep"),
        ("sh broken.sh", "not followed: broken.sh"),
        ("npm test", "package.json: it is not a valid manifest"),
        ("make", "Makefile: its variables expand past the limit"),
    ] {
        assert_has(&world.ok(&["check", command]), why);
        assert_eq!(world.outcome_of(command), "pass", "{command}");
    }
    assert_eq!(mistake(&world, "fs.delete 9.sh:1 sh 2.sh"), None);
    world.around(&world.bash("sh large.sh"), || drop(world.sh("sh large.sh")));
    assert!(!world.project.join("notes").exists());
    world.ok(&["undo", "--last"]);
    assert_eq!(world.read("notes/todo.md"), "- ship\n");
}

#[test]
fn reading_a_harmless_task_runs_nothing_and_asks_no_git() {
    let world = shop();
    world.script(world.home.join("bin/git"), ": > ~/ran");
    world.write("coverage.out", "mode: set\n");
    world.write("package.json", r#"{"scripts": {"pretest": "rm -rf dist coverage", "test": "tsc && make"}}"#);
    world.write(
        "Makefile",
        "NOW := $(shell git describe)\ntest:\n\trm -f coverage.out\n\tgo test > test.log\n",
    );
    let check = |command| {
        crate::common::succeed(world.command(&["check", command]).env("PATH", world.home.join("bin")))
    };
    assert_has(&check("npm test"), "Verdict: pass");
    assert!(!world.home.join("ran").exists());
    check("rm -r notes");
    assert!(world.home.join("ran").exists());
}
