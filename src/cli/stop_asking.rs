//! `holdpoint stop-asking`: shows the rule that a request suggests, and has the daemon add it to the config.

use anyhow::{Context, Result, ensure};

use super::{decide, print};
use crate::client::Client;
use crate::state::Paths;

#[derive(clap::Args)]
pub struct Args {
    /// The request's id, or its first characters
    id: String,
    /// Do not ask to confirm
    #[arg(long)]
    yes: bool,
}

pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    let client = Client::for_request(paths, &args.id)?;
    let seen = client.request(&args.id)?;
    let config = print::line(paths.config.display());
    let rule = seen.asked.rule.as_ref().with_context(|| {
        let grant = if seen.asked.scopes.len() > 1 { "Approve it with a wider --scope, or edit" } else { "Edit" };
        format!(
            "there is no rule narrow enough to allow only this call (it was held by: {}). {grant} the rules in {config}",
            print::line(&seen.asked.reason)
        )
    })?;
    say!("This goes at the end of {config}, and applies in every project:\n");
    print::quote(rule);
    say!();
    if !args.yes {
        ensure!(print::is_interactive(), "nothing was added; add --yes to confirm without a terminal");
        let prompt = if seen.is_pending() { "Add it, and approve the call?" } else { "Add it?" };
        ensure!(
            dialoguer::Confirm::new().with_prompt(prompt).default(false).interact()?,
            "nothing was added"
        );
    }
    let request = client.stop_asking(&seen)?;
    say!("Added. To be asked again, remove it from that file.");
    if seen.is_pending() {
        decide::report(&request);
    }
    Ok(())
}
