//! What a service implements to show requests to a person, and to bring their replies back.

use anyhow::Result;
use jiff::Timestamp;

use super::agent_text;
use super::notification::Notification;
use super::service::ChannelError;
use super::worker::Worker;
use crate::model::Agent;
use crate::state::channels::Post;

/// A way to reach a person.
pub trait Channel: Send + Sync {
    /// Shows a pending request. The ids of its messages go into `post`, even if a later one fails.
    fn send(&self, notification: &Notification, post: &mut Post) -> Result<(), ChannelError>;

    /// Updates the messages that `send` sent, as quietly as the service allows.
    fn update(&self, notification: &Notification, post: &Post) -> Result<(), ChannelError>;

    /// Sends a message that needs no answer.
    fn send_text(&self, title: &str, text: &str) -> Result<(), ChannelError>;

    /// Says that an agent has finished or needs a person. The agent is masked.
    fn send_notice(&self, _: &Worker, agent: &Agent) -> Result<(), ChannelError> {
        self.send_text(&agent_text::title(agent), &agent_text::details(agent, 200))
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
pub trait ReplySource {
    /// Passes replies on as they come, for a minute at most.
    fn listen(&self, handler: &dyn ReplyHandler) -> Result<(), ChannelError>;

    /// Checks, without a person, that replies would get through.
    fn check(&self) -> Result<(), ChannelError>;
}

/// Receives the replies of a [`ReplySource`].
pub trait ReplyHandler {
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

pub enum Reply<'a> {
    /// A button's token.
    Tap(&'a str),
    /// Text typed in reply to the message with this id.
    Text(i64, &'a str),
}

/// A reply that changed nothing.
pub struct Ignored {
    /// Worded for the person who replied.
    pub why: String,
    /// The request's title, if the reply really was to one of its messages.
    pub title: Option<String>,
}

/// Whether a reply that was sent at this second is so new that its sender still expects a response.
pub fn is_recent(sent_at: i64) -> bool {
    Timestamp::now().as_second().saturating_sub(sent_at) < 60
}
