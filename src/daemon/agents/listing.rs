//! Makes each session's record into the [`Agent`] that people see.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use crate::checkpoint::changed::{self, ChangedFile};
use crate::daemon::shared::Daemon;
use crate::inbox::log::report;
use crate::inbox::refusal::Refusal;
use crate::model::{Agent, AgentState, Kind, MessageStatus, Overlap, Project, Request, Wake, text};
use crate::state::sessions::{self, Activity, Session};
use crate::workspace::Repository;

/// A script can end hundreds of sessions in a day.
const MOST_ENDED: usize = 20;
const MOST_FILES: usize = 50;
const MOST_OTHERS: usize = 10;
const MOST_MESSAGES: usize = 10;

/// Without their files, which take a look at the timeline.
pub fn list(daemon: &Daemon) -> Result<Vec<Agent>> {
    let mut requests: HashMap<String, Vec<Request>> = HashMap::new();
    for request in daemon.queue.pending()?.into_iter().filter(|request| !request.asked.session.is_empty()) {
        requests.entry(request.asked.session.clone()).or_default().push(request);
    }
    let with_requests =
        |session: Session| describe(&session, &requests.remove(&session.id).unwrap_or_default());
    let mut agents: Vec<Agent> = sessions::all(&daemon.paths).into_iter().map(with_requests).collect();
    agents.extend(requests.values().map(|requests| describe(&Session::of_request(&requests[0]), requests)));
    Agent::sort(&mut agents);
    let mut ended = 0;
    agents.retain(|agent| {
        ended += usize::from(agent.state == AgentState::Ended);
        ended <= MOST_ENDED
    });
    Ok(agents)
}

pub fn list_with_files(daemon: &Daemon) -> Result<Vec<Agent>> {
    let mut agents = list(daemon)?;
    let sessions: Vec<&str> = agents.iter().map(|agent| agent.session.as_str()).collect();
    // A damaged timeline is for `doctor` to report, and must not hide the agents.
    let files = report(changed::by_sessions(&daemon.paths, &sessions)).unwrap_or_default();
    add_files(&mut agents, &files);
    Ok(agents)
}

/// The agent of exactly this session.
pub fn find(daemon: &Daemon, session: &str) -> Result<Agent, Refusal> {
    let found = list(daemon)?.into_iter().find(|agent| agent.session == session);
    found.ok_or_else(|| {
        Refusal::Unknown(format!("there is no session {session:?}; `holdpoint agents` lists them"))
    })
}

fn describe(session: &Session, requests: &[Request]) -> Agent {
    let (state, status) = state(session, requests);
    let waiting_since = requests.first().map(|request| request.asked.created_at);
    let since = waiting_since.or(session.dialog.as_ref().map(|dialog| dialog.since));
    let ended_at = session.end.filter(|_| state == AgentState::Ended).map(|end| end.at);
    let root = session.project_root.clone();
    let letters = &session.mailbox.letters;
    let mut messages: Vec<_> = letters[letters.len().saturating_sub(MOST_MESSAGES)..]
        .iter()
        .map(|letter| letter.message.clone())
        .collect();
    let hears = session.end.is_none().then(|| hears(session, state).to_owned());
    for message in messages.iter_mut().filter(|message| message.status == MessageStatus::Queued) {
        message.detail = message.detail.take().or(hears.clone());
    }
    let is_open = session.end.is_none() && session.mailbox.stop.is_none();
    Agent {
        session: session.id.clone(),
        host: session.host.clone(),
        project: root.clone().map(|root| Project { root }.label()),
        branch: root.as_deref().and_then(Repository::containing).and_then(|repository| repository.branch()),
        project_root: root,
        task: session.task.clone(),
        state,
        since: since.or(ended_at).unwrap_or(session.since),
        turn_since: session.since,
        headless: session.is_headless,
        status,
        needs_person: match state {
            AgentState::Waiting => true,
            AgentState::Failed => session.end.is_none(),
            _ => session.end.is_none() && session.activity == Activity::Asking,
        },
        last_message: session.last_message.clone(),
        requests: requests.iter().map(|request| request.id.clone()).collect(),
        notice: session.notice.clone(),
        messages,
        hears,
        can_wake: session.end.is_none()
            && session.activity != Activity::Working
            && session.wake != Wake::Never,
        can_stop: is_open && matches!(state, AgentState::Working | AgentState::Waiting),
        ..Agent::default()
    }
}

fn state(session: &Session, requests: &[Request]) -> (AgentState, String) {
    use AgentState::{Ended, Failed, Idle, Waiting, Working};

    let (state, status) =
        match (requests.first().map(|request| request.asked.kind), &session.activity, session.end) {
            (Some(Kind::Approval), ..) => (Waiting, "Waits for an approval"),
            (Some(Kind::Question), ..) => (Waiting, "Waits for an answer"),
            (Some(Kind::Plan), ..) => (Waiting, "Waits with a plan"),
            // A headless session ends as soon as it has failed, and nobody has seen why.
            (_, Activity::Failed(error), end) if end.is_none() || session.is_headless => {
                return (Failed, format!("Failed: {}", text::one_line(&error.replace('_', " "), 60)));
            }
            (.., Some(end)) if end.is_orderly => (Ended, "Ended"),
            (.., Some(_)) if session.process.is_some() => (Ended, "Its process is gone"),
            (.., Some(_)) => (Ended, "Silent for a day"),
            _ if session.dialog.is_some() => (Waiting, "Waits in its terminal"),
            _ if session.is_busy() && session.mailbox.stop.is_some() => (Working, "Stopping"),
            (_, Activity::Working, _) => (Working, "Working"),
            (_, Activity::Delegating, _) => (Working, "Its subagents are working"),
            (_, Activity::Asking, _) => (Idle, "Asks a question"),
            (_, Activity::Interrupted, _) => (Idle, "Interrupted"),
            (_, Activity::Stopped, _) => (Idle, "Stopped"),
            (_, Activity::New, _) => (Idle, "Has no task yet"),
            (_, Activity::Finished | Activity::Failed(_), _) => (Idle, "Finished"),
        };
    (state, status.to_owned())
}

fn hears(session: &Session, state: AgentState) -> &'static str {
    match (&session.activity, &session.wake) {
        (Activity::Working, _) if state == AgentState::Waiting => "It hears once its call has been decided.",
        (Activity::Working, _) if session.mailbox.stop.is_none() => "It hears at its next call.",
        (Activity::Working, Wake::WatchedFile) => "It hears once it has stopped.",
        (_, Wake::WatchedFile) => "It wakes at once.",
        (_, Wake::Command { .. }) => "It wakes within about ten seconds.",
        (_, Wake::Never) => "It cannot be woken, so it hears with its next turn.",
    }
}

/// `files` are in the order of `agents`. Paths are absolute, so worktrees of one repository do not overlap.
fn add_files(agents: &mut [Agent], files: &[Vec<ChangedFile>]) {
    let mut changers: HashMap<&Path, Vec<String>> = HashMap::new();
    for (agent, files) in agents.iter().zip(files).filter(|(agent, _)| agent.hears.is_some()) {
        for file in files.iter().filter(|file| file.is_certain) {
            changers.entry(&file.path).or_default().push(agent.session.clone());
        }
    }
    for (agent, files) in agents.iter_mut().zip(files) {
        let shown = |path: &Path| {
            let inside = agent.project_root.as_ref().and_then(|root| path.strip_prefix(root).ok());
            inside.unwrap_or(path).to_string_lossy().into_owned()
        };
        let overlap = |file: &ChangedFile| {
            let all =
                changers.get(&*file.path).filter(|all| all.len() > 1 && all.contains(&agent.session))?;
            let others = all.iter().filter(|other| **other != agent.session).take(MOST_OTHERS);
            Some(Overlap { path: shown(&file.path), sessions: others.cloned().collect() })
        };
        let overlaps = files.iter().filter_map(overlap).take(MOST_FILES).collect();
        let latest = files.iter().take(MOST_FILES).map(|file| shown(&file.path)).collect();
        (agent.files, agent.file_count, agent.overlaps) = (latest, files.len(), overlaps);
    }
}
