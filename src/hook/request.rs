//! Describes a case as a request: what people are shown, and what an approval would mean.

use std::path::Path;

use jiff::Timestamp;

use super::case::Case;
use super::{checkpoints, diff, lost_lines};
use crate::model::{Action, Draft, Kind, Request, Scope, Subject, Terms, Verdict, text};
use crate::policy::{self, Basis, Finding};

/// As much of a request as the audit log and the replies need.
pub(super) fn describe(case: &Case) -> Request {
    let (call, judgement) = (&case.call, &case.judgement);
    let reason = match call.kind() {
        Kind::Question => "the agent has a question".to_owned(),
        Kind::Plan => "the agent has a plan".to_owned(),
        Kind::Approval => judgement.reason(),
    };
    let mut request = Request {
        id: case.id.clone(),
        kind: call.kind(),
        host: call.origin.host.to_owned(),
        session: call.origin.session.clone(),
        agent: call.origin.agent.clone(),
        project: case.judge.project.as_ref().map(|project| project.label()),
        project_root: case.judge.project.as_ref().map(|project| project.root.clone()),
        cwd: call.origin.cwd.clone(),
        tool: call.tool.clone(),
        summary: call.summary(),
        reason,
        effects: judgement.effects(),
        created_at: Timestamp::now(),
        ..Request::default()
    };
    request.title = title(case, &request);
    request
}

/// The whole request. `prompted` says that the host itself is asking about the call.
pub(super) fn draft(case: &Case, prompted: bool) -> Draft {
    let (call, judgement) = (&case.call, &case.judgement);
    let mut request = describe(case);
    let stakes = judgement.stakes();
    let identity = (&call.origin.session, &call.tool, call.input.value());
    request.digest =
        text::sha256(format!("{:?}", (identity, &call.origin.cwd, stakes.keys().collect::<Vec<_>>())));
    request.input = call.input.value().clone();
    request.command = call.command().map(str::to_owned);
    request.undo = checkpoints::undo(case);
    match &call.action {
        Action::Ask(questions) => request.questions.clone_from(questions),
        Action::Plan(plan) => request.plan = Some(plan.clone()),
        Action::Change(changes) => {
            request.diffs = diff::of(changes, call.origin.cwd.as_deref(), case.secrets())
        }
        _ => request.lost_lines = lost_lines::of(case, &request.effects),
    }
    if judgement.verdict == Verdict::Hold {
        request.held = judgement.deciding_parts();
    } else if request.kind == Kind::Approval {
        request.reason = "the agent's own permission settings ask".to_owned();
    }

    // A grant cannot stand for an edit, since the next call would be the agent's own again.
    let wanted =
        |everything| wanted(case, everything).filter(|_| case.unedited.is_none()).unwrap_or_default();
    let grants: Vec<Subject> =
        wanted(judgement.verdict != Verdict::Hold).iter().map(|subject| widen(case, subject)).collect();
    request.scopes = if grants.is_empty() { vec![Scope::Once] } else { case.judge.place.scopes() };
    request.covers = (!grants.is_empty())
        .then(|| grants.iter().map(Subject::to_string).collect::<Vec<_>>().join(", and "));
    let key = call.id.as_ref().map(|id| text::sha256(format!("{:?}", (identity, id))));
    let terms = Terms {
        key,
        held: judgement.verdict == Verdict::Hold,
        place: case.judge.place.clone(),
        stakes,
        grants,
        settled_by: wanted(prompted),
    };
    Draft { request, terms }
}

fn title(case: &Case, request: &Request) -> String {
    // Masked before it is cut, as half a secret would not be recognised later.
    let short = |text: &str| text::one_line(&case.secrets().mask(text), 80);
    match (&case.call.action, request.effects.as_slice()) {
        (Action::Ask(questions), _) => {
            let more = (questions.len() > 1).then(|| format!(" (and {} more)", questions.len() - 1));
            questions.iter().take(1).map(|first| first.question.clone()).chain(more).collect()
        }
        (Action::Plan(_), _) => match short(&request.summary).trim_start_matches('#').trim() {
            "" | "Plan" => "Review a plan".to_owned(),
            heading => format!("Review a plan: {heading}"),
        },
        (_, [only]) => only.title.clone(),
        (_, [first, rest @ ..]) => format!("{} (and {} more)", first.title, rest.len()),
        (Action::Shell { .. }, []) => {
            format!("Run {}", short(case.judgement.deciding_parts().first().unwrap_or(&request.summary)))
        }
        (Action::Mcp { server, tool, .. }, []) => format!("Use {tool} of {server}"),
        (Action::Upload { .. } | Action::RemoveWorktree | Action::Internal | Action::Other, []) => {
            format!("Use {}", request.tool)
        }
        (_, []) => format!("{} {}", request.tool, short(&request.summary)),
    }
}

/// The grants that would lift every hold, or with `everything`, allow the whole call. `None` if
/// some part is beyond any grant.
fn wanted(case: &Case, everything: bool) -> Option<Vec<Subject>> {
    let (judgement, policy) = (&case.judgement, case.judge.policy(&[]));
    let subjects_of = |finding: &Finding| {
        let part = &judgement.parts[finding.part];
        match (&finding.basis, judgement.effect(finding)) {
            // The user's rules come before grants, so a grant could not change their verdict.
            (Basis::Rule { .. }, _) if finding.verdict != Verdict::Allow => None,
            (Basis::NotKept(_), _) => None,
            _ if everything && part.redirects => None,
            (_, Some(_)) if everything && !policy::does_no_more(&case.call, part) => None,
            (_, Some(effect)) => policy::subject_of(part, effect).map(|subject| vec![subject]),
            (Basis::ReadOutside, None) if !everything => Some(policy.reads_outside(part)),
            (_, None) => policy.subjects(&case.call, part),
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
fn widen(case: &Case, subject: &Subject) -> Subject {
    let Subject::Folder { folder: path } = subject else { return subject.clone() };
    let is_narrow = |folder: &&Path| {
        folder.components().count() > 2
            && !case.run.paths.home.as_ref().is_some_and(|home| home.starts_with(folder))
    };
    let folder = path.parent().filter(|_| !path.is_dir()).filter(is_narrow).unwrap_or(path);
    Subject::Folder { folder: folder.to_owned() }
}
