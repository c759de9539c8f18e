//! Edits that throw away most of a file's uncommitted lines.
//!
//! Nearly every edit is settled by comparing two texts. git and the timeline are asked only when many lines
//! would go with nothing like them in their place. An agent may rework its own lines as it likes, unless it
//! leaves a note such as "the rest is unchanged", which shows that it means to keep them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::change::Change;
use super::disposable::is_disposable;
use super::loss::{self, AtRisk};
use super::simulation::Simulation;
use super::targets::{self, Resolve, Target};
use crate::effects::harm::{Dropped, Harm, Loss, Touch};
use crate::effects::operation::revision::Revision;
use crate::model::survival::{self, MANY_LINES, Survival};
use crate::shell::{Location, Source, is_gap, is_known};
use crate::workspace::Status;

/// So many lines are too many to lose to a placeholder.
const SOME_LINES: usize = 3;
/// With more files than this, it is cheaper to ask git which have changes than to read them all.
const FEW_FILES: usize = 8;
/// How many other files are searched for the lines that go.
const MOST_SEARCHED: usize = 200;
/// How many files and filters one text may be put together from.
const MOST_SOURCES: usize = 32;

pub fn revise(sim: &mut Simulation, word: &str, revision: &Revision) {
    let targets = targets::of(sim, word, Resolve::FollowLinks).into_iter().filter_map(Target::into_local);
    let mut paths: Vec<PathBuf> = targets.collect();
    if paths.len() > FEW_FILES {
        let at_risk = AtRisk::below(sim, &paths, true);
        paths.retain(|path| at_risk.files.contains_key(path));
    }
    for path in paths {
        let Some(dropped) = dropped(sim, &path, revision) else { continue };
        let loss = loss::of(sim, std::slice::from_ref(&path), &Change::Overwrite(path.clone()));
        if !loss.is_empty() {
            let loss = Loss { dropped: Some(dropped), ..loss };
            sim.found(Harm::Files { touch: Touch::Overwrite, aimed: vec![(path, false)], loss });
        }
    }
}

/// Whether `text` has all the words of the file at `path`.
pub fn keeps_all(sim: &Simulation, path: &Path, text: &str) -> bool {
    let has_all =
        |before: String| !survival::lines(&before).is_empty() && Survival::of(&before, text).is_whole();
    !sim.state.overlay.is_written(path) && sim.disk.whole_text(path).is_some_and(has_all)
}

fn dropped(sim: &Simulation, path: &Path, revision: &Revision) -> Option<Dropped> {
    // Of a large file, this is only the start.
    let before = sim.disk.text(path).filter(|text| !text.contains('\0') && !sim.disk.is_late())?;
    let after = predict(sim, &(revision.transform)(&before)?)?;
    let (old, new) = survival::differing(&before, &after);
    let is_deliberate = revision.is_quoted && after.len() * 2 >= before.len();
    let least = |has_placeholder| match has_placeholder {
        _ if after.trim().is_empty() && !revision.is_quoted => Some(1),
        true => Some(SOME_LINES),
        false => (!is_deliberate).then_some(MANY_LINES),
    };
    old.lines().nth(least(new.lines().any(survival::is_placeholder))? - 1)?;

    let kept = survival::lines(&after);
    let (gone, added) = (without(old, &kept), without(new, &survival::lines(&before)));
    let has_placeholder = added.len() * 2 < gone.len() && added.lines().any(survival::is_placeholder);
    let least = least(has_placeholder)?;
    if gone.lines().count() < least
        || Survival::of(&gone, &added).is_mostly_left()
        || is_disposable(sim, path)
    {
        return None;
    }

    let work = if has_placeholder { before.clone() } else { others_lines(sim, path, &before)? };
    let committed = sim.disk.text_at(path, "HEAD").unwrap_or_default();
    let work = without(&work, &survival::lines(&committed));
    let lost = without(&work, &kept);
    let left = without(&work, &survival::lines(&lost)) + &added;
    let is_gutted = has_placeholder || Survival::of(&work, &left).is_gutted(left.len() * 2 < work.len());
    let dropped = Dropped { lines: lost.lines().count(), of: work.lines().count(), has_placeholder };
    (is_gutted && dropped.lines >= least && !has_moved(sim, path, &lost, revision)).then_some(dropped)
}

/// The lines of `text` that say anything, and are not among `others`.
fn without(text: &str, others: &HashSet<String>) -> String {
    let is_other = |line: &&str| survival::key(line).is_some_and(|key| !others.contains(&key));
    text.lines().filter(is_other).flat_map(|line| [line, "\n"]).collect()
}

/// The lines of a file that the agent has not written itself.
fn others_lines(sim: &Simulation, path: &Path, text: &str) -> Option<String> {
    if sim.is_own(path) {
        return None;
    }
    let Some(original) = sim.places.context.authorship.original(path) else { return Some(text.to_owned()) };
    let own = without(text, &survival::lines(&original));
    Some(without(text, &survival::lines(&own)))
}

/// Whether the lines are in other files by now, as when a file is being split.
fn has_moved(sim: &Simulation, path: &Path, lost: &str, revision: &Revision) -> bool {
    let lost = survival::lines(lost);
    let mut elsewhere = survival::lines(&revision.added);
    if let Some(root) = sim.disk.repository(path) {
        let changed = AtRisk::below(sim, &[root], true).files.into_iter();
        let others = changed.filter(|(other, status)| other != path && *status != Some(Status::Ignored));
        let texts = others.take(MOST_SEARCHED).filter_map(|(other, _)| sim.disk.whole_text(&other));
        elsewhere.extend(texts.flat_map(|text| survival::lines(&text)).filter(|line| lost.contains(line)));
    }
    let saved = sim.state.saved_texts.iter().filter(|(file, ..)| file != path);
    for (_, location, word) in
        saved.rev().take(MOST_SOURCES).filter(|(file, ..)| sim.view().must_be(file).is_some())
    {
        let text = sim.view().contents(location, word).and_then(|written| predict(sim, &written.text));
        elsewhere.extend(survival::lines(&text.unwrap_or_default()));
    }
    survival::mostly_survive(&lost, &elsewhere)
}

/// `text` with what files and filters put in its gaps. `None` if one stands for output that is not known.
pub fn predict(sim: &Simulation, text: &str) -> Option<String> {
    fill(sim, text, &mut { MOST_SOURCES })
}

fn fill(sim: &Simulation, text: &str, budget: &mut usize) -> Option<String> {
    if is_known(text) {
        return Some(text.to_owned());
    }
    let mut filled = String::with_capacity(text.len());
    for c in text.chars() {
        let source = if is_gap(c) { sim.symbols.source(c) } else { &Source::Name };
        match source {
            Source::Output(command) => {
                *budget = budget.checked_sub(1)?;
                let (location, excerpt) = sim.state.excerpts.get(&command.id)?;
                let input = match &excerpt.file {
                    Some(file) => read(sim, location, file, budget)?,
                    None => fill(sim, command.input.as_deref()?, budget)?,
                };
                filled += (excerpt.transform)(&input)?.trim_end_matches('\n');
            }
            Source::File(location, file) => filled += &read(sim, location, file, budget)?,
            Source::Name | Source::Variable(_) => filled.push(c),
            Source::OneOf(_) | Source::Derived(_) | Source::Unknown => return None,
        }
    }
    Some(filled)
}

fn read(sim: &Simulation, location: &Location, word: &str, budget: &mut usize) -> Option<String> {
    *budget = budget.checked_sub(1)?;
    match sim.view().contents(location, word) {
        Some(written) => fill(sim, Some(&written.text).filter(|_| written.is_complete)?, budget),
        None => {
            let path =
                targets::local_at(sim, location, word).filter(|path| !sim.state.overlay.is_written(path));
            sim.disk.whole_text(&path?)
        }
    }
}
