//! The command line.
//!
//! `Verb` lists the commands, and each has a file here with its arguments and its `run`. A command parses,
//! calls into another module and prints; it decides nothing itself. Those about requests talk to the daemon
//! through `client`. The rest, such as `log`, `grants` and `undo`, work on the files directly.
//!
//! Doc comments on arguments are the text of `--help`. An error ends up in [`main`], which prints it and
//! exits 1. The exception is `hook`, which always exits 0 and turns an error into a reply.

#[macro_use]
mod print;

mod agents;
mod answer;
mod channel;
mod check;
mod daemon;
mod decide;
mod demo;
mod doctor;
mod grants;
mod hook;
mod hub;
mod inbox;
mod install;
mod jail;
mod join;
mod log;
mod machines;
mod pending;
mod policy;
mod replay;
mod show;
mod stop_asking;
mod timeline;
mod undo;
mod watch;

use std::env;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::model::text;
use crate::state::Paths;

/// A hook for coding agents. It lets routine work run, and holds a destructive call until you decide.
#[derive(Parser)]
#[command(name = "holdpoint", version)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Decide requests as they arrive, in this terminal
    Watch,
    /// List the requests that are waiting
    Pending(pending::Args),
    /// Show one request in full
    Show(show::Args),
    /// Let a call run, or accept a plan
    Approve(decide::Approve),
    /// Refuse a call, a plan or a question
    Deny(decide::Deny),
    /// Answer an agent's questions
    Answer(answer::Args),
    /// Hand a request back to the agent's terminal
    Release(decide::Release),
    /// Approve a request, and add a rule to your config so that such a call is not held again
    StopAsking(stop_asking::Args),
    /// List the agents, and what each is doing
    Agents(agents::List),
    /// Send an agent a message, which wakes it if it is idle
    Tell(agents::Tell),
    /// End an agent's turn before its next call runs
    Stop(agents::Stop),
    /// Open the web inbox
    Inbox(inbox::Args),
    /// List, add and revoke remembered approvals
    Grants(grants::Args),
    /// Get requests on your phone or desktop, or at a webhook
    Channel(channel::Args),
    /// List, add or remove the other machines whose requests come to this inbox
    Machines(machines::Args),
    /// Send this machine's requests to another inbox too
    Join(join::Args),
    /// Stop sending this machine's requests to the inbox that it has joined
    Leave,
    /// Serve an inbox for a team
    Hub(hub::Serve),
    /// List, add or remove the people who use a hub
    People(hub::People),
    /// Show the team's policy, or on a hub, set or remove it
    Policy(policy::Args),
    /// Show the audit log: which calls were held, allowed or denied, and by whom
    Log(log::Args),
    /// List what changed in a project's files, and during which call
    Timeline(timeline::Args),
    /// Show what changed during one entry of the timeline
    Diff(timeline::Diff),
    /// Undo the file changes of a call, a turn or a session
    Undo(undo::Args),
    /// Explain what holdpoint would do with a command, and why, without running it
    Check(check::Args),
    /// Report what the current rules would have held in past Claude Code sessions
    Replay(replay::Args),
    /// Try holdpoint on three sample requests and an accident, with no agent and no change to settings
    Demo(demo::Args),
    /// Run a command that can reach only the project, temporary folders and toolchains
    Jail(jail::Args),
    /// Register the hook in the agent's settings
    Install(install::Args),
    /// Remove the hook from the agent's settings
    Uninstall(install::Uninstall),
    /// Check that everything works
    Doctor {
        /// For install.sh: a step that the user has yet to take is a note, not a failure
        #[arg(long, hide = true)]
        just_installed: bool,
    },
    /// The command that agents run: read a hook event as JSON on stdin, and print the reply
    Hook(hook::Args),
    /// Run, inspect or stop the daemon, which otherwise starts by itself
    #[command(subcommand)]
    Daemon(daemon::Action),
    /// Print a shell completion script
    Completions {
        /// The shell that is to load it
        shell: clap_complete::Shell,
    },
}

/// Runs the command line, and returns its exit code.
pub fn main() -> ExitCode {
    // The hook has its own parser: building the full one would slow every call, and clap's exit code 2
    // for a bad flag would make the host block the call.
    if env::args_os().nth(1).is_some_and(|verb| verb == "hook") {
        return hook::main();
    }
    let Cli { verb } = Cli::parse();
    match run(verb) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("holdpoint: {}", text::visible(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

fn run(verb: Verb) -> Result<()> {
    let paths = &Paths::from_env()?;
    match verb {
        Verb::Watch => watch::run(paths),
        Verb::Pending(args) => pending::run(paths, &args),
        Verb::Show(args) => show::run(paths, &args),
        Verb::Approve(args) => decide::approve(paths, args),
        Verb::Deny(args) => decide::deny(paths, args),
        Verb::Answer(args) => answer::run(paths, args),
        Verb::StopAsking(args) => stop_asking::run(paths, &args),
        Verb::Release(args) => decide::release(paths, &args),
        Verb::Agents(args) => agents::list(paths, &args),
        Verb::Tell(args) => agents::tell(paths, &args),
        Verb::Stop(args) => agents::stop(paths, &args),
        Verb::Inbox(args) => inbox::run(paths, &args),
        Verb::Grants(args) => grants::run(paths, args),
        Verb::Channel(args) => channel::run(paths, args),
        Verb::Machines(args) => machines::run(paths, &args),
        Verb::Join(args) => join::join(paths, &args),
        Verb::Leave => join::leave(paths),
        Verb::Hub(args) => hub::serve(paths, &args),
        Verb::People(args) => hub::people(paths, &args),
        Verb::Policy(args) => policy::run(paths, &args),
        Verb::Log(args) => log::run(paths, args),
        Verb::Timeline(args) => timeline::list(paths, &args),
        Verb::Diff(args) => timeline::diff(paths, &args),
        Verb::Undo(args) => undo::run(paths, &args),
        Verb::Check(args) => check::run(paths, &args),
        Verb::Replay(args) => replay::run(paths, args),
        Verb::Demo(args) => demo::run(paths, &args),
        Verb::Jail(args) => jail::run(paths, &args),
        Verb::Install(args) => install::install(paths, &args),
        Verb::Uninstall(args) => install::uninstall(paths, &args),
        Verb::Doctor { just_installed } => doctor::run(paths, just_installed),
        Verb::Hook(args) => {
            hook::run(Ok(args));
            Ok(())
        }
        Verb::Daemon(action) => daemon::run(paths, &action),
        Verb::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "holdpoint", &mut script);
            say!("{}", String::from_utf8_lossy(&script).trim_end());
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_described(command: &clap::Command) {
        assert!(command.get_about().is_some() || command.is_hide_set(), "{command}");
        for argument in command.get_arguments().filter(|argument| !argument.is_hide_set()) {
            assert!(argument.get_help().is_some(), "{command} {}", argument.get_id());
            let values = argument.get_possible_values();
            let described = values.iter().filter(|value| value.get_help().is_some()).count();
            assert!([0, values.len()].contains(&described), "the values of {command} {}", argument.get_id());
        }
        command.get_subcommands().for_each(assert_described);
    }

    #[test]
    fn every_verb_and_argument_has_help() {
        assert_described(&Cli::command());
    }
}
