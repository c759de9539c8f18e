//! Shows what the hook replied to the pretend agent: in words, or with `--json` as it was sent.

use console::style;
use serde_json::Value;

use crate::cli::print;
use crate::model::{Kind, text};

/// `reply` is null if the hook printed nothing.
pub fn print_raw(subject: &str, reply: &Value) {
    say!("\n{}", style(format!("Reply to {subject}, as the agent would get it:")).bold());
    match reply {
        Value::Null => say!("(no output)"),
        reply => say!("{}", text::escape_hidden(&reply.to_string())),
    }
}

pub fn print_in_words(kind: Kind, reply: &Value) {
    let output = &reply["hookSpecificOutput"];
    let field = |name: &str| output[name].as_str().unwrap_or_default().to_owned();
    let (meaning, quoted) = match (output["permissionDecision"].as_str(), kind) {
        (Some("allow"), Kind::Question) => ("answered. The agent goes on with:", answers(output)),
        (Some("allow"), Kind::Approval) => ("approved. The command would run.", field("additionalContext")),
        (Some("allow"), Kind::Plan) => ("approved. The agent would start on it.", field("additionalContext")),
        (Some("deny"), _) => ("denied. The agent is told:", field("permissionDecisionReason")),
        (Some("ask"), _) => {
            ("not decided. The agent's terminal would ask you:", field("permissionDecisionReason"))
        }
        _ => ("no objection. The agent's own permission settings apply.", String::new()),
    };
    say!("\n{} {meaning}", style(format!("Reply to the {kind}:")).bold());
    print::quote(&quoted);
}

/// Each question with its answer, one to a line.
fn answers(output: &Value) -> String {
    let answers = output["updatedInput"]["answers"].as_object().into_iter().flatten();
    answers.filter_map(|(question, answer)| Some(format!("{question} {}\n", answer.as_str()?))).collect()
}
