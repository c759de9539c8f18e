//! `holdpoint watch` in a real terminal, checked against what the waiting hooks print.

use crate::common::tmux::Tmux;
use crate::common::{BINARY, World, assert_has, signal, succeed, with};
use serde_json::json;

/// The keys are offered only once the request under the cursor can be decided.
const READY: &str = "t hand back";

fn watch(world: &World) -> Tmux<'_> {
    Tmux::run(world, &format!("'{BINARY}' watch"))
}

#[test]
fn without_a_terminal_it_points_to_pending() {
    assert_has(&World::new().refused(&["watch"]), "holdpoint pending");
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn a_call_appears_live_with_its_loss_first_and_one_key_approves_it() {
    let world = World::new();
    let tmux = watch(&world);
    assert_has(&tmux.see("Nothing is waiting."), "holdpoint demo");
    let (hook, _) = world.park(&world.bash("echo start && git reset --hard"));
    let screen = tmux.see(READY);
    let places = ["changed line", "Can be undone", "echo start && git reset --hard"]
        .map(|text| screen.find(text).unwrap_or_else(|| panic!("{text:?} is not in:\n{screen}")));
    assert!(places.is_sorted(), "{screen}");
    ["1 waiting", "shop", "waited", "left"].into_iter().for_each(|text| assert_has(&screen, text));
    tmux.press(&["a"]);
    hook.finish().assert("allow", "approved");
    tmux.see("Nothing is waiting.");
    tmux.press(&["q"]);
    assert!(!tmux.see("[exit 0]").contains("Nothing is waiting."));
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn an_edited_command_is_what_the_agent_gets_unless_it_risks_more() {
    let world = World::new();
    let (hook, _) = world.park(&world.bash("rm -rf notes"));
    let tmux = watch(&world);
    tmux.see(READY);
    tmux.press(&["e", " src", "Enter"]);
    tmux.until("the edit to be held", |screen| screen.contains("Asked again") && screen.contains(READY));
    tmux.press(&["e", "C-w", "C-w", "notes/todo.md", "Enter"]);
    assert_eq!(hook.finish().output()["updatedInput"]["command"], "rm -rf notes/todo.md");
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn a_scope_says_what_it_covers_and_makes_its_grant() {
    let world = World::new();
    let (hook, _) = world.park(&world.bash("git reset --hard"));
    let tmux = watch(&world);
    tmux.see(READY);
    tmux.press(&["s"]);
    assert_has(&tmux.see("this project and its worktrees"), "git.discard on");
    tmux.press(&["Down", "Down", "Enter"]);
    hook.finish().assert("allow", "approved");
    assert_eq!(world.list(&["grants"])[0]["scope"], "session");
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn several_ticks_and_free_text_all_arrive() {
    let world = World::new();
    let (hook, id) = world.park(&world.question());
    let questions = world.show(&id)["questions"].take();
    let label = |question: usize, option: usize| {
        crate::common::text(&questions[question]["options"][option]["label"])
    };
    let tmux = watch(&world);
    tmux.see(READY);
    tmux.press(&[
        "a",
        "Down",
        "Enter",
        "Space",
        "Down",
        "Down",
        "Enter",
        "Down",
        "and quick ones",
        "Enter",
        "Enter",
    ]);
    let reply = hook.finish();
    let answers: Vec<_> = reply.output()["updatedInput"]["answers"].as_object().unwrap().values().collect();
    assert_eq!(*answers[0], label(0, 1));
    for part in [label(1, 0), label(1, 2), "and quick ones".into()] {
        assert_has(answers[1].as_str().unwrap(), &part);
    }
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn a_plan_is_rejected_with_words_typed_across_a_restart_of_the_daemon() {
    let world = World::new();
    let (hook, _) = world.park(&world.plan());
    let tmux = watch(&world);
    assert_has(&tmux.see(READY), "1. Add the table.");
    tmux.press(&["d", "Write the "]);
    signal(world.daemon_pid().unwrap(), "KILL");
    let _later = world.hook(&world.bash("rm -rf notes"));
    tmux.see("2 waiting");
    tmux.press(&["tests first", "Enter"]);
    hook.finish().assert("deny", "Write the tests first");
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn a_lost_daemon_is_shown_with_its_cause_and_what_ended_meanwhile_goes() {
    let world = World::new();
    let (hook, _) = world.park(&world.bash("rm -rf notes"));
    let tmux = watch(&world);
    tmux.see(READY);
    signal(hook.pid(), "STOP");
    world.configure("colour = 1");
    signal(world.daemon_pid().unwrap(), "KILL");
    assert_has(&tmux.see("config.toml"), "offline");
    drop(hook);
    world.configure("");
    let screen = tmux.see("Nothing is waiting.");
    assert_has(&screen, "Withdrawn");
    assert!(!screen.contains("offline"), "{screen}");
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn a_key_meant_for_a_request_decided_elsewhere_lands_on_no_other() {
    let world = World::new();
    let (_first, id) = world.park(&world.bash("git reset --hard"));
    let (second, _) = world.park(&world.bash("rm -rf notes"));
    let tmux = watch(&world);
    tmux.see(READY);
    world.ok(&["deny", &id, "--reason", "Not today"]);
    assert_has(&tmux.see("Denied by cli"), "Not today");
    tmux.press(&["a", "Enter"]);
    tmux.see(READY);
    tmux.press(&["t"]);
    second.finish().assert("ask", "handed this back");
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn approving_all_leaves_questions_and_other_sessions() {
    let world = World::new();
    let hooks = ["git reset --hard", "rm -rf notes"].map(|command| world.park(&world.bash(command)).0);
    let other = with(&world.bash("git clean -fd"), json!({"session_id": "session-2"}));
    let left = [world.park(&world.question()), world.park(&other)];
    let tmux = watch(&world);
    tmux.see(READY);
    tmux.press(&["A"]);
    assert_has(&tmux.see("Approve the 2 requests above?"), "rm -rf notes");
    tmux.press(&["Enter"]);
    hooks.into_iter().for_each(|hook| hook.finish().assert("allow", "approved"));
    tmux.see("Approved 2 requests.");
    left.iter().for_each(|(_, id)| assert_eq!(world.show(id)["status"], "pending"));
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn a_diff_shows_hidden_characters_in_a_narrow_pane_without_colour() {
    let world = World::with_config("[[rule]]\nmatch = \"Write\"\naction = \"hold\"");
    let write = json!({"file_path": world.project.join("README.md"), "content": "\u{1b}[31mred\u{202e}\n"});
    let (_hook, _) = world.park(&world.call("Write", write));
    let tmux = Tmux::run(&world, &format!("NO_COLOR=1 '{BINARY}' watch"));
    succeed(tmux.command().args(["resize-window", "-x", "40", "-y", "30"]));
    let screen = tmux.until("the narrow layout", |screen| {
        screen.contains(READY) && screen.lines().any(|line| line.trim() == "│ +<U+001B>[31mred<U+202E>")
    });
    assert_has(&screen, "-# Shop");
    let styled = succeed(tmux.command().args(["capture-pane", "-p", "-e"]));
    assert!(
        styled.contains("\x1b[1m") && !styled.contains("38;5;") && !styled.contains("\x1b[31m"),
        "{styled:?}"
    );
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn lost_work_shows_at_once_and_goes_when_undone_or_dismissed() {
    let world = World::new();
    let earlier = world.accident("rm notes/todo.md");
    let tmux = watch(&world);
    tmux.see(&format!("holdpoint undo {earlier}"));
    let later = world.accident("rm notes/ideas.md");
    assert_has(&tmux.see(&format!("holdpoint undo {later}")), "Work was lost  in shop (and 1 earlier)");
    world.ok(&["undo", &later]);
    tmux.see(&format!("holdpoint undo {earlier}"));

    let _held = world.park(&world.bash("git reset --hard"));
    tmux.see(READY);
    tmux.press(&["x"]);
    tmux.until("the notice to go", |screen| screen.contains("Dismissed") && !screen.contains(&earlier));
    assert_has(&tmux.see("Would be lost"), "-an afternoon of work");
}
