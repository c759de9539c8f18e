//! Each way of getting holdpoint, tried as a new user would: install it, hold a call, approve it and undo it.
//!
//! The release is packed from the binary under test, unless `HOLDPOINT_RELEASE` names a folder that has one.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

use super::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// All that the user has: no Rust and no C compiler.
const PROGRAMS: &str = "bash dirname env git gzip node npm npx rm sh tar uname";

fn release() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        env::var_os("HOLDPOINT_RELEASE").map(PathBuf::from).unwrap_or_else(|| {
            let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("release");
            let _ = fs::remove_dir_all(&folder);
            succeed(Command::new(Path::new(ROOT).join(".ci/release")).arg(&folder).arg(BINARY));
            folder
        })
    })
}

/// Someone who is not root, with the release in `~/Downloads`.
struct User {
    world: World,
    path: PathBuf,
}

impl User {
    fn new() -> Self {
        let world = World::new();
        succeed(Command::new("cp").arg("-R").arg(release()).arg(world.home.join("Downloads")));
        let path = world.root.path().join("programs");
        fs::create_dir(&path).unwrap();
        for program in PROGRAMS.split(' ') {
            symlink(world.sh(&format!("command -v {program}")).trim(), path.join(program)).unwrap();
        }
        Self { world: world.unprivileged(), path }
    }

    fn shell(&self, line: &str) -> Command {
        let mut shell = self.world.program("/bin/sh");
        shell.args(["-ec", line]).env("PATH", &self.path).env("npm_config_offline", "true");
        shell.current_dir(self.world.home.join("Downloads"));
        shell
    }
}

/// Goes through the registered entries, which must run `binary`.
fn assert_holds_approves_and_undoes(mut world: World, binary: &str) {
    world.binary = world.home.join(binary);
    assert!(!fs::read(&world.binary).unwrap().starts_with(b"#!"));
    let run = |payload: &Value| {
        let command = text(&handlers(&world, &text(&payload["hook_event_name"]))[0]["command"]);
        assert!(command.starts_with(world.binary.to_str().unwrap()), "{command}");
        let mut shell = world.program("/bin/sh");
        Hook::start(shell.args(["-c", &command]).envs([HEADLESS]), payload.to_string().as_bytes())
    };
    let call = world.bash("rm -rf notes");
    let (hook, id) = world.parked(|| run(&call));
    world.ok(&["approve", &id]);
    assert_eq!(hook.finish().decision(), "allow");
    world.sh("rm -rf notes");
    run(&event(&call, "PostToolUse")).finish();
    world.ok(&["undo", "--last"]);
    assert_eq!(world.read("notes/todo.md"), "- ship\n");
}

#[test]
#[ignore = "needs npm; tests/run runs it"]
fn the_archive_installs_with_no_compiler() {
    let user = User::new();
    succeed(Command::new("shasum").args(["-c", "SHA256SUMS"]).current_dir(release()));
    let output =
        succeed(&mut user.shell("tar -xzf holdpoint-*.tar.gz; holdpoint-*/install.sh; rm -r holdpoint-*"));
    assert_has(&output, "denied a sample call");
    assert_holds_approves_and_undoes(user.world, ".local/bin/holdpoint");
}

#[test]
#[ignore = "needs npm; tests/run runs it"]
fn the_npm_packages_register_a_binary_that_outlives_the_cache() {
    let user = User::new();
    let packages = "--package ./holdpoint-[0-9]*.tgz --package ./holdpoint-[a-z]*.tgz";
    succeed(&mut user.shell(&format!("npx --yes {packages} holdpoint install; rm -r ~/.npm")));
    assert_holds_approves_and_undoes(user.world, ".local/bin/holdpoint");
}

#[test]
#[ignore = "needs npm; tests/run runs it"]
fn a_global_npm_command_passes_on_input_and_exit_codes_and_names_a_missing_platform() {
    let user = User::new();
    let (install, command) = ("npm install --global --prefix ~/.local", "~/.local/bin/holdpoint");
    succeed(&mut user.shell(&format!("{install} ./holdpoint-[0-9]*.tgz")));
    assert_has(&fail(&mut user.shell(command)), "is missing; install holdpoint-");
    succeed(&mut user.shell(&format!("{install} ./holdpoint-*.tgz; {command} install")));
    assert_has(&succeed(&mut user.shell(&format!("echo nonsense | {command} hook"))), "holdpoint failed");
    assert_eq!(user.shell(&format!("{command} --no-such-flag")).output().unwrap().status.code(), Some(2));
    assert_holds_approves_and_undoes(user.world, ".local/libexec/holdpoint");
}

/// One test, as both share the compiled dependencies. `--git` installs the last commit.
#[test]
#[ignore = "builds holdpoint twice; tests/run runs it"]
fn cargo_installs_from_git_and_from_the_packaged_crate() {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cargo-install");
    let cargo = |args: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(args).arg("--locked").arg("--target-dir").arg(&target).current_dir(ROOT);
        cargo
    };
    succeed(&mut cargo(&["package", "--no-verify", "--allow-dirty"]));
    let (name, unpacked) = (concat!("holdpoint-", env!("CARGO_PKG_VERSION")), tempfile::tempdir().unwrap());
    succeed(
        Command::new("tar")
            .arg("-xzf")
            .arg(target.join(format!("package/{name}.crate")))
            .current_dir(&unpacked),
    );

    let (url, folder) = (format!("file://{ROOT}"), unpacked.path().join(name));
    for source in [["--git", &url], ["--path", folder.to_str().unwrap()]] {
        let world = World::new();
        let root = world.home.join(".cargo");
        succeed(cargo(&["install", "--debug"]).args(source).arg("--root").arg(&root));
        succeed(world.program(root.join("bin/holdpoint")).arg("install"));
        assert_holds_approves_and_undoes(world, ".cargo/bin/holdpoint");
    }
}
