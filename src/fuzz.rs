//! Entry points for the targets in `tests/fuzz`. Only `cargo fuzz` builds this.

use serde_json::{Value, json};

use crate::hook::input;
use crate::host::{Occasion, Payload, Reply};
use crate::model::{Json, Secrets};
use crate::{effects, shell};

/// Nothing is there, so the fuzzer's time goes on reading and not on the file system.
const HOME: &str = "/nonexistent/dev";
const PROJECT: &str = "/nonexistent/dev/shop";

pub fn payload(bytes: &[u8]) {
    let payload = Payload::new(input::parse(bytes.to_vec()).unwrap_or_default(), None, None);
    let _ = payload.decode();
    let _ = payload.encode(&Reply::Ask("a failure".into()));
}

pub fn shell(command: &str) {
    if shell::check_limits(command).is_ok() {
        effects_of(json!({"tool_name": "Bash", "tool_input": {"command": command}}));
    }
    Secrets::default().mask(command);
}

pub fn patch(patch: &str) {
    let json =
        json!({"turn_id": "t", "model": "m", "tool_name": "apply_patch", "tool_input": {"command": patch}});
    assert_eq!(Payload::new(Json::from(&json), None, None).host.name(), "codex", "no patch would be read");
    effects_of(json);
}

pub fn sql(sql: &str) {
    effects_of(json!({"tool_name": "mcp__postgres__run_query", "tool_input": {"sql": sql}}));
}

fn effects_of(mut json: Value) {
    json["hook_event_name"] = "PreToolUse".into();
    json["cwd"] = PROJECT.into();
    let context = effects::Context {
        home: Some(HOME.into()),
        project: Some(PROJECT.into()),
        temp: None,
        state: format!("{HOME}/state").into(),
        config: format!("{HOME}/config.toml").into(),
        binary: None,
        host_folders: Vec::new(),
        secrets: |_| Secrets::default(),
        authorship: std::rc::Rc::new(crate::model::NoAuthorship),
        tools: Default::default(),
    };
    if let Ok(Occasion::Call(call, _)) = Payload::new(Json::from(&json), None, None).decode() {
        effects::of(&call, &context);
    }
}
