//! A list of steps that is run on each line of a text.

use std::cell::OnceCell;
use std::rc::Rc;

use regex_lite::{Regex, RegexBuilder};

use crate::effects::operation::revision::Transform;
use crate::shell::is_known;

/// Bounds on the work for one file: the size of a compiled pattern, the bytes that are searched or produced.
const LARGEST_PATTERN: usize = 16 << 10;
const MOST_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct Program {
    pub steps: Vec<Step>,
    /// Only the lines that a step prints come out, as with `sed -n`.
    pub is_quiet: bool,
    /// The whole text is one line, as with `perl -0777`.
    pub is_whole: bool,
}

pub struct Step {
    pub lines: Lines,
    pub is_negated: bool,
    pub action: Action,
}

pub enum Lines {
    All,
    One(Address),
    Range(Address, Address),
}

pub enum Address {
    Number(usize),
    /// So many lines before the last.
    FromEnd(usize),
    Matching(Pattern),
}

pub enum Action {
    Delete,
    Print,
    /// With whether the current line still comes out.
    Quit(bool),
    /// Puts this text in place of the lines.
    Change(String),
    /// Adds this text. Whether before or after the line makes no difference to what is lost.
    Add(String),
    /// The replacement is in the syntax of `regex_lite`.
    Substitute {
        pattern: Pattern,
        replacement: String,
        is_global: bool,
    },
}

/// In the syntax of `regex_lite`. It is compiled only once there is a text worth searching.
pub struct Pattern {
    source: String,
    compiled: OnceCell<Option<Regex>>,
}

impl Pattern {
    pub fn new(source: String) -> Self {
        Self { source, compiled: OnceCell::new() }
    }

    /// From POSIX's syntax. In the basic one, a backslash gives an operator its meaning.
    pub fn posix(source: &str, is_extended: bool) -> Self {
        let (mut chars, mut translated) = (source.chars(), String::new());
        while let Some(c) = chars.next() {
            let (c, is_escaped) = if c == '\\' { (chars.next().unwrap_or(c), true) } else { (c, false) };
            let is_operator = "(){}+?|".contains(c);
            translated.extend((is_escaped != (is_operator && !is_extended)).then_some('\\'));
            translated.push(c);
        }
        Self::new(translated)
    }

    /// With flags such as `i`.
    pub fn with(self, flags: &str) -> Self {
        if flags.is_empty() { self } else { Self::new(format!("(?{flags}){}", self.source)) }
    }

    fn regex(&self) -> Option<&Regex> {
        // An empty pattern stands for the last one that was used.
        let is_given = !self.source.is_empty() && is_known(&self.source);
        let compile = || RegexBuilder::new(&self.source).size_limit(LARGEST_PATTERN).build().ok();
        self.compiled.get_or_init(|| is_given.then(compile).flatten()).as_ref()
    }
}

impl Step {
    pub fn new(lines: Lines, is_negated: bool, action: Action) -> Self {
        Self { lines, is_negated, action }
    }

    /// `in_range` is this step's own state from one line to the next.
    fn selects(&self, line: &Line, in_range: &mut bool) -> Option<bool> {
        let is_selected = match &self.lines {
            Lines::All => true,
            Lines::One(address) => line.is_at(address)?,
            Lines::Range(from, to) => {
                let is_selected = *in_range || line.is_at(from)?;
                let ends = match to {
                    Address::Number(last) => line.number >= *last,
                    to => *in_range && line.is_at(to)?,
                };
                *in_range = is_selected && !ends;
                is_selected
            }
        };
        Some(is_selected != self.is_negated)
    }
}

struct Line {
    text: String,
    number: usize,
    count: usize,
}

impl Line {
    fn is_at(&self, address: &Address) -> Option<bool> {
        Some(match address {
            Address::Number(number) => self.number == *number,
            Address::FromEnd(before) => self.number == self.count.saturating_sub(*before).max(1),
            Address::Matching(pattern) => pattern.regex()?.is_match(&self.text),
        })
    }
}

impl Program {
    pub fn of(step: Step) -> Self {
        Self { steps: vec![step], ..Self::default() }
    }

    /// Replacing some fixed words cannot, and most edits are just that. Those need no look at any file.
    pub fn may_drop_lines(&self) -> bool {
        let may_drop = |step: &Step| match &step.action {
            Action::Substitute { pattern, .. } => pattern.source.contains(['*', '+', '{']),
            Action::Print | Action::Add(_) => false,
            Action::Delete | Action::Quit(_) | Action::Change(_) => true,
        };
        self.is_quiet || self.steps.iter().any(may_drop)
    }

    /// The text that it may put in.
    pub fn inserted(&self) -> String {
        let texts = self.steps.iter().filter_map(|step| match &step.action {
            Action::Change(text) | Action::Add(text) | Action::Substitute { replacement: text, .. } => {
                Some(text)
            }
            Action::Delete | Action::Print | Action::Quit(_) => None,
        });
        texts.flat_map(|text| [text, "\n"]).collect()
    }

    pub fn into_transform(self) -> Transform {
        Rc::new(move |text| self.run(text))
    }

    pub fn run(&self, text: &str) -> Option<String> {
        let lines: Vec<&str> = if self.is_whole { vec![text] } else { text.split_terminator('\n').collect() };
        let (mut output, mut in_ranges) = (String::new(), vec![false; self.steps.len()]);
        let mut budget = MOST_BYTES;
        let mut print = |text: &str| output.extend([text, if self.is_whole { "" } else { "\n" }]);
        for (index, text) in lines.iter().enumerate() {
            let mut line = Line { text: text.to_string(), number: index + 1, count: lines.len() };
            let (mut is_printed, mut quits) = (!self.is_quiet, false);
            for (step, in_range) in self.steps.iter().zip(&mut in_ranges) {
                budget = budget.checked_sub(line.text.len() + 1)?;
                if !step.selects(&line, in_range)? {
                    continue;
                }
                match &step.action {
                    Action::Print => print(&line.text),
                    Action::Add(text) => {
                        budget = budget.checked_sub(text.len())?;
                        print(text);
                    }
                    Action::Substitute { pattern, replacement, is_global } => {
                        let (regex, limit) = (pattern.regex()?, usize::from(!is_global));
                        let matches =
                            regex.find_iter(&line.text).take(if *is_global { usize::MAX } else { 1 });
                        let groups = replacement.matches("${").count();
                        let growth = matches.map(|found| replacement.len() + groups * found.len()).sum();
                        budget = budget.checked_sub(growth)?;
                        line.text = regex.replacen(&line.text, limit, replacement.as_str()).into_owned();
                    }
                    Action::Quit(prints) => (is_printed, quits) = (is_printed && *prints, true),
                    Action::Change(text) if !*in_range || line.number == line.count => {
                        budget = budget.checked_sub(text.len())?;
                        print(text);
                        is_printed = false;
                    }
                    Action::Change(_) | Action::Delete => is_printed = false,
                }
                if matches!(step.action, Action::Quit(_) | Action::Change(_) | Action::Delete) {
                    break;
                }
            }
            if is_printed {
                print(&line.text);
            }
            if quits {
                break;
            }
        }
        Some(output)
    }
}

/// Splits `text` at the first `delimiter` that has no backslash before it.
pub fn delimited(text: &str, delimiter: char) -> Option<(String, &str)> {
    let (mut chars, mut part) = (text.chars(), String::new());
    loop {
        match chars.next()? {
            c if c == delimiter => return Some((part, chars.as_str())),
            '\\' => match chars.next()? {
                c if c == delimiter => part.push(c),
                c => part.extend(['\\', c]),
            },
            c => part.push(c),
        }
    }
}
