//! `holdpoint pending`: lists the requests that are waiting, and any notices of lost work.

use anyhow::Result;
use console::style;
use jiff::Timestamp;

use super::print;
use crate::checkpoint;
use crate::client::Client;
use crate::model::{Request, text, units};
use crate::state::history::ProjectNames;
use crate::state::{Paths, join};

const MAX_NOTICES: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    let requests = Client::if_pending(paths)?.map(|client| client.pending()).transpose()?.unwrap_or_default();
    if args.json {
        return print::json(&requests);
    }
    if requests.is_empty() {
        say!("Nothing is waiting.");
    } else {
        list(&requests);
        say!("{}", style("\nNext: holdpoint show ID, then approve, deny or answer it.").dim());
    }
    mention_losses(paths);
    Ok(())
}

fn mention_losses(paths: &Paths) {
    // A damaged store is for `doctor` to report, and must not hide the requests.
    let of_all_machines =
        || Client::running(paths).filter(|_| join::has_machines(paths))?.losses().ok()?.receive().ok()?;
    let notices = of_all_machines().unwrap_or_else(|| checkpoint::notices(paths).unwrap_or_default());
    for notice in notices.iter().take(MAX_NOTICES) {
        let origin = format!("{}, {}:", notice.place(), print::ago(notice.at));
        say!("\n{} {}", style(origin).red().bold(), print::line(&notice.text));
    }
    if notices.len() > MAX_NOTICES {
        say!("\n`holdpoint undo` lists {}.", text::count(notices.len() - MAX_NOTICES, "earlier one"));
    }
    if !notices.is_empty() {
        say!(
            "{}",
            style("A notice stays until it is undone, or dismissed in `holdpoint watch` or the inbox.").dim()
        );
    }
}

pub fn list(requests: &[Request]) {
    let now = Timestamp::now();
    let names: ProjectNames = requests.iter().flat_map(|request| &request.asked.project_root).collect();
    let row = |request: &Request| {
        let project = request.asked.project_root.as_ref().map_or("-".into(), |root| names.of(root));
        [
            style(print::line(&request.id)).bold().to_string(),
            request.asked.kind.to_string(),
            text::place(Some(&project), None, request.asked.machine.as_deref()),
            text::session(&request.asked.session),
            units::show_time(request.waited(now)),
            request.time_left(now).map_or("-".into(), units::show_time),
            print::line(&request.asked.title),
        ]
    };
    print::table(["ID", "KIND", "PROJECT", "SESSION", "WAITED", "LEFT", "WHAT"], requests.iter().map(row));
}
