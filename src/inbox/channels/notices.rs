//! Tells a person that an agent has finished a long turn, failed, or ended on a question.
//!
//! The hook leaves a notice in the session's record, and a prompt at the terminal clears it. A notice that is still
//! there when it falls due is sent once to each channel. The outbox remembers it by its session and its time.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::agent_text::title;
use super::channel::Channel;
use super::notification;
use super::service::ChannelError;
use super::worker::{Next, Worker};
use crate::inbox::log::report;
use crate::model::{Agent, NoticeReason, text};
use crate::state::channels::Name;

/// A notice that has been due for longer is dropped, so that a new channel or a late daemon sends no backlog.
const LONGEST_OVERDUE: Duration = Duration::from_mins(15);
/// A person gets this many notices within `BURST`. The rest wait, and are listed in one message.
const MOST_IN_BURST: usize = 3;
const BURST: Duration = Duration::from_mins(1);

/// A notice that a channel has yet to send.
struct Unsent {
    session: String,
    at: Timestamp,
    due: Timestamp,
    /// The turn answers a message from this channel, so someone is waiting there.
    is_awaited: bool,
}

/// Soonest first.
fn unsent(worker: &Worker, now: Timestamp) -> Vec<Unsent> {
    let (config, sent) = (worker.config(), worker.outbox().agents.notified);
    if !config.channels.reports_agents(worker.name) {
        return Vec::new();
    }
    let of_agent = |Agent { session: id, notice, .. }| {
        let notice = notice.filter(|notice| sent.get(&id) != Some(&notice.at))?;
        let since = notice.at;
        let is_awaited = notice.asked_by == Some(worker.name.to_string());
        let due = if is_awaited { since } else { since + config.channels.delay };
        let is_wanted = (is_awaited || notice.reason != NoticeReason::Reply) && due + LONGEST_OVERDUE > now;
        is_wanted.then_some(Unsent { session: id, at: since, due, is_awaited })
    };
    let mut unsent: Vec<Unsent> =
        report(worker.audience.agents()).into_iter().flatten().filter_map(of_agent).collect();
    unsent.sort_by_key(|notice| notice.due);
    unsent
}

/// Whether the daemon must keep running for this channel's sake.
pub fn need_the_daemon(worker: &Worker) -> bool {
    listens_for_agents(worker) || !unsent(worker, Timestamp::now()).is_empty()
}

/// Whether a person could write to an agent through this channel now.
pub fn listens_for_agents(worker: &Worker) -> bool {
    worker.name == Name::Telegram
        && worker.config().channels.take_messages()
        && report(worker.audience.agents())
            .into_iter()
            .flatten()
            .any(|agent| agent.hears.is_some() && !agent.headless)
}

/// Sends a person the next notice, or the summary of a burst.
pub fn step(worker: &Worker, channel: &dyn Channel) -> Result<Next, ChannelError> {
    let now = Timestamp::now();
    let (unsent, mut recent) = (unsent(worker, now), worker.outbox().agents.recent);
    recent.retain(|at| *at + BURST > now);
    let (due, later) = unsent.split_at(unsent.partition_point(|notice| notice.due <= now));
    let send_each = |agents: &[Agent]| agents.iter().try_for_each(|agent| channel.send_notice(worker, agent));
    if let Some(awaited) = due.iter().find(|notice| notice.is_awaited) {
        return send(worker, std::slice::from_ref(awaited), send_each);
    }
    let room = MOST_IN_BURST.saturating_sub(recent.len());
    if due.is_empty() || room == 0 {
        let room_at = recent.first().filter(|_| !due.is_empty()).map(|first| *first + BURST);
        return Ok(Next::at(room_at.into_iter().chain(later.first().map(|notice| notice.due)).min(), now));
    }
    if due.len() <= room {
        send(worker, &due[..1], send_each)?;
        recent.push(now);
    } else {
        send(worker, due, |agents| {
            let lines = notification::listed(agents.iter().map(|agent| format!("• {}", title(agent))));
            let text = format!("{}\nRun `holdpoint agents` to see them.", lines.join("\n"));
            channel.send_text(&format!("{} finished or need you", text::count(agents.len(), "agent")), &text)
        })?;
        recent = vec![now; MOST_IN_BURST];
    }
    worker.update_outbox(|outbox| outbox.agents.recent = recent);
    Ok(Next::Now)
}

/// Hands `post` the next notice and its time. A program gets each one, however many there are.
pub fn step_unpaced(
    worker: &Worker,
    post: impl Fn(&Agent, Timestamp) -> Result<(), ChannelError>,
) -> Result<Next, ChannelError> {
    let now = Timestamp::now();
    match unsent(worker, now).as_slice() {
        all @ [first, ..] if first.due <= now => {
            send(worker, &all[..1], |agents| agents.iter().try_for_each(|agent| post(agent, first.at)))
        }
        all => Ok(Next::at(all.first().map(|notice| notice.due), now)),
    }
}

/// Hands `deliver` the masked agents whose notices still stand, and records those notices as sent.
fn send(
    worker: &Worker,
    notices: &[Unsent],
    deliver: impl FnOnce(&[Agent]) -> Result<(), ChannelError>,
) -> Result<Next, ChannelError> {
    let is_meant =
        |agent: &&Agent| agent.notice.is_some() && notices.iter().any(|it| it.session == agent.session);
    let all = worker.audience.agents()?;
    let agents =
        all.iter().filter(is_meant).map(|agent| masked(worker, agent)).collect::<Result<Vec<_>>>()?;
    let attempt = if agents.is_empty() { Ok(()) } else { deliver(&agents) };
    worker.finish_attempt(attempt, |outbox| {
        let notified = &mut outbox.agents.notified;
        notified.retain(|_, at| *at + Duration::from_hours(24) > Timestamp::now());
        notified.extend(notices.iter().map(|notice| (notice.session.clone(), notice.at)));
    })?;
    Ok(Next::Now)
}

pub fn masked(worker: &Worker, agent: &Agent) -> Result<Agent> {
    let secrets = worker.audience.secrets(agent.machine.as_deref(), agent.project_root.as_deref());
    let masked = secrets.mask_fields(agent)?;
    Ok(Agent { session: agent.session.clone(), ..masked })
}
