//! The inbox page: an empty list and pane for the feed to fill, what to show when there is nothing, and the
//! dialogs for the shortcuts and for deciding all of a session's approvals.

use maud::{Markup, html};

use super::{Icon, icon, page};

const KEYS: [(&[&str], &str); 11] = [
    (&["j", "k"], "Next or previous request"),
    (&["a"], "Approve"),
    (&["d"], "Deny, or reject a plan"),
    (&["A", "D"], "Approve or deny all in this session"),
    (&["m"], "Write to the agent"),
    (&["s"], "Choose an approval's scope, or a plan's mode"),
    (&["e"], "Edit the command"),
    (&["t"], "Hand back to the terminal"),
    (&["1–9"], "Pick an answer"),
    (&["Ctrl+Enter"], "Send answers or an edit, or deny with your message"),
    (&["Esc"], "Leave a text field"),
];

/// `linked` is the id of the request that the URL names, which need not be pending.
pub fn page(linked: Option<&str>) -> Markup {
    let content = html! {
        main #inbox .inbox data-view="loading" data-linked=[linked] {
            h1.sr-only { "Inbox" }
            div.side {
                a.skip href="#pane" { "Skip to the request" }
                nav #list .list aria-label="Waiting requests" {}
                button #help .quiet type="button" { "Keyboard shortcuts" kbd aria-hidden="true" { "?" } }
            }
            div #pane .pane tabindex="-1" {
                button #back .quiet.back type="button" { (icon(Icon::Back)) "All requests" }
            }
            (empty())
            section #signed-out .blank { h2 { "Sign in again from your terminal" } (page::sign_in_steps()) }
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
                "When an agent is about to destroy something, has a question or proposes a plan, it shows up here."
            }
            dl.steps {
                div { dt { "See it work" } dd { code { "holdpoint demo" } } }
                div { dt { "Set up your agents" } dd { code { "holdpoint install" } } }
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
                h2 #bulk-title { span.action { "Decide all" } " in " span.project {} "?" }
                p.faint { "Only these, and only this once. Questions, plans and newer requests keep waiting." }
                div.left-out.note.warn hidden {
                    (icon(Icon::Warning)) div { b { "Left out, because you are editing the command: " } span {} }
                }
                ul.batch tabindex="0" aria-label="Requests to decide" {}
                textarea name="message" rows="1" aria-label="Message to the agent"
                    placeholder="Message to the agent (optional)" {}
                p.problem role="alert" {}
                div.buttons {
                    button autofocus { "Cancel" }
                    button #bulk-confirm .primary type="button" aria-keyshortcuts="Control+Enter" {
                        span { "Confirm" } kbd aria-hidden="true" { "Ctrl+Enter" }
                    }
                }
            }
        }
    }
}
