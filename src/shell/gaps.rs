//! Gaps stand in a word for what is only known once the line runs.
//!
//! A gap is one character from Unicode's two private planes, and indexes a table in `symbols` that says where
//! the missing text comes from. Being a character, it survives whatever is done to a word: joining,
//! splitting, quoting, and being parsed again by `eval`, a remote shell or an SQL client.

/// Gaps that may hold anything, a whole path included.
pub const OPEN: u32 = 0xF_0000;
/// Gaps that hold part of one file name.
pub const NAME: u32 = 0x10_0000;
/// A gap with no source, for readers of other languages.
pub const UNKNOWN: char = '\u{FFFFF}';

pub fn is_gap(c: char) -> bool {
    u32::from(c) >= OPEN
}

pub fn is_open_gap(c: char) -> bool {
    (OPEN..NAME).contains(&u32::from(c))
}

pub fn is_known(text: &str) -> bool {
    text.is_ascii() || !text.contains(is_gap)
}
