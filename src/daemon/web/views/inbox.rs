//! The inbox page: a list and a pane, which the event stream fills.

use maud::{Markup, html};

use super::{Icon, card, icon, page};
use crate::model::Request;

const KEYS: [(&[&str], &str); 10] = [
    (&["j", "k"], "Next or previous request"),
    (&["a"], "Approve"),
    (&["d"], "Deny, or reject a plan"),
    (&["m"], "Write to the agent"),
    (&["s"], "Change the scope"),
    (&["e"], "Edit the command"),
    (&["t"], "Hand back to the terminal"),
    (&["1–9"], "Pick an option"),
    (&["Ctrl+Enter"], "Send answers, or an edited command"),
    (&["Esc"], "Leave a text field"),
];

/// `linked` is the request that the URL names, which need not be pending.
pub fn page(linked: Option<&Request>) -> Markup {
    let content = html! {
        main #inbox .inbox data-view="loading" {
            h1.sr-only { "Inbox" }
            div.side {
                a.skip href="#pane" { "Skip to the request" }
                nav #list .list aria-label="Waiting requests" {}
                button #help .quiet type="button" { "Keyboard shortcuts" kbd aria-hidden="true" { "?" } }
            }
            div #pane .pane tabindex="-1" {
                button #back .quiet.back type="button" { (icon(Icon::Back)) "All requests" }
                @if let Some(request) = linked { (card::card(request)) }
            }
            (empty())
            (keys())
            (bulk())
        }
    };
    page::frame("Inbox", &content)
}

fn empty() -> Markup {
    html! {
        section #empty .blank tabindex="-1" aria-labelledby="empty-title" {
            span.seal { (icon(Icon::Check)) }
            h2 #empty-title { "Nobody is waiting" }
            p {
                "When an agent is about to destroy something, has a question or offers a plan, it shows up here."
            }
            dl.steps {
                div { dt { "See it work" } dd { code { "holdpoint demo" } } }
                div { dt { "Guard your agents" } dd { code { "holdpoint install" } } }
                div { dt { "Expected a request?" } dd { code { "holdpoint doctor" } } }
            }
        }
    }
}

fn keys() -> Markup {
    html! {
        dialog #keys aria-labelledby="keys-title" {
            form method="dialog" {
                h2 #keys-title { "Keyboard shortcuts" }
                dl.keys {
                    @for (keys, action) in KEYS {
                        div { dt { (action) } dd { @for key in keys { kbd { (key) } } } }
                    }
                }
                div.buttons {
                    label { input #single-keys type="checkbox"; " Use single-key shortcuts" }
                    button autofocus { "Close" }
                }
            }
        }
    }
}

fn bulk() -> Markup {
    html! {
        dialog #bulk aria-labelledby="bulk-title" {
            form method="dialog" {
                h2 #bulk-title { "Decide all" }
                p.faint { "Only these, once each. Questions, plans and later arrivals stay in the inbox." }
                ul.batch tabindex="0" aria-label="Requests to decide" {}
                textarea name="message" rows="1" aria-label="Message to the agent"
                    placeholder="Tell the agent why (optional)" {}
                div.buttons {
                    button value="" autofocus { "Cancel" }
                    button #bulk-confirm .primary value="confirm" { "Confirm" }
                }
            }
        }
    }
}
