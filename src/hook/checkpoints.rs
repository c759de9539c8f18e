//! Takes a checkpoint before and after each call that may write, and reports what the checkpoints find.
//!
//! A failed checkpoint does not stop a call by itself: the person is warned, once a session. The exception is
//! a call that would pass only because it can be undone, which is then held.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::context::Run;
use super::expectation;
use super::pending_call::{Checkpoint, PendingCall};
use crate::checkpoint::{self, Calls, Coverage, Gaps, News, Notice, Question, Store, Timeline};
use crate::client::Client;
use crate::model::record::{Area, Extent, Progress, Record};
use crate::model::{Ending, Mode, Origin, Undo, Verdict, text, units};
use crate::policy::Basis;
use crate::state::config::WhenUndoable;
use crate::state::notes::Notes;
use crate::state::{join, warnings};

const TIMEOUT: Duration = Duration::from_mins(1);

/// Takes the checkpoint before the call, and adjusts the verdict to what can be undone.
pub(super) fn before(pending: &mut PendingCall) {
    retake(pending);
    if pending.run.config.mode == Mode::Observe {
        return;
    }
    let unkept = match &pending.checkpoint {
        Checkpoint::NotNeeded | Checkpoint::Off => return,
        Checkpoint::Failed(why) => Some(format!("no checkpoint could be taken: {why}")),
        Checkpoint::Taken { coverage, .. } => {
            (!coverage.gaps.is_empty()).then(|| format!("no checkpoint has {}", coverage.gaps))
        }
    };
    match unkept {
        Some(why) => pending.judgement.hold_excused(&Basis::NotKept(why)),
        None if pending.judge.when_undoable() == WhenUndoable::Notify => pending.judgement.pass_if_undoable(),
        None => {}
    }
}

/// Takes the checkpoint before the call, whose verdict is settled.
pub(super) fn retake(pending: &mut PendingCall) {
    pending.checkpoint = match pending.run.config.undo.is_on() {
        _ if !expectation::may_write(pending) || pending.judgement.verdict == Verdict::Deny => {
            Checkpoint::NotNeeded
        }
        false => Checkpoint::Off,
        true => take(pending).unwrap_or_else(|error| Checkpoint::Failed(format!("{error:#}"))),
    };
}

fn take(pending: &PendingCall) -> Result<Checkpoint> {
    let (store, mut record) = (open_store(pending.run)?, expectation::record(pending));
    let at_risk = pending.judgement.at_risk().paths;
    with_calls(pending.run, &store, &record.session.clone(), |calls| {
        calls.prepare(&record)?;
        // The call may destroy a file that matters in a folder that checkpoints leave out.
        let in_tree =
            |path: &&_| record.areas.iter().any(|area| area.extent == Extent::Tree && area.covers(path));
        let unseen =
            at_risk.iter().filter(|path| in_tree(&path.as_path()) && matches!(store.node(path), Ok(None)));
        let unseen: Vec<Area> = unseen.map(|path| Area::new(path, Extent::Whole)).collect();
        if !unseen.is_empty() {
            record.areas.extend(unseen);
            calls.prepare(&record)?;
        }
        Ok(())
    })?;
    let coverage = Coverage::of(&store, &record.project, &at_risk)?;
    Ok(Checkpoint::Taken { store: store.into(), record: record.into(), coverage })
}

/// Opens the call on the timeline, so that what changes from now on is attributed to it.
pub(super) fn start(pending: &mut PendingCall, progress: Progress) {
    if let Checkpoint::Taken { store, record, .. } = &pending.checkpoint {
        let record = Record {
            id: pending.id.clone(),
            progress,
            expected: expectation::expected(pending),
            ..*record.clone()
        };
        let was_waiting = pending
            .record
            .as_ref()
            .is_some_and(|open| open.id == record.id && open.progress == Progress::Waiting);
        let calls = Calls::new(store, &|_| None);
        match if was_waiting && progress == Progress::Running {
            calls.restart(&record)
        } else {
            calls.open(&record)
        } {
            Ok(()) => pending.record = Some(record),
            Err(error) => pending.checkpoint = Checkpoint::Failed(format!("{error:#}")),
        }
    }
    if let Checkpoint::Failed(why) = &pending.checkpoint {
        warn(pending.run, &pending.call.origin.session, why);
    }
}

/// The checkpoint after a call.
pub(super) fn after(run: &Run, record: &Record, ending: &Ending, still_running: bool) {
    attempt(run, &record.session, |calls| match ending {
        Ending::Refused => calls.cancel(record),
        Ending::Unknown => calls.cut_short(record),
        Ending::Ran { .. } => calls.end(record, still_running),
    });
}

/// The points in a session, other than calls, at which a checkpoint is taken.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Boundary {
    SessionStart,
    TurnStart,
    End,
}

pub(super) fn between_turns(run: &Run, origin: &Origin, boundary: Boundary) {
    let root = run.project_root(origin);
    attempt(run, &origin.session, |calls| {
        if boundary == Boundary::SessionStart && checkpoint::has_old_snapshots(&run.paths) {
            Timeline::open(&run.paths)?;
        }
        calls.between_turns(root.as_deref(), &origin.session)?;
        match boundary {
            Boundary::TurnStart if origin.turn.is_none() => calls.start_turn(&origin.session),
            Boundary::TurnStart => Ok(()),
            Boundary::SessionStart | Boundary::End => calls.store.sweep(),
        }
    });
}

/// Whether the call can be undone, and what is kept or why not. `None` where there is nothing to say.
pub(super) fn undo(pending: &PendingCall) -> Option<Undo> {
    let mut effects = pending.judgement.parts.iter().flat_map(|part| &part.effects);
    let irreversible = effects.find(|effect| !effect.is_reversible());
    let at_risk = pending.judgement.at_risk();
    let no = |detail: String| Some(Undo { possible: false, detail });
    let only_local = || {
        irreversible.and_then(|_| no("a checkpoint can only bring back files on the agent's machine".into()))
    };
    let (store, record, coverage) = match &pending.checkpoint {
        Checkpoint::NotNeeded => return only_local(),
        Checkpoint::Off => return no("checkpoints are turned off".into()),
        Checkpoint::Failed(why) => return no(format!("no checkpoint could be taken: {why}")),
        Checkpoint::Taken { store, record, coverage } => (store, record, coverage),
    };
    // What the call destroys is not all known, so any gap in the project may matter.
    let project_gaps = || match record.areas.iter().find(|area| area.extent == Extent::Tree) {
        Some(tree) => Gaps::of_project(store, &tree.path)
            .ok()
            .filter(|gaps| !gaps.is_empty())
            .map(|gaps| gaps.to_string()),
        None if expectation::is_file_tool(pending) => None,
        None => Some(format!(
            "the rest of {}, which is too broad to checkpoint as a project",
            record.project.display()
        )),
    };
    let size =
        if coverage.bytes > 0 { format!(" ({})", units::show_size(coverage.bytes)) } else { String::new() };
    let kept = format!("a checkpoint keeps {}{size}", at_risk.tally(coverage.files));
    match irreversible {
        _ if !coverage.gaps.is_empty() => no(format!("no checkpoint has {}", coverage.gaps)),
        None if !at_risk.is_empty() => Some(Undo { possible: true, detail: kept }),
        None => no(format!("no checkpoint has {}", project_gaps()?)),
        Some(effect) => {
            let gaps = project_gaps().map(|gaps| format!(", and does not have {gaps}")).unwrap_or_default();
            match at_risk.is_empty() {
                true => only_local().map(|undo| Undo { detail: undo.detail + &gaps, ..undo }),
                false => no(format!("{kept}, but cannot reverse: {}{gaps}", effect.title)),
            }
        }
    }
}

fn open_store(run: &Run) -> Result<Store> {
    let left = run.deadline.saturating_duration_since(Instant::now());
    // A fifth of the time is kept back, to report a timeout.
    Store::open(&run.paths, run.config.undo, Instant::now() + TIMEOUT.min(left - left / 5))
}

fn attempt(run: &Run, session: &str, work: impl FnOnce(&mut Calls) -> Result<()>) {
    if run.config.undo.is_on()
        && let Err(error) = open_store(run).and_then(|store| with_calls(run, &store, session, work))
    {
        warn(run, session, &format!("{error:#}"));
    }
}

fn with_calls(
    run: &Run,
    store: &Store,
    session: &str,
    work: impl FnOnce(&mut Calls) -> Result<()>,
) -> Result<()> {
    let watcher = |question: &Question| ask_daemon(run, session, question);
    let mut calls = Calls::new(store, &watcher);
    let done = work(&mut calls);
    calls.notices.iter().for_each(|notice| report(run, session, notice));
    // With the installed entries, the host may yet report on such a call.
    for call in calls.closed.iter().filter(|_| !run.mirror) {
        Notes::of(&run.paths, &call.session).take_if_passed(&call.id);
    }
    done
}

/// Asks the daemon's file watcher what has changed. A daemon that will not start is tried only once a session,
/// since a full scan gives the same result, only more slowly.
fn ask_daemon(run: &Run, session: &str, question: &Question) -> Option<News> {
    const FAILURE: &str = "the daemon did not start";
    let has_failed = warnings::was_given(&run.paths, session, FAILURE);
    let client = if has_failed { Client::running(&run.paths) } else { Client::start(&run.paths).ok() };
    if client.is_none() {
        warnings::is_new(&run.paths, session, FAILURE);
    }
    client?.watch(question).ok()?
}

fn report(run: &Run, session: &str, notice: &Notice) {
    if notice.session == session {
        run.remarks.tell_person(format!("holdpoint: {}", notice.text));
        run.remarks.tell_model(format!("holdpoint: {}", notice.for_model));
    }
    if notice.is_first {
        // The inbox finds it in the store whenever it is opened, so only a channel is worth a new daemon.
        let client = if run.config.channels.is_empty() && !join::is_joined(&run.paths) {
            Client::running(&run.paths)
        } else {
            Client::start(&run.paths).ok()
        };
        let _ = client.map(|client| client.announce_loss(&notice.id));
    }
}

fn warn(run: &Run, session: &str, why: &str) {
    if warnings::is_new(&run.paths, session, why) {
        let why = text::one_line(why, 400);
        run.remarks.tell_person(format!(
            "holdpoint could not take a checkpoint, so the agent's changes may not be undoable: {why}."
        ));
    }
}
