//! What a payload means, whichever host sent it.

use crate::model::{Call, Ending, Origin};

/// Why the hook was run.
pub enum HookEvent {
    /// A call is about to be made.
    Call(Call, PromptMode),
    /// The host is about to ask a person about a call.
    Prompt {
        call: Call,
        prompt_mode: PromptMode,
        /// The host asks because the person wants a plan first, which no grant should override.
        planning: bool,
    },
    /// An MCP server asks for a form to be filled in. The call holds its fields as questions.
    Form(Call, PromptMode),
    /// The host is about to ask something that only its own dialog can show.
    TerminalQuestion {
        origin: Origin,
        question: String,
        prompt_mode: PromptMode,
    },
    Lifecycle(Origin, Lifecycle),
    Other,
}

/// When the host would show its own prompt, as far as the hook can tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PromptMode {
    /// While the hook runs, so its dialog can race a remote answer.
    Concurrent,
    /// Only once the hook has ended.
    AfterHook,
    /// Never, as nobody is at a terminal.
    Headless { can_defer: bool },
    /// Most likely a payload piped in by hand.
    Unknown,
}

pub enum Lifecycle {
    SessionStart,
    TurnStart(Prompt),
    TurnEnd(TurnEnd),
    CallsEnded(Vec<(Call, Ending)>),
    /// Every open call of this agent has ended so.
    Interrupted(Ending),
    /// The agent's working folder has changed.
    FolderChanged,
    /// A file that some hook had the host watch has changed.
    FileChanged,
    SessionEnd,
}

/// What starts a turn.
pub enum Prompt {
    Typed(String),
    /// The host's own, such as a subagent's report or a wake-up.
    Notification(String),
}

#[derive(Default)]
pub struct TurnEnd {
    pub last_message: Option<String>,
    /// The host's name for the error that ended it.
    pub error: Option<String>,
    pub background: Background,
}

/// What a turn has left running.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Background {
    #[default]
    None,
    /// Such as a dev server, which may never end.
    Commands,
    Agents,
}
