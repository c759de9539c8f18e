//! What any channel does when its service fails, with Telegram as the example.

use std::time::{Duration, Instant};

use super::bot_api::TOKEN;
use super::telegram::paired;
use super::{doctor_says, feed};
use crate::common::*;

#[test]
fn a_rate_limit_is_waited_out_as_told() {
    let (world, api) = paired();
    let (hook, _) = world.park(&world.bash("rm -r notes"));
    api.see(0, "notes");
    api.state().busy_until = Some(Instant::now() + Duration::from_secs(8));
    let _second = world.park(&world.bash(RISKY));
    api.tap(0, "Deny");
    hook.finish();
    api.see(1, RISKY);
    assert!(api.state().rate_limited <= 1);
}

#[test]
fn a_conflict_shows_in_doctor_until_it_is_over() {
    let (world, api) = paired();
    api.state().has_webhook = true;
    assert_has(&world.refused(&["channel", "test", "telegram"]), "hands its replies to a webhook");
    let (hook, _) = world.park(&world.bash(RISKY));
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
    let (hook, id) = world.park(&world.bash(RISKY));
    eventually("the attempt", || (api.state().calls > calls).then_some(()));
    world.ok(&["approve", &id]);
    assert_eq!(hook.finish().decision(), "allow");
    world.ok(&["channel", "remove", "telegram"]);
}

#[test]
fn the_token_is_in_no_error_or_log() {
    let (world, api) = paired();
    api.state().is_revoked = true;
    let _hook = world.park(&world.bash(RISKY));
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
