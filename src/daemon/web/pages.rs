//! The pages' handlers: read the state, and hand it to a view.

use std::sync::Arc;

use anyhow::Result;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use maud::Markup;

use super::access::wants_page;
use super::views::{self, history::Search};
use crate::daemon::refusal::Refusal;
use crate::daemon::{Daemon, report, timeline};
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
        // The log is worth reading even when the checkpoints cannot be.
        let timeline = report(timeline::caught_up(paths, None));
        let changes = |id: &str| report(timeline.as_ref()?.entry(id)).flatten();
        Ok(views::history::page(&search, &filter, audit::read(paths)?, changes))
    };
    Ok(daemon.blocking(page).await?)
}

pub async fn unknown(headers: HeaderMap) -> Response {
    match wants_page(&headers) {
        true => Trouble(Refusal::Unknown("there is no such page".into())).into_response(),
        false => Refusal::Unknown("there is no such route".into()).into_response(),
    }
}
