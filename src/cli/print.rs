//! Printing for all commands: tables, diffs and JSON.
//!
//! Text from an agent can hold escape sequences, or pose as holdpoint's own output. Pass it through [`line`] or
//! [`quote`], which make it safe for a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal};

use anyhow::Result;
use console::{Alignment, StyledObject, measure_text_width, pad_str, style};
use jiff::Timestamp;
use serde::Serialize;

use crate::model::{Verdict, text, units};

/// `println!`, except that a closed pipe is no failure.
macro_rules! say {
    ($($arguments:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stdout(), $($arguments)*);
    }};
}

pub fn json(value: &impl Serialize) -> Result<()> {
    // JSON escapes most control characters, but not all that a terminal would act on.
    say!("{}", text::escape_hidden(&serde_json::to_string_pretty(value)?));
    Ok(())
}

/// Someone else's text, safe to print on one line.
pub fn line(text: impl Display) -> String {
    text::one_line(&text.to_string(), 1000)
}

/// Prints someone else's text whole. The bar shows where it ends, so it cannot pose as ours.
pub fn quote(text: &str) {
    for line in text::visible(text).lines() {
        say!("  {} {line}", style("│").dim());
    }
}

/// Quotes the lines of a diff, in colour.
pub fn diff(diff: &str) {
    for line in text::visible(diff).lines() {
        let line = match line.chars().next() {
            Some('+') => style(line).green(),
            Some('-') => style(line).red(),
            _ => style(line),
        };
        say!("  {} {line}", style("│").dim());
    }
}

/// Aligned columns. On a terminal the last is cut to fit.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let header = header.map(|title| style(title).dim().to_string());
    let rows: Vec<[String; N]> = [header].into_iter().chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    let room = console::Term::stdout().size_checked().map(|(_, columns)| usize::from(columns));
    for row in rows {
        let cells: Vec<_> =
            row.iter().zip(widths).map(|(cell, width)| pad_str(cell, width, Alignment::Left, None)).collect();
        let row = cells.join("  ");
        say!("{}", console::truncate_str(row.trim_end(), room.unwrap_or(usize::MAX), "…"));
    }
}

pub fn ago(time: Timestamp) -> String {
    format!("{} ago", units::show_time(units::between(time, Timestamp::now())))
}

pub fn verdict(verdict: Verdict) -> StyledObject<&'static str> {
    let word = style(verdict.as_str()).bold();
    match verdict {
        Verdict::Pass | Verdict::Allow => word.green(),
        Verdict::Hold => word.yellow(),
        Verdict::Deny => word.red(),
    }
}

/// Whether a person is there to answer a prompt.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// A `holdpoint` command for the person to type.
pub fn command_line(arguments: &str) -> StyledObject<String> {
    style(format!("holdpoint {arguments}")).cyan()
}
