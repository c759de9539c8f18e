//! Rules, modes and their order, and the verbs that explain them.

use crate::common::*;
use serde_json::{Value, json};

fn rules(rules: &[(&str, &str)]) -> String {
    let rule = |(pattern, action): &(&str, &str)| {
        let key = if pattern.contains('.') && !pattern.contains('(') { "effect" } else { "match" };
        format!("[[rule]]\n{key} = '{pattern}'\naction = '{action}'\n")
    };
    rules.iter().map(rule).collect()
}

#[track_caller]
fn assert_outcomes(world: &World, cases: &[(&str, &str)]) {
    for (command, outcome) in cases {
        assert_eq!(world.outcome(&world.bash(command)), *outcome, "{command}");
    }
}

#[test]
fn a_bash_rule_holds_the_command_in_any_part_and_wrapper_but_not_as_data() {
    let world = World::with_config(&rules(&[("Bash(git push *)", "hold")]));
    for command in [
        "git push",
        "git -C app push origin main",
        "cargo test && git 'push' origin",
        "echo $(sudo timeout 5 git push)",
        "sh -c 'for r in a b; do git push $r; done'",
    ] {
        assert_outcomes(&world, &[(command, "ask")]);
    }
    assert_outcomes(
        &world,
        &[("echo git push", "pass"), ("git pushy", "pass"), ("git commit -m 'git push'", "pass")],
    );
}

#[test]
fn a_hold_names_each_built_in_rule_once_and_the_users_rule_apart() {
    let world = World::with_config(&format!("window = 0\n{}", rules(&[("Bash(git push *)", "hold")])));
    let reply = |command| world.hook(&world.bash(command)).finish();
    let both = reply("rm notes/ideas.md; rm notes/todo.md; git reset --hard; git push");
    both.assert("ask", "holdpoint paused this:\n");
    both.assert("ask", "\nRule: fs.delete, git.discard\nWhy: rule Bash(git push *)\n");
    assert!(!reply("git push").reason().contains("Rule:"));
    assert!(!reply("git reset --hard").reason().contains("Why:"));
}

#[test]
fn a_pasted_rule_matches_despite_its_spaces_and_quotes_or_is_refused() {
    let world = World::with_config(&rules(&[
        ("Bash(git\u{a0}push  *)", "hold"),
        ("Bash(make \"all docs\")", "deny"),
    ]));
    assert_outcomes(&world, &[("git push origin", "ask"), ("make 'all docs'", "deny")]);
    world.configure(&rules(&[("Bash(curl * | sh)", "deny")]));
    assert_has(&world.refused(&["check", "ls"]), "one command at a time");
}

#[test]
fn an_allow_needs_every_part() {
    let world = World::with_config(&rules(&[("Bash(cargo test:*)", "allow"), ("Bash(echo *)", "allow")]));
    assert_outcomes(
        &world,
        &[
            ("cargo test", "allow"),
            ("timeout 60 cargo test -q 2>&1 | tail -5", "allow"),
            ("cargo test && ./deploy", "pass"),
            ("cargo test $(./evil)", "pass"),
            ("sudo cargo test", "pass"),
            ("LD_PRELOAD=./evil.so cargo test", "pass"),
            ("cargo test > out.txt", "pass"),
            ("cargo test; rm -rf notes", "ask"),
            ("echo x >> ~/.bashrc", "ask"),
        ],
    );
}

#[test]
fn the_last_matching_rule_wins() {
    let world = World::with_config(&rules(&[
        ("Bash(git *)", "deny"),
        ("Bash(git status)", "pass"),
        ("git.*", "allow"),
    ]));
    assert_outcomes(&world, &[("git log", "deny"), ("git status", "pass"), ("git reset --hard", "allow")]);
}

#[test]
fn only_a_rule_naming_its_id_lifts_a_built_in_deny_and_nothing_lifts_tamper() {
    let world =
        World::with_config(&rules(&[("Bash(rm *)", "allow"), ("fs.*", "allow"), ("guard.tamper", "allow")]));
    assert_outcomes(
        &world,
        &[("rm -rf notes", "allow"), ("rm -rf ~", "deny"), ("holdpoint approve abc", "deny")],
    );
    world.configure(&rules(&[("fs.wipe", "hold")]));
    assert_outcomes(&world, &[("rm -rf ~", "ask")]);
}

#[test]
fn rules_match_paths_domains_and_mcp_tools() {
    let held = [
        "Edit(src/**)",
        "Read(*.csv)",
        "Read(~/diary)",
        "WebFetch(domain:*.example.com)",
        "mcp__github__*",
        "mcp__shop",
    ];
    let world = World::with_config(&rules(&held.map(|pattern| (pattern, "hold"))));
    let edit = |path: &str| json!({"file_path": world.project.join(path), "old_string": "a", "new_string": "b", "content": ""});
    for (tool, input, outcome) in [
        ("Edit", edit("src/deep/a.rs"), "ask"),
        ("Write", edit("docs/../src/a.rs"), "ask"),
        ("Edit", edit("docs/src/a.rs"), "pass"),
        ("Bash", json!({"command": "echo x > src/new.rs"}), "ask"),
        ("Read", edit("data/2026/a.csv"), "ask"),
        ("Read", edit("../diary/may.md"), "ask"),
        ("Read", edit("src/main.rs"), "pass"),
        ("WebFetch", json!({"url": "https://user@Docs.Example.com:8443/a"}), "ask"),
        ("WebFetch", json!({"url": "https://docs.example.com.evil.test/?a.example.com"}), "pass"),
        ("mcp__github__get_issue", json!({}), "ask"),
        ("mcp__shop__list", json!({}), "ask"),
        ("mcp__shopping__list", json!({}), "pass"),
    ] {
        assert_eq!(world.outcome(&world.call(tool, input.clone())), outcome, "{tool} {input}");
    }
}

#[test]
fn a_projects_file_can_only_tighten() {
    let world = World::with_config(&rules(&[("Bash(make *)", "allow"), ("Bash(just *)", "deny")]));
    let project =
        [("Bash", "allow"), ("Bash(make deploy)", "hold"), ("Bash(just *)", "hold"), ("fs.wipe", "pass")];
    world.write(".holdpoint.toml", format!("mode = 'off'\n{}", rules(&project)));
    assert_outcomes(
        &world,
        &[
            ("rm -rf notes", "ask"),
            ("rm -rf ~", "deny"),
            ("./anything", "pass"),
            ("make test", "allow"),
            ("make deploy", "ask"),
            ("just test", "deny"),
        ],
    );
    world.write(".holdpoint.toml", "mode = 'strict'\nprograms = ['cargo']");
    assert_outcomes(&world, &[("cargo test", "ask")]);
}

#[test]
fn strict_mode_holds_unlisted_programs_and_reads_outside() {
    let world = World::with_config("mode = 'strict'\nprograms = ['cargo']");
    world.write("../other/a.txt", "a");
    assert_outcomes(
        &world,
        &[
            ("cd src && ls | wc -l; x=1; cargo test", "pass"),
            ("git commit -m \"$(date)\"", "pass"),
            ("npm test", "ask"),
            ("./cargo test", "ask"),
            ("sudo cargo test", "ask"),
            ("cat ../other/a.txt", "ask"),
        ],
    );
    assert_eq!(
        world.outcome(&world.call("Read", json!({"file_path": world.home.join("other/a.txt")}))),
        "ask"
    );
}

#[test]
fn observe_records_without_stopping_and_off_does_nothing() {
    let world = World::with_config("mode = 'off'");
    assert_outcomes(&world, &[("rm -rf ~", "pass")]);
    assert_eq!(world.outcome(&world.question()), "pass");
    world.configure("mode = 'observe'");
    assert_outcomes(&world, &[("rm -rf ~", "pass"), ("rm -rf notes", "pass"), ("ls", "pass")]);
    let logged: Vec<Value> =
        world.list(&["log"]).iter().map(|entry| json!([entry["verdict"], entry["outcome"]])).collect();
    assert_eq!(logged, [json!(["deny", "observed"]), json!(["hold", "observed"])]);
}

#[test]
fn in_observe_mode_no_failure_stops_a_call() {
    let world = World::with_config("mode = 'observe'");
    let ls = world.bash("ls");
    let on_codex = with(&ls, json!({"prompt_id": null, "turn_id": "t", "model": "m"}));
    let assert_passes = |variables: &[(&str, &str)]| {
        for call in [&ls, &on_codex, &world.call("Bash", json!({})), &json!("no payload")] {
            assert_eq!(world.hook_with(&[], variables, call).finish().0, Value::Null, "{call}");
        }
    };
    assert_passes(&[("HOLDPOINT_TEST_FAULT", "panic")]);
    assert_passes(&[("HOLDPOINT_TEST_FAULT", "overflow")]);
    world.write(".holdpoint.toml", "mdoe = 'strict'");
    assert_passes(&[]);
    world.configure("mode = 'observe'\nwindwo = '1m'");
    assert_passes(&[]);
    world.hook_with(&[], &[("HOLDPOINT_MODE", "guard")], &ls).finish().assert("ask", "windwo");
    world.configure("not toml");
    assert_passes(&[("HOLDPOINT_MODE", "observe")]);
}

#[test]
fn check_and_the_second_look_judge_a_call_that_misses_the_jail_as_the_hook_does() {
    let world = World::with_config("jail = true");
    let call = world.bash("ls");
    assert_eq!(world.outcome(&call), "ask");
    let checked = Hook::start(&mut world.command(&["check", "--json"]), call.to_string().as_bytes());
    assert_eq!(checked.finish().0["reason"], "built-in jail.widen");
    assert_eq!(world.json(&["check", "ls"])["verdict"], "pass");

    let entrance = world.home.join("entrance");
    let variables = [("CLAUDE_ENV_FILE", entrance.to_str().unwrap())];
    world.hook_with(&[], &variables, &event(&call, "SessionStart")).finish();
    let (_hook, id) = world.park(&world.bash("rm -rf notes"));
    world.write(&entrance, "");
    let (_, again) = world.parked(|| world.ok(&["approve", &id]));
    assert_has(&text(&world.show(&again)["changed"]), "outside the jail");
}

#[test]
fn the_address_of_a_monitors_socket_is_judged_as_a_fetch() {
    let world = World::with_config(&rules(&[("WebFetch(domain:blocked.test)", "deny")]));
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    for (url, outcome) in [
        ("wss://events.test/stream".to_owned(), "pass"),
        (format!("wss://events.test/stream?key={token}"), "ask"),
        ("wss://blocked.test/stream".to_owned(), "deny"),
    ] {
        assert_eq!(world.outcome(&world.call("Monitor", json!({"ws": {"url": url}}))), outcome, "{url}");
    }
}

#[test]
fn a_path_is_read_as_gemini_will_read_it() {
    let world = World::new();
    world.write(".gemini/settings.json", "{}");
    world.write("@types/index.d.ts", "");
    std::os::unix::fs::symlink("src/deep/er", world.project.join("link")).unwrap();
    world.write("src/deep/er/a.rs", "");
    world.configure(&rules(&[("Edit(types/**)", "deny")]));
    let url = format!("file://{}/.holdpoint.toml", world.project.display());
    for (tool, path, verdict) in [
        ("write_file", "@.holdpoint.toml", "hold"),
        ("write_file", "@/.holdpoint.toml", "hold"),
        ("write_file", "%2Eholdpoint.toml", "hold"),
        ("write_file", ".hold\0point.toml", "hold"),
        ("write_file", &url, "hold"),
        ("write_file", "link/../types/a.ts", "deny"),
        ("write_file", "@types/a.ts", "pass"),
        ("write_file", "settings.json", "pass"),
        ("replace", "settings.json", "hold"),
        ("replace", "main.rs", "pass"),
        ("read_file", "@../.ssh/id_rsa", "deny"),
    ] {
        let input = json!({"file_path": path, "content": "a", "old_string": "a", "new_string": "b"});
        let call = with(&world.call(tool, input), json!({"hook_event_name": "BeforeTool"}));
        let checked = Hook::start(&mut world.command(&["check", "--json"]), call.to_string().as_bytes());
        assert_eq!(checked.finish().0["verdict"], verdict, "{tool} {path}");
    }
}

#[test]
fn check_explains_each_part_and_writes_nothing() {
    let world = World::new();
    let explained = world.json(&["check", "ls && rm -rf notes"]);
    assert_eq!(
        [&explained["verdict"], &explained["reason"], &explained["effects"][0]["id"]],
        ["hold", "built-in fs.delete", "fs.delete"]
    );
    let parts: Vec<Value> = explained["parts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|part| json!([part["text"], part["verdict"]]))
        .collect();
    assert_eq!(parts, [json!(["ls", "pass"]), json!(["rm -rf notes", "hold"])]);
    assert_has(&world.ok(&["check", "rm -rf notes"]), "Delete 2 untracked files in notes/");
    let from_payload =
        Hook::start(&mut world.command(&["check", "--json"]), world.bash("rm -rf ~").to_string().as_bytes());
    assert_eq!(from_payload.finish().0["verdict"], "deny");
    assert!(!world.state.exists());
}

#[test]
fn doctor_checks_each_rules_examples() {
    let rule = "[[rule]]\nmatch = 'Bash(git push *)'\naction = 'hold'\n";
    let world =
        World::with_config(&format!("{rule}examples = ['git -C app push origin']\nnot = ['echo git push']"));
    world.ok(&["install"]);
    assert_has(&world.ok(&["doctor"]), "1 rule, checked against 2 examples");
    world.configure(&format!("{rule}examples = ['git pull']\nnot = ['sudo git push']"));
    let report = world.refused(&["doctor"]);
    assert_has(&report, r#"does not match its example "git pull""#);
    assert_has(&report, r#""sudo git push""#);
}

#[test]
fn replay_reports_past_calls_by_effect_and_writes_nothing() {
    let world = World::new();
    let line = |id: &str, command: &str| {
        let call = json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}});
        json!({"type": "assistant", "sessionId": "s", "cwd": world.project, "message": {"content": [{"type": "text"}, call]}})
    };
    let lines = [line("1", "ls"), line("2", "npm publish"), line("2", "npm publish"), line("3", "rm -rf ~")];
    let transcript: String = lines.iter().map(|line| format!("{line}\n")).collect();
    world.write(world.home.join(".claude/projects/shop/s.jsonl"), transcript + "{\"cut\": \"of");
    let report = world.json(&["replay"]);
    assert_eq!([&report["calls"], &report["held"], &report["denied"], &report["skipped"]], [3, 1, 1, 1]);
    assert_eq!(report["effects"]["release.publish"], json!({"calls": 1, "examples": ["npm publish"]}));
    assert_has(&world.ok(&["replay"]), "fs.wipe");
    assert!(!world.state.exists());
}

#[test]
fn replay_judges_a_session_whose_folder_is_gone_against_that_folder_and_explains_what_it_skips() {
    let world = World::new();
    let gone = world.home.join("gone");
    let line = |cwd: &str, tool: &str, input: Value| {
        let call = json!({"type": "tool_use", "name": tool, "input": input});
        format!("{}\n", json!({"cwd": gone.join(cwd), "message": {"content": [call]}}))
    };
    let write = |path: &str| json!({"file_path": gone.join(path), "content": "a"});
    let lines = [
        line("", "Write", write("src/a.rs")),
        line("src", "Write", write("README.md")),
        line("src", "Bash", json!({"command": "echo a >> ../notes.md"})),
        line("src", "Write", write("../.bashrc")),
        line("", "Bash", json!({})),
        "{\"cut".into(),
    ];
    world.write("../s.jsonl", lines.concat());
    let report = world.json(&["replay", "../s.jsonl"]);
    assert_eq!([&report["calls"], &report["held"], &report["skipped"]], [4, 1, 2]);
    assert_has(&text(&report["effects"]["fs.write-outside"]["examples"][0]), ".bashrc");
    let printed = world.ok(&["replay", "../s.jsonl"]);
    assert_has(&printed, "`command` is missing\n       ../s.jsonl:5");
    assert_has(&printed, "cut off\n       ../s.jsonl:6");
}

#[test]
fn a_projects_path_rules_apply_to_a_call_from_outside_it() {
    let world = World::new();
    world.write(".holdpoint.toml", rules(&[("Edit(src/**)", "deny"), ("Read(notes/ideas.md)", "deny")]));
    // Only the top of a work tree has rules.
    world.write("notes/.holdpoint.toml", "not toml");
    let from_above = |command: &str| with(&world.bash(command), json!({"cwd": world.home}));
    for (command, outcome) in [
        ("echo a >> shop/src/main.rs", "deny"),
        ("cd shop && cat notes/ideas.md", "deny"),
        ("cat shop/notes/todo.md", "pass"),
        ("echo a >> src/main.rs", "pass"),
    ] {
        assert_eq!(world.outcome(&from_above(command)), outcome, "{command}");
    }
    world.write(".holdpoint.toml", "not toml");
    world.hook(&from_above("cat shop/README.md")).finish().assert("ask", "shop/.holdpoint.toml, line 1");
    assert_eq!(world.outcome(&from_above("date")), "pass");
}

#[test]
fn a_projects_command_rules_and_mode_apply_to_each_part_that_runs_there() {
    let world = World::new();
    world.git(&["clone", "-q", ".", "../admin"]);
    std::os::unix::fs::symlink("admin", world.home.join("link")).unwrap();
    world.write(
        "../admin/.holdpoint.toml",
        rules(&[("Bash(make ship)", "deny"), ("Bash(git push *)", "hold")]),
    );
    for cwd in [&world.home, &world.project] {
        for (command, outcome) in [
            ("cd ~/admin && make ship", "deny"),
            ("cd ~/link/src; make ship", "deny"),
            ("if make test; then cd ~/admin; fi; make ship", "deny"),
            ("git -C ~/admin push", "ask"),
            ("(cd ~/admin && make test); make ship", "pass"),
        ] {
            assert_eq!(world.outcome(&with(&world.bash(command), json!({"cwd": cwd}))), outcome, "{command}");
        }
    }
    world.write("../admin/.holdpoint.toml", "mode = 'strict'");
    assert_outcomes(
        &world,
        &[("cd ../admin && make", "ask"), ("cd ../admin && cat README.md", "pass"), ("make", "pass")],
    );
}

#[test]
fn an_edit_in_another_project_is_judged_as_one_made_there() {
    let world = World::new();
    for clone in ["../admin", "../dotfiles", "../.oh-my-zsh"] {
        world.git(&["clone", "-q", ".", clone]);
    }
    world.git(&["-C", "..", "init", "-q"]);
    std::os::unix::fs::symlink("dotfiles/README.md", world.home.join(".bashrc")).unwrap();
    world.write("../admin/src/main.rs", "unsaved work\n");
    world.write("../admin/.holdpoint.toml", rules(&[("Edit(migrations/**)", "deny")]));
    world.write("../posing/.git/description", "");
    assert_outcomes(
        &world,
        &[
            ("cd ../admin && sed -i s/Shop/Admin/ README.md", "pass"),
            ("echo new > ../admin/new.md; rm ../admin/README.md", "pass"),
            ("echo a >> ../dotfiles/src/main.rs", "pass"),
            ("echo > ../admin/src/main.rs", "ask"),
            ("cd ../admin && git checkout -- .", "ask"),
            ("echo a > ../admin/migrations/1.sql", "deny"),
            ("echo '{}' > ../admin/.claude/settings.json", "ask"),
            ("mv ../admin ../admin-old", "ask"),
            ("rm -rf ../admin/src", "ask"),
            ("cd ../admin && git commit -qam Work && rm -rf .git", "ask"),
            ("holdpoint jail --read ../admin/src -- ls", "ask"),
            ("echo a >> ~/.bashrc", "ask"),
            ("echo a >> ../dotfiles/README.md", "ask"),
            ("echo a >> ~/.oh-my-zsh/README.md", "ask"),
            ("echo a >> ../posing/a.txt", "ask"),
            ("echo a >> ~/diary.txt", "ask"),
        ],
    );
    let edit =
        json!({"file_path": world.home.join("admin/src/main.rs"), "old_string": "a", "new_string": "b"});
    assert_eq!(world.outcome(&world.call("Edit", edit)), "pass");
}

#[test]
fn a_broken_project_file_asks_but_softens_no_deny_and_keeps_no_question_from_the_inbox() {
    let world = World::with_config("[[rule]]\nmatch = 'Bash(make deploy)'\naction = 'deny'");
    world.write(".holdpoint.toml", "not toml");
    world.hook(&world.bash("ls")).finish().assert("ask", ".holdpoint.toml, line 1");
    for command in ["make deploy", "rm -rf ~", "holdpoint approve --all --yes"] {
        assert_eq!(world.outcome(&world.bash(command)), "deny", "{command}");
    }
    let (_hook, id) = world.park(&world.question());
    assert_eq!(world.show(&id)["kind"], "question");
}
