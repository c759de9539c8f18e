//! The Agents page: an empty list for the feed to fill, and the row of one agent.
//!
//! A live update replaces only those `data-slot` elements of a row that have changed. The reply box is in none of
//! them, so it keeps its text and the focus.

use maud::{Markup, html};

use super::{Icon, icon, moment, page, shown};
use crate::model::{Agent, AgentState, Message, MessageStatus, text};
use crate::state::history::ProjectNames;

pub fn page() -> Markup {
    let content = html! {
        main.records {
            h1 { "Agents" }
            p.faint { "What each agent is doing. Those that need you come first." }
            ul #agents .sheet hidden {}
            section #no-agents .blank hidden {
                h2 { "No agent is running" }
                p { "Each session appears here when it starts. If you expected one, run " code { "holdpoint doctor" } "." }
            }
        }
    };
    page::frame("Agents", &content)
}

pub fn row(agent: &Agent, names: &ProjectNames) -> Markup {
    html! {
        li.agent data-has-ended[agent.hears.is_none()] {
            header data-slot="heading" { (heading(agent, names)) }
            div data-slot="words" { (words(agent)) }
            div data-slot="links" { (links(agent)) }
            div data-slot="files" { (files(agent)) }
            div data-slot="sent" { @for each in &agent.messages { (message(each)) } }
            form.reply {
                textarea name="reply" rows="1" placeholder="Tell it something"
                    aria-label={ "Message to " (agent.name()) } {}
                button aria-keyshortcuts="Control+Enter" { "Send" }
                div data-slot="stop" {
                    @if agent.can_stop {
                        button.danger type="button" data-stop aria-label={ "Stop " (agent.name()) } { "Stop" }
                    }
                }
                p.faint data-slot="hears" { (agent.hears.as_deref().unwrap_or("It has ended, so it gets no more messages.")) }
                p.problem role="alert" {}
            }
        }
    }
}

fn heading(agent: &Agent, names: &ProjectNames) -> Markup {
    let tone = match agent.state {
        AgentState::Failed => "bad",
        _ if agent.needs_person => "warn",
        AgentState::Working => "good",
        _ => "",
    };
    let parents = agent.project_root.as_deref().map(|root| names.parents_of(root)).unwrap_or_default();
    html! {
        h2 {
            (shown(parents)) (agent.place()) " "
            span { (agent.name()) }
        }
        p.state { span.tag.(tone) { (shown(&agent.status)) } " " (moment("since", agent.since)) }
    }
}

fn words(agent: &Agent) -> Markup {
    html! {
        @if let Some(task) = &agent.task { p.task { b { "Its task: " } (shown(task)) } }
        @if let Some(said) = &agent.last_message {
            div.last-message tabindex="0" role="group" aria-label="Its last message" { p.said { (shown(said)) } }
        }
        @if let Some(warning) = agent.warning() { p.note.warn { (icon(Icon::Warning)) span { (warning) } } }
    }
}

fn links(agent: &Agent) -> Markup {
    html! {
        @if let Some(oldest) = agent.requests.first() {
            a.button href={ "/requests/" (oldest) } {
                @match agent.requests.len() {
                    1 => "Open its request",
                    count => { "Open the first of its " (count) " requests" }
                }
            }
        }
    }
}

fn files(agent: &Agent) -> Markup {
    let unlisted = agent.file_count.saturating_sub(agent.files.len());
    html! {
        @if agent.file_count > 0 {
            details {
                summary { "Changed " (text::count(agent.file_count, "file")) }
                ul {
                    @for path in &agent.files { li { code { (shown(path)) } } }
                    @if unlisted > 0 { li.faint { "and " (unlisted) " more" } }
                }
            }
            @if agent.machine.is_none() {
                form action="/timeline" {
                    button.quiet name="session" value=(agent.session) { "See its timeline" }
                }
            }
        }
    }
}

fn message(message: &Message) -> Markup {
    html! {
        p.sent.bad[message.status == MessageStatus::Undelivered] {
            span.faint { "You, by " (shown(&message.by)) ": " }
            @if let Some(text) = &message.text { (shown(text)) " " }
            span.progress { (shown(message.progress())) }
        }
    }
}
