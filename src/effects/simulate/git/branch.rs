//! Branches: which one is checked out, and which commits are left with none when one is deleted or moved.

use super::repository::{Found, Repository, found_ref};
use super::work;
use crate::effects::harm::{RefChange, Stranded};
use crate::effects::operation::git::HEAD;
use crate::effects::simulate::change::{GitChange, Scope};
use crate::effects::simulate::loss::AtRisk;
use crate::effects::simulate::simulation::Simulation;
use crate::model::{Ref, Tip};
use crate::shell::{among, is_known, matches};
use crate::workspace::Failure;

/// Each deleted branch is an argument in every later question to git.
const MAX_DELETED: usize = 256;
/// Branches that other people build on.
const SHARED: &str =
    "main master trunk develop development dev next stable staging prod production release* gh-pages";

pub fn switch(sim: &mut Simulation, repository: &Repository, branch: String) {
    let by = sim.command.id;
    let refs = repository.refs(sim);
    refs.checkouts.push((by, branch));
    refs.pins.clear();
    refs.last_commit = None;
}

/// Gives the current commit the branch `name` too.
pub fn create(sim: &mut Simulation, repository: &Repository, name: &str) {
    sim.report.may_fail |= sim.disk.may_have_branch(&repository.root, name);
    let (by, current) = (sim.command.id, repository.current(sim));
    repository.refs(sim).pins.push(by);
    for from in &current {
        repository.record(sim, &[], GitChange::CopyBranch { from: from.clone(), to: name.to_owned() }, true);
    }
}

pub fn commit(sim: &mut Simulation, repository: &Repository, paths: &[String]) {
    let branch = repository.current(sim).pop().unwrap_or_default();
    repository.record(sim, paths, GitChange::Commit { branch }, true);
    let by = sim.command.id;
    let refs = repository.refs(sim);
    (refs.has_commits, refs.last_commit) = (true, Some(by));
    refs.pins.clear();
}

/// The name of the branch that a word such as `@{-1}` stands for.
fn resolve(sim: &Simulation, repository: &Repository, word: &str) -> String {
    let word = if word == "-" { "@{-1}" } else { word };
    let asked = (word == HEAD || word.starts_with("@{"))
        .then(|| sim.disk.git(&repository.root, &["rev-parse", "--abbrev-ref", word]));
    asked.and_then(Result::ok).map_or_else(|| word.to_owned(), |name| name.trim().to_owned())
}

pub fn delete(sim: &mut Simulation, repository: &Repository, word: &str, even_current: bool) {
    if !is_known(word) {
        return found_ref(sim, RefChange::DeleteBranch { branch: word.to_owned(), commits: Err(None) });
    }
    let branch = resolve(sim, repository, word);
    if !even_current && repository.current(sim).iter().all(|word| resolve(sim, repository, word) == branch) {
        return;
    }
    rewind(sim, repository, &branch);
    let stranded = stranded(sim, repository, &branch, None);
    repository.refs(sim).deleted_branches.push(branch.clone());
    let (symbols, refs) = (sim.symbols, repository.refs(sim));
    let is_kept = refs.kept.iter().any(|(by, kept)| *kept == branch && symbols.has_succeeded(*by));
    let change =
        stranded.map_err(Some).transpose().map(|commits| RefChange::DeleteBranch { branch, commits });
    if is_kept {
        return refs.excused.extend(change);
    }
    withdraw_excuses(sim, repository);
    change.into_iter().for_each(|change| found_ref(sim, change));
}

/// The ref that now goes or moves may be the one that kept another branch's commits.
fn withdraw_excuses(sim: &mut Simulation, repository: &Repository) {
    let refs = repository.refs(sim);
    refs.kept.clear();
    std::mem::take(&mut refs.excused).into_iter().for_each(|change| found_ref(sim, change));
}

/// Points each branch that may be the current one at `commit`.
pub fn move_current(sim: &mut Simulation, repository: &Repository, commit: &str) {
    let symbols = sim.symbols;
    if !repository.refs(sim).is_pinned(symbols) {
        for word in repository.current(sim).iter().filter(|word| is_known(word)) {
            point(sim, repository, &resolve(sim, repository, word), word, commit);
        }
    }
}

pub fn move_named(sim: &mut Simulation, repository: &Repository, branch: &str, commit: &str) {
    for head in repository.current(sim) {
        point(sim, repository, branch, &head, commit);
    }
}

/// `head` is what is checked out by now. On disk, `HEAD` is still where it was before the line.
fn point(sim: &mut Simulation, repository: &Repository, branch: &str, head: &str, commit: &str) {
    let (start, steps) = commit.split_at(commit.find(['~', '^']).unwrap_or(commit.len()));
    let kept =
        if among("HEAD @", start) { resolve(sim, repository, head) + steps } else { commit.to_owned() };
    if kept == branch {
        return;
    }
    rewind(sim, repository, branch);
    withdraw_excuses(sim, repository);
    // One step back from a commit that the line has made is where the branch is on disk.
    let symbols = sim.symbols;
    let has_committed = repository.refs(sim).last_commit.take().is_some_and(|by| symbols.has_succeeded(by));
    if has_committed && among("HEAD @", start) && among("~ ~1 ^", steps) {
        return;
    }
    if let Ok(Some(commits)) = stranded(sim, repository, branch, Some(&*kept).filter(|kept| is_known(kept))) {
        found_ref(sim, RefChange::MoveBranch { branch: branch.to_owned(), commits });
    }
}

/// Takes from `branch` the commits that the line has made, and reports the work that only they had.
fn rewind(sim: &mut Simulation, repository: &Repository, branch: &str) {
    if !repository.refs(sim).has_commits {
        return;
    }
    let root = &repository.root;
    let names = [branch].into_iter().chain((resolve(sim, repository, HEAD) == branch).then_some(HEAD));
    let rewind = |name: &str| GitChange::Rewind { branch: name.to_owned() };
    let changes: Vec<_> = names.map(|name| repository.change(Scope::whole(root), rewind(name))).collect();
    let loss = AtRisk::below(sim, std::slice::from_ref(root), true).lost_by(sim, &changes);
    work::discard(sim, repository, &[], loss, true);
    changes.into_iter().for_each(|change| sim.record(change, false));
}

/// The commits on disk that only `branch` has. `kept` is a commit that stays reachable too.
fn stranded(
    sim: &mut Simulation,
    repository: &Repository,
    branch: &str,
    kept: Option<&str>,
) -> Result<Option<Stranded>, Failure> {
    let (tip, name) = match branch {
        HEAD => (HEAD.to_owned(), "detached"),
        name => (format!("refs/heads/{name}"), name),
    };
    let gone = repository.refs(sim).deleted_branches.iter().rev().take(MAX_DELETED).map(String::as_str);
    let gone: Vec<String> = gone.chain([branch]).map(|name| format!("--exclude={name}")).collect();
    let mut args = vec!["log", "--topo-order", "--format=%H %s", "--max-count=1000", &tip, "--not"];
    args.extend(gone.iter().map(String::as_str));
    args.extend(
        ["--branches", "--remotes", "--tags", "--end-of-options"].into_iter().chain(kept).chain(["--"]),
    );
    let root = &repository.root;
    let listing = match sim.disk.git(root, &args) {
        // There is no such branch or commit, so the command itself will fail.
        Err(Failure::Refused) if sim.disk.git(root, &["rev-parse", "--git-dir"]).is_ok() => return Ok(None),
        listing => listing?,
    };
    let commits = || listing.lines().filter_map(|line| line.split_once(' '));
    Ok(commits().next().map(|(commit, _)| Stranded {
        tip: Tip { repository: root.clone(), commit: commit.to_owned(), of: Ref::Branch(name.to_owned()) },
        subjects: commits().map(|(_, subject)| subject.to_owned()).collect(),
    }))
}

pub fn force_push(
    sim: &mut Simulation,
    found: &Found,
    remote: &str,
    branch: &str,
    is_explicit: bool,
    has_lease: bool,
) {
    let mut branches = vec![branch.to_owned()];
    if let Found::Local(repository) = found {
        if branch == HEAD {
            branches = repository.current(sim).iter().map(|word| resolve(sim, repository, word)).collect();
        }
        if !is_explicit {
            branches.iter_mut().for_each(|branch| *branch = destination(sim, repository, branch));
        }
    }
    for branch in branches {
        let is_shared =
            branch == HEAD || !is_known(&branch) || SHARED.split(' ').any(|name| matches(name, &branch));
        // A lease replaces only commits that have been fetched, and those stay in the reflog.
        if is_shared || !has_lease {
            found_ref(sim, RefChange::ForcePush { remote: remote.to_owned(), branch });
        }
    }
}

/// The branch on the remote that git's settings send `branch` to.
fn destination(sim: &mut Simulation, repository: &Repository, branch: &str) -> String {
    let follows_upstream =
        repository.setting(sim, "push.default").is_some_and(|mode| among("upstream tracking", &mode));
    let upstream =
        follows_upstream.then(|| repository.setting(sim, &format!("branch.{branch}.merge"))).flatten();
    upstream.as_deref().map_or(branch, |name| name.trim_start_matches("refs/heads/")).to_owned()
}
