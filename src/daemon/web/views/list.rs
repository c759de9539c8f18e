//! The list of who is waiting: a group for each session of each project, and a row for each request.

use maud::{Markup, html};

use super::{card, icon, shown};
use crate::model::{Kind, Request, text};

pub fn project(request: &Request) -> &str {
    request.asked.project.as_deref().unwrap_or("No project")
}

pub fn group(request: &Request) -> Markup {
    let root = request.asked.project_root.as_ref().map(|root| root.to_string_lossy()).unwrap_or_default();
    let session = text::sha256(format!("{:?}", (&root, &request.asked.host, &request.asked.session)));
    html! {
        section.group data-project=(text::sha256(&*root)) data-session=(session) {
            header {
                h2 title=(text::visible(&root)) {
                    b { (shown(project(request))) } " "
                    span { (shown(&request.asked.host)) " · " (text::session(&request.asked.session)) }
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

pub fn row(request: &Request) -> Markup {
    let title = request.asked.questions.first().map_or(&request.asked.title, |first| &first.question);
    let root = request.asked.project_root.as_ref().map(|root| format!("{}/", root.display()));
    let in_project = root
        .filter(|_| request.asked.command.is_none())
        .and_then(|root| request.asked.summary.strip_prefix(&root));
    let plan_lines = request.asked.plan.as_ref().map_or(0, |plan| plan.lines().count());
    html! {
        li.row data-id=(request.id) data-kind=(request.asked.kind) data-status=(request.state.status()) {
            a href={ "/requests/" (request.id) } tabindex="-1" {
                span.kind { (icon(request)) span.sr-only { (request.asked.kind) ": " } }
                span.title { (text::one_line(title, 200)) }
                span.gist {
                    @match request.asked.kind {
                        Kind::Approval => code { (text::one_line(in_project.unwrap_or(&request.asked.summary), 200)) },
                        Kind::Question => (text::count(request.asked.questions.len(), "question")),
                        Kind::Plan => (text::count(plan_lines, "line")),
                    }
                }
                span.clocks {
                    @if request.is_pending() { (card::clocks(request)) } @else { (card::standing(request)) }
                }
            }
        }
    }
}
