//! Turns a person's replies into decisions, and listens only while one could come.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;

use super::button::{self, Gesture, Ticket};
use super::service::Fault;
use super::station::{Next, Station};
use super::{Ear, Reply, WayBack};
use crate::state::channels::{Cursor, Duty};

/// Keeps a server that answers a long poll at once from being asked in a tight loop.
const SHORTEST_POLL: Duration = Duration::from_millis(200);
/// Telegram keeps a reply for a day, and after a quiet week numbers the next at random, so an old
/// cursor could skip it.
const CURSOR_LASTS: Duration = Duration::from_hours(24);
const GONE: &str = "That request is no longer waiting.";

pub fn step(station: &Station, way_back: &dyn WayBack) -> Result<Next, Fault> {
    if !station.is_listening() {
        return Ok(Next::Never);
    }
    let started = Instant::now();
    match way_back.listen(station) {
        // `channel test` may take over a poll that has outlived its request.
        Err(fault) if station.is_listening() => return Err(fault),
        _ => station.pause(SHORTEST_POLL.saturating_sub(started.elapsed())),
    }
    Ok(Next::Now)
}

impl Ear for Station {
    fn hear(&self, reply: Reply) -> Option<String> {
        act(self, reply).err().map(|error| error.to_string())
    }

    fn is_listening(&self) -> bool {
        let is_pending =
            |id| self.request(id).is_ok_and(|found| found.is_some_and(|found| found.is_pending()));
        self.is_open() && self.outbox().posts.iter().any(|(id, post)| post.sent.is_some() && is_pending(id))
    }

    fn connected(&self) {
        self.succeeded(Duty::Listening);
    }

    fn cursor(&self) -> Option<i64> {
        self.outbox()
            .cursor
            .filter(|cursor| cursor.at + CURSOR_LASTS > Timestamp::now())
            .map(|cursor| cursor.next)
    }

    fn advance(&self, next: i64) {
        self.record(|outbox| outbox.cursor = Some(Cursor { next, at: Timestamp::now() }));
    }
}

/// An error is worded for the person who replied.
fn act(station: &Station, reply: Reply) -> Result<()> {
    let (request, gesture) = match reply {
        Reply::Tap(ticket) => {
            let ticket = Ticket::parse(ticket).context(GONE)?;
            let request = station.request(ticket.request)?.context(GONE)?;
            let button = ticket.redeem(&station.outbox().key, &request).context(GONE)?;
            (request, Gesture::Press(button))
        }
        Reply::Text(message, text) => {
            drop(station.sending());
            let post = station.outbox().posts.into_iter().find(|(_, post)| post.messages.contains(&message));
            (station.request(&post.context(GONE)?.0)?.context(GONE)?, Gesture::Write(text))
        }
    };
    ensure!(station.is_open(), "This channel has been removed.");
    ensure!(request.is_pending(), "That request is already {}.", request.standing());
    let mut sheet = station.outbox().post(&request.id).sheet.clone();
    match button::apply(gesture, &request, &mut sheet)? {
        Some(form) => {
            let decided = station.daemon.queue.decide(&request.id, form, &station.name.to_string());
            decided.map_err(|refusal| anyhow!(refusal.message()))?;
        }
        None => station.record(|outbox| outbox.post(&request.id).sheet = sheet),
    }
    Ok(())
}
