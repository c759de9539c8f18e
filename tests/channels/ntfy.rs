//! ntfy, against its real server. The tests play the phone: they read the topic, and make a button's request.

use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::common::tmux::Tmux;
use crate::common::*;
use crate::{RESET, doctor_says, feed, kill_daemon_after_sending};

struct Ntfy {
    world: World,
    address: String,
    process: Option<Child>,
    /// The phone's, where the server wants one.
    token: Option<String>,
}

impl Ntfy {
    fn new(more_settings: &str) -> Self {
        let (world, address) = (World::new(), spare_address());
        // The tests poll far more often than a phone would.
        let settings = format!(
            "listen-http: {address}\ncache-file: ../cache.db\nvisitor-request-limit-burst: 100000\n{more_settings}"
        );
        world.write("../ntfy.yml", settings);
        let mut ntfy = Self { world, address: address.to_string(), process: None, token: None };
        ntfy.start();
        ntfy
    }

    fn added() -> Self {
        let ntfy = Self::new("");
        let said = ntfy.world.ok(&["channel", "add", "ntfy", "--url", &ntfy.url("")]);
        assert_has(&said, &ntfy.url(&ntfy.setting("topic")));
        ntfy
    }

    fn program(&self) -> std::process::Command {
        let mut program = self.world.program(fetched(".ntfy/bin/ntfy"));
        program.env("NTFY_CONFIG_FILE", "../ntfy.yml").env("NTFY_PASSWORD", "unused");
        program
    }

    fn start(&mut self) {
        self.process = Some(self.program().arg("serve").stderr(Stdio::null()).spawn().unwrap());
        eventually("ntfy to listen", || TcpStream::connect(&self.address).ok());
    }

    fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.address)
    }

    fn setting(&self, key: &str) -> String {
        let config: toml::Table = self.world.read(self.world.state.join("config.toml")).parse().unwrap();
        config["channels"]["ntfy"][key].as_str().unwrap().to_owned()
    }

    fn events(&self, kind: &str) -> Vec<Value> {
        let poll = ureq::get(self.url(&format!("{}/json?poll=1", self.setting("topic"))));
        let poll = self
            .token
            .iter()
            .fold(poll, |poll, token| poll.header("authorization", format!("Bearer {token}")));
        let lines = poll.call().unwrap().into_body().read_to_string().unwrap();
        lines
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .filter(|line: &Value| line["event"] == kind)
            .collect()
    }

    fn message(&self, index: usize) -> Value {
        eventually(&format!("message {index}"), || self.events("message").into_iter().nth(index))
    }

    fn post(&self, body: &str) {
        ureq::post(self.url(&self.setting("reply_topic"))).send(body).unwrap();
    }
}

impl Drop for Ntfy {
    fn drop(&mut self) {
        self.stop();
    }
}

fn buttons(message: &Value) -> impl Iterator<Item = &Value> {
    message["actions"].as_array().into_iter().flatten().filter(|action| action["action"] == "http")
}

fn labels(message: &Value) -> Vec<String> {
    buttons(message).map(|button| text(&button["label"])).collect()
}

fn button<'a>(message: &'a Value, label: &str) -> &'a Value {
    buttons(message).find(|button| button["label"] == label).unwrap()
}

fn tap(message: &Value, label: &str) {
    let button = button(message, label);
    assert_eq!((&button["method"], &button["headers"]), (&json!("POST"), &Value::Null));
    ureq::post(text(&button["url"])).send(text(&button["body"])).unwrap();
}

fn question(world: &World, labels: &[&str]) -> Value {
    let options: Vec<Value> = labels.iter().map(|label| json!({"label": label, "description": ""})).collect();
    let question = json!({"question": "Which?", "header": "Pick", "options": options, "multiSelect": false});
    world.call("AskUserQuestion", json!({"questions": [question]}))
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn a_tap_releases_the_hook_and_the_notification_is_dismissed() {
    let ntfy = Ntfy::added();
    let (hook, id) = ntfy.world.park(&ntfy.world.bash(RESET));
    let message = ntfy.message(0);
    assert_has(&text(&message["title"]), "shop: Discard");
    assert_has(&text(&message["message"]), RESET);
    tap(&message, "Allow");
    assert_eq!(hook.finish().decision(), "allow");
    assert_eq!(ntfy.world.show(&id)["decided_by"], "ntfy");
    assert_eq!(eventually("the dismissal", || ntfy.events("message_clear").pop())["sequence_id"], id);
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn replayed_and_altered_tickets_change_nothing() {
    let ntfy = Ntfy::added();
    let (hook, first) = ntfy.world.park(&ntfy.world.bash(RESET));
    let old = ntfy.message(0);
    tap(&old, "Deny");
    assert_eq!(hook.finish().decision(), "deny");

    let (hook, second) = ntfy.world.park(&ntfy.world.bash(RESET));
    let new = ntfy.message(1);
    tap(&old, "Allow");
    ntfy.post(&text(&button(&old, "Allow")["body"]).replace(&first, &second));
    ntfy.post(&text(&button(&new, "Allow")["body"]).replace("once", "always"));
    ntfy.post(&format!("{second}:allow.once:"));
    tap(&new, "Deny");
    assert_eq!(hook.finish().decision(), "deny");
    assert_eq!(ntfy.world.show(&first)["status"], "denied");
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn a_tap_made_while_no_daemon_runs_is_found_and_nothing_is_sent_twice() {
    let ntfy = Ntfy::added();
    let (hook, id) = ntfy.world.park(&ntfy.world.bash(RESET));
    kill_daemon_after_sending(&ntfy.world, "ntfy", &id);
    signal(hook.pid(), "STOP");
    ntfy.world.ok(&["daemon", "stop"]);
    tap(&ntfy.message(0), "Allow");
    signal(hook.pid(), "CONT");
    assert_eq!(hook.finish().decision(), "allow");
    eventually("the dismissal", || ntfy.events("message_clear").pop());
    assert_eq!(ntfy.events("message").len(), 1);
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn a_server_that_is_down_shows_in_doctor_and_is_caught_up_with() {
    let mut ntfy = Ntfy::added();
    ntfy.stop();
    let (hook, _) = ntfy.world.park(&ntfy.world.bash(RESET));
    let failure = doctor_says(&ntfy.world, "ntfy", "sending failed");
    assert!(failure.contains("cannot be reached") && !failure.contains(&ntfy.setting("topic")), "{failure}");
    ntfy.start();
    let message = ntfy.message(0);
    doctor_says(&ntfy.world, "ntfy", "no failure");

    ntfy.stop();
    doctor_says(&ntfy.world, "ntfy", "listening failed");
    ntfy.start();
    tap(&message, "Allow");
    assert_eq!(hook.finish().decision(), "allow");
    doctor_says(&ntfy.world, "ntfy", "no failure");
    assert_eq!(ntfy.events("message").len(), 1);
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn a_question_that_fits_has_its_options_as_buttons() {
    let ntfy = Ntfy::added();
    let encoded = "=?UTF-8?B?aGk=?=";
    let (hook, _) = ntfy.world.park(&question(&ntfy.world, &["Red, \"dark\"; é", "Blue", encoded]));
    let message = ntfy.message(0);
    assert_eq!(labels(&message), ["Red, \"dark\"; é", "Blue", "= ?UTF-8?B?aGk= ?="]);
    tap(&message, &labels(&message)[2]);
    assert_eq!(hook.finish().output()["updatedInput"]["answers"]["Which?"], encoded);
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn what_does_not_fit_gets_no_button_that_would_allow_it() {
    let ntfy = Ntfy::added();
    let world = &ntfy.world;
    for (index, (call, offered, verb)) in [
        (world.question(), &[][..], "answer"),
        (question(world, &["a", "b", "c", "d"]), &[], "answer"),
        (world.bash(&format!("echo '{}'; {RESET}", "\"\n日".repeat(2000))), &["Deny"], "show"),
    ]
    .into_iter()
    .enumerate()
    {
        let (_hook, id) = world.park(&call);
        let message = ntfy.message(index);
        assert_eq!(labels(&message), offered);
        assert_has(&text(&message["message"]), &format!("holdpoint {verb} {id}"));
        let link = message["actions"].as_array().unwrap().iter().find(|action| action["action"] == "view");
        assert!(text(&link.unwrap()["url"]).ends_with(&format!("/requests/{id}")), "{message}");
    }
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn a_closed_server_takes_the_token_which_no_button_carries() {
    let mut ntfy = Ntfy::new("auth-file: ../auth.db\nauth-default-access: deny-all\n");
    succeed(ntfy.program().args(["user", "add", "--role=admin", "dev"]));
    let made = ntfy.program().args(["token", "add", "dev"]).output().unwrap();
    let made = String::from_utf8([made.stdout, made.stderr].concat()).unwrap();
    let token = made.split_whitespace().find(|word| word.starts_with("tk_")).unwrap();
    ntfy.token = Some(token.to_owned());
    assert_eq!(
        feed(&ntfy.world, &["channel", "add", "ntfy", "--url", &ntfy.url(""), "--token-stdin"], token).0,
        0
    );
    assert_has(&ntfy.world.refused(&["channel", "test", "ntfy"]), "a button carries no token");

    succeed(ntfy.program().args(["access", "everyone", "holdpoint-reply-*", "write-only"]));
    assert_has(&ntfy.world.ok(&["channel", "test", "ntfy"]), "round trip");
    assert_eq!(ntfy.message(0)["title"], "A test from holdpoint");
    let (hook, _) = ntfy.world.park(&ntfy.world.bash(RESET));
    let message = ntfy.message(1);
    assert!(!message.to_string().contains(token));
    tap(&message, "Allow");
    assert_eq!(hook.finish().decision(), "allow");
}

#[test]
#[ignore = "needs ntfy and tmux; tests/run runs it"]
fn a_person_is_walked_through_set_up_and_a_test() {
    let ntfy = Ntfy::new("");
    let terminal = Tmux::run(&ntfy.world, &format!("{BINARY} channel add ntfy"));
    terminal.see("ntfy server");
    terminal.press(&[&ntfy.url(""), "Enter"]);
    assert_has(&terminal.see("[exit 0]"), "█▀▀▀▀▀█");
    assert_eq!(ntfy.setting("server") + "/", ntfy.url(""));
    succeed(terminal.command().args([
        "respawn-pane",
        "-k",
        &format!("{BINARY} channel test ntfy; read -r _"),
    ]));
    tap(&ntfy.message(0), "Deny");
    terminal.see("Your answer arrived: denied. The round trip took");
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn lost_work_is_sent_when_the_server_is_back_unless_it_has_been_undone() {
    let mut ntfy = Ntfy::added();
    ntfy.stop();
    let undone = ntfy.world.accident("rm notes/todo.md");
    doctor_says(&ntfy.world, "ntfy", "cannot be reached");
    ntfy.world.ok(&["undo", &undone]);
    let standing = ntfy.world.accident("rm notes/ideas.md");
    ntfy.start();
    let message = ntfy.message(0);
    assert_eq!(message["title"], "shop: Work was lost");
    assert_has(&text(&message["message"]), &format!("notes/ideas.md. `holdpoint undo {standing}`"));
    assert_has(&text(&message["message"]), &format!("/timeline/{standing}"));

    let _held = ntfy.world.park(&ntfy.world.bash(RESET));
    assert_has(&text(&ntfy.message(1)["message"]), RESET);
}
