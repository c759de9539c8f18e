//! A request as one ntfy message, which has about 1,000 bytes of text and three buttons.
//!
//! Each layout tries its fullest form first, and drops detail until the [`Message`] would reach a phone whole. A
//! call can be approved only from a message that shows all of it. More than three buttons are shown two at a time,
//! beside one that turns the page.

use serde_json::{Value, json};

use crate::inbox::channels::button::Button;
use crate::inbox::channels::notification::{self, LINE_WIDTH, Labelled, Notification, fit, join_lines};
use crate::model::{Question, text};
use crate::state::channels::PartialAnswers;

const MOST_BUTTONS: usize = 3;
/// ntfy.sh reaches phones through Firebase, and silently cuts the text when what it sends there passes this.
const FIREBASE_LIMIT: usize = 4000;
/// What the server adds: names of fields, ids, and three copies of a topic of the greatest length.
const FIREBASE_OVERHEAD: usize = 850;
/// More text than this never fits.
const MOST_BYTES: usize = 1500;

pub struct Message {
    pub title: String,
    pub text: String,
    pub actions: Vec<Value>,
}

impl Message {
    /// Firebase is sent the message twice, for Android and for iOS, and then the title and the first 100 bytes
    /// of the text again. The buttons are JSON in a JSON string, and the server adds an id to each.
    fn arrives_whole(&self) -> bool {
        let title = encoded_length(&self.title);
        let buttons = encoded_length(&json!(self.actions).to_string()) + 40 * self.actions.len();
        let size = 2 * (title + encoded_length(&self.text) + buttons) + title;
        size + encoded_length(&fit(&self.text, 100)) + FIREBASE_OVERHEAD <= FIREBASE_LIMIT
    }
}

/// As JSON from the server, which writes `<`, `>` and `&` as `\u003c`: 6 bytes, or 7 in a button.
fn encoded_length(text: &str) -> usize {
    json!(text).to_string().len() + 6 * text.matches(['<', '>', '&']).count()
}

pub struct Layout<'a> {
    pub notification: &'a Notification,
    pub partial: &'a PartialAnswers,
    /// Where the buttons post. Without it there are none.
    pub reply_url: Option<String>,
}

impl Layout<'_> {
    pub fn pending(&self) -> Message {
        let questions = &self.notification.request.asked.questions;
        let whole = match questions.get(self.partial.done.len()) {
            // A question with no options must be answered in words.
            _ if self.reply_url.is_none() || questions.iter().any(|it| it.options.is_empty()) => {
                return self.cut(&self.notification.where_to_decide(), &[]);
            }
            Some(question) => self.question(question, questions.len()),
            None => self.approval(),
        };
        whole.unwrap_or_else(|| {
            let is_cut = self.notification.why_no_approval(false).is_none();
            let why = self.notification.why_no_approval(is_cut).unwrap_or_default();
            let deny = questions.is_empty().then(|| self.notification.deny_button());
            self.cut(&why, deny.as_slice())
        })
    }

    /// Says how the request ended, in place of its buttons.
    pub fn closed(&self, outcome: &str) -> Message {
        let text =
            [outcome.to_owned(), fit(&quote(&self.notification.body()), 300), self.notification.footer()];
        self.message(join_lines(text), &[])
    }

    /// `None` if the person could not see all that they would approve.
    fn approval(&self) -> Option<Message> {
        let (notification, view) = (self.notification, self.notification.view());
        let body = notification.body();
        if notification.why_no_approval(body.len() > MOST_BYTES).is_some() {
            return None;
        }
        let mut buttons = vec![notification.approve_button(), notification.deny_button()];
        buttons.extend(notification.mode_buttons());
        let with_widths = |(stakes, context): (usize, Option<usize>)| {
            let mut lines = notification.stakes(stakes);
            lines.extend(context.into_iter().flat_map(|width| notification.context(width)));
            lines.push(quote(&body));
            lines.extend(view.actions.default_mode.clone());
            lines.extend(view.remark.filter(|_| context == Some(LINE_WIDTH)).map(str::to_owned));
            lines.push(notification.footer());
            self.message(join_lines(lines), &buttons)
        };
        let widths = [(LINE_WIDTH, Some(LINE_WIDTH)), (120, Some(80)), (80, None)];
        widths.into_iter().map(with_widths).find(Message::arrives_whole)
    }

    /// The current one of `count` questions. `None` if not even its text and its options' labels fit.
    fn question(&self, question: &Question, count: usize) -> Option<Message> {
        let (notification, at) = (self.notification, self.partial.done.len());
        let option = |(index, label): (usize, &str)| {
            let (mark, button) = match (question.multi_select, self.partial.current.options.contains(&index))
            {
                (true, true) => ("☑ ", Button::Unpick(at, index)),
                (true, false) => ("☐ ", Button::Pick(at, index)),
                (false, _) => ("", Button::Pick(at, index)),
            };
            (format!("{mark}{}. {}", index + 1, text::one_line(label, 24)), button)
        };
        let mut buttons: Vec<Labelled> =
            question.options.iter().map(|option| &*option.label).enumerate().map(option).collect();
        let mut hints = Vec::from_iter((count > 1).then(|| format!("Question {} of {count}.", at + 1)));
        if question.multi_select {
            let onward = if at + 1 == count { "Send" } else { "Next" };
            buttons.push((onward.to_owned(), Button::Done(at)));
            hints.push(format!("Tick any, then tap {onward}, which follows the last option."));
        }
        // The request's own title is its first question, which would mislead above a later one's buttons.
        let title =
            notification::title(&notification.view().project, &text::one_line(&question.question, 80));
        let with_widths = |(descriptions, context): (Option<usize>, Option<usize>)| {
            let mut lines: Vec<String> =
                context.into_iter().flat_map(|width| notification.context(width)).collect();
            lines.extend([quote(&notification::question(question, descriptions)), hints.join(" ")]);
            lines.extend(descriptions.map(|_| "The options are shortened.".to_owned()));
            lines.push(notification.footer());
            Message { title: title.clone(), ..self.message(join_lines(lines), &buttons) }
        };
        let widths = [(None, Some(120)), (None, None), (Some(100), None), (Some(50), None), (Some(0), None)];
        widths.into_iter().map(with_widths).find(Message::arrives_whole)
    }

    /// As much as fits above `advice`.
    fn cut(&self, advice: &str, buttons: &[Labelled]) -> Message {
        let notification = self.notification;
        let head = join_lines(notification.stakes(120).into_iter().chain(notification.context(120)));
        let body = quote(&fit(&notification.body(), MOST_BYTES));
        let with_room = |room: usize| {
            let head = fit(&head, (room / 2).max(room.saturating_sub(body.len())));
            let body = fit(&body, room.saturating_sub(head.len()));
            self.message(join_lines([head, body, advice.to_owned(), notification.footer()]), buttons)
        };
        let mut attempts = (0..=MOST_BYTES).rev().step_by(50).map(with_room);
        attempts.find(Message::arrives_whole).unwrap_or_else(|| with_room(0))
    }

    fn message(&self, text: String, buttons: &[Labelled]) -> Message {
        let notification = self.notification;
        let tap = |(label, button): Labelled| {
            // A button that only changes the message leaves it up.
            let clear = matches!(button, Button::Approve(_) | Button::ApproveInMode(_) | Button::Deny);
            json!({"action": "http", "label": literal(&label), "method": "POST", "url": self.reply_url,
                   "body": notification.token(button), "clear": clear})
        };
        let open = notification
            .link
            .iter()
            .map(|link| json!({"action": "view", "label": "Open inbox", "url": link}));
        let actions = page(buttons, self.partial.page).into_iter().map(tap).chain(open);
        Message { title: notification.title(), text, actions: actions.take(MOST_BUTTONS).collect() }
    }
}

/// The buttons of one page. The last page leads back to the first.
fn page(buttons: &[Labelled], number: usize) -> Vec<Labelled> {
    if buttons.len() <= MOST_BUTTONS {
        return buttons.to_vec();
    }
    let pages: Vec<&[Labelled]> = buttons.chunks(MOST_BUTTONS - 1).collect();
    let number = number % pages.len();
    [pages[number], &[("More…".to_owned(), Button::Page((number + 1) % pages.len()))]].concat()
}

/// The bar shows where the agent's text ends, so that it cannot pose as ours.
fn quote(text: &str) -> String {
    format!("│ {}", text.replace('\n', "\n│ "))
}

/// The server decodes `=?UTF-8?B?…?=` in a title or a label, which would let an agent's text turn
/// into other text, or into other buttons.
pub fn literal(text: &str) -> String {
    text.replace("=?", "= ?")
}
