//! Snapshots, and putting them back. What is removed here is in each test's own scratch project.

mod common;

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::Duration;

use common::*;
use serde_json::{Value, json};

/// Does what the host does with a call that may run.
fn run(world: &World, call: &Value) {
    succeed(world.program("/bin/sh").args(["-c", &text(&call["tool_input"]["command"])]));
    world.hook(&event(call, "PostToolUse")).finish();
}

fn approve(world: &World, call: &Value) -> String {
    let (hook, id) = world.park(call);
    world.ok(&["approve", &id]);
    assert_eq!(hook.finish().decision(), "allow");
    id
}

fn approve_and_run(world: &World, command: &str) -> String {
    let call = world.bash(command);
    let id = approve(world, &call);
    run(world, &call);
    id
}

fn stored(world: &World) -> usize {
    fs::read_dir(world.state.join("snapshots")).map_or(0, Iterator::count)
}

fn git_says(world: &World, args: &str) -> String {
    succeed(world.program("git").args(args.split(' ')))
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn contents_modes_and_symlinks_come_back() {
    let world = World::new();
    let (notes, bytes) = (world.project.join("notes"), [0, 159, 146, 150, 255]);
    world.write("notes/deep/Größe 1.bin", bytes);
    fs::set_permissions(notes.join("deep/Größe 1.bin"), Permissions::from_mode(0o751)).unwrap();
    fs::set_permissions(notes.join("deep"), Permissions::from_mode(0o710)).unwrap();
    symlink("../nowhere", notes.join("link")).unwrap();
    let id = approve_and_run(&world, "rm -rf notes");
    assert_eq!(world.show(&id)["undo"]["possible"], true);
    assert_has(&world.ok(&["undo"]), &id);

    assert_has(&world.ok(&["undo", &id[..4]]), "Restored 4 files");
    assert_eq!(fs::read(notes.join("deep/Größe 1.bin")).unwrap(), bytes);
    assert_eq!((mode(&notes.join("deep/Größe 1.bin")), mode(&notes.join("deep"))), (0o751, 0o710));
    assert_eq!(fs::read_link(notes.join("link")).unwrap(), Path::new("../nowhere"));
    assert_eq!(world.read("notes/todo.md"), "- ship\n");
    assert_has(&world.ok(&["undo", &id]), "Nothing to restore");
    assert_eq!(world.json(&["undo"]), json!([]));
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_comes_back() {
    use std::os::unix::ffi::OsStrExt;
    let world = World::new();
    let name = Path::new(std::ffi::OsStr::from_bytes(b"notes/caf\xe9.txt"));
    world.write(name, "latin");
    world.ok(&["undo", &approve_and_run(&world, "rm -rf notes")]);
    assert_eq!(world.read(name), "latin");
}

#[test]
fn discarded_work_comes_back_even_if_the_host_never_reported_the_call() {
    let world = World::new();
    let id = approve(&world, &world.bash("git reset --hard"));
    world.git(&["reset", "--hard"]);
    world.ok(&["undo", &id]);
    assert_eq!(world.read("src/main.rs"), "an afternoon of work\n");
}

#[test]
fn newer_work_is_kept_unless_forced_and_then_can_be_had_back() {
    let world = World::new();
    let id = approve_and_run(&world, "rm -rf notes");
    world.write("notes/todo.md", "newer");
    assert_has(&world.refused(&["undo", &id]), "notes/todo.md");
    assert!(world.read("notes/todo.md") == "newer" && !world.project.join("notes/ideas.md").exists());
    world.ok(&["undo", &id, "--force"]);
    assert_eq!(world.read("notes/todo.md"), "- ship\n");
    let displaced = world.list(&["undo"]).pop().unwrap();
    world.ok(&["undo", &text(&displaced["id"]), "--force"]);
    assert_eq!(world.read("notes/todo.md"), "newer");
}

#[test]
fn nothing_is_restored_through_a_symlink_that_has_appeared_since() {
    let world = World::new();
    let id = approve_and_run(&world, "rm -rf notes");
    symlink("src", world.project.join("notes")).unwrap();
    assert_has(&world.refused(&["undo", &id, "--force"]), "no longer a plain folder");
}

#[test]
fn a_yes_in_the_terminal_has_its_snapshot_even_if_a_remote_yes_follows() {
    let world = World::new();
    let call = world.bash("rm -rf notes");
    let installed = |payload: &Value| world.hook_with(&["--mirror"], &[ATTENDED], payload);
    installed(&call).finish().assert("ask", "holdpoint undo");
    let (prompt, id) = world.parked(|| installed(&event(&call, "PermissionRequest")));
    fs::remove_file(world.project.join("notes/todo.md")).unwrap();
    world.ok(&["approve", &id]);
    prompt.finish();
    run(&world, &call);
    assert_has(&world.ok(&["undo", &id]), "Restored 2 files");
}

#[test]
fn a_granted_call_and_a_passed_removal_of_the_agents_own_file_have_snapshots() {
    let world = World::with_config("[[rule]]\nmatch = 'Bash(git reset *)'\naction = 'allow'");
    let transcript = world.home.join("transcript.jsonl");
    // Birth times tell the agent's files from the user's, and their clock is coarse.
    std::thread::sleep(Duration::from_millis(1100));
    world.write(&transcript, "");
    std::thread::sleep(Duration::from_millis(1100));
    world.write("scratch.py", "print(1)");
    world.write("notes/todo.md", "edited by the agent");
    let rewrite = "cat > notes/todo.md <<'EOF'\nrewritten\nEOF";
    for (command, outcome) in [("rm scratch.py", "pass"), (rewrite, "pass"), ("git reset --hard", "allow")] {
        let call = with(&world.bash(command), json!({"transcript_path": transcript}));
        assert_eq!(world.outcome(&call), outcome);
        run(&world, &call);
    }
    world.list(&["undo"]).iter().for_each(|snapshot| _ = world.ok(&["undo", &text(&snapshot["id"])]));
    assert_eq!(world.read("notes/todo.md"), "edited by the agent");
    assert_eq!([world.read("scratch.py"), world.read("src/main.rs")], ["print(1)", "an afternoon of work\n"]);
}

#[test]
fn the_snapshot_of_a_call_that_did_not_run_is_dropped_but_not_of_one_cut_short() {
    let world = World::new();
    let (hook, id) = world.park(&world.bash("rm -rf notes"));
    world.ok(&["deny", &id]);
    hook.finish();
    assert_eq!(stored(&world), 0);

    let call = world.bash("rm -rf notes");
    assert_eq!((world.outcome(&call), stored(&world)), ("ask".into(), 1));
    assert_eq!(world.json(&["undo"]), json!([]));
    world.hook(&event(&call, "PostToolBatch")).finish();
    assert_eq!(stored(&world), 0);

    world.outcome(&call);
    fs::remove_file(world.project.join("notes/todo.md")).unwrap();
    world.hook(&event(&call, "Interrupt")).finish();
    assert_eq!(world.list(&["undo"]).len(), 1);
}

#[test]
fn a_request_says_why_it_cannot_be_undone() {
    let world = World::with_config("[undo]\nper_call = 10");
    for (command, why) in [
        ("rm -rf notes", "14 B is more than a snapshot may hold (10 B)"),
        ("npm publish", "only bring back local work"),
    ] {
        let undo = world.show(&approve(&world, &world.bash(command)))["undo"].take();
        assert_eq!(undo["possible"], false);
        assert_has(&text(&undo["detail"]), why);
    }
    assert_eq!(stored(&world), 0);
}

#[test]
fn a_promised_snapshot_that_fails_turns_the_yes_into_ask() {
    let world = World::new();
    let (hook, id) = world.park(&world.bash("rm -rf notes"));
    world.write(world.state.join("snapshots"), "not a folder");
    world.ok(&["approve", &id]);
    hook.finish().assert("ask", "no snapshot could be kept");
}

#[test]
fn the_oldest_snapshots_go_when_over_the_size_or_the_age() {
    let world = World::with_config("[undo]\ntotal = 10");
    approve_and_run(&world, "rm notes/todo.md");
    let newest = approve_and_run(&world, "rm notes/ideas.md");
    assert_eq!((stored(&world), text(&world.list(&["undo"])[0]["id"])), (1, newest));
    world.configure("[undo]\nkeep = 1");
    eventually("the snapshot's end", || world.list(&["undo"]).is_empty().then_some(()));
    assert_eq!(stored(&world), 0);
}

#[test]
fn a_deleted_folder_comes_back_whole_but_a_spare_replaces_nothing() {
    let world = World::new();
    world.write("src/lib.rs", "committed");
    world.write("src/util.rs", "committed");
    world.git(&["add", "src/lib.rs", "src/util.rs"]);
    world.git(&["commit", "-qm", "More"]);
    world.write("src/api/__init__.py", "");
    world.write("src/node_modules/left/index.js", "generated");
    fs::create_dir(world.project.join("src/uploads")).unwrap();
    let id = approve_and_run(&world, "rm -rf src");
    world.write("src/util.rs", "newer");

    assert_has(&world.ok(&["undo", &id]), "Restored 3 files");
    let contents =
        ["main.rs", "lib.rs", "util.rs", "api/__init__.py"].map(|name| world.read(format!("src/{name}")));
    assert_eq!(contents, ["an afternoon of work\n", "committed", "newer", ""]);
    assert!(world.project.join("src/uploads").is_dir() && !world.project.join("src/node_modules").exists());
}

#[test]
fn a_deleted_repository_comes_back_with_its_history_if_that_fits() {
    let world = World::new();
    let history = git_says(&world, "log");
    let id = approve_and_run(&world, "rm -rf .git notes");
    assert_eq!(world.show(&id)["undo"]["possible"], true);
    world.git(&["init", "-q"]);
    assert_has(&world.refused(&["undo", &id, "--force"]), "holds another history");
    fs::remove_dir_all(world.project.join(".git")).unwrap();
    world.ok(&["undo", &id]);
    world.git(&["fsck"]);
    assert_eq!(git_says(&world, "log"), history);

    world.configure("[undo]\nper_call = 100");
    let undo = world.show(&approve(&world, &world.bash("rm -rf .git notes")))["undo"].take();
    assert_eq!(undo["possible"], false);
    assert_has(&text(&undo["detail"]), "keeps 2 files (14 B), but not the git history");
}

#[test]
fn cleared_stashes_come_back_in_their_order() {
    let world = World::new();
    world.git(&["stash", "push", "-m", "first"]);
    world.git(&["stash", "push", "-um", "second"]);
    let stashes = git_says(&world, "stash list --format=%H%gs");
    let id = approve(&world, &world.bash("git stash clear"));
    assert_eq!(world.show(&id)["undo"], json!({"possible": true, "detail": "a snapshot keeps 2 stashes"}));
    assert_eq!(world.json(&["undo"]), json!([]));

    world.git(&["stash", "clear"]);
    assert_has(&world.ok(&["undo", &id]), r#"Restored stash "On main: first" and stash "On main: second"."#);
    assert_eq!(git_says(&world, "stash list --format=%H%gs"), stashes);
    assert_has(&world.ok(&["undo", &id]), "Nothing to restore");
}

#[test]
fn stranded_commits_get_their_branch_back_or_a_new_one_beside_it() {
    let world = World::new();
    world.git(&["commit", "-qam", "Work"]);
    let work = git_says(&world, "rev-parse main");
    let id = approve_and_run(&world, "git reset -q --hard HEAD~1");
    let (start, beside) = (git_says(&world, "rev-parse main"), format!("main-{id}"));
    assert_has(&world.ok(&["undo", &id]), &format!("Restored branch {beside}."));
    assert_eq!(git_says(&world, "rev-parse main"), start);

    assert_eq!(world.outcome(&world.bash(&format!("git branch -M {beside}"))), "ask");
    let id = approve_and_run(&world, &format!("git branch -D {beside}"));
    world.ok(&["undo", &id]);
    assert_eq!(git_says(&world, &format!("rev-parse {beside}")), work);

    world.git(&["branch", "-D", &beside]);
    world.git(&["reflog", "expire", "--expire=now", "--all"]);
    world.git(&["update-ref", "-d", "ORIG_HEAD"]);
    world.git(&["gc", "-q", "--prune=now"]);
    assert_has(&world.refused(&["undo", &id]), "no longer has commit");
}

#[test]
fn a_yes_to_deleting_a_branch_lapses_when_the_branch_gains_a_commit() {
    let world = World::new();
    let commit_aside = |message: &str| {
        world.git(&["switch", "-q", "topic"]);
        world.git(&["commit", "-q", "--allow-empty", "-m", message]);
        world.git(&["switch", "-q", "main"]);
    };
    world.git(&["branch", "topic"]);
    commit_aside("Shown");
    let (_hook, id) = world.park(&world.bash("git branch -D topic"));
    commit_aside("Not shown");
    let (_, next) = world.parked(|| world.ok(&["approve", &id]));
    assert_has(&text(&world.show(&next)["changed"]), "newer commits of branch topic");
}

#[test]
fn what_an_undo_replaces_is_kept_even_if_the_call_put_it_there() {
    let world = World::new();
    let id = approve_and_run(&world, "mv notes/ideas.md notes/todo.md");
    world.ok(&["undo", &id]);
    assert_eq!(world.read("notes/todo.md"), "- ship\n");
    world.ok(&["undo", &text(&world.list(&["undo"]).pop().unwrap()["id"])]);
    assert_eq!(world.read("notes/todo.md"), "- rest\n");
}

#[test]
fn each_drop_of_a_line_is_of_the_stash_that_is_there_by_then() {
    let world = World::new();
    for message in ["first", "second", "third"] {
        world.write("README.md", message);
        world.git(&["stash", "push", "-m", message]);
    }
    let effects = world.json(&["check", "while git stash drop; do :; done"])["effects"].take();
    assert_eq!(effects[0]["title"], "Drop every stash");
    let id = approve_and_run(&world, "git stash drop; git stash drop stash@{1}");
    assert_eq!(world.show(&id)["effects"][1]["detail"], "On main: first");
    world.ok(&["undo", &id]);
    assert_eq!(
        git_says(&world, "stash list --format=%gs"),
        "On main: third\nOn main: first\nOn main: second\n"
    );
}

#[test]
fn a_call_that_may_never_run_crowds_out_no_snapshot() {
    let world = World::with_config("[undo]\ntotal = 10");
    let id = approve_and_run(&world, "rm notes/todo.md");
    assert_eq!(world.outcome(&world.bash("rm notes/ideas.md")), "ask");
    assert_has(&world.ok(&["undo"]), &id);
}

#[test]
fn a_worktree_comes_back_as_one_and_what_is_only_staged_is_not_promised() {
    let world = World::new();
    world.git(&["worktree", "add", "-q", "fix"]);
    world.write("fix/README.md", "work");
    world.ok(&["undo", &approve_and_run(&world, "rm -rf fix")]);
    assert_eq!(git_says(&world, "-C fix branch --show-current"), "fix\n");

    world.git(&["add", "notes"]);
    fs::remove_dir_all(world.project.join("notes")).unwrap();
    assert_eq!(world.show(&approve(&world, &world.bash("git reset --hard")))["undo"]["possible"], false);
}
