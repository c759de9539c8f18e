//! The event before a call: pass it, allow it, deny it, or hold it for a person.
//!
//! [`on_call`] judges the call, takes its checkpoint and acts on the verdict. How a call is held depends on
//! when the host can show its own dialog. If the dialog can be open while a hook runs, the reply is `ask`,
//! and `mirror` offers the request elsewhere once the dialog opens. Otherwise the hook waits here, through
//! `wait`, and the dialog is the fallback.

use anyhow::Result;

use super::context::Run;
use super::fallback::Fallback;
use super::outcomes::{allow, deny, let_run};
use super::pending_call::PendingCall;
use super::wait::{self, WaitOptions};
use super::{approvers, checkpoints, records, wording};
use crate::host::{PromptMode, Reply};
use crate::model::record::Progress;
use crate::model::{Call, Dialog, Kind, Mode, Verdict};
use crate::policy::Basis;
use crate::state::audit::Outcome;
use crate::state::config::OnTimeout;
use crate::state::notes::Stage;

pub(super) fn on_call(run: &Run, call: Call, prompt_mode: PromptMode) -> Result<Reply> {
    let kind = call.kind();
    if kind == Kind::Question && !run.config.questions {
        return Ok(Reply::Silent);
    }
    let mut pending = PendingCall::open(run, call)?;
    checkpoints::before(&mut pending);
    super::jail::issue_ticket(&pending)?;
    match pending.judgement.verdict {
        _ if kind != Kind::Approval => hold(pending, prompt_mode),
        verdict if !pending.is_enforced() => {
            if verdict.stops() && run.config.mode == Mode::Observe {
                // Not even a failure stops a call in this mode.
                let _ = records::audit(&pending, Outcome::Observed);
            }
            let_run(&mut pending);
            Ok(Reply::Silent)
        }
        Verdict::Pass => {
            if pending.judgement.deciding().any(|finding| finding.basis == Basis::Undoable) {
                records::audit(&pending, Outcome::Allowed)?;
            }
            let_run(&mut pending);
            Ok(Reply::Silent)
        }
        Verdict::Allow => allow(&mut pending),
        Verdict::Hold => hold(pending, prompt_mode),
        Verdict::Deny => Ok(deny(&pending)),
    }
}

/// The call gets the fallback, with the config's error. But a team's policy holds without the user's config, and
/// has a say in which fallback that is.
pub(super) fn with_broken_config(run: &Run, call: Call, error: anyhow::Error) -> Result<Reply> {
    if let Ok(pending) = PendingCall::open(run, call)
        && pending.judgement.by_team
        && pending.judgement.verdict == Verdict::Deny
    {
        return Ok(deny(&pending));
    }
    Fallback::note_unread(&error);
    Err(error)
}

fn hold(mut pending: PendingCall, prompt_mode: PromptMode) -> Result<Reply> {
    let config = &pending.run.config;
    let window = config.window_for(pending.call.kind());
    // A question or a plan has a dialog of its own. One that needs an approver must never get a dialog.
    let has_dialog =
        pending.call.kind() != Kind::Approval || (!pending.needs_approver() && pending.run.payload.can_ask());
    let is_headless = matches!(prompt_mode, PromptMode::Headless { .. });
    pending.dialog = if has_dialog && !is_headless { Dialog::Later } else { Dialog::Absent };
    let on_timeout = match config.on_timeout {
        _ if !has_dialog => OnTimeout::Deny,
        OnTimeout::Deny if pending.call.kind() == Kind::Question => OnTimeout::Ask,
        // Anywhere else the host would take `defer` for no opinion, and run the call.
        OnTimeout::Defer
            if prompt_mode != (PromptMode::Headless { can_defer: true }) || pending.call.id.is_none() =>
        {
            OnTimeout::Ask
        }
        chosen => chosen,
    };
    match prompt_mode {
        _ if pending.needs_approver() && window.is_zero() => {
            return Ok(approvers::deny(&pending, "`window` is 0, so no call waits for them"));
        }
        _ if pending.needs_approver() => {}
        // Waiting here would lock the person out of their own terminal.
        PromptMode::Concurrent if pending.run.mirror => return leave_to_host(&mut pending, Stage::Asked),
        PromptMode::AfterHook
            if pending.run.mirror && has_dialog && !pending.is_reviewed() && !pending.is_watched() =>
        {
            return leave_to_host(&mut pending, Stage::Waited);
        }
        _ if window.is_zero() && on_timeout == OnTimeout::Deny => {
            let _ = records::audit(&pending, Outcome::Expired);
            return Ok(Reply::Deny(wording::denied_by_timeout(&pending, window)));
        }
        _ if window.is_zero() => return leave_to_host(&mut pending, Stage::Waited),
        _ => {}
    }
    let deferred = pending
        .notes()
        .all()
        .into_iter()
        .find(|note| note.stage == Stage::Deferred && note.call == pending.call.id);
    if let Some(note) = deferred.filter(|note| note.pairs.first() == Some(&pending.call.pairing_key())) {
        pending.id = note.id;
    }
    wait::for_decision(pending, WaitOptions { window: Some(window), on_timeout, prompted: false })
}

fn leave_to_host(pending: &mut PendingCall, stage: Stage) -> Result<Reply> {
    let shown_anyway = pending.call.kind() != Kind::Approval && stage == Stage::Asked;
    records::audit(pending, Outcome::Held)?;
    // A Yes in the terminal runs the call at once, and the hook is not told.
    checkpoints::start(pending, Progress::Waiting);
    pending.notes().write(&records::note_for_dialog(pending, stage))?;
    Ok(if shown_anyway { Reply::Silent } else { Reply::Ask(wording::ask(pending, None)) })
}
