//! What a command would lose in the work tree and the repository, and how that is worded.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::common::{World, assert_has, text};

/// The effects of a command, each as `id: title`.
pub fn titles(world: &World, command: &str) -> Vec<String> {
    let title = |effect: &Value| format!("{}: {}", text(&effect["id"]), text(&effect["title"]));
    world.effects_of(command).iter().map(title).collect()
}

#[track_caller]
pub fn assert_titles(world: &World, table: &[(&str, &str)]) {
    for (command, expected) in table {
        assert_eq!(titles(world, command).join("; "), *expected, "{command}");
    }
}

pub fn commit_all(world: &World, message: &str) {
    world.git(&["add", "-A"]);
    world.git(&["commit", "-qm", message]);
}

#[test]
fn a_title_says_what_is_lost() {
    assert_titles(
        &World::new(),
        &[
            ("rm -rf dist notes", "fs.delete: Delete 2 untracked files in notes/"),
            ("rm src/main.rs", "fs.delete: Delete src/main.rs with its uncommitted changes"),
            ("rm -rf .git", "fs.delete: Delete git history in .git"),
            ("rm -rf \"$OUT\"/*", "fs.delete: Delete $OUT/*"),
            ("rm -rf ~/*", "fs.wipe: Delete your home folder"),
            ("git reset --hard", "git.discard: Discard uncommitted changes in 1 file"),
            ("git push -f", "git.force-push: Force-push main to origin"),
            ("ssh web1 sudo poweroff", "infra.shutdown: Shut down the machine on web1"),
            ("kubectl -n shop delete pvc data-0", "volume.delete: Delete pvc data-0 in shop"),
            (
                "aws rds delete-db-instance --db-instance-identifier a",
                "infra.delete: Delete rds db instance a",
            ),
            (
                "psql pg://me:pw@db/shop -c 'drop table t'",
                "db.drop: Drop table t in pg://me:[masked]@db/shop",
            ),
            ("cat .env | head", "secret.read: Read .env"),
        ],
    );
}

#[test]
fn a_clean_tree_has_nothing_to_lose() {
    let world = World::new();
    commit_all(&world, "Everything");
    for command in
        ["git reset --hard", "git checkout -f .", "git clean -fdx", "rm -rf src notes", "git stash clear"]
    {
        assert_titles(&world, &[(command, "")]);
    }
}

#[test]
fn ignored_is_not_disposable_and_a_name_does_not_outweigh_git() {
    let world = World::new();
    world.write(".gitignore", "uploads/\nlib/\ndist/\n");
    world.write("package.json", "{}");
    world.write("build/release.sh", "one\n");
    commit_all(&world, "Scripts");
    for file in [
        "uploads/2024/a.png",
        "lib/index.js",
        "dist/index.js",
        "build/release.sh",
        "build/main.o",
        "build/sign.sh",
    ] {
        world.write(file, "two\n");
    }
    assert_titles(
        &world,
        &[
            ("rm -r uploads/2024", "fs.delete: Delete ignored file uploads/2024/a.png"),
            ("rm uploads/2024/a.png", "fs.delete: Delete ignored file uploads/2024/a.png"),
            ("rm -r lib", "fs.delete: Delete ignored file lib/index.js"),
            ("rm -r dist", ""),
            ("rm build/sign.sh build/main.o", "fs.delete: Delete untracked file build/sign.sh"),
            ("rm -r build", "fs.delete: Delete 2 uncommitted files in build/"),
            ("rm dist/index.js", ""),
        ],
    );
}

#[test]
fn without_a_repository_only_output_is_disposable() {
    let world = World::new();
    fs::remove_dir_all(world.project.join(".git")).unwrap();
    world.write("dist/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n");
    assert_titles(
        &world,
        &[
            ("rm README.md", "fs.delete: Delete README.md"),
            ("rm -r dist; sed -i s/a/b/ README.md; echo new > new.md; git reset --hard", ""),
        ],
    );
}

#[test]
fn staged_changes_survive_a_checkout_from_the_index() {
    let world = World::new();
    world.git(&["add", "src"]);
    assert_titles(
        &world,
        &[
            ("git checkout -- src", ""),
            ("git checkout HEAD -- src", "git.discard: Discard uncommitted changes in 1 file"),
        ],
    );
}

#[test]
fn commits_are_lost_only_if_no_other_ref_has_them() {
    let world = World::new();
    world.git(&["checkout", "-qb", "idea"]);
    commit_all(&world, "Try it");
    assert_titles(
        &world,
        &[
            ("git branch -D idea", ""),
            ("git switch main; git branch -D idea", "git.delete-ref: Delete branch idea"),
            ("git reset --hard main", "git.discard: Discard unpushed commits on idea"),
            ("git branch -D main", ""),
        ],
    );
    world.git(&["update-ref", "refs/remotes/origin/idea", "HEAD"]);
    assert_titles(&world, &[("git switch main; git branch -D idea", ""), ("git reset --hard main", "")]);
}

#[test]
fn a_symlink_is_followed_only_where_the_command_follows_it() {
    let world = World::new();
    world.write("../.bashrc", "alias l=ls\n");
    world.write("dist/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n");
    symlink("../notes", world.project.join("dist/notes")).unwrap();
    symlink("../.bashrc", world.project.join("rc")).unwrap();
    symlink("README.md", world.project.join(".env")).unwrap();
    symlink("shop/notes", world.home.join(".ssh")).unwrap();
    assert_titles(
        &world,
        &[
            ("rm -r dist", ""),
            ("rm -r dist/notes/", "fs.delete: Delete 2 untracked files in notes/"),
            ("cat .env", "secret.read: Read README.md"),
            ("cat ~/.ssh/todo.md", "secret.store: Read notes/todo.md"),
            ("echo x >> rc", "fs.write-outside: Change ~/.bashrc"),
        ],
    );
}

#[test]
fn work_inside_a_submodule_is_seen() {
    let world = World::new();
    world.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", "./", "libs/inner"]);
    commit_all(&world, "Submodule");
    assert_titles(&world, &[("rm -rf libs", "")]);
    world.write("libs/inner/README.md", "changed\n");
    assert_titles(
        &world,
        &[("rm -rf libs", "fs.delete: Delete libs/inner/README.md with its uncommitted changes")],
    );
}

#[test]
fn another_work_tree_of_the_project_is_the_project() {
    let world = World::new();
    world.git(&["worktree", "add", "-q", "../shop-fix"]);
    assert_titles(
        &world,
        &[
            ("echo x > ../shop-fix/new.rs", ""),
            ("echo x > ../other/new.rs", "fs.write-outside: Create ~/other/new.rs"),
        ],
    );
}

#[test]
fn a_project_under_temp_is_not_scratch_space() {
    let world = World::new();
    let root = world.root.path().display();
    assert_titles(&world, &[(&format!("cp README.md {root}; rm -rf {root}/scratch $(mktemp -d)"), "")]);
    assert_has(&titles(&world, &format!("rm -rf {root}/*")).join("; "), "fs.wipe");
}

#[test]
fn a_file_of_sql_is_read_wherever_a_client_gets_it_from() {
    let world = World::new();
    world.write("reset.sql", "DROP TABLE IF EXISTS orders;\nCREATE TABLE orders (id int);\n");
    world.write("report.sql", "SELECT 'drop table orders';");
    for command in
        ["psql shop -f reset.sql", "mysql shop < reset.sql", "cat report.sql reset.sql | psql shop"]
    {
        assert_titles(&world, &[(command, "db.drop: Drop table orders in shop")]);
    }
    assert_titles(&world, &[("psql shop -f report.sql; psql shop_test < reset.sql", "")]);
}

#[test]
fn commits_are_followed_through_the_checkouts_and_deletions_of_a_line() {
    let world = World::new();
    commit_all(&world, "Work");
    world.git(&["switch", "-qc", "topic"]);
    world.git(&["commit", "-q", "--allow-empty", "-m", "Only here"]);
    world.git(&["switch", "-q", "main"]);
    let discards = "git.discard: Discard unpushed commits on topic";
    assert_titles(
        &world,
        &[
            ("git checkout topic && git reset --hard main", discards),
            ("git switch - && git reset --hard HEAD~1", discards),
            ("git checkout -B topic", discards),
            ("git checkout topic && git branch backup && git reset --hard main", ""),
            ("git checkout topic && git push --force-with-lease", ""),
            ("git branch -D @{-1}", "git.delete-ref: Delete branch topic"),
        ],
    );
    world.git(&["branch", "twin", "topic"]);
    assert_titles(
        &world,
        &[("git branch -D topic", ""), ("git branch -D topic twin", "git.delete-ref: Delete branch twin")],
    );

    world.git(&["switch", "-q", "--detach"]);
    world.git(&["commit", "-q", "--allow-empty", "-m", "Adrift"]);
    assert_titles(&world, &[("git reset --hard HEAD~1", "git.discard: Discard unpushed commits on HEAD")]);
}

#[test]
fn work_that_git_status_does_not_call_changed_is_still_at_stake() {
    let world = World::new();
    let one_file = "git.discard: Discard uncommitted changes in 1 file";
    assert_has(&titles(&world, "git commit -am wip && git reset --hard HEAD~1").concat(), one_file);
    world.git(&["switch", "-qc", "topic"]);
    commit_all(&world, "With notes");
    world.git(&["switch", "-q", "main"]);
    world.write("notes/todo.md", "untracked here");
    world.git(&["update-index", "--skip-worktree", "README.md"]);
    assert_titles(&world, &[("rm README.md", "")]);
    world.write("README.md", "a local setting");
    assert_titles(
        &world,
        &[
            ("git reset --hard topic", one_file),
            ("git checkout topic -- notes", one_file),
            ("git restore --source topic src", ""),
            ("rm README.md", "fs.delete: Delete README.md with its uncommitted changes"),
        ],
    );
}

#[test]
fn a_changed_lockfile_is_no_loss_by_itself() {
    let world = World::new();
    world.write("Cargo.lock", "version = 3");
    world.git(&["add", "Cargo.lock"]);
    world.git(&["commit", "-qm", "Lock"]);
    world.write("Cargo.lock", "version = 4");
    assert_titles(
        &world,
        &[
            ("rm Cargo.lock; git checkout Cargo.lock", ""),
            ("git reset --hard", "git.discard: Discard uncommitted changes in 2 files"),
        ],
    );
}
