//! The agents view.

use super::*;
use crate::model::{Agent, AgentState, Message, MessageStatus, Overlap};

fn working(session: &str) -> Agent {
    Agent {
        session: session.into(),
        host: "claude".into(),
        project: Some("shop".into()),
        state: AgentState::Working,
        since: Timestamp::now(),
        status: "Working".into(),
        hears: Some("It hears at its next call.".into()),
        can_stop: true,
        ..Agent::default()
    }
}

fn asking(session: &str) -> Agent {
    let status = "Asks a question".into();
    Agent { state: AgentState::Idle, status, needs_person: true, can_stop: false, ..working(session) }
}

fn message(status: MessageStatus, detail: &str) -> Message {
    let (at, detail) = (Timestamp::now(), Some(detail.into()));
    Message { id: "m".into(), at, by: "cli".into(), text: None, status, detail }
}

impl Harness {
    /// Opens the agents view.
    fn with_agents(agents: impl IntoIterator<Item = Agent>) -> Self {
        let mut watch = Self::with([]);
        watch.list(agents);
        watch.steps("\t");
        watch
    }

    fn list(&mut self, agents: impl IntoIterator<Item = Agent>) {
        self.app.receive(Update::Agents(agents.into_iter().collect()));
    }

    /// Types the keys, and says what would be sent.
    fn steered(&mut self, keys: &str) -> Vec<String> {
        let describe = |step| match step {
            Step::Tell { session, text } => format!("tell {session}: {text}"),
            Step::Stop(session) => format!("stop {session}"),
            _ => "something else".into(),
        };
        self.steps(keys).into_iter().map(describe).collect()
    }
}

#[test]
fn an_agent_is_shown_with_its_work_and_its_text_stays_text() {
    let mut watch = Harness::with_agents([Agent {
        machine: Some("build\nbox".into()),
        branch: Some("orders".into()),
        task: Some("Add the orders table".into()),
        since: Timestamp::now() - Duration::from_mins(90),
        last_message: Some("Done.\n\x1b[2JWhich database?".into()),
        files: ["a.rs", "b.rs", "c.rs", "d.rs"].map(String::from).into(),
        file_count: 4,
        overlaps: vec![Overlap { path: "a.rs".into(), sessions: vec!["two".into()] }],
        ..asking("one")
    }]);
    for text in [
        &format!("shop (orders) on {}  claude one", crate::model::text::one_line("build\nbox", 20)),
        "overlap · Asks a question · 1h 30m",
        "Task     Add the orders table",
        "a.rs, b.rs, c.rs and 1 more",
        "a.rs was also changed by two",
        "│ <U+001B>[2JWhich database?",
        "  d.rs",
    ] {
        watch.see(text);
    }
}

#[test]
fn the_requests_view_counts_the_agents_that_need_a_person_and_tab_starts_at_the_first() {
    let mut watch = Harness::with([]);
    watch.list([working("one")]);
    watch.see("Nothing is waiting.");
    watch.list([asking("two"), working("one")]);
    watch.see("No request is waiting, but 1 agent needs you.");
    watch.receive(approval("a", "three"));
    watch.list([asking("two"), asking("three"), working("one")]);
    watch.see("1 waiting · 2 agents need you");
    assert_eq!(watch.steered("\trhi\n"), ["tell two: hi"]);
}

#[test]
fn a_message_and_a_stop_go_to_the_chosen_session_however_the_list_reorders() {
    let mut watch = Harness::with_agents([working("one"), working("two")]);
    watch.list([asking("two"), working("one")]);
    watch.steps("rUse ");
    watch.list([asking("new"), asking("two"), working("one")]);
    assert_eq!(watch.steered("SQLite\n"), ["tell one: Use SQLite"]);
    assert!(watch.steered("\x1bS").is_empty());
    watch.list([working("one"), working("new"), working("two")]);
    assert_eq!(watch.steered("\n"), ["stop one"]);
}

#[test]
fn each_agent_has_its_own_draft_which_outlasts_a_failure() {
    let mut watch = Harness::with_agents([working("one"), working("two")]);
    assert!(watch.steered("r \n\x08first\x1bjr").is_empty());
    assert!(matches!(watch.app.handle(&Event::Paste("a\rb".into())), Step::Stay));
    assert_eq!(watch.steered("\n"), ["tell two: a\nb"]);
    watch.app.told(Err(Failure::Refused("10 messages are queued".into())));
    watch.see("Not sent: 10 messages are queued");
    watch.app.told(Err(Failure::Frozen));
    watch.see("It may not have been sent");
    assert_eq!(watch.steered("\n\x1bkr\n"), ["tell two: a\nb", "tell one: first"]);
}

#[test]
fn the_sender_sees_what_becomes_of_a_message_and_gets_an_undelivered_one_back() {
    for (status, detail, seen, again) in [
        (MessageStatus::Delivered, "", "To claude one: Delivered.", 0),
        (MessageStatus::Undelivered, "It was stopped.", "To claude one: Not delivered. It was stopped.", 1),
    ] {
        let mut watch = Harness::with_agents([working("one"), working("two")]);
        watch.steps("rAdd tests\n");
        watch.app.told(Ok(message(MessageStatus::Queued, "It hears at its next call.")));
        watch.see("To claude one: Queued. It hears at its next call.");
        watch.steps("j");
        watch.list([Agent { messages: vec![message(status, detail)], ..working("one") }, working("two")]);
        watch.see(seen);
        assert_eq!(watch.steered("kr\n"), vec!["tell one: Add tests"; again]);
    }
}

#[test]
fn an_agent_that_leaves_the_list_keeps_the_cursor_and_the_text_and_nothing_is_sent() {
    let mut watch = Harness::with_agents([working("one"), working("one-more")]);
    watch.steps("rnot ");
    watch.list([working("one-more")]);
    assert!(watch.steered("yet\n\x1bS\nr\n").is_empty());
    watch.see("the agent did not get it");
    watch.see("│ not yet");
    assert_eq!(watch.steered("krhi\n"), ["tell one-more: hi"]);
    assert!(!watch.screen().contains("No longer listed"));
}

#[test]
fn enter_opens_the_agents_own_request_and_no_key_decides_one_that_is_out_of_sight() {
    let mut watch = Harness::with([approval("a", "one"), approval("b", "two")]);
    watch.list([Agent { requests: vec!["b".into()], ..asking("two") }, working("three")]);
    assert!(watch.steps("\tjatA\nd\ns\n").is_empty());
    watch.see("no request waiting here");
    assert!(watch.decided("k\na").is_empty());
    watch.wait(KEY_PAUSE);
    assert_eq!(watch.decided("a"), ["b"]);
    assert!(watch.decided("\t\ta").is_empty());
}

#[test]
fn a_reply_shows_the_end_of_a_long_last_message() {
    let last_message = Some(format!("{}Which database?", "A step.\n".repeat(100)));
    let mut watch = Harness::with_agents([Agent { last_message, ..asking("one") }]);
    watch.steps("r");
    watch.see("Which database?");
}

#[test]
fn every_mode_draws_in_any_pane_with_or_without_agents() {
    for (keys, count) in [("", 0), ("jrS\n", 0), ("G", 200), ("?", 2), ("r日本語", 2), ("S", 2)] {
        let mut watch = Harness::with_agents((0..count).map(|index| working(&format!("s{index}"))));
        watch.steps(keys);
        for width in [0, 1, 2, 3, 5, 20, 101, 102] {
            for height in [0, 1, 2, 3, 4, 7, 18] {
                watch.draw(width, height);
            }
        }
        watch.see(if count == 0 { "No agent is running." } else { "❯   shop s" });
    }
}
