//! One field of an MCP server's form, and the checking of a value against its JSON Schema.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The option of a field that is not required.
pub const LEAVE_EMPTY: &str = "(leave empty)";
/// With any other keyword, an answer could not be checked.
const KEYWORDS: &str = "type title description default examples enum enumNames oneOf anyOf items uniqueItems \
    minItems maxItems minLength maxLength pattern format minimum maximum exclusiveMinimum exclusiveMaximum";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub required: bool,
    pub schema: Value,
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Field {
    /// Refuses a field whose answer could not be checked.
    pub(super) fn check(&self) -> Result<()> {
        let keywords = self.schema.as_object().context("a field has no schema")?.keys();
        let is_known = |keyword: &String| KEYWORDS.split_whitespace().any(|known| known == keyword);
        ensure!(
            keywords.into_iter().all(is_known),
            "the field {:?} has rules that cannot be checked",
            self.name
        );
        let is_typed = matches!(self.schema["type"].as_str(), Some("string" | "number" | "integer"));
        ensure!(is_typed || !self.choices().is_empty(), "the field {:?} is not a plain value", self.name);
        self.pattern().map(drop)
    }

    pub(super) fn is_list(&self) -> bool {
        self.schema["type"] == "array"
    }

    /// Each label, with its value. Empty for a field that is typed in.
    pub(super) fn choices(&self) -> Vec<(String, Value)> {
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
    pub(super) fn limits(&self) -> Vec<String> {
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

    /// The labels and the text of an answer as the schema wants them, or `None` if the field is left empty.
    pub fn value<'a>(&self, given: impl Iterator<Item = &'a String>) -> Result<Option<Value>> {
        let name = &self.name;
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
