//! `holdpoint agents`, `tell` and `stop`.

use std::io;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use console::{StyledObject, style};
use jiff::Timestamp;

use super::print;
use crate::client::Client;
use crate::model::{Agent, AgentState, Message, MessageStatus, text, units};
use crate::state::{Paths, sessions};

/// How long `tell` waits to hear that an idle agent has woken.
const WAKING: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct List {
    /// Show one agent in full, by its session's id or the start of it
    session: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Tell {
    /// The session's id, or its start
    session: String,
    /// The message. With `-` it is read from stdin
    #[arg(required = true)]
    text: Vec<String>,
    /// Print the message as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Stop {
    /// The session's id, or its start
    session: String,
}

pub fn list(paths: &Paths, args: &List) -> Result<()> {
    if let Some(session) = &args.session {
        let agent = client_for(paths, session)?.agent(session)?;
        return if args.json { print::json(&agent) } else { show_whole(&agent) };
    }
    let agents = client(paths)?.map(|client| client.agents()).transpose()?.unwrap_or_default();
    if args.json {
        return print::json(&agents);
    }
    if agents.is_empty() {
        say!("No agent is running. A session appears here from its start or its next prompt.");
        return Ok(());
    }
    agents.iter().for_each(show_in_short);
    say!(
        "{}",
        style("Next: holdpoint agents SESSION, holdpoint tell SESSION TEXT, or holdpoint stop SESSION.")
            .dim()
    );
    Ok(())
}

pub fn tell(paths: &Paths, args: &Tell) -> Result<()> {
    let text = match args.text.as_slice() {
        [dash] if dash == "-" => {
            io::read_to_string(io::stdin()).context("cannot read the message from stdin")?
        }
        words => words.join(" "),
    };
    let client = client_for(paths, &args.session)?;
    let agent = client.agent(&args.session)?;
    let mut message = client.tell(&agent.session, &text)?;
    if agent.can_wake {
        message = wait_for_delivery(&client, &agent, message);
    }
    ensure!(message.status != MessageStatus::Undelivered, "{}", message.progress());
    if args.json {
        return print::json(&message);
    }
    say!("To {} in {}: {}", agent.name(), agent.place(), print::line(message.progress()));
    Ok(())
}

pub fn stop(paths: &Paths, args: &Stop) -> Result<()> {
    let agent = client_for(paths, &args.session)?.stop(&args.session)?;
    say!(
        "Stopping {} in {}. Its next call will not run; one that is running goes on.",
        agent.name(),
        agent.place()
    );
    Ok(())
}

/// `None` if there can be no agent, which spares starting a daemon just to hear so.
fn client(paths: &Paths) -> Result<Option<Client>> {
    if sessions::any(paths) { Client::start(paths).map(Some) } else { Client::if_pending(paths) }
}

fn client_for(paths: &Paths, session: &str) -> Result<Client> {
    let Some(client) = client(paths)? else { bail!("there is no session {session:?}; no agent is running") };
    Ok(client)
}

fn wait_for_delivery(client: &Client, agent: &Agent, mut message: Message) -> Message {
    let started = Instant::now();
    while message.status == MessageStatus::Queued && started.elapsed() < WAKING {
        thread::sleep(Duration::from_millis(100));
        let latest = client.agent(&agent.session).into_iter().flat_map(|agent| agent.messages);
        message = latest.into_iter().find(|latest| latest.id == message.id).unwrap_or(message);
    }
    message
}

fn heading(agent: &Agent) -> String {
    let time = units::show_time(units::between(agent.since, Timestamp::now()));
    let session = style(text::session(&agent.session)).bold();
    format!("{session}  {}  {}  {}, {time}", agent.place(), print::line(&agent.host), status(agent))
}

fn status(agent: &Agent) -> StyledObject<String> {
    let status = style(print::line(&agent.status));
    match agent.state {
        AgentState::Failed => status.red().bold(),
        _ if agent.needs_person => status.yellow().bold(),
        AgentState::Working => status.green(),
        _ => status.dim(),
    }
}

fn show_in_short(agent: &Agent) {
    let width = console::Term::stdout().size_checked().map_or(160, |(_, columns)| usize::from(columns));
    let field = |label: &str, value: Option<String>| {
        if let Some(value) = value {
            say!(
                "  {} {}",
                style(format!("{label:<8}")).dim(),
                text::one_line(&value, width.saturating_sub(12))
            );
        }
    };
    say!("{}", heading(agent));
    field("Task", agent.task.clone());
    field("Request", agent.requests.first().map(|id| format!("holdpoint show {id}")));
    field("Said", agent.last_words(width.saturating_sub(12)));
    let files = || text::and_more(&agent.files[..agent.files.len().min(3)].join(", "), agent.file_count);
    field("Changed", (agent.file_count > 0).then(files));
    let open = agent.messages.last().filter(|message| message.status != MessageStatus::Delivered);
    field("Message", open.map(Message::progress));
    if let Some(warning) = agent.warning() {
        say!("  {}  {warning}", style("Warning").yellow());
    }
    say!();
}

fn show_whole(agent: &Agent) -> Result<()> {
    say!("{}", heading(agent));
    let title = |title: &str| say!("\n{}", style(title).bold());
    for (label, quoted) in [("Task", &agent.task), ("Last message", &agent.last_message)] {
        if let Some(quoted) = quoted {
            title(label);
            print::quote(quoted);
        }
    }
    if agent.file_count > 0 {
        title(&format!("Changed {}", text::count(agent.file_count, "file")));
        agent.files.iter().for_each(|file| say!("  {}", print::line(file)));
    }
    agent.warning().inspect(|warning| say!("\n{} {warning}", style("Warning:").yellow()));
    for message in &agent.messages {
        title(&format!("Message from {}, {}", print::line(&message.by), print::ago(message.at)));
        message.text.iter().for_each(|text| print::quote(text));
        say!("  {}", print::line(message.progress()));
    }
    say!();
    agent.requests.iter().for_each(|id| say!("holdpoint show {}", print::line(id)));
    if let Some(hears) = &agent.hears {
        say!("holdpoint tell {} TEXT  {}", text::session(&agent.session), style(print::line(hears)).dim());
    }
    Ok(())
}
