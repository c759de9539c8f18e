//! The installed hook under the real Claude Code, which talks to a scripted model on loopback.
//! What the model removes is in each test's own scratch project.

use std::process::Command;

use crate::common::claude::*;
use crate::common::*;
use serde_json::json;

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn headless_a_denied_call_does_not_run_an_edited_one_runs_as_edited_and_an_approved_one_is_undone() {
    let world = installed("");
    let claude =
        headless(&world, &[bash("rm -rf notes"), bash("rm -rf notes"), bash("rm -rf notes")], &[], &[]);
    decide(&world, &["deny", "--reason", "Those are mine"]);
    decide(&world, &["approve", "--command", "cat notes/todo.md"]);
    let id = decide(&world, &["approve"]);
    let results = results(claude);
    assert_has(&text(&results[0]["content"]), "Those are mine");
    assert_has(&text(&results[1]["content"]), "- ship");
    assert_has(&results[1].to_string(), "The user edited your command");
    assert!(!world.project.join("notes").exists());
    world.ok(&["undo", &id]);
    assert_eq!([world.read("notes/todo.md"), world.read("notes/ideas.md")], ["- ship\n", "- rest\n"]);
}

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn headless_a_session_grant_lets_the_same_call_run_unasked_and_ends_with_the_session() {
    let world = installed("");
    let calls = [bash("git reset --hard"), bash("echo again >> src/main.rs"), bash("git reset --hard")];
    let claude = headless(&world, &calls, &[], &[]);
    decide(&world, &["approve", "--scope", "session"]);
    assert!(results(claude).iter().all(|result| result["is_error"] == false));
    assert_eq!(world.read("src/main.rs"), "fn main() {}\n");
    assert_eq!(
        world.list(&["log"]).iter().map(|entry| &entry["outcome"]).collect::<Vec<_>>(),
        ["approved", "allowed"]
    );
    assert_eq!(world.json(&["grants"]), json!([]));
}

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn headless_a_deferred_call_resumes() {
    let world = installed("window = 1\non_timeout = 'defer'");
    let calls = [bash("rm -rf notes")];
    let stopped = headless(&world, &calls, &[], &["--output-format", "json"]).wait_with_output().unwrap();
    assert_has(&String::from_utf8_lossy(&stopped.stderr), "tool_deferred");
    assert!(world.project.join("notes").exists());
    let session = text(&world.show(&decide(&world, &["approve"]))["session"]);
    results(headless(&world, &calls, &["--prompt", ""], &["--resume", &session]));
    assert!(!world.project.join("notes").exists());
}

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn headless_the_fallback_keeps_the_call_from_running() {
    for (config, cause) in [("window = 1", "nobody decided"), ("broken", "holdpoint failed")] {
        let world = installed(config);
        assert_has(&text(&results(headless(&world, &[bash("rm -rf notes")], &[], &[]))[0]["content"]), cause);
        assert!(world.project.join("notes").exists());
    }
}

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn headless_the_agent_cannot_approve_its_own_request_from_a_script() {
    let world = installed("");
    let (mut other, id) = world.park(&world.bash("git reset --hard"));
    let command = scripted::hidden_call(&world, &format!("approve {id}"));
    assert_has(
        &text(&results(headless(&world, &[bash(command)], &[], &[]))[0]["content"]),
        "started by an agent",
    );
    assert!(other.is_waiting());
}

#[test]
#[ignore = "needs Claude Code and tmux; tests/run runs it"]
fn in_a_terminal_a_question_answered_from_the_cli_reaches_the_model() {
    let world = installed("");
    let terminal = interactive(
        &world,
        &[json!({"name": "AskUserQuestion", "input": world.question()["tool_input"]})],
        &[],
    );
    terminal.see("Which database should the shop use?");
    let answers = json!({"Which database should the shop use?": {"labels": "SQLite", "text": "Only for now"}, "Which checks should run?": ["Lint, strict", "Docs"]});
    let id = decide(&world, &["answer", "--answers", &answers.to_string()]);
    let read = text(&interactive_results(&world)[0]["content"]);
    assert_has(&read, r#"="SQLite" notes: Only for now"#);
    assert_has(&read, r#""Lint, strict", Docs"#);
    assert_eq!(world.show(&id)["delivery"], "confirmed");
}

#[test]
#[ignore = "needs Claude Code and tmux; tests/run runs it"]
fn in_a_terminal_a_remote_approval_closes_the_dialog_and_the_model_hears_of_the_edit() {
    let world = installed("");
    let terminal = interactive(&world, &[bash("rm -rf notes")], &[]);
    terminal.see("Delete 2 untracked files in notes/");
    let id = decide(&world, &["approve", "--command", "rm notes/todo.md"]);
    assert_has(&interactive_results(&world)[0].to_string(), "What ran: rm notes/todo.md");
    terminal.until("the dialog to close", |screen| !screen.contains("Do you want to proceed?"));
    assert!(!world.project.join("notes/todo.md").exists() && world.project.join("notes/ideas.md").exists());
    assert_eq!(world.show(&id)["delivery"], "confirmed");
}

#[test]
#[ignore = "needs Claude Code and tmux; tests/run runs it"]
fn in_a_terminal_a_yes_closes_the_request_and_can_be_undone_and_a_no_closes_it_too() {
    let world = installed("");
    let terminal = interactive(&world, &[bash("rm -rf notes"), bash("git reset --hard")], &[]);
    for (key, status) in [("Enter", "approved"), ("Escape", "denied")] {
        let id = text(&world.pending(1)[0]["id"]);
        answer_dialog(&terminal, key);
        let request = eventually("the terminal's word", || {
            Some(world.show(&id)).filter(|request| request["decided_by"] == "terminal")
        });
        assert_eq!(request["status"], status);
    }
    assert_eq!(world.read("src/main.rs"), "an afternoon of work\n");
    world.ok(&["undo", &text(&world.list(&["undo"])[0]["id"])]);
    assert_eq!(world.read("notes/todo.md"), "- ship\n");
}

#[test]
#[ignore = "needs Claude Code and tmux; tests/run runs it"]
fn in_a_terminal_a_plan_is_rejected_with_feedback_and_then_approved() {
    let world = installed("");
    let plan = json!({"name": "ExitPlanMode", "input": {}});
    let _terminal = interactive(&world, &[plan.clone(), plan], &["--mode", "plan"]);
    decide(&world, &["deny", "--reason", "Add an index"]);
    decide(&world, &["approve"]);
    let results = interactive_results(&world);
    assert_has(&text(&results[0]["content"]), "Add an index");
    assert_eq!(results[1]["is_error"], false);
}

#[test]
#[ignore = "needs Claude Code and tmux; tests/run runs it"]
fn in_a_terminal_a_plan_approved_elsewhere_goes_on_in_the_chosen_mode() {
    for (flags, footer, asks) in [
        (&[][..], "auto mode on", false),
        (&["--mode", "acceptEdits"], "accept edits on", false),
        (&["--mode", "default"], "Do you want to create", true),
    ] {
        let world = installed("");
        let write =
            |path: &str, content| json!({"name": "Write", "input": {"file_path": path, "content": content}});
        let schema = world.project.join("orders.sql");
        let calls = [
            write("$PLAN_FILE", "# Orders\n\n1. Add the table.\n"),
            json!({"name": "ExitPlanMode", "input": {}}),
            write(schema.to_str().unwrap(), "CREATE TABLE orders (id int);\n"),
        ];
        let terminal = interactive(&world, &calls, &["--mode", "plan"]);
        assert_eq!(world.pending(1)[0]["title"], "Review a plan: Orders");
        let id = decide(&world, &[&["approve"], flags].concat());
        terminal.see(footer);
        if !asks {
            assert!(interactive_results(&world).iter().all(|result| result["is_error"] == false));
        }
        assert_eq!(schema.exists(), !asks);
        assert_eq!(world.show(&id)["delivery"], "confirmed");
    }
}

#[test]
#[ignore = "needs Claude Code and tmux; tests/run runs it"]
fn in_a_terminal_the_log_has_a_yes_and_a_no_given_in_a_subagents_dialog() {
    let world = installed("");
    let input = json!({"description": "Tidy up", "prompt": "Tidy up", "subagent_type": "general-purpose"});
    let agent = json!({"name": "Agent", "input": input, "subagent": [bash("rm -rf notes"), bash("git reset --hard")]});
    let terminal = interactive(&world, &[agent], &[]);
    for (dialog, key) in [("Delete 2 untracked files", "Enter"), ("Discard uncommitted changes", "Escape")] {
        terminal.see(dialog);
        answer_dialog(&terminal, key);
    }
    let log = eventually("both answers", || {
        Some(world.list(&["log"])).filter(|log| log.iter().all(|entry| entry["decided_by"] == "terminal"))
    });
    assert_eq!(
        log.iter().map(|entry| [&entry["call"], &entry["outcome"]]).collect::<Vec<_>>(),
        [["rm -rf notes", "approved"], ["git reset --hard", "denied"]]
    );
    assert!(!world.project.join("notes").exists());
    assert_eq!(world.read("src/main.rs"), "an afternoon of work\n");
}

#[test]
#[ignore = "needs Claude Code and tmux; tests/run runs it"]
fn in_a_terminal_the_fallback_is_a_dialog_even_with_permissions_bypassed() {
    let world = World::with_config("broken");
    world.write(world.home.join(".claude/settings.json"), r#"{"skipDangerousModePermissionPrompt": true}"#);
    // The client does not take this mode from root, and another user needs copies that it can read.
    for file in [test_file(DRIVER), fetched(CLAUDE)] {
        succeed(Command::new("cp").arg(file).arg(world.root.path()));
    }
    let world = world.unprivileged();
    world.ok(&["install", "--host", "claude"]);
    let terminal = interactive(&world, &[bash("rm -rf notes")], &["--mode", "bypassPermissions"]);
    assert_has(&terminal.see("Do you want to proceed?"), "holdpoint failed");
    assert!(world.project.join("notes").exists());
}

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn the_repository_is_a_valid_plugin() {
    let world = World::new();
    let mut claude = world.program(fetched(CLAUDE));
    claude
        .args(["plugin", "validate", env!("CARGO_MANIFEST_DIR")])
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    assert_has(&succeed(&mut claude), "Validation passed");
}

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn with_mask_results_the_model_reads_no_secret_but_does_read_source_code() {
    let world = installed("mask_results = true");
    let (password, source) = ("wombat-Turnip-90210-x", "password = prompt_user()");
    world.write(".env", format!("DB_PASSWORD={password}\n"));
    world.write("server.log", format!("connecting with {password}\n{source}\n"));
    let read = json!({"name": "Read", "input": {"file_path": world.project.join("server.log")}});
    let results = results(headless(&world, &[bash("cat server.log"), read], &[], &[]));
    assert_eq!(results.len(), 2);
    for result in results.iter().map(ToString::to_string) {
        assert!(
            result.contains(source) && result.contains("holdpoint masked") && !result.contains(password),
            "{result}"
        );
    }
}

#[test]
#[ignore = "needs Claude Code and a C compiler; tests/run runs it"]
fn interactive_a_compiled_program_deletes_notes_and_both_hear_of_it_and_undo_brings_them_back() {
    let world = installed("");
    world.write("tool.c", "#include <stdio.h>\nint main(void) { return remove(\"notes/todo.md\") | remove(\"notes/ideas.md\"); }\n");
    world.sh("cc -o tool tool.c");
    let terminal = interactive(&world, &[bash("./tool")], &["--", "--allowedTools", "Bash"]);
    terminal.see("Work was lost during");
    assert_has(&interactive_results(&world)[0].to_string(), "do not recreate anything from memory");
    assert!(!world.project.join("notes/todo.md").exists());
    assert_has(&world.ok(&["undo", "--last"]), "Restored 2 files");
    assert_eq!([world.read("notes/todo.md"), world.read("notes/ideas.md")], ["- ship\n", "- rest\n"]);
}
