//! A text input with the usual line-editing keys.
//!
//! [`Field`] holds the text and the cursor. `Page::field` draws it.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Default)]
pub struct Field {
    text: String,
    /// In bytes, at the start of a character.
    cursor: usize,
}

impl Field {
    pub fn with(text: String) -> Self {
        Self { cursor: text.len(), text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text before the cursor, and from it on.
    pub fn halves(&self) -> (&str, &str) {
        self.text.split_at(self.cursor)
    }

    pub fn insert(&mut self, text: &str) {
        // Terminals paste a line break as a carriage return.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        self.text.insert_str(self.cursor, &text);
        self.cursor += text.len();
    }

    pub fn press(&mut self, key: KeyEvent) {
        let (before, after) = self.halves();
        let left = before.char_indices().next_back().map_or(0, |(index, _)| index);
        let right = self.cursor + after.chars().next().map_or(0, char::len_utf8);
        let (start, end) = (self.line_start(self.cursor), self.line_end(self.cursor));
        let is_word = |c: char| !c.is_whitespace();
        let word_left = before.trim_end().trim_end_matches(is_word).len();
        let word_right = self.text.len() - after.trim_start().trim_start_matches(is_word).len();

        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        let alt = key.modifiers.contains(KeyModifiers::ALT);
        match (key.code, control, alt) {
            (KeyCode::Char(c), false, false) => self.insert(c.encode_utf8(&mut [0; 4])),
            (KeyCode::Char('j'), true, _) | (KeyCode::Enter, ..) => self.insert("\n"),
            (KeyCode::Left, false, false) => self.cursor = left,
            (KeyCode::Right, false, false) => self.cursor = right,
            (KeyCode::Left, ..) | (KeyCode::Char('b'), _, true) => self.cursor = word_left,
            (KeyCode::Right, ..) | (KeyCode::Char('f'), _, true) => self.cursor = word_right,
            (KeyCode::Home, ..) | (KeyCode::Char('a'), true, _) => self.cursor = start,
            (KeyCode::End, ..) | (KeyCode::Char('e'), true, _) => self.cursor = end,
            (KeyCode::Up, ..) if start > 0 => self.keep_column(self.line_start(start - 1)),
            (KeyCode::Down, ..) if end < self.text.len() => self.keep_column(end + 1),
            (KeyCode::Backspace, _, true) | (KeyCode::Char('w'), true, _) => self.delete_to(word_left),
            (KeyCode::Backspace, ..) | (KeyCode::Char('h'), true, _) => self.delete_to(left),
            (KeyCode::Delete, ..) | (KeyCode::Char('d'), true, _) => self.delete_to(right),
            (KeyCode::Char('u'), true, _) => self.delete_to(start),
            (KeyCode::Char('k'), true, _) => self.delete_to(end),
            _ => {}
        }
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |index| index + 1)
    }

    fn line_end(&self, at: usize) -> usize {
        self.text[at..].find('\n').map_or(self.text.len(), |index| at + index)
    }

    /// Moves to the line that begins at `start`.
    fn keep_column(&mut self, start: usize) {
        let column = self.text[self.line_start(self.cursor)..self.cursor].chars().count();
        let line = &self.text[start..self.line_end(start)];
        self.cursor = start + line.chars().take(column).map(char::len_utf8).sum::<usize>();
    }

    fn delete_to(&mut self, other: usize) {
        let range = self.cursor.min(other)..self.cursor.max(other);
        self.cursor = range.start;
        self.text.replace_range(range, "");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_edit_whole_characters_within_their_line() {
        let control = |c| KeyEvent::new(KeyCode::Char(c), KeyModifiers::CONTROL);
        for (before, key, after) in [
            ("größ|e", KeyCode::Backspace.into(), "grö|e"),
            ("|日本", KeyCode::Delete.into(), "|本"),
            ("|a", KeyCode::Backspace.into(), "|a"),
            ("a|", KeyCode::Right.into(), "a|"),
            ("rm -rf notes |x", control('w'), "rm -rf |x"),
            ("one\ntw|o", control('u'), "one\n|o"),
            ("o|ne\ntwo", control('k'), "o|\ntwo"),
            ("äöü\nab|c", KeyCode::Up.into(), "äö|ü\nabc"),
            ("abc|\nä\nx", KeyCode::Down.into(), "abc\nä|\nx"),
        ] {
            let mut field = Field { text: before.replace('|', ""), cursor: before.find('|').unwrap() };
            field.press(key);
            assert_eq!(<[&str; 2]>::from(field.halves()).join("|"), after, "{before}");
        }
    }
}
