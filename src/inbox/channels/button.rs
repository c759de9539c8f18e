//! The buttons of a message, and what pressing one or typing a reply means.
//!
//! A [`Button`] sends back a [`ButtonToken`]: the request's id and the button's name, signed with the
//! channel's key. [`apply`] turns an [`Input`] into a decision, or into one more partial answer.

use std::{mem, slice};

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use clap::ValueEnum;
use hmac::{Hmac, Mac};
use serde_json::{Map, Value, json};
use sha2::Sha256;
use subtle::ConstantTimeEq;

use crate::model::{DecisionForm, Kind, Question, Request, Scope, Verb, check_answers};
use crate::state::channels::{PartialAnswers, Selection};

/// A button of a question names that question first, so a second tap cannot land on the next one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Button {
    Approve(Scope),
    /// Approves a plan, and chooses this one of its next modes.
    ApproveInMode(usize),
    Deny,
    Release,
    Pick(usize, usize),
    Unpick(usize, usize),
    Done(usize),
    Back(usize),
    /// Shows other buttons, where a message has room for only a few.
    Page(usize),
}

impl Button {
    /// What the button sends back. It is valid only for this button of this request as it was shown.
    /// A request is decided once, so a replay decides nothing.
    pub fn token(self, key: &str, request: &Request) -> String {
        let claim = format!("{}:{}", request.id, self.code());
        let signature = hmac(key.as_bytes(), &format!("{claim}:{}", request.asked.digest));
        // Half of it, as Telegram has room for 64 bytes in all.
        format!("{claim}:{}", BASE64_URL_SAFE_NO_PAD.encode(&signature[..16]))
    }

    fn code(self) -> String {
        match self {
            Self::Approve(scope) => format!("allow.{scope}"),
            Self::ApproveInMode(index) => format!("mode.{index}"),
            Self::Page(number) => format!("page.{number}"),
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
            ["allow", scope] => Self::Approve(Scope::from_str(scope, false).ok()?),
            ["mode", index] => Self::ApproveInMode(index.parse().ok()?),
            ["page", number] => Self::Page(number.parse().ok()?),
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

/// A token that came back from a channel. It may be forged until `verify` accepts it.
pub struct ButtonToken<'a> {
    pub request: &'a str,
    button: Button,
    text: &'a str,
}

impl<'a> ButtonToken<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut fields = text.split(':');
        Some(Self { request: fields.next()?, button: Button::from_code(fields.next()?)?, text })
    }

    pub fn verify(&self, key: &str, request: &Request) -> Option<Button> {
        let genuine = self.button.token(key, request).as_bytes().ct_eq(self.text.as_bytes());
        bool::from(genuine).then_some(self.button)
    }
}

#[derive(Clone, Copy)]
pub enum Input<'a> {
    Press(Button),
    Write(&'a str),
}

/// The decision that an input makes, or `None` if it only adds to the partial answers.
pub fn apply(input: Input, request: &Request, partial: &mut PartialAnswers) -> Result<Option<DecisionForm>> {
    let form = |verb| DecisionForm { digest: Some(request.asked.digest.clone()), ..DecisionForm::new(verb) };
    Ok(match input {
        Input::Press(Button::Approve(scope)) => {
            Some(DecisionForm { scope: Some(scope), ..form(Verb::Approve) })
        }
        Input::Press(Button::ApproveInMode(index)) => {
            let next = request.asked.modes.get(index).context("This plan has no such mode.")?;
            Some(DecisionForm { mode: Some(next.mode.clone()), ..form(Verb::Approve) })
        }
        Input::Press(Button::Page(number)) => {
            partial.page = number;
            None
        }
        Input::Press(Button::Deny) => Some(form(Verb::Deny)),
        Input::Press(Button::Release) => Some(form(Verb::Release)),
        Input::Write(reason) if request.asked.kind != Kind::Question => {
            Some(DecisionForm { reason: Some(reason.to_owned()), ..form(Verb::Deny) })
        }
        _ => {
            fill_in(input, &request.asked.questions, partial)?;
            let is_complete = partial.done.len() == request.asked.questions.len();
            let answers = is_complete.then(|| answers(&request.asked.questions, &partial.done));
            answers.map(|answers| DecisionForm { answers: Some(answers), ..form(Verb::Answer) })
        }
    })
}

fn fill_in(input: Input, questions: &[Question], partial: &mut PartialAnswers) -> Result<()> {
    let at = partial.done.len();
    let multi_select = questions.get(at).context("Every question has been answered.")?.multi_select;
    let selection = &mut partial.current;
    if !multi_select {
        *selection = Selection::default();
    }
    let moves_on = match input {
        Input::Write(text) => {
            selection.text = Some(text.to_owned());
            true
        }
        Input::Press(Button::Pick(question, option)) if question == at => {
            selection.options.insert(option);
            !multi_select
        }
        Input::Press(Button::Unpick(question, option)) if question == at => {
            selection.options.remove(&option);
            false
        }
        Input::Press(Button::Done(question)) if question == at => {
            ensure!(!selection.options.is_empty(), "Tick at least one option first.");
            true
        }
        Input::Press(Button::Back(question)) if question == at => {
            *selection = Selection { text: None, ..partial.done.pop().unwrap_or_default() };
            false
        }
        Input::Press(_) => bail!("That button belongs to another question."),
    };
    if moves_on {
        // Checked now, while the person can still answer this question again.
        let (asked, given) = (&questions[at..=at], slice::from_ref(selection));
        check_answers(asked, &answers(asked, given))?;
        partial.done.push(mem::take(selection));
        partial.page = 0;
    }
    Ok(())
}

pub fn labels<'a>(question: &'a Question, selection: &Selection) -> Vec<&'a str> {
    selection.options.iter().filter_map(|option| Some(&*question.options.get(*option)?.label)).collect()
}

fn answers(questions: &[Question], selections: &[Selection]) -> Value {
    let answer = |(question, selection): (&Question, &Selection)| {
        (question.question.clone(), json!({"labels": labels(question, selection), "text": selection.text}))
    };
    questions.iter().zip(selections).map(answer).collect::<Map<_, _>>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(id: &str, digest: &str) -> Request {
        let mut request = Request { id: id.into(), ..Request::default() };
        request.asked.digest = digest.into();
        request
    }

    fn verify(token: &str, key: &str, request: &Request) -> Option<Button> {
        ButtonToken::parse(token)?.verify(key, request)
    }

    #[test]
    fn every_button_comes_back_as_itself_within_64_bytes() {
        use Button::*;
        let request = request("k7f3q2ab", "d");
        let deciding = [Approve(Scope::Session), ApproveInMode(1), Deny, Release];
        for button in deciding.into_iter().chain([Pick(1, 2), Unpick(100, 200), Done(3), Back(4), Page(5)]) {
            let token = button.token("key", &request);
            assert!(token.len() <= 64, "{token}");
            assert_eq!(verify(&token, "key", &request), Some(button));
        }
    }

    #[test]
    fn a_token_is_bound_to_its_key_request_digest_and_button() {
        let token = Button::Deny.token("key", &request("a", "d"));
        assert_eq!(verify(&token, "other", &request("a", "d")), None);
        assert_eq!(verify(&token.replacen('a', "b", 1), "key", &request("b", "d")), None);
        assert_eq!(verify(&token, "key", &request("a", "changed")), None);
        assert_eq!(verify(&token.replace("deny", "allow.once"), "key", &request("a", "d")), None);
        assert_eq!(verify("a:deny", "key", &request("a", "d")), None);
    }
}
