//! Calls to the Bot API, and pairing a bot with a person.
//!
//! Anyone can write to a bot. To pair, `channel add` shows a random code, and whoever sends it becomes the one
//! user who may decide.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use ureq::http::Request;

use crate::inbox::channels::service::{self, ChannelError, SERVICE_TIMEOUT, Service};
use crate::state::channels::Telegram;

/// How long the server holds a poll while there is no update.
pub const POLL: Duration = Duration::from_secs(25);
pub const BOT_IN_USE: &str = "a bot serves one program, so make a new one for holdpoint on this computer";

pub struct Bot {
    service: Service,
    server: String,
    token: String,
}

impl Bot {
    pub fn new(server: &str, token: &str) -> Result<Self> {
        let is_token = token.split_once(':').is_some_and(|(id, secret)| {
            id.parse::<u64>().is_ok() && secret.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        });
        ensure!(is_token, "that is not a bot token; @BotFather gives one that looks like 123456:ABC-def");
        // The half after the colon, so that it is masked however the colon is spelled.
        let service = Service::new(server, token.split(':').skip(1), |status| match status {
            401 | 404 => Some("the token is wrong or revoked, and @BotFather has the right one"),
            403 => Some("unblock the bot in its chat"),
            409 => Some(BOT_IN_USE),
            _ => None,
        })?;
        Ok(Self { service, server: server.trim_end_matches('/').to_owned(), token: token.to_owned() })
    }

    pub(super) fn call(&self, method: &str, fields: &Value) -> Result<Value, ChannelError> {
        let time = SERVICE_TIMEOUT + Duration::from_secs(fields["timeout"].as_u64().unwrap_or(0));
        let request = Request::post(format!("{}/bot{}/{method}", self.server, self.token));
        let request = request.header("content-type", "application/json");
        let reply = service::json(&mut self.service.call(request, &fields.to_string(), time)?);
        Ok(reply.map_err(|error| self.service.error("did not give a Telegram Bot API response", error))?["result"]
            .take())
    }

    /// Each update comes with the offset that confirms it.
    pub(super) fn updates(
        &self,
        offset: Option<i64>,
        wait: Duration,
    ) -> Result<Vec<(i64, Value)>, ChannelError> {
        let fields = json!({
            "offset": offset.unwrap_or(0),
            "timeout": wait.as_secs(),
            "allowed_updates": ["message", "callback_query"],
        });
        let updates = self.call("getUpdates", &fields)?;
        let numbered = |update: &Value| Some((update["update_id"].as_i64()?.checked_add(1)?, update.clone()));
        Ok(updates.as_array().into_iter().flatten().filter_map(numbered).collect())
    }

    pub fn username(&self) -> Result<String> {
        Ok(self.call("getMe", &json!({}))?["username"].as_str().context("the bot has no name")?.to_owned())
    }

    /// Waits for someone to send the bot `code`, and returns the settings that pair it with them, and their name.
    pub fn pair(&self, code: &str, timeout: Duration) -> Result<(Telegram, String)> {
        let (started, mut offset) = (Instant::now(), None);
        while started.elapsed() < timeout {
            for (next, update) in self.updates(offset, POLL)? {
                offset = Some(next);
                let message = &update["message"];
                let last_word = message["text"].as_str().and_then(|text| text.split_whitespace().last());
                if last_word.is_some_and(|word| word.eq_ignore_ascii_case(code))
                    && let Some((user, chat)) =
                        message["from"]["id"].as_i64().zip(message["chat"]["id"].as_i64())
                {
                    // Confirmed, so that the daemon does not take the code for a reply.
                    self.updates(offset, Duration::ZERO)?;
                    let name = message["from"]["first_name"].as_str().unwrap_or("you").to_owned();
                    let greeting = "Paired. Requests that wait for you will come here.";
                    self.call("sendMessage", &json!({"chat_id": chat, "text": greeting}))?;
                    return Ok((Telegram { server: self.server.clone(), user, chat, agents: None }, name));
                }
            }
        }
        bail!("the code did not reach the bot in time; run this again for a new one")
    }
}
