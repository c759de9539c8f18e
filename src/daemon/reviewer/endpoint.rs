//! Asks a model for one review, through the OpenAI or the Anthropic API.
//!
//! Within the configured timeout it retries a service that is busy, and sends the request again
//! without a field that the service does not support. `reply` reads what comes back.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::StatusCode;

use super::prompt::INSTRUCTIONS;
use super::reply;
use crate::model::{Review, text, units};
use crate::outbound;
use crate::state::reviewer::{Api, Reviewer};

const LARGEST_REPLY: u64 = 1 << 20;

struct Response {
    status: StatusCode,
    retry_after: Option<Duration>,
    /// With the API key masked.
    body: String,
}

/// In errors, "it" is the reviewer. Retries end once `is_wanted` returns false.
pub fn ask(
    reviewer: &Reviewer,
    key: Option<&str>,
    prompt: &str,
    is_wanted: impl Fn() -> bool,
) -> Result<Review> {
    let (agent, started) = (outbound::agent(&reviewer.url)?, Instant::now());
    let time_left = || reviewer.timeout.saturating_sub(started.elapsed());
    let (mut body, mut retries) = (request_body(reviewer, prompt), 0);
    loop {
        let response = post(&agent, reviewer, key, &body, time_left())?;
        if response.status.is_success() {
            return reply::parse(reviewer, &response.body, &format!("{INSTRUCTIONS}\n{prompt}"));
        }
        if response.is_busy() {
            let wait = outbound::backoff(retries).max(response.retry_after.unwrap_or_default());
            let timeout = units::show_time(reviewer.timeout);
            ensure!(wait < time_left(), "{}; no time for another try within {timeout}", response.error());
            thread::sleep(wait);
            ensure!(is_wanted(), response.error());
            retries += 1;
        } else if !drop_unsupported_field(&mut body, &response.body) {
            bail!(response.error());
        }
    }
}

fn request_body(reviewer: &Reviewer, prompt: &str) -> Value {
    let question = json!({"role": "user", "content": prompt});
    match reviewer.api {
        Api::OpenAi => json!({
            "model": reviewer.model,
            "messages": [{"role": "system", "content": INSTRUCTIONS}, question],
            "max_completion_tokens": reviewer.max_tokens,
            "response_format": {"type": "json_schema", "json_schema": {"name": "review", "strict": true, "schema": schema()}},
        }),
        Api::Anthropic => json!({
            "model": reviewer.model,
            "system": INSTRUCTIONS,
            "messages": [question],
            "max_tokens": reviewer.max_tokens,
        }),
    }
}

fn schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "decision": {"type": "string", "enum": ["approve", "deny", "unsure"]},
            "risk": {"type": "string", "enum": ["low", "medium", "high"]},
            "drifted": {"type": "boolean"},
            "reason": {"type": "string"},
        },
        "required": ["decision", "risk", "drifted", "reason"],
        "additionalProperties": false,
    })
}

/// Many OpenAI-compatible services lack the two newest fields, and name the one that they refuse.
/// The instructions describe the reply too, so the schema is optional. Returns whether `body` changed.
fn drop_unsupported_field(body: &mut Value, error: &str) -> bool {
    let (Some(fields), error) = (body.as_object_mut(), error.to_lowercase()) else { return false };
    let names_schema = ["response_format", "response format", "schema", "structured"]
        .iter()
        .any(|name| error.contains(name));
    if names_schema && fields.remove("response_format").is_some() {
        return true;
    }
    let limit = error.contains("max_completion_tokens").then(|| fields.remove("max_completion_tokens"));
    limit.flatten().map(|limit| fields.insert("max_tokens".to_owned(), limit)).is_some()
}

fn post(
    agent: &Agent,
    reviewer: &Reviewer,
    key: Option<&str>,
    body: &Value,
    time: Duration,
) -> Result<Response> {
    let base = reviewer.url.trim_end_matches('/');
    let (request, key_header) = match reviewer.api {
        Api::OpenAi => (
            agent.post(format!("{base}/chat/completions")),
            key.map(|key| ("authorization", format!("Bearer {key}"))),
        ),
        Api::Anthropic => (
            agent
                .post(format!("{}/v1/messages", base.trim_end_matches("/v1")))
                .header("anthropic-version", "2023-06-01"),
            key.map(|key| ("x-api-key", key.to_owned())),
        ),
    };
    let request = key_header.into_iter().fold(request, |request, (name, value)| request.header(name, value));
    let request = request.content_type("application/json").config().timeout_global(Some(time)).build();
    let response = request.send(body.to_string()).and_then(|mut response| {
        let body = response.body_mut().with_config().limit(LARGEST_REPLY).read_to_string()?;
        let body =
            key.into_iter().filter(|key| !key.is_empty()).fold(body, |body, key| body.replace(key, "[key]"));
        Ok(Response {
            status: response.status(),
            retry_after: outbound::retry_after(response.headers()),
            body,
        })
    });
    match response {
        Err(ureq::Error::Timeout(_)) => {
            bail!("it did not answer within {}", units::show_time(reviewer.timeout))
        }
        Err(ureq::Error::BodyExceedsLimit(limit)) => {
            bail!("its reply is larger than {}", units::show_size(limit))
        }
        response => response.context("it cannot be reached"),
    }
}

impl Response {
    /// 529 is Anthropic's "overloaded". OpenAI also answers 429 when an account has run out of credit.
    fn is_busy(&self) -> bool {
        matches!(self.status.as_u16(), 429 | 503 | 529) && !self.body.contains("insufficient_quota")
    }

    fn error(&self) -> String {
        let json = serde_json::from_str(&self.body).unwrap_or_default();
        let message = reply::error_message(&json).or(Some(self.body.trim()).filter(|body| !body.is_empty()));
        let message = message.or(self.status.canonical_reason()).unwrap_or("no reason given");
        let advice = match self.status.as_u16() {
            300..=399 => "; redirects are not followed, so set `url` to the final address",
            401 | 403 => "; check the key in `key_file`",
            404 => "; check `api`, `url` and `model`",
            _ => "",
        };
        format!("it answered {} ({}){advice}", self.status.as_u16(), text::one_line(message, 200))
    }
}
