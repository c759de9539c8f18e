//! The version of the payload that this holdpoint reads, and its events.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::model::Json;

pub const VERSION: u64 = 1;
const EVENTS: [&str; 8] =
    ["call", "dialog", "call_end", "session_start", "turn_start", "turn_end", "wake", "session_end"];

/// The event's name, if both it and the payload's version are known.
pub fn event(json: &Json) -> Result<&str> {
    ensure!(json.is_object(), "it is not a JSON object");
    match &json["version"] {
        Value::Null => bail!("`version` is missing; give {VERSION}"),
        version => ensure!(
            *version == VERSION,
            "`version` is {version}, and this holdpoint reads only {VERSION}; send that, or upgrade holdpoint"
        ),
    }
    let known = json["event"].as_str().filter(|event| EVENTS.contains(event));
    known.with_context(|| format!("`event` is {}; choose from {}", json["event"], EVENTS.join(", ")))
}
