//! Seeing agents, writing to them and stopping them from Telegram.
//!
//! `/agents` gives a list with a button for each agent, and a tap gives that agent's own message. The outbox
//! remembers which agent each of our messages is about, so that a reply goes to that one and never to a guess. A
//! reply gets a receipt, which is edited once the agent has heard it, or cannot.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

use super::chat::Chat;
use super::layout::code;
use crate::inbox::channels::notification::{escape, fit, join_lines};
use crate::inbox::channels::service::ChannelError;
use crate::inbox::channels::worker::Worker;
use crate::inbox::channels::{agent_text, notices};
use crate::model::{Agent, AgentState, MessageStatus, text};
use crate::state::channels::Receipt;

/// With lines of at most 250 bytes, the list fits a message.
const MOST_LISTED: usize = 15;
const LONGEST_WORDS: usize = 1500;
/// Starts the data of these buttons. Only the paired user's taps get here, so they need no signature.
pub const BUTTON_PREFIX: &str = "agent:";

pub struct Conversation<'a> {
    pub chat: &'a Chat,
    pub worker: &'a Worker,
}

impl Conversation<'_> {
    /// Answers `/agents`.
    pub fn list(&self) -> Result<()> {
        let mut all = self.worker.audience.agents()?;
        all.retain(|agent| agent.state != AgentState::Ended);
        ensure!(!all.is_empty(), "No agent is running.");
        let (mut lines, mut buttons) =
            (vec![format!("<b>{}</b>", text::count(all.len(), "agent"))], Vec::new());
        for (number, agent) in (1..).zip(all.iter().take(MOST_LISTED)) {
            let agent = notices::masked(self.worker, agent)?;
            let mark = if agent.needs_person { "❗" } else { "" };
            let task = text::one_line(agent.task.as_deref().unwrap_or(&agent.name()), 80);
            lines.push(format!(
                "{number}. {mark}{}",
                code(&fit(&format!("{}\n{task}", agent_text::title(&agent)), 230))
            ));
            buttons.push(json!({"text": number.to_string(), "callback_data": data("show", &agent)}));
        }
        let more = all.len().saturating_sub(MOST_LISTED);
        lines.extend(
            (more > 0).then(|| format!("and {more} more, which <code>holdpoint agents</code> lists")),
        );
        lines.push("Tap a number to write to that agent, or to stop it.".to_owned());
        let markup = json!({"inline_keyboard": buttons.chunks(5).collect::<Vec<_>>()});
        self.chat.respond(&join_lines(lines), &json!({"reply_markup": markup}))?;
        Ok(())
    }

    /// Sends an agent's own message, to which a person can reply. The agent is masked.
    pub fn show(&self, agent: &Agent) -> Result<(), ChannelError> {
        let how_to_reply =
            agent.hears.as_ref().map(|hears| format!("Reply to this message to write to it. {hears}"));
        let lines = [code(&agent_text::title(agent)), code(&agent_text::details(agent, LONGEST_WORDS))];
        let html = join_lines(lines.into_iter().chain(how_to_reply.as_deref().map(escape)));
        let _sending = self.worker.lock_sending();
        let id = self.chat.respond(&html, &json!({"reply_markup": self.stop_button(agent)}))?;
        self.worker.update_outbox(|outbox| outbox.agents.remember(id, &agent.session));
        Ok(())
    }

    /// Acts on one of these buttons, and returns what to tell the person.
    pub fn tap(&self, tapped: &str) -> Result<String> {
        let audience = &self.worker.audience;
        let is_meant = |agent: &Agent| tapped.contains(&short_key(agent));
        let agent = audience.agents()?.into_iter().find(is_meant).context("That agent is gone.")?;
        if tapped == data("show", &agent) {
            self.show(&notices::masked(self.worker, &agent)?)?;
            return Ok(String::new());
        }
        ensure!(tapped == self.stop_data(&agent), "This changed nothing: that turn is over.");
        audience.stop(self.worker.name, &agent.session).map_err(|it| anyhow!(it.message()))?;
        Ok("It will stop before its next call.".to_owned())
    }

    /// The session that a reply to this message is for. A reply to a pending request is a decision instead.
    pub fn addressee(&self, message: i64) -> Option<String> {
        drop(self.worker.lock_sending());
        let outbox = self.worker.outbox();
        let request = outbox.posts.iter().find(|(_, post)| post.messages.contains(&message));
        let is_closed =
            |id| self.worker.request(id).is_ok_and(|found| found.is_none_or(|it| !it.is_pending()));
        outbox.agents.sessions.get(&message).filter(|_| request.is_none_or(|(id, _)| is_closed(id))).cloned()
    }

    pub fn tell(&self, session: &str, words: &str) -> Result<()> {
        let audience = &self.worker.audience;
        // `tell` also takes the start of an id, which could be another session's.
        ensure!(
            audience.agents()?.iter().any(|agent| agent.session == session),
            "This changed nothing: that agent is gone."
        );
        let told = audience.tell(self.worker.name, session, words);
        let told = told.map_err(|refusal| anyhow!("Not delivered: {}.", refusal.message()))?;
        let receipt = Receipt { session: session.to_owned(), ..Receipt::default() };
        self.worker.update_outbox(|outbox| drop(outbox.agents.receipts.insert(told.id, receipt)));
        Ok(())
    }

    /// Sends or edits the first receipt that is out of date, and says whether there was one.
    pub fn update_receipt(&self) -> Result<bool, ChannelError> {
        let (audience, receipts) = (&self.worker.audience, self.worker.outbox().agents.receipts);
        let all = if receipts.is_empty() { Vec::new() } else { audience.agents()? };
        for (id, receipt) in receipts {
            let agent = all.iter().find(|agent| agent.session == receipt.session);
            let told = agent.and_then(|agent| agent.messages.iter().find(|told| told.id == id));
            let Some((told, agent)) = told.zip(agent) else {
                self.worker.update_outbox(|outbox| drop(outbox.agents.receipts.remove(&id)));
                return Ok(true);
            };
            let is_queued = told.status == MessageStatus::Queued;
            let shown = told.progress();
            if shown == receipt.shown {
                continue;
            }
            let agent = notices::masked(self.worker, agent)?;
            let to = fit(&format!("{}, {}", agent.place(), agent.name()), 150);
            let html = format!("Your message to {}\n{}", code(&to), code(&shown));
            let mut fields = json!({"reply_markup": self.stop_button(&agent)});
            let (method, name, value) = match receipt.message {
                Some(message) => ("editMessageText", "message_id", json!(message)),
                None => ("sendMessage", "disable_notification", json!(true)),
            };
            fields[name] = value;
            let _sending = self.worker.lock_sending();
            let written = self.chat.write(method, &html, fields);
            let message = written.as_ref().ok().copied();
            self.worker.finish_attempt(written.map(drop), |outbox| {
                message.iter().for_each(|message| outbox.agents.remember(*message, &receipt.session));
                match is_queued {
                    true => outbox.agents.receipts.insert(id, Receipt { message, shown, ..receipt }),
                    false => outbox.agents.receipts.remove(&id),
                };
            })?;
            return Ok(true);
        }
        Ok(false)
    }

    fn stop_button(&self, agent: &Agent) -> Value {
        let row = agent.can_stop.then(|| json!([{"text": "Stop", "callback_data": self.stop_data(agent)}]));
        json!({"inline_keyboard": Vec::from_iter(row)})
    }

    /// It names the start of the turn, so that an old button cannot stop later work.
    fn stop_data(&self, agent: &Agent) -> String {
        let turn = agent.turn_since.as_microsecond();
        data(&format!("stop.{turn}"), agent)
    }
}

fn data(action: &str, agent: &Agent) -> String {
    format!("{BUTTON_PREFIX}{action}:{}", short_key(agent))
}

/// A button has 64 bytes, and a session's id can be longer.
fn short_key(agent: &Agent) -> String {
    format!("{:.20}", text::sha256(&agent.session))
}
