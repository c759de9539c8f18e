//! The handlers of the pages that any inbox has. Each reads the state and hands it to a view.
//!
//! A browser opens these with its cookie alone, so they show nothing that has not had its secrets masked.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use maud::Markup;
use serde::Serialize;

use super::access::wants_page;
use super::address::query;
use super::views;
use super::views::history::Search;
use crate::inbox::body::{Answer, parse};
use crate::inbox::caller::Caller;
use crate::inbox::refusal::Refusal;
use crate::inbox::shared::Inbox;
use crate::model::link::UndoForm;

/// A refusal as a page, with the status that the API would give it.
pub struct ErrorPage(Refusal);

impl<E: Into<Refusal>> From<E> for ErrorPage {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for ErrorPage {
    fn into_response(self) -> Response {
        let (status, message) = (self.0.status(), self.0.message());
        let heading = if status == StatusCode::NOT_FOUND { "Not found" } else { "That did not work" };
        (status, views::page::error(heading, &message)).into_response()
    }
}

pub async fn inbox() -> Markup {
    views::inbox::page(None)
}

pub async fn request(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
) -> Result<Markup, ErrorPage> {
    let found = inbox.blocking(move |inbox| inbox.find_request(caller.viewer(), &id)).await?;
    Ok(views::inbox::page(Some(&found.request.id)))
}

/// A hub has no log file, so its History is made from the requests.
pub async fn history_on_hub(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    search: Result<Query<Search>, QueryRejection>,
) -> Result<Markup, ErrorPage> {
    let search = query(search)?;
    let filter = search.filter().map_err(|error| Refusal::Invalid(format!("{error:#}")))?;
    let page = move |inbox: &Inbox| {
        anyhow::Ok(views::history::page(&search, &filter, inbox.store.log(caller.viewer())?, |_| None))
    };
    Ok(inbox.blocking(page).await?)
}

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

pub async fn undo(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer<Fragment> {
    let what: UndoForm = parse(&body)?;
    if what.paths.iter().any(String::is_empty) || (what.force && what.paths.is_empty()) {
        return Err(Refusal::Invalid("name each file that is to be replaced".into()));
    }
    let is_whole = what.paths.is_empty();
    Ok(Json(views::undo::outcome(&id, &inbox.undo(&caller, &id, what).await?, is_whole).into()))
}

pub async fn unknown(headers: HeaderMap) -> Response {
    match wants_page(&headers) {
        true => ErrorPage(Refusal::Unknown("there is no page at this address".into())).into_response(),
        false => Refusal::Unknown("there is no such route".into()).into_response(),
    }
}
