//! Notes: small files that one run of the hook leaves for the next run about the same call.
//!
//! A host runs the hook several times for one call: before it, when it prompts, and after it. The first run
//! writes a [`Note`] with the call's id and its [`Stage`]. Later runs find the note by the host's id for the
//! call or, where an event has none, by a pairing key made from the agent and the input. The last run removes
//! it.
//!
//! A read-only call leaves no note, so the events that follow it find nothing and stop there.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files;
use super::paths::Paths;
use crate::model::record::Record;
use crate::model::{Request, Stakes, text, units};

/// How long a note waits for an event that may never come, such as the resuming of a session.
pub const KEPT: Duration = Duration::from_hours(7 * 24);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Note {
    /// The id of the call's request, and of its entry on the timeline.
    pub id: String,
    /// The host's id for the call.
    pub call: Option<String>,
    pub agent: Option<String>,
    /// The call's pairing key, and after an edit that of the edited call.
    pub pairs: Vec<String>,
    pub stage: Stage,
    /// The daemon has a request for it.
    pub parked: bool,
    /// Set for a call that is left to the host's dialog, so that the answer there can be logged with no daemon.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Request>,
    /// For the model, once the call has run.
    pub message: Option<String>,
    pub at: Timestamp,
    /// Set for a call that is open on the timeline.
    pub record: Option<Record>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    /// Let through, though the host may still ask about it.
    Passed,
    /// Left to the host's dialog. When that opens, the request is offered in the inbox too.
    Asked,
    /// Left to the host's dialog alone: the hook has waited already, or will not wait.
    Waited,
    /// Approved with this much at stake. If the host still asks, the hook answers yes, once.
    Approved(Stakes),
    /// The session has stopped, and gets the decision when it is resumed.
    Deferred,
    /// Only the event for the call's end is still to come.
    Running,
}

/// The notes of one session.
pub struct Notes {
    folder: PathBuf,
}

impl Notes {
    pub fn of(paths: &Paths, session: &str) -> Self {
        Self { folder: root(paths).join(text::sha256(session)) }
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<Note> {
        let files =
            files::children(&self.folder).filter(|path| path.extension().is_some_and(|end| end == "json"));
        let mut notes: Vec<Note> = files.filter_map(|path| files::read_json(&path)).collect();
        notes.sort_by_key(|note| note.at);
        notes
    }

    pub fn has(&self, id: &str) -> bool {
        self.path(id).exists()
    }

    pub fn write(&self, note: &Note) -> Result<()> {
        // Another hook may remove the folder, as empty, just after this one has made it.
        let write = || files::write_json(&self.path(&note.id), note);
        write().or_else(|_| write())
    }

    /// Removes a note. Of several hooks that try at once, one gets `true`.
    pub fn take(&self, id: &str) -> bool {
        fs::remove_file(self.path(id)).is_ok()
    }

    /// Removes the session's folder, if it is empty.
    pub fn tidy(&self) {
        let _ = fs::remove_dir(&self.folder);
    }

    /// Removes a note whose only purpose was the checkpoint after its call.
    pub fn take_if_passed(&self, id: &str) {
        if files::read_json(&self.path(id)).is_some_and(|note: Note| note.stage == Stage::Passed) {
            self.take(id);
        }
    }

    fn path(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.json"))
    }
}

fn root(paths: &Paths) -> PathBuf {
    paths.state.join("calls")
}

fn sessions(paths: &Paths) -> impl Iterator<Item = Notes> {
    files::children(&root(paths)).map(|folder| Notes { folder })
}

/// Whether some request is waiting for its session to be resumed.
pub fn any_deferred(paths: &Paths) -> bool {
    sessions(paths).any(|notes| notes.all().iter().any(|note| note.stage == Stage::Deferred))
}

/// Removes the notes of sessions that ended without a SessionEnd event.
pub fn sweep(paths: &Paths) {
    let now = Timestamp::now();
    for notes in sessions(paths) {
        for note in notes.all().iter().filter(|note| units::between(note.at, now) > KEPT) {
            notes.take(&note.id);
        }
        notes.tidy();
    }
}
