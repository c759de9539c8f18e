//! `holdpoint jail`: runs a command in the jail.
//!
//! A person or an agent runs it by hand, with the folders to open as flags. With `jail = true`, each of an
//! agent's shells also restarts itself through it, with `--session`. The folders then come from the ticket
//! that the hook left for that call.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::host;
use crate::jail::{self, Access, Jail, Layout, Mechanism};
use crate::state::config::{Config, PROJECT_FILE};
use crate::state::jail::{SessionFolder, Widening};
use crate::state::{Paths, project};
use crate::toolfile::PROJECT_FOLDER;

#[derive(clap::Args)]
pub struct Args {
    /// Also let the command read this folder
    #[arg(long, value_name = "DIR")]
    read: Vec<PathBuf>,
    /// Also let the command read and write this folder
    #[arg(long, value_name = "DIR")]
    write: Vec<PathBuf>,
    /// For the hook: the state folder of the session whose shell this is
    #[arg(long, hide = true, conflicts_with_all = ["read", "write"])]
    session: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// Replaces this process with the command, so it returns only on failure.
pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    let (program, rest) = args.command.split_first().context("there is no command to run")?;
    let mut command = Command::new(program);
    command.args(rest);
    let mut command = match &args.session {
        Some(folder) => for_session(&SessionFolder(folder.clone()), command)?,
        None => by_hand(paths, args, command)?,
    };
    Err(command.exec()).with_context(|| format!("cannot run `{}`", program.display()))
}

fn by_hand(paths: &Paths, args: &Args, command: Command) -> Result<Command> {
    if jail::is_inside(paths) {
        // The flags were a request to the hook. The surrounding jail has already opened whatever was approved.
        if let Some(closed) = args.read.iter().chain(&args.write).find(|path| !path.exists()) {
            bail!(
                "{} does not exist, or was not opened for this call; a jail cannot be widened from inside, so \
                 name an existing path in the call itself, not in a script",
                closed.display()
            );
        }
        return Ok(command);
    }
    let real = |path: &PathBuf| {
        let real =
            path.canonicalize().with_context(|| format!("cannot open {} in the jail", path.display()))?;
        let is_ours = paths.state.canonicalize().is_ok_and(|state| real.starts_with(state));
        ensure!(!is_ours, "{} is holdpoint's own state, which a jail never opens", path.display());
        Ok(real)
    };
    let mut jail = Jail::of(paths, &project::here(paths)?.root, None, None)?;
    jail.protect = settings_in(paths, &jail.project);
    jail.read.extend(args.read.iter().map(real).collect::<Result<Vec<_>>>()?);
    jail.write.extend(args.write.iter().map(real).collect::<Result<Vec<_>>>()?);
    confine(paths, &Config::load(paths)?, &jail.prepare(paths)?, command)
}

/// `command` is `SHELL -c SCRIPT NAME`, from the line that the hook gave to the host.
fn for_session(folder: &SessionFolder, command: Command) -> Result<Command> {
    let session =
        folder.session().context("holdpoint has no record of this session's jail; start a new session")?;
    folder.mark_entered()?;
    let (paths, config) = (&session.paths, Config::load(&session.paths)?);
    let host = host::named(&session.host)?;
    let shell = host.shell().context("this host's shell cannot be jailed")?;
    let script = command.get_args().nth(1).filter(|script| !script.is_empty());
    let script = script.context("the jail needs bash or zsh as the agent's shell")?;
    let script = shell.script(&script.to_string_lossy());
    let cwd = env::current_dir().unwrap_or_default();
    let ticket = script.as_ref().and_then(|script| folder.take(&script.command, &cwd));
    let (turn, widening) = ticket.map(|ticket| (ticket.turn, ticket.widening)).unwrap_or_default();
    let Widening { outside, read, write } = widening;
    if outside || !config.jails() {
        return Ok(command);
    }

    let mut jail = Jail::of(paths, &session.project, Some(session.id.clone()), turn)?;
    jail.protect = settings_in(paths, &jail.project);
    jail.read.extend(read);
    jail.write.extend(write);
    if let Some(setup) = paths.home.as_ref().and_then(|home| host.setup(home)) {
        let needs = shell.needs(&setup.folder);
        jail.read.extend(needs.read);
        jail.write.extend(needs.write.iter().map(|path| session.project.join(path)));
    }
    let layout = jail.prepare(paths)?;
    let is_open = |file: &PathBuf| {
        let folder = file.parent().and_then(|folder| folder.canonicalize().ok());
        folder.is_some_and(|folder| layout.access(&folder) == Access::Write)
    };
    if let Some(file) = script.map(|script| script.cwd_file).filter(is_open) {
        // Where temp is opened entry by entry, the shell could not create it.
        let _ = File::create_new(file);
    }
    confine(paths, &config, &layout, command)
}

/// The places in a project where the hosts and holdpoint look for settings.
fn settings_in(paths: &Paths, project: &Path) -> Vec<PathBuf> {
    let files = paths.home.iter().flat_map(|home| host::setups(home)).flat_map(|setup| setup.project_files);
    let place = |file: &&str| {
        // `.github` holds much that is no agent's.
        let depth = if file.starts_with(".github/") { 2 } else { 1 };
        project.join(Path::new(file).iter().take(depth).collect::<PathBuf>())
    };
    files.chain([&PROJECT_FILE, &PROJECT_FOLDER]).map(place).collect()
}

fn confine(paths: &Paths, config: &Config, layout: &Layout, command: Command) -> Result<Command> {
    match Mechanism::find(layout) {
        Ok(mechanism) => mechanism.confine(layout, command),
        Err(why) if config.jail_unconfined => {
            eprintln!("holdpoint: running without a jail, because {why:#}");
            Ok(command)
        }
        Err(why) => bail!(
            "cannot start the jail, because {why:#}; install bubblewrap, or set `jail_unconfined = true` in {} to run \
             without one",
            paths.config.display()
        ),
    }
}
