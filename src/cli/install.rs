//! `holdpoint install` and `uninstall`.

use std::path::{Path, PathBuf};
use std::process;

use anyhow::{Context, Result, bail, ensure};
use console::style;

use crate::client::launch;
use crate::host;
use crate::install::{self, Edit, HookEntry, Settings};
use crate::model::Setup;
use crate::state::{Paths, agents, project, purge};

#[derive(clap::Args)]
pub struct Args {
    /// Only this agent: claude, codex or gemini [default: Claude Code, and the others if they are found]
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    host: Option<String>,
    /// Change the settings of the project in this folder, instead of your user settings
    #[arg(long)]
    project: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// For the dry run of install.sh: where the binary would be
    #[arg(long, hide = true, requires = "dry_run")]
    binary: Option<PathBuf>,
    /// For install.sh, which goes on to check the result and then names the next step itself
    #[arg(long, hide = true)]
    no_next_step: bool,
}

#[derive(clap::Args)]
pub struct Uninstall {
    #[command(flatten)]
    args: Args,
    /// Also remove all that holdpoint has stored: checkpoints, grants, the log and tokens
    #[arg(long, conflicts_with_all = ["host", "project"])]
    purge: bool,
}

fn host_name(name: &str) -> Result<String> {
    let names: Vec<_> = host::setups(Path::new("")).iter().map(|setup| setup.host).collect();
    if !names.contains(&name) {
        ensure!(
            host::named(name).is_err(),
            "{name} runs the hooks in Claude Code's settings; use --host claude"
        );
        bail!("choose from {}", names.join(", "));
    }
    Ok(name.to_owned())
}

pub fn install(paths: &Paths, args: &Args) -> Result<()> {
    let binary = args.binary.clone().map_or_else(Paths::binary, Ok)?;
    for_each(&setups(paths, args)?, |setup| {
        let changed = apply(paths, args, setup, &install::entries_for(setup, &binary)?)?;
        if changed && !args.dry_run {
            say!("  {}", setup.advice);
        }
        Ok(())
    })?;
    if args.dry_run {
        say!("\nNext: to install, run the same command without --dry-run.");
    } else if !args.no_next_step {
        say!(
            "\nNext: check it with `holdpoint doctor`, then start your agent as usual. To try it first, run `holdpoint demo`."
        );
    }
    Ok(())
}

pub fn uninstall(paths: &Paths, Uninstall { args, purge }: &Uninstall) -> Result<()> {
    agents::ensure_person(paths, process::id())?;
    for_each(&setups(paths, args)?, |setup| apply(paths, args, setup, &[]).map(drop))?;
    if args.project || args.host.is_some() {
        return Ok(());
    }
    if !args.dry_run {
        launch::stop(paths)?;
    }
    let (stored, state) = (purge::stored(paths), paths.state.display());
    match (purge, args.dry_run) {
        (true, _) if stored.is_empty() => say!("Nothing is stored in {state}."),
        (true, true) => stored.iter().for_each(|path| say!("Would remove {}.", path.display())),
        (true, false) => {
            purge::remove(paths)?;
            say!("Removed the checkpoints, grants, log and tokens from {state}.");
        }
        (false, _) if stored.is_empty() => {}
        (false, _) => {
            say!("Grants, the log, tokens and checkpoints stay in {state}.");
            say!("Checkpoints hold copies of your projects' files, .env included.");
            say!("To remove them, run `holdpoint uninstall --purge` or `install.sh --uninstall --purge`.");
        }
    }
    if *purge && paths.config.exists() {
        say!("Your config stays in {}.", paths.config.display());
    }
    Ok(())
}

fn setups(paths: &Paths, args: &Args) -> Result<Vec<Setup>> {
    let home = paths.home.as_ref().context("cannot find your home folder; set HOME")?;
    let Some(name) = &args.host else {
        let is_wanted = |setup: &Setup| setup.host == host::default().name() || install::is_present(setup);
        return Ok(host::setups(home).into_iter().filter(is_wanted).collect());
    };
    Ok(host::named(name)?.setup(home).into_iter().collect())
}

/// One host's broken settings do not stop the others from being done.
fn for_each(setups: &[Setup], work: impl Fn(&Setup) -> Result<()>) -> Result<()> {
    let errors: Vec<String> =
        setups.iter().filter_map(|setup| work(setup).err()).map(|error| format!("{error:#}")).collect();
    ensure!(errors.is_empty(), "{}", errors.join("\n"));
    Ok(())
}

/// Replaces holdpoint's entries in the host's settings with `entries`. Returns whether that changed anything.
fn apply(paths: &Paths, args: &Args, setup: &Setup, entries: &[HookEntry]) -> Result<bool> {
    let project = args.project.then(|| project::here(paths)).transpose()?.map(|project| project.root);
    let settings = Settings::read(setup, &install::target(setup, project.as_deref()))?;
    let (text, edits) = settings.with_entries(entries)?;
    let backup = if edits.is_empty() || args.dry_run { None } else { settings.write(&text)? };
    say!("{}: {}", style(setup.title).bold(), settings.path.display());
    for (edit, events) in &edits {
        let (done, planned) = match edit {
            Edit::Added => ("Added", "Would add"),
            Edit::Updated => ("Updated", "Would update"),
            Edit::Removed => ("Removed", "Would remove"),
        };
        say!("  {} the hook for {}.", if args.dry_run { planned } else { done }, events.join(", "));
    }
    match backup {
        Some(backup) => say!("  A backup of the old file is in {}.", backup.display()),
        None if !edits.is_empty() => {}
        None if entries.is_empty() => say!("  Not installed here, so nothing changed."),
        None => say!("  Already installed, so nothing changed."),
    }
    Ok(!edits.is_empty())
}
