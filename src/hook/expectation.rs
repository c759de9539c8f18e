//! Tells the checkpoints where to look for a call's changes, and which changes to expect.
//!
//! [`record`] picks the files and folders to scan before and after the call. [`expected`] lists what the call
//! is known to write, and what a person or a rule agreed to lose. After the call, `checkpoint` uses that to
//! tell an accident from an intended change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::pending_call::PendingCall;
use crate::checkpoint;
use crate::model::record::{Area, Expected, Extent, Only, PathSet, Record};
use crate::model::{Action, Change, EffectId, Kind, Part, text};
use crate::policy::{Basis, Judgement};
use crate::workspace::Repository;

const MAX_CALL_LENGTH: usize = 2000;

/// Whether the call needs checkpoints. Anything not known to be read-only does.
pub(super) fn may_write(pending: &PendingCall) -> bool {
    match pending.call.action {
        _ if pending.call.kind() != Kind::Approval => false,
        Action::Read(_) | Action::Search { .. } | Action::Fetch(_) | Action::WebSearch { .. } => false,
        Action::Upload { .. } | Action::Internal => false,
        Action::Shell { .. } => pending.judgement.parts.iter().any(|part| !part.read_only),
        _ => true,
    }
}

pub(super) fn record(pending: &PendingCall) -> Record {
    let (call, project) = (&pending.call, project(pending));
    let summary = match &call.action {
        Action::Shell { command, .. } => pending.secrets().mask(command),
        Action::Change(changes) => {
            let show = |change: &Change| {
                change.path().strip_prefix(&project).unwrap_or(change.path()).display().to_string()
            };
            format!("{} {}", call.tool, changes.iter().map(show).collect::<Vec<_>>().join(", "))
        }
        _ => call.tool.clone(),
    };
    Record {
        id: pending.id.clone(),
        at: pending.record.as_ref().map_or_else(Timestamp::now, |earlier| earlier.at),
        host: call.origin.host.to_owned(),
        session: call.origin.session.clone(),
        agent: call.origin.agent.clone(),
        turn: call.origin.turn.clone(),
        call: text::clip(&summary, MAX_CALL_LENGTH).into_owned(),
        areas: areas(pending, &project),
        project: project.as_path().into(),
        ..Record::default()
    }
}

/// The session's project, unless a file tool is at work in another.
fn project(pending: &PendingCall) -> PathBuf {
    let own = pending.judge.project.as_ref().map_or(Path::new("/"), |project| &project.root);
    let file = pending.judgement.parts.iter().flat_map(|part| &part.writes).next();
    let elsewhere = file
        .filter(|file| is_file_tool(pending) && !file.starts_with(own))
        .and_then(|file| Repository::containing(file));
    let home = pending.run.paths.home.as_deref();
    elsewhere
        .map(|other| other.root)
        .filter(|root| !checkpoint::is_too_wide(root, home))
        .unwrap_or_else(|| own.to_owned())
}

pub(super) fn is_file_tool(pending: &PendingCall) -> bool {
    matches!(pending.call.action, Action::Change(_))
}

/// The whole project, and whatever else the call is known to touch. A file tool needs only its own files.
fn areas(pending: &PendingCall, project: &Path) -> Vec<Area> {
    let home = pending.run.paths.home.as_deref();
    let roots = [project.to_owned()]
        .into_iter()
        .chain(other_projects(pending, project))
        .filter(|_| !is_file_tool(pending));
    let trees: Vec<Area> = roots.flat_map(|root| checkpoint::areas_of_project(&root, home)).collect();
    let mut others = BTreeSet::new();
    for part in &pending.judgement.parts {
        let at_stake = || part.effects.iter().flat_map(|effect| &effect.loses).chain(&part.removes_own);
        // As with `mv notes /tmp`, whose destination must be seen for the notes not to count as lost.
        let moves_work = part.writes.iter().any(|path| path.starts_with(project));
        let (written, lost): (PathSet, BTreeSet<&PathBuf>) =
            (part.writes.iter().collect(), at_stake().collect());
        let beyond_writes = at_stake().filter(|path| !written.covers(path));
        let loses_any_in = |path: &PathBuf| {
            lost.range::<&PathBuf, _>(&path..).next().is_some_and(|first| first.starts_with(path))
        };
        for path in part.writes.iter().chain(beyond_writes) {
            if trees.iter().any(|tree| tree.covers(path)) || checkpoint::is_too_wide(path, home) {
                continue;
            }
            let matters = moves_work || loses_any_in(path) || !part.effects.is_empty() && !path.is_dir();
            others.insert(match matters {
                true => checkpoint::area_of_path(path, pending.run.config.undo.per_call),
                false => Area::new(path, Extent::Itself),
            });
        }
    }
    trees.into_iter().chain(others).collect()
}

/// The user's other repositories that the line runs something in, as with `cd ../api && make clean`.
fn other_projects(pending: &PendingCall, project: &Path) -> BTreeSet<PathBuf> {
    let is_users =
        |folder: &&PathBuf| pending.run.paths.home.as_ref().is_some_and(|home| folder.starts_with(home));
    let folders =
        pending.judgement.parts.iter().filter(|part| !part.read_only).flat_map(|part| &part.folders);
    let elsewhere = folders.filter(|folder| !folder.starts_with(project)).filter(is_users);
    elsewhere.filter_map(|folder| Some(Repository::containing(folder)?.root)).collect()
}

pub(super) fn expected(pending: &PendingCall) -> Expected {
    let PendingCall { call, judgement, .. } = pending;
    let effects = |is_wanted: fn(&Basis) -> bool| {
        let findings = judgement.findings.iter().filter(move |finding| is_wanted(&finding.basis));
        findings.filter_map(|finding| Some((&judgement.parts[finding.part], judgement.effect(finding)?)))
    };
    // In observe mode a call that would be held runs without anyone's approval.
    let approved = || effects(|basis| *basis != Basis::Undoable).filter(|_| pending.is_enforced());
    // An effect lists only so many files, and beyond those its arguments stand for them.
    let unlisted = approved()
        .filter(|(_, effect)| effect.loses_more && !effect.loses.is_empty())
        .flat_map(|(part, _)| &part.writes);
    let edited =
        |(part, change): (&Part, &Change)| matches!(change, Change::Edit { .. }).then(|| part.writes.clone());
    let changes = if let Action::Change(changes) = &call.action { changes.as_slice() } else { &[] };
    Expected {
        writes: judgement.parts.iter().flat_map(|part| &part.writes).collect(),
        edits: judgement.parts.iter().zip(changes).filter_map(edited).flatten().collect(),
        own: judgement.parts.iter().flat_map(|part| &part.removes_own).collect(),
        approved: approved().flat_map(|(_, effect)| &effect.loses).chain(unlisted).collect(),
        approved_commits: approved()
            .flat_map(|(_, effect)| &effect.strands)
            .map(|tip| tip.commit.clone())
            .collect(),
        only: if is_file_tool(pending) { Some(Only::Writes) } else { only(judgement) },
        starts_job: judgement.parts.iter().any(|part| part.in_background),
        unheld: effects(|basis| *basis == Basis::Undoable).next().map(|(_, effect)| effect.title.clone()),
        undo: approved()
            .find(|(_, effect)| effect.id == EffectId::GuardUndo)
            .map(|(_, effect)| effect.target.clone()),
    }
}

/// What a line does, if it does nothing but destroy something.
fn only(judgement: &Judgement) -> Option<Only> {
    let kind = |part: &Part| match (part.program.as_deref()?, part.subcommand.as_deref()) {
        _ if !part.plain || part.redirects => None,
        ("rm" | "rmdir" | "unlink", _) | ("git", Some("clean")) => Some(Only::Deletes),
        ("git", Some("reset" | "restore" | "checkout")) => Some(Only::Discards),
        _ => None,
    };
    let writers =
        judgement.parts.iter().filter(|part| !part.read_only && part.program.as_deref() != Some("sleep"));
    let kinds: Vec<Only> = writers.map(kind).collect::<Option<_>>()?;
    kinds.into_iter().max().filter(|_| !judgement.at_risk().is_empty())
}
