//! ntfy, against its real server. The tests play the phone: they read the topic, and make a button's request.

use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{
    assert_has_context, call_with_context, doctor_says, feed, kill_daemon_after_sending, mirror_plan, outbox,
};
use crate::common::tmux::Tmux;
use crate::common::*;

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

    /// Taps each button in turn, on the newest message as soon as it has that button.
    fn tap_through(&self, sequence: &[&str]) {
        let mut tapped = Value::Null;
        for label in sequence {
            let is_next = |newest: &Value| *newest != tapped && labels(newest).iter().any(|it| it == label);
            tapped = eventually(label, || self.events("message").pop().filter(is_next));
            tap(&tapped, label);
        }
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

/// The size of what ntfy.sh would send to Firebase for a message, built field by field as the server does.
fn firebase_size(message: &Value) -> usize {
    let as_go_writes = |value: &Value| {
        value.to_string().replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026")
    };
    let (title, body) = (&message["title"], text(&message["message"]));
    let data = json!({
        "id": message["id"], "time": message["time"].to_string(), "event": "message", "topic": message["topic"],
        "sequence_id": message["sequence_id"], "priority": "4", "tags": "", "click": "", "icon": "",
        "title": title, "message": body, "content_type": "", "encoding": "",
        "actions": as_go_writes(&message["actions"]),
    });
    let mut payload = data.clone();
    let alert = json!({"title": title, "body": body[..body.floor_char_boundary(100)]});
    payload["aps"] = json!({"alert": alert, "mutable-content": 1});
    let apns = json!({"headers": {"apns-push-type": "alert", "apns-priority": "10"}, "payload": payload});
    as_go_writes(
        &json!({"topic": message["topic"], "data": data, "android": {"priority": "high"}, "apns": apns}),
    )
    .len()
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
    let (hook, id) = ntfy.world.park(&ntfy.world.bash(RISKY));
    let message = ntfy.message(0);
    assert_has(&text(&message["title"]), "shop (main): Discard");
    assert_has(&text(&message["message"]), RISKY);
    tap(&message, "Approve");
    assert_eq!(hook.finish().decision(), "allow");
    assert_eq!(ntfy.world.show(&id)["decided_by"], "ntfy");
    assert_eq!(eventually("the dismissal", || ntfy.events("message_clear").pop())["sequence_id"], id);
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn replayed_and_altered_tokens_change_nothing() {
    let ntfy = Ntfy::added();
    let (hook, first) = ntfy.world.park(&ntfy.world.bash(RISKY));
    let old = ntfy.message(0);
    tap(&old, "Deny");
    assert_eq!(hook.finish().decision(), "deny");

    let (hook, second) = ntfy.world.park(&ntfy.world.bash(RISKY));
    let new = ntfy.message(1);
    tap(&old, "Approve");
    ntfy.post(&text(&button(&old, "Approve")["body"]).replace(&first, &second));
    ntfy.post(&text(&button(&new, "Approve")["body"]).replace("once", "always"));
    ntfy.post(&format!("{second}:allow.once:"));
    tap(&new, "Deny");
    assert_eq!(hook.finish().decision(), "deny");
    assert_eq!(ntfy.world.show(&first)["status"], "denied");
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn a_tap_made_while_no_daemon_runs_is_found_and_nothing_is_sent_twice() {
    let ntfy = Ntfy::added();
    let (hook, id) = ntfy.world.park(&ntfy.world.bash(RISKY));
    kill_daemon_after_sending(&ntfy.world, "ntfy", &id);
    signal(hook.pid(), "STOP");
    ntfy.world.ok(&["daemon", "stop"]);
    tap(&ntfy.message(0), "Approve");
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
    let (hook, _) = ntfy.world.park(&ntfy.world.bash(RISKY));
    let failure = doctor_says(&ntfy.world, "ntfy", "sending failed");
    assert!(failure.contains("cannot be reached") && !failure.contains(&ntfy.setting("topic")), "{failure}");
    ntfy.start();
    let message = ntfy.message(0);
    doctor_says(&ntfy.world, "ntfy", "no failure");

    ntfy.stop();
    doctor_says(&ntfy.world, "ntfy", "listening failed");
    ntfy.start();
    tap(&message, "Approve");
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
    assert_eq!(labels(&message), ["1. Red, \"dark\"; é", "2. Blue", "3. = ?UTF-8?B?aGk= ?="]);
    tap(&message, &labels(&message)[2]);
    assert_eq!(hook.finish().output()["updatedInput"]["answers"]["Which?"], encoded);
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn what_does_not_fit_gets_no_button_that_would_allow_it() {
    let ntfy = Ntfy::added();
    let world = &ntfy.world;
    for (index, (call, offered, verb)) in [
        (question(world, &[&"a".repeat(1000), "b"]), &[][..], "answer"),
        (world.bash(&format!("echo {}; {RISKY}", "a".repeat(1000))), &["Deny"], "show"),
        (world.bash(&format!("echo '{}'; {RISKY}", "\"\n日".repeat(2000))), &["Deny"], "show"),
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
fn every_message_reaches_a_phone_whole_and_only_a_whole_command_can_be_approved() {
    let ntfy = Ntfy::added();
    let mut approvable = Vec::new();
    let fillers =
        ["a", "&", "日", "\"\n"].into_iter().flat_map(|filler| [20, 150, 500, 900].map(|n| filler.repeat(n)));
    for (index, filler) in fillers.enumerate() {
        let command = format!("echo '{filler}'; {RISKY}");
        let call = ntfy.world.call("Bash", json!({"command": command, "description": filler}));
        let (hook, id) = ntfy.world.park(&call);
        let message = ntfy.message(index);
        assert!(firebase_size(&message) <= 4000, "{} bytes: {message}", firebase_size(&message));
        if labels(&message).contains(&"Approve".to_owned()) {
            assert_has(&text(&message["message"]).replace("\n│ ", "\n"), &command);
            approvable.push(filler);
        }
        ntfy.world.ok(&["deny", &id]);
        hook.finish();
    }
    assert!(
        approvable.contains(&"a".repeat(500)) && !approvable.contains(&"&".repeat(150)),
        "{approvable:?}"
    );
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn a_message_has_the_requests_context() {
    let ntfy = Ntfy::added();
    let _hook = ntfy.world.park(&call_with_context(&ntfy.world));
    let message = ntfy.message(0);
    assert_has_context(&format!("{}\n{}", text(&message["title"]), text(&message["message"])));
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn four_options_with_long_descriptions_are_shortened_and_paged() {
    let ntfy = Ntfy::added();
    let mut call = question(&ntfy.world, &["a", "b", "c", "d"]);
    for option in call["tool_input"]["questions"][0]["options"].as_array_mut().unwrap() {
        option["description"] = json!("Some reasons. ".repeat(30));
    }
    let (hook, id) = ntfy.world.park(&call);
    assert_eq!(labels(&ntfy.message(0)), ["1. a", "2. b", "More…"]);
    assert_has(&text(&ntfy.message(0)["message"]), "4. d: Some reasons.");
    ntfy.tap_through(&["More…", "4. d"]);
    assert_eq!(hook.finish().output()["updatedInput"]["answers"]["Which?"], "d");
    assert!(ntfy.events("message").iter().all(|it| it["sequence_id"] == id && firebase_size(it) <= 4000));
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn a_question_set_is_answered_in_full_and_a_restart_replays_no_tap() {
    let ntfy = Ntfy::added();
    let (hook, id) = ntfy.world.park(&ntfy.world.question());
    ntfy.tap_through(&["2. SQLite", "☐ 1. Lint, strict", "☐ 2. Tests", "☑ 2. Tests", "More…"]);
    let is_shown = || outbox(&ntfy.world, "ntfy")["posts"][&id]["shown"]["sheet"]["page"] == 1;
    eventually("the second page", || is_shown().then_some(()));
    kill_daemon_after_sending(&ntfy.world, "ntfy", &id);
    ntfy.tap_through(&["☐ 3. Docs", "Send"]);
    assert_eq!(hook.finish().decision(), "allow");
    let answers = &ntfy.world.show(&id)["decision"]["answers"];
    assert_eq!(
        [&answers[0]["labels"], &answers[1]["labels"]],
        [&json!(["SQLite"]), &json!(["Lint, strict", "Docs"])]
    );
    assert_eq!(ntfy.events("message").len(), 7);
    assert_has(&text(&ntfy.message(1)["title"]), &text(&answers[1]["question"]));
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn a_plan_names_its_default_mode_and_offers_the_others() {
    let ntfy = Ntfy::added();
    let (hook, id) = mirror_plan(&ntfy.world);
    let modes = ntfy.world.show(&id)["modes"].take();
    assert_has(&text(&ntfy.message(0)["message"]), &format!("continues with: {}.", text(&modes[0]["label"])));
    let other = format!("Approve: {}", text(&modes[1]["label"]));
    let sequence = ["More…", &other];
    ntfy.tap_through(if modes.as_array().unwrap().len() > 2 { &sequence } else { &sequence[1..] });
    assert_eq!(hook.finish().decision(), "allow");
    assert_eq!(ntfy.world.show(&id)["decision"]["mode"], modes[1]["mode"]);
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn an_expired_request_says_so_and_each_late_tap_is_answered_once() {
    let ntfy = Ntfy::added();
    let world = &ntfy.world;
    let (hook, id) =
        world.parked(|| world.hook_with(&[], &[HEADLESS, ("HOLDPOINT_WINDOW", "5")], &world.bash(RISKY)));
    let asked = ntfy.message(0);
    hook.finish();
    let expired = ntfy.message(1);
    assert_has(&text(&expired["message"]), "Expired\nNobody decided in time");
    assert!(expired["sequence_id"] == id && labels(&expired).is_empty(), "{expired}");

    ntfy.post("junk");
    ntfy.post(&format!("{id}:deny:forged"));
    tap(&asked, "Approve");
    assert_eq!(ntfy.message(2)["message"], "This changed nothing: the request is already expired.");
    assert_eq!(ntfy.message(2)["title"], asked["title"]);

    world.ok(&["daemon", "stop"]);
    let (hook, _) = world.park(&world.bash("rm -r notes"));
    tap(&ntfy.message(3), "Deny");
    assert_eq!(hook.finish().decision(), "deny");
    assert_eq!(ntfy.events("message").len(), 4);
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
    let (hook, _) = ntfy.world.park(&ntfy.world.bash(RISKY));
    let message = ntfy.message(1);
    assert!(!message.to_string().contains(token));
    tap(&message, "Approve");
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

    let _held = ntfy.world.park(&ntfy.world.bash(RISKY));
    assert_has(&text(&ntfy.message(1)["message"]), RISKY);
}

#[test]
#[ignore = "needs ntfy; tests/run runs it"]
fn a_wrong_answer_to_a_form_is_told_why_and_can_be_given_again() {
    let ntfy = Ntfy::added();
    let checks = json!({"type": "array", "items": {"enum": ["a", "b"]}, "minItems": 2});
    let (hook, _) = super::agents::form(&ntfy.world, &json!({"checks": checks}));
    ntfy.tap_through(&["☐ 1. a", "Send"]);
    assert_has(&text(&ntfy.message(2)["message"]), "at least 2");
    tap(&ntfy.message(1), "☐ 2. b");
    ntfy.tap_through(&["Send"]);
    assert_eq!(hook.finish().output()["content"], json!({"checks": ["a", "b"]}));
}
