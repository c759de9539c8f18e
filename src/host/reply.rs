//! What the hook answers, whichever host it is for.

use serde_json::Value;

use crate::model::Answer;

/// By which a hook with `asyncRewake` says that its stderr is to start a turn.
pub const WAKE_EXIT_CODE: u8 = 2;

#[derive(Debug, Clone, PartialEq)]
pub enum Reply {
    Silent,
    Allow {
        reason: String,
        /// Runs in place of the agent's command.
        command: Option<String>,
        /// The host's permission mode from now on.
        mode: Option<String>,
        /// For the model.
        message: Option<String>,
    },
    Answer(Vec<Answer>),
    Deny(String),
    /// Let the host ask. This is the fallback, so each host makes of it the safest thing it can.
    Ask(String),
    Defer,
    /// Deny the call, and end the turn if the host can.
    Stop(String),
    /// Tell the model this, in place of ending the turn.
    Continue(String),
    /// Start a turn with this.
    Wake(String),
    /// Do not start this turn.
    Cancel(String),
    /// Tell the model something about a call that has run.
    Tell(String),
    /// Give the model this in place of what `Host::result` found.
    Replace {
        result: Value,
        message: String,
    },
}
