//! All of the HTML. Each function takes state and returns markup, and does no I/O.
//!
//! `page` is the frame around every page. `inbox` is the empty inbox, which is filled with a `list` row and a
//! `card` for each request. `agents`, `history` and `grants` are the other pages.
//!
//! `maud` escapes every value. Whatever an agent wrote also goes through [`shown`], which spells out
//! hidden characters.

mod actions;
pub mod agents;
mod call;
pub mod card;
pub mod diff;
pub mod grants;
pub mod history;
pub mod inbox;
pub mod list;
pub mod losses;
mod markdown;
pub mod page;
mod questions;
pub mod undo;

use jiff::Timestamp;
use maud::{Markup, html};
use serde::Serialize;

use crate::model::text::{self, is_hidden};
use crate::model::view::Body;

/// Someone else's text, with each hidden character spelled out and marked.
pub fn shown(text: impl AsRef<str>) -> Markup {
    html! {
        @for run in text.as_ref().split_inclusive(is_hidden) {
            @match run.strip_suffix(is_hidden) {
                Some(plain) => { (plain) span.unseen { (text::visible(&run[plain.len()..])) } }
                None => (run),
            }
        }
    }
}

/// A value for a script to read back exactly. As plain HTML it would lose carriage returns and NULs.
pub fn exact(value: impl Serialize) -> String {
    serde_json::json!(value).to_string()
}

/// A moment that `assets/clock.js` words as `style` says: `since`, `until` or `date`.
pub fn moment(style: &str, at: Timestamp) -> Markup {
    html! { time data-clock=(style) datetime=(format!("{at:.3}")) {} }
}

/// A labelled list to filter by. `chosen` is offered even if it is none of the options, since it applies.
pub fn select(name: &str, label: &str, chosen: &str, options: &[(String, String)]) -> Markup {
    let is_offered = chosen.is_empty() || options.iter().any(|(value, _)| value == chosen);
    html! {
        div {
            label for=(name) { (label) }
            select id=(name) name=(name) {
                option value="" { "All" }
                @for (value, label) in options {
                    option value=(value) selected[value == chosen] { (text::one_line(label, 200)) }
                }
                @if !is_offered { option value=(chosen) selected { (text::one_line(chosen, 200)) } }
            }
        }
    }
}

pub fn text_filter(name: &str, label: &str, value: &str, placeholder: &str) -> Markup {
    html! {
        div {
            label for=(name) { (label) }
            input id=(name) type="text" name=(name) value=(value) placeholder=(placeholder) autocapitalize="off";
        }
    }
}

/// The form for the buttons to other pages of a list. It sends the filters that made this page, and not
/// those in the filter form, which may have been changed since.
pub fn pager(path: &str, filters: &[(&str, &str)], buttons: &Markup) -> Markup {
    html! {
        form.buttons action={ (path) "#results" } {
            @for (name, value) in filters { input type="hidden" name=(name) value=(value); }
            (buttons)
        }
    }
}

#[derive(Clone, Copy)]
pub enum Icon {
    Command,
    File,
    Question,
    Plan,
    Undo,
    Warning,
    Check,
    Bell,
    Back,
}

impl From<&Body<'_>> for Icon {
    fn from(body: &Body) -> Self {
        match body {
            Body::Command { .. } => Self::Command,
            Body::Diffs(_) => Self::File,
            Body::Input { .. } => Self::Warning,
            Body::Questions(_) => Self::Question,
            Body::Plan(_) => Self::Plan,
        }
    }
}

pub fn icon(icon: impl Into<Icon>) -> Markup {
    let path = match icon.into() {
        Icon::Command => "M4 6l5 4-5 4M11 15h5",
        Icon::File => "M5 3h6l4 4v10H5zM11 3v4h4",
        Icon::Question => "M7 7a3 3 0 1 1 4.5 2.6C10.5 10.2 10 10.8 10 12M10 15.5v.1",
        Icon::Plan => "M8 5h8M8 10h8M8 15h8M4 5h.1M4 10h.1M4 15h.1",
        Icon::Undo => "M7 4L3 8l4 4M3 8h9a4 4 0 0 1 0 8H9",
        Icon::Warning => "M10 3l8 14H2zM10 8.5v3M10 14.2v.1",
        Icon::Check => "M4 10.5l4 4 8-9",
        Icon::Bell => "M3.5 14h13L15 11.5V8A5 5 0 0 0 5 8v3.5zM8.5 17h3",
        Icon::Back => "M12 4l-6 6 6 6",
    };
    html! { svg.icon viewBox="0 0 20 20" aria-hidden="true" { path d=(path) {} } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shown_text_is_escaped_and_hides_nothing() {
        assert_eq!(
            shown("<b>é\u{202e}\r!").into_string(),
            r#"&lt;b&gt;é<span class="unseen">&lt;U+202E&gt;</span><span class="unseen">&lt;U+000D&gt;</span>!"#
        );
    }
}
