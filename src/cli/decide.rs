//! `holdpoint approve`, `deny` and `release`.

use std::time::Duration;

use anyhow::{Result, ensure};
use console::style;

use super::{pending, print};
use crate::client::Client;
use crate::model::{Decision, DecisionForm, Delivery, Kind, Request, Scope, Status, Verb, text, units};
use crate::state::Paths;

#[derive(clap::Args)]
pub struct Which {
    /// The request's id, or its start
    #[arg(required_unless_present = "all", conflicts_with_all = ["all", "session", "yes"])]
    id: Option<String>,
    /// Every pending approval, listed and confirmed first. Questions and plans are left alone
    #[arg(long)]
    all: bool,
    /// With --all: only those of this session, by its id or the start of it
    #[arg(long, requires = "all")]
    session: Option<String>,
    /// With --all: do not ask to confirm
    #[arg(long, requires = "all")]
    yes: bool,
}

#[derive(clap::Args)]
pub struct Approve {
    #[command(flatten)]
    which: Which,
    /// Remember the approval this widely [default: once, or project with --for]
    #[arg(long, value_enum)]
    scope: Option<Scope>,
    /// Remember the approval for this long, such as 1h
    #[arg(long = "for", value_name = "TIME", value_parser = units::parse_time)]
    lasts: Option<Duration>,
    /// Run this instead of the agent's command
    #[arg(long, value_name = "TEXT", conflicts_with = "all", allow_hyphen_values = true)]
    command: Option<String>,
    /// Tell the agent something
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Approve only if the request has this digest
    #[arg(long, conflicts_with = "all")]
    digest: Option<String>,
}

#[derive(clap::Args)]
pub struct Deny {
    #[command(flatten)]
    which: Which,
    /// Tell the agent why
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

#[derive(clap::Args)]
pub struct Release {
    /// The request's id, or its start
    id: String,
}

pub fn approve(paths: &Paths, Approve { which, scope, lasts, command, note, digest }: Approve) -> Result<()> {
    let lasts = lasts.map(|time| time.as_secs().into());
    run(
        paths,
        &which,
        &DecisionForm { scope, lasts, command, note, digest, ..DecisionForm::new(Verb::Approve) },
    )
}

pub fn deny(paths: &Paths, Deny { which, reason }: Deny) -> Result<()> {
    run(paths, &which, &DecisionForm { reason, ..DecisionForm::new(Verb::Deny) })
}

pub fn release(paths: &Paths, args: &Release) -> Result<()> {
    one(paths, &args.id, &DecisionForm::new(Verb::Release))
}

fn run(paths: &Paths, which: &Which, form: &DecisionForm) -> Result<()> {
    match &which.id {
        Some(id) => one(paths, id, form),
        None => all(paths, which, form),
    }
}

fn one(paths: &Paths, id: &str, form: &DecisionForm) -> Result<()> {
    let client = Client::for_request(paths, id)?;
    send(&client, &client.request(id)?, form)
}

fn all(paths: &Paths, which: &Which, form: &DecisionForm) -> Result<()> {
    let client = Client::if_pending(paths)?;
    let mut requests = client.as_ref().map(Client::pending).transpose()?.unwrap_or_default();
    let session = which.session.as_deref().unwrap_or_default();
    requests.retain(|request| request.kind == Kind::Approval && request.session.starts_with(session));
    let Some(client) = client.filter(|_| !requests.is_empty()) else {
        say!("No approval is waiting.");
        return Ok(());
    };
    pending::list(&requests);
    if !which.yes {
        ensure!(print::is_interactive(), "nothing was decided; add --yes to confirm without a terminal");
        let prompt = format!("{:?} {}?", form.decision, text::count(requests.len(), "request"));
        ensure!(
            dialoguer::Confirm::new().with_prompt(prompt).default(false).interact()?,
            "nothing was decided"
        );
    }
    let mut failed = 0;
    for request in &requests {
        // The grant of an earlier approval may have settled this one.
        let is_settled = || client.request(&request.id).is_ok_and(|now| now.status == Status::Approved);
        match send(&client, request, form) {
            Ok(()) => {}
            Err(_) if form.decision == Verb::Approve && is_settled() => {
                say!("Approved {} already.", print::line(&request.id))
            }
            Err(error) => {
                eprintln!("holdpoint: {}: {}", print::line(&request.id), print::line(error));
                failed += 1;
            }
        }
    }
    ensure!(failed == 0, "{failed} of {} could not be decided", requests.len());
    Ok(())
}

/// Decides `seen`, and says what that did.
pub fn send(client: &Client, seen: &Request, form: &DecisionForm) -> Result<()> {
    let digest = form.digest.clone().or_else(|| Some(seen.digest.clone()));
    let request = client.decide(&seen.id, &DecisionForm { digest, ..form.clone() })?;
    let (id, title) = (print::line(&request.id), print::line(&request.title));
    if !seen.is_pending() {
        say!("Request {id} was already {}. Nothing has changed.", request.standing());
        return Ok(());
    }
    let done = match request.status {
        Status::Denied => style("Denied").red(),
        Status::Released => style("Handed back to the terminal").yellow(),
        Status::Answered => style("Answered").green(),
        _ => style("Approved").green(),
    };
    say!("{} {id}: {title}", done.bold());
    if let (Some(Decision::Approve { scope, lasts, .. }), Some(covers)) = (&request.decision, &request.covers)
        && *scope != Scope::Once
    {
        let lasts = lasts.map(|seconds| format!(", for {}", units::show_time(Duration::from_secs(seconds))));
        say!("Granted {}{}: {}", scope.reach(), lasts.unwrap_or_default(), print::line(covers));
    }
    if request.delivery == Some(Delivery::Sent) {
        say!("{}", style("Sent to the agent. If its terminal was answered first, that answer stands.").dim());
    } else if request.deferred {
        say!(
            "{}",
            style(format!(
                "The agent collects this when session {} is resumed.",
                print::line(&request.session)
            ))
            .dim()
        );
    }
    Ok(())
}
