//! The controls at the foot of a pending request.
//!
//! `assets/card.js` reads three attributes. `data-do` names a button's action, `aria-keyshortcuts` gives a
//! control its key, and `data-editing` shows an element only while the command's editor is open, or closed.

use maud::{Markup, Render, html};

use super::{exact, shown};
use crate::model::text::{self, capitalized};
use crate::model::view::Actions;
use crate::model::{Asked, Kind, NextMode, Scope};

/// Suggestions. Any time that `--for` takes can be typed.
const DURATIONS: [&str; 5] = ["15m", "1h", "8h", "1d", "7d"];

pub fn actions(asked: &Asked, words: &Actions) -> Markup {
    let is_question = asked.kind == Kind::Question;
    // Answers are picked by key, and a stray letter among those keys must not end every question.
    let key = |key| (!is_question).then_some(key);
    html! {
        @if let Some(covers) = &asked.covers { div.terms data-editing="false" { (scopes(&asked.scopes, covers, asked.follows)) } }
        div.actions {
            @if !asked.modes.is_empty() { (modes(&asked.modes)) }
            @if !is_question { (message(words)) }
            p.problem role="alert" {}
            div.buttons {
                @if is_question {
                    (button("primary", "answer", words.yes, Some("Ctrl+Enter")))
                } @else {
                    (button("primary", "approve", by_editor(words.yes, "Approve edit"), Some("a")))
                }
                (button("danger", "deny", words.no, key("d")))
                // An approver may not edit what runs on someone else's machine.
                @if asked.command.is_some() && asked.approvers.is_empty() {
                    (button("", "edit", by_editor("Edit", "Cancel edit"), Some("e")))
                }
            }
        }
        div.other-actions {
            @if let Some(rule) = &asked.rule { div data-editing="false" { (stop_asking(rule)) } }
            @if let Some(hand_back) = words.hand_back { (button("quiet", "release", hand_back, key("t"))) }
        }
    }
}

/// The first is the one that the terminal would choose.
fn modes(modes: &[NextMode]) -> Markup {
    html! {
        label.mode {
            "Continue with"
            select name="mode" aria-keyshortcuts="s" {
                @for NextMode { mode, label } in modes { option value=(mode) { (label) } }
            }
        }
    }
}

fn stop_asking(rule: &str) -> Markup {
    html! {
        (button("quiet", "show-rule", "Stop asking about this", None))
        dialog.rule aria-labelledby="rule-title" {
            h2 #rule-title { "Stop asking about this?" }
            p.faint {
                "This approves the request and adds the rule below to your " code { "config.toml" } ", where it applies to "
                "every project. Delete it there to be asked again."
            }
            pre.code { code { (shown(rule.trim_end())) } }
            div.buttons {
                button type="button" data-do="hide-rule" autofocus { "Cancel" }
                button.primary type="button" data-do="add-rule" data-rule=(exact(rule)) { "Add rule and approve" }
            }
        }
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

fn message(words: &Actions) -> Markup {
    html! {
        div.message {
            textarea name="message" rows="1" aria-label="Message to the agent" aria-keyshortcuts="m"
                placeholder=(words.reason_hint) {}
            small { kbd { "Ctrl+Enter" } " " (by_editor(words.no, "Approve edit")) }
        }
    }
}

fn scopes(scopes: &[Scope], covers: &str, follows: bool) -> Markup {
    let meaning = |scope: Scope| match scope {
        Scope::Once => "Only this once. You will be asked again next time.".to_owned(),
        _ => format!("Allows {} {}.", text::visible(covers), scope.reach(follows)),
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
