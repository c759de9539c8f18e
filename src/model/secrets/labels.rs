//! Values that are credentials only by what stands before them: a name, a header or an option.

use std::ops::Range;

use super::scan::{from, is_literal, run, words};

/// Programs that take a password after an option whose name does not say so.
const PASSWORD_OPTIONS: &[(&str, &str)] = &[
    ("mysql mysqldump mysqladmin mariadb mariadb-dump", " -p"),
    ("sshpass mongo mongosh mongodump mongorestore login", " -p "),
    ("redis-cli valkey-cli", " -a "),
    ("sqlcmd", " -P "),
    ("curl", " -u "),
];

/// The values in `PASSWORD=…`, `"token": "…"`, `--token …` and `Authorization: Bearer …`.
pub fn labelled(text: &str, is_secret_name: fn(&str) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut done = 0;
    words(text, |c| c.is_ascii_alphanumeric() || "_-".contains(c)).filter_map(move |(at, name)| {
        let header = name.to_ascii_lowercase().ends_with("authorization");
        if at < done || !(header || is_secret_name(name)) {
            return None;
        }
        let after = from(text, at + name.len());
        let assigned = after.trim_start_matches(['"', '\'']).trim_start_matches(' ').strip_prefix(['=', ':']);
        let value = assigned.or(after.strip_prefix(' ').filter(|_| name.starts_with("--")))?;
        let value = value.trim_start_matches(' ');
        let quoted = value.strip_prefix(['"', '\'']);
        let mut value = quoted.unwrap_or(value);
        if header && let Some(rest) = from(value, run(value, char::is_alphabetic)).strip_prefix(' ') {
            value = rest;
        }
        // Masking stops at anything that a shell would act on, so that it never hides a command.
        let ends = |c: char| "\"'`;&|<>()\n".contains(c) || (c.is_whitespace() && quoted.is_none());
        let start = text.len() - value.len();
        done = start + run(value, |c| !ends(c));
        (is_literal(value) && done > start).then_some(start..done)
    })
}

/// The first value of each of `PASSWORD_OPTIONS` after its program.
pub fn in_options(text: &str) -> impl Iterator<Item = Range<usize>> {
    let ends = |c: char| c.is_whitespace() || "\"'`;&|<>()".contains(c);
    // For each row, how far it has been searched, so that masking stays linear.
    let mut done = [0; PASSWORD_OPTIONS.len()];
    words(text, |c| c.is_ascii_alphanumeric() || c == '-').filter_map(move |(at, word)| {
        let row =
            PASSWORD_OPTIONS.iter().position(|(programs, _)| programs.split(' ').any(|name| name == word))?;
        let (option, rest) = (PASSWORD_OPTIONS[row].1, Some(from(text, at)).filter(|_| at >= done[row])?);
        let is_end = |&(offset, c): &(usize, char)| {
            ";&|".contains(c)
                || from(rest, offset).starts_with(option)
                || (c == '\n' && !rest.as_bytes()[..offset].ends_with(b"\\"))
        };
        done[row] = at + rest.char_indices().find(is_end).map_or(rest.len(), |(offset, _)| offset);
        let mut value = from(text, done[row]).strip_prefix(option)?.trim_start_matches(['"', '\'']);
        if option.contains("-u") {
            value = from(value, run(value, |c| c != ':' && !ends(c))).strip_prefix(':')?;
        }
        let (start, length) = (text.len() - value.len(), run(value, |c| !ends(c)));
        (is_literal(value) && length > 0).then_some(start..start + length)
    })
}
