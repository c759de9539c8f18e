//! The git subcommands that act on the work tree, the index and the stash.

use crate::effects::operation::git::{Clean, Diff, GitOperation, HEAD, Reach, ResetMode, Selection};
use crate::effects::tools::builder::owned;
use crate::shell::{Access, Args, Command, UNKNOWN, among};

use GitOperation::*;

fn submodules(args: &Args) -> Option<bool> {
    (args.has("--recurse-submodules --no-recurse-submodules")).then(|| args.has("--recurse-submodules"))
}

/// The pathspecs, with one that is not known for a list in a file.
fn pathspecs(args: &Args, words: &[&str]) -> Vec<String> {
    if args.has("--pathspec-from-file") { vec![UNKNOWN.into()] } else { owned(words) }
}

pub fn reset(words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "--pathspec-from-file");
    // git takes any unambiguous start of a long option.
    let modes = [
        ("--hard --har --ha", ResetMode::Hard),
        ("--soft", ResetMode::Soft),
        ("--keep", ResetMode::Keep),
        ("--merge", ResetMode::Merge),
    ];
    let mode =
        modes.into_iter().find(|(names, _)| args.has(names)).map_or(ResetMode::Mixed, |(_, mode)| mode);
    let commits = args.dashes.unwrap_or(usize::from(
        args.first().is_some_and(|word| among("HEAD @", word)) || args.operands.len() == 1,
    ));
    match args.after(commits) {
        paths @ [_, ..] if mode == ResetMode::Mixed => vec![Unstage { paths: owned(paths), untracks: false }],
        _ => {
            let commit = args.first().filter(|commit| !among("HEAD @", commit) && args.dashes != Some(0));
            vec![Reset { commit: commit.map(str::to_owned), mode, submodules: submodules(&args) }]
        }
    }
}

/// Whether `--patch` gets its answers from the line, as after `yes |`. With no input, it takes nothing.
fn is_answered(command: &Command, args: &Args) -> bool {
    args.has("-p --patch") && command.input.is_some()
}

pub fn checkout(command: &Command, subcommand: &str, words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "-b -B -c -C --orphan --create --force-create --pathspec-from-file");
    let force = args.has("-f --force --discard-changes") || is_answered(command, &args);
    let submodules = submodules(&args);
    let created = args.value("-b -B -c -C --orphan --create --force-create");
    let commits = match args.dashes {
        _ if subcommand == "switch" || created.is_some() || args.has("--pathspec-from-file") => {
            args.operands.len()
        }
        Some(before) => before,
        None if args.operands.is_empty() => 0,
        None => return vec![Checkout { operands: owned(&args.operands), force, submodules }],
    };
    let commit = args.first().filter(|_| commits > 0);
    let paths = pathspecs(&args, args.after(commits));
    if !paths.is_empty() {
        return vec![Restore { paths, source: commit.map(str::to_owned), submodules }];
    }
    let start = commit.unwrap_or(HEAD).to_owned();
    let moved = args
        .value("-B -C --force-create")
        .map(|branch| MoveBranch { branch: branch.into(), commit: start.clone() });
    let restored = force.then_some(Restore { paths, source: Some(start), submodules });
    let is_new = created.is_some() && commit.is_none() && !args.has("--orphan");
    let switched = created.or(commit).map(|branch| Switch { branch: branch.into(), is_new });
    [moved, restored, switched].into_iter().flatten().collect()
}

pub fn restore(command: &Command, words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "-s --source --pathspec-from-file");
    let (paths, staged) = (pathspecs(&args, &args.operands), args.has("-S --staged"));
    let source = args.value("-s --source").or(staged.then_some(HEAD)).map(str::to_owned);
    match paths.is_empty() && !is_answered(command, &args) {
        true => Vec::new(),
        false if staged && !args.has("-W --worktree") => vec![Unstage { paths, untracks: false }],
        false => vec![Restore { paths, source, submodules: submodules(&args) }],
    }
}

pub fn clean(words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "-e --exclude");
    let clean = Clean {
        paths: owned(&args.operands),
        untracked: !args.has("-X"),
        ignored: args.has("-x -X"),
        enters_folders: args.has("-d") || !args.operands.is_empty(),
        force: args.options.iter().filter(|(name, _)| among("-f --force -i --interactive", name)).count(),
        // With `-X`, the patterns add to what is ignored and so to what goes.
        excluded: args.values("-e --exclude").filter(|_| !args.has("-X")).map(str::to_owned).collect(),
    };
    Vec::from_iter((!args.has("-n --dry-run")).then_some(GitOperation::Clean(clean)))
}

pub fn remove(words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "--pathspec-from-file");
    let paths = pathspecs(&args, &args.operands);
    match paths.is_empty() || args.has("-n --dry-run") {
        true => Vec::new(),
        false if args.has("--cached") => vec![Unstage { paths, untracks: true }],
        false => vec![Remove { paths, force: args.has("-f --force") }],
    }
}

pub fn add(args: &Args) -> Vec<GitOperation> {
    let reach = if args.has("-u --update") {
        Reach::Tracked
    } else if args.has("-f --force") {
        Reach::Ignored
    } else {
        Reach::Untracked
    };
    let paths = pathspecs(args, &args.operands);
    let adds = !args.has("-n --dry-run") && (!paths.is_empty() || args.has("-A --all -u --update"));
    let is_partial = args.has("-p --patch -i --interactive -e --edit -N --intent-to-add");
    Vec::from_iter(adds.then_some(Stage(Selection { paths, reach, is_partial })))
}

pub fn commit(words: &[String]) -> Vec<GitOperation> {
    let args =
        Args::parse(words, "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer");
    if args.has("--dry-run -p --patch --interactive --pathspec-from-file") {
        return Vec::new();
    }
    let paths = owned(&args.operands);
    let staged = Selection { paths: paths.clone(), reach: Reach::Tracked, is_partial: false };
    (args.has("-a --all") || !paths.is_empty())
        .then_some(Stage(staged))
        .into_iter()
        .chain([Commit { paths }])
        .collect()
}

pub fn stash(words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "-m --message --pathspec-from-file");
    let action = args.first().filter(|_| args.dashes != Some(0));
    let which = args.after(1).first().map(|name| name.to_string());
    vec![match action.unwrap_or("push") {
        verb @ ("push" | "save") => {
            let paths = if verb == "push" { args.after(usize::from(action.is_some())) } else { &[] };
            let reach = if args.has("-a --all") {
                Reach::Ignored
            } else if args.has("-u --include-untracked") {
                Reach::Untracked
            } else {
                Reach::Tracked
            };
            let selection = Selection {
                paths: pathspecs(&args, paths),
                reach,
                is_partial: args.has("-p --patch -S --staged"),
            };
            Stash { selection, keeps_index: args.has("-k --keep-index") }
        }
        verb @ ("pop" | "apply") => ApplyStash { which, drops: verb == "pop" },
        "branch" => ApplyStash { which: args.after(2).first().map(|name| name.to_string()), drops: true },
        "drop" => DropStash(which),
        "clear" => ClearStashes,
        _ => return Vec::new(),
    }]
}

/// A diff that goes to a file keeps the changes that are in it, unless an option leaves some out.
pub fn diff(command: &Command, words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "");
    let mut written = command
        .redirects
        .iter()
        .filter(|file| file.access != Access::Read && !file.path.starts_with("/dev/"));
    let (Some(file), None) = (written.next(), written.next()) else { return Vec::new() };
    let (from_head, cached) = (args.first() == Some(HEAD), args.has("--cached --staged"));
    let is_whole = args
        .options
        .iter()
        .all(|(name, _)| among("--binary --cached --staged --no-color --no-ext-diff -p --patch", name));
    let diff = Diff { staged: from_head || cached, unstaged: !cached, binary: args.has("--binary") };
    // An operand that is another commit selects no file, and so saves nothing.
    let saved = SavePatch {
        file: file.location.join(&file.path),
        paths: owned(args.after(usize::from(from_head))),
        diff,
    };
    Vec::from_iter((is_whole && !command.shown).then_some(saved))
}

pub fn apply(command: &Command, words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "");
    match args.has("-R --reverse") {
        _ if args.has("--check --cached --stat --numstat") => Vec::new(),
        true => {
            let input = command.redirects.iter().filter(|file| file.access == Access::Read);
            let input = input.map(|file| file.location.join(&file.path));
            owned(&args.operands).into_iter().chain(input).map(RevertPatch).collect()
        }
        false if args.options.is_empty() => {
            args.operands.iter().map(|file| ApplyPatch(file.to_string())).collect()
        }
        _ => Vec::new(),
    }
}

/// The plumbing and the rarer commands that throw changes away.
pub fn other(subcommand: &str, words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "");
    let restore = |paths: &[&str], source: Option<&str>| Restore {
        paths: owned(paths),
        source: source.map(str::to_owned),
        submodules: None,
    };
    vec![match (subcommand, args.first()) {
        ("checkout-index", _) if args.has("-f --force") && !args.has("--prefix") => {
            restore(&args.operands, None)
        }
        ("read-tree", tree) if args.has("--reset") && args.has("-u") => restore(&[], tree.or(Some(HEAD))),
        ("rebase", _) if args.has("--abort --skip") => Abort { keeps_unstaged: false },
        ("merge" | "cherry-pick" | "revert" | "am", _) if args.has("--abort --skip") => {
            Abort { keeps_unstaged: true }
        }
        ("sparse-checkout", Some("set" | "init")) if !args.has("--no-cone --stdin") => {
            Sparse(owned(args.after(1)))
        }
        _ => return Vec::new(),
    }]
}
