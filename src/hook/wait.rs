//! From a parked request to a reply: what each way of ending means for the call.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::case::{self, Case};
use super::checkpoints::{self, Checkpoint};
use super::{gate, parking, request, wording};
use crate::client::PATIENCE;
use crate::host::{self, Reply};
use crate::model::record::Progress;
use crate::model::{
    BY_GRANT, BY_TERMINAL, Decision, Draft, Ending, Kind, Parked, Request, Status, Verdict, Wait,
};
use crate::state;
use crate::state::audit::Outcome;
use crate::state::config::OnTimeout;
use crate::state::notes::{self, Note, Stage};

#[derive(Clone, Copy)]
pub(super) struct Manner {
    /// `None` waits for as long as the host lets the hook run.
    pub window: Option<Duration>,
    pub on_timeout: OnTimeout,
    /// The host itself is asking, so `allow` stands for the whole call.
    pub prompted: bool,
    /// And its dialog is up meanwhile.
    pub mirrored: bool,
}

pub(super) fn for_decision(mut case: Case, manner: Manner) -> Result<Reply> {
    case::register(case.run, &case.call.origin)?;
    notes::sweep(&case.run.paths);
    let reply = decide(&mut case, manner);
    if reply.is_err() {
        // The fallback puts the call before a person, who may say yes.
        let _ = leave_to_dialog(&mut case);
    }
    reply
}

fn decide(case: &mut Case, manner: Manner) -> Result<Reply> {
    let original = case.call.command().map(str::to_owned);
    let mut replaces = None;
    loop {
        let (draft, wait) = prepare(case, manner, replaces.take())?;
        let Parked { request, shown } = parking::until_decided(case, &draft, wait)?;
        let by_terminal = request.decided_by.as_deref() == Some(BY_TERMINAL);
        let (edit, note) = match (request.status, &request.decision) {
            (Status::Approved, Some(Decision::Approve { command, note, .. })) if !by_terminal => {
                (command, note)
            }
            _ => return unapproved(case, manner, &request, wait.time),
        };
        // A resumed call may find that its request is an earlier edit's.
        let command = edit.as_ref().or(request.command.as_ref());
        if let Some(command) = command.filter(|command| case.call.command() != Some(command)) {
            case.unedited.get_or_insert_with(|| case.call.pairing_key());
            case.call = host::with_command(&case.call, command);
        }

        let by_grant = request.decided_by.as_deref() == Some(BY_GRANT);
        let judge = &case.judge;
        case.judgement =
            if by_grant { judge.judge(&case.call) } else { judge.judge_without_grants(&case.call) }?;
        let stakes = case.judgement.stakes();
        let more = stakes.beyond(&shown);
        match case.judgement.verdict {
            Verdict::Deny => {
                case.notes().take(&case.id);
                case.id = state::new_id()?;
                return Ok(gate::deny(case));
            }
            Verdict::Hold if by_grant || !more.is_empty() => {
                replaces = Some((request.id.clone(), wording::changed(&more, edit.is_some())));
                case.notes().take(&case.id);
                case.id = state::new_id()?;
                checkpoints::retake(case);
            }
            verdict => {
                let command = case
                    .call
                    .command()
                    .map(str::to_owned)
                    .filter(|_| case.call.command() != original.as_deref());
                let message = wording::to_model(command.as_deref(), note.as_deref());
                start_as_promised(case, &request)?;
                super::jail::issue_ticket(case)?;
                // An answer to a prompt has no room for a message, so that waits for the call's end.
                let stage =
                    if manner.prompted || by_grant { Stage::Running } else { Stage::Approved(stakes) };
                let later = message.clone().filter(|_| manner.prompted || case.run.host.tells_afterwards());
                case.notes().write(&Note { parked: true, message: later, ..case.note(stage) })?;
                if by_grant && verdict == Verdict::Pass {
                    return Ok(Reply::Silent);
                }
                return Ok(Reply::Allow { reason: wording::approved(&request), command, message });
            }
        }
    }
}

/// Drafts the request, and leaves the traces that must be there before anyone can decide it.
fn prepare(case: &mut Case, manner: Manner, replaces: Option<(String, String)>) -> Result<(Draft, Wait)> {
    let left = case.run.deadline.saturating_duration_since(Instant::now());
    // The daemon needs some of it to record the end of the wait, and to say so.
    let left = left - PATIENCE.min(left / 3);
    let time = manner.window.map_or(left, |window| window.min(left));
    if manner.mirrored {
        checkpoints::start(case, Progress::Waiting);
    }
    let mut draft = request::draft(case, manner.prompted);
    // A hook may wait for hours, and needs no store meanwhile.
    case.checkpoint = Checkpoint::NotNeeded;
    draft.request.mirrored = manner.mirrored;
    draft.request.expires_at = manner.window.and_then(|_| Timestamp::now().checked_add(time).ok());
    (draft.request.supersedes, draft.request.changed) = replaces.unzip();
    case.audit_as(&draft.request, Outcome::Held)?;
    if manner.mirrored {
        case.notes().write(&Note { parked: true, ..case.note(Stage::Running) })?;
    }
    Ok((draft, Wait { time, defer: manner.on_timeout == OnTimeout::Defer }))
}

/// A yes to something that could be undone is no yes to something that cannot.
fn start_as_promised(case: &mut Case, request: &Request) -> Result<()> {
    checkpoints::retake(case);
    checkpoints::start(case, Progress::Running);
    let was_promised = request.undo.as_ref().is_some_and(|undo| undo.possible) && case.unedited.is_none();
    match checkpoints::undo(case)
        .filter(|undo| !undo.possible && was_promised && !case.judgement.doomed().is_empty())
    {
        Some(undo) => bail!("it was approved as something that can be undone, but {}", undo.detail),
        None => Ok(()),
    }
}

/// The host is to ask a person, who may say yes.
fn leave_to_dialog(case: &mut Case) -> Result<()> {
    checkpoints::retake(case);
    checkpoints::start(case, Progress::Waiting);
    case.notes().write(&Note { parked: true, ..case.note(Stage::Waited) })
}

fn unapproved(case: &mut Case, manner: Manner, request: &Request, waited: Duration) -> Result<Reply> {
    let by_terminal = request.decided_by.as_deref() == Some(BY_TERMINAL);
    let timed_out = matches!(request.status, Status::Pending | Status::Expired);
    let reply = match (request.status, &request.decision) {
        _ if by_terminal && manner.prompted => return Ok(Reply::Silent),
        (Status::Answered, Some(Decision::Answer { answers })) if !by_terminal => {
            let answers_all = request.kind == Kind::Question && answers.len() == request.questions.len();
            if !answers_all {
                bail!("the daemon's answers do not fit the questions");
            }
            Reply::Answer(answers.clone())
        }
        (Status::Denied, Some(Decision::Deny { reason })) => {
            Reply::Deny(wording::denied(request, reason.as_deref()))
        }
        (Status::Pending, _) if request.deferred && manner.on_timeout == OnTimeout::Defer => {
            return case
                .notes()
                .write(&Note { parked: true, ..case.note(Stage::Deferred) })
                .map(|()| Reply::Defer);
        }
        _ if timed_out && manner.on_timeout == OnTimeout::Deny => {
            Reply::Deny(wording::denied_by_timeout(case, waited))
        }
        _ if manner.mirrored => return Ok(Reply::Silent),
        _ => {
            leave_to_dialog(case)?;
            let why = wording::undecided(request, waited);
            return Ok(Reply::Ask(wording::ask(case, Some(&why))));
        }
    };
    // The mirror's note stays until the host says which answer came first.
    if !manner.mirrored {
        case.notes().take(&case.id);
        case.record.iter().for_each(|record| checkpoints::after(case.run, record, &Ending::Refused, false));
    }
    Ok(reply)
}
