//! The host is about to ask a person: offer the same request elsewhere, and let the first answer win.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::case::Case;
use super::wait::{self, Manner};
use super::{Run, checkpoints, gate};
use crate::host::{Payload, Reply, Seat};
use crate::model::{Call, Dialog, Kind, Mode, Verdict, units};
use crate::policy::Basis;
use crate::state::config::OnTimeout;
use crate::state::notes::{Note, Stage};
use crate::state::sessions;

/// A prompt follows its call at once. An older note is about an earlier call with the same input.
const FRESH: Duration = Duration::from_mins(1);

pub(super) fn on_prompt(
    run: &Run,
    payload: &Payload,
    call: Call,
    seat: Seat,
    planning: bool,
) -> Result<Reply> {
    let (config, kind) = (&run.config, call.kind());
    let window = config.window_for(kind);
    if (kind == Kind::Question && !config.questions)
        || (kind == Kind::Approval && config.mode == Mode::Observe)
    {
        return Ok(Reply::Silent);
    }
    let mut case = Case::open(run, call)?;
    if case.judgement.verdict == Verdict::Deny {
        return Ok(gate::deny(&case));
    }
    let by_grant = case.judgement.deciding().all(|finding| matches!(finding.basis, Basis::Grant(_)));
    match claim_note(&mut case)?.map(|note| note.stage) {
        Some(Stage::Waited) => return Ok(Reply::Silent),
        Some(Stage::Approved(shown)) if case.judgement.stakes().beyond(&shown).is_empty() => {
            return Ok(Reply::Allow {
                reason: "holdpoint: approved already".into(),
                command: None,
                mode: None,
                message: None,
            });
        }
        // An `allow` rule yields to the host's own `ask` rules. A grant was given to just this prompt.
        _ if case.judgement.verdict == Verdict::Allow && by_grant && !planning => {
            checkpoints::retake(&mut case);
            return gate::allow(&mut case);
        }
        _ => {}
    }
    let window = match seat {
        _ if window.is_zero() => return Ok(Reply::Silent),
        Seat::Desk => None,
        // Here waiting would hide or delay the host's own answer.
        Seat::Aside | Seat::Away { .. } if !case.is_watched() => return Ok(Reply::Silent),
        _ => Some(window),
    };
    case.dialog = match seat {
        Seat::Desk => Dialog::Open,
        Seat::Aside | Seat::Unknown => Dialog::Later,
        Seat::Away { .. } => Dialog::Absent,
    };
    if kind == Kind::Plan {
        let seen = sessions::read(&run.paths, &case.call.origin.session).modes;
        case.modes = run.host.modes_after_plan(payload, &seen);
    }
    checkpoints::before(&mut case);
    wait::for_decision(case, Manner { window, on_timeout: OnTimeout::Ask, prompted: true })
}

/// Finds what was noted before the call, and uses it up: each note answers one prompt.
fn claim_note(case: &mut Case) -> Result<Option<Note>> {
    let (notes, pair, now) = (case.notes(), case.call.pairing_key(), Timestamp::now());
    let fits = |note: &Note| {
        let open = matches!(note.stage, Stage::Passed | Stage::Asked | Stage::Waited | Stage::Approved(_));
        open && note.pairs.last() == Some(&pair) && units::between(note.at, now) < FRESH
    };
    let Some(note) = notes.all().into_iter().rfind(|note| fits(note) && notes.take(&note.id)) else {
        return Ok(None);
    };
    notes.write(&Note { stage: Stage::Running, ..note.clone() })?;
    // A request that has been decided keeps its id. If this prompt is parked, it is as a new one.
    if matches!(note.stage, Stage::Passed | Stage::Asked) {
        case.id.clone_from(&note.id);
        case.record.clone_from(&note.record);
    }
    case.call.id.clone_from(&note.call);
    Ok(Some(note))
}
