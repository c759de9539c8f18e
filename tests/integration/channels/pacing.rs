//! When any channel sends, and how often, with Telegram as the example.

use std::io::Write;
use std::os::unix::net::UnixStream;

use serde_json::json;

use super::bot_api::BotApi;
use super::telegram::{pair, paired};
use super::{append_config, http_server, kill_daemon_after_sending};
use crate::common::*;

#[test]
fn the_phone_waits_for_a_reviewer_that_may_decide_and_passes_on_its_doubt() {
    let (world, api) = paired();
    let url = http_server::serve(|_| {
        let review =
            json!({"decision": "unsure", "risk": "high", "drifted": false, "reason": "An afternoon"});
        (200, json!({"choices": [{"message": {"content": review.to_string()}}]}))
    });
    append_config(
        &world,
        "[channels]\ndelay = '1h'\n[reviewer]\napi = 'openai'\nmodel = 'm'\nrole = 'decide'\n",
    );
    append_config(&world, &format!("url = '{url}'\n"));
    let _hook = world.park(&world.bash(RISKY));
    api.see(0, "A model advises: unsure, high risk: An afternoon");
}

#[test]
fn harmless_calls_send_nothing_and_a_parked_call_one_message_across_restarts() {
    let (world, api) = paired();
    let calls = api.state().calls;
    for _ in 0..100 {
        assert_eq!(world.hook(&world.bash("git status")).finish().decision(), "pass");
    }
    assert_eq!(api.state().calls, calls);

    let (hook, id) = world.park(&world.bash(RISKY));
    for _ in 0..3 {
        kill_daemon_after_sending(&world, "telegram", &id);
    }
    world.ok(&["deny", &id, "--reason", "not today"]);
    hook.finish().assert("deny", "not today");
    assert!(api.see(0, "Denied by cli: not today").buttons.is_empty());
    assert_eq!(api.state().messages.len(), 1);
}

#[test]
fn the_phone_waits_while_a_dialog_is_up() {
    let (world, api) = paired();
    append_config(&world, "[channels]\ndelay = '1h'\n");
    let (_dialog, id) = world.mirror(&world.bash(RISKY));
    let (_later, _) = world.park(&world.bash("rm -r notes"));
    api.see(0, "rm -r notes");
    world.ok(&["deny", &id]);
    let (_last, _) = world.park(&world.bash("rm notes/todo.md"));
    api.see(1, "rm notes/todo.md");
}

#[test]
fn the_phone_waits_while_an_inbox_is_open_and_no_longer() {
    let (world, api) = paired();
    append_config(&world, "[channels]\ndelay = '1h'\n");
    let (_first, first) = world.park(&world.bash("rm -r notes"));
    api.see(0, "rm -r notes");
    let mut inbox = UnixStream::connect(world.state.join("daemon.sock")).unwrap();
    write!(inbox, "GET /v1/events HTTP/1.1\r\nHost: holdpoint\r\n\r\n").unwrap();
    eventually("a viewer", || (world.json(&["daemon", "status"])["viewers"] == 1).then_some(()));

    let (_second, _) = world.park(&world.bash(RISKY));
    // A message that is due goes out ahead of any edit.
    world.ok(&["deny", &first]);
    api.see(0, "Denied");
    assert_eq!(api.state().messages.len(), 1);
    drop(inbox);
    api.see(1, RISKY);
}

#[test]
fn after_the_delay_the_phone_is_told_and_learns_that_the_terminal_was_first() {
    let (world, api) = paired();
    append_config(&world, "[channels]\ndelay = '500ms'\n");
    let call = world.bash(RISKY);
    let (dialog, _) = world.mirror(&call);
    api.tap(0, "Deny");
    assert_eq!(dialog.finish().decision(), "deny");
    api.see(0, "Denied by telegram");
    world.hook_at_terminal(&event(&call, "PostToolUse")).finish();
    api.see(0, "The terminal was answered first");
}

#[test]
fn a_subagent_waits_for_the_phone_rather_than_asking_at_once() {
    let (world, api) = paired();
    let call = with(&world.bash(RISKY), json!({"agent_id": "a1", "agent_type": "general-purpose"}));
    let hook = world.hook_at_terminal(&call);
    api.tap(0, "Approve once");
    assert_eq!(hook.finish().decision(), "allow");
}

#[test]
fn a_running_daemon_takes_up_a_channel_collapses_a_burst_and_lets_the_channel_go() {
    let (world, api) = (World::new(), BotApi::start());
    let parked: Vec<_> = (0..8).map(|n| world.park(&world.bash(&format!("{RISKY} # {n}")))).collect();
    pair(&world, &api);
    api.see(4, "5 more requests waiting");
    world.ok(&["deny", &parked[0].1]);
    assert!(api.see(5, "# 3").silent);

    world.ok(&["channel", "remove", "telegram"]);
    assert!(!world.state.join("channels/telegram").exists());
    assert_has(&api.tap(5, "Approve once"), "removed");
    assert_eq!(world.list(&["pending"]).len(), 7);
}

#[test]
fn lost_work_is_told_without_the_delay_and_its_names_stay_text() {
    let (world, api) = paired();
    append_config(&world, "[channels]\ndelay = '1h'\n");
    world.ok(&["inbox", "--print"]);
    let mut viewer = UnixStream::connect(world.state.join("daemon.sock")).unwrap();
    write!(viewer, "GET /v1/events HTTP/1.0\r\n\r\n").unwrap();
    world.write("<a href=x>&.md", "mine\n");
    let id = world.accident("rm '<a href=x>&.md'");
    let message = api.see(0, &format!("holdpoint undo {id}"));
    assert_has(&message.text, "shop: Work was lost");
    assert_has(&message.text, "<a href=x>&.md");
}
