//! Where the person is in `watch`, which decides what each key means.

use super::batch::Batch;

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Requests,
    Agents,
}

pub enum Mode {
    Browse,
    Help,
    /// Choosing a scope or a mode, with the cursor's index.
    Choose(usize),
    /// Shows the rule that "stop asking" would add.
    Rule,
    Edit,
    Deny,
    Answer,
    All(Batch),
    /// Typing a message to an agent.
    Reply,
    /// Asks whether to stop an agent.
    Stop,
}

/// A key, and what it does.
pub type Key = (&'static str, &'static str);
