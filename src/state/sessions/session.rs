//! What is known of one session, and how the host's events change it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::mailbox::Mailbox;
use crate::model::{AgentNotice, NoticeReason, Request, Wake, text, units};
use crate::platform::Process;

const LONGEST_TASK: usize = 300;
/// A session whose process is unknown counts as gone after this long in one state.
const LONGEST_SILENCE: Duration = Duration::from_hours(24);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub id: String,
    pub host: String,
    pub project_root: Option<PathBuf>,
    pub process: Option<Process>,
    /// Nobody is at a terminal, as with `claude -p`.
    pub is_headless: bool,
    pub wake: Wake,
    /// Whether the host has ever told us that a turn starts. Some hosts and hand-written entries do not.
    pub has_turns: bool,
    /// The host's permission modes that it has been in.
    pub modes: BTreeSet<String>,

    pub activity: Activity,
    pub since: Timestamp,
    pub dialog: Option<OpenDialog>,
    pub end: Option<End>,
    pub notice: Option<AgentNotice>,

    /// What it was last told to do, masked.
    pub task: Option<String>,
    /// Masked.
    pub last_message: Option<String>,
    pub mailbox: Mailbox,
}

/// What the session's main agent is doing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// It has had no prompt yet.
    #[default]
    New,
    Working,
    /// Its turn is over, but its subagents are at work, and their reports will start another.
    Delegating,
    Finished,
    /// It ended its turn on a question.
    Asking,
    /// By the person at its terminal.
    Interrupted,
    /// By `holdpoint stop`.
    Stopped,
    /// With the host's name for the error.
    Failed(String),
}

/// The host is asking the person at its terminal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenDialog {
    /// The subagent whose call it is about.
    pub agent: Option<String>,
    pub since: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub at: Timestamp,
    /// The host said so. Otherwise its process was found to be gone.
    pub is_orderly: bool,
}

impl Session {
    /// All that is known of a session whose hook runs only before calls.
    pub fn of_request(Request { asked, .. }: &Request) -> Self {
        Self {
            id: asked.session.clone(),
            host: asked.host.clone(),
            project_root: asked.project_root.clone(),
            activity: Activity::Working,
            since: asked.created_at,
            ..Self::default()
        }
    }

    /// "Yes" or "go on" continues a task, and does not replace it.
    pub fn set_task(&mut self, prompt: &str) {
        let words: Vec<&str> = prompt.split_whitespace().take(LONGEST_TASK).collect();
        if words.len() > 2 || (self.task.is_none() && !words.is_empty()) {
            self.task = Some(text::clip(&words.join(" "), LONGEST_TASK).into_owned());
        }
    }

    /// For `keep_conversation = false`.
    pub fn forget_conversation(&mut self) {
        (self.task, self.last_message) = (None, None);
        self.mailbox.forget_texts();
    }

    pub fn is_busy(&self) -> bool {
        matches!(self.activity, Activity::Working | Activity::Delegating)
    }

    /// Work that goes on keeps its start, so that a task's whole length counts.
    pub fn set_activity(&mut self, activity: Activity, now: Timestamp) {
        let was_busy = self.is_busy();
        (self.activity, self.notice) = (activity, None);
        if !(was_busy && self.is_busy()) {
            self.since = now;
        }
        self.dialog.take_if(|dialog| dialog.agent.is_none() || self.activity != Activity::Delegating);
    }

    /// Ends the turn, and notes whether that is worth a notification.
    pub fn end_turn(&mut self, activity: Activity, long_turn: Duration, now: Timestamp) {
        let is_long = self.is_busy() && units::between(self.since, now) >= long_turn;
        self.set_activity(activity, now);
        if self.is_busy() {
            return;
        }
        let (asked_by, was_stopped) = (self.mailbox.asked_by.take(), self.mailbox.stop.take().is_some());
        let reason = match self.activity {
            Activity::Failed(_) => Some(NoticeReason::Failed),
            _ if was_stopped => None,
            Activity::Asking => Some(NoticeReason::Question),
            _ if is_long => Some(NoticeReason::Finished),
            _ => asked_by.as_ref().map(|_| NoticeReason::Reply),
        };
        self.notice = reason.map(|reason| AgentNotice { reason, at: now, asked_by });
    }

    /// Whoever ends a session in its terminal needs no notification. A headless one ends by itself.
    pub fn end(&mut self, end: End) {
        self.end.get_or_insert(end);
        self.notice.take_if(|_| !self.is_headless);
        (self.dialog, self.mailbox.stop) = (None, None);
        self.mailbox.give_up("The session ended first.");
    }

    /// Whether it has ended without a word.
    pub fn is_gone(&self, now: Timestamp) -> bool {
        let is_silent = || units::between(self.since, now) > LONGEST_SILENCE;
        self.end.is_none() && self.process.as_ref().map_or_else(is_silent, |process| !process.is_alive())
    }

    /// Whether a message is waiting, and no call will come to fetch it.
    pub fn needs_waking(&self) -> bool {
        self.end.is_none() && self.activity != Activity::Working && self.mailbox.has_unsent()
    }

    /// Whether its next call would change the record.
    pub(super) fn is_due(&self) -> bool {
        let has_mail = self.mailbox.has_unsent() || self.mailbox.stop.is_some();
        self.end.is_none() && (has_mail || self.dialog.is_some() || !self.is_busy())
    }
}
