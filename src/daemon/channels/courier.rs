//! Makes a channel show what the queue holds, one message at a time. Each step looks afresh, so a
//! retry never sends what has since been decided.

use std::time::Duration;

use jiff::Timestamp;

use super::notice::{self, Notice};
use super::pace::{self, Move};
use super::service::{Fault, Retry};
use super::station::{Next, Station};
use super::{Channel, loss};
use crate::model::{Delivery, Kind, Opinion, Request};
use crate::state::channels::{Duty, Outbox, Shown};
use crate::state::config::Config;
use crate::state::inbox;

/// How long after a request has closed its message is still worth correcting.
const CORRECTED_FOR: Duration = Duration::from_hours(1);

pub fn step(station: &Station, channel: &dyn Channel) -> Result<Next, Fault> {
    if loss::send_next(station, |notice| loss::tell(station, channel, notice))? {
        return Ok(Next::Now);
    }
    let (pending, outbox) = (station.daemon.queue.pending()?, station.outbox());
    let (config, has_viewer) = (station.config(), *station.daemon.viewers.borrow() > 0);
    let due = |request: &Request| {
        let is_in_view = channel.is_remote() && (request.mirrored || has_viewer);
        let waits = is_in_view || is_with_reviewer(request, &config);
        request.created_at + if waits { config.channels.delay } else { Duration::ZERO }
    };
    let courier = Courier { station, channel, outbox: &outbox, now: Timestamp::now() };
    match pace::next(&pending, &outbox, due, courier.now) {
        Move::Send(request) => courier.send(request)?,
        Move::Collapse { requests, aloud } => courier.collapse(&requests, aloud)?,
        Move::Wait(next) if !courier.revise_one()? => return Ok(next),
        Move::Wait(_) => {}
    }
    Ok(Next::Now)
}

/// Whether a model may be about to decide, so that nobody need be disturbed.
fn is_with_reviewer(request: &Request, config: &Config) -> bool {
    request.kind == Kind::Approval
        && config.reviewer.as_ref().is_some_and(|reviewer| reviewer.may_decide(&request.effects))
        && request.review_error.is_none()
        && request.review.as_ref().is_none_or(|review| review.opinion != Opinion::Unsure)
}

struct Courier<'a> {
    station: &'a Station,
    channel: &'a dyn Channel,
    outbox: &'a Outbox,
    now: Timestamp,
}

impl Courier<'_> {
    fn notice(&self, request: &Request) -> anyhow::Result<Notice> {
        let link = inbox::link(
            &self.station.daemon.paths,
            &self.station.config(),
            &format!("requests/{}", request.id),
        );
        Notice::new(request, link, &self.outbox.key)
    }

    fn send(&self, request: &Request) -> Result<(), Fault> {
        let mut post = self.outbox.posts.get(&request.id).cloned().unwrap_or_default();
        let _sending = self.station.sending();
        let attempt = self.channel.send(&self.notice(request)?, &mut post);
        self.station.record(|outbox| outbox.post(&request.id).messages = post.messages);
        self.station.settle(attempt, |outbox| outbox.post(&request.id).sent = Some(self.now))
    }

    fn collapse(&self, requests: &[&Request], aloud: bool) -> Result<(), Fault> {
        let mark = |outbox: &mut Outbox| {
            requests.iter().for_each(|request| outbox.post(&request.id).collapsed = true);
            outbox.summed_up = if aloud { Some(self.now) } else { outbox.summed_up };
        };
        if !aloud {
            self.station.record(mark);
            return Ok(());
        }
        let (title, text) = notice::summary(requests, self.channel.is_remote())?;
        self.station.settle(self.channel.say(&title, &text), mark)
    }

    /// Deals with the first post that is out of date, and says whether there was one.
    fn revise_one(&self) -> Result<bool, Fault> {
        for (id, post) in &self.outbox.posts {
            let is_recent =
                |request: &Request| request.decided_at.is_none_or(|at| at + CORRECTED_FOR > self.now);
            if let Some(request) = self.station.request(id)?.filter(is_recent) {
                let shown = Shown { outcome: notice::outcome(&request), sheet: post.sheet.clone() };
                if post.sent.is_some() && post.shown != shown {
                    match self.channel.revise(&self.notice(&request)?, post) {
                        Err(fault) if fault.retry != Retry::Never => return Err(fault),
                        // The person may have deleted the message, which is no failure.
                        Err(_) => {}
                        Ok(()) => self.station.succeeded(Duty::Sending),
                    }
                    self.station.record(|outbox| outbox.post(id).shown = shown);
                    return Ok(true);
                }
                // The terminal may yet turn out to have been first.
                if request.is_pending() || request.delivery == Some(Delivery::Sent) {
                    continue;
                }
            }
            self.station.record(|outbox| drop(outbox.posts.remove(id)));
            return Ok(true);
        }
        Ok(false)
    }
}
