//! What each host implements, and the payload that it is given to decode.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use super::event::HookEvent;
use super::remarks::{ContextField, Remarks};
use super::reply::Reply;
use super::shell::Shell;
use crate::model::{Json, NextMode, Origin, Setup, Wake};

pub trait Host: Sync {
    fn name(&self) -> &'static str;

    /// Whether this host sent a payload that came through Claude Code's entry, or with no `--host`.
    fn recognises(&self, _payload: &Json) -> bool {
        false
    }

    /// Whether it runs Claude Code's entries beside its own, and loads all of its own or none.
    fn runs_both_entries(&self) -> bool {
        false
    }

    fn decode(&self, payload: &Payload) -> Result<HookEvent>;

    /// What to print, if anything. This must work on a payload that could not be read or decoded.
    fn encode(&self, payload: &Payload, reply: &Reply) -> Option<Value>;

    /// Where this event's output can carry a message for the model.
    fn context_field(&self, payload: &Payload) -> ContextField;

    /// The output of `encode`, with the remarks in the host's fields for them.
    fn add_remarks(&self, payload: &Payload, output: Option<Value>, remarks: &Remarks) -> Option<Value> {
        remarks.added_to(output, payload.event.as_deref(), self.context_field(payload))
    }

    /// Whether the call that this event reports has only been started, and goes on in the background.
    fn still_running(&self, _payload: &Payload) -> bool {
        false
    }

    /// How long the host lets a hook run by default, before it goes on without it.
    fn timeout(&self) -> Duration;

    /// Whether `Reply::Ask` gets a call a prompt. This may look at other processes, so it is only
    /// for a call that is held or has failed.
    fn can_ask(&self, _payload: &Payload) -> bool {
        true
    }

    /// Whether nobody is at a terminal. This may look at other processes.
    fn is_headless(&self, _payload: &Payload) -> bool {
        false
    }

    /// How the session can be woken when it is idle. `has_entry` says that our entry for a watched file is installed.
    fn wake(&self, _payload: &Payload, _origin: &Origin, _has_entry: bool) -> Wake {
        Wake::Never
    }

    /// Whether `Reply::Stop` ends the turn. Otherwise it only denies the call.
    fn can_end_turn(&self) -> bool {
        false
    }

    /// Whether `Reply::Continue` keeps the turn going.
    fn can_continue(&self, _payload: &Payload) -> bool {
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
    fn marks(&self, payload: &Payload, origin: &Origin) -> Option<Marks>;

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
    pub fn decode(&self) -> Result<HookEvent> {
        self.host.decode(self).context("the payload is not one that holdpoint can read")
    }

    pub fn encode(&self, reply: &Reply) -> Option<Value> {
        self.host.encode(self, reply)
    }

    pub fn can_ask(&self) -> bool {
        self.host.can_ask(self)
    }

    /// Whether the reply to this event has room for a message to the model.
    pub fn can_tell_model(&self) -> bool {
        !matches!(self.host.context_field(self), ContextField::None)
    }

    pub fn encode_with(&self, reply: &Reply, remarks: &Remarks) -> Option<Value> {
        self.host.add_remarks(self, self.encode(reply), remarks)
    }
}
