//! `holdpoint approve`, `deny` and `release`.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::{pending, print, show};
use crate::client::Client;
use crate::model::{Decision, DecisionForm, Kind, Request, Scope, Status, Verb, text, units};
use crate::state::Paths;

#[derive(clap::Args)]
pub struct Which {
    /// The request's id, or its first characters
    #[arg(required_unless_present = "all", conflicts_with_all = ["all", "session", "yes"])]
    id: Option<String>,
    /// Every pending approval, listed and confirmed first. Questions and plans are left alone
    #[arg(long)]
    all: bool,
    /// With --all: only those of this session, by its id or its first characters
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
    /// Do not ask again about this within the given scope [default: once, or project with --for]
    #[arg(long, value_enum)]
    scope: Option<Scope>,
    /// Remember the approval for this long, such as 1h
    #[arg(long = "for", value_name = "TIME", value_parser = units::parse_time)]
    lasts: Option<Duration>,
    /// Run this instead of the agent's command
    #[arg(long, value_name = "TEXT", conflicts_with = "all", allow_hyphen_values = true)]
    command: Option<String>,
    /// For a plan: the agent's permission mode from now on [default: what its terminal would choose]
    #[arg(long, conflicts_with = "all")]
    mode: Option<String>,
    /// A note to pass on to the agent
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Approve only if the request still has this `digest`, from `show --json`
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
    /// The request's id, or its first characters
    id: String,
    /// A note for the agent, passed on once the call has been decided in its terminal
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
}

pub fn approve(paths: &Paths, args: Approve) -> Result<()> {
    let Approve { which, scope, lasts, command, mode, note, digest } = args;
    let lasts = lasts.map(|time| time.as_secs().into());
    run(
        paths,
        &which,
        &DecisionForm { scope, lasts, command, mode, note, digest, ..DecisionForm::new(Verb::Approve) },
    )
}

pub fn deny(paths: &Paths, Deny { which, reason }: Deny) -> Result<()> {
    run(paths, &which, &DecisionForm { reason, ..DecisionForm::new(Verb::Deny) })
}

pub fn release(paths: &Paths, args: &Release) -> Result<()> {
    one(paths, &args.id, &DecisionForm { note: args.note.clone(), ..DecisionForm::new(Verb::Release) })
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
    requests
        .retain(|request| request.asked.kind == Kind::Approval && request.asked.session.starts_with(session));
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
        let is_settled =
            || client.request(&request.id).is_ok_and(|now| now.state.status() == Status::Approved);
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

/// Sends the decision on the request as the person saw it, and prints the result.
pub fn send(client: &Client, seen: &Request, form: &DecisionForm) -> Result<()> {
    let digest = form.digest.clone().or_else(|| Some(seen.asked.digest.clone()));
    let request = client.decide(&seen.id, &DecisionForm { digest, ..form.clone() })?;
    match seen.view().outcome {
        Some(earlier) => {
            let (id, earlier) = (print::line(&seen.id), earlier.headline.to_lowercase());
            say!("Request {id} was already {earlier}. Nothing has changed.");
        }
        None => report(&request),
    }
    Ok(())
}

/// Says how a request has just ended.
pub fn report(request: &Request) {
    let Some(outcome) = request.view().outcome else { return };
    let (id, word) = (print::line(&request.id), show::colour(outcome.tone).bold().apply_to(outcome.word));
    say!("{word} {id}: {}", outcome.subject);
    outcome.details.iter().for_each(|detail| say!("{detail}"));
    // The inboxes correct themselves if the edit is stopped, but this command has ended by then.
    let decision = request.state.decided().map(|decided| &decided.decision);
    if let Some(Decision::Approve { command: Some(_), .. }) = decision {
        say!("The edit is checked before it runs. `holdpoint show {id}` says if it was stopped.");
    }
}
