//! The form in which `watch` takes the answers to an agent's questions.
//!
//! Each question has its options, and a last row for free text. Where only one choice is allowed, the
//! text is one of the choices, and whichever was touched last is the answer.
//!
//! Answers go through the daemon's own check before they are sent, so that the cursor can go to the one at fault.

use std::collections::BTreeSet;
use std::slice;

use ratatui::crossterm::event::{KeyCode, KeyEvent};
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;
use serde_json::{Value, json};

use super::field::Field;
use super::page::{Page, marker, one_line};
use crate::model::{Question, check_answers};

/// So many rows fit in the main pane of a small terminal.
const SHORT_QUESTION: usize = 6;

pub struct Form {
    entries: Vec<QuestionInput>,
    /// The question under the cursor. One past the last is the Send button.
    entry: usize,
    /// The option under the cursor. One past the last is the free text.
    row: usize,
}

struct QuestionInput {
    question: Question,
    picked: BTreeSet<usize>,
    text: Field,
    /// The text was touched after the options were.
    prefers_text: bool,
    /// Why its answer was last refused. It stays in sight while the person corrects it.
    fault: Option<String>,
}

impl QuestionInput {
    /// Whether the free text is in the answer.
    fn has_text(&self) -> bool {
        let is_chosen = self.question.multi_select || self.prefers_text || self.picked.is_empty();
        is_chosen && !self.text.text().trim().is_empty()
    }

    fn has_option(&self, option: usize) -> bool {
        self.picked.contains(&option) && (self.question.multi_select || !self.has_text())
    }

    fn find_fault(&self) -> Option<String> {
        if self.picked.is_empty() && !self.has_text() {
            return Some("this question has no answer yet".into());
        }
        let given = json!({&self.question.question: self.answer()});
        check_answers(slice::from_ref(&self.question), &given).err().map(|error| error.to_string())
    }

    fn answer(&self) -> Value {
        let options = self.question.options.iter().enumerate();
        let labels: Vec<&String> =
            options.filter(|(index, _)| self.has_option(*index)).map(|(_, option)| &option.label).collect();
        json!({"labels": labels, "text": if self.has_text() { self.text.text() } else { "" }})
    }

    fn pick(&mut self, option: usize) {
        if !self.question.multi_select {
            self.picked.clear();
        }
        self.picked.insert(option);
        self.prefers_text = false;
    }

    fn toggle(&mut self, option: usize) {
        if self.has_option(option) {
            self.picked.remove(&option);
        } else {
            self.pick(option);
        }
    }
}

impl Form {
    pub fn new(questions: &[Question]) -> Self {
        let entry = |question| QuestionInput {
            question,
            picked: BTreeSet::new(),
            text: Field::default(),
            prefers_text: false,
            fault: None,
        };
        Self { entries: questions.iter().cloned().map(entry).collect(), entry: 0, row: 0 }
    }

    pub fn is_on_send(&self) -> bool {
        self.entry == self.entries.len()
    }

    /// The free text to type in, if the cursor is on it.
    pub fn field(&mut self) -> Option<&mut Field> {
        let entry =
            self.entries.get_mut(self.entry).filter(|entry| self.row == entry.question.options.len())?;
        entry.prefers_text = true;
        Some(&mut entry.text)
    }

    /// The free text of each question.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.text.text())
    }

    pub fn is_typing(&self) -> bool {
        !self.is_on_send() && self.row == self.last_row()
    }

    pub fn press(&mut self, key: KeyEvent) {
        let is_typing = self.is_typing();
        match (key.code, is_typing) {
            (KeyCode::Enter, true) => {
                self.entries[self.entry].prefers_text = true;
                self.go_to(self.entry + 1);
            }
            (KeyCode::Tab, _) => self.go_to(self.entry + 1),
            (KeyCode::BackTab, _) => self.go_to(self.entry.saturating_sub(1)),
            (KeyCode::Down, _) | (KeyCode::Char('j'), false) => self.down(),
            (KeyCode::Up, _) | (KeyCode::Char('k'), false) => self.up(),
            (code, false) => self.choose(code),
            (_, true) => self.field().into_iter().for_each(|field| field.press(key)),
        }
    }

    /// The answers. If one is missing or does not fit its field, the cursor goes there, and the error says why.
    pub fn finish(&mut self) -> Result<Value, String> {
        self.entries.iter_mut().for_each(|entry| entry.fault = entry.find_fault());
        let first =
            self.entries.iter().enumerate().find_map(|(index, entry)| Some((index, entry.fault.clone()?)));
        if let Some((index, fault)) = first {
            self.go_to(index);
            if self.entries[index].has_text() {
                self.row = self.last_row();
            }
            return Err(fault);
        }
        let answer = |entry: &QuestionInput| (entry.question.question.clone(), entry.answer());
        Ok(Value::Object(self.entries.iter().map(answer).collect()))
    }

    fn choose(&mut self, key: KeyCode) {
        let Some(entry) = self.entries.get_mut(self.entry) else { return };
        match key {
            KeyCode::Enter if !entry.question.multi_select => {
                entry.pick(self.row);
                self.go_to(self.entry + 1);
            }
            KeyCode::Enter | KeyCode::Char(' ') => entry.toggle(self.row),
            KeyCode::Char(digit @ '1'..='9') => {
                let option = digit as usize - '1' as usize;
                if option < entry.question.options.len() {
                    entry.toggle(option);
                    self.row = option;
                }
            }
            _ => {}
        }
    }

    fn last_row(&self) -> usize {
        self.entries.get(self.entry).map_or(0, |entry| entry.question.options.len())
    }

    fn go_to(&mut self, entry: usize) {
        (self.entry, self.row) = (entry.min(self.entries.len()), 0);
    }

    fn down(&mut self) {
        if self.row < self.last_row() {
            self.row += 1;
        } else {
            self.go_to(self.entry + 1);
        }
    }

    fn up(&mut self) {
        if self.row > 0 {
            self.row -= 1;
        } else if self.entry > 0 {
            self.entry -= 1;
            self.row = self.last_row();
        }
    }

    /// Only an `active` form has a cursor and a Send button.
    pub fn write(&self, page: &mut Page, active: bool) {
        for (index, entry) in self.entries.iter().enumerate() {
            page.gap();
            entry.write(page, (active && index == self.entry).then_some(self.row));
        }
        if active {
            page.gap();
            let style = if self.is_on_send() { Style::new().cyan().reversed() } else { Style::new() };
            page.item(marker(self.is_on_send(), ""), [Span::styled("[ Send ]", style.bold())]);
            if self.is_on_send() {
                page.focus_from(page.rows.len() - 1);
            }
        }
    }
}

impl QuestionInput {
    fn write(&self, page: &mut Page, cursor: Option<usize>) {
        let Question { question, header, options, multi_select, .. } = &self.question;
        let top = page.rows.len();
        let mark = |is_chosen| match (multi_select, is_chosen) {
            (true, true) => "[x] ",
            (true, false) => "[ ] ",
            (false, true) => "(•) ",
            (false, false) => "( ) ",
        };
        let header = if header.is_empty() { String::new() } else { format!("{header} · ") };
        let (how, placeholder) = match (options.is_empty(), multi_select) {
            (true, _) => ("type it in", "Your answer…"),
            (false, true) => ("choose any", "Something else…"),
            (false, false) => ("choose one", "Something else…"),
        };
        page.text([header.cyan(), how.dim()]);
        page.quote(0, [question.as_str().bold()]);
        self.fault.iter().for_each(|fault| page.item("✗ ".red(), [one_line(fault).red()]));
        let labels = options.iter().map(|option| Span::raw(&option.label).width());
        let column = labels.max().unwrap_or(0).min(page.width / 3);
        for (index, option) in options.iter().enumerate() {
            let start = if index == 0 { top } else { page.rows.len() };
            let mark = mark(self.has_option(index));
            let padding = column.saturating_sub(Span::raw(&option.label).width()) + 2;
            let description = format!("{:padding$}{}", "", option.description).dim();
            page.item(marker(cursor == Some(index), mark), [option.label.as_str().into(), description]);
            if let Some(preview) = &option.preview {
                page.quote(6, [preview.trim_end().into()]);
            }
            if cursor == Some(index) {
                page.focus_from(start);
            }
        }
        let mark = mark(self.has_text());
        match self.text.text() {
            _ if cursor == Some(options.len()) => {
                page.field(marker(true, mark), &self.text, placeholder);
                // The question is kept in sight too, unless a long text could push the cursor out.
                if page.rows.len() - top <= SHORT_QUESTION {
                    page.focus_from(top);
                }
            }
            "" => page.item(marker(false, mark), [placeholder.dim()]),
            text => page.item(marker(false, mark), [text.into()]),
        }
    }
}
