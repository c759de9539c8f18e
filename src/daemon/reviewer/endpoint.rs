//! One question to a model, through either API.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::brief::INSTRUCTIONS;
use crate::daemon::outbound;
use crate::model::{Review, text, units};
use crate::state::reviewer::{Api, Reviewer};

const MOST_TOKENS: u32 = 2048;
const LARGEST_REPLY: u64 = 1 << 20;
const LONGEST_REASON: usize = 1000;

pub fn ask(reviewer: &Reviewer, key: Option<&str>, brief: &str) -> Result<Review> {
    let base = reviewer.url.trim_end_matches('/');
    let agent = outbound::agent(base)?;
    let question = json!({"role": "user", "content": brief});
    let (request, key_header, body) = match reviewer.api {
        Api::OpenAi => (
            agent.post(format!("{base}/chat/completions")),
            key.map(|key| ("authorization", format!("Bearer {key}"))),
            json!({
                "model": reviewer.model,
                "messages": [{"role": "system", "content": INSTRUCTIONS}, question],
                "max_completion_tokens": MOST_TOKENS,
                "response_format": {"type": "json_schema", "json_schema": {"name": "review", "strict": true, "schema": schema()}},
            }),
        ),
        Api::Anthropic => (
            agent
                .post(format!("{}/v1/messages", base.trim_end_matches("/v1")))
                .header("anthropic-version", "2023-06-01"),
            key.map(|key| ("x-api-key", key.to_owned())),
            json!({"model": reviewer.model, "system": INSTRUCTIONS, "messages": [question], "max_tokens": MOST_TOKENS}),
        ),
    };
    let request = key_header.into_iter().fold(request, |request, (name, value)| request.header(name, value));
    let request =
        request.content_type("application/json").config().timeout_global(Some(reviewer.timeout)).build();
    let exchange = request.send(body.to_string()).and_then(|mut response| {
        Ok((response.status(), response.body_mut().with_config().limit(LARGEST_REPLY).read_to_string()?))
    });
    let (status, body) = match exchange {
        Err(ureq::Error::Timeout(_)) => {
            bail!("it did not answer within {}", units::show_time(reviewer.timeout))
        }
        exchange => exchange.context("it cannot be reached")?,
    };
    let body =
        key.filter(|key| !key.is_empty()).map_or_else(|| body.clone(), |key| body.replace(key, "[key]"));
    ensure!(status.is_success(), "it answered {status}: {}", text::one_line(&body, 200));
    parse(reviewer.api, &body).context("its reply is malformed")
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

/// The reply must be the one object. Fishing it out of prose could pick up one that the agent planted.
fn parse(api: Api, body: &str) -> Result<Review> {
    let body: Value = serde_json::from_str(body)?;
    let reply = match api {
        Api::OpenAi => body["choices"][0]["message"]["content"].as_str(),
        Api::Anthropic => {
            body["content"].as_array().into_iter().flatten().find_map(|block| block["text"].as_str())
        }
    };
    let reply = reply.context("it has no text")?.trim();
    let fenced = reply.strip_prefix("```").and_then(|inner| inner.strip_suffix("```"));
    let reply = fenced.map_or(reply, |inner| inner.trim_start_matches("json").trim());
    ensure!(reply.starts_with('{'), "it is not a JSON object");
    let review: Review = serde_json::from_str(reply)?;
    ensure!(!review.reason.trim().is_empty(), "it gives no reason");
    Ok(Review { reason: text::clip(&review.reason, LONGEST_REASON).into_owned(), ..review })
}
