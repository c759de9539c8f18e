//! `holdpoint join` and `leave`: sends this machine's requests to another inbox too, or stops that.

use std::{io, process};

use anyhow::{Context, Result, ensure};

use super::print;
use crate::client::link::LinkClient;
use crate::client::{Client, launch};
use crate::daemon::ID_SETTING;
use crate::inbox::store::Store;
use crate::platform::variable;
use crate::state::grants::following;
use crate::state::join::{self, Code};
use crate::state::{Paths, agents, remotes, team_policy};

#[derive(clap::Args)]
pub struct Args {
    /// What `holdpoint machines add` printed. With `-` it is read from stdin
    code: String,
    /// Reach the inbox here instead: a URL, or unix:PATH
    #[arg(long)]
    address: Option<String>,
    /// Allow plain HTTP beyond loopback, which the network can read
    #[arg(long)]
    allow_http: bool,
}

pub fn join(paths: &Paths, args: &Args) -> Result<()> {
    agents::ensure_person(paths, process::id())?;
    let typed = if args.code == "-" { io::read_to_string(io::stdin())? } else { args.code.clone() };
    let mut code: Code = typed.parse()?;
    if let Some(address) = &args.address {
        code = Code { address: address.clone(), mount: false, plain: false, ..code };
    }
    code.plain |= args.allow_http;
    code.check_address()?;
    let welcome = LinkClient::new(code.clone(), "")?.hello().context("this machine has not joined")?;
    disconnect(paths, Some(&code))?;
    team_policy::forget(paths)?;
    if code.hub {
        team_policy::save(paths, &code.key, &welcome.policy)?;
    }
    join::save(paths, &code)?;
    restart(paths)?;

    let owner =
        welcome.owner.map(|owner| format!(", a machine of {}", print::line(owner))).unwrap_or_default();
    say!("Joined the inbox at {} as {}{owner}.", print::line(code.place()), print::line(welcome.machine));
    say!(
        "This machine's requests, agents and lost work now show there too, with the values in env files masked."
    );
    if code.hub {
        say!("Project grants from your other machines apply here too. `holdpoint grants` lists them.");
    }
    if !welcome.policy.is_empty() {
        say!("The team's policy is now in force here. `holdpoint policy` shows it.");
    }
    Ok(())
}

pub fn leave(paths: &Paths) -> Result<()> {
    agents::ensure_person(paths, process::id())?;
    let is_behind = following::outgoing(paths).is_ok_and(|changes| !changes.is_empty())
        && !Client::exchange_grants(paths);
    let was_running = disconnect(paths, None)?;
    let has_left = join::forget(paths)?;
    ensure!(
        variable(join::VARIABLE).is_none(),
        "{} is set, so this machine joins again; unset it",
        join::VARIABLE
    );
    team_policy::forget(paths)?;
    if was_running {
        restart(paths)?;
    }
    if remotes::load(paths)?.token.is_some() {
        following::detach(paths)?;
        remotes::update(paths, |remotes| (remotes.token, remotes.takes_grants) = (None, false))?;
    }
    if is_behind && has_left {
        say!("The hub has not heard of the latest grants and revocations here. Look at its Grants page.");
    }
    say!(
        "{}",
        if has_left {
            "Left the inbox. Requests now stay on this machine."
        } else {
            "This machine has joined no inbox."
        }
    );
    Ok(())
}

/// Stops the daemon, and tells the inbox so far, unless `next` is for the same. Says whether a daemon was running.
fn disconnect(paths: &Paths, next: Option<&Code>) -> Result<bool> {
    let was_running = launch::stop(paths)?.is_some();
    let is_other = |code: &Code| next.is_none_or(|next| next.token != code.token);
    if let Some(code) = join::code(paths).unwrap_or_default().filter(is_other) {
        // An inbox that cannot be told notices when the lease runs out.
        let _ = LinkClient::new(code, &Store::of_daemon(paths)?.random_setting(ID_SETTING)?)?.leave();
    }
    Ok(was_running)
}

/// A waiting hook may have started a daemon meanwhile, which knows only the old code.
fn restart(paths: &Paths) -> Result<()> {
    launch::stop(paths)?;
    launch::ensure(paths).map(drop)
}
