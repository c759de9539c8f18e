//! Questions and plans.

use serde_json::{Value, json};

use crate::common::tmux::Tmux;
use crate::common::*;

const DATABASE: &str = "Which database should the shop use?";
const CHECKS: &str = "Which checks should run?";

fn answered(world: &World, call: &Value, answers: &Value) -> Value {
    let (hook, id) = world.park(call);
    world.ok(&["answer", &id, "--answers", &answers.to_string()]);
    let reply = hook.finish();
    assert_eq!(reply.decision(), "allow");
    reply.output()["updatedInput"].clone()
}

#[test]
fn answers_come_back_as_the_terminal_sends_them() {
    let world = World::new();
    let mut captured = fixture("claude/post_tool_use.ask_user_question.json")["tool_input"].take();
    captured.as_object_mut().unwrap().shift_remove("annotations");
    let call = world.call("AskUserQuestion", with(&captured, json!({"answers": null})));
    let answers = json!({"Which checks?": ["Lint, strict", "Tests"], "Which database?": "Postgres"});
    assert_eq!(answered(&world, &call, &answers), captured);
}

#[test]
fn awkward_labels_and_unknown_fields_survive() {
    let world = World::new();
    let options = json!([{"label": "Größe, \"groß\""}, {"label": "日本語", "novel": 1}]);
    let questions = json!([
        {"question": "One? ", "options": options},
        {"question": "Any?", "options": options, "multiSelect": true},
    ]);
    let input: Value =
        serde_json::from_str(&format!(r#"{{"z": 1.10000000000000000001, "questions": {questions}}}"#))
            .unwrap();
    let answers = json!({"One? ": "Größe, \"groß\"", "Any?": ["日本語", "Größe, \"groß\""]});
    let worded = json!({"One? ": "Größe, \"groß\"", "Any?": r#"日本語, "Größe, \"groß\"""#});
    let updated = answered(&world, &world.call("AskUserQuestion", input.clone()), &answers);
    assert_eq!(updated.to_string(), with(&input, json!({"answers": worded})).to_string());
}

#[test]
fn ticks_and_free_text_all_arrive_and_the_models_own_answers_do_not() {
    let world = World::new();
    let mut call = world.question();
    call["tool_input"]["answers"] = json!({DATABASE: "Postgres", "May I delete it all?": "Yes"});
    call["tool_input"]["annotations"] = json!({DATABASE: {"notes": "and drop the old one"}});
    let answers =
        json!({DATABASE: {"text": "DuckDB"}, CHECKS: {"labels": ["Tests", "Docs"], "text": "and fuzzing"}});
    let updated = answered(&world, &call, &answers);
    assert_eq!(updated["answers"], json!({DATABASE: "DuckDB", CHECKS: "Tests, Docs, and fuzzing"}));
    assert_eq!(updated.get("annotations"), None);
}

#[test]
fn text_beside_a_single_choice_reaches_the_model_as_a_note_on_it() {
    let world = World::new();
    let answers = json!({DATABASE: {"labels": ["SQLite"], "text": "MySQL"}, CHECKS: "Docs"});
    let updated = answered(&world, &world.question(), &answers);
    assert_eq!(updated["answers"], json!({DATABASE: "SQLite", CHECKS: "Docs"}));
    assert_eq!(updated["annotations"], json!({DATABASE: {"notes": "MySQL"}}));
    assert_eq!(world.list(&["log"])[0]["said"], "SQLite (note: MySQL); Docs");
}

/// Parks a plan at its dialog, under this model.
fn plan_at_dialog(world: &World, model: &str) -> (Hook, String) {
    let fields = json!({"model": model, "permission_mode": "plan"});
    let prompt = with(&event(&world.plan(), "PermissionRequest"), fields);
    world.parked(|| world.hook_at_terminal(&prompt))
}

fn next_mode(hook: Hook) -> Value {
    hook.finish().output()["decision"]["updatedPermissions"][0]["mode"].clone()
}

#[test]
fn a_plan_goes_on_in_the_mode_that_its_dialog_would_choose() {
    for (earlier_mode, permissions, model, expected) in [
        ("default", json!({}), "claude-haiku-4-5", "acceptEdits"),
        ("default", json!({}), "claude-opus-5-6", "auto"),
        ("default", json!({"disableAutoMode": "disable"}), "claude-opus-5-6", "acceptEdits"),
        ("bypassPermissions", json!({}), "claude-opus-5-6", "bypassPermissions"),
        ("default", json!({"defaultMode": "bypassPermissions"}), "claude-opus-5-6", "bypassPermissions"),
        ("bypassPermissions", json!({"disableBypassPermissionsMode": "disable"}), "claude-opus-5-6", "auto"),
    ] {
        let world = World::new();
        world
            .write(world.home.join(".claude/settings.json"), json!({"permissions": permissions}).to_string());
        let turn = json!({"prompt": "Plan the orders table", "permission_mode": earlier_mode});
        world.hook(&with(&event(&world.plan(), "UserPromptSubmit"), turn)).finish();
        let (hook, id) = plan_at_dialog(&world, model);
        world.ok(&["approve", &id]);
        assert_eq!(next_mode(hook), expected, "{earlier_mode} {permissions} {model}");
    }
}

#[test]
fn a_plan_takes_any_mode_on_offer_and_a_call_takes_none() {
    let world = World::new();
    let (hook, id) = plan_at_dialog(&world, "claude-opus-5-6");
    assert_has(&world.ok(&["show", &id]), "--mode acceptEdits");
    assert_has(&world.refused(&["approve", &id, "--mode", "yolo"]), "choose from auto, acceptEdits, default");
    assert_has(&world.ok(&["approve", &id, "--mode", "default"]), "Ask before each edit");
    assert_eq!(next_mode(hook), "default");
    assert_eq!(world.list(&["log"])[0]["said"], "mode default");

    let (_hook, id) = world.park(&world.bash("git reset --hard"));
    assert_has(&world.refused(&["approve", &id, "--mode", "auto"]), "only with a plan");
}

#[test]
fn a_wrong_answer_lists_the_choices_and_leaves_the_request_pending() {
    let world = World::new();
    let (mut hook, id) = world.park(&world.question());
    for (answers, message) in [
        (json!({DATABASE: "MySQL", CHECKS: "Docs"}), r#""Postgres", "SQLite""#),
        (json!({DATABASE: ["Postgres", "SQLite"], CHECKS: "Docs"}), "takes one label"),
        (json!({DATABASE: "SQLite"}), r#"has no answer; choose from "Lint, strict", "Tests", "Docs""#),
        (json!({"Which?": "SQLite"}), DATABASE),
        (json!([]), CHECKS),
    ] {
        assert_has(&world.refused(&["answer", &id, "--answers", &answers.to_string()]), message);
    }
    assert_has(&world.refused(&["answer", &id]), "--answers");
    assert_eq!(world.show(&id)["status"], "pending");
    assert!(hook.is_waiting());
}

#[test]
fn a_question_is_never_allowed_without_answers_nor_denied_by_a_timeout() {
    let world = World::with_config("on_timeout = 'deny'\n[[rule]]\nmatch = '*'\naction = 'deny'");
    let mut call = world.question();
    call["tool_input"]["answers"] = json!({DATABASE: "Postgres"});
    for window in ["0", "1"] {
        let reply = world.hook_with(&[], &[("HOLDPOINT_WINDOW", window)], &call).finish();
        assert_eq!((reply.decision(), reply.output().get("updatedInput")), ("ask", None));
    }
    let (hook, id) = world.park(&call);
    world.ok(&["approve", &id]);
    hook.finish().assert("ask", "handed this back");
    assert_eq!(world.show(&id)["status"], "released");
}

#[test]
fn a_denied_question_gives_the_reason() {
    let world = World::new();
    let (hook, id) = world.park(&world.question());
    world.ok(&["deny", &id, "--reason", "Decide yourself"]);
    hook.finish().assert("deny", "Decide yourself");
}

#[test]
fn a_malformed_set_is_left_to_the_terminal() {
    let world = World::new();
    let question = json!({"question": "Q?", "options": [{"label": "a"}, {"label": "b"}]});
    for (questions, cause) in [
        (json!([]), "no questions"),
        (json!([question, question]), "asked twice"),
        (json!([{"question": "Q?", "options": [{"label": "a"}]}]), "not 2 to 4"),
    ] {
        world
            .hook(&world.call("AskUserQuestion", json!({"questions": questions})))
            .finish()
            .assert("ask", cause);
    }
}

#[test]
fn questions_can_be_left_to_the_terminal() {
    let world = World::new();
    assert_eq!(
        world.hook_with(&[], &[("HOLDPOINT_QUESTIONS", "0")], &world.question()).finish().decision(),
        "pass"
    );
    world.configure("questions = false");
    assert_eq!(world.hook(&world.question()).finish().decision(), "pass");
}

#[test]
fn a_plan_is_approved_with_its_input_or_rejected_with_feedback() {
    let world = World::new();
    let plan = world.plan();
    let (hook, id) = world.park(&plan);
    assert_eq!(world.show(&id)["kind"], "plan");
    assert_has(&world.ok(&["show", &id]), "1. Add the table.");
    world.ok(&["approve", &id]);
    let reply = hook.finish();
    assert_eq!((reply.decision(), &reply.output()["updatedInput"]), ("allow", &plan["tool_input"]));

    let (hook, id) = world.park(&world.plan());
    world.ok(&["deny", &id, "--reason", "Add an index"]);
    hook.finish().assert("deny", "rejected this plan. Their reason: Add an index");
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn the_prompt_takes_several_ticks_and_text_before_it_sends() {
    let world = World::new();
    let (mut hook, id) = world.park(&world.question());
    let terminal = Tmux::run(&world, &format!("'{BINARY}' answer {id}"));
    terminal.see("Use SQLite");
    terminal.press(&["Down", "Enter"]);
    terminal.see("Use Docs");
    terminal.press(&["Enter"]);
    terminal.see("Tick at least one");
    terminal.press(&["Space", "Down", "Down", "Space", "Down", "Space", "Enter"]);
    terminal.see("Your answer");
    assert!(hook.is_waiting());
    terminal.press(&["fuzzing", "Enter"]);
    let answers = json!({DATABASE: "SQLite", CHECKS: "\"Lint, strict\", Docs, fuzzing"});
    assert_eq!(hook.finish().output()["updatedInput"]["answers"], answers);
}

#[test]
#[ignore = "needs tmux; tests/run runs it"]
fn a_payload_piped_in_by_hand_says_how_to_answer() {
    let world = World::new();
    world.write("payload.json", world.question().to_string());
    let (terminal, id) = world.parked(|| Tmux::run(&world, &format!("'{BINARY}' hook < payload.json")));
    assert_has(&terminal.see(&format!("holdpoint answer {id}")), DATABASE);
    world.ok(&["release", &id]);
    assert_has(&terminal.see("[exit 0]"), r#""permissionDecision":"ask""#);
}
