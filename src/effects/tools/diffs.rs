//! `patch` and `git apply`, and the unified diffs that they take.

use std::path::PathBuf;

use super::builder::{Builder, owned};
use super::builtin;
use crate::effects::operation::git::{Git, GitOperation, HEAD};
use crate::effects::operation::{Code, Language, Operation, Patching};
use crate::model::{Change, Edit, Hunk};
use crate::shell::{Args, among};

pub fn patch(out: &mut Builder, words: &[String]) {
    let args = Args::parse(words, "-p -i -d -o -r -F -z -B --input --strip --directory --output");
    if args.has("--dry-run") {
        return;
    }
    let diff =
        args.value("-i --input").or(args.after(1).first().copied()).map(|file| out.location.join(file));
    out.at(out.location.enter(args.value("-d --directory").unwrap_or(".")), |out| {
        if !args.has("-b --backup -o --output") {
            let stripped = args.value("-p --strip").and_then(|count| count.parse().ok());
            let (is_reversed, file) = (args.has("-R --reverse"), args.first().map(str::to_owned));
            apply(out, diff.as_slice(), Patching { stripped, is_reversed, file });
        }
        args.first().into_iter().for_each(|file| out.edit(file));
    });
}

pub fn git_apply(out: &mut Builder, words: &[String]) {
    let args = Args::parse(words, "-p -C --directory --include --exclude");
    if !args.has("--check --cached --stat --numstat --summary --directory --include --exclude") {
        let stripped = args.value("-p").map_or(Some(1), |count| count.parse().ok());
        let files: Vec<_> = args.operands.iter().copied().filter(|file| *file != "-").collect();
        apply(out, &owned(&files), Patching { stripped, is_reversed: args.has("-R --reverse"), file: None });
    }
}

/// Without `files`, the diff is the command's input.
fn apply(out: &mut Builder, files: &[String], how: Patching) {
    if !files.is_empty() {
        return out.run(Language::Diff(how), files.iter().cloned().map(Code::File));
    }
    match taken_back(out, how.is_reversed) {
        Some(operation) => out.push(Operation::Git(Git { settings: Vec::new(), operation })),
        None => out
            .run(Language::Diff(how), out.command.input.as_deref().map(|text| Code::Input(text.to_owned()))),
    }
}

/// `git diff | git apply -R` takes the changes back, and keeps no copy of them.
fn taken_back(out: &Builder, is_reversed: bool) -> Option<GitOperation> {
    let args = Args::parse(&out.symbols.feeder(out.command)?.words, "");
    let ["git", "diff", operands @ ..] = args.operands.as_slice() else { return None };
    let before_dashes = args.dashes.map(|before| before.saturating_sub(2));
    let commits = before_dashes.unwrap_or(usize::from(operands.first().is_some_and(|word| *word == HEAD)));
    // A diff between two commits has none of the work tree's changes.
    let is_of_work = commits <= 1 && !operands.iter().take(commits).any(|word| word.contains(".."));
    (is_of_work && is_reversed != args.has("-R")).then(|| GitOperation::Restore {
        paths: owned(&operands[commits..]),
        source: operands[..commits].first().map(|commit| commit.to_string()),
        submodules: Some(false),
    })
}

/// Reads a diff that the simulation has fetched.
pub fn read(out: &mut Builder, diff: &str, how: &Patching) {
    let changes = changes(diff, how);
    let added = builtin::added(&changes);
    changes.iter().for_each(|change| builtin::revise(out, change, false, &added));
}

fn changes(diff: &str, how: &Patching) -> Vec<Change> {
    let (mut files, mut lines) = (Vec::<(PathBuf, Vec<Hunk>)>::new(), diff.lines().peekable());
    let (minus, plus) = if how.is_reversed { ("+", "-") } else { ("-", "+") };
    while let Some(line) = lines.next() {
        if let Some(old) = line.strip_prefix("--- ")
            && let Some(new) = lines.next_if(|next| next.starts_with("+++ "))
        {
            let name = if new.starts_with("+++ /dev/null") { old } else { &new[4..] };
            files.push((path(name.split('\t').next().unwrap_or(name), how), Vec::new()));
        } else if let Some((_, hunks)) = files.last_mut() {
            match (line.split_at_checked(1).unwrap_or((" ", "")), hunks.last_mut()) {
                (("@", _), _) => hunks.push(Hunk::default()),
                ((sign, text), Some(hunk)) if sign == " " || among("+ -", sign) => {
                    hunk.old.extend((sign != plus).then(|| text.to_owned()));
                    hunk.new.extend((sign != minus).then(|| text.to_owned()));
                }
                _ => {}
            }
        }
    }
    files.into_iter().map(|(path, hunks)| Change::Edit { path, edit: Edit::Hunks(hunks) }).collect()
}

/// Without `-p`, `patch` keeps only a file's own name.
fn path(name: &str, how: &Patching) -> PathBuf {
    let stripped = how.stripped.map_or(usize::MAX, |count| count.saturating_add(1));
    how.file.as_deref().or(name.splitn(stripped, '/').last()).unwrap_or(name).into()
}
