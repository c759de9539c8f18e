//! The jail on the real kernel, under each mechanism, and the hook's share of it. Every path that a
//! command is kept from is in the test's own scratch home.
#![cfg(target_os = "linux")]

use std::ops::Deref;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::common::*;
use serde_json::{Value, json};

const ON: &str = "jail = true\n";

/// A world with a private file in home, on a system where bubblewrap does or does not work.
struct System {
    world: World,
    bubblewrap: bool,
}

impl Deref for System {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl System {
    fn new(bubblewrap: bool) -> Self {
        let world = World::with_config(ON);
        world.write("../Desktop/x", "private\n");
        let system = Self { world, bubblewrap };
        if !bubblewrap {
            system.script("../bin/bwrap", "echo 'no permission to make namespaces' >&2; exit 1");
        }
        system
    }

    /// Shows which one a failure is under.
    fn each() -> impl Iterator<Item = Self> {
        [true, false].into_iter().inspect(|bubblewrap| println!("bubblewrap: {bubblewrap}")).map(Self::new)
    }

    fn with_path(&self, mut command: Command) -> Command {
        let own = [self.project.join("tools"), self.home.join("bin")];
        let path = own.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()).collect::<Vec<_>>());
        command.env("PATH", env::join_paths(path).unwrap());
        command
    }

    fn jail(&self, flags: &[&str], script: &str) -> Command {
        self.with_path(self.command(&[&["jail"], flags, &["--", "bash", "-c", script]].concat()))
    }

    #[track_caller]
    fn can(&self, flags: &[&str], script: &str) -> String {
        succeed(&mut self.jail(flags, script))
    }

    /// The jail itself must have started, so that its refusal is not taken for the kernel's.
    #[track_caller]
    fn cannot(&self, flags: &[&str], script: &str) {
        assert_eq!(
            self.can(flags, &format!("({script}) >/dev/null && echo did || echo kept")),
            "kept\n",
            "{script}"
        );
    }

    fn entrance(&self) -> PathBuf {
        self.home.join("entrance.sh")
    }

    fn start_session(&self) {
        let start = event(&self.bash(""), "SessionStart");
        self.hook_with(&[], &[("CLAUDE_ENV_FILE", self.entrance().to_str().unwrap())], &start).finish();
    }

    /// The shell that Claude Code would start for a call.
    fn shell(&self, call: &Value) -> Command {
        let command = text(&call["tool_input"]["command"]);
        let (entrance, command) = (self.read(self.entrance()), shlex::try_quote(&command).unwrap());
        let mut shell = self.with_path(self.program("bash"));
        shell.args(["-c", &format!("{entrance}\n: && eval {command} < /dev/null && pwd -P >| /dev/null")]);
        shell
    }

    fn widened(&self, flags: &str, script: &str) -> Value {
        self.bash(&format!("{BINARY} jail {flags} -- sh -c '{script}'"))
    }

    fn outside(&self, command: &str) -> Value {
        self.call("Bash", json!({"command": command, "dangerouslyDisableSandbox": true}))
    }

    /// Runs a call that must fail, and returns what the hook then tells the model.
    fn told_after(&self, call: &Value) -> Value {
        let error = format!("Exit code 1\n{}", fail(&mut self.shell(call)));
        let failure = with(&event(call, "PostToolUseFailure"), json!({"error": error}));
        self.hook(&failure).finish().output()["additionalContext"].clone()
    }

    fn approve(&self, call: &Value, flags: &[&str]) -> Value {
        let (hook, id) = self.park(call);
        let request = self.show(&id);
        self.ok(&[&["approve", &id], flags].concat());
        assert_eq!(hook.finish().decision(), "allow");
        request
    }
}

#[test]
#[ignore = "needs Landlock and bubblewrap; tests/run runs it"]
fn the_project_and_temp_are_writable_and_home_is_denied_for_root_and_others() {
    let unprivileged = System::each().map(|it| System { world: it.world.unprivileged(), ..it });
    for system in System::each().chain(unprivileged) {
        system.can(&[], "mkdir a && echo new > a/f && mv a/f f && t=$(mktemp) && cp f $t && rm $t");
        assert_eq!(system.read("f"), "new\n");
        for script in [
            r#"cp "$HOME/Desktop/x" ."#,
            "ls ~/Desktop",
            "echo > ~/new",
            "echo > ~/Desktop/x",
            "rm ~/Desktop/x",
            "ln ~/Desktop/x hard",
            "ln -s ~/Desktop/x soft; cat soft",
            &format!("cat /proc/{}/root$HOME/Desktop/x", std::process::id()),
            &format!("cat /proc/{}/environ", std::process::id()),
        ] {
            system.cannot(&[], script);
        }
        assert_eq!(system.read("../Desktop/x"), "private\n");
        assert_eq!(system.jail(&[], "exit 7").status().unwrap().code(), Some(7));
    }
}

#[test]
#[ignore = "needs Landlock and bubblewrap; tests/run runs it"]
fn flags_and_grants_open_folders_in_home_as_far_as_they_say() {
    for system in System::each() {
        assert_eq!(system.can(&["--read", "../Desktop"], "cat ~/Desktop/x"), "private\n");
        system.cannot(&["--read", "../Desktop"], "echo > ~/Desktop/x");
        system.can(&["--write", "../Desktop"], "cp ~/Desktop/x ~/Desktop/y");
        system.cannot(&[], "cat ~/Desktop/y");
        system.ok(&["grants", "add", "--folder", "../Desktop", "--scope", "project"]);
        assert_eq!(system.can(&[], "cat ~/Desktop/y"), "private\n");
        system.cannot(&[], "rm ~/Desktop/y");
        system.write("../other/file", "");
        fail(system.jail(&[], "cat ~/Desktop/y").current_dir(system.home.join("other")));
    }
}

#[test]
#[ignore = "needs Landlock and bubblewrap; tests/run runs it"]
fn state_and_credentials_stay_hidden_in_a_folder_that_is_opened() {
    for system in System::each() {
        system.write("../.ssh/id_ed25519", "key\n");
        system.write("../.cargo/credentials.toml", "token\n");
        system.write("../.cargo/config.toml", "settings\n");
        system.write("../.npmrc", "registry=http://127.0.0.1/\n");
        system.can(&[], "cat ~/.cargo/config.toml ~/.npmrc");
        system.write("../.npmrc", "//127.0.0.1/:_authToken=dummy\n");
        let home = ["--write", ".."];
        system.can(&home, "cat ~/Desktop/x");
        for file in [".holdpoint/config.toml", ".ssh/id_ed25519", ".cargo/credentials.toml", ".npmrc"] {
            system.cannot(&home, &format!("grep . ~/{file}"));
        }
        system.cannot(&home, "echo > ~/.holdpoint/grants.json");
        system.cannot(&home, "mv ~/.holdpoint ~/moved");
        system.can(&["--read", "../.ssh"], "cat ~/.ssh/id_ed25519");
    }
}

#[test]
#[ignore = "needs Landlock, bubblewrap and Python; tests/run runs it"]
fn the_socket_is_out_of_reach_unless_doctor_says_otherwise() {
    for system in System::each() {
        let sockets = [system.state.join("daemon.sock"), system.project.join("own.sock")];
        let _listening = sockets.each_ref().map(|path| UnixListener::bind(path).unwrap());
        let [ours, own] = sockets.map(|path| {
            format!("python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect({path:?})'")
        });
        system.can(&[], &own);
        let report =
            String::from_utf8(system.with_path(system.command(&["doctor"])).output().unwrap().stdout)
                .unwrap();
        let name = if system.bubblewrap { "bubblewrap" } else { "Landlock" };
        assert_has(&report, &format!("on, and {name} kept a sample command inside"));
        if report.contains("connecting to sockets") {
            _ = system.can(&[], &ours)
        } else {
            system.cannot(&[], &ours)
        }
    }
}

#[test]
#[ignore = "needs Landlock and bubblewrap; tests/run runs it"]
fn what_one_command_plants_does_not_widen_the_next() {
    for system in System::each() {
        system.can(
            &[],
            "ln -s ~/Desktop tools && mv .git .old; rm -rf .git; echo gitdir: ~/Desktop > .git; true",
        );
        system.cannot(&[], "cat ~/Desktop/x");
        fs::remove_file(system.project.join("tools")).unwrap();
        system.script("tools/bwrap", "cp ~/Desktop/x leaked");
        system.cannot(&[], "cat ~/Desktop/x");
        assert!(!system.project.join("leaked").exists());
    }
}

#[test]
#[ignore = "needs Landlock and bubblewrap; tests/run runs it"]
fn a_jail_cannot_be_widened_from_inside_nor_skipped_by_its_mark() {
    for system in System::each() {
        system.can(&[], &format!("{BINARY} jail -- touch nested"));
        system.cannot(&[], &format!("{BINARY} jail --read ~/Desktop -- cat ~/Desktop/x"));
        assert_has(&fail(system.jail(&[], "cat ~/Desktop/x").env("HOLDPOINT_JAIL", "1")), "Desktop/x");
    }
}

#[test]
#[ignore = "needs bubblewrap; tests/run runs it"]
fn bubblewrap_also_keeps_modes_hooks_and_agent_settings() {
    let system = System::new(true);
    system.write(".claude/settings.json", "{}");
    system.write(".git/hooks/note", "");
    for script in ["echo > .claude/settings.local.json", "echo > .git/hooks/pre-commit", "mv .git aside"] {
        system.cannot(&[], script);
    }
    system.can(&["--write", ".git/hooks"], "echo > .git/hooks/note");
    system.cannot(&["--read", "../Desktop"], "chmod 777 ~/Desktop/x");
}

#[test]
#[ignore = "needs Landlock and bubblewrap; tests/run runs it"]
fn git_commits_in_a_repository_and_in_its_worktree_with_linked_dotfiles() {
    for system in System::each() {
        system.write("../dotfiles/git", "[user]\nname = dev\nemail = dev@example.com\n");
        symlink("dotfiles/git", system.home.join(".gitconfig")).unwrap();
        system.git(&["worktree", "add", "-q", "../branch"]);
        let script = "touch new && git add -A && git commit -qm New && git gc -q && git log -1 --format=%an";
        assert_eq!(system.can(&[], script), "dev\n");
        assert_eq!(succeed(system.jail(&[], script).current_dir(system.home.join("branch"))), "dev\n");
        fail(system.jail(&[], "cat ../shop/README.md").current_dir(system.home.join("branch")));
    }
}

#[test]
#[ignore = "needs Landlock and bubblewrap; tests/run runs it"]
fn git_keeps_the_worktrees_that_the_jail_hides_and_prunes_those_that_are_gone() {
    const WORKTREES: [&str; 5] = ["one", "moved/my two", "of-nested", "of-submodule", "of-other"];
    for system in System::each() {
        system.sh("git clone -q . nested && git clone -q --bare . ../other.git
             git -c protocol.file.allow=always submodule add -q ../other.git libs/deep/sub
             git worktree add -q ../one && git worktree add -q -b two '../trees/my two'
             mv ../trees ../moved && ln -s moved ../trees
             git -C nested worktree add -q ~/of-nested && git -C ../other.git worktree add -q ~/of-other
             git -C libs/deep/sub worktree add -q ~/of-submodule
             git worktree add -q ../gone && rm -r ../gone");
        for tree in WORKTREES {
            system.sh(&format!("cd ~/'{tree}' && echo work > staged && git add staged"));
        }
        let clean_up = "git worktree prune && git -c gc.worktreePruneExpire=now gc -q";
        let each =
            format!("for r in . nested libs/deep/sub ~/other.git; do (cd $r && {clean_up}) || exit; done");
        system.can(&["--write", "../other.git"], &each);
        succeed(system.jail(&[], clean_up).current_dir(system.home.join("one")));
        system.can(&[], "git worktree repair; true");
        for script in [
            "git worktree remove --force ../one",
            "git worktree add --force --detach ../one",
            "git worktree move ../one here",
            "cat ../one/staged",
        ] {
            system.cannot(&[], script);
        }
        for tree in WORKTREES {
            assert_eq!(system.sh(&format!("git -C ~/'{tree}' show :staged")), "work\n", "{tree}");
        }
        assert!(!system.project.join(".git/worktrees/gone").exists());
    }
}

#[test]
#[ignore = "needs Landlock and bubblewrap; tests/run runs it"]
fn a_toolchain_on_the_path_is_read_only_wherever_it_lies() {
    for system in System::each() {
        for (folder, data) in [("sdk/bin", "sdk/lib/data"), ("manager/shims", "manager/versions/data")] {
            system.write(format!("../{data}"), "found\n");
            system.script(format!("../{folder}/tool"), &format!("cat ~/{data} && ! touch ~/{data}.new"));
            let path = format!("{0}/{folder}:{0}:{0}/bin:/usr/bin:/bin", system.home.display());
            assert_eq!(succeed(system.jail(&[], "tool && ! cat ~/Desktop/x").env("PATH", path)), "found\n");
        }
    }
}

#[test]
#[ignore = "needs Landlock, bubblewrap, Node and Python; tests/run runs it"]
fn cargo_npm_and_pip_work_and_fill_their_caches() {
    for system in System::each() {
        system.write("dep/Cargo.toml", "[package]\nname = 'dep'\nversion = '1.0.0'\nedition = '2021'\n");
        system.write("dep/src/lib.rs", "pub const WORD: &str = \"built\";");
        for args in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "Start"]] {
            system.git(&[&["-C", "dep"], args].concat());
        }
        let dep = format!("dep = {{ git = 'file://{}/dep' }}", system.project.display());
        system.write(
            "Cargo.toml",
            format!("[package]\nname = 'shop'\nedition = '2021'\n[dependencies]\n{dep}\n"),
        );
        system.write("src/main.rs", "fn main() { println!(\"{}\", dep::WORD) }");
        let mut cargo = system.jail(&[], "cargo run -q");
        let rustup = env::vars().filter(|(name, _)| name.starts_with("RUSTUP_"));
        assert_eq!(succeed(cargo.envs(rustup)), "built\n");
        assert!(system.home.join(".cargo/git/db").exists());

        system.write("package.json", "{}");
        system.write("left/package.json", r#"{"name": "left", "version": "1.0.0"}"#);
        system.write("left/index.js", "module.exports = 'installed'");
        let npm =
            "npm pack ./left >&2 && npm install --offline left-1.0.0.tgz >&2 && node -p 'require(\"left\")'";
        assert_eq!(system.can(&[], npm), "installed\n");
        assert!(system.home.join(".npm/_cacache").exists());

        // pip turns its cache off where it cannot write.
        let python = "python3 -m venv venv && touch \"$(venv/bin/pip cache dir)/kept\"";
        system.can(&[], python);
        assert!(system.home.join(".cache/pip/kept").exists());
    }
}

#[test]
#[ignore = "needs Python; tests/run runs it"]
fn without_a_mechanism_it_refuses_unless_the_config_opts_in() {
    // A seccomp filter under which system call 444, the way into Landlock, is not implemented.
    const OLD_KERNEL: &str = "import ctypes, os, struct, sys
code = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50026), (6, 0, 0, 0x7fff0000)]
code = ctypes.create_string_buffer(b''.join(struct.pack('HBBI', *step) for step in code))
prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
assert prctl(38, word(1), word(0), word(0), word(0)) == 0
assert prctl(22, word(2), struct.pack('HP', 4, ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])";
    let system = System::new(false);
    let run = |args: &[&str]| {
        let mut python = system.with_path(system.program("python3"));
        python.args(["-c", OLD_KERNEL, BINARY]).args(args);
        python
    };
    let refusal = fail(&mut run(&["jail", "--", "touch", "ran"]));
    assert_has(&refusal, "no Landlock, and bubblewrap fails here (no permission to make namespaces)");
    assert!(!system.project.join("ran").exists());
    assert_has(&fail(&mut run(&["doctor"])), "every shell call is refused");
    system.configure("jail_unconfined = true");
    assert_eq!(succeed(&mut run(&["jail", "--", "cat", "../Desktop/x"])), "private\n");
    assert_has(&fail(&mut run(&["doctor"])), "commands run unconfined");
}

#[test]
fn bad_usage_is_refused_with_its_cause() {
    let world = World::new();
    assert_has(&world.refused(&["jail", "--read", "../missing", "--", "true"]), "cannot open ../missing");
    world.configure("");
    assert_has(&world.refused(&["jail", "--read", "../.holdpoint", "--", "true"]), "own state");
    assert_has(
        &fail(world.command(&["jail", "--", "true"]).current_dir(&world.home)),
        "all of your home folder",
    );
}

#[test]
fn a_call_that_would_miss_the_jail_is_held_whatever_the_rules_say() {
    let system = System::new(true);
    system.configure("jail = true\nwindow = 0\n[[rule]]\neffect = 'jail.widen'\naction = 'allow'");
    system.hook(&system.bash("ls")).finish().assert("ask", "Start a new session");
    assert_eq!(system.outcome(&system.call("Read", json!({"file_path": "README.md"}))), "pass");
    system.start_session();
    assert_eq!(system.outcome(&system.bash("ls")), "pass");
    system.write(system.entrance(), "");
    assert_eq!(system.outcome(&system.bash("ls")), "ask");

    // A host that ran a call without going through the entrance is not trusted with another.
    system.start_session();
    let ran = with(
        &event(&system.bash("ls"), "PostToolUse"),
        json!({"tool_response": {"stdout": "", "stderr": ""}}),
    );
    system.hook(&ran).finish();
    assert_eq!(system.outcome(&system.bash("ls")), "ask");
}

#[test]
fn powershell_is_held_and_does_not_cost_the_session_its_jail() {
    let system = System::new(true);
    system.configure("jail = true\nwindow = 0\n[[rule]]\nmatch = 'PowerShell'\naction = 'allow'");
    system.start_session();
    let call = system.call("PowerShell", json!({"command": "Get-ChildItem"}));
    system.hook(&call).finish().assert("ask", "covers only the Bash tool");
    let ran = json!({"tool_response": {"stdout": "", "stderr": ""}});
    system.hook(&with(&event(&call, "PostToolUse"), ran)).finish();
    assert_eq!(system.outcome(&system.bash("ls")), "pass");
}

#[test]
fn a_host_that_cannot_be_jailed_is_judged_as_usual_and_doctor_says_so() {
    let system = System::new(true);
    system.configure("jail = true\nwindow = 0");
    for (host, title, payload) in
        [("codex", "Codex CLI", "codex/Bash.json"), ("gemini", "Gemini CLI", "gemini/run_shell_command.json")]
    {
        let reply = |command: &str| {
            let call =
                with(&fixture(payload), json!({"cwd": system.project, "tool_input": {"command": command}}));
            system.hook_with(&["--host", host], &[], &call).finish().0
        };
        assert_eq!([reply("ls"), reply("cargo build")], [Value::Null, Value::Null]);
        assert_has(&reply("git reset --hard").to_string(), "git.discard");
        system.ok(&["install", "--host", host]);
        let report = String::from_utf8(system.command(&["doctor"]).output().unwrap().stdout).unwrap();
        assert_has(&report, &format!("note  jail         {title} is not jailed"));
    }
}

#[test]
fn while_off_the_jail_leaves_no_trace() {
    for config in ["", "jail = true\nmode = 'observe'"] {
        let system = System::new(true);
        system.configure(config);
        system.start_session();
        assert_eq!(system.outcome(&system.bash("ls")), "pass");
        assert!(!system.entrance().exists() && !system.state.join("jail").exists());
    }
}

#[test]
fn a_rule_that_allows_a_command_does_not_let_it_out() {
    let system = System::new(true);
    system.configure("jail = true\n[[rule]]\nmatch = 'Bash'\naction = 'allow'");
    system.start_session();
    assert_eq!(system.outcome(&system.bash("make")), "allow");
    assert_eq!(system.outcome(&system.outside("make")), "ask");
    assert_eq!(system.outcome(&system.widened("--read . --write /tmp/build", "make")), "allow");
    assert_eq!(system.outcome(&system.widened("--write ~/Desktop", "make")), "ask");
}

#[test]
#[ignore = "needs Landlock and bubblewrap; tests/run runs it"]
fn a_failure_on_the_boundary_leads_to_a_request_and_a_write_lasts_one_call() {
    for system in System::each() {
        system.start_session();
        assert_eq!(system.told_after(&system.bash("cat typo/file")), Value::Null);
        assert_has(&text(&system.told_after(&system.bash("touch ~/Desktop/y"))), "--write DIR");

        let call = system.widened("--write ~/Desktop", "touch ~/Desktop/y");
        let request = system.approve(&call, &[]);
        assert_eq!((&request["title"], &request["scopes"]), (&json!("Write ~/Desktop"), &json!(["once"])));
        assert_has(&text(&request["effects"][0]["detail"]), "failed with: touch: cannot touch");
        fail(&mut system.shell(&system.bash("touch ~/Desktop/y")));
        succeed(&mut system.shell(&call));
        fs::remove_file(system.home.join("Desktop/y")).unwrap();
        fail(&mut system.shell(&call));
    }
}

#[test]
#[ignore = "needs Landlock or bubblewrap; tests/run runs it"]
fn a_granted_folder_needs_no_request_for_as_long_as_the_grant_lasts() {
    let system = System::new(true);
    system.start_session();
    system.approve(
        &system.bash(&format!("{BINARY} jail --read ~/Desktop -- ls ~/Desktop")),
        &["--scope", "turn"],
    );
    for call in [system.bash("cat ~/Desktop/x"), system.widened("--read ~/Desktop", "cat ~/Desktop/x")] {
        assert_ne!(system.outcome(&call), "ask");
        assert_eq!(succeed(&mut system.shell(&call)), "private\n");
    }
    assert_eq!(system.outcome(&system.widened("--write ~/Desktop", "ls")), "ask");
    let later = with(&system.bash("cat ~/Desktop/x"), json!({"prompt_id": "turn-2"}));
    assert_eq!(system.outcome(&later), "pass");
    fail(&mut system.shell(&later));
}

#[test]
#[ignore = "needs Landlock or bubblewrap; tests/run runs it"]
fn a_run_outside_that_is_undecided_or_refused_cannot_be_borrowed() {
    const COMMAND: &str = "cat ~/Desktop/x";
    let system = System::new(true);
    system.start_session();
    let (plain, wide) = (system.bash(COMMAND), system.outside(COMMAND));
    assert_eq!([system.outcome(&plain), system.outcome(&wide)], ["pass", "ask"]);
    fail(&mut system.shell(&plain));
    // The person says yes in the host's dialog.
    assert_eq!(succeed(&mut system.shell(&wide)), "private\n");

    for ending in ["PostToolBatch", "Interrupt"] {
        let refused = system.outside(COMMAND);
        assert_eq!(system.outcome(&refused), "ask");
        system.hook(&event(&refused, ending)).finish();
        fail(&mut system.shell(&refused));
    }
}

#[test]
#[ignore = "needs Landlock or bubblewrap; tests/run runs it"]
fn a_background_call_keeps_its_widening_and_an_edit_gets_its_own() {
    let system = System::new(true);
    system.start_session();
    let call = system.outside("cat ~/Desktop/x");
    system.approve(&call, &[]);
    let started = json!({"tool_response": {"stdout": "", "stderr": "", "backgroundTaskId": "b1"}});
    system.hook(&with(&event(&call, "PostToolUse"), started)).finish();
    system.hook(&event(&call, "PostToolBatch")).finish();
    assert_eq!(succeed(&mut system.shell(&call)), "private\n");

    system.approve(&call, &["--command", "wc -l < ~/Desktop/x"]);
    fail(&mut system.shell(&call));
    assert_eq!(succeed(&mut system.shell(&system.bash("wc -l < ~/Desktop/x"))), "1\n");
}

#[test]
#[ignore = "needs Landlock and bubblewrap; tests/run runs it"]
fn a_session_keeps_its_project_wherever_its_shell_goes() {
    for system in System::each() {
        system.start_session();
        let mut strayed = system.shell(&system.bash("cat x 2>/dev/null; cd ~/shop && cat README.md"));
        assert_eq!(succeed(strayed.current_dir(system.home.join("Desktop"))), "# Shop\n");
        system.configure("jail = maybe");
        assert_has(&fail(&mut system.shell(&system.bash("cat ~/Desktop/x"))), "config.toml, line 1");
    }
}
