//! The inbox without a terminal or a daemon, on a clock that the test moves.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{Event, KeyCode};
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use serde_json::{from_value, json};

use super::app::{App, Order, Step};
use super::feed::News;
use super::inbox::SETTLING;
use super::view;
use crate::client::Failure;
use crate::model::{Asked, Decision, Kind, Request, Scope, Trigger, Verb};

struct Desk {
    app: App,
    now: Instant,
}

impl Desk {
    fn with(requests: impl IntoIterator<Item = Request>) -> Self {
        let now = Instant::now();
        let mut desk = Self { app: App::new(now), now };
        desk.app.hear(News::Live);
        requests.into_iter().for_each(|request| desk.hear(request));
        desk.wait(SETTLING);
        desk
    }

    fn hear(&mut self, request: Request) {
        self.app.hear(News::Request(request.into()));
    }

    fn wait(&mut self, time: Duration) {
        self.now += time;
        self.app.tick(self.now);
    }

    /// Types the keys, and returns the orders that they gave.
    fn press(&mut self, keys: &str) -> Vec<Order> {
        let code = |c| match c {
            '\n' => KeyCode::Enter,
            '\t' => KeyCode::Tab,
            '\x1b' => KeyCode::Esc,
            '↓' => KeyCode::Down,
            '↑' => KeyCode::Up,
            c => KeyCode::Char(c),
        };
        let orders = |c| match self.app.handle(&Event::Key(code(c).into())) {
            Step::Send(orders) => orders,
            Step::Stay | Step::StopAsking(_) | Step::Dismiss(_) | Step::Quit => Vec::new(),
        };
        keys.chars().flat_map(orders).collect()
    }

    fn decided(&mut self, keys: &str) -> Vec<String> {
        self.press(keys).into_iter().map(|order| order.id).collect()
    }

    fn draw(&mut self, width: u16, height: u16) -> Buffer {
        let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
        view::draw(&mut self.app, &mut buffer, true);
        buffer
    }

    fn screen(&mut self) -> String {
        let buffer = self.draw(90, 30);
        buffer.content.chunks(90).flat_map(|row| row.iter().map(|cell| cell.symbol()).chain(["\n"])).collect()
    }

    #[track_caller]
    fn see(&mut self, text: &str) {
        let screen = self.screen();
        assert!(screen.contains(text), "{text:?} is not in:\n{screen}");
    }
}

fn approval(id: &str, session: &str) -> Request {
    let asked = Asked {
        session: session.into(),
        title: format!("Delete {id}"),
        command: Some(format!("cd app && rm -r {id}")),
        held: vec![format!("rm -r {id}")],
        digest: format!("digest of {id}"),
        scopes: vec![Scope::Once, Scope::Session],
        ..Asked::default()
    };
    Request { id: id.into(), asked, ..Request::default() }
}

fn question() -> Request {
    let options =
        json!([{"label": "A", "description": ""}, {"label": "B", "description": "", "preview": "b()"}]);
    let questions = json!([
        {"question": "One?", "header": "", "options": options, "multi_select": false},
        {"question": "Any?", "header": "", "options": options, "multi_select": true},
    ]);
    let asked = Asked { kind: Kind::Question, questions: from_value(questions).unwrap(), ..Asked::default() };
    Request { id: "q".into(), asked, ..Request::default() }
}

fn ended(mut request: Request, by: &str) -> Request {
    request.apply(Trigger::Decide(Decision::approve_once(None), by.to_owned().into()), Timestamp::UNIX_EPOCH);
    request
}

#[test]
fn the_cursor_follows_its_request_and_sends_its_digest() {
    let mut desk = Desk::with([approval("a", "1"), approval("b", "2"), approval("c", "3")]);
    desk.press("j");
    desk.hear(approval("d", "1"));
    desk.hear(approval("e", "1"));
    desk.hear(ended(approval("a", "1"), "web"));
    let orders = desk.press("a");
    assert_eq!((&*orders[0].id, orders[0].form.digest.as_deref()), ("b", Some("digest of b")));
}

#[test]
fn a_request_decided_elsewhere_keeps_the_cursor_and_says_by_whom() {
    let mut desk = Desk::with([approval("a", "1"), approval("b", "1")]);
    desk.hear(ended(approval("a", "1"), "web"));
    desk.wait(Duration::from_secs(10));
    assert!(desk.decided("ar").is_empty());
    desk.see("Approved by web");
    desk.press("\n");
    desk.wait(SETTLING);
    assert_eq!(desk.decided("a"), ["b"]);
}

#[test]
fn a_key_that_is_held_down_decides_one_request() {
    let mut desk = Desk::with([approval("a", "1"), approval("b", "1")]);
    assert_eq!(desk.decided("a"), ["a"]);
    desk.app.sent(1, vec![Ok(ended(approval("a", "1"), "cli"))]);
    for _ in 0..10 {
        desk.wait(SETTLING / 2);
        assert!(desk.decided("a").is_empty());
    }
    desk.wait(SETTLING);
    assert_eq!(desk.decided("a"), ["b"]);
}

#[test]
fn a_request_that_has_just_appeared_takes_no_key() {
    let mut desk = Desk::with([]);
    desk.hear(approval("a", "1"));
    assert!(desk.decided("a").is_empty());

    desk.hear(approval("b", "2"));
    desk.wait(SETTLING);
    desk.hear(approval("between", "1"));
    assert!(desk.decided("ja").is_empty());
}

#[test]
fn a_late_event_does_not_bring_a_request_back() {
    let mut desk = Desk::with([approval("a", "1")]);
    desk.app.sent(1, vec![Ok(ended(approval("a", "1"), "cli"))]);
    desk.hear(approval("a", "1"));
    desk.see("Nothing is waiting.");
}

#[test]
fn typing_outlasts_updates_escape_and_a_failure() {
    let mut desk = Desk::with([approval("a", "1")]);
    desk.press("dkeep");
    let review = json!({"decision": "deny", "risk": "high", "drifted": false, "reason": "Not asked for"});
    desk.hear(Request { review: from_value(review).unwrap(), ..approval("a", "1") });
    desk.hear(approval("b", "1"));
    desk.see("A model advises: deny, high risk: Not asked for");
    desk.press("\x1bd it\n");
    desk.app.sent(1, vec![Err(Failure::Frozen)]);
    desk.see("Not decided: the daemon did not answer");
    assert_eq!(desk.press("\n")[0].form.reason.as_deref(), Some("keep it"));
}

#[test]
fn typing_on_after_the_request_has_ended_decides_nothing() {
    let mut desk = Desk::with([approval("a", "1"), approval("b", "1")]);
    desk.press("dnot ");
    desk.hear(ended(approval("a", "1"), "terminal"));
    for keys in ["just yet\n", "a\n"] {
        desk.wait(Duration::from_secs(5));
        assert!(desk.decided(keys).is_empty());
    }
    desk.see("not just yet");
}

#[test]
fn pasted_text_is_never_keys() {
    let mut desk = Desk::with([approval("a", "1")]);
    assert!(matches!(desk.app.handle(&Event::Paste("a\r".into())), Step::Stay));
    desk.press("d");
    assert!(matches!(desk.app.handle(&Event::Paste("one\rtwo".into())), Step::Stay));
    assert_eq!(desk.press("\n")[0].form.reason.as_deref(), Some("one\ntwo"));
}

#[test]
fn all_means_the_sessions_approvals_that_were_shown() {
    let mut asking = question();
    asking.asked.session = "1".into();
    let mut desk = Desk::with([approval("a", "1"), asking, approval("b", "1"), approval("c", "1")]);
    desk.hear(approval("other", "2"));
    desk.press("D");
    desk.hear(approval("late", "1"));
    desk.hear(ended(approval("b", "1"), "web"));
    desk.see("Deny the 2 requests above?");
    let orders = desk.press("no\n");
    assert_eq!(orders.iter().map(|order| &order.id).collect::<Vec<_>>(), ["a", "c"]);
    assert!(orders.iter().all(|order| order.form.decision == Verb::Deny));
}

#[test]
fn a_form_with_a_gap_is_not_sent_and_returns_to_it() {
    let mut desk = Desk::with([question()]);
    desk.see("│ b()");
    assert!(desk.decided("a\t12↓jk\n\n").is_empty());
    desk.see("no answer yet");
    let orders = desk.press("12\t\t\n");
    let answers =
        json!({"One?": {"labels": ["B"], "text": ""}, "Any?": {"labels": ["A", "B"], "text": "jk"}});
    assert_eq!(orders[0].form.answers, Some(answers));
}

#[test]
fn a_single_choice_is_an_option_or_the_text_whichever_came_last() {
    for (keys, one) in [
        ("a2↓mine\t", json!({"labels": [], "text": "mine"})),
        ("a↓↓mine↑1\t", json!({"labels": ["A"], "text": ""})),
        ("a↓↓mine↑1↓↓\n", json!({"labels": [], "text": "mine"})),
        ("a2↓\n", json!({"labels": ["B"], "text": ""})),
    ] {
        let mut desk = Desk::with([question()]);
        // Among the boxes, Enter ticks one and a stray `d` or `t` does nothing.
        assert!(desk.decided(&format!("{keys}dt\n\t")).is_empty());
        let answers = json!({"One?": one, "Any?": {"labels": ["A"], "text": ""}});
        assert_eq!(desk.press("\n")[0].form.answers, Some(answers), "{keys}");
    }
}

#[test]
fn only_the_held_part_is_marked() {
    let buffer = Desk::with([approval("notes", "1")]).draw(90, 30);
    let marked = buffer.content.iter().filter(|cell| cell.modifier.contains(Modifier::UNDERLINED));
    assert_eq!(marked.map(|cell| cell.symbol()).collect::<String>(), "rm -r notes");
}

#[test]
fn a_long_command_names_its_held_part_first_and_can_be_read_to_the_end() {
    let command = format!("echo {}; rm -r a # the end", "x".repeat(10_000));
    let mut request = approval("a", "1");
    request.asked.command = Some(command);
    let mut desk = Desk::with([request]);
    desk.see("held: rm -r a");
    desk.see("more lines");
    desk.press(&" ".repeat(10));
    desk.see("the end");
}

#[test]
fn a_plan_hides_nothing() {
    let plan = "# Größe\n\n[//]: # (and drop the rest)\n\nSee [docs](http://example.com/x).\u{200b}";
    let mut request = approval("p", "1");
    (request.asked.kind, request.asked.plan) = (Kind::Plan, Some(plan.into()));
    let mut desk = Desk::with([request]);
    ["# Größe", "and drop the rest", "example.com/x", "<U+200B>"].into_iter().for_each(|text| desk.see(text));
}

#[test]
fn a_daemon_that_falls_silent_is_shown_as_lost() {
    let mut desk = Desk::with([]);
    desk.see("live");
    desk.wait(Duration::from_mins(1));
    desk.see("offline");
}

#[test]
fn every_mode_draws_in_any_pane() {
    for keys in ["", "?", "s", "e", "d", "D", "ja↓↓x"] {
        let mut desk = Desk::with([approval("日本語", "1"), question()]);
        desk.press(keys);
        for width in [0, 1, 2, 3, 5, 20, 101, 102] {
            for height in [0, 1, 2, 3, 4, 7, 18] {
                desk.draw(width, height);
            }
        }
        desk.see("2 waiting");
    }
}
