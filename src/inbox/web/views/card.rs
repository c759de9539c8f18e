//! One request in full: the layout of its [`View`], which has all of the words about it.
//!
//! `call`, `questions` and `markdown` lay out the agent's own text, and `actions` the controls. While the
//! request is pending, a live update replaces only the `data-slot` elements, so no input may go inside one.

use maud::{Markup, html};

use super::{Icon, actions, call, diff, icon, markdown, moment, questions, shown};
use crate::model::view::{Body, Line, Outcome, Tone};
use crate::model::{Request, View, units};

pub fn card(request: &Request, view: &View) -> Markup {
    html! {
        article.card data-id=(request.id) data-kind=(request.asked.kind) data-status=(request.state.status())
            aria-labelledby="card-title" {
            form novalidate {
                div.body {
                    (heading(request, view))
                    (stakes(&view.stakes))
                    // On a phone, the agent's words would push the command itself out of sight.
                    @if let Body::Command { .. } = view.body {
                        (body(request, &view.body))
                        (labelled("context", &view.context))
                    } @else {
                        (labelled("context", &view.context))
                        (body(request, &view.body))
                    }
                    div data-slot="advice" { @if let Some(advice) = &view.advice { (advice_box(advice)) } }
                    @if let Some(lost) = &request.asked.lost_lines { (diff::of_lost_lines(lost)) }
                    (labelled("facts", &view.facts))
                    p.faint data-slot="remark" { (view.remark.unwrap_or_default()) }
                }
                footer {
                    @match &view.outcome {
                        None => (actions::actions(&request.asked, &view.actions)),
                        Some(outcome) => (ending(request, outcome)),
                    }
                }
            }
        }
    }
}

fn heading(request: &Request, view: &View) -> Markup {
    // The title of questions is the first of them, which the form shows straight below.
    let is_repeated = matches!(view.body, Body::Questions(_));
    html! {
        header {
            span.kind { (icon(&view.body)) }
            p.origin { b { (view.project) } " " span { (view.agent) } }
            p.clocks data-slot="clocks" { @if request.is_pending() { (clocks(request)) } }
            h2 #card-title .sr-only[is_repeated] tabindex="-1" { (view.title) }
        }
    }
}

/// The time waited, and the time left if there is a limit.
pub fn clocks(request: &Request) -> Markup {
    html! {
        span { "waiting " (moment("since", request.asked.created_at)) } " "
        @if let Some(end) = request.expires_at { span.left { (moment("until", end)) " left" } }
    }
}

fn stakes(lines: &[Line]) -> Markup {
    html! {
        @for run in lines.chunk_by(|a, b| a.effect.is_some() && b.effect.is_some()) {
            @match run {
                [Line { effect: None, label, text, tone }] => {
                    p.note.(class(*tone)) {
                        (icon(if *tone == Tone::Good { Icon::Undo } else { Icon::Warning }))
                        span { b { (label) ": " } (text) }
                    }
                }
                effects => {
                    ul.effects {
                        @for line in effects {
                            li { span { (line.text) } @if let Some(id) = line.effect { span.tag { (id) } } }
                        }
                    }
                }
            }
        }
    }
}

fn labelled(class: &str, lines: &[Line]) -> Markup {
    html! {
        @if !lines.is_empty() {
            dl class=(class) { @for line in lines { dt { (line.label) } dd { (line.text) } } }
        }
    }
}

fn body(request: &Request, body: &Body) -> Markup {
    html! {
        @match *body {
            Body::Command { line, held } => {
                (call::command(line, held))
                @if request.is_pending() { (call::editor(line)) }
            }
            Body::Diffs(changes) => {
                div.call {
                    @for change in changes { (diff::of_change(change, request.asked.project_root.as_deref())) }
                }
            }
            Body::Input { tool, input } => { div.call { (call::input(tool, input)) } }
            Body::Questions(asked) => (questions::questions(asked, &request.state)),
            Body::Plan(plan) => {
                div.prose { (markdown::render(plan)) }
                // Rendering drops some text, such as a link definition that nothing uses.
                details { summary { "Markdown source" } pre.code { code { (shown(plan)) } } }
            }
        }
    }
}

fn advice_box(Line { label, text, tone, .. }: &Line) -> Markup {
    html! { p.advice.(class(*tone)) { b { (label) ": " } (text) } }
}

/// `assets/card.js` fills `.unsent` from the person's draft.
fn ending(request: &Request, outcome: &Outcome) -> Markup {
    html! {
        div.ending {
            div.outcome.(class(outcome.tone)) tabindex="-1" {
                p {
                    b { (outcome.headline) }
                    @if let Some(end) = request.state.closed_at() { " after " (units::show_time(request.waited(end))) }
                }
                @if let Some(said) = &outcome.said { p.said { (said) } }
                @for detail in &outcome.details { p.faint { (detail) } }
            }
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

const fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "",
        Tone::Good => "good",
        Tone::Warning => "warn",
        Tone::Bad => "bad",
    }
}
