//! `holdpoint daemon`: runs, inspects or stops the daemon.

use anyhow::Result;
use serde_json::json;

use super::print;
use crate::client::{Client, launch};
use crate::daemon;
use crate::model::text;
use crate::state::Paths;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Run it in the foreground
    Run,
    /// Say whether it is running
    Status {
        /// Print JSON instead of text
        #[arg(long)]
        json: bool,
    },
    /// Stop it. No request is lost: a hook that is waiting starts it again
    Stop,
    #[command(hide = true)]
    Detach,
}

pub fn run(paths: &Paths, action: &Action) -> Result<()> {
    match action {
        Action::Run => return daemon::run(paths),
        Action::Detach => return launch::detach(paths),
        Action::Stop => match launch::stop(paths)? {
            Some(pid) => say!("Stopped the daemon, process {pid}."),
            None => say!("The daemon is not running."),
        },
        Action::Status { json } => {
            match (Client::running(paths).map(|client| client.status()).transpose()?, json) {
                (Some(status), true) => {
                    let mut status = serde_json::to_value(status)?;
                    status["running"] = true.into();
                    print::json(&status)?;
                }
                (None, true) => print::json(&json!({"pid": null, "running": false}))?,
                (Some(status), false) => {
                    let pending = text::count(status.pending, "pending request");
                    say!("Running as process {}, version {}, with {pending}.", status.pid, status.version);
                    say!("Socket: {}", status.socket.display());
                }
                (None, false) => say!("The daemon is not running. It starts when it is needed."),
            }
        }
    }
    Ok(())
}
