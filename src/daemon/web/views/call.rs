//! What a held call says: its whole command with the held parts marked, its diffs, or its input.

use std::path::Path;

use maud::{Markup, html};

use super::shown;
use crate::model::{Diff, Request, text};

pub fn call(request: &Request) -> Markup {
    html! {
        div.call {
            @if let Some(command) = &request.command {
                pre.code.command { code { (marked(command, &request.held)) } }
                // A part inside `sh -c '…'` may be spelled otherwise in the line.
                @for part in request.held.iter().filter(|part| !command.contains(*part)) {
                    p.faint { "Held inside it: " code { mark { (shown(part)) } } }
                }
            } @else if request.diffs.is_empty() {
                pre.code { code { (shown(format!("{:#}", request.input))) } }
            }
            @for change in &request.diffs { (diff(change, request.project_root.as_deref())) }
        }
        @if let Some(command) = request.command.as_ref().filter(|_| request.is_pending()) { (editor(command)) }
    }
}

fn marked(command: &str, held: &[String]) -> Markup {
    let mut spans: Vec<_> = held
        .iter()
        .filter(|part| !part.is_empty())
        .flat_map(|part| command.match_indices(part.as_str()))
        .map(|(start, part)| (start, start + part.len()))
        .collect();
    spans.sort_unstable();
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (start, end) in spans {
        if end > done {
            let start = start.max(done);
            pieces.push((&command[done..start], &command[start..end]));
            done = end;
        }
    }
    html! {
        @for (before, part) in pieces { (shown(before)) mark { (shown(part)) } }
        (shown(&command[done..]))
    }
}

fn editor(command: &str) -> Markup {
    html! {
        div.editor hidden {
            label for="edited" { "Run this instead" }
            // The parser drops one newline after the tag, which must not be the command's own.
            textarea #edited .code name="command" spellcheck="false" autocapitalize="off" autocorrect="off" {
                "\n" (command)
            }
            p.faint {
                "An edit is approved once, and judged afresh: if it risks more, you are asked again."
                @if text::visible(command) != command {
                    b { " The hidden characters marked above are in this field too." }
                }
            }
        }
    }
}

fn diff(change: &Diff, root: Option<&Path>) -> Markup {
    let path = Path::new(&change.path);
    let path = root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path);
    let lines = numbered(&change.diff);
    let count = |sign| lines.iter().filter(|(_, line)| line.starts_with(sign)).count();
    html! {
        figure.diff {
            figcaption {
                code { (shown(path.to_string_lossy())) }
                span.added { "+" (count('+')) }
                span.removed { "−" (count('-')) }
            }
            @for (number, line) in &lines {
                @let class = match line.chars().next() {
                    Some('+') => "added",
                    Some('-') => "removed",
                    Some(' ') => "kept",
                    _ => "hunk",
                };
                div class=(class) data-line=[number] { (shown(line)) }
            }
            @if lines.is_empty() { div.hunk { "No line changes." } }
        }
    }
}

/// Each line of a unified diff with its number: in the old file if it is removed, else in the new.
fn numbered(diff: &str) -> Vec<(Option<usize>, &str)> {
    let (mut old, mut new) = (0.., 0..);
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
    fn held_parts_are_marked_without_losing_or_repeating_text() {
        for (held, expected) in [
            (&["rm é"][..], "ls; <mark>rm é</mark>; <mark>rm é</mark> b"),
            (&["rm é b", "é b", "ls"], "<mark>ls</mark>; rm é; <mark>rm é b</mark>"),
            (&["", "absent"], "ls; rm é; rm é b"),
        ] {
            let held: Vec<String> = held.iter().map(|part| part.to_string()).collect();
            assert_eq!(marked("ls; rm é; rm é b", &held).into_string(), expected);
        }
    }

    #[test]
    fn diff_lines_are_numbered_from_their_hunk() {
        let lines = numbered("@@ -7,2 +9,2 @@\n a\n-b\n+c\r\n");
        assert_eq!(lines[1..], [(Some(9), " a"), (Some(8), "-b"), (Some(10), "+c\r")]);
    }
}
