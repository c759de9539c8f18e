//! `git stash`, which puts work in safety and can also lose it.

use std::mem;

use super::{HEAD, Repository, report_unseen, repository, work};
use crate::effects::survey::{Extent, Keeping, Survey};
use crate::effects::wording::some_of;
use crate::model::EffectId::GitDropStash;
use crate::model::{Ref, Tip};
use crate::shell::Args;

pub fn examine(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "-m --message");
    let own = survey.past.saved.iter().rposition(|saved| saved.place == Keeping::Stash);
    let is_own = own.is_some();
    let which = *args.after(1).first().unwrap_or(&"0");
    let applied = mem::replace(
        &mut survey.past.refs.applied,
        (args.first() == Some("apply")).then(|| which.to_owned()),
    );
    let mut take_own = || own.map(|at| survey.past.saved.remove(at).extent);
    match args.first().filter(|_| args.dashes != Some(0)).unwrap_or("push") {
        action @ ("push" | "save") => {
            let has_paths = action == "push" && args.operands.len() > usize::from(args.dashes != Some(0));
            let extent = if has_paths || args.has("-k --keep-index -p --patch -S --staged") {
                Extent::Some
            } else if args.has("-u -a --include-untracked --all") {
                Extent::UntrackedToo
            } else {
                Extent::Tracked
            };
            work::save(survey, extent, Keeping::Stash);
        }
        "pop" | "apply" if is_own && args.operands.len() == 1 => {
            take_own();
        }
        action @ ("pop" | "apply" | "branch") => {
            survey.past.unsettled = Some(survey.command.text.clone());
            survey.past.refs.unstashed.extend(index(which).filter(|_| action == "pop"));
            survey.past.refs.has_popped |= action == "pop";
        }
        // Together they are a `pop`.
        "drop" if applied.as_deref() == Some(which) => survey.past.refs.unstashed.extend(index(which)),
        "drop" if is_own && args.operands.len() == 1 => {
            // Stashing and dropping is a long way to discard.
            let untracked_too = take_own() == Some(Extent::UntrackedToo);
            work::discard(survey, &[], Some(HEAD));
            if untracked_too {
                work::clean(survey, &["-d".to_owned()]);
            }
        }
        "drop" if !survey.command.repeats && !survey.past.refs.may_have_conflicted => {
            drop(survey, Some(which), is_own)
        }
        "drop" | "clear" => drop(survey, None, is_own),
        _ => {}
    }
}

/// Drops the stash that `which` names, or all. With `more`, an earlier part adds one.
pub fn drop(survey: &mut Survey, which: Option<&str>, more: bool) {
    let root = match repository(survey, &survey.site) {
        Repository::Local { root, .. } => root,
        Repository::Harmless => return,
        Repository::Unseen => return report_unseen(survey, GitDropStash, "Drop", "a stash"),
    };
    let listing = survey.tree.git(&root, &["stash", "list", "--format=%H %gs"]);
    let index = which.and_then(index);
    let lines = listing.iter().flat_map(|listing| listing.lines());
    let mut stashes: Vec<_> = lines.filter_map(|line| line.split_once(' ')).collect();
    for &at in survey.past.refs.unstashed.iter().filter(|_| which.is_some()) {
        stashes.drain(at.min(stashes.len())..stashes.len().min(at.saturating_add(1)));
    }
    survey.past.refs.unstashed.extend(index.filter(|_| !stashes.is_empty()));
    let dropped =
        stashes.into_iter().enumerate().filter(|(at, _)| more || index.is_none_or(|index| index == *at));
    let (commits, subjects): (Vec<_>, Vec<_>) = dropped.map(|(_, stash)| stash).unzip();
    let detail = match &listing {
        Err(failure) => failure.to_string(),
        Ok(_) if more => "what this command stashes first, too".to_owned(),
        Ok(_) if commits.is_empty() => return,
        Ok(_) => some_of(&subjects),
    };
    let target = match (which, index) {
        (_, Some(index)) => format!("stash@{{{index}}}"),
        (Some(name), _) => format!("stash {name}"),
        _ => "every stash".to_owned(),
    };
    let canonical = format!("{} {}", root.display(), commits.join(" "));
    let effect = survey.report(GitDropStash, "Drop", &target, &detail);
    effect.loses_more = listing.is_err() || more;
    effect.canonical = Some(canonical).filter(|_| !effect.loses_more);
    let tip = |(commit, subject): (&&str, &&str)| Tip {
        repository: root.clone(),
        commit: commit.to_string(),
        of: Ref::Stash(subject.to_string()),
    };
    effect.strands = commits.iter().zip(&subjects).map(tip).collect();
}

/// The place in the list that `stash@{2}` or `2` names.
fn index(name: &str) -> Option<usize> {
    name.trim_start_matches("stash@{").trim_end_matches('}').parse().ok()
}
