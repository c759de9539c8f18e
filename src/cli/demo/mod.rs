//! `holdpoint demo`: plays an agent that has a question, a destructive command and a plan, and then an
//! accident.
//!
//! The requests go to the user's own daemon, so that every way of deciding works as it will later.
//! The hook is the real one, but has the default config. Nothing that it approves is run.

mod accident;
mod agent;
mod events;
mod reply;

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::Result;
use console::style;
use serde_json::{Value, json};

use self::agent::PretendAgent;
use self::events::{DemoEvent, catch_interrupts};
use super::inbox;
use super::print::{self, command_line};
use crate::client::Client;
use crate::hook;
use crate::model::{Asked, Kind, Request, units};
use crate::platform::variable;
use crate::state::Paths;
use crate::state::config::Config;

/// How long the requests wait: enough for a newcomer to look around.
const WINDOW: Duration = Duration::from_mins(9);

#[derive(clap::Args)]
pub struct Args {
    /// Show each reply as the JSON that the agent would get, on a line of its own, instead of in words
    #[arg(long)]
    json: bool,
    /// Run as the demo's hook
    #[arg(long, hide = true)]
    as_hook: bool,
}

pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    if args.as_hook {
        return run_as_hook(paths);
    }
    let client = Client::start(paths)?;
    let (sender, events) = mpsc::channel();
    catch_interrupts(sender.clone())?;
    let mut agent = PretendAgent::new(paths)?;
    say!(
        "{}\n",
        style("A pretend agent is at work in a scratch project. Nothing that you approve is run.").bold()
    );

    let calls = calls();
    for (kind, call) in &calls {
        agent.call(*kind, call, sender.clone())?;
        agent.parked(&client, *kind)?.iter().for_each(how_to_decide);
    }
    say!("\nRun those in another terminal, or {} there, or use the browser.", command_line("watch"));
    if variable("HOLDPOINT_HOME").is_some() {
        say!("That terminal needs HOLDPOINT_HOME={} too.", print::line(paths.state.display()));
    }
    if let Err(error) = inbox::open(paths) {
        say!("The web inbox did not open: {}", print::line(format!("{error:#}")));
    }
    say!("\n{}", style(format!("Waiting up to {}. Ctrl-C ends the demo.", units::show_time(WINDOW))).dim());

    let finished = show_replies(&events, calls.len(), args.json)
        && accident::play(paths, &agent, sender, &events, args.json)?;
    drop(agent);
    say!("\nThe scratch project is gone, with any grant or checkpoint made for it.");
    if finished {
        say!("Next: {} connects your own agent.", command_line("install"));
    }
    Ok(())
}

fn run_as_hook(paths: &Paths) -> Result<()> {
    // The store is the user's own, so their limits on it must stay.
    let undo = Config::load(paths)?.undo;
    let mut config = Config::default();
    (config.window, config.question_window, config.undo) = (WINDOW, WINDOW, undo);
    hook::run(&hook::Options { config: Some(config), ..hook::Options::default() }, Ok(()));
    Ok(())
}

/// The three calls, as Claude Code's payloads.
fn calls() -> [(Kind, Value); 3] {
    let option = |label, description| json!({"label": label, "description": description});
    let questions = json!([
        {
            "header": "Database",
            "question": "Where should orders be kept?",
            "multiSelect": false,
            "options": [option("SQLite", "One file, no server"), option("Postgres", "Many writers at once")],
        },
        {
            "header": "Checks",
            "question": "What should run before a commit?",
            "multiSelect": true,
            "options": [option("Tests", "The unit tests"), option("Lint", "Style"), option("Audit", "Dependencies")],
        },
    ]);
    let plan = "# Add orders\n\n1. Create the `orders` table.\n2. Write `POST /orders`, with tests.\n\
                3. **Drop** the old `carts` table once nothing reads it.\n";
    [
        (Kind::Question, "AskUserQuestion", json!({"questions": questions})),
        (Kind::Approval, "Bash", json!({"command": "git reset --hard && rm -rf notes && npm test"})),
        (Kind::Plan, "ExitPlanMode", json!({"plan": plan})),
    ]
    .map(|(kind, tool, input)| {
        (kind, json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input}))
    })
}

fn how_to_decide(Request { id, asked: Asked { kind, title, .. }, .. }: &Request) {
    let commands = match kind {
        Kind::Question => vec![format!("answer {id}")],
        Kind::Approval => vec![format!("show {id}"), format!("approve {id}")],
        Kind::Plan => vec![format!("deny {id} --reason 'Keep the carts'")],
    };
    say!("  {kind:<9} {}", print::line(title));
    commands.iter().for_each(|command| say!("  {:<9} {}", "", command_line(command)));
}

/// Prints each reply as it comes. Returns false if the demo was interrupted first.
fn show_replies(events: &Receiver<DemoEvent>, calls: usize, json: bool) -> bool {
    for _ in 0..calls {
        let Ok(DemoEvent::Replied(kind, reply)) = events.recv() else { return false };
        let reply = serde_json::from_str(&reply).unwrap_or_default();
        if json {
            reply::print_raw(&format!("the {kind}"), &reply);
        } else {
            reply::print_in_words(kind, &reply);
        }
    }
    true
}
