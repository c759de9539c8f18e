//! The session's record around a call. With nothing due, this costs a `stat` or two.

use anyhow::Result;
use jiff::Timestamp;

use super::{hand_over, update};
use crate::hook::context::Run;
use crate::host::{PromptMode, Reply};
use crate::model::{AgentNotice, Call, Kind, NoticeReason, Origin};
use crate::state::sessions::{self, Activity, OpenDialog};

/// Has `decide` reply to a call that is about to be made, unless the agent has been told to stop.
pub fn before(
    run: &Run,
    call: Call,
    prompt_mode: PromptMode,
    decide: impl FnOnce(Call) -> Result<Reply>,
) -> Result<Reply> {
    let (origin, kind) = (call.origin.clone(), call.kind());
    let reply = unless_stopped(run, &origin, || decide(call))?;
    // From here on the verdict stands, whatever becomes of the record.
    let _ = match reply {
        Reply::Ask(_) => open_dialog(run, &origin, prompt_mode),
        Reply::Silent if kind != Kind::Approval => open_dialog(run, &origin, prompt_mode),
        Reply::Silent | Reply::Allow { .. } => deliver(run, &origin, false),
        _ => Ok(()),
    };
    Ok(reply)
}

/// Has `decide` reply to a dialog that the host is about to open.
pub fn at_dialog(
    run: &Run,
    origin: &Origin,
    prompt_mode: PromptMode,
    decide: impl FnOnce() -> Result<Reply>,
) -> Result<Reply> {
    let reply = unless_stopped(run, origin, || {
        let _ = open_dialog(run, origin, prompt_mode);
        decide()
    })?;
    if !matches!(reply, Reply::Silent | Reply::Ask(_)) && sessions::is_due(&run.paths, &origin.session) {
        let _ = update(run, origin, |session| session.dialog.take_if(|dialog| dialog.agent == origin.agent));
    }
    Ok(reply)
}

/// A question that only the terminal can show is still one that people should hear of.
pub fn asks_in_terminal(run: &Run, origin: &Origin, question: &str, prompt_mode: PromptMode) -> Result<()> {
    open_dialog(run, origin, prompt_mode)?;
    if !sessions::is_due(&run.paths, &origin.session) {
        return Ok(());
    }
    let question = crate::model::last_words::shortened(&run.secrets_near(origin).mask(question));
    update(run, origin, |session| {
        if session.dialog.is_some() {
            session.last_message = Some(question);
            session.notice =
                Some(AgentNotice { reason: NoticeReason::Question, at: Timestamp::now(), asked_by: None });
        }
    })
}

/// A call has ended, and with it any dialog about it.
pub(super) fn after(run: &Run, origin: &Origin) -> Result<()> {
    deliver(run, origin, true)
}

fn unless_stopped(run: &Run, origin: &Origin, decide: impl FnOnce() -> Result<Reply>) -> Result<Reply> {
    if let Some(stop) = stop(run, origin)? {
        return Ok(stop);
    }
    let reply = decide()?;
    // The order may have come while the call was waiting for a decision.
    let stop = if reply == Reply::Silent { None } else { stop(run, origin).unwrap_or_default() };
    Ok(stop.unwrap_or(reply))
}

/// A call also shows that the agent is at work, as when another hook has kept its turn going.
fn stop(run: &Run, origin: &Origin) -> Result<Option<Reply>> {
    if !sessions::is_due(&run.paths, &origin.session) {
        return Ok(None);
    }
    let by = update(run, origin, |session| {
        let stop = &mut session.mailbox.stop;
        // With no turns, nothing else would ever lift it.
        let by = if session.has_turns { stop.clone() } else { stop.take() };
        let activity =
            if by.is_some() && run.host.can_end_turn() { Activity::Stopped } else { Activity::Working };
        if origin.agent.is_none() && session.activity != activity {
            session.set_activity(activity, Timestamp::now());
        }
        by
    })?;
    Ok(by.map(|by| {
        Reply::Stop(format!(
            "The user stopped you through holdpoint ({by}), so this call did not run. Make no more calls, and end \
             your turn."
        ))
    }))
}

fn open_dialog(run: &Run, origin: &Origin, prompt_mode: PromptMode) -> Result<()> {
    if matches!(prompt_mode, PromptMode::Headless { .. }) || !sessions::exists(&run.paths, &origin.session) {
        return Ok(());
    }
    update(run, origin, |session| {
        if !session.is_headless && session.end.is_none() {
            session.dialog.get_or_insert(OpenDialog { agent: origin.agent.clone(), since: Timestamp::now() });
        }
    })
}

/// What a subagent's call carries goes to the subagent, so only the main agent's calls fetch messages.
fn deliver(run: &Run, origin: &Origin, has_ended: bool) -> Result<()> {
    if !sessions::is_due(&run.paths, &origin.session) {
        return Ok(());
    }
    let letters = update(run, origin, |session| {
        if session.dialog.take_if(|dialog| has_ended && dialog.agent == origin.agent).is_some()
            && session.is_busy()
        {
            session.notice = None;
        }
        let is_listening = session.activity == Activity::Working && session.mailbox.stop.is_none();
        match origin.agent.is_none() && is_listening && run.payload.can_tell_model() {
            true => session.mailbox.deliver(),
            false => Vec::new(),
        }
    })?;
    hand_over(run, &letters);
    Ok(())
}
