//! What differs on a Mac, imitated wherever Linux allows. On a Mac the same tests meet the real thing.

mod case;
mod paths;
mod processes;

use crate::common::*;
use serde_json::Value;

/// Checks each command's first effect, which is empty for one that passes.
#[track_caller]
fn assert_effects(table: &[(&str, &str)], check: impl Fn(&str) -> std::process::Command) {
    let first = |command: &&str| {
        let explanation: Value = serde_json::from_str(&succeed(&mut check(command))).unwrap();
        explanation["effects"][0]["id"].as_str().unwrap_or_default().to_owned()
    };
    let wrong = table.iter().map(|(command, expected)| (command, expected, first(command)));
    let wrong: Vec<_> = wrong.filter(|(_, expected, found)| found != *expected).collect();
    assert!(wrong.is_empty(), "command, expected and found: {wrong:#?}");
}
