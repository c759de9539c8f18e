//! Remembered approvals.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::common::*;

#[test]
fn each_scope_applies_to_the_very_next_call_as_far_as_it_reaches_with_no_daemon() {
    for (scope, reach) in [("once", 0), ("turn", 1), ("session", 2), ("project", 3), ("always", 4)] {
        let world = World::new();
        world.write("../other/.git/HEAD", "");
        let call = world.bash("git -C ~/shop reset --hard");
        world.approve(&call, &["--scope", scope]);
        world.ok(&["daemon", "stop"]);
        let later = [
            json!({}),
            json!({"prompt_id": "turn-2"}),
            json!({"session_id": "session-2"}),
            json!({"session_id": "session-2", "cwd": world.home.join("other")}),
        ];
        for (index, fields) in later.into_iter().enumerate() {
            assert_eq!(
                world.outcome(&with(&call, fields)),
                if index < reach { "allow" } else { "ask" },
                "{scope} {index}"
            );
        }
        assert_eq!(world.json(&["daemon", "status"])["pid"], Value::Null);
    }
}

#[test]
fn a_grant_covers_the_held_part_and_nothing_chained_to_it() {
    let world = World::new();
    let (_hook, id) = world.park(&world.bash("cd notes && rm todo.md"));
    let shown = world.ok(&["show", &id]);
    assert_has(&shown, &format!("would cover fs.delete on {}/notes/todo.md", world.project.display()));
    assert_has(&shown, "in this project and its worktrees");
    world.ok(&["approve", &id, "--scope", "session"]);
    assert_eq!(world.list(&["grants"]).len(), 1);
    for (command, outcome) in [
        ("rm -f notes/todo.md", "allow"),
        ("rm notes/todo.md && ./deploy", "pass"),
        ("rm notes/todo.md && git reset --hard", "ask"),
        ("cd notes && rm ideas.md", "ask"),
    ] {
        assert_eq!(world.outcome_of(command), outcome, "{command}");
    }
}

#[test]
fn an_allowed_effect_skips_the_hosts_prompt_only_for_the_plain_command() {
    let by_grant = World::new();
    for command in ["rm -rf notes", RISKY, "git push -f origin main"] {
        by_grant.approve(&by_grant.bash(command), &["--scope", "session"]);
    }
    let rules = ["fs.delete", "git.*"].map(|id| format!("[[rule]]\neffect = '{id}'\naction = 'allow'\n"));
    for world in [by_grant, World::with_config(&rules.concat())] {
        for command in [
            "rm -rf notes",
            "timeout 5 rm -r notes",
            RISKY,
            "git -C src reset --hard",
            "git push -f origin main",
        ] {
            assert_eq!(world.outcome_of(command), "allow", "{command}");
        }
        for command in [
            "./rm -rf notes",
            "sudo rm -rf notes",
            "LD_PRELOAD=./x.so rm -rf notes",
            "PATH=.:$PATH; rm -rf notes",
            "export LD_PRELOAD=./x.so; rm -rf notes",
            "env PATH=. rm -rf notes",
            "rm -rf notes > out.txt",
            "python3 -c 'import shutil; shutil.rmtree(\"notes\")'",
            "git -c core.fsmonitor=./x.sh reset --hard",
            "git -C src -c core.fsmonitor=./x.sh reset --hard",
            "git --exec-path=. reset --hard",
            "GIT_EXEC_PATH=. git -C src reset --hard",
            "git push -f --receive-pack=./x.sh origin main",
        ] {
            let call = world.bash(command);
            assert_eq!(world.outcome(&call), "pass", "{command}");
            assert_eq!(world.outcome(&event(&call, "PermissionRequest")), "pass", "{command}");
        }
    }
}

#[test]
fn a_grant_for_a_service_is_tied_to_the_folder_only_where_that_picks_the_target() {
    let world = World::new();
    for (command, elsewhere) in [
        ("kubectl delete deployment api", "allow"),
        ("psql -c 'DROP TABLE orders'", "allow"),
        ("kubectl delete -Rf deploy", "ask"),
        ("docker compose down -v", "ask"),
        ("terraform destroy", "ask"),
    ] {
        world.approve(&world.bash(command), &["--scope", "always"]);
        assert_eq!(world.outcome_of(command), "allow", "{command}");
        for folder in [world.project.join("src"), world.home.clone()] {
            let call = with(&world.bash(command), json!({"cwd": folder}));
            assert_eq!(world.outcome(&call), elsewhere, "{command}");
        }
    }
    assert_eq!(world.outcome_of("kubectl delete deployment api -n prod"), "ask");
}

#[test]
fn a_grant_that_was_stored_with_its_folder_applies_only_there() {
    let world = World::new();
    let target = format!("helm uninstall api in {}", world.project.display());
    let grant = json!({"id": "g", "effect": "infra.delete", "target": target, "scope": "always", "created_at": "2026-01-01T00:00:00Z"});
    world.write(world.state.join("grants.json"), json!({"version": 1, "grants": [grant]}).to_string());
    assert_eq!(world.outcome_of("helm uninstall api"), "allow");
    assert_eq!(world.outcome_of("cd src && helm uninstall api"), "ask");
}

#[test]
fn a_scope_that_is_not_on_offer_is_an_error() {
    let world = World::with_config("[[rule]]\nmatch = 'Bash(make *)'\naction = 'hold'");
    for (call, scope) in [
        (with(&world.bash(RISKY), json!({"prompt_id": null})), "turn"),
        (with(&world.bash("npm publish"), json!({"cwd": null})), "project"),
        (with(&world.bash("npm publish"), json!({"cwd": "/no/such/folder"})), "project"),
        (world.bash("rm -rf \"$TARGET\""), "session"),
        (world.bash("echo '{}' > .claude/settings.json"), "session"),
        (world.bash("make deploy"), "session"),
        (world.plan(), "session"),
    ] {
        let (_hook, id) = world.park(&call);
        assert_has(&world.refused(&["approve", &id, "--scope", scope]), "not available for this request");
        assert_eq!(world.show(&id)["status"], "pending");
    }
    assert_eq!(world.json(&["grants"]), json!([]));
}

#[test]
fn a_project_grant_holds_a_hash_and_applies_only_at_that_root() {
    let world = World::new();
    world.approve(&world.bash("rm -rf notes"), &["--scope", "project"]);
    let stored = world.read(world.state.join("grants.json"));
    assert!(
        stored.contains(r#""label":"shop""#) && !stored.contains(world.project.to_str().unwrap()),
        "{stored}"
    );

    symlink(&world.project, world.home.join("link")).unwrap();
    world.write("../elsewhere/shop/notes/todo.md", "another project's");
    for (cwd, outcome) in [
        (json!(world.home.join("link")), "allow"),
        (json!(world.home.join("elsewhere/shop")), "ask"),
        (Value::Null, "ask"),
    ] {
        assert_eq!(world.outcome(&with(&world.bash("rm -rf notes"), json!({"cwd": cwd}))), outcome, "{cwd}");
    }
}

/// Adds a worktree that has untracked notes too, and returns its path.
fn worktree(world: &World) -> PathBuf {
    world.git(&["worktree", "add", "-q", "../shop-fix"]);
    world.write("../shop-fix/notes/todo.md", "- fix\n");
    world.home.join("shop-fix")
}

#[test]
fn worktrees_share_project_and_always_grants_and_other_projects_do_not() {
    for scope in ["project", "always"] {
        let world = World::new();
        let linked = worktree(&world);
        world.git(&["clone", "-q", ".", "../clone"]);
        world.write("../posing/.git", world.read(linked.join(".git")));
        let remove = |cwd: &Path| with(&world.bash("rm -rf notes"), json!({"cwd": cwd}));
        world.approve(&remove(&linked), &["--scope", scope]);
        assert_eq!(world.outcome(&remove(&world.project)), "allow", "{scope}");
        for other in ["clone", "posing"].map(|name| world.home.join(name)) {
            world.write(other.join("notes/todo.md"), "another project's");
            assert_eq!(world.outcome(&remove(&other)), "ask", "{scope} in {other:?}");
        }
    }
}

#[test]
fn grants_that_were_stored_without_a_repository_stay_in_their_worktree() {
    let world = World::new();
    let linked = worktree(&world);
    let fixture = fs::read_to_string(test_file("fixtures/v2/grants.json")).unwrap();
    let identity = |path: &Path| format!("{:x}", Sha256::digest(path.to_str().unwrap()));
    let stored = fixture
        .replace("PROJECT", &identity(&world.project))
        .replace("REPOSITORY", &identity(&world.project.join(".git")))
        .replace("ROOT", world.project.to_str().unwrap());
    world.write(world.state.join("grants.json"), stored);
    for (command, in_worktree) in
        [("make", "pass"), ("rm old.md", "ask"), ("just", "allow"), ("rm -rf notes", "allow")]
    {
        for (root, outcome) in [(&world.project, "allow"), (&linked, in_worktree)] {
            world.write(root.join("old.md"), "work");
            assert_eq!(
                world.outcome(&with(&world.bash(command), json!({"cwd": root}))),
                outcome,
                "{command}"
            );
        }
    }
}

#[test]
fn an_approval_that_loses_to_the_terminal_takes_back_its_own_grant_and_no_other() {
    for scope in ["session", "project", "always"] {
        let world = World::new();
        let call = world.bash("rm -rf notes");
        let prompt = event(&call, "PermissionRequest");
        let (hook, id) = world.parked(|| world.hook_at_terminal(&prompt));
        let in_another_session = with(&world.bash("rm -rf notes"), json!({"session_id": "session-2"}));
        world.approve(&in_another_session, &["--scope", "session"]);
        let before = world.json(&["grants"]);

        world.ok(&["approve", &id, "--scope", scope]);
        hook.finish();
        assert_eq!(world.list(&["grants"]).len(), 2);
        world.ok(&["daemon", "stop"]);
        world.hook(&event(&call, "PostToolBatch")).finish();
        assert_eq!(world.show(&id)["delivery"], "overtaken");
        assert_eq!(world.json(&["grants"]), before, "{scope}");
        assert_eq!(world.outcome(&call), "ask", "{scope}");
    }
}

#[test]
fn a_new_grant_settles_the_pending_requests_that_it_covers() {
    let world = World::new();
    let (twin, twin_id) = world.park(&world.bash(RISKY));
    let (chained, _) = world.park(&world.bash("git reset --hard && ./deploy"));
    let _waiting = [
        world.park(&world.bash("rm -rf notes")),
        world.park(&with(&world.bash(RISKY), json!({"session_id": "other"}))),
    ];
    world.approve(&world.bash(RISKY), &["--scope", "session"]);
    assert_eq!((twin.finish().decision(), chained.finish().decision()), ("allow", "pass"));
    assert_eq!(world.show(&twin_id)["decided_by"], "grant");
    world.pending(2);
}

#[test]
fn program_and_folder_grants_serve_strict_mode() {
    let world = World::with_config("mode = 'strict'");
    world.write("../library/a.txt", "a");
    world.write("../private/b.txt", "b");
    symlink(world.home.join("private"), world.home.join("library/escape")).unwrap();
    symlink(world.home.join("library"), world.home.join("shortcut")).unwrap();
    let (waiting, _) = world.park(&world.bash("cargo test"));
    assert_has(&world.ok(&["grants", "add", "--program", "cargo test"]), "That approves");
    assert_eq!(waiting.finish().decision(), "allow");
    world.ok(&["grants", "add", "--folder", "../shortcut", "--scope", "always"]);
    for (command, outcome) in [
        ("cargo test -q", "allow"),
        ("cargo run", "ask"),
        ("cargo test && npm test", "ask"),
        ("cat ../library/a.txt", "allow"),
        ("cat ../library/escape/b.txt", "ask"),
        ("rm ../library/a.txt", "ask"),
    ] {
        assert_eq!(world.outcome_of(command), outcome, "{command}");
    }
}

#[test]
fn a_prompt_of_the_hosts_own_can_be_granted_except_while_planning() {
    let world = World::new();
    let prompt = event(&world.bash("cargo test --lib | tail"), "PermissionRequest");
    assert_has(&world.approve(&prompt, &["--scope", "session"]).1, "running `cargo test`");
    assert_eq!(world.outcome(&prompt), "allow");
    assert_eq!(world.outcome_of("cargo test --doc"), "allow");
    assert_eq!(world.outcome(&with(&prompt, json!({"permission_mode": "plan"}))), "pass");
}

#[test]
fn no_grant_lifts_a_deny_or_the_hold_on_an_effect_of_its_program() {
    let world = World::new();
    world.approve(&world.bash(RISKY), &["--scope", "always"]);
    world.ok(&["grants", "add", "--program", "rm"]);
    world.ok(&["grants", "add", "--folder", ".."]);
    world.configure("[[rule]]\neffect = 'git.discard'\naction = 'deny'");
    for (command, outcome) in
        [(RISKY, "deny"), ("rm -rf ~", "deny"), ("cat ~/.ssh/id_rsa", "deny"), ("rm -rf notes", "ask")]
    {
        assert_eq!(world.outcome_of(command), outcome, "{command}");
    }
}

#[test]
fn a_revocation_acts_on_the_next_call() {
    let world = World::new();
    world.approve(&world.bash(RISKY), &["--scope", "always"]);
    assert_has(&world.ok(&["grants"]), "git.discard");
    world.ok(&["grants", "revoke", &text(&world.list(&["grants"])[0]["id"])[..4]]);
    assert_eq!(world.outcome_of(RISKY), "ask");
    assert_has(&world.refused(&["grants", "revoke", "0000"]), "no grant");
}

#[test]
fn an_approval_that_is_superseded_leaves_no_grant() {
    for scope in ["session", "project"] {
        let world = World::new();
        let (_hook, id) = world.park(&world.bash("rm -rf notes"));
        world.write("notes/new.md", "not shown");
        world.parked(|| world.ok(&["approve", &id, "--scope", scope]));
        assert_eq!(world.json(&["grants"]), json!([]), "{scope}");
    }
}

#[test]
fn a_grant_for_less_than_a_second_is_refused() {
    let world = World::new();
    let (_hook, id) = world.park(&world.bash("rm -rf notes"));
    assert_has(&world.refused(&["approve", &id, "--for", "500ms"]), "at least a second");
    assert_has(
        &world.refused(&["grants", "add", "--program", "make", "--for", "500ms"]),
        "at least a second",
    );
    assert_eq!(world.json(&["grants"]), json!([]));
}
