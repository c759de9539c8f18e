//! Checkpoints, the timeline and undo. What is removed here is in each test's own scratch project.

mod databases;
mod files;
mod git;
mod limits;
mod notices;
mod properties;
mod requests;
mod timeline;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::common::*;

/// A call that the gate can read nothing from, as a compiled program or a test suite is.
const UNREADABLE: &str = "./tool";

/// Has the agent run a program that does what `script` does. Returns the reply after the call.
fn unseen(world: &World, script: &str) -> Reply {
    let (before, after) = world.around(&world.bash(UNREADABLE), || drop(world.sh(script)));
    assert_eq!(before.decision(), "pass", "{before:?}");
    after
}

/// Has the agent run a command, after a Yes if it is held. Returns both replies.
fn typed(world: &World, command: &str) -> (Reply, Reply) {
    world.around(&world.bash(command), || drop(world.sh(command)))
}

fn write_tool(world: &World, name: &str, content: &str) -> Reply {
    let call = world.call("Write", json!({"file_path": world.project.join(name), "content": content}));
    world.around(&call, || world.write(name, content)).1
}

fn approve_and_run(world: &World, command: &str) -> String {
    let call = world.bash(command);
    let id = world.approve(&call, &[]).0;
    world.sh(command);
    assert_eq!(world.hook(&event(&call, "PostToolUse")).finish().to_person(), None);
    id
}

/// The id of the newest entry of the timeline.
fn newest(world: &World) -> String {
    text(&world.list(&["timeline"])[0]["id"])
}

/// An entry's changes, each as "deleted notes/todo.md".
fn changes(entry: &Value) -> Vec<String> {
    let describe = |change: &Value| format!("{} {}", text(&change["change"]), text(&change["path"]));
    entry["changes"].as_array().unwrap().iter().map(describe).collect()
}

fn numbered(count: usize, what: &str) -> String {
    (1..=count).map(|number| format!("{what} number {number}\n")).collect()
}

/// Each path under `root` but for git's own, with its mode, and its bytes or where it points.
fn tree(root: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let (mut tree, mut open) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(path) = open.pop() {
        let Some(found) = path.symlink_metadata().ok().filter(|_| path == root || !path.ends_with(".git"))
        else {
            continue;
        };
        if found.is_dir() {
            open.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        }
        let link = fs::read_link(&path).map(|target| target.into_os_string().into_vec());
        tree.insert(
            path.strip_prefix(root).unwrap().to_owned(),
            (found.mode(), link.or_else(|_| fs::read(&path)).unwrap_or_default()),
        );
    }
    tree
}

/// The bytes that the store takes up on disk.
fn store_size(world: &World) -> u64 {
    let size = |name: &str| fs::metadata(world.state.join(name)).map_or(0, |file| file.blocks() * 512);
    size("checkpoints.db") + size("checkpoints.db-wal")
}

#[test]
#[ignore = "needs bubblewrap, Python, make, npm and a C compiler; run tests/run"]
#[cfg(target_os = "linux")]
fn real_accidents_are_told_of_and_undone_and_routine_work_is_left_in_peace() {
    let world = World::new();
    let mut script = world.program("python3");
    script.args([test_file("scripts/accidents.py"), test_file("cases/accidents.jsonl")]).arg(BINARY);
    assert_has(&succeed(&mut script), "restored 29/29, told of 27/27, silent for 7/7");
}
