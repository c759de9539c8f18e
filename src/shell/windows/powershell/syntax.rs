//! PowerShell's statements and expressions. Chains, groups and function definitions are the shell's own nodes.

use std::rc::Rc;

use crate::shell::Access;
use crate::shell::paths::Boundary;
use crate::shell::syntax::{Node, Script, Stage};

pub enum Statement {
    Pipeline(Vec<Element>),
    /// `operator` is what stands before the `=`, if anything.
    Assign {
        target: Expr,
        operator: Option<char>,
        value: Expr,
    },
    If {
        arms: Vec<(Expr, Script)>,
        otherwise: Script,
    },
    ForEach {
        variable: String,
        items: Expr,
        body: Script,
    },
    /// `while`, `for` and `do`: it runs any number of times.
    Repeat(Script),
    Maybe(Script),
    /// `param(…)`.
    Parameters(Vec<Parameter>),
    Leave(Boundary),
    /// With the reason.
    Unreadable(&'static str),
}

/// One stage of a pipeline.
pub struct Element {
    pub source: Producer,
    /// Each with its stream's number, which is 1 for the output.
    pub redirects: Vec<(u32, Access, Expr)>,
    pub text: String,
}

pub enum Producer {
    Value(Expr),
    Command {
        name: Expr,
        /// It is run with `.`, and so in the caller's scope.
        is_dotted: bool,
        arguments: Vec<Argument<Expr>>,
    },
}

#[derive(Clone)]
pub enum Argument<T> {
    /// `-Name`, or `-Name:value`.
    Named(String, Option<T>),
    Value(T),
    /// `@name`.
    Splat(T),
}

pub struct Parameter {
    pub name: String,
    pub is_switch: bool,
    pub takes_input: bool,
    pub default: Option<Expr>,
}

/// The names of operators and types are in lower case.
pub enum Expr {
    Text(String),
    /// The pieces of a string with expansions.
    Joined(Vec<Expr>),
    Variable(String),
    Array(Vec<Expr>),
    Table(Vec<(Expr, Expr)>),
    /// What the statements put out.
    Output(Script),
    Block(Rc<Stage>),
    Type(String),
    /// An operator, or a cast with its type in brackets.
    Unary(String, Box<Expr>),
    /// Operators of one precedence. It is flat, so that a long chain needs no deep recursion.
    Chain(Box<Expr>, Vec<(String, Expr)>),
    Access(Box<Expr>, Vec<Step>),
}

pub enum Step {
    Member(Expr),
    Call(Expr, Vec<Expr>),
    Index(Expr),
}

impl Expr {
    pub fn text(text: &str) -> Self {
        Self::Text(text.to_owned())
    }

    pub fn variable(name: &str) -> Self {
        Self::Variable(name.to_owned())
    }

    /// The expression itself, without the parentheses around it.
    pub fn bare(&self) -> &Self {
        let Self::Output(script) = self else { return self };
        match lone_element(script) {
            Some(Element { source: Producer::Value(inner), .. }) => inner.bare(),
            _ => self,
        }
    }
}

/// The one command or value that a script consists of, if nothing of it is redirected.
pub fn lone_element(script: &Script) -> Option<&Element> {
    let [list] = script.as_slice() else { return None };
    let [pipeline] = list.pipelines.as_slice() else { return None };
    match &pipeline.stages.first()?.node {
        Node::PowerShell(statement) => match &**statement {
            Statement::Pipeline(elements) if elements.len() == 1 && elements[0].redirects.is_empty() => {
                elements.first()
            }
            _ => None,
        },
        _ => None,
    }
}
