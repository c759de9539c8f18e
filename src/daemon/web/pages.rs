//! The handlers of the inbox, History and Grants pages. Each reads the state and hands it to a view.
//!
//! A browser opens these with its cookie alone, so they show nothing that has not had its secrets masked.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use maud::Markup;
use serde::{Deserialize, Deserializer};

use super::access::wants_page;
use super::views::{self, history::Search};
use crate::checkpoint::Timeline;
use crate::daemon::refusal::Refusal;
use crate::daemon::{Daemon, blocking, report, timeline};
use crate::state::{Paths, audit, grants};

/// A refusal as a page, with the status that the API would give it.
pub struct ErrorPage(Refusal);

impl<E: Into<Refusal>> From<E> for ErrorPage {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for ErrorPage {
    fn into_response(self) -> Response {
        let message = self.0.message();
        let status = self.0.into_response().status();
        let heading = if status == StatusCode::NOT_FOUND { "Not found" } else { "That did not work" };
        (status, views::page::error(heading, &message)).into_response()
    }
}

/// A page's query, or an error without the parser's own words.
pub fn query<T>(parsed: Result<Query<T>, QueryRejection>) -> Result<T, Refusal> {
    let Query(query) = parsed.map_err(|_| {
        Refusal::Invalid("the filters in this address are not valid; remove what follows the “?”".into())
    })?;
    Ok(query)
}

/// For `#[serde(deserialize_with)]`: whatever is not a number means the first page.
pub fn page_number<'de, D: Deserializer<'de>>(input: D) -> Result<usize, D::Error> {
    Ok(String::deserialize(input)?.parse().unwrap_or(0))
}

pub async fn inbox() -> Markup {
    views::inbox::page(None)
}

pub async fn request(State(daemon): State<Arc<Daemon>>, Path(id): Path<String>) -> Result<Markup, ErrorPage> {
    let found = blocking(move || daemon.queue.find(&id)).await?;
    Ok(views::inbox::page(Some(&found.request.id)))
}

pub async fn grants(State(daemon): State<Arc<Daemon>>) -> Result<Markup, ErrorPage> {
    let page = |paths: &Paths| Ok(views::grants::page(&grants::load(paths)?, &known_projects(paths)));
    Ok(daemon.blocking(page).await?)
}

/// The roots of the projects that agents have worked in, as far as they can be read.
fn known_projects(paths: &Paths) -> Vec<PathBuf> {
    let logged = report(audit::read(paths)).unwrap_or_default().entries;
    let changed = report(Timeline::open(paths).and_then(|timeline| timeline.projects())).unwrap_or_default();
    logged.into_iter().filter_map(|entry| entry.project_root).chain(changed).collect()
}

pub async fn history(
    State(daemon): State<Arc<Daemon>>,
    search: Result<Query<Search>, QueryRejection>,
) -> Result<Markup, ErrorPage> {
    let search = query(search)?;
    let filter = search.filter().map_err(|error| Refusal::Invalid(format!("{error:#}")))?;
    let page = move |paths: &Paths| {
        // The log is worth reading even when the checkpoints cannot be.
        let timeline = report(timeline::caught_up(paths, None));
        let changes = |id: &str| report(timeline.as_ref()?.entry(id)).flatten();
        Ok(views::history::page(&search, &filter, audit::read(paths)?, changes))
    };
    Ok(daemon.blocking(page).await?)
}

pub async fn unknown(headers: HeaderMap) -> Response {
    match wants_page(&headers) {
        true => ErrorPage(Refusal::Unknown("there is no page at this address".into())).into_response(),
        false => Refusal::Unknown("there is no such route".into()).into_response(),
    }
}
