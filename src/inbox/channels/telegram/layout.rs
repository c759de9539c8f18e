//! A request as Telegram messages.
//!
//! Whatever an agent wrote goes inside `<code>` or `<pre>`, the only
//! places where Telegram makes no links of URLs, @names and /commands.

use serde_json::{Value, json};

use crate::inbox::channels::button::{self, Button};
use crate::inbox::channels::notification::{
    self, LINE_WIDTH, Labelled, Notification, escape, fit, join_lines,
};
use crate::model::{Kind, Question, Scope, text};
use crate::state::channels::{PartialAnswers, Selection};

/// Bytes for the stakes, the context and the agent's text. A message holds 4096 characters, and the rest is for
/// the title and the footer.
const MOST_BYTES: usize = 3000;
const MOST_PAGES: usize = 10;
/// Telegram takes 100 buttons.
const MOST_OPTIONS: usize = 90;

type Row = Vec<Labelled>;

pub struct Page {
    pub html: String,
    rows: Vec<Row>,
}

impl Page {
    pub fn markup(&self, notification: &Notification) -> Value {
        let key =
            |(label, button): &Labelled| json!({"text": label, "callback_data": notification.token(*button)});
        let rows: Vec<Value> = self.rows.iter().map(|row| row.iter().map(key).collect()).collect();
        json!({"inline_keyboard": rows})
    }
}

/// One message, or several for a long plan. Only the last ever changes.
pub fn pages(notification: &Notification, partial: &PartialAnswers) -> Vec<Page> {
    let request = &notification.request;
    let outcome = notification::outcome(request);
    let question = request.asked.questions.get(partial.done.len()).filter(|_| outcome.is_none());
    let (head, body) = match question {
        Some(question) => {
            (answered(&request.asked.questions, partial), notification::question(question, None))
        }
        None => (notification.stakes(LINE_WIDTH), notification.body()),
    };
    let head = fit(&join_lines(head.into_iter().chain(notification.context(LINE_WIDTH))), MOST_BYTES / 2);
    let most = if request.asked.kind == Kind::Plan { MOST_PAGES } else { 1 };
    let (parts, is_whole) = split(&body, MOST_BYTES - head.len(), most);
    let why_no_approval = notification.why_no_approval(!is_whole).filter(|_| outcome.is_none());

    let (advice, rows) = match (outcome, question) {
        (Some(outcome), _) => (code(&outcome), Vec::new()),
        (None, Some(question)) => question_controls(notification, question, partial),
        (None, None) => approval_controls(notification, why_no_approval.is_none()),
    };
    let footer = join_lines([
        escape(&why_no_approval.unwrap_or_default()),
        advice,
        escape(notification.view().remark.unwrap_or_default()),
        code(&notification.footer()),
    ]);

    let page = |part: &String| Page { html: format!("<pre>{}</pre>", escape(part)), rows: Vec::new() };
    let mut pages: Vec<Page> = parts.iter().map(page).collect();
    if let Some(first) = pages.first_mut() {
        first.html = join_lines([heading(notification), code(&head), first.html.clone()]);
    }
    if let Some(last) = pages.last_mut() {
        *last = Page { html: format!("{}\n{footer}", last.html), rows };
    }
    pages
}

fn heading(notification: &Notification) -> String {
    let (kind, view) = (notification.request.asked.kind, notification.view());
    // A question's title is its own text, which follows.
    let title = if kind == Kind::Question { String::new() } else { code(&fit(&view.title, 150)) };
    let kind = text::capitalized(&kind.to_string());
    join_lines([format!("<b>{kind}</b> in {}", code(&fit(&view.project, 60))), title])
}

fn hand_back_button(notification: &Notification) -> Option<Labelled> {
    Some((notification.view().actions.hand_back?.to_owned(), Button::Release))
}

/// The instructions and the buttons for an approval or a plan.
fn approval_controls(notification: &Notification, can_approve: bool) -> (String, Vec<Row>) {
    let (asked, actions) = (&notification.request.asked, notification.view().actions);
    let how_to_deny = format!("Reply to this message to {} with a reason.", actions.no.to_lowercase());
    let hand_back = hand_back_button(notification).map(|button| vec![button]);
    if !can_approve {
        return (how_to_deny, [vec![notification.deny_button()]].into_iter().chain(hand_back).collect());
    }
    let grant = |scope: &Scope| match scope {
        Scope::Once => None,
        Scope::Always => Some((format!("{} always", actions.yes), Button::Approve(*scope))),
        _ => Some((format!("{} for this {scope}", actions.yes), Button::Approve(*scope))),
    };
    // Nobody should grant what they were not shown.
    let covers = asked.covers.as_deref().map(text::visible).filter(|covers| covers.len() <= 400);
    let grants: Row = asked.scopes.iter().filter_map(grant).filter(|_| covers.is_some()).collect();
    let mut approve = notification.approve_button();
    approve.0 += if grants.is_empty() { "" } else { " once" };
    let mut rows = vec![vec![approve, notification.deny_button()]];
    rows.extend(grants.chunks(2).map(<[_]>::to_vec));
    rows.extend(notification.mode_buttons().into_iter().map(|button| vec![button]).chain(hand_back));
    let follows = if asked.follows { ". For this project, it applies on all your machines" } else { "" };
    let covers = covers.map(|covers| format!("A grant would cover {}{follows}", code(&covers)));
    let mode = actions.default_mode.as_deref().map(escape);
    (join_lines(covers.into_iter().chain(mode).chain([how_to_deny])), rows)
}

/// The instructions and the buttons for the current question.
fn question_controls(
    notification: &Notification,
    question: &Question,
    partial: &PartialAnswers,
) -> (String, Vec<Row>) {
    let (at, count) = (partial.done.len(), notification.request.asked.questions.len());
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
        hand_back_button(notification),
        question.multi_select.then(|| (onward.to_owned(), Button::Done(at))),
    ];
    rows.push(steps.into_iter().flatten().collect());
    rows.retain(|row| !row.is_empty());
    let place = if count > 1 { format!("Question {} of {count}. ", at + 1) } else { String::new() };
    let how = match question.multi_select {
        _ if question.options.is_empty() => "Reply to this message with your answer.".to_owned(),
        true => format!("Tick any, then tap {onward}, or reply to this message to add your own answer."),
        false => "Choose one, or reply to this message with your own answer.".to_owned(),
    };
    (place + &how, rows)
}

/// A line for each answer so far.
fn answered(questions: &[Question], partial: &PartialAnswers) -> Vec<String> {
    let line = |(question, selection): (&Question, &Selection)| {
        let answer: Vec<&str> =
            button::labels(question, selection).into_iter().chain(selection.text.as_deref()).collect();
        format!("✓ {}", text::one_line(&answer.join(", "), 100))
    };
    questions.iter().zip(&partial.done).map(line).collect()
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
