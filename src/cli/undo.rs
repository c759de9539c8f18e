//! `holdpoint undo`.

use std::process;

use anyhow::{Result, anyhow};
use console::style;
use serde_json::json;

use super::print;
use crate::model::units;
use crate::state::config::Config;
use crate::state::snapshots::{self, Conflicts, Snapshot};
use crate::state::{Paths, agents};

const MOST_LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The snapshot to restore, by its id or the start of it. Without one, lists them
    id: Option<String>,
    /// Replace newer work too. That gets a snapshot of its own
    #[arg(long, requires = "id")]
    force: bool,
    #[arg(long, conflicts_with = "id")]
    json: bool,
}

pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    let Some(id) = &args.id else {
        // A mistake in the config must not stand between a person and their files.
        Config::load(paths).iter().for_each(|config| snapshots::sweep(paths, &config.undo, None));
        return list(&snapshots::restorable(paths), args.json);
    };
    agents::ensure_person(paths, process::id())?;
    let snapshot = snapshots::find(paths, id)?;
    let restored = snapshots::restore(paths, &snapshot, args.force).map_err(|error| {
        if error.is::<Conflicts>() {
            anyhow!("{error}\nMove it away, or add --force to replace it.")
        } else {
            error
        }
    })?;
    restored.files.iter().take(MOST_LISTED).for_each(|path| say!("  {}", print::line(path.display())));
    if restored.files.len() > MOST_LISTED {
        say!("  and {} more", restored.files.len() - MOST_LISTED);
    }
    say!("{}", style(print::line(&restored)).bold());
    if let Some(id) = restored.displaced {
        say!("`holdpoint undo {id}` brings back what that replaced.");
    }
    Ok(())
}

fn list(snapshots: &[Snapshot], json: bool) -> Result<()> {
    if json {
        let describe = |snapshot: &Snapshot| {
            let files: Vec<_> = snapshot.paths().map(|path| path.to_string_lossy()).collect();
            let Snapshot { id, title, project, created_at, bytes, tips, .. } = snapshot;
            json!({"id": id, "title": title, "project": project, "created_at": created_at, "bytes": bytes, "files": files, "tips": tips})
        };
        return print::json(&snapshots.iter().map(describe).collect::<Vec<_>>());
    }
    if snapshots.is_empty() {
        say!("There is nothing to undo.");
        return Ok(());
    }
    let row = |snapshot: &Snapshot| {
        [
            style(print::line(&snapshot.id)).bold().to_string(),
            print::ago(snapshot.created_at),
            print::line(snapshot.project.as_deref().unwrap_or("-")),
            snapshot.tally(),
            units::show_size(snapshot.bytes),
            print::line(&snapshot.title),
        ]
    };
    print::table(["ID", "WHEN", "PROJECT", "KEEPS", "SIZE", "WHAT"], snapshots.iter().map(row));
    say!("{}", style("\nNext: holdpoint undo ID").dim());
    Ok(())
}
