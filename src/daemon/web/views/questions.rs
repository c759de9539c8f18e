//! An agent's questions as a form. Once they are answered, it shows what was said.

use maud::{Markup, html};

use super::{exact, shown};
use crate::model::{Answer, Decision, Question, Request};

pub fn questions(request: &Request) -> Markup {
    let answers = match request.state.decided().map(|decided| &decided.decision) {
        Some(Decision::Answer { answers }) => answers.as_slice(),
        _ => &[],
    };
    html! {
        @for (number, asked) in request.asked.questions.iter().enumerate() {
            (question(number, asked, answers.iter().find(|answer| answer.question == asked.question)))
        }
    }
}

fn question(number: usize, question: &Question, answer: Option<&Answer>) -> Markup {
    let (input, how) =
        if question.multi_select { ("checkbox", "Choose any") } else { ("radio", "Choose one") };
    let is_picked = |label| answer.is_some_and(|answer| answer.labels.contains(label));
    html! {
        fieldset.question data-question=(exact(&question.question)) {
            legend {
                span.lead {
                    @if !question.header.is_empty() { span.tag { (shown(&question.header)) } " " }
                    @if !question.options.is_empty() { (how) " " }
                }
                span.asked { (shown(&question.question)) }
            }
            @for (index, option) in question.options.iter().enumerate() {
                label.option {
                    input type=(input) name={ "question-" (number) } value=(exact(&option.label))
                        checked[is_picked(&option.label)];
                    b { (shown(&option.label)) }
                    @if index < 9 { kbd aria-hidden="true" { (index + 1) } }
                    @if !option.description.is_empty() { span.description { (shown(&option.description)) } }
                    @if let Some(preview) = &option.preview { code.code.preview { (shown(preview)) } }
                }
            }
            div.own {
                textarea rows="1" aria-label="Your own answer" placeholder="Or answer in your own words" {
                    (answer.and_then(|answer| answer.text.as_deref()).unwrap_or_default())
                }
                // A radio button cannot be unticked.
                @if !question.multi_select { button.quiet type="button" data-do="clear" { "Clear choice" } }
            }
        }
    }
}
