//! Seeded tests of what must hold after any changes, and after any crash. `HOLDPOINT_SEED` picks other seeds.

use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::Duration;
use std::{env, thread};

use fastrand::Rng;

use super::*;

/// Few, so that they collide: a file becomes a folder, a move lands on another file.
const NAMES: [&str; 6] = ["a", "b", "c d", "é", "build", ".env"];

fn seeded(round: u64) -> Rng {
    let seed = env::var("HOLDPOINT_SEED").map_or(1, |seed| seed.parse().unwrap()) * 1000 + round;
    println!("seed {seed}");
    Rng::with_seed(seed)
}

/// Makes up to `most` random changes under `root`. Those that cannot be made are skipped.
fn change_files(root: &Path, random: &mut Rng, most: usize) {
    for _ in 0..random.usize(1..=most) {
        let [path, other] = [(); 2].map(|()| {
            root.join((0..random.usize(1..=3)).map(|_| random.choice(NAMES).unwrap()).collect::<PathBuf>())
        });
        let length = random.choice([0, 5, 5, 300, 70_000]).unwrap();
        let bytes: Vec<u8> = (0..length).map(|_| random.u8(..)).collect();
        let _ = fs::create_dir_all(path.parent().unwrap());
        let is_file = path.symlink_metadata().is_ok_and(|found| found.is_file());
        let _ = match random.u8(..12) {
            0..=2 => fs::write(path, bytes),
            3 => fs::create_dir(path),
            4 => fs::remove_file(path),
            5 => fs::remove_dir_all(path),
            6 | 7 => fs::rename(path, other),
            // It leads nowhere, so that nothing is written through it.
            8 => symlink(format!("/nowhere/{length}"), path),
            9 if path.exists() => fs::set_permissions(
                path,
                Permissions::from_mode(random.choice([0o700, 0o755, 0o775]).unwrap()),
            ),
            // Of the same size and with its time put back, so that only the change time shows it.
            10 if is_file => fs::read(&path).and_then(|old| {
                let modified = fs::metadata(&path)?.modified()?;
                fs::write(&path, old.iter().map(|byte| byte.wrapping_add(1)).collect::<Vec<_>>())?;
                fs::File::open(&path)?.set_modified(modified)
            }),
            _ => fs::copy(other, path).map(drop),
        };
    }
}

fn random_call(world: &World, call: &Value, root: &Path, random: &mut Rng) {
    world.around(call, || change_files(root, random, 12));
}

/// What SQLite finds wrong, and the number of files and changes whose content is missing.
fn assert_whole(world: &World) {
    let db = rusqlite::Connection::open(world.state.join("checkpoints.db")).unwrap();
    assert_eq!(db.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
    let dangling = "SELECT count(*) FROM (
            SELECT node ->> 'content' AS id FROM files UNION SELECT before ->> 'content' FROM changes
            UNION SELECT after ->> 'content' FROM changes UNION SELECT chunk FROM chunks
        ) WHERE id NOT IN (SELECT id FROM objects)";
    assert_eq!(db.query_row(dangling, [], |row| row.get::<_, i64>(0)).unwrap(), 0);
}

/// Checks that the store knows the project as it is, by having all of it deleted and restored.
fn assert_all_is_kept(world: &World) {
    let before = tree(&world.project);
    unseen(world, "find . -mindepth 1 -maxdepth 1 ! -name .git -exec rm -rf {} +");
    world.ok(&["undo", "--last"]);
    assert!(tree(&world.project) == before);
}

#[test]
fn after_any_file_operations_undo_gives_back_the_exact_tree() {
    for round in 0..8 {
        let (world, random) = (World::new(), &mut seeded(round));
        change_files(&world.project, random, 30);
        let mut steps = Vec::new();
        for _ in 0..8 {
            let before = tree(&world.project);
            random_call(&world, &world.bash(UNREADABLE), &world.project, random);
            steps.extend((tree(&world.project) != before).then(|| (newest(&world), before)));
        }
        let end = tree(&world.project);
        world.ok(&["undo", "--session", "session-1"]);
        assert!(tree(&world.project) == steps[0].1, "the session");
        world.ok(&["undo", &newest(&world)]);
        assert!(tree(&world.project) == end, "the undo");
        for (id, before) in steps.iter().rev() {
            world.ok(&["undo", id]);
            assert!(tree(&world.project) == *before, "{id}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")] // Only Linux has a watcher.
fn the_watchers_checkpoint_equals_the_scans() {
    let (world, random) = (World::new(), &mut seeded(0));
    world.sh("mkdir many; cd many; for i in $(seq 600); do : > $i; done; cd ..; echo '{}' > package.json");
    let rows = |sql: &str| {
        let db = rusqlite::Connection::open(world.state.join("checkpoints.db")).unwrap();
        let mut statement = db.prepare(sql).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().collect::<Result<Vec<String>, _>>().unwrap()
    };
    let checkpoint = || {
        rows(
            "SELECT hex(folder) || ' ' || hex(name) || ' ' || json_remove(node, '$.modified', '$.inode') FROM files",
        )
    };
    (0..2).for_each(|_| drop(unseen(&world, "true")));
    for round in 0..25 {
        world.around(&world.bash(UNREADABLE), || {
            change_files(&world.project, random, 12);
            match round {
                8 => world.write(".gitignore", "build\n"),
                // More events than the kernel's queue holds.
                12 => drop(world.sh(
                    "for i in $(seq 9000); do echo $i > many/1; echo $i > many/2; done; echo last > many/3",
                )),
                16 => drop(world.ok(&["daemon", "stop"])),
                20 => world.write(".gitignore", ""),
                _ => {}
            }
        });
        assert_has(&rows("SELECT tree FROM trees")[0], "epoch");
        let watched = checkpoint();
        // The command line has no watcher, so it scans.
        world.ok(&["timeline"]);
        assert!(checkpoint() == watched, "round {round}");
    }
    assert_all_is_kept(&world);
}

#[test]
fn a_hook_or_an_undo_that_is_killed_at_any_moment_leaves_the_store_whole() {
    let (world, random) = (World::new(), &mut seeded(0));
    let first = tree(&world.project);
    unseen(&world, "rm -r notes");
    let precious = newest(&world);
    for round in 0..40 {
        change_files(&world.project.join("work"), random, 40);
        let call = world.bash(UNREADABLE);
        let victim = match round % 4 {
            0 => Hook::of(
                world
                    .command(&["undo", "--last"])
                    .stdout(std::process::Stdio::null())
                    .stderr(std::process::Stdio::null())
                    .spawn()
                    .unwrap(),
            ),
            1 => world.hook(&call),
            _ => {
                world.hook(&call).finish();
                change_files(&world.project.join("work"), random, 40);
                world.hook(&event(&call, "PostToolUse"))
            }
        };
        thread::sleep(Duration::from_micros(random.u64(..60_000)));
        drop(victim);
    }
    assert_whole(&world);
    assert_all_is_kept(&world);
    world.ok(&["undo", &precious]);
    assert!(first.iter().all(|(path, node)| tree(&world.project).get(path) == Some(node)));
}

#[test]
#[ignore = "needs bubblewrap; run tests/run"]
#[cfg(target_os = "linux")]
fn a_full_disk_is_told_of_and_leaves_the_store_whole() {
    let world = World::new();
    let payloads = ["PreToolUse", "PostToolUse"]
        .map(|name| event(&world.bash(UNREADABLE), name))
        .map(|call| with(&call, json!({"tool_use_id": "t"})));
    ["pre", "post"]
        .iter()
        .zip(payloads)
        .for_each(|(name, payload)| world.write(world.home.join(name), payload.to_string()));
    let script = r#"call() { "$0" hook < ../pre; eval "$1"; "$0" hook < ../post; }
        call 'rm -r notes' > /dev/null
        for room in 0 4 16 40 100 200 400; do
            head -c 9000000 /dev/zero > "$HOLDPOINT_HOME/filler" 2> /dev/null
            truncate -s "-${room}K" "$HOLDPOINT_HOME/filler"
            call "head -c 300000 /dev/urandom > file$room"
            rm "$HOLDPOINT_HOME/filler"
        done
        call true > /dev/null
        cp "$HOLDPOINT_HOME"/checkpoints.db* ../copy"#;
    world.sh("mkdir ../copy ../.holdpoint");
    let mut confined = world.program("bwrap");
    confined
        .args(["--dev-bind", "/", "/", "--size", "8000000", "--tmpfs"])
        .arg(&world.state)
        .args(["bash", "-c", script])
        .arg(&world.binary);
    let said = succeed(&mut confined);
    assert_has(&said, "could not take a checkpoint");
    assert!(!said.contains("permissionDecision"), "{said}");

    world.sh("cp ../copy/* ../.holdpoint");
    assert_whole(&world);
    assert_has(&world.ok(&["undo", &text(&world.list(&["undo"])[0]["id"])]), "Restored 2 files");
    assert_all_is_kept(&world);
}

#[test]
fn five_agents_in_one_tree_leave_the_store_whole_and_each_can_be_undone() {
    let world = World::new();
    let folders: Vec<PathBuf> = (0..5).map(|agent| world.project.join(format!("agent-{agent}"))).collect();
    folders.iter().for_each(|folder| world.write(folder.join("start"), "start"));
    let before = tree(&world.project);
    thread::scope(|scope| {
        for (agent, folder) in folders.iter().enumerate() {
            let world = &world;
            scope.spawn(move || {
                let random = &mut seeded(agent as u64);
                for _ in 0..10 {
                    let call = with(&world.bash(UNREADABLE), json!({"session_id": format!("agent-{agent}")}));
                    let replies = world.around(&call, || change_files(folder, random, 12));
                    assert!(!format!("{replies:?}").contains("could not take"), "{replies:?}");
                }
            });
        }
    });
    assert_whole(&world);
    assert_all_is_kept(&world);
    // Which call made a change is only a guess when they overlap, but each agent kept to its own folder.
    for (agent, folder) in folders.iter().enumerate() {
        world.ok(&["undo", "--session", &format!("agent-{agent}"), folder.to_str().unwrap(), "--force"]);
    }
    assert!(tree(&world.project) == before);
}
