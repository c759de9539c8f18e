//! A form that an MCP server asks a person to fill in ("elicitation"), as questions.
//!
//! Each property of the form's schema becomes one [`Question`], which keeps its [`Field`]. So every front end can
//! show it, and an answer is checked against the schema before it is accepted. The host does not check.

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

use super::form_field::{Field, LEAVE_EMPTY};
use super::question::{Answer, Choice, Question, check_questions};

const MOST_FIELDS: usize = 20;

/// Fails for a form that only the host's own dialog can show.
pub fn questions(server: &str, message: &str, schema: &Value) -> Result<Vec<Question>> {
    let properties = schema["properties"].as_object().cloned().unwrap_or_default();
    ensure!(properties.len() <= MOST_FIELDS, "the form has too many fields");
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let mut questions = Vec::new();
    for (name, schema) in properties {
        let field =
            Field { required: required.contains(&name.as_str().into()), name, schema: not_null(schema) };
        questions.push(question(field, server)?);
    }
    match questions.first_mut() {
        Some(first) => first.question = format!("{message}\n{}", first.question).trim().to_owned(),
        None => questions.push(Question {
            question: message.to_owned(),
            header: server.to_owned(),
            options: vec![choice("Accept", "")],
            multi_select: false,
            field: Some(Field {
                name: String::new(),
                required: true,
                schema: serde_json::json!({"enum": ["Accept"]}),
            }),
        }),
    }
    check_questions(&questions)?;
    Ok(questions)
}

/// What the server gets.
pub fn content(questions: &[Question], answers: &[Answer]) -> Result<Value> {
    let mut content = Map::new();
    for (question, answer) in questions.iter().zip(answers) {
        if let Some(field) = question.field.as_ref().filter(|field| !field.name.is_empty()) {
            content.extend(field.value(answer.given())?.map(|value| (field.name.clone(), value)));
        }
    }
    Ok(content.into())
}

fn question(field: Field, server: &str) -> Result<Question> {
    field.check()?;
    let choices = field.choices();
    let describe = |(label, value): &(String, Value)| {
        choice(label, if *value == field.schema["default"] { "The default" } else { "" })
    };
    let empty = (!field.required).then(|| choice(LEAVE_EMPTY, ""));
    let title = field.schema["title"].as_str().unwrap_or(&field.name);
    let description = field.schema["description"].as_str().map(|words| format!(": {words}"));
    let limits = Some(field.limits()).filter(|limits| !limits.is_empty());
    let limits = limits.map(|limits| format!(" ({})", limits.join(", ")));
    Ok(Question {
        question: format!("{title}{}{}", description.unwrap_or_default(), limits.unwrap_or_default()),
        header: server.to_owned(),
        options: choices.iter().map(describe).chain(empty).collect(),
        multi_select: field.is_list(),
        field: Some(field),
    })
}

/// Python servers write an optional field as "this type, or null".
fn not_null(mut schema: Value) -> Value {
    let alternatives = schema["anyOf"].as_array().cloned().unwrap_or_default();
    if let [Value::Object(own), null] = alternatives.as_slice()
        && null["type"] == "null"
        && let Some(fields) = schema.as_object_mut()
    {
        fields.shift_remove("anyOf");
        fields.extend(own.clone());
    }
    schema
}

fn choice(label: &str, description: &str) -> Choice {
    Choice { label: label.to_owned(), description: description.to_owned(), preview: None }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::check_answers;

    fn filled(schema: &Value, required: bool, answer: &Value) -> Result<Value> {
        let required = if required { json!(["it"]) } else { json!([]) };
        let questions =
            questions("shop", "Well?", &json!({"properties": {"it": schema}, "required": required}))?;
        Ok(content(&questions, &check_answers(&questions, &json!({"it": answer}))?)?["it"].take())
    }

    #[test]
    fn an_answer_becomes_the_value_that_its_schema_wants_or_is_refused() {
        let titled =
            json!({"oneOf": [{"const": "eu", "title": "Europe"}, {"const": "us", "title": "America"}]});
        let list = json!({"type": "array", "items": {"enum": ["a", "b", "c"]}, "maxItems": 2});
        let number = json!({"type": "integer", "minimum": 1, "exclusiveMaximum": 10});
        let text = |rule: &str, value: Value| json!({"type": "string", rule: value});
        for (schema, answer, value) in [
            (&titled, json!("Europe"), Some(json!("eu"))),
            (&titled, json!({"text": "us"}), Some(json!("us"))),
            (&titled, json!({"text": "Asia"}), None),
            (&titled, json!({"labels": ["Europe"], "text": "us"}), None),
            (&json!({"type": "boolean"}), json!("No"), Some(json!(false))),
            (&json!({"type": "boolean"}), json!(true), Some(json!(true))),
            (&json!({"type": "boolean"}), json!({"text": "maybe"}), None),
            (&list, json!(["a", "c"]), Some(json!(["a", "c"]))),
            (&list, json!(["a", "b", "c"]), None),
            (&number, json!({"text": " 9"}), Some(json!(9))),
            (&number, json!(3), Some(json!(3))),
            (&number, json!({"text": "10"}), None),
            (&number, json!({"text": "0"}), None),
            (&number, json!({"text": "1.5"}), None),
            (&number, json!({"text": "many"}), None),
            (&text("maxLength", json!(3)), json!("007"), Some(json!("007"))),
            (&text("maxLength", json!(3)), json!("four"), None),
            (&text("pattern", json!("^v\\d+$")), json!("v1x"), None),
            (&text("format", json!("email")), json!("dev@example.com"), Some(json!("dev@example.com"))),
            (&text("format", json!("email")), json!("dev"), None),
            (&text("format", json!("date")), json!("2026-02-30"), None),
            (&json!({"anyOf": [{"type": "number"}, {"type": "null"}]}), json!("2.5"), Some(json!(2.5))),
        ] {
            assert_eq!(filled(schema, true, &answer).ok(), value, "{schema} with {answer}");
        }
    }

    #[test]
    fn only_a_field_that_is_not_required_can_be_left_empty() {
        let schema = json!({"type": "string"});
        for answer in [json!(LEAVE_EMPTY), Value::Null] {
            assert_eq!(filled(&schema, false, &answer).unwrap(), Value::Null);
        }
        assert!(filled(&schema, true, &Value::Null).is_err());
    }

    #[test]
    fn a_form_whose_answers_could_not_be_checked_is_not_asked() {
        for schema in [json!({"type": "object"}), json!({"type": "number", "multipleOf": 5}), json!(true)] {
            assert!(questions("shop", "Well?", &json!({"properties": {"it": schema}})).is_err(), "{schema}");
        }
    }
}
