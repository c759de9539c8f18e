//! The tree that the parser builds. It keeps what decides which commands run, and drops the rest.

use std::cell::OnceCell;
use std::rc::Rc;

use super::Access;
use super::windows::{cmd, powershell};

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
