//! What a person is told of a loss that nobody approved. The field names are public, through the webhook.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::timeline::TimelineEntry;

const MOST_LOST: usize = 100;

/// Unlike its entry on the timeline, it is small however much was lost.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LossNotice {
    /// The entry's.
    pub id: String,
    pub at: Timestamp,
    /// Set if it happened on another machine.
    #[serde(default)]
    pub machine: Option<String>,
    pub host: Option<String>,
    pub session: Option<String>,
    /// The project's label.
    pub project: String,
    pub project_root: String,
    pub call: Option<String>,
    /// The first of the files, branches and stashes that were lost.
    pub lost: Vec<String>,
    pub lost_count: usize,
    pub text: String,
    /// The command that brings the work back.
    pub undo: String,
}

impl LossNotice {
    /// `None` if the entry has no notice, or no longer.
    pub fn of(entry: TimelineEntry) -> Option<Self> {
        Some(Self {
            text: entry.notice?,
            undo: format!("holdpoint undo {}", entry.id),
            lost_count: entry.lost.len(),
            lost: entry.lost.into_iter().take(MOST_LOST).collect(),
            id: entry.id,
            at: entry.at,
            machine: None,
            host: entry.host,
            session: entry.session,
            project: entry.project,
            project_root: entry.project_root,
            call: entry.call,
        })
    }

    /// "shop", or "shop on devbox".
    pub fn place(&self) -> String {
        super::text::place(Some(&self.project), None, self.machine.as_deref())
    }

    pub fn headline(&self) -> &'static str {
        if self.lost_count > 0 { "Work was lost" } else { "A call ran without waiting" }
    }
}
