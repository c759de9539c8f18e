//! Codex CLI. It runs the tool after any output that it does not accept, and `ask` is such an output.
//! `docs/host-behaviour.md` records the behaviour that this relies on.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::common::{self, PERMISSION_REQUEST, POST_TOOL_USE, PRE_TOOL_USE, USER_PROMPT_SUBMIT};
use super::event::{HookEvent, Lifecycle, PromptMode};
use super::fields::Fields;
use super::interface::{Host, Installed, Marks, Payload};
use super::launcher::Launcher;
use super::reasons;
use super::remarks::ContextField;
use super::reply::Reply;
use crate::model::{Action, Call, Ending, HostVersion, Json, Origin, Setup, Wake, patch, text};
use crate::platform::variable;

const QUESTION: &str = "request_user_input";
const ASYNC_QUESTION: &str = "request_user_input_async";

const INTERNAL: &str = "update_plan create_goal get_goal update_goal tool_search get_context_remaining \
    new_context list_mcp_resources list_mcp_resource_templates read_mcp_resource \
    list_available_plugins_to_install spawn_agent send_input send_message followup_task resume_agent \
    wait_agent interrupt_agent close_agent list_agents";

const HOW_TO_TRUST: &str = "start `codex` and trust the hooks when it asks, or under /hooks";

pub struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn recognises(&self, payload: &Json) -> bool {
        payload["turn_id"].is_string() && payload["model"].is_string() && payload["prompt_id"].is_null()
    }

    fn decode(&self, payload: &Payload) -> Result<HookEvent> {
        let json = &payload.json;
        let origin = Origin {
            turn: json.optional("turn_id")?,
            workspace: json.optional_path("workspace_cwd")?,
            ..common::origin(self.name(), json)?
        };
        let lifecycle = match payload.event.as_deref().unwrap_or(PRE_TOOL_USE) {
            PRE_TOOL_USE => return Ok(HookEvent::Call(call(json, origin)?, PromptMode::AfterHook)),
            PERMISSION_REQUEST => {
                return Ok(HookEvent::Prompt {
                    call: call(json, origin)?,
                    prompt_mode: PromptMode::AfterHook,
                    planning: false,
                });
            }
            POST_TOOL_USE => return call(json, origin).map(common::ran),
            "SessionStart" => Lifecycle::SessionStart,
            // A subagent's prompt is the agent's words.
            USER_PROMPT_SUBMIT if origin.agent.is_none() => common::turn_start(json)?,
            "Stop" => Lifecycle::TurnEnd(common::turn_end(json)),
            "Interrupt" => Lifecycle::Interrupted(Ending::Unknown),
            "SessionEnd" => Lifecycle::SessionEnd,
            _ => return Ok(HookEvent::Other),
        };
        Ok(HookEvent::Lifecycle(origin, lifecycle))
    }

    fn encode(&self, payload: &Payload, reply: &Reply) -> Option<Value> {
        match (payload.event.as_deref().unwrap_or(PRE_TOOL_USE), reply) {
            (PRE_TOOL_USE, _) => before_call(&payload.json, reply),
            (PERMISSION_REQUEST, _) => at_prompt(reply),
            ("Stop", Reply::Continue(message)) => Some(common::block(message)),
            (POST_TOOL_USE, Reply::Tell(message)) => {
                Some(common::output(POST_TOOL_USE, json!({"additionalContext": message})))
            }
            _ => None,
        }
    }

    fn context_field(&self, payload: &Payload) -> ContextField {
        common::context_field(
            payload.event.as_deref().unwrap_or(PRE_TOOL_USE),
            &[PRE_TOOL_USE, POST_TOOL_USE, USER_PROMPT_SUBMIT],
        )
    }

    fn timeout(&self) -> Duration {
        Duration::from_mins(10)
    }

    fn can_ask(&self, _: &Payload) -> bool {
        false
    }

    fn is_headless(&self, _: &Payload) -> bool {
        Launcher::named("codex")
            .is_some_and(|codex| codex.arguments.iter().any(|word| word == "exec" || word == "e"))
    }

    fn wake(&self, payload: &Payload, origin: &Origin, _: bool) -> Wake {
        let program =
            Launcher::named("codex").filter(|_| !self.is_headless(payload)).and_then(|codex| codex.program());
        let kept = |name: &str| Some((name.to_owned(), variable(name)?.into()));
        program.map_or(Wake::Never, |program| Wake::Command {
            program,
            arguments: vec!["queue".into(), format!("--thread={}", origin.session), "--message".into()],
            environment: ["HOME", "CODEX_HOME", "CODEX_SQLITE_HOME"].into_iter().filter_map(kept).collect(),
        })
    }

    fn marks(&self, _: &Payload, origin: &Origin) -> Option<Marks> {
        let pid = Some(Launcher::named("codex")?.pid);
        Some(Marks { pid, variable: Some(format!("CODEX_SESSION_ID={}", origin.session)) })
    }

    fn setup(&self, home: &Path) -> Option<Setup> {
        let folder = variable("CODEX_HOME");
        Some(Setup {
            host: self.name(),
            title: "Codex CLI",
            program: "codex",
            template: include_str!("../../hooks/codex.json"),
            folder: folder.map_or_else(|| home.join(".codex"), PathBuf::from),
            user_file: "hooks.json",
            project_files: &[".codex/hooks.json"],
            managed_files: &["/etc/codex/requirements.toml"],
            off_switch: Some(("/features/hooks", false)),
            managed_only_switch: Some("/allow_managed_hooks_only"),
            oldest: Some((
                HostVersion::new(0, 166, 0),
                "does not tell hooks which folder a command runs in, so a harmful one can pass",
            )),
            advice: "Codex skips a new or changed hook until you trust it: start `codex`, and it will ask.",
            ..Setup::default()
        })
    }

    fn check_trust(&self, installed: &Installed) -> Result<()> {
        let path = installed.setup.folder.join("config.toml");
        let config = read_config(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let is_on = config["features"]["hooks"] != false;
        ensure!(is_on, "hooks are turned off by `features.hooks` in {}; remove that line", path.display());
        let untrusted = untrusted_events(installed, &config["hooks"]["state"]).join(", ");
        ensure!(
            untrusted.is_empty(),
            "the hook is not trusted, so Codex skips it for {untrusted}; {HOW_TO_TRUST}"
        );
        Ok(())
    }

    fn sample(&self, command: &str, cwd: &Path) -> Value {
        json!({
            "hook_event_name": PRE_TOOL_USE,
            "turn_id": "sample",
            "model": "sample",
            "cwd": cwd.to_string_lossy(),
            "tool_name": "Bash",
            "tool_input": {"command": command},
        })
    }
}

fn call(json: &Json, origin: Origin) -> Result<Call> {
    let (tool, input) = (json.text("tool_name")?, json.field("tool_input"));
    let action = match tool.as_str() {
        "Bash" if input["command"].as_str().is_some_and(is_lone_patch) => Action::Other,
        "Bash" => common::shell(input)?,
        "apply_patch" => Action::Change(patch::changes(&input.text("command")?)?),
        "view_image" => Action::Read(vec![input.path("path")?]),
        "imagegen" => common::upload(input, input.paths("referenced_image_paths")?, "OpenAI", None),
        _ if INTERNAL.split(' ').any(|name| name == tool) => Action::Internal,
        QUESTION => common::ask(input, |json| common::question(json, "question"))?,
        ASYNC_QUESTION => common::ask(input, |json| common::question(json, "title"))?,
        _ => common::unlisted_tool(&tool, input)?,
    };
    Ok(Call { origin, id: json.optional("tool_use_id")?, tool, input: input.clone(), action })
}

/// Whether the line is `[cd DIR &&] apply_patch <<'EOF'` and no more. Codex runs no shell for that,
/// but calls the hook again with the patch, and the person should not be asked twice.
fn is_lone_patch(command: &str) -> bool {
    let mut lines = command.trim().lines();
    let (first, last) = (lines.next().unwrap_or_default(), lines.next_back().unwrap_or_default());
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    let start = match first.strip_prefix("cd ").and_then(|rest| rest.split_once(" && ")) {
        Some((folder, start)) if is_plain(folder) => start,
        _ => first,
    };
    is_plain(last) && start == format!("apply_patch <<'{last}'") && lines.all(|line| line != last)
}

fn before_call(json: &Json, reply: &Reply) -> Option<Value> {
    let deny = |reason: &str| common::permission("deny", reason);
    Some(match reply {
        // `allow` is accepted only with a rewrite. A plain approval is silence, and answers the prompt later.
        Reply::Allow { command: None, message: None, .. } => return None,
        Reply::Allow { command, message, .. } => {
            let fields = json!({
                "permissionDecision": command.as_ref().map(|_| "allow"),
                "updatedInput": command.as_ref().map(|command| common::input_with(json, command)),
                "additionalContext": message,
            });
            common::output(PRE_TOOL_USE, fields)
        }
        Reply::Answer(answers) => deny(&reasons::answered(answers)),
        Reply::Deny(reason) | Reply::Stop(reason) => deny(reason),
        Reply::Ask(_) if matches!(json["tool_name"].as_str(), Some(QUESTION | ASYNC_QUESTION)) => {
            return None;
        }
        Reply::Ask(why) => deny(&reasons::cannot_ask(why)),
        _ => return None,
    })
}

/// Silence leaves the call to Codex's own prompt.
fn at_prompt(reply: &Reply) -> Option<Value> {
    let decision = match reply {
        Reply::Allow { command: None, .. } => json!({"behavior": "allow"}),
        Reply::Allow { command: Some(edit), .. } => {
            json!({"behavior": "deny", "message": reasons::edited(edit)})
        }
        Reply::Deny(reason) | Reply::Stop(reason) => json!({"behavior": "deny", "message": reason}),
        _ => return None,
    };
    Some(common::output(PERMISSION_REQUEST, json!({"decision": decision})))
}

fn read_config(path: &Path) -> Result<Value> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Value::Null),
        text => Ok(toml::from_str(&text?)?),
    }
}

/// Codex keeps a hash of each hook that it trusts, under the hook's file, event and position.
fn untrusted_events<'a>(installed: &Installed<'a>, states: &Value) -> Vec<&'a str> {
    let real = installed.file.parent().and_then(|folder| folder.canonicalize().ok());
    let files = [installed.file.to_owned(), real.unwrap_or_default().join("hooks.json")];
    let mut untrusted = Vec::new();
    for (event, groups) in installed.settings["hooks"].as_object().into_iter().flatten() {
        let label = snake_case(event);
        for (outer, group) in groups.as_array().into_iter().flatten().enumerate() {
            let handlers = group.list("hooks").unwrap_or_default().iter().enumerate();
            for (inner, handler) in handlers.filter(|(_, handler)| (installed.is_ours)(handler)) {
                let hash = hash(&label, &group["matcher"], handler);
                let trusts = |file: &PathBuf| {
                    let state = &states[format!("{}:{label}:{outer}:{inner}", file.display())];
                    state["trusted_hash"] == hash.as_str() && state["enabled"] != false
                };
                untrusted.extend((!files.iter().any(trusts)).then_some(event.as_str()));
            }
        }
    }
    untrusted
}

/// Codex's hash of a hook: that of the hook as compact JSON, with its keys in order and its defaults filled in.
fn hash(event: &str, matcher: &Value, handler: &Value) -> String {
    let mut filled = json!({"async": false, "timeout": 600});
    for key in ["type", "command", "timeout", "async", "statusMessage"] {
        if let Some(value) = handler.get(key) {
            filled[key] = value.clone();
        }
    }
    let mut identity = json!({"event_name": event, "hooks": [filled]});
    if !matcher.is_null() {
        identity["matcher"] = matcher.clone();
    }
    identity.sort_all_objects();
    format!("sha256:{}", text::sha256(identity.to_string()))
}

fn snake_case(event: &str) -> String {
    let mut label = String::new();
    for letter in event.chars() {
        label.extend((letter.is_ascii_uppercase() && !label.is_empty()).then_some('_'));
        label.push(letter.to_ascii_lowercase());
    }
    label
}
