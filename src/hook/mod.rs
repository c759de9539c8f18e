//! The hook: a payload in, one reply out. Every failure on the way becomes the `fallback`, here.
//!
//! The host runs it for many events. Before a call, `gate` has the `judge` give a verdict, takes the
//! `checkpoints`, and for a held call drafts a `request`, which `parking` and `wait` see through to a decision.
//! `mirror` does the same beside a dialog of the host's own, and `form` for an MCP server's form. After a call and
//! between turns, `lifecycle` closes what is open. Around all of these, `session` keeps the record of what the
//! agent is doing, and passes on what a person has told it.
//!
//! Each step gets the `context` of the run, and most get the `pending_call`.
//!
//! A call that a rule reserves for `approvers` never reaches the host's dialog.
//!
//! Each event is a new process, so they leave notes for each other in the state folder.

mod approvers;
mod checkpoints;
mod context;
mod diff;
mod expectation;
mod fallback;
mod following;
mod form;
mod gate;
pub mod input;
mod jail;
mod judge;
mod last_resort;
mod lifecycle;
mod lost_lines;
mod mirror;
mod outcomes;
mod own_entry;
mod parking;
mod pending_call;
mod records;
mod request;
mod results;
mod session;
mod suggested_rule;
mod wait;
mod wording;

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;

use self::context::Run;
use self::fallback::Fallback;
pub use self::judge::Judge;
use crate::client::team_policy;
use crate::host::{self, HookEvent, Host, Lifecycle, Payload, Remarks, Reply};
use crate::model::{Call, Json, Kind, Mode, Origin};
use crate::state::Paths;
use crate::state::config::Config;

/// The hook's flags.
#[derive(Default)]
pub struct Options {
    pub host: Option<&'static dyn Host>,
    pub event: Option<String>,
    /// The installed entries: PermissionRequest is registered too, so a dialog can be mirrored.
    pub mirror: bool,
    /// The installed entries: FileChanged is registered too, so an idle session can be woken.
    pub wakes: bool,
    pub deadline: Option<Duration>,
    /// Stands in for the user's config, in the demo.
    pub config: Option<Config>,
}

/// Reads stdin and replies on stdout. `usage` is the outcome of parsing the flags, since a bad
/// flag is one more failure.
pub fn run(options: &Options, usage: Result<()>) -> ExitCode {
    let started = Instant::now();
    let ready = |json| {
        let payload = Payload::new(json, options.host, options.event.as_deref());
        let allowed = time_allowed(options, payload.host);
        let deadline = started + allowed - (allowed / 10).min(Duration::from_secs(5));
        last_resort::prepare(
            |fallback, cause| render(&payload, &fallback.reply(cause), &Remarks::default()),
            deadline,
        );
        (payload, deadline)
    };
    last_resort::install();
    let unread = ready(Json::default());
    let ((payload, deadline), read) = match input::read() {
        Ok(json) => (ready(json), Ok(())),
        Err(error) => (unread, Err(error)),
    };
    let remarks = Remarks::default();
    let respond = || {
        let reply = respond(&payload, usage.and(read), options, deadline, &remarks);
        enforceable(&payload, reply.unwrap_or_else(|error| failed(&format!("{error:#}"))))
    };
    let reply = panic::catch_unwind(AssertUnwindSafe(respond))
        .unwrap_or_else(|_| failed("internal error (a panic); please report it"));
    last_resort::print_once(&render(&payload, &reply, &remarks));
    match &reply {
        // Claude Code has no output for this, and goes by the exit code.
        Reply::Wake(message) if payload.encode(&reply).is_none() => {
            let _ = writeln!(io::stderr(), "{message}");
            ExitCode::from(host::WAKE_EXIT_CODE)
        }
        _ => ExitCode::SUCCESS,
    }
}

/// `--deadline` speaks of the timeout in one host's entry. Another host that runs it may keep its own.
fn time_allowed(options: &Options, host: &dyn Host) -> Duration {
    let is_other_host = options.host.unwrap_or(host::default()).name() != host.name();
    options.deadline.filter(|deadline| !is_other_host || *deadline < host.timeout()).unwrap_or(host.timeout())
}

/// Where no prompt would follow, or none may, a call is denied, and the model is told why.
fn enforceable(payload: &Payload, reply: Reply) -> Reply {
    let is_call =
        || matches!(payload.decode(), Ok(HookEvent::Call(call, _)) if call.kind() == Kind::Approval);
    match reply {
        Reply::Ask(why) if Fallback::current() == Fallback::Deny || (!payload.can_ask() && is_call()) => {
            Reply::Deny(host::reasons::cannot_ask(&why))
        }
        reply => reply,
    }
}

fn failed(cause: &str) -> Reply {
    if Fallback::current() == Fallback::Silent {
        let _ = writeln!(io::stderr(), "holdpoint failed: {cause}");
    }
    Fallback::current().reply(cause)
}

fn render(payload: &Payload, reply: &Reply, remarks: &Remarks) -> Vec<u8> {
    payload.encode_with(reply, remarks).map(|output| format!("{output}\n").into_bytes()).unwrap_or_default()
}

/// `readable` is the outcome of reading the flags and stdin.
fn respond(
    payload: &Payload,
    readable: Result<()>,
    options: &Options,
    deadline: Instant,
    remarks: &Remarks,
) -> Result<Reply> {
    let paths = Paths::from_env()?;
    let (config, broken) = match options.config.clone().map_or_else(|| Config::load(&paths), Ok) {
        Ok(config) => (config, None),
        Err(error) => (Config::while_broken(&paths), Some(error)),
    };
    Fallback::of_mode(&config).set();
    let event = readable.and_then(|()| payload.decode());
    if own_entry::has_it_too(&paths, payload, options.host, &event) {
        return Ok(Reply::Silent);
    }
    // What cannot be read may be any call.
    let call = event.as_ref().ok().and_then(to_judge);
    let needs_verdict = event.is_err() || call.is_some();
    let mut known_parts = None;
    let only_reads = || {
        known_parts = call.and_then(|call| judge::parts_of_read(&paths, &config, call.clone()));
        known_parts.is_some()
    };
    let team = match needs_verdict {
        _ if options.config.is_some() => Vec::new(),
        true => match team_policy::for_call(&paths, only_reads) {
            Ok(team) => team,
            Err(error) => return Ok(Reply::Deny(wording::without_team_policy(&error))),
        },
        false => team_policy::stored(&paths).unwrap_or_default(),
    };
    let config = config.with_team(team);
    if needs_verdict {
        Fallback::before_judging(&config, &[]).set();
    }
    let is_for_team = needs_verdict || matches!(event, Ok(HookEvent::Lifecycle(..)));
    if config.mode == Mode::Off && (config.team.is_empty() || !is_for_team) {
        return Ok(Reply::Silent);
    }
    #[cfg(debug_assertions)]
    last_resort::fail_if_asked();
    let (host, mirror, wakes) = (payload.host, options.mirror, options.wakes);
    let run = &Run {
        paths,
        config,
        payload,
        host,
        mirror,
        wakes,
        deadline,
        remarks: remarks.clone(),
        known_parts: known_parts.into(),
    };
    match (event?, broken) {
        // What is open must be closed even while the config is broken.
        (HookEvent::Lifecycle(origin, event), _) => on_lifecycle(run, &origin, event),
        (HookEvent::Other, _) => Ok(Reply::Silent),
        (event, Some(error)) => match to_judge(&event) {
            Some(call) => gate::with_broken_config(run, call.clone(), error),
            None => Err(error),
        },
        (HookEvent::Call(call, prompt_mode), None) => {
            session::calls::before(run, call, prompt_mode, |call| gate::on_call(run, call, prompt_mode))
        }
        (HookEvent::Prompt { call, prompt_mode, planning }, None) => {
            session::calls::at_dialog(run, &call.origin.clone(), prompt_mode, || {
                mirror::on_prompt(run, call, prompt_mode, planning)
            })
        }
        (HookEvent::Form(call, prompt_mode), None) => {
            session::calls::at_dialog(run, &call.origin.clone(), prompt_mode, || {
                form::on_form(run, call, prompt_mode)
            })
        }
        (HookEvent::TerminalQuestion { origin, question, prompt_mode }, None) => {
            session::calls::asks_in_terminal(run, &origin, &question, prompt_mode)?;
            Ok(Reply::Silent)
        }
    }
}

/// The event's call, if policy has a say in it. Questions and plans come before any.
fn to_judge(event: &HookEvent) -> Option<&Call> {
    match event {
        HookEvent::Call(call, _) | HookEvent::Prompt { call, .. } if call.kind() == Kind::Approval => {
            Some(call)
        }
        _ => None,
    }
}

/// A failure of the session's record or of the jail must not keep requests from being closed.
fn on_lifecycle(run: &Run, origin: &Origin, event: Lifecycle) -> Result<Reply> {
    // With the mode `off`, the hook runs only for a team's policy, and keeps no record of the agent.
    let of_session = match run.config.mode {
        Mode::Off => Ok(None),
        _ => session::turns::on_event(run, origin, &event),
    };
    if let Ok(Some(reply)) = of_session {
        return Ok(reply);
    }
    let of_jail = jail::on_event(run, origin, &event);
    let mut messages = lifecycle::on_event(run, origin, event, run.host.still_running(run.payload))?;
    messages.extend(of_jail?);
    if let Err(error) = of_session {
        let _ = writeln!(io::stderr(), "holdpoint failed: {error:#}");
    }
    Ok(results::reply(run, origin, messages))
}
