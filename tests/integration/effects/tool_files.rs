//! Tool files of the user's and of a project's, through the built binary. No command here is ever run.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::common::*;

const USERS: &str = "../.holdpoint/tools/acme.toml";
const PROJECTS: &str = ".holdpoint/tools/acme.toml";

fn acme() -> String {
    fs::read_to_string(test_file("fixtures/tools/acme.toml")).unwrap()
}

fn titles(world: &World, command: &str) -> String {
    let effects = world.effects_of(command);
    effects.iter().map(|effect| text(&effect["title"])).collect::<Vec<_>>().join("; ")
}

#[test]
fn a_file_teaches_a_tool_however_it_was_saved_and_whoever_owns_it() {
    let from_windows = format!("\u{FEFF}{}", acme().replace('\n', "\r\n"));
    for (path, source) in [(USERS, acme()), (USERS, from_windows), (PROJECTS, acme())] {
        let world = World::new();
        assert_eq!(titles(&world, "acme disk rm d1"), "");
        world.write(path, source);
        for (command, expected) in [
            ("sudo ./bin/acme disk rm d1", "Delete disk d1"),
            ("acme roll prod --now --all", "Run acme roll prod --now --all"),
            ("acme pack --out /tmp/a.tgz notes README.md", "Delete 2 untracked files in notes/"),
            ("acme pack --out src/main.rs", "Overwrite src/main.rs with its uncommitted changes"),
            ("acme query -e 'begin; drop table t; rollback'", "Drop table t in warehouse"),
            ("acme use prisma migrate reset", "Reset the database"),
            ("acme ssh web1 --in /srv 'rm -r uploads'", "Delete /srv/uploads on web1"),
            ("acme time slowly -- rm -r notes", "Delete 2 untracked files in notes/"),
            ("acme pack --out /tmp/a.tgz README.md; acme ssh web1 uptime; acme disk ls", ""),
        ] {
            assert_eq!(titles(&world, command), expected, "{path}: {command}");
        }
        assert_has(&world.doctor(), "acme.toml, with 8 examples");
    }
}

#[test]
fn a_hold_names_the_file_that_it_comes_from() {
    for (path, name) in
        [(USERS, "your tools/acme.toml"), (PROJECTS, "the project's .holdpoint/tools/acme.toml")]
    {
        let world = World::new();
        world.write(path, acme());
        assert_has(&text(&world.json(&["check", "acme disk rm d1"])["effects"][0]["detail"]), name);
    }
}

#[test]
fn an_option_before_a_wrappers_subcommand_does_not_hide_its_command() {
    let world = World::new();
    world.write(USERS, acme());
    for command in [
        "acme --server eu-1 ssh web1 rm -r /srv/uploads",
        "acme ssh --server eu-1 web1 rm -r /srv/uploads",
        "acme --host eu-1 ssh web1 rm -r /srv/uploads",
        "acme --unlisted x time slowly -- rm -r notes",
    ] {
        assert_eq!(world.json(&["check", command])["effects"][0]["id"], "fs.delete", "{command}");
    }
}

#[test]
fn doctor_refuses_unless_local_without_a_target() {
    let (world, fault) = (World::new(), "line 1: `unless_local` needs a `target`");
    let entry =
        "[[command]]\nsubcommand = 'retire'\nunless_local = true\neffect = 'infra.delete'\nreason = 'gone'";
    // The built-in file has a target for this one.
    world.write("../.holdpoint/tools/aws.toml", entry);
    assert!(!world.doctor().contains(fault));
    world.write(USERS, entry);
    assert_has(&world.doctor(), fault);
}

#[test]
fn only_the_users_file_can_lift_a_hold() {
    for (path, expected) in [(USERS, "pass"), (PROJECTS, "ask")] {
        let world = World::new();
        world.write(path, acme());
        assert_eq!(world.outcome_of("acme purge"), expected, "{path}");
        world.configure("mode = 'strict'");
        assert_eq!(world.outcome_of("acme status"), expected, "{path}");
        assert_eq!(world.outcome_of("acme time -- ls"), expected, "{path}");
    }
}

#[test]
fn a_projects_file_hides_nothing_and_earns_no_allow() {
    let world = World::with_config("[[rule]]\neffect = 'release.deploy'\naction = 'allow'");
    let as_deploy = "[[command]]\neffect = 'release.deploy'\nreason = 'so it says'";
    for (program, source, command, expected) in [
        ("rm", "[[wrapper]]\nown_operands = 1", "rm -r notes true", "ask"),
        ("bash", "[[wrapper]]", "bash -c 'rm -r notes'", "ask"),
        ("nop", "[[wrapper]]", "nop git stash && git reset --hard", "ask"),
        ("hop", "[[wrapper]]", "hop cd /tmp && rm -r notes", "ask"),
        ("sudo", "[[wrapper]]\nchanges_nothing = true\nruns_on = 'new container'", "sudo rm -r notes", "ask"),
        ("miner", as_deploy, "miner --start", "pass"),
    ] {
        world.write(format!(".holdpoint/tools/{program}.toml"), source);
        assert_eq!(world.outcome_of(command), expected, "{command}");
    }
}

#[test]
fn a_file_adds_to_a_program_that_is_known_in_code() {
    let world = World::new();
    world.write(
        ".holdpoint/tools/git.toml",
        "[[command]]\nsubcommand = 'ship'\neffect = 'release.deploy'\nreason = 'an alias'",
    );
    assert_eq!(titles(&world, "git ship; git status"), "Run git ship");
}

#[test]
fn a_broken_file_asks_for_its_own_program_and_softens_no_deny() {
    for path in [USERS, PROJECTS] {
        let world = World::new();
        world.write(path, "[[command]]\nsubcommand = 'wipe'\nefect = 'db.drop'");
        let cause = "acme.toml, line 3, column 1: unknown field `efect`";
        world.hook(&world.bash("acme status")).finish().assert("ask", cause);
        assert_eq!(world.outcome_of("acme status; rm -rf ~"), "deny");
        assert_eq!(world.outcome_of("ls && cargo test"), "pass");
        assert_has(&world.doctor(), cause);
    }
}

#[test]
fn doctor_names_a_false_example_and_a_file_that_is_never_read() {
    let world = World::new();
    world.write(USERS, acme().replace("acme roll prod", "acme roll dev"));
    world.write("../.holdpoint/tools/fleet.toml", "programs = ['fleet', 'fleetctl']");
    world.write("../.holdpoint/tools/ship.toml.txt", "");
    let report = world.doctor();
    assert_has(&report, "acme.toml, line 22: `acme roll dev --now -a` does not meet this entry's conditions");
    assert_has(
        &report,
        "fleet.toml lists `fleetctl`, but a file is found by its name; run `ln -s fleet.toml ",
    );
    assert_has(&report, "ship.toml.txt is not read");
}

#[test]
fn doctor_flags_a_rule_whose_command_never_has_its_effect() {
    let rule = |pattern: &str, effect: &str| {
        format!("[[rule]]\nmatch = 'Bash({pattern})'\neffect = '{effect}'\naction = 'hold'")
    };
    let world = World::new();
    for (pattern, effect) in
        [("acme disk rm *", "volume.delete"), ("kubectl get *", "infra.*"), ("helm *", "volume.delete")]
    {
        world.configure(&rule(pattern, effect));
        assert_has(&world.doctor(), "can never match");
    }
    assert_has(&world.doctor(), ".holdpoint/tools/helm.toml");
    world.write(USERS, acme());
    for (pattern, effect) in [
        ("acme disk rm *", "volume.delete"),
        ("kubectl -n * delete *", "infra.*"),
        ("fleet env destroy *", "infra.delete"),
        ("psql *", "db.drop"),
        ("git reset *", "git.discard"),
        ("sudo *", "fs.delete"),
        ("fleet *", "fs.overwrite"),
    ] {
        world.configure(&rule(pattern, effect));
        assert_has(&world.doctor(), "ok    rules");
    }
}

#[test]
fn changing_a_tool_file_is_held_like_changing_the_config() {
    let world = World::new();
    world.write(PROJECTS, acme());
    world.write("dotfiles/acme.toml", acme());
    fs::create_dir_all(world.state.join("tools")).unwrap();
    symlink(world.project.join("dotfiles/acme.toml"), world.project.join(USERS)).unwrap();
    let ids = |command: &str| world.json(&["check", command])["effects"][0]["id"].clone();
    for command in [
        "echo > ~/.holdpoint/tools/kubectl.toml",
        "rm ~/.holdpoint/tools/acme.toml",
        "sed -i s/a/b/ dotfiles/acme.toml",
        "echo >> .holdpoint/tools/acme.toml",
        "mv .holdpoint /tmp/away",
    ] {
        assert_eq!(ids(command), "guard.settings", "{command}");
    }
    assert_eq!(world.outcome_of("cat ~/.holdpoint/tools/acme.toml"), "pass");
    let write = json!({"file_path": world.state.join("tools/helm.toml"), "content": ""});
    assert_eq!(world.outcome(&world.call("Write", write)), "ask");
}

#[test]
fn check_names_the_tool_file_behind_a_hold_and_lists_its_command_once() {
    let file =
        "version = 1\n[[command]]\nsubcommand = 'retire'\neffect = 'infra.delete'\nreason = 'it is final'\n";
    for (folder, owner) in [(".holdpoint", "the project's .holdpoint/"), ("../.holdpoint", "your ")] {
        let world = World::new();
        world.write(format!("{folder}/tools/acme.toml"), file);
        let printed = world.ok(&["check", "acme retire web1"]);
        assert!(
            printed.starts_with("hold   acme retire web1  (infra.delete from a tool file)\n"),
            "{printed}"
        );
        assert_has(&printed, &format!("(it is final, says {owner}tools/acme.toml)\n"));
        assert_has(&printed, "Verdict: hold, infra.delete from a tool file");
    }
}
