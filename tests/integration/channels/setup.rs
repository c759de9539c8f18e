//! `holdpoint channel add` and `remove`, and set-ups written by hand. Nothing is sent.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::{doctor_says, feed};
use crate::common::*;

/// Never contacted.
const URL: &str = "http://127.0.0.1:1";

#[test]
fn a_linked_config_keeps_its_comments_and_its_link() {
    let (world, mine) = (World::new(), "# Mine\nwindow = '5m'  # slow\n\n# mode = 'strict'\n");
    let (real, link) = (world.home.join("dotfiles/holdpoint.toml"), world.state.join("config.toml"));
    world.write(&real, mine);
    fs::create_dir_all(&world.state).unwrap();
    symlink(&real, &link).unwrap();
    let mut added = Vec::new();
    for _ in 0..2 {
        world.ok(&["channel", "add", "ntfy", "--url", URL]);
        assert_has(&world.refused(&["channel", "add", "ntfy", "--url", URL]), "set up already");
        added.push(world.read(&real));
        world.ok(&["channel", "remove", "ntfy"]);
        assert_eq!(world.read(&real), mine);
    }
    assert!(added[0].starts_with(mine) && added[0] != added[1] && link.is_symlink(), "{added:?}");
}

#[test]
fn bad_input_names_its_cause_and_changes_nothing() {
    let world = World::new();
    for (args, input, words) in [
        (&["add", "ntfy", "--url", "ntfy.example.com"][..], "", "write it like https://"),
        (&["add", "ntfy", "--url", URL, "--token-stdin"], "\n", "no token was given"),
        (&["add", "telegram", "--url", URL], "", "--token-stdin"),
        (&["add", "telegram", "--url", URL, "--token-stdin"], "shop_bot", "not a bot token"),
        (&["add", "webhook"], "", "--url"),
        (&["add", "webhook", "--url", URL, "--token-stdin"], "whsec_c2hvcnQ=", "24 to 64 bytes"),
        (&["add", "desktop", "--url", URL], "", "takes neither"),
        (&["test", "ntfy"], "", "`holdpoint channel add ntfy`"),
        (&["remove", "webhook"], "", "not set up"),
    ] {
        let (code, said) = feed(&world, &[&["channel"], args].concat(), input);
        assert!(code == 1 && said.contains(words), "{args:?}: {said}");
    }
    assert!(!world.state.join("config.toml").exists());
}

#[test]
fn an_unusable_channel_shows_in_doctor_and_stops_no_decision() {
    let world = World::with_config(&format!(
        "[channels.telegram]\nserver = '{URL}'\nuser = 1\nchat = 1\n[channels.ntfy]\nserver = '{URL}'\ntopic = 'a b'\n"
    ));
    doctor_says(&world, "telegram", "its token is missing");
    doctor_says(&world, "ntfy", "a topic's name must be");
    let (hook, id) = world.park(&world.bash(RISKY));
    world.ok(&["approve", &id]);
    assert_eq!(hook.finish().decision(), "allow");
}

#[test]
fn a_guarded_agent_can_neither_add_nor_remove_a_channel() {
    let world = World::with_config("[channels.desktop]\n");
    let agent = json!({"process": null, "variable": "AGENT=1"});
    world.write(world.state.join("agents/one"), agent.to_string());
    for args in [&["channel", "add", "ntfy", "--url", URL][..], &["channel", "remove", "desktop"]] {
        assert_has(&fail(world.command(args).env("AGENT", "1")), "a person must do this");
    }
}

#[test]
fn a_server_that_is_down_is_named_with_its_port_and_a_next_step() {
    let address = spare_address();
    let world = World::with_config(&format!("[channels.ntfy]\nserver = 'http://{address}'\ntopic = 'a'"));
    let expected =
        format!("{address} cannot be reached (Connection refused); check that the server is running");
    assert_has(&world.refused(&["channel", "test", "ntfy"]), &expected);
}
