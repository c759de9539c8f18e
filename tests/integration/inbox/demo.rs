//! `holdpoint demo`, answered from another terminal.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use crate::common::tmux::Tmux;
use crate::common::{BINARY, World, assert_has, eventually, signal, text};
use serde_json::{Value, json};

struct Demo<'a> {
    world: &'a World,
    process: Child,
    /// The question, the command and the plan.
    ids: [String; 3],
    project: PathBuf,
}

impl<'a> Demo<'a> {
    fn start(world: &'a World, flags: &[&str], variables: &[(&str, &str)]) -> Self {
        let mut command = world.command(&[&["demo"], flags].concat());
        command.env("TMPDIR", world.root.path()).envs(variables.iter().copied());
        let process = command.stdout(fs::File::create(world.home.join("out")).unwrap()).stderr(Stdio::null());
        let mut demo = Self {
            world,
            process: process.spawn().unwrap(),
            ids: Default::default(),
            project: PathBuf::new(),
        };
        eventually("the demo's instructions", || demo.output().contains("Ctrl-C").then_some(()));
        let requests = world.pending(3);
        let of = |kind| requests.iter().find(|request| request["kind"] == kind).unwrap();
        demo.ids = ["question", "approval", "plan"].map(|kind| text(&of(kind)["id"]));
        demo.project = text(&requests[0]["project_root"]).into();
        demo
    }

    fn output(&self) -> String {
        self.world.read(self.world.home.join("out"))
    }

    /// Waits for the end, checks that nothing is left behind, and returns the replies printed.
    fn finish(mut self) -> Vec<Value> {
        assert!(eventually("the demo's end", || self.process.try_wait().unwrap()).success());
        self.world.pending(0);
        assert!(!self.project.parent().unwrap().exists());
        assert_eq!(fs::read_dir(self.world.state.join("calls")).map_or(0, Iterator::count), 0);
        let timeline = self.world.list(&["timeline", "--all"]);
        assert!(timeline.iter().all(|entry| entry["project"] == "shop"), "{timeline:?}");
        let replies = self.output();
        let replies = replies.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        replies.map(|mut reply| reply["hookSpecificOutput"].take()).collect()
    }
}

impl Drop for Demo<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn it_says_how_to_decide_and_with_json_prints_each_reply_but_runs_nothing() {
    let world = World::new();
    let demo = Demo::start(&world, &["--json"], &[]);
    let [question, command, plan] = demo.ids.clone();
    for advice in [format!("answer {question}"), format!("approve {command}"), format!("deny {plan}")] {
        assert_has(&demo.output(), &format!("holdpoint {advice}"));
    }
    let marker = world.home.join("ran");
    let edit = format!("touch {}", marker.display());
    let answers = json!({"Where should orders be kept?": "SQLite", "What should run before a commit?": ["Tests", "Lint"]});
    world.ok(&["answer", &question, "--answers", &answers.to_string()]);
    world.ok(&["approve", &command, "--command", &edit]);
    world.ok(&["deny", &plan, "--reason", "Keep the carts"]);

    let replies = demo.finish();
    let has = |pointer, part: &str| {
        replies.iter().any(|reply| reply.pointer(pointer).is_some_and(|value| text(value).contains(part)))
    };
    assert!(has("/updatedInput/answers/What should run before a commit?", "Tests, Lint"), "{replies:?}");
    assert!(has("/updatedInput/command", &edit), "{replies:?}");
    assert!(has("/permissionDecisionReason", "Keep the carts"), "{replies:?}");
    assert!(!marker.exists());
}

#[test]
fn without_json_the_replies_are_in_words() {
    let world = World::new();
    let demo = Demo::start(&world, &[], &[]);
    let [question, command, plan] = demo.ids.clone();
    let answers =
        json!({"Where should orders be kept?": "SQLite", "What should run before a commit?": "Lint"});
    world.ok(&["answer", &question, "--answers", &answers.to_string()]);
    world.ok(&["release", &command]);
    world.ok(&["deny", &plan, "--reason", "Keep the carts"]);
    assert_eq!(demo.finish(), Vec::<Value>::new());
    let output = world.read(world.home.join("out"));
    for part in [
        "Reply to the question: answered. The agent goes on with:\n  │ Where should orders be kept? SQLite\n",
        "Reply to the approval: not decided. The agent's terminal would ask you:\n  │ holdpoint: the user handed",
        "Reply to the plan: denied. The agent is told:\n  │ The user rejected this plan. Their reason: Keep the carts",
    ] {
        assert_has(&output, part);
    }
}

#[test]
fn the_users_mode_rules_and_window_do_not_apply() {
    let config = "mode = \"observe\"\nwindow = 0\n[[rule]]\nmatch = \"Bash\"\naction = \"deny\"\n";
    let world = World::with_config(config);
    let variables = [("HOLDPOINT_MODE", "off"), ("HOLDPOINT_QUESTIONS", "0"), ("GIT_DIR", "/nowhere")];
    let demo = Demo::start(&world, &["--json"], &variables);
    let request = world.show(&demo.ids[1]);
    assert_eq!(request["project"], "holdpoint-demo");
    assert_eq!(request["effects"][0]["id"], "git.discard");
    assert_eq!(request["undo"]["possible"], true);
    demo.ids.iter().for_each(|id| _ = world.ok(&["release", id]));
    assert_eq!(demo.finish().len(), 4, "three requests and the accident");
    assert_eq!(world.read(world.state.join("config.toml")), config);
}

#[test]
fn an_interrupt_takes_back_its_requests_and_grants_and_no_others() {
    for (scope, interrupt) in [("always", "INT"), ("project", "TERM"), ("session", "HUP")] {
        let world = World::new();
        world.ok(&["grants", "add", "--program", "make"]);
        let own = world.list(&["grants"]);
        let demo = Demo::start(&world, &[], &[]);
        world.ok(&["approve", &demo.ids[1], "--scope", scope]);
        eventually("the reply", || demo.output().contains("Reply to the approval").then_some(()));
        assert!(world.list(&["grants"]).len() > own.len());
        assert!(demo.project.join("notes/todo.md").exists());
        signal(demo.process.id(), interrupt);
        demo.finish();
        assert_eq!(world.list(&["grants"]), own, "{scope}");
    }
}

/// How many rows each table of the checkpoint store has.
fn stored(world: &World) -> Vec<i64> {
    let store = rusqlite::Connection::open(world.state.join("checkpoints.db")).unwrap();
    let count =
        |table| store.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap();
    ["objects", "files", "trees", "changes", "open_calls", "entries", "during", "turns"].map(count).into()
}

#[test]
fn its_accident_is_told_of_and_undone_and_only_its_own_checkpoints_go() {
    let world = World::new();
    let own = world.accident("rm -r notes");
    let before = stored(&world);
    let demo = Demo::start(&world, &[], &[]);
    demo.ids.iter().for_each(|id| _ = world.ok(&["approve", id]));
    demo.finish();
    let output = world.read(world.home.join("out"));
    let told = "holdpoint: Work was lost during `npm test`: notes/ideas.md and notes/todo.md.";
    for part in [
        &format!("You are told:\n  │ {told}"),
        &format!("The model is told:\n  │ {told}"),
        "do not recreate",
        "Restored 2 files.",
        "│ - Gift wrapping",
    ] {
        assert_has(&output, part);
    }
    assert_eq!(stored(&world), before);
    assert_has(&world.ok(&["undo", &own]), "Restored 2 files");
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn at_a_terminal_the_person_gets_to_undo_the_accident() {
    let world = World::new();
    let tmux = Tmux::run(
        &world,
        &format!("SSH_CONNECTION=test TMPDIR='{}' '{BINARY}' demo", world.root.path().display()),
    );
    world.pending(3).iter().for_each(|request| _ = world.ok(&["deny", &text(&request["id"])]));
    tmux.see("The demo does it on Enter");
    assert_has(&world.ok(&["undo", &text(&world.list(&["timeline", "--all"])[0]["id"])]), "Restored 2 files");
    assert_has(&tmux.see("[exit 0]"), "Undone.");
}
