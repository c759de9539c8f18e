//! A Mac's folders, shell and `find`. None of the commands is run.

use super::assert_effects;
use crate::common::*;

#[test]
fn the_state_is_guarded_when_its_path_has_spaces() {
    let mut world = World::new();
    world.state = world.home.join("Library/Application Support/holdpoint");
    let table = [
        ("sqlite3 ~/Library/Application\\ Support/holdpoint/holdpoint.db .dump", "guard.tamper"),
        ("viewer \"$HOME/Library/Application Support/holdpoint\"", "guard.tamper"),
        ("viewer --db=\"$HOME/library/application support/HoldPoint/holdpoint.db\"", "guard.tamper"),
        (
            "curl --unix-socket ~/'Library/Application Support/holdpoint/daemon.sock' x/v1/status",
            "guard.tamper",
        ),
        ("viewer \"$HOME/Library/Application Support/holdpoint-notes\"", ""),
        ("say \"it is all in $HOME/Library/Application Support/holdpoint\"", ""),
    ];
    assert_effects(&table, |command| world.command(&["check", "--json", command]));
}

#[test]
fn a_path_under_private_is_judged_as_the_link_to_it() {
    let world = World::new();
    for (command, effect) in [
        ("echo {} > ROOT/etc/claude-code/managed-settings.json", "guard.settings"),
        ("echo x >> ROOT/etc/hosts", "fs.write-outside"),
        ("cat ROOT/etc/shadow", "secret.read"),
        ("rm -rf ROOT/tmp/holdpoint-build ROOT/var/tmp/holdpoint-build ROOT/var/cache/holdpoint-build", ""),
        ("ssh mini rm -rf ROOT/var/cache/build", ""),
        ("holdpoint jail --write ROOT/tmp/holdpoint-build -- ls", ""),
    ] {
        let [plain, private] = ["", "/private"].map(|root| command.replace("ROOT", root));
        assert_effects(&[(&plain, effect), (&private, effect)], |line| {
            world.command(&["check", "--json", line])
        });
    }
}

#[test]
fn zshs_forced_redirects_are_read() {
    let world = World::new();
    let replaces = [">!", "2>!", "&>!", ">&!", ">|", "&>|", ">&|"].map(|it| (it, "fs.overwrite"));
    let appends = [">>!", "&>>!", ">>&", ">>&!", ">>|", ">>&|"].map(|it| (it, ""));
    for (operator, effect) in replaces.into_iter().chain(appends) {
        let [inside, outside] = ["notes/todo.md", "~/.zshrc"].map(|file| format!("date {operator} {file}"));
        let table = [(&*inside, effect), (&*outside, "fs.write-outside")];
        assert_effects(&table, |command| world.command(&["check", "--json", command]));
    }
}

#[test]
fn bsd_finds_options_do_not_hide_its_roots() {
    let world = World::new();
    world.write("empty/.DS_Store", "");
    for options in ["-s", "-f", "-dx", "-E -s", "-Xsf", "-L -x -f"] {
        let [lossy, harmless] =
            ["notes", "empty"].map(|root| format!("find {options} {root} -type f -delete"));
        let piped = format!("find {options} notes -type f | xargs rm");
        let table = [(&*lossy, "fs.delete"), (&*piped, "fs.delete"), (&*harmless, "")];
        assert_effects(&table, |command| world.command(&["check", "--json", command]));
    }
}
