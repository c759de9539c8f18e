//! The controls at the foot of a pending request.
//!
//! `assets/card.js` reads three attributes. `data-do` names a button's action, `aria-keyshortcuts` gives a
//! control its key, and `data-editing` shows an element only while the command's editor is open, or closed.

use maud::{Markup, Render, html};

use super::capitalized;
use crate::model::{Kind, Request, Scope, text};

/// Suggestions. Any time that `--for` takes can be typed.
const DURATIONS: [&str; 5] = ["15m", "1h", "8h", "1d", "7d"];

pub fn actions(request: &Request) -> Markup {
    // Picking answers takes keys, and a stray letter among them must not end every question.
    let key = |key| (request.kind != Kind::Question).then_some(key);
    html! {
        @if let Some(covers) = &request.covers { div.terms data-editing="false" { (scopes(&request.scopes, covers)) } }
        div.actions {
            @match request.kind {
                Kind::Approval => (message("Message to the agent (optional)", "denies")),
                Kind::Plan => (message("What should change? (optional)", "rejects")),
                Kind::Question => {},
            }
            p.problem role="alert" {}
            div.buttons {
                @match request.kind {
                    Kind::Approval => {
                        (button("primary", "approve", by_editor("Approve", "Approve edit"), Some("a")))
                        (button("danger", "deny", "Deny", Some("d")))
                    }
                    Kind::Plan => {
                        (button("primary", "approve", "Approve plan", Some("a")))
                        (button("danger", "deny", "Reject", Some("d")))
                    }
                    Kind::Question => {
                        (button("primary", "answer", "Send", Some("Ctrl+Enter")))
                        (button("danger", "deny", "Decline", None))
                    }
                }
                @if request.command.is_some() { (button("", "edit", by_editor("Edit", "Cancel edit"), Some("e"))) }
            }
        }
        div.other-actions { (button("quiet", "release", "Hand back to terminal", key("t"))) }
    }
}

fn button(class: &str, action: &str, label: impl Render, key: Option<&str>) -> Markup {
    html! {
        button class=(class) type="button" data-do=(action)
            aria-keyshortcuts=[key.map(|key| key.replace("Ctrl", "Control"))] {
            (label) @if let Some(key) = key { kbd aria-hidden="true" { (key) } }
        }
    }
}

fn by_editor(closed: &str, open: &str) -> Markup {
    html! { span data-editing="false" { (closed) } span data-editing="true" hidden { (open) } }
}

/// `refuses` is what Ctrl+Enter does with the message.
fn message(placeholder: &str, refuses: &str) -> Markup {
    html! {
        div.message {
            textarea name="message" rows="1" aria-label="Message to the agent" aria-keyshortcuts="m"
                placeholder=(placeholder) {}
            small { kbd { "Ctrl+Enter" } " " (by_editor(refuses, "approves the edit")) }
        }
    }
}

fn scopes(scopes: &[Scope], covers: &str) -> Markup {
    let meaning = |scope: Scope| match scope {
        Scope::Once => "Only this once. You will be asked again next time.".to_owned(),
        _ => format!("Allows {} {}.", text::visible(covers), scope.reach()),
    };
    html! {
        fieldset.scopes aria-label="How long the approval lasts" aria-keyshortcuts="s" {
            div.segments {
                @for scope in scopes {
                    label {
                        input type="radio" name="scope" value=(scope) checked[*scope == Scope::Once]
                            data-meaning=(meaning(*scope)) aria-describedby="scope-meaning";
                        (capitalized(&scope.to_string()))
                    }
                }
            }
            label.duration hidden {
                "for at most"
                input type="text" name="for" list="durations" placeholder="no limit" autocapitalize="off" autocomplete="off";
                datalist #durations { @for duration in DURATIONS { option value=(duration) {} } }
            }
            output #scope-meaning { (meaning(Scope::Once)) }
        }
    }
}
