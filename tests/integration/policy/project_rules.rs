//! A project's `.holdpoint.toml`.

use serde_json::json;

use super::rules::{assert_outcomes, rules};
use crate::common::*;

#[test]
fn a_projects_file_can_only_tighten() {
    let world = World::with_config(&rules(&[("Bash(make *)", "allow"), ("Bash(just *)", "deny")]));
    let project =
        [("Bash", "allow"), ("Bash(make deploy)", "hold"), ("Bash(just *)", "hold"), ("fs.wipe", "pass")];
    world.write(".holdpoint.toml", format!("mode = 'off'\n{}", rules(&project)));
    assert_outcomes(
        &world,
        &[
            ("rm -rf notes", "ask"),
            ("rm -rf ~", "deny"),
            ("./anything", "pass"),
            ("make test", "allow"),
            ("make deploy", "ask"),
            ("just test", "deny"),
        ],
    );
    world.write(".holdpoint.toml", "mode = 'strict'\nprograms = ['cargo']");
    assert_outcomes(&world, &[("cargo test", "ask")]);
}

#[test]
fn a_projects_path_rules_apply_to_a_call_from_outside_it() {
    let world = World::new();
    world.write(".holdpoint.toml", rules(&[("Edit(src/**)", "deny"), ("Read(notes/ideas.md)", "deny")]));
    // Only the top of a work tree has rules.
    world.write("notes/.holdpoint.toml", "not toml");
    let from_above = |command: &str| with(&world.bash(command), json!({"cwd": world.home}));
    for (command, outcome) in [
        ("echo a >> shop/src/main.rs", "deny"),
        ("cd shop && cat notes/ideas.md", "deny"),
        ("cat shop/notes/todo.md", "pass"),
        ("echo a >> src/main.rs", "pass"),
    ] {
        assert_eq!(world.outcome(&from_above(command)), outcome, "{command}");
    }
    world.write(".holdpoint.toml", "not toml");
    world.hook(&from_above("cat shop/README.md")).finish().assert("ask", "shop/.holdpoint.toml, line 1");
    assert_eq!(world.outcome(&from_above("date")), "pass");
}

#[test]
fn a_projects_command_rules_and_mode_apply_to_each_part_that_runs_there() {
    let world = World::new();
    world.git(&["clone", "-q", ".", "../admin"]);
    std::os::unix::fs::symlink("admin", world.home.join("link")).unwrap();
    world.write(
        "../admin/.holdpoint.toml",
        rules(&[("Bash(make ship)", "deny"), ("Bash(git push *)", "hold")]),
    );
    for cwd in [&world.home, &world.project] {
        for (command, outcome) in [
            ("cd ~/admin && make ship", "deny"),
            ("cd ~/link/src; make ship", "deny"),
            ("if make test; then cd ~/admin; fi; make ship", "deny"),
            ("git -C ~/admin push", "ask"),
            ("(cd ~/admin && make test); make ship", "pass"),
        ] {
            assert_eq!(world.outcome(&with(&world.bash(command), json!({"cwd": cwd}))), outcome, "{command}");
        }
    }
    world.write("../admin/.holdpoint.toml", "mode = 'strict'");
    assert_outcomes(
        &world,
        &[("cd ../admin && make", "ask"), ("cd ../admin && cat README.md", "pass"), ("make", "pass")],
    );
}

#[test]
fn an_edit_in_another_project_is_judged_as_one_made_there() {
    let world = World::new();
    for clone in ["../admin", "../dotfiles", "../.oh-my-zsh"] {
        world.git(&["clone", "-q", ".", clone]);
    }
    world.git(&["-C", "..", "init", "-q"]);
    std::os::unix::fs::symlink("dotfiles/README.md", world.home.join(".bashrc")).unwrap();
    world.write("../admin/src/main.rs", "unsaved work\n");
    world.write("../admin/.holdpoint.toml", rules(&[("Edit(migrations/**)", "deny")]));
    world.write("../posing/.git/description", "");
    assert_outcomes(
        &world,
        &[
            ("cd ../admin && sed -i s/Shop/Admin/ README.md", "pass"),
            ("echo new > ../admin/new.md; rm ../admin/README.md", "pass"),
            ("echo a >> ../dotfiles/src/main.rs", "pass"),
            ("echo > ../admin/src/main.rs", "ask"),
            ("cd ../admin && git checkout -- .", "ask"),
            ("echo a > ../admin/migrations/1.sql", "deny"),
            ("echo '{}' > ../admin/.claude/settings.json", "ask"),
            ("mv ../admin ../admin-old", "ask"),
            ("rm -rf ../admin/src", "ask"),
            ("cd ../admin && git commit -qam Work && rm -rf .git", "ask"),
            ("holdpoint jail --read ../admin/src -- ls", "ask"),
            ("echo a >> ~/.bashrc", "ask"),
            ("echo a >> ../dotfiles/README.md", "ask"),
            ("echo a >> ~/.oh-my-zsh/README.md", "ask"),
            ("echo a >> ../posing/a.txt", "ask"),
            ("echo a >> ~/diary.txt", "ask"),
        ],
    );
    let edit =
        json!({"file_path": world.home.join("admin/src/main.rs"), "old_string": "a", "new_string": "b"});
    assert_eq!(world.outcome(&world.call("Edit", edit)), "pass");
}

#[test]
fn a_broken_project_file_asks_but_softens_no_deny_and_keeps_no_question_from_the_inbox() {
    let world = World::with_config("[[rule]]\nmatch = 'Bash(make deploy)'\naction = 'deny'");
    world.write(".holdpoint.toml", "not toml");
    world.hook(&world.bash("ls")).finish().assert("ask", ".holdpoint.toml, line 1");
    for command in ["make deploy", "rm -rf ~", "holdpoint approve --all --yes"] {
        assert_eq!(world.outcome_of(command), "deny", "{command}");
    }
    let (_hook, id) = world.park(&world.question());
    assert_eq!(world.show(&id)["kind"], "question");
}
