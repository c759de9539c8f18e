//! Each compatible host, and how to recognise its payloads.
//!
//! A host is never recognised by one field that a person might also add to a Claude Code payload by hand.
//! Claude Code is asked first, so one that was started from such a host may inherit these variables.

use std::env;
use std::time::Duration;

use super::host::{CompatibleHost, ReplyFormat};
use crate::host::common::has_timestamp_but_no_prompt_id;

/// The shortest hook timeout that any of them documents. It is also assumed for those that document none.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(30);

pub const CURSOR: CompatibleHost = CompatibleHost {
    name: "cursor",
    recognises: |json| json["cursor_version"].is_string() || (json.is_null() && is_set("CURSOR_VERSION")),
    program: Some("cursor-agent"),
    timeout: SHORTEST_TIMEOUT,
    reply_format: ReplyFormat::Permission,
};

/// Its tool names start in lower case. In Claude Code, only MCP tools' names do.
pub const VS_CODE: CompatibleHost = CompatibleHost {
    name: "vscode",
    recognises: |json| {
        let is_own = |tool: &str| tool.starts_with(char::is_lowercase) && !tool.starts_with("mcp__");
        has_timestamp_but_no_prompt_id(json) && json["tool_name"].as_str().is_some_and(is_own)
    },
    program: None,
    timeout: SHORTEST_TIMEOUT,
    reply_format: ReplyFormat::Claude,
};

pub const QWEN: CompatibleHost = CompatibleHost {
    name: "qwen",
    recognises: |json| json["tool_call_id"].is_string() && json["timestamp"].is_string(),
    program: Some("qwen"),
    timeout: Duration::from_mins(1),
    reply_format: ReplyFormat::Claude,
};

pub const DEVIN: CompatibleHost = CompatibleHost {
    name: "devin",
    recognises: |json| json["tool_name"] == "exec" || is_set("DEVIN_PROJECT_DIR"),
    program: Some("devin"),
    timeout: SHORTEST_TIMEOUT,
    reply_format: ReplyFormat::Block,
};

pub const CONTINUE: CompatibleHost = CompatibleHost {
    name: "continue",
    recognises: |_| is_set("CONTINUE_PROJECT_DIR"),
    program: Some("cn"),
    timeout: Duration::from_mins(10),
    reply_format: ReplyFormat::Block,
};

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some()
}
