//! One request in full: what would be lost first, then the call, then where it comes from.

use jiff::Timestamp;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::app::standing;
use super::inbox::Card;
use super::page::{Page, paint};
use super::{list, markdown};
use crate::model::{Decision, Diff, Kind, LostLines, Opinion, Request, Undo, text};

/// Underlined as well, to show without colour.
const HELD: Style = Style::new().red().bold().underlined();

/// In a command of more rows than this, the held part could be out of sight.
const SHORT: usize = 4;

pub fn write(page: &mut Page, card: &Card, answering: bool, now: Timestamp) {
    let request = &card.request;
    if !request.is_pending() {
        page.text([format!(" {} ", standing(request)).yellow().bold().reversed()]);
        if let Some(words) = request.decision.as_ref().and_then(Decision::words) {
            page.quote(0, [words.into()]);
        }
        page.gap();
    }
    match (request.kind, &request.plan) {
        (Kind::Question, _) => card.form.write(page, answering),
        (_, Some(plan)) => {
            page.text(["Review a plan".bold()]);
            page.gap();
            markdown::write(page, if plan.trim().is_empty() { "(The agent sent no text.)" } else { plan });
        }
        _ => {
            approval(page, request);
            request.lost_lines.iter().for_each(|lost| write_lost_lines(page, lost));
        }
    }
    page.gap();
    facts(page, request, now);
}

/// What would be lost, whether it can be undone, and the call.
pub fn approval(page: &mut Page, request: &Request) {
    page.text([one_line(&request.title).bold()]);
    if let Some(changed) = &request.changed {
        page.item("! ".yellow().bold(), [one_line(changed).yellow()]);
    }
    for effect in &request.effects {
        let line = effect.to_string();
        let news = line
            .strip_prefix(&format!("{} (", request.title))
            .and_then(|more| more.strip_suffix(')'))
            .unwrap_or(&line);
        if !news.eq_ignore_ascii_case(&request.title) {
            page.item("• ".red(), [one_line(news).into()]);
        }
    }
    if let Some(Undo { possible, detail }) = &request.undo {
        let (mark, words) = match possible {
            true => ("↺ ".green(), "Can be undone".green()),
            false => ("✗ ".red(), "Cannot be undone".red().bold()),
        };
        page.item(mark, [words, format!(": {}", one_line(detail)).into()]);
    }
    if let Some(review) = &request.review {
        let advice = one_line(&review.to_string());
        let is_wary = review.drifted || review.opinion != Opinion::Approve;
        page.item(
            "» ".dim(),
            ["A model advises: ".dim(), if is_wary { advice.yellow() } else { advice.into() }],
        );
    }
    page.gap();
    match &request.command {
        Some(command) => write_command(page, command, &request.held),
        None if request.diffs.is_empty() => page.quote(0, [format!("{:#}", request.input).into()]),
        None => {}
    }
    request.diffs.iter().for_each(|diff| write_diff(page, diff));
}

fn write_command(page: &mut Page, command: &str, held: &[String]) {
    let is_long = command.len() > SHORT * page.width || command.lines().count() > SHORT;
    // A part is not spelled as in the command if it came from a script, or had its quoting undone.
    for part in held.iter().filter(|part| *part != command && (is_long || !command.contains(*part))) {
        page.item("held: ".dim(), [Span::styled(text::one_line(part, SHORT * page.width), HELD)]);
    }
    let found = held.iter().flat_map(|part| command.match_indices(part.as_str()));
    page.quote(0, paint(command, found.map(|(start, part)| (start..start + part.len(), HELD))));
}

fn write_diff(page: &mut Page, Diff { path, diff }: &Diff) {
    page.gap();
    page.text([one_line(path).bold()]);
    write_lines(page, diff);
}

fn write_lost_lines(page: &mut Page, lost: &LostLines) {
    page.gap();
    page.text(["Would be lost:".red().bold()]);
    for file in &lost.files {
        let note = file.note.as_deref().map(|note| format!("  ({})", one_line(note))).unwrap_or_default();
        page.text([one_line(&file.path).bold(), note.dim()]);
        write_lines(page, &file.diff);
    }
    if lost.more_files > 0 {
        page.text([format!("and {}", text::count(lost.more_files, "more file")).into()]);
    }
}

fn write_lines(page: &mut Page, diff: &str) {
    for line in diff.split_terminator('\n') {
        let line = match line.chars().next() {
            Some('+') => line.green(),
            Some('-') => line.red(),
            Some('@') => line.cyan(),
            _ => line.into(),
        };
        page.quote(0, [line]);
    }
}

fn facts(page: &mut Page, request: &Request, now: Timestamp) {
    let mut fact = |name: &str, value: &str| page.item(format!("{name:<9}").dim(), [one_line(value).into()]);
    if request.kind == Kind::Approval {
        fact("why", &request.reason);
    }
    if let Some(error) = &request.review_error {
        fact("reviewer", &format!("failed, as {error}"));
    }
    if let Some(cwd) = &request.cwd {
        fact("folder", &cwd.to_string_lossy());
    }
    let agent = request.agent.as_ref().map(|agent| format!(", subagent {agent}")).unwrap_or_default();
    fact("session", &format!("{} ({}, {}){agent}", request.session, request.host, request.tool));
    fact("request", &format!("{} · {}", request.id, list::times(request, now)));
    if request.is_pending() && request.mirrored {
        fact("", "The agent's terminal is asking too; the first answer wins.");
    } else if request.is_pending() && request.deferred {
        fact("", "The agent has stopped, and collects the decision when it is resumed.");
    }
}

/// Whole, but with no line break by which it could pose as another field.
pub fn one_line(text: &str) -> String {
    text::one_line(text, usize::MAX)
}
