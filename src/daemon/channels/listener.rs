//! Turns a person's taps and typed replies into decisions.
//!
//! It holds a connection to the service only while a request that was sent there could get a reply.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;

use super::button::{self, ButtonToken, Input};
use super::service::ChannelError;
use super::worker::{Next, Worker};
use super::{Reply, ReplyHandler, ReplySource};
use crate::state::channels::{Activity, Cursor};

/// Keeps a server that answers a long poll at once from being asked in a tight loop.
const SHORTEST_POLL: Duration = Duration::from_millis(200);
/// Telegram keeps a reply for a day, and after a quiet week numbers the next at random, so an old
/// cursor could skip it.
const CURSOR_LASTS: Duration = Duration::from_hours(24);
const GONE: &str = "That request is no longer waiting.";

pub fn step(worker: &Worker, reply_source: &dyn ReplySource) -> Result<Next, ChannelError> {
    if !worker.is_listening() {
        return Ok(Next::Never);
    }
    let started = Instant::now();
    match reply_source.listen(worker) {
        // `channel test` may take over a poll that has outlived its request.
        Err(error) if worker.is_listening() => return Err(error),
        _ => worker.sleep(SHORTEST_POLL.saturating_sub(started.elapsed())),
    }
    Ok(Next::Now)
}

impl ReplyHandler for Worker {
    fn handle(&self, reply: Reply) -> Option<String> {
        act(self, reply).err().map(|error| error.to_string())
    }

    fn is_listening(&self) -> bool {
        let is_pending =
            |id| self.request(id).is_ok_and(|found| found.is_some_and(|found| found.is_pending()));
        self.is_open() && self.outbox().posts.iter().any(|(id, post)| post.sent.is_some() && is_pending(id))
    }

    fn connected(&self) {
        self.succeeded(Activity::Listening);
    }

    fn cursor(&self) -> Option<i64> {
        self.outbox()
            .cursor
            .filter(|cursor| cursor.at + CURSOR_LASTS > Timestamp::now())
            .map(|cursor| cursor.next)
    }

    fn advance(&self, next: i64) {
        self.update_outbox(|outbox| outbox.cursor = Some(Cursor { next, at: Timestamp::now() }));
    }
}

/// An error is worded for the person who replied.
fn act(worker: &Worker, reply: Reply) -> Result<()> {
    let (request, input) = match reply {
        Reply::Tap(token) => {
            let token = ButtonToken::parse(token).context(GONE)?;
            let request = worker.request(token.request)?.context(GONE)?;
            let button = token.verify(&worker.outbox().key, &request).context(GONE)?;
            (request, Input::Press(button))
        }
        Reply::Text(message, text) => {
            drop(worker.lock_sending());
            let post = worker.outbox().posts.into_iter().find(|(_, post)| post.messages.contains(&message));
            (worker.request(&post.context(GONE)?.0)?.context(GONE)?, Input::Write(text))
        }
    };
    ensure!(worker.is_open(), "This channel has been removed.");
    if let Some(outcome) = request.view().outcome {
        anyhow::bail!("That request is already {}.", outcome.headline.to_lowercase());
    }
    let mut partial = worker.outbox().post(&request.id).sheet.clone();
    match button::apply(input, &request, &mut partial)? {
        Some(form) => {
            let decided = worker.daemon.queue.decide(&request.id, form, worker.name.to_string().into());
            decided.map_err(|refusal| anyhow!(refusal.message()))?;
        }
        None => worker.update_outbox(|outbox| outbox.post(&request.id).sheet = partial),
    }
    Ok(())
}
