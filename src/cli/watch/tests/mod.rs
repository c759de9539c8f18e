//! The inbox without a terminal or a daemon, on a clock that the test moves.

mod agents;
mod requests;

use std::time::{Duration, Instant};

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{Event, KeyCode};
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use serde_json::{from_value, json};

use super::app::{App, Step};
use super::feed::Update;
use super::inbox::KEY_PAUSE;
use super::submission::Submission;
use super::view;
use crate::client::Failure;
use crate::model::{Asked, Decision, Dialog, Kind, Request, Scope, Trigger, Verb, form};

struct Harness {
    app: App,
    now: Instant,
}

impl Harness {
    fn with(requests: impl IntoIterator<Item = Request>) -> Self {
        let now = Instant::now();
        let mut watch = Self { app: App::new(now), now };
        watch.app.receive(Update::Live);
        requests.into_iter().for_each(|request| watch.receive(request));
        watch.wait(KEY_PAUSE);
        watch
    }

    fn receive(&mut self, request: Request) {
        self.app.receive(Update::Request(request.into()));
    }

    fn wait(&mut self, time: Duration) {
        self.now += time;
        self.app.tick(self.now);
    }

    /// Types the keys, and returns what the main loop would have to do.
    fn steps(&mut self, keys: &str) -> Vec<Step> {
        let code = |c| match c {
            '\n' => KeyCode::Enter,
            '\t' => KeyCode::Tab,
            '\x1b' => KeyCode::Esc,
            '\x08' => KeyCode::Backspace,
            '↓' => KeyCode::Down,
            '↑' => KeyCode::Up,
            c => KeyCode::Char(c),
        };
        let steps = keys.chars().map(|c| self.app.handle(&Event::Key(code(c).into())));
        steps.filter(|step| !matches!(step, Step::Stay)).collect()
    }

    /// Types the keys, and returns the decisions to send.
    fn press(&mut self, keys: &str) -> Vec<Submission> {
        let submissions = |step| match step {
            Step::Send(submissions) => submissions,
            _ => Vec::new(),
        };
        self.steps(keys).into_iter().flat_map(submissions).collect()
    }

    fn decided(&mut self, keys: &str) -> Vec<String> {
        self.press(keys).into_iter().map(|submission| submission.id).collect()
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
