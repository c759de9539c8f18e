//! The ends of a call that needs nobody: it runs, it is allowed, or it is denied.

use anyhow::Result;

use super::pending_call::PendingCall;
use super::{checkpoints, records, wording};
use crate::host::Reply;
use crate::model::record::Progress;
use crate::state::audit::Outcome;
use crate::state::notes::Stage;

pub(super) fn allow(pending: &mut PendingCall) -> Result<Reply> {
    records::audit(pending, Outcome::Allowed)?;
    let_run(pending);
    Ok(Reply::Allow { reason: wording::allowed(pending), command: None, mode: None, message: None })
}

pub(super) fn deny(pending: &PendingCall) -> Reply {
    // A log that cannot be written must not soften a deny.
    let _ = records::audit(pending, Outcome::Denied);
    Reply::Deny(wording::denied_by_policy(pending))
}

/// Opens a timeline entry for a call that needs no approval. If its note cannot be written, the next checkpoint
/// closes the entry.
pub fn let_run(pending: &mut PendingCall) {
    checkpoints::start(pending, Progress::Running);
    if pending.record.is_some() {
        let _ = pending.notes().write(&pending.note(Stage::Passed));
    }
}
