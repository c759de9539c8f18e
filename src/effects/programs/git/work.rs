//! The git commands that throw away uncommitted work, and those that put it in safety.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{HEAD, Repository, branch, report_unseen, repository};
use crate::effects::loss::{Kind, Loss};
use crate::effects::names;
use crate::effects::survey::{Extent, Keeping, Refs, Saved, Survey};
use crate::effects::transfer::Transfer;
use crate::effects::tree::State;
use crate::effects::wording::some_of;
use crate::model::EffectId::{FsDelete, GitDiscard};
use crate::model::text::count;
use crate::shell::{Access, Args, Redirect, Source, UNKNOWN, among, is_known, matches};

/// Counting changed lines is a second question to git, and is asked only of so many files.
const MAX_COUNTED: usize = 50;

pub fn reset(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "");
    // git takes any unambiguous start of a long option.
    let hard = args.has("--hard --har --ha");
    let commit = args.first().filter(|commit| !among("HEAD @", commit) && args.dashes != Some(0));
    let Refs { checked_out, is_pinned, .. } = &survey.past.refs;
    if hard && commit.is_some() && checked_out.is_none() && !is_pinned {
        // It leaves behind a commit that the line has just made, too.
        survey.past.saved.retain(|saved| saved.place != Keeping::Commit);
    }
    if hard {
        discard(survey, &[], Some(commit.unwrap_or(HEAD)));
        discard_in_submodules(survey, &args);
    }
    let Some(commit) = commit else { return };
    if hard || args.has("--keep --merge") {
        branch::point(survey, None, commit);
    } else if args.operands.len() == 1 && !survey.local(commit).is_some_and(|path| path.exists()) {
        survey.past.unsettled = Some(survey.command.text.clone());
    }
}

pub fn checkout(survey: &mut Survey, subcommand: &str, words: &[String]) {
    let args = Args::parse(words, "-b -B -c -C --orphan --create --force-create --pathspec-from-file");
    if let Some(name) = args.value("-B -C --force-create") {
        branch::point(survey, Some(name), args.first().unwrap_or(HEAD));
    }
    let is_path = |word: &str| {
        !is_known(word)
            || word.contains(['*', ':'])
            || survey.local(word).is_none_or(|path| survey.tree.kind(&path).is_some())
    };
    // Without `--`, the first operand is a commit unless there is a file of that name. A lone word
    // that is not known is nearly always a branch.
    let lone_unknown = matches!(args.operands.as_slice(), [word] if survey.known.whole(word).is_some() && !lists_files(survey, word));
    let commits = match (args.dashes, args.first()) {
        _ if subcommand == "switch" || args.has("-b -B --orphan") => args.operands.len(),
        (Some(before), _) => before,
        (None, Some(first)) if survey.site.away.is_some() => usize::from(first != "."),
        (None, Some(first)) => {
            usize::from(lone_unknown || !is_path(first) || (args.operands.len() > 1 && !is_known(first)))
        }
        (None, None) => 0,
    };
    let commit = args.first().filter(|_| commits > 0);
    match args.after(commits) {
        [] => {
            if args.has("-f --force --discard-changes --pathspec-from-file") {
                discard(survey, &[], Some(commit.unwrap_or(HEAD)));
                discard_in_submodules(survey, &args);
            }
            let created = args.value("-b -B -c -C --orphan --create --force-create");
            created.or(commit).into_iter().for_each(|name| branch::switch(survey, name));
        }
        paths => {
            guard(survey, "Restore", paths);
            discard(survey, paths, commit);
        }
    }
}

fn lists_files(survey: &Survey, word: &str) -> bool {
    survey.known.sources(word).iter().any(|source| match source {
        Source::Output(command) => {
            command.program() == "find"
                || command.args().iter().any(|word| among("--name-only ls-files -l", word))
        }
        _ => false,
    })
}

pub fn restore(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "-s --source --pathspec-from-file");
    let staged = args.has("-S --staged");
    if (!staged || args.has("-W --worktree"))
        && (!args.operands.is_empty() || args.has("--pathspec-from-file"))
    {
        guard(survey, "Restore", &args.operands);
        discard(survey, &args.operands, args.value("-s --source").or(staged.then_some(HEAD)));
    }
}

/// Pathspecs for `git status`, which runs at the top. One that is not known may be any file.
fn pathspecs(survey: &Survey, folder: &Path, root: &Path, words: &[&str]) -> Vec<OsString> {
    let words: Vec<String> = words.iter().flat_map(|word| survey.known.readings(word)).collect();
    let from_top = |word: &String| {
        let path = survey.tree.resolve(&folder.join(word), false);
        let inside = path.strip_prefix(root).ok().filter(|inside| !inside.as_os_str().is_empty())?;
        (is_known(word) && !word.starts_with(':')).then(|| inside.as_os_str().to_owned())
    };
    words.iter().map(from_top).collect::<Option<_>>().unwrap_or_default()
}

fn discard_in_submodules(survey: &mut Survey, args: &Args) {
    if args.has("--recurse-submodules")
        && let Repository::Local { root, .. } = repository(survey, &survey.site)
    {
        for top in survey.submodules(&root) {
            survey.at(survey.site.enter(&top.to_string_lossy()), |survey| discard(survey, &[], Some(HEAD)));
        }
    }
}

/// The untracked files that `commit` has files in place of.
fn in_the_way(survey: &Survey, root: &Path, commit: &str, pathspecs: &[OsString]) -> Vec<PathBuf> {
    if commit == HEAD || !is_known(commit) || survey.unsaved(root, State::Untracked).is_none() {
        return Vec::new();
    }
    let args =
        ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", "--end-of-options", HEAD, commit, "--"];
    let args: Vec<&str> = args.into_iter().chain(pathspecs.iter().filter_map(|path| path.to_str())).collect();
    let added = survey.tree.git(root, &args).unwrap_or_default();
    added.split_terminator('\0').map(|name| root.join(name)).filter(|path| path.is_file()).collect()
}

/// Puts files back as they are in the commit `source`, or else in the index.
pub fn discard(survey: &mut Survey, words: &[&str], source: Option<&str>) {
    let staged_too = source.is_some();
    let (folder, root) = match repository(survey, &survey.site) {
        Repository::Local { folder, root } => (folder, root),
        Repository::Harmless => return,
        Repository::Unseen => return report_unseen(survey, GitDiscard, "Discard", "uncommitted changes"),
    };
    let pathspecs = pathspecs(survey, &folder, &root, words);
    let status = survey.tree.status(&root, &pathspecs, &["-uno"]);
    let is_lost = |state| match state {
        State::Changed { unstaged, .. } => unstaged || staged_too,
        // Picking a side of a conflict is how one is resolved.
        State::Conflicted => words.is_empty(),
        _ => false,
    };
    let entries = status
        .iter()
        .flatten()
        .filter(|entry| is_lost(entry.state) && survey.unsaved(&root, entry.state).is_some());
    let untracked = source.map(|commit| in_the_way(survey, &root, commit, &pathspecs)).unwrap_or_default();
    let files: BTreeSet<PathBuf> = entries.map(|entry| entry.path.clone()).chain(untracked).collect();
    let files: Vec<PathBuf> =
        files.into_iter().filter(|path| !survey.past.copies.contains_key(path)).collect();
    let earlier =
        survey.past.unsettled.as_ref().map(|text| format!("`{text}` runs first, and may leave some"));
    let doubt = status.err().map(|failure| failure.to_string()).or(earlier);
    if files.iter().all(|file| names::is_lockfile(file)) && doubt.is_none() {
        return;
    }
    let shown: Vec<String> = files.iter().map(|file| survey.places.show(file)).collect();
    let (place, target) = match shown.as_slice() {
        [] if words.is_empty() => (survey.places.show(&root), survey.places.show(&root)),
        [] => (some_of(words), some_of(words)),
        _ => (count(files.len(), "file"), some_of(&shown)),
    };
    let detail = doubt.clone().or_else(|| changed_lines(survey, &root, &files, staged_too));
    let title = survey.known.show(&format!("Discard uncommitted changes in {place}"));
    let scope = pathspecs.iter().map(|pathspec| root.join(pathspec).display().to_string());
    let canonical =
        if pathspecs.is_empty() { root.display().to_string() } else { scope.collect::<Vec<_>>().join("\n") };
    survey.part.writes.extend(files.iter().cloned());
    let effect =
        survey.report(GitDiscard, "Discard", &target, detail.as_deref().unwrap_or("git cannot restore them"));
    effect.title = title;
    effect.canonical = Some(canonical).filter(|_| doubt.is_none() && words.iter().all(|word| is_known(word)));
    // What is only in the index is beyond a snapshot.
    effect.loses_more = doubt.is_some() || files.iter().any(|file| file.symlink_metadata().is_err());
    effect.loses = files;
}

fn changed_lines(survey: &Survey, root: &Path, files: &[PathBuf], staged_too: bool) -> Option<String> {
    let names: Option<Vec<&str>> = files.iter().map(|file| file.strip_prefix(root).ok()?.to_str()).collect();
    let names = names.filter(|names| names.len() <= MAX_COUNTED)?;
    let diff =
        ["diff", "--numstat", "--no-ext-diff", "--no-textconv", "--no-renames", "--ignore-submodules=all"];
    let args = [&diff[..], if staged_too { &["HEAD", "--"][..] } else { &["--"] }, &names].concat();
    let listing = survey.tree.git(root, &args).ok()?;
    let numbers = listing.lines().flat_map(|line| line.split('\t').take(2));
    let lines: usize = numbers.filter_map(|number| number.parse::<usize>().ok()).sum();
    (lines > 0).then(|| count(lines, "changed line"))
}

pub fn clean(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "-e --exclude");
    if args.has("-n --dry-run") {
        return;
    }
    let (folder, root) = match repository(survey, &survey.site) {
        Repository::Local { folder, root } => (folder, root),
        Repository::Harmless => return,
        Repository::Unseen => return report_unseen(survey, FsDelete, "Delete", "untracked files"),
    };
    let pathspecs =
        pathspecs(survey, &folder, &root, if args.operands.is_empty() { &["."] } else { &args.operands });
    let enters_folders = args.has("-d") || !args.operands.is_empty();
    let excluded = |path: &Path| {
        let inside = path.strip_prefix(&root).unwrap_or(path);
        let names =
            || inside.ancestors().flat_map(|path| [names::of(path), path.to_str().unwrap_or_default()]);
        args.values("-e --exclude")
            .any(|pattern| names().any(|name| matches(pattern.trim_matches('/'), name)))
    };
    let (mut loss, mut cleaned) = (Loss::default(), Vec::new());
    let status = survey.tree.status(&root, &pathspecs, &["-unormal", "--ignored=matching"]);
    for entry in status
        .iter()
        .flatten()
        .filter(|entry| enters_folders || !entry.path.is_dir() || folder.starts_with(&entry.path))
    {
        let wanted = match entry.state {
            State::Untracked => !args.has("-X"),
            State::Ignored => args.has("-x -X"),
            _ => false,
        };
        // It takes a second `-f` to remove a repository inside this one.
        let spared = entry.path.join(".git").exists()
            && args.options.iter().filter(|(name, _)| name == "-f").count() < 2;
        if let Some(kind) = survey.unsaved(&root, entry.state).filter(|_| wanted && !spared) {
            // git lists an untracked folder as one entry, also when it is run from inside it.
            let path = if folder.starts_with(&entry.path) { &folder } else { &entry.path };
            survey.gather(&mut loss, path, kind);
            cleaned.push(path.clone());
        }
    }
    let ignored: Vec<_> =
        status.iter().flatten().filter(|e| e.state == State::Ignored && !args.has("-x -X")).collect();
    loss.files.retain(|path, kind| {
        (args.has("-X") || !excluded(path))
            && (*kind == Kind::Ignored || !ignored.iter().any(|e| path.starts_with(&e.path)))
    });
    let earlier = survey
        .past
        .unsettled
        .as_ref()
        .map(|text| format!("`{text}` runs first, and may leave untracked files"));
    loss.doubt = status.as_ref().err().map(|failure| failure.to_string()).or(earlier);
    for file in loss.files.keys() {
        survey.guard("Delete", file, false);
    }
    let named: Vec<_> = args.operands.iter().filter_map(|word| survey.local(word)).collect();
    survey.excuse_own(&mut loss, &named);
    survey.report_loss(
        FsDelete,
        "Delete",
        if named.is_empty() { std::slice::from_ref(&folder) } else { &named },
        loss,
    );
}

/// Without `-f`, git refuses to remove a file that has changes.
pub fn remove(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "");
    if args.has("-n --dry-run --cached") {
        return;
    }
    guard(survey, "Delete", &args.operands);
    if args.has("-f --force") {
        discard(survey, &args.operands, Some(HEAD));
    }
}

/// Without `-f`, git refuses to replace a file.
pub fn rename(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "");
    if let Some((destination, sources)) = args.operands.split_last() {
        survey.transfer(
            sources,
            destination,
            Transfer { replaces: args.has("-f --force"), ..Transfer::MOVE },
        );
    }
}

/// `git diff | git apply -R` takes the changes back, and keeps no copy of them.
pub fn apply(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "");
    let input = survey.command.input.as_deref().and_then(|input| survey.known.whole(input));
    if let Some(Source::Output(diff)) = input
        && let ["git", "diff", paths @ ..] = Args::parse(&diff.words, "").operands.as_slice()
        && args.has("-R --reverse")
        && !args.has("--check --cached")
    {
        discard(survey, paths, None);
    }
}

/// Settings that git can restore are still changed when it does. A whole tree is not singled out.
fn guard(survey: &mut Survey, verb: &str, words: &[&str]) {
    for path in words.iter().filter_map(|word| survey.local(word)).collect::<Vec<_>>() {
        survey.guard(verb, &path, names::of(&path).starts_with('.'));
    }
}

pub fn add(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "");
    survey.past.all_staged |=
        (args.has("-A --all") && args.operands.is_empty()) || args.operands == ["."] && is_at_top(survey);
    if args.has("-f --force") && !args.has("-n --dry-run") {
        for word in &args.operands {
            let carried = survey.carried_by_file(word);
            survey.send(carried, "the repository");
        }
    }
}

fn is_at_top(survey: &Survey) -> bool {
    survey.local(".").is_some_and(|folder| Some(&folder) == survey.places.context.project.as_ref())
}

pub fn commit(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "-m -F -C -c --message --file --author --date");
    if (survey.past.all_staged || args.has("-a --all")) && args.operands.is_empty() && !args.has("--dry-run")
    {
        let extent = if survey.past.all_staged { Extent::UntrackedToo } else { Extent::Tracked };
        save(survey, extent, Keeping::Commit);
        survey.past.refs.is_pinned = false;
    }
}

/// A whole diff in a file is as good as a stash.
pub fn diff(survey: &mut Survey, words: &[String]) {
    let is_kept =
        |redirect: &Redirect| redirect.access != Access::Read && !redirect.path.starts_with("/dev/");
    if words.iter().any(|word| word == "--no-index") {
        Args::parse(words, "").operands.iter().for_each(|file| survey.print(file));
    } else if words.iter().all(|word| among("HEAD --binary", word))
        && !survey.command.shown
        && survey.command.redirects.iter().any(is_kept)
    {
        save(survey, Extent::Tracked, Keeping::Patch);
    }
}

pub fn save(survey: &mut Survey, extent: Extent, place: Keeping) {
    if let Repository::Local { root, .. } = repository(survey, &survey.site) {
        survey.past.saved.push(Saved { repository: root, extent, place });
    }
}

pub fn worktree(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "-b -B");
    match args.operands.as_slice() {
        ["add", folder, ..] => {
            survey.create(folder, true);
            let is_ours = survey.local(".").is_some_and(|here| !survey.is_outside(&here));
            survey.past.worktrees.extend(survey.local(folder).filter(|top| is_ours && !top.exists()));
        }
        ["remove", folder] if args.has("-f --force") => survey.delete(&[folder], true),
        _ => {}
    }
}

pub fn submodule(survey: &mut Survey, words: &[String]) {
    let (_, rest) = Args::leading(words, "");
    let Some((action, words)) = rest.split_first() else { return };
    let (args, rest) = Args::leading(words, "");
    if action == "foreach" {
        survey.scripts.push(format!("cd {UNKNOWN} && {}", rest.join(" ")));
    } else if action == "deinit" && args.has("-f --force") {
        survey.delete(&rest.iter().map(String::as_str).collect::<Vec<_>>(), true);
    }
}
