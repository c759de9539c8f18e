//! A `find` command as data, and what its expression says of one file.

use std::iter::Peekable;
use std::path::Path;
use std::slice::Iter;

use crate::effects::names;
use crate::effects::truth::Truth;
use crate::shell::{among, file_name, is_known, matches};

/// A longer expression is taken to match everything.
const MAX_WORDS: usize = 200;

const ACTIONS: &str = "-delete -print -print0 -printf -ls -exec -execdir -ok -okdir";
const WITHOUT_VALUE: &str = "-depth -d -xdev -mount -follow -true -readable -writable -executable -nouser -nogroup \
    -daystart -noleaf -quit -false";

#[derive(Clone)]
pub struct Find {
    pub roots: Vec<String>,
    pub expression: Vec<String>,
}

impl Find {
    pub fn is_too_long(&self) -> bool {
        self.expression.len() > MAX_WORDS
    }

    pub fn has(&self, words: &str) -> bool {
        self.expression.iter().any(|word| among(words, word))
    }

    /// The values of a test such as `-name`.
    pub fn values(&self, test: &str) -> impl Iterator<Item = &str> {
        self.expression.windows(2).filter(move |pair| pair[0] == test).map(|pair| pair[1].as_str())
    }

    /// Whether every file gets to the action, whatever it is called and however deep it lies.
    pub fn takes_all(&self) -> bool {
        self.is_too_long() || (!self.has("-maxdepth") && self.evaluate(Candidate::AnyFile).acts == Truth::Yes)
    }

    /// Whether it finds only what tools generate, so that there is no need to look.
    pub fn takes_only_litter(&self) -> bool {
        !self.is_too_long() && self.evaluate(Candidate::Precious).acts == Truth::No
    }

    /// Tests of time, size and owner are not evaluated, and so come out as `Maybe`.
    pub fn evaluate(&self, candidate: Candidate) -> Outcome {
        let outcome = Outcome { acts: Truth::No, prunes: false };
        let mut evaluation = Evaluation { words: self.expression.iter().peekable(), candidate, outcome };
        let matched = evaluation.either(Truth::Yes);
        Outcome {
            acts: if self.has(ACTIONS) { evaluation.outcome.acts } else { matched },
            ..evaluation.outcome
        }
    }
}

#[derive(Clone, Copy)]
pub enum Candidate<'a> {
    /// A path as `find` would print it, and the letter that `-type` has for it.
    Entry { path: &'a str, letter: char },
    /// Any regular file.
    AnyFile,
    /// Anything that a tool did not generate, and that is not empty.
    Precious,
}

pub struct Outcome {
    pub acts: Truth,
    pub prunes: bool,
}

struct Evaluation<'a> {
    words: Peekable<Iter<'a, String>>,
    candidate: Candidate<'a>,
    outcome: Outcome,
}

/// Each rule takes `reached`: whether short-circuiting lets find get this far.
impl Evaluation<'_> {
    fn either(&mut self, reached: Truth) -> Truth {
        let mut value = self.both(reached);
        while self.words.next_if(|word| among("-o -or ,", word)).is_some() {
            value = value.max(self.both(reached.min(value.not())));
        }
        value
    }

    fn both(&mut self, reached: Truth) -> Truth {
        let mut value = Truth::Yes;
        while self.words.peek().is_some_and(|word| !among("-o -or , )", word)) {
            value = value.min(self.primary(reached.min(value)));
        }
        value
    }

    fn primary(&mut self, reached: Truth) -> Truth {
        match self.words.next().map_or("", String::as_str) {
            "!" | "-not" => self.primary(reached).not(),
            "(" => {
                let value = self.either(reached);
                self.words.next();
                value
            }
            // BSD's `-depth 1` is a test.
            "-depth" if self.words.next_if(|word| word.parse::<i32>().is_ok()).is_some() => Truth::Maybe,
            "-a" | "-and" | "-depth" | "-xdev" => Truth::Yes,
            "-prune" => {
                self.outcome.prunes |= reached == Truth::Yes;
                Truth::Yes
            }
            "-empty" => match self.candidate {
                // What is empty has nothing to lose, so it need not be found.
                Candidate::Entry { .. } | Candidate::Precious => Truth::No,
                Candidate::AnyFile => Truth::Maybe,
            },
            action if among(ACTIONS, action) => {
                if among("-exec -execdir -ok -okdir", action) {
                    self.words.find(|word| among("; +", word));
                } else if action == "-printf" {
                    self.words.next();
                }
                self.outcome.acts = self.outcome.acts.max(reached);
                Truth::Yes
            }
            test if among(WITHOUT_VALUE, test) => Truth::Maybe,
            test => {
                // A test that is not known here may have no value, and must not swallow the action.
                let value = self.words.next_if(|word| !among(ACTIONS, word)).map_or("", String::as_str);
                self.test(test, value)
            }
        }
    }

    fn test(&self, test: &str, value: &str) -> Truth {
        match (test, self.candidate) {
            ("-maxdepth" | "-mindepth", _) => Truth::Yes,
            _ if !is_known(value) => Truth::Maybe,
            // Logs are disposable only in some places.
            ("-name" | "-iname" | "-path", Candidate::Precious)
                if names::looks_generated(Path::new(value)) && !value.ends_with(".log") =>
            {
                Truth::No
            }
            ("-type", Candidate::AnyFile) => value.contains('f').into(),
            ("-type", Candidate::Entry { letter, .. }) => value.contains(letter).into(),
            ("-name", Candidate::Entry { path, .. }) => matches(value, file_name(path)).into(),
            ("-iname", Candidate::Entry { path, .. }) => {
                matches(&value.to_lowercase(), &file_name(path).to_lowercase()).into()
            }
            ("-path" | "-wholename", Candidate::Entry { path, .. }) => matches(value, path).into(),
            _ => Truth::Maybe,
        }
    }
}
