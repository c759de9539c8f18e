//! Tells people of requests and of lost work wherever they are, and brings their decisions back.
//!
//! Each channel that is set up has a [`Station`] with threads of its own, so that a slow service
//! delays nothing else. Its courier makes the service show what the queue holds, and its listener
//! turns replies into decisions. With nothing to do, both sleep without a timer.

mod button;
mod courier;
pub mod desktop;
mod listener;
mod loss;
mod notice;
mod ntfy;
mod pace;
mod service;
mod station;
pub mod telegram;
pub mod trial;
pub mod webhook;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use axum::body::Bytes;
use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};

use self::notice::Notice;
use self::service::Fault;
use self::station::Station;
use super::api::Answer;
use super::{Daemon, report};
use crate::model::{LossNotice, text};
use crate::state::channels::{self, Name, Post, Settings};
use crate::state::config::Config;

/// A way to reach a person.
trait Channel: Send + Sync {
    /// Shows a pending request. The ids of its messages go into `post`, even if a later one fails.
    fn send(&self, notice: &Notice, post: &mut Post) -> Result<(), Fault>;

    /// Brings what was sent up to date, without a sound.
    fn revise(&self, notice: &Notice, post: &Post) -> Result<(), Fault>;

    /// Sends a message that needs no answer.
    fn say(&self, title: &str, text: &str) -> Result<(), Fault>;

    /// Whether the person is likely to be away from the computer that asks.
    fn is_remote(&self) -> bool {
        true
    }

    fn way_back(&self) -> Option<&dyn WayBack> {
        None
    }
}

/// How a person's replies come back.
trait WayBack {
    /// Passes replies on as they come, for a minute at most.
    fn listen(&self, ear: &dyn Ear) -> Result<(), Fault>;

    /// Checks, without a person, that replies would get through.
    fn check(&self) -> Result<(), Fault>;
}

/// Whoever is waiting for replies.
trait Ear {
    /// Acts on a reply, and returns what to tell the person if the message itself will not.
    fn hear(&self, reply: Reply) -> Option<String>;

    fn is_listening(&self) -> bool;

    /// Called whenever the service proves to be there.
    fn connected(&self) {}

    /// Where to go on from, with a service that numbers its replies.
    fn cursor(&self) -> Option<i64>;

    fn advance(&self, next: i64);
}

enum Reply<'a> {
    /// A button's ticket.
    Tap(&'a str),
    /// Words in reply to the message with this id.
    Text(i64, &'a str),
}

/// A channel that is ready for use.
enum Outlet {
    Person(Box<dyn Channel>),
    /// A program wants every event at once, so none of the pacing applies.
    Program(webhook::Webhook),
}

impl Outlet {
    fn open(settings: &Settings, token: Option<&str>) -> Result<Self> {
        let needed =
            || token.with_context(|| format!("its token is missing; {}", settings.name().start_over()));
        Ok(match settings {
            Settings::Ntfy(ntfy) => Self::Person(Box::new(ntfy::Ntfy::open(ntfy, token)?)),
            Settings::Telegram(chat) => Self::Person(Box::new(telegram::Chat::open(chat, needed()?)?)),
            Settings::Desktop(_) => Self::Person(Box::new(desktop::Desktop)),
            Settings::Webhook(hook) => Self::Program(webhook::Webhook::open(hook, needed()?)?),
        })
    }
}

/// Refuses a set-up that cannot work, without contacting anyone.
pub fn validate(settings: &Settings, token: Option<&str>) -> Result<()> {
    Outlet::open(settings, token).map(drop)
}

/// The daemon's stations.
#[derive(Default)]
pub struct Stations(Mutex<Roster>);

#[derive(Default)]
struct Roster {
    open: HashMap<Name, Arc<Station>>,
    /// The latest event as of the previous refresh, after which a new channel starts.
    seq: Option<i64>,
}

/// Opens the stations before any request can come, and keeps them in step with the queue, the
/// viewers and the config.
pub fn start(daemon: Arc<Daemon>) {
    let (mut events, mut viewers) = (daemon.queue.subscribe(), daemon.viewers.subscribe());
    refresh(&daemon);
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = events.changed() => {}
                _ = viewers.changed() => {}
            }
            refresh(&daemon);
        }
    });
}

/// Puts a notice of lost work in the outbox of every channel.
pub(super) fn announce(daemon: &Arc<Daemon>, notice: &LossNotice) -> Result<()> {
    let notice = loss::masked(notice)?;
    refresh(daemon);
    for station in daemon.stations.0.lock().unwrap_or_else(PoisonError::into_inner).open.values() {
        station.record(|outbox| outbox.add_loss(&notice));
    }
    Ok(())
}

pub fn routes() -> Router<Arc<Daemon>> {
    Router::new().route("/internal/channels/refresh", post(on_refresh))
}

async fn on_refresh(State(daemon): State<Arc<Daemon>>, _: Bytes) -> Answer<()> {
    refresh(&daemon);
    Ok(Json(()))
}

/// Opens and closes stations as the config now says, and wakes them. Reading it at every change
/// picks up an edit by hand without watching the file. A broken one leaves the stations as they are.
fn refresh(daemon: &Arc<Daemon>) {
    let mut roster = daemon.stations.0.lock().unwrap_or_else(PoisonError::into_inner);
    let latest = *daemon.queue.subscribe().borrow();
    let seq = roster.seq.replace(latest).unwrap_or(latest);
    if let Some(config) = report(Config::load(&daemon.paths)).map(Arc::new) {
        for name in Name::ALL {
            let staffed = roster.staff(daemon, &config, name, seq);
            report(staffed.with_context(|| format!("cannot use the {name} channel")));
        }
    }
    roster.open.values().for_each(|station| station.ring());
}

impl Roster {
    fn staff(&mut self, daemon: &Arc<Daemon>, config: &Arc<Config>, name: Name, seq: i64) -> Result<()> {
        let Some(settings) = config.channels.get(name) else {
            self.open.remove(&name).inspect(|station| station.close());
            return Ok(());
        };
        let token = channels::token(&daemon.paths, name)?;
        let setup = text::sha256(serde_json::to_vec(&(&settings, &token))?);
        if self.open.get(&name).is_some_and(|station| station.adopt(config, &setup)) {
            return Ok(());
        }
        self.open.remove(&name).inspect(|station| station.close());
        let outbox = channels::Outbox::open(&daemon.paths, name, setup, seq)?;
        let station = Station::new(name, daemon.clone(), config.clone(), outbox);
        station.start(settings, token)?;
        self.open.insert(name, station);
        Ok(())
    }
}
