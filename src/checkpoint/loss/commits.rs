//! The branches and stashes whose work a call has lost.

use std::collections::HashSet;

use anyhow::Result;

use crate::checkpoint::git;
use crate::checkpoint::node::Change;
use crate::checkpoint::store::Store;
use crate::model::record::Record;
use crate::model::survival;
use crate::model::{Ref, Tip};
use crate::state::files;
use crate::workspace::Git;

/// Amending and rebasing strand commits too, but lose nothing. So does popping a stash or squashing a
/// branch, after which its lines are in the files.
pub fn lost(store: &Store, record: &Record, changes: &[Change]) -> Result<Vec<Tip>> {
    let is_lost = |(tip, now): &(Tip, Option<String>)| {
        let git = Git::new(&tip.repository, store.deadline);
        let is_rewritten = || {
            let Ref::Branch(name) = &tip.of else { return false };
            let action = git
                .text(&["reflog", "-1", "--format=%gs", &format!("refs/heads/{name}")])
                .unwrap_or_default();
            ["(amend)", "(finish)"].iter().any(|mark| action.contains(mark))
        };
        // If the whole repository has gone, that is reported in place of each of its branches.
        git.run(&["rev-parse", "--git-dir"]).is_ok()
            && git::is_stranded(tip, store.deadline)
            && !(now.is_some() && is_rewritten())
            && !is_in_the_files(&git, record, tip)
    };
    Ok(git::former_tips(store, changes)?.into_iter().filter(is_lost).map(|(tip, _)| tip).collect())
}

fn is_in_the_files(git: &Git, record: &Record, tip: &Tip) -> bool {
    let patch = |revisions: &[&str]| {
        git.text(
            &[&["diff-tree", "-r", "-p", "-U0", "--root", "--no-ext-diff", "--no-textconv"], revisions]
                .concat(),
        )
    };
    let commit = &tip.commit;
    let patch = match tip.of {
        // A stash's third parent has its untracked files.
        Ref::Stash(_) => patch(&[&format!("{commit}^1"), commit])
            .map(|tracked| format!("{tracked}\n{}", patch(&[&format!("{commit}^3")]).unwrap_or_default())),
        Ref::Branch(_) => git.text(&["merge-base", "HEAD", commit]).and_then(|base| patch(&[&base, commit])),
    };
    let Ok(patch) = patch else { return false };
    let (mut added, mut present) = (HashSet::new(), HashSet::new());
    for line in patch.lines() {
        if let Some(name) = line.strip_prefix("+++ b/") {
            let path = |root: &std::path::Path| files::read_text(&root.join(name.trim_end())).ok().flatten();
            present.extend(survival::lines(
                &path(&record.project).or_else(|| path(&tip.repository)).unwrap_or_default(),
            ));
        } else if let Some(line) = line.strip_prefix('+').filter(|_| !line.starts_with("+++ ")) {
            added.extend(survival::lines(line));
        }
    }
    // With no lines to look for, only an applied patch of nothing is known to be there.
    (!added.is_empty() || !patch.contains("Binary files")) && survival::mostly_survive(&added, &present)
}
