//! Reads a model's reply into a [`Review`], or says why it cannot be used.
//!
//! A reply can be well formed and still worthless: when a prompt exceeds its context, Ollama drops the
//! start, where the instructions are, and answers 200. The only sign is the count of prompt tokens.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::model::{Review, text};
use crate::state::reviewer::{Api, Reviewer};

const LONGEST_REASON: usize = 1000;
/// No context is this small. Such a count is a gateway's placeholder, or leaves out cached tokens.
const SMALLEST_CONTEXT: u64 = 256;

/// `prompt` is all the text that the model was sent.
pub fn parse(reviewer: &Reviewer, body: &str, prompt: &str) -> Result<Review> {
    let body: Value = serde_json::from_str(body).context("its reply is malformed")?;
    if let Some(message) = error_message(&body) {
        bail!("it reported an error ({})", text::one_line(message, 200));
    }
    let count = |field: &str| body["usage"][field].as_u64().unwrap_or(0);
    let (answer, stop_reason, prompt_tokens) = match reviewer.api {
        Api::OpenAi => {
            let choice = &body["choices"][0];
            let refused =
                choice["message"]["refusal"].as_str().filter(|why| !why.is_empty()).map(|_| "refusal");
            let stop_reason = refused.or(choice["finish_reason"].as_str());
            (choice["message"]["content"].as_str(), stop_reason, count("prompt_tokens"))
        }
        Api::Anthropic => {
            let text =
                body["content"].as_array().into_iter().flatten().find_map(|block| block["text"].as_str());
            let counts =
                ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"].map(count);
            (text, body["stop_reason"].as_str(), counts.into_iter().fold(0, u64::saturating_add))
        }
    };
    ensure!(
        !was_truncated(prompt, prompt_tokens),
        "its context is too small: it read only {prompt_tokens} tokens of the prompt, so it may have missed its \
         instructions; give it a context of 16384 tokens or more (for Ollama, set OLLAMA_CONTEXT_LENGTH)"
    );
    match stop_reason {
        Some("length" | "max_tokens") => bail!(
            "it reached its token limit before it had answered; raise `max_tokens` (now {}) or its context size",
            reviewer.max_tokens
        ),
        Some("model_context_window_exceeded") => bail!("its context filled up before it had answered"),
        Some("refusal" | "content_filter") => bail!("it refused to review this call"),
        _ => review(answer.context("its reply has no text")?).context("its reply is malformed"),
    }
}

/// The message of an error body, in any of the usual shapes.
pub fn error_message(body: &Value) -> Option<&str> {
    body["error"]["message"].as_str().or(body["error"].as_str()).filter(|message| !message.is_empty())
}

/// The reply must be the one object. Fishing it out of prose could pick up one that the agent planted.
fn review(answer: &str) -> Result<Review> {
    // Without a schema, some servers leave a model's reasoning in its answer.
    let after_reasoning = answer.trim().strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    let answer = after_reasoning.map_or(answer, |(_, rest)| rest).trim();
    let fenced = answer.strip_prefix("```").and_then(|inner| inner.strip_suffix("```"));
    let answer = fenced.map_or(answer, |inner| inner.trim_start_matches("json").trim());
    ensure!(answer.starts_with('{'), "it is not a JSON object");
    let review: Review = serde_json::from_str(answer)?;
    ensure!(!review.reason.trim().is_empty(), "it gives no reason");
    Ok(Review { reason: text::clip(&review.reason, LONGEST_REASON).into_owned(), ..review })
}

/// Whether a server that reports reading `tokens` has dropped part of the prompt.
///
/// We lack its tokenizer, so there are two signs. The count is less than any tokenizer could give. Or
/// it is what truncation leaves: the whole context or half of it, give or take a few tokens. About one
/// long prompt in a hundred has such a length by chance, which only leaves it to a person.
fn was_truncated(prompt: &str, tokens: u64) -> bool {
    let is_context_size = tokens > 1000 && tokens.saturating_add(4) % 1024 <= 8;
    tokens >= SMALLEST_CONTEXT && (tokens < fewest_tokens(prompt) || is_context_size)
}

/// Tokenizers split text into words and numbers first, and then give each at least one token.
fn fewest_tokens(text: &str) -> u64 {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn truncation_shows_as_too_few_tokens_or_as_the_size_of_a_context() {
        let prose = "Keep the notes, and never push to main. ".repeat(500);
        for (tokens, expected) in
            [(5200, false), (4000, false), (3999, true), (2050, true), (4096, true), (0, false)]
        {
            assert_eq!(was_truncated(&prose, tokens), expected, "{tokens}");
        }
        // One long word may be any number of tokens.
        let blob = "Zm9v".repeat(4000);
        assert!(was_truncated(&blob, 2050) && was_truncated(&blob, 4095) && !was_truncated(&blob, 9000));
    }
}
