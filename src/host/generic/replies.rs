//! The reply: a `decision`, and what the caller needs to carry it out.

use serde_json::{Value, json};

use super::version::{VERSION, event};
use crate::host::reply::Reply;
use crate::host::{common, reasons};
use crate::model::{Answer, Json};

pub fn encode(payload: &Json, reply: &Reply, can_ask: bool) -> Value {
    let (decision, fields) = match reply {
        Reply::Silent => ("pass", json!({})),
        Reply::Tell(message) | Reply::Replace { message, .. } => ("pass", json!({"for_model": message})),
        Reply::Allow { reason, command, message, .. } => {
            // After a dialog, the message comes with the call's end.
            let message = message.as_ref().filter(|_| payload["event"] != "dialog");
            match command {
                None => ("allow", json!({"reason": reason, "for_model": message})),
                // A decision of its own, so that a caller that knows nothing of edits does not run the original.
                Some(command) => (
                    "edit",
                    json!({"command": command, "reason": reasons::edited(command), "for_model": message}),
                ),
            }
        }
        Reply::Answer(answers) => ("answer", json!({"answers": Vec::from_iter(answers.iter().map(strings))})),
        Reply::Ask(why) if !needs_permission(payload) => ("pass", json!({"reason": why})),
        Reply::Ask(why) if can_ask => ("ask", json!({"reason": why})),
        Reply::Ask(why) => ("deny", json!({"reason": reasons::cannot_ask(why)})),
        Reply::Deny(reason) | Reply::Cancel(reason) => ("deny", json!({"reason": reason})),
        Reply::Defer => {
            ("deny", json!({"reason": reasons::cannot_ask("holdpoint: nobody has decided yet.")}))
        }
        Reply::Stop(reason) => ("stop", json!({"reason": reason})),
        Reply::Continue(message) | Reply::Wake(message) => ("continue", json!({"prompt": message})),
    };
    let mut output = json!({"version": VERSION, "decision": decision});
    for (key, value) in common::without_nulls(fields).as_object().into_iter().flatten() {
        output[key] = value.clone();
    }
    output
}

/// Whether `pass` might let a call run that nobody has agreed to. What cannot be read may be any call.
fn needs_permission(payload: &Json) -> bool {
    match event(payload) {
        Ok("call") => payload.field("call")["kind"] != "question",
        Ok(_) => false,
        Err(_) => true,
    }
}

/// The chosen labels, then the person's own words.
fn strings(answer: &Answer) -> Vec<&String> {
    answer.labels.iter().chain(&answer.text).collect()
}
