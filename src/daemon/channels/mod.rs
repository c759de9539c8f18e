//! Channels tell people about requests, lost work and agents wherever they are, and bring their decisions back.
//!
//! A [`Channel`] is one service: ntfy, Telegram or the desktop. It shows a [`Notification`], which is a
//! request's view with its secrets masked. One that can be answered also has a [`ReplySource`]. A webhook is
//! for programs, so it gets the queue's events instead.
//!
//! Each configured channel has a [`Worker`] with its own threads, so that a slow service delays nothing
//! else. One thread runs `sender`, which sends and updates messages when `pacing` says so. The other runs
//! `listener`, which turns replies into decisions. With nothing to do, both sleep without a timer.

mod button;
pub mod desktop;
mod listener;
mod loss;
mod notices;
mod notification;
mod ntfy;
mod pacing;
mod sender;
mod service;
pub mod telegram;
pub mod test_message;
pub mod webhook;
mod worker;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use axum::body::Bytes;
use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use jiff::Timestamp;

pub use self::notices::has_interactive_agent;
use self::notification::Notification;
use self::service::ChannelError;
use self::worker::Worker;
use super::api::Answer;
use super::{Daemon, blocking, report};
use crate::model::{Agent, LossNotice, text};
use crate::state::channels::{self, Name, Post, Settings};
use crate::state::config::Config;

/// A way to reach a person.
trait Channel: Send + Sync {
    /// Shows a pending request. The ids of its messages go into `post`, even if a later one fails.
    fn send(&self, notification: &Notification, post: &mut Post) -> Result<(), ChannelError>;

    /// Updates the messages that `send` sent, as quietly as the service allows.
    fn update(&self, notification: &Notification, post: &Post) -> Result<(), ChannelError>;

    /// Sends a message that needs no answer.
    fn send_text(&self, title: &str, text: &str) -> Result<(), ChannelError>;

    /// Says that an agent has finished or needs a person. The agent is masked.
    fn send_notice(&self, _: &Worker, agent: &Agent) -> Result<(), ChannelError> {
        self.send_text(&notices::title(agent), &notices::details(agent, 200))
    }

    /// Shows how far one of the person's messages to an agent has got, and says whether there was any news.
    fn update_receipt(&self, _: &Worker) -> Result<bool, ChannelError> {
        Ok(false)
    }

    /// Whether the person is likely to be away from the computer that asks.
    fn is_remote(&self) -> bool {
        true
    }

    fn reply_source(&self) -> Option<&dyn ReplySource> {
        None
    }
}

/// How a person's replies come back.
trait ReplySource {
    /// Passes replies on as they come, for a minute at most.
    fn listen(&self, handler: &dyn ReplyHandler) -> Result<(), ChannelError>;

    /// Checks, without a person, that replies would get through.
    fn check(&self) -> Result<(), ChannelError>;
}

/// Receives the replies of a [`ReplySource`].
trait ReplyHandler {
    /// Acts on a reply, or says why it changed nothing.
    fn handle(&self, reply: Reply) -> Option<Ignored>;

    fn is_listening(&self) -> bool;

    /// The daemon's worker, through which agents can be reached. `channel test` has none.
    fn worker(&self) -> Option<&Worker> {
        None
    }

    /// Called whenever the service responds.
    fn connected(&self) {}

    /// The number of the next reply to ask for, with a service that numbers them.
    fn cursor(&self) -> Option<i64>;

    fn advance(&self, next: i64);
}

enum Reply<'a> {
    /// A button's token.
    Tap(&'a str),
    /// Text typed in reply to the message with this id.
    Text(i64, &'a str),
}

/// A reply that changed nothing.
struct Ignored {
    /// Worded for the person who replied.
    why: String,
    /// The request's title, if the reply really was to one of its messages.
    title: Option<String>,
}

/// Whether a reply that was sent at this second is so new that its sender still expects a response.
fn is_recent(sent_at: i64) -> bool {
    Timestamp::now().as_second().saturating_sub(sent_at) < 60
}

/// A channel that is ready for use.
enum Destination {
    Person(Box<dyn Channel>),
    /// A program wants every event at once, so none of the pacing applies.
    Program(webhook::Webhook),
}

impl Destination {
    fn open(settings: &Settings, token: Option<&str>) -> Result<Self> {
        let required_token =
            || token.with_context(|| format!("its token is missing; {}", settings.name().how_to_reset()));
        Ok(match settings {
            Settings::Ntfy(ntfy) => Self::Person(Box::new(ntfy::Ntfy::open(ntfy, token)?)),
            Settings::Telegram(chat) => {
                Self::Person(Box::new(telegram::Chat::open(chat, required_token()?)?))
            }
            Settings::Desktop(_) => Self::Person(Box::new(desktop::Desktop)),
            Settings::Webhook(hook) => Self::Program(webhook::Webhook::open(hook, required_token()?)?),
        })
    }
}

/// Refuses settings that cannot work, without contacting anyone.
pub fn validate(settings: &Settings, token: Option<&str>) -> Result<()> {
    Destination::open(settings, token).map(drop)
}

/// One worker for each configured channel.
#[derive(Default)]
pub struct Workers(Mutex<Running>);

#[derive(Default)]
struct Running {
    open: HashMap<Name, Arc<Worker>>,
    /// The latest event as of the previous refresh, after which a new channel starts.
    seq: Option<i64>,
}

/// Starts the workers before any request can come, and keeps them in step with the queue, the
/// viewers, the agents and the config.
pub fn start(daemon: Arc<Daemon>) {
    let (mut events, mut viewers) = (daemon.queue.subscribe(), daemon.viewers.subscribe());
    let mut agents = daemon.agents.subscribe();
    refresh(&daemon);
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = events.changed() => {}
                _ = viewers.changed() => {}
                _ = agents.changed() => {}
            }
            report(refresh_async(daemon.clone()).await);
        }
    });
}

/// Whether a channel has an agent's notice yet to send, or is listening for messages to agents.
pub(super) fn need_the_daemon(daemon: &Daemon) -> bool {
    let running = daemon.channels.0.lock().unwrap_or_else(PoisonError::into_inner);
    running.open.values().any(|worker| notices::need_the_daemon(worker))
}

/// Puts a notice of lost work in the outbox of every channel.
pub(super) fn announce(daemon: &Arc<Daemon>, notice: &LossNotice) -> Result<()> {
    let notice = loss::masked(notice)?;
    refresh(daemon);
    for worker in daemon.channels.0.lock().unwrap_or_else(PoisonError::into_inner).open.values() {
        worker.update_outbox(|outbox| outbox.add_loss(&notice));
    }
    Ok(())
}

pub fn routes() -> Router<Arc<Daemon>> {
    Router::new().route("/internal/channels/refresh", post(on_refresh))
}

async fn on_refresh(State(daemon): State<Arc<Daemon>>, _: Bytes) -> Answer<()> {
    Ok(Json(refresh_async(daemon).await?))
}

async fn refresh_async(daemon: Arc<Daemon>) -> Result<()> {
    blocking(move || {
        refresh(&daemon);
        Ok(())
    })
    .await
}

/// Starts and stops workers to match the config, and wakes them. Reading the config at every change
/// picks up an edit by hand without watching the file. A broken config leaves the workers as they are.
fn refresh(daemon: &Arc<Daemon>) {
    let mut running = daemon.channels.0.lock().unwrap_or_else(PoisonError::into_inner);
    let latest = *daemon.queue.subscribe().borrow();
    let seq = running.seq.replace(latest).unwrap_or(latest);
    if let Some(config) = report(Config::load(&daemon.paths)).map(Arc::new) {
        for name in Name::ALL {
            let synced = running.sync(daemon, &config, name, seq);
            report(synced.with_context(|| format!("cannot use the {name} channel")));
        }
    }
    running.open.values().for_each(|worker| worker.wake());
}

impl Running {
    fn sync(&mut self, daemon: &Arc<Daemon>, config: &Arc<Config>, name: Name, seq: i64) -> Result<()> {
        let Some(settings) = config.channels.get(name) else {
            self.open.remove(&name).inspect(|worker| worker.close());
            return Ok(());
        };
        let token = channels::token(&daemon.paths, name)?;
        let settings_digest = text::sha256(serde_json::to_vec(&(&settings, &token))?);
        if self.open.get(&name).is_some_and(|worker| worker.set_config(config, &settings_digest)) {
            return Ok(());
        }
        self.open.remove(&name).inspect(|worker| worker.close());
        let outbox = channels::Outbox::open(&daemon.paths, name, settings_digest, seq)?;
        let worker = Worker::new(name, daemon.clone(), config.clone(), outbox);
        worker.start(settings, token)?;
        self.open.insert(name, worker);
        Ok(())
    }
}
