//! How each host other than Claude Code would call the hook.
//! The payloads of Codex, Gemini, Copilot CLI, Droid and Qwen were captured. The others follow their documentation.

use crate::common::*;
use serde_json::{Value, json};

pub const HELD: &str = "rm -r notes";

/// A captured payload, moved into the world's project.
pub fn captured(world: &World, name: &str) -> Value {
    let payload = fixture(&format!("{name}.json")).to_string();
    serde_json::from_str(&payload.replace("/home/dev/shop", world.project.to_str().unwrap())).unwrap()
}

pub fn running(payload: &Value, command: &str) -> Value {
    with(payload, json!({"tool_input": with(&payload["tool_input"], json!({"command": command}))}))
}

pub fn using(payload: &Value, tool: &str, input: Value) -> Value {
    with(payload, json!({"tool_name": tool, "tool_input": input}))
}

/// How one host would call the hook on a shell command.
pub struct Caller {
    pub host: &'static str,
    pub variables: Vec<(&'static str, &'static str)>,
    pub payload: Value,
    /// Where its reply says what is to happen, its word for a deny, and its word in the fallback.
    pub verdict: (&'static str, &'static str, &'static str),
}

pub fn callers(world: &World) -> Vec<Caller> {
    const NESTED: &str = "/hookSpecificOutput/permissionDecision";
    let plain = |tool: &str, more: Value| {
        let call = json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": world.project});
        with(&using(&call, tool, json!({})), more)
    };
    let cursor = json!({
        "hook_event_name": "preToolUse",
        "cursor_version": "2.4.0",
        "conversation_id": "c",
        "generation_id": "g",
        "cwd": "",
        "workspace_roots": [world.project],
    });
    let stamp = json!({"timestamp": "2026-12-25T10:00:00Z", "tool_use_id": "t"});
    let caller = |host, variable: Option<&'static str>, payload: Value, verdict| Caller {
        host,
        variables: variable.map(|name| (name, "1")).into_iter().collect(),
        payload: running(&payload, HELD),
        verdict,
    };
    vec![
        caller("codex", None, captured(world, "codex/Bash"), (NESTED, "deny", "deny")),
        caller("gemini", None, captured(world, "gemini/run_shell_command"), ("/decision", "deny", "ask")),
        caller("cursor", None, plain("Shell", cursor), ("/permission", "deny", "deny")),
        caller("copilot", Some("COPILOT_CLI"), captured(world, "copilot/Bash"), (NESTED, "deny", "ask")),
        caller("droid", None, captured(world, "droid/Execute"), (NESTED, "deny", "deny")),
        caller("vscode", None, plain("run_in_terminal", stamp), (NESTED, "deny", "ask")),
        caller("qwen", None, captured(world, "qwen/run_shell_command"), (NESTED, "deny", "ask")),
        caller("devin", Some("DEVIN_PROJECT_DIR"), plain("exec", json!({})), ("/decision", "block", "block")),
        caller(
            "continue",
            Some("CONTINUE_PROJECT_DIR"),
            plain("Bash", json!({})),
            ("/decision", "block", "block"),
        ),
    ]
}

pub fn caller(world: &World, host: &str) -> Caller {
    callers(world).into_iter().find(|caller| caller.host == host).unwrap()
}

impl Caller {
    /// Through an entry that was written for Claude Code.
    pub fn start(&self, world: &World, payload: &Value) -> Hook {
        world.hook_with(
            &["--host", "claude", "--event", "PreToolUse", "--deadline", "86340"],
            &self.variables,
            payload,
        )
    }

    #[track_caller]
    pub fn assert(&self, reply: &Reply, verdict: &str, reason_has: &str) {
        assert_eq!(reply.0.pointer(self.verdict.0), Some(&json!(verdict)), "{}: {reply:?}", self.host);
        assert_has(&reply.0.to_string(), reason_has);
    }
}
