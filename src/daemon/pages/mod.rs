//! The pages of the web inbox that show this machine's own files: the Timeline, History and Grants.
//!
//! A browser opens these with its cookie alone, so they show nothing that has not had its secrets masked.

mod timeline;
mod timeline_view;

use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::routing::get;
use maud::Markup;

use super::shared::Daemon;
use super::timeline::caught_up;
use crate::checkpoint::Timeline;
use crate::inbox::log::report;
use crate::inbox::refusal::Refusal;
use crate::inbox::web::address::query;
use crate::inbox::web::pages::ErrorPage;
use crate::inbox::web::views;
use crate::inbox::web::views::history::Search;
use crate::state::{Paths, audit, grants};

pub fn routes() -> Router<Arc<Daemon>> {
    Router::new()
        .route("/timeline", get(timeline::list))
        .route("/timeline/{id}", get(timeline::entry))
        .route("/inbox/diff/{id}", get(timeline::diff))
        .route("/history", get(history))
        .route("/grants", get(grants))
}

async fn grants(State(daemon): State<Arc<Daemon>>) -> Result<Markup, ErrorPage> {
    let page = |paths: &Paths| Ok(views::grants::page(&grants::load(paths)?, &known_projects(paths)));
    Ok(daemon.blocking(page).await?)
}

/// The roots of the projects that agents have worked in, as far as they can be read.
fn known_projects(paths: &Paths) -> Vec<PathBuf> {
    let logged = report(audit::read(paths)).unwrap_or_default().entries;
    let changed = report(Timeline::open(paths).and_then(|timeline| timeline.projects())).unwrap_or_default();
    logged.into_iter().filter_map(|entry| entry.project_root).chain(changed).collect()
}

async fn history(
    State(daemon): State<Arc<Daemon>>,
    search: Result<Query<Search>, QueryRejection>,
) -> Result<Markup, ErrorPage> {
    let search = query(search)?;
    let filter = search.filter().map_err(|error| Refusal::Invalid(format!("{error:#}")))?;
    let page = move |paths: &Paths| {
        // The log is worth reading even when the checkpoints cannot be.
        let timeline = report(caught_up(paths, None));
        let changes = |id: &str| report(timeline.as_ref()?.entry(id)).flatten();
        Ok(views::history::page(&search, &filter, audit::read(paths)?, changes))
    };
    Ok(daemon.blocking(page).await?)
}
