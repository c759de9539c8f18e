//! `holdpoint undo`: restores files from checkpoints, or lists the losses that can be undone.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, process};

use anyhow::{Result, bail, ensure};
use clap::ArgGroup;
use console::style;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde_json::json;

use super::{print, timeline};
use crate::checkpoint::{self, Restorable, Target, Timeline, UndoOptions};
use crate::client::Client;
use crate::model::link::{self, UndoForm};
use crate::model::{AtRisk, EntryKind, UndoOutcome, text, units};
use crate::state::{Paths, agents, join};

const MAX_LISTED: usize = 20;
/// A quicker undo would only make a bar flicker.
const SHOW_PROGRESS_AFTER: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
#[command(group(ArgGroup::new("span").args(["last", "turn", "session"])))]
pub struct Args {
    /// An entry of the timeline, by its id or its first characters, then any files and folders to limit the undo
    /// to. With no entry, lists the losses that can be undone
    #[arg(value_name = "ID] [PATH")]
    words: Vec<PathBuf>,
    /// The latest call that changed anything, in the project that you are in
    #[arg(long)]
    last: bool,
    /// Every call of the latest turn that changed anything
    #[arg(long)]
    turn: bool,
    /// Every call of this session, by its id or its first characters
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Write the files as they were into this folder, and leave the project alone
    #[arg(long, value_name = "DIR", conflicts_with = "force")]
    to: Option<PathBuf>,
    /// Also overwrite files that have changed since. This too can be undone
    #[arg(long)]
    force: bool,
    /// Print the list of losses as JSON
    #[arg(long, conflicts_with_all = ["words", "span", "to", "force"])]
    json: bool,
}

pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    let (timeline, project) = timeline::open(paths)?;
    let (target, typed) = match (&args.session, args.words.split_first()) {
        _ if args.last => (Target::Last(project), &args.words[..]),
        _ if args.turn => (Target::Turn(project), &args.words[..]),
        (Some(session), _) => (Target::Session(session.clone()), &args.words[..]),
        (None, Some((id, paths))) => (Target::Entry(id.to_string_lossy().into_owned()), paths),
        (None, None) if args.force || args.to.is_some() => {
            bail!("say what to undo: an id, --last, --turn or --session")
        }
        (None, None) => {
            // Expired entries should not be listed. If removing them fails, the list is only longer.
            let _ = checkpoint::sweep(paths);
            return list(&timeline.restorable()?, args.json);
        }
    };
    if let Target::Entry(id) = &target
        && join::has_machines(paths)
        && link::is_id(id)
        && timeline.find(id).is_err()
    {
        return on_another_machine(paths, id, typed, args);
    }
    ensure_may_undo(paths, &timeline)?;
    let entries = timeline.selected(&target)?;
    // Fix the selection now, since an agent may finish another call meanwhile.
    let target = Target::Entries(entries.iter().map(|entry| entry.id.clone()).collect());
    let Some(newest) = entries.first() else { bail!("there is nothing to undo") };
    let what = match entries.len() {
        1 => format!("{} from {}", newest.id, print::ago(newest.at)),
        calls => {
            format!("{}, up to {} from {}", text::count(calls, "call"), newest.id, print::ago(newest.at))
        }
    };
    say!(
        "{} {what}: {}",
        if args.to.is_some() { "Copying out" } else { "Undoing" },
        text::one_line(newest.title(), 200)
    );

    let (bar, started) = (
        ProgressBar::hidden().with_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} files")?),
        Instant::now(),
    );
    let progress = |done: usize, total: usize| {
        if bar.is_hidden() && started.elapsed() > SHOW_PROGRESS_AFTER {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let options = UndoOptions {
        paths: &timeline::resolve_for(newest, typed)?,
        force: args.force,
        progress: Some(&progress),
    };
    let outcome = match &args.to {
        Some(folder) => timeline.export(&target, &timeline::resolve(folder)?, &options),
        None => timeline.undo(&target, &options),
    };
    bar.finish_and_clear();
    Client::refresh_losses(paths);
    let outcome = outcome?;
    report(&outcome)?;
    if args.to.is_none() && outcome.id.is_none() && entries.iter().all(|entry| entry.undone_by.is_some()) {
        say!("That was already undone. To go further back, pick an earlier call from `holdpoint timeline`.");
    }
    Ok(())
}

/// It takes a whole id, and paths from the root of that machine's project.
fn on_another_machine(paths: &Paths, id: &str, typed: &[PathBuf], args: &Args) -> Result<()> {
    ensure!(
        args.to.is_none(),
        "there is no entry {id:?} on this machine, and --to works only on the entry's own"
    );
    let files = typed.iter().map(|path| path.to_string_lossy().into_owned()).collect();
    report(&Client::start(paths)?.undo(id, &UndoForm { paths: files, force: args.force, is_rest: false })?)
}

/// An agent may undo only through a call that was held for just that.
fn ensure_may_undo(paths: &Paths, timeline: &Timeline) -> Result<()> {
    let Err(refusal) = agents::ensure_person(paths, process::id()) else { return Ok(()) };
    let arguments: Vec<String> =
        env::args_os().skip(2).map(|word| word.to_string_lossy().into_owned()).collect();
    if timeline.is_asked_for(&arguments.join(" "))? { Ok(()) } else { Err(refusal) }
}

fn report(outcome: &UndoOutcome) -> Result<()> {
    let UndoOutcome { restored, replaced, merged, removed, .. } = outcome;
    for (verb, files) in
        [("restored", restored), ("replaced", replaced), ("merged", merged), ("removed", removed)]
    {
        files
            .iter()
            .take(MAX_LISTED)
            .for_each(|path| say!("  {} {}", style(format!("{verb:<8}")).dim(), print::line(path)));
        if files.len() > MAX_LISTED {
            say!("  {} and {} more", style(format!("{verb:<8}")).dim(), files.len() - MAX_LISTED);
        }
    }
    say!("{}", style(print::line(outcome)).bold());
    outcome.remarks.iter().take(MAX_LISTED).for_each(|remark| say!("{}", print::line(remark)));
    if let Some(id) = &outcome.id {
        let place = if outcome.is_remote { ", on that machine," } else { "" };
        say!("`holdpoint undo {}`{place} takes this undo back.", print::line(id));
    }
    if outcome.left.is_empty() {
        return Ok(());
    }
    let left: String = outcome
        .left
        .iter()
        .map(|(path, reason)| format!("\n  {}: {}", print::line(path), print::line(reason)))
        .collect();
    let advice = match outcome.left.iter().any(|(_, reason)| reason.yields_to_force()) {
        true => {
            "\nAdd --to DIR to copy the earlier versions into another folder, or --force to overwrite the later changes."
        }
        false => "",
    };
    bail!("left {} alone:{left}{advice}", text::count(outcome.left.len(), "path"))
}

fn list(restorable: &[Restorable], json: bool) -> Result<()> {
    if json {
        let describe = |Restorable { entry, files, bytes, tips }: &Restorable| {
            let files: Vec<_> = files.iter().map(|path| path.to_string_lossy()).collect();
            json!({"id": entry.id, "title": entry.title(), "project": entry.project, "created_at": entry.at, "bytes": bytes, "files": files, "tips": tips})
        };
        return print::json(&restorable.iter().map(describe).collect::<Vec<_>>());
    }
    if restorable.is_empty() {
        say!("No lost work is waiting to be restored. `holdpoint timeline` lists every change.");
        return Ok(());
    }
    let row = |Restorable { entry, files, bytes, tips }: &Restorable| {
        let replaced = if entry.kind == EntryKind::Undo { "What this replaced: " } else { "" };
        let approved = if entry.is_loss_approved { " (approved)" } else { "" };
        [
            style(print::line(&entry.id)).bold().to_string(),
            print::ago(entry.at),
            print::line(&entry.project),
            AtRisk { paths: Vec::new(), tips: tips.clone() }.tally(files.len()),
            units::show_size(*bytes),
            print::line(format!("{replaced}{}{approved}", entry.title())),
        ]
    };
    print::table(["ID", "WHEN", "PROJECT", "KEEPS", "SIZE", "WHAT"], restorable.iter().map(row));
    say!("{}", style("\nNext: holdpoint undo ID. `holdpoint timeline` lists every change.").dim());
    Ok(())
}
