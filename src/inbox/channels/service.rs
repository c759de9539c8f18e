//! The HTTP client that every channel uses.
//!
//! [`Service`] turns a failed call into a [`ChannelError`], which says whether to retry and never quotes a
//! token or a URL's path.

use std::fmt::{self, Display};
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;
use ureq::Body;
use ureq::http::{Response, request};

use crate::model::text;
use crate::outbound;

/// How long a service gets to answer.
pub const SERVICE_TIMEOUT: Duration = Duration::from_secs(15);
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(1);
const IF_UNREACHABLE: &str = "check that the server is running, its address in the config, and any proxy";

#[derive(Debug)]
pub struct ChannelError {
    pub why: String,
    pub advice: Option<&'static str>,
    pub retry: Retry,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Retry {
    Soon,
    After(Duration),
    /// The service rejects this message, and would reject it again.
    Never,
    /// The receiver has asked for no more messages at all.
    Stop,
    /// Telegram has given the paired group this new id.
    ChatMoved(i64),
}

impl Display for ChannelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.why)?;
        self.advice.map_or(Ok(()), |advice| write!(f, "; {advice}"))
    }
}

impl std::error::Error for ChannelError {}

impl From<anyhow::Error> for ChannelError {
    fn from(error: anyhow::Error) -> Self {
        Self { why: format!("{error:#}"), advice: None, retry: Retry::Soon }
    }
}

pub struct Service {
    agent: ureq::Agent,
    /// With its port: the only part of the URL that errors may name.
    host: String,
    secrets: Vec<String>,
    /// What the person should do about an HTTP status.
    advice: fn(u16) -> Option<&'static str>,
}

impl Service {
    pub fn new<'a>(
        url: &str,
        secrets: impl IntoIterator<Item = &'a str>,
        advice: fn(u16) -> Option<&'static str>,
    ) -> Result<Self> {
        let uri = outbound::parse(url)?;
        let port = uri.port().map(|port| format!(":{port}")).unwrap_or_default();
        let host = format!("{}{port}", uri.host().unwrap_or_default());
        let secrets = secrets.into_iter().filter(|secret| !secret.is_empty()).map(str::to_owned).collect();
        Ok(Self { agent: outbound::agent(url)?, host, secrets, advice })
    }

    /// The body of a successful response. `time` covers reading it too.
    pub fn call(&self, request: request::Builder, body: &str, time: Duration) -> Result<Body, ChannelError> {
        let request = request.body(body).map_err(|error| self.error("cannot be called", error))?;
        let response =
            self.agent.run(self.agent.configure_request(request).timeout_global(Some(time)).build());
        let response = response.map_err(|error| ChannelError {
            advice: Some(IF_UNREACHABLE),
            ..self.error("cannot be reached", error)
        })?;
        if response.status().is_success() {
            Ok(response.into_body())
        } else {
            Err(self.status_error(response))
        }
    }

    pub fn error(&self, what: &str, detail: impl Display) -> ChannelError {
        let masked =
            self.secrets.iter().fold(detail.to_string(), |text, secret| text.replace(secret, "[masked]"));
        let words = masked.split_once(" (os error ").map_or(&*masked, |(words, _)| words);
        let detail = text::one_line(words.trim_start_matches("io: "), 200);
        ChannelError { why: format!("{} {what} ({detail})", self.host), advice: None, retry: Retry::Soon }
    }

    fn status_error(&self, mut response: Response<Body>) -> ChannelError {
        let said = json(response.body_mut()).unwrap_or_default();
        let status = response.status();
        let words = said["description"].as_str().or(said["error"].as_str()).or(status.canonical_reason());
        let asked = said["parameters"]["retry_after"].as_u64().map(Duration::from_secs);
        let asked = asked.or_else(|| outbound::retry_after(response.headers()));
        let retry = match (status.as_u16(), said["parameters"]["migrate_to_chat_id"].as_i64(), asked) {
            (410, ..) => Retry::Stop,
            (_, Some(chat), _) => Retry::ChatMoved(chat),
            (.., Some(wait)) => Retry::After(wait.min(LONGEST_RETRY_AFTER)),
            (400 | 413 | 422, ..) => Retry::Never,
            _ => Retry::Soon,
        };
        let what = format!("answered {}", status.as_u16());
        let advice = (self.advice)(status.as_u16());
        ChannelError { retry, advice, ..self.error(&what, words.unwrap_or("no reason given")) }
    }
}

pub fn json(body: &mut Body) -> Result<Value> {
    Ok(serde_json::from_slice(&body.read_to_vec()?)?)
}
