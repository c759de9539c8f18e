//! The daemon's own life.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};

use serde_json::{Value, json};

use crate::common::*;

#[test]
fn ten_hooks_at_once_start_one_daemon_despite_stale_files() {
    let world = World::new();
    world.write(world.state.join("daemon.json"), "{\"process\":");
    drop(UnixListener::bind(world.state.join("daemon.sock")).unwrap());
    let hooks: Vec<Hook> = (0..10).map(|_| world.hook(&world.bash(RISKY))).collect();
    world.pending(10);
    assert_has(&world.refused(&["daemon", "run"]), "already running");
    world.ok(&["approve", "--all", "--yes"]);
    hooks.into_iter().for_each(|hook| assert_eq!(hook.finish().decision(), "allow"));
    assert_eq!(world.read(world.state.join("daemon.log")), "");
}

#[test]
fn a_newer_binary_replaces_an_older_daemon_and_not_the_reverse() {
    let world = World::new();
    let (old_hook, old_id) = world.park(&world.bash(RISKY));
    let old_daemon = world.daemon_pid().unwrap();
    let upgraded = world.home.join("bin/holdpoint");
    copy_binary(&upgraded);
    let _new_hook =
        Hook::start(world.program(&upgraded).arg("hook"), world.bash(RISKY).to_string().as_bytes());
    let new_daemon = eventually("a new daemon", || world.daemon_pid().filter(|pid| *pid != old_daemon));
    world.pending(2);
    world.ok(&["approve", &old_id]);
    assert_eq!(old_hook.finish().decision(), "allow");
    assert!(!is_alive(old_daemon));
    assert_eq!(world.json(&["daemon", "status"])["pid"], new_daemon);
}

#[test]
fn a_killed_daemon_loses_no_request_and_keeps_none_without_a_hook() {
    let world = World::new();
    let (living, id) = world.park(&world.bash(RISKY));
    let (dying, _) = world.park(&world.bash("rm -rf notes"));
    let daemon = world.daemon_pid().unwrap();
    signal(daemon, "STOP");
    drop(dying);
    signal(daemon, "KILL");
    eventually("a new daemon", || world.daemon_pid().filter(|pid| *pid != daemon));
    assert_eq!(world.pending(1)[0]["id"], id.as_str());
    world.ok(&["approve", &id]);
    assert_eq!(living.finish().decision(), "allow");
}

#[test]
fn a_decision_made_while_the_hook_was_away_reaches_it() {
    let world = World::new();
    let (hook, id) = world.park(&world.bash(RISKY));
    signal(hook.pid(), "STOP");
    world.ok(&["daemon", "stop"]);
    world.ok(&["deny", &id, "--reason", "Not today"]);
    signal(world.daemon_pid().unwrap(), "KILL");
    signal(hook.pid(), "CONT");
    hook.finish().assert("deny", "Not today");
}

#[test]
fn it_stays_while_something_is_pending_and_exits_when_idle() {
    let world = World::with_config("idle = 1");
    let (hook, id) = world.park(&world.bash(RISKY));
    let daemon = world.daemon_pid().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert!(is_alive(daemon));
    world.ok(&["deny", &id]);
    hook.finish();
    eventually("the daemon's exit", || (!is_alive(daemon)).then_some(()));
    assert_eq!(world.show(&id)["status"], "denied");
}

#[test]
#[cfg(target_os = "linux")] // It reads /proc.
fn it_inherits_neither_secrets_nor_descriptors_nor_a_proxy_for_its_socket() {
    let world = World::new();
    let mut shell = world.program("/bin/sh");
    shell.args(["-c", r#"exec "$0" hook 7> leaked"#, BINARY]).env("ANTHROPIC_API_KEY", "sk-test");
    let payload = world.bash(RISKY).to_string();
    let _hook =
        world.parked(|| Hook::start(shell.env("ALL_PROXY", "http://127.0.0.1:1"), payload.as_bytes()));
    let process = format!("/proc/{}", world.daemon_pid().unwrap());
    assert!(!fs::read_to_string(format!("{process}/environ")).unwrap().contains("sk-test"));
    let open = open_files(&world);
    assert!(
        open.iter().any(|path| path.ends_with("holdpoint.db"))
            && !open.iter().any(|path| path.ends_with("leaked"))
    );
}

#[test]
fn everything_it_stores_is_private() {
    let world = World::new();
    let (hook, id) = world.park(&world.bash("rm -rf notes"));
    world.ok(&["approve", &id, "--scope", "always"]);
    hook.finish();
    let mut paths = vec![world.state.clone()];
    while let Some(path) = paths.pop() {
        let mode = fs::metadata(&path).unwrap().permissions().mode() & 0o777;
        assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 }, "{}", path.display());
        paths.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
    }
}

#[test]
fn without_holdpoint_home_it_uses_the_platforms_folders() {
    let mut world = World::new();
    let [config, state] = match cfg!(target_os = "macos") {
        true => ["Library/Application Support"; 2],
        false => [".config", ".local/state"],
    };
    world.write(world.home.join(config).join("holdpoint/config.toml"), "window = 1");
    world.state = world.home.join(state).join("holdpoint");
    let hook = Hook::start(
        world.command(&["hook"]).env_remove("HOLDPOINT_HOME"),
        world.bash(RISKY).to_string().as_bytes(),
    );
    hook.finish().assert("ask", "within 1s");
    assert_eq!(world.json(&["daemon", "status"])["socket"], json!(world.state.join("daemon.sock")));
}

/// Holds the lock that `grants.json` is changed under, until the daemon gives up on it.
#[test]
fn a_decision_that_waits_for_a_lock_delays_nothing_else() {
    let world = World::new();
    let ((_first, granted), (second, denied)) =
        (world.park(&world.bash(RISKY)), world.park(&world.bash("npm publish")));
    let lock = world.state.join("grants.lock");
    world.write(&lock, "");
    let held = fs::File::open(&lock).unwrap();
    held.lock().unwrap();
    let decide = |id: &str, form| world.api("POST", &format!("/v1/requests/{id}/decision"), &form).0;
    std::thread::scope(|scope| {
        let granting = scope.spawn(|| decide(&granted, json!({"decision": "approve", "scope": "always"})));
        #[cfg(target_os = "linux")] // It reads /proc.
        eventually("the daemon to wait for the lock", || open_files(&world).contains(&lock).then_some(()));
        // A daemon that could not do this meanwhile would first give up on the lock.
        assert_eq!(decide(&denied, json!({"decision": "deny"})), 200);
        held.unlock().unwrap();
        assert_eq!(granting.join().unwrap(), 200);
    });
    assert_eq!(second.finish().decision(), "deny");
    assert_eq!(world.list(&["grants"]).len(), 1);
}

#[cfg(target_os = "linux")]
fn open_files(world: &World) -> Vec<std::path::PathBuf> {
    let descriptors = fs::read_dir(format!("/proc/{}/fd", world.daemon_pid().unwrap())).unwrap();
    descriptors.flatten().flat_map(|descriptor| fs::read_link(descriptor.path())).collect()
}

#[test]
fn a_running_daemon_prunes_old_requests_deferred_ones_and_its_log() {
    let world = World::with_config("on_timeout = 'defer'");
    let (hook, old) = world.park(&world.bash(RISKY));
    world.ok(&["deny", &old]);
    hook.finish();
    let headless = [HEADLESS, ("HOLDPOINT_WINDOW", "1")];
    assert_eq!(world.hook_with(&[], &headless, &world.bash("npm publish")).finish().decision(), "defer");
    let (deferred, daemon) = (text(&world.pending(1)[0]["id"]), world.daemon_pid());

    let database = rusqlite::Connection::open(world.state.join("holdpoint.db")).unwrap();
    for (id, days) in [(&old, 91), (&deferred, 8)] {
        let then = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(days * 24);
        database
            .execute("UPDATE requests SET created = ? WHERE id = ?", (then.as_microsecond(), id))
            .unwrap();
    }
    world.write(world.state.join("daemon.log"), vec![b'x'; 2 << 20]);
    let _hook = world.park(&world.bash(RISKY));
    let status = |id: &str| world.api("GET", &format!("/v1/requests/{id}"), &Value::Null);
    eventually("pruning", || {
        (status(&old).0 == 404 && status(&deferred).1["status"] == "expired").then_some(())
    });
    assert_eq!(world.read(world.state.join("daemon.log")), "");
    assert_eq!(world.daemon_pid(), daemon);
}

#[test]
fn hooks_get_the_fallback_when_the_state_folder_is_removed_or_moved() {
    for script in ["rm -r ~/.holdpoint", "mv ~/.holdpoint ~/aside"] {
        let world = World::new();
        let hooks = [world.park(&world.bash(RISKY)).0, world.park(&world.question()).0];
        let daemon = world.daemon_pid().unwrap();
        world.sh(script);
        hooks.into_iter().for_each(|hook| hook.finish().assert("ask", "was removed or moved"));
        eventually("the daemon's exit", || (!is_alive(daemon)).then_some(()));
        let (hook, id) = world.park(&world.bash(RISKY));
        world.ok(&["approve", &id]);
        assert_eq!(hook.finish().decision(), "allow");
    }
}

/// A reader that had been handed a batch would see the requests as they were before it stalled.
#[test]
fn a_stalled_reader_is_not_read_ahead_for_and_misses_nothing() {
    let world = World::new();
    let plan = json!({"plan": "step\n".repeat(100_000)});
    let _large = [(); 3].map(|()| world.park(&world.call("ExitPlanMode", plan.clone())));
    let (_hook, last) = world.park(&world.bash(RISKY));
    let readers = ["?after=0", ""].map(|query| {
        let mut stream = UnixStream::connect(world.state.join("daemon.sock")).unwrap();
        write!(stream, "GET /v1/events{query} HTTP/1.0\r\n\r\n").unwrap();
        let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
        lines.find(|line| line.starts_with("id:")).unwrap();
        lines
    });
    world.ok(&["deny", &last]);
    for lines in readers {
        let events = lines.filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data:")?).ok());
        let seen: Vec<Value> =
            events.take(5).map(|event| json!([event["type"], event["request"]["status"]])).collect();
        assert_eq!(seen[..3], [(); 3].map(|()| json!(["request.created", "pending"])));
        assert_eq!(seen[3..], [json!(["request.created", "denied"]), json!(["request.closed", "denied"])]);
    }
}
