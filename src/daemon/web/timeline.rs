//! The handlers of the Timeline.
//!
//! [`list`] and [`entry`] are pages. [`diff`] and [`undo`] are called by the pages' scripts, and reply with a
//! [`Fragment`] of HTML.

use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use maud::Markup;
use serde::{Deserialize, Serialize};

use super::pages::{self, ErrorPage};
use super::views;
use super::views::timeline::{Listing, PAGE_LENGTH};
use crate::checkpoint::{Target, Timeline, UndoOptions};
use crate::daemon::api::{Answer, parse};
use crate::daemon::refusal::Refusal;
use crate::daemon::timeline::{self, Search};
use crate::daemon::{Daemon, report};
use crate::model::TimelineEntry;

/// A file has a diff for each stretch of the call in which nobody else changed it.
const MOST_DIFFS: usize = 5;

/// HTML for a script to place.
#[derive(Serialize)]
pub struct Fragment {
    html: String,
}

impl From<Markup> for Fragment {
    fn from(markup: Markup) -> Self {
        Self { html: markup.into_string() }
    }
}

pub async fn list(
    State(daemon): State<Arc<Daemon>>,
    search: Result<Query<Search>, QueryRejection>,
) -> Result<(StatusCode, Markup), ErrorPage> {
    let mut search = pages::query(search)?;
    let projects = daemon.blocking(|paths| Timeline::open(paths)?.projects()).await?;
    if let ([only], true) = (projects.as_slice(), search.needs_project()) {
        search.project = only.to_string_lossy().into_owned();
    }
    Ok(match search.filter() {
        Ok(filter) => {
            let path = filter.path.clone();
            let entries = timeline::entries(&daemon, filter, PAGE_LENGTH + 1).await?;
            (StatusCode::OK, views::timeline::page(&search, &projects, Ok(Listing { entries, path })))
        }
        Err(refusal) => {
            (StatusCode::BAD_REQUEST, views::timeline::page(&search, &projects, Err(refusal.message())))
        }
    })
}

#[derive(Deserialize)]
pub struct Paging {
    #[serde(default, deserialize_with = "pages::page_number")]
    page: usize,
}

pub async fn entry(
    State(daemon): State<Arc<Daemon>>,
    Path(id): Path<String>,
    paging: Result<Query<Paging>, QueryRejection>,
) -> Result<Markup, ErrorPage> {
    let Paging { page } = pages::query(paging)?;
    Ok(timeline::with_entry(&daemon, id, move |_, entry| Ok(views::timeline::entry_page(&entry, page)))
        .await?)
}

#[derive(Deserialize)]
pub struct File {
    path: String,
}

pub async fn diff(
    State(daemon): State<Arc<Daemon>>,
    Path(id): Path<String>,
    file: Result<Query<File>, QueryRejection>,
) -> Answer<Fragment> {
    let Query(File { path }) = file?;
    let render = move |timeline: &Timeline, entry: TimelineEntry| {
        let mut diffs =
            timeline.diffs(&entry.id, &absolute(&entry, std::slice::from_ref(&path)), MOST_DIFFS)?;
        diffs.retain(|diff| diff.path == path);
        Ok(views::diff::of_file(&entry.id, &diffs).into())
    };
    timeline::with_entry(&daemon, id, render).await.map(Json)
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Undo {
    /// What to restore, as the entry lists it. Empty means all.
    paths: Vec<String>,
    /// Replace later work. The paths are then those that the person was shown as having some.
    force: bool,
    /// The paths are all that an undo of the whole entry left alone.
    is_rest: bool,
}

pub async fn undo(
    State(daemon): State<Arc<Daemon>>,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer<Fragment> {
    let asked: Undo = parse(&body)?;
    if asked.paths.iter().any(String::is_empty) || (asked.force && asked.paths.is_empty()) {
        return Err(Refusal::Invalid("name each file that is to be replaced".into()));
    }
    let losses = daemon.losses.clone();
    // All of this goes on if the page is closed meanwhile, which the rest of the handler does not.
    let run = move |timeline: &Timeline, entry| {
        let undone = asked.run(timeline, &entry);
        losses.send_replace(());
        Ok(undone)
    };
    let undone = timeline::with_entry(&daemon, id, run).await?;
    Ok(Json(undone.map_err(|error| Refusal::Invalid(format!("{error:#}")))?.into()))
}

impl Undo {
    fn run(&self, timeline: &Timeline, entry: &TimelineEntry) -> Result<Markup> {
        report(timeline.catch_up(None));
        let options =
            UndoOptions { paths: &absolute(entry, &self.paths), force: self.force, ..UndoOptions::default() };
        let outcome = timeline.undo(&Target::Entry(entry.id.clone()), &options)?;
        if let Some(undo) = outcome.id.as_ref().filter(|_| self.is_rest && outcome.left.is_empty()) {
            timeline.mark_undone(&entry.id, undo)?;
        }
        Ok(views::undo::outcome(&entry.id, &outcome, self.paths.is_empty()))
    }
}

fn absolute(entry: &TimelineEntry, paths: &[String]) -> Vec<PathBuf> {
    paths.iter().map(|path| FilePath::new(&entry.project_root).join(path)).collect()
}
