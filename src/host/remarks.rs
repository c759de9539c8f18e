//! Messages that go out with the hook's reply, whatever the reply is: a notice of lost work, say, or a
//! warning.
//!
//! Any step of a run can add one to [`Remarks`], for the person or for the model. They are merged into the
//! host's output at the end.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use serde_json::{Value, json};

/// Clones share one list, so that any step of a run can add to it.
#[derive(Debug, Clone, Default)]
pub struct Remarks {
    for_person: Rc<RefCell<Vec<String>>>,
    for_model: Rc<RefCell<Vec<String>>>,
    watched: Rc<RefCell<Option<PathBuf>>>,
}

/// Where a host takes a message for the model, in the output of one event.
pub enum ContextField {
    None,
    /// `hookSpecificOutput.additionalContext`, beside this event's name.
    Specific(String),
    /// A field of this name at the top.
    Top(&'static str),
}

impl Remarks {
    pub fn tell_person(&self, text: String) {
        self.for_person.borrow_mut().push(text);
    }

    pub fn tell_model(&self, text: String) {
        self.for_model.borrow_mut().push(text);
    }

    /// Asks the host to run the hook when this file changes.
    pub fn watch(&self, file: PathBuf) {
        self.watched.replace(Some(file));
    }

    /// The output, with the remarks after any text that it has for the same reader.
    pub(super) fn added_to(
        &self,
        output: Option<Value>,
        event: Option<&str>,
        context: ContextField,
    ) -> Option<Value> {
        let (for_person, for_model) = (self.for_person.borrow(), self.for_model.borrow());
        let watched = self.watched.borrow();
        if for_person.is_empty() && for_model.is_empty() && watched.is_none() {
            return output;
        }
        let mut output = output.unwrap_or_else(|| json!({}));
        if !for_person.is_empty() {
            append(&mut output["systemMessage"], &for_person);
        }
        if let Some(file) = &*watched {
            output["hookSpecificOutput"]["hookEventName"] = event.into();
            output["hookSpecificOutput"]["watchPaths"] = json!([file.to_string_lossy()]);
        }
        match context {
            ContextField::Specific(event) if !for_model.is_empty() => {
                output["hookSpecificOutput"]["hookEventName"] = event.into();
                append(&mut output["hookSpecificOutput"]["additionalContext"], &for_model);
            }
            ContextField::Top(field) if !for_model.is_empty() => append(&mut output[field], &for_model),
            _ => {}
        }
        Some(output).filter(|output| *output != json!({}))
    }

    /// The same for the generic host, whose every reply has a field for each kind of remark.
    pub(super) fn added_to_generic(&self, mut output: Value) -> Value {
        for (field, texts) in [("for_model", &self.for_model), ("for_person", &self.for_person)] {
            if !texts.borrow().is_empty() {
                append(&mut output[field], &texts.borrow());
            }
        }
        if let Some(file) = &*self.watched.borrow() {
            output["watch"] = file.to_string_lossy().into();
        }
        output
    }
}

fn append(field: &mut Value, texts: &[String]) {
    *field = field
        .as_str()
        .into_iter()
        .chain(texts.iter().map(String::as_str))
        .collect::<Vec<_>>()
        .join("\n")
        .into();
}
