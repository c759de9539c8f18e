//! Serves the styles, scripts and icons in `assets/`.
//!
//! They are embedded in the binary as they are written, with no build step. `main.js` is where the scripts start.

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;

use crate::inbox::refusal::Refusal;

pub const BASE_STYLE: &str = include_str!("assets/base.css");

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("assets/", $name)))),*]
    };
}

const ASSETS: &[(&str, &str)] = embed![
    "agents.css",
    "base.css",
    "card.css",
    "controls.css",
    "inbox.css",
    "plan.css",
    "questions.css",
    "records.css",
    "timeline.css",
    "agents.js",
    "api.js",
    "bulk.js",
    "card.js",
    "clock.js",
    "dom.js",
    "drafts.js",
    "feed.js",
    "grants.js",
    "inbox.js",
    "keys.js",
    "list.js",
    "losses.js",
    "main.js",
    "notify.js",
    "questions.js",
    "timeline.js",
    "undo.js",
    "idle.svg",
    "waiting.svg",
];

pub async fn serve(Path(name): Path<String>) -> Result<impl IntoResponse, Refusal> {
    let found = ASSETS.iter().find(|(known, _)| *known == name);
    let (_, contents) = found.ok_or_else(|| Refusal::Unknown("there is no such asset".into()))?;
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        _ => "image/svg+xml",
    };
    Ok(([(header::CONTENT_TYPE, kind)], *contents))
}
