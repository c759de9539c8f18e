//! What an undo needs of git. The daemon undoes too, so nothing here runs a program that the
//! repository configures.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use crate::model::{Ref, Tip};

fn git(folder: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let mut git = Command::new("git");
    git.current_dir(folder).args(["--no-optional-locks", "--literal-pathspecs"]);
    git.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]).env("GIT_NO_LAZY_FETCH", "1");
    let output =
        git.args(args).output().with_context(|| format!("cannot run git in {}", folder.display()))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}

/// Whether the file is as a commit from before `moment` has it, which is how a discard leaves it.
pub fn is_as_committed(path: &Path, moment: Timestamp) -> bool {
    let committed = || {
        let (folder, name) = (path.parent()?, path.file_name()?.to_str()?);
        let before = format!("--min-age={}", moment.as_second());
        let commit = String::from_utf8(git(folder, &["rev-list", "-1", &before, "HEAD"]).ok()?).ok()?;
        let blob = format!("{}:./{name}", commit.split_whitespace().next()?);
        git(folder, &["cat-file", "blob", &blob]).ok()
    };
    committed().is_some_and(|committed| fs::read(path).is_ok_and(|now| now == committed))
}

/// Whether no branch, or for a stash no entry of the stash list, leads to the commit.
pub fn is_stranded(Tip { repository, commit, of }: &Tip) -> bool {
    match of {
        Ref::Stash(_) => !git(repository, &["rev-list", "--walk-reflogs", "refs/stash", "--"])
            .is_ok_and(|stashes| String::from_utf8_lossy(&stashes).contains(commit)),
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
