//! The event when the host is about to prompt: offer the same request in the inbox and the channels too.
//!
//! This is called mirroring, and the first answer wins. The prompt may come from a hold by `gate`, or from
//! the host's own permission settings. The note that `gate` left tells which, and whether the call has been
//! approved or waited for already, so that nobody is asked twice.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::context::Run;
use super::pending_call::PendingCall;
use super::wait::{self, WaitOptions};
use super::{approvers, checkpoints, outcomes};
use crate::host::{PromptMode, Reply};
use crate::model::{Call, Dialog, Kind, Verdict, units};
use crate::policy::Basis;
use crate::state::config::OnTimeout;
use crate::state::notes::{Note, Stage};
use crate::state::sessions;

/// A prompt follows its call at once. An older note is about an earlier call with the same input.
const MAX_NOTE_AGE: Duration = Duration::from_mins(1);

pub(super) fn on_prompt(run: &Run, call: Call, prompt_mode: PromptMode, planning: bool) -> Result<Reply> {
    let (config, kind) = (&run.config, call.kind());
    let window = config.window_for(kind);
    if (kind == Kind::Question && !config.questions)
        || (kind == Kind::Approval && config.mode.stops_nothing() && config.team.is_empty())
    {
        return Ok(Reply::Silent);
    }
    let mut pending = PendingCall::open(run, call)?;
    if kind == Kind::Approval && !pending.is_enforced() {
        return Ok(Reply::Silent);
    }
    if pending.judgement.verdict == Verdict::Deny {
        return Ok(outcomes::deny(&pending));
    }
    let by_grant = pending.judgement.deciding().all(|finding| matches!(finding.basis, Basis::Grant(_)));
    match claim_note(&mut pending)?.map(|note| note.stage) {
        Some(Stage::Approved(shown)) if pending.judgement.stakes().beyond(&shown).is_empty() => {
            return Ok(Reply::Allow {
                reason: "holdpoint: approved already".into(),
                command: None,
                mode: None,
                message: None,
            });
        }
        _ if pending.needs_approver() => return Ok(approvers::deny(&pending, approvers::DIALOG_IS_UP)),
        Some(Stage::Waited) => return Ok(Reply::Silent),
        // An `allow` rule yields to the host's own `ask` rules. A grant does not: it was given for this very prompt.
        _ if pending.judgement.verdict == Verdict::Allow && by_grant && !planning => {
            checkpoints::retake(&mut pending);
            return outcomes::allow(&mut pending);
        }
        _ => {}
    }
    let window = match prompt_mode {
        _ if window.is_zero() => return Ok(Reply::Silent),
        PromptMode::Concurrent => None,
        // Here waiting would hide or delay the host's own answer.
        PromptMode::AfterHook | PromptMode::Headless { .. } if !pending.is_watched() => {
            return Ok(Reply::Silent);
        }
        _ => Some(window),
    };
    pending.dialog = match prompt_mode {
        PromptMode::Concurrent => Dialog::Open,
        PromptMode::AfterHook | PromptMode::Unknown => Dialog::Later,
        PromptMode::Headless { .. } => Dialog::Absent,
    };
    if kind == Kind::Plan {
        let seen = sessions::read(&run.paths, &pending.call.origin.session).modes;
        pending.modes = run.host.modes_after_plan(run.payload, &seen);
    }
    checkpoints::before(&mut pending);
    wait::for_decision(pending, WaitOptions { window, on_timeout: OnTimeout::Ask, prompted: true })
}

/// Finds what was noted before the call, and uses it up: each note answers one prompt.
fn claim_note(pending: &mut PendingCall) -> Result<Option<Note>> {
    let (notes, pair, now) = (pending.notes(), pending.call.pairing_key(), Timestamp::now());
    let fits = |note: &Note| {
        let open = matches!(note.stage, Stage::Passed | Stage::Asked | Stage::Waited | Stage::Approved(_));
        open && note.pairs.last() == Some(&pair) && units::between(note.at, now) < MAX_NOTE_AGE
    };
    let Some(note) = notes.all().into_iter().rfind(|note| fits(note) && notes.take(&note.id)) else {
        return Ok(None);
    };
    notes.write(&Note { stage: Stage::Running, ..note.clone() })?;
    // A request that has been decided keeps its id. If this prompt is parked, it is as a new one.
    if matches!(note.stage, Stage::Passed | Stage::Asked) {
        pending.id.clone_from(&note.id);
        pending.record.clone_from(&note.record);
    }
    pending.call.id.clone_from(&note.call);
    Ok(Some(note))
}
