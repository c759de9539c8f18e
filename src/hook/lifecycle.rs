//! What the host reports around calls: closes requests, takes checkpoints and clears grants.

use anyhow::Result;
use jiff::Timestamp;

use super::checkpoints::{self, Boundary};
use super::context::Run;
use super::pending_call;
use crate::client::Client;
use crate::host::{Background, Lifecycle};
use crate::model::{Call, Ending, Origin, Scope, Trigger};
use crate::state::notes::{self, Note, Notes, Stage};
use crate::state::{audit, grants, join, ledger, warnings};

/// Returns what the model should be told. `still_running` says that the reported call is still running.
pub(super) fn on_event(
    run: &Run,
    origin: &Origin,
    event: Lifecycle,
    still_running: bool,
) -> Result<Vec<String>> {
    let (paths, session) = (&run.paths, &origin.session);
    let notes = Notes::of(paths, session);
    // A deferred call ends its session, and must outlive it.
    let open = || notes.all().into_iter().filter(|note| note.stage != Stage::Deferred);
    let end_turns = |current: Option<&String>| {
        grants::clear(paths, session, |grant| grant.scope == Scope::Turn && grant.turn.as_ref() != current)
    };
    match event {
        Lifecycle::SessionStart => {
            if let Err(error) = join::code(paths) {
                run.remarks.tell_person(format!(
                    "holdpoint cannot join its inbox, so requests stay on this machine: {error:#}"
                ));
            }
            pending_call::register(run, origin)?;
            notes::sweep(paths);
            ledger::sweep(paths);
            warnings::sweep(paths);
            checkpoints::between_turns(run, origin, Boundary::SessionStart);
            grants::sweep(paths)?;
        }
        Lifecycle::TurnStart(_) => {
            checkpoints::between_turns(run, origin, Boundary::TurnStart);
            end_turns(origin.turn.as_ref())?;
        }
        Lifecycle::TurnEnd(end) if end.background == Background::None => {
            checkpoints::between_turns(run, origin, Boundary::End);
            end_turns(None)?;
        }
        Lifecycle::TurnEnd(_) | Lifecycle::FolderChanged | Lifecycle::FileChanged => {}
        Lifecycle::CallsEnded(calls) => {
            let mut messages = Vec::new();
            for (call, ending) in calls {
                for note in notes_about(open(), &call) {
                    close(run, &notes, &note, &ending, still_running);
                    // An edit that came too late is not what ran.
                    messages.extend(note.message.filter(|_| note.pairs.last() == Some(&call.pairing_key())));
                }
            }
            return Ok(messages);
        }
        Lifecycle::Interrupted(ending) => {
            open()
                .filter(|note| note.agent == origin.agent)
                .for_each(|note| close(run, &notes, &note, &ending, false));
            end_turns(None)?;
        }
        Lifecycle::SessionEnd => {
            open().for_each(|note| close(run, &notes, &note, &Ending::Unknown, false));
            notes.tidy();
            let cleared = grants::clear(paths, session, |_| true);
            checkpoints::between_turns(run, origin, Boundary::End);
            cleared?;
        }
    }
    Ok(Vec::new())
}

/// A call has a note for each dialog about it. But where calls have no ids, an older note may be about the same
/// call, refused before, so only the latest counts.
fn notes_about(open: impl Iterator<Item = Note>, call: &Call) -> Vec<Note> {
    let mut notes: Vec<Note> = open.filter(|note| is_about(note, call)).collect();
    let latest = notes.pop();
    notes.retain(|note| note.call.is_some() && note.call == call.id);
    notes.into_iter().chain(latest).collect()
}

fn is_about(note: &Note, call: &Call) -> bool {
    match (&note.call, &call.id) {
        (Some(noted), Some(id)) => noted == id,
        _ => note.pairs.contains(&call.pairing_key()),
    }
}

/// Each step is worth taking whether or not the others work.
fn close(run: &Run, notes: &Notes, note: &Note, ending: &Ending, still_running: bool) {
    if let Some(record) = &note.record {
        checkpoints::after(run, record, ending, still_running);
    }
    let is_with_daemon =
        note.parked && Client::start(&run.paths).is_ok_and(|client| client.close(&note.id, ending).is_ok());
    // A call that the daemon never had takes the last step of its life here.
    if let Some(mut request) = note.request.clone().filter(|_| !is_with_daemon) {
        request.apply(Trigger::End(ending.clone()), Timestamp::now());
        if request.state.decided().is_some() {
            let _ = audit::append(&run.paths, &audit::LogEntry::of(&request));
        }
    }
    notes.take(&note.id);
}
