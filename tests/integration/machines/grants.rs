//! A person's project grants follow them through a hub.

use std::collections::BTreeSet;
use std::{fs, thread};

use super::*;

on_both_stores!(
    an_approval_follows_its_owner_to_the_same_project_and_nowhere_else,
    concurrent_grants_and_revocations_are_never_lost,
    changes_made_offline_meet_and_a_stale_machine_undoes_none,
    an_agent_cannot_borrow_grants_by_naming_another_remote,
    what_must_not_leave_a_machine_stays_there_and_says_so,
    a_grant_goes_everywhere_when_its_approval_is_taken_back_or_its_time_is_up,
    a_machine_that_leaves_or_is_removed_keeps_only_its_own,
    the_hub_stores_only_what_may_follow_and_only_so_much_at_once,
    the_first_format_of_following_grants_still_opens,
);

const SHOP: &str = "git@git.example.com:acme/shop.git";
const SHOP_BY_HTTPS: &str = "https://ann:Pa55word9@Git.Example.com/acme/shop";
/// The SHA-256 of `git.example.com/acme/shop`. Stored grants hold it, so it may never change.
const SHOP_HASH: &str = "3e734c8087047e3353353fc95ab95390ad867732add2197df071575ceb1dab0b";
const BLOG: &str = "git@git.example.com:acme/blog.git";
const NO_WINDOW: (&str, &str) = ("HOLDPOINT_WINDOW", "0");
const DELETE: &str = "rm -rf notes";

fn clone_on(world: World, url: &str) -> World {
    world.git(&["remote", "add", "origin", url]);
    world
}

/// A machine of Ann's, on which an agent has been at work in the shop.
fn anns(hub: &Hub, name: &str) -> World {
    let world = clone_on(hub.joined(name, "ann"), SHOP);
    assert_eq!(world.outcome_of("touch x"), "pass");
    world
}

/// Approves the command for the project, and returns what the request said of that.
fn grant(world: &World, command: &str) -> String {
    let (hook, id) = world.park(&world.bash(command));
    let shown = world.ok(&["show", &id]);
    world.ok(&["approve", &id, "--scope", "project"]);
    hook.finish().assert("allow", "approved");
    shown
}

/// Returns the grant's id.
fn add(world: &World, program: &str) -> String {
    world.ok(&["grants", "add", "--program", program]).split(' ').nth(1).unwrap().to_owned()
}

fn names(grants: &[Value]) -> BTreeSet<String> {
    grants.iter().map(|grant| text(grant.get("program").unwrap_or(&grant["target"]))).collect()
}

#[track_caller]
fn comes_to_have(world: &World, expected: &str) {
    let wanted: BTreeSet<_> = expected.split_whitespace().map(str::to_owned).collect();
    eventually(&format!("the grants {expected:?}"), || {
        (names(&world.list(&["grants"])) == wanted).then_some(())
    });
}

fn revoke_on_hub(person: &Api, id: &str) -> u16 {
    person.try_call("DELETE", &format!("/v1/grants/{id}"), "").unwrap().0
}

fn an_approval_follows_its_owner_to_the_same_project_and_nowhere_else(hub: Hub) {
    let (ann, bob) = (hub.add_person("ann"), hub.add_person("bob"));
    let (laptop, devbox) = (anns(&hub, "laptop"), anns(&hub, "devbox"));
    let (waiting, _) = devbox.park(&devbox.bash(DELETE));
    let (hook, id) = laptop.park(&laptop.bash(DELETE));
    assert!(ann.pending(2).iter().all(|request| request["follows"] == true));
    let approval = json!({"decision": "approve", "scope": "project"});
    assert_eq!(ann.post(&format!("/v1/requests/{id}/decision"), &approval).0, 200);
    hook.finish().assert("allow", "approved");
    waiting.finish().assert("allow", "grant");
    assert_has(&devbox.ok(&["grants"]), "from laptop");
    assert_has(&laptop.ok(&["show", &id]), "on all your machines");

    // Neither a read-only call nor the want of a daemon keeps a new machine from having it at once.
    let (fresh, code) = (clone_on(World::new(), SHOP_BY_HTTPS), hub.add_machine("fresh", "ann"));
    let on_fresh = |command| {
        let reply = fresh.hook_with(&[], &[NO_WINDOW, ("HOLDPOINT_JOIN", &code)], &fresh.bash(command));
        reply.finish().decision().to_owned()
    };
    assert_eq!(on_fresh("git status"), "pass");
    assert!(!fs::read_to_string(fresh.state.join("remotes.json")).unwrap_or_default().contains(SHOP_HASH));
    assert_eq!([on_fresh(DELETE), on_fresh("git reset --hard")], ["allow", "ask"]);

    devbox.git(&["worktree", "add", "-q", "../fix"]);
    devbox.write("../fix/notes/todo.md", "- fix\n");
    assert_eq!(devbox.outcome(&with(&devbox.bash(DELETE), json!({"cwd": devbox.home.join("fix")}))), "allow");
    for other in [
        clone_on(hub.joined("blog", "ann"), BLOG),
        hub.joined("no-origin", "ann"),
        clone_on(hub.joined("bobs", "bob"), SHOP),
    ] {
        assert_eq!((&*other.outcome_of(DELETE), other.list(&["grants"])), ("ask", vec![]));
    }
    assert!(["git.example.com", "Pa55word9"].iter().all(|word| !hub.everything_stored().contains(word)));

    let listed = ann.list_of("/v1/grants", 1).remove(0);
    assert_eq!([&listed["remote"], &listed["machine"], &listed["target"]], [SHOP_HASH, "laptop", "./notes"]);
    assert_has(&text(&ann.get("/grants")), "in every clone of shop, on all your machines");
    assert_eq!((bob.get("/v1/grants"), revoke_on_hub(&bob, &text(&listed["id"]))), (json!([]), 404));
    assert!(!text(&bob.get("/grants")).contains("notes"));
    assert_eq!(revoke_on_hub(&ann, &text(&listed["id"])), 200);
    for world in [&laptop, &devbox] {
        comes_to_have(world, "");
        assert_eq!(world.outcome_of(DELETE), "ask");
    }
}

fn concurrent_grants_and_revocations_are_never_lost(hub: Hub) {
    let ann = hub.add_person("ann");
    let machines = ["a", "b", "c"].map(|name| (name, anns(&hub, name)));
    let old: Vec<_> = (0..4).map(|n| add(&machines[0].1, &format!("old{n}"))).collect();
    machines.iter().for_each(|(_, world)| comes_to_have(world, "old0 old1 old2 old3"));
    thread::scope(|scope| {
        for ((name, world), old) in machines.iter().zip(&old) {
            scope.spawn(move || (0..4).for_each(|n| drop(add(world, &format!("{name}{n}")))));
            scope.spawn(move || {
                world.ok(&["grants", "revoke", old]);
                world.ok(&["grants", "revoke", &add(world, &format!("{name}-briefly"))]);
            });
        }
        assert_eq!(revoke_on_hub(&ann, &old[3]), 200);
    });
    for (_, world) in &machines {
        comes_to_have(world, "a0 a1 a2 a3 b0 b1 b2 b3 c0 c1 c2 c3");
    }
    ann.list_of("/v1/grants", 12);
}

fn changes_made_offline_meet_and_a_stale_machine_undoes_none(mut hub: Hub) {
    let ann = hub.add_person("ann");
    let (laptop, devbox) = (anns(&hub, "laptop"), anns(&hub, "devbox"));
    let (make, just) = (add(&laptop, "make"), add(&laptop, "just"));
    comes_to_have(&devbox, "make just");

    let address = hub.end_replica(0, "KILL");
    assert_has(&devbox.ok(&["grants", "revoke", &make]), "The hub has not confirmed this");
    devbox.ok(&["grants", "revoke", &just]);
    add(&laptop, "just");
    let (_, tox, nox) = (add(&laptop, "tox"), add(&devbox, "tox"), add(&laptop, "nox"));
    assert_has(&laptop.ok(&["grants"]), "not sent yet");
    let stale = laptop.read(laptop.state.join("grants.json"));
    devbox.ok(&["daemon", "stop"]);
    hub.add_replica(address);
    devbox.outcome_of("touch x");
    for world in [&laptop, &devbox] {
        comes_to_have(world, "just tox nox");
    }
    ann.list_of("/v1/grants", 4);
    eventually("both grants for tox", || (devbox.list(&["grants"]).len() == 4).then_some(()));

    // As if the laptop had never had the reply.
    laptop.ok(&["daemon", "stop"]);
    laptop.write(laptop.state.join("grants.json"), stale);
    devbox.ok(&["grants", "revoke", &tox]);
    assert_eq!(revoke_on_hub(&ann, &nox), 200);
    ann.list_of("/v1/grants", 1);
    laptop.outcome_of("touch x");
    comes_to_have(&laptop, "just");
    assert_eq!(names(&ann.list_of("/v1/grants", 1)), BTreeSet::from(["just".to_owned()]));
}

fn an_agent_cannot_borrow_grants_by_naming_another_remote(hub: Hub) {
    hub.add_person("ann");
    let laptop = anns(&hub, "laptop");
    grant(&laptop, DELETE);
    for (name, url) in [("devbox", Some(BLOG)), ("scratch", None)] {
        let world = hub.joined(name, "ann");
        url.iter().for_each(|url| world.git(&["remote", "add", "origin", url]));
        let change = format!("git config remote.origin.url {SHOP}");
        assert_eq!(world.outcome_of(&change), "pass");
        world.sh(&change);
        assert_eq!([world.outcome_of(DELETE), world.outcome_of("holdpoint grants follow")], ["ask", "deny"]);
        assert_has(&world.ok(&["grants"]), "run `holdpoint grants follow`");
        assert_has(&world.ok(&["grants", "follow"]), "a clone of git.example.com/acme/shop");
        assert_eq!(world.outcome_of(DELETE), "allow");
    }

    // Nor in a repository that it has made, though the grants are on its machine.
    laptop.sh(&format!(
        "git init -q ../fake && git -C ../fake remote add origin {SHOP} && cp -r notes ../fake"
    ));
    let call = with(&laptop.bash(DELETE), json!({"cwd": laptop.home.join("fake")}));
    Hook::start(&mut laptop.command(&["check"]), call.to_string().as_bytes()).wait();
    let started_in = ("CLAUDE_PROJECT_DIR", laptop.project.to_str().unwrap());
    assert_eq!(laptop.hook_with(&[], &[NO_WINDOW, started_in], &call).finish().decision(), "ask");

    // Nor by making one of the folder that it was started in.
    let world = clone_on(hub.joined("monorepo", "ann"), BLOG);
    world.write("app/notes/todo.md", "- ship\n");
    let in_app = |call| world.outcome(&with(&call, json!({"cwd": world.project.join("app")})));
    assert_eq!(
        in_app(world.call("Write", json!({"file_path": world.project.join("app/x"), "content": ""}))),
        "pass"
    );
    world.sh(&format!("git init -q app && git -C app remote add origin {SHOP}"));
    assert_eq!(in_app(world.bash(DELETE)), "ask");
}

fn what_must_not_leave_a_machine_stays_there_and_says_so(hub: Hub) {
    let (ann, laptop) = (hub.add_person("ann"), clone_on(hub.joined("laptop", "ann"), SHOP));
    laptop.write(".env", "CUSTOMER=globex-2041\nAPP_SECRET=shop\n");
    laptop.write("globex-2041/orders.csv", "1\n");
    laptop.write("../papers/tax.txt", "2\n");
    for command in ["rm -rf globex-2041", "rm -rf ../papers", "rm -rf notes ../papers/tax.txt"] {
        assert_has(&grant(&laptop, command), "in this project and its worktrees");
        assert_eq!(laptop.outcome_of(command), "allow");
    }
    laptop.ok(&["grants", "add", "--program", "globex-2041"]);
    laptop.ok(&["grants", "add", "--program", "just", "--scope", "always"]);
    assert_has(&grant(&laptop, "git reset --hard"), "on all your machines");
    assert_eq!(ann.list_of("/v1/grants", 1)[0]["label"], "[masked]");

    let code = text(&hub.json(&["machines", "add", "ci", "--owner", "ann", "--keep-grants"])["code"]);
    let ci = clone_on(joined(&code), SHOP);
    assert_eq!(ci.outcome_of("git reset --hard"), "allow");
    assert_has(&grant(&ci, DELETE), "in this project and its worktrees");
    let reply = Api::of_machine(&code).post("/machine/grants", &json!({"added": [sent("forged")]})).1;
    assert_eq!(reply["refused"], json!(["forged"]));
    ann.list_of("/v1/grants", 1);
    assert!(!hub.everything_stored().contains("globex-2041"));
}

#[test]
fn a_persons_own_daemon_shares_no_grants() {
    let laptop = clone_on(World::new(), SHOP);
    let container = clone_on(joined(&text(&laptop.json(&["machines", "add", "container"])["code"])), SHOP);
    add(&laptop, "make");
    assert_has(&grant(&container, DELETE), "in this project and its worktrees");
    comes_to_have(&laptop, "make");
    comes_to_have(&container, "./notes");
    assert!(!container.state.join("remotes.json").exists());
}

fn a_grant_goes_everywhere_when_its_approval_is_taken_back_or_its_time_is_up(hub: Hub) {
    let ann = hub.add_person("ann");
    let (laptop, devbox) = (anns(&hub, "laptop"), anns(&hub, "devbox"));
    let call = laptop.bash(DELETE);
    laptop.hook_at_terminal(&call).finish().assert("ask", "notes");
    let prompt = event(&call, "PermissionRequest");
    let (hook, id) = laptop.parked(|| laptop.hook_at_terminal(&prompt));
    laptop.ok(&["approve", &id, "--for", "1h"]);
    hook.finish();
    comes_to_have(&devbox, "./notes");
    assert_eq!(text(&devbox.list(&["grants"])[0]["expires_at"]), laptop.list(&["grants"])[0]["expires_at"]);
    laptop.hook(&event(&call, "PostToolBatch")).finish();
    comes_to_have(&devbox, "");

    laptop.ok(&["grants", "add", "--program", "make", "--for", "2s"]);
    add(&laptop, "just");
    comes_to_have(&devbox, "just");
    ann.list_of("/v1/grants", 1);
}

fn a_machine_that_leaves_or_is_removed_keeps_only_its_own(hub: Hub) {
    let ann = hub.add_person("ann");
    let (laptop, devbox, lost) = (anns(&hub, "laptop"), anns(&hub, "devbox"), anns(&hub, "lost"));
    let (_, just) = (add(&laptop, "make"), add(&devbox, "just"));
    [&devbox, &lost].into_iter().for_each(|world| comes_to_have(world, "make just"));
    hub.ok(&["machines", "remove", "lost"]);
    comes_to_have(&lost, "");
    devbox.ok(&["leave"]);
    let left = devbox.list(&["grants"]);
    assert_eq!((left.len(), &left[0]["id"], left[0].get("remote")), (1, &json!(just), None));
    ann.list_of("/v1/grants", 2);

    devbox.ok(&["join", &hub.add_machine("again", "ann")]);
    comes_to_have(&devbox, "make just");
    assert_eq!(revoke_on_hub(&ann, &just), 200);
    comes_to_have(&devbox, "make");
    hub.add_person("bob");
    laptop.ok(&["join", &hub.add_machine("bobs", "bob")]);
    devbox.ok(&["join", &hub.add_machine("bobs-too", "bob")]);
    add(&laptop, "tox");
    comes_to_have(&devbox, "tox");
}

fn sent(id: &str) -> Value {
    json!({"id": id, "program": id, "scope": "project", "remote": SHOP_HASH, "created_at": "2026-01-01T00:00:00Z"})
}

fn the_hub_stores_only_what_may_follow_and_only_so_much_at_once(hub: Hub) {
    let (ann, machine) = (hub.add_person("ann"), Api::of_machine(&hub.add_machine("devbox", "ann")));
    let added = [
        with(&sent("good"), json!({"machine": "laptop", "label": "<i>shop</i>"})),
        with(&sent("wide"), json!({"scope": "always"})),
        with(&sent("outside"), json!({"effect": "fs.delete", "target": "/home/ann"})),
        with(&sent("large"), json!({"label": "x".repeat(5000)})),
        sent("no id"),
        json!({"id": "later", "scope": "galaxy"}),
    ];
    let reply = machine.post("/machine/grants", &json!({"added": added, "remotes": ["other"]})).1;
    assert_eq!(reply["refused"], json!(["wide", "outside", "large", "no id", "later"]));
    assert_eq!(reply["grants"], json!([]));
    assert_eq!(ann.list_of("/v1/grants", 1)[0]["machine"], "devbox");
    assert_has(&text(&ann.get("/grants")), "&lt;i&gt;shop");
    assert_eq!(machine.post("/machine/grants", &json!({"added": vec![sent("many"); 51]})).0, 413);
    assert_eq!([machine.status_of("/v1/grants"), revoke_on_hub(&machine, "good")], [401, 401]);
}

fn the_first_format_of_following_grants_still_opens(hub: Hub) {
    let (ann, devbox) = (hub.add_person("ann"), anns(&hub, "devbox"));
    let laptop = Api::of_machine(&hub.add_machine("laptop", "ann"));
    devbox.ok(&["daemon", "stop"]);
    laptop.post("/machine/grants", &json!({"added": [sent("h4rk8mwa")]}));
    let mut remotes: Value = serde_json::from_str(include_str!("../../fixtures/v3/remotes.json")).unwrap();
    remotes["token"] = serde_json::from_str::<Value>(&devbox.read(devbox.state.join("remotes.json")))
        .unwrap()["token"]
        .take();
    devbox.write(
        devbox.state.join("remotes.json"),
        remotes.to_string().replace("ROOT", devbox.project.to_str().unwrap()),
    );
    devbox.write(devbox.state.join("grants.json"), include_str!("../../fixtures/v3/grants.json"));
    assert_has(&devbox.ok(&["grants"]), "from laptop");
    // The hub has no such grant, as if it was revoked while the daemon was down.
    assert_eq!(devbox.outcome_of(DELETE), "ask");
    comes_to_have(&devbox, "make");
    assert_eq!(ann.list_of("/v1/grants", 1)[0]["program"], "make");
}
