//! An agent's questions, and the checking of a person's answers against them.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::form_field::{Field, LEAVE_EMPTY};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub question: String,
    pub header: String,
    pub options: Vec<Choice>,
    pub multi_select: bool,
    /// Set if it is a field of an MCP server's form.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<Field>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub label: String,
    pub description: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preview: Option<String>,
}

/// The answer to one question: labels, free text, or both.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub question: String,
    pub labels: Vec<String>,
    pub text: Option<String>,
    /// The question takes one choice, and the text is a remark on that one. It is not a second choice.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub text_is_note: bool,
}

impl Answer {
    pub fn new(question: &Question, labels: Vec<String>, text: Option<String>) -> Self {
        let text_is_note = !question.multi_select && !labels.is_empty() && text.is_some();
        Self { question: question.question.clone(), labels, text, text_is_note }
    }

    /// The labels, and then the text.
    pub fn given(&self) -> impl Iterator<Item = &String> {
        self.labels.iter().chain(&self.text)
    }

    /// The text, if it is a choice of the person's own.
    pub fn own_choice(&self) -> Option<&String> {
        self.text.as_ref().filter(|_| !self.text_is_note)
    }

    pub fn note(&self) -> Option<&String> {
        self.text.as_ref().filter(|_| self.text_is_note)
    }

    /// "Tests, Docs", or "SQLite (note: only for now)".
    pub fn summary(&self) -> String {
        let choices: Vec<&str> = self.labels.iter().chain(self.own_choice()).map(String::as_str).collect();
        choices.join(", ") + &self.note().map(|note| format!(" (note: {note})")).unwrap_or_default()
    }
}

/// Refuses a set whose answers could not be told apart.
pub fn check_questions(questions: &[Question]) -> Result<()> {
    ensure!(!questions.is_empty(), "there are no questions");
    for (index, question) in questions.iter().enumerate() {
        let text = &question.question;
        let mut earlier = questions.iter().take(index);
        ensure!(earlier.all(|other| other.question != *text), "the question {text:?} is asked twice");
    }
    Ok(())
}

/// Checks `given`, a map from each question's text to its answer, and returns one answer for each
/// question, in the order asked.
pub fn check_answers(questions: &[Question], given: &Value) -> Result<Vec<Answer>> {
    let asked = || quoted(questions.iter().map(|question| &question.question));
    let Some(given) = given.as_object() else {
        bail!("answers must be a JSON object with a key for each question: {}", asked());
    };
    if let Some(unknown) = given.keys().find(|key| !questions.iter().any(|q| q.is_named(key))) {
        bail!("{unknown:?} was not asked; the questions are {}", asked());
    }
    let answer = |question: &Question| {
        let given = given.iter().find(|(key, _)| question.is_named(key)).map(|(_, answer)| answer);
        match &question.field {
            Some(field) => question.fill_in(field, given),
            None => question.answer(given),
        }
    };
    questions.iter().map(answer).collect()
}

impl Question {
    fn is_named(&self, key: &str) -> bool {
        self.question == key || self.field.as_ref().is_some_and(|field| field.name == key)
    }

    /// A form's field also takes its value as plain JSON.
    fn fill_in(&self, field: &Field, given: Option<&Value>) -> Result<Answer> {
        let is_label = |text: &str| self.options.iter().any(|option| option.label == text);
        let given = match given.cloned().unwrap_or_default() {
            Value::Null if !field.required => LEAVE_EMPTY.into(),
            Value::String(text) if !is_label(&text) => serde_json::json!({"text": text}),
            value @ (Value::Bool(_) | Value::Number(_)) => serde_json::json!({"text": value.to_string()}),
            value => value,
        };
        let answer = self.answer(Some(&given))?;
        field.value(answer.given())?;
        Ok(answer)
    }

    fn answer(&self, given: Option<&Value>) -> Result<Answer> {
        let question = &self.question;
        let offered = || self.options.iter().map(|option| &option.label);
        let choices = || match self.options.len() {
            0 => r#"give free text as {"text": "…"}"#.to_owned(),
            _ => format!(r#"choose from {}, or give free text as {{"text": "…"}}"#, quoted(offered())),
        };
        let Some((picked, text)) = labels_and_text(given.unwrap_or(&Value::Null)) else {
            bail!(
                r#"the answer to {question:?} must be a label, a list of labels or {{"labels": […], "text": "…"}}; {}"#,
                choices()
            );
        };
        if let Some(unknown) = picked.iter().find(|label| offered().all(|known| known != *label)) {
            bail!("{unknown:?} is not an option of {question:?}; {}", choices());
        }
        let mut labels: Vec<String> = Vec::new();
        for label in picked {
            if !labels.iter().any(|seen| seen == label) {
                labels.push(label.to_owned());
            }
        }
        let text = text.filter(|text| !text.trim().is_empty()).map(str::to_owned);
        ensure!(self.multi_select || labels.len() <= 1, "{question:?} takes one label; {}", choices());
        ensure!(!labels.is_empty() || text.is_some(), "{question:?} has no answer; {}", choices());
        Ok(Answer::new(self, labels, text))
    }
}

/// Takes an answer apart, or returns `None` if it has none of the accepted shapes.
fn labels_and_text(answer: &Value) -> Option<(Vec<&str>, Option<&str>)> {
    fn labels(value: &Value) -> Option<Vec<&str>> {
        match value {
            Value::Null => Some(Vec::new()),
            Value::String(label) => Some(vec![label]),
            Value::Array(labels) => labels.iter().map(Value::as_str).collect(),
            _ => None,
        }
    }
    let Value::Object(fields) = answer else { return Some((labels(answer)?, None)) };
    if fields.keys().any(|key| key != "labels" && key != "text") {
        return None;
    }
    let text = match &answer["text"] {
        Value::Null => None,
        text => Some(text.as_str()?),
    };
    Some((labels(&answer["labels"])?, text))
}

fn quoted<'a>(texts: impl Iterator<Item = &'a String>) -> String {
    texts.map(|text| format!("{text:?}")).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn question(multi_select: bool) -> Vec<Question> {
        let choice = |label: &str| Choice { label: label.into(), description: String::new(), preview: None };
        let options = vec![choice("Red, dark"), choice("Blue")];
        vec![Question {
            question: "Colour?".into(),
            header: String::new(),
            options,
            multi_select,
            field: None,
        }]
    }

    #[test]
    fn every_accepted_shape_gives_its_labels_and_text() {
        for (given, summary) in [
            (json!("Blue"), "Blue"),
            (json!(["Blue", "Red, dark", "Blue"]), "Blue, Red, dark"),
            (json!({"labels": ["Blue"], "text": "or teal"}), "Blue, or teal"),
            (json!({"text": "teal"}), "teal"),
        ] {
            let answers = check_answers(&question(true), &json!({"Colour?": given})).unwrap();
            assert_eq!(answers[0].summary(), summary);
        }
    }

    #[test]
    fn text_beside_a_single_choice_is_a_note() {
        let given = json!({"Colour?": {"labels": "Blue", "text": "Green"}});
        assert_eq!(check_answers(&question(false), &given).unwrap()[0].summary(), "Blue (note: Green)");
    }

    #[test]
    fn a_refusal_names_the_fault_and_the_choices() {
        for (given, fault) in [
            (json!({"Colour?": "blue"}), "is not an option"),
            (json!({"Colour?": ["Blue", "Red, dark"]}), "takes one label"),
            (json!({"Colour?": {"text": " "}}), "has no answer"),
            (json!({"Colour?": {"label": "Blue"}}), "must be a label"),
            (json!({"Colour?": 1}), "must be a label"),
            (json!({}), "has no answer"),
        ] {
            let message = check_answers(&question(false), &given).unwrap_err().to_string();
            assert!(message.contains(fault) && message.contains(r#""Red, dark", "Blue""#), "{message}");
        }
    }
}
