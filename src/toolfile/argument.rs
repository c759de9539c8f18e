//! How a tool file refers to an argument of a command: `"--out"`, `"operand 2"`, `"$REGISTRY"`.

use anyhow::{Error, Result, bail};
use serde::Deserialize;

use crate::shell::is_option;

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub enum Argument {
    /// The value of this option.
    Option(String),
    /// The value of this variable, if the line sets it.
    Variable(String),
    Operands(Operands),
}

/// Some of the operands that follow the subcommand.
#[derive(Debug, Clone, Copy)]
pub enum Operands {
    All,
    /// Counted from zero.
    At(usize),
    Last,
}

impl Argument {
    pub fn option(&self) -> Option<&str> {
        if let Self::Option(name) = self { Some(name) } else { None }
    }
}

impl Operands {
    pub fn pick<T>(self, operands: &[T]) -> &[T] {
        let at = match self {
            Self::All => return operands,
            Self::At(at) => at,
            Self::Last => operands.len().saturating_sub(1),
        };
        operands.get(at..=at).unwrap_or_default()
    }
}

impl TryFrom<String> for Argument {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Ok(match *text.split_whitespace().collect::<Vec<_>>() {
            ["operands"] => Self::Operands(Operands::All),
            ["last", "operand"] => Self::Operands(Operands::Last),
            ["operand", number] if let Ok(number @ 1..) = number.parse::<usize>() => {
                Self::Operands(Operands::At(number - 1))
            }
            [name] if is_option(name) && !name.contains(['=', '|', ',']) => Self::Option(name.to_owned()),
            [name] if let Some(name) = name.strip_prefix('$') => Self::Variable(name.to_owned()),
            _ => bail!(
                "`{text}` names no argument; write \"--option\", \"$VARIABLE\", \"operand 1\", \
                 \"last operand\" or \"operands\""
            ),
        })
    }
}
