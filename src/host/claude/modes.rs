//! The permission modes in which Claude Code can go on after a plan.
//!
//! Its dialog puts first the most permissive mode that the session may use: bypass, then auto, then accepting edits. No
//! payload says which those are, and a mode that the session may not use leaves it asking for every edit. So a
//! mode comes first only with evidence for it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::{Json, NextMode};
use crate::platform::{Process, variable};

const BYPASS: &str = "bypassPermissions";
const AUTO: &str = "auto";
const MANAGED_SETTINGS: [&str; 2] = [
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
];

/// `seen` are the modes that the session has been in, and `folder` has the user's settings.
pub fn after_plan(payload: &Json, seen: &BTreeSet<String>, folder: Option<&Path>) -> Vec<NextMode> {
    let settings = permission_settings(folder);
    let any_says = |key: &str, value: &str| settings.iter().any(|permissions| permissions[key] == value);
    let arguments = host_arguments();
    let has_argument = |text: &str| arguments.iter().flatten().any(|argument| argument.contains(text));

    let has_bypass = seen.contains(BYPASS)
        || has_argument("dangerously-skip-permissions")
        || has_argument(BYPASS)
        || (any_says("defaultMode", BYPASS) && !has_argument("--permission-mode"));
    let has_auto = seen.contains(AUTO) || payload["model"].as_str().is_some_and(supports_auto);
    // The host lets a hook choose auto mode even where its settings rule that out.
    let modes = [
        (BYPASS, "Bypass permissions", has_bypass, {
            (has_bypass || arguments.is_none()) && !any_says("disableBypassPermissionsMode", "disable")
        }),
        (AUTO, "Auto mode", has_auto, !any_says("disableAutoMode", "disable")),
        ("acceptEdits", "Accept edits", true, true),
        ("default", "Ask before each edit", true, true),
    ];
    let mut possible: Vec<_> = modes.into_iter().filter(|(.., is_possible)| *is_possible).collect();
    possible.sort_by_key(|(_, _, is_certain, _)| !is_certain);
    possible
        .into_iter()
        .map(|(mode, label, ..)| NextMode { mode: mode.into(), label: label.into() })
        .collect()
}

/// Anthropic's own models from version 5 on, as in `claude-opus-5-6`.
fn supports_auto(model: &str) -> bool {
    let version = model.split('-').find_map(|word| word.parse::<u32>().ok());
    model.starts_with("claude-") && version >= Some(5)
}

fn host_arguments() -> Option<Vec<String>> {
    let host = Process::find(variable("CLAUDE_PID")?.to_str()?.parse().ok()?)?;
    // The first prompt is an argument too, and may speak of anything.
    Some(host.arguments().into_iter().filter(|argument| !argument.contains(' ')).collect())
}

fn permission_settings(folder: Option<&Path>) -> Vec<Value> {
    let project = variable("CLAUDE_PROJECT_DIR").map(|root| Path::new(&root).join(".claude"));
    let of_project =
        project.iter().flat_map(|own| ["settings.json", "settings.local.json"].map(|name| own.join(name)));
    let files = of_project
        .chain(folder.map(|folder| folder.join("settings.json")))
        .chain(MANAGED_SETTINGS.map(PathBuf::from));
    let read = |file: PathBuf| {
        let text = std::fs::read_to_string(Some(file).filter(|file| file.is_file())?).ok()?;
        let settings: Value = serde_json::from_str(text.trim_start_matches('\u{FEFF}')).ok()?;
        settings.get("permissions").cloned()
    };
    files.filter_map(read).collect()
}
