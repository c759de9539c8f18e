//! A stand-in for Telegram's Bot API that enforces its documented limits and gives its errors.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::http_server::{self, Call};
use crate::common::{eventually, text};

pub const TOKEN: &str = "123456:stand-in_TOKEN";
pub const USER: i64 = 7;
pub const CHAT: i64 = 70;
pub const SUPERGROUP: i64 = -1_000_000_000_070;

/// Messages that may go out at once. After them it is one a second.
const BURST: u32 = 4;

#[derive(Debug, Clone)]
pub struct Message {
    pub id: usize,
    /// What the person sees, and the part of it that is outside `<code>` and `<pre>`.
    pub text: String,
    pub linkable: String,
    /// Labels, with their data.
    pub buttons: Vec<(String, String)>,
    pub silent: bool,
}

impl Message {
    pub fn labels(&self) -> Vec<&str> {
        self.buttons.iter().map(|(label, _)| label.as_str()).collect()
    }

    #[track_caller]
    pub fn data(&self, label: &str) -> &str {
        &self.buttons.iter().find(|(known, _)| known == label).unwrap_or_else(|| panic!("{self:?}")).1
    }
}

#[derive(Default)]
pub struct State {
    pub messages: Vec<Message>,
    /// What each tap was told.
    pub retorts: Vec<String>,
    /// Not yet confirmed.
    updates: Vec<Value>,
    last_update: i64,
    last_pushed: Value,
    pub polls: usize,
    /// The chat has become `SUPERGROUP`.
    pub is_migrated: bool,
    pub has_webhook: bool,
    pub is_revoked: bool,
    /// Calls are taken and never answered.
    pub is_frozen: bool,
    pub calls: usize,
    /// When every message so far will have had its second.
    pub busy_until: Option<Instant>,
    pub rate_limited: usize,
}

#[derive(Clone)]
pub struct BotApi {
    pub url: String,
    shared: Arc<(Mutex<State>, Condvar)>,
}

type Refusal = (u16, String, Value);

fn require(holds: bool, status: u16, description: &str) -> Result<(), Refusal> {
    holds.then_some(()).ok_or((status, description.to_owned(), Value::Null))
}

impl BotApi {
    pub fn start() -> Self {
        let api = Self { url: String::new(), shared: Arc::default() };
        let served = api.clone();
        let url = http_server::serve(move |call| match served.answer(&call) {
            Ok(result) => (200, json!({"ok": true, "result": result})),
            Err((status, description, parameters)) => {
                (status, json!({"ok": false, "description": description, "parameters": parameters}))
            }
        });
        Self { url, ..api }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.0.lock().unwrap()
    }

    fn answer(&self, call: &Call) -> Result<Value, Refusal> {
        let (token, method) = call.path.strip_prefix("/bot").unwrap().split_once('/').unwrap();
        let (fields, mut state) = (call.json(), self.state());
        state.calls += 1;
        state = self.shared.1.wait_while(state, |state| state.is_frozen).unwrap();
        // The real server does not repeat the path, but a proxy's error page might.
        require(token == TOKEN && !state.is_revoked, 401, &format!("Unauthorized: {}", call.path))?;
        if fields["chat_id"] == CHAT && state.is_migrated {
            let why = "Bad Request: group chat was upgraded to a supergroup chat";
            return Err((400, why.into(), json!({"migrate_to_chat_id": SUPERGROUP})));
        }
        require(
            fields["chat_id"].is_null() || fields["chat_id"] == state.chat(),
            400,
            "Bad Request: chat not found",
        )?;
        match method {
            "getMe" => Ok(json!({"id": 123_456, "is_bot": true, "username": "shop_bot"})),
            "getWebhookInfo" => {
                Ok(json!({"url": if state.has_webhook { "https://example.com" } else { "" }}))
            }
            "getUpdates" => self.poll(state, &fields),
            "sendMessage" => {
                let message = message(state.messages.len(), &fields)?;
                state.take_turn()?;
                state.messages.push(message);
                Ok(json!({"message_id": state.messages.len() - 1}))
            }
            "editMessageText" => {
                let new = message(fields["message_id"].as_u64().unwrap() as usize, &fields)?;
                require(new.id < state.messages.len(), 400, "Bad Request: message to edit not found")?;
                let old = &mut state.messages[new.id];
                let differs = (&old.text, &old.buttons) != (&new.text, &new.buttons);
                require(differs, 400, "Bad Request: message is not modified")?;
                (old.text, old.buttons) = (new.text, new.buttons);
                Ok(json!({"message_id": new.id}))
            }
            "answerCallbackQuery" => {
                let retort = text(&fields["text"]);
                require(retort.chars().count() <= 200, 400, "Bad Request: MESSAGE_TOO_LONG")?;
                state.retorts.push(retort);
                Ok(json!(true))
            }
            _ => Err((404, "Not Found".into(), Value::Null)),
        }
    }

    fn poll(&self, mut state: MutexGuard<State>, fields: &Value) -> Result<Value, Refusal> {
        require(!state.has_webhook, 409, "Conflict: can't use getUpdates method while webhook is active")?;
        state.updates.retain(|update| update["update_id"].as_i64() >= fields["offset"].as_i64());
        state.polls += 1;
        self.shared.1.notify_all();
        let (this, timeout) = (state.polls, Duration::from_secs(fields["timeout"].as_u64().unwrap_or(0)));
        let is_quiet = |state: &mut State| state.updates.is_empty() && state.polls == this;
        let (state, _) = self.shared.1.wait_timeout_while(state, timeout, is_quiet).unwrap();
        require(state.polls == this, 409, "Conflict: terminated by other getUpdates request")?;
        Ok(json!(state.updates))
    }

    /// What another program that polls with the same token does to a poll in progress.
    pub fn poll_as_a_rival(&self) {
        self.state().polls += 1;
        self.shared.1.notify_all();
    }

    fn push(&self, kind: &str, content: Value) {
        let mut state = self.state();
        state.last_update += 1;
        let update = json!({"update_id": state.last_update, kind: content});
        state.last_pushed = update.clone();
        state.updates.push(update);
        self.shared.1.notify_all();
    }

    /// As if its confirmation had never arrived.
    pub fn replay_last_update(&self) {
        let mut state = self.state();
        let update = state.last_pushed.clone();
        state.updates.push(update);
        self.shared.1.notify_all();
    }

    /// The service message that a group gets when it becomes a supergroup.
    pub fn announce_migration(&self, from: i64, to: i64) {
        self.push("message", json!({"chat": {"id": from}, "migrate_to_chat_id": to}));
    }

    /// Taps as someone, and waits for what the bot says to it.
    pub fn tap_as(&self, user: i64, chat: i64, data: &str) -> String {
        let before = self.state().retorts.len();
        let message = json!({"chat": {"id": chat}});
        self.push(
            "callback_query",
            json!({"id": "1", "from": {"id": user}, "message": message, "data": data}),
        );
        eventually("the tap's answer", || self.state().retorts.get(before).cloned())
    }

    /// Waits for a message to have this button, and taps it.
    pub fn tap(&self, id: usize, label: &str) -> String {
        let message = self.until(id, label, |message| message.labels().contains(&label));
        let chat = self.state().chat();
        self.tap_as(USER, chat, message.data(label))
    }

    pub fn write_as(&self, user: i64, chat: i64, reply_to: Option<usize>, words: &str) {
        let message = json!({
            "from": {"id": user, "first_name": "Dev"},
            "chat": {"id": chat},
            "date": jiff::Timestamp::now().as_second(),
            "reply_to_message": reply_to.map(|id| json!({"message_id": id})),
            "text": words,
        });
        self.push("message", message);
    }

    pub fn reply(&self, id: usize, words: &str) {
        self.write_as(USER, CHAT, Some(id), words);
    }

    /// Waits for the message with this id to have `words`.
    pub fn see(&self, id: usize, words: &str) -> Message {
        self.until(id, words, |message| message.text.contains(words))
    }

    fn until(&self, id: usize, what: &str, done: impl Fn(&Message) -> bool) -> Message {
        eventually(&format!("{what:?} in message {id}"), || {
            self.state().messages.get(id).cloned().filter(&done)
        })
    }
}

impl State {
    fn chat(&self) -> i64 {
        if self.is_migrated { SUPERGROUP } else { CHAT }
    }

    fn take_turn(&mut self) -> Result<(), Refusal> {
        let (now, second) = (Instant::now(), Duration::from_secs(1));
        let busy_until = self.busy_until.unwrap_or(now).max(now);
        if let Some(wait) = (busy_until - now).checked_sub(second * BURST) {
            self.rate_limited += 1;
            return Err((429, "Too Many Requests".into(), json!({"retry_after": wait.as_secs() + 1})));
        }
        self.busy_until = Some(busy_until + second);
        Ok(())
    }
}

fn message(id: usize, fields: &Value) -> Result<Message, Refusal> {
    let written = text(&fields["text"]);
    let parsed =
        if fields["parse_mode"] == "HTML" { parse(&written) } else { Some((written.clone(), written)) };
    let (shown, linkable) =
        parsed.ok_or((400, "Bad Request: can't parse entities".to_owned(), Value::Null))?;
    require(!shown.trim().is_empty(), 400, "Bad Request: message text is empty")?;
    require(shown.encode_utf16().count() <= 4096, 400, "Bad Request: message is too long")?;
    let rows = fields["reply_markup"]["inline_keyboard"].as_array().into_iter().flatten();
    let keys = rows.flat_map(|row| row.as_array().unwrap());
    let buttons: Vec<_> = keys.map(|key| (text(&key["text"]), text(&key["callback_data"]))).collect();
    let fits = |(label, data): &(String, String)| !label.is_empty() && (1..=64).contains(&data.len());
    require(buttons.len() <= 100 && buttons.iter().all(fits), 400, "Bad Request: BUTTON_DATA_INVALID")?;
    Ok(Message { id, text: shown, linkable, buttons, silent: fields["disable_notification"] == true })
}

/// Takes only the tags that holdpoint has a use for, so an agent's markup fails the message.
fn parse(mut html: &str) -> Option<(String, String)> {
    let (mut shown, mut linkable, mut open) = (String::new(), String::new(), Vec::new());
    while let Some(next) = html.chars().next() {
        let (c, rest) = match next {
            '<' => {
                let (tag, rest) = html[1..].split_once('>')?;
                match tag.strip_prefix('/') {
                    Some(name) => (open.pop()? == name).then_some(())?,
                    None => open.push(["b", "i", "code", "pre"].into_iter().find(|known| *known == tag)?),
                }
                html = rest;
                continue;
            }
            '&' => [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")]
                .into_iter()
                .find_map(|(c, entity)| Some((c, html.strip_prefix(entity)?)))?,
            '>' => return None,
            c => (c, &html[c.len_utf8()..]),
        };
        shown.push(c);
        linkable.extend(Some(c).filter(|_| !open.contains(&"code") && !open.contains(&"pre")));
        html = rest;
    }
    open.is_empty().then_some((shown, linkable))
}
