//! Renders an agent's Markdown, as in a plan.
//!
//! Raw HTML, images and links to anything but the web stay as they were typed. Tables and code blocks keep
//! their layout and scroll sideways, so they take the focus for those who scroll by keyboard.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Alignment, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::shown;
use crate::model::text;

pub fn render(source: &str) -> Markup {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut parser = Parser::new_ext(source, options).into_offset_iter();
    let ours = |markup: Markup| Event::InlineHtml(markup.into_string().into());
    let mut events = Vec::new();
    while let Some((event, range)) = parser.next() {
        let safe = match event {
            Event::Start(Tag::Link { dest_url, .. }) if is_web(&dest_url) => {
                let url = html! { (dest_url) }.into_string();
                Event::InlineHtml(
                    format!(r#"<a href="{url}" title="{url}" target="_blank" rel="noreferrer">"#).into(),
                )
            }
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                skip_element(&mut parser.by_ref().map(|(event, _)| event));
                ours(shown(&source[range]))
            }
            Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => {
                Event::Html(r#"<pre tabindex="0"><code>"#.into())
            }
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => ours(shown(text)),
            Event::Code(text) => ours(html! { code { (shown(text)) } }),
            Event::TaskListMarker(done) => Event::Text(if done { "☑ " } else { "☐ " }.into()),
            // Alignment would be an inline style, which the content security policy forbids.
            Event::Start(Tag::Table(columns)) => {
                events.push(Event::Html(r#"<div class="table" tabindex="0">"#.into()));
                Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
            }
            Event::End(TagEnd::Table) => {
                events.push(event);
                Event::Html("</div>".into())
            }
            Event::Start(Tag::Heading { level, .. }) => Event::Start(Tag::Heading {
                level: below_title(level),
                id: None,
                classes: Vec::new(),
                attrs: Vec::new(),
            }),
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(below_title(level))),
            other => other,
        };
        events.push(safe);
    }
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, events.into_iter());
    PreEscaped(rendered)
}

fn is_web(url: &str) -> bool {
    (url.starts_with("https://") || url.starts_with("http://")) && text::visible(url) == url
}

/// Reads past the end of the element that has just started.
fn skip_element<'a>(events: &mut impl Iterator<Item = Event<'a>>) {
    let mut depth = 1_usize;
    while depth > 0 {
        match events.next() {
            Some(Event::Start(_)) => depth += 1,
            Some(Event::End(_)) | None => depth -= 1,
            Some(_) => {}
        }
    }
}

/// The card's own title is an `h2`.
fn below_title(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_markdown_becomes_markup() {
        for (source, expected) in [
            ("# A *b*", "<h3>A <em>b</em></h3>"),
            ("a <i onclick=x>", "<p>a &lt;i onclick=x&gt;</p>"),
            ("<script>x</script>", r#"<pre tabindex="0"><code>&lt;script&gt;x&lt;/script&gt;</code></pre>"#),
            ("![*a*](https://example.com/i) b", "<p>![*a*](https://example.com/i) b</p>"),
            ("[![a](b)](javascript:x) c", "<p>[![a](b)](javascript:x) c</p>"),
            ("[a](/v1/grants)", "<p>[a](/v1/grants)</p>"),
            ("&#x202E;", r#"<p><span class="unseen">&lt;U+202E&gt;</span></p>"#),
            (
                r#"[a](http://b/"c)"#,
                r#"<p><a href="http://b/&quot;c" title="http://b/&quot;c" target="_blank" rel="noreferrer">a</a></p>"#,
            ),
        ] {
            assert_eq!(render(source).into_string().trim_end(), expected);
        }
    }
}
