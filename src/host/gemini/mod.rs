//! Gemini CLI. It ignores Claude Code's replies, and has its own at the top level.
//! `docs/host-behaviour.md` records the behaviour that this relies on.

mod paths;

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::event::{HookEvent, Lifecycle, PromptMode, TurnEnd};
use super::fields::Fields;
use super::interface::{Host, Installed, Marks, Payload};
use super::launcher::Launcher;
use super::remarks::ContextField;
use super::reply::Reply;
use super::{common, reasons};
use crate::model::{Action, Call, Change, Edit, HookFormat, Json, Origin, Question, Setup};
use crate::platform::variable;

const BEFORE_TOOL: &str = "BeforeTool";
const AFTER_TOOL: &str = "AfterTool";
const BEFORE_AGENT: &str = "BeforeAgent";
const AFTER_AGENT: &str = "AfterAgent";
const SHELL: &str = "run_shell_command";
const QUESTION: &str = "ask_user";
const INTERNAL: &str = "write_todos update_topic enter_plan_mode exit_plan_mode activate_skill \
    get_internal_docs invoke_agent complete_task list_mcp_resources read_mcp_resource \
    list_background_processes read_background_output tracker_create_task tracker_update_task \
    tracker_get_task tracker_list_tasks tracker_add_dependency tracker_visualize";

pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn recognises(&self, payload: &Json) -> bool {
        matches!(
            payload["hook_event_name"].as_str(),
            Some(BEFORE_TOOL | AFTER_TOOL | BEFORE_AGENT | AFTER_AGENT)
        ) || (payload.is_null() && env::var_os("GEMINI_SESSION_ID").is_some())
    }

    fn decode(&self, payload: &Payload) -> Result<HookEvent> {
        let json = &payload.json;
        let origin = common::origin(self.name(), json)?;
        Ok(match event(payload) {
            BEFORE_TOOL => HookEvent::Call(call(json, origin)?, PromptMode::AfterHook),
            AFTER_TOOL => common::ran(call(json, origin)?),
            BEFORE_AGENT => HookEvent::Lifecycle(origin, common::turn_start(json)?),
            AFTER_AGENT => HookEvent::Lifecycle(origin, Lifecycle::TurnEnd(turn_end(json))),
            "SessionStart" => HookEvent::Lifecycle(origin, Lifecycle::SessionStart),
            "SessionEnd" => HookEvent::Lifecycle(origin, Lifecycle::SessionEnd),
            _ => HookEvent::Other,
        })
    }

    fn encode(&self, payload: &Payload, reply: &Reply) -> Option<Value> {
        let deny = |reason: &str| json!({"decision": "deny", "reason": reason});
        Some(match (event(payload), reply) {
            (BEFORE_TOOL, Reply::Allow { command: Some(command), .. }) => {
                common::output(BEFORE_TOOL, json!({"tool_input": common::input_with(&payload.json, command)}))
            }
            (BEFORE_TOOL, Reply::Allow { reason, .. }) => json!({"decision": "allow", "reason": reason}),
            (BEFORE_TOOL, Reply::Answer(answers)) => deny(&reasons::answered(answers)),
            (BEFORE_TOOL, Reply::Deny(reason)) => deny(reason),
            (BEFORE_TOOL, Reply::Stop(reason)) => common::ending_turn(deny(reason), reason),
            (AFTER_AGENT, Reply::Continue(message)) => common::block(message),
            (BEFORE_TOOL, Reply::Ask(why)) if payload.json["tool_name"] != QUESTION => {
                json!({"decision": "ask", "systemMessage": why})
            }
            (AFTER_TOOL, Reply::Tell(message)) => {
                common::output(AFTER_TOOL, json!({"additionalContext": message}))
            }
            _ => return None,
        })
    }

    fn context_field(&self, payload: &Payload) -> ContextField {
        common::context_field(event(payload), &[AFTER_TOOL, BEFORE_AGENT])
    }

    fn timeout(&self) -> Duration {
        Duration::from_mins(1)
    }

    /// Headless, `ask` waits for a dialog that never opens. The payload does not say, so this goes by the
    /// signs that Gemini itself goes by.
    fn can_ask(&self, _: &Payload) -> bool {
        let Some(gemini) = Launcher::named("gemini") else { return true };
        let in_ci =
            ["CI", "GITHUB_ACTIONS"].iter().any(|name| env::var_os(name).is_some_and(|on| on == "true"));
        !in_ci && !common::runs_unattended(&gemini)
    }

    fn is_headless(&self, payload: &Payload) -> bool {
        !self.can_ask(payload)
    }

    fn can_end_turn(&self) -> bool {
        true
    }

    fn tells_afterwards(&self) -> bool {
        true
    }

    fn marks(&self, _: &Payload, _: &Origin) -> Option<Marks> {
        Some(Marks { pid: Some(Launcher::named("gemini")?.pid), variable: Some("GEMINI_CLI=1".into()) })
    }

    fn setup(&self, home: &Path) -> Option<Setup> {
        let own_home = variable("GEMINI_CLI_HOME");
        Some(Setup {
            host: self.name(),
            title: "Gemini CLI",
            program: "gemini",
            template: include_str!("../../../hooks/gemini.json"),
            format: HookFormat::JsonWithComments,
            folder: own_home.map_or_else(|| home.to_owned(), PathBuf::from).join(".gemini"),
            user_file: "settings.json",
            project_files: &[".gemini/settings.json"],
            managed_files: &[
                "/etc/gemini-cli/settings.json",
                "/Library/Application Support/GeminiCli/settings.json",
            ],
            off_switch: Some(("/hooksConfig/enabled", false)),
            advice: "Gemini runs hooks only in folders that you trust, and in sessions started after installing.",
            ..Setup::default()
        })
    }

    fn check_trust(&self, installed: &Installed) -> Result<()> {
        let disabled = installed.settings["hooksConfig"].list("disabled").unwrap_or_default();
        ensure!(
            disabled.iter().all(|name| name != "holdpoint"),
            "`hooksConfig.disabled` in {} turns the hook off; run `/hooks enable holdpoint` in Gemini",
            installed.file.display()
        );
        Ok(())
    }

    fn sample(&self, command: &str, cwd: &Path) -> Value {
        common::sample(BEFORE_TOOL, SHELL, command, cwd)
    }
}

/// An entry that Gemini imported from Claude Code still has that host's word in `--event`.
fn event(payload: &Payload) -> &str {
    payload.event.as_deref().filter(|event| *event != "PreToolUse").unwrap_or(BEFORE_TOOL)
}

/// An empty response is the only sign that the model's service has failed.
fn turn_end(json: &Json) -> TurnEnd {
    match json["prompt_response"].as_str() {
        Some("[no response text]") => TurnEnd { error: Some("no_response".into()), ..TurnEnd::default() },
        response => TurnEnd { last_message: response.map(str::to_owned), ..TurnEnd::default() },
    }
}

fn call(json: &Json, mut origin: Origin) -> Result<Call> {
    let (tool, input) = (json.text("tool_name")?, common::input(json)?);
    // `cwd` is always the project, and a command names its own folder.
    origin.workspace.clone_from(&origin.cwd);
    if let Some(server) = json["mcp_context"].optional("server_name")? {
        return Ok(common::mcp_call(origin, &server, &json["mcp_context"].text("tool_name")?, input));
    }
    let action = action(&tool, input, origin.cwd.as_deref().unwrap_or(Path::new(".")))?;
    if tool == SHELL
        && let Some(folder) = input.optional_path("dir_path")?
    {
        origin.cwd = Some(origin.cwd.unwrap_or_default().join(folder));
    }
    Ok(Call { origin, id: None, tool, input: input.clone(), action })
}

fn action(tool: &str, input: &Json, project: &Path) -> Result<Action> {
    let file = || input.path("file_path").map(|path| paths::resolve(&path.to_string_lossy(), project));
    let search = |glob: &str, shows_content| -> Result<Action> {
        Ok(Action::Search {
            path: input
                .optional_path("dir_path")?
                .map(|path| paths::resolve(&path.to_string_lossy(), project)),
            glob: input.optional(glob)?,
            shows_content,
        })
    };
    Ok(match tool {
        SHELL => common::shell(input)?,
        "write_file" => {
            Action::Change(vec![Change::Write { path: file()?, content: input.text("content")? }])
        }
        "replace" => {
            let (old, new) = (input.text("old_string")?, input.text("new_string")?);
            // With nothing to replace, it creates the file.
            let files = if old.is_empty() { vec![file()?] } else { paths::edited(file()?, project) };
            let all = input["allow_multiple"] == true || input["expected_replacements"].as_u64() > Some(1);
            let edit = Edit::Text { old, new, all };
            Action::Change(files.into_iter().map(|path| Change::Edit { path, edit: edit.clone() }).collect())
        }
        "read_file" => Action::Read(vec![file()?]),
        "read_many_files" => Action::Read(input.paths("include")?),
        "grep_search" | "search_file_content" => search("include_pattern", !input.flag("names_only")?)?,
        "glob" | "list_directory" => search("pattern", false)?,
        "web_fetch" => Action::Fetch(urls_in(input.text("url").or_else(|_| input.text("prompt"))?)),
        "google_web_search" => Action::WebSearch { query: input.text("query")? },
        QUESTION => common::ask(input, question)?,
        _ if INTERNAL.split(' ').any(|name| name == tool) => Action::Internal,
        _ => common::unlisted_tool(tool, input)?,
    })
}

/// `web_fetch` takes a sentence, and fetches each address in it.
fn urls_in(prompt: String) -> Vec<String> {
    let urls: Vec<_> =
        prompt.split_whitespace().filter(|word| word.contains("://")).map(str::to_owned).collect();
    if urls.is_empty() { vec![prompt] } else { urls }
}

fn question(json: &Value) -> Result<Question> {
    let question = common::question(json, "question")?;
    Ok(match json["type"].as_str() {
        Some("yesno") => Question { options: common::yes_or_no(), multi_select: false, ..question },
        Some("text") => Question { options: Vec::new(), ..question },
        _ => question,
    })
}
