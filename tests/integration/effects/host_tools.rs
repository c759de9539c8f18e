//! The tools that the hosts have besides a shell, held to the lists in the pinned packages.

use std::collections::BTreeSet;
use std::fs;

use crate::common::claude::{headless, installed, results};
use crate::common::{World, assert_has, fetched, test_file, text, with};
use regex_lite::Regex;
use serde_json::{Value, json};

/// What the cases call KEY.
const SECRET: &str = "q8Zr4mTw1xq8Zr4mTw1x";

struct Case {
    host: String,
    wanted: String,
    tool: String,
    input: Value,
}

fn cases() -> Vec<Case> {
    let (mut host, mut cases) = ("", Vec::new());
    let table = fs::read_to_string(test_file("cases/host_tools.txt")).unwrap();
    for line in table.lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.splitn(3, ' ');
        let (wanted, Some(tool)) = (words.next().unwrap(), words.next()) else {
            host = line.trim_matches(['[', ']']);
            continue;
        };
        let input = serde_json::from_str(&words.next().unwrap_or("{}").replace("KEY", SECRET)).unwrap();
        cases.push(Case { host: host.into(), wanted: wanted.into(), tool: tool.into(), input });
    }
    cases
}

#[track_caller]
fn assert_classified(host: &str, published: impl IntoIterator<Item = String>) {
    let (published, cases) = (BTreeSet::from_iter(published), cases());
    assert!(published.len() > 5, "the package no longer lists its tools in this way");
    let is_new = |tool: &&String| !cases.iter().any(|case| case.host == host && case.tool == **tool);
    let new: Vec<_> = published.iter().filter(is_new).collect();
    assert!(new.is_empty(), "give {new:?} a meaning in src/host, and a line in tests/cases/host_tools.txt");
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

#[test]
fn each_tool_has_its_meaning() {
    let world = World::new();
    world.write(".env", format!("API_KEY={SECRET}\n"));
    world.write("page.html", "<h1>Sales</h1>\n");
    for Case { host, wanted, tool, input } in cases().into_iter().filter(|case| case.wanted != "?") {
        let marks = match host.as_str() {
            "codex" => json!({"prompt_id": null, "turn_id": "turn-1", "model": "m"}),
            "gemini" => json!({"prompt_id": null, "hook_event_name": "BeforeTool"}),
            "copilot" => json!({"prompt_id": null, "timestamp": "2026-12-25T10:00:00Z"}),
            "droid" => json!({"transcript_path": "/home/dev/.factory/sessions/shop/a.jsonl"}),
            _ => json!({}),
        };
        let variables = Vec::from_iter((host == "copilot").then_some(("COPILOT_CLI", "1")));
        let found = world.classify_with(&variables, &with(&world.call(&tool, input.clone()), marks));
        assert!(found.iter().any(|found| found.starts_with(&wanted)), "{host} {tool} {input}: {found:?}");
    }
}

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn every_tool_in_the_types_of_claude_code_is_classified() {
    let types = fs::read_to_string(fetched("node_modules/@anthropic-ai/claude-code/sdk-tools.d.ts")).unwrap();
    let tool = |name: String| match name.as_str() {
        "Mcp" => "mcp__shop__restock".to_owned(),
        _ if name.contains("McpResource") => name + "Tool",
        _ => name.trim_start_matches("File").to_owned(),
    };
    assert_classified("claude", captures(r"\| (\w+)Input\b", &types).into_iter().map(tool));
}

#[test]
#[ignore = "needs Gemini CLI; tests/run runs it"]
fn every_tool_in_the_reference_of_gemini_is_classified() {
    let reference =
        fs::read_to_string(fetched("node_modules/@google/gemini-cli/bundle/docs/reference/tools.md"));
    assert_classified("gemini", captures(r"(?m)^\| \[?`([a-z_]+)`", &reference.unwrap()));
}

#[test]
fn a_tool_that_is_not_known_gets_a_checkpoint_and_can_be_undone() {
    let world = World::new();
    let call = world.call("TidyUp", json!({"level": 3}));
    let (before, after) = world.around(&call, || fs::remove_dir_all(world.project.join("notes")).unwrap());
    assert_eq!(before.decision(), "pass");
    assert_has(after.to_person().unwrap(), "notes/");
    assert_eq!(world.list(&["timeline"])[0]["call"], "TidyUp");
    world.ok(&["undo", "--last"]);
    assert_eq!(world.read("notes/todo.md"), "- ship\n");
}

/// The effects of removing a worktree, from a folder inside it, after `script` has run there.
fn removal_after(script: &str) -> Vec<String> {
    let world = World::new();
    world.write(".git/info/exclude", ".env\nnode_modules/\n.claude/\n");
    world.sh(&format!("git worktree add -qb one .claude/worktrees/one; cd .claude/worktrees/one; {script}"));
    let call = world.call("ExitWorktree", json!({"action": "remove", "discard_changes": true}));
    world.classify(&with(&call, json!({"cwd": world.project.join(".claude/worktrees/one/src")})))
}

#[test]
fn removing_a_worktree_is_held_for_its_edits_ignored_files_and_commits() {
    let commit =
        "echo more >> README.md; git -c user.name=dev -c user.email=dev@example.com commit -qam More";
    assert_eq!(removal_after("mkdir -p node_modules/a; touch node_modules/a/index.js"), ["-"]);
    assert_eq!(removal_after("echo more >> README.md"), ["fs.delete"]);
    assert_eq!(removal_after("echo KEY=only-here > .env"), ["fs.delete"]);
    assert_eq!(removal_after(commit), ["git.delete-ref"]);
    assert_eq!(removal_after(&format!("{commit}; git branch kept")), ["-"]);
}

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn under_claude_code_an_ignored_file_that_goes_with_its_worktree_is_held_and_comes_back() {
    let world = installed("");
    world.write(".git/info/exclude", ".env\n");
    let calls = [
        json!({"name": "EnterWorktree", "input": {"name": "one"}}),
        json!({"name": "Bash", "input": {"command": "cp ../../../notes/todo.md a; tr a-z A-Z < a > .env; rm a"}}),
        json!({"name": "ExitWorktree", "input": {"action": "remove"}}),
    ];
    let claude = headless(&world, &calls, &[], &[]);
    let request = world.pending(1).remove(0);
    assert_has(&text(&request["title"]), ".env");
    world.ok(&["approve", &text(&request["id"])]);
    assert_has(&results(claude)[2].to_string(), "removed worktree");
    world.ok(&["undo", &text(&request["id"])]);
    assert_eq!(world.read(".claude/worktrees/one/.env"), "- SHIP\n");
}

#[test]
#[ignore = "needs Claude Code and pwsh; tests/run runs it"]
fn under_claude_code_the_installed_hook_holds_the_powershell_tool() {
    let world = installed("");
    let path = format!("PATH={}:{}", fetched(".pwsh/bin").display(), std::env::var("PATH").unwrap());
    let calls = ["Get-Content notes/todo.md", "Remove-Item notes -Recurse"]
        .map(|command| json!({"name": "PowerShell", "input": {"command": command}}));
    let options = ["--env", "CLAUDE_CODE_USE_POWERSHELL_TOOL=1", "--env", &path];
    let claude = headless(&world, &calls, &options, &["--allowedTools", "PowerShell"]);
    crate::common::claude::decide(&world, &["deny", "--reason", "Those are mine"]);
    let results = results(claude);
    assert_has(&text(&results[0]["content"]), "- ship");
    assert_has(&text(&results[1]["content"]), "Those are mine");
    assert_eq!(world.read("notes/todo.md"), "- ship\n");
}
