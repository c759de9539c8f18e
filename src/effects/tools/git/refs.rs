//! The git subcommands that act on branches, remotes and history.

use crate::effects::operation::git::{GitOperation, HEAD, RemoteChange, Rewrite};
use crate::shell::{Args, Symbols, among};

use GitOperation::{ClearStashes, CreateBranch, DeleteBranch, ForcePush, Keep, MoveBranch, Remote};

pub fn branch(words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "--format --sort --contains --merged --no-merged -u");
    let forced = args.has("-f --force");
    let point = |branch: &str, commit: &[&str]| MoveBranch {
        branch: branch.into(),
        commit: commit.first().unwrap_or(&HEAD).to_string(),
    };
    match args.operands.as_slice() {
        _ if args.has("-r --remotes") => Vec::new(),
        names if args.has("-D") || (forced && args.has("-d --delete")) => {
            names.iter().map(|name| DeleteBranch { branch: name.to_string(), even_current: false }).collect()
        }
        // The branch that has the new name gives way.
        [from @ .., to] if args.has("-M -C") || (forced && args.has("-m -c --move --copy")) => {
            vec![point(to, from)]
        }
        [name, start @ ..] if forced => vec![point(name, start)],
        [name] | [name, HEAD] if args.options.is_empty() => vec![CreateBranch(name.to_string())],
        [_, start] if args.options.is_empty() => vec![Keep(start.to_string())],
        _ => Vec::new(),
    }
}

pub fn push(symbols: &Symbols, words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "-o --push-option --repo --receive-pack");
    if args.has("-n --dry-run") {
        return Vec::new();
    }
    let remote = args.first().unwrap_or("origin");
    let on_remote = |change| Remote { remote: remote.to_owned(), change };
    let mut operations =
        Vec::from_iter(among("heroku dokku", remote).then(|| on_remote(RemoteChange::Deploy)));
    if !args.has("-d --delete") && !args.after(1).iter().any(|refspec| refspec.starts_with(':')) {
        let source = |refspec: &&str| refspec.trim_start_matches('+').split(':').next().map(str::to_owned);
        let named = if args.operands.len() > 1 { args.after(1) } else { &[HEAD] };
        let branches =
            (!args.has("--all --branches --mirror")).then(|| named.iter().filter_map(source).collect());
        operations.push(GitOperation::Push { remote: remote.to_owned(), branches });
    }
    let (forced, leased) = (args.has("-f --force"), args.has("--force-with-lease"));
    if args.has("--mirror --prune") || ((forced || leased) && args.has("--all --tags --branches")) {
        let only_tags = !args.has("--mirror --prune --all --branches");
        operations.push(on_remote(if only_tags {
            RemoteChange::OverwriteTags
        } else {
            RemoteChange::OverwriteRefs
        }));
        return operations;
    }
    for refspec in if args.operands.len() > 1 { args.after(1) } else { &[HEAD] } {
        let branch = refspec.trim_start_matches('+').rsplit(':').next().unwrap_or_default();
        let branch = branch.trim_start_matches("refs/heads/");
        let written = symbols.show(branch);
        let is_current = written.ends_with("--show-current)") || written.ends_with("--abbrev-ref HEAD)");
        let forced = forced || refspec.starts_with('+');
        if args.has("-d --delete") || refspec.starts_with(':') {
            operations.push(on_remote(RemoteChange::DeleteRef(branch.to_owned())));
        } else if forced || leased {
            let (remote, branch) = (remote.to_owned(), if is_current { HEAD } else { branch }.to_owned());
            operations.push(ForcePush {
                remote,
                branch,
                is_explicit: refspec.contains(':'),
                has_lease: !forced,
            });
        } else if !refspec.contains(':') {
            operations.push(Keep(branch.to_owned()));
        }
    }
    operations
}

/// The commands that rewrite all of history, take away the means of undoing mistakes, or set a ref directly.
pub fn other(subcommand: &str, words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "-m");
    let rewrite = GitOperation::Rewrite;
    vec![match (subcommand, args.operands.as_slice()) {
        _ if args.has("-n --dry-run --analyze") || args.operands.contains(&"info") => return Vec::new(),
        ("filter-branch" | "filter-repo", _) | ("lfs", ["migrate", ..]) => rewrite(Rewrite::History),
        ("reflog", ["expire" | "delete" | "drop", ..]) => rewrite(Rewrite::Reflog),
        ("gc", _) if args.value("--prune").is_some_and(|when| among("now all", when)) => {
            rewrite(Rewrite::Unreachable)
        }
        ("tag", [_, branch]) if !args.has("-d --delete -l --list -v --verify") => Keep(branch.to_string()),
        ("merge", [branch]) if !args.has("--squash --no-commit") => Keep(branch.to_string()),
        ("prune", _) => rewrite(Rewrite::Unreachable),
        ("update-ref", ["refs/stash", ..]) if args.has("-d") => ClearStashes,
        ("update-ref", [name, rest @ ..]) => {
            match (name.strip_prefix("refs/heads/").or((*name == HEAD).then_some(HEAD)), rest) {
                (Some(branch), _) if args.has("-d") => {
                    DeleteBranch { branch: branch.to_owned(), even_current: true }
                }
                (Some(branch), [commit, ..]) if branch != HEAD => {
                    MoveBranch { branch: branch.into(), commit: commit.to_string() }
                }
                _ => return Vec::new(),
            }
        }
        _ => return Vec::new(),
    }]
}
