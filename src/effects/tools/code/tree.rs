//! One small syntax tree for every language. It keeps what decides which calls run and with which strings,
//! and everything else is [`Node::Other`]. Statements and expressions are not told apart.

use std::rc::Rc;

pub enum Node {
    /// `None`, `null` or `undefined`.
    Nothing,
    Bool(bool),
    Number(i64),
    Text(Rc<str>),
    Name(Rc<str>),
    /// The pieces of an interpolated string.
    Template(Vec<Node>),
    List(Vec<Node>),
    /// A dict or an object, of pairs and spreads.
    Record(Vec<Node>),
    /// A key and its value, or a keyword argument.
    Pair(Box<[Node; 2]>),
    Spread(Box<Node>),
    /// `a.b` or `a[b]`.
    Field(Box<[Node; 2]>),
    Call {
        callee: Box<Node>,
        arguments: Vec<Node>,
        /// Where it starts in the text.
        offset: u32,
    },
    Binary(Operator, Box<[Node; 2]>),
    Not(Box<Node>),
    /// A target and its value. A list or a record as the target takes the value apart.
    Assign(Binding, Box<[Node; 2]>),
    /// A test and two arms.
    If(Box<[Node; 3]>),
    /// A target, the items and the body. Its value is the list of the body's values.
    Each(Box<[Node; 3]>),
    /// The body, the handlers and what runs in any case.
    Try(Box<[Node; 3]>),
    /// Its value is that of its last node.
    Block(Vec<Node>),
    /// A block with variables of its own.
    Scope(Vec<Node>),
    Function(Rc<Function>),
    /// A name, the base class and the body.
    Class(Box<[Node; 3]>),
    Import(Box<Node>),
    Return(Box<Node>),
    /// `break` or `continue`.
    Jump,
    Throw,
    /// These nodes run, and the value is not known.
    Other(Vec<Node>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    /// `/`, which joins paths.
    Divide,
    /// `%`, which fills in a string.
    Format,
    And,
    Or,
    /// `??`. In a target, it gives the default.
    Default,
    Equal,
    In,
    Less,
}

/// The scope in which an assignment puts a name.
#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Block,
    Function,
    /// The one that has it already.
    Outer,
}

pub struct Function {
    /// Only a definition in Python has one.
    pub name: Rc<str>,
    pub parameters: Vec<Node>,
    pub body: Node,
    pub decorators: Vec<Node>,
}

/// Deeper nodes are left out, so that a walk of the tree needs only so much stack.
pub const MAX_DEPTH: usize = 100;

impl Node {
    pub const UNKNOWN: Self = Self::Other(Vec::new());

    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn name(name: &str) -> Self {
        Self::Name(name.into())
    }

    pub fn pair(key: Self, value: Self) -> Self {
        Self::Pair(Box::new([key, value]))
    }

    pub fn field(self, name: &str) -> Self {
        self.index(Self::text(name))
    }

    pub fn index(self, key: Self) -> Self {
        Self::Field(Box::new([self, key]))
    }

    pub fn call(self, arguments: Vec<Self>, offset: u32) -> Self {
        Self::Call { callee: Box::new(self), arguments, offset }
    }

    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }

    pub fn not(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub fn spread(self) -> Self {
        Self::Spread(Box::new(self))
    }

    pub fn import(specifier: Self) -> Self {
        Self::Import(Box::new(specifier))
    }

    pub fn assign(binding: Binding, target: Self, value: Self) -> Self {
        Self::Assign(binding, Box::new([target, value]))
    }

    pub fn branch(test: Self, then: Self, otherwise: Self) -> Self {
        Self::If(Box::new([test, then, otherwise]))
    }

    pub fn each(target: Self, items: Self, body: Self) -> Self {
        Self::Each(Box::new([target, items, body]))
    }

    /// A loop whose rounds cannot be counted.
    pub fn repeat(test: Self, body: Self) -> Self {
        Self::each(Self::Nothing, Self::UNKNOWN, Self::branch(test, body, Self::Nothing))
    }

    /// A target that has `default` where there is no value.
    pub fn or_default(self, default: Option<Self>) -> Self {
        match default {
            Some(default) => Self::binary(Operator::Default, self, default),
            None => self,
        }
    }

    /// The last name in `a`, `a.b`, `a.b()` or the parameter `a = 1`.
    pub fn last_name(&self) -> &str {
        match self {
            Self::Name(name) | Self::Text(name) => name,
            Self::Field(parts) => parts[1].last_name(),
            Self::Call { callee, .. } => callee.last_name(),
            Self::Binary(Operator::Default, parts) => parts[0].last_name(),
            _ => "",
        }
    }
}

impl Function {
    /// The arguments of the decorator with this last name.
    pub fn decorator(&self, name: &str) -> Option<&[Node]> {
        self.decorators.iter().find(|decorator| decorator.last_name() == name).map(
            |decorator| match decorator {
                Node::Call { arguments, .. } => arguments.as_slice(),
                _ => &[],
            },
        )
    }
}
