//! git: its global options, and the subcommands that act on files as other programs do. Those that
//! need a repository to be judged are in `work` and `refs`.

mod refs;
mod work;

use super::builder::{Builder, owned};
use super::diffs;
use crate::effects::operation::git::{Git, GitOperation};
use crate::effects::operation::{Created, Data, Listing, Operation, Secret, Transfer};
use crate::model::Secrets;
use crate::model::address::host;
use crate::shell::{Args, among, file_name, is_known, quote};

const GLOBAL_OPTIONS: &str = "-C -c --git-dir --work-tree --namespace --config-env";
const READ_ONLY: &str = "status log diff show blame grep ls-files ls-tree rev-parse rev-list describe shortlog \
    merge-base cat-file for-each-ref show-ref check-ignore name-rev count-objects";
/// The other common subcommands. No alias can have one's name, so there is no need to look for one.
const BUILT_IN: &str = "am archive bisect cherry-pick checkout-index credential fetch filter-branch format-patch gc \
    help ls-remote merge notes prune pull read-tree rebase reflog remote revert sparse-checkout tag update-index \
    update-ref version";

pub fn read(out: &mut Builder, words: &[String]) {
    let (globals, rest) = Args::leading(words, GLOBAL_OPTIONS);
    let Some((subcommand, words)) = rest.split_first() else { return };
    out.part.subcommand = Some(subcommand.clone()).filter(|word| is_known(word));
    if !globals.options.is_empty() {
        let changes_nothing =
            globals.options.iter().all(|(name, _)| among("--no-pager -P --no-optional-locks", name));
        out.part.plain &= changes_nothing;
        let forms = if changes_nothing && !out.command.altered {
            &mut out.part.exact_forms
        } else {
            &mut out.part.unwrapped_forms
        };
        forms.push(out.symbols.show(&format!("git {}", rest.join(" "))));
    }
    let mut options = words.iter().take_while(|word| *word != "--");
    if options.any(|word| word == "--help") || words.first().is_some_and(|word| word == "-h") {
        return;
    }
    let starts_helper =
        |word: &String| ["--output", "--ext-diff", "--open-files", "-O"].iter().any(|o| word.starts_with(o));
    let lists_branches = subcommand == "branch"
        && words.iter().all(|word| among("-a -r -v -vv --all --list --show-current", word));
    out.part.read_only = (among(READ_ONLY, subcommand) || lists_branches)
        && !globals.has("-c --config-env --exec-path --git-dir")
        && words.iter().all(|word| is_known(word) && !starts_helper(word));

    let git_folder = globals.value("--git-dir").or(out.command.variable("GIT_DIR"));
    let work_tree = globals.value("--work-tree").or(out.command.variable("GIT_WORK_TREE"));
    let work_tree = work_tree.or(git_folder.and_then(|folder| folder.strip_suffix("/.git")));
    let location =
        globals.values("-C").chain(work_tree).fold(out.location.clone(), |at, folder| at.enter(folder));
    let setting = |pair: &str| {
        pair.split_once('=').map_or((pair.into(), "true".into()), |(key, value)| (key.into(), value.into()))
    };
    let settings: Vec<(String, String)> = globals.values("-c").map(setting).collect();
    out.locations.push(location.clone());
    out.at(location, |out| {
        for operation in read_subcommand(out, subcommand, words) {
            out.push(Operation::Git(Git { settings: settings.clone(), operation }));
        }
    });
    if among("push fetch pull clone ls-remote", subcommand)
        && let Some(url) = words.iter().find(|word| word.contains("://"))
    {
        out.send_text(url, host(url));
    }
}

/// Adds the operations on files, and returns those on the repository.
fn read_subcommand(out: &mut Builder, subcommand: &str, words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "");
    let operations = match subcommand {
        "reset" => work::reset(words),
        "checkout" | "switch" => work::checkout(out.command, subcommand, words),
        "restore" => work::restore(out.command, words),
        "clean" => work::clean(words),
        "rm" => work::remove(words),
        "commit" => work::commit(words),
        "stash" => work::stash(words),
        "apply" => {
            diffs::git_apply(out, words);
            work::apply(out.command, words)
        }
        "diff" if !args.has("--no-index") => work::diff(out.command, words),
        "add" => add(out, &args),
        "push" => refs::push(out.symbols, words),
        "branch" => refs::branch(words),
        "config" => config(out, words),
        "worktree" => worktree(out, words),
        "submodule" => submodule(out, words),
        _ if on_files(out, subcommand, words) || among(READ_ONLY, subcommand) => Vec::new(),
        _ => {
            let mut operations = work::other(subcommand, words);
            operations.extend(refs::other(subcommand, words));
            let arguments = words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
            let may_be_alias = operations.is_empty() && !among(BUILT_IN, subcommand);
            operations
                .extend(may_be_alias.then(|| GitOperation::Alias { name: subcommand.to_owned(), arguments }));
            operations
        }
    };
    // The others can be refused by a hook, by a conflict, or by changes that are in the way.
    out.is_reliable = !operations.is_empty() && operations.iter().all(is_reliable);
    operations
}

fn is_reliable(operation: &GitOperation) -> bool {
    use GitOperation::*;
    matches!(
        operation,
        Stash { .. }
            | DropStash(_)
            | Stage(_)
            | Unstage { .. }
            | SavePatch { .. }
            | CreateBranch(_)
            | Switch { is_new: true, .. }
    )
}

/// Returns whether `subcommand` is one that acts only as other programs do.
fn on_files(out: &mut Builder, subcommand: &str, words: &[String]) -> bool {
    let args = Args::parse(words, "-b -o --branch --depth --origin");
    match (subcommand, args.operands.as_slice()) {
        ("mv", _) if args.has("-n --dry-run") => {}
        // Without `-f`, git refuses to replace a file.
        ("mv", [sources @ .., destination]) => {
            out.transfer(
                sources,
                destination,
                Transfer { replaces: args.has("-f --force"), ..Transfer::MOVE },
            );
        }
        ("clone", [.., folder]) | ("init", [folder]) => {
            let name = if folder.contains(':') { file_name(folder).trim_end_matches(".git") } else { folder };
            out.push(Operation::Create { path: format!("{name}/.git"), what: Created::Folders });
        }
        ("init", []) => out.push(Operation::Create { path: ".git".into(), what: Created::Folders }),
        ("show" | "cat-file", _) => {
            let files = words.iter().filter_map(|word| word.split_once(':')).map(|(_, file)| file);
            files.filter(|file| Secrets::is_env_file(file_name(file))).for_each(|file| out.print(file));
        }
        ("diff", files) => files.iter().for_each(|file| out.print(file)),
        ("credential", ["fill"]) => {
            out.reveal(Secret::Credential { verb: "Print".into(), name: "a git password".into() })
        }
        ("ls-files", _) if !out.command.shown => list_files(out, words),
        _ => return false,
    }
    true
}

fn list_files(out: &mut Builder, words: &[String]) {
    // Only this closed set of options is ever handed to git, since others can make it run programs.
    let selects = "-o --others -i --ignored -c --cached --exclude-standard --directory -z";
    let args = Args::parse(words, "");
    if args.options.iter().all(|(name, _)| among(selects, name)) && words.iter().all(|word| is_known(word)) {
        let options = args.options.iter().map(|(name, _)| name.as_str());
        let listing: Vec<_> =
            ["ls-files", "-z"].into_iter().chain(options).chain(["--"]).chain(args.operands).collect();
        out.push(Operation::PrintPaths(Listing::Git(owned(&listing))));
    }
}

fn add(out: &mut Builder, args: &Args) -> Vec<GitOperation> {
    if args.has("-f --force") && !args.has("-n --dry-run") {
        args.operands.iter().for_each(|word| out.send([Data::MaybeFile(word.to_string())], "the repository"));
    }
    work::add(args)
}

/// The user's own settings are a file outside the project, like any other.
fn config(out: &mut Builder, words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "-f --file");
    let operands = args.after(usize::from(args.first() == Some("set")));
    // Git itself tells people to set these, and an agent in a fresh container has to.
    let is_routine =
        operands.first().is_some_and(|key| among("safe.directory init.defaultBranch get list", key));
    let sets =
        (operands.len() > 1 && !args.has("--get --get-all --get-regexp")) || args.has("--unset --unset-all");
    if sets && !is_routine && args.has("--global --system") && !out.in_container() {
        let own = format!("{}/.gitconfig", out.home().unwrap_or("~"));
        out.edit(if args.has("--system") { "/etc/gitconfig" } else { &own });
    }
    match operands {
        [key, value] if sets => {
            vec![GitOperation::Configure { key: key.to_string(), value: value.to_string() }]
        }
        _ => Vec::new(),
    }
}

fn worktree(out: &mut Builder, words: &[String]) -> Vec<GitOperation> {
    let args = Args::parse(words, "-b -B");
    match args.operands.as_slice() {
        ["add", folder, ..] => {
            out.push(Operation::Create { path: folder.to_string(), what: Created::Folders });
            vec![GitOperation::AddWorktree(folder.to_string())]
        }
        ["remove", name] => {
            vec![GitOperation::RemoveWorktree { name: name.to_string(), force: args.has("-f --force") }]
        }
        _ => Vec::new(),
    }
}

fn submodule(out: &mut Builder, words: &[String]) -> Vec<GitOperation> {
    let [action, words @ ..] = Args::leading(words, "").1 else { return Vec::new() };
    let args = Args::parse(words, "-j --jobs --depth --reference");
    match action.as_str() {
        "foreach" => return vec![GitOperation::InSubmodules(Args::leading(words, "").1.join(" "))],
        "update" if args.has("-f --force") => {
            return vec![GitOperation::ResetSubmodules(owned(&args.operands))];
        }
        "deinit" if args.has("-f --force") && args.operands.iter().all(|path| *path == ".") => {
            return vec![GitOperation::InSubmodules("rm -rf ./* ./.[!g]*".into())];
        }
        "deinit" if args.has("-f --force") => out.delete(&args.operands, true),
        _ => {}
    }
    Vec::new()
}
