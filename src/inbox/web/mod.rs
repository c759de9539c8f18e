//! The web inbox: the public API and a few pages, behind a token.
//!
//! Every request goes through `access` first. `pages` reads the state, and `views` turns it into HTML. The inbox and
//! Agents pages start empty, and `feed` streams them their rows, already rendered. So the scripts in `assets` build no
//! HTML: they place it, keep what is typed, and send decisions.
//!
//! The routes under `/inbox` serve those scripts, and are not public. The pages that need a machine, such as the
//! Timeline, are the daemon's to add.

mod access;
pub mod address;
mod agents;
mod assets;
mod feed;
pub mod pages;
pub mod views;

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Router, middleware};

pub use self::access::Access;
use super::shared::Inbox;
use super::{api, grants, losses};

/// With `more` behind the same sign-in.
pub fn router(inbox: &Arc<Inbox>, access: Access, more: Router) -> Router {
    api::routes()
        .route("/", get(pages::inbox))
        .route("/requests/{id}", get(pages::request))
        .route("/agents", get(agents::page))
        .route("/inbox/events", get(feed::stream))
        .route("/inbox/requests/{id}", get(feed::look_up))
        .route("/inbox/requests/{id}/decision", post(feed::decide))
        .route("/inbox/undo/{id}", post(pages::undo))
        .route("/inbox/dismiss/{id}", post(losses::dismiss))
        .route("/inbox/assets/{name}", get(assets::serve))
        .with_state(inbox.clone())
        .merge(more)
        .fallback(pages::unknown)
        .layer(middleware::from_fn_with_state(Arc::new(access), access::middleware))
}

/// What a hub has in place of the daemon's pages.
pub fn hub_pages(inbox: &Arc<Inbox>) -> Router {
    grants::routes().route("/history", get(pages::history_on_hub)).with_state(inbox.clone())
}
