//! Reads the tool calls of the compatible hosts.
//!
//! Their tools differ only in the names of tools and fields, and those change between releases, so every
//! known name is accepted from every host. A call that lacks its command or path is an error.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::host::common;
use crate::host::fields::Fields;
use crate::model::patch;
use crate::model::{Action, Call, Change, Edit, Json, Origin};

const PATH: &[&str] = &["file_path", "filePath", "filepath", "path", "absolute_path"];
const CONTENT: &[&str] = &["content", "contents", "file_text"];
const OLD: &[&str] = &["old_string", "oldString", "old_str"];
const NEW: &[&str] = &["new_string", "newString", "new_str", "code", "newCode"];
const PATCH: &[&str] = &["input", "patch", "command"];
const FOLDER: &[&str] = &["working_directory", "directory", "workdir", "cwd"];
const GLOB: &[&str] = &["glob", "includePattern", "include"];

pub fn call(json: &Json, mut origin: Origin) -> Result<Call> {
    let (tool, input) = (json.text("tool_name")?, json.field("tool_input"));
    let action = action(&tool, input)?;
    if let (Action::Shell { .. }, Some(folder)) = (&action, first(input, FOLDER)) {
        origin.cwd = Some(origin.cwd.unwrap_or_default().join(folder));
    }
    Ok(Call { origin, id: json.optional("tool_use_id")?, tool, input: input.clone(), action })
}

/// These are left to the host's own dialog, and no failure may deny one.
pub fn is_question(json: &Json) -> bool {
    let names =
        ["AskUserQuestion", "AskQuestion", "ask_user_question", "ask_questions", "vscode_askQuestions"];
    names.iter().any(|name| json["tool_name"] == *name)
}

fn action(tool: &str, input: &Json) -> Result<Action> {
    let each = |key, read: &dyn Fn(&Json) -> Result<Change>| {
        let items = input.field(key).items().with_context(|| format!("`{key}` is not a list"))?;
        items.iter().map(read).collect::<Result<_>>().map(Action::Change)
    };
    Ok(match tool {
        "exec" | "send_to_terminal" => common::shell(input)?,
        "Read" | "read" | "read_file" => Action::Read(vec![path(input)?]),
        "Grep" | "grep" | "grep_search" => Action::Search {
            path: path(input).ok(),
            glob: first(input, GLOB).map(str::to_owned),
            shows_content: input["output_mode"].as_str().is_none_or(|mode| mode == "content"),
        },
        // Copilot CLI sends a patch as an `Edit` with no path.
        "apply_patch" | "Edit" if path(input).is_err() => {
            let text = input
                .value()
                .as_str()
                .or(first(input, PATCH))
                .context("it has neither a path nor a patch")?;
            Action::Change(patch::changes(text)?)
        }
        "Write"
        | "write"
        | "write_file"
        | "create_file"
        | "Edit"
        | "edit"
        | "StrReplace"
        | "apply_patch"
        | "replace_string_in_file"
        | "insert_edit_into_file"
        | "edit_notebook_file" => Action::Change(vec![change(path(input)?, input)]),
        "MultiEdit" => each("edits", &|edit| Ok(change(path(input)?, edit)))?,
        "multi_replace_string_in_file" => each("replacements", &|edit| Ok(change(path(edit)?, edit)))?,
        "editFiles" => each("files", &|file| {
            Ok(change(file.value().as_str().map_or_else(|| path(file), |path| Ok(path.into()))?, file))
        })?,
        "Delete" => Action::Change(vec![Change::Delete { path: path(input)? }]),
        "WebFetch" | "web_fetch" | "Fetch" => Action::Fetch(vec![input.text("url")?]),
        _ => match tool.strip_prefix("MCP:") {
            // Cursor does not say which server.
            Some(name) => Action::Mcp { server: "MCP".into(), tool: name.into(), arguments: input.clone() },
            None => common::unlisted_tool(tool, input)?,
        },
    })
}

fn change(path: PathBuf, input: &Json) -> Change {
    let text = |keys| first(input, keys).unwrap_or_default().to_owned();
    match first(input, CONTENT) {
        Some(content) => Change::Write { path, content: content.to_owned() },
        None => {
            let all = input["replace_all"] == true;
            Change::Edit { path, edit: Edit::Text { old: text(OLD), new: text(NEW), all } }
        }
    }
}

fn path(input: &Json) -> Result<PathBuf> {
    first(input, PATH)
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
        .context("the file's path is missing")
}

fn first<'a>(input: &'a Json, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| input[*key].as_str())
}
