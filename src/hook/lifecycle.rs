//! What the host reports around calls: closes requests, takes checkpoints and clears grants.

use anyhow::Result;

use super::checkpoints::{self, Boundary};
use super::{Run, case};
use crate::client::Client;
use crate::host::Lifecycle;
use crate::model::{Call, Ending, Origin, Scope};
use crate::state::notes::{self, Note, Notes, Stage};
use crate::state::{grants, ledger, warnings};

/// Returns what the model should be told. `goes_on` says that the reported call is still running.
pub(super) fn on_event(run: &Run, origin: &Origin, event: Lifecycle, goes_on: bool) -> Result<Vec<String>> {
    let (paths, session) = (&run.paths, &origin.session);
    let notes = Notes::of(paths, session);
    // A deferred call ends its session, and must outlive it.
    let open = || notes.all().into_iter().filter(|note| note.stage != Stage::Deferred);
    let end_turns = |current: Option<&String>| {
        grants::clear(paths, session, |grant| grant.scope == Scope::Turn && grant.turn.as_ref() != current)
    };
    match event {
        Lifecycle::SessionStart => {
            case::register(run, origin)?;
            notes::sweep(paths);
            ledger::sweep(paths);
            warnings::sweep(paths);
            checkpoints::between_turns(run, origin, Boundary::SessionStart);
            grants::sweep(paths)?;
        }
        Lifecycle::TurnStart(prompt) => {
            let recorded = prompt
                .filter(|_| run.config.reviewer.is_some())
                .map(|prompt| ledger::append(paths, session, run.secrets_near(origin).mask(&prompt)));
            checkpoints::between_turns(run, origin, Boundary::TurnStart);
            end_turns(origin.turn.as_ref())?;
            recorded.transpose()?;
        }
        Lifecycle::TurnEnd => {
            checkpoints::between_turns(run, origin, Boundary::End);
            end_turns(None)?;
        }
        Lifecycle::CallsEnded(calls) => {
            let mut messages = Vec::new();
            for (call, ending) in calls {
                // Where calls have no ids, an older note may be about the same call, refused before.
                if let Some(note) = open().rfind(|note| is_about(note, &call)) {
                    close(
                        run,
                        &notes,
                        &note,
                        &ending,
                        goes_on || call.command().is_some_and(has_background_job),
                    );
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

fn is_about(note: &Note, call: &Call) -> bool {
    match (&note.call, &call.id) {
        (Some(noted), Some(id)) => noted == id,
        _ => note.pairs.contains(&call.pairing_key()),
    }
}

/// Whether a line may start something with `&`. A false alarm only keeps its call open a little longer.
fn has_background_job(command: &str) -> bool {
    let is_ampersand =
        |word: &str| word.trim_end_matches(')').strip_suffix('&').is_some_and(|start| !start.ends_with('&'));
    command.contains('&') && shlex::Shlex::new(command).any(|word| is_ampersand(&word))
}

/// Each step is worth taking whether or not the others work.
fn close(run: &Run, notes: &Notes, note: &Note, ending: &Ending, goes_on: bool) {
    if let Some(record) = &note.record {
        checkpoints::after(run, record, ending, goes_on);
    }
    if note.parked {
        let _ = Client::start(&run.paths).map(|client| client.close(&note.id, ending));
    }
    notes.take(&note.id);
}
