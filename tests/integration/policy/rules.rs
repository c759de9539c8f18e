//! The user's rules: what they match, and their order.

use serde_json::json;

use crate::common::*;

pub fn rules(rules: &[(&str, &str)]) -> String {
    let rule = |(pattern, action): &(&str, &str)| {
        let key = if pattern.contains('.') && !pattern.contains('(') { "effect" } else { "match" };
        format!("[[rule]]\n{key} = '{pattern}'\naction = '{action}'\n")
    };
    rules.iter().map(rule).collect()
}

#[track_caller]
pub fn assert_outcomes(world: &World, cases: &[(&str, &str)]) {
    for (command, outcome) in cases {
        assert_eq!(world.outcome_of(command), *outcome, "{command}");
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
