//! What `show` and `pending` print.

use serde_json::json;

use crate::common::*;

#[test]
fn the_whole_command_its_held_part_folder_and_session_are_shown() {
    let world = World::new();
    let command = format!("echo {} && {RISKY}", "x".repeat(10_000));
    let (_hook, id) = world.park(&world.bash(&command));
    let shown = world.ok(&["show", &id]);
    for part in [&command, &format!("held     {RISKY}"), world.project.to_str().unwrap(), "session-1"] {
        assert_has(&shown, part);
    }
}

#[test]
fn an_agents_hidden_characters_never_reach_the_terminal() {
    let world = World::new();
    let nasty = "\u{1b}[2J\u{202e}\u{200b}\u{9b}";
    let options = json!([{"label": nasty, "description": nasty, "preview": nasty}, {"label": "b"}]);
    let question = world.call(
        "AskUserQuestion",
        json!({"questions": [{"question": nasty, "header": nasty, "options": options}]}),
    );
    let write = world.call("Write", json!({"file_path": world.home.join(nasty), "content": nasty}));
    for call in [question, write, world.bash(&format!("{RISKY} # {nasty}"))] {
        let (_hook, id) = world.park(&with(&call, json!({"session_id": nasty})));
        assert_has(&world.ok(&["show", &id]), "<U+001B>[2J<U+202E><U+200B><U+009B>");
        for args in [&["pending"][..], &["show", &id], &["show", &id, "--json"], &["deny", &id], &["log"]] {
            assert!(!world.ok(args).contains(['\u{1b}', '\u{202e}', '\u{200b}', '\u{9b}']), "{args:?}");
        }
    }
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn colour_follows_the_terminal_and_no_color() {
    let world = World::new();
    for (variable, coloured) in [("", true), ("NO_COLOR=1", false)] {
        let terminal = tmux::Tmux::run(&world, &format!("{variable} '{BINARY}' check 'rm -rf notes'"));
        terminal.see("[exit 0]");
        assert_eq!(succeed(terminal.command().args(["capture-pane", "-pe"])).contains('\u{1b}'), coloured);
    }
}
