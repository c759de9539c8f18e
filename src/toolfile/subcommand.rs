//! Finds a subcommand such as `volume rm|remove` among a command's operands.
//!
//! A tool file rarely lists every option, so a word after an unlisted one may be that option's value or
//! may be the subcommand. Both readings are tried, and a [`Found`] says whether there was any doubt.

use anyhow::{Error, Result, ensure};
use serde::Deserialize;

use crate::shell::{among, is_option, matches};

/// Stands for any number of words.
const GAP: &str = "...";

/// A gap never crosses one of these: `acme list destroy` destroys nothing.
const ONLY_LOOKS: &str = "list ls get describe show search logs help test";

/// A subcommand is looked for among this many operands.
const MAX_OPERANDS: usize = u64::BITS as usize;

/// The words of a subcommand, each with `|` between its alternatives.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Subcommand(Vec<String>);

/// A word that is not an option.
pub struct Operand<'a> {
    pub word: &'a str,
    pub role: Role<'a>,
    /// Its position among all the arguments.
    pub index: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role<'a> {
    Plain,
    /// It follows this option, which may or may not have a value.
    MaybeValue(&'a str),
    Value(&'a str),
}

/// Where a subcommand is among the operands.
#[derive(Default)]
pub struct Found {
    /// The words that a gap or a wildcard took, which say what kind of thing is acted on.
    pub kinds: Vec<usize>,
    /// Where the subcommand's own operands start.
    pub end: usize,
    /// No other reading of the options gives another subcommand.
    pub is_certain: bool,
}

impl TryFrom<String> for Subcommand {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let alternatives = text.split('|').map(str::trim).collect::<Vec<_>>().join("|");
        let words: Vec<String> = alternatives.split_whitespace().map(str::to_owned).collect();
        for name in words.iter().flat_map(|word| word.split('|')) {
            ensure!(!is_option(name), "`{name}` is an option, and not a subcommand; put it in `with_any`");
            ensure!(!name.is_empty(), "a `|` needs a word on each side");
            ensure!(!name.ends_with(','), "alternatives are separated by `|`, as in \"rm|remove\"");
            ensure!(name != "..", "any number of words is written `{GAP}`");
        }
        Ok(Self(words))
    }
}

impl Subcommand {
    pub fn words(&self) -> &[String] {
        &self.0
    }

    /// Whether some command that starts with these operands has this subcommand.
    pub fn may_follow(&self, start: &[&str]) -> bool {
        let fixed = self.0.iter().take_while(|wanted| *wanted != GAP);
        fixed.zip(start).all(|(wanted, word)| wanted.split('|').any(|name| matches(name, word)))
    }

    pub fn has_gap(&self) -> bool {
        self.0.iter().any(|word| word == GAP)
    }

    pub fn find(&self, operands: &[Operand]) -> Option<Found> {
        let operands = operands.get(..MAX_OPERANDS).unwrap_or(operands);
        let mut found = Search { words: &self.0, operands, failed: vec![0; self.0.len()] }.from(0, 0)?;
        found.is_certain =
            !operands[..found.end].iter().any(|operand| matches!(operand.role, Role::MaybeValue(_)));
        Some(found)
    }
}

struct Search<'a> {
    words: &'a [String],
    operands: &'a [Operand<'a>],
    /// For each word, a bit for each operand at which it has been tried in vain.
    failed: Vec<u64>,
}

impl Search<'_> {
    /// Matches the words from `word` on against the operands from `at` on.
    fn from(&mut self, word: usize, at: usize) -> Option<Found> {
        let Some(wanted) = self.words.get(word) else { return Some(Found { end: at, ..Found::default() }) };
        if wanted == GAP && word + 1 == self.words.len() {
            return self.from(word + 1, at);
        }
        let operand = self.operands.get(at).filter(|_| self.failed[word] & (1 << at) == 0)?;
        let found = match operand.role {
            Role::Plain => self.take(word, at),
            Role::MaybeValue(_) => self.from(word, at + 1).or_else(|| self.take(word, at)),
            Role::Value(_) => self.from(word, at + 1),
        };
        self.failed[word] |= u64::from(found.is_none()) << at;
        found
    }

    /// The same, with the operand at `at` as a word of the subcommand.
    fn take(&mut self, word: usize, at: usize) -> Option<Found> {
        let (wanted, operand) = (&self.words[word], self.operands[at].word);
        let as_kind = |mut found: Found| {
            found.kinds.insert(0, at);
            found
        };
        if wanted == GAP {
            let found = self.from(word + 1, at);
            return found
                .or_else(|| (!among(ONLY_LOOKS, operand)).then(|| self.from(word, at + 1))?.map(as_kind));
        }
        let name = wanted.split('|').find(|name| matches(name, operand))?;
        let found = self.from(word + 1, at + 1)?;
        Some(if name.contains('*') { as_kind(found) } else { found })
    }
}
