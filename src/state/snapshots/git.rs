//! What an undo needs of git. The daemon undoes too, so nothing here runs a program that the
//! repository configures.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use crate::model::{Ref, Tip};

const MOST_ARGUMENTS: usize = 500;

fn git(folder: &Path, args: &[&str]) -> Result<String> {
    let mut git = Command::new("git");
    git.current_dir(folder).args(["--no-optional-locks", "--literal-pathspecs"]);
    git.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]).env("GIT_NO_LAZY_FETCH", "1");
    let output =
        git.args(args).output().with_context(|| format!("cannot run git in {}", folder.display()))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Those of the files that are as a commit from before `moment` has them, which is how a discard leaves them.
pub fn as_committed<'a>(files: impl Iterator<Item = &'a Path>, moment: Timestamp) -> HashSet<&'a Path> {
    let mut by_repository: HashMap<&Path, Vec<&Path>> = HashMap::new();
    for file in files.filter(|file| file.is_file()) {
        if let Some(root) = file.ancestors().find(|folder| folder.join(".git").exists()) {
            by_repository.entry(root).or_default().push(file);
        }
    }
    let shares = by_repository
        .iter()
        .flat_map(|(root, files)| files.chunks(MOST_ARGUMENTS).map(move |files| (root, files)));
    shares.flat_map(|(root, files)| matching(root, files, moment).unwrap_or_default()).collect()
}

fn matching<'a>(root: &Path, files: &[&'a Path], moment: Timestamp) -> Option<Vec<&'a Path>> {
    let names: Vec<&str> =
        files.iter().map(|file| file.strip_prefix(root).ok()?.to_str()).collect::<Option<_>>()?;
    let commit = git(root, &["rev-list", "-1", &format!("--min-age={}", moment.as_second()), "HEAD"]).ok()?;
    let committed = git(root, &[&["ls-tree", "-z", commit.trim(), "--"], &names[..]].concat()).ok()?;
    let committed: HashSet<&str> =
        committed.split('\0').filter_map(|line| line.splitn(3, ' ').nth(2)).collect();
    let hashes = git(root, &[&["hash-object", "--no-filters", "--"], &names[..]].concat()).ok()?;
    let is_same =
        hashes.lines().zip(&names).map(|(hash, name)| committed.contains(&*format!("{hash}\t{name}")));
    Some(files.iter().zip(is_same).filter_map(|(file, is_same)| is_same.then_some(*file)).collect())
}

/// Whether no branch, or for a stash no entry of the stash list, leads to the commit.
pub fn is_stranded(Tip { repository, commit, of }: &Tip) -> bool {
    match of {
        Ref::Stash(_) => !git(repository, &["rev-list", "--walk-reflogs", "refs/stash", "--"])
            .is_ok_and(|stashes| stashes.contains(commit)),
        Ref::Branch(_) => git(repository, &["for-each-ref", &format!("--contains={commit}"), "refs/heads"])
            .map_or(true, |branches| branches.is_empty()),
    }
}

/// Leads to the commit again, and says by what. A branch that is still there is never moved:
/// the commit then gets one whose name ends in `suffix`.
pub fn revive(Tip { repository, commit, of }: &Tip, suffix: &str) -> Result<Ref> {
    let is_there = git(repository, &["cat-file", "-e", "--end-of-options", commit]).is_ok();
    ensure!(is_there, "{} no longer has commit {commit}", repository.display());
    match of {
        Ref::Stash(message) => {
            git(repository, &["stash", "store", "-m", message, commit]).map(|_| of.clone())
        }
        Ref::Branch(name) => {
            let create =
                |name: String| git(repository, &["branch", "--", &name, commit]).map(|_| Ref::Branch(name));
            create(name.clone()).or_else(|_| create(format!("{name}-{suffix}")))
        }
    }
}
