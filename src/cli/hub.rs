//! `holdpoint hub` and `holdpoint people`.

use std::net::SocketAddr;
use std::process;

use anyhow::{Result, ensure};
use serde_json::json;

use super::print;
use crate::hub::{self, DEFAULT_ADDRESS};
use crate::inbox::store::Store;
use crate::model::link::check_name;
use crate::state::{Paths, agents};

#[derive(clap::Args)]
pub struct Serve {
    /// The IP address and port to serve plain HTTP on, behind your TLS proxy
    #[arg(long, value_name = "ADDRESS", default_value = DEFAULT_ADDRESS)]
    listen: SocketAddr,
}

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct People {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a person, and print the link with which they sign in
    Add {
        /// The name by which rules and machines refer to them
        name: String,
        /// Replace the link of someone who has one, which signs them out everywhere
        #[arg(long)]
        renew: bool,
        /// Print JSON instead of text, with the token for the API
        #[arg(long)]
        json: bool,
    },
    /// Remove a person and their machines, and sign them out
    Remove {
        /// As `holdpoint people` lists it
        name: String,
    },
}

pub fn serve(paths: &Paths, args: &Serve) -> Result<()> {
    hub::run(paths, args.listen)
}

pub fn people(paths: &Paths, args: &People) -> Result<()> {
    match &args.action {
        None => list(paths, args.json),
        Some(Action::Add { name, renew, json }) => add(paths, name, *renew, *json),
        Some(Action::Remove { name }) => remove(paths, name),
    }
}

/// The hub's store, and the URL for a link or a code.
pub fn open(paths: &Paths) -> Result<(Store, String)> {
    let store = Store::of_hub(paths)?;
    let url = hub::url(paths, &store)?.unwrap_or_else(|| {
        eprintln!("holdpoint: no hub has run yet and `public_url` is not set, so this assumes http://{DEFAULT_ADDRESS}");
        format!("http://{DEFAULT_ADDRESS}")
    });
    Ok((store, url))
}

/// Where a person's channels are kept.
pub fn paths_of(paths: &Paths, person: &str) -> Result<Paths> {
    agents::ensure_person(paths, process::id())?;
    let is_known =
        Store::hub_exists(paths) && Store::of_hub(paths)?.people()?.iter().any(|known| known.name == person);
    ensure!(is_known, "there is no person {person:?}; `holdpoint people` lists them");
    Ok(paths.of_person(person))
}

fn list(paths: &Paths, json: bool) -> Result<()> {
    let people = if Store::hub_exists(paths) { Store::of_hub(paths)?.people()? } else { Vec::new() };
    if json {
        return print::json(&people);
    }
    if people.is_empty() {
        say!("Nobody has been added. On a hub, `holdpoint people add NAME` prints a link to sign in with.");
        return Ok(());
    }
    let rows = people
        .iter()
        .map(|person| [print::line(&person.name), print::ago(person.created_at), person.machines.join(", ")]);
    print::table(["NAME", "ADDED", "MACHINES"], rows);
    Ok(())
}

fn add(paths: &Paths, name: &str, renew: bool, json: bool) -> Result<()> {
    agents::ensure_person(paths, process::id())?;
    check_name(name)?;
    let (store, url) = open(paths)?;
    let token = store.add_person(name, renew)?;
    let url = format!("{url}/sign-in?token={token}");
    if json {
        return print::json(&json!({"name": name, "url": url, "token": token}));
    }
    say!("Send {name} this link. Whoever has it can act as them, and it is shown only once:\n\n  {url}\n");
    say!("Next: holdpoint machines add NAME --owner {name}");
    Ok(())
}

fn remove(paths: &Paths, name: &str) -> Result<()> {
    agents::ensure_person(paths, process::id())?;
    let is_removed = Store::hub_exists(paths) && Store::of_hub(paths)?.remove_person(name)?;
    ensure!(is_removed, "there is no person {name:?}; `holdpoint people` lists them");
    // Otherwise their phone would get the requests of the next person of that name.
    let _ = std::fs::remove_dir_all(paths.of_person(name).state);
    say!("Removed {name} and their machines. Their link and their machines' codes no longer work.");
    Ok(())
}
