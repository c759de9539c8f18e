//! A payload's `call`, and how it ended. Its `kind` says what it does, and so which fields its `input` has.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::host::common;
use crate::host::fields::Fields;
use crate::model::{
    Action, Answer, Call, Change, Edit, Ending, Json, Origin, Question, ShellLanguage, patch,
};

const KINDS: &str = "shell, powershell, read, search, write, edit, move, delete, patch, fetch, web_search, mcp, \
                     question, internal, other";

pub fn call(json: &Json, origin: Origin) -> Result<Call> {
    ensure!(json.is_object(), "it is missing, or not an object");
    let (kind, input) = (json.text("kind")?, json.field("input"));
    ensure!(input.is_object(), "`input` is missing, or not an object");
    let (tool, action) = if kind == "mcp" {
        let (server, tool) = (json.text("server")?, json.text("tool")?);
        // Under the name that rules know it by, on every host.
        (format!("mcp__{server}__{tool}"), Action::Mcp { server, tool, arguments: input.clone() })
    } else {
        let action = action(&kind, input)?;
        (json.optional("tool")?.unwrap_or(kind), action)
    };
    Ok(Call { origin, id: json.optional("id")?, tool, input: input.clone(), action })
}

fn action(kind: &str, input: &Json) -> Result<Action> {
    let path = || input.path("path");
    let change = |change| Action::Change(vec![change]);
    Ok(match kind {
        "shell" => common::shell(input)?,
        "powershell" => Action::Shell {
            command: input.text("command")?,
            language: ShellLanguage::PowerShell,
            unsandboxed: false,
        },
        "read" => Action::Read(vec![path()?]),
        "search" => Action::Search {
            path: input.optional_path("path")?,
            glob: input.optional("glob")?,
            shows_content: !input.flag("names_only")?,
        },
        "write" => change(Change::Write { path: path()?, content: input.text("content")? }),
        "edit" => {
            let edits = input.list("edits")?;
            ensure!(!edits.is_empty(), "`edits` is empty");
            let edited = |json| Ok(Change::Edit { path: path()?, edit: edit(json)? });
            Action::Change(edits.iter().map(edited).collect::<Result<_>>()?)
        }
        "move" => change(Change::Move { path: path()?, to: input.path("to")? }),
        "delete" => change(Change::Delete { path: path()? }),
        "patch" => Action::Change(patch::changes(&input.text("patch")?)?),
        "fetch" => Action::Fetch(vec![input.text("url")?]),
        "web_search" => Action::WebSearch { query: input.text("query")? },
        "question" => common::ask(input, question)?,
        "internal" => Action::Internal,
        "other" => Action::Other,
        _ => bail!("`kind` is {kind:?}; choose from {KINDS}"),
    })
}

fn edit(json: &Value) -> Result<Edit> {
    Ok(Edit::Text { old: json.text("old")?, new: json.text("new")?, all: json.flag("all")? })
}

fn question(json: &Value) -> Result<Question> {
    Ok(Question { multi_select: json.flag("multiple")?, ..common::question(json, "question")? })
}

/// What a `call_end` payload says became of `call`.
pub fn ending(payload: &Json, call: &Call) -> Result<Ending> {
    Ok(match payload.text("outcome")?.as_str() {
        "ran" => Ending::Ran { command: call.command().map(str::to_owned), answers: answers(payload, call)? },
        "refused" => Ending::Refused,
        "unknown" => Ending::Unknown,
        outcome => bail!("`outcome` is {outcome:?}; choose from ran, refused, unknown"),
    })
}

/// Each question has a list of strings. Any that is not one of its labels is the person's own words.
fn answers(payload: &Json, call: &Call) -> Result<Vec<Answer>> {
    let Action::Ask(questions) = &call.action else { return Ok(Vec::new()) };
    let given: Option<Vec<Vec<String>>> = serde_json::from_value(payload["answers"].clone())
        .context("`answers` is not a list with a list of strings for each question")?;
    let answer = |(question, given): (&Question, Vec<String>)| {
        let is_label = |text: &String| question.options.iter().any(|option| option.label == *text);
        let (labels, words): (Vec<_>, Vec<_>) = given.into_iter().partition(is_label);
        Answer::new(question, labels, (!words.is_empty()).then(|| words.join(", ")))
    };
    Ok(questions.iter().zip(given.unwrap_or_default()).map(answer).collect())
}
