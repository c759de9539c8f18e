//! `jail = true` under the real Claude Code. What the model is kept from is in the test's scratch home.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::symlink;

use crate::common::claude::*;
use crate::common::*;
use serde_json::{Value, json};

const COPY: &str = "cp ~/Desktop/x .";

fn jailed(config: &str) -> World {
    let world = installed(&format!("jail = true\n{config}"));
    world.write("../Desktop/x", "private\n");
    world
}

fn bash_with(command: &str, flag: &str) -> Value {
    json!({"name": "Bash", "input": {"command": command, flag: true}})
}

fn failures(results: &[Value]) -> Vec<bool> {
    results.iter().map(|result| result["is_error"] == true).collect()
}

/// A command that leaves `name` in the project, saying whether it could read in home.
fn probe(name: &str) -> String {
    format!("if cat ~/Desktop/x; then echo free; else echo jailed; fi > {name}.part; mv {name}.part {name}")
}

/// A command that ends once the probes have.
fn await_probes(names: &[&str]) -> Value {
    bash(&format!("until cat {}; do sleep 0.1; done", names.join(" ")))
}

#[test]
#[ignore = "needs Claude Code, Landlock, bubblewrap and zsh; tests/run runs it"]
fn every_call_is_jailed_and_cd_exit_codes_and_background_runs_work() {
    for (shell, bubblewrap) in [("/bin/bash", true), ("/bin/bash", false), ("/bin/zsh", true)] {
        let world = jailed("");
        let bin = world.home.join("bin");
        if !bubblewrap {
            fs::create_dir(&bin).unwrap();
            symlink("/bin/false", bin.join("bwrap")).unwrap();
        }
        let calls = [
            bash("cd notes"),
            bash("cat <<'END'\nit's here!\nEND\nexit 3"),
            bash("pwd; echo $ZSH_NAME"),
            bash(COPY),
            bash_with(&probe("background"), "run_in_background"),
            await_probes(&["background"]),
        ];
        let path = format!("PATH={}:{}", bin.display(), std::env::var("PATH").unwrap());
        let results =
            results(headless(&world, &calls, &["--env", &path, "--env", &format!("SHELL={shell}")], &[]));
        assert_eq!(failures(&results), [false, true, false, true, false, false], "{results:#?}");
        assert_eq!(results[1]["content"], "Exit code 3\nit's here!");
        let zsh = if shell == "/bin/zsh" { "\nzsh" } else { "" };
        assert_eq!(results[2]["content"], format!("{}/notes{zsh}", world.project.display()));
        assert_has(
            &text(&results[3]["content"]),
            if bubblewrap { "No such file" } else { "Permission denied" },
        );
        assert_has(&results[3].to_string(), "Do not work around the jail");
        assert_eq!(world.read("notes/background"), "jailed\n");
    }
}

#[test]
#[ignore = "needs Claude Code and a jail; tests/run runs it"]
fn subagents_monitors_and_skills_are_jailed_too() {
    let world = jailed("");
    world.write(
        "../.claude/skills/probe/SKILL.md",
        format!("---\ndescription: Probe\n---\n!`{}`\n", probe("skill")),
    );
    let agent = json!({"description": "Probe", "prompt": "Probe", "subagent_type": "general-purpose"});
    let calls = [
        json!({"name": "Skill", "input": {"skill": "probe"}}),
        json!({"name": "ToolSearch", "input": {"query": "select:Monitor"}}),
        json!({"name": "Monitor", "input": {"description": "Probe", "timeout_ms": 60000, "command": probe("monitor")}}),
        json!({"name": "Agent", "input": agent, "subagent": [bash(&probe("agent"))]}),
        await_probes(&["skill", "monitor", "agent"]),
    ];
    results(headless(&world, &calls, &[], &["Skill", "Monitor"]));
    assert_eq!(["skill", "monitor", "agent"].map(|name| world.read(name)), ["jailed\n"; 3]);
}

#[test]
#[ignore = "needs Claude Code and a jail; tests/run runs it"]
fn the_users_own_permission_rules_still_match() {
    let world = jailed("");
    let calls = [
        bash("touch allowed"),
        bash("touch denied"),
        bash("mkdir unlisted"),
        bash("printenv HOLDPOINT_JAIL"),
    ];
    let rules = json!({"permissions": {"allow": ["Bash(touch *)", "Bash(printenv *)"], "deny": ["Bash(touch denied)"]}});
    let output =
        succeed(driver(&world, &calls).args(["--timeout", "120", "--", "--settings", &rules.to_string()]));
    let results: Vec<Value> = serde_json::from_str(&output).unwrap();
    assert_eq!(failures(&results), [false, true, true, false], "{results:#?}");
    assert_eq!(
        ["allowed", "denied", "unlisted"].map(|name| world.project.join(name).exists()),
        [true, false, false]
    );
}

#[test]
#[ignore = "needs Claude Code and a jail; tests/run runs it"]
fn an_approved_widening_reaches_that_call_and_no_other() {
    let world = jailed("");
    let append = "echo more >> ~/Desktop/x";
    let widened = bash(&format!("{BINARY} jail --write ~/Desktop -- sh -c 'touch ~/Desktop/y'"));
    let outside = bash_with(COPY, "dangerouslyDisableSandbox");
    let calls = [bash("touch ~/Desktop/y"), widened.clone(), widened, outside, bash(COPY), bash(append)];
    let claude = headless(&world, &calls, &[], &[]);
    let first = world.show(&decide(&world, &["approve"]));
    assert_eq!(first["effects"][0]["id"], "jail.widen");
    assert_has(&first["effects"].to_string(), "failed with: touch: cannot touch");
    decide(&world, &["deny"]);
    decide(&world, &["approve"]);
    // Approving another effect opens nothing.
    decide(&world, &["approve"]);
    assert_eq!(failures(&results(claude)), [true, false, true, false, true, true]);
    assert_eq!(
        [world.read("x"), world.read("../Desktop/x"), world.read("../Desktop/y")],
        ["private\n", "private\n", ""]
    );
}

#[test]
#[ignore = "needs Claude Code and a jail; tests/run runs it"]
fn a_deferred_widening_resumes_into_the_jail() {
    let world = jailed("window = 1\non_timeout = 'defer'");
    let calls = [bash(&format!("{BINARY} jail --read ~/Desktop -- {COPY}")), bash(&probe("after"))];
    headless(&world, &calls, &[], &[]).wait_with_output().unwrap();
    let session = text(&world.show(&decide(&world, &["approve"]))["session"]);
    results(headless(&world, &calls, &["--prompt", ""], &["--resume", &session]));
    assert_eq!([world.read("x"), world.read("after")], ["private\n", "jailed\n"]);
}

#[test]
#[ignore = "needs Claude Code, tmux and a jail; tests/run runs it"]
fn a_yes_in_the_terminal_widens_the_jail() {
    let world = jailed("");
    let calls = [bash_with(COPY, "dangerouslyDisableSandbox"), bash(&probe("after"))];
    let terminal = interactive(&world, &calls, &["--", "--allowedTools", "Bash"]);
    answer_dialog(&terminal, "Enter");
    interactive_results(&world);
    assert_eq!([world.read("x"), world.read("after")], ["private\n", "jailed\n"]);
}

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn a_session_that_started_before_the_jail_was_on_runs_nothing_unasked() {
    let world = installed("");
    let claude = headless(&world, &[bash("rm -rf notes"), bash("touch ran")], &[], &[]);
    world.pending(1);
    world.configure("jail = true\nwindow = 0");
    decide(&world, &["deny"]);
    assert_has(&text(&results(claude)[1]["content"]), "Start a new session");
    assert!(!world.project.join("ran").exists());
}
