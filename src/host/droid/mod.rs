//! Factory Droid. `docs/host-behaviour.md` records the behaviour that this relies on.
//!
//! Its payloads and replies have Claude Code's shape, but it takes `ask` for no opinion, and runs the call.

mod questionnaire;
mod tools;

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::common::{self, POST_TOOL_USE, PRE_TOOL_USE, USER_PROMPT_SUBMIT};
use super::event::{HookEvent, Lifecycle, PromptMode};
use super::interface::{Host, Marks, Payload};
use super::launcher::Launcher;
use super::reasons;
use super::remarks::ContextField;
use super::reply::Reply;
use crate::model::{HookFormat, Json, Origin, Setup};
use crate::platform::variable;

pub struct Droid;

impl Host for Droid {
    fn name(&self) -> &'static str {
        "droid"
    }

    /// It reads none of Claude Code's settings, but it can load a plugin that was made for Claude Code.
    fn recognises(&self, payload: &Json) -> bool {
        payload["transcript_path"].as_str().is_some_and(|path| path.contains("/.factory/sessions/"))
            || variable("DROID_PROJECT_DIR").is_some()
    }

    fn decode(&self, payload: &Payload) -> Result<HookEvent> {
        let json = &payload.json;
        let origin = common::origin(self.name(), json)?;
        // Each command starts in the project, whatever the last one did.
        let origin = Origin { workspace: origin.cwd.clone(), ..origin };
        let lifecycle = match event(payload) {
            PRE_TOOL_USE => return Ok(HookEvent::Call(tools::call(json, origin)?, PromptMode::AfterHook)),
            POST_TOOL_USE => return tools::call(json, origin).map(common::ran),
            "Notification" => return common::notification(json, origin),
            "SessionStart" => Lifecycle::SessionStart,
            USER_PROMPT_SUBMIT => common::turn_start(json)?,
            "Stop" => Lifecycle::TurnEnd(common::turn_end(json)),
            "SessionEnd" => Lifecycle::SessionEnd,
            _ => return Ok(HookEvent::Other),
        };
        Ok(HookEvent::Lifecycle(origin, lifecycle))
    }

    fn encode(&self, payload: &Payload, reply: &Reply) -> Option<Value> {
        match (event(payload), reply) {
            (PRE_TOOL_USE, _) => before_call(&payload.json, reply),
            (POST_TOOL_USE, Reply::Tell(message)) => {
                Some(common::output(POST_TOOL_USE, json!({"additionalContext": message})))
            }
            ("Stop", Reply::Continue(message)) => Some(common::block(message)),
            _ => None,
        }
    }

    fn context_field(&self, payload: &Payload) -> ContextField {
        common::context_field(event(payload), &[POST_TOOL_USE, USER_PROMPT_SUBMIT])
    }

    fn still_running(&self, payload: &Payload) -> bool {
        payload.json["tool_name"] == tools::SHELL && payload.json.field("tool_input")["fireAndForget"] == true
    }

    fn timeout(&self) -> Duration {
        Duration::from_mins(1)
    }

    fn can_ask(&self, _: &Payload) -> bool {
        false
    }

    /// A program that shows Droid to a person drives `droid exec` over JSON-RPC.
    fn is_headless(&self, _: &Payload) -> bool {
        Launcher::named("droid").is_some_and(|droid| {
            droid.arguments.iter().any(|word| word == "exec")
                && !droid.arguments.iter().any(|word| word.ends_with("stream-jsonrpc"))
        })
    }

    fn can_end_turn(&self) -> bool {
        true
    }

    fn tells_afterwards(&self) -> bool {
        true
    }

    /// No variable names the session. But Droid points its children, and only them, at a file of certificates.
    fn marks(&self, _: &Payload, _: &Origin) -> Option<Marks> {
        const CERTIFICATES: &str = "NODE_EXTRA_CA_CERTS";
        let own = env::var(CERTIFICATES).ok().filter(|file| file.ends_with("/factory-cli-child-certs.pem"));
        let variable = own.map(|file| format!("{CERTIFICATES}={file}"));
        Some(Marks { pid: Some(Launcher::named("droid")?.pid), variable })
    }

    fn setup(&self, home: &Path) -> Option<Setup> {
        let own_home = variable("FACTORY_HOME_OVERRIDE");
        Some(Setup {
            host: self.name(),
            title: "Droid",
            program: "droid",
            template: include_str!("../../../hooks/droid.json"),
            format: HookFormat::JsonWithComments,
            folder: own_home.map_or_else(|| home.to_owned(), PathBuf::from).join(".factory"),
            user_file: "settings.json",
            project_files: &[".factory/settings.json"],
            event_files: &["hooks/hooks.json", "hooks.json"],
            runs_duplicates: true,
            managed_files: &[
                "/etc/factory/settings.json",
                "/Library/Application Support/Factory/settings.json",
            ],
            off_switch: Some(("/hooks/hooksDisabled", true)),
            managed_only_switch: Some("/allowManagedHooksOnly"),
            advice: "Droid cannot prompt for a held call, so keep `holdpoint watch` or another inbox open.",
            ..Setup::default()
        })
    }

    fn sample(&self, command: &str, cwd: &Path) -> Value {
        common::sample(PRE_TOOL_USE, tools::SHELL, command, cwd)
    }
}

fn event(payload: &Payload) -> &str {
    payload.event.as_deref().unwrap_or(PRE_TOOL_USE)
}

fn before_call(json: &Json, reply: &Reply) -> Option<Value> {
    let deny = |reason: &str| common::permission("deny", reason);
    Some(match reply {
        Reply::Allow { reason, command, .. } => common::allow(json, reason, command.as_deref(), None),
        Reply::Answer(answers) => deny(&reasons::answered(answers)),
        Reply::Deny(reason) => deny(reason),
        Reply::Stop(reason) => common::ending_turn(deny(reason), reason),
        Reply::Ask(why) if json["tool_name"] != tools::QUESTION => deny(&reasons::cannot_ask(why)),
        _ => return None,
    })
}
