//! The list of who is waiting: a group for each session of each project, and a row for each request.

use maud::{Markup, html};

use super::{card, icon, shown};
use crate::model::{Kind, Request, text};

pub fn project(request: &Request) -> &str {
    request.asked.project.as_deref().unwrap_or("No project")
}

pub fn group(request: &Request) -> Markup {
    let root = request.project_root.as_ref().map(|root| root.to_string_lossy()).unwrap_or_default();
    let parent =
        request.project_root.as_deref().and_then(|root| root.parent()?.file_name()).unwrap_or_default();
    let session = text::sha256(format!("{:?}", (&root, &request.host, &request.session)));
    html! {
        section.group data-project=(text::sha256(&*root)) data-session=(session) data-name=(project(request)) {
            header {
                h2 title=(text::visible(&root)) {
                    b { span.parent hidden { (shown(parent.to_string_lossy())) "/" } (shown(project(request))) } " "
                    span { (shown(&request.host)) " · " (text::session(&request.session)) }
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
                span.draft.tag.warn { @if request.is_pending() { "Draft" } @else { "Not sent" } }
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
