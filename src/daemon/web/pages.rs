//! The pages' handlers: read the state, and hand it to a view.

use std::sync::Arc;

use anyhow::Result;
use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use maud::Markup;
use serde::Deserialize;
use serde_json::json;

use super::access::wants_page;
use super::views::{self, history::Search};
use crate::checkpoint::{Target, Timeline, UndoOptions};
use crate::daemon::Daemon;
use crate::daemon::refusal::Refusal;
use crate::model::text;
use crate::state::{Paths, audit, grants};

/// A refusal as a page, with the status that the API would give it.
pub struct Trouble(Refusal);

impl<E: Into<Refusal>> From<E> for Trouble {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Trouble {
    fn into_response(self) -> Response {
        let page = views::page::trouble(&self.0.message());
        (self.0.into_response().status(), page).into_response()
    }
}

pub async fn inbox() -> Markup {
    views::inbox::page(None)
}

pub async fn request(State(daemon): State<Arc<Daemon>>, Path(id): Path<String>) -> Result<Markup, Trouble> {
    Ok(views::inbox::page(Some(&daemon.queue.find(&id)?.request)))
}

pub async fn grants(State(daemon): State<Arc<Daemon>>) -> Result<Markup, Trouble> {
    Ok(views::grants::page(&grants::load(&daemon.paths)?))
}

pub async fn history(
    State(daemon): State<Arc<Daemon>>,
    search: Result<Query<Search>, QueryRejection>,
) -> Result<Markup, Trouble> {
    let Query(search) = search.map_err(Refusal::from)?;
    let filter = search.filter().map_err(|error| Refusal::Invalid(format!("{error:#}")))?;
    let page = move |paths: &Paths| {
        Ok(views::history::page(&search, &filter, audit::read(paths)?, &Timeline::open(paths)?.restorable()?))
    };
    Ok(aside(&daemon, page).await?)
}

#[derive(Deserialize)]
pub struct Undo {
    #[serde(default)]
    force: bool,
}

pub async fn undo(
    State(daemon): State<Arc<Daemon>>,
    Path(id): Path<String>,
    Query(Undo { force }): Query<Undo>,
) -> Response {
    let restore = move |paths: &Paths| {
        let timeline = Timeline::open(paths)?;
        timeline.catch_up(None)?;
        timeline.undo(&Target::Entry(id), &UndoOptions { force, ..UndoOptions::default() })
    };
    let refuse = |status, why: String| (status, Json(json!({"error": text::visible(&why)}))).into_response();
    match aside(&daemon, restore).await {
        Ok(outcome) if outcome.left.is_empty() => {
            Json(json!({"message": text::one_line(&outcome.to_string(), usize::MAX)})).into_response()
        }
        Ok(outcome) => {
            let left: String =
                outcome.left.iter().map(|(path, reason)| format!("\n  {path}: {reason}")).collect();
            refuse(StatusCode::CONFLICT, format!("{outcome} Left alone:{left}"))
        }
        Err(error) => refuse(StatusCode::BAD_REQUEST, format!("{error:#}")),
    }
}

pub async fn unknown(headers: HeaderMap) -> Response {
    match wants_page(&headers) {
        true => Trouble(Refusal::Unknown("there is no such page".into())).into_response(),
        false => Refusal::Unknown("there is no such route".into()).into_response(),
    }
}

/// Does slow work with files off the daemon's one thread, on which hooks are waiting.
async fn aside<T: Send + 'static>(
    daemon: &Daemon,
    work: impl FnOnce(&Paths) -> Result<T> + Send + 'static,
) -> Result<T> {
    let paths = daemon.paths.clone();
    tokio::task::spawn_blocking(move || work(&paths)).await?
}
