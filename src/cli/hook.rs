//! `holdpoint hook`: parses the hook's flags. A bad flag becomes the fallback reply, never an exit code.

use std::env;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Parser;

use crate::hook::{self, Options};
use crate::host;
use crate::model::units;

/// Read a hook event as JSON on stdin, and print the reply for the agent. Exits 0, unless it wakes an idle session.
#[derive(Parser)]
#[command(name = "holdpoint hook", bin_name = "holdpoint hook")]
pub struct Args {
    /// The agent that calls, or `generic` for your own [default: claude, or the agent that the input shows to have borrowed its hook]
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    /// The event to assume, such as PreToolUse, if the input does not name one
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Let the agent ask in its terminal while the inbox asks too. Needs the PermissionRequest hook
    #[arg(long)]
    mirror: bool,
    /// Have the host watch a file, by which the FileChanged hook wakes an idle session
    #[arg(long)]
    wakes: bool,
    /// Reply within this time, whatever happens [default: the agent's own timeout for hooks]
    #[arg(long, value_name = "TIME", value_parser = units::parse_time)]
    deadline: Option<Duration>,
}

pub fn main() -> ExitCode {
    match Args::try_parse_from(env::args_os().skip(1)) {
        Err(help) if !help.use_stderr() => {
            let _ = help.print();
            ExitCode::SUCCESS
        }
        parsed => {
            run(parsed.map_err(|error| anyhow!("{}", error.to_string().lines().next().unwrap_or_default())))
        }
    }
}

pub fn run(args: Result<Args>) -> ExitCode {
    let options = args.and_then(|Args { host, event, mirror, wakes, deadline }| {
        let host = host.as_deref().map(host::named).transpose()?;
        Ok(Options { host, event, mirror, wakes, deadline, config: None })
    });
    match options {
        Ok(options) => hook::run(&options, Ok(())),
        Err(error) => {
            hook::run(&options_despite_bad_usage(), Err(error.context("bad usage of `holdpoint hook`")))
        }
    }
}

/// Picks the host and the event out of a command line that did not parse. They decide the fallback's format.
fn options_despite_bad_usage() -> Options {
    let line: Vec<String> = env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let value =
        |flag| line.iter().flat_map(|word| word.splitn(2, '=')).skip_while(|word| *word != flag).nth(1);
    let event = value("--event").filter(|event| event.starts_with(char::is_alphabetic)).map(str::to_owned);
    Options { host: value("--host").and_then(|name| host::named(name).ok()), event, ..Options::default() }
}
