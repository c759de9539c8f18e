//! The Elicitation event: an MCP server asks the person for something in the middle of a call.

use anyhow::Result;
use serde_json::{Value, json};

use crate::host::event::{HookEvent, PromptMode};
use crate::host::fields::Fields;
use crate::host::reply::Reply;
use crate::model::{Action, Call, Json, Origin, Question, form};

pub const ELICITATION: &str = "Elicitation";

pub fn decode(json: &Json, origin: Origin, prompt_mode: PromptMode) -> Result<HookEvent> {
    let message = json.text("message")?;
    let Some(questions) = questions(json) else {
        return Ok(HookEvent::TerminalQuestion { origin, question: message, prompt_mode });
    };
    let input = json!({
        "mcp_server_name": json["mcp_server_name"],
        "message": message,
        "requested_schema": json["requested_schema"],
    });
    let (tool, action) = (ELICITATION.to_owned(), Action::Ask(questions));
    Ok(HookEvent::Form(Call { origin, id: None, tool, input: Json::from(&input), action }, prompt_mode))
}

/// No output leaves the form to the terminal.
pub fn encode(json: &Json, reply: &Reply) -> Option<Value> {
    match reply {
        Reply::Answer(answers) => {
            Some(json!({"action": "accept", "content": form::content(&questions(json)?, answers).ok()?}))
        }
        Reply::Deny(_) | Reply::Stop(_) => Some(json!({"action": "decline"})),
        _ => None,
    }
}

/// The other mode has the person open a URL, in a browser on the agent's machine.
fn questions(json: &Json) -> Option<Vec<Question>> {
    let is_form = json["mode"].is_null() || json["mode"] == "form";
    let server = json["mcp_server_name"].as_str().filter(|_| is_form)?;
    form::questions(server, json["message"].as_str()?, &json["requested_schema"]).ok()
}
