//! `holdpoint demo`: plays an agent that has a question, a destructive command and a plan, and then an
//! accident.
//!
//! The requests go to the user's own daemon, so that every way of deciding works as it will later.
//! The hook is the real one, but has the default config. Nothing that it approves is run.

mod accident;
mod agent;

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use console::{StyledObject, style};
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

use self::agent::Agent;
use super::{inbox, print};
use crate::client::Client;
use crate::hook;
use crate::model::{Asked, Kind, Request, text, units};
use crate::process::variable;
use crate::state::Paths;
use crate::state::config::Config;

/// Time enough to look around.
const WINDOW: Duration = Duration::from_mins(9);

#[derive(clap::Args)]
pub struct Args {
    /// Be the demo's hook
    #[arg(long, hide = true)]
    as_hook: bool,
}

enum Progress {
    /// What the hook printed for a call of this kind.
    Replied(Kind, String),
    /// The person has pressed Enter.
    Entered,
    Interrupted,
}

pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    if args.as_hook {
        return be_hook(paths);
    }
    let client = Client::start(paths)?;
    let (sender, progress) = mpsc::channel();
    catch_interrupts(sender.clone())?;
    let mut agent = Agent::new(paths)?;
    say!(
        "{}\n",
        style("A pretend agent is at work in a scratch project. Nothing that you approve is run.").bold()
    );

    let calls = calls();
    for (kind, call) in &calls {
        agent.call(*kind, call, sender.clone())?;
        agent.parked(&client, *kind)?.iter().for_each(how_to_decide);
    }
    say!("\nRun those in another terminal, or {} there, or use the browser.", advice("watch"));
    if variable("HOLDPOINT_HOME").is_some() {
        say!("That terminal needs HOLDPOINT_HOME={} too.", print::line(paths.state.display()));
    }
    if let Err(error) = inbox::open(paths) {
        say!("The web inbox did not open: {}", print::line(format!("{error:#}")));
    }
    say!("\n{}", style(format!("Waiting up to {}. Ctrl-C ends the demo.", units::show_time(WINDOW))).dim());

    let finished = show_replies(&progress, calls.len()) && accident::play(paths, &agent, sender, &progress)?;
    drop(agent);
    say!("\nThe scratch project is gone, with any grant or checkpoint made for it.");
    if finished {
        say!("Next: {} connects your own agent.", advice("install"));
    }
    Ok(())
}

fn be_hook(paths: &Paths) -> Result<()> {
    // The store is the user's own, so their limits on it must stay.
    let undo = Config::load(paths)?.undo;
    let mut config = Config::default();
    (config.window, config.question_window, config.undo) = (WINDOW, WINDOW, undo);
    hook::run(&hook::Options { config: Some(config), ..hook::Options::default() }, Ok(()));
    Ok(())
}

/// The calls, as Claude Code words them.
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
    commands.iter().for_each(|command| say!("  {:<9} {}", "", advice(command)));
}

fn advice(arguments: &str) -> StyledObject<String> {
    style(format!("holdpoint {arguments}")).cyan()
}

/// Says whether every call got its reply.
fn show_replies(progress: &Receiver<Progress>, calls: usize) -> bool {
    for _ in 0..calls {
        let Ok(Progress::Replied(kind, reply)) = progress.recv() else { return false };
        say!("\n{}", style(format!("Reply to the {kind}, as the agent would get it:")).bold());
        print::quote(&gist(&serde_json::from_str(&reply).unwrap_or_default()));
        say!("{}", style(text::escape_hidden(reply.trim_end())).dim());
    }
    true
}

/// A reply in words: the decision and its reason, then any answers or edit.
fn gist(reply: &Value) -> String {
    let output = &reply["hookSpecificOutput"];
    let said = ["permissionDecision", "permissionDecisionReason", "additionalContext"];
    let said = said.iter().filter_map(|field| output[field].as_str()).map(str::to_owned);
    let answers = output["updatedInput"]["answers"].as_object().into_iter().flatten();
    let answers = answers.filter_map(|(question, answer)| Some(format!("{question} {}", answer.as_str()?)));
    said.chain(answers).collect::<Vec<_>>().join("\n")
}

/// Turns the signals that would end the demo into a message, so that it can clean up first.
fn catch_interrupts(sender: Sender<Progress>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signal, sender) = (runtime.block_on(async { signal(kind) })?, sender.clone());
        runtime.spawn(async move {
            signal.recv().await;
            let _ = sender.send(Progress::Interrupted);
        });
    }
    thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    Ok(())
}
