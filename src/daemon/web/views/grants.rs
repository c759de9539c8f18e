//! The grants page.

use maud::{Markup, html};

use super::{capitalized, moment, page, shown};
use crate::model::{Grant, Subject, text};

pub fn page(grants: &[Grant]) -> Markup {
    let content = html! {
        main.records {
            h1 { "Grants" }
            p.faint { "Approvals that are remembered. Revoke one, and the next call like it is held again." }
            @if grants.is_empty() {
                section.blank {
                    h2 { "Nothing is granted" }
                    p { "When you approve a request, choose a scope wider than Once, and it is listed here." }
                }
            } @else {
                ul.sheet { @for each in grants.iter().rev() { (grant(each)) } }
            }
        }
    };
    page::frame("Grants", &content)
}

fn grant(grant: &Grant) -> Markup {
    html! {
        li.item {
            div {
                p {
                    @match &grant.subject {
                        Subject::Effect { effect, target }
                        if target == "." => { b { (effect) } " on the whole project" }
                        Subject::Effect { effect, target } => { b { (effect) } " on " code { (shown(target)) } }
                        Subject::Program { program } => { b { "Run" } " " code { (shown(program)) } }
                        Subject::Folder { folder }
                        => { b { "Read" } " in " code { (shown(folder.to_string_lossy())) } }
                    }
                }
                p.meta {
                    span.tag { (capitalized(&grant.scope.to_string())) }
                    span { (shown(grant.reach())) }
                    @if let Some(session) = &grant.session { span { "session " (text::session(session)) } }
                    span { "granted " (moment("date", grant.created_at)) }
                    @if let Some(end) = grant.expires_at { span { (moment("until", end)) " left" } }
                }
                p.result role="status" tabindex="-1" {}
            }
            button.danger type="button" data-revoke=(grant.id)
                aria-label={ "Revoke " (text::one_line(&grant.subject.to_string(), 200)) } { "Revoke" }
        }
    }
}
