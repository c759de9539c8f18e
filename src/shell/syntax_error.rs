//! Why a text cannot be parsed, in any of the three languages.

use std::fmt;

use super::limits::Limit;

#[derive(Debug, PartialEq)]
pub enum Error {
    Limit(Limit),
    Expected(&'static str),
    Unexpected(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit(limit) => limit.fmt(f),
            Self::Expected(what) => write!(f, "the shell syntax lacks {what}"),
            Self::Unexpected(what) => write!(f, "the shell syntax has an unexpected `{what}`"),
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;
