//! The files through which the hook tells the jail about a session and its calls.
//!
//! When a session starts, the hook writes a [`JailedSession`], which fixes the project that the jail opens.
//! Before each shell call it writes a [`Ticket`] with any extra access that the call asks for. `holdpoint
//! jail --session` takes that ticket when the call's shell starts.
//!
//! No jailed process can reach these files, which is why the jail can trust them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::paths::Paths;
use super::{files, notes};
use crate::model::{Call, Ending, text};

/// A host may report a background call as ended just before its shell starts.
const LATE_START_GRACE: Duration = Duration::from_mins(1);
const TICKET: &str = "ticket";
/// An empty file beside a ticket says that its call has run.
const RAN: &str = "ran";

/// Fixed when the session starts, so that nothing a command does can move its jail.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JailedSession {
    pub host: String,
    pub id: String,
    pub project: PathBuf,
    /// The host's file that each shell runs first, and that restarts the shell in the jail.
    #[serde(rename = "entrance")]
    pub startup_file: PathBuf,
    /// As the hook sees them. A shell's start-up files may have changed the environment.
    pub paths: Paths,
}

/// The access that a call gets beyond the jail's usual limits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Widening {
    pub outside: bool,
    pub write: Vec<PathBuf>,
    pub read: Vec<PathBuf>,
}

/// Left for a shell call that may be about to run, and taken by its shell.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ticket {
    /// The digest of the command: a shell knows its command, but not the id of its call.
    command: String,
    cwd: Option<PathBuf>,
    agent: Option<String>,
    pub turn: Option<String>,
    pub widening: Widening,
}

/// The files of one session.
pub struct SessionFolder(pub PathBuf);

pub fn root(paths: &Paths) -> PathBuf {
    paths.state.join("jail")
}

/// Removes the folders of sessions that ended without a SessionEnd event.
pub fn sweep(paths: &Paths) {
    let abandoned = files::children(&root(paths)).filter(|folder| files::is_older(folder, notes::KEPT));
    abandoned.for_each(|folder| SessionFolder(folder).remove());
}

impl SessionFolder {
    pub fn of(paths: &Paths, session: &str) -> Self {
        Self(root(paths).join(text::sha256(session)))
    }

    pub fn session(&self) -> Option<JailedSession> {
        files::read_json(&self.0.join("session.json"))
    }

    pub fn begin(&self, session: &JailedSession) -> Result<()> {
        files::write_json(&self.0.join("session.json"), session)
    }

    pub fn remove(&self) {
        let _ = fs::remove_dir_all(&self.0);
    }

    /// Records that a shell has entered the jail, which proves that the host runs the startup file.
    pub fn mark_entered(&self) -> Result<()> {
        files::append(&self.0.join("entered")).map(drop)
    }

    pub fn was_entered(&self) -> bool {
        self.0.join("entered").exists()
    }

    /// The latest error of this turn that came from the jail's boundary.
    pub fn failure(&self) -> Option<String> {
        files::read_json(&self.0.join("failure.json"))
    }

    pub fn set_failure(&self, line: &str) -> Result<()> {
        files::write_json(&self.0.join("failure.json"), &line)
    }

    pub fn clear_failure(&self) {
        let _ = fs::remove_file(self.0.join("failure.json"));
    }

    /// Replaces any earlier ticket of the same call.
    pub fn issue(&self, call: &Call, widening: Widening) -> Result<()> {
        let origin = &call.origin;
        let ticket = Ticket {
            command: digest(call.command().unwrap_or_default()),
            cwd: origin.cwd.as_ref().and_then(|cwd| cwd.canonicalize().ok()),
            agent: origin.agent.clone(),
            turn: origin.turn.clone(),
            widening,
        };
        files::write_json(&self.ticket_path(call), &ticket)
    }

    /// Uses up a ticket for this command.
    ///
    /// A ticket is issued before anyone decides, because a Yes in the host's own dialog reaches no
    /// hook. So a wide one may be lying here unapproved while another call with the same command
    /// starts. That call has a ticket too, and taking the narrowest keeps it from using the wide one.
    pub fn take(&self, command: &str, cwd: &Path) -> Option<Ticket> {
        let command = digest(command);
        let mut tickets = self.tickets();
        tickets.retain(|(_, ticket)| ticket.command == command);
        tickets.sort_by_key(|(_, ticket)| (ticket.widening.size(), ticket.cwd.as_deref() != Some(cwd)));
        let alike = |size| tickets.iter().filter(move |(_, ticket)| ticket.widening.size() == size);
        let (_, ticket) = tickets.iter().find(|(path, _)| fs::remove_file(path).is_ok())?;
        // If two are equally wide but differ, we cannot tell which one was approved.
        let is_clear = alike(ticket.widening.size()).all(|(_, other)| other.widening == ticket.widening);
        (is_clear && ticket.cwd.as_deref() == Some(cwd)).then(|| ticket.clone())
    }

    /// Withdraws the ticket of a call that is over. That of a call that ran stays a little longer.
    pub fn end(&self, call: &Call, ending: &Ending) {
        let path = self.ticket_path(call);
        if !matches!(ending, Ending::Ran { .. }) {
            return withdraw(&path);
        }
        if path.exists() {
            let _ = files::append(&path.with_extension(RAN));
        }
    }

    /// Withdraws the tickets of an agent whose calls were cut short.
    pub fn interrupt(&self, agent: Option<&str>) {
        let cut_short = self.tickets().into_iter().filter(|(_, ticket)| ticket.agent.as_deref() == agent);
        cut_short.for_each(|(path, _)| withdraw(&path));
    }

    fn tickets(&self) -> Vec<(PathBuf, Ticket)> {
        let ending_in =
            |end| files::children(&self.0).filter(move |path| path.extension().is_some_and(|it| it == end));
        for lapsed in ending_in(RAN).filter(|mark| files::is_older(mark, LATE_START_GRACE)) {
            let _ = fs::remove_file(lapsed.with_extension(TICKET));
            let _ = fs::remove_file(lapsed);
        }
        ending_in(TICKET).filter_map(|path| files::read_json(&path).map(|ticket| (path, ticket))).collect()
    }

    fn ticket_path(&self, call: &Call) -> PathBuf {
        let name = call.id.as_ref().map_or_else(|| call.pairing_key(), text::sha256);
        self.0.join(name).with_extension(TICKET)
    }
}

impl Widening {
    fn size(&self) -> (bool, usize, usize) {
        (self.outside, self.write.len(), self.read.len())
    }
}

fn withdraw(ticket: &Path) {
    if !ticket.with_extension(RAN).exists() {
        let _ = fs::remove_file(ticket);
    }
}

fn digest(command: &str) -> String {
    text::sha256(command.trim())
}
