//! What each of Droid's tools does. One that is not named here may write anything, and so gets a checkpoint.

use anyhow::Result;
use serde_json::Value;

use super::questionnaire;
use crate::host::common;
use crate::host::fields::Fields;
use crate::model::{Action, Call, Change, Edit, Json, Origin, patch};

pub const SHELL: &str = "Execute";
pub const QUESTION: &str = "AskUser";
const INTERNAL: &str = "Task TaskOutput TaskStop TodoWrite ToolSearch Skill Loop ProposeMission";

pub fn call(json: &Json, origin: Origin) -> Result<Call> {
    let (tool, input) = (json.text("tool_name")?, common::input(json)?);
    if let Some((server, name)) = tool.split_once("___") {
        return Ok(common::mcp_call(origin, server, name, input));
    }
    Ok(Call { origin, id: None, action: action(&tool, input)?, tool, input: input.clone() })
}

fn action(tool: &str, input: &Json) -> Result<Action> {
    let listing =
        |key| input.optional_path(key).map(|path| Action::Search { path, glob: None, shows_content: false });
    Ok(match tool {
        SHELL => common::shell(input)?,
        "Read" => Action::Read(vec![input.path("file_path")?]),
        "LS" => listing("directory_path")?,
        "Glob" => listing("folder")?,
        "Grep" => Action::Search {
            path: input.optional_path("path")?,
            glob: input.optional("glob_pattern")?,
            shows_content: input["output_mode"] != "file_paths",
        },
        "Create" => Action::Change(vec![Change::Write {
            path: input.path("file_path")?,
            content: input.text("content")?,
        }]),
        "Edit" => {
            let (old, new) = (input.text("old_str")?, input.text("new_str")?);
            let edit = Edit::Text { old, new, all: input["change_all"] == true };
            Action::Change(vec![Change::Edit { path: input.path("file_path")?, edit }])
        }
        "ApplyPatch" => Action::Change(patch::changes(&patch_text(input)?)?),
        "FetchUrl" => Action::Fetch(vec![input.text("url")?]),
        "WebSearch" => Action::WebSearch { query: input.text("query")? },
        "GenerateImage" => common::upload(input, input.paths("input_image_paths")?, "Factory", None),
        "slack_post_file" => common::upload(input, input.paths("filePath")?, "Slack", None),
        QUESTION => Action::Ask(questionnaire::parse(&input.text("questionnaire")?)?),
        _ if INTERNAL.split(' ').any(|name| name == tool) => Action::Internal,
        _ => common::unlisted_tool(tool, input)?,
    })
}

/// From a model that can only call a tool with JSON, `input` is that JSON, with the patch in another `input`.
fn patch_text(input: &Json) -> Result<String> {
    let text = input.text("input")?;
    serde_json::from_str::<Value>(&text).map_or(Ok(text), |wrapper| wrapper.text("input"))
}
