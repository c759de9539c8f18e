//! `holdpoint machines`: the other computers and containers whose requests come to this inbox, or to the hub.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process;

use anyhow::{Context, Result, bail, ensure};
use console::style;
use jiff::Timestamp;
use serde_json::json;

use super::{hub, print};
use crate::client::{Client, launch};
use crate::inbox::machines::public_key;
use crate::inbox::store::{Machine, Store};
use crate::model::link::check_name;
use crate::state::config::Config;
use crate::state::inbox::Served;
use crate::state::join::{self, Code, MOUNT_POINT};
use crate::state::{Paths, agents, files, instance};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a machine, and print the code with which it can join
    Add(Add),
    /// Remove a machine: refuse its code from now on, and withdraw its requests
    Remove {
        /// As `holdpoint machines` lists it
        name: String,
    },
}

#[derive(clap::Args)]
struct Add {
    /// What its requests are marked with
    name: String,
    /// On a hub: the person whose machine it is
    #[arg(long, value_name = "PERSON")]
    owner: Option<String>,
    /// On a hub: grants made there do not follow its owner. Use it for containers and CI
    #[arg(long, requires = "owner")]
    keep_grants: bool,
    /// Where the machine reaches the inbox: a URL, or unix:PATH [default: `public_url`, or the inbox's own address]
    #[arg(long)]
    address: Option<String>,
    /// Allow plain HTTP beyond loopback, which the network can read
    #[arg(long)]
    allow_http: bool,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    match &args.action {
        None => list(paths, args.json),
        Some(Action::Add(args)) => add(paths, args),
        Some(Action::Remove { name }) => remove(paths, name),
    }
}

/// `None` where no machine can have been added.
fn store(paths: &Paths) -> Result<Option<Store>> {
    if Store::hub_exists(paths) {
        return Store::of_hub(paths).map(Some);
    }
    instance::database(paths).exists().then(|| Store::of_daemon(paths)).transpose()
}

fn list(paths: &Paths, json: bool) -> Result<()> {
    let machines = store(paths)?.map(|store| store.machines()).transpose()?.unwrap_or_default();
    if json {
        return print::json(&machines);
    }
    if machines.is_empty() {
        say!("No machine has been added. `holdpoint machines add NAME` prints a code for one.");
        return Ok(());
    }
    let rows = machines.into_iter().map(|listed| {
        let state = match listed.last_seen_at {
            _ if listed.connected => style("connected".to_owned()).green(),
            Some(seen) => style(format!("last seen {}", print::ago(seen))).yellow(),
            None => style("not connected".to_owned()).dim(),
        };
        let or_dash = |text: Option<String>| print::line(text.as_deref().unwrap_or("-"));
        [
            print::line(listed.machine.name),
            or_dash(listed.machine.owner),
            or_dash(listed.version),
            state.to_string(),
        ]
    });
    print::table(["NAME", "OWNER", "VERSION", "STATE"], rows);
    Ok(())
}

fn add(paths: &Paths, args: &Add) -> Result<()> {
    agents::ensure_person(paths, process::id())?;
    check_name(&args.name)?;
    let is_hub = Store::hub_exists(paths);
    let (store, url) = match (is_hub, &args.owner) {
        (true, None) => {
            bail!(
                "this is a hub, where each machine is someone's; say whose with --owner PERSON. If you only tried a \
                 hub here, move hub.db out of {}",
                paths.state.display()
            )
        }
        (false, Some(_)) => {
            bail!("only a hub has people; add one with `holdpoint people add`, or leave out --owner")
        }
        (true, Some(_)) => hub::open(paths)?,
        (false, None) => serve_machines(paths)?,
    };
    let (address, mount) = (args.address.clone().unwrap_or(url), !is_hub && args.address.is_none());
    let mut code = Code {
        address,
        token: String::new(),
        key: public_key(&store)?,
        mount,
        plain: args.allow_http,
        hub: is_hub,
        policy: !store.team_policy()?.is_empty(),
    };
    code.check_address()?;
    let (name, owner) = (args.name.clone(), args.owner.clone());
    code.token = store.add_machine(&Machine {
        name,
        owner,
        keeps_grants: args.keep_grants,
        created_at: Timestamp::now(),
    })?;
    refresh_daemon(paths, is_hub)?;

    let socket = join::socket_for_machines(paths);
    let folder = socket.parent().filter(|_| mount);
    if args.json {
        let (name, owner, address) = (&args.name, &args.owner, &code.address);
        return print::json(
            &json!({"name": name, "owner": owner, "code": code.to_string(), "address": address, "mount": folder}),
        );
    }
    say!("Added {}. It will connect to {}.", args.name, code.address);
    // `join` contacts the inbox, so the way there comes first.
    if let Some(folder) = folder {
        say!(
            "For a container, first mount {} at {MOUNT_POINT}, and it will use that instead.",
            folder.display()
        );
        if let Some(port) = code.address.strip_prefix("http://127.0.0.1:") {
            let forward = format!("{port}:{}", socket.display());
            say!("For an SSH host, first connect with: ssh -R {} HOST", shlex::try_quote(&forward)?);
        }
    }
    say!("\nRun this there, or set {} to the code. It is shown only once:\n", join::VARIABLE);
    say!("  holdpoint join {code}");
    Ok(())
}

/// Has the daemon listen for machines. Returns its store and its URL.
fn serve_machines(paths: &Paths) -> Result<(Store, String)> {
    let (config, socket) = (Config::load(paths)?, join::socket_for_machines(paths));
    if !join::has_machines(paths) || !Served::last(paths).is_some_and(|served| served.follows(&config)) {
        let folder = socket.parent().context("the socket has no folder")?;
        files::create_folder(folder)?;
        // A container may run as another user. On this machine, the state folder above keeps others out.
        fs::set_permissions(folder, Permissions::from_mode(0o755))?;
        launch::stop(paths)?;
    }
    launch::ensure(paths)?;
    Ok((Store::of_daemon(paths)?, Served::now(paths)?.url()))
}

fn remove(paths: &Paths, name: &str) -> Result<()> {
    agents::ensure_person(paths, process::id())?;
    let is_removed = store(paths)?.map_or(Ok(false), |store| store.remove_machine(name))?;
    ensure!(is_removed, "there is no machine {name:?}; `holdpoint machines` lists them");
    refresh_daemon(paths, Store::hub_exists(paths))?;
    say!("Removed {name}. Its code no longer works, and only its own terminal can answer its requests.");
    Ok(())
}

/// A hub hears of the change through its database.
fn refresh_daemon(paths: &Paths, is_hub: bool) -> Result<()> {
    Ok(Client::running(paths).filter(|_| !is_hub).map_or(Ok(()), |client| client.reload())?)
}
