//! `holdpoint watch`: the live inbox for a terminal pane.
//!
//! Keys, and the updates that `feed` reads from the daemon, arrive on one channel. `app` turns them into state
//! and decisions without any I/O, and keeps the requests in an `inbox`. `agents` is the second view, of the running
//! sessions. `view` draws the state. The loop here ties them together, and sends decisions, messages and stops.

mod agents;
mod app;
mod batch;
mod choices;
mod deciding;
mod detail;
mod feed;
mod field;
mod form;
mod inbox;
mod list;
mod markdown;
mod mode;
mod page;
mod prompts;
mod submission;
#[cfg(test)]
mod tests;
mod view;

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::execute;
use ratatui::crossterm::style::Print;
use ratatui::crossterm::terminal::SetTitle;

use self::app::{App, Step};
use self::feed::Update;
use self::submission::Submission;
use crate::client::{Client, Failure};
use crate::model::Request;
use crate::platform::variable;
use crate::state::Paths;

const SAVE_TITLE: &str = "\x1b[22;0t";
const RESTORE_TITLE: &str = "\x1b[23;0t";

enum Input {
    Terminal(io::Result<Event>),
    Daemon(Update),
}

pub fn run(paths: &Paths) -> Result<()> {
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "`watch` needs a terminal; without one, use `holdpoint pending`"
    );
    // A daemon that cannot start is better explained on the ordinary screen.
    Client::start(paths)?;
    let mut screen = Screen::enter().context("cannot take over the terminal")?;
    let (keys, inputs) = mpsc::channel();
    for follow in [feed::follow, feed::follow_agents, feed::follow_losses] {
        let (updates, paths) = (keys.clone(), paths.clone());
        thread::spawn(move || follow(&paths, &|item| _ = updates.send(Input::Daemon(item))));
    }
    thread::spawn(move || while keys.send(Input::Terminal(event::read())).is_ok() {});
    interact(paths, &mut screen, &inputs)
}

fn interact(paths: &Paths, screen: &mut Screen, inputs: &Receiver<Input>) -> Result<()> {
    let mut app = App::new(Instant::now());
    loop {
        app.tick(Instant::now());
        screen.draw(&mut app)?;
        let pause = Duration::from_millis(if app.inbox.accepts_keys() { 1000 } else { 50 });
        let first = inputs.recv_timeout(pause).ok();
        for input in first.into_iter().chain(inputs.try_iter()) {
            app.tick(Instant::now());
            match input {
                Input::Daemon(updates) => app.receive(updates),
                Input::Terminal(event) => match app.handle(&event.context("cannot read the terminal")?) {
                    Step::Stay => {}
                    Step::Quit => return Ok(()),
                    Step::Dismiss(id) => {
                        app.dismissed(connect(paths).and_then(|client| client.dismiss_loss(&id)))
                    }
                    Step::Tell { session, text } => {
                        app.told(connect(paths).and_then(|client| client.tell(&session, &text)));
                    }
                    Step::Stop(session) => {
                        app.stopped(connect(paths).and_then(|client| client.stop(&session)))
                    }
                    Step::StopAsking(seen) => {
                        app.sent(1, vec![connect(paths).and_then(|client| client.stop_asking(&seen))]);
                    }
                    Step::Send(submissions) => {
                        screen.draw(&mut app)?;
                        let outcomes = send(paths, &submissions);
                        app.tick(Instant::now());
                        app.sent(submissions.len(), outcomes);
                    }
                },
            }
        }
    }
}

fn connect(paths: &Paths) -> Result<Client, Failure> {
    Client::running(paths).ok_or_else(|| Failure::Lost(io::Error::other("it is not running")))
}

/// Stops at the first sign that the daemon is in trouble, as each further try could take seconds.
fn send(paths: &Paths, submissions: &[Submission]) -> Vec<Result<Request, Failure>> {
    let client = match connect(paths) {
        Ok(client) => client,
        Err(failure) => return vec![Err(failure)],
    };
    let mut outcomes = Vec::new();
    for Submission { id, form } in submissions {
        outcomes.push(client.decide(id, form));
        if !matches!(outcomes.last(), Some(Ok(_) | Err(Failure::Refused(_)))) {
            break;
        }
    }
    outcomes
}

/// The terminal, which is restored however the program ends.
struct Screen {
    terminal: DefaultTerminal,
    colour: bool,
    title: String,
}

impl Screen {
    fn enter() -> io::Result<Self> {
        let colour = variable("NO_COLOR").is_none();
        let screen = Self { terminal: ratatui::try_init()?, colour, title: String::new() };
        // Pasted text must not be taken for keys, of which `a` approves.
        execute!(io::stdout(), EnableBracketedPaste, Print(SAVE_TITLE))?;
        Ok(screen)
    }

    fn draw(&mut self, app: &mut App) -> io::Result<()> {
        // An agent that waits for a request is counted by that request.
        let agents = app.roster.needing_person().filter(|agent| agent.requests.is_empty()).count();
        let title = match app.inbox.waiting() + agents + app.losses.len() {
            0 => "holdpoint".to_owned(),
            waiting => format!("({waiting}) holdpoint"),
        };
        if title != self.title {
            execute!(io::stdout(), SetTitle(&title))?;
            self.title = title;
        }
        self.terminal.draw(|frame| view::draw(app, frame.buffer_mut(), self.colour)).map(drop)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = execute!(io::stdout(), DisableBracketedPaste, Print(RESTORE_TITLE));
        let _ = ratatui::try_restore();
    }
}
