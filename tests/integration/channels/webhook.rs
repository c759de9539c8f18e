//! The webhook, against a receiver that verifies as Standard Webhooks specifies.

use std::io::Read;
use std::net::TcpListener;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, Mac};
use serde_json::{Value, json};

use super::http_server::{self, Call};
use super::{assert_has_context, call_with_context, doctor_says, outbox};
use crate::common::*;

struct Receiver {
    key: Vec<u8>,
    status: Arc<AtomicU16>,
    /// Each with the status that it got.
    calls: Arc<Mutex<Vec<(u16, Call)>>>,
}

impl Receiver {
    fn add(world: &World) -> Self {
        let (status, calls) = (Arc::new(AtomicU16::new(200)), Arc::<Mutex<Vec<_>>>::default());
        let (given, kept) = (status.clone(), calls.clone());
        let url = http_server::serve(move |call| {
            let status = given.load(Ordering::SeqCst);
            kept.lock().unwrap().push((status, call));
            (status, json!({}))
        });
        let said = world.ok(&["channel", "add", "webhook", "--url", &format!("{url}/in")]);
        let secret = said.split_whitespace().find_map(|word| word.strip_prefix("whsec_")).unwrap();
        Self { key: BASE64_STANDARD.decode(secret).unwrap(), status, calls }
    }

    /// Waits for this many calls that got `status`, and verifies them.
    fn calls(&self, status: u16, count: usize) -> Vec<Call> {
        let calls = eventually(&format!("{count} calls"), || {
            let calls = self.calls.lock().unwrap();
            let calls = calls.iter().filter(|(got, _)| *got == status).map(|(_, call)| call.clone());
            Some(calls.collect::<Vec<_>>()).filter(|calls| calls.len() >= count)
        });
        for Call { headers, body, .. } in &calls {
            let signed = format!("{}.{}.{body}", headers["webhook-id"], headers["webhook-timestamp"]);
            let signature = BASE64_STANDARD.decode(headers["webhook-signature"].strip_prefix("v1,").unwrap());
            let mac = Hmac::<sha2::Sha256>::new_from_slice(&self.key).unwrap();
            mac.chain_update(signed).verify_slice(&signature.unwrap()).unwrap();
        }
        calls
    }
}

fn types(calls: &[Call]) -> Vec<Value> {
    calls.iter().map(|call| call.json()["type"].take()).collect()
}

#[test]
fn events_come_signed_in_order_and_masked() {
    let world = World::new();
    let receiver = Receiver::add(&world);
    let (_hook, id) = world.park(&world.bash(&format!("API_TOKEN=Xk29fjq0Lw8 {RISKY}")));
    let created = receiver.calls(200, 1)[0].json();
    assert_eq!(created["data"]["command"], format!("API_TOKEN=[masked] {RISKY}"));
    world.ok(&["deny", &id, "--reason", "no"]);
    let calls = receiver.calls(200, 2);
    assert_eq!(types(&calls), ["request.created", "request.closed"]);
    assert_eq!(calls[1].json()["data"]["decision"]["reason"], "no");
    assert!(calls.iter().all(|call| !call.body.contains("Xk29")), "{calls:?}");
}

#[test]
fn an_event_has_the_request_in_words_beside_every_field_of_show() {
    let world = World::new();
    let receiver = Receiver::add(&world);
    let (_hook, id) = world.park(&call_with_context(&world));
    let call = receiver.calls(200, 1).remove(0);
    assert!(!call.body.contains("Xk29"), "{call:?}");
    let data = call.json()["data"].take();
    assert_has_context(&data["view"].to_string());
    let shown = world.show(&id);
    let missing = shown.as_object().unwrap().keys().filter(|key| data.get(key).is_none());
    assert_eq!(missing.collect::<Vec<_>>(), ["lost_lines"]);
}

#[test]
fn a_failed_event_is_retried_under_its_id_even_by_a_later_daemon() {
    let world = World::new();
    let receiver = Receiver::add(&world);
    receiver.status.store(503, Ordering::SeqCst);
    let (hook, id) = world.park(&world.bash(RISKY));
    let failed = receiver.calls(503, 2);
    doctor_says(&world, "webhook", "answered 503");
    world.ok(&["approve", &id]);
    assert_eq!(hook.finish().decision(), "allow");
    world.ok(&["daemon", "stop"]);

    receiver.status.store(200, Ordering::SeqCst);
    world.show(&id);
    let calls = receiver.calls(200, 2);
    assert_eq!(types(&calls[..2]), ["request.created", "request.closed"]);
    let ids = [&failed[0], &failed[1], &calls[0], &calls[1]].map(|call| &call.headers["webhook-id"]);
    assert!(ids[0] == ids[1] && ids[1] == ids[2] && ids[2] != ids[3], "{ids:?}");
    doctor_says(&world, "webhook", "no failure");
}

#[test]
fn a_new_webhook_is_not_sent_the_past() {
    let world = World::new();
    let (_hook, id) = world.park(&world.bash(RISKY));
    let receiver = Receiver::add(&world);
    world.ok(&["deny", &id]);
    assert_eq!(types(&receiver.calls(200, 1)), ["request.closed"]);
}

#[test]
fn a_test_is_a_signed_event_and_only_2xx_is_success() {
    let world = World::new();
    let receiver = Receiver::add(&world);
    assert_has(&world.ok(&["channel", "test", "webhook"]), "round trip");
    assert_eq!(types(&receiver.calls(200, 1)), ["channel.test"]);
    receiver.status.store(302, Ordering::SeqCst);
    assert_has(&world.refused(&["channel", "test", "webhook"]), "redirects are not followed");
}

#[test]
fn a_webhook_is_nobody_for_a_subagent_to_wait_for() {
    let world = World::new();
    Receiver::add(&world);
    let call = with(&world.bash(RISKY), json!({"agent_id": "a1", "agent_type": "general-purpose"}));
    assert_eq!(world.hook_at_terminal(&call).finish().decision(), "ask");
}

#[test]
fn lost_work_is_an_event_that_starts_the_daemon_and_is_masked_retried_and_sent_once() {
    let world = World::new();
    world.write(".env", "API_TOKEN=Xk29fjq0Lw8\n");
    world.write("notes/Xk29fjq0Lw8.md", "a name that gives a secret away\n");
    let receiver = Receiver::add(&world);
    receiver.status.store(503, Ordering::SeqCst);
    let id = world.accident("rm -r notes");
    let failed = receiver.calls(503, 2);
    world.ok(&["daemon", "stop"]);

    receiver.status.store(200, Ordering::SeqCst);
    let (_hook, request) = world.park(&world.bash(RISKY));
    receiver.calls(200, 2);
    world.ok(&["deny", &request]);
    let calls = receiver.calls(200, 3);
    assert_eq!(types(&calls), ["loss.noticed", "request.created", "request.closed"]);
    assert_eq!(calls[0].headers["webhook-id"], failed[0].headers["webhook-id"]);
    let data = calls[0].json()["data"].take();
    assert_eq!(data["undo"], format!("holdpoint undo {id}"));
    assert_eq!(data["lost"], json!(["notes/[masked].md", "notes/ideas.md", "notes/todo.md"]));
    // Nor do the lines that the request would lose leave the machine.
    assert_has(&world.ok(&["show", &request]), "an afternoon of work");
    assert!(
        calls.iter().all(|call| !call.body.contains("Xk29") && !call.body.contains("afternoon")),
        "{calls:?}"
    );
}

#[test]
fn a_notice_that_an_earlier_release_left_unsent_is_sent() {
    let world = World::new();
    let receiver = Receiver::add(&world);
    world.ok(&["inbox", "--print"]);
    world.ok(&["daemon", "stop"]);
    let stored: Value = serde_json::from_str(&world.read(test_file("fixtures/v2/outbox.json"))).unwrap();
    // The set-up's digest has the receiver's port in it.
    let moved = with(&stored, json!({"setup": outbox(&world, "webhook")["setup"]}));
    world.write(world.state.join("channels/webhook/outbox.json"), moved.to_string());
    world.ok(&["inbox", "--print"]);
    let mut notice = stored["losses"][0].clone();
    notice["machine"] = Value::Null;
    assert_eq!(receiver.calls(200, 1)[0].json()["data"], notice);
}

#[test]
fn a_receiver_that_is_gone_gets_nothing_more_until_a_test_succeeds() {
    let world = World::new();
    let receiver = Receiver::add(&world);
    receiver.status.store(410, Ordering::SeqCst);
    let (_hook, id) = world.park(&world.bash(RISKY));
    doctor_says(&world, "webhook", "paused until a test succeeds");
    world.ok(&["deny", &id]);
    world.ok(&["daemon", "stop"]);
    let (_hook, id) = world.park(&world.bash(RISKY));
    eventually("the events to be skipped", || (outbox(&world, "webhook")["seq"] == 3).then_some(()));
    assert_eq!(receiver.calls(410, 1).len(), 1);

    receiver.status.store(200, Ordering::SeqCst);
    world.ok(&["channel", "test", "webhook"]);
    world.ok(&["deny", &id]);
    assert_eq!(types(&receiver.calls(200, 2)), ["channel.test", "request.closed"]);
}

/// The receiver's name is reserved and never resolves, and only the proxies here are told of it.
#[test]
fn an_http_proxy_wins_over_a_socks_one_which_is_used_otherwise() {
    let world = World::new();
    world.ok(&["channel", "add", "webhook", "--url", "http://receiver.invalid/in"]);
    let [http, socks] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let url = |scheme: &str, proxy: &TcpListener| format!("{scheme}://{}", proxy.local_addr().unwrap());
    for (http_proxy, expected, greeting) in
        [(url("http", &http), &http, &b"CONNECT receiver.invalid:80"[..]), (String::new(), &socks, &[5])]
    {
        let mut test = world.command(&["channel", "test", "webhook"]);
        test.env("all_proxy", url("socks5h", &socks)).env("http_proxy", http_proxy);
        let test = thread::spawn(move || fail(&mut test));
        expected.set_nonblocking(true).unwrap();
        let (mut stream, _) = eventually("a connection to the proxy", || expected.accept().ok());
        let mut received = vec![0; greeting.len()];
        stream.set_nonblocking(false).and_then(|()| stream.read_exact(&mut received)).unwrap();
        assert_eq!(received, greeting);
        drop(stream);
        assert_has(&test.join().unwrap(), "cannot be reached");
    }
}

#[test]
fn an_agents_notice_is_an_event_for_which_the_daemon_starts_and_stays() {
    let world = World::with_config("idle = '1s'\n[channels]\ndelay = '3s'\n");
    let receiver = Receiver::add(&world);
    super::agents::turn(&world, "short", "Done.");
    assert_eq!(world.daemon_pid(), None);
    super::agents::turn(&world, "one", "Which database?");
    let event = receiver.calls(200, 1)[0].json();
    let data = &event["data"];
    assert_eq!([&event["type"], &data["session"]], ["agent.noticed", "one"]);
    assert_eq!([&data["notice"]["reason"], &data["last_message"]], ["question", "Which database?"]);
    eventually("the daemon's exit", || world.daemon_pid().filter(|pid| !is_alive(*pid)));
    assert_eq!(receiver.calls(200, 1).len(), 1);
}
