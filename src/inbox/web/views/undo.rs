//! The Undo button, and the dialog that reports what an undo did.
//!
//! The dialog lists the files that came back and those that did not. It can then overwrite later changes, but
//! only in the files that it listed.

use maud::{Markup, html};
use serde_json::json;

use super::{Icon, exact, icon, shown};
use crate::model::UndoOutcome;
use crate::model::text::{self, capitalized};

const MOST_DONE: usize = 20;
const MOST_LEFT: usize = 200;

/// `described_by` is the id of the element that says what would be undone.
pub fn button(id: &str, label: &str, described_by: &str) -> Markup {
    html! {
        button type="button" data-undo=(id) aria-describedby=(described_by) { (icon(Icon::Undo)) (label) }
    }
}

/// `assets/undo.js` fills it with an [`outcome`], or with the template.
pub fn dialog() -> Markup {
    html! {
        dialog #undo aria-labelledby="undo-title" {}
        template #undo-failed {
            form method="dialog" {
                h2 #undo-title tabindex="-1" { "The undo did not finish" }
                p {}
                div.buttons { button.primary { "Close" } }
            }
        }
    }
}

/// `was_whole` is true if the whole entry was undone, and not only some files.
pub fn outcome(id: &str, outcome: &UndoOutcome, was_whole: bool) -> Markup {
    let UndoOutcome { restored, replaced, merged, removed, .. } = outcome;
    let done = [("restored", restored), ("replaced", replaced), ("merged", merged), ("removed", removed)];
    let left = &outcome.left[..outcome.left.len().min(MOST_LEFT)];
    // Only what is listed can be forced.
    let forcible: Vec<&String> =
        left.iter().filter(|(_, why)| why.yields_to_force()).map(|(path, _)| path).collect();
    let is_rest = was_whole && forcible.len() == outcome.left.len();
    let force = json!({"paths": forcible, "force": true, "is_rest": is_rest});
    html! {
        form method="dialog" {
            h2 #undo-title tabindex="-1" { (shown(outcome.to_string())) }
            @if !left.is_empty() {
                h3 { "Not restored" }
                ul.left-alone {
                    @for (path, why) in left {
                        li { code { (shown(path)) } p.faint { (shown(capitalized(&why.to_string()))) "." } }
                    }
                }
                @if outcome.left.len() > left.len() {
                    p.faint { "and " (outcome.left.len() - left.len()) " more" }
                }
            }
            @if done.iter().any(|(_, files)| !files.is_empty()) {
                @if !left.is_empty() { h3 { "Done" } }
                ul.done {
                    @for (verb, files) in done {
                        @for path in files.iter().take(MOST_DONE) {
                            li { span.verb { (verb) } code { (shown(path)) } }
                        }
                        @if files.len() > MOST_DONE {
                            li { span.verb { (verb) } span { "and " (files.len() - MOST_DONE) " more" } }
                        }
                    }
                }
            }
            @for remark in outcome.remarks.iter().take(MOST_DONE) { p.faint { (shown(remark)) } }
            @if let Some(own) = &outcome.id {
                @if outcome.is_remote {
                    p.faint { "To reverse this undo, run " code { "holdpoint undo " (shown(own)) } " on that machine." }
                } @else {
                    p.faint { "You can reverse this undo " a href={ "/timeline/" (own) } { "on the Timeline" } "." }
                }
            }
            div.buttons {
                button.primary { "Close" }
                @if !forcible.is_empty() {
                    button.danger type="button" data-undo=(id) data-body=(exact(force)) {
                        "Overwrite later changes in " (text::count(forcible.len(), "file"))
                    }
                }
            }
        }
    }
}
