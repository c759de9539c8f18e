//! `holdpoint grants`: lists, adds and revokes remembered approvals.

use std::path::PathBuf;
use std::process;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use console::style;
use jiff::Timestamp;

use super::print;
use crate::client::Client;
use crate::model::{Grant, GrantContext, Scope, Subject, text, units};
use crate::state::{Paths, agents, grants, join, project, remotes};

const CHANGED_REMOTE: &str = "This project's `origin` has changed, so no grant follows you to or from it. \
    If the change was yours, run `holdpoint grants follow`.";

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
    /// Let a program run, or a folder be read, without asking
    Add(Add),
    /// Remove a grant. This applies from the next call on
    Revoke {
        /// The grant's id, or its first characters
        id: String,
    },
    /// On a machine that has joined a hub: accept this project's `origin`, and get your grants for it
    Follow,
}

#[derive(clap::Args)]
struct Add {
    /// A program, alone or with one subcommand: "cargo", "cargo test"
    #[arg(long, value_name = "NAME", required_unless_present = "folder", conflicts_with = "folder")]
    program: Option<String>,
    /// A folder whose files may be read
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Where it applies: in this project and its worktrees, or in every project
    #[arg(long, default_value = "project", value_parser = PossibleValuesParser::new(["project", "always"])
        .map(|name| if name == "always" { Scope::Always } else { Scope::Project }))]
    scope: Scope,
    /// Let it expire after this long, such as 1h
    #[arg(long = "for", value_name = "TIME", value_parser = units::parse_time)]
    lasts: Option<Duration>,
}

pub fn run(paths: &Paths, args: Args) -> Result<()> {
    match args.action {
        None if args.json => print::json(&grants::load(paths)?)?,
        None => {
            list(&grants::load(paths)?);
            if project::here(paths)
                .is_ok_and(|here| remotes::has_changed(paths, &project::grant_context(here)))
            {
                say!("{CHANGED_REMOTE}");
            }
        }
        Some(Action::Follow) => follow(paths)?,
        Some(Action::Add(grant)) => add(paths, grant)?,
        Some(Action::Revoke { id }) => {
            agents::ensure_person(paths, process::id())?;
            let grant =
                grants::revoke(paths, &id)?.map_err(|why| anyhow!("{why}; `holdpoint grants` lists them"))?;
            say!("Revoked {}: {}", print::line(grant.id), print::line(grant.subject));
            if grant.remote.is_some() {
                tell_hub(paths);
            }
        }
    }
    Ok(())
}

fn tell_hub(paths: &Paths) {
    if !Client::exchange_grants(paths) {
        say!("The hub has not confirmed this yet. Your other machines hear of it once it can be reached.");
    }
}

fn follow(paths: &Paths) -> Result<()> {
    agents::ensure_person(paths, process::id())?;
    ensure!(join::has_hub(paths), "grants follow you only through a hub, and this machine has joined none");
    let place = project::grant_context(project::here(paths)?);
    let remote = remotes::current(&place)
        .context("this project has no `origin` remote on a server, so its grants stay on this machine")?;
    remotes::pin(paths, &place, &remote)?;
    say!("This project counts as a clone of {}.", print::line(remote.name()));
    if Client::exchange_grants(paths) {
        let grants = grants::load(paths)?.into_iter().filter(|grant| grant.remote == Some(remote.hash()));
        say!("The hub has {} of yours for it.", text::count(grants.count(), "grant"));
    } else {
        say!("Your grants for it come once the hub can be reached.");
    }
    Ok(())
}

fn list(grants: &[Grant]) {
    if grants.is_empty() {
        return say!(
            "There are no grants. To remember an approval as one, run `holdpoint approve ID --scope session`."
        );
    }
    let row = |grant: &Grant| {
        let place = grant.label.as_ref().map(print::line).or(grant.session.as_deref().map(text::session));
        let left = grant.expires_at.map(|end| units::show_time(units::between(Timestamp::now(), end)));
        let id = style(print::line(&grant.id)).bold().to_string();
        [
            id,
            grant.scope.to_string(),
            place.unwrap_or("-".into()),
            left.unwrap_or("-".into()),
            print::line(&grant.subject),
        ]
    };
    if grants.iter().all(|grant| grant.remote.is_none()) {
        return print::table(["ID", "SCOPE", "IN", "LEFT", "COVERS"], grants.iter().map(row));
    }
    let with_source = |grant: &Grant| {
        let follows = match (&grant.remote, &grant.machine) {
            (None, _) => "no".to_owned(),
            (_, Some(machine)) => format!("from {}", print::line(machine)),
            _ if grant.unsent => "not sent yet".to_owned(),
            _ => "from here".to_owned(),
        };
        let [id, scope, place, left, covers] = row(grant);
        [id, scope, place, left, follows, covers]
    };
    print::table(["ID", "SCOPE", "IN", "LEFT", "FOLLOWS", "COVERS"], grants.iter().map(with_source));
}

fn add(paths: &Paths, args: Add) -> Result<()> {
    agents::ensure_person(paths, process::id())?;
    args.lasts.map_or(Ok(()), Grant::check_lasts)?;
    let subject = match args.folder {
        Some(folder) => Subject::Folder {
            folder: folder.canonicalize().with_context(|| format!("cannot find {}", folder.display()))?,
        },
        None => {
            let words: Vec<&str> =
                args.program.iter().flat_map(|program| program.split_whitespace()).collect();
            let is_name = matches!(words.as_slice(), [name] | [name, _] if !name.contains(['/', '*']));
            ensure!(
                is_name,
                "give a program's name without a path, alone or with one subcommand, like \"cargo test\""
            );
            Subject::Program { program: words.join(" ") }
        }
    };
    let here = project::here(paths)?;
    if join::has_hub(paths) && !remotes::pin_if_new(paths, &here.root)? {
        Client::exchange_grants(paths);
    }
    let place = project::grant_context(here);
    let (place, subjects) = (remotes::with_remote(paths, &place), [subject]);
    let place = GrantContext { follows: remotes::would_follow(paths, &place, None, &subjects), ..place };
    for grant in grants::add(paths, &subjects, args.scope, &place, args.lasts, None)? {
        say!("Granted {} {}: {}", grant.id, print::line(grant.reach()), print::line(grant.subject));
        if grant.remote.is_some() {
            tell_hub(paths);
        }
    }
    if remotes::has_changed(paths, &place) {
        say!("{CHANGED_REMOTE}");
    }
    for request in
        Client::if_pending(paths)?.map(|client| client.apply_grants()).transpose()?.unwrap_or_default()
    {
        say!("That approves {}: {}", print::line(request.id), print::line(request.asked.title));
    }
    Ok(())
}
