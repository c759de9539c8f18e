//! The generic host: holdpoint's own payload and reply, for any agent or framework.
//!
//! `docs/generic-host.md` is the contract. It is public, so a version never loses a field or changes what one means.
//! Unlike any other host's, every payload gets a reply, so that a caller can take silence for a failure.
//!
//! `calls` reads a call and `replies` writes the reply. OpenCode and pi are this host under names of their own:
//! the plugins in `hooks/` are their callers, and `plugins` says where those go.

mod calls;
mod plugins;
mod replies;
mod version;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use self::version::{VERSION, event};
use super::common;
use super::event::{HookEvent, Lifecycle, PromptMode, TurnEnd};
use super::fields::Fields;
use super::interface::{Host, Marks, Payload};
use super::remarks::{ContextField, Remarks};
use super::reply::Reply;
use crate::model::{Ending, Json, Origin, Setup, Wake};

/// The caller sets this to its `pid`, for every command that it runs.
const AGENT_VARIABLE: &str = "HOLDPOINT_AGENT_PID";

pub const GENERIC: Generic = Generic { name: "generic", setup: |_| None };
pub const OPENCODE: Generic = Generic { name: "opencode", setup: plugins::opencode };
pub const PI: Generic = Generic { name: "pi", setup: plugins::pi };

pub struct Generic {
    name: &'static str,
    /// Where its plugin goes, given the user's home.
    setup: fn(&Path) -> Option<Setup>,
}

impl Host for Generic {
    fn name(&self) -> &'static str {
        self.name
    }

    fn recognises(&self, payload: &Json) -> bool {
        self.name == GENERIC.name && payload["hook_event_name"].is_null() && event(payload).is_ok()
    }

    fn decode(&self, payload: &Payload) -> Result<HookEvent> {
        let json = &payload.json;
        let (event, origin) = (event(json)?, self.origin(json)?);
        let (can_ask, is_headless) = (json.flag("can_ask")?, json.flag("headless")?);
        pid(json)?;
        let call = || calls::call(json.field("call"), origin.clone()).context("in `call`");
        let lifecycle = match event {
            "call" if can_ask && !is_headless => return Ok(HookEvent::Call(call()?, PromptMode::Concurrent)),
            "call" => return Ok(HookEvent::Call(call()?, PromptMode::Headless { can_defer: false })),
            "dialog" => {
                return Ok(HookEvent::Prompt {
                    call: call()?,
                    prompt_mode: PromptMode::Concurrent,
                    planning: false,
                });
            }
            "call_end" => {
                let call = call()?;
                let ending = calls::ending(json, &call)?;
                Lifecycle::CallsEnded(vec![(call, ending)])
            }
            "session_start" => Lifecycle::SessionStart,
            "turn_start" => common::turn_start(json)?,
            "turn_end" if json.flag("interrupted")? => Lifecycle::Interrupted(Ending::Unknown),
            "turn_end" => Lifecycle::TurnEnd(TurnEnd {
                last_message: json.optional("last_message")?,
                error: json.optional("error")?,
                ..TurnEnd::default()
            }),
            "wake" => Lifecycle::FileChanged,
            "session_end" => Lifecycle::SessionEnd,
            _ => return Ok(HookEvent::Other),
        };
        Ok(HookEvent::Lifecycle(origin, lifecycle))
    }

    fn encode(&self, payload: &Payload, reply: &Reply) -> Option<Value> {
        Some(replies::encode(&payload.json, reply, self.can_ask(payload)))
    }

    fn context_field(&self, _: &Payload) -> ContextField {
        ContextField::Top("for_model")
    }

    fn add_remarks(&self, _: &Payload, output: Option<Value>, remarks: &Remarks) -> Option<Value> {
        output.map(|output| remarks.added_to_generic(output))
    }

    /// A caller with a shorter limit gives `--deadline`.
    fn timeout(&self) -> Duration {
        Duration::from_hours(24)
    }

    fn can_ask(&self, payload: &Payload) -> bool {
        payload.json["can_ask"] == true && !self.is_headless(payload)
    }

    fn is_headless(&self, payload: &Payload) -> bool {
        payload.json["headless"] == true
    }

    fn wake(&self, payload: &Payload, _: &Origin, has_entry: bool) -> Wake {
        if has_entry && !self.is_headless(payload) { Wake::WatchedFile } else { Wake::Never }
    }

    fn can_end_turn(&self) -> bool {
        true
    }

    /// A headless run exits when its turn ends.
    fn can_continue(&self, payload: &Payload) -> bool {
        !self.is_headless(payload)
    }

    fn marks(&self, payload: &Payload, _: &Origin) -> Option<Marks> {
        let pid = pid(&payload.json).ok()??;
        Some(Marks { pid: Some(pid), variable: Some(format!("{AGENT_VARIABLE}={pid}")) })
    }

    fn setup(&self, home: &Path) -> Option<Setup> {
        (self.setup)(home)
    }

    fn sample(&self, command: &str, cwd: &Path) -> Value {
        json!({
            "version": VERSION,
            "event": "call",
            "session": "sample",
            "cwd": cwd.to_string_lossy(),
            "call": {"kind": "shell", "input": {"command": command}},
        })
    }
}

impl Generic {
    fn origin(&self, json: &Json) -> Result<Origin> {
        let (session, cwd) = (json.text("session")?, json.path("cwd")?);
        ensure!(!session.is_empty(), "`session` is empty; give an id that lasts for the conversation");
        ensure!(cwd.is_absolute(), "`cwd` is not an absolute path");
        Ok(Origin {
            host: self.name,
            session,
            agent: json.optional("subagent")?,
            cwd: Some(cwd),
            workspace: json.optional_path("workspace")?,
            ..Origin::default()
        })
    }
}

fn pid(json: &Json) -> Result<Option<u32>> {
    serde_json::from_value(json["pid"].clone()).ok().context("`pid` is not a process id")
}
