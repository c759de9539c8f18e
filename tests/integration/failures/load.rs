//! Many hooks at once, and a daemon that keeps being killed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crate::common::*;
use serde_json::Value;

fn publish(world: &World, n: usize) -> Value {
    world.bash(&format!("npm publish --tag {n}"))
}

/// The id of each pending request, by the number in its command.
fn ids(world: &World, count: usize) -> Vec<String> {
    let mut requests = world.pending(count);
    requests.sort_by_key(|request| {
        text(&request["command"]).rsplit(' ').next().unwrap().parse::<usize>().unwrap()
    });
    requests.iter().map(|request| text(&request["id"])).collect()
}

#[test]
fn harmless_calls_never_wait_behind_a_parked_one() {
    let world = World::new();
    let (mut parked, _) = world.park(&publish(&world, 0));
    // With the daemon frozen, any call that went near it would fail.
    signal(world.daemon_pid().unwrap(), "STOP");
    let hooks: Vec<Hook> = (0..50).map(|_| world.hook(&world.bash("cargo test | tail"))).collect();
    hooks.into_iter().for_each(|hook| assert_eq!(hook.finish().decision(), "pass"));
    assert!(parked.is_waiting());
    signal(world.daemon_pid().unwrap(), "CONT");
}

#[test]
#[ignore = "starts 500 processes; tests/run runs it"]
fn with_500_parked_and_the_daemon_killed_at_random_each_decision_reaches_its_own_hook() {
    let world = World::with_config("window = '10m'");
    let mut hooks = Vec::new();
    for batch in 1..=10 {
        hooks.extend((hooks.len()..batch * 50).map(|n| world.hook(&publish(&world, n))));
        world.pending(hooks.len());
    }
    let (ids, done) = (ids(&world, 500), AtomicBool::new(false));
    let kills = thread::scope(|scope| {
        let killer = scope.spawn(|| {
            let (mut random, mut kills) = (fastrand::Rng::with_seed(7), 0);
            while !done.load(Ordering::Relaxed) && kills < 20 {
                thread::sleep(Duration::from_millis(random.u64(50..2000)));
                world.daemon_pid().filter(|pid| is_alive(*pid)).inspect(|pid| signal(*pid, "KILL"));
                kills += 1;
                assert_eq!(world.hook(&world.bash("ls")).finish().decision(), "pass");
            }
            kills
        });
        for (n, id) in ids.iter().enumerate() {
            let words = format!("for {n}.");
            let decision: &[&str] = match n % 3 {
                0 => &["approve", id, "--note", &words],
                1 => &["deny", id, "--reason", &words],
                _ => &["release", id],
            };
            // A decision that a kill cut short is sent again, as a person would.
            eventually("an acknowledgement", || {
                world.command(decision).output().unwrap().status.success().then_some(())
            });
        }
        done.store(true, Ordering::Relaxed);
        killer.join().unwrap()
    });
    assert!(kills > 1);
    for (n, hook) in hooks.into_iter().enumerate() {
        let (reply, words) = (hook.finish(), format!("for {n}."));
        let (decision, words) = [("allow", &*words), ("deny", &*words), ("ask", "handed this back")][n % 3];
        assert_eq!(reply.decision(), decision, "{reply:?}");
        assert_has(&reply.0.to_string(), words);
    }
}

#[test]
#[ignore = "starts 200 processes; tests/run runs it"]
fn under_a_hard_limit_of_256_open_files_the_rest_get_a_clear_fallback_and_a_person_gets_through() {
    let world = World::with_config("window = '10m'");
    let mut first = world.program("/bin/sh");
    first.args(["-c", r#"ulimit -n 256 && exec "$0" hook"#, BINARY]);
    let mut hooks =
        vec![world.parked(|| Hook::start(&mut first, publish(&world, 0).to_string().as_bytes())).0];
    for count in [64, 128, 192] {
        hooks.extend((hooks.len()..count).map(|n| world.hook(&publish(&world, n))));
        world.pending(count);
    }
    world.hook(&publish(&world, 192)).finish().assert("ask", "limit of open files");
    world.ok(&["approve", "--all", "--yes"]);
    hooks.into_iter().for_each(|hook| assert_eq!(hook.finish().decision(), "allow"));
}

/// As a tree of values, these rows would take more memory than the limit allows.
#[test]
#[cfg(target_os = "linux")] // Only Linux counts mapped memory against `ulimit -d`.
fn many_rows_are_judged_in_little_memory() {
    use serde_json::json;

    let world = World::new();
    let mut rows: Vec<Value> = (0..80_000).map(|id| json!({"id": id})).collect();
    let limited = |payload: &Value| {
        let mut hook = world.program("sh");
        hook.args(["-c", r#"ulimit -d 20000 && exec "$0" hook"#, BINARY]);
        Hook::start(&mut hook, payload.to_string().as_bytes()).finish()
    };
    let insert = |rows: &[Value]| world.call("mcp__shop__insert_rows", json!({"rows": rows}));
    assert_eq!(limited(&insert(&rows)).decision(), "pass");

    world.configure("[[rule]]\neffect = 'secret.send'\naction = 'deny'");
    rows.push(json!({"name": format!("ghp_{}", "a1B2c3".repeat(6))}));
    limited(&insert(&rows)).assert("deny", "secret.send");

    // After a call, a failure is silent. That the run is recorded shows that there was none.
    let call = world.call("mcp__shop__delete_rows", json!({}));
    let (hook, id) = world.park(&call);
    world.ok(&["approve", &id]);
    hook.finish();
    limited(&with(&event(&call, "PostToolUse"), json!({"tool_response": {"rows": rows}})));
    assert_eq!(world.show(&id)["ran"], true);
}
