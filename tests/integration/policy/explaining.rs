//! `check`, `doctor` and `replay`, which say what the policy would do.

use serde_json::{Value, json};

use crate::common::*;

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
fn check_tells_a_known_tool_from_an_unknown_one_and_always_lists_the_command() {
    let world = World::new();
    assert_has(
        &world.ok(&["check", "aws s3 cp README.md s3://b/"]),
        "knows the destructive commands of `aws`",
    );
    assert_has(&world.ok(&["check", "acme build"]), "cannot see all that is done by `acme`");
    assert_has(&world.ok(&["check", "pwsh -c 'Remove-Item notes -WhatIf'"]), "pass   pwsh -c 'Remove-Item");
}

#[test]
fn doctor_sends_nobody_to_a_folder_that_only_a_checkout_has() {
    let report =
        World::with_config("[[rule]]\nmatch = 'Bash(acme retire *)'\neffect = 'db.drop'\naction = 'hold'")
            .doctor();
    assert_has(&report, "can never match");
    assert!(!report.contains("docs/"), "{report}");
}
