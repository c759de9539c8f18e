//! The main pane: the request under the cursor, in full.
//!
//! It lays out the request's [`View`], which has the words: what would be lost first, then the call, then where
//! it comes from.

use jiff::Timestamp;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::inbox::Card;
use super::mode::Mode;
use super::page::{Page, one_line, paint};
use super::{list, markdown};
use crate::model::view::{Body, Line, Tone};
use crate::model::{Diff, LostLines, View, text};

/// Underlined as well, to show without colour.
const HELD: Style = Style::new().red().bold().underlined();

/// In a command of more rows than this, the held part could be out of sight.
const SHORT: usize = 4;

pub fn write(page: &mut Page, card: &Card, mode: &Mode, now: Timestamp) {
    let view = card.request.view();
    if let Some(outcome) = &view.outcome {
        page.text([format!(" {} ", outcome.headline).yellow().bold().reversed()]);
        outcome.said.iter().for_each(|said| page.quote(0, [said.as_str().into()]));
        outcome.details.iter().for_each(|detail| page.text([detail.as_str().dim()]));
        page.gap();
    }
    // In any other mode, the prompt shows what is being typed.
    if let (Mode::Browse, Some(draft)) = (mode, card.draft()) {
        let label = if card.request.is_pending() {
            "Your draft:"
        } else {
            "You typed this, but the agent did not get it:"
        };
        page.text([label.yellow()]);
        page.quote(0, [draft.into()]);
        page.gap();
    }
    if let Body::Questions(_) = view.body {
        card.form.write(page, matches!(mode, Mode::Answer));
        page.gap();
        view.context.iter().for_each(|line| write_line(page, line));
    } else {
        call(page, &view);
        card.request.asked.lost_lines.iter().for_each(|lost| write_lost_lines(page, lost));
        page.gap();
    }
    let mut fact = |label: &str, text: &str| page.item(format!("{label:<10}").dim(), [text.into()]);
    view.facts.iter().for_each(|line| fact(line.label, &line.text));
    fact("", &list::times(&card.request, now));
    view.remark.iter().for_each(|remark| fact("", remark));
}

/// What would be lost, whether it can be undone, why the agent wants it, and the call.
pub fn call(page: &mut Page, view: &View) {
    page.text([view.title.as_str().bold()]);
    view.stakes.iter().chain(&view.advice).chain(&view.context).for_each(|line| write_line(page, line));
    page.gap();
    match view.body {
        Body::Command { line, held } => write_command(page, line, held),
        Body::Diffs(diffs) => diffs.iter().for_each(|diff| write_diff(page, diff)),
        Body::Plan(plan) => markdown::write(page, plan),
        Body::Input { input, .. } => page.quote(0, [format!("{input:#}").into()]),
        Body::Questions(_) => {}
    }
}

fn write_line(page: &mut Page, line: &Line) {
    let (mark, style) = match line.tone {
        _ if line.effect.is_some() => ("• ", Style::new().red()),
        Tone::Plain => ("  ", Style::new().dim()),
        Tone::Good => ("↺ ", Style::new().green()),
        Tone::Warning => ("! ", Style::new().yellow()),
        Tone::Bad => ("✗ ", Style::new().red().bold()),
    };
    let label = (!line.label.is_empty()).then(|| Span::styled(format!("{}: ", line.label), style));
    page.item(Span::styled(mark, style), label.into_iter().chain([line.text.as_str().into()]));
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
