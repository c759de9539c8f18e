//! The controls at the foot of a pending request. `data-do` names a button's action for the script.

use maud::{Markup, html};

use super::capitalized;
use crate::model::{Kind, Request, Scope, text};

pub fn actions(request: &Request) -> Markup {
    let (yes, no, prompt) = match request.asked.kind {
        Kind::Approval => ("Approve", "Deny", Some("Tell the agent why (optional)")),
        Kind::Plan => ("Approve plan", "Reject", Some("What should change? (optional)")),
        Kind::Question => ("Send", "Decline", None),
    };
    html! {
        @if let Some(prompt) = prompt {
            div.terms {
                textarea name="message" rows="1" aria-label="Message to the agent" aria-keyshortcuts="m"
                    placeholder=(prompt) {}
                @if let Some(covers) = &request.asked.covers { (scopes(&request.asked.scopes, covers)) }
            }
        }
        div.actions {
            p.problem role="alert" {}
            div.buttons {
                @if request.asked.kind == Kind::Question {
                    button.primary data-do="answer" { (yes) }
                } @else {
                    (button("primary", "approve", yes, "a"))
                }
                (button("danger", "deny", no, "d"))
                @if request.asked.command.is_some() { (button("", "edit", "Edit", "e")) }
                (button("quiet", "release", "Hand back to terminal", "t"))
            }
        }
    }
}

fn button(class: &str, action: &str, label: &str, key: &str) -> Markup {
    html! {
        button class=(class) type="button" data-do=(action) aria-keyshortcuts=(key) {
            span { (label) } kbd aria-hidden="true" { (key) }
        }
    }
}

fn scopes(scopes: &[Scope], covers: &str) -> Markup {
    let meaning = |scope: Scope| match scope {
        Scope::Once => "This call only. The next one like it is held again.".to_owned(),
        _ => format!("Allows {} {}.", text::visible(covers), scope.reach()),
    };
    html! {
        fieldset.scopes aria-label="Scope of the approval" {
            div.segments {
                @for scope in scopes {
                    label {
                        input type="radio" name="scope" value=(scope) checked[*scope == Scope::Once]
                            data-meaning=(meaning(*scope)) aria-describedby="scope-meaning";
                        (capitalized(&scope.to_string()))
                    }
                }
            }
            output #scope-meaning { (meaning(Scope::Once)) }
        }
    }
}
