//! A call is about to be made: pass it, allow it, deny it, or hold it for a person.

use anyhow::Result;

use super::case::Case;
use super::wait::{self, Manner};
use super::{Run, checkpoints, wording};
use crate::host::{Reply, Seat};
use crate::model::record::Progress;
use crate::model::{Call, Dialog, Kind, Mode, Verdict};
use crate::policy::Basis;
use crate::state::audit::Outcome;
use crate::state::config::OnTimeout;
use crate::state::notes::Stage;

pub(super) fn on_call(run: &Run, call: Call, seat: Seat) -> Result<Reply> {
    let kind = call.kind();
    if kind == Kind::Question && !run.config.questions {
        return Ok(Reply::Silent);
    }
    let mut case = Case::open(run, call)?;
    checkpoints::before(&mut case);
    super::jail::issue_ticket(&case)?;
    match case.judgement.verdict {
        _ if kind != Kind::Approval => hold(case, seat),
        verdict if run.config.mode == Mode::Observe => {
            if verdict.stops() {
                // Not even a failure stops a call in this mode.
                let _ = case.audit(Outcome::Observed);
            }
            let_run(&mut case);
            Ok(Reply::Silent)
        }
        Verdict::Pass => {
            if case.judgement.deciding().any(|finding| finding.basis == Basis::Undoable) {
                case.audit(Outcome::Allowed)?;
            }
            let_run(&mut case);
            Ok(Reply::Silent)
        }
        Verdict::Allow => allow(&mut case),
        Verdict::Hold => hold(case, seat),
        Verdict::Deny => Ok(deny(&case)),
    }
}

pub(super) fn allow(case: &mut Case) -> Result<Reply> {
    case.audit(Outcome::Allowed)?;
    let_run(case);
    Ok(Reply::Allow { reason: wording::allowed(case), command: None, mode: None, message: None })
}

pub(super) fn deny(case: &Case) -> Reply {
    // A log that cannot be written must not soften a deny.
    let _ = case.audit(Outcome::Denied);
    Reply::Deny(wording::denied_by_policy(case))
}

/// Opens a call that runs unasked on the timeline. Without its note, the next checkpoint closes it.
fn let_run(case: &mut Case) {
    checkpoints::start(case, Progress::Running);
    if case.record.is_some() {
        let _ = case.notes().write(&case.note(Stage::Passed));
    }
}

fn hold(mut case: Case, seat: Seat) -> Result<Reply> {
    let config = &case.run.config;
    let window = config.window_for(case.call.kind());
    // A question or a plan has a dialog of its own.
    let has_dialog = case.call.kind() != Kind::Approval || case.run.host.can_ask();
    let is_headless = matches!(seat, Seat::Away { .. });
    case.dialog = if has_dialog && !is_headless { Dialog::Later } else { Dialog::Absent };
    let on_timeout = match config.on_timeout {
        _ if !has_dialog => OnTimeout::Deny,
        OnTimeout::Deny if case.call.kind() == Kind::Question => OnTimeout::Ask,
        // Anywhere else the host would take `defer` for no opinion, and run the call.
        OnTimeout::Defer if seat != (Seat::Away { can_defer: true }) || case.call.id.is_none() => {
            OnTimeout::Ask
        }
        chosen => chosen,
    };
    match seat {
        // Waiting here would lock the person out of their own terminal.
        Seat::Desk if case.run.mirror => return leave_to_host(&mut case, Stage::Asked),
        Seat::Aside if case.run.mirror && has_dialog && !case.is_reviewed() && !case.is_watched() => {
            return leave_to_host(&mut case, Stage::Waited);
        }
        _ if window.is_zero() && on_timeout == OnTimeout::Deny => {
            let _ = case.audit(Outcome::Expired);
            return Ok(Reply::Deny(wording::denied_by_timeout(&case, window)));
        }
        _ if window.is_zero() => return leave_to_host(&mut case, Stage::Waited),
        _ => {}
    }
    let deferred = case
        .notes()
        .all()
        .into_iter()
        .find(|note| note.stage == Stage::Deferred && note.call == case.call.id);
    if let Some(note) = deferred.filter(|note| note.pairs.first() == Some(&case.call.pairing_key())) {
        case.id = note.id;
    }
    wait::for_decision(case, Manner { window: Some(window), on_timeout, prompted: false })
}

fn leave_to_host(case: &mut Case, stage: Stage) -> Result<Reply> {
    let shown_anyway = case.call.kind() != Kind::Approval && stage == Stage::Asked;
    case.audit(Outcome::Held)?;
    // A Yes in the terminal runs the call at once, without a word to us.
    checkpoints::start(case, Progress::Waiting);
    case.notes().write(&case.note_for_dialog(stage))?;
    Ok(if shown_anyway { Reply::Silent } else { Reply::Ask(wording::ask(case, None)) })
}
