//! Machines that have joined a person's own daemon.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixStream;

use super::*;

fn add_machine(laptop: &World, options: &[&str]) -> String {
    text(&laptop.json(&[&["machines", "add", "devbox"], options].concat())["code"])
}

fn laptop_and_devbox() -> (World, World) {
    let laptop = World::new();
    let devbox = joined(&add_machine(&laptop, &[]));
    (laptop, devbox)
}

#[test]
fn a_request_is_listed_with_its_machine_decided_and_undone_from_the_inbox() {
    let (laptop, devbox) = laptop_and_devbox();
    let (_own, _) = laptop.park(&laptop.bash("git reset --hard"));
    let call = devbox.bash("rm -rf notes");
    let (hook, id) = devbox.park(&call);
    let machines: Vec<Value> = laptop.pending(2).iter().map(|request| request["machine"].clone()).collect();
    assert_eq!(machines, [Value::Null, json!("devbox")]);
    assert_has(&laptop.ok(&["pending"]), "shop on devbox");
    assert_eq!(laptop.list(&["machines"])[0]["connected"], true);

    laptop.ok(&["approve", &id[..5], "--note", "Go ahead"]);
    assert_eq!(devbox.show(&id)["status"], "approved");
    assert_has(&hook.finish().0.to_string(), "Go ahead");
    laptop.ok(&["approve", &id, "--note", "Go ahead"]);
    assert_has(&laptop.refused(&["deny", &id]), "already approved");

    devbox.sh("rm -r notes");
    devbox.hook(&event(&call, "PostToolUse")).finish();
    let logged =
        eventually("the log", || laptop.list(&["log"]).into_iter().find(|entry| entry["ran"] == true));
    assert_eq!([&logged["machine"], &logged["outcome"]], ["devbox", "approved"]);
    assert_has(&laptop.ok(&["undo", &id]), "Restored 2 files");
    assert_eq!(devbox.read("notes/todo.md"), "- ship\n");
}

#[test]
fn the_variable_is_all_the_set_up_and_containers_can_share_a_code() {
    let laptop = World::new();
    let socket = laptop.state.join("machines/machines.sock");
    let code = add_machine(&laptop, &["--address", &format!("unix:{}", socket.display())]);
    let containers = [World::new(), World::new()];
    // A daemon that was started without the code gives way.
    containers[0].ok(&["daemon", "detach"]);
    let hooks = containers
        .each_ref()
        .map(|it| it.hook_with(&[], &[("HOLDPOINT_JOIN", &code)], &it.bash("rm -rf notes")));
    laptop.pending(2);
    for (container, verb) in containers.iter().zip(["approve", "deny"]) {
        laptop.ok(&[verb, &text(&container.pending(1)[0]["id"])]);
    }
    assert_eq!(hooks.map(|hook| hook.finish().decision().to_owned()), ["allow", "deny"]);

    for line in
        ["GET /v1/requests", "GET /v1/status", "GET /", "POST /internal/requests", "POST /machine/wait"]
    {
        let (mut stream, mut response) = (UnixStream::connect(&socket).unwrap(), String::new());
        stream.write_all(format!("{line} HTTP/1.0\r\nContent-Length: 0\r\n\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        assert_has(&response, if line.contains("machine") { "401 Unauthorized" } else { "404 Not Found" });
    }
}

#[test]
fn agents_messages_stops_and_lost_work_cross_the_link() {
    let (laptop, devbox) = laptop_and_devbox();
    devbox.submit_prompt("Tidy the notes folder");
    let agent = eventually("the agent", || laptop.list(&["agents"]).pop());
    assert_eq!(
        [&agent["machine"], &agent["state"], &agent["task"]],
        ["devbox", "working", "Tidy the notes folder"]
    );
    assert_has(&laptop.ok(&["tell", "session", "Keep the ideas"]), "on devbox: Queued");
    assert_has(&devbox.hook(&devbox.bash("ls")).finish().0.to_string(), "Keep the ideas");
    eventually("the receipt", || {
        (laptop.json(&["agents", "session-1"])["messages"][0]["status"] == "delivered").then_some(())
    });

    let id = devbox.accident("rm -r notes");
    eventually("the notice", || {
        laptop.ok(&["pending"]).contains(&format!("holdpoint undo {id}")).then_some(())
    });
    let (status, outcome) =
        Api::at(&laptop.ok(&["inbox", "--print"])).post(&format!("/inbox/undo/{id}"), &json!({}));
    assert_eq!(status, 200, "{outcome}");
    assert_eq!(devbox.read("notes/ideas.md"), "- rest\n");
    eventually("the notice's end", || (!laptop.ok(&["pending"]).contains(&id)).then_some(()));

    laptop.ok(&["stop", "session-1"]);
    devbox.hook(&devbox.bash("ls")).finish().assert("deny", "The user stopped you");
}

#[test]
fn a_decision_on_a_masked_copy_means_the_real_request_or_is_refused() {
    let (laptop, devbox) = laptop_and_devbox();
    devbox.write(".env", "DB_HOST=db7.internal\nODD='one;rm -rf src'\n");
    let options = ["db7.internal", "localhost"].map(|label| json!({"label": label, "description": ""}));
    let questions = json!([{"question": "Use db7.internal?", "header": "Host", "multiSelect": false, "options": options}]);
    let (hook, id) = devbox.park(&devbox.call("AskUserQuestion", json!({"questions": questions})));
    laptop.pending(1);
    laptop.ok(&["answer", &id, "--answers", r#"{"Use [masked]?": "[masked]"}"#]);
    assert_eq!(
        hook.finish().output()["updatedInput"]["answers"],
        json!({"Use db7.internal?": "db7.internal"})
    );

    let (hook, id) = devbox.park(&devbox.bash("rm -rf notes && ping db7.internal"));
    let shown = text(&laptop.pending(1)[0]["command"]);
    assert_has(&laptop.refused(&["approve", &id, "--command", "ping [masked]"]), "still has [masked] in it");
    laptop.ok(&["approve", &id, "--command", &shown]);
    let reply = hook.finish();
    assert_eq!((reply.decision(), &reply.output()["updatedInput"]), ("allow", &Value::Null));

    let long = format!("rm -rf notes # {}", "x".repeat(300_000));
    for command in ["rm -rf notes; echo one;rm -rf src", &long] {
        let (hook, id) = devbox.park(&devbox.bash(command));
        laptop.pending(1);
        assert_has(&laptop.refused(&["approve", &id]), "only on its own machine");
        laptop.ok(&["deny", &id]);
        assert_eq!(hook.finish().decision(), "deny");
    }
}

#[test]
fn with_the_inbox_gone_the_machine_answers_for_itself_and_catches_up_later() {
    let (laptop, devbox) = laptop_and_devbox();
    let (first, first_id) = devbox.park(&devbox.bash("rm -rf notes"));
    laptop.pending(1);
    laptop.ok(&["daemon", "stop"]);
    assert_has(&devbox.refused(&["doctor"]), "cannot reach the inbox");
    devbox.ok(&["deny", &first_id]);
    assert_eq!(first.finish().decision(), "deny");
    let (second, id) = devbox.park(&devbox.bash("git reset --hard"));

    eventually("the new request alone", || {
        let pending = laptop.list(&["pending"]);
        (pending.len() == 1 && pending[0]["id"] == id).then_some(())
    });
    assert_eq!(laptop.show(&first_id)["status"], "denied");
    scripted::restart_daemon(&devbox);
    eventually("the approval", || {
        laptop.command(&["approve", &id]).output().unwrap().status.success().then_some(())
    });
    assert_eq!(second.finish().decision(), "allow");
}

#[test]
fn a_machine_that_dies_takes_its_requests_with_it_and_nothing_is_acknowledged() {
    let (laptop, devbox) = laptop_and_devbox();
    devbox.submit_prompt("Tidy the notes folder");
    let (hook, id) = devbox.park(&devbox.bash("rm -rf notes"));
    laptop.pending(1);
    eventually("the agent", || laptop.list(&["agents"]).pop());
    signal(hook.pid(), "STOP");
    signal(devbox.daemon_pid().unwrap(), "KILL");
    assert_has(&laptop.refused(&["approve", &id]), "devbox");
    laptop.pending(0);
    assert_eq!(laptop.show(&id)["status"], "withdrawn");
    assert_eq!(laptop.list(&["agents"])[0]["status"], "Its machine is out of reach");

    // It was only frozen.
    signal(hook.pid(), "CONT");
    laptop.pending(1);
    laptop.ok(&["deny", &id]);
    assert_eq!(hook.finish().decision(), "deny");
}

#[test]
fn leaving_and_being_removed_act_at_once() {
    let laptop = World::new();
    let code = add_machine(&laptop, &[]);
    let devbox = joined(&code);
    let (mut hook, id) = devbox.park(&devbox.bash("rm -rf notes"));
    laptop.pending(1);
    assert_has(&devbox.ok(&["leave"]), "Left the inbox");
    assert_eq!(laptop.json(&["pending"]), json!([]));

    devbox.ok(&["join", &code]);
    laptop.pending(1);
    laptop.ok(&["machines", "remove", "devbox"]);
    assert_eq!(laptop.json(&["pending"]), json!([]));
    assert_has(&laptop.refused(&["approve", &id]), "withdrawn");
    assert_has(&World::new().refused(&["join", &code]), "unknown or was removed");
    assert!(hook.is_waiting());
}

#[test]
fn a_bad_code_or_address_is_refused_with_the_next_step() {
    let (laptop, devbox) = (World::new(), World::new());
    let plain = ["machines", "add", "devbox", "--address", "http://192.0.2.1:7070"];
    assert_has(&laptop.refused(&plain), "--allow-http");
    assert_has(&laptop.refused(&["machines", "add", "../up"]), "cannot be a name");
    assert_has(&laptop.refused(&["machines", "add", "devbox", "--owner", "ann"]), "only a hub has people");
    let code = add_machine(&laptop, &[]);
    assert_has(&laptop.refused(&["machines", "add", "devbox"]), "already");
    assert_has(&devbox.refused(&["join", &code, "--address", "http://192.0.2.1:7070"]), "plain HTTP");
    assert_has(&devbox.refused(&["join", &code[..40]]), "not a whole code");
    assert_has(&devbox.ok(&["leave"]), "has joined no inbox");

    let start = with(&devbox.bash(""), json!({"hook_event_name": "SessionStart"}));
    let reply = devbox.hook_with(&[], &[("HOLDPOINT_JOIN", "oops")], &start).finish();
    assert_has(reply.to_person().unwrap(), "bad HOLDPOINT_JOIN");
}

#[test]
fn another_program_at_the_inboxs_address_is_not_believed() {
    let (laptop, impostor) = (World::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let code = add_machine(&laptop, &["--address", &format!("http://{}", impostor.local_addr().unwrap())]);
    std::thread::spawn(move || {
        let (stream, _) = impostor.accept().unwrap();
        let mut reader = BufReader::new(&stream);
        reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).for_each(drop);
        reader.read_exact(&mut [0; "null".len()]).unwrap();
        (&stream).write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}").unwrap();
    });
    assert_has(&World::new().refused(&["join", &code]), "is not the inbox that made this machine's code");
}

#[test]
fn an_agent_cannot_choose_who_decides() {
    let world = World::new();
    for command in [
        "holdpoint join hp1_abc",
        "holdpoint leave",
        "holdpoint machines add mine",
        "holdpoint people add me",
        "holdpoint hub",
        "HOLDPOINT_JOIN=hp1_abc holdpoint pending",
    ] {
        assert_eq!(world.outcome_of(command), "deny", "{command}");
    }
    assert_eq!(world.outcome_of("holdpoint machines"), "pass");
}

#[test]
fn adding_a_machine_gives_the_tunnel_before_the_command_that_needs_it() {
    let printed = World::new().ok(&["machines", "add", "devbox"]);
    assert!(printed.find("ssh -R").unwrap() < printed.find("holdpoint join").unwrap(), "{printed}");
}
