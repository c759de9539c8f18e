//! A team's policy, from the hub and from the system's file.

use super::*;

on_both_stores!(
    the_policy_comes_at_joining_follows_changes_outlasts_the_hub_and_goes_on_leaving,
    nothing_in_the_users_hands_lifts_it,
    a_machine_with_no_copy_runs_nothing_until_it_has_one,
    a_dead_hub_that_had_no_policy_stops_nothing,
    a_new_rule_applies_to_a_call_that_is_waiting,
    only_a_sound_policy_is_stored,
);

const POLICY: &str = "[[rule]]\nmatch = 'Bash(wipe *)'\naction = 'deny'\n\
    [[rule]]\nmatch = 'Bash(ship *)'\naction = 'hold'\n";
const APPROVERS: &str = "[[rule]]\nmatch = 'Bash(deploy *)'\naction = 'hold'\napprovers = ['ann']\n";

fn set(hub: &Hub, policy: &str) {
    hub.world.write("policy.toml", policy);
    hub.ok(&["policy", "set", "policy.toml"]);
}

fn outcomes<const N: usize>(world: &World, mode: &str, commands: [&str; N]) -> [String; N] {
    let variables = [("HOLDPOINT_WINDOW", "0"), ("HOLDPOINT_MODE", mode)];
    commands
        .map(|command| world.hook_with(&[], &variables, &world.bash(command)).finish().decision().to_owned())
}

fn until(world: &World, command: &str, outcome: &str) {
    eventually("the new policy", || (world.outcome_of(command) == outcome).then_some(()));
}

fn the_policy_comes_at_joining_follows_changes_outlasts_the_hub_and_goes_on_leaving(mut hub: Hub) {
    hub.add_person("ann");
    set(&hub, POLICY);
    let devbox = hub.joined("devbox", "ann");
    devbox.hook(&devbox.bash("wipe all")).finish().assert("deny", "team rule Bash(wipe *)");
    assert_has(&devbox.ok(&["policy"]), POLICY);
    assert_has(&devbox.doctor(), "ok    team policy  the hub's policy: 2 rules");

    hub.ok(&["policy", "remove"]);
    until(&devbox, "wipe all", "pass");
    // With no daemon to hear of the change, the next call that may write asks the hub.
    devbox.ok(&["daemon", "stop"]);
    set(&hub, POLICY);
    let stopped = devbox.daemon_pid();
    assert_eq!((devbox.outcome_of("ls"), devbox.daemon_pid()), ("pass".into(), stopped));
    assert_eq!(devbox.outcome_of("wipe all"), "deny");
    set(&hub, &POLICY.replace("wipe", "erase"));
    until(&devbox, "erase all", "deny");

    hub.end_replica(0, "KILL");
    devbox.ok(&["daemon", "stop"]);
    assert_eq!(outcomes(&devbox, "guard", ["erase all", "ship it", "ls"]), ["deny", "ask", "pass"]);
    devbox.ok(&["leave"]);
    assert_eq!(devbox.outcome_of("erase all"), "pass");
    assert!(!devbox.state.join("team-policy.json").exists());
}

fn nothing_in_the_users_hands_lifts_it(hub: Hub) {
    let (ann, _) = (hub.add_person("ann"), hub.add_person("bob"));
    set(&hub, &format!("{POLICY}{APPROVERS}"));
    let devbox = hub.joined("devbox", "bob");
    let stopped =
        ["wipe all", "ship it", "deploy prod", "holdpoint leave", "rm ~/.holdpoint/team-policy.json"];
    let allowing = "programs = ['make']\n[[rule]]\nmatch = 'Bash'\naction = 'allow'";
    for config in [allowing, "broken", "mode = 'observe'\nbroken = 1"] {
        devbox.configure(config);
        for mode in ["", "observe", "off"] {
            assert_eq!(
                outcomes(&devbox, mode, stopped),
                ["deny", "ask", "deny", "deny", "deny"],
                "{config} {mode}"
            );
        }
    }
    devbox.configure("mode = 'off'");
    for mode in ["observe", "off"] {
        assert_eq!(outcomes(&devbox, mode, ["rm -rf notes", "ls"]), ["pass", "pass"]);
    }
    assert_eq!(devbox.outcome(&devbox.question()), "pass");
    assert_has(&devbox.ok(&["check", "wipe all"]), "Verdict: deny, team rule");
    let (hook, id) = devbox.park(&devbox.bash("deploy prod"));
    ann.pending(1);
    assert_eq!(ann.decide(&id, "approve").0, 200);
    assert_eq!(hook.finish().decision(), "allow");

    devbox.configure(allowing);
    set(&hub, "mode = 'strict'\nprograms = ['cargo']");
    until(&devbox, "make", "ask");
    assert_eq!(
        outcomes(&devbox, "", ["cargo test", "npm publish", "cat /etc/hosts"]),
        ["allow", "ask", "ask"]
    );
    assert_eq!(outcomes(&devbox, "off", ["cargo test", "make", "rm -rf notes"]), ["pass", "ask", "ask"]);
    devbox.ok(&["grants", "add", "--program", "make"]);
    assert_eq!(devbox.outcome_of("make"), "allow");
}

fn a_machine_with_no_copy_runs_nothing_until_it_has_one(mut hub: Hub) {
    hub.add_person("ann");
    set(&hub, POLICY);
    let (code, container) = (hub.add_machine("container", "ann"), World::new());
    let call =
        |command| container.hook_with(&[], &[("HOLDPOINT_JOIN", &code)], &container.bash(command)).finish();
    let address = hub.end_replica(0, "TERM");
    call("ls").assert("deny", "has no copy of its policy yet: cannot reach");
    container.ok(&["daemon", "stop"]);
    hub.add_replica(address);
    call("wipe all").assert("deny", "team rule");
    assert_eq!(call("ls").decision(), "pass");
}

fn a_dead_hub_that_had_no_policy_stops_nothing(mut hub: Hub) {
    hub.add_person("ann");
    let (code, container) = (hub.add_machine("container", "ann"), World::new());
    hub.end_replica(0, "TERM");
    for (command, outcome) in [("ls", "pass"), ("make", "pass"), ("rm -r notes", "ask")] {
        let variables = [("HOLDPOINT_JOIN", code.as_str()), ("HOLDPOINT_WINDOW", "0")];
        assert_eq!(
            container.hook_with(&[], &variables, &container.bash(command)).finish().decision(),
            outcome
        );
    }
}

fn a_new_rule_applies_to_a_call_that_is_waiting(hub: Hub) {
    hub.add_person("ann");
    let devbox = hub.joined("devbox", "ann");
    let (hook, id) = devbox.park(&devbox.bash("rm -rf notes; wipe all"));
    set(&hub, POLICY);
    until(&devbox, "wipe all", "deny");
    devbox.ok(&["approve", &id]);
    hook.finish().assert("deny", "team rule");
}

fn only_a_sound_policy_is_stored(hub: Hub) {
    hub.add_person("bob");
    set(&hub, &format!("\u{feff}{}", POLICY.replace('\n', "\r\n")));
    for (policy, why) in [
        ("[[rule]]\naction = 'deny'", "needs `match` or `effect`"),
        ("mode = 'off'", "can only tighten"),
        ("window = 0", "line 1"),
        ("version = 2\nlater = true", "upgrade holdpoint"),
        ("", "holds and denies nothing"),
        (APPROVERS, "\"ann\", who is not on this hub"),
    ] {
        hub.world.write("policy.toml", policy);
        assert_has(&fail(&mut hub.command(&["policy", "set", "policy.toml"])), why);
    }
    assert_eq!(hub.ok(&["policy"]), POLICY);
    let other = World::new();
    assert_has(&other.refused(&["policy", "remove"]), "only a hub");
    assert_eq!(outcomes(&other, "guard", ["holdpoint policy remove", "holdpoint policy"]), ["deny", "pass"]);
}

/// The fixture is what the first machines stored. Never change it.
#[test]
fn a_stored_copy_is_in_force_and_one_that_cannot_be_used_denies_every_call() {
    let mut hub = Hub::on_sqlite();
    hub.add_person("ann");
    let (devbox, _) = (hub.joined("devbox", "ann"), hub.end_replica(0, "KILL"));
    let path = devbox.state.join("team-policy.json");
    let key = text(&serde_json::from_str::<Value>(&devbox.read(&path)).unwrap()["hub"]);
    let stored = include_str!("../../fixtures/v3/team-policy.json");
    let copy = stored.replace("KEY", &key);
    devbox.write(&path, &copy);
    assert_eq!(outcomes(&devbox, "off", ["wipe all", "rm -rf notes", "ls"]), ["deny", "ask", "pass"]);

    for (unusable, why) in [
        (copy.replace("version = 1", "version = 2"), "upgrade holdpoint"),
        (copy.replace("\"version\":1", "\"version\":2"), "upgrade holdpoint"),
        (copy.replace("programs", "later"), "the hub's policy, line 3"),
        (copy[..40].to_owned(), "no copy"),
        (stored.to_owned(), "no copy"),
    ] {
        devbox.write(&path, unusable);
        devbox.hook_with(&[], &[("HOLDPOINT_MODE", "off")], &devbox.bash("ls")).finish().assert("deny", why);
        assert_has(&devbox.doctor(), "FAIL  team policy");
    }
    devbox.write(&path, &copy);
    devbox.write(devbox.state.join("joined.json"), "{");
    assert_eq!(devbox.outcome_of("wipe all"), "deny");
    devbox.ok(&["uninstall", "--purge"]);
    assert!(!path.exists());
}

/// Runs itself again in a mount namespace of its own, where /etc is a scratch folder.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs user namespaces; tests/run runs it"]
fn the_systems_file_is_in_force_and_guarded() {
    use std::fs;

    if ran_again_with_own_mounts() {
        return;
    }
    const FILE: &str = "/etc/holdpoint/policy.toml";
    let world = World::with_config("[[rule]]\neffect = '*'\naction = 'allow'");
    succeed(world.program("mount").args(["-t", "tmpfs", "tmpfs", "/etc"]));
    let target = world.home.join("managed/policy.toml");
    world.write(&target, POLICY);
    fs::create_dir("/etc/holdpoint").unwrap();
    std::os::unix::fs::symlink(&target, FILE).unwrap();

    for mode in ["guard", "observe", "off"] {
        assert_eq!(outcomes(&world, mode, ["wipe all", "ship it", "ls"]), ["deny", "ask", "pass"]);
        let edits = ["sudo rm -r /etc/holdpoint", "echo > /etc/holdpoint/policy.toml", "mv ~/managed ~/old"];
        assert_eq!(outcomes(&world, mode, edits), ["deny"; 3]);
    }
    let write = world.call("Write", json!({"file_path": FILE, "content": ""}));
    world.hook(&write).finish().assert("deny", "the team's policy is there");
    assert_has(&world.doctor(), &format!("ok    team policy  {FILE}: 2 rules"));

    world.write(&target, "[[rule]");
    world.hook(&world.bash("ls")).finish().assert("deny", &format!("{FILE}, line 1"));
    assert_has(&world.refused(&["check", "ls"]), FILE);
}
