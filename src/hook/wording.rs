//! The text of the hook's replies.
//!
//! A model reads much of it. It must be able to tell whether a person refused, a rule refused, nobody
//! answered or holdpoint failed, since each calls for a different next step.

use std::time::Duration;

use super::pending_call::PendingCall;
use super::{checkpoints, request};
use crate::host::reasons::{self, NO_WORKAROUND};
use crate::model::{Decider, Dialog, Kind, Request, Status, Undo, text, units};
use crate::policy::{Basis, Judgement};

const MAX_LINES: usize = 6;

/// A line for each thing at stake, then the reason.
fn stakes(pending: &PendingCall) -> String {
    let request = request::describe(pending).asked;
    let mut lines: Vec<String> =
        request.effects.iter().take(MAX_LINES).map(|effect| effect.to_string()).collect();
    if request.effects.len() > MAX_LINES {
        lines.push(format!("and {} more", request.effects.len() - MAX_LINES));
    }
    if lines.is_empty() {
        lines.push(request.title);
    }
    if request.kind == Kind::Approval {
        lines.extend(grounds(&pending.judgement));
    }
    lines.iter().map(|line| text::one_line(&pending.secrets().mask(line), 400)).collect::<Vec<_>>().join("\n")
}

/// What gave the verdict: a line that names the built-in rules, and one for anything else.
fn grounds(judgement: &Judgement) -> impl Iterator<Item = String> {
    let (mut rules, mut others) = (Vec::new(), Vec::new());
    for finding in judgement.deciding() {
        let (list, text) = match &finding.basis {
            Basis::BuiltIn(id) => (&mut rules, id.to_string()),
            basis => (&mut others, basis.to_string()),
        };
        list.extend((!list.contains(&text)).then_some(text));
    }
    let lines = [("Rule", rules.join(", ")), ("Why", others.join("; "))];
    lines.into_iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("{label}: {text}"))
}

/// The text of the host's dialog. Where there is no dialog, the model reads it as the call's error.
pub(super) fn ask(pending: &PendingCall, why: Option<&str>) -> String {
    let lead = why.map_or("holdpoint paused this:".to_owned(), |why| format!("holdpoint: {why}."));
    let asked = format!("{lead}\n{}", stakes(pending));
    let has_stakes = !pending.judgement.at_risk().is_empty();
    match has_stakes.then(|| checkpoints::undo(pending)).flatten() {
        // The reply becomes a deny, and a call that does not run has nothing to undo.
        _ if !pending.run.payload.can_ask() => asked,
        _ if pending.dialog == Dialog::Absent && pending.call.kind() == Kind::Approval => {
            reasons::cannot_ask(&asked)
        }
        Some(Undo { possible: true, detail }) => {
            format!("{asked}\n`holdpoint undo {}` would undo it: {detail}.", pending.id)
        }
        Some(Undo { detail, .. }) => {
            format!("{asked}\nIt cannot be undone in full: {}.", text::one_line(&detail, 400))
        }
        None => asked,
    }
}

pub(super) fn undecided(request: &Request, waited: Duration) -> String {
    match request.state.status() {
        Status::Released => "the user handed this back to the terminal".to_owned(),
        Status::Pending | Status::Expired => {
            format!("timed out, as nobody decided within {}", units::show_time(waited))
        }
        status => format!("the request was {status}"),
    }
}

pub(super) fn allowed(pending: &PendingCall) -> String {
    format!("holdpoint: allowed by {}", text::one_line(&pending.judgement.reason(), 400))
}

pub(super) fn approved(id: &str, by: &Decider) -> String {
    format!("holdpoint: request {id} approved by {}", by.name().map_or_else(|| by.to_string(), str::to_owned))
}

/// Why a call that was approved is denied after all.
pub(super) fn overruled(pending: &PendingCall) -> String {
    let request = request::describe(pending).asked;
    let what = match request.command.filter(|_| pending.unedited.is_some()) {
        Some(edited) => format!("the edited command `{edited}`"),
        None => "the call, when checked again,".to_owned(),
    };
    format!("{what} is not allowed: {} ({})", request.title, request.reason)
}

pub(super) fn note_with_hand_back(note: &str) -> String {
    format!("The user left a note about this call: {note}")
}

/// The host does not tell the model that its command was replaced.
pub(super) fn to_model(edited: Option<&str>, note: Option<&str>) -> Option<String> {
    let edited = edited
        .map(|command| format!("The user edited your command before approving it. What ran: {command}"));
    let note = note.map(|note| format!("The user approved with a note: {note}"));
    [edited, note].into_iter().flatten().reduce(|first, second| format!("{first}\n{second}"))
}

pub(super) fn denied(kind: Kind, by: &Decider, reason: Option<&str>) -> String {
    if *by == Decider::Reviewer {
        let reason = reason.unwrap_or_default();
        return format!(
            "The model that reviews calls for the user denied this one: {reason}\n{NO_WORKAROUND} If it is needed, tell the user."
        );
    }
    let (what, next) = match kind {
        Kind::Approval => ("denied this call", NO_WORKAROUND),
        Kind::Question => ("declined to answer", "Do not ask the same question again."),
        Kind::Plan => ("rejected this plan", "Revise the plan before you act on it."),
    };
    let reason = reason.map(|reason| format!(" Their reason: {reason}\n")).unwrap_or(" ".into());
    format!("The user {what}.{reason}{next}")
}

pub(super) fn denied_by_policy(pending: &PendingCall) -> String {
    format!(
        "holdpoint's policy denies this call:\n{}\n{NO_WORKAROUND} If it is needed, tell the user.",
        stakes(pending)
    )
}

pub(super) fn denied_by_timeout(pending: &PendingCall, waited: Duration) -> String {
    let (waited, stakes) = (units::show_time(waited), stakes(pending));
    format!(
        "holdpoint: timed out, as nobody decided within {waited}, so this call did not run:\n{stakes}\n\
         {NO_WORKAROUND} Go on with other work, and tell the user."
    )
}

pub(super) fn without_approver(pending: &PendingCall, why: &str) -> String {
    let (names, stakes) = (pending.judgement.approvers.join(" or "), stakes(pending));
    format!(
        "holdpoint: only {names} can approve this call, and {}.\nIt did not run:\n{stakes}\n\
         {NO_WORKAROUND} Go on with other work, and tell the user.",
        why.trim_end_matches('.')
    )
}

pub(super) fn without_team_policy(error: &anyhow::Error) -> String {
    format!(
        "holdpoint failed to get the team's policy, so no call can run: {}\n{NO_WORKAROUND} Tell the user.",
        text::one_line(&format!("{error:#}"), 1000)
    )
}

/// How a new request differs from the one that was approved.
pub(super) fn changed(more: &[&str], edited: bool) -> String {
    let lead = if edited { "The edited command also risks" } else { "Since it was shown, it also risks" };
    match more.split_at(more.len().min(MAX_LINES)) {
        ([], _) => "The grant that covered it is gone".to_owned(),
        (all, []) => format!("{lead}: {}", all.join(", ")),
        (some, rest) => format!("{lead}: {}, and {} more", some.join(", "), rest.len()),
    }
}

/// For a person who has piped in a payload by hand.
pub(super) fn how_to_answer(request: &Request, time: Duration) -> String {
    let id = &request.id;
    let commands = match request.asked.kind {
        _ if !request.asked.approvers.is_empty() => {
            let names = request.asked.approvers.join(" or ");
            format!("holdpoint deny {id} --reason TEXT\nOnly {names} can approve it, on the hub.")
        }
        Kind::Question => format!("holdpoint answer {id}"),
        Kind::Approval | Kind::Plan => format!("holdpoint approve {id}\n  holdpoint deny {id} --reason TEXT"),
    };
    let (title, time) = (text::one_line(&request.asked.title, 200), units::show_time(time));
    format!(
        "holdpoint: waiting up to {time} on request {id}: {title}\nIn another terminal:\n  holdpoint show {id}\n  {commands}"
    )
}
