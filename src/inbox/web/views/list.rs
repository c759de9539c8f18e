//! The list beside the pane: a row for each request, under a heading for its session.
//!
//! Each request brings both its row and an empty group. `assets/list.js` uses the group only if the session
//! has none yet.

use maud::{Markup, html};

use super::{card, icon, shown};
use crate::model::view::Body;
use crate::model::{Asked, Request, View, text};

pub fn group(asked: &Asked, view: &View) -> Markup {
    let root = asked.project_root.as_ref().map(|root| root.to_string_lossy()).unwrap_or_default();
    let parent =
        asked.project_root.as_deref().and_then(|root| root.parent()?.file_name()).unwrap_or_default();
    let session = text::sha256(format!("{root}\0{}\0{}", asked.host, asked.session));
    html! {
        section.group data-project=(text::sha256(&*root)) data-session=(session) data-name=[&asked.project] {
            header {
                h2 title=(text::visible(&root)) {
                    b { span.parent hidden { (shown(parent.to_string_lossy())) "/" } (view.project) } " "
                    // Not the view's agent, which may be one of the session's subagents.
                    span { (shown(&asked.host)) " " (text::session(&asked.session)) }
                }
                div.bulk hidden {
                    button.quiet type="button" data-bulk="approve" { "Approve all" }
                    button.quiet type="button" data-bulk="deny" { "Deny all" }
                }
            }
            ul {}
        }
    }
}

pub fn row(request: &Request, view: &View) -> Markup {
    let asked = &request.asked;
    let root = asked.project_root.as_ref().map(|root| format!("{}/", root.display()));
    let in_project = root.and_then(|root| asked.summary.strip_prefix(&root)).unwrap_or(&asked.summary);
    html! {
        li.row data-id=(request.id) data-kind=(asked.kind) data-status=(request.state.status()) {
            a href={ "/requests/" (request.id) } tabindex="-1" {
                span.kind { (icon(&view.body)) span.sr-only { (asked.kind) ": " } }
                span.title { (text::clip(&view.title, 200)) }
                span.draft.tag.warn { @if request.is_pending() { "Draft" } @else { "Not sent" } }
                span.preview {
                    @match view.body {
                        Body::Command { line, .. } => code { (text::one_line(line, 200)) },
                        Body::Diffs(_) | Body::Input { .. } => code { (text::one_line(in_project, 200)) },
                        Body::Questions(questions) => (text::count(questions.len(), "question")),
                        Body::Plan(plan) => (text::count(plan.lines().count(), "line")),
                    }
                }
                span.clocks {
                    @match &view.outcome {
                        None => (card::clocks(request)),
                        Some(outcome) => (outcome.headline),
                    }
                }
            }
        }
    }
}
