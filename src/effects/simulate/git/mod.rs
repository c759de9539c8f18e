//! git's operations: `work` for uncommitted files, `stash` for stashes, and `branch` for commits.

mod branch;
pub mod refs;
mod repository;
mod stash;
mod work;
mod worktree;

use self::refs::Unsettled;
use self::repository::{Found, Repository, found_ref};
use super::change::GitChange;
use super::simulation::Simulation;
use super::{files, leaks, scripts, targets};
use crate::effects::harm::{Harm, RefChange, Touch, Unseen};
use crate::effects::names;
use crate::effects::operation::git::{Git, GitOperation, HEAD, ResetMode};
use crate::shell::{Location, Source, UNKNOWN, among, is_known, quote};

/// Simulates the operation in each folder that the shell may be in.
pub fn apply(sim: &mut Simulation, Git { settings, operation }: Git) {
    let folders = sim.symbols.values(&sim.location.folder);
    let is_exact = folders.len() == 1;
    for folder in folders {
        sim.at(Location { folder, ..sim.location.clone() }, |sim| {
            let found = repository::find(sim, &settings, is_exact);
            sim.report.may_fail |= !matches!(found, Found::Local(_));
            apply_in(sim, &found, operation.clone());
        });
    }
}

fn apply_in(sim: &mut Simulation, found: &Found, operation: GitOperation) {
    use GitOperation::*;
    let unseen = match &operation {
        Checkout { operands, force, submodules } => {
            return checkout(sim, found, operands, *force, *submodules);
        }
        ForcePush { remote, branch, is_explicit, has_lease } => {
            return branch::force_push(sim, found, remote, branch, *is_explicit, *has_lease);
        }
        Remote { remote, change } => {
            return found_ref(sim, RefChange::Remote { remote: remote.clone(), change: change.clone() });
        }
        Rewrite(_) if matches!(found, Found::Harmless) => return,
        Rewrite(rewrite) => return found_ref(sim, RefChange::Rewrite(*rewrite)),
        RemoveWorktree { name, force } => return worktree::remove(sim, found, name, *force),
        InSubmodules(line) => return in_submodules(sim, found, line),
        Alias { name, arguments } => return alias(sim, found, name, arguments),
        Restore { paths, .. } => {
            guard(sim, Touch::Restore, paths);
            Some(Unseen::Changes)
        }
        Remove { paths, force } => {
            guard(sim, Touch::Delete, paths);
            force.then_some(Unseen::Changes)
        }
        Reset { mode: ResetMode::Hard, .. } | RemoveOwnWorktree => Some(Unseen::Changes),
        Clean(_) => Some(Unseen::UntrackedFiles),
        DropStash(_) | ClearStashes => Some(Unseen::Stash),
        DeleteBranch { branch, .. } => Some(Unseen::Branch(branch.clone())),
        _ => None,
    };
    match (found, unseen) {
        (Found::Local(repository), _) => apply_locally(sim, repository, operation),
        (Found::Unseen, Some(what)) => sim.found(Harm::Unseen(what)),
        _ => {}
    }
}

fn apply_locally(sim: &mut Simulation, repository: &Repository, operation: GitOperation) {
    use GitOperation::*;
    match operation {
        Restore { paths, source, submodules } => {
            work::restore(sim, repository, &paths, source.as_deref());
            work::recurse(sim, repository, &paths, submodules);
        }
        Switch { branch, is_new } => {
            if is_new {
                branch::create(sim, repository, &branch);
            } else {
                repository.record(sim, &[], GitChange::Switch, true);
            }
            branch::switch(sim, repository, branch);
        }
        Reset { commit, mode, submodules } => reset(sim, repository, commit.as_deref(), mode, submodules),
        Abort { keeps_unstaged } => work::abort(sim, repository, keeps_unstaged),
        Clean(clean) => work::clean(sim, repository, clean),
        // Without `-f`, git refuses to remove a file that has changes.
        Remove { paths, force: true } => work::restore(sim, repository, &paths, Some(HEAD)),
        Sparse(kept) => work::sparse(sim, repository, &kept),
        ResetSubmodules(paths) => work::reset_submodules(sim, repository, &paths),
        AddWorktree(folder) => {
            let is_ours = !sim.is_outside(&repository.folder);
            sim.state
                .worktrees
                .extend(targets::local(sim, &folder).filter(|top| is_ours && sim.disk.kind(top).is_none()));
        }
        RemoveOwnWorktree => {
            branch::delete(sim, repository, HEAD, true);
            files::delete_targets(sim, vec![targets::Target::swept(repository.root.clone())], true, true);
        }
        Stage(files) => {
            repository.record(sim, &files.paths, GitChange::Stage(files.reach), !files.is_partial)
        }
        Unstage { paths, untracks } => repository.record(sim, &paths, GitChange::Unstage { untracks }, true),
        Commit { paths } => {
            branch::commit(sim, repository, &paths);
            leaks::commit(sim, &repository.root);
        }
        Push { remote, branches } => leaks::push(sim, &repository.root, &remote, branches.as_deref()),
        Stash { selection, keeps_index } => stash::push(sim, repository, &selection, keeps_index),
        ApplyStash { which, drops } => stash::apply(sim, repository, which.as_deref(), drops),
        DropStash(which) => stash::drop(sim, repository, which.as_deref()),
        ClearStashes => stash::clear(sim, repository),
        SavePatch { file, paths, diff } => {
            if let Some(file) = targets::local(sim, &file) {
                repository.record(sim, &paths, GitChange::SavePatch { file, diff }, true);
            }
        }
        ApplyPatch(file) => {
            if let Some(file) = targets::local(sim, &file) {
                repository.record(sim, &[], GitChange::ApplyPatch { file }, true);
            }
        }
        RevertPatch(file) => {
            if let Some(file) = targets::local(sim, &file) {
                repository.record(sim, &[], GitChange::RevertPatch { file }, true);
            }
        }
        CreateBranch(name) => branch::create(sim, repository, &name),
        Keep(branch) => {
            let by = sim.command.id;
            repository.refs(sim).kept.push((by, branch));
        }
        DeleteBranch { branch, even_current } => sim
            .symbols
            .values(&branch)
            .iter()
            .for_each(|name| branch::delete(sim, repository, name, even_current)),
        MoveBranch { branch, commit } => branch::move_named(sim, repository, &branch, &commit),
        Configure { key, value } => repository.refs(sim).settings.push((key, value)),
        Remove { .. }
        | Checkout { .. }
        | RemoveWorktree { .. }
        | ForcePush { .. }
        | Remote { .. }
        | Rewrite(_)
        | InSubmodules(_)
        | Alias { .. } => {}
    }
}

fn reset(
    sim: &mut Simulation,
    repository: &Repository,
    commit: Option<&str>,
    mode: ResetMode,
    submodules: Option<bool>,
) {
    let names_file =
        commit.and_then(|word| targets::local(sim, word)).is_some_and(|path| sim.view().may_exist(&path));
    match mode {
        ResetMode::Hard => {
            work::restore(sim, repository, &[], Some(commit.unwrap_or(HEAD)));
            work::recurse(sim, repository, &[], submodules);
        }
        ResetMode::Merge => work::reset_staged(sim, repository),
        ResetMode::Mixed => {
            let paths = Vec::from_iter(commit.filter(|_| names_file).map(str::to_owned));
            repository.record(sim, &paths, GitChange::Unstage { untracks: false }, true);
        }
        ResetMode::Soft | ResetMode::Keep => {}
    }
    match (commit, mode) {
        (None, _) => {}
        (Some(_), ResetMode::Soft | ResetMode::Mixed) => {
            let unsettled = Unsettled { command: sim.command.text.clone(), unless_stashed: None };
            repository.refs(sim).unsettled.extend((!names_file).then_some(unsettled));
        }
        (Some(commit), _) => branch::move_current(sim, repository, commit),
    }
}

/// Without `--`, the first operand is a commit unless there is a file of that name.
fn checkout(sim: &mut Simulation, found: &Found, operands: &[String], force: bool, submodules: Option<bool>) {
    let Some((first, rest)) = operands.split_first() else { return };
    let is_path = if sim.location.remote.is_some() {
        first == "."
    } else if is_known(first) {
        first.contains(['*', ':'])
            || targets::local(sim, first).is_none_or(|path| sim.view().may_exist(&path))
    } else {
        // A lone word that is not known is nearly always a branch.
        rest.is_empty() && (sim.symbols.whole(first).is_none() || lists_files(sim, first))
    };
    let (source, paths) = if is_path { (None, operands) } else { (Some(first.clone()), rest) };
    if force || !paths.is_empty() {
        apply_in(sim, found, GitOperation::Restore { paths: paths.to_vec(), source, submodules });
    }
    if paths.is_empty() {
        apply_in(sim, found, GitOperation::Switch { branch: first.clone(), is_new: false });
    }
}

fn lists_files(sim: &Simulation, word: &str) -> bool {
    sim.symbols.sources(word).iter().any(|source| match source {
        Source::Output(command) => {
            sim.state.listings.contains_key(&command.id)
                || command.args().iter().any(|word| among("--name-only ls-files -l", word))
        }
        Source::OneOf(values) => values
            .iter()
            .filter_map(|value| targets::local(sim, value))
            .any(|path| sim.view().may_exist(&path)),
        _ => false,
    })
}

/// Settings that git can restore are still changed when it does. A whole tree is not singled out.
fn guard(sim: &mut Simulation, touch: Touch, words: &[String]) {
    for word in words {
        if let Some(path) = targets::local(sim, word) {
            files::guard(sim, touch, &path, names::of(&path).starts_with('.'));
        }
    }
}

fn in_submodules(sim: &mut Simulation, found: &Found, line: &str) {
    let tops =
        if let Found::Local(repository) = found { sim.disk.submodules(&repository.root) } else { Vec::new() };
    let mut folders: Vec<_> = tops.iter().map(|top| quote(&top.to_string_lossy())).collect();
    // The line may have fetched some that are not on disk yet.
    folders.extend(folders.is_empty().then(|| UNKNOWN.to_string()));
    sim.report.scripts.extend(folders.iter().map(|folder| format!("cd {folder} || exit\n{line}")));
}

fn alias(sim: &mut Simulation, found: &Found, name: &str, arguments: &str) {
    let Found::Local(repository) = found else { return scripts::opaque(sim, format!("git {name}")) };
    let Some(line) = repository.setting(sim, &format!("alias.{name}")) else {
        return scripts::opaque(sim, format!("git {name}"));
    };
    let (folder, line) = match line.strip_prefix('!') {
        Some(line) => (&repository.root, line.to_owned()),
        None => (&repository.folder, format!("git {line}")),
    };
    sim.report.scripts.push(format!("cd {} || exit\n{line} {arguments}", quote(&folder.to_string_lossy())));
}
