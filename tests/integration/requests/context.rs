//! What a request shows beside the call: who asks and why, the real diff, and the rule that would stop the asking.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::common::*;

const PASSWORD: &str = "wombat-Turnip-90210-x";
const RULE: &str =
    "[[rule]]\nmatch = \"Bash(git reset --hard)\"\neffect = \"git.discard\"\naction = \"allow\"\n";

/// The request that a call makes, which is withdrawn again.
fn request_for(world: &World, call: &Value) -> Value {
    let (_hook, id) = world.park(call);
    world.show(&id)
}

#[test]
fn a_request_has_the_agents_words_its_task_branch_and_subagent_with_secrets_masked() {
    let world = World::new();
    world.write(".env", format!("DB_PASSWORD={PASSWORD}\n"));
    world.git(&["switch", "-qc", "fix/checkout"]);
    world.submit_prompt(&format!("Fix the checkout.\nLog in with {PASSWORD}"));
    let call =
        world.call("Bash", json!({"command": RISKY, "description": format!("Clean up after {PASSWORD}")}));
    let (_hook, id) = world.park(&with(&call, json!({"agent_id": "a1", "agent_type": "Explore"})));

    let (request, shown) = (world.show(&id), world.ok(&["show", &id]));
    assert_eq!([&request["branch"], &request["agent_name"]], ["fix/checkout", "Explore"]);
    for (field, start) in [("description", "Clean up after "), ("task", "Fix the checkout. Log in with ")] {
        let value = text(&request[field]);
        assert!(value.starts_with(start) && !value.contains(PASSWORD), "{value}");
    }
    for part in ["The agent says: “Clean up", "Its task: Fix the", "shop (fix/checkout)", "subagent Explore"]
    {
        assert_has(&shown, part);
    }
    assert!(!shown.contains(PASSWORD));
    assert_eq!(shown.matches(&text(&request["title"])).count(), 1, "{shown}");
}

#[test]
fn a_short_reply_or_a_subagents_report_does_not_replace_the_task() {
    let world = World::new();
    let report = text(&fixture("claude/user_prompt_submit.task_notification.json")["prompt"]);
    for prompt in ["Rename the cart", "Fix the checkout", "go on", &report] {
        world.submit_prompt(prompt);
    }
    assert_eq!(request_for(&world, &world.bash(RISKY))["task"], "Fix the checkout");
    let elsewhere = with(&world.bash(RISKY), json!({"session_id": "other"}));
    assert_eq!(request_for(&world, &elsewhere)["task"], Value::Null);
}

#[test]
fn without_keep_conversation_no_prompt_is_shown_or_stored() {
    let world = World::new();
    world.submit_prompt("Fix the checkout");
    world.configure("keep_conversation = false");
    assert_eq!(request_for(&world, &world.bash(RISKY))["task"], Value::Null);
    world.submit_prompt("Fix the invoices");
    let found = world.program("grep").args(["-rlD", "skip", "Fix the"]).arg(&world.state).output().unwrap();
    assert_eq!((found.status.code(), String::from_utf8_lossy(&found.stdout)), (Some(1), "".into()));
}

#[test]
fn projects_with_one_name_and_sessions_with_one_start_are_told_apart() {
    let world = World::new();
    world.sh("mkdir ../old && cp -R . ../old/shop");
    let sessions = ["01a2ab7b-b5ce-7023-80c5-8cf0ee02089e", "01a2ab7b-c911-7f21-b276-bdc818a6ef30"];
    let _hooks = [("shop", sessions[0]), ("old/shop", sessions[1])].map(|(folder, session)| {
        world.park(&with(&world.bash(RISKY), json!({"cwd": world.home.join(folder), "session_id": session})))
    });
    let listed = world.ok(&["pending"]);
    let rows: Vec<Vec<&str>> = listed.lines().skip(1).map(|row| row.split_whitespace().collect()).collect();
    assert_eq!([rows[0][2], rows[1][2]], ["home/shop", "old/shop"]);
    assert_ne!(rows[0][3], rows[1][3]);
    world.ok(&["deny", "--all", "--yes", "--session", rows[0][3]]);
    assert_eq!(world.pending(1)[0]["session"], sessions[1]);
}

/// A world in which every edit is held, with 40 numbered lines in `flags.txt`.
fn with_flags() -> World {
    let world = World::with_config("[[rule]]\nmatch = 'Edit(*.txt)'\naction = 'hold'");
    world.write("flags.txt", (1..=40).map(|line| format!("flag{line} = off\n")).collect::<String>());
    world
}

#[test]
fn a_replace_all_edit_shows_every_line_that_it_changes() {
    let world = with_flags();
    let edit = json!({"file_path": world.project.join("flags.txt"), "old_string": "off", "new_string": "on", "replace_all": true});
    let (_hook, id) = world.park(&world.call("Edit", edit));
    let diff = text(&world.show(&id)["diffs"][0]["diff"]);
    assert_eq!(['-', '+'].map(|sign| diff.lines().filter(|line| line.starts_with(sign)).count()), [40, 40]);
    assert_has(&world.ok(&["show", &id]), "+flag40 = on");
}

#[test]
fn a_codex_patch_shows_the_files_own_line_numbers() {
    let world = with_flags();
    let patch = "*** Begin Patch\n*** Update File: flags.txt\n@@\n-flag30 = off\n+flag30 = on\n*** End Patch";
    let fields =
        json!({"cwd": world.project, "workspace_cwd": world.project, "tool_input": {"command": patch}});
    let request = request_for(&world, &with(&fixture("codex/apply_patch.json"), fields));
    let diff = text(&request["diffs"][0]["diff"]);
    assert!(diff.starts_with("@@ -27,7 +27,7 @@\n flag27 = off\n"), "{diff}");
}

#[test]
fn stop_asking_shows_the_rule_first_and_then_only_that_call_is_not_asked_about() {
    let world = World::new();
    let (mut hook, id) = world.park(&world.bash(RISKY));
    assert_eq!(world.show(&id)["rule"], RULE);
    let unconfirmed = world.refused(&["stop-asking", &id]);
    RULE.lines().chain(["--yes"]).for_each(|line| assert_has(&unconfirmed, line));
    assert!(hook.is_waiting() && !world.state.join("config.toml").exists());

    world.ok(&["stop-asking", &id, "--yes"]);
    assert_eq!(hook.finish().decision(), "allow");
    world.ok(&["stop-asking", &id, "--yes"]);
    assert_eq!(world.read(world.state.join("config.toml")), RULE);
    for (command, outcome) in
        [(RISKY, "allow"), ("git checkout .", "ask"), ("git reset --hard; rm -r notes", "ask")]
    {
        assert_eq!(world.outcome_of(command), outcome, "{command}");
    }
}

#[test]
fn stop_asking_works_for_a_file_an_mcp_tool_awkward_words_and_the_hosts_own_prompt() {
    let world = World::new();
    for call in [
        world.call("Write", json!({"file_path": "/etc/holdpoint test/a.conf", "content": "x"})),
        world.call("mcp__warehouse__delete_database", json!({"name": "orders"})),
        world.bash("psql -c 'DROP TABLE Größe' && rm -r notes"),
        event(&world.bash("touch stamp"), "PermissionRequest"),
    ] {
        let (hook, id) = world.park(&call);
        world.ok(&["stop-asking", &id, "--yes"]);
        assert_eq!(hook.finish().decision(), "allow", "{call}");
        let again = world.call(&text(&call["tool_name"]), call["tool_input"].clone());
        assert!(matches!(&*world.outcome(&again), "allow" | "pass"), "{call}");
    }
    assert_eq!(world.outcome_of("touch stamp"), "allow");
    assert_eq!(world.outcome_of("psql -c 'DROP TABLE orders'"), "ask");
}

#[test]
fn stop_asking_keeps_every_byte_of_the_config_and_its_line_ends_link_and_permissions() {
    let world = World::new();
    let (_hook, id) = world.park(&world.bash(RISKY));
    let dotfile = world.home.join("dotfiles/holdpoint.toml");
    symlink(&dotfile, world.state.join("config.toml")).unwrap();
    for (config, added) in [
        ("# Mine\nmode   = 'guard'  # aligned\n\n[undo]\n", format!("\n{RULE}")),
        ("mode = 'guard' # no final newline", format!("\n\n{RULE}")),
        ("\u{FEFF}# Größe\r\nmode = 'guard'\r\n", format!("\n{RULE}").replace('\n', "\r\n")),
    ] {
        world.write(&dotfile, config);
        fs::set_permissions(&dotfile, fs::Permissions::from_mode(0o640)).unwrap();
        world.ok(&["stop-asking", &id, "--yes"]);
        assert_eq!(world.read(&dotfile), format!("{config}{added}"));
        assert_eq!(fs::metadata(&dotfile).unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(world.outcome_of(RISKY), "allow");
    }
}

#[test]
fn stop_asking_changes_nothing_where_no_rule_would_do() {
    let world = World::new();
    let config = world.state.join("config.toml");
    let (mut hook, id) = world.park(&world.bash(RISKY));
    for (text, cause) in [("rule = []\n", "inline list"), ("mode = \n", "config.toml")] {
        world.configure(text);
        assert_has(&world.refused(&["stop-asking", &id, "--yes"]), cause);
        assert_eq!(world.read(&config), text);
    }
    let another = json!({"rule": "[[rule]]\nmatch = '*'\naction = 'allow'\n"});
    assert_eq!(world.api("POST", &format!("/v1/requests/{id}/stop-asking"), &another).0, 409);
    assert!(hook.is_waiting());

    world.configure("[[rule]]\nmatch = 'Bash(make *)'\naction = 'hold'\n");
    for command in ["make deploy", "rm -rf notes/*", "holdpoint undo --last"] {
        let (_hook, id) = world.park(&world.bash(command));
        assert_has(&world.refused(&["stop-asking", &id, "--yes"]), "no rule narrow enough");
    }
}
