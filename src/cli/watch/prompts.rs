//! What the screen says about the next step.
//!
//! [`prompt`] is the question below the main pane, and [`keys`] the hints in the footer; both depend on the mode.
//! [`help`], [`empty`] and [`batch`] take the main pane's place.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::app::App;
use super::batch::Batch;
use super::inbox::Inbox;
use super::mode::{Key, Mode, Tab};
use super::page::{Page, marker, one_line};
use super::{agents, choices, detail};
use crate::model::{Kind, Request, Verb, text};

const REQUEST_KEYS: &[Key] = &[
    ("a", "Approve once, accept a plan, or start answering"),
    ("s", "Approve, and remember it for the turn, session, project or always"),
    ("m", "Accept a plan, and choose the agent's permission mode"),
    ("n", "Stop asking about this: see a rule, and add it to your config"),
    ("e", "Edit the command, then approve it"),
    ("d", "Deny, with a reason for the agent"),
    ("t", "Hand back to the agent's terminal, with any message that you typed"),
    ("A  D", "List this session's waiting calls, then approve or deny them all"),
];

const SHARED_KEYS: &[Key] = &[
    ("Tab", "Switch between requests and agents"),
    ("↑ ↓  j k", "Move in the list; g and G go to the first and last"),
    ("Space  b", "Scroll a long text, as do PgDn and PgUp"),
    ("x", "Dismiss the notice of lost work"),
    ("Esc", "Leave a prompt; what you typed is kept"),
    ("Ctrl-J", "Start a new line while typing"),
    ("q", "Quit; requests keep waiting"),
];

pub fn help(page: &mut Page, tab: Tab) {
    let (own, legend) = match tab {
        Tab::Requests => (REQUEST_KEYS, "In the list, ! is a held call, ? a question and ≡ a plan."),
        Tab::Agents => (agents::KEYS, agents::LEGEND),
    };
    page.text(["Keys".bold()]);
    page.gap();
    for (key, does) in own.iter().chain(SHARED_KEYS) {
        page.item(format!("{key:<10}").cyan(), [Span::raw(*does)]);
    }
    page.gap();
    page.text([legend.dim()]);
}

pub fn empty(page: &mut Page, app: &App) {
    if let Some(needs) = app.roster.summary() {
        page.text([format!("No request is waiting, but {needs}.").bold()]);
        return page.text(["Press ".into(), "Tab".cyan().bold(), " to see the agents.".into()]);
    }
    page.text(["Nothing is waiting.".bold()]);
    page.text(["Calls that would destroy something appear here, as do questions and plans.".into()]);
    page.gap();
    for (command, does) in [
        ("holdpoint demo", "sends sample requests; run it in another terminal"),
        ("holdpoint install", "connects your agent"),
        ("holdpoint doctor", "checks that it is connected"),
    ] {
        if page.width < 50 {
            page.text([command.cyan()]);
            page.item("  ".into(), [does.dim()]);
        } else {
            page.item(format!("{command:<19}").cyan(), [does.dim()]);
        }
    }
}

/// Everything that one Enter would decide.
pub fn batch(page: &mut Page, batch: &Batch, inbox: &Inbox) {
    for request in &batch.requests {
        page.gap();
        if inbox.has_ended(&request.id) {
            page.text(["No longer waiting: ".yellow(), one_line(&request.asked.title).dim()]);
        } else {
            detail::call(page, &request.view());
        }
    }
}

/// The prompt below the main pane, in the modes that have one.
pub fn prompt(page: &mut Page, app: &App) {
    match (&app.mode, app.inbox.current()) {
        (Mode::All(Batch { requests, verb, edited }), _) => {
            let waiting = requests.iter().filter(|request| !app.inbox.has_ended(&request.id)).count();
            let action = text::capitalized(&verb.to_string());
            page.text([format!("{action} the {} above?", text::count(waiting, "request")).bold()]);
            if *edited > 0 {
                let commands = text::count(*edited, "command");
                page.text([format!("This leaves out {commands} that you have edited.").yellow()]);
            }
            if let (Verb::Deny, Some(first)) = (verb, requests.first()) {
                page.field(marker(true, ""), &app.batch_reason, first.view().actions.reason_hint);
            }
        }
        (Mode::Reply, _) => app.roster.current().into_iter().for_each(|row| agents::reply_prompt(page, row)),
        (Mode::Stop, _) => {
            app.roster.current().into_iter().for_each(|row| agents::stop_prompt(page, &row.agent))
        }
        (Mode::Edit, Some(card)) => {
            page.text(["Run this instead.".bold(), " If it risks more, you are asked again.".dim()]);
            page.field(marker(true, ""), &card.command, "");
        }
        (Mode::Deny, Some(card)) => {
            let actions = card.request.view().actions;
            page.text([format!("{} with a reason", actions.no).bold()]);
            page.field(marker(true, ""), &card.reason, actions.reason_hint);
        }
        (Mode::Choose(cursor), Some(card)) => {
            match &card.request.asked.covers {
                Some(covers) => page.text([
                    "Approve for how long?".bold(),
                    format!(" A grant covers {}.", one_line(covers)).into(),
                ]),
                None => page.text(["How should the agent go on?".bold()]),
            }
            for (index, choice) in choices::of(&card.request).into_iter().enumerate() {
                let start = if index == 0 { 0 } else { page.rows.len() };
                page.item(marker(index == *cursor, &format!("{:<9}", choice.name)), [choice.meaning.dim()]);
                if index == *cursor {
                    page.focus_from(start);
                }
            }
        }
        (Mode::Rule, Some(card)) => {
            page.text([
                "Add this to your config, and approve?".bold(),
                " It applies in every project.".into(),
            ]);
            card.request.asked.rule.iter().for_each(|rule| page.quote(0, [rule.trim_end().into()]));
        }
        _ => {}
    }
}

/// The keys that would do something now.
pub fn keys(app: &App) -> Vec<Key> {
    const BACK: Key = ("Esc", "back");
    let other = if app.tab == Tab::Agents { "requests" } else { "agents" };
    let always = [("Tab", other), ("?", "help"), ("q", "quit")];
    match (&app.mode, app.pending(), app.inbox.current().map(|card| &card.form)) {
        (Mode::Help, ..) => vec![BACK],
        (Mode::All(Batch { verb: Verb::Approve, .. }), ..) => vec![("Enter", "approve all"), BACK],
        (Mode::All(_), ..) => vec![("Enter", "deny all"), BACK],
        (Mode::Reply, ..) => vec![("Enter", "send"), ("Ctrl-J", "new line"), BACK],
        (Mode::Stop, ..) => vec![("Enter", "stop"), BACK],
        (Mode::Browse, ..) if app.tab == Tab::Agents => {
            [agents::actions(&app.roster), always.into()].concat()
        }
        (Mode::Browse, Some(request), _) => [actions(app, request), always.into()].concat(),
        (Mode::Browse, None, _) if app.inbox.waiting() > 0 => {
            [&[("Enter", "next request")], &always[..]].concat()
        }
        (Mode::Browse, None, Some(_)) => [&[("Enter", "close")], &always[..]].concat(),
        (Mode::Browse, None, _) => always.into(),
        (_, None, _) => vec![("Esc", "back; it has ended, so nothing will be sent")],
        (Mode::Choose(_), ..) => vec![("↑↓", "choose"), ("Enter", "approve"), BACK],
        (Mode::Rule, ..) => vec![("Enter", "add and approve"), BACK],
        (Mode::Edit, ..) => vec![("Enter", "approve as edited"), ("Ctrl-J", "new line"), BACK],
        (Mode::Deny, Some(request), _) => vec![("Enter", request.view().actions.no), BACK],
        (Mode::Answer, _, Some(form)) if form.is_on_send() => vec![("Enter", "send"), ("↑", "change"), BACK],
        (Mode::Answer, _, Some(form)) if form.is_typing() => vec![("↑↓", "move"), ("Enter", "next"), BACK],
        (Mode::Answer, ..) => vec![("↑↓", "move"), ("Enter", "choose"), ("Tab", "next"), BACK],
    }
}

fn actions(app: &App, request: &Request) -> Vec<Key> {
    let keys = [
        (true, ("a", if request.asked.kind == Kind::Question { "answer" } else { "approve" })),
        (request.asked.scopes.len() > 1, ("s", "scope")),
        (!request.asked.modes.is_empty(), ("m", "mode")),
        (request.asked.command.is_some(), ("e", "edit")),
        (true, ("d", request.view().actions.no)),
        (request.view().actions.hand_back.is_some(), ("t", "hand back")),
        (request.asked.rule.is_some(), ("n", "stop asking")),
        (app.inbox.session_approvals().count() > 1, ("A/D", "all")),
    ];
    keys.into_iter().filter_map(|(applies, key)| applies.then_some(key)).collect()
}
