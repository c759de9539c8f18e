//! Text laid out as rows of a given width. Everything on screen passes through here, which is
//! where an agent's hidden characters are spelled out.

use std::ops::Range;

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span, StyledGrapheme};

use super::field::Field;
use crate::model::text;

const HIDDEN: Style = Style::new().magenta().bold().underlined();
const CURSOR: Style = Style::new().reversed();

pub struct Page {
    pub width: usize,
    pub rows: Vec<Line<'static>>,
    /// The rows that should be in view.
    pub focus: Option<Range<usize>>,
}

impl Page {
    pub fn new(width: u16) -> Self {
        Self { width: width.into(), rows: Vec::new(), focus: None }
    }

    pub fn text<'a>(&mut self, spans: impl IntoIterator<Item = Span<'a>>) {
        self.item(Span::default(), spans);
    }

    /// Text that hangs from a bullet or a label.
    pub fn item<'a>(&mut self, label: Span<'static>, spans: impl IntoIterator<Item = Span<'a>>) {
        let indent = Span::raw(" ".repeat(label.width()));
        let mut label = Some(label);
        for line in visible_lines(spans) {
            self.wrap(label.take().unwrap_or_else(|| indent.clone()), &indent, &line);
        }
    }

    /// Someone else's text. The bar shows where it ends, so it cannot pose as ours. It is dotted
    /// where a line goes on, since a real line break starts another command.
    pub fn quote<'a>(&mut self, indent: usize, spans: impl IntoIterator<Item = Span<'a>>) {
        let bar = |bar| format!("{:indent$}{bar} ", "").dim();
        visible_lines(spans).iter().for_each(|line| self.wrap(bar('│'), &bar('┆'), line));
    }

    /// A field with its cursor, which takes the focus.
    pub fn field(&mut self, label: Span<'static>, field: &Field, placeholder: &str) {
        let (before, rest) = field.halves();
        let under = rest.chars().next().filter(|c| *c != '\n').map_or(0, char::len_utf8);
        let (under, after) = rest.split_at(under);
        let cursor = Span::styled(if under.is_empty() { " " } else { under }, CURSOR);
        let placeholder = if field.text().is_empty() { placeholder } else { "" };
        let start = self.rows.len();
        self.item(label, [before.into(), cursor, after.into(), placeholder.dim()]);
        let is_cursor = |span: &Span| span.style.add_modifier.contains(CURSOR.add_modifier);
        let row = (start..self.rows.len()).find(|row| self.rows[*row].iter().any(is_cursor));
        self.focus = row.map(|row| row..row + 1);
    }

    /// Exactly one row: `middle` is cut short or padded, to leave `right` at the edge.
    pub fn row(&mut self, left: Span<'static>, middle: Span, right: Span<'static>) {
        let room = self.width.saturating_sub(left.width() + right.width());
        let line = text::one_line(&middle.content, self.width * 2);
        let line = console::truncate_str(&line, room, "…");
        let padding = " ".repeat(room.saturating_sub(Span::raw(&*line).width()));
        let middle = Span::styled(line.into_owned(), middle.style);
        self.rows.push(Line::from(vec![left, middle, padding.into(), right]));
    }

    /// One empty row between two blocks.
    pub fn gap(&mut self) {
        if self.rows.last().is_some_and(|row| row.width() > 0) {
            self.rows.push(Line::default());
        }
    }

    /// Puts the focus on the rows from `start` on.
    pub fn focus_from(&mut self, start: usize) {
        self.focus = Some(start..self.rows.len());
    }

    /// The first row to show in `height` rows: as near to `top` as keeps the focus in view.
    pub fn top(&self, top: usize, height: usize) -> usize {
        let in_view = |focus: &Range<usize>| top.max(focus.end.saturating_sub(height)).min(focus.start);
        self.focus.as_ref().map_or(top, in_view).min(self.rows.len().saturating_sub(height))
    }

    /// Breaks after a space where it can, and drops nothing: in a command every character counts.
    fn wrap(&mut self, mut lead: Span<'static>, continued: &Span<'static>, line: &[Span]) {
        let room = self.width.saturating_sub(lead.width());
        let cells: Vec<_> = line.iter().flat_map(|span| span.styled_graphemes(Style::new())).collect();
        let mut cells = cells.as_slice();
        loop {
            let (row, later) = cells.split_at(row_length(cells, room));
            let runs = row.chunk_by(|a, b| a.style == b.style).map(|run| {
                Span::styled(run.iter().map(|cell| cell.symbol).collect::<String>(), run[0].style)
            });
            self.rows.push([lead].into_iter().chain(runs).collect());
            if later.is_empty() {
                return;
            }
            (lead, cells) = (continued.clone(), later);
        }
    }
}

/// How many of the cells go on the next row.
fn row_length(cells: &[StyledGrapheme], room: usize) -> usize {
    let mut used = 0;
    let overflows = |cell: &StyledGrapheme| {
        used += Span::raw(cell.symbol).width();
        used > room
    };
    let Some(fitting) = cells.iter().position(overflows) else { return cells.len() };
    let space = cells[..fitting].iter().rposition(|cell| cell.symbol == " ");
    space.filter(|space| *space >= fitting / 2).map_or(fitting.max(1), |space| space + 1)
}

fn visible_lines<'a>(spans: impl IntoIterator<Item = Span<'a>>) -> Vec<Vec<Span<'static>>> {
    let (mut lines, mut line) = (Vec::new(), Vec::new());
    for span in spans {
        let mut plain = String::new();
        for c in span.content.chars() {
            let is_hidden = text::is_hidden(c);
            if is_hidden || c == '\n' {
                line.push(Span::styled(std::mem::take(&mut plain), span.style));
            }
            match c {
                '\n' => lines.push(std::mem::take(&mut line)),
                '\t' => plain.push_str("    "),
                _ if is_hidden => {
                    line.push(Span::styled(
                        text::visible(&c.to_string()).into_owned(),
                        span.style.patch(HIDDEN),
                    ));
                }
                _ => plain.push(c),
            }
        }
        line.push(Span::styled(plain, span.style));
    }
    lines.push(line);
    lines
}

/// The whole text, with each style laid over its range of bytes.
pub fn paint(text: &str, marks: impl IntoIterator<Item = (Range<usize>, Style)>) -> Vec<Span<'_>> {
    let mut styles = vec![Style::new(); text.len()];
    for (range, mark) in marks {
        styles.get_mut(range).into_iter().flatten().for_each(|style| *style = style.patch(mark));
    }
    let mut rest = text;
    let span = |run: &[Style]| {
        let (start, later) = rest.split_at(rest.ceil_char_boundary(run.len()));
        rest = later;
        Span::styled(start, run[0])
    };
    styles.chunk_by(Style::eq).map(span).collect()
}

/// Whole, but with no line break by which it could pose as another field.
pub fn one_line(text: &str) -> String {
    text::one_line(text, usize::MAX)
}

/// The start of a row that the cursor can be on.
pub fn marker(is_current: bool, mark: &str) -> Span<'static> {
    if is_current { format!("❯ {mark}").cyan().bold() } else { format!("  {mark}").into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(width: u16, text: &str) -> Vec<String> {
        let mut page = Page::new(width);
        page.quote(0, [text.into()]);
        page.rows.iter().map(Line::to_string).collect()
    }

    #[test]
    fn wrapping_drops_nothing_and_keeps_to_the_width() {
        assert_eq!(rows(12, "rm -rf  notes/old"), ["│ rm -rf  ", "┆ notes/old"]);
        assert_eq!(rows(7, "日本語日本"), ["│ 日本", "┆ 語日", "┆ 本"]);
        assert_eq!(rows(0, "ab"), ["│ a", "┆ b"]);
    }

    #[test]
    fn an_agents_text_cannot_leave_its_quote_or_hide() {
        assert_eq!(rows(40, "a\n\n\x1b[2J\rb\u{202e}"), ["│ a", "│ ", "│ <U+001B>[2J<U+000D>b<U+202E>"]);
    }
}
