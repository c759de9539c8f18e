//! The ntfy channel: messages go to one topic, and their buttons post tokens to a second, which the daemon reads.
//!
//! `layout` fits a request into a message. ntfy cannot edit one, but its apps replace a message with a later one
//! of the same sequence id. That is how a set of questions moves on, and how a request shows that it has expired.

mod layout;

use std::io::{BufRead, BufReader, Read};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::{Method, Request, request};

use self::layout::{Layout, Message, literal};
use super::channel::{Channel, Ignored, Reply, ReplyHandler, ReplySource, is_recent};
use super::notification::{self, Notification};
use super::service::{ChannelError, Retry, SERVICE_TIMEOUT, Service};
use crate::model::{Decider, Delivery, State, Status};
use crate::state;
use crate::state::channels::{self, Post};

/// ntfy's priorities.
const SILENT: u8 = 2;
const NORMAL: u8 = 3;
const URGENT: u8 = 4;
/// A reply is numbered by its second and its place in that second, as ntfy's own ids have no order.
const REPLIES_PER_SECOND: i64 = 1000;
/// A stream is renewed this often, which is how a dead connection is noticed.
const STREAM: Duration = Duration::from_mins(1);
const LONGEST_STREAM: u64 = 16 << 20;

pub struct Ntfy {
    service: Service,
    server: String,
    topic: String,
    reply_topic: Option<String>,
    token: Option<String>,
}

/// A line of a topic's stream.
#[derive(Deserialize)]
struct Line {
    /// Seconds since 1970.
    time: u32,
    message: Option<String>,
}

impl Ntfy {
    pub fn open(settings: &channels::Ntfy, token: Option<&str>) -> Result<Self> {
        let channels::Ntfy { server, topic, reply_topic, .. } = settings.clone();
        let topics = || [Some(&*topic), reply_topic.as_deref()].into_iter().flatten();
        let is_name = |topic: &str| {
            (1..=64).contains(&topic.len())
                && topic.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        ensure!(topics().all(is_name), "a topic's name must be 1 to 64 letters, digits, `-` and `_`");
        ensure!(reply_topic.as_ref() != Some(&topic), "`reply_topic` must differ from `topic`");
        let service = Service::new(&server, topics().chain(token), |status| match status {
            401 | 403 => {
                Some("the server needs an access token; remove the channel, and add it with --token-stdin")
            }
            _ => None,
        })?;
        let server = server.trim_end_matches('/').to_owned();
        Ok(Self { service, server, topic, reply_topic, token: token.map(str::to_owned) })
    }

    fn request(&self, method: Method, path: &str) -> request::Builder {
        let request = Request::builder().method(method).uri(format!("{}/{path}", self.server));
        self.token
            .iter()
            .fold(request, |request, token| request.header("authorization", format!("Bearer {token}")))
    }

    fn publish(&self, title: &str, mut message: Value) -> Result<(), ChannelError> {
        (message["topic"], message["title"]) = (json!(self.topic), json!(literal(title)));
        self.service.call(self.request(Method::POST, ""), &message.to_string(), SERVICE_TIMEOUT).map(drop)
    }

    fn layout<'a>(&self, notification: &'a Notification, post: &'a Post) -> Layout<'a> {
        Layout { notification, partial: &post.answers, reply_url: self.reply_url() }
    }

    /// Publishes a request's message, which replaces any earlier one.
    fn show(&self, notification: &Notification, message: &Message, priority: u8) -> Result<(), ChannelError> {
        let Message { title, text, actions } = message;
        let id = &notification.request.id;
        self.publish(
            title,
            json!({"message": text, "actions": actions, "sequence_id": id, "priority": priority}),
        )
    }

    fn dismiss(&self, notification: &Notification) -> Result<(), ChannelError> {
        let clear = self.request(Method::PUT, &format!("{}/{}/clear", self.topic, notification.request.id));
        // An older server has no such route, and a stale button does no harm.
        let cleared = self.service.call(clear, "", SERVICE_TIMEOUT);
        cleared.map(drop).map_err(|error| ChannelError { retry: Retry::Never, ..error })
    }

    fn reply_url(&self) -> Option<String> {
        Some(format!("{}/{}", self.server, self.reply_topic.as_ref()?))
    }

    /// The lines of the reply topic's stream, until it breaks or its time is up.
    fn replies(
        &self,
        query: &str,
        time: Duration,
    ) -> Result<impl Iterator<Item = Line> + use<>, ChannelError> {
        let topic = self.reply_topic.as_ref().context("there is no `reply_topic`")?;
        let body = self.service.call(self.request(Method::GET, &format!("{topic}/json{query}")), "", time)?;
        let lines = BufReader::new(body.into_reader().take(LONGEST_STREAM)).lines().map_while(Result::ok);
        Ok(lines.filter_map(|line| serde_json::from_str(&line).ok()))
    }
}

/// Whether it ended in a way that the person would not expect from a message that just goes away.
fn is_surprising(state: &State) -> bool {
    state.status() == Status::Expired
        || matches!(state, State::Decided { delivery: Delivery::Overtaken, .. })
        || state.decided().is_some_and(|decided| decided.by == Decider::Policy)
}

impl Channel for Ntfy {
    fn send(&self, notification: &Notification, post: &mut Post) -> Result<(), ChannelError> {
        let priority = if post.collapsed { SILENT } else { URGENT };
        self.show(notification, &self.layout(notification, post).pending(), priority)
    }

    fn update(&self, notification: &Notification, post: &Post) -> Result<(), ChannelError> {
        let (request, layout) = (&notification.request, self.layout(notification, post));
        let Some((outcome, text)) = request.view().outcome.zip(notification::outcome(request)) else {
            return self.show(notification, &layout.pending(), NORMAL);
        };
        match &post.shown.outcome {
            Some(shown) if shown.starts_with(&outcome.headline) => Ok(()),
            _ if is_surprising(&request.state) => self.show(notification, &layout.closed(&text), SILENT),
            Some(_) => Ok(()),
            None => self.dismiss(notification),
        }
    }

    fn send_text(&self, title: &str, text: &str) -> Result<(), ChannelError> {
        self.publish(title, json!({"message": text}))
    }

    fn reply_source(&self) -> Option<&dyn ReplySource> {
        self.reply_topic.as_ref().map(|_| self as _)
    }
}

impl ReplySource for Ntfy {
    /// The server's cache has the taps that were made while nobody listened.
    fn listen(&self, handler: &dyn ReplyHandler) -> Result<(), ChannelError> {
        let (started, cursor) = (Instant::now(), handler.cursor());
        let since = cursor.map_or("all".to_owned(), |next| (next / REPLIES_PER_SECOND).to_string());
        let mut next = 0;
        for Line { time, message } in self.replies(&format!("?since={since}"), STREAM)? {
            let Some(token) = message else {
                handler.connected();
                if handler.is_listening() {
                    continue;
                }
                return Ok(());
            };
            next = next.max(i64::from(time) * REPLIES_PER_SECOND) + 1;
            if cursor.is_some_and(|cursor| next <= cursor) {
                continue;
            }
            handler.advance(next);
            // Anyone may be able to write to the reply topic, so only a genuine button gets a response. Without a
            // cursor, an old tap may be one that has been acted on.
            if let Some(Ignored { why, title: Some(title) }) = handler.handle(Reply::Tap(&token))
                && (cursor.is_some() || is_recent(time.into()))
            {
                let _ = self.send_text(&title, &why);
            }
            if !handler.is_listening() {
                return Ok(());
            }
        }
        if started.elapsed() < STREAM / 2 {
            return Err(self
                .service
                .error("closed the connection", "while holdpoint was waiting for replies"));
        }
        Ok(())
    }

    /// Posts as a button does, with no access token, and waits for it to come back.
    fn check(&self) -> Result<(), ChannelError> {
        let (mut replies, probe) = (self.replies("", SERVICE_TIMEOUT)?, state::new_id()?);
        // The first line says that the subscription is open.
        replies.next();
        let posted =
            self.service.call(Request::post(self.reply_url().unwrap_or_default()), &probe, SERVICE_TIMEOUT);
        let advice = "a button carries no token, so the server must let everyone write to `reply_topic`";
        posted.map_err(|error| ChannelError { advice: Some(advice), ..error })?;
        let heard = replies.any(|line| line.message.as_ref() == Some(&probe));
        heard
            .then_some(())
            .ok_or_else(|| self.service.error("does not deliver replies", "is a proxy buffering them?"))
    }
}
