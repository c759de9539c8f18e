//! Telegram: pairing, what its messages say, and how taps and replies decide.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::bot_api::{BotApi, CHAT, SUPERGROUP, TOKEN, USER};
use super::{
    append_config, assert_has_context, call_with_context, doctor_says, kill_daemon_after_sending,
    mirror_plan, outbox, start,
};
use crate::common::tmux::Tmux;
use crate::common::*;

pub const HAND_BACK: &str = "Hand back to terminal";

pub fn pair(world: &World, api: &BotApi) {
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
    let (hook, id) = world.park(&world.bash(RISKY));
    let message = api.see(0, RISKY);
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
    let (hook, _) = world.park(&world.bash(RISKY));
    api.see(0, RISKY);
    api.write_as(USER, CHAT, None, "yes");
    api.see(1, "reply to the request's own message");
    api.reply(0, "stash it first");
    hook.finish().assert("deny", "stash it first");
}

#[test]
fn only_the_paired_user_in_the_paired_chat_decides_and_only_once() {
    let (world, api) = paired();
    let (hook, id) = world.park(&world.bash(RISKY));
    let (_other, _) = world.park(&world.bash("rm -r notes"));
    let message = api.see(0, RISKY);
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
    let (_hook, id) = world.park(&world.bash(&format!("echo {}; {RISKY}", "😀".repeat(3000))));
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
fn a_late_reply_is_answered_until_another_program_listens() {
    let (world, api) = paired();
    append_config(&world, "agents = false\n");
    let (hook, id) = world.park(&world.bash(RISKY));
    let message = api.see(0, RISKY);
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
        let (hook, id) = world.mirror(&world.bash("rm -r notes"));
        world.ok(&["deny", &id]);
        hook.finish();
    }
    assert_eq!(api.state().polls, polls);
}

#[test]
fn a_message_has_the_requests_context_masked_and_as_text() {
    let (world, api) = paired();
    let _hook = world.park(&call_with_context(&world));
    let message = api.see(0, RISKY);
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
    let (hook, _) = world.park(&world.bash(RISKY));
    api.tap(1, HAND_BACK);
    assert_eq!(hook.finish().decision(), "ask");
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
fn a_group_that_becomes_a_supergroup_is_followed_however_that_is_learned() {
    let has_moved = |world: &World| {
        assert_has(&world.read(world.state.join("config.toml")), &format!("user = 7\nchat = {SUPERGROUP}\n"));
    };
    let (world, api) = paired();
    api.state().is_migrated = true;
    let (hook, _) = world.park(&world.bash(RISKY));
    api.tap(0, "Approve once");
    assert_eq!(hook.finish().decision(), "allow");
    has_moved(&world);

    let (world, api) = paired();
    let (hook, _) = world.park(&world.bash(RISKY));
    api.see(0, RISKY);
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
