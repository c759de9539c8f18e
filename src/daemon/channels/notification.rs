//! A request as it may leave the machine: its secrets masked, and put into words that fit a message.

use anyhow::Result;
use jiff::Timestamp;

use super::button::Button;
use crate::model::{Kind, Question, Request, Secrets, text, units};
use crate::state::env_files;

const MOST_LISTED: usize = 5;
const LINE: usize = 200;

pub struct Notification {
    /// Masked.
    pub request: Request,
    /// To the request in the web inbox.
    pub link: Option<String>,
    key: String,
    /// What was masked may be commands dressed up as a key.
    hides_code: bool,
}

impl Notification {
    pub fn new(request: &Request, link: Option<String>, key: &str) -> Result<Self> {
        let masked = masked(request)?;
        let commands = request.asked.command.as_ref().zip(masked.asked.command.as_ref());
        let hides_code = commands.is_some_and(|(command, masked)| Secrets::hid_code(command, masked));
        Ok(Self { request: masked, link, key: key.to_owned(), hides_code })
    }

    pub fn token(&self, button: Button) -> String {
        button.token(&self.key, &self.request)
    }

    pub fn title(&self) -> String {
        title(&self.request)
    }

    /// What is at stake, a line for each thing.
    pub fn facts(&self) -> String {
        let request = &self.request;
        let effects = request.asked.effects.iter().map(|effect| format!("• {effect}"));
        let unexplained = request.asked.kind == Kind::Approval && request.asked.effects.is_empty();
        let why = unexplained.then(|| format!("Why: {}", request.asked.reason));
        let undo = request.asked.undo.as_ref().map(|undo| match undo.possible {
            true => format!("Can be undone: {}", undo.detail),
            false => format!("Cannot be undone: {}", undo.detail),
        });
        let review = request.review.as_ref().map(|review| format!("The reviewer says: {review}"));
        let lines = request
            .asked
            .changed
            .clone()
            .into_iter()
            .chain(listed(effects))
            .chain(why)
            .chain(undo)
            .chain(review);
        lines.map(|line| text::one_line(&line, LINE)).collect::<Vec<_>>().join("\n")
    }

    /// The agent's own text, whole: its command, change, plan or questions.
    pub fn body(&self) -> String {
        let request = &self.request;
        let body = if let Some(text) = request.asked.command.as_ref().or(request.asked.plan.as_ref()) {
            text.clone()
        } else if !request.asked.questions.is_empty() {
            request.asked.questions.iter().map(question).collect::<Vec<_>>().join("\n\n")
        } else if !request.asked.diffs.is_empty() {
            request
                .asked
                .diffs
                .iter()
                .map(|diff| format!("{}\n{}\n", diff.path, diff.diff.trim_end()))
                .collect()
        } else {
            format!("{} {:#}", request.asked.tool, request.asked.input)
        };
        text::visible(body.trim_end()).into_owned()
    }

    /// "Request k7f3q2ab, open for 3m".
    pub fn footer(&self) -> String {
        let left = self.request.time_left(Timestamp::now()).filter(|_| self.request.is_pending());
        let left = left.map(|left| format!(", open for {}", units::show_time(left)));
        format!("Request {}{}", self.request.id, left.unwrap_or_default())
    }

    /// What to say in place of an Allow button, if the person cannot see all that they would allow.
    pub fn gap(&self, is_cut: bool) -> Option<String> {
        let why = match (is_cut, self.hides_code) {
            (true, _) => "Too long to show in full",
            (false, true) => "What is masked could hide a command",
            (false, false) => return None,
        };
        Some(format!("{why}. {}", self.elsewhere()))
    }

    /// Where to go when a message cannot do the job.
    pub fn elsewhere(&self) -> String {
        let verb = if self.request.asked.kind == Kind::Question { "answer" } else { "show" };
        let command = format!("`holdpoint {verb} {}`", self.request.id);
        self.link.as_ref().map_or(format!("Run {command}"), |link| format!("Run {command}, or open {link}"))
    }
}

/// The lines that would be lost are the person's own files, and no part of the call, so they stay here.
pub fn masked(request: &Request) -> Result<Request> {
    let mut request = request.clone();
    request.asked.lost_lines = None;
    let secrets = env_files::secrets(request.asked.project_root.as_deref());
    Ok(serde_json::from_value(secrets.mask_json(&serde_json::to_value(request)?))?)
}

fn title(request: &Request) -> String {
    let project = request.asked.project.as_ref().map(|project| format!("{}: ", text::one_line(project, 30)));
    project.unwrap_or_default() + &text::one_line(&request.asked.title, 100)
}

pub fn question(question: &Question) -> String {
    let mut lines = vec![question.question.clone()];
    for option in &question.options {
        lines.push(match option.description.as_str() {
            "" => format!("• {}", option.label),
            description => format!("• {}: {description}", option.label),
        });
        lines.extend(
            option.preview.iter().flat_map(|preview| preview.lines()).map(|line| format!("    {line}")),
        );
    }
    text::visible(&lines.join("\n")).into_owned()
}

/// "Denied by cli: not on a Friday", or `None` while the request is pending.
pub fn outcome(request: &Request) -> Option<String> {
    request.view().outcome.map(|outcome| text::clip(&outcome.to_string(), 2 * LINE).into_owned())
}

/// The title and text of the one message that stands for a burst.
pub fn summary(requests: &[&Request], is_remote: bool) -> Result<(String, String)> {
    let line = |request: &&Request| Ok(format!("• {}", title(&masked(request)?)));
    let lines = listed(requests.iter().map(line).collect::<Result<Vec<_>>>()?.into_iter());
    let advice =
        if is_remote { "Each follows silently, a few at a time." } else { "Run `holdpoint pending`." };
    let text = format!("{}\n{advice}", lines.join("\n"));
    Ok((format!("{} waiting", text::count(requests.len(), "more request")), text))
}

/// The first few lines, and how many are left out.
fn listed(mut lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let mut listed: Vec<String> = lines.by_ref().take(MOST_LISTED).collect();
    listed.extend((lines.len() > 0).then(|| format!("and {} more", lines.len())));
    listed
}

/// At most `room` bytes of the text and an ellipsis, or the text itself if it fits.
pub fn fit(text: &str, room: usize) -> String {
    if text.len() <= room {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(room)])
    }
}

/// For a service that reads its text as HTML, or something like it.
pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fitting_never_splits_a_character() {
        assert_eq!([fit("ééé", 6), fit("ééé", 5), fit("ééé", 1)], ["ééé", "éé…", "…"]);
    }
}
