//! Answers to `AskUserQuestion`, which travel in the tool's input.
//!
//! `answers` maps each question to one string, with the choices joined by commas. `annotations` maps it to the
//! person's notes. [`add_to`] writes both as Claude Code's own dialog does, and [`given_in`] reads them back.

use serde_json::{Map, Value, json};

use crate::model::{Action, Answer, Call, Question};

/// The model can send both fields itself, and they would be read as the person's words. So both are replaced.
pub fn add_to(mut input: Map<String, Value>, answers: &[Answer]) -> Map<String, Value> {
    let asked = input.get("questions").and_then(Value::as_array).into_iter().flatten();
    let choices = answers.iter().zip(asked).map(|(answer, question)| {
        let labels = answer.labels.iter().map(|label| spelling(label, question["multiSelect"] == true));
        let choices: Vec<String> = labels.chain(answer.own_choice().cloned()).collect();
        (answer.question.clone(), choices.join(", "))
    });
    input.insert("answers".into(), choices.collect());

    let note = |answer: &Answer| Some((answer.question.clone(), json!({"notes": answer.note()?})));
    let notes: Map<String, Value> = answers.iter().filter_map(note).collect();
    input.shift_remove("annotations");
    if !notes.is_empty() {
        input.insert("annotations".into(), notes.into());
    }
    input
}

/// The answers that a question ran with.
pub fn given_in(call: &Call) -> Vec<Answer> {
    let Action::Ask(questions) = &call.action else { return Vec::new() };
    let answer = |question: &Question| {
        let (labels, rest) = split_labels(question, call.input["answers"][&question.question].as_str()?);
        let note = call.input["annotations"][&question.question]["notes"].as_str();
        let text = Some(rest).filter(|rest| !rest.is_empty()).or(note);
        Some(Answer::new(question, labels, text.map(str::to_owned)))
    };
    questions.iter().filter_map(answer).collect()
}

/// The labels that `choices` starts with, and the free text after them.
fn split_labels<'a>(question: &Question, mut choices: &'a str) -> (Vec<String>, &'a str) {
    let mut labels = Vec::new();
    while !choices.is_empty()
        && let Some((label, rest)) = question.options.iter().find_map(|option| {
            let rest = choices.strip_prefix(&spelling(&option.label, question.multi_select))?;
            let after_comma = rest.strip_prefix(", ").filter(|_| question.multi_select);
            Some((&option.label, after_comma.or(rest.is_empty().then_some(rest))?))
        })
    {
        labels.push(label.clone());
        choices = rest;
    }
    (labels, choices)
}

/// Among several choices, a label that could be misread is quoted.
fn spelling(label: &str, multi_select: bool) -> String {
    match multi_select && label.contains([',', '"']) {
        true => Value::from(label).to_string(),
        false => label.to_owned(),
    }
}
