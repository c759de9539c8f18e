//! ntfy: messages go to one topic, and their buttons post tokens to another.

use std::io::{BufRead, BufReader, Read};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::{Method, Request, request};

use super::button::Button;
use super::notification::{Notification, fit};
use super::service::{ChannelError, Retry, SERVICE_TIMEOUT, Service};
use super::{Channel, Reply, ReplyHandler, ReplySource};
use crate::model::{Kind, Scope, text};
use crate::state;
use crate::state::channels::{self, Post};

const MOST_BUTTONS: usize = 3;
/// Bytes for the facts and the body. The server takes 4095, but on the way to a phone the message
/// is cut where it, its title and its buttons together pass 4000.
const MOST_BYTES: usize = 2400;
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
    message: Option<String>,
}

impl Ntfy {
    pub fn open(settings: &channels::Ntfy, token: Option<&str>) -> Result<Self> {
        let channels::Ntfy { server, topic, reply_topic } = settings.clone();
        let topics = || [Some(&*topic), reply_topic.as_deref()].into_iter().flatten();
        let is_name = |topic: &str| {
            (1..=64).contains(&topic.len())
                && topic.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        ensure!(topics().all(is_name), "a topic's name must be 1 to 64 letters, digits, `-` and `_`");
        ensure!(reply_topic.as_ref() != Some(&topic), "`reply_topic` must differ from `topic`");
        let service = Service::new(&server, topics().chain(token), |status| match status {
            401 | 403 => {
                Some("it wants an access token, so remove the channel and add it with --token-stdin")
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

/// The server decodes `=?UTF-8?B?…?=` in a title or a label, which would let an agent's text turn
/// into other text, or into other buttons.
fn literal(text: &str) -> String {
    text.replace("=?", "= ?")
}

/// The buttons that can decide the request, or `None` if it takes more than a message can offer.
fn choices(notification: &Notification) -> Option<Vec<(String, Button)>> {
    match (notification.request.asked.kind, notification.request.asked.questions.as_slice()) {
        (Kind::Approval | Kind::Plan, _) => {
            Some(vec![("Allow".into(), Button::Allow(Scope::Once)), ("Deny".into(), Button::Deny)])
        }
        (Kind::Question, [only])
            if !only.multi_select && (1..=MOST_BUTTONS).contains(&only.options.len()) =>
        {
            let labels = only.options.iter().map(|option| literal(&text::one_line(&option.label, 30)));
            // The server refuses the whole message for one blank label.
            labels
                .enumerate()
                .map(|(at, label)| (!label.is_empty()).then_some((label, Button::Pick(0, at))))
                .collect()
        }
        (Kind::Question, _) => None,
    }
}

impl Channel for Ntfy {
    fn send(&self, notification: &Notification, post: &mut Post) -> Result<(), ChannelError> {
        let facts = fit(&notification.facts(), MOST_BYTES / 2);
        // The bar shows where the agent's text ends, so it cannot pose as ours.
        let body = format!("│ {}", notification.body().replace('\n', "\n│ "));
        let shown = fit(&body, MOST_BYTES.saturating_sub(facts.len()));
        let choices = choices(notification).filter(|_| self.reply_topic.is_some());
        let (buttons, footer) = match (choices, notification.gap(shown != body)) {
            (Some(buttons), None) => (buttons, notification.footer()),
            (None, None) => (Vec::new(), notification.elsewhere()),
            (buttons, Some(gap)) => {
                (buttons.into_iter().flatten().filter(|(_, button)| *button == Button::Deny).collect(), gap)
            }
        };
        let tap = |(label, button)| {
            json!({"action": "http", "label": label, "method": "POST", "url": self.reply_url(),
                   "body": notification.token(button), "clear": true})
        };
        let open = notification
            .link
            .iter()
            .map(|link| json!({"action": "view", "label": "Open inbox", "url": link}));
        let message = json!({
            "message": format!("{facts}\n{shown}\n{footer}").trim_start(),
            "actions": buttons.into_iter().map(tap).chain(open).take(MOST_BUTTONS).collect::<Vec<_>>(),
            "sequence_id": notification.request.id,
            "priority": if post.collapsed { 2 } else { 4 },
        });
        self.publish(&notification.title(), message)
    }

    /// A message cannot be changed without notifying anew in some apps, so it is dismissed.
    fn update(&self, notification: &Notification, post: &Post) -> Result<(), ChannelError> {
        if notification.request.is_pending() || post.shown.outcome.is_some() {
            return Ok(());
        }
        let clear = self.request(Method::PUT, &format!("{}/{}/clear", self.topic, notification.request.id));
        // An older server has no such route, and a stale button does no harm.
        self.service
            .call(clear, "", SERVICE_TIMEOUT)
            .map(drop)
            .map_err(|error| ChannelError { retry: Retry::Never, ..error })
    }

    fn send_text(&self, title: &str, text: &str) -> Result<(), ChannelError> {
        self.publish(title, json!({"message": text}))
    }

    fn reply_source(&self) -> Option<&dyn ReplySource> {
        self.reply_topic.as_ref().map(|_| self as _)
    }
}

impl ReplySource for Ntfy {
    /// Reading the whole cache finds a tap made while nobody listened, and old ones change nothing.
    fn listen(&self, handler: &dyn ReplyHandler) -> Result<(), ChannelError> {
        let started = Instant::now();
        for line in self.replies("?since=all", STREAM)? {
            match line.message {
                Some(token) => drop(handler.handle(Reply::Tap(&token))),
                None => handler.connected(),
            }
            if !handler.is_listening() {
                return Ok(());
            }
        }
        if started.elapsed() < STREAM / 2 {
            return Err(self.service.error("hung up", "while replies were awaited"));
        }
        Ok(())
    }

    /// Posts as a button does, with no token, and waits for it to come back.
    fn check(&self) -> Result<(), ChannelError> {
        let (mut replies, probe) = (self.replies("", SERVICE_TIMEOUT)?, state::new_id()?);
        // The first line says that the subscription stands.
        replies.next();
        let posted =
            self.service.call(Request::post(self.reply_url().unwrap_or_default()), &probe, SERVICE_TIMEOUT);
        let advice = "a button carries no token, so the server must let everyone write to `reply_topic`";
        posted.map_err(|error| ChannelError { advice: Some(advice), ..error })?;
        let heard = replies.any(|line| line.message.as_ref() == Some(&probe));
        heard
            .then_some(())
            .ok_or_else(|| self.service.error("passes no replies on", "is a proxy buffering them?"))
    }
}
