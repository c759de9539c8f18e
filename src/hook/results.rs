//! The reply after a call: messages for the model, and with `mask_results`, a result without secrets.

use serde_json::Value;

use super::context::Run;
use crate::host::Reply;
use crate::model::{Mode, Origin, Secrets};

const MASKED: &str = "holdpoint masked secrets in this result. Do not try to read them another way, and do not \
                      write the masks back into a file.";

pub(super) fn reply(run: &Run, origin: &Origin, mut messages: Vec<String>) -> Reply {
    let is_on = run.config.mask_results && run.config.mode != Mode::Observe;
    if is_on && let Some(original) = run.host.result(run.payload) {
        let result = masked(original, &run.secrets_near(origin));
        if result != *original {
            messages.push(MASKED.to_owned());
            return Reply::Replace { result, message: messages.join("\n") };
        }
    }
    if messages.is_empty() { Reply::Silent } else { Reply::Tell(messages.join("\n")) }
}

/// The host checks the result's shape, so only the text in it changes. Only certain secrets are masked:
/// source code has many values that are merely named like passwords, and the model must be able to quote those.
fn masked(value: &Value, secrets: &Secrets) -> Value {
    match value {
        Value::String(text) => secrets.mask_certain(text).into(),
        Value::Array(items) => items.iter().map(|item| masked(item, secrets)).collect(),
        // An image or a PDF, which a mask would break.
        Value::Object(fields) if fields.contains_key("base64") || value["type"] == "image" => value.clone(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key.clone(), masked(field, secrets))).collect()
        }
        other => other.clone(),
    }
}
