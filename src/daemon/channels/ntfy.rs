//! ntfy: messages go to one topic, and their buttons post tickets to another.

use std::io::{BufRead, BufReader, Read};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::{Method, Request, request};

use super::button::Button;
use super::notice::{Notice, fit};
use super::service::{Fault, PATIENCE, Retry, Service};
use super::{Channel, Ear, Reply, WayBack};
use crate::model::{Kind, Scope, text};
use crate::state;
use crate::state::channels::{self, Post};

const MOST_BUTTONS: usize = 3;
/// Bytes for the facts and the body. The server takes 4095, but on the way to a phone the message
/// is cut where it, its title and its buttons together pass 4000.
const ROOM: usize = 2400;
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

    fn publish(&self, title: &str, mut message: Value) -> Result<(), Fault> {
        (message["topic"], message["title"]) = (json!(self.topic), json!(literal(title)));
        self.service.call(self.request(Method::POST, ""), &message.to_string(), PATIENCE).map(drop)
    }

    fn reply_url(&self) -> Option<String> {
        Some(format!("{}/{}", self.server, self.reply_topic.as_ref()?))
    }

    /// The lines of the reply topic's stream, until it breaks or its time is up.
    fn replies(&self, query: &str, time: Duration) -> Result<impl Iterator<Item = Line> + use<>, Fault> {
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
fn choices(notice: &Notice) -> Option<Vec<(String, Button)>> {
    match (notice.request.kind, notice.request.questions.as_slice()) {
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
    fn send(&self, notice: &Notice, post: &mut Post) -> Result<(), Fault> {
        let facts = fit(&notice.facts(), ROOM / 2);
        // The bar shows where the agent's text ends, so it cannot pose as ours.
        let body = format!("│ {}", notice.body().replace('\n', "\n│ "));
        let shown = fit(&body, ROOM.saturating_sub(facts.len()));
        let choices = choices(notice).filter(|_| self.reply_topic.is_some());
        let (buttons, footer) = match (choices, notice.gap(shown != body)) {
            (Some(buttons), None) => (buttons, notice.footer()),
            (None, None) => (Vec::new(), notice.elsewhere()),
            (buttons, Some(gap)) => {
                (buttons.into_iter().flatten().filter(|(_, button)| *button == Button::Deny).collect(), gap)
            }
        };
        let tap = |(label, button)| {
            json!({"action": "http", "label": label, "method": "POST", "url": self.reply_url(),
                   "body": notice.ticket(button), "clear": true})
        };
        let open =
            notice.link.iter().map(|link| json!({"action": "view", "label": "Open inbox", "url": link}));
        let message = json!({
            "message": format!("{facts}\n{shown}\n{footer}").trim_start(),
            "actions": buttons.into_iter().map(tap).chain(open).take(MOST_BUTTONS).collect::<Vec<_>>(),
            "sequence_id": notice.request.id,
            "priority": if post.collapsed { 2 } else { 4 },
        });
        self.publish(&notice.title(), message)
    }

    /// A message cannot be changed without notifying anew in some apps, so it is dismissed.
    fn revise(&self, notice: &Notice, post: &Post) -> Result<(), Fault> {
        if notice.request.is_pending() || post.shown.outcome.is_some() {
            return Ok(());
        }
        let clear = self.request(Method::PUT, &format!("{}/{}/clear", self.topic, notice.request.id));
        // An older server has no such route, and a stale button does no harm.
        self.service
            .call(clear, "", PATIENCE)
            .map(drop)
            .map_err(|fault| Fault { retry: Retry::Never, ..fault })
    }

    fn say(&self, title: &str, text: &str) -> Result<(), Fault> {
        self.publish(title, json!({"message": text}))
    }

    fn way_back(&self) -> Option<&dyn WayBack> {
        self.reply_topic.as_ref().map(|_| self as _)
    }
}

impl WayBack for Ntfy {
    /// Reading the whole cache finds a tap made while nobody listened, and old ones change nothing.
    fn listen(&self, ear: &dyn Ear) -> Result<(), Fault> {
        let started = Instant::now();
        for line in self.replies("?since=all", STREAM)? {
            match line.message {
                Some(ticket) => drop(ear.hear(Reply::Tap(&ticket))),
                None => ear.connected(),
            }
            if !ear.is_listening() {
                return Ok(());
            }
        }
        if started.elapsed() < STREAM / 2 {
            return Err(self.service.fault("hung up", "while replies were awaited"));
        }
        Ok(())
    }

    /// Posts as a button does, with no token, and waits to hear it.
    fn check(&self) -> Result<(), Fault> {
        let (mut replies, probe) = (self.replies("", PATIENCE)?, state::new_id()?);
        // The first line says that the subscription stands.
        replies.next();
        let posted = self.service.call(Request::post(self.reply_url().unwrap_or_default()), &probe, PATIENCE);
        let advice = "a button carries no token, so the server must let everyone write to `reply_topic`";
        posted.map_err(|fault| Fault { advice: Some(advice), ..fault })?;
        let heard = replies.any(|line| line.message.as_ref() == Some(&probe));
        heard
            .then_some(())
            .ok_or_else(|| self.service.fault("passes no replies on", "is a proxy buffering them?"))
    }
}
