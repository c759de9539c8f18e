//! Expressions, strings and the words of a command.

use std::mem;

use super::{DASHES, Parser, ends_word, is_name};
use crate::shell::args::among;
use crate::shell::syntax::powershell::{Expr, Step};
use crate::shell::syntax_error::{Error, Result};

/// PowerShell takes typographic quotes for the plain ones.
const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];
const DOUBLE_QUOTES: [char; 4] = ['"', '“', '”', '„'];

/// The operators that bind less tightly than a comma, from the loosest. Any other word is a comparison.
const LEVELS: [&str; 5] = ["and or xor ? : ??", "", "+ -", "* / %", "f .."];

impl Parser<'_> {
    pub fn starts_expression(&self) -> bool {
        let after_number = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_number = after_number.len() < self.rest.len()
            && (!after_number.starts_with(is_name) || is_size(after_number));
        is_number
            || self.rest.starts_with(['[', '!', ',', '+', '$'])
            || self.rest.starts_with(DASHES)
            || self.starts_value()
    }

    /// Whether a bracket or a quote comes next.
    fn starts_value(&self) -> bool {
        let is_quote = |rest: &str| rest.starts_with(SINGLE_QUOTES) || rest.starts_with(DOUBLE_QUOTES);
        let rest = self.rest.strip_prefix('@').unwrap_or(self.rest);
        rest.starts_with(['(', '{']) || is_quote(rest) || self.rest.starts_with("$(")
    }

    /// Without `commas`, as between the arguments of a method, a comma ends it.
    pub fn expression(&mut self, commas: bool) -> Result<Expr> {
        self.level(0, commas)
    }

    fn level(&mut self, level: usize, commas: bool) -> Result<Expr> {
        if level == LEVELS.len() {
            return if commas { self.array() } else { self.unary() };
        }
        let (first, mut others) = (self.level(level + 1, commas)?, Vec::new());
        while let Some(operator) = self.operator(level) {
            others.push((operator, self.level(level + 1, commas)?));
        }
        Ok(if others.is_empty() { first } else { Expr::Chain(first.into(), others) })
    }

    fn operator(&mut self, level: usize) -> Option<String> {
        self.spaces();
        let start = self.rest;
        let operator = match self.next()? {
            dash if DASHES.contains(&dash) => match self.take(|c| c.is_ascii_alphabetic()) {
                "" => "-".to_owned(),
                word => word.to_ascii_lowercase(),
            },
            c @ ('.' | '?') if self.eat(&c.to_string()) => format!("{c}{c}"),
            c => c.to_string(),
        };
        let is_word = operator.starts_with(char::is_alphabetic);
        let found = LEVELS.iter().position(|listed| among(listed, &operator)).or(is_word.then_some(1));
        // `+=` and `*>` are no operators of an expression.
        if found == Some(level)
            && (!is_word || start.starts_with(DASHES))
            && !self.rest.starts_with(['=', '>'])
        {
            return Some(operator);
        }
        self.rest = start;
        None
    }

    fn array(&mut self) -> Result<Expr> {
        let mut items = vec![self.unary()?];
        self.spaces();
        while self.eat(",") {
            items.push(self.unary()?);
            self.spaces();
        }
        Ok(if items.len() == 1 { items.remove(0) } else { Expr::Array(items) })
    }

    fn unary(&mut self) -> Result<Expr> {
        self.blanks();
        let operator = if self.eat("++") || self.eat("--") {
            "++".to_owned()
        } else if self.eat("!") {
            "not".to_owned()
        } else if self.eat(",") {
            "[array]".to_owned()
        } else if self.rest.starts_with(DASHES) || self.rest.starts_with('+') {
            self.next();
            self.take(|c| c.is_ascii_alphabetic()).to_ascii_lowercase()
        } else if self.rest.starts_with('[') {
            let name = self.balanced('[', ']')?.trim().to_lowercase();
            let name = name.strip_prefix("system.").unwrap_or(&name);
            self.spaces();
            if !self.starts_expression() || self.rest.starts_with(DASHES) || self.rest.starts_with(',') {
                return self.steps(Expr::Type(name.to_owned()));
            }
            format!("[{name}]")
        } else {
            let value = self.primary()?;
            let value = self.steps(value)?;
            let counts = self.eat("++") || self.eat("--");
            return Ok(if counts { Expr::Unary("++".into(), value.into()) } else { value });
        };
        Ok(Expr::Unary(operator, self.nested(Self::unary)?.into()))
    }

    fn primary(&mut self) -> Result<Expr> {
        let start = self.rest;
        if self.eat("(") || self.eat("$(") || self.eat("@(") {
            let output = Expr::Output(self.statements()?);
            self.expect("`)`")?;
            return Ok(if start.starts_with('@') { Expr::Array(vec![output]) } else { output });
        } else if self.eat("@{") {
            return self.nested(Self::table);
        } else if start.starts_with('{') {
            return self.block().map(Expr::Block);
        }
        match self.next() {
            Some('$') => self.variable_name().map(Expr::Variable),
            Some('@') => self.here_string(),
            Some(c) if SINGLE_QUOTES.contains(&c) => self.literal().map(Expr::Text),
            Some(c) if DOUBLE_QUOTES.contains(&c) => self.expandable(None).map(Expr::Joined),
            Some(c) if c.is_ascii_digit() => {
                self.take(is_name);
                if !self.rest.starts_with("..") && self.eat(".") {
                    self.take(is_name);
                }
                Ok(Expr::text(self.since(start)))
            }
            _ => {
                self.rest = start;
                Err(self.unexpected())
            }
        }
    }

    fn table(&mut self) -> Result<Expr> {
        let mut entries = Vec::new();
        loop {
            self.separators();
            if self.eat("}") {
                return Ok(Expr::Table(entries));
            }
            let key = self.member_name()?;
            self.expect("`=`")?;
            entries.push((key, self.output()?));
        }
    }

    fn member_name(&mut self) -> Result<Expr> {
        if self.rest.starts_with(is_name) { Ok(Expr::text(self.take(is_name))) } else { self.primary() }
    }

    /// Members, calls and indexes, each with no space before it.
    fn steps(&mut self, base: Expr) -> Result<Expr> {
        let mut steps = Vec::new();
        loop {
            let member = [".", "?.", "::"].iter().find_map(|dot| self.rest.strip_prefix(dot));
            if let Some(rest) =
                member.filter(|rest| rest.starts_with(|c| is_name(c) || "$'\"(\n\r".contains(c)))
            {
                self.rest = rest;
                self.blanks();
                let name = self.member_name()?;
                steps.push(match () {
                    () if self.eat("(") => Step::Call(name, self.nested(Self::method_arguments)?),
                    () if self.rest.starts_with('{') => Step::Call(name, vec![self.primary()?]),
                    () => Step::Member(name),
                });
            } else if self.eat("[") {
                steps.push(Step::Index(self.nested(|parser| parser.expression(true))?));
                self.expect("`]`")?;
            } else {
                return Ok(if steps.is_empty() { base } else { Expr::Access(base.into(), steps) });
            }
        }
    }

    fn method_arguments(&mut self) -> Result<Vec<Expr>> {
        let mut arguments = Vec::new();
        self.blanks();
        while !self.eat(")") {
            arguments.push(self.expression(false)?);
            self.blanks();
            self.eat(",");
        }
        Ok(arguments)
    }

    /// After the `$`. It includes a drive or scope, as in `env:PATH`.
    pub fn variable_name(&mut self) -> Result<String> {
        let start = self.rest;
        if self.eat("{") {
            let name = self.take(|c| c != '}').to_owned();
            return self.expect("`}`").map(|()| name);
        } else if self.take(is_name).is_empty() {
            return match self.next() {
                Some(c @ ('?' | '$' | '^')) => Ok(c.to_string()),
                _ => Err(Error::Expected("a variable's name")),
            };
        } else if self.rest.strip_prefix(':').is_some_and(|rest| rest.starts_with(is_name)) {
            self.next();
            self.take(is_name);
        }
        Ok(self.since(start).to_owned())
    }

    fn eat_quote(&mut self, quotes: &[char]) -> bool {
        self.rest.strip_prefix(quotes).map(|rest| self.rest = rest).is_some()
    }

    /// After a single quote. In either kind of string, a quote that is doubled stands for itself.
    fn literal(&mut self) -> Result<String> {
        let mut text = String::new();
        loop {
            let c = self.next().ok_or(Error::Expected("a closing `'`"))?;
            if SINGLE_QUOTES.contains(&c) && !self.eat_quote(&SINGLE_QUOTES) {
                return Ok(text);
            }
            text.push(c);
        }
    }

    /// After the `@`.
    fn here_string(&mut self) -> Result<Expr> {
        let quote = self.next().filter(|c| "'\"".contains(*c)).ok_or(Error::Unexpected("@".into()))?;
        self.take(|c| " \t\r".contains(c));
        let end = format!("\n{quote}@");
        if self.eat(&end) {
            return Ok(Expr::text(""));
        } else if !self.eat("\n") {
            return Err(Error::Expected("a new line at the start of a here-string"));
        } else if quote == '"' {
            return self.expandable(Some(&end)).map(Expr::Joined);
        }
        let (text, rest) = self.rest.split_once(&end).ok_or(Error::Expected("a closing `'@`"))?;
        self.rest = rest;
        Ok(Expr::text(text))
    }

    /// The pieces up to `end`, or else up to a double quote.
    fn expandable(&mut self, end: Option<&str>) -> Result<Vec<Expr>> {
        let (mut pieces, mut text) = (Vec::new(), String::new());
        while !end.is_some_and(|end| self.eat(end)) {
            if end.is_none() && self.eat_quote(&DOUBLE_QUOTES) && !self.rest.starts_with(DOUBLE_QUOTES) {
                break;
            } else if self.rest.is_empty() {
                return Err(Error::Expected("a closing `\"`"));
            }
            self.piece(&mut pieces, &mut text)?;
        }
        pieces.push(Expr::Text(text));
        Ok(pieces)
    }

    /// Adds one character to `text`, or ends that and adds an expansion to `pieces`.
    fn piece(&mut self, pieces: &mut Vec<Expr>, text: &mut String) -> Result<()> {
        if self
            .rest
            .strip_prefix('$')
            .is_some_and(|rest| rest.starts_with(|c| is_name(c) || "({?".contains(c)))
        {
            pieces.extend([Expr::Text(mem::take(text)), self.primary()?]);
        } else if self.eat("`u{") {
            let code = u32::from_str_radix(self.take(|c| c.is_ascii_hexdigit()), 16).ok();
            text.extend(code.and_then(char::from_u32));
            self.expect("`}`")?;
        } else if self.eat("`") {
            text.extend(self.next().map(|c| match c {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                c => c,
            }));
        } else {
            text.extend(self.next());
        }
        Ok(())
    }

    /// One word of a command. If it begins with a quote it ends with its partner, as `"a\"b` is two words.
    pub fn argument_item(&mut self) -> Result<Expr> {
        let start = self.rest;
        // git's `@{u}`.
        let is_revision =
            start.strip_prefix("@{").and_then(|rest| rest.trim_start_matches(is_name).strip_prefix('}'));
        if self.starts_value() && (is_revision.is_none() || start.starts_with("@{}")) {
            let value = self.primary()?;
            return self.steps(value);
        } else if start.starts_with('$')
            && let Ok(variable) = self.primary()
        {
            let value = self.steps(variable)?;
            if matches!(value, Expr::Access(..)) || self.rest.chars().next().is_none_or(ends_word) {
                return Ok(value);
            }
        }
        self.rest = start;
        self.bare_word()
    }

    fn bare_word(&mut self) -> Result<Expr> {
        let (start, mut pieces, mut text) = (self.rest, Vec::new(), String::new());
        while self.rest.starts_with(|c| !ends_word(c)) && !self.rest.starts_with("`\n") {
            if self.eat("@{") {
                text += &format!("@{{{}}}", self.take(|c| c != '}'));
                self.eat("}");
            } else if self.eat_quote(&SINGLE_QUOTES) {
                text += &self.literal()?;
            } else if self.eat_quote(&DOUBLE_QUOTES) {
                pieces.push(Expr::Text(mem::take(&mut text)));
                pieces.extend(self.expandable(None)?);
            } else {
                self.piece(&mut pieces, &mut text)?;
            }
        }
        if self.rest.len() == start.len() {
            return Err(self.unexpected());
        }
        pieces.push(Expr::Text(text));
        Ok(if pieces.len() == 1 { pieces.remove(0) } else { Expr::Joined(pieces) })
    }
}

/// Whether `text` begins with the unit of a number such as `10MB`.
fn is_size(text: &str) -> bool {
    text.get(..2).is_some_and(|unit| among("kb mb gb tb", &unit.to_ascii_lowercase()))
}
