//! Statements: chains, branches, loops and functions.

use std::rc::Rc;

use super::{Parser, ends_word, is_name};
use crate::shell::args::among;
use crate::shell::syntax::powershell::{Expr, Parameter, Statement};
use crate::shell::syntax::{Boundary, Link, List, Node, Pipeline, Script, Stage};
use crate::shell::syntax_error::{Error, Result};

impl Parser<'_> {
    /// Up to a closing bracket or the end.
    pub fn statements(&mut self) -> Result<Script> {
        let mut script = Script::new();
        loop {
            self.separators();
            if self.rest.is_empty() || self.rest.starts_with([')', '}']) {
                return Ok(script);
            }
            script.push(self.chain()?);
        }
    }

    /// Statements joined by `&&` and `||`.
    fn chain(&mut self) -> Result<List> {
        let (mut pipelines, mut link) = (Vec::new(), Link::First);
        loop {
            pipelines.push(Pipeline { link, negated: false, stages: vec![self.stage(Self::statement)?] });
            self.spaces();
            link = match () {
                () if self.eat("&&") => Link::And,
                () if self.eat("||") => Link::Or,
                () => return Ok(List { pipelines, background: self.eat("&") }),
            };
            self.blanks();
        }
    }

    /// One statement or chain, as a value.
    pub fn output(&mut self) -> Result<Expr> {
        self.blanks();
        Ok(Expr::Output(vec![self.chain()?]))
    }

    /// For what the grammar implies, such as a loop's test.
    fn implied(&self, node: impl Into<Node>) -> List {
        alone(Stage { node: node.into(), redirects: Vec::new(), text: String::new(), line: self.line })
    }

    fn body(&mut self) -> Result<Script> {
        self.expect("`{`")?;
        let script = self.statements()?;
        self.expect("`}`").map(|()| script)
    }

    pub fn block(&mut self) -> Result<Rc<Stage>> {
        self.stage(|parser| parser.body().map(Node::Group)).map(Rc::new)
    }

    fn condition(&mut self) -> Result<Expr> {
        self.expect("`(`")?;
        let test = self.output()?;
        self.expect("`)`").map(|()| test)
    }

    fn discarded(&self, value: Expr) -> List {
        self.implied(Statement::Assign { target: Expr::variable("null"), operator: None, value })
    }

    fn statement(&mut self) -> Result<Node> {
        const KEYWORDS: &str = "if foreach for while do switch try trap function filter param begin process end \
            clean return exit throw break continue using class enum";
        if self.eat(":") {
            self.take(is_name);
        }
        self.attributes_before_param();
        let start = self.rest;
        let keyword = self.keyword(KEYWORDS);
        // Without a block, `clean` is a command's name.
        let has_block = self.rest.trim_start().starts_with('{');
        let Some(keyword) = keyword.filter(|word| has_block || !among("begin process end clean", word))
        else {
            self.rest = start;
            return self.pipeline().map(Node::from);
        };
        Ok(match keyword.as_str() {
            "if" => self.conditional()?.into(),
            "foreach" => self.for_each()?.into(),
            "for" => self.counting_loop()?,
            "while" => {
                let test = self.condition()?;
                self.repeated(test)?
            }
            "do" => {
                let mut body = self.body()?;
                self.keyword("while until").ok_or(Error::Expected("`while` or `until`"))?;
                let test = self.condition()?;
                body.push(self.discarded(test));
                Statement::Repeat(body).into()
            }
            "switch" => self.switch()?.into(),
            "try" | "trap" => self.guarded()?,
            "function" | "filter" => self.function(keyword == "filter")?,
            "param" => self.parameters()?.into(),
            "process" => each_input(self.body()?).into(),
            "begin" | "end" | "clean" => Node::Group(self.body()?),
            "using" => {
                self.take(|c| !"\n\r;".contains(c));
                Node::Group(Script::new())
            }
            "class" | "enum" => {
                self.take(|c| c != '{');
                self.balanced('{', '}')?;
                match keyword.as_str() {
                    "class" => Statement::Unreadable("it defines a class, whose methods are not read").into(),
                    _ => Node::Group(Script::new()),
                }
            }
            _ => self.leave(&keyword)?,
        })
    }

    fn conditional(&mut self) -> Result<Statement> {
        let mut arms = vec![(self.condition()?, self.body()?)];
        while self.keyword("elseif").is_some() {
            arms.push((self.condition()?, self.body()?));
        }
        let otherwise = if self.keyword("else").is_some() { self.body()? } else { Script::new() };
        Ok(Statement::If { arms, otherwise })
    }

    fn for_each(&mut self) -> Result<Statement> {
        self.expect("`(`")?;
        self.expect("`$`")?;
        let variable = self.variable_name()?;
        self.keyword("in").ok_or(Error::Expected("`in`"))?;
        let items = self.output()?;
        self.expect("`)`")?;
        Ok(Statement::ForEach { variable, items, body: self.body()? })
    }

    fn counting_loop(&mut self) -> Result<Node> {
        self.expect("`(`")?;
        let head = Expr::Output(self.statements()?);
        self.expect("`)`")?;
        // Taking the first clause into each round loses nothing, as a counter's value is never known.
        self.repeated(head)
    }

    /// Reads the body of a loop with this test.
    fn repeated(&mut self, test: Expr) -> Result<Node> {
        let test = self.discarded(test);
        Ok(Statement::Repeat([test].into_iter().chain(self.body()?).collect()).into())
    }

    /// A loop over the subject, with an `if` for each clause.
    fn switch(&mut self) -> Result<Statement> {
        let operator = if self.take(|c| c != '(').trim().is_empty() { "eq" } else { "match" };
        let (items, mut body) = (self.condition()?, Script::new());
        self.expect("`{`")?;
        loop {
            self.separators();
            if self.eat("}") {
                return Ok(Statement::ForEach { variable: "_".into(), items, body });
            }
            let is_default = self.keyword("default").is_some();
            let pattern = if is_default { Expr::text("") } else { self.argument_item()? };
            let operator = if is_default || matches!(pattern, Expr::Block(_)) { "match" } else { operator };
            let test = Expr::Chain(Expr::variable("_").into(), vec![(operator.to_owned(), pattern)]);
            let arms = vec![(test, self.body()?)];
            body.push(self.implied(Statement::If { arms, otherwise: Script::new() }));
        }
    }

    /// `try` and `trap`. An error may cut any of their blocks short, so each only may run.
    fn guarded(&mut self) -> Result<Node> {
        let mut script = Script::new();
        loop {
            self.take(|c| c != '{');
            let body = self.body()?;
            script.push(self.implied(Statement::Maybe(body)));
            if self.keyword("catch finally").is_none() {
                return Ok(Node::Group(script));
            }
        }
    }

    fn function(&mut self, is_filter: bool) -> Result<Node> {
        let name = self.take(|c| !ends_word(c));
        let name = name.rsplit(':').next().unwrap_or(name).to_lowercase();
        let body = self.stage(|parser| {
            let mut script = Script::new();
            parser.blanks();
            if parser.rest.starts_with('(') {
                let parameters = parser.parameters()?;
                script.push(parser.implied(parameters));
            }
            let body = parser.body()?;
            script.extend(if is_filter { vec![parser.implied(each_input(body))] } else { body });
            Ok(Node::Group(script))
        })?;
        Ok(Node::Function { name, body: Rc::new(body) })
    }

    /// Types and attributes in brackets, in lower case.
    fn attributes(&mut self) -> Result<String> {
        let mut attributes = String::new();
        self.blanks();
        while self.rest.starts_with('[') {
            attributes += &self.balanced('[', ']')?.to_lowercase();
            self.blanks();
        }
        Ok(attributes)
    }

    fn attributes_before_param(&mut self) {
        let start = self.rest;
        let is_param = self.attributes().is_ok()
            && self.rest.get(..5).is_some_and(|word| word.eq_ignore_ascii_case("param"));
        if !is_param {
            self.rest = start;
        }
    }

    fn parameters(&mut self) -> Result<Statement> {
        self.expect("`(`")?;
        let mut parameters = Vec::new();
        loop {
            let attributes = self.attributes()?;
            if self.eat(")") {
                return Ok(Statement::Parameters(parameters));
            }
            self.expect("`$`")?;
            let name = self.variable_name()?;
            self.blanks();
            let default = self.eat("=").then(|| self.expression(false)).transpose()?;
            let is_switch = attributes.ends_with("switch") || attributes.ends_with("switchparameter");
            let takes_input = attributes.contains("valuefrom");
            parameters.push(Parameter { name, is_switch, takes_input, default });
            self.blanks();
            self.eat(",");
        }
    }

    /// What follows a `throw` is walked too, since a `catch` may go on from there.
    fn leave(&mut self, keyword: &str) -> Result<Node> {
        let mut script = Script::new();
        if among("break continue", keyword) {
            self.take(is_name);
        } else if !self.ends_element() {
            script.push(alone(self.stage(|parser| parser.pipeline().map(Node::from))?));
        }
        let boundary = match keyword {
            "return" => Boundary::Function,
            "exit" => Boundary::Process,
            "break" => Boundary::Loop,
            "continue" => Boundary::Round,
            _ => return Ok(Node::Group(script)),
        };
        script.push(self.implied(Statement::Leave(boundary)));
        Ok(Node::Group(script))
    }
}

fn alone(stage: Stage) -> List {
    List {
        pipelines: vec![Pipeline { link: Link::First, negated: false, stages: vec![stage] }],
        background: false,
    }
}

fn each_input(body: Script) -> Statement {
    Statement::ForEach { variable: "_".into(), items: Expr::variable("input"), body }
}

impl From<Statement> for Node {
    fn from(statement: Statement) -> Self {
        Self::PowerShell(statement.into())
    }
}
