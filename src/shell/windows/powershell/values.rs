//! A PowerShell value as a list of strings, so that the shell's variables can hold it and a pipe can carry it.
//!
//! `$null` and `$false` have no items, and a string has one. An array has at least two, of which some may be
//! empty. A file is its path, and a list of files is the gap that `find` prints. A script block and a table's
//! key are items that begin with a control character.

use crate::shell::gaps::is_known;

pub type Value = Vec<String>;

pub const TRUE: &str = "True";
const BLOCK: char = '\u{1}';
const KEY: char = '\u{2}';

pub fn array(mut items: Value) -> Value {
    items.resize(items.len().max(2), String::new());
    items
}

pub fn items(value: &[String]) -> impl Iterator<Item = &String> {
    value.iter().filter(|item| !item.is_empty() && !item.starts_with(KEY))
}

pub fn joined(value: &[String], separator: &str) -> String {
    items(value).map(String::as_str).collect::<Vec<_>>().join(separator)
}

/// The text of a value that is one string, and known.
pub fn known(value: &[String]) -> Option<&str> {
    match value {
        [item] if is_known(item) => Some(item),
        _ => None,
    }
}

/// The block with this index among the shell's function bodies.
pub fn block(index: usize) -> String {
    format!("{BLOCK}{index}")
}

pub fn block_index(item: &str) -> Option<usize> {
    item.strip_prefix(BLOCK)?.parse().ok()
}

/// A table is its entries, one after the other.
pub fn entry(key: &str, value: Value) -> Value {
    [format!("{KEY}{}", key.to_lowercase())].into_iter().chain(value).collect()
}

pub fn is_table(value: &[String]) -> bool {
    value.iter().any(|item| item.starts_with(KEY))
}

pub fn entries(value: &[String]) -> impl Iterator<Item = (&str, &[String])> {
    let chunks = value.chunk_by(|_, next| !next.starts_with(KEY));
    chunks.filter_map(|chunk| Some((chunk[0].strip_prefix(KEY)?, &chunk[1..])))
}

/// All that a key has been given.
pub fn lookup(table: &[String], key: &str) -> Value {
    let found = entries(table).filter(|(name, _)| name.eq_ignore_ascii_case(key));
    found.flat_map(|(_, value)| value.iter().cloned()).collect()
}
