//! Plans the undo of SQLite databases, each with its journals as one thing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::plan::Plan;
use crate::checkpoint::database::{self, Version};
use crate::checkpoint::git;
use crate::checkpoint::node::{Change, Claim, is_same};
use crate::model::LeftAlone;
use crate::platform;

/// The database that `path` is part of, if its name says so.
pub fn named(path: &Path) -> Option<PathBuf> {
    database::of_journal(path).or_else(|| database::is_named_as_one(path).then(|| path.to_owned()))
}

/// Returns the changes of all other paths, a slice for each.
pub fn plan<'c>(plan: &mut Plan, changes: &'c [Change]) -> Result<Vec<&'c [Change]>> {
    let (mut databases, mut rest) = (BTreeMap::<PathBuf, Vec<Change>>::new(), Vec::new());
    for steps in changes.chunk_by(|one, next| one.path == next.path) {
        let path = database::main_file(&steps[0].path);
        let (first, last) = git::span(steps);
        let versions = [plan.store.node_before(&path, first)?, plan.store.node_before(&path, last + 1)?];
        // One that is not kept cannot be read, but its log must not be restored without it.
        let is_unkept = named(&steps[0].path).is_some()
            && versions.iter().all(Option::is_some)
            && versions.iter().flatten().any(|node| node.gap.is_some());
        if is_unkept || versions.into_iter().any(|version| database::is_one(plan.store, version)) {
            databases.entry(path).or_default().extend_from_slice(steps);
        } else {
            rest.push(steps);
        }
    }
    databases.iter().try_for_each(|(path, steps)| plan_one(plan, path, steps))?;
    Ok(rest)
}

fn plan_one(plan: &mut Plan, path: &Path, steps: &[Change]) -> Result<()> {
    let (store, (first, last)) = (plan.store, git::span(steps));
    let [before, after, now] = [first, last + 1, i64::MAX].map(|seq| Version::before(store, path, seq));
    let (before, after, now) = (before?, after?, now?);
    let is_as = |other: &Version| now.0.iter().zip(other.0).all(|(one, other)| is_same(*one, other));
    if is_as(&before) || (!is_as(&after) && now.has_same_pages(store, &before)) {
        return Ok(());
    }
    if let Some(gap) = before.gap().or(now.gap()) {
        plan.leave(path, LeftAlone::NotKept(gap.to_string()));
        return Ok(());
    }
    // A file with two steps was changed by someone else in between.
    let is_interrupted = steps.windows(2).any(|pair| pair[0].path == pair[1].path);
    let conflict = if is_interrupted || !(is_as(&after) || now.has_same_pages(store, &after)) {
        Some(LeftAlone::ChangedSince)
    } else {
        let is_others = |step: &Change| step.claim >= Claim::Unlikely && after.main().is_some();
        (steps.iter().any(is_others) && !steps.iter().any(|step| step.lost))
            .then_some(LeftAlone::ChangedMeanwhile)
    };
    let holders = platform::holders(path);
    let stale = holders.iter().find(|holder| holder.is_deleted || before.main().is_none());
    match (conflict, stale) {
        (Some(reason), _) if !plan.force => plan.leave(path, reason),
        (_, Some(holder)) => {
            plan.leave(path, LeftAlone::Failed(format!("{holder} still has it open; stop that, then undo")))
        }
        (conflict, None) => {
            plan.outcome.has_replaced_work |= conflict.is_some();
            if before.main().is_some() && (!holders.is_empty() || platform::is_locked(path)) {
                plan.live.push((path.to_owned(), before));
                return Ok(());
            }
            // An index of the log that is being replaced would mislead the next reader.
            let _ = std::fs::remove_file(database::shared_memory(path));
            for ((file, now), target) in database::files(path).iter().zip(now.0).zip(before.0) {
                plan.set(file, now, target, false);
            }
        }
    }
    Ok(())
}
