//! An agent's questions as a form, which `assets/questions.js` reads. Once the request has ended, the form is
//! disabled and shows the answers that were given.

use maud::{Markup, html};

use super::{exact, shown};
use crate::model::{Answer, Decision, Question, State, Status};

pub fn questions(questions: &[Question], state: &State) -> Markup {
    let answers = match state.decided().map(|decided| &decided.decision) {
        Some(Decision::Answer { answers }) => answers.as_slice(),
        _ => &[],
    };
    html! {
        @for (number, asked) in questions.iter().enumerate() {
            @let answer = answers.iter().find(|answer| answer.question == asked.question);
            (question(number, asked, answer, state.status() == Status::Pending))
        }
    }
}

fn question(number: usize, question: &Question, answer: Option<&Answer>, is_open: bool) -> Markup {
    let (input, how) =
        if question.multi_select { ("checkbox", "Choose any") } else { ("radio", "Choose one") };
    let is_picked = |label| answer.is_some_and(|answer| answer.labels.contains(label));
    let own_hint = match question.multi_select {
        _ if question.field.is_some() || question.options.is_empty() => "Your answer",
        true => "Add your own answer",
        false => "Something else",
    };
    let name = format!("question-{number}");
    html! {
        fieldset.question data-question=(exact(&question.question)) disabled[!is_open] {
            legend {
                span.lead {
                    @if !question.header.is_empty() { span.tag { (shown(&question.header)) } " " }
                    @if is_open && !question.options.is_empty() { (how) " " }
                }
                span.asked { (shown(&question.question)) }
            }
            @for (index, option) in question.options.iter().enumerate() {
                label.option {
                    input type=(input) name=(name) value=(exact(&option.label)) checked[is_picked(&option.label)];
                    b { (shown(&option.label)) }
                    @if is_open && index < 9 { kbd aria-hidden="true" { (index + 1) } }
                    @if !option.description.is_empty() { span.description { (shown(&option.description)) } }
                    @if let Some(preview) = &option.preview { code.code.preview tabindex="0" { (shown(preview)) } }
                }
            }
            @if is_open {
                div.own {
                    @if !question.multi_select { input type="radio" name=(name) value="" aria-label="Something else"; }
                    textarea name={ "text-" (number) } rows="1" aria-label="Your own answer"
                        placeholder=(own_hint) {}
                }
            } @else if let Some(text) = answer.and_then(|answer| answer.text.as_ref()) {
                p.said { (shown(text)) }
            }
        }
    }
}
