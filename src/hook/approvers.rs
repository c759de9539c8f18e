//! A call that only a rule's approvers can approve, on the hub.
//!
//! The queue refuses anyone else's approval. The hook's part is that the host's dialog never gets the call: it waits
//! before any dialog, and every end but their approval is a deny. This file says why, in each case.

use std::time::Duration;

use super::pending_call::PendingCall;
use super::{records, wording};
use crate::host::Reply;
use crate::model::{Decision, Dialog, Request, State, Status, units};
use crate::state::audit::Outcome;

pub const DIALOG_IS_UP: &str =
    "the user's own prompt cannot stand in for them. Make the same call again, and it will wait for them";

/// Why the call cannot wait for its approvers, if it needs any.
pub fn obstacle(pending: &PendingCall) -> Option<String> {
    match pending.dialog {
        _ if !pending.needs_approver() => None,
        // After an edit, the dialog is about another command.
        Dialog::Open if pending.unedited.is_none() => Some(DIALOG_IS_UP.into()),
        _ => without_hub(pending),
    }
}

fn without_hub(pending: &PendingCall) -> Option<String> {
    match pending.joined_inbox() {
        Some(Ok(welcome)) if welcome.owner.is_some() => None,
        Some(Err(error)) => Some(format!("the hub is unreachable: {error:#}")),
        _ => Some("this machine has joined no hub, which is where they would approve it".into()),
    }
}

/// Denies a call that has no request.
pub fn deny(pending: &PendingCall, why: &str) -> Reply {
    let _ = records::audit(pending, Outcome::Denied);
    Reply::Deny(wording::without_approver(pending, why))
}

/// The reply once the request has ended in any way but their approval.
pub fn unapproved(pending: &PendingCall, request: &Request, waited: Duration) -> Reply {
    let why = match (&request.state, request.state.status()) {
        (State::Decided { decided, .. }, Status::Denied) => {
            let by = decided.by.name().map_or_else(|| decided.by.to_string(), str::to_owned);
            match &decided.decision {
                Decision::Deny { reason: Some(reason) } => format!("it was denied by {by}: {reason}"),
                _ => format!("it was denied by {by}"),
            }
        }
        (_, Status::Released) => "it was handed back to the terminal, which cannot approve it".into(),
        (_, Status::Pending | Status::Expired) => {
            let timed_out = format!("it timed out after {}", units::show_time(waited));
            without_hub(pending).into_iter().fold(timed_out, |timed_out, why| format!("{timed_out}; {why}"))
        }
        (_, status) => format!("the request was {status}"),
    };
    Reply::Deny(wording::without_approver(pending, &why))
}
