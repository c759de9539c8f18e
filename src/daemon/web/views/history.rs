//! The history page: the audit log with filters and a summary. A call that changed files has its Undo.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use jiff::Timestamp;
use maud::{Markup, html};
use serde::Deserialize;

use super::{capitalized, moment, page, shown, undo};
use crate::model::{Kind, TimelineEntry, Verdict, text, units};
use crate::state::audit::{Entry, Log, Outcome};
use crate::state::history::{Filter, Summary};

const PAGE_LENGTH: usize = 50;
const PERIODS: [(&str, &str); 4] =
    [("1h", "Last hour"), ("1d", "Last day"), ("7d", "Last week"), ("30d", "Last month")];

/// The filters as their form sends them. An empty one keeps everything.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    project: String,
    session: String,
    outcome: String,
    since: String,
    page: usize,
}

impl Search {
    pub fn filter(&self) -> Result<Filter> {
        let given = |value: &String| Some(value.clone()).filter(|value| !value.is_empty());
        let outcome =
            |name: String| Outcome::from_str(&name, true).map_err(|_| anyhow!("{name:?} is not an outcome"));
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
    let (is_new, filters) = (entries.is_empty(), filters(search, &entries));
    entries.retain(|entry| filter.keeps(entry));
    let skipped = search.page.saturating_mul(PAGE_LENGTH);
    let content = html! {
        main.records {
            h1 { "History" }
            p.faint { "What was held, allowed or denied, and who said so. Calls that pass are not recorded." }
            @if unreadable > 0 {
                p.note.warn {
                    "Skipped " (text::count(unreadable, "line")) " of the log, damaged or from a later release."
                }
            }
            @if is_new {
                section.blank {
                    h2 { "Nothing has been held yet" }
                    p { "Each request is listed here, with what became of it." }
                }
            } @else {
                (filters)
                @if entries.is_empty() {
                    section.blank { h2 { "No call fits these filters" } a.button href="/history" { "Show all" } }
                } @else {
                    (summary(&Summary::of(&entries)))
                    ol.sheet {
                        @for each in entries.iter().rev().skip(skipped).take(PAGE_LENGTH) {
                            (entry(each, changes(&each.id)))
                        }
                    }
                    div.buttons {
                        @if search.page > 0 {
                            button form="filters" name="page" value=(search.page - 1) { "Newer" }
                        }
                        @if entries.len().saturating_sub(skipped) > PAGE_LENGTH {
                            button form="filters" name="page" value=(search.page + 1) { "Older" }
                        }
                    }
                }
            }
        }
    };
    page::frame("History", &content)
}

fn filters(search: &Search, entries: &[Entry]) -> Markup {
    let projects: BTreeSet<&str> = entries.iter().filter_map(|entry| entry.project.as_deref()).collect();
    let projects = projects.into_iter().map(|name| (name.to_owned(), text::one_line(name, 60))).collect();
    let outcomes =
        Outcome::value_variants().iter().map(|each| (each.to_string(), capitalized(&each.to_string())));
    let periods = PERIODS.map(|(value, label)| (value.to_owned(), label.to_owned()));
    let select = |name: &str, label: &str, chosen: &str, options: Vec<(String, String)>| {
        html! {
            div {
                label for=(name) { (label) }
                select id=(name) name=(name) {
                    option value="" { "All" }
                    @for (value, label) in options { option value=(value) selected[value == chosen] { (label) } }
                }
            }
        }
    };
    html! {
        form #filters .filters action="/history" {
            (select("project", "Project", &search.project, projects))
            (select("outcome", "Outcome", &search.outcome, outcomes.collect()))
            (select("since", "Time", &search.since, periods.into()))
            div {
                label for="session" { "Session" }
                input #session type="text" name="session" value=(search.session) placeholder="Start of its id";
            }
            button { "Filter" }
        }
    }
}

fn summary(summary: &Summary) -> Markup {
    let repeated: Vec<_> = summary.holds.iter().filter(|hold| hold.count > 1).collect();
    html! {
        dl.totals {
            div { dt { "In all" } dd { (summary.total) } }
            @for (outcome, count) in &summary.outcomes {
                div data-status=(outcome) { dt { (capitalized(&outcome.to_string())) } dd { (count) } }
            }
        }
        @if !repeated.is_empty() {
            details {
                summary { "Most frequent holds: what you always approve is worth a grant" }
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

fn entry(entry: &Entry, changes: Option<TimelineEntry>) -> Markup {
    let changes = changes.filter(|changes| !changes.changes.is_empty() || !changes.lost.is_empty());
    let label = format!("call-{}", entry.id);
    let was_parked = entry.verdict == Verdict::Hold && entry.waited_ms.is_some();
    html! {
        li.entry data-status=(entry.outcome) {
            span.tag { (capitalized(&entry.outcome.to_string())) }
            div {
                p.title id=(label) {
                    @if was_parked {
                        a href={ "/requests/" (entry.id) } { (shown(&entry.title)) }
                    } @else {
                        (shown(&entry.title))
                    }
                }
                @if entry.kind == Kind::Approval { p { code { (text::one_line(&entry.call, 300)) } } }
                @if let Some(said) = &entry.said { p.said { (shown(said)) } }
                p.meta {
                    (moment("date", entry.at))
                    @if let Some(project) = &entry.project { span { (shown(project)) } }
                    span { (shown(&entry.host)) " · " (text::session(&entry.session)) }
                    span {
                        @if let Some(by) = &entry.decided_by {
                            "by " (shown(by))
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
            @if changes.is_some_and(|changes| changes.undone_by.is_none()) {
                (undo::button(&entry.id, "Undo", &label))
            }
        }
    }
}
