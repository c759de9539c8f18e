//! The hook: a payload in, one reply out. Every failure on the way becomes the fallback, here.
//!
//! The host runs it for many events. Before a call, `gate` has the `judge` give a verdict, takes the
//! `checkpoints`, and for a held call drafts a `request`, which `parking` and `wait` see through to a decision.
//! `mirror` does the same beside a dialog of the host's own, and `form` for an MCP server's form. After a call and
//! between turns, `lifecycle` closes what is open. Around all of these, `session` keeps the record of what the
//! agent is doing, and passes on what a person has told it.
//!
//! Each event is a new process, so they leave notes for each other in the state folder.

mod checkpoints;
mod diff;
mod expectation;
mod form;
mod gate;
pub mod input;
mod jail;
mod judge;
mod last_resort;
mod lifecycle;
mod lost_lines;
mod mirror;
mod parking;
mod pending_call;
mod request;
mod results;
mod session;
mod suggested_rule;
mod wait;
mod wording;

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;

pub use judge::Judge;

use crate::host::{self, HookEvent, Host, Lifecycle, Payload, Remarks, Reply};
use crate::model::{Json, Kind, Mode, Origin, Secrets, text};
use crate::state::config::Config;
use crate::state::{Paths, env_files, project};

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

/// What every step of one run needs.
struct Run {
    paths: Paths,
    config: Config,
    host: &'static dyn Host,
    mirror: bool,
    wakes: bool,
    /// When the hook must have replied.
    deadline: Instant,
    remarks: Remarks,
}

impl Run {
    /// The top of the agent's project.
    fn project_root(&self, origin: &Origin) -> Option<PathBuf> {
        let (workspace, home) = (origin.workspace.as_deref(), self.paths.home.as_deref());
        Some(project::find(origin.cwd.as_deref()?, workspace, home)?.root)
    }

    /// The detector, knowing the env files of the agent's project.
    fn secrets_near(&self, origin: &Origin) -> Secrets {
        env_files::secrets(self.project_root(origin).as_deref())
    }
}

/// Reads stdin and replies on stdout. `usage` is the outcome of parsing the flags, since a bad
/// flag is one more failure.
pub fn run(options: &Options, usage: Result<()>) -> ExitCode {
    let started = Instant::now();
    let ready = |json| {
        let payload = Payload::new(json, options.host, options.event.as_deref());
        let allowed = time_allowed(options, payload.host);
        let deadline = started + allowed - (allowed / 10).min(Duration::from_secs(5));
        last_resort::prepare(|cause| render(&payload, &fallback(cause), &Remarks::default()), deadline);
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
        let reply = usage.and(read).and_then(|()| respond(&payload, options, deadline, &remarks));
        enforceable(&payload, reply.unwrap_or_else(|error| failed(&format!("{error:#}"))))
    };
    let reply = panic::catch_unwind(AssertUnwindSafe(respond))
        .unwrap_or_else(|_| failed("internal error (a panic); please report it"));
    last_resort::print_once(&render(&payload, &reply, &remarks));
    match reply {
        Reply::Wake(message) => {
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

/// Where no prompt would follow, a call is denied, and the model is told why.
fn enforceable(payload: &Payload, reply: Reply) -> Reply {
    let is_call =
        || matches!(payload.decode(), Ok(HookEvent::Call(call, _)) if call.kind() == Kind::Approval);
    match reply {
        Reply::Ask(why) if !payload.host.can_ask() && is_call() => {
            Reply::Deny(host::reasons::cannot_ask(&why))
        }
        reply => reply,
    }
}

/// In a mode that stops no call, a failure stops none either.
fn failed(cause: &str) -> Reply {
    if Paths::from_env().is_ok_and(|paths| Config::stops_nothing(&paths)) {
        let _ = writeln!(io::stderr(), "holdpoint failed: {cause}");
        return Reply::Silent;
    }
    fallback(cause)
}

fn fallback(cause: &str) -> Reply {
    Reply::Ask(format!("holdpoint failed, so it asks: {}", text::one_line(cause, 1000)))
}

fn render(payload: &Payload, reply: &Reply, remarks: &Remarks) -> Vec<u8> {
    payload.encode_with(reply, remarks).map(|output| format!("{output}\n").into_bytes()).unwrap_or_default()
}

fn respond(payload: &Payload, options: &Options, deadline: Instant, remarks: &Remarks) -> Result<Reply> {
    let paths = Paths::from_env()?;
    let config = options.config.clone().map_or_else(|| Config::load(&paths), Ok);
    match config.as_ref().map(|config| config.mode) {
        Ok(Mode::Off) => return Ok(Reply::Silent),
        Ok(Mode::Observe) => last_resort::prepare(|_| Vec::new(), deadline),
        _ => {}
    }
    #[cfg(debug_assertions)]
    last_resort::fail_if_asked();
    let run = |paths, config| Run {
        paths,
        config,
        host: payload.host,
        mirror: options.mirror,
        wakes: options.wakes,
        deadline,
        remarks: remarks.clone(),
    };
    match payload.decode()? {
        HookEvent::Call(call, prompt_mode) => {
            let run = &run(paths, config?);
            session::calls::before(run, payload, call, prompt_mode, |call| {
                gate::on_call(run, call, prompt_mode)
            })
        }
        HookEvent::Prompt { call, prompt_mode, planning } => {
            let run = &run(paths, config?);
            session::calls::at_dialog(run, &call.origin.clone(), prompt_mode, || {
                mirror::on_prompt(run, payload, call, prompt_mode, planning)
            })
        }
        HookEvent::Form(call, prompt_mode) => {
            let run = &run(paths, config?);
            session::calls::at_dialog(run, &call.origin.clone(), prompt_mode, || {
                form::on_form(run, call, prompt_mode)
            })
        }
        HookEvent::TerminalQuestion { origin, question, prompt_mode } => {
            session::calls::asks_in_terminal(&run(paths, config?), &origin, &question, prompt_mode)?;
            Ok(Reply::Silent)
        }
        // What is open must be closed even while the config is broken.
        HookEvent::Lifecycle(origin, event) => on_lifecycle(
            &run(paths, config.unwrap_or_else(|_| Config::while_broken())),
            payload,
            &origin,
            event,
        ),
        HookEvent::Other => Ok(Reply::Silent),
    }
}

/// A failure of the session's record or of the jail must not keep requests from being closed.
fn on_lifecycle(run: &Run, payload: &Payload, origin: &Origin, event: Lifecycle) -> Result<Reply> {
    let of_session = match session::turns::on_event(run, payload, origin, &event) {
        Ok(Some(reply)) => return Ok(reply),
        other => other,
    };
    let of_jail = jail::on_event(run, payload, origin, &event);
    let mut messages = lifecycle::on_event(run, origin, event, run.host.still_running(payload))?;
    messages.extend(of_jail?);
    if let Err(error) = of_session {
        let _ = writeln!(io::stderr(), "holdpoint failed: {error:#}");
    }
    Ok(results::reply(run, payload, origin, messages))
}
