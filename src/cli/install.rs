//! `holdpoint install` and `uninstall`.

use std::path::{self, Path, PathBuf};
use std::{env, process};

use anyhow::{Context, Result, bail, ensure};
use console::style;

use crate::client::launch;
use crate::host;
use crate::install::{self, Edit, binary};
use crate::model::Setup;
use crate::state::{Paths, agents, files, project, purge};

#[derive(clap::Args)]
pub struct Args {
    /// Only this agent: claude, codex, gemini, opencode, pi, copilot or droid [default: Claude Code, and the others if they are found]
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    host: Option<String>,
    /// Change the settings of the project in this folder, instead of your user settings
    #[arg(long)]
    project: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The copy of holdpoint that agents run, which install makes and uninstall removes [default:
    /// ~/.local/bin/holdpoint when run from npm or a release archive, and otherwise no copy]
    #[arg(long, value_name = "PATH")]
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
    let (running, mut copy) = (Paths::binary()?, copy_path(paths, args)?);
    match &mut copy {
        Some(copy) if args.dry_run => say!("Would install {}.", copy.display()),
        Some(copy) => {
            *copy = binary::copy(&running, copy)?;
            say!("Installed {}.", copy.display());
        }
        None => {}
    }
    for_each(&setups(paths, args)?, |setup| {
        let changed = apply(paths, args, setup, Some(copy.as_ref().unwrap_or(&running)))?;
        if changed && !args.dry_run {
            say!("  {}", setup.advice);
        }
        Ok(())
    })?;
    if let Some(folder) = copy.as_deref().and_then(Path::parent).filter(|folder| !is_on_path(folder)) {
        say!(
            "\n{} is not on your PATH. The hook works anyway; add it to run holdpoint by name.",
            folder.display()
        );
    }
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
    for_each(&setups(paths, args)?, |setup| apply(paths, args, setup, None).map(drop))?;
    if args.project || args.host.is_some() {
        return Ok(());
    }
    if !args.dry_run {
        launch::stop(paths)?;
    }
    match copy_path(paths, args)?.filter(|copy| copy.is_file()) {
        Some(copy) if args.dry_run => say!("Would remove {}.", copy.display()),
        Some(copy) => {
            files::remove(&copy)?;
            say!("Removed {}.", copy.display());
        }
        None => {}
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

/// Where the copy of the binary goes, unless hosts can run this one.
fn copy_path(paths: &Paths, args: &Args) -> Result<Option<PathBuf>> {
    let Some(chosen) = &args.binary else {
        let running = Paths::binary()?;
        return Ok(paths.home.as_ref().and_then(|home| binary::lasting_path(&running, home)));
    };
    install::ensure_recognisable(chosen)?;
    Ok(Some(path::absolute(chosen)?))
}

fn is_on_path(folder: &Path) -> bool {
    let real = |folder: &Path| folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|other| real(&other) == real(folder))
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

/// Makes the host run `binary`, or with `None` no longer run holdpoint. Returns whether that changed anything.
fn apply(paths: &Paths, args: &Args, setup: &Setup, binary: Option<&Path>) -> Result<bool> {
    let project = args.project.then(|| project::here(paths)).transpose()?.map(|project| project.root);
    let file = install::target(setup, project.as_deref());
    let change = install::change(setup, &file, binary, args.dry_run)?;
    say!("{}: {}", style(setup.title).bold(), file.display());
    for (edit, what) in &change.edits {
        let (done, planned) = match edit {
            Edit::Added => ("Added", "Would add"),
            Edit::Updated => ("Updated", "Would update"),
            Edit::Removed => ("Removed", "Would remove"),
        };
        say!("  {} {what}.", if args.dry_run { planned } else { done });
    }
    if let Some(backup) = change.backup {
        say!("  A backup of the old file is in {}.", backup.display());
    }
    match change.note {
        Some(note) => say!("  {note}"),
        None if !change.edits.is_empty() => {}
        None if binary.is_none() => say!("  Not installed here, so nothing changed."),
        None => say!("  Already installed, so nothing changed."),
    }
    Ok(!change.edits.is_empty())
}
