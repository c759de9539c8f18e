//! JSON that stays text until it is read.
//!
//! A tree of small values takes about twenty times the memory of its text, and a payload can hold
//! megabytes of rows that nothing looks at. [`Json`] parses only the field that is asked for, and its
//! clones share both the text and what has been parsed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Index;
use std::sync::{Arc, LazyLock, OnceLock};

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

static NULL: LazyLock<Json> = LazyLock::new(|| Json::new("null"));

#[derive(Clone)]
pub struct Json(Arc<Shared>);

struct Shared {
    /// Valid, and without whitespace around it.
    text: Box<str>,
    fields: OnceLock<BTreeMap<String, Json>>,
    /// The keys at every depth, which rows repeat.
    keys: OnceLock<BTreeSet<String>>,
    value: OnceLock<Value>,
}

impl Json {
    /// Checks all of `text` without building anything, so that reading a field later cannot fail.
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        Strings { under: &|_| false, inside: false, found: &mut Vec::new() }.search(text)?;
        Ok(Self::new(text.trim()))
    }

    fn new(text: &str) -> Self {
        let (fields, keys, value) = Default::default();
        Self(Arc::new(Shared { text: text.into(), fields, keys, value }))
    }

    pub fn is_null(&self) -> bool {
        &*self.0.text == "null"
    }

    pub fn is_object(&self) -> bool {
        self.0.text.starts_with('{')
    }

    /// A field, still unparsed. Null if there is none.
    pub fn field(&self, key: &str) -> &Self {
        let split = || {
            let fields: BTreeMap<String, &RawValue> = serde_json::from_str(&self.0.text).unwrap_or_default();
            fields.into_iter().map(|(key, field)| (key, Self::new(field.get()))).collect()
        };
        self.0.fields.get_or_init(split).get(key).unwrap_or(&NULL)
    }

    /// The items of a list, still unparsed.
    pub fn items(&self) -> Option<Vec<Self>> {
        let items: Vec<&RawValue> = serde_json::from_str(&self.0.text).ok()?;
        Some(items.into_iter().map(|item| Self::new(item.get())).collect())
    }

    /// Every string in it, at any depth.
    pub fn strings(&self) -> Vec<String> {
        self.search(&|_| true, true)
    }

    /// The strings that lie anywhere below a key for which `wanted` holds.
    pub fn strings_under(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        // Most searches are for a key that is not there, and need no pass of their own.
        if self.keys().iter().any(|key| wanted(key)) { self.search(&wanted, false) } else { Vec::new() }
    }

    fn keys(&self) -> &BTreeSet<String> {
        self.0.keys.get_or_init(|| {
            let keys = RefCell::new(BTreeSet::new());
            let note = |key: &str| {
                keys.borrow_mut().insert(key.to_owned());
                false
            };
            self.search(&note, false);
            keys.into_inner()
        })
    }

    fn search(&self, under: &dyn Fn(&str) -> bool, inside: bool) -> Vec<String> {
        let mut found = Vec::new();
        Strings { under, inside, found: &mut found }.search(&self.0.text).expect("the text was checked");
        found
    }

    /// All of it as a tree.
    pub fn value(&self) -> &Value {
        // Only a key that serde_json reserves for itself can fail here, and must not read as null.
        self.0.value.get_or_init(|| serde_json::from_str(&self.0.text).expect("the text was checked"))
    }
}

impl Index<&str> for Json {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.field(key).value()
    }
}

impl Default for Json {
    fn default() -> Self {
        NULL.clone()
    }
}

impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        Self::new(&value.to_string())
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.0.text == other.0.text
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

/// One pass over the text, which collects the strings that lie below a wanted key.
struct Strings<'a> {
    under: &'a dyn Fn(&str) -> bool,
    inside: bool,
    found: &'a mut Vec<String>,
}

impl Strings<'_> {
    fn search(self, text: &str) -> serde_json::Result<()> {
        let mut reader = serde_json::Deserializer::from_str(text);
        self.deserialize(&mut reader)?;
        reader.end()
    }

    fn below(&mut self, inside: bool) -> Strings<'_> {
        Strings { under: self.under, inside, found: self.found }
    }
}

impl<'de> DeserializeSeed<'de> for Strings<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Strings<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON")
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.found.extend(self.inside.then(|| text.to_owned()));
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self.below(self.inside))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<(), A::Error> {
        /// How serde_json hands over a number that is no 64-bit integer: as a string under this key.
        const NUMBER: &str = "$serde_json::private::Number";
        while let Some(key) = fields.next_key::<String>()? {
            let inside = key != NUMBER && (self.inside || (self.under)(&key));
            fields.next_value_seed(self.below(inside))?;
        }
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_i128<E>(self, _: i128) -> Result<(), E> {
        Ok(())
    }

    fn visit_u128<E>(self, _: u128) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reading_one_field_parses_no_other() {
        let json = Json::parse(r#" {"name": "query", "rows": [{"id": 1.50}, -3, null]} "#).unwrap();
        assert_eq!((&json["name"], &json["absent"]), (&"query".into(), &Value::Null));
        assert!(json.0.value.get().is_none() && json.field("rows").0.value.get().is_none());
        assert_eq!(json.field("rows").items().unwrap()[0]["id"].to_string(), "1.50");
    }

    #[test]
    fn strings_are_found_by_any_key_above_them_and_numbers_are_none() {
        let json = Json::parse(r#"{"a": "x", "batch": [{"sql": ["y\n", 1.5, {"b": "z"}]}]}"#).unwrap();
        assert_eq!(json.strings(), ["x", "y\n", "z"]);
        assert_eq!(json.strings_under(|key| key == "sql"), ["y\n", "z"]);
    }

    #[test]
    fn what_could_not_be_read_later_is_refused_at_once() {
        let deep = format!(r#"{{"a": {}{}}}"#, "[".repeat(200), "]".repeat(200));
        for text in [r#"{"a": ["\ud83d"]}"#, r#"{"a": 1} {}"#, &deep] {
            assert!(Json::parse(text).is_err(), "{text}");
        }
    }
}
