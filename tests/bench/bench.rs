//! Whole-process timings of the installed build. `tests/bench/run` starts this, and
//! `docs/benchmarks.md` has the method and the figures.

mod agents;
mod checkpoints;
mod code;
#[allow(dead_code, unused_imports, reason = "the integration tests use the rest")]
#[path = "../integration/common/mod.rs"]
mod common;
#[path = "../integration/machines/fleet.rs"]
mod fleet;
mod hub;
mod rewrites;
mod tasks;
mod timing;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, thread};

use common::*;
use serde_json::{Value, json};
use timing::{Run, captured, compare, median};

const READ_ONLY: &str = "cd src && grep -rn TODO . | tail -20";
const HELD: &str = "npm publish";
const FLAGS: &[&str] =
    &["hook", "--host", "claude", "--event", "PreToolUse", "--mirror", "--deadline", "86340"];

fn main() {
    if env::var_os("BENCH_BIN").is_none() {
        return eprintln!("Run tests/bench/run, which builds what this measures.");
    }
    let wanted: Vec<String> = env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let sections: [(&str, fn()); _] = [
        ("calls", calls),
        ("git", git),
        ("checkpoints", checkpoints::beside_others),
        ("growth", checkpoints::growth),
        ("watching", checkpoints::watching),
        ("code", code::scripts_and_suites),
        ("rewrites", rewrites::edits_and_commits),
        ("length", length),
        ("tasks", tasks::through_500_lines),
        ("latency", latency),
        ("load", load),
        ("history", history),
        ("agents", agents::following),
        ("waking", agents::waking),
        ("hub", hub::under_load),
    ];
    for (name, section) in sections {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}");
            section();
        }
    }
}

fn built(name: &str) -> PathBuf {
    Path::new(&env::var_os("BENCH_BIN").unwrap()).join(name)
}

fn world() -> World {
    let mut world = World::new();
    world.binary = built("holdpoint");
    world
}

fn calls() {
    let (plain, granted, configured, edited) = (world(), world(), world(), world());
    let grant = |n| {
        let target = format!("/home/dev/shop/exports/{n}.csv");
        json!({"id": format!("g{n}"), "effect": "fs.delete", "target": target, "scope": "always", "created_at": "2026-01-01T00:00:00Z"})
    };
    let grants = json!({"version": 1, "grants": (0..1000).map(grant).collect::<Vec<_>>()});
    granted.write(granted.state.join("grants.json"), grants.to_string());
    let rules: String =
        (0..10).map(|n| format!("[[rule]]\nmatch = 'Bash(tool{n} push *)'\naction = 'hold'\n")).collect();
    let services = "[channels.ntfy]\nserver = 'http://127.0.0.1:1'\ntopic = 'a'\nreply_topic = 'b'\n\
                    [reviewer]\nurl = 'http://127.0.0.1:1'\nmodel = 'm'\n";
    configured.configure(&(rules + services));

    let bash = |world: &World| captured(world, &world.bash(READ_ONLY));
    compare(
        2000,
        vec![
            Run::cat(&plain),
            Run::hook("holdpoint: read-only", &plain, &bash(&plain), "pass"),
            Run::hook(
                "holdpoint: the Read tool",
                &plain,
                &captured(&plain, &plain.call("Read", json!({"file_path": plain.project.join("README.md")}))),
                "pass",
            ),
            Run::hook("holdpoint: PostToolUse", &plain, &event(&bash(&plain), "PostToolUse"), "pass"),
            Run::hook("holdpoint: read-only, 1,000 grants", &granted, &bash(&granted), "pass"),
            Run::hook(
                "holdpoint: read-only, 10 rules, channel, reviewer",
                &configured,
                &bash(&configured),
                "pass",
            ),
            checkpoints::edit("holdpoint: Edit, before", &edited, [true, false]),
            checkpoints::edit("holdpoint: Edit, after", &edited, [false, true]),
        ],
    );

    plain.ok(&["install", "--host", "claude"]);
    let settings: Value =
        serde_json::from_str(&plain.read(plain.home.join(".claude/settings.json"))).unwrap();
    let shell = |name, line: &str| {
        let mut shell = plain.program("/bin/sh");
        shell.args(["-c", line]).env_remove("LANG");
        Run::new(name, shell, &bash(&plain))
    };
    let entry = text(&settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]);
    compare(
        1000,
        vec![
            shell("sh -c 'cat || echo'", "/bin/cat || echo"),
            shell("sh -c with the installed entry", &entry),
        ],
    );

    let mut timed = plain.program("/usr/bin/time");
    timed.args(["-f", "%M", "-o", "peak"]).arg(built("holdpoint")).args(FLAGS);
    Run::new("time", timed, &bash(&plain)).time();
    println!("peak memory: {:.1} MB", plain.read("peak").trim().parse::<f64>().unwrap() / 1024.0);
}

fn git() {
    let world = checkpoints::project(50_000);
    let mut status = world.program("git");
    status.arg("status");
    assert_has(&world.ok(&["check", "git reset --hard"]), "src/main.rs");
    let hook = Run::held("holdpoint: git reset --hard", &world, &world.bash("git reset --hard"));
    compare(60, vec![Run::new("git status, 50,000 files", status, &Value::Null), hook]);
}

fn length() {
    let world = world();
    for (shape, start, line, end) in [
        ("script", "", "echo \"step $HOME\" | grep -c x\n", ""),
        ("heredoc", "cat > new.txt <<EOF\n", "a line of $HOME text\n", "EOF"),
    ] {
        let run = |kilobytes: usize| {
            let command = format!("{start}{}{end}", line.repeat(kilobytes * 1000 / line.len()));
            Run::hook(&format!("{shape} of {kilobytes} KB"), &world, &world.bash(&command), "pass")
        };
        compare(15, [10, 100, 1000].map(run).into());
    }
    let run = |kilobytes: usize| {
        let drops: String = (0..kilobytes * 50).map(|n| format!("DROP TABLE t{n:06};\n")).collect();
        let call = world.bash(&format!("psql shop <<'EOF'\n{drops}EOF"));
        Run::held(&format!("held SQL of {kilobytes} KB"), &world, &call)
    };
    compare(15, [10, 100, 1000].map(run).into());
}

/// Times a held call from its start to its event, and from its approval to the hook's exit.
fn round_trips(world: &World, count: usize) -> (f64, f64) {
    drop(world.park(&world.bash(HELD)));
    world.pending(0);
    let mut stream = UnixStream::connect(world.state.join("daemon.sock")).unwrap();
    stream.write_all(b"GET /v1/events HTTP/1.0\r\n\r\n").unwrap();
    let mut created = BufReader::new(stream).lines().filter_map(|line| {
        let event: Value = serde_json::from_str(line.unwrap().strip_prefix("data: ")?).unwrap();
        (event["type"] == "request.created").then(|| text(&event["request"]["id"]))
    });
    let trip = |_| {
        let started = Instant::now();
        let hook = world.hook(&world.bash(HELD));
        let id = created.next().unwrap();
        let appeared = started.elapsed();
        // A person takes longer than the hook needs to start waiting.
        thread::sleep(Duration::from_millis(20));
        let started = Instant::now();
        world.api("POST", &format!("/v1/requests/{id}/decision"), &json!({"decision": "approve"}));
        let output = hook.wait();
        let released = started.elapsed();
        assert_has(&output, "\"allow\"");
        (appeared, released)
    };
    let (appeared, released) = (0..count).map(trip).unzip();
    (median(appeared), median(released))
}

fn latency() {
    let (appeared, released) = round_trips(&world(), 200);
    println!(
        "hook's start to the request's event: {appeared:.1} ms\ndecision to the hook's exit: {released:.1} ms"
    );
}

/// The sum of a field of /proc/PID/status over the daemon's threads, or of the main one alone.
fn daemon_figure(world: &World, field: &str, all_threads: bool) -> f64 {
    let threads = fs::read_dir(format!("/proc/{}/task", world.daemon_pid().unwrap())).unwrap();
    let figure = |thread: fs::DirEntry| {
        let status = fs::read_to_string(thread.path().join("status")).unwrap();
        status
            .lines()
            .find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse::<f64>().ok())
            .unwrap()
    };
    threads.flatten().take(if all_threads { usize::MAX } else { 1 }).map(figure).sum()
}

fn load() {
    let world = world();
    let report = |state: &str| {
        // Its spare threads end ten seconds after their last work.
        thread::sleep(Duration::from_secs(12));
        let switches = || daemon_figure(&world, "voluntary_ctxt_switches:", true);
        let before = switches();
        thread::sleep(Duration::from_secs(10));
        let (memory, wakes) = (daemon_figure(&world, "VmRSS:", false) / 1024.0, switches() - before);
        println!("daemon, {state}: {memory:.1} MB, {wakes} wake-ups in 10 s");
    };
    drop(world.park(&world.bash(HELD)));
    report("idle");
    let _hooks: Vec<Hook> = (0..500).map(|_| world.hook(&world.bash(HELD))).collect();
    world.pending(500);
    report("500 parked");
    let read_only = Run::hook(
        "holdpoint: read-only, 500 parked",
        &world,
        &captured(&world, &world.bash(READ_ONLY)),
        "pass",
    );
    compare(1000, vec![Run::cat(&world), read_only]);
}

fn history() {
    let worlds = [10_000, 100_000].map(|count| (count, world()));
    for (count, world) in &worlds {
        round_trips(world, 1);
        world.ok(&["daemon", "stop"]);
        rusqlite::Connection::open(world.state.join("holdpoint.db"))
            .unwrap()
            .execute_batch(&format!(
                "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
             INSERT INTO requests (id, status, created, hook, terms, request)
                 SELECT hex(randomblob(8)), status, created - i, hook, terms, request
                 FROM n, (SELECT * FROM requests WHERE status = 'approved');
             INSERT INTO events (type, request) SELECT 'request.closed', id FROM requests"
            ))
            .unwrap();
        let (appeared, released) = round_trips(world, 100);
        println!("{count} past: {appeared:.1} ms to the event, {released:.1} ms to the hook's exit");
    }
    let _parked = worlds.each_ref().map(|(_, world)| world.park(&world.bash(HELD)));
    let each = |run: &dyn Fn(String, &World) -> Run| {
        compare(300, worlds.iter().map(|(count, world)| run(format!("{count} past"), world)).collect())
    };
    each(&|past, world| Run::hook(&format!("read-only call, {past}"), world, &world.bash(READ_ONLY), "pass"));
    each(&|past, world| Run::new(&format!("pending, {past}"), world.command(&["pending"]), &Value::Null));
    each(&|past, world| {
        let url = world.ok(&["inbox", "--print"]);
        let (address, token) = url.trim().split_once("/sign-in?token=").unwrap();
        let mut curl = world.program("curl");
        curl.args([
            "-sf",
            "-H",
            &format!("Authorization: Bearer {token}"),
            &format!("{address}/"),
            &format!("{address}/v1/requests"),
        ]);
        Run::new(&format!("inbox page and list by curl, {past}"), curl, &Value::Null)
    });
}
