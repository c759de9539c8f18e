//! A plan's Markdown, styled in place. A rendering would hide comments and the targets of links,
//! and the person approves those too.

use pulldown_cmark::{Event, Options, Parser, Tag};
use ratatui::style::Style;

use super::page::{Page, paint};

pub fn write(page: &mut Page, source: &str) {
    let source = source.trim_end();
    let parser = Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS);
    let styles = parser.into_offset_iter().filter_map(|(event, range)| Some((range, style(&event)?)));
    page.quote(0, paint(source, styles));
}

/// An element is dimmed whole and its text then restored, which leaves the markup dim.
fn style(event: &Event) -> Option<Style> {
    let markup = Style::new().dim();
    Some(match event {
        Event::Start(Tag::Heading { .. } | Tag::Strong | Tag::TableHead) => markup.bold(),
        Event::Start(Tag::Emphasis | Tag::BlockQuote(_)) => markup.italic(),
        Event::Start(Tag::CodeBlock(_)) => markup.cyan(),
        Event::Start(Tag::Link { .. }) => markup.underlined(),
        Event::Start(Tag::Table(_)) | Event::Rule => markup,
        Event::Code(_) => Style::new().not_dim().cyan(),
        Event::Text(_) => Style::new().not_dim(),
        _ => return None,
    })
}
