//! The git commands that lose commits on a remote, or all through history.

use super::{Repository, branch, repository, stash};
use crate::effects::survey::Survey;
use crate::model::Effect;
use crate::model::EffectId::{self, GitDeleteRef, GitForcePush, GitRewrite, ReleaseDeploy};
use crate::shell::{Args, among, is_known, matches};

/// Branches that other people build on.
const SHARED: &str =
    "main master trunk develop development dev next stable staging prod production release* gh-pages";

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
            let current = is_current(&survey.known.show(branch)).then(|| branch::current(survey)).flatten();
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
pub fn report_ref<'a>(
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
                Some(name) => branch::delete(survey, name),
                None if name == "refs/stash" => stash::drop(survey, None, false),
                None if name == "HEAD" => {
                    branch::current(survey).iter().for_each(|name| branch::delete(survey, name))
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
