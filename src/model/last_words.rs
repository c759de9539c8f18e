//! Reading what an agent says at the end of a turn.

const LONGEST: usize = 4000;

/// The message, or its end if it is long, since that is where its conclusion or question is.
pub fn shortened(message: &str) -> String {
    super::text::clip_start(message.trim(), LONGEST).into_owned()
}

/// Whether its last paragraph of prose asks something. A list of options or a block of code may follow that.
pub fn ask_a_question(message: &str) -> bool {
    let prose: String = message.split("```").step_by(2).collect::<Vec<_>>().join("\n\n").replace('\r', "");
    let paragraphs = prose.rsplit("\n\n").filter(|paragraph| !paragraph.trim().is_empty());
    for paragraph in paragraphs {
        if paragraph.lines().any(has_question) {
            return true;
        }
        if !paragraph.lines().filter(|line| !line.starts_with(' ')).all(is_list_item) {
            break;
        }
    }
    false
}

/// A `?` in code, in a URL or inside a quotation is not the agent's question.
fn has_question(line: &str) -> bool {
    let prose: String = line.split('`').step_by(2).collect::<Vec<_>>().join("x");
    let ends_question = |word: &str| {
        let word = word.trim_end_matches(['*', '_', ')']);
        word.ends_with('?') && word.contains(char::is_alphanumeric)
    };
    let is_quoted = prose.trim_start().starts_with(['>', '#', '|']);
    !is_quoted
        && (prose.split_whitespace().any(ends_question)
            || prose.trim_end().ends_with(" ?")
            || prose.contains(['？', '؟']))
}

fn is_list_item(line: &str) -> bool {
    let marker = line.split_whitespace().next().unwrap_or("-").trim_matches('*');
    let is_numbered = marker.len() <= 3 && marker.ends_with(['.', ')']);
    matches!(marker, "" | "-" | "+" | "•") || is_numbered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_counts_where_the_message_ends_on_it() {
        for (message, asks) in [
            ("Should I use PostgreSQL or SQLite?", true),
            ("Done.\n\n**Do you want me to push?** I can also wait.", true),
            ("Which one?\n\n1. PostgreSQL\n   with a pool\n2. SQLite\n", true),
            ("Shall I run this?\r\n\r\n```sh\r\nrm -r build\r\n```", true),
            ("Should I rename it to `order_id`?", true),
            ("どちらにしますか？", true),
            ("On continue ?", true),
            ("Done. All 12 tests pass.", false),
            ("Why did it fail? A stale lock.\n\nI removed it, and the build passes.", false),
            ("I replaced `unwrap()` with `?` and `a ? b : c`.", false),
            ("It is at https://example.com/?page=2 now.", false),
            ("Added:\n\n```rust\nlet a = read()?\n```", false),
            ("The dialog now says \"Are you sure?\" first.", false),
            ("", false),
        ] {
            assert_eq!(ask_a_question(message), asks, "{message}");
        }
    }

    #[test]
    fn a_long_message_keeps_its_end() {
        let kept = shortened(&format!("{} Shall I?", "é".repeat(5000)));
        assert!(kept.starts_with("…é") && kept.ends_with(" Shall I?"));
        assert_eq!(kept.chars().count(), LONGEST);
        assert_eq!(shortened(" Done.\n"), "Done.");
    }
}
