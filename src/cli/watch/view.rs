//! Draws the screen: a header, the list, the main pane, the prompt and a footer with the keys.
//!
//! Other modules fill a [`Page`] for each pane. This one gives them their places and scrolls them. The list is
//! beside the main pane if there is room, and otherwise above it.

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{self, Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Widget};

use super::app::{App, Connection, StatusLine, Tone};
use super::mode::{Mode, Tab};
use super::page::{self, Page};
use super::{agents, detail, list, prompts};
use crate::model::text;

/// The width from which the list stands beside the main pane.
const WIDE: u16 = 100;

/// The least height in which the list fits above the main pane.
const TALL: u16 = 12;

pub fn draw(app: &mut App, buffer: &mut Buffer, colour: bool) {
    let area = buffer.area.inner(Margin::new(1, 0));
    let (header, footer) = (header(app, area.width), footer(app, area.width));
    let third = area.height / 3;
    let [top, body, bottom] =
        Layout::vertical([fit(&header, third), Fill(1), fit(&footer, third)]).areas(area);
    show(&header, 0, top, buffer);
    show(&footer, 0, bottom, buffer);

    let now = Timestamp::now();
    let body = border(body, Borders::TOP | Borders::BOTTOM, buffer);
    let body = draw_list(app, body, buffer, now);
    let body = draw_prompt(app, body, buffer);
    draw_main(app, body, buffer, now);
    if !colour {
        buffer.content.iter_mut().for_each(|cell| _ = cell.set_fg(Color::Reset));
    }
}

fn header(app: &App, width: u16) -> Page {
    let mut page = Page::new(width);
    let waiting =
        Some(app.inbox.waiting()).filter(|count| *count > 0).map(|count| format!("{count} waiting"));
    let counts: Vec<String> = waiting.into_iter().chain(app.roster.summary()).collect();
    let connection = match app.connection {
        Connection::Connecting => "connecting".dim(),
        Connection::Live { .. } => "● live".green(),
        Connection::Lost(_) => " offline ".red().bold().reversed(),
    };
    let name = if app.tab == Tab::Agents { "holdpoint agents  " } else { "holdpoint  " };
    page.row(name.bold(), counts.join(" · ").yellow().bold(), connection);
    if let Connection::Lost(cause) = &app.connection {
        page.text(
            [format!("Reconnecting; what you see may be out of date: {}", page::one_line(cause)).red()],
        );
    }
    if let Some((newest, earlier)) = app.losses.split_first() {
        let more =
            if earlier.is_empty() { String::new() } else { format!(" (and {} earlier)", earlier.len()) };
        let headline = format!(" {} ", newest.headline()).red().bold().reversed();
        page.text([headline, format!(" in {}{more}", text::one_line(&newest.project, 40)).bold()]);
        // The command comes before the text, which a short pane may cut off.
        page.text([page::one_line(&newest.undo).cyan(), "   x".cyan().bold(), " dismiss".into()]);
        page.text([page::one_line(&newest.text).into()]);
    }
    page
}

fn footer(app: &App, width: u16) -> Page {
    let mut page = Page::new(width);
    // The status line keeps its row when empty, so that a message moves nothing.
    match &app.status {
        Some(StatusLine { text, tone: Tone::Failed }) => page.item("✗ ".red(), [text.as_str().red()]),
        Some(StatusLine { text, tone: Tone::Done }) => page.row("✓ ".green(), text.into(), "".into()),
        Some(StatusLine { text, tone: Tone::Plain }) => page.row("· ".dim(), text.into(), "".into()),
        None => page.text([]),
    }
    // While the keys are paused, their rows are blank.
    let is_offered = app.inbox.accepts_keys()
        || app.pending().is_none()
        || !matches!((app.tab, &app.mode), (Tab::Requests, Mode::Browse));
    let mut used = page.width;
    for (key, does) in prompts::keys(app) {
        let hint = [key.cyan().bold(), format!(" {}  ", does.to_lowercase()).into()];
        let needed = hint.iter().map(Span::width).sum::<usize>();
        if used + needed > page.width + 2 {
            page.rows.push(Line::default());
            used = 0;
        }
        used += needed;
        if let Some(row) = page.rows.last_mut().filter(|_| is_offered) {
            row.extend(hint);
        }
    }
    page
}

/// Returns the room that is left.
fn draw_list(app: &mut App, area: Rect, buffer: &mut Buffer, now: Timestamp) -> Rect {
    let is_wide = area.width >= WIDE;
    let width = if is_wide { (area.width / 3).min(56) } else { area.width };
    let mut page = Page::new(width);
    match app.tab {
        Tab::Requests => list::write(&mut page, &app.inbox, is_wide, now),
        Tab::Agents => agents::list(&mut page, &app.roster, is_wide, now),
    }
    if page.rows.is_empty() || (!is_wide && area.height < TALL) {
        return area;
    }
    let (pane, rest) = if is_wide {
        let [pane, line, rest] =
            Layout::horizontal([Length(width), Length(1), Fill(1)]).spacing(1).areas(area);
        border(line, Borders::LEFT, buffer);
        (pane, rest)
    } else {
        let [pane, rest] = Layout::vertical([fit(&page, area.height / 3), Fill(1)]).areas(area);
        (pane, border(rest, Borders::TOP, buffer))
    };
    app.scroll.list_top = scroll(&page, app.scroll.list_top, pane, "", buffer);
    rest
}

/// Returns the room that is left.
fn draw_prompt(app: &App, area: Rect, buffer: &mut Buffer) -> Rect {
    let mut page = Page::new(area.width);
    prompts::prompt(&mut page, app);
    if page.rows.is_empty() {
        return area;
    }
    let [rest, pane] = Layout::vertical([Fill(1), fit(&page, (area.height * 2 / 3).max(2))]).areas(area);
    scroll(&page, 0, pane, "", buffer);
    border(rest, Borders::BOTTOM, buffer)
}

fn draw_main(app: &mut App, area: Rect, buffer: &mut Buffer, now: Timestamp) {
    let mut page = Page::new(area.width);
    match (&app.mode, app.inbox.current()) {
        (Mode::Help, _) => prompts::help(&mut page, app.tab),
        (mode, _) if app.tab == Tab::Agents => agents::detail(&mut page, &app.roster, mode, now),
        (Mode::All(batch), _) => prompts::batch(&mut page, batch, &app.inbox),
        (mode, Some(card)) => detail::write(&mut page, card, mode, now),
        (_, None) if matches!(app.connection, Connection::Live { .. }) => prompts::empty(&mut page, app),
        (_, None) => {}
    }
    page.focus.take_if(|_| app.scroll.by_hand);
    let key = if matches!(app.mode, Mode::Browse | Mode::Help) { " · Space" } else { " · PgDn" };
    app.scroll.top = scroll(&page, app.scroll.top, area, key, buffer);
    app.scroll.page = area.height.saturating_sub(1).max(1).into();
}

/// Shows the page from about `top`, and returns from where exactly. What is out of sight is
/// counted on the borders above and below the pane.
fn scroll(page: &Page, top: usize, area: Rect, key: &str, buffer: &mut Buffer) -> usize {
    let top = page.top(top, area.height.into());
    show(page, top, area, buffer);
    let below = page.rows.len().saturating_sub(top + usize::from(area.height));
    for (rows, arrow, key, y) in [(top, '↑', "", area.y.saturating_sub(1)), (below, '↓', key, area.bottom())]
    {
        if rows > 0 {
            let label = format!(" {arrow} {}{key} ", text::count(rows, "more line")).yellow().not_dim();
            Line::from(label).right_aligned().render(Rect { y, height: 1, ..area }, buffer);
        }
    }
    top
}

fn show(page: &Page, top: usize, area: Rect, buffer: &mut Buffer) {
    page.rows.iter().skip(top).zip(area.rows()).for_each(|(row, place)| row.render(place, buffer));
}

/// Draws lines along these sides, and returns the room within.
fn border(area: Rect, sides: Borders, buffer: &mut Buffer) -> Rect {
    let block = Block::new().borders(sides).border_style(Style::new().dim());
    let inner = block.inner(area);
    block.render(area, buffer);
    inner
}

/// The page's own height, up to `most`.
fn fit(page: &Page, most: u16) -> Constraint {
    Length(u16::try_from(page.rows.len()).unwrap_or(most).min(most))
}
