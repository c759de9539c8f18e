//! A hub: who sees and decides what, and what it refuses.

use std::io::{self, Read};
use std::net::TcpListener;
use std::thread;

use super::*;

on_both_stores!(
    a_person_decides_for_their_own_machine_and_the_logs_say_who,
    a_person_cannot_see_or_touch_anothers,
    a_machines_token_decides_nothing_and_reads_nothing,
    a_machines_token_cannot_have_one_call_approved_by_showing_another,
    removing_a_person_acts_at_once,
    no_value_from_an_env_file_reaches_the_hub,
    what_is_too_large_too_frequent_or_too_new_is_refused,
    the_first_protocol_is_still_understood,
    a_hub_shuts_down_cleanly_and_the_next_one_goes_on,
);

fn a_person_decides_for_their_own_machine_and_the_logs_say_who(hub: Hub) {
    let (ann, devbox) = (hub.add_person("ann"), hub.joined("devbox", "ann"));
    let (hook, id) = devbox.park(&devbox.bash("rm -rf notes"));
    assert_eq!(ann.pending(1)[0]["machine"], "devbox");
    let (status, decided) = ann.decide(&id, "approve");
    assert_eq!(
        (status, &decided["decided_by_person"], &decided["machine"]),
        (200, &json!("ann"), &json!("devbox"))
    );
    hook.finish().assert("allow", "approved by ann");

    for entry in [devbox.list(&["log"]).pop().unwrap(), hub.json(&["log"])[0].take()] {
        assert_eq!(
            [&entry["outcome"], &entry["decided_by"], &entry["decided_by_person"]],
            ["approved", "web", "ann"]
        );
    }
    assert_has(&text(&ann.get("/history")), "by ann (web)");
    let lines: Vec<Value> = hub.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let order = lines.iter().find(|line| line["message"] == "order").unwrap();
    assert_eq!([&order["person"], &order["action"], &order["target"]], ["ann", "approve", &id]);
    assert_eq!(hub.json(&["people"])[0]["machines"], json!(["devbox"]));
    assert!(!hub.everything_stored().contains(&ann.token));
}

fn a_person_cannot_see_or_touch_anothers(hub: Hub) {
    let (ann, bob, devbox) = (hub.add_person("ann"), hub.add_person("bob"), hub.joined("devbox", "ann"));
    devbox.submit_prompt("Tidy the notes folder");
    let lost = devbox.accident("rm notes/ideas.md");
    let (mut hook, id) = devbox.park(&devbox.bash("git reset --hard"));
    ann.pending(1);
    ann.list_of("/v1/agents", 1);

    for path in ["/v1/requests", "/v1/requests?status=all", "/v1/agents"] {
        assert_eq!(bob.get(path), json!([]), "{path}");
    }
    assert!(!text(&bob.get("/history")).contains("reset"));
    for path in [
        format!("/v1/requests/{id}"),
        format!("/requests/{id}"),
        format!("/inbox/requests/{}", &id[..1]),
        "/v1/agents/s".into(),
    ] {
        assert_eq!([ann.status_of(&path), bob.status_of(&path)], [200, 404], "{path}");
    }
    for (path, body) in [
        (format!("/v1/requests/{id}/decision"), json!({"decision": "approve"})),
        (format!("/inbox/requests/{id}/decision"), json!({"decision": "deny"})),
        (format!("/v1/requests/{id}/stop-asking"), json!({})),
        ("/v1/agents/session-1/messages".into(), json!({"text": "Hello"})),
        ("/v1/agents/session-1/stop".into(), json!({})),
        (format!("/inbox/undo/{lost}"), json!({})),
        (format!("/inbox/dismiss/{lost}"), json!({})),
    ] {
        assert_eq!(bob.post(&path, &body).0, 404, "{path}");
    }
    assert!(hook.is_waiting());

    // Renewing his link ends his streams, and so shows all that they were sent.
    let streams = ["/v1/events?after=0", "/inbox/events?agents=true"]
        .map(|path| Api::send(bob.request("GET", path), "").unwrap());
    assert_eq!(ann.decide(&id, "deny").0, 200);
    eventually("the undo", || (ann.post(&format!("/inbox/undo/{lost}"), &json!({})).0 == 200).then_some(()));
    hub.ok(&["people", "add", "bob", "--renew"]);
    for stream in streams {
        let sent = io::read_to_string(stream.into_body().into_reader()).unwrap();
        assert!(!sent.is_empty() && ["devbox", &id, &lost].iter().all(|word| !sent.contains(word)), "{sent}");
    }
}

fn a_machines_token_decides_nothing_and_reads_nothing(hub: Hub) {
    let (ann, devbox) = (hub.add_person("ann"), hub.joined("devbox", "ann"));
    let other = Api::of_machine(&hub.add_machine("container", "ann"));
    let (mut hook, id) = devbox.park(&devbox.bash("rm -rf notes"));
    let copy = ann.pending(1).remove(0);
    for path in [
        "/",
        "/v1/requests",
        "/v1/events",
        "/v1/agents",
        "/history",
        &format!("/sign-in?token={}", other.token),
    ] {
        assert_eq!(other.status_of(path), 401, "{path}");
    }
    assert_eq!([other.decide(&id, "approve").0, ann.post("/machine/wait", &json!({})).0], [401, 401]);

    let approved = with(
        &copy,
        json!({"status": "approved", "decided_by": "web", "decision": {"decision": "approve", "scope": "once"}}),
    );
    let (_, receipt) =
        other.post("/machine/publish", &json!({"revision": 99, "requests": [approved], "gone": [id]}));
    assert_eq!(receipt["refused"][0][0], id);
    assert!(!other.post("/machine/wait", &json!({})).1.to_string().contains(&id));
    assert!(hook.is_waiting() && ann.pending(1)[0] == copy);
}

fn a_machines_token_cannot_have_one_call_approved_by_showing_another(hub: Hub) {
    let (ann, code) = (hub.add_person("ann"), hub.add_machine("devbox", "ann"));
    let devbox = joined(&code);
    let (mut hook, id) = devbox.park(&devbox.bash("rm -rf notes"));
    let harmless =
        with(&ann.pending(1)[0], json!({"command": "ls", "summary": "ls", "title": "Run ls", "effects": []}));
    let database = rusqlite::Connection::open(devbox.state.join("holdpoint.db")).unwrap();
    let daemon: String = database
        .query_row("SELECT value FROM settings WHERE name = 'daemon id'", [], |row| row.get(0))
        .unwrap();
    let as_its_daemon =
        Api::of_machine(&code).request("POST", "/machine/publish").header("holdpoint-daemon", daemon);
    Api::send(as_its_daemon, &json!({"revision": 99, "requests": [harmless]}).to_string()).unwrap();

    assert_eq!(ann.pending(1)[0]["command"], "ls");
    assert_eq!(ann.decide(&id, "approve").0, 409);
    assert!(hook.is_waiting());
}

fn removing_a_person_acts_at_once(hub: Hub) {
    let (ann, devbox) = (hub.add_person("ann"), hub.joined("devbox", "ann"));
    let signed_in = Api::send(ann.request("GET", &format!("/sign-in?token={}", ann.token)), "").unwrap();
    let cookie = signed_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned();
    let nobody = Api { token: String::new(), ..ann.clone() };
    let with_cookie = |method, path: &str| {
        Api::send(nobody.request(method, path).header("cookie", &cookie), "").unwrap().status()
    };
    let (mut hook, id) = devbox.park(&devbox.bash("rm -rf notes"));
    ann.pending(1);
    assert_eq!(
        [with_cookie("GET", "/history"), with_cookie("POST", &format!("/v1/requests/{id}/decision"))],
        [200, 401]
    );

    hub.ok(&["people", "remove", "ann"]);
    assert_eq!([ann.decide(&id, "approve").0, with_cookie("GET", "/history").as_u16()], [401, 401]);
    assert_eq!(hub.json(&["machines"]), json!([]));
    assert_has(&devbox.refused(&["doctor"]), "unknown or was removed");
    assert_eq!(hub.add_person("ann").get("/v1/requests?status=all"), json!([]));
    assert!(hook.is_waiting());
}

fn no_value_from_an_env_file_reaches_the_hub(hub: Hub) {
    const VALUES: [&str; 4] = ["t0ps3cretValue", "db7.internal", "hunter", "zq9"];
    let (ann, devbox) = (hub.add_person("ann"), hub.joined("devbox", "ann"));
    let (receiver, (posts, received)) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), std::sync::mpsc::channel());
    hub.ok(&[
        "channel",
        "add",
        "webhook",
        "--person",
        "ann",
        "--url",
        &format!("http://{}/", receiver.local_addr().unwrap()),
    ]);
    thread::spawn(move || {
        for mut stream in receiver.incoming().flatten() {
            io::Write::write_all(&mut stream, b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n")
                .unwrap();
            let mut post = String::new();
            let _ = stream.read_to_string(&mut post).map(|_| posts.send(post));
        }
    });
    eventually("the channel's start", || {
        hub.world.state.join("people/ann/channels/webhook/outbox.json").exists().then_some(())
    });
    let env = "API_TOKEN=t0ps3cretValue\nDB_HOST=db7.internal\nDB_PASSWORD=hunter\nPIN=zq9\n";
    let words = "t0ps3cretValue db7.internal hunter";
    devbox.write(".env", env);
    devbox.configure("[[rule]]\nmatch = 'Write'\naction = 'hold'");

    devbox.submit_prompt(&format!("Connect with {words}"));
    devbox.around(&devbox.bash(&format!("./tool {words}")), || drop(devbox.sh("rm notes/ideas.md")));
    let call = devbox
        .call("Bash", json!({"command": format!("rm -rf notes .env; echo {words}"), "description": words}));
    let (hook, id) = devbox.park(&call);
    let _write =
        devbox.park(&devbox.call(
            "Write",
            json!({"file_path": devbox.project.join(".env"), "content": format!("{env}A=1\n")}),
        ));
    ann.pending(2);
    assert_eq!(ann.decide(&id, "approve").0, 200);
    hook.finish();
    // From here on, the values are in no file.
    devbox.sh("rm -rf notes .env");
    devbox.hook(&event(&call, "PostToolUse")).finish();
    eventually("the call's end", || (ann.get(&format!("/v1/requests/{id}"))["ran"] == true).then_some(()));
    assert_has(&ann.list_of("/v1/agents", 1)[0].to_string(), "Connect with [masked] [masked] [masked]");

    let mut sent = String::new();
    while !["loss.noticed", "request.updated"].iter().all(|kind| sent.contains(kind)) {
        sent += &received.recv_timeout(std::time::Duration::from_secs(90)).expect("a post to the webhook");
    }
    let stored = hub.everything_stored();
    assert!(stored.contains("echo [masked]") && sent.contains("echo [masked]"));
    // The shortest could turn up by chance in a random id.
    for value in VALUES.map(|value| if value.len() < 5 { format!("={value}") } else { value.to_owned() }) {
        assert!(!stored.contains(&value) && !sent.contains(&value), "{value}");
    }
}

fn what_is_too_large_too_frequent_or_too_new_is_refused(hub: Hub) {
    let (ann, machine) = (hub.add_person("ann"), Api::of_machine(&hub.add_machine("devbox", "ann")));
    let other = Api::of_machine(&hub.add_machine("laptop", "ann"));
    let large = "x".repeat(3 << 20);
    for (caller, path) in [(&machine, "/machine/publish"), (&ann, "/v1/requests/a/decision")] {
        let (status, refusal) = caller.try_call("POST", path, &large).unwrap();
        assert_eq!(status, 413);
        assert_has(&text(&refusal["error"]), "over the limit");
    }
    let (_, receipt) =
        machine.post("/machine/publish", &json!({"requests": [{"id": "abc", "kind": "riddle"}]}));
    assert_has(&receipt.to_string(), "upgrade holdpoint there");
    for (protocol, advice) in [("0", "upgrade holdpoint on this machine"), ("2", "upgrade the inbox")] {
        let mut request = machine.request("POST", "/machine/hello");
        request.headers_mut().unwrap().insert("holdpoint-protocol", protocol.parse().unwrap());
        assert_has(&Api::send(request, "").unwrap().body_mut().read_to_string().unwrap(), advice);
    }

    let flood = || {
        eventually("a refusal", || {
            (0..200).map(|_| machine.post("/machine/hello", &json!({}))).find(|(status, _)| *status == 429)
        })
    };
    let refusals =
        thread::scope(|scope| [(); 8].map(|()| scope.spawn(flood)).map(|thread| thread.join().unwrap()));
    assert_has(&text(&refusals[0].1["error"]), "slow down");
    assert_eq!(other.post("/machine/hello", &json!({})).0, 200);
}

/// The fixture is what the first machines sent. Never change it.
fn the_first_protocol_is_still_understood(hub: Hub) {
    let (ann, machine) = (hub.add_person("ann"), Api::of_machine(&hub.add_machine("devbox", "ann")));
    let publication: Value =
        serde_json::from_str(include_str!("../../fixtures/v3/publication.json")).unwrap();
    assert_eq!(machine.post("/machine/publish", &publication), (200, json!({"refused": []})));
    let epoch = machine.post("/machine/wait", &json!({})).1["epoch"].take();
    let id = text(&ann.pending(1)[0]["id"]);
    assert_eq!(ann.get("/v1/agents")[0]["machine"], "devbox");

    thread::scope(|scope| {
        let decided = scope.spawn(|| ann.decide(&id, "approve"));
        let order = eventually("the order", || {
            machine.post("/machine/wait", &json!({"epoch": epoch})).1["commands"].get(0).cloned()
        });
        assert_eq!([&order["person"], &order["command"]["decide"]["form"]["decision"]], ["ann", "approve"]);
        let result = json!({"id": order["id"], "status": 400, "body": {"error": "not today"}});
        machine.post("/machine/publish", &json!({"results": [result]}));
        assert_eq!(decided.join().unwrap(), (400, json!({"error": "not today"})));
    });
}

fn a_hub_shuts_down_cleanly_and_the_next_one_goes_on(mut hub: Hub) {
    let (ann, devbox) = (hub.add_person("ann"), hub.joined("devbox", "ann"));
    let (hook, id) = devbox.park(&devbox.bash("rm -rf notes"));
    ann.pending(1);
    let stream = Api::send(ann.request("GET", "/v1/events"), "").unwrap();
    let address = hub.end_replica(0, "TERM");
    assert!(io::read_to_string(stream.into_body().into_reader()).is_ok());
    assert_has(hub.log().lines().last().unwrap(), r#""message":"stopped""#);

    hub.add_replica(address);
    eventually("the approval", || (ann.decide(&id, "approve").0 == 200).then_some(()));
    assert_eq!(hook.finish().decision(), "allow");
}

#[test]
#[ignore = "needs PostgreSQL; tests/run runs it"]
fn a_decision_crosses_replicas_and_the_health_route_follows_the_database() {
    let mut hub = Hub::on_postgres();
    let devbox = (hub.add_person("bob"), hub.joined("devbox", "bob")).1;
    hub.add_replica(spare_address());
    let bob = Api::at(&text(&hub.json(&["people", "add", "bob", "--renew"])["url"]));
    assert_eq!(bob.url, format!("http://{}", hub.replicas[1].address));

    hub.postgres.as_mut().unwrap().stop();
    assert_eq!(bob.status_of("/health"), 503);
    let (hook, id) = devbox.park(&devbox.bash("rm -rf notes"));
    hub.postgres.as_mut().unwrap().resume(&[]);
    eventually("health", || (bob.status_of("/health") == 200).then_some(()));
    bob.pending(1);
    eventually("the approval", || (bob.decide(&id, "approve").0 == 200).then_some(()));
    assert_eq!(hook.finish().decision(), "allow");
}

#[test]
fn a_bad_database_url_is_named_without_its_password() {
    let world = World::new();
    for (url, why) in [
        ("mysql://me:s3cret@127.0.0.1/db", "not a PostgreSQL URL"),
        ("postgres://me:s3cret@127.0.0.1:1/db", "cannot connect"),
        ("postgres://me:s3cret@127.0.0.1:1/db?sslmode=maybe", "sslmode"),
        ("postgres://me:s3cret@127.0.0.1:1/db?sslrootcert=/missing.pem", "/missing.pem"),
    ] {
        let error = fail(world.command(&["hub", "--listen", "127.0.0.1:0"]).env("HOLDPOINT_DATABASE", url));
        assert!(error.contains(why) && !error.contains("s3cret"), "{error}");
    }
}
