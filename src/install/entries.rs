//! Hook entries, in the nesting that the hosts share: events hold groups, and groups hold handlers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

const PROGRAM: &str = "holdpoint";

/// How a command starts in a template that the host can also load as a plugin. It finds the installer's copy
/// of the binary, even off the `PATH`, and before npm's Node.js script.
const PLUGIN_PREFIX: &str = r#"PATH="$HOME/.local/libexec:$HOME/.local/bin:$PATH" "#;

/// One handler of ours.
#[derive(Debug, Clone, PartialEq)]
pub struct HookEntry {
    pub event: String,
    pub matcher: Option<String>,
    pub handler: Value,
}

impl HookEntry {
    /// The handler as one shell command.
    pub fn command(&self) -> String {
        let command = self.handler["command"].as_str().unwrap_or_default();
        let Some(args) = self.handler["args"].as_array() else { return command.to_owned() };
        let words = [command].into_iter().chain(args.iter().filter_map(Value::as_str));
        shlex::try_join(words).unwrap_or_default()
    }
}

/// Our entries in a settings file or a template.
pub fn ours_in(settings: &Value) -> Vec<HookEntry> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mut entries = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for group in list(groups) {
            let matcher = group["matcher"].as_str().map(str::to_owned);
            let ours = list(&group["hooks"]).into_iter().filter(|handler| program_of(handler).is_some());
            entries.extend(ours.map(|handler| HookEntry {
                event: event.clone(),
                matcher: matcher.clone(),
                handler,
            }));
        }
    }
    entries
}

/// Whether the settings have a handler for `event` that is not ours.
pub fn has_others(settings: &Value, event: &str) -> bool {
    let groups = settings["hooks"][event].as_array().into_iter().flatten();
    let mut handlers = groups.filter_map(|group| group["hooks"].as_array()).flatten();
    handlers.any(|handler| program_of(handler).is_none())
}

/// The executable, if the handler runs `holdpoint hook` from whatever path.
pub fn program_of(handler: &Value) -> Option<PathBuf> {
    let command = handler["command"].as_str()?;
    let (program, verb) = match handler["args"].as_array() {
        Some(args) => (command.to_owned(), args.first()?.as_str()?.to_owned()),
        None => {
            let mut words = shlex::Shlex::new(command.trim_start_matches(PLUGIN_PREFIX));
            (words.next()?, words.next()?)
        }
    };
    let program = PathBuf::from(program);
    (verb == "hook" && program.file_name()? == PROGRAM).then_some(program)
}

/// Fails unless [`program_of`] would know an entry that runs `binary`. Returns its path as text.
pub fn ensure_recognisable(binary: &Path) -> Result<&str> {
    let named = binary.to_str().filter(|_| binary.file_name().is_some_and(|name| name == PROGRAM));
    named.with_context(|| {
        format!(
            "{} must be named `{PROGRAM}` and have a UTF-8 path, to be found in settings",
            binary.display()
        )
    })
}

/// The entries that run `binary`.
pub fn from_template(template: &str, binary: &Path) -> Result<Vec<HookEntry>> {
    let quoted = shlex::try_quote(ensure_recognisable(binary)?)?;
    let mut entries = ours_in(&serde_json::from_str(template)?);
    for entry in &mut entries {
        entry.handler["command"] =
            entry.command().trim_start_matches(PLUGIN_PREFIX).replacen(PROGRAM, &quoted, 1).into();
    }
    Ok(entries)
}
