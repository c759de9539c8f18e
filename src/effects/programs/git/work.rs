//! The git commands that throw away uncommitted work, and those that put it in safety.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Repository, hold_unseen, refs, repository};
use crate::effects::files::Transfer;
use crate::effects::judge::{Extent, Judge, Keeping, Saved};
use crate::effects::loss::{Kind, Loss};
use crate::effects::names;
use crate::effects::tree::State;
use crate::effects::wording::some_of;
use crate::model::EffectId::{FsDelete, GitDiscard};
use crate::model::text::count;
use crate::shell::{Access, Args, Redirect, Source, UNKNOWN, among, is_known, matches};

/// Counting changed lines is a second question to git, and is asked only of so many files.
const MAX_COUNTED: usize = 50;

pub fn reset(judge: &mut Judge, words: &[String]) {
    let args = Args::parse(words, "");
    // git takes any unambiguous start of a long option.
    let hard = args.has("--hard --har --ha");
    if hard {
        discard(judge, &[], true);
    }
    let Some(commit) = args.first().filter(|commit| !among("HEAD @", commit) && args.dashes != Some(0))
    else {
        return;
    };
    if hard || args.has("--keep --merge") {
        refs::move_branch(judge, None, commit);
    } else if args.operands.len() == 1 && !judge.local(commit).is_some_and(|path| path.exists()) {
        judge.past.unsettled = Some(judge.command.text.clone());
    }
}

pub fn checkout(judge: &mut Judge, subcommand: &str, words: &[String]) {
    let args = Args::parse(words, "-b -B -c -C --orphan --create --force-create --pathspec-from-file");
    if let (Some(branch), Some(start)) = (args.value("-B -C --force-create"), args.first()) {
        refs::move_branch(judge, Some(branch), start);
    }
    let is_path = |word: &str| {
        !is_known(word)
            || word.contains(['*', ':'])
            || judge.local(word).is_none_or(|path| judge.tree.kind(&path).is_some())
    };
    // Without `--`, the first operand is a commit unless there is a file of that name. A lone word
    // that is not known is nearly always a branch.
    let lone_unknown = matches!(args.operands.as_slice(), [word] if judge.known.whole(word).is_some() && !lists_files(judge, word));
    let commits = match (args.dashes, args.first()) {
        _ if subcommand == "switch" || args.has("-b -B --orphan") => args.operands.len(),
        (Some(before), _) => before,
        (None, Some(first)) if judge.site.away.is_some() => usize::from(first != "."),
        (None, Some(first)) => {
            usize::from(lone_unknown || !is_path(first) || (args.operands.len() > 1 && !is_known(first)))
        }
        (None, None) => 0,
    };
    judge.past.switched |= args.after(commits).is_empty();
    match args.after(commits) {
        [] if args.has("-f --force --discard-changes --pathspec-from-file") => discard(judge, &[], true),
        [] => {}
        paths => {
            guard(judge, "Restore", paths);
            discard(judge, paths, commits > 0);
        }
    }
}

fn lists_files(judge: &Judge, word: &str) -> bool {
    judge.known.sources(word).iter().any(|source| match source {
        Source::Output(command) => {
            command.program() == "find"
                || command.args().iter().any(|word| among("--name-only ls-files -l", word))
        }
        _ => false,
    })
}

pub fn restore(judge: &mut Judge, words: &[String]) {
    let args = Args::parse(words, "-s --source --pathspec-from-file");
    let staged = args.has("-S --staged");
    if (!staged || args.has("-W --worktree"))
        && (!args.operands.is_empty() || args.has("--pathspec-from-file"))
    {
        guard(judge, "Restore", &args.operands);
        discard(judge, &args.operands, staged || args.has("-s --source"));
    }
}

/// Pathspecs for `git status`, which runs at the top. One that is not known may be any file.
fn pathspecs(judge: &Judge, folder: &Path, root: &Path, words: &[&str]) -> Vec<OsString> {
    let words: Vec<String> = words.iter().flat_map(|word| judge.known.readings(word)).collect();
    let from_top = |word: &String| {
        let path = judge.tree.resolve(&folder.join(word), false);
        let inside = path.strip_prefix(root).ok().filter(|inside| !inside.as_os_str().is_empty())?;
        (is_known(word) && !word.starts_with(':')).then(|| inside.as_os_str().to_owned())
    };
    words.iter().map(from_top).collect::<Option<_>>().unwrap_or_default()
}

/// Puts tracked files back as they are in the index, or with `staged_too` as they are in a commit.
pub fn discard(judge: &mut Judge, words: &[&str], staged_too: bool) {
    let (folder, root) = match repository(judge, &judge.site) {
        Repository::Local { folder, root } => (folder, root),
        Repository::Harmless => return,
        Repository::Unseen => return hold_unseen(judge, GitDiscard, "Discard", "uncommitted changes"),
    };
    let pathspecs = pathspecs(judge, &folder, &root, words);
    let status = judge.tree.status(&root, &pathspecs, &["-uno"]);
    let is_lost = |state| match state {
        State::Changed { unstaged, .. } => unstaged || staged_too,
        // Picking a side of a conflict is how one is resolved.
        State::Conflicted => words.is_empty(),
        _ => false,
    };
    let entries = status
        .iter()
        .flatten()
        .filter(|entry| is_lost(entry.state) && judge.unsaved(&root, entry.state).is_some());
    let entries = entries.filter(|entry| !judge.past.copies.contains_key(&entry.path));
    let files: Vec<PathBuf> = entries.map(|entry| entry.path.clone()).collect();
    let earlier =
        judge.past.unsettled.as_ref().map(|text| format!("`{text}` runs first, and may leave some"));
    let doubt = status.err().map(|failure| failure.to_string()).or(earlier);
    if files.is_empty() && doubt.is_none() {
        return;
    }
    let shown: Vec<String> = files.iter().map(|file| judge.places.show(file)).collect();
    let (place, target) = match shown.as_slice() {
        [] if words.is_empty() => (judge.places.show(&root), judge.places.show(&root)),
        [] => (some_of(words), some_of(words)),
        _ => (count(files.len(), "file"), some_of(&shown)),
    };
    let detail = doubt.clone().or_else(|| changed_lines(judge, &root, &files, staged_too));
    let title = judge.known.show(&format!("Discard uncommitted changes in {place}"));
    let scope = pathspecs.iter().map(|pathspec| root.join(pathspec).display().to_string());
    let canonical =
        if pathspecs.is_empty() { root.display().to_string() } else { scope.collect::<Vec<_>>().join("\n") };
    judge.part.writes.extend(files.iter().cloned());
    let effect =
        judge.hold(GitDiscard, "Discard", &target, detail.as_deref().unwrap_or("git cannot restore them"));
    effect.title = title;
    effect.canonical = Some(canonical).filter(|_| doubt.is_none() && words.iter().all(|word| is_known(word)));
    effect.loses_more = doubt.is_some();
    effect.loses = files;
}

fn changed_lines(judge: &Judge, root: &Path, files: &[PathBuf], staged_too: bool) -> Option<String> {
    let names: Option<Vec<&str>> = files.iter().map(|file| file.strip_prefix(root).ok()?.to_str()).collect();
    let names = names.filter(|names| names.len() <= MAX_COUNTED)?;
    let diff =
        ["diff", "--numstat", "--no-ext-diff", "--no-textconv", "--no-renames", "--ignore-submodules=all"];
    let args = [&diff[..], if staged_too { &["HEAD", "--"][..] } else { &["--"] }, &names].concat();
    let listing = judge.tree.git(root, &args).ok()?;
    let numbers = listing.lines().flat_map(|line| line.split('\t').take(2));
    let lines: usize = numbers.filter_map(|number| number.parse::<usize>().ok()).sum();
    (lines > 0).then(|| count(lines, "changed line"))
}

pub fn clean(judge: &mut Judge, words: &[String]) {
    let args = Args::parse(words, "-e --exclude");
    if args.has("-n --dry-run") {
        return;
    }
    let (folder, root) = match repository(judge, &judge.site) {
        Repository::Local { folder, root } => (folder, root),
        Repository::Harmless => return,
        Repository::Unseen => return hold_unseen(judge, FsDelete, "Delete", "untracked files"),
    };
    let pathspecs =
        pathspecs(judge, &folder, &root, if args.operands.is_empty() { &["."] } else { &args.operands });
    let enters_folders = args.has("-d") || !args.operands.is_empty();
    let excluded = |path: &Path| {
        let inside = path.strip_prefix(&root).unwrap_or(path);
        let names =
            || inside.ancestors().flat_map(|path| [names::of(path), path.to_str().unwrap_or_default()]);
        args.values("-e --exclude")
            .any(|pattern| names().any(|name| matches(pattern.trim_matches('/'), name)))
    };
    let (mut loss, mut cleaned) = (Loss::default(), Vec::new());
    let status = judge.tree.status(&root, &pathspecs, &["-unormal", "--ignored=matching"]);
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
        if let Some(kind) = judge.unsaved(&root, entry.state).filter(|_| wanted && !spared) {
            // git lists an untracked folder as one entry, also when it is run from inside it.
            let path = if folder.starts_with(&entry.path) { &folder } else { &entry.path };
            judge.gather(&mut loss, path, kind);
            cleaned.push(path.clone());
        }
    }
    let ignored: Vec<_> =
        status.iter().flatten().filter(|e| e.state == State::Ignored && !args.has("-x -X")).collect();
    loss.files.retain(|path, kind| {
        (args.has("-X") || !excluded(path))
            && (*kind == Kind::Ignored || !ignored.iter().any(|e| path.starts_with(&e.path)))
    });
    let earlier = judge
        .past
        .unsettled
        .as_ref()
        .map(|text| format!("`{text}` runs first, and may leave untracked files"));
    loss.doubt = status.as_ref().err().map(|failure| failure.to_string()).or(earlier);
    for file in loss.files.keys() {
        judge.guard("Delete", file, false);
    }
    if !loss.is_empty() {
        judge.list_spares(&cleaned);
    }
    let named: Vec<_> = args.operands.iter().filter_map(|word| judge.local(word)).collect();
    judge.excuse_own(&mut loss, &named);
    judge.hold_loss(
        FsDelete,
        "Delete",
        if named.is_empty() { std::slice::from_ref(&folder) } else { &named },
        loss,
    );
}

/// Without `-f`, git refuses to remove a file that has changes.
pub fn remove(judge: &mut Judge, words: &[String]) {
    let args = Args::parse(words, "");
    if args.has("-n --dry-run --cached") {
        return;
    }
    guard(judge, "Delete", &args.operands);
    if args.has("-f --force") {
        discard(judge, &args.operands, true);
    }
}

/// Without `-f`, git refuses to replace a file.
pub fn rename(judge: &mut Judge, words: &[String]) {
    let args = Args::parse(words, "");
    if let Some((destination, sources)) = args.operands.split_last() {
        judge.transfer(sources, destination, Transfer { replaces: args.has("-f --force"), ..Transfer::MOVE });
    }
}

/// `git diff | git apply -R` takes the changes back, and keeps no copy of them.
pub fn apply(judge: &mut Judge, words: &[String]) {
    let args = Args::parse(words, "");
    let input = judge.command.input.as_deref().and_then(|input| judge.known.whole(input));
    if let Some(Source::Output(diff)) = input
        && let ["git", "diff", paths @ ..] = Args::parse(&diff.words, "").operands.as_slice()
        && args.has("-R --reverse")
        && !args.has("--check --cached")
    {
        discard(judge, paths, false);
    }
}

/// Settings that git can restore are still changed when it does. A whole tree is not singled out.
fn guard(judge: &mut Judge, verb: &str, words: &[&str]) {
    for path in words.iter().filter_map(|word| judge.local(word)).collect::<Vec<_>>() {
        judge.guard(verb, &path, names::of(&path).starts_with('.'));
    }
}

pub fn add(judge: &mut Judge, words: &[String]) {
    let args = Args::parse(words, "");
    judge.past.all_staged |=
        (args.has("-A --all") && args.operands.is_empty()) || args.operands == ["."] && is_at_top(judge);
    if args.has("-f --force") && !args.has("-n --dry-run") {
        for word in &args.operands {
            let carried = judge.carried_by_file(word);
            judge.send(carried, "the repository");
        }
    }
}

fn is_at_top(judge: &Judge) -> bool {
    judge.local(".").is_some_and(|folder| Some(&folder) == judge.places.context.project.as_ref())
}

pub fn commit(judge: &mut Judge, words: &[String]) {
    let args = Args::parse(words, "-m -F -C -c --message --file --author --date");
    if (judge.past.all_staged || args.has("-a --all")) && args.operands.is_empty() && !args.has("--dry-run") {
        let extent = if judge.past.all_staged { Extent::UntrackedToo } else { Extent::Tracked };
        save(judge, extent, Keeping::Commit);
    }
}

/// A whole diff in a file is as good as a stash.
pub fn diff(judge: &mut Judge, words: &[String]) {
    let is_kept =
        |redirect: &Redirect| redirect.access != Access::Read && !redirect.path.starts_with("/dev/");
    if words.iter().any(|word| word == "--no-index") {
        Args::parse(words, "").operands.iter().for_each(|file| judge.print(file));
    } else if words.iter().all(|word| among("HEAD --binary", word))
        && !judge.command.shown
        && judge.command.redirects.iter().any(is_kept)
    {
        save(judge, Extent::Tracked, Keeping::Patch);
    }
}

pub fn save(judge: &mut Judge, extent: Extent, place: Keeping) {
    if let Repository::Local { root, .. } = repository(judge, &judge.site) {
        judge.past.saved.push(Saved { repository: root, extent, place });
    }
}

pub fn worktree(judge: &mut Judge, words: &[String]) {
    let args = Args::parse(words, "-b -B");
    match args.operands.as_slice() {
        ["add", folder, ..] => judge.create(folder, true),
        ["remove", folder] if args.has("-f --force") => judge.delete(&[folder], true),
        _ => {}
    }
}

pub fn submodule(judge: &mut Judge, words: &[String]) {
    let (_, rest) = Args::leading(words, "");
    let Some((action, words)) = rest.split_first() else { return };
    let (args, rest) = Args::leading(words, "");
    if action == "foreach" {
        judge.scripts.push(format!("cd {UNKNOWN} && {}", rest.join(" ")));
    } else if action == "deinit" && args.has("-f --force") {
        judge.delete(&rest.iter().map(String::as_str).collect::<Vec<_>>(), true);
    }
}
