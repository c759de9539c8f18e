//! What each of Copilot CLI's tools does. Its file tools, and those of VS Code, are read as on the compatible hosts.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use crate::host::fields::Fields;
use crate::host::{common, compatible};
use crate::model::{Action, Call, Json, Origin, Question, form};
use crate::platform::variable;
use crate::state::files;

pub const SHELL: &str = "Bash";
const INTERNAL: &str = "Agent TodoWrite read_agent write_agent list_agents read_bash stop_bash list_bash \
    skill sql session_store_sql report_intent task_complete exit_plan_mode fetch_copilot_cli_documentation";
const BUILT_IN_SERVER: &str = "github-mcp-server";

pub fn settings_folder(home: &Path) -> PathBuf {
    variable("COPILOT_HOME").map_or_else(|| home.join(".copilot"), PathBuf::from)
}

pub fn call(json: &Json, origin: Origin) -> Result<Call> {
    let (tool, input) = (json.text("tool_name")?, json.field("tool_input"));
    let action = match tool.as_str() {
        "AskUserQuestion" => Action::Ask(questions(input)?),
        "Grep" => search(input, "glob", input["output_mode"] == "content")?,
        "Glob" => search(input, "pattern", false)?,
        "WebSearch" => Action::WebSearch { query: input.text("query")? },
        _ if INTERNAL.split(' ').any(|name| name == tool) => Action::Internal,
        _ => match split_mcp_name(&tool, || mcp_servers(origin.workspace.as_deref())) {
            Some((server, name)) => return Ok(common::mcp_call(origin, server, name, input)),
            None => return compatible::call(json, origin),
        },
    };
    Ok(Call { origin, id: None, tool, input: input.clone(), action })
}

/// A search has one path, so one of several is judged as reading them all.
fn search(input: &Json, glob: &str, shows_content: bool) -> Result<Action> {
    let mut paths = [input.paths("paths")?, input.paths("path")?].concat();
    Ok(match paths.len() {
        0 | 1 => Action::Search { path: paths.pop(), glob: input.optional(glob)?, shows_content },
        _ => Action::Read(paths),
    })
}

/// `ask_user` takes a form, or in older releases one question. Either way the person may type any answer.
fn questions(input: &Json) -> Result<Vec<Question>> {
    let Some(fields) = input["requestedSchema"]["properties"].as_object() else {
        let question = json!({"question": input["question"], "options": input["choices"]});
        return Ok(vec![common::question(&question, "question")?]);
    };
    let schema = json!({"properties": fields, "required": fields.keys().collect::<Vec<_>>()});
    let questions = form::questions("", &input.text("message")?, &schema)?;
    Ok(questions.into_iter().map(|question| Question { field: None, ..question }).collect())
}

/// An MCP tool is named `server-tool`, and no other tool has a hyphen. Both halves may have more of them, so the
/// longest name of a known server decides, or else the first hyphen.
fn split_mcp_name(name: &str, servers: impl FnOnce() -> Vec<String>) -> Option<(&str, &str)> {
    let first = name.split_once('-')?;
    let servers = servers();
    let mut splits =
        name.rmatch_indices('-').filter_map(|(at, _)| Some((name.get(..at)?, name.get(at + 1..)?)));
    Some(splits.find(|(server, _)| servers.iter().any(|known| known == server)).unwrap_or(first))
}

fn mcp_servers(project: Option<&Path>) -> Vec<String> {
    let of_user = variable("HOME").map(|home| settings_folder(Path::new(&home)).join("mcp-config.json"));
    let of_project =
        project.into_iter().flat_map(|root| [root.join(".mcp.json"), root.join(".github/mcp.json")]);
    let configs = of_user.into_iter().chain(of_project).filter_map(|file| files::read_json::<Value>(&file));
    let servers = configs.filter_map(|config| config["mcpServers"].as_object().cloned()).flatten();
    servers.map(|(name, _)| name).chain([BUILT_IN_SERVER.to_owned()]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_mcp_name_is_split_after_the_longest_known_server() {
        for (name, parts) in [
            ("shop-eu-delete-orders", Some(("shop-eu", "delete-orders"))),
            ("shop-delete-orders", Some(("shop", "delete-orders"))),
            ("unknown-delete-orders", Some(("unknown", "delete-orders"))),
            ("read_bash", None),
        ] {
            assert_eq!(split_mcp_name(name, || vec!["shop".into(), "shop-eu".into()]), parts);
        }
    }
}
