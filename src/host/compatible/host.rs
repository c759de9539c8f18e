//! The one implementation of [`Host`] that serves for all of them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::tools;
use crate::host::claude::Claude;
use crate::host::event::{HookEvent, Lifecycle, PromptMode};
use crate::host::fields::Fields;
use crate::host::interface::{Host, Marks, Payload};
use crate::host::launcher::Launcher;
use crate::host::remarks::ContextField;
use crate::host::reply::Reply;
use crate::host::{common, reasons};
use crate::model::{Json, Origin, Setup};

pub struct CompatibleHost {
    pub(super) name: &'static str,
    pub(super) recognises: fn(&Json) -> bool,
    /// Its executable. `None` for an editor, whose child processes include the person's own terminal.
    pub(super) program: Option<&'static str>,
    pub(super) timeout: Duration,
    pub(super) reply_format: ReplyFormat,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReplyFormat {
    /// Claude Code's replies, `ask` among them.
    Claude,
    /// `permission`, with one message for the person and one for the model.
    Permission,
    /// A `decision` of `block`, or nothing.
    Block,
}

impl Host for CompatibleHost {
    fn name(&self) -> &'static str {
        self.name
    }

    fn recognises(&self, payload: &Json) -> bool {
        (self.recognises)(payload)
    }

    fn decode(&self, payload: &Payload) -> Result<HookEvent> {
        let json = &payload.json;
        let mut origin = common::origin(self.name, json)?;
        origin.session = json.optional("conversation_id")?.unwrap_or(origin.session);
        origin.turn = json.optional("generation_id")?.or(json.optional("prompt_id")?);
        origin.workspace = json["workspace_roots"][0].as_str().map(PathBuf::from).or(origin.cwd.clone());
        origin.cwd = origin.cwd.or(origin.workspace.clone());
        Ok(match event(payload).as_str() {
            _ if tools::is_question(json) => HookEvent::Other,
            "pretooluse" => HookEvent::Call(tools::call(json, origin)?, PromptMode::AfterHook),
            "posttooluse" | "posttoolusefailure" => common::ran(tools::call(json, origin)?),
            "sessionstart" => HookEvent::Lifecycle(origin, Lifecycle::SessionStart),
            "sessionend" => HookEvent::Lifecycle(origin, Lifecycle::SessionEnd),
            _ => HookEvent::Other,
        })
    }

    fn encode(&self, payload: &Payload, reply: &Reply) -> Option<Value> {
        match reply {
            _ if event(payload) != "pretooluse" => None,
            // None of them has been seen to run an edited command, and Qwen Code runs the original.
            Reply::Allow { command: Some(command), .. } => Some(self.deny(&reasons::edited(command))),
            Reply::Allow { reason, message, .. } => match self.reply_format {
                ReplyFormat::Claude => Some(common::allow(&payload.json, reason, None, message.as_deref())),
                ReplyFormat::Permission => Some(json!({"permission": "allow"})),
                ReplyFormat::Block => None,
            },
            Reply::Deny(reason) | Reply::Stop(reason) => Some(self.deny(reason)),
            Reply::Ask(_) if tools::is_question(&payload.json) => None,
            Reply::Ask(why) if self.can_ask(payload) => Some(common::permission("ask", why)),
            Reply::Ask(why) => Some(self.deny(&reasons::cannot_ask(why))),
            _ => None,
        }
    }

    fn context_field(&self, payload: &Payload) -> ContextField {
        match (self.reply_format, event(payload).as_str()) {
            (ReplyFormat::Claude, "posttooluse") => ContextField::Specific("PostToolUse".into()),
            (ReplyFormat::Permission, "posttooluse") => ContextField::Top("additional_context"),
            _ => ContextField::None,
        }
    }

    fn timeout(&self) -> Duration {
        self.timeout
    }

    fn can_ask(&self, _: &Payload) -> bool {
        self.reply_format == ReplyFormat::Claude
    }

    fn marks(&self, _: &Payload, _: &Origin) -> Option<Marks> {
        Some(Marks { pid: Some(Launcher::named(self.program?)?.pid), variable: None })
    }

    fn setup(&self, _: &Path) -> Option<Setup> {
        None
    }

    fn sample(&self, command: &str, cwd: &Path) -> Value {
        Claude.sample(command, cwd)
    }
}

impl CompatibleHost {
    fn deny(&self, reason: &str) -> Value {
        match self.reply_format {
            ReplyFormat::Claude => common::permission("deny", reason),
            ReplyFormat::Permission => {
                json!({"permission": "deny", "user_message": reason, "agent_message": reason})
            }
            ReplyFormat::Block => json!({"decision": "block", "reason": reason}),
        }
    }
}

/// In lower case, since Cursor's events begin with a small letter and the entry's flag does not.
fn event(payload: &Payload) -> String {
    payload.event.as_deref().unwrap_or("PreToolUse").to_ascii_lowercase()
}
