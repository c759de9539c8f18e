//! An agent as people see it: one running session of a host. The field names are public.
//!
//! As with a request, the words are chosen here and in the daemon, and each front end only lays them out.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::text;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    pub session: String,
    pub host: String,
    /// The machine that it runs on, if that is not this one.
    pub machine: Option<String>,
    /// Nobody is at its terminal, as with `claude -p`.
    pub headless: bool,
    /// The project's label.
    pub project: Option<String>,
    pub project_root: Option<PathBuf>,
    pub branch: Option<String>,
    /// What it was last told to do, masked.
    pub task: Option<String>,

    pub state: AgentState,
    /// When it came into that state.
    pub since: Timestamp,
    /// When its present turn, or rest, began. A wait for a decision is part of its turn.
    pub turn_since: Timestamp,
    /// The state in a few words: "Asks a question", "Failed: rate limit".
    pub status: String,
    /// It gets no further until a person acts.
    pub needs_person: bool,
    /// What it said at the end of its last turn, masked.
    pub last_message: Option<String>,
    /// The ids of its pending requests.
    pub requests: Vec<String>,
    /// Set while its last turn's end is worth a notification.
    pub notice: Option<AgentNotice>,

    /// The latest of the files that it has changed, from the project's root.
    pub files: Vec<String>,
    pub file_count: usize,
    /// Those of its files that another running agent has changed too.
    pub overlaps: Vec<Overlap>,

    /// The latest messages to it, oldest first.
    pub messages: Vec<Message>,
    /// When a message would reach it, as a sentence. `None` if it has ended.
    pub hears: Option<String>,
    /// It is idle, and a message would start a turn.
    pub can_wake: bool,
    pub can_stop: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AgentState {
    /// For a decision, here or in its terminal.
    Waiting,
    Failed,
    #[default]
    Idle,
    Working,
    Ended,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentNotice {
    pub reason: NoticeReason,
    pub at: Timestamp,
    /// Where the message came from that the turn answers. Someone is waiting there.
    pub asked_by: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NoticeReason {
    /// After a long turn.
    Finished,
    Question,
    Failed,
    /// After a short turn, which matters only to whoever asked for it.
    Reply,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overlap {
    pub path: String,
    /// The other agents.
    pub sessions: Vec<String>,
}

/// What a person has told an agent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: String,
    pub at: Timestamp,
    /// `cli`, `web` or a channel.
    pub by: String,
    /// Masked. `None` with `keep_conversation = false`.
    pub text: Option<String>,
    pub status: MessageStatus,
    /// When it will arrive, or why it did not, as a sentence.
    pub detail: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MessageStatus {
    Queued,
    Delivered,
    Undelivered,
}

/// How an idle session can be made to start a turn.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wake {
    #[default]
    Never,
    /// The host runs our hook when a file changes.
    WatchedFile,
    /// The host has a command that takes a prompt as its last argument.
    Command { program: PathBuf, arguments: Vec<String>, environment: Vec<(String, PathBuf)> },
}

display_as_word!(AgentState, MessageStatus);

impl Agent {
    /// "shop (feature)", or "shop (feature) on devbox".
    pub fn place(&self) -> String {
        text::place(self.project.as_deref(), self.branch.as_deref(), self.machine.as_deref())
    }

    /// "claude 68ba0e40".
    pub fn name(&self) -> String {
        text::one_line(&format!("{} {}", self.host, text::session(&self.session)), usize::MAX)
    }

    /// The end of its last message, on one line of at most `width` characters.
    pub fn last_words(&self, width: usize) -> Option<String> {
        let words =
            text::visible(self.last_message.as_ref()?).split_whitespace().collect::<Vec<_>>().join(" ");
        Some(text::clip_start(&words, width).into_owned())
    }

    /// "src/a.rs was also changed by 1f0c9d2e".
    pub fn warning(&self) -> Option<String> {
        let paths: Vec<&str> = self.overlaps.iter().map(|overlap| overlap.path.as_str()).collect();
        let mut others: Vec<String> =
            self.overlaps.iter().flat_map(|overlap| &overlap.sessions).map(|id| text::session(id)).collect();
        others.sort();
        others.dedup();
        let verb = if paths.len() == 1 { "was" } else { "were" };
        let warning = format!("{} {verb} also changed by {}", text::some_of(&paths), text::some_of(&others));
        (!paths.is_empty()).then(|| text::one_line(&warning, usize::MAX))
    }

    /// Those that need a person come first, and of them whoever has waited longest. The rest go newest first.
    pub fn sort(agents: &mut [Self]) {
        agents.sort_by_key(|agent| {
            let time = agent.since.as_microsecond();
            (!agent.needs_person, agent.state, if agent.needs_person { time } else { -time })
        });
    }
}

impl Message {
    /// "Delivered.", "Queued. It hears at its next call."
    pub fn progress(&self) -> String {
        let word = match self.status {
            MessageStatus::Queued => "Queued.",
            MessageStatus::Delivered => "Delivered.",
            MessageStatus::Undelivered => "Not delivered.",
        };
        self.detail.iter().fold(word.to_owned(), |word, detail| format!("{word} {detail}"))
    }
}
