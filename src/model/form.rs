//! A form that an MCP server asks a person to fill in ("elicitation"), as questions.
//!
//! Each property of the form's schema becomes one [`Question`], which keeps its [`Field`]. So every front end can
//! show it, and an answer is checked against the schema before it is accepted. The host does not check.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Answer, Choice, Question, check_questions};

/// The option of a field that is not required.
pub const LEAVE_EMPTY: &str = "(leave empty)";
const MOST_FIELDS: usize = 20;
/// With any other keyword, an answer could not be checked.
const KEYWORDS: &str = "type title description default examples enum enumNames oneOf anyOf items uniqueItems \
    minItems maxItems minLength maxLength pattern format minimum maximum exclusiveMinimum exclusiveMaximum";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub required: bool,
    pub schema: Value,
}

/// Fails for a form that only the host's own dialog can show.
pub fn questions(server: &str, message: &str, schema: &Value) -> Result<Vec<Question>> {
    let properties = schema["properties"].as_object().cloned().unwrap_or_default();
    ensure!(properties.len() <= MOST_FIELDS, "the form has too many fields");
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let mut questions = Vec::new();
    for (name, schema) in properties {
        let field =
            Field { required: required.contains(&name.as_str().into()), name, schema: not_null(schema) };
        questions.push(field.question(server)?);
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
            content.extend(field.value(answer)?.map(|value| (field.name.clone(), value)));
        }
    }
    Ok(content.into())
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

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Field {
    fn question(self, server: &str) -> Result<Question> {
        let keywords = self.schema.as_object().context("a field has no schema")?.keys();
        let is_known = |keyword: &String| KEYWORDS.split_whitespace().any(|known| known == keyword);
        ensure!(
            keywords.into_iter().all(is_known),
            "the field {:?} has rules that cannot be checked",
            self.name
        );
        let choices = self.choices();
        let is_typed = matches!(self.schema["type"].as_str(), Some("string" | "number" | "integer"));
        ensure!(is_typed || !choices.is_empty(), "the field {:?} is not a plain value", self.name);
        self.pattern()?;

        let describe = |(label, value): &(String, Value)| {
            choice(label, if *value == self.schema["default"] { "The default" } else { "" })
        };
        let empty = (!self.required).then(|| choice(LEAVE_EMPTY, ""));
        let title = self.schema["title"].as_str().unwrap_or(&self.name);
        let description = self.schema["description"].as_str().map(|words| format!(": {words}"));
        let limits = Some(self.limits()).filter(|limits| !limits.is_empty());
        let limits = limits.map(|limits| format!(" ({})", limits.join(", ")));
        Ok(Question {
            question: format!("{title}{}{}", description.unwrap_or_default(), limits.unwrap_or_default()),
            header: server.to_owned(),
            options: choices.iter().map(describe).chain(empty).collect(),
            multi_select: self.is_list(),
            field: Some(self),
        })
    }

    fn is_list(&self) -> bool {
        self.schema["type"] == "array"
    }

    /// Each label, with its value. Empty for a field that is typed in.
    fn choices(&self) -> Vec<(String, Value)> {
        let schema = if self.is_list() { &self.schema["items"] } else { &self.schema };
        let list = |key: &str| schema[key].as_array().into_iter().flatten();
        if schema["type"] == "boolean" {
            return vec![("Yes".into(), true.into()), ("No".into(), false.into())];
        }
        let named = list("enum").enumerate().map(|(index, value)| (value, &schema["enumNames"][index]));
        let titled = list("oneOf").chain(list("anyOf")).map(|option| (&option["const"], &option["title"]));
        let options = named.chain(titled).filter(|(value, _)| !value.is_null());
        options
            .map(|(value, title)| (title.as_str().map_or(plain(value), str::to_owned), value.clone()))
            .collect()
    }

    /// The rules, in words.
    fn limits(&self) -> Vec<String> {
        let kind = match self.schema["type"].as_str() {
            Some("integer") => Some("a whole number".to_owned()),
            Some("number") => Some("a number".to_owned()),
            _ => None,
        };
        let rules = [
            ("format", "format ", ""),
            ("pattern", "matching ", ""),
            ("minimum", "at least ", ""),
            ("exclusiveMinimum", "more than ", ""),
            ("maximum", "at most ", ""),
            ("exclusiveMaximum", "less than ", ""),
            ("minLength", "at least ", " characters"),
            ("maxLength", "at most ", " characters"),
            ("minItems", "choose at least ", ""),
            ("maxItems", "choose at most ", ""),
        ];
        let worded = |(key, before, after)| Some(format!("{before}{}{after}", plain(self.schema.get(key)?)));
        kind.into_iter().chain(rules.into_iter().filter_map(worded)).collect()
    }

    /// The answer as the schema wants it, or `None` if the field is left empty.
    pub fn value(&self, answer: &Answer) -> Result<Option<Value>> {
        let name = &self.name;
        let given = answer.labels.iter().chain(&answer.text);
        let given: Vec<&String> = given.filter(|word| self.required || *word != LEAVE_EMPTY).collect();
        let value = match given.as_slice() {
            [] if !self.required => return Ok(None),
            _ if self.is_list() => given.iter().map(|word| self.chosen(word)).collect::<Result<_>>()?,
            [word] if self.choices().is_empty() => self.typed(word),
            [word] => self.chosen(word)?,
            _ => bail!("the field {name:?} takes one value: an option or text, not both"),
        };
        ensure!(
            self.allows(&value)?,
            "{value} does not fit the field {name:?}: {}",
            self.limits().join(", ")
        );
        Ok(Some(value))
    }

    fn chosen(&self, word: &str) -> Result<Value> {
        let choices = self.choices();
        let by_label = choices.iter().find(|(label, _)| label == word);
        let found = by_label.or(choices.iter().find(|(_, value)| plain(value) == word.trim()));
        found.map(|(_, value)| value.clone()).with_context(|| {
            let labels: Vec<String> = choices.iter().map(|(label, _)| format!("{label:?}")).collect();
            format!("{word:?} is not a value of the field {:?}; choose from {}", self.name, labels.join(", "))
        })
    }

    /// What is not a number stays text, and then does not fit a number's field.
    fn typed(&self, word: &str) -> Value {
        let number = word.trim().parse().ok().filter(|_| self.schema["type"] != "string");
        number.map_or_else(|| word.into(), Value::Number)
    }

    fn allows(&self, value: &Value) -> Result<bool> {
        let is_within = |size: f64, least: &str, most: &str| {
            self.schema[least].as_f64().is_none_or(|least| size >= least)
                && self.schema[most].as_f64().is_none_or(|most| size <= most)
        };
        Ok(match (value, self.schema["type"].as_str()) {
            (Value::Array(items), _) => {
                let is_unique = items.iter().enumerate().all(|(index, item)| !items[..index].contains(item));
                is_unique && is_within(items.len() as f64, "minItems", "maxItems")
            }
            (_, Some("integer")) if value.as_i64().is_none() => false,
            (_, Some("integer" | "number")) => value.as_f64().is_some_and(|number| {
                is_within(number, "minimum", "maximum")
                    && is_within(number, "exclusiveMinimum", "exclusiveMaximum")
                    && ["exclusiveMinimum", "exclusiveMaximum"]
                        .iter()
                        .all(|key| self.schema[key].as_f64() != Some(number))
            }),
            (Value::String(text), _) => {
                is_within(text.chars().count() as f64, "minLength", "maxLength")
                    && self.pattern()?.is_none_or(|pattern| pattern.is_match(text))
                    && has_format(text, self.schema["format"].as_str())
            }
            _ => true,
        })
    }

    fn pattern(&self) -> Result<Option<regex_lite::Regex>> {
        Ok(self.schema["pattern"].as_str().map(regex_lite::Regex::new).transpose()?)
    }
}

/// The four formats that MCP has. JSON Schema takes any other for a mere remark.
fn has_format(text: &str, format: Option<&str>) -> bool {
    let has_parts = |mark| {
        let parts = text.split_once(mark).filter(|_| !text.contains(char::is_whitespace));
        parts.is_some_and(|(before, after)| !before.is_empty() && !after.is_empty())
    };
    match format {
        Some("email") => has_parts('@') && text.matches('@').count() == 1,
        Some("uri") => has_parts(':') && text.starts_with(|first: char| first.is_ascii_alphabetic()),
        Some("date") => text.len() == "2000-01-01".len() && text.parse::<jiff::civil::Date>().is_ok(),
        Some("date-time") => text.parse::<jiff::Timestamp>().is_ok(),
        _ => true,
    }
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
