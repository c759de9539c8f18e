//! Keeps a channel's messages in step with the queue: sends new requests, and updates those that have changed.
//!
//! Each step sends at most one thing and reads the queue again, so a retry never sends a request that has
//! been decided meanwhile.

use std::time::Duration;

use jiff::Timestamp;

use super::channel::Channel;
use super::notification::{self, Notification};
use super::pacing::{self, Action};
use super::service::{ChannelError, Retry};
use super::worker::{Next, Worker};
use super::{loss, notices};
use crate::model::{Delivery, Dialog, Kind, Opinion, Request, State};
use crate::state::channels::{Activity, Outbox, Shown};
use crate::state::config::Config;

/// How long after a request has closed its message is still worth correcting.
const CORRECTED_FOR: Duration = Duration::from_hours(1);
/// How long after a request has closed a reply to it is still listened for.
const LATE_REPLY_WINDOW: Duration = Duration::from_mins(10);

pub fn step(worker: &Worker, channel: &dyn Channel) -> Result<Next, ChannelError> {
    if loss::send_next(worker, |notification| loss::tell(worker, channel, notification))? {
        return Ok(Next::Now);
    }
    let (pending, outbox) = (worker.audience.pending()?, worker.outbox());
    let (config, has_viewer) = (worker.config(), *worker.audience.changes().viewers.borrow() > 0);
    let due = |request: &Request| {
        let is_shown_elsewhere = channel.is_remote() && (request.asked.dialog == Dialog::Open || has_viewer);
        let waits = is_shown_elsewhere || reviewer_may_decide(request, &config);
        request.asked.created_at + if waits { config.channels.delay } else { Duration::ZERO }
    };
    let sender = Sender { worker, channel, outbox: &outbox, now: Timestamp::now() };
    match pacing::next(&pending, &outbox, due, sender.now) {
        Action::Send(request) => sender.send(request)?,
        Action::Collapse { requests, with_summary } => sender.collapse(&requests, with_summary)?,
        Action::Wait(next) if !sender.update_one()? => {
            if !channel.update_receipt(worker)? {
                return Ok(next.min(notices::step(worker, channel)?));
            }
        }
        Action::Wait(_) => {}
    }
    Ok(Next::Now)
}

/// Whether a model may be about to decide, in which case no notification is needed.
fn reviewer_may_decide(request: &Request, config: &Config) -> bool {
    request.asked.kind == Kind::Approval
        && request.asked.machine.is_none()
        && config.reviewer.as_ref().is_some_and(|reviewer| reviewer.may_decide(&request.asked.effects))
        && request.review_error.is_none()
        && request.review.as_ref().is_none_or(|review| review.opinion != Opinion::Unsure)
}

struct Sender<'a> {
    worker: &'a Worker,
    channel: &'a dyn Channel,
    outbox: &'a Outbox,
    now: Timestamp,
}

impl Sender<'_> {
    fn notification(&self, request: &Request) -> anyhow::Result<Notification> {
        let audience = &self.worker.audience;
        let link = audience.link(&self.worker.config(), &format!("requests/{}", request.id));
        Notification::new(request, &audience.secrets_of(request), link, &self.outbox.key)
    }

    fn send(&self, request: &Request) -> Result<(), ChannelError> {
        let mut post = self.outbox.posts.get(&request.id).cloned().unwrap_or_default();
        let _sending = self.worker.lock_sending();
        let attempt = self.channel.send(&self.notification(request)?, &mut post);
        self.worker.update_outbox(|outbox| {
            if self.channel.reply_source().is_some() {
                post.messages.iter().for_each(|id| outbox.agents.remember(*id, &request.asked.session));
            }
            outbox.post(&request.id).messages = post.messages;
        });
        self.worker.finish_attempt(attempt, |outbox| outbox.post(&request.id).sent = Some(self.now))
    }

    fn collapse(&self, requests: &[&Request], with_summary: bool) -> Result<(), ChannelError> {
        let mark = |outbox: &mut Outbox| {
            requests.iter().for_each(|request| outbox.post(&request.id).collapsed = true);
            outbox.last_summary = if with_summary { Some(self.now) } else { outbox.last_summary };
        };
        if !with_summary {
            self.worker.update_outbox(mark);
            return Ok(());
        }
        let (title, text) = notification::summary(&self.worker.audience, requests, self.channel.is_remote())?;
        self.worker.finish_attempt(self.channel.send_text(&title, &text), mark)
    }

    /// Updates or forgets the first post that is out of date, and says whether there was one.
    fn update_one(&self) -> Result<bool, ChannelError> {
        for (id, post) in &self.outbox.posts {
            let is_worth_updating =
                |request: &Request| request.state.closed_at().is_none_or(|at| at + CORRECTED_FOR > self.now);
            if let Some(request) = self.worker.request(id)?.filter(is_worth_updating) {
                let shown = Shown { outcome: notification::outcome(&request), answers: post.answers.clone() };
                if post.sent.is_some() && post.shown != shown {
                    match self.channel.update(&self.notification(&request)?, post) {
                        Err(error) if error.retry != Retry::Never => return Err(error),
                        // The person may have deleted the message, which is no failure.
                        Err(_) => {}
                        Ok(()) => self.worker.succeeded(Activity::Sending),
                    }
                    let listen_until = request.state.closed_at().map(|at| at + LATE_REPLY_WINDOW);
                    self.worker.update_outbox(|outbox| {
                        outbox.post(id).shown = shown;
                        outbox.listen_until = outbox.listen_until.max(listen_until);
                    });
                    return Ok(true);
                }
                // A decision that was sent to the agent can still lose to an earlier one in its terminal.
                if request.is_pending()
                    || matches!(request.state, State::Decided { delivery: Delivery::Sent, .. })
                {
                    continue;
                }
            }
            self.worker.update_outbox(|outbox| drop(outbox.posts.remove(id)));
            return Ok(true);
        }
        Ok(false)
    }
}
