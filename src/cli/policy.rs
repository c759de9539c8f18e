//! `holdpoint policy`: shows the team's policy, and on a hub, sets or removes it.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process;

use anyhow::{Context, Result, bail, ensure};

use crate::client;
use crate::inbox::store::Store;
use crate::model::text;
use crate::state::{Paths, agents, files, team_policy};

/// In bytes. Each of a team's machines reads it for every call.
const LARGEST: usize = 256 << 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Check a policy, and put it in force on every machine that has joined this hub
    Set {
        /// In TOML. With `-` it is read from stdin
        file: PathBuf,
    },
    /// Lift the policy on every machine
    Remove,
}

pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    match &args.action {
        None => show(paths),
        Some(Action::Set { file }) => set(paths, file),
        Some(Action::Remove) => remove(paths),
    }
}

/// On a hub it prints only the policy, so that it can be saved, edited and set again.
fn show(paths: &Paths) -> Result<()> {
    let texts = if Store::hub_exists(paths) {
        vec![Store::of_hub(paths)?.team_policy()?]
    } else {
        let policies = client::team_policy::current(paths)?;
        policies.iter().map(|policy| format!("# From {}\n{}", policy.source, policy.text)).collect()
    };
    if texts.iter().all(String::is_empty) {
        eprintln!("There is no team policy. On a hub, `holdpoint policy set FILE` sets one.");
    }
    texts.iter().flat_map(|policy| policy.lines()).for_each(|line| say!("{}", text::visible(line)));
    Ok(())
}

fn open(paths: &Paths) -> Result<Store> {
    agents::ensure_person(paths, process::id())?;
    ensure!(
        Store::hub_exists(paths),
        "only a hub keeps a policy; run this where `holdpoint hub` runs, with the same environment"
    );
    Store::of_hub(paths)
}

fn set(paths: &Paths, file: &Path) -> Result<()> {
    let store = open(paths)?;
    let (source, written) = if file == Path::new("-") {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        ("stdin".to_owned(), files::decode(bytes).context("cannot read stdin")?)
    } else {
        let source = file.display().to_string();
        let written = files::read_text(file)?.with_context(|| format!("there is no file {source}"))?;
        (source, written)
    };
    ensure!(written.len() <= LARGEST, "{source} is over the limit of {} KB", LARGEST >> 10);
    let policy = team_policy::parse(&source, written)?;
    ensure!(
        policy.mode.is_some() || policy.rules.iter().any(|rule| rule.action.stops()),
        "{source} holds and denies nothing; to have no policy, run `holdpoint policy remove`"
    );
    let people = store.people()?;
    let mut named = policy.rules.iter().flat_map(|rule| rule.approvers());
    if let Some(name) = named.find(|name| people.iter().all(|person| person.name != **name)) {
        bail!(
            "{source} names the approver {name:?}, who is not on this hub; `holdpoint people` lists who is"
        );
    }
    store.set_team_policy(Some(&policy.text))?;
    say!(
        "Set the team's policy: {}. Connected machines get it now, and the others when they connect.",
        policy.summary()
    );
    Ok(())
}

fn remove(paths: &Paths) -> Result<()> {
    let store = open(paths)?;
    ensure!(!store.team_policy()?.is_empty(), "this hub has no policy");
    store.set_team_policy(None)?;
    say!("Removed the team's policy.");
    Ok(())
}
