//! What checkpoints cost in time, on disk and in the daemon's memory.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::common::*;
use crate::timing::{Run, captured, compare};
use crate::{built, daemon_figure, world};

const MAY_WRITE: &str = "cargo test --workspace 2>&1 | tail -20";
const FILES_IN_A_FOLDER: usize = 10;

/// Text that compresses about as well as source code does.
fn source(random: &mut fastrand::Rng, lines: usize) -> String {
    (0..lines)
        .map(|_| {
            format!(
                "    let value_{} = compute(items[{}], {});\n",
                random.u16(..),
                random.u8(..),
                random.u32(..)
            )
        })
        .collect()
}

/// Commits `files` files of 1 KB or so, in folders of ten, as a fresh clone would have them.
fn fill(world: &World, root: &Path, files: usize) {
    let mut random = fastrand::Rng::with_seed(root.as_os_str().len() as u64);
    for number in 0..files {
        let folder = number / FILES_IN_A_FOLDER;
        world.write(root.join(format!("lib/{}/{folder}/{number}.rs", folder / 50)), source(&mut random, 20));
    }
    // Files as new as the index would make git read them all.
    thread::sleep(Duration::from_secs(2));
    world.sh(&format!(
        "cd '{}'; git init -q; git add lib; git -c gc.auto=0 commit -qm Lib; git gc -q",
        root.display()
    ));
}

/// Starts a session in `root`, and waits until its first checkpoint is complete.
fn start_session(world: &World, root: &Path) {
    let started = Instant::now();
    world.hook(&json!({"hook_event_name": "SessionStart", "session_id": "s", "cwd": root})).finish();
    let session = started.elapsed();
    let db = rusqlite::Connection::open(world.state.join("checkpoints.db")).unwrap();
    let sql = "SELECT 1 FROM trees WHERE CAST(root AS TEXT) = ? AND tree ->> 'is_complete'";
    eventually("the first checkpoint", || db.query_row(sql, [root.to_str()], |_| Ok(())).ok());
    println!(
        "first checkpoint: {:.2} s, of which the session waited {:.2} s",
        started.elapsed().as_secs_f64(),
        session.as_secs_f64()
    );
}

/// A repository of that many files, with a session under way in it.
pub fn project(files: usize) -> World {
    let world = world();
    fill(&world, &world.project, files);
    start_session(&world, &world.project);
    world
}

/// The hooks before and after a call, with `act` between them.
fn around(name: &str, world: &World, call: &Value, timed: [bool; 2], act: impl FnMut() + 'static) -> Run {
    let call = captured(world, call);
    let before = Run::hook(name, world, &call, "pass").timed_if(timed[0]);
    before
        .meanwhile(act)
        .then(Run::hook(name, world, &event(&call, "PostToolUse"), "pass").timed_if(timed[1]))
}

/// Changes one line of a 20 KB file, another each time.
fn editor(world: &World) -> impl FnMut() + 'static {
    let (path, mut random) = (world.project.join("src/edited.rs"), fastrand::Rng::new());
    let mut lines: Vec<String> = (0..400).map(|_| source(&mut random, 1)).collect();
    fs::write(&path, lines.concat()).unwrap();
    move || {
        let line = random.usize(..lines.len());
        lines[line] = source(&mut random, 1);
        fs::write(&path, lines.concat()).unwrap();
    }
}

/// An Edit that really edits. `timed` picks the hook before it, the one after it, or both.
pub fn edit(name: &str, world: &World, timed: [bool; 2]) -> Run {
    let input =
        json!({"file_path": world.project.join("src/edited.rs"), "old_string": "a", "new_string": "b"});
    around(name, world, &world.call("Edit", input), timed, editor(world))
}

pub fn beside_others() {
    for (files, rounds) in [(700, 500), (50_000, 25)] {
        println!("{files} files:");
        let (world, mut alone) = (project(files), self::world());
        // The same project, with a copy of the store, and a folder where the daemon's socket would go.
        alone.project.clone_from(&world.project);
        fs::create_dir_all(alone.state.join("daemon.sock")).unwrap();
        let store = rusqlite::Connection::open(world.state.join("checkpoints.db")).unwrap();
        store.backup(rusqlite::MAIN_DB, alone.state.join("checkpoints.db"), None::<fn(_)>).unwrap();
        drop(store);
        let program = |name: &str, program: &Path, args: &[&str]| {
            let mut command = world.program(program);
            command.args(args).stderr(std::process::Stdio::null());
            Run::new(name, command, &Value::Null)
        };
        let (git, jj) = (Path::new("git"), built("../jj/bin/jj"));
        world.sh("git init -q --bare ../shadow");
        let shadow = |args: &[&str]| {
            program(
                "a shadow git repository, once",
                git,
                &[&["--git-dir=../shadow", "--work-tree=."], args].concat(),
            )
        };
        // jj writes into the repository, so it gets a copy.
        world.sh(&format!(
            "cp -a . ../jj; cd ../jj; sleep 2; git status > /dev/null; '{}' git init --colocate 2> /dev/null",
            jj.display()
        ));
        let mut runs = vec![
            program("git status", git, &["status"]),
            around("holdpoint, both hooks", &world, &world.bash(MAY_WRITE), [true, true], || {}),
            around(
                "holdpoint, both hooks, with no daemon",
                &alone,
                &alone.bash(MAY_WRITE),
                [true, true],
                || {},
            ),
            shadow(&["add", "-A"]).then(shadow(&["write-tree"])),
            program("jj, once", &jj, &["-R", "../jj", "util", "snapshot"]),
        ];
        runs.iter_mut().for_each(|run| _ = run.time());
        compare(rounds, runs);
    }
}

fn store_megabytes(world: &World) -> f64 {
    let size = |name: &str| fs::metadata(world.state.join(name)).map_or(0, |file| file.blocks() * 512);
    (size("checkpoints.db") + size("checkpoints.db-wal")) as f64 / 1e6
}

pub fn growth() {
    let worlds = [50, 5000].map(|checkpoints| (checkpoints, project(700)));
    let runs = worlds.iter().map(|(checkpoints, world)| {
        let (name, empty) =
            (format!("a shell call that edits, after {checkpoints} checkpoints"), store_megabytes(world));
        let mut run = around(&name, world, &world.bash(MAY_WRITE), [true, true], editor(world));
        for call in 1..=checkpoints / 2 {
            run.time();
            if call == 1000 {
                println!(
                    "1,000 calls that each edit a 20 KB file add {:.1} MB",
                    store_megabytes(world) - empty
                );
            }
        }
        run
    });
    compare(25, runs.collect());

    let world = world();
    let db = rusqlite::Connection::open(world.project.join("shop.db")).unwrap();
    db.execute_batch(
        "CREATE TABLE orders (name TEXT UNIQUE, data);
         WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
         INSERT INTO orders SELECT hex(randomblob(8)), randomblob(950) FROM n",
    )
    .unwrap();
    start_session(&world, &world.project);
    let insert =
        move || db.execute_batch("INSERT INTO orders VALUES (hex(randomblob(8)), randomblob(950))").unwrap();
    let mut run = around("", &world, &world.bash(MAY_WRITE), [true, true], insert);
    let (before, size) =
        (store_megabytes(&world), fs::metadata(world.project.join("shop.db")).unwrap().len() as f64 / 1e6);
    let time: Duration = (0..10).map(|_| run.time()).sum();
    let (added, time) = ((store_megabytes(&world) - before) / 10.0, time.as_secs_f64() * 100.0);
    println!("a {size:.0} MB database that gains a row adds {added:.2} MB, in {time:.0} ms (mean of 10)");
}

pub fn watching() {
    let world = world();
    for number in 1..=5 {
        let root = world.home.join("x".repeat(number));
        fill(&world, &root, 50_000);
        start_session(&world, &root);
        let call = with(&world.bash(MAY_WRITE), json!({"cwd": root}));
        around("", &world, &call, [true, true], move || fs::write(root.join("lib/new.rs"), "new").unwrap())
            .time();
    }
    let watches = fs::read_dir(format!("/proc/{}/fdinfo", world.daemon_pid().unwrap())).unwrap().flatten();
    let watches: usize = watches
        .map(|info| fs::read_to_string(info.path()).unwrap_or_default().matches("inotify wd").count())
        .sum();
    let [now, peak] = ["VmRSS:", "VmHWM:"].map(|field| daemon_figure(&world, field, false) / 1024.0);
    println!(
        "the daemon, with {watches} watches on five trees of 50,000 files: {now:.1} MB, {peak:.1} MB at its peak"
    );
}
