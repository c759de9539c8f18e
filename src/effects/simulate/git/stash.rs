//! `git stash`, which puts work in safety and can also lose it.
//!
//! A stash that the line makes is a place in the overlay. It comes first in git's list, but only if
//! there was something to save: otherwise `pop` and `drop` take one from before.

use super::refs::Unsettled;
use super::repository::Repository;
use super::work;
use crate::effects::harm::Harm;
use crate::effects::operation::git::Selection;
use crate::effects::simulate::change::{GitChange, Scope};
use crate::effects::simulate::loss::{self, AtRisk};
use crate::effects::simulate::simulation::Simulation;
use crate::model::{Ref, Tip};

pub fn push(sim: &mut Simulation, repository: &Repository, selection: &Selection, keeps_index: bool) {
    let stash = sim.command.id;
    let change = GitChange::Stash { stash, reach: selection.reach, keeps_index };
    repository.record(sim, &selection.paths, change, !selection.is_partial);
    repository.refs(sim).own_stashes.push((stash, None));
}

pub fn apply(sim: &mut Simulation, repository: &Repository, which: Option<&str>, drops: bool) {
    let (by, place) = (sim.command.id, place(which));
    let own = own_stashes(sim, repository);
    let stash = place.and_then(|place| own.get(place)).copied();
    let has_older =
        sim.disk.has_git_file(&repository.root, &["refs/stash", "logs/refs/stash", "reftable", "commondir"]);
    let unsettled = Unsettled { command: sim.command.text.clone(), unless_stashed: stash };
    let refs = repository.refs(sim);
    refs.unsettled.extend(has_older.then_some(unsettled));
    let Some(stash) = stash else {
        let older = place.map(|place| (by, place - own.len()));
        return if drops { refs.unstashed.extend(older) } else { refs.applied = older };
    };
    repository.record(sim, &[], GitChange::ApplyStash { stash }, true);
    if drops {
        remove_own(sim, repository, stash);
    }
}

pub fn drop(sim: &mut Simulation, repository: &Repository, which: Option<&str>) {
    let Some(place) = place(which).filter(|_| !sim.command.repeats) else { return clear(sim, repository) };
    let (mut least, mut most) = (place, place);
    for stash in own_stashes(sim, repository) {
        let is_made = loss::has_stashed(sim, &repository.root, stash);
        let is_there = is_made && repository.refs(sim).own_stashes.contains(&(stash, None));
        if least == 0 {
            drop_own(sim, repository, &[stash]);
        }
        if is_there && most == 0 {
            return;
        }
        (least, most) = (least.saturating_sub(1), most - usize::from(is_there));
    }
    let (by, symbols) = (sim.command.id, sim.symbols);
    let refs = repository.refs(sim);
    // Together they are a `pop`.
    let is_applied =
        refs.applied.take().is_some_and(|(by, at)| symbols.has_succeeded(by) && (at, at) == (least, most));
    let (certain, possible): (Vec<_>, Vec<_>) =
        refs.unstashed.iter().partition(|(by, _)| symbols.has_succeeded(*by));
    let gone: Vec<usize> = certain.iter().map(|(_, at)| *at).collect();
    let range = least..=most + possible.len();
    refs.unstashed.push((by, most));
    if !is_applied {
        drop_older(sim, repository, Some(format!("stash@{{{place}}}")), &gone, |at| range.contains(&at));
    }
}

pub fn clear(sim: &mut Simulation, repository: &Repository) {
    let own = own_stashes(sim, repository);
    drop_own(sim, repository, &own);
    drop_older(sim, repository, None, &[], |_| true);
}

/// The stashes of the line that may still be there, newest first.
fn own_stashes(sim: &mut Simulation, repository: &Repository) -> Vec<usize> {
    let symbols = sim.symbols;
    let all = repository.refs(sim).own_stashes.iter().rev();
    all.filter(|(_, removed)| !removed.is_some_and(|by| symbols.has_succeeded(by)))
        .map(|(stash, _)| *stash)
        .collect()
}

/// Stashing and dropping is a long way to discard.
fn drop_own(sim: &mut Simulation, repository: &Repository, stashes: &[usize]) {
    if stashes.is_empty() {
        return;
    }
    let root = &repository.root;
    let changes: Vec<_> = stashes
        .iter()
        .map(|&stash| repository.change(Scope::whole(root), GitChange::DropStash { stash }))
        .collect();
    let loss = AtRisk::below(sim, std::slice::from_ref(root), true).lost_by(sim, &changes);
    work::discard(sim, repository, &[], loss, true);
    stashes.iter().for_each(|stash| remove_own(sim, repository, *stash));
}

fn remove_own(sim: &mut Simulation, repository: &Repository, stash: usize) {
    let by = sim.command.id;
    repository.record(sim, &[], GitChange::DropStash { stash }, true);
    for (_, removed) in repository.refs(sim).own_stashes.iter_mut().filter(|(made, _)| *made == stash) {
        *removed = Some(by);
    }
}

/// Reports the stashes from before the line that `is_dropped` picks, once those at the places `gone` are.
fn drop_older(
    sim: &mut Simulation,
    repository: &Repository,
    which: Option<String>,
    gone: &[usize],
    is_dropped: impl Fn(usize) -> bool,
) {
    let root = repository.root.clone();
    let tip = |(commit, subject): (&str, &str)| Tip {
        repository: root.clone(),
        commit: commit.to_owned(),
        of: Ref::Stash(subject.to_owned()),
    };
    let stashes = sim.disk.git(&root, &["stash", "list", "--format=%H %gs"]).map(|listing| {
        let mut stashes: Vec<_> = listing.lines().filter_map(|line| line.split_once(' ')).collect();
        for &at in gone {
            stashes.drain(at.min(stashes.len())..stashes.len().min(at.saturating_add(1)));
        }
        stashes
            .into_iter()
            .enumerate()
            .filter(|(at, _)| is_dropped(*at))
            .map(|(_, stash)| tip(stash))
            .collect::<Vec<_>>()
    });
    if !stashes.as_ref().is_ok_and(Vec::is_empty) {
        sim.found(Harm::DropStashes { root, which, stashes });
    }
}

/// The place in the list that `stash@{2}` or `2` names.
fn place(which: Option<&str>) -> Option<usize> {
    which
        .unwrap_or("0")
        .trim_start_matches("stash@{")
        .trim_end_matches('}')
        .parse::<u16>()
        .ok()
        .map(usize::from)
}
