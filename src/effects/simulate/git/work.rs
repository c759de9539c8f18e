//! The git commands that throw away uncommitted work.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::repository::Repository;
use crate::effects::harm::{Discard, Harm, Kind, Loss, Touch};
use crate::effects::operation::git::{Clean, HEAD};
use crate::effects::simulate::change::{Change, GitChange, Scope};
use crate::effects::simulate::loss::{self, AtRisk};
use crate::effects::simulate::simulation::Simulation;
use crate::effects::simulate::{files, targets};
use crate::shell::{is_known, is_pattern};
use crate::workspace::Status;

/// Counting changed lines is a second question to git, and is asked only of so many files.
const MAX_COUNTED: usize = 50;
const COUNT_LINES: &[&str] =
    &["diff", "--numstat", "--no-ext-diff", "--no-textconv", "--no-renames", "--ignore-submodules=all"];

/// Puts files back as they are in the commit `source`, or else in the index.
pub fn restore(sim: &mut Simulation, repository: &Repository, words: &[String], source: Option<&str>) {
    let (scope, _) = repository.scope(sim, words);
    let bounds = scope.bounds(&repository.root);
    let restore = || GitChange::Restore { from_index: source.is_none() };
    let in_the_way = source.map(|commit| in_the_way(sim, repository, &scope, commit)).unwrap_or_default();
    let may_have_staged = sim.view().changes().next().is_some();
    let mut at_risk = AtRisk::below(sim, &bounds, may_have_staged || !in_the_way.is_empty());
    // Picking a side of a conflict is how one is resolved.
    at_risk.files.retain(|path, status| {
        words.is_empty() || *status != Some(Status::Conflicted) || is_resolved_by_hand(sim, path)
    });
    let changes = [repository.change(scope, restore()), Change::Delete(in_the_way.into_iter().collect())];
    let loss = at_risk.lost_by(sim, &changes);
    discard(sim, repository, words, loss, source.is_some());
    repository.record(sim, words, restore(), true);
}

/// Whether a file in conflict has no markers left, and is neither our side nor theirs.
fn is_resolved_by_hand(sim: &Simulation, path: &Path) -> bool {
    let differs =
        |text: &str, side| sim.disk.text_at(path, side).is_some_and(|side| side.lines().ne(text.lines()));
    let is_resolved =
        |text: String| !text.contains("<<<<<<<") && differs(&text, ":2") && differs(&text, ":3");
    sim.disk.whole_text(path).is_some_and(is_resolved)
}

/// The files that `commit` has and `HEAD` has not, where something is at their paths.
fn in_the_way(sim: &Simulation, repository: &Repository, scope: &Scope, commit: &str) -> Vec<PathBuf> {
    if commit == HEAD || !is_known(commit) {
        return Vec::new();
    }
    let args = ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", "--end-of-options", HEAD, commit];
    let added = sim.disk.git(&repository.root, &args).unwrap_or_default();
    let added = added.split_terminator('\0').map(|name| repository.root.join(name));
    added.filter(|path| scope.contains(path) && sim.view().may_exist(path)).collect()
}

/// Reports `loss`, along with whatever an earlier command may have left in the work tree.
pub fn discard(
    sim: &mut Simulation,
    repository: &Repository,
    words: &[String],
    mut loss: Loss,
    staged_too: bool,
) {
    add_doubt(sim, repository, &mut loss);
    if loss.is_empty() {
        return;
    }
    let root = repository.root.clone();
    let lines = changed_lines(sim, &root, &loss, staged_too).unwrap_or(0);
    sim.report.writes.extend(loss.files.keys().cloned());
    // What is only in the index is in no file.
    loss.more |= loss.files.keys().any(|file| sim.disk.kind(file).is_none());
    let paths = repository.pathspecs(sim, words).unwrap_or_default();
    sim.found(Harm::Discard(Discard { root, words: words.to_vec(), paths, loss, lines }));
}

fn add_doubt(sim: &Simulation, Repository { root, .. }: &Repository, loss: &mut Loss) {
    let earlier = || sim.state.refs.get(root)?.unsettled_by(|stash| loss::has_stashed(sim, root, stash));
    loss.doubt = loss.doubt.take().or_else(earlier);
}

fn changed_lines(sim: &Simulation, root: &Path, loss: &Loss, staged_too: bool) -> Option<usize> {
    let names: Option<Vec<&str>> =
        loss.files.keys().map(|file| file.strip_prefix(root).ok()?.to_str()).collect();
    let names = names.filter(|names| (1..=MAX_COUNTED).contains(&names.len()))?;
    let args = [COUNT_LINES, if staged_too { &[HEAD, "--"][..] } else { &["--"] }, &names].concat();
    let listing = sim.disk.git(root, &args).ok()?;
    let numbers = listing.lines().flat_map(|line| line.split('\t').take(2));
    Some(numbers.filter_map(|number| number.parse::<usize>().ok()).sum())
}

/// Throws away the changes in the submodules that `words` select, and in theirs.
pub fn reset_submodules(sim: &mut Simulation, repository: &Repository, words: &[String]) {
    let (scope, _) = repository.scope(sim, words);
    for root in sim.disk.submodules(&repository.root).into_iter().filter(|top| scope.contains(top)) {
        let inner = Repository { folder: root.clone(), root, settings: Vec::new(), is_exact: false };
        restore(sim, &inner, &[], Some(HEAD));
        reset_submodules(sim, &inner, &[]);
    }
}

/// The same, if the command's option or else git's settings say to go into submodules.
pub fn recurse(sim: &mut Simulation, repository: &Repository, words: &[String], option: Option<bool>) {
    let is_set = |sim: &mut Simulation| {
        repository.setting(sim, "submodule.recurse").is_some_and(|value| is_true(&value))
    };
    if !sim.disk.submodules(&repository.root).is_empty() && option.unwrap_or_else(|| is_set(sim)) {
        reset_submodules(sim, repository, words);
    }
}

fn is_true(value: &str) -> bool {
    !["false", "no", "off", "0", ""].iter().any(|word| value.eq_ignore_ascii_case(word))
}

/// Giving up a merge loses what has been done by hand since it stopped, and not what git itself merged.
pub fn abort(sim: &mut Simulation, repository: &Repository, keeps_unstaged: bool) {
    let root = &repository.root;
    if !sim.disk.has_git_file(
        root,
        &["rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"],
    ) {
        return;
    }
    let by_hand = sim.disk.git(root, &[COUNT_LINES, &["-z", "AUTO_MERGE", "--"]].concat());
    let mut at_risk = AtRisk::below(sim, std::slice::from_ref(root), false);
    at_risk.files.retain(|path, status| match (&by_hand, *status) {
        (_, Some(Status::Changed { staged: false, .. })) => !keeps_unstaged,
        (Ok(names), _) => names
            .split('\0')
            .filter_map(|line| line.splitn(3, '\t').nth(2))
            .any(|name| root.join(name) == *path),
        // An older git keeps no record of its own result.
        (Err(_), Some(Status::Conflicted)) => {
            sim.disk.text(path).is_some_and(|text| !text.contains("<<<<<<<"))
        }
        (Err(_), status) => matches!(status, Some(Status::Changed { unstaged: true, .. })),
    });
    reset_files(sim, repository, &at_risk);
}

/// `git reset --merge` throws away what is staged, and keeps what is not.
pub fn reset_staged(sim: &mut Simulation, repository: &Repository) {
    if sim.disk.has_git_file(&repository.root, &["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"]) {
        return abort(sim, repository, true);
    }
    let mut at_risk = AtRisk::below(sim, std::slice::from_ref(&repository.root), false);
    at_risk.files.retain(|_, status| matches!(status, Some(Status::Changed { unstaged: false, .. })));
    reset_files(sim, repository, &at_risk);
}

fn reset_files(sim: &mut Simulation, repository: &Repository, at_risk: &AtRisk) {
    let reset = repository.change(Scope::whole(&repository.root), GitChange::Restore { from_index: false });
    let loss = at_risk.lost_by(sim, &[reset]);
    discard(sim, repository, &[], loss, true);
}

pub fn clean(sim: &mut Simulation, repository: &Repository, clean: Clean) {
    let Clean { paths, untracked, ignored, enters_folders, force, excluded } = clean;
    if force == 0 && repository.setting(sim, "clean.requireForce").is_none_or(|value| is_true(&value)) {
        return;
    }
    let (root, folder) = (&repository.root, &repository.folder);
    let here = [".".to_owned()];
    let (mut scope, _) = repository.scope(sim, if paths.is_empty() { &here } else { &paths });
    // git may remove an untracked folder whole, with what is excluded inside it.
    let is_entered = |above: &Path| above == root || sim.disk.tracks(root, above) == Ok(true);
    scope
        .excluded
        .retain(|path| !is_pattern(&path.to_string_lossy()) && path.parent().is_some_and(is_entered));
    let bounds = scope.bounds(root);
    let entries = sim.disk.status(root, &bounds.iter().map(PathBuf::as_path).collect::<Vec<_>>(), true);
    let is_spared = |path: &PathBuf| {
        let is_repository = sim.disk.kind(&path.join(".git")).is_some();
        // git lists an untracked folder as one entry, also when it is run from inside it.
        (!enters_folders && sim.disk.is_folder(path) && !folder.starts_with(path))
            || (is_repository && force < 2)
    };
    let entries = entries.into_iter().flatten().map(|entry| entry.path);
    let spared =
        entries.filter(is_spared).chain(sim.disk.submodules(root)).chain([root.join(".git")]).collect();
    let change = repository.change(scope, GitChange::Clean { untracked, ignored, spared, excluded });
    let mut loss = AtRisk::below(sim, &bounds, true).lost_by(sim, std::slice::from_ref(&change));
    add_doubt(sim, repository, &mut loss);
    for file in loss.files.keys() {
        files::touch(sim, Touch::Delete, file, false);
    }
    let named: Vec<_> = paths.iter().filter_map(|word| targets::local(sim, word)).collect();
    files::found_loss(
        sim,
        Touch::Delete,
        if named.is_empty() { std::slice::from_ref(folder) } else { &named },
        &named,
        loss,
    );
    sim.record(change, false);
}

/// A tracked folder that leaves the sparse checkout is deleted with its ignored files, unless it has other work.
pub fn sparse(sim: &mut Simulation, repository: &Repository, kept: &[String]) {
    let root = &repository.root;
    let kept: Vec<_> =
        kept.iter().map(|word| sim.view().resolve(repository.folder.join(word), false)).collect();
    let is_kept =
        |folder: &Path| kept.iter().any(|kept| kept.starts_with(folder) || folder.starts_with(kept));
    let at_risk = AtRisk::below(sim, std::slice::from_ref(root), true);
    let leaving = |file: &PathBuf| {
        let folder =
            file.ancestors().skip(1).take_while(|folder| folder != root && !is_kept(folder)).last()?;
        let mut inside = at_risk.files.iter().filter(|(other, _)| other.starts_with(folder));
        let is_removed = sim.disk.tracks(root, folder) != Ok(false)
            && inside.all(|(_, status)| *status == Some(Status::Ignored));
        is_removed.then(|| folder.to_owned())
    };
    let folders: BTreeSet<_> = at_risk.files.keys().filter_map(leaving).collect();
    let aimed: Vec<_> = folders.iter().cloned().collect();
    let mut loss = at_risk.lost_by(sim, &[Change::Delete(folders)]);
    loss.files.retain(|_, kind| *kind == Kind::Ignored);
    files::found_loss(sim, Touch::Delete, &aimed, &[], loss);
}
