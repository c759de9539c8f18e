//! What is not kept, what goes when the store is full, and what happens when a checkpoint fails.

use super::*;

#[test]
fn a_read_only_call_opens_no_store() {
    let world = World::new();
    for call in
        [world.bash("git status && ls | wc -l"), world.call("Read", json!({"file_path": "README.md"}))]
    {
        world.around(&call, || {});
    }
    assert!(!world.state.exists());
}

#[test]
fn scratch_goes_before_the_only_copy_of_someones_work_and_real_bytes_count() {
    let world = World::with_config("[undo]\ntotal = '3MB'");
    unseen(&world, "rm -r notes");
    let precious = newest(&world);
    for _ in 0..20 {
        unseen(&world, "head -c 400000 /dev/urandom > scratch.bin");
    }
    assert!(store_size(&world) < 4 << 20, "{}", store_size(&world));
    assert!((2..12).contains(&world.list(&["timeline"]).len()));
    assert_has(&world.ok(&["undo", &precious]), "Restored 2 files");
}

#[test]
fn entries_expire_and_their_content_leaves_the_disk() {
    let world = World::new();
    world.sh("head -c 2000000 /dev/urandom > data.bin");
    unseen(&world, "rm data.bin");
    assert!(store_size(&world) > 2_000_000);
    world.configure("[undo]\nkeep = 1");
    eventually("the entry's end", || world.list(&["undo"]).is_empty().then_some(()));
    assert!(store_size(&world) < 1_000_000, "{}", store_size(&world));
}

#[test]
fn what_is_too_large_is_listed_held_and_never_promised_or_replaced() {
    let world = World::with_config("[undo]\nper_call = 20000");
    unseen(&world, "head -c 30000 /dev/urandom > own.bin");
    assert_has(&world.doctor(), "own.bin (it is over the limit `undo.per_call`)");
    let (before, _) = world.around(&world.bash("rm own.bin"), || {});
    before.assert("ask", "no checkpoint has own.bin");
    assert_has(&world.refused(&["undo", "--last", "--force"]), "what is there now could not be kept");

    world.sh("head -c 30000 /dev/urandom > notes/video.mp4");
    let before = tree(&world.project);
    assert_eq!(unseen(&world, "mv notes old").0, Value::Null);
    world.ok(&["undo", "--last"]);
    assert_eq!(tree(&world.project), before);
    assert_has(
        unseen(&world, "rm -r notes").to_person().unwrap(),
        "brings it back, except for notes/video.mp4",
    );
    assert_has(&world.refused(&["undo", "--last"]), "notes/video.mp4: no checkpoint has it");
    assert_eq!(world.read("notes/todo.md"), "- ship\n");

    world.configure("");
    unseen(&world, "true");
    assert!(!world.doctor().contains("own.bin"));
}

#[test]
fn what_cannot_be_read_and_a_project_that_is_home_are_named() {
    let world = World::new();
    world.write("secret/a", "a");
    let world = world.unprivileged();
    world.sh("chmod 0 notes/todo.md secret");
    unseen(&world, "true");
    assert_has(&world.doctor(), "secret (it cannot be read) and notes/todo.md (it cannot be read)");
    world.sh("chmod 755 secret");

    let at_home =
        String::from_utf8(world.command(&["doctor"]).current_dir(&world.home).output().unwrap().stdout)
            .unwrap();
    assert_has(&at_home, "too broad to checkpoint");
    let id = world.approve(&with(&world.bash("rm -rf \"$X\""), json!({"cwd": world.home})), &[]).0;
    assert_has(&text(&world.show(&id)["undo"]["detail"]), "too broad to checkpoint");
}

#[test]
fn a_failed_checkpoint_is_told_once_and_holds_what_would_have_passed_because_of_it() {
    let world = World::with_config("when_undoable = 'notify'");
    write_tool(&world, "scratch.py", "print(1)");
    world.sh("head -c 100000 /dev/urandom > new.bin");
    // The store can be read, but can grow no further.
    let hook = |command: &str| {
        let mut hook = world.program("bash");
        hook.args(["-c", "trap '' XFSZ; ulimit -f 64; HOLDPOINT_WINDOW=0 exec \"$0\" hook"])
            .arg(&world.binary);
        Hook::start(&mut hook, world.bash(command).to_string().as_bytes()).finish()
    };
    let first = hook("make");
    assert_eq!(first.decision(), "pass");
    assert_has(first.to_person().unwrap(), "could not take a checkpoint");
    assert_eq!(hook("make").0, Value::Null);
    hook("rm scratch.py").assert("ask", "no checkpoint could be taken");
    hook("rm -rf notes").assert("ask", "cannot be undone");
    assert_eq!(world.list(&["log"]).len(), 2);

    unseen(&world, "rm new.bin");
    assert_has(&world.ok(&["undo", "--last"]), "restored new.bin");
}

#[test]
fn a_damaged_store_is_named_with_what_to_do() {
    let world = World::new();
    world.write(
        world.state.join("checkpoints.db"),
        "not a database, but long enough to be read as one".repeat(50),
    );
    assert_has(world.hook(&world.bash("make")).finish().to_person().unwrap(), "is damaged; move it away");
    assert_has(&world.doctor(), "FAIL  checkpoints");
}

#[test]
fn a_large_project_is_kept_though_the_daemon_cannot_start() {
    let world = World::new();
    world.sh("mkdir -p many ../.holdpoint/daemon.sock; cd many; for i in $(seq 600); do echo $i > $i; done");
    assert_eq!(unseen(&world, "true").0, Value::Null);
    assert_has(unseen(&world, "rm -r many").to_person().unwrap(), "and 597 more");
    assert_has(&world.ok(&["undo", "--last"]), "Restored 600 files");
    assert_eq!(world.read(world.state.join("daemon.log")).lines().count(), 1);
}
