//! `holdpoint inbox`: makes sure that the daemon serves the web inbox, and signs a browser in.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::process::{self, Command, Stdio};
use std::time::Duration;

use anyhow::Result;

use crate::client::launch;
use crate::platform::{OS, Os, variable, wait_until};
use crate::state::config::Config;
use crate::state::inbox::{self, Served};
use crate::state::{Paths, agents};

/// An opener that fails does so at once. One that is still running by now is the browser itself.
const OPENER_FAILS_WITHIN: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    /// Print the sign-in URL instead of opening it. Whoever has it can decide requests
    #[arg(long)]
    print: bool,
    /// Sign every browser and script out, by replacing the token. The address stays the same
    #[arg(long, conflicts_with = "print")]
    sign_out: bool,
}

pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    if args.sign_out {
        return sign_out(paths);
    }
    if !args.print {
        return open(paths);
    }
    serve(paths)?;
    say!("{}", inbox::sign_in_url(paths)?);
    Ok(())
}

/// Starts the daemon and opens the inbox in a browser, or prints its URL where there is none.
pub fn open(paths: &Paths) -> Result<()> {
    serve(paths)?;
    match opener() {
        Some(opener) if opens(&opener, &inbox::ticket_url(paths)?) => {
            say!("Opened the inbox in your browser. `holdpoint inbox --print` gives the URL for another.");
        }
        _ => say!("Open this in a browser, and keep it to yourself:\n{}", inbox::sign_in_url(paths)?),
    }
    Ok(())
}

fn sign_out(paths: &Paths) -> Result<()> {
    agents::ensure_person(paths, process::id())?;
    Served::replace_token(paths)?;
    // The restart also ends the event streams that were opened with the old token.
    if launch::stop(paths)?.is_some() {
        launch::ensure(paths)?;
    }
    say!("Signed every browser out. Run `holdpoint inbox` to sign in again.");
    Ok(())
}

fn serve(paths: &Paths) -> Result<()> {
    agents::ensure_person(paths, process::id())?;
    let config = Config::load(paths)?;
    // The daemon takes its address and token when it starts, and a restart loses no request.
    if !Served::last(paths).is_some_and(|inbox| inbox.follows(&config)) {
        launch::stop(paths)?;
    }
    launch::ensure(paths).map(drop)
}

fn opener() -> Option<OsString> {
    let desktop = match OS {
        Os::Mac => variable("SSH_CONNECTION").is_none().then_some("open"),
        Os::Linux => variable("DISPLAY").or(variable("WAYLAND_DISPLAY")).map(|_| "xdg-open"),
    };
    variable("BROWSER").or(desktop.map(OsString::from))
}

fn opens(opener: &OsStr, url: &str) -> bool {
    let mut command = Command::new(opener);
    // In a group of its own, so that Ctrl-C in this terminal does not close the browser.
    command.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    let Ok(mut child) = command.spawn() else { return false };
    let mut status = None;
    wait_until(OPENER_FAILS_WITHIN, || {
        status = child.try_wait().ok().flatten();
        status.is_some()
    });
    status.is_none_or(|status| status.success())
}
