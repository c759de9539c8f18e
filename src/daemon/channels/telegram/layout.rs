//! A request as Telegram messages. Whatever an agent wrote goes inside `<code>` or `<pre>`, the only
//! places where Telegram makes no links of URLs, @names and /commands.

use serde_json::{Value, json};

use crate::daemon::channels::button::{self, Button};
use crate::daemon::channels::notification::{self, Notification, escape, fit};
use crate::model::{Kind, Question, Scope, text};
use crate::state::channels::PartialAnswers;

/// Bytes for the facts and the agent's text. A message holds 4096 characters, and the rest is for
/// the title and the footer.
const MOST_BYTES: usize = 3000;
const MOST_PAGES: usize = 10;
/// Telegram takes 100 buttons.
const MOST_OPTIONS: usize = 90;

type Row = Vec<(String, Button)>;

pub struct Page {
    pub html: String,
    rows: Vec<Row>,
}

impl Page {
    pub fn markup(&self, notification: &Notification) -> Value {
        let key = |(label, button): &(String, Button)| json!({"text": label, "callback_data": notification.token(*button)});
        let rows: Vec<Value> = self.rows.iter().map(|row| row.iter().map(key).collect()).collect();
        json!({"inline_keyboard": rows})
    }
}

/// One message, or several for a long plan. Only the last ever changes.
pub fn pages(notification: &Notification, partial: &PartialAnswers) -> Vec<Page> {
    let request = &notification.request;
    let outcome = notification::outcome(request);
    let question = request.asked.questions.get(partial.done.len()).filter(|_| outcome.is_none());
    let (facts, body) = match question {
        Some(question) => (answered(&request.asked.questions, partial), notification::question(question)),
        None => (notification.facts(), notification.body()),
    };
    let facts = fit(&facts, MOST_BYTES / 2);
    let most = if request.asked.kind == Kind::Plan { MOST_PAGES } else { 1 };
    let (parts, is_whole) = split(&body, MOST_BYTES - facts.len(), most);
    let gap = notification.gap(!is_whole).filter(|_| outcome.is_none());

    let (advice, rows) = match (outcome, question) {
        (Some(outcome), _) => (code(&outcome), Vec::new()),
        (None, Some(question)) => ask(question, partial, request.asked.questions.len()),
        (None, None) => offer(notification, gap.is_none()),
    };
    let footer = [
        gap.as_deref().map(escape),
        Some(advice),
        Some(format!("<i>{}</i>", escape(&notification.footer()))),
    ];

    let page = |part: &String| Page { html: format!("<pre>{}</pre>", escape(part)), rows: Vec::new() };
    let mut pages: Vec<Page> = parts.iter().map(page).collect();
    if let Some(first) = pages.first_mut() {
        first.html = lines([Some(heading(notification)), Some(code(&facts)), Some(first.html.clone())]);
    }
    if let Some(last) = pages.last_mut() {
        *last = Page { html: format!("{}\n{}", last.html, lines(footer)), rows };
    }
    pages
}

fn heading(notification: &Notification) -> String {
    let request = &notification.request;
    let kind = match request.asked.kind {
        Kind::Approval => "Approval",
        Kind::Question => "Question",
        Kind::Plan => "Plan",
    };
    let project =
        request.asked.project.as_ref().map(|project| format!(" in {}", code(&text::one_line(project, 30))));
    format!("<b>{kind}</b>{}", project.unwrap_or_default())
}

/// The advice and the buttons for an approval or a plan.
fn offer(notification: &Notification, is_whole: bool) -> (String, Vec<Row>) {
    const HOW_TO_DENY: &str = "Reply to this message to deny with a reason.";
    let (request, deny) = (&notification.request, ("Deny".to_owned(), Button::Deny));
    if !is_whole {
        return (HOW_TO_DENY.to_owned(), vec![vec![deny]]);
    }
    let grant = |scope: &Scope| match scope {
        Scope::Once => None,
        Scope::Always => Some(("Allow always".to_owned(), Button::Allow(*scope))),
        _ => Some((format!("Allow for this {scope}"), Button::Allow(*scope))),
    };
    // Nobody should grant what they were not shown.
    let covers = request.asked.covers.as_deref().map(text::visible).filter(|covers| covers.len() <= 400);
    let grants: Row = request.asked.scopes.iter().filter_map(grant).filter(|_| covers.is_some()).collect();
    let allow = if grants.is_empty() { "Allow" } else { "Allow once" };
    let mut rows = vec![vec![(allow.to_owned(), Button::Allow(Scope::Once)), deny]];
    rows.extend(grants.chunks(2).map(<[_]>::to_vec));
    let covers = covers.map(|covers| format!("A grant would cover {}", code(&covers)));
    (lines([covers, Some(HOW_TO_DENY.to_owned())]), rows)
}

/// The advice and the buttons for the current one of `count` questions.
fn ask(question: &Question, partial: &PartialAnswers, count: usize) -> (String, Vec<Row>) {
    let at = partial.done.len();
    let mut rows: Vec<Row> = Vec::new();
    for (index, option) in question.options.iter().enumerate().take(MOST_OPTIONS) {
        let (mark, button) = match (question.multi_select, partial.current.options.contains(&index)) {
            (true, true) => ("☑", Button::Unpick(at, index)),
            (true, false) => ("☐", Button::Pick(at, index)),
            (false, _) => ("○", Button::Pick(at, index)),
        };
        rows.push(vec![(format!("{mark} {}", text::one_line(&option.label, 60)), button)]);
    }
    let onward = if at + 1 == count { "Send" } else { "Next" };
    let steps = [
        (at > 0).then(|| ("Back".to_owned(), Button::Back(at))),
        Some(("Leave to the terminal".to_owned(), Button::Release)),
        question.multi_select.then(|| (onward.to_owned(), Button::Done(at))),
    ];
    rows.push(steps.into_iter().flatten().collect());
    let place = if count > 1 { format!("{} of {count}. ", at + 1) } else { String::new() };
    let how = match question.multi_select {
        true => format!("Tick any, then tap {onward}, or reply to this message to add your own answer."),
        false => "Choose one, or reply to this message with your own answer.".to_owned(),
    };
    (place + &how, rows)
}

/// A line for each answer so far.
fn answered(questions: &[Question], partial: &PartialAnswers) -> String {
    lines(questions.iter().zip(&partial.done).map(|(question, mark)| {
        let answer: Vec<&str> =
            button::labels(question, mark).into_iter().chain(mark.text.as_deref()).collect();
        Some(format!("✓ {}", text::one_line(&answer.join(", "), 100)))
    }))
}

/// At least one part and at most `most`, broken at line ends where possible, and whether they hold all of the text.
fn split(mut text: &str, room: usize, most: usize) -> (Vec<String>, bool) {
    let mut parts = Vec::new();
    while text.len() > room && parts.len() + 1 < most {
        let longest = text.floor_char_boundary(room);
        let end = text[..longest].rfind('\n').filter(|end| *end > room / 2).map_or(longest, |end| end + 1);
        // Telegram refuses a message that is blank.
        parts.extend(Some(text[..end].to_owned()).filter(|part| !part.trim().is_empty()));
        text = &text[end..];
    }
    parts.push(fit(text, room));
    (parts, text.len() <= room)
}

pub fn code(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("<code>{}</code>", escape(text)) }
}

fn lines(lines: impl IntoIterator<Item = Option<String>>) -> String {
    lines.into_iter().flatten().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_loses_nothing_without_saying_so() {
        let text = "first line\nsecond\néééééééééééé";
        let (parts, is_whole) = split(text, 12, 10);
        assert_eq!((parts[0].as_str(), parts.concat().as_str(), is_whole), ("first line\n", text, true));
        assert_eq!(split(text, 12, 1), (vec!["first line\ns…".to_owned()], false));
    }
}
