//! Rules that name who can approve. Each machine here is bob's.

use super::*;

on_both_stores!(
    only_an_approver_can_approve,
    every_other_end_is_a_deny,
    parts_need_one_person_whom_all_their_rules_name,
    an_edit_that_meets_such_a_rule_is_asked_again,
    a_hub_that_is_gone_is_named_in_the_deny,
);

const RULE: &str = "[[rule]]\nmatch = 'Bash(deploy *)'\naction = 'hold'\napprovers = ['ann']\n";

fn team(hub: &Hub, config: &str) -> (Api, Api, World) {
    let (ann, bob, devbox) = (hub.add_person("ann"), hub.add_person("bob"), hub.joined("devbox", "bob"));
    devbox.configure(config);
    (ann, bob, devbox)
}

fn only_an_approver_can_approve(hub: Hub) {
    let loosening = "[[rule]]\nmatch = 'Bash'\naction = 'allow'";
    let (ann, bob, devbox) = team(&hub, &format!("when_undoable = 'notify'\n{RULE}{loosening}"));
    let carl = hub.add_person("carl");
    let call = devbox.bash("deploy prod");
    let (mut hook, id) = devbox.parked(|| devbox.hook_at_terminal(&call));
    let request = ann.pending(1).remove(0);
    assert_eq!(
        [&request["approvers"], &request["scopes"], &request["rule"], &request["can_hand_back"]],
        [&json!(["ann"]), &json!(["once"]), &Value::Null, &json!(false)]
    );
    assert_has(&devbox.ok(&["show", &id]), "Can be approved only by: ann");
    let page = ann.get(&format!("/inbox/requests/{id}")).to_string();
    assert!(page.contains("Deny") && !page.contains("Cancel edit"), "{page}");

    assert_has(&devbox.refused(&["approve", &id]), "only ann can approve");
    devbox.refused(&["stop-asking", &id, "--yes"]);
    devbox.ok(&["grants", "add", "--program", "deploy"]);
    assert_eq!([bob.decide(&id, "approve").0, carl.decide(&id, "approve").0], [403, 404]);
    let edit = json!({"decision": "approve", "command": "./other"});
    assert_eq!(ann.post(&format!("/v1/requests/{id}/decision"), &edit).0, 403);
    assert!(hook.is_waiting());

    assert_eq!(ann.decide(&id, "approve").0, 200);
    hook.finish().assert("allow", "approved by ann");
    // Her approval answers one prompt of the host's own, and no second.
    let prompt = event(&call, "PermissionRequest");
    assert_eq!(devbox.hook_at_terminal(&prompt).finish().decision(), "allow");
    devbox.hook_at_terminal(&prompt).finish().assert("deny", "only ann can approve");
    assert_has(&devbox.ok(&["check", "deploy prod"]), "Only ann can approve it, on the hub.\n");
}

fn every_other_end_is_a_deny(hub: Hub) {
    let (ann, _, devbox) = team(&hub, "");
    let deploy = || devbox.bash("deploy prod");
    for (on_timeout, session, fields) in [
        ("ask", ATTENDED, json!({})),
        ("ask", ATTENDED, json!({"agent_id": "a1"})),
        ("defer", HEADLESS, json!({})),
    ] {
        for (window, why) in [(0, "`window` is 0"), (1, "timed out")] {
            devbox.configure(&format!("window = {window}\non_timeout = '{on_timeout}'\n{RULE}"));
            let hook = devbox.hook_with(&["--mirror"], &[session], &with(&deploy(), fields.clone()));
            hook.finish().assert("deny", why);
        }
    }
    devbox.configure(RULE);
    let (hook, id) = devbox.park(&deploy());
    devbox.ok(&["release", &id]);
    hook.finish().assert("deny", "handed back");

    let (hook, id) = devbox.park(&deploy());
    eventually("the denial", || (ann.decide(&id, "deny").0 == 200).then_some(()));
    hook.finish().assert("deny", "denied by ann");
}

fn parts_need_one_person_whom_all_their_rules_name(hub: Hub) {
    let (ann, bob, devbox) = team(&hub, RULE);
    devbox.write(
        ".holdpoint.toml",
        "[[rule]]\neffect = 'git.discard'\naction = 'hold'\napprovers = ['bob', 'ann']\n\
         [[rule]]\nmatch = 'Bash(bill *)'\naction = 'hold'\napprovers = ['bob']",
    );
    devbox.hook(&devbox.bash("deploy prod && bill all")).finish().assert("deny", "split the command");
    let (hook, id) = devbox.park(&devbox.bash("git reset --hard && deploy prod"));
    assert_eq!(ann.pending(1)[0]["approvers"], json!(["ann"]));
    assert_eq!([bob.decide(&id, "approve").0, ann.decide(&id, "approve").0], [403, 200]);
    assert_eq!(hook.finish().decision(), "allow");
}

fn an_edit_that_meets_such_a_rule_is_asked_again(hub: Hub) {
    // The edit has the same effect, so only the rule is new.
    let (ann, _, devbox) = team(&hub, &RULE.replace("deploy *", "rm -r notes"));
    let edited = || {
        let (hook, id) = devbox.park(&devbox.bash("rm -rf notes"));
        devbox.ok(&["approve", &id, "--command", "rm -r notes"]);
        let is_next = |request: &&Value| request["supersedes"] == id;
        let next = || ann.get("/v1/requests").as_array().unwrap().iter().find(is_next).cloned();
        (hook, text(&eventually("the new request", next)["id"]))
    };
    let (hook, id) = edited();
    devbox.ok(&["release", &id]);
    hook.finish().assert("deny", "only ann can approve");
    let (hook, id) = edited();
    assert_eq!(ann.decide(&id, "approve").0, 200);
    assert_eq!(hook.finish().output()["updatedInput"]["command"], "rm -r notes");
}

fn a_hub_that_is_gone_is_named_in_the_deny(mut hub: Hub) {
    let (_, _, devbox) = team(&hub, &format!("window = 8\n{RULE}"));
    let (hook, _) = devbox.park(&devbox.bash("deploy prod"));
    hub.end_replica(0, "KILL");
    hook.finish().assert("deny", "timed out after 8s; the hub is unreachable");
    devbox.hook(&devbox.bash("deploy prod")).finish().assert("deny", "and the hub is unreachable");
}

#[test]
fn with_no_hub_the_call_is_denied_at_once() {
    let laptop = World::with_config(RULE);
    let container = joined(&text(&laptop.json(&["machines", "add", "container"])["code"]));
    container.configure(RULE);
    for world in [&laptop, &container] {
        world.hook_at_terminal(&world.bash("deploy prod")).finish().assert("deny", "joined no hub");
        assert_eq!(world.list(&["log"])[0]["outcome"], "denied");
        assert_has(&world.ok(&["check", "deploy prod"]), "the call would be denied");
    }
}

#[test]
fn no_failure_turns_such_a_call_into_a_prompt() {
    let long = format!("deploy {}", "a".repeat(2 << 20));
    for file in ["../.holdpoint/config.toml", ".holdpoint.toml"] {
        let world = World::new();
        world.write(file, RULE);
        world.hook(&world.bash(&long)).finish().assert("deny", "holdpoint failed");

        world.write(world.state.join("grants.json"), "{");
        world.hook(&world.bash("deploy prod; rm -r notes")).finish().assert("deny", "grants.json");
        world.hook(&world.bash("rm -r notes")).finish().assert("ask", "grants.json");

        world.write(file, format!("{RULE}mistake"));
        world.hook(&world.bash("deploy prod")).finish().assert("deny", "names approvers is broken");
    }
    let world = World::with_config(RULE);
    for fault in ["panic", "overflow"].into_iter().filter(|_| cfg!(debug_assertions)) {
        let hook = world.hook_with(&[], &[("HOLDPOINT_TEST_FAULT", fault)], &world.bash("deploy prod"));
        hook.finish().assert("deny", "internal error");
    }
}

#[test]
fn a_mistake_in_approvers_is_named() {
    let world = World::new();
    for (from, to, why) in [
        ("'hold'", "'allow'", "must be \"hold\""),
        ("['ann']", "[]", "has nobody"),
        ("['ann']", "['ann, bob']", "cannot be a name"),
        ("['ann']", "'ann'", "line 4"),
    ] {
        world.configure(&RULE.replace(from, to));
        assert_has(&world.refused(&["check", "ls"]), why);
    }
}

#[test]
#[ignore = "needs Claude Code; tests/run runs it"]
fn claude_code_opens_no_dialog_for_such_a_call() {
    use crate::common::claude::{bash, interactive, interactive_results};
    let hub = Hub::on_sqlite();
    let (ann, _, devbox) = team(&hub, &RULE.replace("deploy *", "touch *"));
    devbox.ok(&["install", "--host", "claude"]);
    let terminal = interactive(&devbox, &[bash("touch first"), bash("touch second")], &[]);

    let first = text(&ann.pending(1)[0]["id"]);
    assert!(!terminal.see("run `holdpoint watch`").contains("Do you want to proceed?"));
    terminal.press(&["Enter"]);
    devbox.ok(&["release", &first]);
    let next =
        || ann.get("/v1/requests").get(0).map(|request| text(&request["id"])).filter(|id| *id != first);
    assert_eq!(ann.decide(&eventually("the second request", next), "approve").0, 200);

    // No dialog was answered, so the script could not have ended if one had opened.
    assert_has(&text(&interactive_results(&devbox)[0]["content"]), "only ann can approve");
    assert_eq!(["first", "second"].map(|name| devbox.project.join(name).exists()), [false, true]);
    terminal.see("approved by ann");
}
