//! The Telegram channel: a bot that takes decisions from one person in one chat.
//!
//! `layout` turns a request into messages, and `chat` sends them through the `bot`. Taps and typed replies come back by long
//! polling, so no port is opened. `agents` has all that is about agents and not requests.

mod agents;
mod bot;
mod chat;
mod layout;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};

use self::agents::Conversation;
pub use self::bot::Bot;
pub(super) use self::chat::Chat;
use super::channel::{Channel, Reply, ReplyHandler, ReplySource, is_recent};
use super::notification::{Notification, escape};
use super::service::{ChannelError, Retry};
use super::worker::Worker;
use crate::model::{Agent, text};
use crate::state::channels::Post;

const HOW_TO_REPLY: &str =
    "To answer in words, reply to the request's own message. To write to an agent, choose it from /agents.";
const AGENTS_ARE_OFF: &str = "This channel has `agents = false` in holdpoint's config.";
/// A message that was written while nobody listened may no longer fit what its agent is doing.
const OLDEST_MESSAGE_SECONDS: i64 = 600;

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

    fn send_notice(&self, worker: &Worker, agent: &Agent) -> Result<(), ChannelError> {
        Conversation { chat: self, worker }.show(agent)
    }

    fn update_receipt(&self, worker: &Worker) -> Result<bool, ChannelError> {
        Conversation { chat: self, worker }.update_receipt()
    }

    fn reply_source(&self) -> Option<&dyn ReplySource> {
        Some(self)
    }
}

impl ReplySource for Chat {
    fn listen(&self, handler: &dyn ReplyHandler) -> Result<(), ChannelError> {
        let cursor = handler.cursor();
        let updates = self.bot.updates(cursor, bot::POLL)?;
        handler.connected();
        for (next, update) in updates.into_iter().filter(|(next, _)| cursor.is_none_or(|read| *next > read)) {
            // First the cursor: read again after a crash, a typed reply would answer the next question too.
            handler.advance(next);
            let message = &update["message"];
            if let Some(chat) = message["migrate_to_chat_id"].as_i64()
                && message["chat"]["id"] == self.id
            {
                let why = "the group has become a supergroup".to_owned();
                return Err(ChannelError { why, advice: None, retry: Retry::ChatMoved(chat) });
            }
            receive(self, &update, handler);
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

fn conversation<'a>(chat: &'a Chat, handler: &'a dyn ReplyHandler) -> Result<Conversation<'a>> {
    let worker = handler.worker().filter(|worker| worker.is_open()).context("This changed nothing.")?;
    ensure!(worker.config().channels.take_messages(), AGENTS_ARE_OFF);
    Ok(Conversation { chat, worker })
}

/// Passes one update on. A response to the person that fails is dropped.
fn receive(chat: &Chat, update: &Value, handler: &dyn ReplyHandler) {
    let (tap, message) = (&update["callback_query"], &update["message"]);
    if let Some(data) = tap["data"].as_str() {
        let response = if !chat.is_paired(&tap["from"], &tap["message"]) {
            "Only the person who paired this bot can decide.".to_owned()
        } else if data.starts_with(agents::BUTTON_PREFIX) {
            conversation(chat, handler).and_then(|it| it.tap(data)).unwrap_or_else(|why| why.to_string())
        } else {
            handler.handle(Reply::Tap(data)).map(|ignored| ignored.why).unwrap_or_default()
        };
        let answer = json!({"callback_query_id": tap["id"], "text": text::clip(&response, 200)});
        let _ = chat.bot.call("answerCallbackQuery", &answer);
    } else if let Some(words) = message["text"].as_str()
        && chat.is_paired(&message["from"], message)
        && let Err(why) = receive_text(chat, message, words, handler)
    {
        let why = why.to_string();
        // Any other may quote an agent, and so must make no links.
        let html = if why == HOW_TO_REPLY { why } else { layout::code(&text::clip(&why, 1000)) };
        let _ = chat.respond(&html, &json!({"disable_notification": true}));
    }
}

/// An error is worded for the person who wrote.
fn receive_text(chat: &Chat, message: &Value, words: &str, handler: &dyn ReplyHandler) -> Result<()> {
    let sent_at = message["date"].as_i64().unwrap_or(0);
    let is_command = words.trim().split('@').next() == Some("/agents");
    let Some(id) = message["reply_to_message"]["message_id"].as_i64().filter(|_| !is_command) else {
        return match is_command {
            // A response to what was written long ago, while nobody listened, would only confuse.
            _ if !is_recent(sent_at) => Ok(()),
            true => conversation(chat, handler)?.list(),
            false => Err(anyhow!(HOW_TO_REPLY)),
        };
    };
    if let Ok(conversation) = conversation(chat, handler)
        && let Some(session) = conversation.addressee(id)
    {
        let age = Timestamp::now().as_second().saturating_sub(sent_at);
        ensure!(
            age < OLDEST_MESSAGE_SECONDS,
            "Not delivered: holdpoint was not listening when you wrote this."
        );
        return conversation.tell(&session, words);
    }
    handler.handle(Reply::Text(id, words)).map_or(Ok(()), |ignored| Err(anyhow!(ignored.why)))
}
