//! An MCP server asks the person to fill in a form.
//!
//! The host shows no dialog until the hook has ended, so the form is parked only while someone can answer it.

use anyhow::Result;

use super::context::Run;
use super::pending_call::PendingCall;
use super::wait::{self, WaitOptions};
use crate::host::{PromptMode, Reply};
use crate::model::{Call, Dialog};
use crate::state::config::OnTimeout;

pub(super) fn on_form(run: &Run, call: Call, prompt_mode: PromptMode) -> Result<Reply> {
    let window = run.config.question_window;
    if !run.config.questions || window.is_zero() {
        return Ok(Reply::Silent);
    }
    let mut pending = PendingCall::open(run, call)?;
    if !pending.is_watched() {
        return Ok(Reply::Silent);
    }
    if matches!(prompt_mode, PromptMode::Headless { .. }) {
        pending.dialog = Dialog::Absent;
    }
    let (notes, id) = (pending.notes(), pending.id.clone());
    let options = WaitOptions { window: Some(window), on_timeout: OnTimeout::Ask, prompted: false };
    let reply = wait::for_decision(pending, options);
    // No later event is about the form, so nothing would ever close its note.
    notes.take(&id);
    reply
}
