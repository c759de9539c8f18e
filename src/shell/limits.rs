//! How long and how deep a command may be.

use std::fmt;

pub const MAX_LENGTH: usize = 1 << 20;
pub const MAX_DEPTH: usize = 32;

/// Why a command is too much to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Length,
    Depth,
    Expansion,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length => write!(f, "the command is longer than the limit of 1 MB"),
            Self::Depth => write!(f, "the command is nested deeper than the limit of {MAX_DEPTH} levels"),
            Self::Expansion => write!(f, "the command expands past the limit of what can be followed"),
        }
    }
}

impl std::error::Error for Limit {}
