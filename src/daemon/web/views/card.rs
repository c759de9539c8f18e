//! One request in full. A live update replaces the `data-slot` elements and nothing else, so no
//! input may go inside one.

use maud::{Markup, html};

use super::{Icon, actions, call, diff, icon, list, markdown, moment, questions, shown};
use crate::model::{Dialog, Kind, Request, State, text, units};

pub fn card(request: &Request) -> Markup {
    html! {
        article.card data-id=(request.id) data-kind=(request.kind)
            data-status=(request.status) aria-labelledby="card-title" {
            form novalidate {
                div.body {
                    (heading(request))
                    @match request.asked.kind {
                        Kind::Approval => { (stakes(request)) (call::call(request)) }
                        Kind::Question => (questions::questions(request)),
                        Kind::Plan => (plan(request.asked.plan.as_deref().unwrap_or_default())),
                    }
                    div data-slot="review" { (review(request)) }
                    @if let Some(lost) = &request.asked.lost_lines { (diff::of_lost_lines(lost)) }
                    (facts(request))
                }
                footer { @if request.is_pending() { (actions::actions(request)) } @else { (ending(request)) } }
            }
        }
    }
}

fn ending(request: &Request) -> Markup {
    html! {
        div.ending {
            div.outcome tabindex="-1" { (outcome(request)) }
            button type="button" data-do="next" { "Continue" }
            p.problem role="alert" {}
            div.unsent hidden {
                label for="unsent" { b { "Not sent. " } "You typed this, but the agent did not get it." }
                textarea #unsent rows="1" readonly {}
                button type="button" data-do="copy" { "Copy" }
            }
        }
    }
}

fn heading(request: &Request) -> Markup {
    let title = match (request.asked.kind, request.asked.questions.len()) {
        (Kind::Question, 1) => "The agent has a question".to_owned(),
        (Kind::Question, many) => format!("The agent has {many} questions"),
        (Kind::Plan, _) => "The agent has a plan".to_owned(),
        (Kind::Approval, _) => request.asked.title.clone(),
    };
    html! {
        header {
            p.origin {
                span.kind { (icon(request)) }
                b { (shown(list::project(request))) }
                span {
                    (shown(&request.asked.host)) " · " (text::session(&request.asked.session)) @if request.asked.agent.is_some() {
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
        span { "waiting " (moment("since", request.asked.created_at)) } " "
        @if request.state == State::Deferred {
            span { "agent stopped" }
        } @else if let Some(end) = request.expires_at {
            span.left { (moment("until", end)) " left" }
        } @else if request.asked.dialog == Dialog::Open {
            span { "also in the terminal" }
        }
    }
}

/// What would be lost, and whether it can be brought back.
fn stakes(request: &Request) -> Markup {
    html! {
        @if let Some(changed) = &request.asked.changed {
            p.note.warn { (icon(Icon::Warning)) span { b { "Asked again. " } (shown(changed)) } }
        }
        @if !request.asked.effects.is_empty() {
            ul.effects aria-label="What would be lost" {
                @for effect in &request.asked.effects {
                    li {
                        span { b { (shown(&effect.verb)) } " " code { (shown(&effect.target)) } }
                        span.tag { (effect.id) }
                        @if !effect.detail.is_empty() { span.detail { (shown(&effect.detail)) } }
                    }
                }
            }
        }
        @if let Some(undo) = &request.asked.undo {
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
            @if request.asked.kind == Kind::Approval { dt { "Held by" } dd { (shown(&request.asked.reason)) } }
            @if let Some(cwd) = &request.asked.cwd { dt { "Folder" } dd { (shown(cwd.to_string_lossy())) } }
            dt { "Session" }
            dd { (shown(&request.asked.session)) @if let Some(agent) = &request.asked.agent { ", subagent " (shown(agent)) } }
            dt { "Request" }
            dd {
                a href={ "/v1/requests/" (request.id) } target="_blank" title="As JSON" {
                    (request.id)
                } ", " (shown(&request.asked.tool))
            }
        }
    }
}

/// "Approved by cli", "Expired".
pub fn standing(request: &Request) -> String {
    request.view().outcome.map(|outcome| outcome.headline).unwrap_or_default()
}

fn outcome(request: &Request) -> Markup {
    html! {
        @if let Some(outcome) = request.view().outcome {
            p {
                b { (outcome.headline) }
                @if let Some(end) = request.state.closed_at() { " after " (units::show_time(request.waited(end))) }
            }
            @if let Some(said) = outcome.said { p.said { (said) } }
            @for detail in outcome.details { p.faint { (detail) } }
        }
    }
}
