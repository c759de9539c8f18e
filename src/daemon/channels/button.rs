//! What a person can tap, the tickets that prove a tap genuine, and what each gesture means.

use std::mem;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use clap::ValueEnum;
use hmac::{Hmac, Mac};
use serde_json::{Map, Value, json};
use sha2::Sha256;
use subtle::ConstantTimeEq;

use crate::model::{DecisionForm, Kind, Question, Request, Scope, Verb};
use crate::state::channels::{Mark, Sheet};

/// A button of a question names that question first, so a second tap cannot land on the next one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Button {
    Allow(Scope),
    Deny,
    Release,
    Pick(usize, usize),
    Unpick(usize, usize),
    Done(usize),
    Back(usize),
}

impl Button {
    /// What the button sends back. It is good for this button of this request as it was shown, and
    /// since a request is decided once, it is good once.
    pub fn ticket(self, key: &str, request: &Request) -> String {
        let claim = format!("{}:{}", request.id, self.code());
        let seal = hmac(key.as_bytes(), &format!("{claim}:{}", request.digest));
        // Half of it, as Telegram has room for 64 bytes in all.
        format!("{claim}:{}", BASE64_URL_SAFE_NO_PAD.encode(&seal[..16]))
    }

    fn code(self) -> String {
        match self {
            Self::Allow(scope) => format!("allow.{scope}"),
            Self::Deny => "deny".to_owned(),
            Self::Release => "release".to_owned(),
            Self::Pick(question, option) => format!("pick.{question}.{option}"),
            Self::Unpick(question, option) => format!("unpick.{question}.{option}"),
            Self::Done(question) => format!("done.{question}"),
            Self::Back(question) => format!("back.{question}"),
        }
    }

    fn from_code(code: &str) -> Option<Self> {
        Some(match *code.split('.').collect::<Vec<_>>() {
            ["allow", scope] => Self::Allow(Scope::from_str(scope, false).ok()?),
            ["deny"] => Self::Deny,
            ["release"] => Self::Release,
            ["pick", question, option] => Self::Pick(question.parse().ok()?, option.parse().ok()?),
            ["unpick", question, option] => Self::Unpick(question.parse().ok()?, option.parse().ok()?),
            ["done", question] => Self::Done(question.parse().ok()?),
            ["back", question] => Self::Back(question.parse().ok()?),
            _ => return None,
        })
    }
}

pub fn hmac(key: &[u8], text: &str) -> [u8; 32] {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(text).finalize().into_bytes().into()
}

/// What came back from a button, or claims to have.
pub struct Ticket<'a> {
    pub request: &'a str,
    button: Button,
    text: &'a str,
}

impl<'a> Ticket<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut fields = text.split(':');
        Some(Self { request: fields.next()?, button: Button::from_code(fields.next()?)?, text })
    }

    pub fn redeem(&self, key: &str, request: &Request) -> Option<Button> {
        let genuine = self.button.ticket(key, request).as_bytes().ct_eq(self.text.as_bytes());
        bool::from(genuine).then_some(self.button)
    }
}

#[derive(Clone, Copy)]
pub enum Gesture<'a> {
    Press(Button),
    Write(&'a str),
}

/// The decision that a gesture makes, or `None` if it only fills in more of the sheet.
pub fn apply(gesture: Gesture, request: &Request, sheet: &mut Sheet) -> Result<Option<DecisionForm>> {
    let form = |verb| DecisionForm { digest: Some(request.digest.clone()), ..DecisionForm::new(verb) };
    Ok(match gesture {
        Gesture::Press(Button::Allow(scope)) => {
            Some(DecisionForm { scope: Some(scope), ..form(Verb::Approve) })
        }
        Gesture::Press(Button::Deny) => Some(form(Verb::Deny)),
        Gesture::Press(Button::Release) => Some(form(Verb::Release)),
        Gesture::Write(reason) if request.kind != Kind::Question => {
            Some(DecisionForm { reason: Some(reason.to_owned()), ..form(Verb::Deny) })
        }
        _ => {
            fill_in(gesture, &request.questions, sheet)?;
            let is_complete = sheet.done.len() == request.questions.len();
            let answers = is_complete.then(|| answers(&request.questions, &sheet.done));
            answers.map(|answers| DecisionForm { answers: Some(answers), ..form(Verb::Answer) })
        }
    })
}

fn fill_in(gesture: Gesture, questions: &[Question], sheet: &mut Sheet) -> Result<()> {
    let at = sheet.done.len();
    let multi_select = questions.get(at).context("Every question has its answer.")?.multi_select;
    let mark = &mut sheet.current;
    if !multi_select {
        *mark = Mark::default();
    }
    let moves_on = match gesture {
        Gesture::Write(text) => {
            mark.text = Some(text.to_owned());
            true
        }
        Gesture::Press(Button::Pick(question, option)) if question == at => {
            mark.options.insert(option);
            !multi_select
        }
        Gesture::Press(Button::Unpick(question, option)) if question == at => {
            mark.options.remove(&option);
            false
        }
        Gesture::Press(Button::Done(question)) if question == at => {
            ensure!(!mark.options.is_empty(), "Tick at least one, or reply with your own answer.");
            true
        }
        Gesture::Press(Button::Back(question)) if question == at => {
            *mark = Mark { text: None, ..sheet.done.pop().unwrap_or_default() };
            false
        }
        Gesture::Press(_) => bail!("That button belongs to another question."),
    };
    if moves_on {
        sheet.done.push(mem::take(mark));
    }
    Ok(())
}

pub fn labels<'a>(question: &'a Question, mark: &Mark) -> Vec<&'a str> {
    mark.options.iter().filter_map(|option| Some(&*question.options.get(*option)?.label)).collect()
}

fn answers(questions: &[Question], marks: &[Mark]) -> Value {
    let answer = |(question, mark): (&Question, &Mark)| {
        (question.question.clone(), json!({"labels": labels(question, mark), "text": mark.text}))
    };
    questions.iter().zip(marks).map(answer).collect::<Map<_, _>>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(id: &str, digest: &str) -> Request {
        Request { id: id.into(), digest: digest.into(), ..Request::default() }
    }

    fn redeem(ticket: &str, key: &str, request: &Request) -> Option<Button> {
        Ticket::parse(ticket)?.redeem(key, request)
    }

    #[test]
    fn every_button_comes_back_as_itself_within_64_bytes() {
        use Button::*;
        let request = request("k7f3q2ab", "d");
        for button in [Allow(Scope::Session), Deny, Release, Pick(1, 2), Unpick(100, 200), Done(3), Back(4)] {
            let ticket = button.ticket("key", &request);
            assert!(ticket.len() <= 64, "{ticket}");
            assert_eq!(redeem(&ticket, "key", &request), Some(button));
        }
    }

    #[test]
    fn a_ticket_is_bound_to_its_key_request_digest_and_button() {
        let ticket = Button::Deny.ticket("key", &request("a", "d"));
        assert_eq!(redeem(&ticket, "other", &request("a", "d")), None);
        assert_eq!(redeem(&ticket.replacen('a', "b", 1), "key", &request("b", "d")), None);
        assert_eq!(redeem(&ticket, "key", &request("a", "changed")), None);
        assert_eq!(redeem(&ticket.replace("deny", "allow.once"), "key", &request("a", "d")), None);
        assert_eq!(redeem("a:deny", "key", &request("a", "d")), None);
    }
}
