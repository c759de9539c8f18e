//! Channels tell people about requests, lost work and agents wherever they are, and bring their decisions back.
//!
//! A [`Channel`] is one service: ntfy, Telegram or the desktop. It shows a [`Notification`], which is a
//! request's view with its secrets masked. One that can be answered also has a [`ReplySource`]. A webhook is
//! for programs, so it gets the queue's events instead.
//!
//! Each configured channel has a [`Worker`] with its own threads, so that a slow service delays nothing
//! else. One thread runs `sender`, which sends and updates messages when `pacing` says so. The other runs
//! `listener`, which turns replies into decisions. With nothing to do, both sleep without a timer.

mod audience;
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
mod workers;

use anyhow::{Context, Result};
use jiff::Timestamp;

use self::notification::Notification;
use self::service::ChannelError;
use self::worker::Worker;
pub use self::workers::{Workers, run_on_hub};
use crate::model::Agent;
use crate::state::channels::{Post, Settings};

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
