//! The desktop, with scripts in place of `notify-send` and `gdbus` that record their arguments.
#![cfg(target_os = "linux")]

use std::fs;

use super::{append_config, assert_has_context, call_with_context, doctor_says, outbox};
use crate::common::*;

/// Returns a `PATH` that has the scripts first.
fn install_recorders(world: &World, first: &str) -> String {
    let bin = world.home.join("bin");
    for name in ["notify-send", "gdbus"] {
        let record =
            format!(r#"printf '%s|' "$@" > "$HOME/{name}.new"; mv "$HOME/{name}.new" "$HOME/{name}""#);
        world.script(bin.join(name), &format!("{first}\n{record}\necho 41"));
    }
    format!("{}:{}", bin.display(), std::env::var("PATH").unwrap())
}

fn recorded(world: &World, name: &str) -> String {
    eventually(name, || fs::read_to_string(world.home.join(name)).ok())
}

#[test]
fn a_notification_shows_at_once_as_text_decides_nothing_and_is_taken_down() {
    let world = World::new();
    let path = install_recorders(&world, "");
    world.ok(&["channel", "add", "desktop"]);
    append_config(&world, "[channels]\ndelay = '1h'\n");
    let call = event(&world.bash(&format!(r"{RISKY} # <b>\n")), "PermissionRequest");
    let desk = [("PATH", &*path), ("DISPLAY", ":99"), ATTENDED];
    let (_hook, id) = world.parked(|| world.hook_with(&["--mirror"], &desk, &call));
    let shown = recorded(&world, "notify-send");
    assert_has(&shown, "|--|shop (main): Discard");
    assert_has(&shown, r"git reset --hard # &lt;b&gt;\\n");
    eventually("the outbox", || outbox(&world, "desktop")["posts"][&id]["sent"].is_string().then_some(()));
    assert_eq!(world.show(&id)["status"], "pending");
    world.ok(&["deny", &id]);
    assert_has(&recorded(&world, "gdbus"), "CloseNotification|41|");
}

#[test]
fn a_notification_has_the_requests_context() {
    let world = World::with_config("[channels.desktop]\n");
    let path = install_recorders(&world, "");
    let _hook = world.hook_with(&[], &[("PATH", &path), ("DISPLAY", ":99")], &call_with_context(&world));
    assert_has_context(&recorded(&world, "notify-send"));
}

#[test]
fn an_old_notify_send_will_do() {
    let world = World::with_config("[channels.desktop]\n");
    let path =
        install_recorders(&world, r#"[ "$2" != --print-id ] || { echo "Unknown option $2" >&2; exit 1; }"#);
    let _hook = world.hook_with(&[], &[("PATH", &path), ("DISPLAY", ":99")], &world.bash(RISKY));
    assert_has(&recorded(&world, "notify-send"), RISKY);
}

#[test]
fn without_a_desktop_nothing_is_shown_and_nothing_fails() {
    let world = World::with_config("[channels.desktop]\n");
    let path = install_recorders(&world, "");
    let (_hook, id) = world.parked(|| world.hook_with(&[], &[("PATH", &path)], &world.bash(RISKY)));
    eventually("the outbox", || outbox(&world, "desktop")["posts"][&id]["sent"].is_string().then_some(()));
    assert!(!world.home.join("notify-send").exists());
    assert_eq!(world.read(world.state.join("daemon.log")), "");
    assert!(doctor_says(&world, "desktop", "no desktop here").starts_with("note"));
    assert_has(&world.refused(&["channel", "test", "desktop"]), "no desktop here");
}

#[test]
fn lost_work_is_shown_with_its_undo() {
    let world = World::with_config("[channels.desktop]\n");
    let path = install_recorders(&world, "");
    succeed(world.command(&["inbox", "--print"]).env("PATH", path).env("DISPLAY", ":99"));
    let id = world.accident("rm -r notes");
    let shown = recorded(&world, "notify-send");
    assert_has(&shown, "|--|shop: Work was lost|");
    assert_has(&shown, &format!("holdpoint undo {id}"));
}

#[test]
fn an_agents_notice_is_shown() {
    let world = World::with_config(&format!("{}[channels.desktop]\n", super::agents::AT_ONCE));
    let path = install_recorders(&world, "");
    succeed(world.command(&["inbox", "--print"]).env("PATH", path).env("DISPLAY", ":99"));
    super::agents::turn(&world, "one", "Which database?");
    assert_has(
        &recorded(&world, "notify-send"),
        "shop (main): Asks a question|It last said: “Which database?”",
    );
}
