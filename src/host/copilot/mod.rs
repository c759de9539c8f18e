//! GitHub Copilot CLI. `docs/host-behaviour.md` records the behaviour that this relies on.
//!
//! Our entries spell its events as Claude Code does. It then sends Claude Code's payloads, with fields of its own
//! for each tool, and takes most of Claude Code's replies. It also runs a project's entries for Claude Code.

mod tools;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde_json::{Value, json};

use super::common::{self, POST_TOOL_USE, POST_TOOL_USE_FAILURE, PRE_TOOL_USE, USER_PROMPT_SUBMIT};
use super::event::{HookEvent, Lifecycle, Prompt, PromptMode};
use super::fields::Fields;
use super::interface::{Host, Installed, Marks, Payload};
use super::launcher::Launcher;
use super::remarks::ContextField;
use super::reply::Reply;
use super::{compatible, reasons};
use crate::model::{HookFormat, HostVersion, Json, Origin, Setup};
use crate::platform::variable;
use crate::state::files;

pub struct Copilot;

impl Host for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn recognises(&self, payload: &Json) -> bool {
        let input = payload.field("tool_input");
        let has_own_fields = || ["file_text", "old_str"].iter().any(|key| !input.field(key).is_null());
        (payload.is_null() || common::has_timestamp_but_no_prompt_id(payload))
            && (has_own_fields() || variable("COPILOT_CLI").is_some())
    }

    fn runs_both_entries(&self) -> bool {
        true
    }

    fn decode(&self, payload: &Payload) -> Result<HookEvent> {
        let json = &payload.json;
        let origin = origin(self.name(), json)?;
        let lifecycle = match event(payload) {
            PRE_TOOL_USE => return Ok(HookEvent::Call(tools::call(json, origin)?, PromptMode::AfterHook)),
            POST_TOOL_USE | POST_TOOL_USE_FAILURE => return tools::call(json, origin).map(common::ran),
            "Notification" => return common::notification(json, origin),
            "SessionStart" => Lifecycle::SessionStart,
            // A subagent's prompt is the agent's words, and its end is not the end of the turn.
            USER_PROMPT_SUBMIT | "Stop" if origin.agent.is_some() => return Ok(HookEvent::Other),
            USER_PROMPT_SUBMIT => Lifecycle::TurnStart(match json.optional("prompt")?.unwrap_or_default() {
                prompt if prompt.contains("<system_notification>") => Prompt::Notification(prompt),
                prompt => Prompt::Typed(prompt),
            }),
            "Stop" => Lifecycle::TurnEnd(common::turn_end(json)),
            "SessionEnd" => Lifecycle::SessionEnd,
            _ => return Ok(HookEvent::Other),
        };
        Ok(HookEvent::Lifecycle(origin, lifecycle))
    }

    fn encode(&self, payload: &Payload, reply: &Reply) -> Option<Value> {
        match (event(payload), reply) {
            (PRE_TOOL_USE, _) => before_call(&payload.json, reply),
            (POST_TOOL_USE | POST_TOOL_USE_FAILURE, Reply::Tell(message)) => {
                Some(json!({"additionalContext": message}))
            }
            ("Stop", Reply::Continue(message)) => Some(common::block(message)),
            _ => None,
        }
    }

    /// Only before a call does it look inside `hookSpecificOutput`.
    fn context_field(&self, payload: &Payload) -> ContextField {
        match event(payload) {
            POST_TOOL_USE | POST_TOOL_USE_FAILURE | USER_PROMPT_SUBMIT => {
                ContextField::Top("additionalContext")
            }
            event => common::context_field(event, &[PRE_TOOL_USE]),
        }
    }

    /// A command outlives its call if the model asks for that, or if it is slow.
    fn still_running(&self, payload: &Payload) -> bool {
        let result = &payload.json["tool_result"]["text_result_for_llm"];
        let has_ended = |result: &str| result.rsplit('<').next().is_some_and(|end| end.contains("exit code"));
        payload.json["tool_name"] == tools::SHELL && result.as_str().is_some_and(|result| !has_ended(result))
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(30)
    }

    /// Headless, `ask` refuses the call at once, so a held call must wait in the hook.
    fn can_ask(&self, payload: &Payload) -> bool {
        !self.is_headless(payload)
    }

    fn is_headless(&self, _: &Payload) -> bool {
        Launcher::named("copilot").is_some_and(|copilot| common::runs_unattended(&copilot))
    }

    fn marks(&self, _: &Payload, _: &Origin) -> Option<Marks> {
        Some(Marks { pid: Some(Launcher::named("copilot")?.pid), variable: Some("COPILOT_CLI=1".into()) })
    }

    fn setup(&self, home: &Path) -> Option<Setup> {
        Some(Setup {
            host: self.name(),
            title: "Copilot CLI",
            program: "copilot",
            template: include_str!("../../../hooks/copilot.json"),
            format: HookFormat::JsonWithComments,
            folder: tools::settings_folder(home),
            user_file: "hooks/holdpoint.json",
            // The entry holds a path on this machine, so it goes in the file that is not committed.
            project_files: &[
                ".github/hooks/holdpoint.json",
                ".github/copilot/settings.json",
                ".github/copilot/settings.local.json",
            ],
            runs_duplicates: true,
            off_switch: Some(("/disableAllHooks", true)),
            oldest: Some((HostVersion::new(1, 0, 62), "gives its tools other names in a hook's payload")),
            advice: "Copilot runs the hook only in sessions started after installing.",
            ..Setup::default()
        })
    }

    /// Its switch for all hooks is in the user's settings, which are not where our entries are.
    fn check_trust(&self, installed: &Installed) -> Result<()> {
        for path in ["settings.json", "config.json"].map(|name| installed.setup.folder.join(name)) {
            let text = files::read_text(&path)?.unwrap_or_default();
            let settings = parse_to_serde_value::<Value>(&text, &ParseOptions::default()).unwrap_or_default();
            ensure!(
                settings["disableAllHooks"] != true,
                "hooks are turned off by `disableAllHooks` in {}; remove that line",
                path.display()
            );
        }
        Ok(())
    }

    fn sample(&self, command: &str, cwd: &Path) -> Value {
        common::sample(PRE_TOOL_USE, tools::SHELL, command, cwd)
    }
}

fn event(payload: &Payload) -> &str {
    payload.event.as_deref().unwrap_or(PRE_TOOL_USE)
}

fn origin(host: &'static str, json: &Json) -> Result<Origin> {
    let origin = common::origin(host, json)?;
    // A subagent gives its own id as the session's, and a notification spells the field in another way.
    let session = json.optional("parent_agent_id")?.or(json.optional("sessionId")?);
    let workspace = variable("COPILOT_PROJECT_DIR").map(PathBuf::from).or(origin.cwd.clone());
    Ok(Origin { session: session.unwrap_or(origin.session), workspace, ..origin })
}

fn before_call(json: &Json, reply: &Reply) -> Option<Value> {
    let deny = |reason: &str| common::permission("deny", reason);
    Some(match reply {
        // VS Code reads Copilot's folder of hooks too, and has not been seen to run an edited command.
        Reply::Allow { command: Some(edit), .. } if json["tool_name"] != tools::SHELL => {
            deny(&reasons::edited(edit))
        }
        Reply::Allow { reason, command, message, .. } => {
            common::allow(json, reason, command.as_deref(), message.as_deref())
        }
        Reply::Answer(answers) => deny(&reasons::answered(answers)),
        Reply::Deny(reason) | Reply::Stop(reason) => deny(reason),
        Reply::Ask(why) if !compatible::is_question(json) => common::permission("ask", why),
        _ => return None,
    })
}
