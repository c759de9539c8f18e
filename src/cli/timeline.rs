//! `holdpoint timeline` and `holdpoint diff`.

use std::path::{self, Path, PathBuf};
use std::{env, fs, process};

use anyhow::{Context, Result};
use console::style;

use super::print;
use crate::checkpoint::{Filter, Timeline};
use crate::model::{TimelineEntry, text};
use crate::state::{Paths, agents};

const DEFAULT_LIMIT: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    /// Only this session, by its id or its first characters
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only what changed this file, or anything in this folder
    #[arg(long)]
    path: Option<PathBuf>,
    /// Every project, and not just the one that you are in
    #[arg(long)]
    all: bool,
    /// How many entries to list [default: 30, or all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Diff {
    /// An entry of the timeline, by its id or its first characters
    id: String,
    /// Only these files and folders
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// The timeline, up to this moment, and the project that the person is in.
pub fn open(paths: &Paths) -> Result<(Timeline, Option<PathBuf>)> {
    let timeline = Timeline::open(paths)?;
    let project = here().map(|folder| timeline.project_at(&folder)).transpose()?.flatten();
    // What is stored can still be listed and restored when nothing more can be added.
    if let Err(error) = timeline.catch_up(project.as_deref()) {
        eprintln!("holdpoint: the latest changes may be missing: {}", print::line(format!("{error:#}")));
    }
    Ok((timeline, project))
}

/// The current folder. A shell remembers it in `PWD` even after it has been deleted.
fn here() -> Option<PathBuf> {
    env::current_dir().ok().or_else(|| env::var_os("PWD").map(PathBuf::from))
}

/// A path that the person typed, as the store has it: absolute, and with no symlink on the way to it.
pub fn resolve(typed: &Path) -> Result<PathBuf> {
    let path = path::absolute(here().unwrap_or_default().join(typed))
        .with_context(|| format!("cannot find {}", typed.display()))?;
    // The last part is not resolved: if it is a symlink, the person may mean the link itself.
    let is_folder = |above: &&Path| {
        if *above == path {
            fs::symlink_metadata(above).is_ok_and(|found| found.is_dir())
        } else {
            above.is_dir()
        }
    };
    let existing = path.ancestors().find(is_folder).unwrap_or(&path);
    Ok(existing.canonicalize()?.join(path.strip_prefix(existing)?).components().collect())
}

/// Paths are relative to the current folder, or to the entry's project for a person who is outside it.
pub fn resolve_for(entry: &TimelineEntry, typed: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let root = Path::new(&entry.project_root);
    let is_inside = here().is_some_and(|folder| folder.starts_with(root));
    let one = |typed: &PathBuf| {
        let from_here = resolve(typed)?;
        let is_listed = entry.changes.iter().any(|change| root.join(&change.path).starts_with(&from_here));
        if is_inside || is_listed { Ok(from_here) } else { resolve(&root.join(typed)) }
    };
    typed.iter().map(one).collect()
}

pub fn list(paths: &Paths, args: &Args) -> Result<()> {
    let (timeline, project) = open(paths)?;
    let is_narrowed = args.session.is_some() || args.path.is_some();
    let path = args.path.as_deref().map(resolve).transpose()?;
    let filter = Filter {
        project: project.filter(|_| !args.all && !is_narrowed),
        session: args.session.clone(),
        path,
        before: None,
    };
    let limit = args.limit.unwrap_or(if args.json { usize::MAX } else { DEFAULT_LIMIT });
    let mut entries = timeline.entries(&filter, limit.saturating_add(1))?;
    let has_more = entries.len() > limit;
    entries.truncate(limit);
    if args.json {
        return print::json(&entries);
    }
    if entries.is_empty() {
        match (filter.project, is_narrowed) {
            (_, true) => say!("Nothing on the timeline matches those filters."),
            (Some(root), _) => {
                say!("Nothing has changed in {} yet. --all lists every project.", print::line(root.display()))
            }
            (None, _) => say!("The timeline is empty. It fills as agents change files."),
        }
        return Ok(());
    }
    print::table(["ID", "WHEN", "PROJECT", "SESSION", "CHANGES", "CALL"], entries.iter().map(row));
    let more = if has_more { "--limit lists more. " } else { "" };
    say!("{}", style(format!("\n{more}Next: holdpoint diff ID, or holdpoint undo ID")).dim());
    Ok(())
}

fn row(entry: &TimelineEntry) -> [String; 6] {
    let remark = match (&entry.undone_by, entry.lost.len()) {
        (Some(_), _) => style("(undone)".to_owned()).dim(),
        (None, 0) => style(String::new()),
        (None, lost) if entry.is_loss_approved => style(format!("({lost} lost, as approved)")).dim(),
        (None, lost) => style(format!("({lost} lost)")).red(),
    };
    [
        style(print::line(&entry.id)).bold().to_string(),
        print::ago(entry.at),
        print::line(&entry.project),
        entry.session.as_deref().map_or("-".into(), text::session),
        format!("{} {remark}", entry.tally()).trim().to_owned(),
        text::one_line(entry.title(), 200),
    ]
}

pub fn diff(paths: &Paths, args: &Diff) -> Result<()> {
    let (timeline, _) = open(paths)?;
    let entry = timeline.find(&args.id)?;
    let diffs = timeline.diffs(&entry.id, &resolve_for(&entry, &args.paths)?, usize::MAX)?;
    say!("{}  {}  {}", style(&entry.id).bold(), print::ago(entry.at), print::line(entry.title()));
    if diffs.is_empty() {
        say!("{}", if args.paths.is_empty() { "No file changed." } else { "Nothing changed there." });
    }
    // An agent could otherwise read files through a diff that the hook would stop it from reading.
    let is_person = agents::ensure_person(paths, process::id()).is_ok();
    for file in diffs {
        let lost = if file.is_lost { ", lost" } else { "" };
        say!("\n{} ({}{lost})", style(print::line(&file.path)).bold(), file.change);
        print::diff(if is_person {
            &file.diff
        } else {
            "the diff is hidden, because an agent ran this command"
        });
    }
    Ok(())
}
