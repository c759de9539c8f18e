//! The list of requests, under a heading for each session.
//!
//! Beside the main pane a request has two rows, and above it one.

use std::time::Duration;

use jiff::Timestamp;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::inbox::{Card, Inbox, same_project, same_session};
use super::page::{Page, marker};
use crate::model::{Kind, Request, units};
use crate::state::history::ProjectNames;

const URGENT: Duration = Duration::from_secs(30);

/// With `two_rows`, each request's times are on a row of their own.
pub fn write(page: &mut Page, inbox: &Inbox, two_rows: bool, now: Timestamp) {
    let current = inbox.current().map(|card| &card.request.id);
    let mut previous: Option<&Request> = None;
    let roots = inbox.cards().iter().flat_map(|card| &card.request.asked.project_root);
    let names: ProjectNames = roots.collect();
    for card @ Card { request, .. } in inbox.cards() {
        let start = page.rows.len();
        if !previous.is_some_and(|previous| same_session(previous, request)) {
            if two_rows && !previous.is_some_and(|previous| same_project(previous, request)) {
                page.gap();
            }
            let view = request.view();
            // Parent folders tell projects with the same name apart.
            let parents = request.asked.project_root.as_ref().map(|root| names.parents_of(root));
            let parents = parents.unwrap_or_default();
            page.row(
                "".into(),
                format!("{parents}{}", view.project).bold(),
                format!(" {}", view.agent).dim(),
            );
        }
        let is_current = current == Some(&request.id);
        write_request(page, card, is_current, two_rows, now);
        if is_current {
            page.focus_from(start);
        }
        previous = Some(request);
    }
}

fn write_request(page: &mut Page, card: &Card, is_current: bool, two_rows: bool, now: Timestamp) {
    let request = &card.request;
    let mark = match request.asked.kind {
        Kind::Approval => "! ",
        Kind::Question => "? ",
        Kind::Plan => "≡ ",
    };
    let title = match request.asked.title.as_str() {
        title if !request.is_pending() => title.dim().crossed_out(),
        title if is_current => title.cyan().bold(),
        title => title.into(),
    };
    let unsent = if !request.is_pending() && card.draft().is_some() { "unsent text · " } else { "" };
    let left = request.time_left(now);
    let clock = if left.is_some_and(|left| left <= URGENT) { Style::new().red() } else { Style::new().dim() };
    if two_rows {
        page.row(marker(is_current, mark), title, "".into());
        let below = request.view().outcome.map_or_else(|| times(request, now), |outcome| outcome.headline);
        let below = format!("{unsent}{below}");
        page.row("    ".into(), Span::styled(below, clock), "".into());
    } else {
        let time = match left {
            _ if !request.is_pending() => format!(" {unsent}{}", request.state.status()),
            Some(left) if page.width < 70 => format!(" {} left", units::show_time(left)),
            _ => format!(" {}", times(request, now)),
        };
        page.row(marker(is_current, mark), title, Span::styled(time, clock));
    }
}

/// "waited 12s · 2m 48s left".
pub fn times(request: &Request, now: Timestamp) -> String {
    let left = request.time_left(now);
    let left = left.map(|left| format!(" · {} left", units::show_time(left))).unwrap_or_default();
    format!("waited {}{left}", units::show_time(request.waited(now)))
}
