//! A held call as the agent wrote it: a command with its held parts marked, or a tool's input. A pending
//! command also has an editor, which is hidden until it is wanted.

use maud::{Markup, html};
use serde_json::Value;

use super::shown;
use crate::model::text;

pub fn command(line: &str, held: &[String]) -> Markup {
    html! {
        div.call {
            pre.code.command { code { (marked(line, held)) } }
            // A part inside `sh -c '…'` may be spelled otherwise in the line.
            @for part in held.iter().filter(|part| !line.contains(*part)) {
                p.faint { "Held inside it: " code { mark { (shown(part)) } } }
            }
        }
    }
}

pub fn input(tool: &str, input: &Value) -> Markup {
    html! { pre.code { code { b { (shown(tool)) } " " (shown(format!("{input:#}"))) } } }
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

pub fn editor(command: &str) -> Markup {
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
