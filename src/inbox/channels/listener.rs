//! Turns a person's taps and typed replies into decisions.
//!
//! It holds a connection to the service while a request that was sent there is pending, and for a few minutes
//! after it closes, so that a person who replies too late is told. Telegram is also listened to while any agent runs.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;

use super::button::{self, ButtonToken, Input};
use super::channel::{Ignored, Reply, ReplyHandler, ReplySource};
use super::notices;
use super::notification::Notification;
use super::service::ChannelError;
use super::worker::{Next, Worker};
use crate::model::Request;
use crate::state::channels::{Activity, Cursor};

/// Keeps a server that answers a long poll at once from being asked in a tight loop.
const SHORTEST_POLL: Duration = Duration::from_millis(200);
/// Telegram keeps a reply for a day, and after a quiet week numbers the next at random, so an old
/// cursor could skip it.
const CURSOR_LIFETIME: Duration = Duration::from_hours(24);
const UNKNOWN_REQUEST: &str = "This changed nothing: that message is not of a request that is waiting.";

pub fn step(worker: &Worker, reply_source: &dyn ReplySource) -> Result<Next, ChannelError> {
    if !worker.is_listening() {
        return Ok(Next::Never);
    }
    let started = Instant::now();
    match reply_source.listen(worker) {
        Err(error) if must_listen(worker) => return Err(error),
        // Late replies are not worth a retry, and `channel test` may have taken over the connection.
        Err(_) => worker.update_outbox(|outbox| outbox.listen_until = None),
        Ok(()) => worker.sleep(SHORTEST_POLL.saturating_sub(started.elapsed())),
    }
    // No event says that an agent has died, and its receipts must.
    if !worker.outbox().agents.receipts.is_empty() {
        worker.wake();
    }
    Ok(Next::Now)
}

fn must_listen(worker: &Worker) -> bool {
    let is_pending = |id| worker.request(id).is_ok_and(|found| found.is_some_and(|found| found.is_pending()));
    worker.outbox().posts.iter().any(|(id, post)| post.sent.is_some() && is_pending(id))
        || notices::listens_for_agents(worker)
}

impl ReplyHandler for Worker {
    fn handle(&self, reply: Reply) -> Option<Ignored> {
        let (request, input) = match identify(self, reply) {
            Ok(found) => found,
            Err(error) => return Some(Ignored { why: error.to_string(), title: None }),
        };
        let why = act(self, &request, input).err()?.to_string();
        // The refusal of an answer quotes its question.
        let secrets = self.audience.secrets_of(&request);
        let why = secrets.mask(&why);
        Some(Ignored {
            why,
            title: Notification::new(&request, &secrets, None, "").ok().map(|it| it.title()),
        })
    }

    fn is_listening(&self) -> bool {
        let expects_late_replies = self.outbox().listen_until.is_some_and(|end| end > Timestamp::now());
        self.is_open() && (expects_late_replies || must_listen(self))
    }

    fn worker(&self) -> Option<&Worker> {
        Some(self)
    }

    fn connected(&self) {
        self.succeeded(Activity::Listening);
    }

    fn cursor(&self) -> Option<i64> {
        self.outbox()
            .cursor
            .filter(|cursor| cursor.at + CURSOR_LIFETIME > Timestamp::now())
            .map(|cursor| cursor.next)
    }

    fn advance(&self, next: i64) {
        self.update_outbox(|outbox| outbox.cursor = Some(Cursor { next, at: Timestamp::now() }));
    }
}

/// The request that a reply is to, and what it says. Here and in `act`, an error is worded for whoever replied.
fn identify<'a>(worker: &Worker, reply: Reply<'a>) -> Result<(Request, Input<'a>)> {
    match reply {
        Reply::Tap(token) => {
            let token = ButtonToken::parse(token).context(UNKNOWN_REQUEST)?;
            let request = worker.request(token.request)?.context(UNKNOWN_REQUEST)?;
            let button = token.verify(&worker.outbox().key, &request).context(UNKNOWN_REQUEST)?;
            Ok((request, Input::Press(button)))
        }
        Reply::Text(message, text) => {
            drop(worker.lock_sending());
            let post = worker.outbox().posts.into_iter().find(|(_, post)| post.messages.contains(&message));
            let (id, _) = post.context(UNKNOWN_REQUEST)?;
            Ok((worker.request(&id)?.context(UNKNOWN_REQUEST)?, Input::Write(text)))
        }
    }
}

fn act(worker: &Worker, request: &Request, input: Input) -> Result<()> {
    ensure!(worker.is_open(), "This changed nothing: the channel has been removed.");
    if let Some(outcome) = request.view().outcome {
        bail!("This changed nothing: the request is already {}.", outcome.headline.to_lowercase());
    }
    let mut partial = worker.outbox().post(&request.id).answers.clone();
    match button::apply(input, request, &mut partial)? {
        Some(form) => {
            let decided = worker.audience.decide(worker.name, &request.id, form);
            decided.map_err(|refusal| anyhow!(refusal.message()))?;
        }
        None => worker.update_outbox(|outbox| outbox.post(&request.id).answers = partial),
    }
    Ok(())
}
