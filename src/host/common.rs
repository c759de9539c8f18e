//! Reading and writing the payload fields that most hosts share, because they copied them from Claude Code.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::event::{HookEvent, Lifecycle, Prompt, PromptMode, TurnEnd};
use super::fields::Fields;
use super::launcher::Launcher;
use super::remarks::ContextField;
use crate::model::{Action, Call, Choice, Ending, Json, Origin, Question, ShellLanguage};

pub const PRE_TOOL_USE: &str = "PreToolUse";
pub const PERMISSION_REQUEST: &str = "PermissionRequest";
pub const POST_TOOL_USE: &str = "PostToolUse";
pub const POST_TOOL_USE_FAILURE: &str = "PostToolUseFailure";
pub const USER_PROMPT_SUBMIT: &str = "UserPromptSubmit";

pub const MAX_QUESTIONS: usize = 20;

/// The fields that every host sends. Each adds its own.
pub fn origin(host: &'static str, json: &Json) -> Result<Origin> {
    ensure!(json.is_object(), "it is not a JSON object");
    json.optional("hook_event_name")?;
    Ok(Origin {
        host,
        session: json.optional("session_id")?.unwrap_or_default(),
        agent: json.optional("agent_id")?,
        agent_name: json["agent_type"].as_str().filter(|name| !name.is_empty()).map(str::to_owned),
        mode: json["permission_mode"].as_str().map(str::to_owned),
        cwd: json.optional_path("cwd")?,
        ..Origin::default()
    })
}

/// True of the payloads of Copilot CLI and VS Code, and of none of Claude Code's calls.
pub fn has_timestamp_but_no_prompt_id(json: &Json) -> bool {
    json["timestamp"].is_string() && json["prompt_id"].is_null()
}

/// Whether the host was started with `-p`, or away from a terminal.
pub fn runs_unattended(host: &Launcher) -> bool {
    let is_prompt = |word: &String| matches!(word.split('=').next(), Some("-p" | "--prompt"));
    host.arguments.iter().any(is_prompt) || !host.is_at_terminal()
}

/// The least payload for a shell call.
pub fn sample(event: &str, tool: &str, command: &str, cwd: &Path) -> Value {
    json!({
        "hook_event_name": event,
        "cwd": cwd.to_string_lossy(),
        "tool_name": tool,
        "tool_input": {"command": command},
    })
}

/// The call's input, for a host that always sends an object.
pub fn input(json: &Json) -> Result<&Json> {
    let input = json.field("tool_input");
    ensure!(input.is_object(), "`tool_input` is not an object");
    Ok(input)
}

pub fn ran(call: Call) -> HookEvent {
    let ending = Ending::Ran { command: call.command().map(str::to_owned), answers: Vec::new() };
    HookEvent::Lifecycle(call.origin.clone(), Lifecycle::CallsEnded(vec![(call, ending)]))
}

/// A call to an MCP tool, under the name that rules know it by on every host.
pub fn mcp_call(origin: Origin, server: &str, tool: &str, input: &Json) -> Call {
    let action = Action::Mcp { server: server.into(), tool: tool.into(), arguments: input.clone() };
    Call { origin, id: None, tool: format!("mcp__{server}__{tool}"), input: input.clone(), action }
}

/// Word that a dialog has opened, which the hook cannot answer.
pub fn notification(json: &Json, origin: Origin) -> Result<HookEvent> {
    Ok(match json["notification_type"].as_str() {
        Some("permission_prompt" | "elicitation_dialog") => {
            let question = json.text("message")?;
            HookEvent::TerminalQuestion { origin, question, prompt_mode: PromptMode::Concurrent }
        }
        _ => HookEvent::Other,
    })
}

pub fn turn_start(json: &Json) -> Result<Lifecycle> {
    Ok(Lifecycle::TurnStart(Prompt::Typed(json.optional("prompt")?.unwrap_or_default())))
}

pub fn turn_end(json: &Json) -> TurnEnd {
    TurnEnd { last_message: json["last_assistant_message"].as_str().map(str::to_owned), ..TurnEnd::default() }
}

/// At a prompt this cancels the turn. At a turn's end it keeps the turn going, with `reason` for the model.
pub fn block(reason: &str) -> Value {
    json!({"decision": "block", "reason": reason})
}

pub fn shell(input: &Json) -> Result<Action> {
    Ok(Action::shell(input.text("command")?))
}

/// A tool that its host is not known to have. One that is named like a shell is read as one, so that a host which
/// renames its shell tool does not slip past the gate.
pub fn unlisted_tool(tool: &str, input: &Json) -> Result<Action> {
    const SHELLS: &str = "bash sh zsh shell localshell runshell shellcommand runshellcommand execute executebash \
        executecommand execcommand runcommand terminal runinterminal runterminalcmd runterminalcommand";
    let name = tool.to_ascii_lowercase().replace(['_', '-'], "");
    let language = match name.as_str() {
        "powershell" | "pwsh" => ShellLanguage::PowerShell,
        _ if SHELLS.split(' ').any(|shell| shell == name) => ShellLanguage::Posix,
        _ => return Ok(Action::by_name(tool, input.clone())),
    };
    Ok(Action::Shell { command: input.text("command")?, language, unsandboxed: false })
}

/// Sends the files, and all the text in the input.
pub fn upload(input: &Json, files: Vec<PathBuf>, service: &str, destroys: Option<String>) -> Action {
    Action::Upload { files, text: input.strings().join("\n"), service: service.to_owned(), destroys }
}

pub fn choice(label: &str) -> Choice {
    Choice { label: label.into(), description: String::new(), preview: None }
}

pub fn yes_or_no() -> Vec<Choice> {
    vec![choice("Yes"), choice("No")]
}

/// A question whose text is under `key`. An option may be a bare label, and there may be none.
pub fn question(json: &Value, key: &str) -> Result<Question> {
    let choice = |option: &Value| {
        let label = option.as_str().map_or_else(|| option.text("label"), |label| Ok(label.to_owned()))?;
        Ok(Choice { label, description: option.optional("description")?.unwrap_or_default(), preview: None })
    };
    let options = if json["options"].is_null() { &[] } else { json.list("options")? };
    Ok(Question {
        question: json.text(key)?,
        header: json.optional("header")?.unwrap_or_default(),
        options: options.iter().map(choice).collect::<Result<_>>()?,
        multi_select: json.flag("multiSelect")?,
        field: None,
    })
}

/// The input's `questions`, each read by `read`.
pub fn ask(input: &Json, read: impl Fn(&Value) -> Result<Question>) -> Result<Action> {
    let asked = input.list("questions")?;
    ensure!(
        asked.len() <= MAX_QUESTIONS,
        "there are {} questions, and {MAX_QUESTIONS} is the most",
        asked.len()
    );
    let questions: Vec<Question> = asked.iter().map(read).collect::<Result<_>>()?;
    crate::model::check_questions(&questions)?;
    Ok(Action::Ask(questions))
}

/// The payload's input with another command, since a rewrite replaces all of it.
pub fn input_with(json: &Json, command: &str) -> Value {
    with_command(json.field("tool_input"), command)
}

pub fn with_command(input: &Json, command: &str) -> Value {
    let mut input = input.value().as_object().cloned().unwrap_or_default();
    input.insert("command".into(), command.into());
    input.into()
}

/// `fields` as the event's own output.
pub fn output(event: &str, fields: Value) -> Value {
    let mut output = without_nulls(fields);
    if let Some(output) = output.as_object_mut() {
        output.shift_insert(0, "hookEventName".into(), event.into());
    }
    json!({"hookSpecificOutput": output})
}

/// For a host that takes `additionalContext` in the output of these events.
pub fn context_field(event: &str, events: &[&str]) -> ContextField {
    if events.contains(&event) { ContextField::Specific(event.to_owned()) } else { ContextField::None }
}

/// Strict hosts refuse a field that is null.
pub fn without_nulls(mut fields: Value) -> Value {
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    fields
}

pub fn permission(decision: &str, reason: &str) -> Value {
    output(PRE_TOOL_USE, json!({"permissionDecision": decision, "permissionDecisionReason": reason}))
}

/// Lets the call in `json` run, or `edit` in place of its command. `message` is for the model.
pub fn allow(json: &Json, reason: &str, edit: Option<&str>, message: Option<&str>) -> Value {
    let fields = json!({
        "permissionDecision": "allow",
        "permissionDecisionReason": reason,
        "updatedInput": edit.map(|command| input_with(json, command)),
        "additionalContext": message,
    });
    output(PRE_TOOL_USE, fields)
}

/// A deny that also ends the turn. By itself, `continue: false` could let the call run first.
pub fn ending_turn(mut deny: Value, reason: &str) -> Value {
    (deny["continue"], deny["stopReason"]) = (false.into(), reason.into());
    deny
}
