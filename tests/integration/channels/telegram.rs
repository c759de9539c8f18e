//! Telegram, and through it what all channels share: pacing, restarts and failures.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::bot_api::{BotApi, CHAT, SUPERGROUP, TOKEN, USER};
use super::{
    RESET, append_config, assert_has_context, call_with_context, doctor_says, feed,
    kill_daemon_after_sending, mirror_plan, outbox, server, start,
};
use crate::common::tmux::Tmux;
use crate::common::*;

const HAND_BACK: &str = "Hand back to terminal";

fn pair(world: &World, api: &BotApi) {
    let mut adding = start(world, &["channel", "add", "telegram", "--url", &api.url, "--token-stdin"], TOKEN);
    let mut lines = BufReader::new(adding.stdout.take().unwrap()).lines().map(Result::unwrap);
    let code = lines.find_map(|line| Some(line.split_once("t.me/shop_bot?start=")?.1.to_owned())).unwrap();
    api.write_as(666, 666, None, "/start guess");
    api.write_as(USER, CHAT, None, &format!("/start {code}"));
    assert!(adding.wait().unwrap().success());
    api.see(0, "Paired");
}

/// A world whose bot is paired, with an empty chat.
pub fn paired() -> (World, BotApi) {
    let (world, api) = (World::new(), BotApi::start());
    pair(&world, &api);
    api.state().messages.clear();
    (world, api)
}

fn mirror(world: &World, call: &Value) -> (Hook, String) {
    world.parked(|| world.hook_with(&["--mirror"], &[ATTENDED], &event(call, "PermissionRequest")))
}

#[test]
fn pairing_keeps_the_token_private_and_out_of_the_config() {
    let (world, _api) = paired();
    let config = world.read(world.state.join("config.toml"));
    assert!(config.contains("user = 7\nchat = 70\n") && !config.contains(TOKEN), "{config}");
    let token = world.state.join("channels/telegram/token.json");
    assert_has(&world.read(&token), TOKEN);
    assert_eq!(token.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_tap_approves_with_its_scope_and_the_message_shows_the_outcome() {
    let (world, api) = paired();
    let (hook, id) = world.park(&world.bash(RESET));
    let message = api.see(0, RESET);
    assert_has(&message.text, "src/main.rs");
    assert_has(&message.text, "A grant would cover");
    assert_eq!(api.tap(0, "Approve for this session"), "");
    assert_eq!(hook.finish().decision(), "allow");
    assert_eq!(world.show(&id)["decided_by"], "telegram");
    assert_eq!(world.list(&["grants"])[0]["scope"], "session");
    assert!(api.see(0, "Approved by telegram\nGranted").buttons.is_empty());
}

#[test]
fn a_reply_denies_with_its_words_and_other_words_decide_nothing() {
    let (world, api) = paired();
    let (hook, _) = world.park(&world.bash(RESET));
    api.see(0, RESET);
    api.write_as(USER, CHAT, None, "yes");
    api.see(1, "reply to the request's own message");
    api.reply(0, "stash it first");
    hook.finish().assert("deny", "stash it first");
}

#[test]
fn only_the_paired_user_in_the_paired_chat_decides_and_only_once() {
    let (world, api) = paired();
    let (hook, id) = world.park(&world.bash(RESET));
    let (_other, _) = world.park(&world.bash("rm -r notes"));
    let message = api.see(0, RESET);
    for (user, chat) in [(666, CHAT), (USER, 666)] {
        api.write_as(user, chat, Some(0), "no");
        assert_has(&api.tap_as(user, chat, message.data("Approve once")), "Only the person who paired");
    }
    assert_ne!(api.tap_as(USER, CHAT, &message.data("Deny").replace("deny", "allow.once")), "");
    assert_eq!(world.show(&id)["status"], "pending");

    api.tap(0, "Deny");
    assert_eq!(hook.finish().decision(), "deny");
    assert_has(&api.tap_as(USER, CHAT, message.data("Approve always")), "already denied");
    assert!(world.list(&["grants"]).is_empty());
}

#[test]
fn a_question_set_is_answered_in_full_across_a_restart() {
    let (world, api) = paired();
    let (hook, id) = world.park(&world.question());
    let first = api.see(0, "Which database");
    api.tap(0, "○ Postgres");
    assert_has(&api.tap_as(USER, CHAT, first.data("○ SQLite")), "another question");
    api.tap(0, "Back");
    api.tap(0, "○ SQLite");
    assert_has(&api.tap(0, "Send"), "Tick at least one");
    for label in ["☐ Lint, strict", "☐ Tests", "☐ Docs", "☑ Tests"] {
        api.tap(0, label);
    }
    kill_daemon_after_sending(&world, "telegram", &id);
    api.reply(0, "and «fuzz»");

    assert_eq!(hook.finish().decision(), "allow");
    let answers = &world.show(&id)["decision"]["answers"];
    assert_eq!(answers[0]["labels"], json!(["SQLite"]));
    assert_eq!(answers[1]["labels"], json!(["Lint, strict", "Docs"]));
    assert_eq!(answers[1]["text"], "and «fuzz»");
    api.see(0, "Answered by telegram");
    assert_eq!(api.state().messages.len(), 1);
}

#[test]
fn a_long_plan_comes_whole_through_the_rate_limit_and_rings_once() {
    let (world, api) = paired();
    let plan: String = (0..700).map(|step| format!("{step}. Move <orders> & é\n")).collect();
    let (hook, _) = world.park(&world.call("ExitPlanMode", json!({"plan": plan})));
    let last =
        eventually("the last page", || api.state().messages.iter().position(|page| !page.buttons.is_empty()));
    let pages = api.state().messages.clone();
    assert_has(&pages.iter().map(|page| page.text.as_str()).collect::<String>(), plan.trim_end());
    assert_eq!(pages.iter().filter(|page| !page.silent).count(), 1);
    api.tap(last, "Approve plan");
    assert_eq!(hook.finish().decision(), "allow");
}

#[test]
fn an_agents_text_stays_text_and_its_secrets_stay_here() {
    let (world, api) = paired();
    world.write(".env", "SHOP_TOKEN=Xk29fjq0Lw8\n");
    world.write("notes/@admin.com", "-");
    let markup = "</pre><a href=\"https://example.com\">&amp; /start";
    let _hook =
        world.park(&world.bash(&format!("rm notes/@admin.com; echo 'Xk29fjq0Lw8 {markup} \u{202e}'")));
    let message = api.see(0, &format!("[masked] {markup} <U+202E>"));
    assert!(!message.text.contains("Xk29"), "{message:?}");
    assert!(!message.linkable.contains(".com"), "{message:?}");
}

#[test]
fn a_command_that_is_cut_short_can_only_be_denied() {
    let (world, api) = paired();
    let (_hook, id) = world.park(&world.bash(&format!("echo {}; {RESET}", "😀".repeat(3000))));
    assert_eq!(api.see(0, &format!("holdpoint show {id}")).labels(), ["Deny", HAND_BACK]);
}

#[test]
fn a_command_that_masking_would_hide_can_only_be_denied() {
    let (world, api) = paired();
    // The agent can write an env file, and so choose what counts as a secret.
    let hidden = "Zq7x9;./wipe-it-all";
    world.write(".env", format!("API_TOKEN='{hidden}'\n"));
    let _hook = world.park(&world.bash(&format!("rm -r notes; echo {hidden}")));
    assert_eq!(api.see(0, "could hide a command").labels(), ["Deny", HAND_BACK]);
}

#[test]
fn the_phone_waits_for_a_reviewer_that_may_decide_and_passes_on_its_doubt() {
    let (world, api) = paired();
    let url = server::serve(|_| {
        let review =
            json!({"decision": "unsure", "risk": "high", "drifted": false, "reason": "An afternoon"});
        (200, json!({"choices": [{"message": {"content": review.to_string()}}]}))
    });
    append_config(
        &world,
        "[channels]\ndelay = '1h'\n[reviewer]\napi = 'openai'\nmodel = 'm'\nrole = 'decide'\n",
    );
    append_config(&world, &format!("url = '{url}'\n"));
    let _hook = world.park(&world.bash(RESET));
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

    let (hook, id) = world.park(&world.bash(RESET));
    for _ in 0..3 {
        kill_daemon_after_sending(&world, "telegram", &id);
    }
    world.ok(&["deny", &id, "--reason", "not today"]);
    hook.finish().assert("deny", "not today");
    assert!(api.see(0, "Denied by cli: not today").buttons.is_empty());
    assert_eq!(api.state().messages.len(), 1);
}

#[test]
fn a_late_reply_is_answered_until_another_program_listens() {
    let (world, api) = paired();
    append_config(&world, "agents = false\n");
    let (hook, id) = world.park(&world.bash(RESET));
    let message = api.see(0, RESET);
    world.ok(&["approve", &id]);
    hook.finish();
    api.see(0, "Approved by cli");
    api.reply(0, "no, wait");
    api.see(1, "This changed nothing");
    assert_has(&api.tap_as(USER, CHAT, message.data("Deny")), "already approved by cli");

    eventually("the daemon to stop listening", || {
        api.poll_as_a_rival();
        outbox(&world, "telegram")["listen_until"].is_null().then_some(())
    });
    doctor_says(&world, "telegram", "no failure");
    let polls = api.state().polls;
    eventually("an empty outbox", || (outbox(&world, "telegram")["posts"] == json!({})).then_some(()));
    // Each of these wakes the listener, and takes a request that the phone never hears of.
    append_config(&world, "[channels]\ndelay = '1h'\n");
    for _ in 0..5 {
        let (hook, id) = mirror(&world, &world.bash("rm -r notes"));
        world.ok(&["deny", &id]);
        hook.finish();
    }
    assert_eq!(api.state().polls, polls);
}

#[test]
fn a_message_has_the_requests_context_masked_and_as_text() {
    let (world, api) = paired();
    let _hook = world.park(&call_with_context(&world));
    let message = api.see(0, RESET);
    assert_has_context(&message.text);
    assert!(!message.linkable.contains(".com"), "{message:?}");
}

#[test]
fn a_plan_names_its_default_mode_and_offers_the_others() {
    let (world, api) = paired();
    for (index, label) in ["Approve plan", "Approve: Ask before each edit"].into_iter().enumerate() {
        let (hook, id) = mirror_plan(&world);
        let modes = world.show(&id)["modes"].take();
        api.see(index, &format!("“Approve plan” continues with: {}.", text(&modes[0]["label"])));
        api.tap(index, label);
        assert_eq!(hook.finish().decision(), "allow");
        let expected = if index == 0 { modes[0]["mode"].clone() } else { json!("default") };
        assert_eq!(world.show(&id)["decision"]["mode"], expected);
    }
}

#[test]
fn hand_back_is_offered_only_where_the_agent_has_a_prompt() {
    let (world, api) = paired();
    let _headless = world.parked(|| world.hook_with(&[], &[HEADLESS], &world.bash("rm -r notes")));
    assert!(!api.see(0, "rm -r notes").labels().contains(&HAND_BACK));
    let (hook, _) = world.park(&world.bash(RESET));
    api.tap(1, HAND_BACK);
    assert_eq!(hook.finish().decision(), "ask");
}

#[test]
fn the_phone_waits_while_a_dialog_is_up() {
    let (world, api) = paired();
    append_config(&world, "[channels]\ndelay = '1h'\n");
    let (_dialog, id) = mirror(&world, &world.bash(RESET));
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

    let (_second, _) = world.park(&world.bash(RESET));
    // A message that is due goes out ahead of any edit.
    world.ok(&["deny", &first]);
    api.see(0, "Denied");
    assert_eq!(api.state().messages.len(), 1);
    drop(inbox);
    api.see(1, RESET);
}

#[test]
fn after_the_delay_the_phone_is_told_and_learns_that_the_terminal_was_first() {
    let (world, api) = paired();
    append_config(&world, "[channels]\ndelay = '500ms'\n");
    let call = world.bash(RESET);
    let (dialog, _) = mirror(&world, &call);
    api.tap(0, "Deny");
    assert_eq!(dialog.finish().decision(), "deny");
    api.see(0, "Denied by telegram");
    world.hook_with(&["--mirror"], &[ATTENDED], &event(&call, "PostToolUse")).finish();
    api.see(0, "The terminal was answered first");
}

#[test]
fn a_subagent_waits_for_the_phone_rather_than_asking_at_once() {
    let (world, api) = paired();
    let call = with(&world.bash(RESET), json!({"agent_id": "a1", "agent_type": "general-purpose"}));
    let hook = world.hook_with(&["--mirror"], &[ATTENDED], &call);
    api.tap(0, "Approve once");
    assert_eq!(hook.finish().decision(), "allow");
}

#[test]
fn a_running_daemon_takes_up_a_channel_collapses_a_burst_and_lets_the_channel_go() {
    let (world, api) = (World::new(), BotApi::start());
    let parked: Vec<_> = (0..8).map(|n| world.park(&world.bash(&format!("{RESET} # {n}")))).collect();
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
fn a_rate_limit_is_waited_out_as_told() {
    let (world, api) = paired();
    let (hook, _) = world.park(&world.bash("rm -r notes"));
    api.see(0, "notes");
    api.state().busy_until = Some(Instant::now() + Duration::from_secs(8));
    let _second = world.park(&world.bash(RESET));
    api.tap(0, "Deny");
    hook.finish();
    api.see(1, RESET);
    assert!(api.state().rate_limited <= 1);
}

#[test]
fn a_conflict_shows_in_doctor_until_it_is_over() {
    let (world, api) = paired();
    api.state().has_webhook = true;
    assert_has(&world.refused(&["channel", "test", "telegram"]), "hands its replies to a webhook");
    let (hook, _) = world.park(&world.bash(RESET));
    assert_has(&doctor_says(&world, "telegram", "FAIL"), "409");

    let polls = api.state().polls;
    api.state().has_webhook = false;
    eventually("a poll", || (api.state().polls > polls).then_some(()));
    api.poll_as_a_rival();
    doctor_says(&world, "telegram", "terminated by other getUpdates request); a bot serves one program");
    api.tap(0, "Approve once");
    assert_eq!(hook.finish().decision(), "allow");
    doctor_says(&world, "telegram", "no failure");
}

#[test]
fn a_frozen_service_delays_no_decision() {
    let (world, api) = paired();
    let calls = api.state().calls;
    api.state().is_frozen = true;
    let (hook, id) = world.park(&world.bash(RESET));
    eventually("the attempt", || (api.state().calls > calls).then_some(()));
    world.ok(&["approve", &id]);
    assert_eq!(hook.finish().decision(), "allow");
    world.ok(&["channel", "remove", "telegram"]);
}

#[test]
fn the_token_is_in_no_error_or_log() {
    let (world, api) = paired();
    api.state().is_revoked = true;
    let _hook = world.park(&world.bash(RESET));
    let add = ["channel", "add", "telegram", "--url", &api.url, "--token-stdin"];
    for said in [
        doctor_says(&world, "telegram", "FAIL"),
        world.read(world.state.join("daemon.log")),
        world.refused(&["channel", "test", "telegram"]),
        feed(&World::new(), &add, TOKEN).1,
    ] {
        assert!(said.contains("wrong or revoked") && !said.contains("stand-in_TOKEN"), "{said}");
    }
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn a_person_is_walked_through_pairing_and_a_test() {
    let (world, api) = (World::new(), BotApi::start());
    let add = format!("{BINARY} channel add telegram --url {}", api.url);
    let terminal = Tmux::run(&world, &format!("{add} && {BINARY} channel test telegram"));
    terminal.see("Bot token (not shown)");
    terminal.until_echo_is_off();
    terminal.press(&[TOKEN, "Enter"]);
    let screen = terminal.see("Waiting for the code");
    assert_has(&screen, "█▀▀▀▀▀█");
    api.write_as(USER, CHAT, None, screen.split("the code ").nth(1).unwrap().lines().next().unwrap());
    api.tap(1, "Approve");
    assert_has(&terminal.see("[exit 0]"), "Your answer arrived: approved. The round trip took");
    api.see(1, "Approved by telegram");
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

#[test]
fn a_group_that_becomes_a_supergroup_is_followed_however_that_is_learned() {
    let has_moved = |world: &World| {
        assert_has(&world.read(world.state.join("config.toml")), &format!("user = 7\nchat = {SUPERGROUP}\n"));
    };
    let (world, api) = paired();
    api.state().is_migrated = true;
    let (hook, _) = world.park(&world.bash(RESET));
    api.tap(0, "Approve once");
    assert_eq!(hook.finish().decision(), "allow");
    has_moved(&world);

    let (world, api) = paired();
    let (hook, _) = world.park(&world.bash(RESET));
    api.see(0, RESET);
    api.state().is_migrated = true;
    api.announce_migration(666, 667);
    api.announce_migration(CHAT, SUPERGROUP);
    api.tap(1, "Deny");
    assert_eq!(hook.finish().decision(), "deny");
    has_moved(&world);

    let (world, api) = paired();
    api.state().is_migrated = true;
    assert_has(&world.ok(&["channel", "test", "telegram"]), "Sent a test message");
    has_moved(&world);
}
