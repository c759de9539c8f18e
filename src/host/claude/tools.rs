//! What each of Claude Code's tools does. One that is not named here may write anything, and so gets a
//! checkpoint: that is meant for Skill, Workflow, EnterWorktree, and the cron tools that save a file.
//! The test `effects::host_tools` holds this to the tools in the package's published types.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::host::common;
use crate::host::fields::Fields;
use crate::model::{Action, Change, Choice, Edit, Json, Question, ShellLanguage, check_questions};

const SERVICE: &str = "claude.ai";
const INTERNAL: &str = "Agent Task ListAgents SendMessage TaskStop TaskOutput TodoWrite TaskCreate TaskGet \
    TaskUpdate TaskList ToolSearch EnterPlanMode CronList ScheduleWakeup ReadNotifications ReportFindings \
    ProposeGoal ProposeSkills ListMcpResourcesTool ReadMcpResourceTool ReadMcpResourceDirTool \
    RefreshMcpTools McpTaskCheck ShowOnboardingRolePicker OfferChromeSetup";

pub fn action(tool: &str, input: &Json) -> Result<Action> {
    let edit = |path: &PathBuf, edit: &Value| -> Result<Change> {
        let (old, new) = (edit.text("old_string")?, edit.text("new_string")?);
        Ok(Change::Edit {
            path: path.clone(),
            edit: Edit::Text { old, new, all: edit["replace_all"] == true },
        })
    };
    Ok(match tool {
        "Monitor" if input["command"].is_null() => {
            input["ws"].optional("url")?.map_or(Action::Other, |url| Action::Fetch(vec![url]))
        }
        "Bash" | "Monitor" | "PowerShell" => Action::Shell {
            command: input.text("command")?,
            language: if tool == "PowerShell" { ShellLanguage::PowerShell } else { ShellLanguage::Posix },
            unsandboxed: input.flag("dangerouslyDisableSandbox")?,
        },
        "Read" => Action::Read(vec![input.path("file_path")?]),
        "Glob" | "Grep" => Action::Search {
            path: input.optional_path("path")?,
            glob: input.optional(if tool == "Glob" { "pattern" } else { "glob" })?,
            shows_content: input["output_mode"] == "content",
        },
        "Write" => Action::Change(vec![Change::Write {
            path: input.path("file_path")?,
            content: input.text("content")?,
        }]),
        "Edit" => Action::Change(vec![edit(&input.path("file_path")?, input.value())?]),
        "MultiEdit" => {
            let path = input.path("file_path")?;
            Action::Change(input.list("edits")?.iter().map(|each| edit(&path, each)).collect::<Result<_>>()?)
        }
        "NotebookEdit" => {
            let id = input.optional("cell_id")?.filter(|_| input["edit_mode"] != "insert");
            let source = input.optional("new_source")?.filter(|_| input["edit_mode"] != "delete");
            let edit = Edit::Cell { id, source: source.unwrap_or_default() };
            Action::Change(vec![Change::Edit { path: input.path("notebook_path")?, edit }])
        }
        "WebFetch" => Action::Fetch(vec![input.text("url")?]),
        "WebSearch" => Action::WebSearch { query: input.text("query")? },
        "AskUserQuestion" => Action::Ask(questions(input)?),
        "ExitPlanMode" => Action::Plan(input.optional("plan")?.unwrap_or_default()),
        "ExitWorktree" if input["action"] == "keep" => Action::Internal,
        "ExitWorktree" => Action::RemoveWorktree,
        "Artifact" => artifact(input)?,
        "Projects" => projects(input)?,
        "SendUserFile" => common::upload(input, input.paths("files")?, SERVICE, None),
        "RemoteTrigger" | "PushNotification" => common::upload(input, Vec::new(), SERVICE, None),
        "Agent" | "Task" if input["isolation"] == "remote" => {
            common::upload(input, Vec::new(), SERVICE, None)
        }
        _ if INTERNAL.split(' ').any(|name| name == tool) => Action::Internal,
        _ => common::unlisted_tool(tool, input)?,
    })
}

/// Publishes a page, and manages its files.
fn artifact(input: &Json) -> Result<Action> {
    let page = || input["url"].as_str().unwrap_or("the artifact");
    let destroys = match input.optional("action")?.as_deref() {
        None | Some("publish") => input.flag("force")?.then(|| format!("any newer version of {}", page())),
        Some("upload_asset") => None,
        Some("delete_asset") => Some(format!("the asset {} of {}", input.text("asset_id")?, page())),
        Some(
            "list" | "read" | "list_types" | "list_assets" | "watch" | "unwatch" | "status" | "pin" | "unpin",
        ) => {
            return Ok(Action::Internal);
        }
        // `read_asset` saves a file.
        Some(_) => return Ok(Action::Other),
    };
    let files = [input.paths("file_path")?, input.paths("file_paths")?].concat();
    Ok(common::upload(input, files, SERVICE, destroys))
}

/// The documents of a project on claude.ai.
fn projects(input: &Json) -> Result<Action> {
    Ok(match input.text("method")?.as_str() {
        "project_write" => common::upload(input, input.paths("local_path")?, SERVICE, None),
        "project_delete" => {
            common::upload(input, Vec::new(), SERVICE, Some(format!("the document {}", input.text("path")?)))
        }
        "project_info"
        | "project_read"
        | "project_search"
        | "project_memory_list"
        | "project_memory_read" => Action::Internal,
        _ => Action::Other,
    })
}

fn questions(input: &Json) -> Result<Vec<Question>> {
    let choice = |option: &Value| {
        let description = option.optional("description")?.unwrap_or_default();
        Ok(Choice { label: option.text("label")?, description, preview: option.optional("preview")? })
    };
    let question = |json: &Value| {
        let options: Vec<Choice> = json.list("options")?.iter().map(choice).collect::<Result<_>>()?;
        ensure!((2..=4).contains(&options.len()), "a question has {} options, not 2 to 4", options.len());
        let header = json.optional("header")?.unwrap_or_default();
        Ok(Question {
            question: json.text("question")?,
            header,
            options,
            multi_select: json.flag("multiSelect")?,
            field: None,
        })
    };
    let questions: Vec<Question> = input.list("questions")?.iter().map(question).collect::<Result<_>>()?;
    ensure!(questions.len() <= 4, "there are {} questions, not 1 to 4", questions.len());
    check_questions(&questions)?;
    Ok(questions)
}
