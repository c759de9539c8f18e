//! An entry's title, such as "Delete volume {names}".

use anyhow::{Error, Result, bail, ensure};
use serde::Deserialize;

use crate::shell::among;

/// The words of the subcommand that a gap or a wildcard took: "db instance".
pub const KIND: &str = "{kind}";
/// The operands after the subcommand, and the values of options that name something.
pub const NAMES: &str = "{names}";

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Title {
    pub verb: String,
    pub(super) object: Vec<String>,
}

impl TryFrom<String> for Title {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let words: Vec<&str> = text.split_whitespace().collect();
        if let Some(word) =
            words.iter().find(|word| word.contains(['{', '}']) && ![KIND, NAMES].contains(word))
        {
            bail!("`{word}` cannot be filled in; a title may have `{NAMES}` and `{KIND}`, each as a word");
        }
        ensure!(words.first().is_some_and(|verb| !verb.starts_with('{')), "a title starts with a verb");
        let has_particle = words.get(1).is_some_and(|word| among("down back", word));
        let (verb, object) = words.split_at(1 + usize::from(has_particle));
        Ok(Self { verb: verb.join(" "), object: object.iter().map(|&word| word.to_owned()).collect() })
    }
}
