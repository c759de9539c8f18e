//! The Timeline: a list of entries with a few files each, and a page for one entry with all of its files.
//!
//! A file's row has no diff until it is opened, when `assets/timeline.js` fetches one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use maud::{Markup, html};
use serde_json::json;

use crate::daemon::timeline::Search;
use crate::inbox::web::views::{
    Icon, exact, icon, losses, moment, page, pager, select, shown, text_filter, undo,
};
use crate::model::text::capitalized;
use crate::model::{ChangeKind, EntryKind, FileChange, TimelineEntry, text};
use crate::state::history::ProjectNames;

pub const PAGE_LENGTH: usize = 30;
const FILES_IN_LIST: usize = 5;
const FILES_ON_PAGE: usize = 200;
const MOST_REFS: usize = 20;

pub struct Listing {
    /// One more than a page, if there are older ones.
    pub entries: Vec<TimelineEntry>,
    /// The file or folder that they were chosen by.
    pub path: Option<PathBuf>,
}

/// `listing` is the entries that fit `search`, or what is wrong with that.
pub fn page(search: &Search, projects: &[PathBuf], listing: Result<Listing, String>) -> Markup {
    let names: ProjectNames = projects.iter().collect();
    let content = html! {
        main.records {
            h1 { "Timeline" }
            p.faint { "What changed in your projects, and what the agent was doing at the time. You can undo any of it." }
            @if projects.is_empty() {
                section.blank {
                    h2 { "Nothing has changed yet" }
                    p { "When an agent changes files, each change will be listed here, ready to be undone." }
                }
            } @else {
                (filters(search, &names))
                @match &listing {
                    Ok(listing) => (list(search, &names, listing)),
                    Err(why) => p.note.bad role="alert" { (shown(capitalized(why))) "." },
                }
            }
        }
    };
    page::frame("Timeline", &content)
}

fn filters(search: &Search, names: &ProjectNames) -> Markup {
    let projects: Vec<_> =
        names.roots().map(|root| (root.to_string_lossy().into_owned(), names.of(root))).collect();
    html! {
        form.filters.of-timeline action="/timeline#results" {
            (select("project", "Project", &search.project, &projects))
            (text_filter("session", "Session", &search.session, "Its id"))
            (text_filter("path", "File or folder", &search.path, "src/main.rs"))
            button { "Filter" }
        }
    }
}

fn list(search: &Search, names: &ProjectNames, Listing { entries, path }: &Listing) -> Markup {
    let (entries, older) = entries.split_at(entries.len().min(PAGE_LENGTH));
    let applied = [("project", &*search.project), ("session", &search.session), ("path", &search.path)];
    html! {
        @if entries.is_empty() {
            section #results .blank { h2 { "Nothing matches these filters" } a.button href="/timeline" { "Show all" } }
        } @else {
            ol #results .entries { @for entry in entries { li { (summary(entry, names, path.as_deref())) } } }
        }
        (pager("/timeline", &applied, &html! {
            @if !search.before.is_empty() { button { "Newest" } }
            @if let Some(last) = entries.last().filter(|_| !older.is_empty()) {
                button name="before" value=(last.id) { "Older" }
            }
        }))
    }
}

fn summary(entry: &TimelineEntry, names: &ProjectNames, under: Option<&Path>) -> Markup {
    let files = files(entry);
    let root = Path::new(&entry.project_root);
    let fits = |file: &&File| under.is_none_or(|under| root.join(&file.change.path).starts_with(under));
    let first: Vec<&File> = files.iter().filter(fits).take(FILES_IN_LIST).collect();
    let title = html! { a href={ "/timeline/" (entry.id) } { (title(entry, 200)) } };
    html! {
        article.change {
            (heading(entry, &title, &names.of(root), &files))
            @if !first.is_empty() { ul.files { @for file in &first { (row(entry, file)) } } }
            @if first.len() < files.len() {
                a.more href={ "/timeline/" (entry.id) } { "All " (text::count(files.len(), "file")) }
            }
        }
    }
}

pub fn entry_page(entry: &TimelineEntry, page: usize) -> Markup {
    let files = files(entry);
    let pages = files.len().div_ceil(FILES_ON_PAGE).max(1);
    let page = page.min(pages - 1);
    let content = html! {
        main.records data-entry=(entry.id) {
            h1 { "Timeline entry " code { (entry.id) } }
            p.faint { (shown(&entry.project_root)) }
            @if let Some(notice) = &entry.notice {
                p.note.bad { (icon(Icon::Warning)) span { (losses::words(notice)) } }
            }
            article.change {
                (heading(entry, &title(entry, usize::MAX), &entry.project, &files))
                @if !files.is_empty() {
                    ul.files {
                        @for file in files.iter().skip(page * FILES_ON_PAGE).take(FILES_ON_PAGE) {
                            (row(entry, file))
                        }
                    }
                }
            }
            @if pages > 1 {
                div.buttons {
                    @if page > 0 { a.button href={ "?page=" (page - 1) } { "Previous" } }
                    @if page + 1 < pages { a.button href={ "?page=" (page + 1) } { "Next" } }
                    span.faint { "Page " (page + 1) " of " (pages) }
                }
            }
        }
    };
    page::frame("Timeline", &content)
}

fn title(entry: &TimelineEntry, longest: usize) -> Markup {
    html! {
        @match &entry.call {
            Some(call) => code { (shown(text::clip(call, longest))) },
            None => "Changed while no agent's call was running",
        }
    }
}

fn heading(entry: &TimelineEntry, title: &Markup, project: &str, files: &[File]) -> Markup {
    let paths: HashSet<&str> = files.iter().map(|file| file.change.path.as_str()).collect();
    // Branches and stashes, which have no row of their own.
    let refs: Vec<&String> = entry.lost.iter().filter(|lost| !paths.contains(lost.as_str())).collect();
    let label = format!("entry-{}", entry.id);
    html! {
        header {
            div {
                h2 id=(label) { (title) }
                p.meta {
                    @if entry.undone_by.is_some() {
                        span.tag.good { "Undone" }
                    } @else if entry.is_loss_approved {
                        span.tag { (entry.lost.len()) " lost, as approved" }
                    } @else if !entry.lost.is_empty() {
                        span.tag.bad { (entry.lost.len()) " lost" }
                    }
                    (moment("date", entry.at))
                    span { (shown(project)) }
                    @if let Some((host, session)) = entry.host.as_ref().zip(entry.session.as_ref()) {
                        span { (shown(host)) " " (text::session(session)) }
                    }
                    span { (entry.tally()) }
                }
                @for lost in refs.iter().take(MOST_REFS) { p.lost-ref { "Lost: " (shown(lost)) } }
                @if refs.len() > MOST_REFS { p.faint { "and " (refs.len() - MOST_REFS) " more" } }
            }
            @if entry.undone_by.is_none() {
                (undo::button(&entry.id, if entry.kind == EntryKind::Undo { "Redo" } else { "Undo" }, &label))
            }
        }
    }
}

struct File<'a> {
    change: &'a FileChange,
    is_lost: bool,
}

/// Each path once, and what was lost first.
fn files(entry: &TimelineEntry) -> Vec<File<'_>> {
    let lost: HashSet<&String> = entry.lost.iter().collect();
    let mut files: Vec<File> =
        entry.changes.iter().map(|change| File { change, is_lost: lost.contains(&change.path) }).collect();
    files.dedup_by_key(|file| &file.change.path);
    files.sort_by_key(|file| !file.is_lost);
    files
}

fn row(entry: &TimelineEntry, File { change, is_lost }: &File) -> Markup {
    let label = if change.change == ChangeKind::Created { "Remove this file" } else { "Restore this file" };
    let body = json!({"paths": [change.path]});
    html! {
        li {
            details data-diff=(entry.id) data-path=(exact(&change.path)) {
                summary {
                    span.verb data-change=(change.change) { (change.change) }
                    span { code { (shown(&change.path)) } @if *is_lost { " " span.tag.bad { "lost" } } }
                }
                div.inside {
                    div.loaded { p.faint { "Loading…" } }
                    button type="button" data-undo=(entry.id) data-body=(exact(body)) {
                        (icon(Icon::Undo)) (label)
                    }
                }
            }
        }
    }
}
