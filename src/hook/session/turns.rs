//! The session's record at the events between calls.

use anyhow::Result;
use jiff::Timestamp;

use super::{calls, hand_over, identify, show, update};
use crate::hook::context::Run;
use crate::host::{Background, Lifecycle, Prompt, Reply, TurnEnd};
use crate::model::{Origin, Wake, last_words};
use crate::state::ledger;
use crate::state::sessions::{self, Activity, End, Letter, Session};

/// Returns the reply, if that is all that this event needs.
pub fn on_event(run: &Run, origin: &Origin, event: &Lifecycle) -> Result<Option<Reply>> {
    let (now, is_known) = (Timestamp::now(), || sessions::exists(&run.paths, &origin.session));
    match event {
        _ if origin.session.is_empty() => {}
        Lifecycle::CallsEnded(_) => calls::after(run, origin)?,
        Lifecycle::Interrupted(_) if is_known() => update(run, origin, |session| match origin.agent {
            None if session.activity == Activity::Working => session.set_activity(Activity::Interrupted, now),
            _ => session.dialog = None,
        })?,
        _ if origin.agent.is_some() => {}
        Lifecycle::SessionStart => start_session(run, origin)?,
        // The host forgets what it was watching when the agent changes folder.
        Lifecycle::FolderChanged => watch(run, origin)?,
        Lifecycle::FileChanged if is_known() => return wake(run, origin),
        Lifecycle::TurnStart(prompt) => return start_turn(run, origin, prompt),
        Lifecycle::TurnEnd(end) => return end_turn(run, origin, end),
        Lifecycle::SessionEnd if is_known() => {
            update(run, origin, |session| session.end(End { at: now, is_orderly: true }))?;
        }
        _ => {}
    }
    Ok(None)
}

fn start_session(run: &Run, origin: &Origin) -> Result<()> {
    // This is when old records go.
    sessions::all(&run.paths);
    let wake = run.host.wake(run.payload, origin, run.wakes);
    update(run, origin, |session| {
        // The host also starts a session anew when it compacts it, in the middle of a turn.
        if session.end.is_some() {
            resume(run, origin, session);
        }
        session.wake = wake;
    })?;
    watch(run, origin)
}

fn resume(run: &Run, origin: &Origin, session: &mut Session) {
    identify(run, origin, session);
    (session.end, session.activity, session.notice) = (None, Activity::New, None);
}

fn watch(run: &Run, origin: &Origin) -> Result<()> {
    if run.host.wake(run.payload, origin, run.wakes) == Wake::WatchedFile {
        run.remarks.watch(sessions::wake_file(&run.paths, &origin.session)?);
    }
    Ok(())
}

fn wake(run: &Run, origin: &Origin) -> Result<Option<Reply>> {
    let sent =
        update(run, origin, |session| match session.wake == Wake::WatchedFile && session.needs_waking() {
            true => session.mailbox.send(),
            false => Vec::new(),
        })?;
    Ok((!sent.is_empty()).then(|| Reply::Wake(Letter::for_model(&sent))))
}

fn start_turn(run: &Run, origin: &Origin, prompt: &Prompt) -> Result<Option<Reply>> {
    let (Prompt::Typed(text) | Prompt::Notification(text)) = prompt;
    let has_message = Letter::any_in(text);
    if has_message && matches!(prompt, Prompt::Notification(_)) && is_for_another(run, origin, text) {
        return Ok(Some(Reply::Cancel("holdpoint: that message was for a session that has ended.".into())));
    }
    let secrets = run.secrets_near(origin);
    // A message can arrive looking like a typed prompt. It is never one, since it must approve nothing.
    let typed = (matches!(prompt, Prompt::Typed(_)) && !has_message).then(|| secrets.mask(text));
    let (woken_by, waiting) = update(run, origin, |session| {
        if session.end.is_some() {
            resume(run, origin, session);
        }
        session.project_root = run.project_root(origin);
        session.modes.extend(origin.mode.clone());
        session.has_turns = true;
        session.set_activity(Activity::Working, Timestamp::now());
        let (woken_by, waiting) = (session.mailbox.confirm(text), session.mailbox.deliver());
        let told = woken_by.iter().filter_map(|letter| letter.message.text.as_ref());
        told.chain(&typed).for_each(|words| session.set_task(words));
        if typed.is_some() || !woken_by.is_empty() {
            session.mailbox.stop = None;
        }
        session.mailbox.asked_by.take_if(|_| typed.is_some());
        (woken_by, waiting)
    })?;
    if matches!(prompt, Prompt::Notification(_)) {
        show(run, &woken_by);
    }
    hand_over(run, &waiting);
    if let Some(typed) = typed.filter(|_| run.config.reviewer.is_some()) {
        ledger::append(&run.paths, &origin.session, typed)?;
    }
    Ok(None)
}

/// Whether the prompt is a wake-up that was still on its way when `/clear` ended its session.
fn is_for_another(run: &Run, origin: &Origin, prompt: &str) -> bool {
    let was_sent =
        |session: &Session| session.mailbox.letters.iter().any(|letter| letter.was_lost_in(prompt));
    sessions::all(&run.paths).iter().any(|session| session.id != origin.session && was_sent(session))
}

/// A message that came too late for the turn's last call keeps the turn going.
fn end_turn(run: &Run, origin: &Origin, end: &TurnEnd) -> Result<Option<Reply>> {
    let said = end.last_message.as_deref().filter(|said| !said.trim().is_empty());
    let activity = match (&end.error, end.background) {
        (Some(error), _) => Activity::Failed(error.clone()),
        _ if said.is_some_and(last_words::ask_a_question) => Activity::Asking,
        (None, Background::Agents) => Activity::Delegating,
        (None, _) => Activity::Finished,
    };
    let said = said.map(|said| last_words::shortened(&run.secrets_near(origin).mask(said)));
    let late = update(run, origin, |session| {
        (session.last_message, session.project_root) = (said, run.project_root(origin));
        let goes_on =
            end.error.is_none() && session.mailbox.has_unsent() && run.host.can_continue(run.payload);
        if goes_on {
            session.mailbox.stop = None;
            return session.mailbox.deliver();
        }
        session.end_turn(activity, run.config.channels.long_turn, Timestamp::now());
        Vec::new()
    })?;
    Ok((!late.is_empty()).then(|| Reply::Continue(Letter::for_model(&late))))
}
