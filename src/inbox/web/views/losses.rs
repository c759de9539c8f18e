//! The notices of lost work, which every page shows at its top.
//!
//! They come through the feed, and `assets/losses.js` places them.

use maud::{Markup, html};

use super::{Icon, icon, moment, shown, undo};
use crate::model::{LossNotice, text};

pub fn notice(notice: &LossNotice) -> Markup {
    let label = format!("loss-{}", notice.id);
    html! {
        li.loss.(if notice.lost_count > 0 { "bad" } else { "warn" }) data-id=(notice.id) {
            (icon(Icon::Warning))
            div {
                p { b { (headline(notice)) } " " (moment("date", notice.at)) }
                p id=(label) { (words(&notice.text)) }
            }
            div.buttons {
                (undo::button(&notice.id, "Undo", &label))
                @if notice.machine.is_none() { a.button href={ "/timeline/" (notice.id) } { "See changes" } }
                button type="button" data-dismiss aria-describedby=(label) { "Dismiss" }
            }
        }
    }
}

pub fn headline(notice: &LossNotice) -> String {
    format!("{} in {}", notice.headline(), text::clip(&notice.place(), 150))
}

/// A notice quotes the call and the undo command in backticks. If there are more, they are the agent's.
pub fn words(text: &str) -> Markup {
    html! {
        @if text.matches('`').count() == 4 {
            @for (index, part) in text.split('`').enumerate() {
                @if index % 2 == 1 { code { (shown(part)) } } @else { (shown(part)) }
            }
        } @else {
            (shown(text))
        }
    }
}
