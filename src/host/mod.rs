//! One file for each host: its payloads in, its replies out. Nothing else knows a host's field names.

mod claude;
mod codex;
mod common;
mod compatible;
mod fields;
mod gemini;
mod launcher;
pub mod reasons;
mod remarks;
mod shell;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use remarks::ContextField;
pub use remarks::Remarks;
pub use shell::{Output, Shell};

use crate::model::{Action, Answer, Call, Ending, Json, NextMode, Origin, Setup};

/// In the order in which they are asked whether a payload is theirs.
const HOSTS: &[&dyn Host] = &[
    &compatible::CURSOR,
    &gemini::Gemini,
    &codex::Codex,
    &compatible::QWEN,
    &compatible::COPILOT,
    &compatible::DEVIN,
    &compatible::CONTINUE,
    &compatible::VS_CODE,
    &claude::Claude,
];

/// The host assumed when neither the payload nor `--host` names one.
const DEFAULT: &dyn Host = &claude::Claude;

pub trait Host: Sync {
    fn name(&self) -> &'static str;

    /// Whether the payload bears this host's marks.
    fn recognises(&self, payload: &Json) -> bool;

    fn decode(&self, payload: &Payload) -> Result<HookEvent>;

    /// What to print, if anything. This must work on a payload that could not be read or decoded.
    fn encode(&self, payload: &Payload, reply: &Reply) -> Option<Value>;

    /// Where this event's output can carry a message for the model.
    fn context_field(&self, payload: &Payload) -> ContextField;

    /// Whether the call that this event reports has only been started, and goes on in the background.
    fn still_running(&self, _payload: &Payload) -> bool {
        false
    }

    /// How long the host lets a hook run by default, before it goes on without it.
    fn timeout(&self) -> Duration;

    /// Whether `Reply::Ask` gets a call a prompt. This may look at other processes, so it is only
    /// for a call that is held or has failed.
    fn can_ask(&self) -> bool {
        true
    }

    /// Whether a message for the model must wait for `Reply::Tell`, as an `allow` has no room for one.
    fn tells_afterwards(&self) -> bool {
        false
    }

    /// The modes that the approval of a plan can choose in this event, the terminal's own choice first.
    /// `seen` are those that the session has been in.
    fn modes_after_plan(&self, _payload: &Payload, _seen: &BTreeSet<String>) -> Vec<NextMode> {
        Vec::new()
    }

    /// How to know this session's processes, if the hook is really running under the host.
    fn marks(&self, origin: &Origin) -> Option<Marks>;

    /// Where the host keeps its hooks, if holdpoint installs into it.
    fn setup(&self, home: &Path) -> Option<Setup>;

    /// Fails if the host would skip our entries until the user has said that it may run them.
    fn check_trust(&self, _installed: &Installed) -> Result<()> {
        Ok(())
    }

    /// A payload for a shell call, as the host would send it before running `command` in `cwd`.
    fn sample(&self, command: &str, cwd: &Path) -> Value;

    /// The result of the call that has just run, if a reply can replace it.
    fn result<'a>(&self, _payload: &'a Payload) -> Option<&'a Value> {
        None
    }

    /// The way into its shell, if the host has one that leaves commands as they are.
    fn shell(&self) -> Option<&'static dyn Shell> {
        None
    }

    /// The payloads of the calls in one line of the host's transcripts.
    fn replay(&self, _line: &Json) -> Vec<Value> {
        Vec::new()
    }
}

/// What a host sent.
pub struct Payload {
    pub host: &'static dyn Host,
    /// The host's name for the event, where the payload or `--event` gives it.
    pub event: Option<String>,
    /// `Null` if it could not be read.
    pub json: Json,
}

/// Why the hook was run.
pub enum HookEvent {
    /// A call is about to be made.
    Call(Call, PromptMode),
    /// The host is about to ask a person about a call.
    Prompt {
        call: Call,
        prompt_mode: PromptMode,
        /// The host asks because the person wants a plan first, which no grant should override.
        planning: bool,
    },
    Lifecycle(Origin, Lifecycle),
    Other,
}

/// When the host would show its own prompt, as far as the hook can tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PromptMode {
    /// While the hook runs, so its dialog can race a remote answer.
    Concurrent,
    /// Only once the hook has ended.
    AfterHook,
    /// Never, as nobody is at a terminal.
    Headless { can_defer: bool },
    /// Most likely a payload piped in by hand.
    Unknown,
}

pub enum Lifecycle {
    SessionStart,
    /// With what the user typed, if it was the user who started it.
    TurnStart(Option<String>),
    /// The turn is over, and so is all work that it started.
    TurnEnd,
    CallsEnded(Vec<(Call, Ending)>),
    /// Every open call of this agent has ended so.
    Interrupted(Ending),
    SessionEnd,
}

/// What the hook has to say.
#[derive(Debug, Clone, PartialEq)]
pub enum Reply {
    Silent,
    Allow {
        reason: String,
        /// Runs in place of the agent's command.
        command: Option<String>,
        /// The host's permission mode from now on.
        mode: Option<String>,
        /// For the model.
        message: Option<String>,
    },
    Answer(Vec<Answer>),
    Deny(String),
    /// Let the host ask. This is the fallback, so each host makes of it the safest thing it can.
    Ask(String),
    Defer,
    /// Tell the model something about a call that has run.
    Tell(String),
    /// Give the model this in place of what `Host::result` found.
    Replace {
        result: Value,
        message: String,
    },
}

/// What the processes of a guarded agent have in common.
pub struct Marks {
    /// The host's process id.
    pub pid: Option<u32>,
    /// A `NAME=value` that the host gives to each command.
    pub variable: Option<String>,
}

/// A settings file that has entries of ours.
pub struct Installed<'a> {
    pub setup: &'a Setup,
    pub file: &'a Path,
    pub settings: &'a Value,
    /// Whether a handler in it is one of ours.
    pub is_ours: fn(&Value) -> bool,
}

impl Payload {
    /// The payload decides the host and the event where it contradicts the flags.
    pub fn new(json: Json, host: Option<&'static dyn Host>, event: Option<&str>) -> Self {
        let recognised = HOSTS.iter().copied().find(|host| host.recognises(&json));
        let event = json["hook_event_name"].as_str().or(event).map(str::to_owned);
        Self { host: recognised.or(host).unwrap_or(DEFAULT), event, json }
    }

    pub fn decode(&self) -> Result<HookEvent> {
        self.host.decode(self).context("the payload is not one that holdpoint can read")
    }

    pub fn encode(&self, reply: &Reply) -> Option<Value> {
        self.host.encode(self, reply)
    }

    pub fn encode_with(&self, reply: &Reply, remarks: &Remarks) -> Option<Value> {
        remarks.added_to(self.encode(reply), self.host.context_field(self))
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
    HOSTS.iter().rev().filter_map(|host| host.setup(home)).collect()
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
