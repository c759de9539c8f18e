//! From a parked request to a reply: what each way of ending means for the call.
//!
//! An approval is not the end. The call is judged a second time, since a person may take hours and may have
//! edited it. If more is then at stake, a new request takes the old one's place, and if a rule denies it, it is
//! denied.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;

use super::fallback::Fallback;
use super::pending_call::{self, Checkpoint, PendingCall};
use super::{approvers, checkpoints, outcomes, parking, records, request, wording};
use crate::client::{ANSWER_TIMEOUT, Client};
use crate::host::{self, Reply};
use crate::model::record::Progress;
use crate::model::{
    Decided, Decider, Decision, Dialog, Draft, Ending, Kind, Lapse, Parked, Request, Stakes, State, Verdict,
    Wait,
};
use crate::state;
use crate::state::audit::Outcome;
use crate::state::config::OnTimeout;
use crate::state::notes::{self, Note, Stage};

#[derive(Clone, Copy)]
pub(super) struct WaitOptions {
    /// `None` waits for as long as the host lets the hook run.
    pub window: Option<Duration>,
    pub on_timeout: OnTimeout,
    /// The host itself is asking, so `allow` stands for the whole call.
    pub prompted: bool,
}

/// The id of the request that a new one replaces, and how the new one differs.
type Replaced = (String, String);

pub(super) fn for_decision(mut pending: PendingCall, options: WaitOptions) -> Result<Reply> {
    pending_call::register(pending.run, &pending.call.origin)?;
    notes::sweep(&pending.run.paths);
    if let Some(why) = approvers::obstacle(&pending) {
        return Ok(approvers::deny(&pending, &why));
    }
    let reply = decide(&mut pending, options);
    if reply.is_err() && Fallback::current() != Fallback::Deny {
        // The fallback makes the host ask, so the call may still run and needs its checkpoint.
        let _ = leave_to_dialog(&mut pending, None);
    }
    reply
}

fn decide(pending: &mut PendingCall, mut options: WaitOptions) -> Result<Reply> {
    let original = pending.call.command().map(str::to_owned);
    let mut replaced = None;
    loop {
        let (draft, wait) = prepare(pending, options, replaced.take())?;
        let Parked { request, shown } = parking::until_decided(pending, &draft, wait)?;
        let approval = request.state.decided().filter(|decided| decided.by != Decider::Terminal);
        let Some(Decided { decision: Decision::Approve { command: edit, mode, note, .. }, by, .. }) =
            approval
        else {
            return unapproved(pending, options, &request, wait.time);
        };
        // A resumed call may find that its request is an earlier edit's.
        let command = edit.as_ref().or(request.asked.command.as_ref());
        if let Some(command) = command.filter(|command| pending.call.command() != Some(command)) {
            pending.unedited.get_or_insert_with(|| pending.call.pairing_key());
            pending.call = host::with_command(&pending.call, command);
        }

        let by_grant = *by == Decider::Grant;
        pending.judge_again(by_grant)?;
        let stakes = pending.judgement.stakes();
        let more = stakes.beyond(&shown);
        match pending.judgement.verdict {
            Verdict::Deny => {
                overrule(pending)?;
                return Ok(outcomes::deny(pending));
            }
            Verdict::Hold if by_grant || !more.is_empty() => {
                if let Some(why) = approvers::obstacle(pending) {
                    overrule(pending)?;
                    return Ok(approvers::deny(pending, &why));
                }
                if pending.needs_approver() {
                    options.on_timeout = OnTimeout::Deny;
                    pending.dialog =
                        if pending.dialog == Dialog::Open { Dialog::Open } else { Dialog::Absent };
                }
                replaced = Some((request.id.clone(), wording::changed(&more, edit.is_some())));
                pending.notes().take(&pending.id);
                pending.id = state::new_id()?;
                checkpoints::retake(pending);
            }
            verdict => {
                let command = pending.call.command().map(str::to_owned);
                let command = command.filter(|command| original.as_ref() != Some(command));
                let message = wording::to_model(command.as_deref(), note.as_deref());
                start(pending, &request, options, (!by_grant).then_some(stakes), message.clone())?;
                if by_grant && verdict == Verdict::Pass {
                    return Ok(Reply::Silent);
                }
                let (reason, mode) = (wording::approved(&request.id, by), mode.clone());
                if pending.needs_approver() {
                    pending.run.remarks.tell_person(reason.clone());
                }
                return Ok(Reply::Allow { reason, command, mode, message });
            }
        }
    }
}

/// Drafts the request, and writes what must be on disk before anyone can decide it.
fn prepare(
    pending: &mut PendingCall,
    options: WaitOptions,
    replaced: Option<Replaced>,
) -> Result<(Draft, Wait)> {
    let left = pending.run.deadline.saturating_duration_since(Instant::now());
    // Keep some time back for the daemon to record the end of the wait, and to reply.
    let left = left - ANSWER_TIMEOUT.min(left / 3);
    let time = options.window.map_or(left, |window| window.min(left));
    if pending.dialog == Dialog::Open {
        checkpoints::start(pending, Progress::Waiting);
    }
    let mut draft = request::draft(pending, options.prompted);
    // A hook may wait for hours, and needs no store meanwhile.
    pending.checkpoint = Checkpoint::NotNeeded;
    draft.request.expires_at = options.window.and_then(|_| Timestamp::now().checked_add(time).ok());
    (draft.request.asked.supersedes, draft.request.asked.changed) = replaced.unzip();
    records::audit_as(pending, &draft.request, Outcome::Held)?;
    if pending.dialog == Dialog::Open {
        pending.notes().write(&Note { parked: true, ..pending.note(Stage::Running) })?;
    }
    Ok((draft, Wait { time, defer: options.on_timeout == OnTimeout::Defer }))
}

/// Gets an approved call ready to run. `approved` is what a person agreed to lose.
fn start(
    pending: &mut PendingCall,
    request: &Request,
    options: WaitOptions,
    approved: Option<Stakes>,
    message: Option<String>,
) -> Result<()> {
    checkpoints::retake(pending);
    checkpoints::start(pending, Progress::Running);
    // The person approved it as undoable, so the approval does not count if it no longer is.
    let was_promised =
        request.asked.undo.as_ref().is_some_and(|undo| undo.possible) && pending.unedited.is_none();
    let is_broken = was_promised && !pending.judgement.at_risk().is_empty();
    if let Some(undo) = checkpoints::undo(pending).filter(|undo| !undo.possible && is_broken) {
        bail!("it was approved as something that can be undone, but {}", undo.detail);
    }
    super::jail::issue_ticket(pending)?;
    let stage = approved.filter(|_| !options.prompted).map_or(Stage::Running, Stage::Approved);
    // An answer to a prompt has no room for a message, so that waits for the call's end.
    let message = message.filter(|_| options.prompted || pending.run.host.tells_afterwards());
    pending.notes().write(&Note { parked: true, message, ..pending.note(stage) })
}

/// Has the request of a call that was approved say that it is denied after all.
fn overrule(pending: &mut PendingCall) -> Result<()> {
    // The call is denied whether or not the daemon hears of it.
    let _ = Client::start(&pending.run.paths)
        .map(|client| client.overrule(&pending.id, &wording::overruled(pending)));
    forget_unless_racing(pending);
    pending.id = state::new_id()?;
    Ok(())
}

fn unapproved(
    pending: &mut PendingCall,
    options: WaitOptions,
    request: &Request,
    waited: Duration,
) -> Result<Reply> {
    let asked = &request.asked;
    let reply = match &request.state {
        State::Decided { decided: Decided { by: Decider::Terminal, .. }, .. } if options.prompted => {
            return Ok(Reply::Silent);
        }
        _ if pending.needs_approver() => approvers::unapproved(pending, request, waited),
        State::Decided { decided: Decided { decision: Decision::Answer { answers }, by, .. }, .. }
            if *by != Decider::Terminal =>
        {
            let answers_all = asked.kind == Kind::Question && answers.len() == asked.questions.len();
            ensure!(answers_all, "the daemon's answers do not fit the questions");
            Reply::Answer(answers.clone())
        }
        State::Decided { decided: Decided { decision: Decision::Deny { reason }, by, .. }, .. } => {
            Reply::Deny(wording::denied(asked.kind, by, reason.as_deref()))
        }
        State::Deferred if options.on_timeout == OnTimeout::Defer => {
            pending.notes().write(&Note { parked: true, ..pending.note(Stage::Deferred) })?;
            return Ok(Reply::Defer);
        }
        State::Waiting | State::Deferred | State::Lapsed { why: Lapse::Expired, .. }
            if options.on_timeout == OnTimeout::Deny =>
        {
            Reply::Deny(wording::denied_by_timeout(pending, waited))
        }
        _ => return hand_back(pending, request, waited),
    };
    forget_unless_racing(pending);
    Ok(reply)
}

/// Leaves the call to the host's dialog. What the person typed reaches the model when the call ends.
fn hand_back(pending: &mut PendingCall, request: &Request, waited: Duration) -> Result<Reply> {
    let message = match request.state.decided().map(|decided| &decided.decision) {
        Some(Decision::Release { note: Some(note) }) => Some(wording::note_with_hand_back(note)),
        _ => None,
    };
    let why = wording::undecided(request, waited);
    match pending.dialog {
        // Without its note, the call has ended already.
        Dialog::Open if message.is_none() || !pending.notes().has(&pending.id) => Ok(Reply::Silent),
        Dialog::Open => {
            pending.notes().write(&Note { parked: true, message, ..pending.note(Stage::Running) })?;
            Ok(Reply::Silent)
        }
        Dialog::Later => {
            leave_to_dialog(pending, message)?;
            Ok(Reply::Ask(wording::ask(pending, Some(&why))))
        }
        Dialog::Absent => {
            leave_to_dialog(pending, None)?;
            let why = message.into_iter().fold(why, |why, message| format!("{why}. {message}"));
            Ok(Reply::Ask(wording::ask(pending, Some(&why))))
        }
    }
}

/// Prepares for the host's own dialog, where a person may still approve the call.
fn leave_to_dialog(pending: &mut PendingCall, message: Option<String>) -> Result<()> {
    checkpoints::retake(pending);
    checkpoints::start(pending, Progress::Waiting);
    pending.notes().write(&Note { parked: true, message, ..records::note_for_dialog(pending, Stage::Waited) })
}

/// The call will not run. But while a dialog is up, its note stays until the host says which answer came first.
fn forget_unless_racing(pending: &PendingCall) {
    if pending.dialog != Dialog::Open {
        pending.notes().take(&pending.id);
        pending
            .record
            .iter()
            .for_each(|record| checkpoints::after(pending.run, record, &Ending::Refused, false));
    }
}
