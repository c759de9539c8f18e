//! What the expressions of a script come to.

use std::collections::HashMap;

use crate::shell::UNKNOWN;

/// A longer value is no path and no command that could be followed.
const MAX_VALUE: usize = 16 << 10;
pub const MAX_ITEMS: usize = 64;

/// What an expression comes to.
#[derive(Clone, Default)]
pub struct Value {
    /// A string or a path is a list of one. Nothing at all is known of an empty one.
    pub items: Vec<String>,
    /// The names that led to it, without arguments: `Order.objects.all`.
    pub chain: String,
}

#[derive(Default)]
pub struct Arguments<'a> {
    pub positional: Vec<Value>,
    pub named: HashMap<&'a str, Value>,
    /// The first is `{}`, which as a filter matches everything.
    pub starts_empty: bool,
}

impl Value {
    pub fn of(text: impl Into<String>) -> Self {
        Self::any_of(vec![text.into()])
    }

    pub fn any_of(items: Vec<String>) -> Self {
        let fits = items.len() <= MAX_ITEMS && items.iter().map(String::len).sum::<usize>() <= MAX_VALUE;
        Self { items: if fits { items } else { Vec::new() }, chain: String::new() }
    }

    /// Each string that it may be.
    pub fn texts(&self) -> Vec<String> {
        if self.items.is_empty() { vec![UNKNOWN.into()] } else { self.items.clone() }
    }

    pub fn text(&self) -> String {
        self.items.first().cloned().unwrap_or_else(|| UNKNOWN.into())
    }

    pub fn combine(&self, other: &Self, join: impl Fn(&str, &str) -> String) -> Self {
        let (left, right) = (self.texts(), other.texts());
        let pairs =
            left.iter().flat_map(|left| right.iter().map(|right| join(left, right)).collect::<Vec<_>>());
        Self::any_of(pairs.take(MAX_ITEMS + 1).collect())
    }

    pub fn join(&self, other: &Self) -> Self {
        self.combine(
            other,
            |folder, name| if name.starts_with('/') { name.to_owned() } else { format!("{folder}/{name}") },
        )
    }
}

impl Arguments<'_> {
    pub fn first(&self) -> Value {
        self.positional.first().cloned().unwrap_or_default()
    }
}
