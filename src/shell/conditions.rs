//! Which way a test in a script on disk goes, where that follows from its arguments and from the files.
//!
//! A script often does many jobs, and its arguments pick one: `case "$1" in clean) …`. Only the branches
//! that this call can take are walked. A variable that nothing here sets is presumed to be unset, so
//! `if [ "$CI" ]` is not taken. A command line is never read this way: all of its branches count.

use super::args::{among, is_option};
use super::gaps::{is_gap, is_known, is_open_gap};
use super::state::Shell;
use super::status::Status;
use super::symbols::Source;
use super::syntax::{Script, Word};
use super::variables::SETTINGS_LOADED;
use crate::wildcard::{is_pattern, matches};

/// Every shell has these.
const ALWAYS_SET: &str = "PATH SHELL TERM LANG OSTYPE MACHTYPE BASH BASH_VERSION BASH_VERSINFO OLDPWD";
/// These say where a script runs, and are no settings that it needs.
const SET_BY_CI: &str = "CI GITHUB_ACTIONS GITLAB_CI TRAVIS CIRCLECI BUILDKITE JENKINS_URL";

/// How many letters of the current argument `getopts` has taken.
const OPTION_LETTERS: &str = "getopts letters";

const MAX_VALUES: usize = 16;
const MAX_WORDS: usize = 64;

/// The answer that all cases give, if they agree.
fn agreed(mut answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let first = answers.next()??;
    answers.all(|answer| answer == Some(first)).then_some(first)
}

impl Shell<'_> {
    /// The answer of `[ … ]` or `[[ … ]]`.
    pub fn answer(&mut self, words: &[String]) -> Option<bool> {
        if !self.in_script() || words.len() > MAX_WORDS || words.iter().any(|word| among("( )", word)) {
            return None;
        }
        let is_setting = |source: &&Source| matches!(source, Source::Variable(_));
        self.checks_settings |= words.iter().any(|word| self.symbols.sources(word).iter().any(is_setting));
        let mut any = Some(false);
        for clause in words.split(|word| among("-o |", word)).filter(|clause| !clause.is_empty()) {
            let mut all = Some(true);
            for test in clause.split(|word| among("-a &", word)).filter(|test| !test.is_empty()) {
                all = match self.single_test(test) {
                    Some(false) => Some(false),
                    answer => all.filter(|all| !all || answer.is_some()),
                };
            }
            any = if all == Some(true) { all } else { any.filter(|any| *any || all.is_some()) };
        }
        any
    }

    fn single_test(&mut self, words: &[String]) -> Option<bool> {
        match words {
            [not, rest @ ..] if not == "!" && !rest.is_empty() => {
                self.single_test(rest).map(|answer| !answer)
            }
            [text] if !is_option(text) => self.is_empty(text).map(|empty| !empty),
            [test, text] if among("-z -n", test) => self.is_empty(text).map(|empty| empty == (test == "-z")),
            [test, path] if among("-e -f -d -r -x -s", test) && self.frame.remote.is_none() => {
                let path =
                    Some(self.location().join(path)).filter(|path| is_known(path) && !is_pattern(path))?;
                let exists = self.world.exists(&path, &self.symbols)?;
                match test.as_str() {
                    "-d" | "-f" if exists => {
                        Some(self.world.is_folder(&path, &self.symbols) == (test == "-d"))
                    }
                    "-x" | "-s" if exists => None,
                    _ => Some(exists),
                }
            }
            [left, operator, right] => {
                let (left, right) = (self.presumed(left)?, self.presumed(right)?);
                agreed(left.iter().flat_map(|left| right.iter().map(|right| compare(left, operator, right))))
            }
            _ => None,
        }
    }

    fn is_empty(&mut self, text: &str) -> Option<bool> {
        if text.contains(|c| !is_gap(c)) {
            return Some(false);
        }
        let is_setting =
            |source: &&Source| matches!(source, Source::Variable(name) if !among(SET_BY_CI, name));
        self.lacks_setting |= self.symbols.sources(text).iter().any(is_setting);
        agreed(self.presumed(text)?.iter().map(|value| Some(value.is_empty())))
    }

    /// The values of `text` if the environment has nothing to add, unless that leaves a gap.
    fn presumed(&self, text: &str) -> Option<Vec<String>> {
        let is_loaded = self.variables.get(SETTINGS_LOADED).is_some();
        let is_unset = |c: char| match self.symbols.source(c) {
            Source::Variable(name) => among(SET_BY_CI, name) || !(is_loaded || among(ALWAYS_SET, name)),
            _ => false,
        };
        let values = self
            .symbols
            .values(text)
            .into_iter()
            .map(|value| value.replace(|c| is_gap(c) && is_unset(c), ""));
        Some(values.collect::<Vec<_>>())
            .filter(|values| values.len() <= MAX_VALUES && values.iter().all(|value| is_known(value)))
    }

    pub fn case(&mut self, subject: &Word, arms: &[(Vec<Word>, Script)]) {
        let subject = self.text(subject);
        // The values that no arm has taken so far, if they are known.
        let mut left = self.in_script().then(|| self.presumed(&subject)).flatten();
        let mut bodies: Vec<&[_]> = Vec::new();
        for (patterns, body) in arms {
            let patterns: Vec<_> = patterns.iter().map(|pattern| self.text(pattern)).collect();
            let takes = |value: &mut String| patterns.iter().any(|pattern| matches(pattern, value));
            let is_taken = match &mut left {
                Some(left) if patterns.iter().all(|pattern| is_known(pattern)) => {
                    left.extract_if(.., takes).count() > 0
                }
                Some(left) => !left.is_empty(),
                None => true,
            };
            bodies.extend(is_taken.then_some(body.as_slice()));
        }
        if left.is_none_or(|left| !left.is_empty()) {
            bodies.insert(0, &[]);
        }
        self.branch(bodies.len(), |shell, arm| shell.script(bodies[arm]));
    }

    /// `$#`, if it can be told.
    pub fn parameter_count(&self) -> Option<usize> {
        let parameters = self.variables.items("@").filter(|_| self.in_script())?;
        parameters.iter().all(|parameter| !parameter.starts_with(is_open_gap)).then_some(parameters.len())
    }

    /// Takes the next option. Which one that is can be told only where the loop is walked round by round.
    pub fn getopts(&mut self, letters: &str, name: &str) {
        let number =
            |name, usual| self.variables.scalar(name).map_or(Some(usual), |text| text.parse::<usize>().ok());
        let place =
            number("OPTIND", 1).zip(number(OPTION_LETTERS, 0)).filter(|_| self.parameter_count().is_some());
        let Some((index, taken)) = place else {
            for name in [name, "OPTARG", "OPTIND"] {
                let unknown = self.symbols.gap(&format!("${name}"), Source::Unknown);
                self.variables.set(name, unknown);
            }
            return;
        };
        let parameters = self.parameters();
        let word = parameters.get(index.saturating_sub(1)).map_or("", String::as_str);
        let mut rest = word.chars().skip(1 + taken);
        let letter = rest.next().filter(|_| is_option(word) && word != "--");
        let rest: String = rest.collect();
        let has_value = letter.is_some_and(|letter| letters.contains(&format!("{letter}:")));
        let (step, taken) = match letter {
            None => (usize::from(word == "--"), 0),
            Some(_) if rest.is_empty() => (1 + usize::from(has_value), 0),
            Some(_) if has_value => (1, 0),
            Some(_) => (0, taken + 1),
        };
        let value = if rest.is_empty() { parameters.get(index).cloned().unwrap_or_default() } else { rest };
        self.variables.set("OPTARG", if has_value { value } else { String::new() });
        self.variables.set(name, letter.filter(|letter| letters.contains(*letter)).unwrap_or('?'));
        self.variables.set("OPTIND", index.saturating_add(step).to_string());
        self.variables.set(OPTION_LETTERS, taken.to_string());
        self.status = Status { answer: Some(letter.is_some()), ..Status::default() };
    }

    /// How far a script has come through its arguments.
    pub fn place_in_arguments(&self) -> [Option<std::rc::Rc<[String]>>; 3] {
        ["@", "OPTIND", OPTION_LETTERS].map(|name| self.variables.items(name))
    }

    /// `$((OPTIND - 1))` and `$((count + 1))`, and `(( $# ))`.
    pub fn arithmetic(&self, text: &str) -> Option<i64> {
        let term = |text: &str| self.variables.scalar(text.trim()).unwrap_or(text.trim()).parse::<i64>().ok();
        match (text.split_once('+'), text.split_once('-')) {
            _ if !self.in_script() || self.frame.repeats => None,
            (Some((left, right)), _) => term(left)?.checked_add(term(right)?),
            (_, Some((left, right))) => term(left)?.checked_sub(term(right)?),
            _ => term(text),
        }
    }
}

fn compare(left: &str, operator: &str, right: &str) -> Option<bool> {
    let order = || Some(left.parse::<i64>().ok()?.cmp(&right.parse().ok()?));
    // Of what is no number, the shell complains and takes the test to be false.
    Some(match operator {
        "=" | "==" => left == right || matches(right, left),
        "!=" => left != right && !matches(right, left),
        "=~" if left.is_empty()
            && !right.contains(['*', '?', '|'])
            && right.contains(char::is_alphanumeric) =>
        {
            false
        }
        "-eq" => order().is_some_and(|order| order.is_eq()),
        "-ne" => order().is_some_and(|order| order.is_ne()),
        "-lt" => order().is_some_and(|order| order.is_lt()),
        "-le" => order().is_some_and(|order| order.is_le()),
        "-gt" => order().is_some_and(|order| order.is_gt()),
        "-ge" => order().is_some_and(|order| order.is_ge()),
        _ => return None,
    })
}
