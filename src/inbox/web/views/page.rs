//! The frame around every page, and the pages for errors and for signing in.
//!
//! The frame has the top bar, the notices of lost work and the places for the scripts' messages. A browser
//! that is not signed in can fetch no asset, so its pages have no script and carry their style inline.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Icon, icon, shown, undo};
use crate::inbox::role::is_hub;
use crate::inbox::web::assets;
use crate::model::text::capitalized;

const TABS: [(&str, &str); 5] = [
    ("Inbox", "/"),
    ("Agents", "/agents"),
    ("Timeline", "/timeline"),
    ("History", "/history"),
    ("Grants", "/grants"),
];

/// `name` titles the page, and picks its tab.
pub fn frame(name: &str, content: &Markup) -> Markup {
    let head = html! {
        link rel="icon" href="/inbox/assets/idle.svg";
        @for sheet in ["base", "controls", "inbox", "card", "questions", "plan", "records", "timeline", "agents"] {
            link rel="stylesheet" href={ "/inbox/assets/" (sheet) ".css" };
        }
        script type="module" src="/inbox/assets/main.js" {}
    };
    let body = html! {
        header.top {
            (brand())
            nav aria-label="Pages" {
                @for (tab, path) in TABS.into_iter().filter(|(_, path)| !(is_hub() && *path == "/timeline")) {
                    a href=(path) aria-current=[(tab == name).then_some("page")] {
                        (tab) @if path == "/" { " " span #count .count hidden {} }
                        @if path == "/agents" { " " span #needing .count title="Agents that need you" hidden {} }
                    }
                }
            }
            span #connection .connection { "Connecting" }
            button #notify .quiet type="button" aria-pressed="false" hidden {
                (icon(Icon::Bell)) span { "Notify me" }
            }
        }
        section #losses .losses aria-label="Lost work" hidden {
            header { b {} button.quiet type="button" data-dismiss { "Dismiss all" } }
            ul {}
        }
        (content)
        (undo::dialog())
        div.messages {
            p #toast .toast role="status" {}
            p #offline .offline role="alert" {}
            noscript {
                p.offline { "The inbox needs JavaScript. In a terminal, use " code { "holdpoint watch" } "." }
            }
        }
        p #news .sr-only role="status" {}
    };
    document(name, &head, &body)
}

pub fn error(heading: &str, message: &str) -> Markup {
    let content = html! {
        main.blank {
            h1 { (heading) }
            p { (shown(capitalized(message))) "." }
            a.button href="/" { "Go to the inbox" }
        }
    };
    frame(heading, &content)
}

pub fn signed_out() -> Markup {
    let explanation = html! {
        h1 { @if is_hub() { "Sign in with your invitation link" } @else { "Sign in from your terminal" } }
        p { "This inbox controls what your agents may do, so it opens only with a link from holdpoint." }
    };
    sign_in_page(&explanation)
}

pub fn wrong_link(was_signed_in: bool) -> Markup {
    let explanation = html! {
        h1 { "This sign-in link does not work" }
        p { "It is incomplete, was good for one use only, or is from before a sign-out." }
        @if was_signed_in { p { "This browser is still signed in, so you can also " a href="/" { "go to the inbox" } "." } }
    };
    sign_in_page(&explanation)
}

pub fn sign_in_steps() -> Markup {
    html! {
        dl.steps {
            @if is_hub() {
                div { dt { "Whoever runs this hub can make you a new link" } dd { code { "holdpoint people add NAME --renew" } } }
            } @else {
                div { dt { "On this computer" } dd { code { "holdpoint inbox" } } }
                div { dt { "For another device" } dd { code { "holdpoint inbox --print" } } }
            }
        }
    }
}

fn sign_in_page(explanation: &Markup) -> Markup {
    let body = html! { header.top { (brand()) } main.blank { (explanation) (sign_in_steps()) } };
    document("Sign in", &html! { style { (PreEscaped(assets::BASE_STYLE)) } }, &body)
}

fn brand() -> Markup {
    html! { span.brand { span.logo {} span { "holdpoint" } } }
}

fn document(name: &str, head: &Markup, body: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content";
                title { (name) " · holdpoint" }
                (head)
            }
            body { (body) }
        }
    }
}
