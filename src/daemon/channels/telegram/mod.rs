//! The Telegram channel: a bot that takes decisions from one person in one chat.
//!
//! `layout` turns a request into messages, and `bot` calls the Bot API. Taps and typed replies come back by long
//! polling, so no port is opened.

mod bot;
mod layout;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

pub use self::bot::Bot;
use super::notification::{Notification, escape};
use super::service::{ChannelError, Retry};
use super::{Channel, Reply, ReplyHandler, ReplySource, is_recent};
use crate::model::text;
use crate::state::channels::{Post, Telegram};

const HOW_TO_REPLY: &str = "To answer in words, reply to the request's own message.";

pub(super) struct Chat {
    bot: Bot,
    user: i64,
    chat: i64,
}

impl Chat {
    pub fn open(settings: &Telegram, token: &str) -> Result<Self> {
        Ok(Self { bot: Bot::new(&settings.server, token)?, user: settings.user, chat: settings.chat })
    }

    /// Sends or edits a message, and returns its id.
    fn write(&self, method: &str, html: &str, mut fields: Value) -> Result<i64, ChannelError> {
        (fields["chat_id"], fields["text"], fields["parse_mode"]) =
            (json!(self.chat), json!(html), json!("HTML"));
        fields["link_preview_options"] = json!({"is_disabled": true});
        let id = self.bot.call(method, &fields)?["message_id"].as_i64();
        Ok(id.ok_or_else(|| anyhow!("the reply to {method} names no message"))?)
    }

    /// Anyone can write to a bot.
    fn is_paired(&self, author: &Value, message: &Value) -> bool {
        author["id"] == self.user && message["chat"]["id"] == self.chat
    }

    /// Passes one update on. A response to the person that fails is not retried.
    fn receive(&self, update: &Value, handler: &dyn ReplyHandler) {
        let (tap, message) = (&update["callback_query"], &update["message"]);
        if let Some(token) = tap["data"].as_str() {
            let response = match self.is_paired(&tap["from"], &tap["message"]) {
                true => handler.handle(Reply::Tap(token)).map(|ignored| ignored.why).unwrap_or_default(),
                false => "Only the person who paired this bot can decide.".to_owned(),
            };
            let answer = json!({"callback_query_id": tap["id"], "text": text::clip(&response, 200)});
            let _ = self.bot.call("answerCallbackQuery", &answer);
        } else if let Some(words) = message["text"].as_str()
            && self.is_paired(&message["from"], message)
        {
            let response = match message["reply_to_message"]["message_id"].as_i64() {
                Some(id) => handler.handle(Reply::Text(id, words)).map(|ignored| ignored.why),
                None => Some(HOW_TO_REPLY.to_owned()),
            };
            // A response to what was written long ago, while nobody listened, would only confuse.
            if let Some(response) = response.filter(|_| message["date"].as_i64().is_some_and(is_recent)) {
                let _ = self.write("sendMessage", &escape(&response), json!({"disable_notification": true}));
            }
        }
    }
}

impl Channel for Chat {
    fn send(&self, notification: &Notification, post: &mut Post) -> Result<(), ChannelError> {
        for page in layout::pages(notification, &post.answers).iter().skip(post.messages.len()) {
            let silent = post.collapsed || !post.messages.is_empty();
            let fields = json!({"reply_markup": page.markup(notification), "disable_notification": silent});
            post.messages.push(self.write("sendMessage", &page.html, fields)?);
        }
        Ok(())
    }

    fn update(&self, notification: &Notification, post: &Post) -> Result<(), ChannelError> {
        if let Some((page, id)) = layout::pages(notification, &post.answers).last().zip(post.messages.last())
        {
            self.write(
                "editMessageText",
                &page.html,
                json!({"message_id": id, "reply_markup": page.markup(notification)}),
            )?;
        }
        Ok(())
    }

    fn send_text(&self, title: &str, text: &str) -> Result<(), ChannelError> {
        self.write("sendMessage", &format!("<b>{}</b>\n{}", escape(title), layout::code(text)), json!({}))
            .map(drop)
    }

    fn reply_source(&self) -> Option<&dyn ReplySource> {
        Some(self)
    }
}

impl ReplySource for Chat {
    fn listen(&self, handler: &dyn ReplyHandler) -> Result<(), ChannelError> {
        let updates = self.bot.updates(handler.cursor(), bot::POLL)?;
        handler.connected();
        for (next, update) in updates {
            // First the cursor: read again after a crash, a typed reply would answer the next question too.
            handler.advance(next);
            let message = &update["message"];
            if let Some(chat) = message["migrate_to_chat_id"].as_i64()
                && message["chat"]["id"] == self.chat
            {
                let why = "the group has become a supergroup".to_owned();
                return Err(ChannelError { why, advice: None, retry: Retry::ChatMoved(chat) });
            }
            self.receive(&update, handler);
        }
        Ok(())
    }

    fn check(&self) -> Result<(), ChannelError> {
        match self.bot.call("getWebhookInfo", &json!({}))?["url"].as_str() {
            None | Some("") => Ok(()),
            Some(_) => Err(anyhow!("the bot hands its replies to a webhook; {}", bot::BOT_IN_USE).into()),
        }
    }
}
