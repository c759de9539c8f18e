//! Diffs: what a file tool would change, what a call would lose, and what changed on the Timeline.
//!
//! Each arrives as the hunks of a unified diff, with its secrets masked, and is laid out with line numbers.

use std::path::Path;

use maud::{Markup, html};

use super::shown;
use crate::model::text::{self, capitalized};
use crate::model::{Diff, FileDiff, LostLines};

/// Bounds on one file's diff on the timeline, which a phone must be able to lay out.
const MOST_LINES: usize = 1000;
const LONGEST_LINE: usize = 1000;

pub fn of_change(change: &Diff, root: Option<&Path>) -> Markup {
    let path = Path::new(&change.path);
    let path = root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path);
    let count = |sign| change.diff.lines().filter(|line| line.starts_with(sign)).count();
    html! {
        figure.diff {
            figcaption {
                code { (shown(path.to_string_lossy())) }
                span.added { "+" (count('+')) }
                span.removed { "−" (count('-')) }
            }
            (lines(&change.diff))
            @if change.diff.is_empty() { div.hunk { "No line changes." } }
        }
    }
}

pub fn of_lost_lines(lost: &LostLines) -> Markup {
    html! {
        section.lost-lines aria-labelledby="lost-title" {
            h3 #lost-title { "Would be lost" }
            div tabindex="0" role="group" aria-label="The files and their lines" {
                @for file in &lost.files {
                    figure.diff {
                        figcaption {
                            code { (shown(&file.path)) }
                            @if let Some(note) = &file.note { small { (shown(capitalized(note))) } }
                        }
                        (lines(&file.diff))
                    }
                }
            }
            @if lost.more_files > 0 { p.faint { "and " (text::count(lost.more_files, "more file")) } }
        }
    }
}

/// The diffs of one file during the entry with this id.
pub fn of_file(id: &str, diffs: &[FileDiff]) -> Markup {
    let start = |diff: &str| -> String {
        let lines = diff.split_terminator('\n').take(MOST_LINES);
        lines.map(|line| format!("{}\n", text::clip(line, LONGEST_LINE))).collect()
    };
    html! {
        div.diffs {
            @for FileDiff { diff, .. } in diffs.iter().filter(|file| !file.diff.is_empty()) {
                @let start = start(diff);
                div.diff tabindex="0" role="group" aria-label="Diff" { (lines(&start)) }
                @if start.trim_end() != diff.trim_end() {
                    p.faint { "This is cut short. " code { "holdpoint diff " (id) } " shows all of it." }
                }
            }
            @if diffs.iter().all(|file| file.diff.is_empty()) { p.faint { "No line changed." } }
        }
    }
}

fn lines(diff: &str) -> Markup {
    html! {
        @for (number, line) in numbered(diff) {
            @let class = match line.chars().next() {
                Some('+') => "added",
                Some('-') => "removed",
                Some(' ') => "kept",
                _ => "hunk",
            };
            @let (sign, text) = line.split_at(usize::from(number.is_some()));
            div class=(class) data-line=[number] { span.sign { (sign) } (shown(text)) }
        }
    }
}

/// Each line of a unified diff with its number: in the old file if it is removed, else in the new.
fn numbered(diff: &str) -> Vec<(Option<usize>, &str)> {
    let (mut old, mut new) = (1.., 1..);
    let start = |header: &str, sign| {
        header.split([' ', ',']).find_map(|word| word.strip_prefix(sign)?.parse::<usize>().ok()).unwrap_or(1)
    };
    let number = |line| {
        let number = match str::chars(line).next() {
            Some('-') => old.next(),
            Some('+') => new.next(),
            Some(' ') => old.next().and(new.next()),
            _ => {
                (old, new) = (start(line, '-').., start(line, '+')..);
                None
            }
        };
        (number, line)
    };
    // Not `lines`, which would hide a carriage return.
    diff.split_terminator('\n').map(number).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn diff_lines_are_numbered_from_their_hunk() {
        let lines = numbered("@@ -7,2 +9,2 @@\n a\n-b\n+c\r\n");
        assert_eq!(lines[1..], [(Some(9), " a"), (Some(8), "-b"), (Some(10), "+c\r")]);
    }
}
