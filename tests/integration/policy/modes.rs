//! The modes `strict`, `observe` and `off`.

use serde_json::{Value, json};

use super::rules::assert_outcomes;
use crate::common::*;

#[test]
fn strict_mode_holds_unlisted_programs_and_reads_outside() {
    let world = World::with_config("mode = 'strict'\nprograms = ['cargo']");
    world.write("../other/a.txt", "a");
    assert_outcomes(
        &world,
        &[
            ("cd src && ls | wc -l; x=1; cargo test", "pass"),
            ("git commit -m \"$(date)\"", "pass"),
            ("npm test", "ask"),
            ("./cargo test", "ask"),
            ("sudo cargo test", "ask"),
            ("cat ../other/a.txt", "ask"),
        ],
    );
    assert_eq!(
        world.outcome(&world.call("Read", json!({"file_path": world.home.join("other/a.txt")}))),
        "ask"
    );
}

#[test]
fn observe_records_without_stopping_and_off_does_nothing() {
    let world = World::with_config("mode = 'off'");
    assert_outcomes(&world, &[("rm -rf ~", "pass")]);
    assert_eq!(world.outcome(&world.question()), "pass");
    world.configure("mode = 'observe'");
    assert_outcomes(&world, &[("rm -rf ~", "pass"), ("rm -rf notes", "pass"), ("ls", "pass")]);
    let logged: Vec<Value> =
        world.list(&["log"]).iter().map(|entry| json!([entry["verdict"], entry["outcome"]])).collect();
    assert_eq!(logged, [json!(["deny", "observed"]), json!(["hold", "observed"])]);
}

#[test]
fn in_observe_mode_no_failure_stops_a_call() {
    let world = World::with_config("mode = 'observe'");
    let ls = world.bash("ls");
    let on_codex = with(&ls, json!({"prompt_id": null, "turn_id": "t", "model": "m"}));
    let assert_passes = |variables: &[(&str, &str)]| {
        for call in [&ls, &on_codex, &world.call("Bash", json!({})), &json!("no payload")] {
            assert_eq!(world.hook_with(&[], variables, call).finish().0, Value::Null, "{call}");
        }
    };
    assert_passes(&[("HOLDPOINT_TEST_FAULT", "panic")]);
    assert_passes(&[("HOLDPOINT_TEST_FAULT", "overflow")]);
    world.write(".holdpoint.toml", "mdoe = 'strict'");
    assert_passes(&[]);
    world.configure("mode = 'observe'\nwindwo = '1m'");
    assert_passes(&[]);
    world.hook_with(&[], &[("HOLDPOINT_MODE", "guard")], &ls).finish().assert("ask", "windwo");
    world.configure("not toml");
    assert_passes(&[("HOLDPOINT_MODE", "observe")]);
}
