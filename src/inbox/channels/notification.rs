//! A request as it may leave the machine: its secrets masked, and its [`View`] as plain text.
//!
//! The words come from the view, so a phone says what the inbox says. This module cuts them into the pieces that
//! a channel arranges, and adds only what is particular to a message: its buttons, and where to go when it cannot
//! show everything.

use anyhow::Result;
use jiff::Timestamp;

use super::audience::Audience;
use super::button::Button;
use crate::inbox::role::is_hub;
use crate::model::view::{Body, Line};
use crate::model::{Choice, Kind, Question, Request, Scope, Secrets, View, text, units};

const MOST_LISTED: usize = 5;
/// In characters, for a channel that has room.
pub const LINE_WIDTH: usize = 200;

/// A button with its label.
pub type Labelled = (String, Button);

pub struct Notification {
    /// Masked.
    pub request: Request,
    /// To the request in the web inbox.
    pub link: Option<String>,
    key: String,
    /// Masking took shell syntax away, so what looks like a secret may be more commands.
    hides_code: bool,
}

impl Notification {
    pub fn new(request: &Request, secrets: &Secrets, link: Option<String>, key: &str) -> Result<Self> {
        let masked = masked(request, secrets)?;
        let commands = request.asked.command.as_ref().zip(masked.asked.command.as_ref());
        let hides_code = commands.is_some_and(|(command, masked)| Secrets::hid_code(command, masked));
        Ok(Self { request: masked, link, key: key.to_owned(), hides_code })
    }

    pub fn view(&self) -> View<'_> {
        self.request.view()
    }

    pub fn token(&self, button: Button) -> String {
        button.token(&self.key, &self.request)
    }

    /// "shop (main): Discard uncommitted changes".
    pub fn title(&self) -> String {
        let view = self.view();
        title(&view.project, &view.title)
    }

    /// What is at stake and the reviewer's advice, in lines of at most `width` characters.
    pub fn stakes(&self, width: usize) -> Vec<String> {
        let (asked, view) = (&self.request.asked, self.view());
        let mut lines: Vec<String> = Vec::new();
        for group in view.stakes.chunk_by(|one, next| one.effect.is_some() && next.effect.is_some()) {
            lines.extend(listed(group.iter().map(Line::to_string)));
        }
        // With no effect to explain why the call waits, the rule must. It is the first of the facts.
        let rule = view.facts.first().filter(|_| asked.kind == Kind::Approval && asked.effects.is_empty());
        lines.extend(rule.into_iter().chain(&view.advice).map(Line::to_string));
        lines.iter().map(|line| text::clip(line, width).into_owned()).collect()
    }

    /// The agent's description of the call, and its task.
    pub fn context(&self, width: usize) -> Vec<String> {
        self.view().context.iter().map(|line| text::clip(&line.to_string(), width).into_owned()).collect()
    }

    /// The agent's own text, whole: its command, change, plan or questions.
    pub fn body(&self) -> String {
        let body = match self.view().body {
            Body::Command { line: text, .. } | Body::Plan(text) => text.to_owned(),
            Body::Questions(questions) => {
                questions.iter().map(|one| question(one, None)).collect::<Vec<_>>().join("\n\n")
            }
            Body::Diffs(diffs) => {
                diffs.iter().map(|diff| format!("{}\n{}\n", diff.path, diff.diff.trim_end())).collect()
            }
            Body::Input { tool, input } => format!("{tool} {input:#}"),
        };
        text::visible(body.trim_end()).into_owned()
    }

    /// "Request k7f3q2ab from claude 68ba0e40, subagent Explore; 3m left".
    pub fn footer(&self) -> String {
        let left = self.request.time_left(Timestamp::now());
        let left = left.map(|left| format!("; {} left", units::show_time(left))).unwrap_or_default();
        format!("Request {} from {}{left}", self.request.id, fit(self.view().agent.trim_end(), 100))
    }

    pub fn approve_button(&self) -> Labelled {
        (self.view().actions.yes.to_owned(), Button::Approve(Scope::Once))
    }

    pub fn deny_button(&self) -> Labelled {
        (self.view().actions.no.to_owned(), Button::Deny)
    }

    /// These approve a plan with a next mode other than the default.
    pub fn mode_buttons(&self) -> Vec<Labelled> {
        let modes = self.request.asked.modes.iter().enumerate().skip(1);
        modes
            .map(|(index, next)| (format!("Approve: {}", next.label), Button::ApproveInMode(index)))
            .collect()
    }

    /// What to say in place of an Approve button, if the person cannot see all that they would approve.
    pub fn why_no_approval(&self, is_cut: bool) -> Option<String> {
        if let Some(why) = &self.request.asked.incomplete {
            return Some(format!("{why} It can be approved only on its own machine."));
        }
        let why = match (is_cut, self.hides_code) {
            (true, _) => "This is too long to show in full",
            (false, true) => "The masked text could hide a command",
            (false, false) => return None,
        };
        Some(format!("{why}. {}", self.where_to_decide()))
    }

    /// For a message that cannot take the decision itself.
    pub fn where_to_decide(&self) -> String {
        let verb = if self.request.asked.kind == Kind::Question { "answer" } else { "show" };
        let command = format!("`holdpoint {verb} {}`", self.request.id);
        match &self.link {
            Some(link) if is_hub() => format!("Open {link}"),
            Some(link) => format!("Run {command}, or open {link}"),
            None => format!("Run {command}"),
        }
    }
}

/// Leaves out the lines that would be lost, as they are from the person's files and no part of the call.
pub fn masked(request: &Request, secrets: &Secrets) -> Result<Request> {
    let mut request = request.clone();
    request.asked.lost_lines = None;
    Ok(secrets.mask_fields(&request)?)
}

pub fn title(project: &str, subject: &str) -> String {
    format!("{}: {}", fit(project, 60), fit(subject, 150))
}

/// A question with its options, numbered. With a `width`, their descriptions are cut and their previews left out.
pub fn question(question: &Question, width: Option<usize>) -> String {
    let mut lines = vec![question.question.clone()];
    for (number, Choice { label, description, preview }) in (1..).zip(&question.options) {
        lines.push(match width {
            _ if description.is_empty() || width == Some(0) => format!("{number}. {label}"),
            Some(width) => format!("{number}. {label}: {}", text::clip(description, width)),
            None => format!("{number}. {label}: {description}"),
        });
        let preview = preview.iter().filter(|_| width.is_none()).flat_map(|preview| preview.lines());
        lines.extend(preview.map(|line| format!("    {line}")));
    }
    text::visible(&lines.join("\n")).into_owned()
}

/// "Denied by cli: not on a Friday" and a line for what followed, or `None` while the request is pending.
pub fn outcome(request: &Request) -> Option<String> {
    let outcome = request.view().outcome?;
    let lines: Vec<String> = [outcome.to_string()].into_iter().chain(outcome.details).collect();
    Some(lines.iter().map(|line| fit(line, 250)).collect::<Vec<_>>().join("\n"))
}

/// The title and text of the one message that lists a burst of requests.
pub fn summary(audience: &Audience, requests: &[&Request], is_remote: bool) -> Result<(String, String)> {
    let line = |request: &&Request| {
        let masked = masked(request, &audience.secrets_of(request))?;
        let view = masked.view();
        Ok(format!("• {}", title(&view.project, &view.title)))
    };
    let lines = listed(requests.iter().map(line).collect::<Result<Vec<_>>>()?.into_iter());
    let advice = match is_remote {
        true => "They will arrive silently, a few at a time.",
        false => "Run `holdpoint pending` to see them.",
    };
    let text = format!("{}\n{advice}", lines.join("\n"));
    Ok((format!("{} waiting", text::count(requests.len(), "more request")), text))
}

/// The first few lines, and how many are left out.
pub fn listed(mut lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let mut listed: Vec<String> = lines.by_ref().take(MOST_LISTED).collect();
    listed.extend((lines.len() > 0).then(|| format!("and {} more", lines.len())));
    listed
}

/// Those of the lines that are not empty.
pub fn join_lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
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
