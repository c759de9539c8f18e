//! `holdpoint demo`, answered from another terminal.

mod common;

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use common::{World, assert_has, eventually, signal, text};
use serde_json::{Value, json};

struct Demo<'a> {
    world: &'a World,
    process: Child,
    /// The question, the command and the plan.
    ids: [String; 3],
    project: PathBuf,
}

impl<'a> Demo<'a> {
    fn start(world: &'a World, variables: &[(&str, &str)]) -> Self {
        let mut command = world.command(&["demo"]);
        // Over SSH no browser is opened.
        command
            .env("SSH_CONNECTION", "test")
            .env("TMPDIR", world.root.path())
            .envs(variables.iter().copied());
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
        for folder in ["snapshots", "calls"] {
            assert_eq!(fs::read_dir(self.world.state.join(folder)).map_or(0, Iterator::count), 0, "{folder}");
        }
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
fn it_says_how_to_decide_and_prints_each_reply_but_runs_nothing() {
    let world = World::new();
    let demo = Demo::start(&world, &[]);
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
fn the_users_mode_rules_and_window_do_not_apply() {
    let config = "mode = \"observe\"\nwindow = 0\n[[rule]]\nmatch = \"Bash\"\naction = \"deny\"\n";
    let world = World::with_config(config);
    let variables = [("HOLDPOINT_MODE", "off"), ("HOLDPOINT_QUESTIONS", "0"), ("GIT_DIR", "/nowhere")];
    let demo = Demo::start(&world, &variables);
    let request = world.show(&demo.ids[1]);
    assert_eq!(request["project"], "holdpoint-demo");
    assert_eq!(request["effects"][0]["id"], "git.discard");
    assert_eq!(request["undo"]["possible"], true);
    demo.ids.iter().for_each(|id| _ = world.ok(&["release", id]));
    assert_eq!(demo.finish().len(), 3);
    assert_eq!(world.read(world.state.join("config.toml")), config);
}

#[test]
fn an_interrupt_takes_back_its_requests_snapshot_and_grants_and_no_others() {
    for (scope, interrupt) in [("always", "INT"), ("project", "TERM"), ("session", "HUP")] {
        let world = World::new();
        world.ok(&["grants", "add", "--program", "make"]);
        let own = world.list(&["grants"]);
        let demo = Demo::start(&world, &[]);
        world.ok(&["approve", &demo.ids[1], "--scope", scope]);
        eventually("the reply", || demo.output().contains("Reply to the approval").then_some(()));
        assert!(world.list(&["grants"]).len() > own.len());
        assert!(demo.project.join("notes/todo.md").exists());
        signal(demo.process.id(), interrupt);
        demo.finish();
        assert_eq!(world.list(&["grants"]), own, "{scope}");
    }
}
