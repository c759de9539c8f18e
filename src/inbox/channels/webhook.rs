//! The webhook: posts the queue's events in order, and notices of lost work and of agents.
//!
//! It follows the Standard Webhooks specification: each post is signed, a retry keeps its id, and a
//! receiver that answers 410 gets nothing more.

use std::time::Duration;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde_json::{Value, json};
use ureq::http::Request;

use super::service::{ChannelError, Retry, SERVICE_TIMEOUT, Service};
use super::worker::{Next, Worker};
use super::{button, loss, notices, notification};
use crate::model::view::Line;
use crate::model::{Agent, Event, EventKind, LossNotice, Secrets, View, text};
use crate::state::{channels, random_bytes};

const PREFIX: &str = "whsec_";
/// How long after its request has closed an event is still delivered.
const RETRIED_FOR: Duration = Duration::from_hours(24);

pub struct Webhook {
    service: Service,
    url: String,
    key: Vec<u8>,
}

pub fn new_secret() -> Result<String> {
    Ok(format!("{PREFIX}{}", BASE64_STANDARD.encode(random_bytes(32)?)))
}

impl Webhook {
    pub(super) fn open(settings: &channels::Webhook, secret: &str) -> Result<Self> {
        let key = secret.strip_prefix(PREFIX).and_then(|key| BASE64_STANDARD.decode(key).ok());
        let key = key.filter(|key| (24..=64).contains(&key.len()));
        let key =
            key.with_context(|| format!("its secret must be `{PREFIX}` and the base64 of 24 to 64 bytes"))?;
        let service = Service::new(&settings.url, [&*settings.url], |status| match status {
            300..400 => Some("redirects are not followed, so set `url` to the final address"),
            410 => Some("the webhook is paused until a test succeeds or `url` changes"),
            _ => None,
        })?;
        Ok(Self { service, url: settings.url.clone(), key })
    }

    pub(super) fn step(&self, worker: &Worker) -> Result<Next, ChannelError> {
        let paths = &worker.audience.paths;
        if channels::is_paused(paths, worker.name) {
            skip_backlog(worker);
            return Ok(Next::Never);
        }
        let sent = self.send_due(worker);
        if sent.as_ref().is_err_and(|error| error.retry == Retry::Stop) && worker.is_open() {
            channels::pause(paths, worker.name)?;
        }
        sent
    }

    fn send_due(&self, worker: &Worker) -> Result<Next, ChannelError> {
        if loss::send_next(worker, |notice| self.deliver_loss(notice))? {
            return Ok(Next::Now);
        }
        let latest = worker.audience.latest_event();
        // A number past the latest is from a database that has been replaced, so start again.
        let sent = Some(worker.outbox().seq).filter(|sent| *sent <= latest).unwrap_or(0);
        let (event, seq) = worker.audience.event_after(sent)?;
        let Some(event) = event else {
            return notices::step_unpaced(worker, |agent, at| self.deliver_notice(agent, at));
        };
        let is_stale = event.request.state.closed_at().is_some_and(|at| at + RETRIED_FOR < Timestamp::now());
        let attempt =
            if is_stale { Ok(()) } else { self.deliver(&event, &worker.audience.secrets_of(&event.request)) };
        worker.finish_attempt(attempt, |outbox| outbox.seq = seq)?;
        Ok(Next::Now)
    }

    fn deliver(&self, Event { seq, kind, request }: &Event, secrets: &Secrets) -> Result<(), ChannelError> {
        let at = request
            .state
            .closed_at()
            .filter(|_| *kind != EventKind::Created)
            .unwrap_or(request.asked.created_at);
        let masked = notification::masked(request, secrets)?;
        let mut data = json!(masked);
        data["view"] = view_as_json(&masked.view());
        self.post(&format!("msg_{}_{seq}", request.id), kind.as_str(), at, &data)
    }

    fn deliver_notice(&self, agent: &Agent, at: Timestamp) -> Result<(), ChannelError> {
        let id = format!("msg_{:.16}_{}", text::sha256(&agent.session), at.as_microsecond());
        self.post(&id, "agent.noticed", at, &json!(agent))
    }

    /// A call that goes on in the background can lose more, and so have a second notice.
    fn deliver_loss(&self, notice: &LossNotice) -> Result<(), ChannelError> {
        let id = format!("msg_{}_{:.8}", notice.id, text::sha256(&notice.text));
        self.post(&id, "loss.noticed", notice.at, &json!(notice))
    }

    pub(super) fn post(&self, id: &str, kind: &str, at: Timestamp, data: &Value) -> Result<(), ChannelError> {
        let body = json!({"type": kind, "timestamp": at, "data": data}).to_string();
        let now = Timestamp::now().as_second();
        let request = Request::post(&self.url)
            .header("content-type", "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", now)
            .header("webhook-signature", self.signature(id, now, &body));
        self.service.call(request, &body, SERVICE_TIMEOUT).map(drop)
    }

    fn signature(&self, id: &str, timestamp: i64, body: &str) -> String {
        format!("v1,{}", BASE64_STANDARD.encode(button::hmac(&self.key, &format!("{id}.{timestamp}.{body}"))))
    }
}

/// The request in words, for a receiver that passes it on to people.
fn view_as_json(view: &View) -> Value {
    let lines = |lines: &[Line]| lines.iter().map(Line::to_string).collect::<Vec<_>>();
    json!({
        "title": view.title,
        "project": view.project,
        "agent": view.agent,
        "stakes": lines(&view.stakes),
        "advice": view.advice.as_ref().map(Line::to_string),
        "context": lines(&view.context),
        "remark": view.remark,
        "outcome": view.outcome.as_ref().map(|outcome| outcome.to_string()),
    })
}

/// What happens during a pause is not sent afterwards.
fn skip_backlog(worker: &Worker) {
    let (latest, outbox) = (worker.audience.latest_event(), worker.outbox());
    if outbox.seq != latest || !outbox.losses.is_empty() {
        worker.update_outbox(|outbox| (outbox.seq, outbox.losses) = (latest, Vec::new()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The vector is what the `standardwebhooks` library gives.
    #[test]
    fn the_signature_matches_the_test_vector() {
        let settings = channels::Webhook { url: "http://127.0.0.1/".into(), agents: None };
        let webhook = Webhook::open(&settings, "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX").unwrap();
        assert_eq!(
            webhook.signature("msg_1", 1_700_000_000, r#"{"type":"request.created"}"#),
            "v1,Lq9WbZf1LKCvPQR9FUqraqSiv7pKDOMiqq6d8kqBpn4="
        );
    }
}
