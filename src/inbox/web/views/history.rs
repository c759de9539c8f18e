//! The History page: the audit log, with the latest event first, under filters and a summary.
//!
//! `state::history` does the filtering and counting, as for `holdpoint log`. A call that changed files links to
//! its entry on the Timeline, and has an Undo.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use jiff::Timestamp;
use maud::{Markup, html};
use serde::Deserialize;

use super::{moment, page, pager, select, shown, text_filter, undo};
use crate::inbox::web::address::page_number;
use crate::model::{Effect, Kind, TimelineEntry, Verdict, text, units};
use crate::state::audit::{Log, LogEntry, Outcome};
use crate::state::history::{self, Filter, ProjectNames, Summary};

const PAGE_LENGTH: usize = 50;
const PERIODS: [(&str, &str); 4] =
    [("1h", "Last hour"), ("1d", "Last 24 hours"), ("7d", "Last 7 days"), ("30d", "Last 30 days")];

/// The filters as their form sends them. An empty one keeps everything.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    project: String,
    session: String,
    outcome: String,
    since: String,
    #[serde(deserialize_with = "page_number")]
    page: usize,
}

impl Search {
    pub fn filter(&self) -> Result<Filter> {
        let given = |value: &String| Some(value.clone()).filter(|value| !value.is_empty());
        let outcome = |name: String| {
            Outcome::from_str(&name, true)
                .map_err(|_| anyhow!("{name:?} is not an outcome; choose one from the list in History"))
        };
        let since = given(&self.since).map(|time| units::parse_time(&time)).transpose()?;
        Ok(Filter {
            project: given(&self.project).map(Into::into),
            session: given(&self.session),
            outcome: given(&self.outcome).map(outcome).transpose()?,
            since: since.map(|time| Timestamp::now() - time),
            until: None,
        })
    }
}

/// `changes` finds a call's entry on the timeline.
pub fn page(
    search: &Search,
    filter: &Filter,
    Log { mut entries, unreadable }: Log,
    changes: impl Fn(&str) -> Option<TimelineEntry>,
) -> Markup {
    let names = history::project_names(&entries);
    let (is_new, filters) = (entries.is_empty(), filters(search, &entries, &names));
    entries.retain(|entry| filter.keeps(entry));
    entries.sort_by_key(LogEntry::last_event_at);
    let last_page = entries.len().saturating_sub(1) / PAGE_LENGTH;
    let number = search.page.min(last_page);
    let Search { project, session, outcome, since, .. } = search;
    let applied = [("project", &**project), ("outcome", outcome), ("since", since), ("session", session)];
    let content = html! {
        main.records {
            h1 { "History" }
            p.faint { "What your agents were stopped for or asked about, and who decided. Routine calls are not listed." }
            @if unreadable > 0 {
                p.note.warn {
                    "Skipped " (text::count(unreadable, "line")) " of the log: damaged, or written by a newer holdpoint."
                }
            }
            @if is_new {
                section.blank {
                    h2 { "No history yet" }
                    p { "Each request will be listed here, with how it ended." }
                }
            } @else {
                (filters)
                @if entries.is_empty() {
                    section #results .blank { h2 { "Nothing matches these filters" } a.button href="/history" { "Show all" } }
                } @else {
                    (summary(&Summary::of(&entries)))
                    ol.sheet {
                        @for each in entries.iter().rev().skip(number * PAGE_LENGTH).take(PAGE_LENGTH) {
                            (entry(each, &names, changes(&each.id)))
                        }
                    }
                    (pager("/history", &applied, &html! {
                        @if number > 0 { button name="page" value=(number - 1) { "Newer" } }
                        @if number < last_page { button name="page" value=(number + 1) { "Older" } }
                        @if last_page > 0 { span.faint { "Page " (number + 1) " of " (last_page + 1) } }
                    }))
                }
            }
        }
    };
    page::frame("History", &content)
}

fn filters(search: &Search, entries: &[LogEntry], names: &ProjectNames) -> Markup {
    let by_root = names.roots().map(|root| (root.to_string_lossy().into_owned(), names.of(root)));
    // Lines from 0.1.0 name their project, but do not have its root.
    let without_root: BTreeSet<&String> = entries
        .iter()
        .filter(|entry| entry.project_root.is_none())
        .flat_map(|entry| &entry.project)
        .collect();
    let by_name = without_root.into_iter().filter(|name| names.roots().all(|root| !root.ends_with(name)));
    let mut projects: Vec<_> = by_root.chain(by_name.map(|name| (name.clone(), name.clone()))).collect();
    projects.sort_by(|a, b| a.1.cmp(&b.1));
    let outcomes: Vec<_> =
        Outcome::value_variants().iter().map(|each| (each.to_string(), label(*each).to_owned())).collect();
    let periods = PERIODS.map(|(value, label)| (value.to_owned(), label.to_owned()));
    html! {
        form.filters action="/history#results" {
            (select("project", "Project", &search.project, &projects))
            (select("outcome", "Outcome", &search.outcome, &outcomes))
            (select("since", "Time", &search.since, &periods))
            (text_filter("session", "Session", &search.session, "Its id"))
            button { "Filter" }
        }
    }
}

const fn label(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Allowed => "Allowed",
        Outcome::Observed => "Only logged",
        Outcome::Held => "Undecided",
        Outcome::Approved => "Approved",
        Outcome::Denied => "Denied",
        Outcome::Answered => "Answered",
        Outcome::Released => "Handed back",
        Outcome::Expired => "Expired",
        Outcome::Withdrawn => "Withdrawn",
        Outcome::Superseded => "Superseded",
    }
}

fn summary(summary: &Summary) -> Markup {
    let repeated: Vec<_> = summary.holds.iter().filter(|hold| hold.count > 1).collect();
    html! {
        dl #results .totals {
            div { dt { "Total" } dd { (summary.total) } }
            @for (outcome, count) in &summary.outcomes {
                div data-status=(outcome) { dt { (label(*outcome)) } dd { (count) } }
            }
        }
        @if !repeated.is_empty() {
            details {
                summary { "What you are asked about most. If you always approve it, a grant would save you the question" }
                ul.sheet {
                    @for hold in repeated {
                        li.item {
                            code { (shown(&hold.what)) }
                            span.faint { (hold.approved) " of " (hold.count) " approved" }
                        }
                    }
                }
            }
        }
    }
}

fn entry(entry: &LogEntry, names: &ProjectNames, changes: Option<TimelineEntry>) -> Markup {
    let changes = changes.filter(|changes| !changes.changes.is_empty() || !changes.lost.is_empty());
    let title_id = format!("call-{}", entry.id);
    // Only that machine knows what changed, and says so if nothing did.
    let may_have_changed_files =
        entry.machine.is_some() && entry.ran == Some(true) && entry.effects.iter().any(Effect::is_reversible);
    let was_parked = entry.verdict == Verdict::Hold && entry.waited_ms.is_some();
    html! {
        li.entry data-status=(entry.outcome) {
            span.tag { (label(entry.outcome)) }
            div {
                p.title id=(title_id) {
                    @if was_parked {
                        a href={ "/requests/" (entry.id) } { (shown(&entry.title)) }
                    } @else {
                        (shown(&entry.title))
                    }
                }
                @if entry.kind == Kind::Approval { p { code { (text::one_line(&entry.call, 300)) } } }
                @if let Some(said) = &entry.said { p.said { (shown(said)) } }
                p.meta {
                    (moment("date", entry.last_event_at()))
                    @if let Some(project) = entry.project_name(names) { span { (shown(project)) } }
                    span { (shown(&entry.host)) " " (text::session(&entry.session)) }
                    span {
                        @if let Some(by) = entry.decider() {
                            (shown(by.phrase()))
                        } @else {
                            (shown(&entry.reason))
                        }
                        @if let Some(waited) = entry.waited_ms {
                            ", after " (units::show_time(Duration::from_millis(waited)))
                        }
                    }
                    @if let Some(changes) = &changes {
                        a href={ "/timeline/" (entry.id) } {
                            @if changes.changes.is_empty() { "See changes" } @else { (changes.tally()) }
                            @if changes.undone_by.is_some() { ", undone" }
                        }
                    }
                }
            }
            @if may_have_changed_files || changes.is_some_and(|changes| changes.undone_by.is_none()) {
                (undo::button(&entry.id, "Undo", &title_id))
            }
        }
    }
}
