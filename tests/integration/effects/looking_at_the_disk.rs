//! Looking at the work tree runs nothing of the project's, and ends in time.

use std::fs;
use std::path::{Path, PathBuf};

use super::work_tree::assert_titles;
use crate::common::{World, assert_has, succeed};

/// A program that leaves the file `ran` in home, and then does `rest`.
fn spy(world: &World, name: &str, rest: &str) -> PathBuf {
    let program = world.home.join("bin").join(name);
    world.script(&program, &format!(": > '{}/ran'\n{rest}", world.home.display()));
    program
}

fn check_with_path(world: &World, path: &Path, command: &str) -> String {
    succeed(world.command(&["check", command]).env("PATH", path))
}

#[test]
fn looking_runs_nothing_that_the_repository_configures_and_writes_nothing() {
    let world = World::new();
    let spy = spy(&world, "spy", "cat");
    world.write(".git/info/attributes", "* filter=a=b diff=spy\n");
    for setting in
        ["core.fsmonitor", "filter.a=b.clean", "filter.a=b.process", "diff.spy.textconv", "diff.external"]
    {
        world.git(&["config", setting, spy.to_str().unwrap()]);
    }
    world.git(&["config", "filter.a=b.required", "true"]);
    // Of the same size, so that git has to compare contents.
    world.write("README.md", "# Shoe\n");
    let index = fs::read(world.project.join(".git/index")).unwrap();
    assert_titles(
        &world,
        &[
            ("git reset --hard", "git.discard: Discard uncommitted changes in 2 files"),
            ("git ls-files | xargs rm", "fs.delete: Delete 2 modified files in the project"),
        ],
    );
    assert!(!world.home.join("ran").exists());
    assert_eq!(fs::read(world.project.join(".git/index")).unwrap(), index);
}

#[test]
fn a_harmless_call_starts_no_git() {
    let world = World::new();
    spy(&world, "git", "");
    let harmless =
        "git status && cargo test > /tmp/log; sed -i s/a/b/ src/main.rs; rm -rf node_modules; echo > new";
    assert_has(&check_with_path(&world, &world.home.join("bin"), harmless), "Verdict: pass");
    assert!(!world.home.join("ran").exists());
    check_with_path(&world, &world.home.join("bin"), "git reset --hard");
    assert!(world.home.join("ran").exists());
}

#[test]
fn a_missing_or_frozen_git_holds_the_call() {
    let world = World::new();
    let bin = world.home.join("bin");
    assert_has(&check_with_path(&world, &bin, "rm README.md"), "git could not be started");
    spy(&world, "git", "exec /bin/sleep 600");
    assert_has(&check_with_path(&world, &bin, "rm README.md"), "git took too long");
}

#[test]
fn moves_that_multiply_past_the_deadline_are_held() {
    let world = World::new();
    let guesses: String = (0..9).map(|n| format!("[ -f x ] && a=${{a}}{n} || b=${{b}}{n}; ")).collect();
    let moves = format!("a=dist/a; b=dist/b; {guesses}{}", "mv $a $b; mv $b $a; ".repeat(40));
    assert_has(&world.ok(&["check", &moves]), "too many moves and copies to check");
}

#[test]
fn a_folder_that_is_copied_onto_itself_is_not_compared_with_itself() {
    let world = World::new();
    world.write("notes/too-large-to-compare.bin", vec![1; 2 << 20]);
    assert_titles(&world, &[("cp -r notes .", "")]);
}

#[test]
fn a_long_line_of_changes_is_followed_to_its_end() {
    let writes: String = (0..300).map(|n| format!("echo {n} > out{n}.txt && ")).collect();
    let line = format!("{writes} cp src/main.rs /tmp/ && rm -r notes");
    let world = World::new();
    assert_titles(&world, &[(&line, "fs.delete: Delete 2 untracked files in notes/")]);
    let line = format!("{writes} mv notes kept && rm -r");
    assert_titles(
        &world,
        &[(&format!("{line} kept"), "fs.delete: Delete kept"), (&format!("{line} README.md"), "")],
    );
}
