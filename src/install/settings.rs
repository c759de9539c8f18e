//! A host's settings file, edited so that all else in it stays as its owner wrote it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use jsonc_parser::tokens::Token;
use jsonc_parser::{ParseOptions, Scanner, ScannerOptions};
use serde_json::{Value, json};

use super::entries::{self, HookEntry};
use crate::model::{HookFormat, Setup};
use crate::state::files;

/// A file of this name was made for our entries, so it goes with the last of them.
const OWN_FILE: &str = "holdpoint.json";

pub struct Settings {
    pub path: PathBuf,
    /// `None` if there is no file yet.
    text: Option<String>,
    /// With the events under `hooks`, even if the file has them at the top.
    pub json: Value,
    format: HookFormat,
    is_event_file: bool,
}

/// What setting our entries did to one event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edit {
    Added,
    Updated,
    Removed,
}

impl Settings {
    pub fn read(setup: &Setup, path: &Path) -> Result<Self> {
        let text = files::read_text(path)?;
        // The editor below would accept more than JSON, and the host would then drop the whole file.
        let json = parse(body(text.as_deref()), setup.format).map_err(|error| {
            anyhow!("{} is not valid JSON ({error}); fix it, then try again", path.display())
        })?;
        ensure!(json.is_object(), "{} is not a JSON object; fix it, then try again", path.display());
        let is_event_file = setup.event_files.iter().any(|name| path.ends_with(name));
        let json = as_settings(json, is_event_file);
        Ok(Self { path: path.to_owned(), text, json, format: setup.format, is_event_file })
    }

    pub fn entries(&self) -> Vec<HookEntry> {
        entries::ours_in(&self.json)
    }

    /// Whether this file turns the host's holdpoint plugin on or off, if it says.
    pub fn enables_plugin(&self, setup: &Setup) -> Option<bool> {
        let plugins = self.json.pointer(setup.enabled_plugins?)?.as_object()?;
        plugins.iter().filter(|(name, _)| name.starts_with("holdpoint@")).map(|(_, on)| *on == true).max()
    }

    /// The file's text with `wanted` as our only entries, and the events that this changes.
    pub fn with_entries(&self, wanted: &[HookEntry]) -> Result<(String, BTreeMap<Edit, Vec<String>>)> {
        let present = self.entries();
        let mut events: Vec<&String> = Vec::new();
        for entry in wanted.iter().chain(&present) {
            if !events.contains(&&entry.event) {
                events.push(&entry.event);
            }
        }
        let root = CstRootNode::parse(body(self.text.as_deref()), &ParseOptions::default())?;
        let top = root.object_value_or_set();
        let malformed = |what: &str| format!("{}: {what}; fix it, then try again", self.path.display());
        let mut edits: BTreeMap<Edit, Vec<String>> = BTreeMap::new();
        for event in events {
            let old: Vec<&HookEntry> = present.iter().filter(|entry| entry.event == *event).collect();
            let new = wanted.iter().find(|entry| entry.event == *event);
            let edit = match (old.as_slice(), new) {
                ([old], Some(new)) if *old == new => continue,
                ([], _) => Edit::Added,
                (_, Some(_)) => Edit::Updated,
                (_, None) => Edit::Removed,
            };
            let hooks =
                if self.is_event_file { Some(top.clone()) } else { top.object_value_or_create("hooks") };
            let hooks = hooks.with_context(|| malformed("`hooks` is not an object"))?;
            set_entry(&hooks, event, new)
                .with_context(|| malformed(&format!("`hooks.{event}` is not a list")))?;
            if hooks.properties().is_empty() {
                top.get("hooks").into_iter().for_each(CstObjectProp::remove);
            }
            edits.entry(edit).or_default().push(event.clone());
        }
        let text = root.to_string();
        // With a key given twice, the editor and the host would each take a different one.
        let sound = parse(&text, self.format).is_ok_and(|json| {
            let written = entries::ours_in(&as_settings(json, self.is_event_file));
            written.len() == wanted.len() && wanted.iter().all(|entry| written.contains(entry))
        });
        ensure!(sound, malformed("it cannot be edited safely, probably because a key appears twice"));
        Ok((text, edits))
    }

    /// Replaces the file, or the one it links to, and returns the path of the backup.
    pub fn write(&self, text: &str) -> Result<Option<PathBuf>> {
        let target = follow_links(&self.path);
        let Some(_) = self.text else {
            return files::replace(&target, text.as_bytes(), 0o600).map(|()| None);
        };
        if self.path.ends_with(OWN_FILE) && text.split_whitespace().collect::<String>() == "{}" {
            return files::remove(&self.path).map(|_| None);
        }
        let mode = fs::metadata(&target)?.permissions().mode() & 0o7777;
        ensure!(mode & 0o200 != 0, "{} is read-only; make it writable, then try again", target.display());
        let old = fs::read(&target)?;
        // The first backup is the file as it was before holdpoint, so it stays.
        let first = self.path.with_added_extension("holdpoint-backup");
        let backup =
            if first.exists() { self.path.with_added_extension("holdpoint-backup-latest") } else { first };
        files::replace(&backup, &old, mode)?;
        let mark = if old.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
        files::replace(&target, format!("{mark}{text}").as_bytes(), mode)?;
        Ok(Some(backup))
    }
}

pub fn parse(text: &str, format: HookFormat) -> Result<Value> {
    let mut bytes = text.as_bytes().to_vec();
    if format == HookFormat::JsonWithComments {
        // Blanked in place, so that an error still names the right line and column.
        let mut scanner = Scanner::new(text, &ScannerOptions::default());
        while let Ok(Some(token)) = scanner.scan() {
            if matches!(token, Token::CommentLine(_) | Token::CommentBlock(_)) {
                let comment = &mut bytes[scanner.token_start()..scanner.token_end()];
                comment.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            }
        }
    }
    Ok(serde_json::from_slice(&bytes)?)
}

fn as_settings(json: Value, is_event_file: bool) -> Value {
    if is_event_file { json!({"hooks": json}) } else { json }
}

fn body(text: Option<&str>) -> &str {
    text.filter(|text| !text.trim().is_empty()).unwrap_or("{}\n")
}

/// Leaves `new` as our one entry for the event, where the old one stood if its matcher allows.
fn set_entry(hooks: &CstObject, event: &str, mut new: Option<&HookEntry>) -> Option<()> {
    let groups = hooks.array_value_or_create(event)?;
    for group in groups.elements().iter().filter_map(CstNode::as_object) {
        let Some(handlers) = group.array_value("hooks") else { continue };
        let matcher = group.to_serde_value()?["matcher"].as_str().map(str::to_owned);
        let is_ours =
            |handler: &CstObject| handler.to_serde_value().as_ref().and_then(entries::program_of).is_some();
        for handler in handlers.elements().iter().filter_map(CstNode::as_object).filter(is_ours) {
            match new.take_if(|new| new.matcher == matcher) {
                Some(new) => _ = handler.replace_with(input(&new.handler)),
                None => handler.remove(),
            }
            if handlers.elements().is_empty() {
                group.clone().remove();
            }
        }
    }
    if let Some(HookEntry { matcher, handler, .. }) = new {
        let group = match matcher {
            Some(matcher) => json!({"matcher": matcher, "hooks": [handler]}),
            None => json!({"hooks": [handler]}),
        };
        groups.append(input(&group));
    }
    if groups.elements().is_empty() {
        hooks.get(event)?.remove();
    }
    Some(())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

/// Where a chain of symlinks ends, even if nothing is there yet.
fn follow_links(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(40).last().unwrap_or_else(|| path.to_owned())
}
