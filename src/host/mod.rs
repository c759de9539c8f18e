//! The agent programs: their payloads in, their replies out. Nothing else knows a host's field names.
//!
//! Each host implements [`Host`]. A [`Payload`] is what one of them sent, and decodes into a [`HookEvent`], in
//! terms that belong to no host. The hook answers with a [`Reply`] and any [`Remarks`], which the same host encodes
//! as well as it can. `compatible` has the hosts that run Claude Code's entries without our installing into them.

mod claude;
mod codex;
mod common;
mod compatible;
mod copilot;
mod droid;
mod event;
mod fields;
mod gemini;
mod generic;
mod interface;
mod launcher;
pub mod reasons;
mod remarks;
mod reply;
mod shell;

use std::path::Path;

use anyhow::{Context, Result};

pub use self::event::{Background, HookEvent, Lifecycle, Prompt, PromptMode, TurnEnd};
pub use self::interface::{Host, Installed, Payload};
pub use self::remarks::Remarks;
pub use self::reply::{Reply, WAKE_EXIT_CODE};
pub use self::shell::{Output, Shell};
use crate::model::{Action, Call, Json, Setup};

/// In the order in which they are asked whether a payload that came through Claude Code's entry is theirs.
const HOSTS: &[&dyn Host] = &[
    &claude::Claude,
    &compatible::CURSOR,
    &codex::Codex,
    &gemini::Gemini,
    &droid::Droid,
    &generic::OPENCODE,
    &generic::PI,
    &compatible::QWEN,
    &copilot::Copilot,
    &compatible::DEVIN,
    &compatible::CONTINUE,
    &compatible::VS_CODE,
    &generic::GENERIC,
];

/// The host assumed when neither the payload nor `--host` names one.
const DEFAULT: &dyn Host = &claude::Claude;

impl Payload {
    /// `entry` is the host that `--host` names, and is believed. The exception is Claude Code, whose entries other
    /// hosts borrow: there the payload decides. It also decides the event, where it names one.
    pub fn new(json: Json, entry: Option<&'static dyn Host>, event: Option<&str>) -> Self {
        let recognised = || HOSTS.iter().copied().find(|host| host.recognises(&json));
        let host = entry.filter(|host| host.name() != DEFAULT.name()).or_else(recognised).unwrap_or(DEFAULT);
        let event = json["hook_event_name"].as_str().or(event).map(str::to_owned);
        Self { host, event, json }
    }
}

pub fn named(name: &str) -> Result<&'static dyn Host> {
    HOSTS.iter().copied().find(|host| host.name() == name).with_context(|| {
        let names: Vec<&str> = HOSTS.iter().map(|host| host.name()).collect();
        format!("there is no host {name:?}; choose from {}", names.join(", "))
    })
}

pub fn default() -> &'static dyn Host {
    DEFAULT
}

/// Each host that holdpoint installs into.
pub fn setups(home: &Path) -> Vec<Setup> {
    HOSTS.iter().filter_map(|host| host.setup(home)).collect()
}

/// The same shell call with another command. Every host calls that field `command`.
pub fn with_command(call: &Call, command: &str) -> Call {
    let mut call = call.clone();
    if let Action::Shell { command: old, .. } = &mut call.action {
        command.clone_into(old);
        call.input = Json::from(&common::with_command(&call.input, command));
    }
    call
}
