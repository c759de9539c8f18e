//! Bash's grammar, in one pass with no backtracking. `lex` reads the words.

use std::cell::OnceCell;
use std::rc::Rc;

use super::command::Access;
use super::limits::{Limit, MAX_DEPTH, MAX_LENGTH};
use super::syntax::{
    Assignment, Link, List, Node, Piece, Pipeline, Redirection, Script, Stage, Target, Value, Word, bare,
    ends_word, number,
};
use super::syntax_error::{Error, Result};

/// The statements up to the first error, and that error. Bash runs each line before it reads the next.
pub fn script(source: &str) -> (Script, Option<Error>) {
    if source.len() > MAX_LENGTH {
        return (Script::new(), Some(Error::Limit(Limit::Length)));
    }
    let (mut parser, mut script) = (Parser::new(source), Script::new());
    let error = parser.lists(&mut script).and_then(|()| parser.end()).err();
    (script, error)
}

pub struct Parser<'a> {
    /// What is still to be read.
    pub rest: &'a str,
    pub depth: usize,
    /// Heredocs whose bodies start after the next newline.
    pub heredocs: Vec<Heredoc>,
    /// How many lines come before `counted`, which is `rest` as it last was at the start of a stage.
    line: usize,
    counted: &'a str,
}

pub struct Heredoc {
    pub(super) delimiter: String,
    pub(super) expands: bool,
    pub(super) strips_tabs: bool,
    pub(super) body: Rc<OnceCell<Word>>,
}

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

impl<'a> Parser<'a> {
    fn new(source: &'a str) -> Self {
        Self { rest: source, depth: 0, heredocs: Vec::new(), line: 0, counted: source }
    }

    /// A parser for text that has been cut out of the current command.
    pub fn inner<'b>(&self, source: &'b str) -> Parser<'b> {
        Parser { depth: self.depth, line: self.line, ..Parser::new(source) }
    }

    pub fn whole(&mut self) -> Result<Script> {
        let script = self.script()?;
        self.end().map(|()| script)
    }

    fn end(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.unexpected()) }
    }

    pub fn script(&mut self) -> Result<Script> {
        let mut script = Script::new();
        self.lists(&mut script).map(|()| script)
    }

    /// Lists, up to whatever closes the construct that holds them.
    fn lists(&mut self, script: &mut Script) -> Result<()> {
        loop {
            self.skip_lines()?;
            let closed = self.rest.is_empty() || self.rest.starts_with([')', ';']);
            if closed || CLOSERS.iter().any(|closer| self.at_keyword(closer)) {
                return Ok(());
            }
            script.push(self.list()?);
        }
    }

    fn list(&mut self) -> Result<List> {
        let mut pipelines = vec![self.pipeline(Link::First)?];
        while let Some(link) = self.eat_any(&[("&&", Link::And), ("||", Link::Or)]) {
            self.skip_lines()?;
            pipelines.push(self.pipeline(link)?);
        }
        let background = self.eat("&");
        let ends_arm = self.rest.starts_with(";;") || self.rest.starts_with(";&");
        if !background && !ends_arm && !self.eat(";") && self.rest.starts_with('(') {
            return Err(self.unexpected());
        }
        Ok(List { pipelines, background })
    }

    fn pipeline(&mut self, link: Link) -> Result<Pipeline> {
        let negated = self.keyword("!");
        while self.keyword("!") || self.keyword("time -p") || self.time_keyword() || self.keyword("coproc") {}
        let mut stages = vec![self.stage()?];
        while !self.rest.starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines()?;
            stages.push(self.stage()?);
        }
        Ok(Pipeline { link, negated, stages })
    }

    /// With options, `time` is the program of that name and is read as a wrapper.
    fn time_keyword(&mut self) -> bool {
        !self.rest.starts_with("time -") && self.keyword("time")
    }

    fn stage(&mut self) -> Result<Stage> {
        self.skip_blanks();
        self.line += self.since(self.counted).bytes().filter(|byte| *byte == b'\n').count();
        self.counted = self.rest;
        let line = self.line;
        let Some(node) = self.compound()? else { return self.simple(line) };
        self.skip_blanks();
        let start = self.rest;
        let mut redirects = Vec::new();
        while let Some(redirect) = self.redirection()? {
            redirects.push(redirect);
            self.skip_blanks();
        }
        Ok(Stage { node, redirects, text: self.since(start).trim_end().to_owned(), line })
    }

    fn compound(&mut self) -> Result<Option<Node>> {
        let rule: fn(&mut Self) -> Result<Node> = if self.at_arithmetic() {
            |parser| Ok(Node::Arithmetic(parser.arithmetic()?))
        } else if self.eat("(") {
            |parser| Ok(Node::Subshell(parser.parenthesised()?))
        } else if self.keyword("{") {
            |parser| Ok(Node::Group(parser.until("}", "a closing `}`")?))
        } else if self.keyword("if") {
            Self::if_clause
        } else if self.keyword("while") {
            |parser| parser.while_clause(false)
        } else if self.keyword("until") {
            |parser| parser.while_clause(true)
        } else if self.keyword("for") || self.keyword("select") {
            Self::for_clause
        } else if self.keyword("case") {
            Self::case_clause
        } else if self.keyword("[[") {
            Self::conditional
        } else if self.keyword("function") {
            |parser| parser.required_word().and_then(|name| parser.function(&name))
        } else {
            return Ok(None);
        };
        self.nested(rule).map(Some)
    }

    fn if_clause(&mut self) -> Result<Node> {
        let mut arms = Vec::new();
        while arms.is_empty() || self.keyword("elif") {
            arms.push((self.until("then", "`then`")?, self.script()?));
        }
        self.keyword("else");
        Ok(Node::If { arms, otherwise: self.until("fi", "a closing `fi`")? })
    }

    fn while_clause(&mut self, is_until: bool) -> Result<Node> {
        Ok(Node::While { is_until, test: self.script()?, body: self.loop_body()? })
    }

    fn for_clause(&mut self) -> Result<Node> {
        self.skip_blanks();
        if self.rest.starts_with("((") {
            let header = self.arithmetic()?;
            let counter = match header.first() {
                Some(Piece::Quoted(text)) => text.split('=').next().unwrap_or_default().trim().to_owned(),
                _ => String::new(),
            };
            let words = Some(vec![vec![number(header, format!("${counter}"))]]);
            return Ok(Node::For { name: counter, words, body: self.loop_body()? });
        }
        let name = bare(&self.required_word()?).ok_or(Error::Expected("a name after `for`"))?.to_owned();
        self.skip_lines()?;
        let words = if self.keyword("in") { Some(self.words()?) } else { None };
        Ok(Node::For { name, words, body: self.loop_body()? })
    }

    fn loop_body(&mut self) -> Result<Script> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        if self.keyword("{") {
            return self.until("}", "a closing `}`");
        }
        if !self.keyword("do") {
            return Err(Error::Expected("`do`"));
        }
        self.until("done", "a closing `done`")
    }

    fn case_clause(&mut self) -> Result<Node> {
        let subject = self.required_word()?;
        self.skip_lines()?;
        if !self.keyword("in") {
            return Err(Error::Expected("`in`"));
        }
        let mut arms = Vec::new();
        loop {
            self.skip_lines()?;
            if self.keyword("esac") {
                return Ok(Node::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = self.words()?;
            while self.eat("|") {
                patterns.extend(self.words()?);
            }
            self.expect(")", "a closing `esac`")?;
            arms.push((patterns, self.script()?));
            self.eat_any(&[(";;&", ()), (";;", ()), (";&", ())]);
        }
    }

    fn conditional(&mut self) -> Result<Node> {
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            if self.keyword("]]") {
                return Ok(Node::Test(words));
            }
            match self.word()? {
                Some(word) => words.push(word),
                // An operator, or punctuation in a regular expression.
                None => words.push(vec![Piece::Bare(
                    self.next().ok_or(Error::Expected("a closing `]]`"))?.to_owned(),
                )]),
            }
        }
    }

    fn function(&mut self, name: &[Piece]) -> Result<Node> {
        let name = bare(name).ok_or_else(|| self.unexpected())?.to_owned();
        self.skip_blanks();
        if self.eat("(") {
            self.skip_blanks();
            if !self.eat(")") {
                return Err(Error::Unexpected("(".into()));
            }
        }
        self.skip_lines()?;
        Ok(Node::Function { name, body: Rc::new(self.stage()?) })
    }

    fn simple(&mut self, line: usize) -> Result<Stage> {
        let start = self.rest;
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::<Word>::new(), Vec::new());
        let mut text = "";
        loop {
            let declares = words.first().and_then(|word| bare(word)).is_some_and(is_declaration);
            if let Some(redirect) = self.redirection()? {
                redirects.push(redirect);
            } else if (words.is_empty() || declares)
                && let Some(assignment) = self.assignment()?
            {
                assignments.push(assignment);
            } else if let Some(word) = self.word()? {
                words.push(word);
            } else {
                break;
            }
            text = self.since(start);
            self.skip_blanks();
        }
        let node = match words.as_slice() {
            _ if text.is_empty() => return Err(self.unexpected()),
            [name] if self.rest.starts_with('(') => self.nested(|parser| parser.function(name))?,
            _ => Node::Simple { assignments, words },
        };
        Ok(Stage { node, redirects, text: text.to_owned(), line })
    }

    fn assignment(&mut self) -> Result<Option<Assignment>> {
        let start = self.rest;
        let name = self.name();
        // Setting one element is read as adding one, which keeps every value that the array may have.
        let element = self.rest.starts_with('[');
        if element {
            self.take_while(|c| c.is_alphanumeric() || "[$_-+\"'.".contains(c));
            self.eat("]");
        }
        let append = self.eat("+");
        if name.is_empty() || !self.eat("=") {
            self.rest = start;
            return Ok(None);
        }
        let value = if self.eat("(") {
            let mut items = Vec::new();
            while self.skip_lines().map(|()| !self.eat(")"))? {
                items.push(self.required_word()?);
            }
            Value::Array(items)
        } else {
            let word = self.word()?.unwrap_or_default();
            if element { Value::Array(vec![word]) } else { Value::Scalar(word) }
        };
        Ok(Some(Assignment { name: name.to_owned(), append: append || element, value }))
    }

    fn redirection(&mut self) -> Result<Option<Redirection>> {
        const OPERATORS: [&str; 12] =
            ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>&", ">>", ">&", ">"];
        let start = self.rest;
        let number = self.take_while(|c| c.is_ascii_digit());
        let substitutes = self.rest.starts_with("<(") || self.rest.starts_with(">(");
        let operator = OPERATORS.into_iter().find(|operator| self.rest.starts_with(operator));
        let Some(operator) =
            operator.filter(|op| !substitutes && (number.is_empty() || !op.starts_with('&')))
        else {
            self.rest = start;
            return Ok(None);
        };
        self.eat(operator);
        // In zsh, a Mac's shell, either mark overrides `noclobber`. Bash would write to a file named `!`.
        let is_forced = operator.contains('>') && operator != "<>" && (self.eat("!") || self.eat("|"));
        self.skip_blanks();
        let written = self.rest;
        let word = self.required_word()?;
        let names_file =
            bare(&word).is_some_and(|text| !text.chars().all(|c| c.is_ascii_digit() || c == '-'));
        let target = match operator {
            "<<<" => Target::Text(Rc::new(OnceCell::from(word))),
            "<<" | "<<-" => Target::Text(self.await_heredoc(self.since(written), operator == "<<-")),
            "<" => Target::File(Access::Read, word),
            ">>" | "&>>" | ">>&" | "<>" => Target::File(Access::Append, word),
            ">&" if names_file || is_forced => Target::File(Access::Replace, word),
            ">&" | "<&" => Target::Descriptor(word),
            _ => Target::File(Access::Replace, word),
        };
        let descriptor = number.parse().unwrap_or(u32::from(!operator.starts_with('<')));
        Ok(Some(Redirection { descriptor, target }))
    }

    fn words(&mut self) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        self.skip_blanks();
        while let Some(word) = self.word()? {
            words.push(word);
            self.skip_blanks();
        }
        Ok(words)
    }

    fn required_word(&mut self) -> Result<Word> {
        self.skip_blanks();
        self.word()?.ok_or_else(|| self.unexpected())
    }

    fn until(&mut self, closer: &str, described: &'static str) -> Result<Script> {
        let script = self.script()?;
        if self.keyword(closer) { Ok(script) } else { Err(Error::Expected(described)) }
    }

    pub fn parenthesised(&mut self) -> Result<Script> {
        let script = self.script()?;
        self.expect(")", "a closing `)`")?;
        Ok(script)
    }

    /// Every recursion of the parser goes through here, which is what bounds the stack.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Error::Limit(Limit::Depth));
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    fn at_keyword(&self, keyword: &str) -> bool {
        let after = self.rest.strip_prefix(keyword);
        after.is_some_and(|after| after.chars().next().is_none_or(ends_word))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.at_keyword(keyword) && self.eat(keyword)
    }

    fn unexpected(&self) -> Error {
        match self.rest.lines().next().map(str::trim) {
            None | Some("") => Error::Expected("the rest of a command"),
            Some(line) => Error::Unexpected(line.chars().take_while(|c| *c != ' ').take(20).collect()),
        }
    }
}

/// The builtins whose arguments are assignments.
pub fn is_declaration(program: &str) -> bool {
    matches!(program, "export" | "local" | "declare" | "typeset" | "readonly")
}
