//! Reads the daemon's event streams, and passes each change on as an [`Update`].
//!
//! [`follow`] reads requests, [`follow_agents`] the agents and [`follow_losses`] the notices of lost work, each on
//! its own thread. All reconnect when the daemon restarts, and `follow` then reports whatever ended in between.

use std::collections::HashMap;
use std::convert::Infallible;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use crate::client::{Client, Failure};
use crate::model::{Agent, Lapse, LossNotice, Request, Trigger};
use crate::state::Paths;

const RETRY: Duration = Duration::from_secs(1);

pub enum Update {
    /// A new or changed request.
    Request(Box<Request>),
    /// All current notices of lost work, newest first.
    Losses(Vec<LossNotice>),
    /// All agents, with those that need a person first.
    Agents(Vec<Agent>),
    /// The daemon is connected, and every change so far has been passed on.
    Live,
    Lost(String),
}

pub fn follow(paths: &Paths, send: &dyn Fn(Update)) -> ! {
    let mut feed = Feed { send, pending: HashMap::new() };
    loop {
        let Err(error) = feed.listen(paths);
        (feed.send)(Update::Lost(match error.downcast_ref() {
            Some(Failure::Lost(_)) => "the daemon has stopped".to_owned(),
            _ => format!("{error:#}"),
        }));
        thread::sleep(RETRY);
    }
}

pub fn follow_agents(paths: &Paths, send: &dyn Fn(Update)) -> ! {
    keep_listening(paths, |client| {
        let mut lists = client.follow_agents()?;
        loop {
            lists.receive()?.map(Update::Agents).into_iter().for_each(send);
        }
    })
}

pub fn follow_losses(paths: &Paths, send: &dyn Fn(Update)) -> ! {
    keep_listening(paths, |client| {
        let mut lists = client.losses()?;
        loop {
            lists.receive()?.map(Update::Losses).into_iter().for_each(send);
        }
    })
}

/// Leaves it to `follow` to start the daemon, and to say when it is gone.
fn keep_listening(paths: &Paths, listen: impl Fn(Client) -> Result<Infallible, Failure>) -> ! {
    loop {
        _ = Client::running(paths).map(&listen);
        thread::sleep(RETRY);
    }
}

struct Feed<T> {
    send: T,
    /// The requests that were pending when last reported.
    pending: HashMap<String, Request>,
}

impl<T: Fn(Update)> Feed<T> {
    fn listen(&mut self, paths: &Paths) -> Result<Infallible> {
        let client = Client::start(paths)?;
        // The stream is opened first, so that nothing falls between it and the list.
        let mut events = client.events()?;
        self.catch_up(&client)?;
        loop {
            (self.send)(Update::Live);
            if let Some(event) = events.receive()? {
                self.report(event.request);
            }
        }
    }

    /// Goes by what is pending and not by event numbers, which mean nothing to a new database.
    fn catch_up(&mut self, client: &Client) -> Result<(), Failure> {
        let pending = client.pending()?;
        let has_ended = |known: &&Request| pending.iter().all(|request| request.id != known.id);
        let ended: Vec<Request> = self.pending.values().filter(has_ended).cloned().collect();
        for mut request in ended {
            match client.request(&request.id) {
                Ok(current) => request = current,
                Err(Failure::Refused(_)) => {
                    _ = request.apply(Trigger::Lapse(Lapse::Withdrawn), Timestamp::now())
                }
                Err(failure) => return Err(failure),
            }
            self.report(request);
        }
        pending.into_iter().for_each(|request| self.report(request));
        Ok(())
    }

    fn report(&mut self, request: Request) {
        if request.is_pending() {
            self.pending.insert(request.id.clone(), request.clone());
        } else {
            self.pending.remove(&request.id);
        }
        (self.send)(Update::Request(request.into()));
    }
}
