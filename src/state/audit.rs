//! The audit log, `audit.jsonl`: a line for each verdict other than `pass`, and for each decision.
//!
//! Hooks and the daemon append to it without a lock. A request gets a line when it is held and another when
//! it ends, and [`read`] keeps only the latest. Secrets are masked before a line is written. A full file is
//! rotated.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::paths::Paths;
use super::{env_files, files};
use crate::model::{Decider, Effect, Kind, Request, Secrets, Status, Verdict, display_as_word, text};

const VERSION: u32 = 1;
const ROTATE_AT: u64 = 8 << 20;
const OLDER_FILES: usize = 3;
const MAX_TEXT_LENGTH: usize = 4000;
const MAX_EFFECTS: usize = 20;

/// One line. Each stands alone, and a later line about a request replaces an earlier one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LogEntry {
    pub version: u32,
    /// When the call was made.
    pub at: Timestamp,
    /// When this line was written. Lines from 0.1.0 lack it.
    pub updated_at: Option<Timestamp>,
    /// The id of the request, and of its entry on the timeline.
    pub id: String,
    pub kind: Kind,
    /// Set for a request of another machine.
    pub machine: Option<String>,
    pub host: String,
    pub session: String,
    pub project: Option<String>,
    /// Lines from 0.1.0 lack it.
    pub project_root: Option<PathBuf>,
    pub tool: String,
    pub call: String,
    pub title: String,
    pub effects: Vec<Effect>,
    pub verdict: Verdict,
    /// The rule or grant that gave the verdict.
    pub reason: String,
    pub outcome: Outcome,
    pub decided_by: Option<String>,
    /// Their name on the hub.
    pub decided_by_person: Option<String>,
    /// The person's reason, note, edit or answers.
    pub said: Option<String>,
    /// The reviewer's opinion.
    pub review: Option<String>,
    pub waited_ms: Option<u64>,
    pub ran: Option<bool>,
}

/// How a call ended: by its verdict alone, or as its request did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// By a rule or a grant
    Allowed,
    /// It would have been stopped, but the mode was `observe`
    Observed,
    /// Still waiting, or left to the host's own prompt
    Held,
    /// By a person, the reviewer or a later grant
    Approved,
    /// By a person or a rule
    Denied,
    /// A question that got its answer
    Answered,
    /// Handed back to the agent's terminal
    Released,
    /// Nobody decided in time
    Expired,
    /// The agent stopped waiting
    Withdrawn,
    /// More was at stake by the time it was approved, so it was asked again
    Superseded,
}

display_as_word!(Outcome);

impl LogEntry {
    /// The line for a request as it stands.
    pub fn of(request: &Request) -> Self {
        Self::with(request, &env_files::secrets(request.asked.project_root.as_deref()))
    }

    /// The same for a copy of another machine's request, which was masked there.
    pub fn of_copy(request: &Request) -> Self {
        Self { updated_at: request.state.closed_at(), ..Self::with(request, &Secrets::default()) }
    }

    pub fn decider(&self) -> Option<Decider> {
        Some(Decider::named(self.decided_by.clone()?, self.decided_by_person.clone()))
    }

    fn with(request: &Request, secrets: &Secrets) -> Self {
        let Request { asked, state, .. } = request;
        let outcome = match state.status() {
            Status::Pending => Outcome::Held,
            Status::Approved => Outcome::Approved,
            Status::Denied => Outcome::Denied,
            Status::Answered => Outcome::Answered,
            Status::Released => Outcome::Released,
            Status::Expired => Outcome::Expired,
            Status::Withdrawn => Outcome::Withdrawn,
            Status::Superseded => Outcome::Superseded,
        };
        // Masking comes first: a secret cut in half would no longer be recognised.
        let clean = |text: &str| text::clip(&secrets.mask(text), MAX_TEXT_LENGTH).into_owned();
        let clean_effect = |effect: &Effect| Effect {
            target: clean(&effect.target),
            detail: clean(&effect.detail),
            title: clean(&effect.title),
            ..effect.clone()
        };
        let waited = state.closed_at().map(|end| end.duration_since(asked.created_at).as_millis());
        let decided = state.last_decided();
        Self {
            version: VERSION,
            at: asked.created_at,
            updated_at: Some(Timestamp::now()),
            id: request.id.clone(),
            kind: asked.kind,
            machine: asked.machine.clone(),
            host: asked.host.clone(),
            session: asked.session.clone(),
            project: asked.project.clone(),
            project_root: asked.project_root.clone(),
            tool: asked.tool.clone(),
            call: clean(&asked.summary),
            title: clean(&asked.title),
            effects: asked.effects.iter().take(MAX_EFFECTS).map(clean_effect).collect(),
            verdict: Verdict::Hold,
            reason: clean(&asked.reason),
            outcome,
            decided_by: decided.map(|decided| decided.by.to_string()),
            decided_by_person: decided.and_then(|decided| decided.by.name()).map(str::to_owned),
            said: decided.and_then(|decided| decided.decision.words()).as_deref().map(clean),
            review: request.review.as_ref().map(|review| clean(&review.to_string())),
            waited_ms: waited.map(|waited| waited.try_into().unwrap_or(0)),
            ran: state.ran(),
        }
    }
}

/// The current file for `age` 0, and older ones after it.
fn path(paths: &Paths, age: usize) -> PathBuf {
    paths.state.join(if age == 0 { "audit.jsonl".to_owned() } else { format!("audit.{age}.jsonl") })
}

pub fn append(paths: &Paths, entry: &LogEntry) -> Result<()> {
    let current = path(paths, 0);
    if is_full(&current) {
        // Whoever holds the lock is rotating already, and a late rotation loses nothing.
        let _ = files::locked(&paths.state.join("audit.lock"), Duration::ZERO, || rotate(paths));
    }
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    // One write, so that the lines of hooks that run at once never interleave.
    files::append(&current)?.write_all(&line).with_context(|| format!("cannot write {}", current.display()))
}

fn is_full(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.len() >= ROTATE_AT)
}

fn rotate(paths: &Paths) -> Result<()> {
    if is_full(&path(paths, 0)) {
        for age in (0..OLDER_FILES).rev().filter(|age| path(paths, *age).exists()) {
            fs::rename(path(paths, age), path(paths, age + 1))?;
        }
    }
    Ok(())
}

/// The log as read back.
#[derive(Debug, Default)]
pub struct Log {
    /// One for each call, oldest first.
    pub entries: Vec<LogEntry>,
    /// Lines that are damaged, or from a later release.
    pub unreadable: usize,
}

pub fn read(paths: &Paths) -> Result<Log> {
    let mut log = Log::default();
    let mut positions: HashMap<String, usize> = HashMap::new();
    for path in (0..=OLDER_FILES).rev().map(|age| path(paths, age)) {
        let bytes = match fs::read(&path) {
            Err(error) if files::is_absent(&error) => continue,
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        for line in bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
            let Some(entry) = parse_line(line) else {
                log.unreadable += 1;
                continue;
            };
            match positions.get(&entry.id) {
                // A resumed call is logged as held again, which is no news.
                Some(_) if entry.outcome == Outcome::Held => {}
                Some(position) => log.entries[*position] = entry,
                None => {
                    positions.insert(entry.id.clone(), log.entries.len());
                    log.entries.push(entry);
                }
            }
        }
    }
    Ok(log)
}

/// A full disk can leave half a line, with the next entry straight after it.
fn parse_line(line: &[u8]) -> Option<LogEntry> {
    let start = memchr::memmem::rfind(line, br#"{"version":"#).unwrap_or(0);
    serde_json::from_slice::<LogEntry>(&line[start..]).ok().filter(|entry| entry.version <= VERSION)
}
