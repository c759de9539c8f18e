//! The commits that are left with no branch when one is deleted or moved.

use std::path::Path;

use super::refs::report_ref;
use super::{HEAD, Repository, report_unseen, repository};
use crate::effects::survey::Survey;
use crate::effects::tree::Failure;
use crate::effects::wording::some_of;
use crate::model::EffectId::{self, GitDeleteRef, GitDiscard};
use crate::model::text::count;
use crate::model::{Ref, Tip};
use crate::shell::{Args, among, is_known};

/// Each deleted branch is an argument in every later question to git.
const MAX_DELETED: usize = 256;

pub fn examine(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "--format --sort --contains --merged --no-merged -u");
    let forced = args.has("-f --force");
    match args.operands.as_slice() {
        names if (args.has("-D") || (forced && args.has("-d --delete"))) && !args.has("-r --remotes") => {
            let names: Vec<_> = names.iter().flat_map(|word| survey.known.readings(word)).collect();
            names.iter().for_each(|name| delete(survey, name));
        }
        // The branch that has the new name gives way.
        [from @ .., to] if args.has("-M -C") || (forced && args.has("-m -c --move --copy")) => {
            point(survey, Some(to), from.first().unwrap_or(&HEAD));
        }
        [name, start @ ..] if forced => point(survey, Some(name), start.first().unwrap_or(&HEAD)),
        [_] | [_, HEAD] => survey.past.refs.is_pinned |= args.options.is_empty(),
        _ => {}
    }
}

/// Takes note that `name` is checked out.
pub fn switch(survey: &mut Survey, name: &str) {
    survey.past.refs.checked_out = Some(name.to_owned());
    survey.past.refs.is_pinned = false;
}

/// The branch that is checked out by now, or `HEAD` if none is.
pub fn current(survey: &Survey) -> Option<String> {
    let Repository::Local { root, .. } = repository(survey, &survey.site) else { return None };
    Some(resolve(survey, &root, survey.past.refs.checked_out.as_deref().unwrap_or(HEAD)))
        .filter(|name| is_known(name))
}

/// The name of the branch that a word such as `@{-1}` stands for.
fn resolve(survey: &Survey, root: &Path, word: &str) -> String {
    let word = if word == "-" { "@{-1}" } else { word };
    let asked = (word == HEAD || word.starts_with("@{"))
        .then(|| survey.tree.git(root, &["rev-parse", "--abbrev-ref", word]));
    asked.and_then(Result::ok).map_or_else(|| word.to_owned(), |name| name.trim().to_owned())
}

pub fn delete(survey: &mut Survey, name: &str) {
    let doubt = match repository(survey, &survey.site) {
        Repository::Harmless => return,
        Repository::Unseen => {
            return report_unseen(survey, GitDeleteRef, "Delete", &format!("branch {name}"));
        }
        Repository::Local { .. } if !is_known(name) => {
            "which branches is only known once the command runs".to_owned()
        }
        Repository::Local { root, .. } => {
            let name = resolve(survey, &root, name);
            let stranded = Stranded::find(survey, &root, &name, None);
            survey.past.refs.deleted.push(name.clone());
            match stranded {
                Ok(None) => return,
                Ok(Some(stranded)) => {
                    return stranded.report(survey, GitDeleteRef, "Delete", &format!("branch {name}"));
                }
                Err(failure) => failure.to_string(),
            }
        }
    };
    report_ref(survey, GitDeleteRef, "Delete", &format!("branch {name}"), &doubt);
}

/// Points a branch, or else the current one, at another commit.
pub fn point(survey: &mut Survey, branch: Option<&str>, commit: &str) {
    let Repository::Local { root, .. } = repository(survey, &survey.site) else { return };
    let unpinned = || current(survey).filter(|_| !survey.past.refs.is_pinned);
    let Some(branch) = branch.map(str::to_owned).or_else(unpinned) else { return };
    // On disk, `HEAD` is still where it was before the line.
    let head =
        survey.past.refs.checked_out.as_deref().map_or(HEAD.into(), |name| resolve(survey, &root, name));
    let (start, steps) = commit.split_at(commit.find(['~', '^']).unwrap_or(commit.len()));
    let kept = if among("HEAD @", start) { format!("{head}{steps}") } else { commit.to_owned() };
    if let Ok(Some(stranded)) =
        Stranded::find(survey, &root, &branch, Some(&*kept).filter(|kept| is_known(kept)))
    {
        stranded.report(survey, GitDiscard, "Discard", &format!("unpushed commits on {branch}"));
    }
}

/// The commits that only one branch has.
struct Stranded {
    tip: Tip,
    subjects: Vec<String>,
}

impl Stranded {
    /// `kept` is a commit that stays reachable too.
    fn find(survey: &Survey, root: &Path, branch: &str, kept: Option<&str>) -> Result<Option<Self>, Failure> {
        let (tip, name) = match branch {
            HEAD => (HEAD.to_owned(), "detached"),
            name => (format!("refs/heads/{name}"), name),
        };
        let gone =
            survey.past.refs.deleted.iter().rev().take(MAX_DELETED).map(String::as_str).chain([branch]);
        let gone: Vec<String> = gone.map(|name| format!("--exclude={name}")).collect();
        let mut args = vec!["log", "--topo-order", "--format=%H %s", "--max-count=1000", &tip, "--not"];
        args.extend(gone.iter().map(String::as_str).chain([
            "--branches",
            "--remotes",
            "--tags",
            "--end-of-options",
        ]));
        args.extend(kept.into_iter().chain(["--"]));
        let listing = match survey.tree.git(root, &args) {
            // There is no such branch or commit, so the command itself will fail.
            Err(Failure::Refused) if survey.tree.git(root, &["rev-parse", "--git-dir"]).is_ok() => {
                return Ok(None);
            }
            listing => listing?,
        };
        let commits = || listing.lines().filter_map(|line| line.split_once(' '));
        Ok(commits().next().map(|(commit, _)| Self {
            tip: Tip {
                repository: root.to_owned(),
                commit: commit.to_owned(),
                of: Ref::Branch(name.to_owned()),
            },
            subjects: commits().map(|(_, subject)| subject.to_owned()).collect(),
        }))
    }

    fn report(self, survey: &mut Survey, id: EffectId, verb: &str, target: &str) {
        let (commits, subjects) = (count(self.subjects.len(), "commit"), some_of(&self.subjects));
        let effect =
            report_ref(survey, id, verb, target, &format!("{commits} on no other branch: {subjects}"));
        (effect.strands, effect.loses_more) = (vec![self.tip], false);
    }
}
