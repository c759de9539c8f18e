//! The parser's lower half: blanks, words with their quotes and expansions, and heredoc bodies.

use std::cell::OnceCell;
use std::mem;
use std::rc::Rc;

use super::escapes::unescape;
use super::parse::{Heredoc, Parser};
use super::syntax::{Expansion, Parameter, Piece, Script, Word, ends_word, number};
use super::syntax_error::{Error, Result};

fn push_text(word: &mut Word, text: &str, quoted: bool) {
    match (word.last_mut(), quoted) {
        (Some(Piece::Quoted(last)), true) | (Some(Piece::Bare(last)), false) => last.push_str(text),
        (_, true) => word.push(Piece::Quoted(text.to_owned())),
        (_, false) => word.push(Piece::Bare(text.to_owned())),
    }
}

impl<'a> Parser<'a> {
    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    pub fn eat_any<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(text, _)| self.eat(text)).map(|&(_, meaning)| meaning)
    }

    pub fn expect(&mut self, text: &str, described: &'static str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(Error::Expected(described)) }
    }

    /// Takes one character.
    pub fn next(&mut self) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(self.rest.chars().next()?.len_utf8())?;
        self.rest = rest;
        Some(taken)
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let start = self.rest;
        self.rest = start.trim_start_matches(wanted);
        self.since(start)
    }

    /// What has been read since `rest` was `start`.
    pub fn since(&self, start: &'a str) -> &'a str {
        start.get(..start.len() - self.rest.len()).unwrap_or_default()
    }

    pub fn name(&mut self) -> &'a str {
        let starts = self.rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        self.take_while(|c| starts && (c.is_ascii_alphanumeric() || c == '_'))
    }

    /// Skips blanks, escaped newlines and a comment.
    pub fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.rest.starts_with('#') {
            self.take_while(|c| c != '\n');
        }
    }

    /// Skips blank lines too, and reads the heredocs that were waiting for one.
    pub fn skip_lines(&mut self) -> Result<()> {
        self.skip_blanks();
        while self.eat("\n") {
            for heredoc in mem::take(&mut self.heredocs) {
                self.heredoc(&heredoc)?;
            }
            self.skip_blanks();
        }
        Ok(())
    }

    pub fn await_heredoc(&mut self, written: &str, strips_tabs: bool) -> Rc<OnceCell<Word>> {
        let delimiter = written.replace(['\'', '"', '\\'], "");
        let body = Rc::new(OnceCell::new());
        let expands = delimiter == written;
        self.heredocs.push(Heredoc { delimiter, expands, strips_tabs, body: Rc::clone(&body) });
        body
    }

    fn heredoc(&mut self, heredoc: &Heredoc) -> Result<()> {
        let mut text = String::new();
        while !self.rest.is_empty() {
            self.take_while(|c| heredoc.strips_tabs && c == '\t');
            if let Some(after) = self.rest.strip_prefix(&heredoc.delimiter)
                // Inside `$(…)`, bash lets the closing parenthesis follow the delimiter.
                && (after.is_empty() || after.starts_with('\n') || (self.depth > 0 && after.starts_with(')')))
            {
                self.rest = after.strip_prefix('\n').unwrap_or(after);
                break;
            }
            text.push_str(self.take_while(|c| c != '\n'));
            text.push('\n');
            self.eat("\n");
        }
        let mut body = Word::new();
        if heredoc.expands {
            self.inner(&text).nested(|parser| parser.interpolated(&mut body, |_| false))?;
        } else {
            body.push(Piece::Quoted(text));
        }
        heredoc.body.get_or_init(|| body);
        Ok(())
    }

    pub fn word(&mut self) -> Result<Option<Word>> {
        let mut word = Word::new();
        loop {
            self.unquoted(&mut word, ends_word)?;
            let start = self.rest;
            let opens_group = |text: &String| text.ends_with(['?', '*', '+', '@', '!']);
            if let Some(reads) = self.eat_any(&[("<(", true), (">(", false)]) {
                let script = self.substitution()?;
                let kind = if reads { Expansion::ReadFrom(script) } else { Expansion::WriteTo(script) };
                word.push(Piece::Expansion { kind, quoted: true, written: self.since(start).to_owned() });
            } else if let Some(Piece::Bare(text)) = word.last_mut()
                && opens_group(text)
                && self.eat("(")
            {
                // An extended pattern such as `!(a|b)` is read as `*`, which matches all that it does.
                text.pop();
                text.push('*');
                let inside = self.nested(Self::alternatives)?;
                if inside.iter().any(|piece| matches!(piece, Piece::Expansion { .. })) {
                    word.push(number(inside, self.since(start).to_owned()));
                }
            } else {
                return Ok((!word.is_empty()).then_some(word));
            }
        }
    }

    /// The inside of an extended pattern, up to its closing parenthesis.
    fn alternatives(&mut self) -> Result<Word> {
        let mut inside = Word::new();
        loop {
            inside.extend(self.word()?.unwrap_or_default());
            if self.next().ok_or(Error::Expected("a closing `)`"))? == ")" {
                return Ok(inside);
            }
        }
    }

    /// Text outside quotes, up to a character that `ends` it.
    fn unquoted(&mut self, word: &mut Word, ends: impl Fn(char) -> bool) -> Result<()> {
        loop {
            let text = self.take_while(|c| !ends(c) && !matches!(c, '\\' | '\'' | '"' | '$' | '`'));
            if !text.is_empty() {
                push_text(word, text, false);
            }
            if self.eat("\\\n") {
            } else if self.eat("\\") {
                push_text(word, self.next().unwrap_or("\\"), true);
            } else if self.eat("'") {
                push_text(word, self.take_while(|c| c != '\''), true);
                self.expect("'", "a closing `'`")?;
            } else if self.eat("$'") {
                push_text(word, &unescape(self.escaped_until('\'', "a closing `'`")?), true);
            } else if self.eat("\"") || self.eat("$\"") {
                if self.rest.starts_with('"') {
                    push_text(word, "", true);
                }
                self.interpolated(word, |c| c == '"')?;
                self.expect("\"", "a closing `\"`")?;
            } else if !self.expansion(word, false)? {
                return Ok(());
            }
        }
    }

    /// Text in which only `$`, backticks and some backslashes mean anything.
    fn interpolated(&mut self, word: &mut Word, ends: impl Fn(char) -> bool) -> Result<()> {
        loop {
            let text = self.take_while(|c| !ends(c) && !matches!(c, '\\' | '$' | '`'));
            if !text.is_empty() {
                push_text(word, text, true);
            }
            if self.eat("\\\n") {
            } else if self.eat("\\") {
                let escapes = self.rest.starts_with(|c| ends(c) || matches!(c, '\\' | '$' | '`'));
                push_text(word, if escapes { self.next().unwrap_or_default() } else { "\\" }, true);
            } else if !self.expansion(word, true)? {
                return Ok(());
            }
        }
    }

    /// The raw text up to an unescaped `closer`, which is taken too.
    fn escaped_until(&mut self, closer: char, described: &'static str) -> Result<&'a str> {
        let start = self.rest;
        loop {
            self.take_while(|c| c != closer && c != '\\');
            let text = self.since(start);
            if self.next().ok_or(Error::Expected(described))? != "\\" {
                return Ok(text);
            }
            self.next();
        }
    }

    /// Reads what a `$` or a backtick starts. Returns false if neither comes next.
    fn expansion(&mut self, word: &mut Word, quoted: bool) -> Result<bool> {
        let start = self.rest;
        let kind = if self.eat("`") {
            let text = self.escaped_until('`', "a closing backtick")?;
            let pieces: Vec<_> =
                text.split(r"\\").map(|t| t.replace(r"\`", "`").replace(r"\$", "$")).collect();
            Expansion::Output(self.inner(&pieces.join("\\")).nested(Parser::whole)?)
        } else if !self.eat("$") {
            return Ok(false);
        } else if self.at_arithmetic() {
            Expansion::Number(self.nested(Self::arithmetic)?)
        } else if self.eat("(") {
            Expansion::Output(self.substitution()?)
        } else if self.eat("{") {
            self.nested(|parser| parser.braced_parameter(quoted))?
        } else if let Some(name) = self.parameter_name(false) {
            Expansion::Parameter(Box::new(Parameter { name: name.to_owned(), ..Parameter::default() }))
        } else {
            push_text(word, "$", quoted);
            return Ok(true);
        };
        word.push(Piece::Expansion { kind, quoted, written: self.since(start).to_owned() });
        Ok(true)
    }

    /// The inside of `$(…)`, whose newlines do not start the heredocs of the command around it.
    fn substitution(&mut self) -> Result<Script> {
        let outer = mem::take(&mut self.heredocs);
        let script = self.nested(Self::parenthesised)?;
        let inner = mem::replace(&mut self.heredocs, outer);
        self.heredocs.extend(inner);
        Ok(script)
    }

    fn parameter_name(&mut self, braced: bool) -> Option<&'a str> {
        match self.rest.chars().next()? {
            '0'..='9' if braced => Some(self.take_while(|c| c.is_ascii_digit())),
            '0'..='9' | '@' | '*' | '#' | '?' | '$' | '!' | '-' => self.next(),
            _ => Some(self.name()).filter(|name| !name.is_empty()),
        }
    }

    fn braced_parameter(&mut self, quoted: bool) -> Result<Expansion> {
        const OPERATORS: [&str; 14] =
            [":-", ":=", ":?", ":+", "-", "=", "?", "+", "##", "#", "%%", "%", "//", "/"];
        if self.rest.starts_with([' ', '\t', '\n', '|']) {
            return Err(Error::Unexpected("${ ".into()));
        }
        let counts = !self.rest.starts_with("#}") && self.eat("#");
        let mut parameter = Parameter::default();
        self.parameter_name(true).unwrap_or_default().clone_into(&mut parameter.name);
        if self.eat("[") {
            self.unquoted(parameter.index.insert(Word::new()), |c| c == ']')?;
            self.expect("]", "a closing `]`")?;
        }
        parameter.operator = OPERATORS.into_iter().find(|operator| self.eat(operator)).unwrap_or_default();
        if quoted && parameter.operator.ends_with(['-', '=', '?', '+']) {
            // Between double quotes, an apostrophe in a default is only an apostrophe.
            let mut in_quotes = false;
            while self
                .interpolated(&mut parameter.operand, |c| c == '"' || (c == '}' && !in_quotes))
                .map(|()| self.eat("\""))?
            {
                in_quotes = !in_quotes;
            }
        } else {
            self.unquoted(&mut parameter.operand, |c| c == '}')?;
        }
        self.expect("}", "a closing `}`")?;
        Ok(if counts {
            Expansion::Number(parameter.index.unwrap_or_default())
        } else {
            Expansion::Parameter(Box::new(parameter))
        })
    }

    /// Whether `((` opens arithmetic, and not a subshell in a subshell. The look ahead is bounded.
    pub fn at_arithmetic(&self) -> bool {
        let Some(inside) = self.rest.strip_prefix("((") else { return false };
        let mut bytes = inside.bytes().take(1024);
        let mut open = 1;
        while open > 0 {
            match bytes.next() {
                Some(b'(') => open += 1,
                Some(b')') => open -= 1,
                Some(_) => {}
                None => return false,
            }
        }
        bytes.next() == Some(b')')
    }

    /// `((…))`, as text with the substitutions in it.
    pub fn arithmetic(&mut self) -> Result<Word> {
        self.eat("((");
        let mut word = Word::new();
        let mut open = 2;
        while open > 0 {
            self.interpolated(&mut word, |c| c == '(' || c == ')')?;
            open += self.eat_any(&[("(", 1), (")", -1)]).ok_or(Error::Expected("a closing `))`"))?;
        }
        Ok(word)
    }
}
