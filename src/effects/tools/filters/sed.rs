//! Reads sed's scripts. One with a block, a label or the hold space is not read.

use super::program::{Action, Address, Lines, Pattern, Program, Step, delimited};
use crate::shell::{Args, among};

const KNOWN_OPTIONS: &str = "-e -E -r -n -s -z --expression --regexp-extended --quiet --silent --null-data";

pub fn parse(args: &Args, scripts: &[&str]) -> Option<Program> {
    args.options.iter().all(|(name, _)| among(KNOWN_OPTIONS, name)).then_some(())?;
    let script = scripts.join("\n");
    let mut reader = Reader { rest: &script, is_extended: args.has("-E -r --regexp-extended") };
    let mut steps = Vec::new();
    loop {
        reader.rest = reader.rest.trim_start_matches([' ', '\t', '\n', ';']);
        if reader.rest.is_empty() {
            let (is_quiet, is_whole) = (args.has("-n --quiet --silent"), args.has("-z --null-data"));
            return Some(Program { steps, is_quiet, is_whole });
        }
        steps.push(reader.step()?);
    }
}

struct Reader<'a> {
    rest: &'a str,
    is_extended: bool,
}

impl<'a> Reader<'a> {
    fn step(&mut self) -> Option<Step> {
        let lines = match self.rest.starts_with(char::is_alphabetic) {
            true => Lines::All,
            false => match (self.address()?, self.eat(',')) {
                (from, true) => Lines::Range(from, self.address()?),
                (only, false) => Lines::One(only),
            },
        };
        let is_negated = self.eat('!');
        let action = match self.next()? {
            'd' => Action::Delete,
            'p' => Action::Print,
            command @ ('q' | 'Q') => Action::Quit(command == 'q'),
            'c' => Action::Change(self.text()),
            'a' | 'i' => Action::Add(self.text()),
            's' => self.substitution()?,
            _ => return None,
        };
        Some(Step::new(lines, is_negated, action))
    }

    fn address(&mut self) -> Option<Address> {
        if self.eat('$') {
            Some(Address::FromEnd(0))
        } else if self.eat('/') {
            let pattern = Pattern::posix(&self.until('/')?, self.is_extended);
            Some(Address::Matching(pattern.with(if self.eat('I') { "i" } else { "" })))
        } else {
            // Line 0 only makes a range start at once.
            Some(Address::Number(self.take(|c| c.is_ascii_digit()).parse::<usize>().ok()?.max(1)))
        }
    }

    fn substitution(&mut self) -> Option<Action> {
        let delimiter = self.next()?;
        let (pattern, replacement) = (self.until(delimiter)?, self.until(delimiter)?);
        let flags = self.take(char::is_alphanumeric);
        flags.chars().all(|flag| "giI".contains(flag)).then(|| Action::Substitute {
            pattern: Pattern::posix(&pattern, self.is_extended).with(if flags.contains(['i', 'I']) {
                "i"
            } else {
                ""
            }),
            replacement: translate(&replacement),
            is_global: flags.contains('g'),
        })
    }

    /// The text of `a`, `i` or `c`. It ends with the first line that has no backslash at its end.
    fn text(&mut self) -> String {
        let mut ends = self.rest.match_indices('\n').map(|(at, _)| at);
        let end = ends.find(|at| !self.rest[..*at].ends_with('\\')).unwrap_or(self.rest.len());
        let text;
        (text, self.rest) = self.rest.split_at(end);
        text.trim_start_matches([' ', '\\', '\n']).replace("\\\n", "\n").replace("\\n", "\n")
    }

    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.trim_start_matches(' ').chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.rest.trim_start_matches(' ').strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, is_wanted: fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !is_wanted(c)).unwrap_or(self.rest.len()));
        taken
    }

    fn until(&mut self, delimiter: char) -> Option<String> {
        let part;
        (part, self.rest) = delimited(self.rest, delimiter)?;
        Some(part)
    }
}

/// A replacement of sed's, as `regex_lite` writes it.
fn translate(replacement: &str) -> String {
    let (mut chars, mut translated) = (replacement.chars(), String::new());
    while let Some(c) = chars.next() {
        match if c == '\\' { (true, chars.next().unwrap_or(c)) } else { (false, c) } {
            (false, '&') => translated.push_str("${0}"),
            (true, group @ '0'..='9') => translated.extend(['$', '{', group, '}']),
            (true, 'n') => translated.push('\n'),
            (true, 't') => translated.push('\t'),
            // These change the case of what follows.
            (true, 'L' | 'U' | 'l' | 'u' | 'E') => {}
            (_, '$') => translated.push_str("$$"),
            (_, c) => translated.push(c),
        }
    }
    translated
}
