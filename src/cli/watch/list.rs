//! Who is waiting and for what, by project and session.

use std::time::Duration;

use jiff::Timestamp;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::form::marker;
use super::inbox::{Inbox, same_project, same_session};
use super::page::Page;
use crate::model::{Kind, Request, units};

const URGENT: Duration = Duration::from_secs(30);

/// A `roomy` list gives each request a second row, for its times.
pub fn write(page: &mut Page, inbox: &Inbox, roomy: bool, now: Timestamp) {
    let current = inbox.current().map(|card| &card.request.id);
    let mut previous: Option<&Request> = None;
    for request in inbox.cards().iter().map(|card| &card.request) {
        let start = page.rows.len();
        if !previous.is_some_and(|previous| same_session(previous, request)) {
            if roomy && !previous.is_some_and(|previous| same_project(previous, request)) {
                page.gap();
            }
            let view = request.view();
            page.row("".into(), view.project.bold(), format!(" {}", view.agent).dim());
        }
        let is_current = current == Some(&request.id);
        entry(page, request, is_current, roomy, now);
        if is_current {
            page.focus_from(start);
        }
        previous = Some(request);
    }
}

fn entry(page: &mut Page, request: &Request, is_current: bool, roomy: bool, now: Timestamp) {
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
    let left = request.time_left(now);
    let clock = if left.is_some_and(|left| left <= URGENT) { Style::new().red() } else { Style::new().dim() };
    if roomy {
        page.row(marker(is_current, mark), title, "".into());
        let below = request.view().outcome.map_or_else(|| times(request, now), |outcome| outcome.headline);
        page.row("    ".into(), Span::styled(below, clock), "".into());
    } else {
        let time = match left {
            _ if !request.is_pending() => format!(" {}", request.state.status()),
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
