//! Keeps the session's record up to date, and passes on what a person has told the agent.
//!
//! `turns` follows the events between calls: it notes the task and the last message, and wakes an idle agent.
//! `calls` looks at the record around each call, but only if that is due: it stops the agent, hands over
//! messages, and notes that a dialog is open.

pub mod calls;
pub mod turns;

use anyhow::Result;

use super::context::Run;
use crate::client::Client;
use crate::model::{Origin, Wake, text};
use crate::platform::Process;
use crate::state::join;
use crate::state::sessions::{self, Letter, Session};

/// Changes the record, and has the daemon pass that on.
fn update<T>(run: &Run, origin: &Origin, change: impl FnOnce(&mut Session) -> T) -> Result<T> {
    let (result, is_news, is_for_channels) = sessions::update(&run.paths, &origin.session, |session| {
        let before = session.clone();
        if session.host.is_empty() {
            identify(run, origin, session);
        }
        let result = change(session);
        if !run.config.keep_conversation {
            session.forget_conversation();
        }
        let is_reachable = !session.is_headless && session.end.is_none();
        let channels = &run.config.channels;
        let has_notice = session.notice.is_some() && channels.follow_agents();
        (result, *session != before, has_notice || (is_reachable && channels.take_messages()))
    })?;
    if is_news {
        // An inbox reads the records whenever it is opened, so only a channel or another inbox is worth a new daemon.
        let client = match is_for_channels || join::is_joined(&run.paths) {
            true => Client::start(&run.paths).ok(),
            false => Client::running(&run.paths),
        };
        let _ = client.map(|client| client.refresh_agents());
    }
    Ok(result)
}

/// Notes what the environment shows of the host that runs the session now.
fn identify(run: &Run, origin: &Origin, session: &mut Session) {
    origin.host.clone_into(&mut session.host);
    session.project_root = run.project_root(origin);
    session.process = run.host.marks(run.payload, origin).and_then(|marks| Process::find(marks.pid?));
    session.is_headless = run.host.is_headless(run.payload);
    session.wake = Wake::Never;
    session.since = jiff::Timestamp::now();
}

/// Shows the person at the terminal what the model has been told.
fn show(run: &Run, letters: &[Letter]) {
    for Letter { message, body, .. } in letters {
        run.remarks.tell_person(format!("holdpoint: message from {}: {}", message.by, text::visible(body)));
    }
}

/// Adds messages to this event's reply.
fn hand_over(run: &Run, letters: &[Letter]) {
    if !letters.is_empty() {
        run.remarks.tell_model(Letter::for_model(letters));
        show(run, letters);
    }
}
