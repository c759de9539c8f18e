//! One request in full. A live update replaces the `data-slot` elements and nothing else, so no
//! input may go inside one.

use maud::{Markup, html};

use super::{Icon, actions, call, capitalized, diff, icon, list, markdown, moment, questions, shown};
use crate::model::{Decision, Delivery, Kind, Request, Status, text, units};

pub fn card(request: &Request) -> Markup {
    html! {
        article.card data-id=(request.id) data-digest=(request.digest) data-kind=(request.kind)
            data-status=(request.status) aria-labelledby="card-title" {
            form novalidate {
                div.body {
                    (heading(request))
                    @match request.kind {
                        Kind::Approval => { (stakes(request)) (call::call(request)) }
                        Kind::Question => (questions::questions(request)),
                        Kind::Plan => (plan(request.plan.as_deref().unwrap_or_default())),
                    }
                    div data-slot="review" { (review(request)) }
                    @if let Some(lost) = &request.lost_lines { (diff::of_lost_lines(lost)) }
                    (facts(request))
                }
                footer {
                    @if request.is_pending() { (actions::actions(request)) }
                    div.ending {
                        div data-slot="outcome" role="status" { @if !request.is_pending() { (outcome(request)) } }
                        button type="button" data-do="next" { "Continue" }
                    }
                }
            }
        }
    }
}

fn heading(request: &Request) -> Markup {
    let title = match (request.kind, request.questions.len()) {
        (Kind::Question, 1) => "The agent has a question".to_owned(),
        (Kind::Question, many) => format!("The agent has {many} questions"),
        (Kind::Plan, _) => "The agent has a plan".to_owned(),
        (Kind::Approval, _) => request.title.clone(),
    };
    html! {
        header {
            p.origin {
                span.kind { (icon(request)) }
                b { (shown(list::project(request))) }
                span {
                    (shown(&request.host)) " · " (text::session(&request.session)) @if request.agent.is_some() {
                        " · subagent"
                    }
                }
            }
            p.clocks data-slot="clocks" { @if request.is_pending() { (clocks(request)) } }
            h2 #card-title tabindex="-1" { (shown(title)) }
        }
    }
}

/// The time waited, and the time left or why there is no limit.
pub fn clocks(request: &Request) -> Markup {
    html! {
        span { "waiting " (moment("since", request.created_at)) } " "
        @if request.deferred {
            span { "agent stopped" }
        } @else if let Some(end) = request.expires_at {
            span.left { (moment("until", end)) " left" }
        } @else if request.mirrored {
            span { "also in the terminal" }
        }
    }
}

/// What would be lost, and whether it can be brought back.
fn stakes(request: &Request) -> Markup {
    html! {
        @if let Some(changed) = &request.changed {
            p.note.warn { (icon(Icon::Warning)) span { b { "Asked again. " } (shown(changed)) } }
        }
        @if !request.effects.is_empty() {
            ul.effects aria-label="What would be lost" {
                @for effect in &request.effects {
                    li {
                        span { b { (shown(&effect.verb)) } " " code { (shown(&effect.target)) } }
                        span.tag { (effect.id) }
                        @if !effect.detail.is_empty() { span.detail { (shown(&effect.detail)) } }
                    }
                }
            }
        }
        @if let Some(undo) = &request.undo {
            @let (tone, sign, lead) = match undo.possible {
                true => ("good", Icon::Undo, "Can be undone: "),
                false => ("bad", Icon::Warning, "Cannot be undone: "),
            };
            p.note.undo.(tone) { (icon(sign)) span { b { (lead) } (shown(&undo.detail)) } }
        }
    }
}

fn plan(plan: &str) -> Markup {
    html! {
        div.prose { (markdown::render(plan)) }
        // Rendering drops some text, such as a link definition that nothing uses.
        details { summary { "Markdown source" } pre.code { code { (shown(plan)) } } }
    }
}

fn review(request: &Request) -> Markup {
    html! {
        @if let Some(review) = &request.review {
            div.review data-opinion=(review.opinion) {
                p {
                    "A model advises: " b { (review.opinion) } " "
                    span.tag data-risk=(review.risk) { (review.risk) " risk" }
                    @if review.drifted { " " span.tag.warn { "strays from the task" } }
                }
                p { (shown(&review.reason)) }
            }
        } @else if let Some(error) = &request.review_error {
            p.review.faint { "The reviewer gave no advice: " (shown(error)) }
        }
    }
}

fn facts(request: &Request) -> Markup {
    html! {
        dl.facts {
            @if request.kind == Kind::Approval { dt { "Held by" } dd { (shown(&request.reason)) } }
            @if let Some(cwd) = &request.cwd { dt { "Folder" } dd { (shown(cwd.to_string_lossy())) } }
            dt { "Session" }
            dd { (shown(&request.session)) @if let Some(agent) = &request.agent { ", subagent " (shown(agent)) } }
            dt { "Request" }
            dd {
                a href={ "/v1/requests/" (request.id) } target="_blank" title="As JSON" {
                    (request.id)
                } ", " (shown(&request.tool))
            }
        }
    }
}

/// "Approved by cli", "Expired".
pub fn standing(request: &Request) -> String {
    let status =
        if request.status == Status::Released { "handed back".into() } else { request.status.to_string() };
    let by = request.decided_by.as_ref().map(|by| format!(" by {}", text::visible(by)));
    capitalized(&status) + &by.unwrap_or_default()
}

fn outcome(request: &Request) -> Markup {
    let sequel = match (request.status, request.delivery) {
        (_, Some(Delivery::Sent)) => {
            Some("Sent to the agent. If its terminal was answered first, that answer stands.")
        }
        (_, Some(Delivery::Overtaken)) => Some("The terminal was answered first, so that answer stands."),
        (Status::Expired, _) => Some("Nobody decided in time."),
        (Status::Withdrawn, _) => Some("The agent stopped waiting."),
        (Status::Superseded, _) => {
            Some("More was at stake than this showed, so a new request took its place.")
        }
        (Status::Released, _) => Some("The agent's terminal takes it from here."),
        _ if request.deferred => Some("The agent collects this when its session is resumed."),
        _ => None,
    };
    html! {
        p {
            b { (standing(request)) }
            @if let Some(end) = request.decided_at { " after " (units::show_time(request.waited(end))) }
        }
        @if let Some(said) = request.decision.as_ref().and_then(Decision::words) { p.said { (shown(said)) } }
        @if let Some(sequel) = sequel { p.faint { (sequel) } }
    }
}
