//! The tree that the parsers build. It keeps what decides which commands run, and drops the rest.
//!
//! It is one tree for three languages: a [`Node`] may be a statement of [`powershell`] or [`cmd`], and those hold
//! scripts in their turn.

use std::cell::OnceCell;
use std::rc::Rc;

use super::command::Access;

pub type Script = Vec<List>;

/// Pipelines joined by `&&` and `||`. It is flat, so that a long chain needs no deep recursion.
pub struct List {
    pub pipelines: Vec<Pipeline>,
    pub background: bool,
}

pub struct Pipeline {
    pub link: Link,
    pub negated: bool,
    pub stages: Vec<Stage>,
}

/// What comes before a pipeline in its list.
#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    First,
    And,
    Or,
}

pub struct Stage {
    pub node: Node,
    pub redirects: Vec<Redirection>,
    /// As written: a simple command whole, and of any other only its redirections.
    pub text: String,
    /// How many lines of the source come before it.
    pub line: usize,
}

pub enum Node {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    PowerShell(Box<powershell::Statement>),
    Cmd(Box<cmd::Statement>),
    Group(Script),
    Subshell(Script),
    If {
        /// Each test with what it guards.
        arms: Vec<(Script, Script)>,
        otherwise: Script,
    },
    Case {
        subject: Word,
        /// Each with its patterns.
        arms: Vec<(Vec<Word>, Script)>,
    },
    While {
        is_until: bool,
        test: Script,
        body: Script,
    },
    For {
        name: String,
        /// `None` walks the positional parameters.
        words: Option<Vec<Word>>,
        body: Script,
    },
    Function {
        name: String,
        body: Rc<Stage>,
    },
    /// `[[ … ]]`. Each character of `&&` and `||` is a word.
    Test(Vec<Word>),
    /// `(( … ))`.
    Arithmetic(Word),
}

pub struct Assignment {
    pub name: String,
    pub append: bool,
    pub value: Value,
}

pub enum Value {
    Scalar(Word),
    Array(Vec<Word>),
}

pub struct Redirection {
    pub descriptor: u32,
    pub target: Target,
}

pub enum Target {
    File(Access, Word),
    /// `>&2`, `<&-`.
    Descriptor(Word),
    /// A heredoc or a here-string. A heredoc is filled in when the parser reaches its body.
    Text(Rc<OnceCell<Word>>),
}

pub type Word = Vec<Piece>;

pub enum Piece {
    /// Unquoted text, in which braces and a leading tilde expand.
    Bare(String),
    Quoted(String),
    Expansion {
        kind: Expansion,
        quoted: bool,
        written: String,
    },
}

pub enum Expansion {
    Parameter(Box<Parameter>),
    /// `$(…)` and backticks.
    Output(Script),
    /// `<(…)`.
    ReadFrom(Script),
    /// `>(…)`.
    WriteTo(Script),
    /// `$((…))` and `${#…}`: some number.
    Number(Word),
}

/// `${name[index] operator operand}`.
#[derive(Default)]
pub struct Parameter {
    pub name: String,
    pub index: Option<Word>,
    pub operator: &'static str,
    pub operand: Word,
}

/// The word's text, if it has neither quotes nor expansions.
pub fn bare(word: &[Piece]) -> Option<&str> {
    match word {
        [Piece::Bare(text)] => Some(text),
        _ => None,
    }
}

/// What `exit`, `return`, `break` and `continue` leave.
#[derive(Clone, Copy, PartialEq)]
pub enum Boundary {
    Process,
    Function,
    Loop,
    Round,
}

pub fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

pub fn number(inside: Word, written: String) -> Piece {
    Piece::Expansion { kind: Expansion::Number(inside), quoted: true, written }
}

/// PowerShell's statements and expressions. Chains, groups and function definitions are the shell's own nodes.
pub mod powershell {
    use std::rc::Rc;

    use super::{Access, Boundary, Node, Script, Stage};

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
}

/// cmd's statements.
pub mod cmd {
    use super::{Access, Script};

    pub enum Statement {
        /// Its text has its quotes still, and neither carets nor redirections.
        Simple(String, Vec<Redirect>),
        Group(Script, Vec<Redirect>),
        If {
            is_negated: bool,
            test: Test,
            then: Script,
            otherwise: Script,
        },
        For {
            options: Vec<String>,
            variable: char,
            set: String,
            body: Script,
        },
    }

    /// A stream's number, and the file that it goes to or comes from.
    pub type Redirect = (u32, Access, String);

    pub enum Test {
        Exists(String),
        Equal(String, String),
        Other,
    }
}
