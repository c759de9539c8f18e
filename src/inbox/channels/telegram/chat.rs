//! The one chat that a bot writes to, and the one person whom it listens to there.

use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use super::bot::Bot;
use crate::inbox::channels::service::{ChannelError, Retry};
use crate::state::channels::Telegram;

const LONGEST_RESPONSE_WAIT: Duration = Duration::from_secs(5);

pub struct Chat {
    pub(super) bot: Bot,
    user: i64,
    pub id: i64,
}

impl Chat {
    pub fn open(settings: &Telegram, token: &str) -> Result<Self> {
        Ok(Self { bot: Bot::new(&settings.server, token)?, user: settings.user, id: settings.chat })
    }

    /// Sends or edits a message, and returns its id.
    pub fn write(&self, method: &str, html: &str, mut fields: Value) -> Result<i64, ChannelError> {
        (fields["chat_id"], fields["text"], fields["parse_mode"]) =
            (json!(self.id), json!(html), json!("HTML"));
        fields["link_preview_options"] = json!({"is_disabled": true});
        let id = self.bot.call(method, &fields)?["message_id"].as_i64();
        Ok(id.ok_or_else(|| anyhow!("the reply to {method} names no message"))?)
    }

    /// Anyone can write to a bot.
    pub(super) fn is_paired(&self, author: &Value, message: &Value) -> bool {
        author["id"] == self.user && message["chat"]["id"] == self.id
    }

    /// Sends a message that a person is waiting for, and waits out a short rate limit once.
    pub fn respond(&self, html: &str, fields: &Value) -> Result<i64, ChannelError> {
        match self.write("sendMessage", html, fields.clone()) {
            Err(ChannelError { retry: Retry::After(wait), .. }) if wait <= LONGEST_RESPONSE_WAIT => {
                thread::sleep(wait);
                self.write("sendMessage", html, fields.clone())
            }
            sent => sent,
        }
    }
}
