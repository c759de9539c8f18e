//! What an expression comes to, as far as that can be known without running it.

use std::rc::Rc;

use super::tree::Function;
use crate::effects::tools::connection::Connection;
use crate::effects::tools::environment::{Setting, Source};
use crate::shell::{UNKNOWN, among};

/// A longer text is no path and no command that could be followed.
const MAX_TEXT: usize = 16 << 10;
const MAX_CHOICES: usize = 16;
const MAX_CHAIN: usize = 200;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Unknown,
    Nothing,
    Bool(bool),
    Number(i64),
    /// A string or a path, which may have gaps, and the variable that it was made from.
    Text(Rc<str>, Option<Rc<Source>>),
    /// The variable with this name, which is not known to be set.
    Unset(Rc<str>),
    /// These three are places in the heap. A record is a dict, an object or a module.
    List(usize),
    Record(usize),
    Class(usize),
    Function(Rc<Closure>),
    Foreign(Rc<Foreign>),
    /// One of these, depending on a branch.
    Either(Rc<[Value]>),
    /// Whether the name of the file that a loop has come to fits one of these patterns, or with `false` none.
    Fits(Rc<[String]>, bool),
}

#[derive(Clone)]
pub struct Closure {
    pub function: Rc<Function>,
    pub scope: usize,
    /// The index of the file that it is in.
    pub file: usize,
    pub this: Option<Value>,
}

/// Something from a library, or from a module that is not read.
#[derive(Clone, Default)]
pub struct Foreign {
    /// The names that led to it, without arguments: `Order.objects.all`.
    pub chain: String,
    pub handle: Handle,
}

/// What a foreign value leads to.
#[derive(Clone, Default)]
pub enum Handle {
    #[default]
    None,
    Database(Client),
    /// The index of a file that has been opened for writing.
    Writer(usize),
    /// The file at this path, or all of its text.
    Contents(Rc<str>),
    /// A mock, or a subcommand that the command line does not pick. Nothing comes of calling it.
    Inert,
}

#[derive(Clone)]
pub enum Client {
    Known(Rc<Connection>),
    /// The application's own database, whichever its settings name.
    Application,
    /// A SQLite file whose path is not known.
    SomeFile(Rc<str>),
    Unknown,
}

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub named: Vec<(Rc<str>, Value)>,
}

/// A call of something that is not the program's own.
pub struct Call<'a> {
    /// What is before the dot.
    pub receiver: &'a Value,
    /// The whole chain, such as `os.path.join`.
    pub chain: &'a str,
    /// Its last two names: `path` and `join`.
    pub module: &'a str,
    pub name: &'a str,
    pub handle: &'a Handle,
    pub arguments: &'a Arguments,
}

impl Value {
    pub fn of(text: impl AsRef<str>) -> Self {
        Self::from_source(text.as_ref(), None)
    }

    pub fn from_source(text: &str, source: Option<Rc<Source>>) -> Self {
        if text.len() > MAX_TEXT { Self::Unknown } else { Self::Text(text.into(), source) }
    }

    pub fn of_setting(setting: &Setting) -> Self {
        Self::from_source(&setting.value, Some(Rc::clone(&setting.source)))
    }

    pub fn foreign(chain: &str, handle: Handle) -> Self {
        let end = &chain[chain.ceil_char_boundary(chain.len().saturating_sub(MAX_CHAIN))..];
        Self::Foreign(Rc::new(Foreign { chain: end.to_owned(), handle }))
    }

    pub fn either(values: impl IntoIterator<Item = Self>) -> Self {
        let mut choices: Vec<Self> = Vec::new();
        for value in values {
            for choice in value.choices() {
                if !choices.iter().any(|known| known.is_same(choice)) {
                    choices.push(choice.clone());
                }
            }
            if choices.len() > MAX_CHOICES {
                return Self::Unknown;
            }
        }
        if choices.len() > 1 { Self::Either(choices.into()) } else { choices.pop().unwrap_or_default() }
    }

    pub fn choices(&self) -> &[Self] {
        if let Self::Either(choices) = self { choices } else { std::slice::from_ref(self) }
    }

    /// Of several things that it may be, the first that has fields or can be called.
    pub fn settled(&self) -> &Self {
        let has_parts = |choice: &&Self| {
            matches!(
                choice,
                Self::Foreign(_) | Self::Record(_) | Self::Class(_) | Self::Function(_) | Self::List(_)
            )
        };
        self.choices().iter().find(has_parts).unwrap_or(self)
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unknown, Self::Unknown) | (Self::Nothing, Self::Nothing) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Text(a, _), Self::Text(b, _)) => a == b,
            (Self::List(a), Self::List(b)) | (Self::Record(a), Self::Record(b)) => a == b,
            _ => false,
        }
    }

    /// Roughly how much memory it takes, as if it shared none.
    pub fn size(&self) -> usize {
        self.choices().iter().map(|choice| size_of::<Self>() + choice.as_str().map_or(0, str::len)).sum()
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text, _) = self { Some(text) } else { None }
    }

    pub fn is_text(&self) -> bool {
        self.choices().iter().any(|choice| choice.as_str().is_some())
    }

    /// As a string, or one gap.
    pub fn text(&self) -> String {
        match self {
            Self::Text(text, _) => text.to_string(),
            Self::Number(number) => number.to_string(),
            _ => UNKNOWN.into(),
        }
    }

    pub fn source(&self) -> Option<Rc<Source>> {
        self.choices()
            .iter()
            .find_map(|choice| if let Self::Text(_, source) = choice { source.clone() } else { None })
    }

    pub fn chain(&self) -> &str {
        if let Self::Foreign(foreign) = self.settled() { &foreign.chain } else { "" }
    }

    pub fn is_environment(&self) -> bool {
        among("os.environ process.env Bun.env Deno.env import.meta.env ENV", self.chain())
    }

    pub fn handle(&self) -> &Handle {
        if let Self::Foreign(foreign) = self.settled() { &foreign.handle } else { &Handle::None }
    }

    pub fn map(&self, change: impl Fn(&str) -> String) -> Self {
        self.combine(&Self::Unknown, |text, _| change(text))
    }

    pub fn combine(&self, other: &Self, join: impl Fn(&str, &str) -> String) -> Self {
        let pairs =
            self.choices().iter().flat_map(|left| other.choices().iter().map(move |right| (left, right)));
        Self::either(pairs.map(|(left, right)| {
            Self::from_source(&join(&left.text(), &right.text()), left.source().or_else(|| right.source()))
        }))
    }

    /// The path `name` in this folder.
    pub fn join(&self, name: &Self) -> Self {
        self.combine(name, |folder, name| match (folder, name) {
            (_, name) if name.starts_with('/') || folder.is_empty() => name.to_owned(),
            (folder, "") => folder.to_owned(),
            (folder, name) => format!("{}/{name}", folder.trim_end_matches('/')),
        })
    }
}

impl Arguments {
    pub fn of(positional: Vec<Value>) -> Self {
        Self { positional, named: Vec::new() }
    }

    pub fn at(&self, index: usize) -> &Value {
        self.positional.get(index).unwrap_or(&Value::Unknown)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value))
    }
}

impl Call<'_> {
    pub fn first(&self) -> &Value {
        self.arguments.at(0)
    }

    /// `Path("a").unlink()` has its path before the dot, and `os.unlink("a")` after it.
    pub fn subject(&self) -> &Value {
        if self.receiver.is_text() { self.receiver } else { self.first() }
    }

    /// The arguments after the subject.
    pub fn rest(&self) -> &[Value] {
        self.arguments.positional.get(usize::from(!self.receiver.is_text())..).unwrap_or_default()
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.chain.split(['.', '/'])
    }

    /// Its result, where nothing more is known of it.
    pub fn result(&self, handle: Handle) -> Value {
        Value::foreign(self.chain, handle)
    }
}
