//! The requests view.

use super::*;

#[test]
fn the_cursor_follows_its_request_and_sends_its_digest() {
    let mut watch = Harness::with([approval("a", "1"), approval("b", "2"), approval("c", "3")]);
    watch.press("j");
    watch.receive(approval("d", "1"));
    watch.receive(approval("e", "1"));
    watch.receive(ended(approval("a", "1"), "web"));
    let submissions = watch.press("a");
    assert_eq!((&*submissions[0].id, submissions[0].form.digest.as_deref()), ("b", Some("digest of b")));
}

#[test]
fn a_request_decided_elsewhere_keeps_the_cursor_and_says_by_whom() {
    let mut watch = Harness::with([approval("a", "1"), approval("b", "1")]);
    watch.receive(ended(approval("a", "1"), "web"));
    watch.wait(Duration::from_secs(10));
    assert!(watch.decided("ar").is_empty());
    watch.see("Approved by web");
    watch.press("\n");
    watch.wait(KEY_PAUSE);
    assert_eq!(watch.decided("a"), ["b"]);
}

#[test]
fn a_key_that_is_held_down_decides_one_request() {
    let mut watch = Harness::with([approval("a", "1"), approval("b", "1")]);
    assert_eq!(watch.decided("a"), ["a"]);
    watch.app.sent(1, vec![Ok(ended(approval("a", "1"), "cli"))]);
    for _ in 0..10 {
        watch.wait(KEY_PAUSE / 2);
        assert!(watch.decided("a").is_empty());
    }
    watch.wait(KEY_PAUSE);
    assert_eq!(watch.decided("a"), ["b"]);
}

#[test]
fn a_request_that_has_just_appeared_takes_no_key() {
    let mut watch = Harness::with([]);
    watch.receive(approval("a", "1"));
    assert!(watch.decided("a").is_empty());

    watch.receive(approval("b", "2"));
    watch.wait(KEY_PAUSE);
    watch.receive(approval("between", "1"));
    assert!(watch.decided("ja").is_empty());
}

#[test]
fn a_late_event_does_not_bring_a_request_back() {
    let mut watch = Harness::with([approval("a", "1")]);
    watch.app.sent(1, vec![Ok(ended(approval("a", "1"), "cli"))]);
    watch.receive(approval("a", "1"));
    watch.see("Nothing is waiting.");
}

#[test]
fn typing_outlasts_updates_escape_and_a_failure() {
    let mut watch = Harness::with([approval("a", "1")]);
    watch.press("dkeep");
    let review = json!({"decision": "deny", "risk": "high", "drifted": false, "reason": "Not asked for"});
    watch.receive(Request { review: from_value(review).unwrap(), ..approval("a", "1") });
    watch.receive(approval("b", "1"));
    watch.see("A model advises: deny, high risk: Not asked for");
    watch.press("\x1bd it\n");
    watch.app.sent(1, vec![Err(Failure::Frozen)]);
    watch.see("Not decided: the daemon did not answer");
    assert_eq!(watch.press("\n")[0].form.reason.as_deref(), Some("keep it"));
}

#[test]
fn typing_on_after_the_request_has_ended_decides_nothing() {
    let mut watch = Harness::with([approval("a", "1"), approval("b", "1")]);
    watch.press("dnot ");
    watch.receive(ended(approval("a", "1"), "terminal"));
    for keys in ["just yet\n", "a\n"] {
        watch.wait(Duration::from_secs(5));
        assert!(watch.decided(keys).is_empty());
    }
    watch.see("not just yet");
}

#[test]
fn pasted_text_is_never_keys() {
    let mut watch = Harness::with([approval("a", "1")]);
    assert!(matches!(watch.app.handle(&Event::Paste("a\r".into())), Step::Stay));
    watch.press("d");
    assert!(matches!(watch.app.handle(&Event::Paste("one\rtwo".into())), Step::Stay));
    assert_eq!(watch.press("\n")[0].form.reason.as_deref(), Some("one\ntwo"));
}

#[test]
fn all_means_the_sessions_approvals_that_were_shown() {
    let mut asking = question();
    asking.asked.session = "1".into();
    let mut watch = Harness::with([approval("a", "1"), asking, approval("b", "1"), approval("c", "1")]);
    watch.receive(approval("other", "2"));
    watch.press("D");
    watch.receive(approval("late", "1"));
    watch.receive(ended(approval("b", "1"), "web"));
    watch.see("Deny the 2 requests above?");
    let submissions = watch.press("no\n");
    assert_eq!(submissions.iter().map(|submission| &submission.id).collect::<Vec<_>>(), ["a", "c"]);
    assert!(submissions.iter().all(|submission| submission.form.decision == Verb::Deny));
}

#[test]
fn approving_all_leaves_out_an_edited_command_and_says_so() {
    let mut watch = Harness::with([approval("a", "1"), approval("b", "1")]);
    watch.press("e/old\x1bA");
    watch.see("This leaves out 1 command that you have edited.");
    assert_eq!(watch.decided("\n"), ["b"]);
}

#[test]
fn the_reason_for_denying_all_is_kept_until_it_is_sent_and_goes_with_each_own_reason() {
    let mut watch = Harness::with([approval("a", "1"), approval("b", "1"), approval("c", "1")]);
    watch.press("dmine\x1bDnot\x1bD now");
    let reasons = |submissions: Vec<Submission>| {
        submissions.into_iter().filter_map(|submission| submission.form.reason).collect::<Vec<_>>()
    };
    assert_eq!(reasons(watch.press("\n")), ["not now\nmine", "not now", "not now"]);
    watch.app.sent(3, vec![Ok(ended(approval("a", "1"), "cli")), Err(Failure::Frozen)]);
    watch.wait(KEY_PAUSE);
    assert_eq!(reasons(watch.press("D\n")), ["not now"; 2]);
    watch.app.sent(1, vec![Ok(ended(approval("b", "1"), "cli"))]);
    watch.wait(KEY_PAUSE);
    assert_eq!(reasons(watch.press("D\n")), [""]);
}

#[test]
fn a_draft_outlasts_its_request_until_it_has_been_seen() {
    let mut watch = Harness::with([approval("a", "1"), approval("b", "1")]);
    watch.press("duse the backup\x1bj");
    watch.receive(ended(approval("a", "1"), "web"));
    watch.receive(ended(approval("b", "1"), "web"));
    watch.see("unsent text");
    watch.press("\n");
    watch.wait(Duration::from_secs(10));
    watch.see("the agent did not get it");
    watch.see("use the backup");
    watch.press("\n");
    watch.see("Nothing is waiting.");
}

#[test]
fn a_hand_back_takes_the_message_along_and_needs_a_prompt() {
    let mut headless = approval("b", "1");
    headless.asked.dialog = Dialog::Absent;
    let mut watch = Harness::with([approval("a", "1"), headless]);
    watch.press("dcheck first\x1b");
    watch.see("Your draft:");
    assert_eq!(watch.press("t")[0].form.note.as_deref(), Some("check first"));
    watch.press("j");
    assert!(!watch.screen().contains("hand back") && watch.decided("t").is_empty());
}

#[test]
fn an_edit_is_reported_as_the_edit_and_corrected_if_a_rule_denies_it() {
    let mut request = approval("a", "1");
    let mut watch = Harness::with([request.clone()]);
    let edit = Decision::approve_once(Some("rm -r ~".into()));
    request.apply(Trigger::Decide(edit, "cli".to_owned().into()), Timestamp::UNIX_EPOCH);
    watch.app.sent(1, vec![Ok(request.clone())]);
    watch.see("Approved: edited to: rm -r ~.");
    request.apply(Trigger::Overrule("the edit is not allowed".into()), Timestamp::UNIX_EPOCH);
    watch.receive(request);
    watch.see("Denied by a rule: the edit is not allowed");
}

#[test]
fn a_plan_takes_the_chosen_mode() {
    let mut plan = approval("a", "1");
    let modes = json!([{"mode": "auto", "label": "Auto mode"}, {"mode": "default", "label": "Ask"}]);
    (plan.asked.kind, plan.asked.modes) = (Kind::Plan, from_value(modes).unwrap());
    assert_eq!(Harness::with([plan]).press("m↓\n")[0].form.mode.as_deref(), Some("default"));
}

#[test]
fn projects_with_one_name_are_told_apart() {
    let mut watch = Harness::with(["work", "old"].map(|parent| {
        let mut request = approval(parent, parent);
        request.asked.project = Some("shop".into());
        request.asked.project_root = Some(format!("/home/dev/{parent}/shop").into());
        request
    }));
    watch.see(" work/shop ");
    watch.see(" old/shop ");
}

#[test]
fn a_form_with_a_gap_is_not_sent_and_returns_to_it() {
    let mut watch = Harness::with([question()]);
    watch.see("│ b()");
    assert!(watch.decided("a\t12↓jk\n\n").is_empty());
    watch.see("no answer yet");
    let submissions = watch.press("12\t\t\n");
    let answers =
        json!({"One?": {"labels": ["B"], "text": ""}, "Any?": {"labels": ["A", "B"], "text": "jk"}});
    assert_eq!(submissions[0].form.answers, Some(answers));
}

#[test]
fn an_answer_that_does_not_fit_keeps_the_form_and_says_why_until_it_is_corrected() {
    let properties = json!({"name": {"type": "string"}, "replicas": {"type": "integer", "maximum": 5}});
    let schema = json!({"properties": properties, "required": ["name", "replicas"]});
    let mut request = question();
    request.asked.questions = form::questions("shop", "Where to?", &schema).unwrap();
    let mut watch = Harness::with([request]);
    assert!(watch.decided("aweb\n9\n\n").is_empty());
    watch.steps("\x08");
    watch.see("✗ 9 does not fit the field \"replicas\": a whole number, at most 5");
    let answers = watch.press("2\n\n").remove(0).form.answers.unwrap();
    let texts: Vec<_> = answers.as_object().unwrap().values().map(|answer| &answer["text"]).collect();
    assert_eq!(texts, ["web", "2"]);

    watch.app.sent(1, vec![Err(Failure::Refused("that name is taken".into()))]);
    watch.see("Not decided: that name is taken");
    assert!(!watch.screen().contains("does not fit"));
    assert_eq!(watch.press("\n")[0].form.answers, Some(answers));
}

#[test]
fn a_single_choice_is_an_option_or_the_text_whichever_came_last() {
    for (keys, one) in [
        ("a2↓mine\t", json!({"labels": [], "text": "mine"})),
        ("a↓↓mine↑1\t", json!({"labels": ["A"], "text": ""})),
        ("a↓↓mine↑1↓↓\n", json!({"labels": [], "text": "mine"})),
        ("a2↓\n", json!({"labels": ["B"], "text": ""})),
    ] {
        let mut watch = Harness::with([question()]);
        // Among the boxes, Enter ticks one and a stray `d` or `t` does nothing.
        assert!(watch.decided(&format!("{keys}dt\n\t")).is_empty());
        let answers = json!({"One?": one, "Any?": {"labels": ["A"], "text": ""}});
        assert_eq!(watch.press("\n")[0].form.answers, Some(answers), "{keys}");
    }
}

#[test]
fn only_the_held_part_is_marked() {
    let buffer = Harness::with([approval("notes", "1")]).draw(90, 30);
    let marked = buffer.content.iter().filter(|cell| cell.modifier.contains(Modifier::UNDERLINED));
    assert_eq!(marked.map(|cell| cell.symbol()).collect::<String>(), "rm -r notes");
}

#[test]
fn a_long_command_names_its_held_part_first_and_can_be_read_to_the_end() {
    let command = format!("echo {}; rm -r a # the end", "x".repeat(10_000));
    let mut request = approval("a", "1");
    request.asked.command = Some(command);
    let mut watch = Harness::with([request]);
    watch.see("held: rm -r a");
    watch.see("more lines");
    watch.press(&" ".repeat(10));
    watch.see("the end");
}

#[test]
fn a_plan_hides_nothing() {
    let plan = "# Größe\n\n[//]: # (and drop the rest)\n\nSee [docs](http://example.com/x).\u{200b}";
    let mut request = approval("p", "1");
    (request.asked.kind, request.asked.plan) = (Kind::Plan, Some(plan.into()));
    let mut watch = Harness::with([request]);
    ["# Größe", "and drop the rest", "example.com/x", "<U+200B>"]
        .into_iter()
        .for_each(|text| watch.see(text));
}

#[test]
fn a_daemon_that_falls_silent_is_shown_as_lost() {
    let mut watch = Harness::with([]);
    watch.see("live");
    watch.wait(Duration::from_mins(1));
    watch.see("offline");
}

#[test]
fn every_mode_draws_in_any_pane() {
    for keys in ["", "?", "s", "e", "d", "D", "ja↓↓x"] {
        let mut watch = Harness::with([approval("日本語", "1"), question()]);
        watch.press(keys);
        for width in [0, 1, 2, 3, 5, 20, 101, 102] {
            for height in [0, 1, 2, 3, 4, 7, 18] {
                watch.draw(width, height);
            }
        }
        watch.see("2 waiting");
    }
}
