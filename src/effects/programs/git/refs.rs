//! The git commands that lose commits: here, in the stash, or on a remote.

use std::mem;
use std::path::Path;

use super::{Repository, report_unseen, repository, work};
use crate::effects::survey::{Extent, Keeping, Survey};
use crate::effects::tree::Failure;
use crate::effects::wording::some_of;
use crate::model::EffectId::{
    self, GitDeleteRef, GitDiscard, GitDropStash, GitForcePush, GitRewrite, ReleaseDeploy,
};
use crate::model::text::count;
use crate::model::{Effect, Ref, Tip};
use crate::shell::{Args, among, is_known, matches};

/// Branches that other people build on.
const SHARED: &str =
    "main master trunk develop development dev next stable staging prod production release* gh-pages";

pub fn stash(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "-m --message");
    let own = survey.past.saved.iter().rposition(|saved| saved.place == Keeping::Stash);
    let is_own = own.is_some();
    let which = *args.after(1).first().unwrap_or(&"0");
    let applied =
        mem::replace(&mut survey.past.applied, (args.first() == Some("apply")).then(|| which.to_owned()));
    let mut take_own = || own.map(|at| survey.past.saved.remove(at).extent);
    match args.first().filter(|_| args.dashes != Some(0)).unwrap_or("push") {
        action @ ("push" | "save") => {
            let has_paths = action == "push" && args.operands.len() > usize::from(args.dashes != Some(0));
            let extent = if has_paths || args.has("-k --keep-index -p --patch -S --staged") {
                Extent::Some
            } else if args.has("-u -a --include-untracked --all") {
                Extent::UntrackedToo
            } else {
                Extent::Tracked
            };
            work::save(survey, extent, Keeping::Stash);
        }
        "pop" | "apply" if is_own && args.operands.len() == 1 => {
            take_own();
        }
        "pop" | "apply" | "branch" => survey.past.unsettled = Some(survey.command.text.clone()),
        // Together they are a `pop`.
        "drop" if applied.as_deref() == Some(which) => {}
        "drop" if is_own && args.operands.len() == 1 => {
            // Stashing and dropping is a long way to discard.
            let untracked_too = take_own() == Some(Extent::UntrackedToo);
            work::discard(survey, &[], true);
            if untracked_too {
                work::clean(survey, &["-d".to_owned()]);
            }
        }
        "drop" => drop_stashes(survey, Some(which), is_own),
        "clear" => drop_stashes(survey, None, is_own),
        _ => {}
    }
}

/// Drops the stash that `which` names, or all. With `more`, an earlier part adds one.
fn drop_stashes(survey: &mut Survey, which: Option<&str>, more: bool) {
    let root = match repository(survey, &survey.site) {
        Repository::Local { root, .. } => root,
        Repository::Harmless => return,
        Repository::Unseen => return report_unseen(survey, GitDropStash, "Drop", "a stash"),
    };
    let listing = survey.tree.git(&root, &["stash", "list", "--format=%H %gs"]);
    let index =
        which.and_then(|name| name.trim_start_matches("stash@{").trim_end_matches('}').parse::<usize>().ok());
    let stashes = listing.iter().flat_map(|listing| listing.lines()).filter_map(|line| line.split_once(' '));
    let dropped = stashes.enumerate().filter(|(at, _)| more || index.is_none_or(|index| index == *at));
    let (commits, subjects): (Vec<_>, Vec<_>) = dropped.map(|(_, stash)| stash).unzip();
    let detail = match &listing {
        Err(failure) => failure.to_string(),
        Ok(_) if more => "what this command stashes first, too".to_owned(),
        Ok(_) if commits.is_empty() => return,
        Ok(_) => some_of(&subjects),
    };
    let target = match (which, index) {
        (_, Some(index)) => format!("stash@{{{index}}}"),
        (Some(name), _) => format!("stash {name}"),
        _ => "every stash".to_owned(),
    };
    let canonical = format!("{} {}", root.display(), commits.join(" "));
    let effect = survey.report(GitDropStash, "Drop", &target, &detail);
    effect.loses_more = listing.is_err() || more;
    effect.canonical = Some(canonical).filter(|_| !effect.loses_more);
    let tip = |(commit, subject): (&&str, &&str)| Tip {
        repository: root.clone(),
        commit: commit.to_string(),
        of: Ref::Stash(subject.to_string()),
    };
    // Oldest first, as each one that is stored again goes on top.
    effect.strands = commits.iter().zip(&subjects).rev().map(tip).collect();
}

pub fn push(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "-o --push-option --repo --receive-pack");
    if args.has("-n --dry-run") {
        return;
    }
    let remote = args.first().unwrap_or("origin");
    if among("heroku dokku", remote) {
        report_ref(
            survey,
            ReleaseDeploy,
            "Deploy",
            &format!("to {remote}"),
            "a push there replaces what is served",
        );
    }
    let forced = args.has("-f --force");
    let leased = args.has("--force-with-lease");
    if args.has("--mirror --prune") || ((forced || leased) && args.has("--all --tags --branches")) {
        let detail = "refs that differ are replaced or deleted";
        let kind = if args.has("--mirror --prune --all --branches") { "ref" } else { "tag" };
        report_ref(survey, GitForcePush, "Overwrite", &format!("every {kind} on {remote}"), detail);
        return;
    }
    let refspecs = if args.operands.len() > 1 { args.after(1) } else { &["HEAD"] };
    for refspec in refspecs {
        let branch = refspec.trim_start_matches('+').rsplit(':').next().unwrap_or_default();
        let branch = branch.trim_start_matches("refs/heads/");
        if args.has("-d --delete") || refspec.starts_with(':') {
            report_ref(
                survey,
                GitDeleteRef,
                "Delete",
                &format!("{branch} on {remote}"),
                "it goes for everyone",
            );
        } else if forced || leased || refspec.starts_with('+') {
            let is_current = |name: &str| {
                name == "HEAD" || name.ends_with("--show-current)") || name.ends_with("--abbrev-ref HEAD)")
            };
            let current = is_current(&survey.known.show(branch)).then(|| current_branch(survey)).flatten();
            let branch = current.as_deref().unwrap_or(branch);
            let is_shared =
                branch == "HEAD" || !is_known(branch) || SHARED.split(' ').any(|name| matches(name, branch));
            // A lease replaces only commits that have been fetched, and those stay in the reflog.
            if is_shared || forced || refspec.starts_with('+') {
                let detail = "commits that are only on the remote are lost";
                report_ref(survey, GitForcePush, "Force-push", &format!("{branch} to {remote}"), detail);
            }
        }
    }
}

/// The name of a ref or a remote means something only within its repository.
fn report_ref<'a>(
    survey: &'a mut Survey,
    id: EffectId,
    verb: &str,
    target: &str,
    detail: &str,
) -> &'a mut Effect {
    let folder = survey.local(".").map(|folder| survey.tree.repository(&folder).unwrap_or(folder));
    let effect = survey.report(id, verb, target, detail);
    effect.canonical =
        effect.canonical.take().zip(folder).map(|(name, root)| format!("{} {name}", root.display()));
    effect
}

fn current_branch(survey: &Survey) -> Option<String> {
    // An earlier `checkout` may have changed it.
    let Repository::Local { root, .. } = repository(survey, &survey.site) else { return None };
    let name = survey
        .tree
        .git(&root, &["symbolic-ref", "--short", "HEAD"])
        .ok()
        .filter(|_| !survey.past.switched)?;
    Some(name.trim().to_owned())
}

pub fn branch(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "--format --sort --contains --merged --no-merged -u");
    let forced = args.has("-f --force");
    if (args.has("-D") || (forced && args.has("-d --delete"))) && !args.has("-r --remotes") {
        let names = args.operands.iter().flat_map(|word| survey.known.readings(word));
        names.collect::<Vec<_>>().iter().for_each(|name| delete_branch(survey, name));
    } else if args.has("-M -C") || (forced && args.has("-m -c --move --copy")) {
        // The branch that has the new name gives way.
        let (from, to) = match args.operands.as_slice() {
            [from, to] => (*from, to),
            [to] => ("HEAD", to),
            _ => return,
        };
        move_branch(survey, Some(to), from);
    } else if let ([name, rest @ ..], true) = (args.operands.as_slice(), forced) {
        move_branch(survey, Some(name), rest.first().unwrap_or(&"HEAD"));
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
        let (name, exclude) = (format!("refs/heads/{branch}"), format!("--exclude={branch}"));
        let others = ["--not", &exclude, "--branches", "--remotes", "--tags", "--end-of-options"];
        let log = ["log", "--topo-order", "--format=%H %s", "--max-count=1000", &name];
        let listing = match survey.tree.git(root, &[&log, &others[..], kept.as_slice(), &["--"]].concat()) {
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
                of: Ref::Branch(branch.to_owned()),
            },
            subjects: commits().map(|(_, subject)| subject.to_owned()).collect(),
        }))
    }

    fn report(self, survey: &mut Survey, id: EffectId, verb: &str, target: &str) {
        let detail = format!(
            "{} on no other branch: {}",
            count(self.subjects.len(), "commit"),
            some_of(&self.subjects)
        );
        let effect = report_ref(survey, id, verb, target, &detail);
        (effect.strands, effect.loses_more) = (vec![self.tip], false);
    }
}

fn delete_branch(survey: &mut Survey, name: &str) {
    let target = format!("branch {name}");
    let doubt = match repository(survey, &survey.site) {
        Repository::Harmless => return,
        Repository::Unseen => return report_unseen(survey, GitDeleteRef, "Delete", &target),
        Repository::Local { .. } if !is_known(name) => {
            "which branches is only known once the command runs".to_owned()
        }
        Repository::Local { root, .. } => match Stranded::find(survey, &root, name, None) {
            Ok(None) => return,
            Ok(Some(stranded)) => return stranded.report(survey, GitDeleteRef, "Delete", &target),
            Err(failure) => failure.to_string(),
        },
    };
    report_ref(survey, GitDeleteRef, "Delete", &target, &doubt);
}

/// Points a branch, or else the current one, at another commit.
pub fn move_branch(survey: &mut Survey, branch: Option<&str>, commit: &str) {
    let Repository::Local { root, .. } = repository(survey, &survey.site) else { return };
    let Some(branch) = branch.map(str::to_owned).or_else(|| current_branch(survey)) else { return };
    let kept = Some(commit).filter(|commit| is_known(commit));
    if let Ok(Some(stranded)) = Stranded::find(survey, &root, &branch, kept) {
        stranded.report(survey, GitDiscard, "Discard", &format!("unpushed commits on {branch}"));
    }
}

/// The commands that rewrite all of history, or take away the means of undoing mistakes.
pub fn rewrite(survey: &mut Survey, subcommand: &str, words: &[String]) {
    let args = Args::parse(words, "");
    let at_once = |option| args.value(option).is_some_and(|when| among("now all", when));
    let (verb, target, detail) = match (subcommand, args.first()) {
        _ if args.has("-n --dry-run --analyze") => return,
        ("filter-branch" | "filter-repo", _) | ("lfs", Some("migrate"))
            if !args.operands.contains(&"info") =>
        {
            ("Rewrite", "the whole history", "every commit gets a new id")
        }
        ("reflog", Some("expire" | "delete" | "drop")) => {
            ("Erase", "the reflog", "it is how lost commits are found again")
        }
        ("gc", _) if at_once("--prune") => {
            ("Erase", "unreachable commits", "dropped stashes and reset commits go for good")
        }
        ("prune", _) => ("Erase", "unreachable commits", "dropped stashes and reset commits go for good"),
        ("update-ref", Some(name)) if args.has("-d") => {
            return match name.strip_prefix("refs/heads/") {
                Some(branch) => delete_branch(survey, branch),
                None if name == "refs/stash" => drop_stashes(survey, None, false),
                None if name == "HEAD" => {
                    current_branch(survey).iter().for_each(|branch| delete_branch(survey, branch))
                }
                None => {}
            };
        }
        _ => return,
    };
    if !matches!(repository(survey, &survey.site), Repository::Harmless) {
        report_ref(survey, GitRewrite, verb, target, detail);
    }
}
