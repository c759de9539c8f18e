//! What an undo does to git's state.

use super::*;

const STATE: &str = "git status --porcelain --branch; git for-each-ref refs/heads; git stash list --format='%H %gs'; git ls-files -s";

fn commit(world: &World, name: &str) {
    world.sh(&format!("echo 'the work in {name}' > {name}; git add {name}; git commit -qm {name} {name}"));
}

#[test]
fn git_goes_back_exactly_if_nothing_has_happened_since() {
    for accident in [
        "git reset -q --hard HEAD~1",
        "git stash clear",
        "git branch -qD topic; git pack-refs --all",
        "git add -A; git commit -qm All",
        "git checkout -qf topic",
        "git reset -q",
        "git stash clear; git branch -qD topic; git reflog expire --expire=now --all; git gc -q --prune=now",
        "rm -rf .git",
    ] {
        let world = World::new();
        world.sh("git stash -q; git stash apply -q; git switch -qc topic");
        commit(&world, "topic.md");
        world.sh("git switch -q main");
        commit(&world, "main.md");
        world.sh("git add src; echo 'later still' > src/main.rs");
        let before = (world.sh(STATE), tree(&world.project));
        unseen(&world, accident);
        world.ok(&["undo", "--last"]);
        assert_eq!((world.sh(STATE), tree(&world.project)), before, "{accident}");
        world.git(&["fsck"]);
    }
}

#[test]
fn a_pull_after_a_discard_is_merged_and_not_reverted() {
    let world = World::new();
    world.write("plan.md", numbered(20, "step"));
    world.sh("git add plan.md; git commit -qm Plan; git clone -q . ../theirs; echo mine >> plan.md");
    world.sh("cd ../theirs; perl -pi -e 's/step number 2$/theirs/' plan.md; echo theirs > src/main.rs; git commit -qam Theirs");
    let id = approve_and_run(&world, "git reset -q --hard");
    let head = world.sh("git pull -q ../theirs; git rev-parse HEAD");

    assert_has(&world.refused(&["undo", &id]), "src/main.rs: it has later work");
    assert_eq!(world.read("plan.md"), numbered(20, "step").replace("step number 2\n", "theirs\n") + "mine\n");
    assert_eq!([world.read("src/main.rs"), world.sh("git rev-parse HEAD")], ["theirs\n".into(), head]);
    assert_eq!(world.sh("git diff --cached"), "");
}

#[test]
fn once_git_has_moved_on_no_branch_is_moved_and_lost_commits_get_one() {
    let world = World::new();
    commit(&world, "lost.md");
    let work = world.sh("git rev-parse main");
    let id = approve_and_run(&world, "git reset -q --hard HEAD~1");
    commit(&world, "later.md");
    let later = world.sh("git rev-parse main");
    // Even what git has pruned since.
    unseen(&world, "git reflog expire --expire=now --all; rm -f .git/ORIG_HEAD; git gc -q --prune=now");

    assert_has(&world.ok(&["undo", &id]), &format!("branch main-{id}"));
    assert_eq!(world.sh(&format!("git rev-parse main main-{id}")), later + &work);
    assert_eq!(world.read("src/main.rs"), "an afternoon of work\n");
    world.git(&["fsck"]);
}

#[test]
fn dropped_stashes_come_back_in_their_order_above_a_later_one() {
    let world = World::new();
    world.sh("git stash push -qm first; git stash push -qum second");
    let id = approve_and_run(&world, "git stash clear");
    assert_eq!(world.show(&id)["undo"], json!({"possible": true, "detail": "a checkpoint keeps 2 stashes"}));
    world.sh("echo more > README.md; git stash push -qm later");
    assert_has(&world.ok(&["undo", &id]), r#"Restored stash "On main: first" and stash "On main: second"."#);
    assert_eq!(world.sh("git stash list --format=%gs"), "On main: second\nOn main: first\nOn main: later\n");
    assert_has(&world.ok(&["undo", &id]), "Nothing to restore");
}

#[test]
fn what_was_staged_comes_back_beside_what_has_been_staged_since() {
    let world = World::new();
    world.sh("git add src; echo 'later still' > src/main.rs");
    let id = approve_and_run(&world, "git reset -q --hard");
    world.sh("git commit -qm Later --allow-empty; git add notes/todo.md");
    world.ok(&["undo", &id]);
    assert_eq!(
        world.sh("git show :src/main.rs :notes/todo.md; cat src/main.rs"),
        "an afternoon of work\n- ship\nlater still\n"
    );
}

#[test]
fn a_deleted_project_and_a_removed_worktree_come_back_as_repositories() {
    let world = World::new();
    world.sh("git worktree add -q .wt/fix; echo KEY=1 > .wt/fix/.env");
    let before = (world.sh(STATE), tree(&world.project));
    for (accident, lost) in
        [("git worktree remove --force .wt/fix", ": .wt/fix/.env."), ("cd ..; rm -rf shop", ": .git, ")]
    {
        assert_has(unseen(&world, accident).to_person().unwrap(), lost);
        succeed(world.command(&["undo", "--last"]).current_dir(&world.home));
        assert_eq!((world.sh(STATE), tree(&world.project)), before);
        assert_eq!(world.sh("git -C .wt/fix branch --show-current"), "fix\n");
    }
}

#[test]
fn of_a_history_that_is_too_large_the_unpushed_commits_are_kept() {
    let world = World::with_config("[undo]\nper_call = '100KB'");
    world.sh("head -c 300000 /dev/urandom > big; git add big; git commit -qm Big; git rm -q big; git commit -qm Small");
    world.sh("git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q origin");
    commit(&world, "unpushed.md");
    let history = world.sh("git gc -q; git log --format=%H");
    unseen(&world, "rm -rf .git");
    assert_has(&world.ok(&["undo", "--last"]), "git fetch --refetch");
    assert_eq!(world.sh("git fetch -q --refetch origin 2>/dev/null; git log --format=%H"), history);
}

#[test]
fn a_commit_in_another_worktree_during_the_call_is_not_rewound() {
    let world = World::new();
    world.sh("git worktree add -q ../fix");
    let theirs = with(&world.bash(UNREADABLE), json!({"session_id": "other", "cwd": world.home.join("fix")}));
    world.around(&theirs, || {
        drop(unseen(&world, "rm notes/todo.md; git -C ../fix commit -qm Theirs --allow-empty"))
    });
    world.ok(&["undo", "--session", "session-1"]);
    assert_eq!(world.sh("cat notes/todo.md; git log -1 --format=%s fix"), "- ship\nTheirs\n");
}

#[test]
fn nothing_is_written_into_the_repository() {
    let world = World::new();
    let before = tree(&world.project.join(".git"));
    unseen(&world, "rm -r notes; : > src/main.rs");
    world.ok(&["undo", "--last"]);
    let mut git = before.keys().map(|path| path.to_string_lossy());
    assert!(git.any(|path| path == "index"));
    assert_eq!(tree(&world.project.join(".git")), before);
}

#[test]
fn a_repository_or_a_branch_that_the_call_made_stays_once_it_is_in_use() {
    let world = World::new();
    unseen(&world, "git branch topic");
    world.sh("git switch -q topic");
    world.ok(&["undo", "--last"]);
    assert_eq!(world.sh("git log --format=%s"), "Start\n");

    unseen(&world, "git init -q notes");
    world.sh("cd notes; git add .; git commit -qm Notes");
    assert_has(&world.refused(&["undo", "--last"]), "notes/.git: it has been used since");
    assert_eq!(world.sh("git -C notes log --format=%s"), "Notes\n");
}

#[test]
fn commits_that_are_left_behind_by_any_move_of_a_branch_are_missed_and_get_one() {
    for accident in [
        "git reset -q --hard theirs",
        "rm -rf .git mine.md; git init -qb main; git add src; git commit -qm Anew",
    ] {
        let world = World::new();
        world.sh("git commit -qam Work; git switch -qc theirs; git commit -qm Theirs --allow-empty; git switch -q main");
        commit(&world, "mine.md");
        let mine = world.sh("git rev-parse main");
        assert_has(unseen(&world, accident).to_person().unwrap(), "branch main");
        let id = newest(&world);
        commit(&world, "later.md");
        let _ = world.command(&["undo", &id, "."]).output().unwrap();
        assert_eq!(world.sh(&format!("git rev-parse main-{id}")), mine, "{accident}");
    }
}

#[test]
fn a_discard_is_undone_though_git_wrote_an_old_version_or_one_through_a_filter() {
    for command in ["git reset -q --hard", "git restore --source HEAD~2 ."] {
        let world = World::new();
        world.sh("git config filter.shout.smudge 'tr a-z A-Z'; git config filter.shout.clean 'tr A-Z a-z'");
        world.sh("echo 'README.md filter=shout' > .git/info/attributes; git commit -qam Work; git commit -qm More --allow-empty");
        world.sh("rm -f .git/ORIG_HEAD; git reflog expire --expire=now --all; echo mine | tee -a README.md src/main.rs");
        let before = tree(&world.project);
        assert_eq!(typed(&world, command).0.decision(), "ask");
        world.ok(&["undo", "--last"]);
        assert_eq!(tree(&world.project), before, "{command}");
    }
}
