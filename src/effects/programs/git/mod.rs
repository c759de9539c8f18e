//! git: `work` for what it does to uncommitted files, and the others for what it does to commits.

mod branch;
mod refs;
mod stash;
mod work;

use std::path::PathBuf;

use crate::effects::places::{self, Zone};
use crate::effects::survey::{Refs, Survey};
use crate::effects::targets::{Look, Target};
use crate::model::address::host;
use crate::model::{EffectId, Secrets};
use crate::shell::{Args, Command, Site, UNKNOWN, among, file_name, is_known, quote};

const HEAD: &str = "HEAD";
const GLOBAL_OPTIONS: &str = "-C -c --git-dir --work-tree --namespace --config-env";
const READ_ONLY: &str = "status log diff show blame grep ls-files ls-tree rev-parse rev-list describe shortlog \
    merge-base cat-file for-each-ref show-ref check-ignore name-rev count-objects";

/// Which repository a command is about.
enum Repository {
    /// The folder that git starts in, and the top of its repository.
    Local { folder: PathBuf, root: PathBuf },
    /// There is none yet, or it is scratch space.
    Harmless,
    /// It is on another machine, or its path is not known.
    Unseen,
}

pub fn examine(survey: &mut Survey, words: &[String]) {
    let (globals, rest) = Args::leading(words, GLOBAL_OPTIONS);
    let Some((subcommand, words)) = rest.split_first() else { return };
    survey.part.subcommand = Some(subcommand.clone()).filter(|word| is_known(word));
    if !globals.options.is_empty() {
        let bare = survey.known.show(&format!("git {}", rest.join(" ")));
        let changes_nothing =
            globals.options.iter().all(|(name, _)| among("--no-pager -P --no-optional-locks", name));
        survey.part.plain &= changes_nothing;
        let forms = if changes_nothing && !survey.command.altered {
            &mut survey.part.spellings
        } else {
            &mut survey.part.likenesses
        };
        forms.push(bare);
    }
    if words.iter().take_while(|word| *word != "--").any(|word| word == "--help")
        || words.first().is_some_and(|w| w == "-h")
    {
        return;
    }
    let starts_helper =
        |word: &String| ["--output", "--ext-diff", "--open-files", "-O"].iter().any(|o| word.starts_with(o));
    let lists_branches = subcommand == "branch"
        && words.iter().all(|word| among("-a -r -v -vv --all --list --show-current", word));
    survey.part.read_only = (among(READ_ONLY, subcommand) || lists_branches)
        && !globals.has("-c --config-env --exec-path --git-dir")
        && words.iter().all(|word| is_known(word) && !starts_helper(word));
    let alias = format!("alias.{subcommand}=");
    if let Some(line) = globals.values("-c").find_map(|setting| setting.strip_prefix(&alias)) {
        let line = line.strip_prefix('!').map_or_else(|| format!("git {line}"), str::to_owned);
        survey.scripts.push(words.iter().fold(line, |line, word| format!("{line} {}", quote(word))));
    }
    let site = start(&survey.site, &globals, survey.command);
    for folder in survey.known.readings(&site.folder) {
        survey.at(Site { folder, ..site.clone() }, |survey| run(survey, subcommand, words));
    }
}

fn start(site: &Site, globals: &Args, command: &Command) -> Site {
    let git_folder = globals.value("--git-dir").or(command.variable("GIT_DIR"));
    let work_tree = globals.value("--work-tree").or(command.variable("GIT_WORK_TREE"));
    let work_tree = work_tree.or(git_folder.and_then(|folder| folder.strip_suffix("/.git")));
    globals.values("-C").chain(work_tree).fold(site.clone(), |site, folder| site.enter(folder))
}

fn run(survey: &mut Survey, subcommand: &str, words: &[String]) {
    if survey.past.refs.folder != survey.site.folder {
        survey.past.refs = Refs { folder: survey.site.folder.clone(), ..Refs::default() };
    }
    match subcommand {
        "reset" => work::reset(survey, words),
        "checkout" | "switch" => work::checkout(survey, subcommand, words),
        "restore" => work::restore(survey, words),
        "clean" => work::clean(survey, words),
        "rm" => work::remove(survey, words),
        "add" => work::add(survey, words),
        "commit" => work::commit(survey, words),
        "checkout-index" | "read-tree" if Args::parse(words, "").has("-f --force --reset") => {
            work::discard(survey, &[], Some(HEAD))
        }
        "mv" if !Args::parse(words, "").has("-n --dry-run") => work::rename(survey, words),
        "apply" => work::apply(survey, words),
        "worktree" => work::worktree(survey, words),
        "submodule" => work::submodule(survey, words),
        "stash" => stash::examine(survey, words),
        "push" => refs::push(survey, words),
        "branch" => branch::examine(survey, words),
        "config" => config(survey, words),
        "clone" | "init" => {
            let args = Args::parse(words, "-b -o --branch --depth --origin");
            if let Some(folder) =
                args.after(usize::from(subcommand == "clone")).first().or(args.operands.first())
            {
                let name =
                    if folder.contains(':') { file_name(folder).trim_end_matches(".git") } else { folder };
                survey.create(name, true);
            }
        }
        "show" | "cat-file" => {
            let files = words.iter().filter_map(|word| word.split_once(':')).map(|(_, file)| file);
            files.filter(|file| Secrets::is_env_file(file_name(file))).for_each(|file| survey.print(file));
        }
        "diff" => work::diff(survey, words),
        "credential" if words.first().is_some_and(|word| word == "fill") => {
            survey.reveal("Print", "a git password", true)
        }
        _ => refs::rewrite(survey, subcommand, words),
    }
    if among("push fetch pull clone ls-remote", subcommand)
        && let Some(url) = words.iter().find(|word| word.contains("://"))
    {
        survey.send_text(url, host(url));
    }
}

/// The user's own settings are a file outside the project, like any other.
fn config(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "-f --file");
    let operands = args.after(usize::from(args.first() == Some("set")));
    // Git itself tells people to set these, and an agent in a fresh container has to.
    let is_routine =
        operands.first().is_some_and(|key| among("safe.directory init.defaultBranch get list", key));
    let sets =
        (operands.len() > 1 && !args.has("--get --get-all --get-regexp")) || args.has("--unset --unset-all");
    if sets && !is_routine && args.has("--global --system") && !survey.in_container() {
        let home = survey.places.context.home.as_deref().and_then(|home| home.to_str()).unwrap_or("~");
        let home = survey.command.variable("HOME").unwrap_or(home);
        survey.edit(&if args.has("--system") {
            "/etc/gitconfig".to_owned()
        } else {
            format!("{home}/.gitconfig")
        });
    }
}

fn repository(survey: &Survey, site: &Site) -> Repository {
    match survey.targets_at(site, ".", Look::Through).as_slice() {
        [] => Repository::Harmless,
        [Target::Local { path, .. }] => match survey.tree.repository(path) {
            Some(root) if path.is_dir() && survey.places.zone(&root) != Zone::Scratch => {
                Repository::Local { folder: path.clone(), root }
            }
            _ => Repository::Harmless,
        },
        [Target::Away(_, path)] if places::is_scratch(path) => Repository::Harmless,
        [Target::Unknown { within: Some(folder), .. }] if survey.is_disposable(folder) => {
            Repository::Harmless
        }
        _ => Repository::Unseen,
    }
}

/// Reports an effect on a repository that cannot be looked at.
fn report_unseen(survey: &mut Survey, id: EffectId, verb: &str, what: &str) {
    let folder = &survey.site.folder;
    let target = if folder.contains(UNKNOWN) { what.to_owned() } else { format!("{what} in {folder}") };
    let is_located = is_known(folder);
    survey
        .report(id, verb, &target, "that repository cannot be looked at from here")
        .canonical
        .take_if(|_| !is_located);
}

/// The files that a git command lists, or more.
pub fn listing(survey: &Survey, command: &Command) -> Option<Vec<Target>> {
    let (globals, rest) = Args::leading(command.args(), GLOBAL_OPTIONS);
    let (subcommand, words) = rest.split_first()?;
    let Repository::Local { folder, .. } = repository(survey, &start(&command.site, &globals, command))
    else {
        return None;
    };
    // Only this closed set of options is ever handed to git, since others can make it run programs.
    let selects =
        |word: &&String| among("-o --others -i --ignored -c --cached --exclude-standard --directory", word);
    let is_selection = |word: &String| {
        selects(&word) || word == "-z" || word == "--" || (is_known(word) && !word.starts_with('-'))
    };
    if subcommand != "ls-files" || !words.iter().all(is_selection) {
        return None;
    }
    let pathspecs = words.iter().filter(|word| !word.starts_with('-')).map(String::as_str);
    let options = ["ls-files", "-z"].into_iter().chain(words.iter().filter(selects).map(String::as_str));
    let listed =
        survey.tree.git(&folder, &options.chain(["--"]).chain(pathspecs).collect::<Vec<_>>()).ok()?;
    let paths = listed.split_terminator('\0').map(|name| survey.tree.resolve(&folder.join(name), false));
    Some(paths.map(|path| Target::Local { path, named: false }).collect())
}
