//! The panes of the agents view: the list, the agent under the cursor in full, the prompts and the keys.

use jiff::Timestamp;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::roster::{Roster, Row};
use crate::cli::watch::mode::{Key, Mode};
use crate::cli::watch::page::{Page, marker, one_line};
use crate::model::{Agent, AgentState, Message, MessageStatus, text, units};

pub const KEYS: &[Key] = &[
    ("r", "Reply: an idle agent wakes, and a working one hears at its next call"),
    ("S", "Stop: end its turn before its next call runs"),
    ("Enter", "Open the request that it is waiting for"),
];

pub const LEGEND: &str = "In the list, ! needs you. An overlap is a file that another agent has changed too.";

/// The keys that would do something to the agent under the cursor.
pub fn actions(roster: &Roster) -> Vec<Key> {
    let Some(Row { agent, .. }) = roster.current() else { return Vec::new() };
    let keys = [
        (!agent.requests.is_empty(), ("Enter", "open request")),
        (agent.hears.is_some(), ("r", "reply")),
        (agent.can_stop, ("S", "stop")),
    ];
    keys.into_iter().filter_map(|(applies, key)| applies.then_some(key)).collect()
}

/// Beside the main pane an agent has up to three rows, and above it one.
pub fn list(page: &mut Page, roster: &Roster, is_beside: bool, now: Timestamp) {
    let current = roster.current().map(|row| &row.agent.session);
    for row @ Row { agent, .. } in roster.rows() {
        let is_current = current == Some(&agent.session);
        let mark = marker(is_current, if agent.needs_person { "! " } else { "  " });
        let style = if is_current { Style::new().cyan().bold() } else { Style::new() };
        let notes = [(!agent.overlaps.is_empty(), " overlap"), (row.has_draft(), " draft")];
        let notes: String = notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect();
        let title = format!("{} {}", agent.place(), text::session(&agent.session));
        if is_beside {
            page.gap();
        }
        let start = page.rows.len();
        if is_beside {
            page.row(mark, Span::styled(title, style.bold()), notes.yellow());
            agent.task.iter().for_each(|task| page.row("    ".into(), task.into(), "".into()));
            page.row("    ".into(), status(agent, now), "".into());
        } else {
            let Span { content, style: status_style } = status(agent, now);
            let notes = if notes.is_empty() { notes } else { format!("{notes} ·") };
            let right = text::clip(&format!("{notes} {content}"), page.width / 2).into_owned();
            let about = format!("{title}  {}", agent.task.as_deref().unwrap_or_default());
            page.row(mark, Span::styled(about, style), Span::styled(right, status_style));
        }
        if is_current {
            page.focus_from(start);
        }
    }
}

/// What fits in a few rows comes first, so that a long last message pushes none of it out of sight.
pub fn detail(page: &mut Page, roster: &Roster, mode: &Mode, now: Timestamp) {
    let Some(row @ Row { agent, .. }) = roster.current() else {
        if roster.is_loaded {
            page.text(["No agent is running.".bold()]);
            page.text(["A session appears here from its start or its next prompt.".into()]);
        }
        return;
    };
    page.text([agent.place().bold(), format!("  {}  ", agent.name()).dim(), status(agent, now)]);
    let files = || text::and_more(&agent.files[..agent.files.len().min(3)].join(", "), agent.file_count);
    let facts = [
        ("Task", agent.task.as_deref().map(Span::raw)),
        ("Changed", (agent.file_count > 0).then(|| files().into())),
        ("Warning", agent.warning().map(Stylize::yellow)),
        ("Message", agent.messages.last().map(progress)),
    ];
    for (label, fact) in facts {
        if let Some(Span { content, style }) = fact {
            page.item(format!("{label:<9}").dim(), [Span::styled(one_line(&content), style)]);
        }
    }
    // In the reply's prompt, the field shows it.
    if row.has_draft() && !matches!(mode, Mode::Reply) {
        let label = if agent.hears.is_some() {
            "Your draft:"
        } else {
            "You typed this, but the agent did not get it:"
        };
        section(page, label.yellow(), Some(row.draft.text()));
    }
    if let Some(said) = &agent.last_message {
        section(page, "Its last message".bold(), Some(said));
        // A reply answers how it ends.
        if matches!(mode, Mode::Reply) {
            page.focus_from(page.rows.len() - 1);
        }
    }
    for message in agent.messages.iter().rev() {
        let title = format!("Message from {}, {} ago", one_line(&message.by), time_since(message.at, now));
        section(page, title.bold(), message.text.as_deref());
        page.text([progress(message)]);
    }
    if agent.file_count > 3 {
        section(page, format!("Changed {}", text::count(agent.file_count, "file")).bold(), None);
        agent.files.iter().for_each(|file| page.item("  ".into(), [one_line(file).into()]));
    }
}

pub fn reply_prompt(page: &mut Page, Row { agent, draft, .. }: &Row) {
    let hears = agent.hears.as_deref().map_or("It has ended.".red(), |hears| one_line(hears).dim());
    page.text([format!("To {} in {}. ", agent.name(), agent.place()).bold(), hears]);
    page.field(marker(true, ""), draft, "A message approves nothing");
}

pub fn stop_prompt(page: &mut Page, agent: &Agent) {
    page.text([format!("Stop {} in {}?", agent.name(), agent.place()).bold()]);
    page.text(["Its next call will not run; one that is running goes on.".into()]);
    if !agent.requests.is_empty() {
        page.text(["What it is waiting for is denied.".yellow()]);
    }
    if agent.messages.iter().any(|message| message.status == MessageStatus::Queued) {
        page.text(["Its queued messages are dropped.".yellow()]);
    }
}

fn section(page: &mut Page, title: Span, quoted: Option<&str>) {
    page.gap();
    page.text([title]);
    quoted.into_iter().for_each(|quoted| page.quote(0, [quoted.trim_end().into()]));
}

/// "Asks a question · 3m".
fn status(agent: &Agent, now: Timestamp) -> Span<'static> {
    let status = format!("{} · {}", one_line(&agent.status), time_since(agent.since, now));
    match agent.state {
        AgentState::Failed => status.red().bold(),
        _ if agent.needs_person => status.yellow().bold(),
        AgentState::Working => status.green(),
        _ => status.dim(),
    }
}

fn progress(message: &Message) -> Span<'static> {
    let progress = one_line(&message.progress());
    match message.status {
        MessageStatus::Queued => progress.yellow(),
        MessageStatus::Delivered => progress.green(),
        MessageStatus::Undelivered => progress.red(),
    }
}

fn time_since(then: Timestamp, now: Timestamp) -> String {
    units::show_time(units::between(then, now))
}
