//! Claude Code. `docs/host-behaviour.md` records the behaviour that this relies on.

mod answers;
mod elicitation;
mod modes;
mod tools;

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use self::elicitation::ELICITATION;
use super::common::{
    self, PERMISSION_REQUEST, POST_TOOL_USE, POST_TOOL_USE_FAILURE, PRE_TOOL_USE, USER_PROMPT_SUBMIT,
};
use super::event::{Background, HookEvent, Lifecycle, Prompt, PromptMode, TurnEnd};
use super::fields::Fields;
use super::interface::{Host, Marks, Payload};
use super::remarks::ContextField;
use super::reply::Reply;
use super::shell::{Needs, Output, Script, Shell};
use crate::model::{Call, Ending, HostVersion, Json, NextMode, Origin, Setup, Wake};
use crate::platform::variable;

const PRE_SKILL_SHELL: &str = "PreSkillShellCommand";
/// "1" at a terminal, and "0" with `-p`.
const ATTENDED: &str = "CLAUDE_CODE_SESSION_ATTENDED";
const SESSION: &str = "CLAUDE_CODE_SESSION_ID";

const NEWER_EVENTS: &[(&str, HostVersion)] =
    &[("PreSkillShellCommand", HostVersion::new(2, 1, 332)), ("Interrupt", HostVersion::new(2, 1, 335))];

pub struct Claude;

impl Host for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    /// Other hosts copy its fields, and it may gain theirs, so this goes by what only Claude Code can have.
    fn recognises(&self, payload: &Json) -> bool {
        env::var(SESSION).is_ok_and(|session| payload["session_id"] == session)
            || payload["transcript_path"].as_str().is_some_and(|path| path.contains("/.claude/projects/"))
    }

    fn decode(&self, payload: &Payload) -> Result<HookEvent> {
        let json = &payload.json;
        let origin = Origin {
            turn: json.optional("prompt_id")?,
            workspace: variable("CLAUDE_PROJECT_DIR").map(PathBuf::from),
            ..common::origin(self.name(), json)?
        };
        let event = payload.event.as_deref().unwrap_or(PRE_TOOL_USE);
        let lifecycle = match event {
            PRE_TOOL_USE | PRE_SKILL_SHELL => {
                return Ok(HookEvent::Call(call(json, origin)?, prompt_mode(json, event)));
            }
            PERMISSION_REQUEST => {
                let planning = json["permission_mode"] == "plan";
                return Ok(HookEvent::Prompt {
                    call: call(json, origin)?,
                    prompt_mode: prompt_mode(json, event),
                    planning,
                });
            }
            POST_TOOL_USE | POST_TOOL_USE_FAILURE => {
                let call = call(json, origin.clone())?;
                let ending = Ending::Ran {
                    command: call.command().map(str::to_owned),
                    answers: answers::given_in(&call),
                };
                Lifecycle::CallsEnded(vec![(call, ending)])
            }
            // Whatever ran has had its own event, so what is still open was refused.
            "PostToolBatch" => {
                let calls = json.field("tool_calls").items().context("`tool_calls` is not a list")?;
                let calls = calls.iter().filter_map(|json| call(json, origin.clone()).ok());
                Lifecycle::CallsEnded(calls.map(|call| (call, Ending::Refused)).collect())
            }
            "Interrupt" if json["reason"] == "permission_denied" => Lifecycle::Interrupted(Ending::Refused),
            "Interrupt" => Lifecycle::Interrupted(Ending::Unknown),
            "SessionStart" => Lifecycle::SessionStart,
            USER_PROMPT_SUBMIT => Lifecycle::TurnStart(match json.optional("prompt")?.unwrap_or_default() {
                prompt if prompt.contains("<task-notification>") => Prompt::Notification(prompt),
                prompt => Prompt::Typed(prompt),
            }),
            "Stop" => Lifecycle::TurnEnd(turn_end(json, None)),
            "StopFailure" => {
                Lifecycle::TurnEnd(turn_end(json, Some(json["error"].as_str().unwrap_or("unknown"))))
            }
            "CwdChanged" => Lifecycle::FolderChanged,
            "FileChanged" => Lifecycle::FileChanged,
            ELICITATION => return elicitation::decode(json, origin, prompt_mode(json, event)),
            "SessionEnd" => Lifecycle::SessionEnd,
            _ => return Ok(HookEvent::Other),
        };
        Ok(HookEvent::Lifecycle(origin, lifecycle))
    }

    fn encode(&self, payload: &Payload, reply: &Reply) -> Option<Value> {
        let event = payload.event.as_deref().unwrap_or(PRE_TOOL_USE);
        let input = updated_input(&payload.json, reply);
        let fields = match (event, reply) {
            (ELICITATION, _) => elicitation::encode(&payload.json, reply)?,
            (PRE_TOOL_USE | PRE_SKILL_SHELL, Reply::Stop(reason)) => {
                return Some(common::ending_turn(common::output(event, verdict("deny", reason)), reason));
            }
            (PERMISSION_REQUEST, Reply::Stop(reason)) => {
                json!({"decision": {"behavior": "deny", "message": reason, "interrupt": true}})
            }
            ("Stop", Reply::Continue(message)) => json!({"additionalContext": message}),
            (USER_PROMPT_SUBMIT, Reply::Cancel(reason)) => return Some(common::block(reason)),
            (PRE_TOOL_USE, _) => permission(reply, input)?,
            // A skill's command cannot be rewritten, and must not run unedited.
            (PRE_SKILL_SHELL, Reply::Allow { command: Some(_), message, .. }) => {
                let reason =
                    format!("A skill's command cannot be edited, so it did not run. {}", message.as_ref()?);
                permission(&Reply::Deny(reason), None)?
            }
            (PRE_SKILL_SHELL, Reply::Allow { reason, .. }) => verdict("allow", reason),
            (PRE_SKILL_SHELL, _) => permission(reply, None)?,
            (PERMISSION_REQUEST, Reply::Allow { .. } | Reply::Answer(_)) => {
                let mode = if let Reply::Allow { mode, .. } = reply { mode.as_ref() } else { None };
                let set_mode =
                    mode.map(|mode| json!([{"type": "setMode", "mode": mode, "destination": "session"}]));
                let decision =
                    json!({"behavior": "allow", "updatedInput": input, "updatedPermissions": set_mode});
                json!({"decision": common::without_nulls(decision)})
            }
            (PERMISSION_REQUEST, Reply::Deny(reason)) => {
                json!({"decision": {"behavior": "deny", "message": reason}})
            }
            (
                POST_TOOL_USE | POST_TOOL_USE_FAILURE | "PostToolBatch" | "SessionStart",
                Reply::Tell(message),
            ) => {
                json!({"additionalContext": message})
            }
            (POST_TOOL_USE, Reply::Replace { result, message }) => {
                json!({"updatedToolOutput": result, "additionalContext": message})
            }
            _ => return None,
        };
        Some(common::output(event, fields))
    }

    fn context_field(&self, payload: &Payload) -> ContextField {
        let events =
            [PRE_TOOL_USE, POST_TOOL_USE, POST_TOOL_USE_FAILURE, "PostToolBatch", USER_PROMPT_SUBMIT];
        common::context_field(payload.event.as_deref().unwrap_or(PRE_TOOL_USE), &events)
    }

    fn still_running(&self, payload: &Payload) -> bool {
        let json = &payload.json;
        json["tool_name"] == "Monitor"
            || (matches!(json["tool_name"].as_str(), Some("Bash" | "PowerShell"))
                && (json.field("tool_input")["run_in_background"] == true
                    || json.field("tool_response")["backgroundTaskId"].is_string()))
    }

    fn timeout(&self) -> Duration {
        Duration::from_mins(10)
    }

    fn is_headless(&self, _: &Payload) -> bool {
        variable(ATTENDED).is_some_and(|attended| attended == "0")
    }

    /// With `-p` the hook runs, but what it says is lost.
    fn wake(&self, payload: &Payload, _: &Origin, has_entry: bool) -> Wake {
        if has_entry && !self.is_headless(payload) { Wake::WatchedFile } else { Wake::Never }
    }

    fn can_end_turn(&self) -> bool {
        true
    }

    fn modes_after_plan(&self, payload: &Payload, seen: &BTreeSet<String>) -> Vec<NextMode> {
        let folder = variable("HOME").map(|home| settings_folder(Path::new(&home)));
        match payload.event.as_deref() {
            Some(PERMISSION_REQUEST) => modes::after_plan(&payload.json, seen, folder.as_deref()),
            _ => Vec::new(),
        }
    }

    fn marks(&self, _: &Payload, origin: &Origin) -> Option<Marks> {
        // A payload that is piped in by hand names another session than the environment does.
        let session = env::var(SESSION).ok().filter(|session| *session == origin.session)?;
        let pid = env::var("CLAUDE_PID").ok().and_then(|pid| pid.parse().ok());
        Some(Marks { pid, variable: Some(format!("{SESSION}={session}")) })
    }

    fn setup(&self, home: &Path) -> Option<Setup> {
        Some(Setup {
            host: self.name(),
            title: "Claude Code",
            program: "claude",
            template: include_str!("../../../hooks/hooks.json"),
            folder: settings_folder(home),
            user_file: "settings.json",
            // The entry holds a path on this machine, so it goes in the file that is not committed.
            project_files: &[".claude/settings.json", ".claude/settings.local.json"],
            managed_files: &[
                "/etc/claude-code/managed-settings.json",
                "/etc/claude-code/managed-settings.d",
                "/Library/Application Support/ClaudeCode/managed-settings.json",
                "/Library/Application Support/ClaudeCode/managed-settings.d",
                "remote-settings.json",
            ],
            off_switch: Some(("/disableAllHooks", true)),
            managed_only_switch: Some("/allowManagedHooksOnly"),
            enabled_plugins: Some("/enabledPlugins"),
            oldest: Some((HostVersion::new(2, 1, 120), "may not know the events that holdpoint needs")),
            newer_events: NEWER_EVENTS,
            advice: "Sessions that are already open may need a restart.",
            ..Setup::default()
        })
    }

    fn sample(&self, command: &str, cwd: &Path) -> Value {
        common::sample(PRE_TOOL_USE, "Bash", command, cwd)
    }

    fn result<'a>(&self, payload: &'a Payload) -> Option<&'a Value> {
        // An answer is the person's own word, whatever it holds.
        let is_replaceable =
            payload.event.as_deref() == Some(POST_TOOL_USE) && payload.json["tool_name"] != "AskUserQuestion";
        is_replaceable.then(|| &payload.json["tool_response"])
    }

    fn shell(&self) -> Option<&'static dyn Shell> {
        Some(&Claude)
    }

    fn replay(&self, line: &Json) -> Vec<Value> {
        let blocks = line.field("message").field("content").items().unwrap_or_default().into_iter();
        let payload = |block: Json| {
            json!({
                "session_id": line["sessionId"],
                "cwd": line["cwd"],
                "tool_use_id": block["id"],
                "tool_name": block["name"],
                "tool_input": block["input"],
            })
        };
        blocks.filter(|block| block["type"] == "tool_use").map(payload).collect()
    }
}

impl Shell for Claude {
    fn startup_file(&self) -> Option<PathBuf> {
        path_in("CLAUDE_ENV_FILE")
    }

    /// The command could hold a lookalike of its own surroundings, so the first that fits counts.
    fn script(&self, script: &str) -> Option<Script> {
        script.match_indices(" && eval ").find_map(|(at, marker)| {
            let words = shlex::split(script.get(at + marker.len()..)?)?;
            let [command, between @ .., cwd_file] = words.as_slice() else { return None };
            let fits = between.join(" ").trim_start_matches("< /dev/null ") == "&& pwd -P >|";
            fits.then(|| Script { command: command.clone(), cwd_file: cwd_file.into() })
        })
    }

    fn needs(&self, folder: &Path) -> Needs {
        let own = ["shell-snapshots", "skills", "plugins"].map(|name| folder.join(name));
        Needs {
            // Its `rg` is its own executable under another name.
            read: own.into_iter().chain(path_in("CLAUDE_CODE_EXECPATH")).collect(),
            write: path_in("CLAUDE_CODE_TMPDIR").into_iter().chain([".claude/worktrees".into()]).collect(),
        }
    }

    fn output(&self, payload: &Json) -> Option<Output> {
        let (response, error) = (&payload["tool_response"], payload["error"].as_str());
        if let Some(error) = error {
            return error.starts_with("Exit code").then(|| Output { text: error.to_owned(), failed: true });
        }
        let (stdout, stderr) = (response["stdout"].as_str()?, response["stderr"].as_str()?);
        response["backgroundTaskId"]
            .is_null()
            .then(|| Output { text: format!("{stdout}\n{stderr}"), failed: false })
    }

    fn how_to_run_outside(&self) -> &'static str {
        "set `dangerouslyDisableSandbox` on the call"
    }
}

fn settings_folder(home: &Path) -> PathBuf {
    variable("CLAUDE_CONFIG_DIR").map_or_else(|| home.join(".claude"), PathBuf::from)
}

fn path_in(name: &str) -> Option<PathBuf> {
    variable(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

fn prompt_mode(json: &Json, event: &str) -> PromptMode {
    let main_thread = json["agent_id"].is_null() && event != PRE_SKILL_SHELL;
    match env::var(ATTENDED).as_deref() {
        Ok("0") => PromptMode::Headless { can_defer: main_thread },
        Ok("1") if json["permission_mode"] == "dontAsk" && event != PERMISSION_REQUEST => {
            PromptMode::Headless { can_defer: false }
        }
        Ok("1") if main_thread => PromptMode::Concurrent,
        Ok("1") => PromptMode::AfterHook,
        _ => PromptMode::Unknown,
    }
}

fn turn_end(json: &Json, error: Option<&str>) -> TurnEnd {
    let tasks = json.list("background_tasks").unwrap_or_default();
    let background =
        match tasks.iter().any(|task| matches!(task["type"].as_str(), Some("subagent" | "workflow"))) {
            true => Background::Agents,
            false if tasks.is_empty() => Background::None,
            false => Background::Commands,
        };
    TurnEnd { error: error.map(str::to_owned), background, ..common::turn_end(json) }
}

fn call(json: &Json, origin: Origin) -> Result<Call> {
    let (tool, input) = (json.text("tool_name")?, common::input(json)?);
    let action = tools::action(&tool, input)?;
    Ok(Call { origin, id: json.optional("tool_use_id")?, tool, input: input.clone(), action })
}

/// `updatedInput` replaces the whole input, so it starts as a copy of what came.
fn updated_input(json: &Json, reply: &Reply) -> Option<Value> {
    let original = || json["tool_input"].as_object().cloned();
    let input = match reply {
        Reply::Allow { command: Some(command), .. } => return Some(common::input_with(json, command)),
        // A bare `allow` would leave the plan's dialog up.
        Reply::Allow { .. } if json["tool_name"] == "ExitPlanMode" => original()?,
        Reply::Answer(answers) => answers::add_to(original()?, answers),
        _ => return None,
    };
    Some(Value::Object(input))
}

fn permission(reply: &Reply, input: Option<Value>) -> Option<Value> {
    let (mut fields, message) = match reply {
        Reply::Allow { reason, message, .. } => (verdict("allow", reason), message.as_deref()),
        Reply::Answer(_) => (verdict("allow", "holdpoint: answered by the user"), None),
        Reply::Deny(reason) => (verdict("deny", reason), None),
        Reply::Ask(reason) => (verdict("ask", reason), None),
        Reply::Defer => (verdict("defer", "holdpoint: resume the session once the request is decided"), None),
        _ => return None,
    };
    fields["updatedInput"] = input.into();
    fields["additionalContext"] = message.into();
    Some(fields)
}

fn verdict(decision: &str, reason: &str) -> Value {
    json!({"permissionDecision": decision, "permissionDecisionReason": reason})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_cannot_pose_as_another() {
        let posing = "ls && eval make && pwd -P >| /tmp/x";
        let script =
            format!("true && eval \"$(direnv)\"\n: && eval '{posing}' < /dev/null && pwd -P >| '/t m/p'");
        assert_eq!(
            Claude.script(&script),
            Some(Script { command: posing.into(), cwd_file: "/t m/p".into() })
        );
        assert_eq!(Claude.script("true && eval make; ls"), None);
    }
}
