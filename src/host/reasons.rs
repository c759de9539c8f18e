//! Messages for the model, for replies that a host does not support.
//!
//! Some hosts cannot ask, take an answer or run an edited command. The hook then denies the call, and one of
//! these texts, as the reason, tells the model what really happened.

use crate::model::Answer;

pub const NO_WORKAROUND: &str = "Do not try to get the same result another way.";

/// For a host that cannot be made to ask.
pub fn cannot_ask(why: &str) -> String {
    format!(
        "{why}\nThe user cannot be prompted here, so this call did not run. {NO_WORKAROUND} Tell the user."
    )
}

/// For a host that takes no answers from a hook, and shows this to the model as an error.
pub fn answered(answers: &[Answer]) -> String {
    let lines: String =
        answers.iter().map(|answer| format!("\n{:?}: {:?}", answer.question, answer.summary())).collect();
    format!("This is not an error: the user answered through holdpoint.{lines}\nGo on, and do not ask again.")
}

/// For a host that would ignore the edit, and run the command as it was.
pub fn edited(command: &str) -> String {
    format!("This call did not run, as the user edited its command. Run this one in its place:\n{command}\n")
}
