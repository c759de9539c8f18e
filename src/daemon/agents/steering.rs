//! Telling an agent something, and stopping it. The caller has checked that a person asks.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::listing::find;
use crate::daemon::shared::Daemon;
use crate::inbox::log::report;
use crate::inbox::refusal::Refusal;
use crate::model::{Agent, Decider, DecisionForm, Message, MessageStatus, Verb, Wake, text};
use crate::state::config::Config;
use crate::state::env_files;
use crate::state::sessions::{self, Letter, Session};

/// A host that has only just started may not be watching its file yet, so the file is written again after these.
const RETRIES: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(8)];

/// Queues a message, unless one with this id is there already.
pub fn tell(daemon: &Arc<Daemon>, session: &str, id: &str, body: &str, by: &str) -> Result<Message, Refusal> {
    let agent = find(daemon, session)?;
    let is_kept = Config::load(&daemon.paths).is_ok_and(|config| config.keep_conversation);
    let message = Message {
        id: id.to_owned(),
        at: Timestamp::now(),
        by: by.to_owned(),
        text: is_kept.then(|| env_files::secrets(agent.project_root.as_deref()).mask(body.trim())),
        status: MessageStatus::Queued,
        detail: None,
    };
    change(daemon, &agent, |session| {
        ensure!(session.end.is_none(), "{} has ended, so the message was not sent", agent.name());
        session.mailbox.add(message.clone(), body.trim())
    })?;
    let (own, session) = (daemon.clone(), agent.session.clone());
    thread::spawn(move || report(wake(&own, &session)));
    Ok(Message { detail: agent.hears, ..message })
}

/// Keeps the agent's next call from running, and that includes any that is waiting for a decision.
pub fn stop(daemon: &Daemon, session: &str, by: &Decider) -> Result<Agent, Refusal> {
    let agent = find(daemon, session)?;
    change(daemon, &agent, |session| {
        let is_running = session.is_busy() || session.dialog.is_some() || !agent.requests.is_empty();
        ensure!(
            is_running && session.end.is_none(),
            "{} is not working, so there is nothing to stop ({})",
            agent.name(),
            agent.status.to_lowercase()
        );
        session.mailbox.order_stop(&by.to_string());
        Ok(())
    })?;
    // Read anew, since a call may have been parked meanwhile. A later one finds the order when its wait ends.
    for request in daemon.queue.pending()?.iter().filter(|request| request.asked.session == agent.session) {
        let denial =
            DecisionForm { reason: Some("They stopped the agent.".into()), ..DecisionForm::new(Verb::Deny) };
        match daemon.queue.decide(&request.id, denial, by.clone()) {
            Ok(_) | Err(Refusal::Conflict(..)) => {}
            Err(refusal) => return Err(refusal),
        }
    }
    find(daemon, &agent.session)
}

/// Changes the agent's record, making it for an agent that is known only by its request.
fn change(
    daemon: &Daemon,
    agent: &Agent,
    change: impl FnOnce(&mut Session) -> Result<()>,
) -> Result<(), Refusal> {
    let request = agent.requests.first().map(|id| daemon.queue.get(id)).transpose()?.flatten();
    let changed = sessions::update(&daemon.paths, &agent.session, |session| {
        if let Some(request) = request.filter(|_| session.host.is_empty()) {
            *session = Session::of_request(&request);
        }
        change(session)
    })?;
    daemon.inbox.store.changes.agents.send_replace(());
    changed.map_err(|error| Refusal::Invalid(error.to_string()))
}

/// Runs on a thread of its own. A watched file has been written once already, with the record.
fn wake(daemon: &Daemon, id: &str) -> Result<()> {
    let paths = &daemon.paths;
    let Wake::Command { program, arguments, environment } = sessions::read(paths, id).wake else {
        return RETRIES.into_iter().try_for_each(|pause| {
            thread::sleep(pause);
            sessions::wake_if_needed(paths, &sessions::read(paths, id))
        });
    };
    let take =
        |session: &mut Session| if session.needs_waking() { session.mailbox.send() } else { Vec::new() };
    let sent = sessions::update(paths, id, take)?;
    if sent.is_empty() {
        return Ok(());
    }
    let mut command = Command::new(&program);
    command.args(arguments).arg(Letter::for_model(&sent)).envs(environment).stdin(Stdio::null());
    let queued =
        command.output().with_context(|| format!("cannot run {}", program.display())).and_then(|output| {
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            Ok(())
        });
    if let Err(error) = queued {
        let why = text::one_line(&format!("{error:#}"), 200);
        let why = format!("It could not be woken ({why}), so it hears with its next turn.");
        sessions::update(paths, id, |session| session.mailbox.put_back(&sent, &why))?;
        daemon.inbox.store.changes.agents.send_replace(());
    }
    Ok(())
}
