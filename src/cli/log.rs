//! `holdpoint log`: prints the audit log, or a summary of it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use console::style;
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

use super::print;
use crate::inbox::store::Store;
use crate::model::{Kind, Scope, text, units};
use crate::state::audit::{self, LogEntry, Outcome};
use crate::state::history::{self, Filter, ProjectNames, Summary};
use crate::state::{self, Paths};

const DEFAULT_LIMIT: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    /// Only this project, by its name or its path
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Only this session, by its id or its first characters
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only calls with this outcome
    #[arg(long, value_enum)]
    outcome: Option<Outcome>,
    /// Only calls made or decided from this time on: 2h (ago), 2026-12-24 or 2026-12-24T18:00
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    since: Option<Timestamp>,
    /// Only calls made before this time
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    until: Option<Timestamp>,
    /// Only the latest N [default: 30, or all with --json]
    #[arg(long, value_name = "N", conflicts_with = "summary")]
    limit: Option<usize>,
    /// Count the outcomes, and list the most frequent holds
    #[arg(long)]
    summary: bool,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

fn parse_timestamp(text: &str) -> Result<Timestamp> {
    let ago = || Timestamp::now().checked_sub(units::parse_time(text).ok()?).ok();
    let local = || {
        Some(text.parse::<civil::DateTime>().ok()?.to_zoned_datetime(TimeZone::system()).ok()?.timestamp())
    };
    text.parse()
        .ok()
        .or_else(ago)
        .or_else(local)
        .context("write a time ago, such as 2h, or a date, such as 2026-12-24")
}

pub fn run(
    paths: &Paths,
    Args { project, session, outcome, since, until, limit, summary, json }: Args,
) -> Result<()> {
    let audit::Log { mut entries, unreadable } = audit::read(paths)?;
    if Store::hub_exists(paths) {
        entries.extend(Store::of_hub(paths)?.log(None)?.entries);
        entries.sort_by_key(|entry| entry.at);
    }
    if unreadable > 0 {
        eprintln!(
            "holdpoint: skipped {} of the log, damaged or from a later release",
            text::count(unreadable, "line")
        );
    }
    let at =
        |path: &str| state::project::find(&Path::new(path).canonicalize().ok()?, None, paths.home.as_deref());
    let is_path = |name: &&str| name.contains('/') || name.starts_with('.');
    let root = project.as_deref().filter(is_path).and_then(at).map(|found| found.root);
    let project = root.or(project.map(PathBuf::from));
    let (is_new, names) = (entries.is_empty(), history::project_names(&entries));
    let filter = Filter { project, session, outcome, since, until };
    entries.retain(|entry| filter.keeps(entry));
    let hidden = entries.len().saturating_sub(limit.unwrap_or(if json { usize::MAX } else { DEFAULT_LIMIT }));
    match (summary, json) {
        (true, true) => print::json(&Summary::of(&entries))?,
        (false, true) => print::json(&&entries[hidden..])?,
        _ if is_new => say!("Nothing is in the log. Calls that pass are not recorded."),
        _ if entries.is_empty() => say!("Nothing in the log matches those filters."),
        (true, false) => print_summary(&Summary::of(&entries)),
        (false, false) => {
            entries[hidden..].iter().for_each(|entry| print_entry(entry, &names));
            let more =
                if hidden > 0 { format!("{hidden} earlier not shown; see --limit. ") } else { String::new() };
            say!("{}", style(format!("{more}In all: {}.", outcomes(&Summary::of(&entries)))).dim());
        }
    }
    Ok(())
}

fn print_entry(entry: &LogEntry, names: &ProjectNames) {
    let outcome = style(entry.outcome).bold();
    let outcome = match entry.outcome {
        Outcome::Allowed | Outcome::Approved | Outcome::Answered => outcome.green(),
        Outcome::Denied => outcome.red(),
        _ => outcome.yellow(),
    };
    let by = entry
        .decided_by_person
        .as_ref()
        .or(entry.decided_by.as_ref())
        .map(|by| format!(" by {}", print::line(by)))
        .unwrap_or_default();
    let waited = entry.waited_ms.map(|ms| format!(" after {}", units::show_time(Duration::from_millis(ms))));
    let at = entry.at.to_zoned_datetime(TimeZone::system()).strftime("%F %H:%M");
    let project = print::line(entry.project_name(names).as_deref().unwrap_or("-"));
    let place =
        style(format!("{project}, session {}, {}", text::session(&entry.session), print::line(&entry.id)))
            .dim();
    say!("{at}  {outcome}{by}{}  {place}", waited.unwrap_or_default());
    if entry.kind == Kind::Approval {
        say!("  {}  {}", print::line(&entry.title), style(format!("({})", print::line(&entry.reason))).dim());
    }
    say!("  {} {}", style("│").dim(), text::one_line(&entry.call, 200));
    let (chosen, said) = choice_and_words(entry);
    for (label, words) in [("chose:", chosen), ("said:", said), ("reviewer:", entry.review.as_deref())] {
        words.iter().for_each(|words| say!("  {} {}", style(label).dim(), print::line(words)));
    }
    say!();
}

/// The log has an approval's scope or mode in one field with the person's own words: "scope session; Only this once".
fn choice_and_words(entry: &LogEntry) -> (Option<&str>, Option<&str>) {
    let Some(said) = entry.said.as_deref() else { return (None, None) };
    let (first, rest) = said.split_once("; ").map_or((said, None), |(first, rest)| (first, Some(rest)));
    let is_choice = match first.split_once(' ') {
        Some(("scope", scope)) => Scope::from_str(scope, false).is_ok(),
        Some(("mode", mode)) => entry.kind == Kind::Plan && !mode.contains(' '),
        _ => false,
    };
    if is_choice && entry.outcome == Outcome::Approved { (Some(first), rest) } else { (None, Some(said)) }
}

fn outcomes(summary: &Summary) -> String {
    summary
        .outcomes
        .iter()
        .map(|(outcome, count)| format!("{count} {outcome}"))
        .collect::<Vec<_>>()
        .join(", ")
}

fn print_summary(summary: &Summary) {
    say!("{}: {}.", text::count(summary.total, "call"), outcomes(summary));
    if !summary.holds.is_empty() {
        say!("\nMost frequent holds. If you always approve one, consider a grant or a rule.");
        let rows = summary
            .holds
            .iter()
            .map(|hold| [hold.count.to_string(), hold.approved.to_string(), print::line(&hold.what)]);
        print::table(["HELD", "APPROVED", "WHAT"], rows);
    }
}
