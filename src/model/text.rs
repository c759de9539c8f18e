//! Small helpers for text, most of it written by an agent.

use std::borrow::Cow;
use std::fmt::Write;
use std::time::Duration;

use sha2::{Digest, Sha256};
use similar::TextDiff;

/// Spells out control, bidirectional and zero-width characters, so that text cannot restyle a
/// terminal or read as something it is not. Newlines and tabs stay.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) {
            let _ = write!(shown, "<U+{:04X}>", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// The same JSON, with hidden characters as escapes.
pub fn escape_hidden(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if is_hidden(c) {
            c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(escaped, "\\u{unit:04x}"));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Whether `visible` spells it out.
pub fn is_hidden(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
            | '\u{180B}'..='\u{180F}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}'
            | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0E}' | '\u{FEFF}' | '\u{FFA0}'
            | '\u{FFF0}'..='\u{FFFB}' | '\u{1BCA0}'..='\u{1BCA3}' | '\u{1D173}'..='\u{1D17A}'
            | '\u{E0000}'..='\u{E0FFF}')
}

/// The text made visible, on one line of at most `width` characters.
pub fn one_line(text: &str, width: usize) -> String {
    let start = clip(text.trim(), width);
    clip(&visible(&start).replace('\n', " ⏎ ").replace('\t', " "), width).into_owned()
}

/// At most `limit` characters of the text, the last an ellipsis if some are missing.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// The same, with the start missing in place of the end.
pub fn clip_start(text: &str, limit: usize) -> Cow<'_, str> {
    match text.chars().count().saturating_sub(limit) {
        0 => Cow::Borrowed(text),
        excess => ['…'].into_iter().chain(text.chars().skip(excess + 1)).collect(),
    }
}

pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The start of a session's id, which is enough to tell sessions apart and to filter by.
pub fn session(id: &str) -> String {
    // A version 7 UUID, as Codex makes, starts with the time: its first 8 digits stay the same for a minute.
    let starts_with_time = id.len() == 36 && id.get(13..15) == Some("-7");
    one_line(&id.chars().take(if starts_with_time { 13 } else { 8 }).collect::<String>(), usize::MAX)
}

/// Text as editors save it: UTF-16 if its byte order mark says so, and otherwise UTF-8 as far as it is valid.
pub fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => {
            // The strict check is the quicker one.
            str::from_utf8(rest).map_or_else(|_| String::from_utf8_lossy(rest).into_owned(), str::to_owned)
        }
    }
}

/// "shop (feature) on devbox", on one line.
pub fn place(project: Option<&str>, branch: Option<&str>, machine: Option<&str>) -> String {
    let branch = branch.map(|branch| format!(" ({branch})")).unwrap_or_default();
    let machine = machine.map(|machine| format!(" on {machine}")).unwrap_or_default();
    one_line(&format!("{}{branch}{machine}", project.unwrap_or("No project")), usize::MAX)
}

/// "1 file", "2 files", "2 branches".
pub fn count(n: usize, noun: &str) -> String {
    let plural = if noun.ends_with("ch") || noun.ends_with("sh") { "es" } else { "s" };
    format!("{n} {noun}{}", if n == 1 { "" } else { plural })
}

/// "a, b and c".
pub fn listed(items: impl Iterator<Item = String>) -> String {
    match items.collect::<Vec<_>>().as_slice() {
        [] => "nothing".to_owned(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

/// "a, b, c and 2 more".
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    and_more(&names.iter().take(3).map(AsRef::as_ref).collect::<Vec<_>>().join(", "), names.len())
}

pub fn and_more(first_three: &str, total: usize) -> String {
    match total.saturating_sub(3) {
        0 => first_three.to_owned(),
        more => format!("{first_three} and {more} more"),
    }
}

/// The line and column of a byte, counted from one.
pub fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = text.get(..offset).unwrap_or_default();
    (before.matches('\n').count() + 1, before.chars().rev().take_while(|c| *c != '\n').count() + 1)
}

/// "line 3, column 1: unknown field `mode`".
pub fn toml_error(text: &str, error: &toml::de::Error) -> String {
    let (line, column) = position(text, error.span().map_or(0, |span| span.start));
    let header = text.lines().nth(line - 1).unwrap_or_default().trim();
    if header.split(['"', '\'', '#']).next().is_some_and(|syntax| syntax.contains('\u{A0}')) {
        return format!(
            "line {line}: it has a non-breaking space, as pasted text may; type its spaces again"
        );
    }
    let is_lone_table = header.starts_with('[') && error.message().ends_with("expected a sequence");
    let why = if is_lone_table {
        &format!("write [{header}] with double brackets, since there may be several")
    } else {
        &with_nearest_word(error.message()).unwrap_or_else(|| error.message().to_owned())
    };
    format!("line {line}, column {column}: {}", why.trim())
}

/// serde answers a mistyped key or value with every one that it knows. Where one of them is near, that is enough.
fn with_nearest_word(message: &str) -> Option<String> {
    const MOST_EDITS: usize = 2;

    let (problem, expected) = message.split_once(", expected one of ")?;
    let typed = problem.split('`').nth(1)?;
    let known = expected.split('`').skip(1).step_by(2);
    let (edits, nearest) = known.map(|word| (strsim::osa_distance(typed, word), word)).min()?;
    (edits <= MOST_EDITS && edits * 2 < nearest.len())
        .then(|| format!("{problem}; did you mean `{nearest}`?"))
}

/// The hunks of a unified diff, without file headers.
pub fn unified_diff(old: &str, new: &str) -> String {
    let diff = TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(old, new);
    diff.unified_diff().missing_newline_hint(false).to_string()
}

/// A value in an env or settings file, without its quotes, or else without the comment after it.
pub fn unquoted(value: &str) -> &str {
    match value.chars().next() {
        Some(quote @ ('"' | '\'')) => value.split(quote).nth(1).unwrap_or_default(),
        _ => value.split(" #").next().unwrap_or(value).trim_end(),
    }
}

/// The SHA-256 of some bytes, in hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// The one item whose id is, or starts with, `prefix`.
pub fn by_prefix<T>(
    items: impl IntoIterator<Item = T>,
    id: impl Fn(&T) -> &str,
    prefix: &str,
    noun: &str,
) -> Result<T, String> {
    let mut found: Vec<T> =
        items.into_iter().filter(|item| !prefix.is_empty() && id(item).starts_with(prefix)).collect();
    if found.len() > 1 {
        let ids: Vec<&str> = found.iter().take(5).map(id).collect();
        return Err(format!(
            "{prefix:?} matches more than one {noun} ({}); give more of the id",
            ids.join(", ")
        ));
    }
    found.pop().ok_or_else(|| format!("there is no {noun} {prefix:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_spelled_out_and_others_kept() {
        assert_eq!(visible("a\u{1b}[2J\u{202e}b\u{200b}\r"), "a<U+001B>[2J<U+202E>b<U+200B><U+000D>");
        assert_eq!(visible("Größe → 日本語 ❤️\n\t"), "Größe → 日本語 ❤️\n\t");
    }

    #[test]
    fn sessions_that_start_in_the_same_second_have_different_short_ids() {
        assert_eq!(session("019a1b2c-3d4e-7a10-8000-5f0c9d2e7b11"), "019a1b2c-3d4e");
        assert_eq!(session("019a1b2c-3e07-7c55-9000-0a6b3c1d9e22"), "019a1b2c-3e07");
        assert_eq!(session("68ba0e40-b33f-48ac-b65b-84b1610dbcc1"), "68ba0e40");
    }

    #[test]
    fn one_line_keeps_to_its_width() {
        assert_eq!(one_line("é\nb", 10), "é ⏎ b");
        assert_eq!(one_line("ééééé", 4), "ééé…");
        assert_eq!(one_line("éééé", 4), "éééé");
    }
}
