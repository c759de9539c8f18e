//! Builds the request for a pending call: what people are shown, and which grants an approval could create.
//!
//! [`describe`] is the cheap part, which is enough for the audit log and for replies. [`draft`] adds what a
//! person needs in order to decide, such as diffs and the lines that would be lost.

use std::path::Path;

use jiff::Timestamp;

use super::pending_call::PendingCall;
use super::{checkpoints, diff, lost_lines, suggested_rule};
use crate::model::{Action, Asked, Draft, GrantContext, Kind, Request, Scope, Subject, Terms, Verdict, text};
use crate::policy::{self, Basis, Finding};
use crate::state::{remotes, sessions};
use crate::workspace::Repository;

/// As much of a request as the audit log and the replies need.
pub(super) fn describe(pending: &PendingCall) -> Request {
    let (call, judgement) = (&pending.call, &pending.judgement);
    let reason = match call.kind() {
        Kind::Question => "the agent has a question".to_owned(),
        Kind::Plan => "the agent has a plan".to_owned(),
        Kind::Approval => judgement.reason(),
    };
    let project = pending.judge.project.as_ref();
    let mut asked = Asked {
        kind: call.kind(),
        created_at: Timestamp::now(),
        host: call.origin.host.to_owned(),
        session: call.origin.session.clone(),
        agent: call.origin.agent.clone(),
        agent_name: call.origin.agent.as_ref().and(call.origin.agent_name.clone()),
        project: project.map(|project| project.label()),
        project_root: project.map(|project| project.root.clone()),
        cwd: call.origin.cwd.clone(),
        dialog: pending.dialog,
        tool: call.tool.clone(),
        summary: call.summary(),
        command: call.command().map(str::to_owned),
        reason,
        effects: judgement.effects(),
        approvers: judgement.approvers.clone(),
        ..Asked::default()
    };
    asked.title = title(pending, &asked);
    Request { id: pending.id.clone(), asked, ..Request::default() }
}

/// The whole request. `prompted` says that the host itself is asking about the call.
pub(super) fn draft(pending: &PendingCall, prompted: bool) -> Draft {
    let (call, judgement) = (&pending.call, &pending.judgement);
    let mut request = describe(pending);
    let asked = &mut request.asked;
    let stakes = judgement.stakes();
    let identity = (&call.origin.session, &call.tool, call.input.value());
    asked.digest =
        text::sha256(format!("{:?}", (identity, &call.origin.cwd, stakes.keys().collect::<Vec<_>>())));
    asked.input = call.input.value().clone();
    asked.description = call.description().map(|words| text::one_line(&pending.secrets().mask(words), 300));
    asked.branch =
        call.origin.cwd.as_deref().and_then(Repository::containing).and_then(|found| found.branch());
    asked.task = sessions::read(&pending.run.paths, &call.origin.session)
        .task
        .filter(|_| pending.run.config.keep_conversation);
    asked.modes.clone_from(&pending.modes);
    asked.rule = suggested_rule::of(pending).filter(|_| pending.unedited.is_none());
    asked.undo = checkpoints::undo(pending);
    match &call.action {
        Action::Ask(questions) => asked.questions.clone_from(questions),
        Action::Plan(plan) => asked.plan = Some(plan.clone()),
        Action::Change(changes) => {
            asked.diffs = diff::of(changes, call.origin.cwd.as_deref(), pending.secrets())
        }
        _ => asked.lost_lines = lost_lines::of(pending, &asked.effects),
    }
    if judgement.verdict == Verdict::Hold {
        asked.held = judgement.deciding_parts();
    } else if asked.kind == Kind::Approval {
        asked.reason = "the agent's own permission settings ask".to_owned();
    }

    // A grant cannot stand for an edit, since the next call would be the agent's own again.
    let wanted =
        |everything| wanted(pending, everything).filter(|_| pending.unedited.is_none()).unwrap_or_default();
    let grants: Vec<Subject> =
        wanted(judgement.verdict != Verdict::Hold).iter().map(|subject| widen(pending, subject)).collect();
    let place = pending.judge.place();
    asked.scopes = if grants.is_empty() { vec![Scope::Once] } else { place.scopes() };
    asked.follows = remotes::would_follow(&pending.run.paths, place, call.origin.cwd.as_deref(), &grants);
    asked.covers = (!grants.is_empty())
        .then(|| grants.iter().map(Subject::to_string).collect::<Vec<_>>().join(", and "));
    let key = call.id.as_ref().map(|id| text::sha256(format!("{:?}", (identity, id))));
    let terms = Terms {
        key,
        held: judgement.verdict == Verdict::Hold,
        place: GrantContext { follows: asked.follows, ..place.clone() },
        stakes,
        grants,
        settled_by: wanted(prompted),
    };
    Draft { request, terms }
}

fn title(pending: &PendingCall, asked: &Asked) -> String {
    // Masked before it is cut, as half a secret would not be recognised later.
    let short = |text: &str| text::one_line(&pending.secrets().mask(text), 80);
    match (&pending.call.action, asked.effects.as_slice()) {
        (Action::Ask(questions), _) => {
            let more = (questions.len() > 1).then(|| format!(" (and {} more)", questions.len() - 1));
            questions.iter().take(1).map(|first| first.question.clone()).chain(more).collect()
        }
        (Action::Plan(_), _) => match short(&asked.summary).trim_start_matches('#').trim() {
            "" | "Plan" => "Review a plan".to_owned(),
            heading => format!("Review a plan: {heading}"),
        },
        (_, [only]) => only.title.clone(),
        (_, [first, rest @ ..]) => format!("{} (and {} more)", first.title, rest.len()),
        (Action::Shell { .. }, []) => {
            format!("Run {}", short(pending.judgement.deciding_parts().first().unwrap_or(&asked.summary)))
        }
        (Action::Mcp { server, tool, .. }, []) => format!("Use {tool} of {server}"),
        (Action::Upload { .. } | Action::RemoveWorktree | Action::Internal | Action::Other, []) => {
            format!("Use {}", asked.tool)
        }
        (_, []) => format!("{} {}", asked.tool, short(&asked.summary)),
    }
}

/// The grants that would lift every hold, or with `everything`, allow the whole call. `None` if
/// some part cannot be covered by a grant.
fn wanted(pending: &PendingCall, everything: bool) -> Option<Vec<Subject>> {
    let (judgement, policy) = (&pending.judgement, pending.judge.policy(&[]));
    let subjects_of = |finding: &Finding| {
        let part = &judgement.parts[finding.part];
        match (&finding.basis, judgement.effect(finding)) {
            // The user's rules come before grants, so a grant could not change their verdict.
            (Basis::Rule { .. }, _) if finding.verdict != Verdict::Allow => None,
            (Basis::NotKept(_), _) => None,
            _ if everything && part.redirects => None,
            (_, Some(_)) if everything && !policy::does_no_more(&pending.call, part) => None,
            (_, Some(effect)) => policy::subject_of(part, effect).map(|subject| vec![subject]),
            (Basis::ReadOutside, None) if !everything => Some(policy.reads_outside(part)),
            (_, None) => policy.subjects(&pending.call, part),
        }
    };
    let mut wanted = Vec::new();
    for finding in &judgement.findings {
        if finding.verdict == Verdict::Hold || (everything && finding.verdict == Verdict::Pass) {
            for subject in subjects_of(finding)? {
                if !wanted.contains(&subject) {
                    wanted.push(subject);
                }
            }
        }
    }
    Some(wanted)
}

/// A grant to read one file would be of little use, so it is for the file's folder, unless that
/// folder is as wide as home.
fn widen(pending: &PendingCall, subject: &Subject) -> Subject {
    let Subject::Folder { folder: path } = subject else { return subject.clone() };
    let is_narrow = |folder: &&Path| {
        folder.components().count() > 2
            && !pending.run.paths.home.as_ref().is_some_and(|home| home.starts_with(folder))
    };
    let folder = path.parent().filter(|_| !path.is_dir()).filter(is_narrow).unwrap_or(path);
    Subject::Folder { folder: folder.to_owned() }
}
