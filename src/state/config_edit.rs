//! Edits the user's config as text, so that every other byte of it stays as it is.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use anyhow::{Context, Result};

use super::config::Config;
use super::files;
use super::paths::Paths;

const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// Adds `[[rule]]` tables at the end, where they come before any other rule. Adding them twice changes nothing.
pub fn add_rules(paths: &Paths, rules: &str) -> Result<()> {
    rewrite(paths, |text| {
        if text.ends_with(rules) {
            return Ok(text.to_owned());
        }
        let added = append(text, rules);
        Config::parse(&paths.config, text)?;
        let advice = "its rules are an inline list; write each as `[[rule]]`, or add this one by hand";
        Config::parse(&paths.config, &added).ok().context(advice)?;
        Ok(added)
    })
}

/// `edit` gets and gives the text with `\n` line ends, and the file keeps its own.
pub fn rewrite(paths: &Paths, edit: impl FnOnce(&str) -> Result<String>) -> Result<()> {
    // The config may be a link into someone's dotfiles.
    let path = paths.config.canonicalize().unwrap_or_else(|_| paths.config.clone());
    let text = files::read_text(&path)?.unwrap_or_default();
    let is_crlf = text.contains("\r\n") && text.matches("\r\n").count() == text.matches('\n').count();
    let edited = match is_crlf {
        true => edit(&text.replace("\r\n", "\n")).map(|edited| edited.replace('\n', "\r\n")),
        false => edit(&text),
    };
    let edited = edited.with_context(|| format!("cannot edit {}", path.display()))?;
    let has_mark = fs::read(&path).is_ok_and(|bytes| bytes.starts_with(BYTE_ORDER_MARK.as_bytes()));
    let mode = fs::metadata(&path).map_or(0o600, |metadata| metadata.permissions().mode() & 0o777);
    files::replace(&path, [if has_mark { BYTE_ORDER_MARK } else { "" }, &edited].concat().as_bytes(), mode)
}

/// The text, a blank line, and the table.
pub fn append(text: &str, table: &str) -> String {
    let gap = match text {
        "" => "",
        _ if text.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    format!("{text}{gap}{table}")
}
