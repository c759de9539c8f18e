//! The handlers of the Timeline. [`list`] and [`entry`] are pages, and [`diff`] is called by their script.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use maud::Markup;
use serde::Deserialize;

use super::timeline_view::{self, Listing, PAGE_LENGTH};
use crate::checkpoint::Timeline;
use crate::daemon::shared::Daemon;
use crate::daemon::timeline::{self, Search, absolute};
use crate::inbox::body::Answer;
use crate::inbox::web::pages::{ErrorPage, Fragment};
use crate::inbox::web::{address, views};
use crate::model::TimelineEntry;

/// A file has a diff for each stretch of the call in which nobody else changed it.
const MOST_DIFFS: usize = 5;

pub async fn list(
    State(daemon): State<Arc<Daemon>>,
    search: Result<Query<Search>, QueryRejection>,
) -> Result<(StatusCode, Markup), ErrorPage> {
    let mut search = address::query(search)?;
    let projects = daemon.blocking(|paths| Timeline::open(paths)?.projects()).await?;
    if let ([only], true) = (projects.as_slice(), search.needs_project()) {
        search.project = only.to_string_lossy().into_owned();
    }
    Ok(match search.filter() {
        Ok(filter) => {
            let path = filter.path.clone();
            let entries = timeline::entries(&daemon, filter, PAGE_LENGTH + 1).await?;
            (StatusCode::OK, timeline_view::page(&search, &projects, Ok(Listing { entries, path })))
        }
        Err(refusal) => {
            (StatusCode::BAD_REQUEST, timeline_view::page(&search, &projects, Err(refusal.message())))
        }
    })
}

#[derive(Deserialize)]
pub struct Paging {
    #[serde(default, deserialize_with = "address::page_number")]
    page: usize,
}

pub async fn entry(
    State(daemon): State<Arc<Daemon>>,
    Path(id): Path<String>,
    paging: Result<Query<Paging>, QueryRejection>,
) -> Result<Markup, ErrorPage> {
    let Paging { page } = address::query(paging)?;
    Ok(timeline::with_entry(&daemon, id, move |_, entry| Ok(timeline_view::entry_page(&entry, page))).await?)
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
