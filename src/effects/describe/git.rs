//! Words for what git loses.

use std::path::Path;

use super::files::doubt;
use super::phrases::Describer;
use crate::effects::harm::{Discard, Doubt, RefChange, Unseen};
use crate::effects::operation::git::{RemoteChange, Rewrite};
use crate::model::EffectId::*;
use crate::model::text::{count, some_of};
use crate::model::{Effect, Ref, Tip};
use crate::shell::{Location, UNKNOWN, is_known};
use crate::workspace::Failure;

pub fn discard(words: &Describer, at: &Location, discard: &Discard) -> Effect {
    let Discard { root, words: pathspecs, paths, loss, lines } = discard;
    let shown: Vec<String> = loss.files.keys().map(|file| words.path(file)).collect();
    let (place, target) = match shown.len() {
        0 if pathspecs.is_empty() => (words.path(root), words.path(root)),
        0 => (some_of(pathspecs), some_of(pathspecs)),
        files => (count(files, "file"), some_of(&shown)),
    };
    let detail = match (&loss.doubt, lines) {
        (Some(reason), _) => doubt(reason),
        (None, 0) => "git cannot restore them".to_owned(),
        (None, lines) => count(*lines, "changed line"),
    };
    let scope = if paths.is_empty() { std::slice::from_ref(root) } else { paths };
    let canonical = scope.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join("\n");
    Effect {
        title: words.symbols.show(&format!("Discard uncommitted changes in {place}")),
        canonical: Some(canonical)
            .filter(|_| loss.doubt.is_none() && pathspecs.iter().all(|word| is_known(word))),
        loses: loss.files.keys().cloned().collect(),
        loses_more: loss.more || loss.doubt.is_some(),
        ..words.named(at, GitDiscard, "Discard", &target, &detail)
    }
}

pub fn change_of_ref(
    words: &Describer,
    at: &Location,
    change: &RefChange,
    repository: Option<&Path>,
) -> Effect {
    const UNREACHABLE: &str = "dropped stashes and reset commits are lost for good";
    let named = |id, verb, target: &str, detail: &str| words.named(at, id, verb, target, detail);
    let stranding = |id, verb, target: &str, tip: &Tip, subjects: &[String]| {
        let detail = format!("{} on no other branch: {}", count(subjects.len(), "commit"), some_of(subjects));
        Effect { strands: vec![tip.clone()], loses_more: false, ..named(id, verb, target, &detail) }
    };
    let mut effect = match change {
        RefChange::DeleteBranch { branch, commits } => {
            let target = format!("branch {branch}");
            match commits {
                Ok(commits) => stranding(GitDeleteRef, "Delete", &target, &commits.tip, &commits.subjects),
                Err(Some(failure)) => named(GitDeleteRef, "Delete", &target, &doubt(&Doubt::Git(*failure))),
                Err(None) => named(
                    GitDeleteRef,
                    "Delete",
                    &target,
                    "the branches are only known once the command runs",
                ),
            }
        }
        RefChange::MoveBranch { branch, commits } => stranding(
            GitDiscard,
            "Discard",
            &format!("unpushed commits on {branch}"),
            &commits.tip,
            &commits.subjects,
        ),
        RefChange::ForcePush { remote, branch } => named(
            GitForcePush,
            "Force-push",
            &format!("{branch} to {remote}"),
            "commits that are only on the remote are lost",
        ),
        RefChange::Remote { remote, change } => {
            let overwrite = |kind| {
                named(
                    GitForcePush,
                    "Overwrite",
                    &format!("every {kind} on {remote}"),
                    "refs that differ are replaced or deleted",
                )
            };
            match change {
                RemoteChange::Deploy => {
                    named(ReleaseDeploy, "Deploy", &format!("to {remote}"), "a push there deploys the code")
                }
                RemoteChange::DeleteRef(name) => named(
                    GitDeleteRef,
                    "Delete",
                    &format!("{name} on {remote}"),
                    "it is deleted for everyone",
                ),
                RemoteChange::OverwriteRefs => overwrite("ref"),
                RemoteChange::OverwriteTags => overwrite("tag"),
            }
        }
        RefChange::Rewrite(Rewrite::History) => {
            named(GitRewrite, "Rewrite", "the whole history", "every commit gets a new id")
        }
        RefChange::Rewrite(Rewrite::Reflog) => {
            named(GitRewrite, "Erase", "the reflog", "it is needed to recover lost commits")
        }
        RefChange::Rewrite(Rewrite::Unreachable) => {
            named(GitRewrite, "Erase", "unreachable commits", UNREACHABLE)
        }
    };
    effect.canonical =
        effect.canonical.zip(repository).map(|(name, root)| format!("{} {name}", root.display()));
    effect
}

pub fn stashes(
    words: &Describer,
    at: &Location,
    root: &Path,
    which: Option<&str>,
    stashes: &Result<Vec<Tip>, Failure>,
) -> Effect {
    let dropping =
        |detail: &str| words.named(at, GitDropStash, "Drop", which.unwrap_or("every stash"), detail);
    let tips = match stashes {
        Ok(tips) => tips,
        Err(failure) => return Effect { canonical: None, ..dropping(&doubt(&Doubt::Git(*failure))) },
    };
    let subjects: Vec<_> =
        tips.iter().map(|Tip { of: Ref::Stash(subject) | Ref::Branch(subject), .. }| subject).collect();
    let commits: Vec<_> = tips.iter().map(|tip| tip.commit.as_str()).collect();
    Effect {
        canonical: Some(format!("{} {}", root.display(), commits.join(" "))),
        strands: tips.clone(),
        loses_more: false,
        ..dropping(&some_of(&subjects))
    }
}

pub fn unseen(words: &Describer, at: &Location, what: &Unseen) -> Effect {
    let (id, verb, what) = match what {
        Unseen::Changes => (GitDiscard, "Discard", "uncommitted changes".to_owned()),
        Unseen::UntrackedFiles => (FsDelete, "Delete", "untracked files".to_owned()),
        Unseen::Stash => (GitDropStash, "Drop", "a stash".to_owned()),
        Unseen::Branch(name) => (GitDeleteRef, "Delete", format!("branch {name}")),
    };
    let target = if at.folder.contains(UNKNOWN) { what } else { format!("{what} in {}", at.folder) };
    let mut effect = words.named(at, id, verb, &target, "holdpoint cannot inspect that repository");
    effect.canonical.take_if(|_| !is_known(&at.folder));
    effect
}
