//! What the hook writes down about a call: its line in the audit log, and its note for the host's dialog.

use anyhow::Result;

use super::pending_call::PendingCall;
use super::request;
use crate::model::{Request, Verdict};
use crate::state::audit::{self, LogEntry, Outcome};
use crate::state::notes::{Note, Stage};

/// A note on a call that the host's dialog is to ask about.
pub fn note_for_dialog(pending: &PendingCall, stage: Stage) -> Note {
    Note { request: Some(request::describe(pending)), ..pending.note(stage) }
}

/// Writes the verdict to the audit log.
pub fn audit(pending: &PendingCall, outcome: Outcome) -> Result<()> {
    audit_as(pending, &request::describe(pending), outcome)
}

pub fn audit_as(pending: &PendingCall, request: &Request, outcome: Outcome) -> Result<()> {
    // A question, a plan and a prompt of the host's own are held whatever policy says.
    let verdict = if outcome == Outcome::Held { Verdict::Hold } else { pending.judgement.verdict };
    audit::append(&pending.run.paths, &LogEntry { verdict, outcome, ..LogEntry::of(request) })
}
