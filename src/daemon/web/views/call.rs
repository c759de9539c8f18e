//! What a held call says: its whole command with the held parts marked, its diffs, or its input.

use maud::{Markup, html};

use super::{diff, shown};
use crate::model::{Request, text};

pub fn call(request: &Request) -> Markup {
    html! {
        div.call {
            @if let Some(command) = &request.asked.command {
                pre.code.command { code { (marked(command, &request.asked.held)) } }
                // A part inside `sh -c '…'` may be spelled otherwise in the line.
                @for part in request.asked.held.iter().filter(|part| !command.contains(*part)) {
                    p.faint { "Held inside it: " code { mark { (shown(part)) } } }
                }
            } @else if request.asked.diffs.is_empty() {
                pre.code { code { (shown(format!("{:#}", request.asked.input))) } }
            }
            @for change in &request.asked.diffs { (diff::of_change(change, request.asked.project_root.as_deref())) }
        }
        @if let Some(command) = request.asked.command.as_ref().filter(|_| request.is_pending()) { (editor(command)) }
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
        div.editor data-editing="true" hidden {
            label for="edited" { "Run this instead" }
            // The parser drops one newline after the tag, which must not be the command's own.
            textarea #edited .code name="command" spellcheck="false" autocapitalize="off" autocorrect="off" {
                "\n" (command)
            }
            p.faint {
                "Your edit is checked like any command, and approved only this once. If it risks more, you are asked again."
                @if text::visible(command) != command {
                    b { " The hidden characters marked above are in this field too." }
                }
            }
        }
    }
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
}
