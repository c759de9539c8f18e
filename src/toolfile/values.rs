//! The small values of a tool file, which are checked as they are read.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use anyhow::{Error, Result, ensure};
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::{Deserialize, Deserializer, de};

use crate::shell::is_option;

/// A pattern for one word of a command.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Word(String);

impl TryFrom<String> for Word {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let word = text.trim();
        ensure!(
            !word.is_empty() && !word.contains(char::is_whitespace) && !word.ends_with(','),
            "`{text}` must be one word; write several as [\"-f\", \"--force\"], and a value as \"--mode=hard\""
        );
        Ok(Self(word.to_owned()))
    }
}

impl Deref for Word {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "Word")]
pub struct OptionName(String);

impl TryFrom<Word> for OptionName {
    type Error = Error;

    fn try_from(Word(name): Word) -> Result<Self> {
        ensure!(
            is_option(&name) && !name.contains(['=', '|', ',']),
            "`{name}` is not an option's name; write it like \"-o\" or \"--output\""
        );
        Ok(Self(name))
    }
}

impl Deref for OptionName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// An array of strings, or one string in place of it.
#[derive(Debug)]
pub struct List<T>(pub Vec<T>);

impl<T: Deref<Target = str>> List<T> {
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|word| &**word)
    }

    /// With spaces between them, as [`among`](crate::shell::among) takes them.
    pub fn joined(&self) -> String {
        self.words().collect::<Vec<_>>().join(" ")
    }

    pub fn has(&self, word: &str) -> bool {
        self.words().any(|listed| listed == word)
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

// `#[serde(untagged)]` would replace an item's own error with "did not match any variant".
impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<T> {
            type Value = Vec<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string, or an array of strings")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
                T::deserialize(StrDeserializer::new(text)).map(|item| vec![item])
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items))
            }
        }

        deserializer.deserialize_any(Visitor(PhantomData)).map(Self)
    }
}
