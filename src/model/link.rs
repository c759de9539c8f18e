//! What passes between a machine and the inbox that it has joined.
//!
//! The machine makes every connection. It *publishes* what has changed, and *waits*, by a long poll, for what
//! people want it to do. Both ends may be of different releases, so fields are only ever added, each with a default,
//! and a list holds plain JSON where one item that cannot be read must not spoil the rest.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::decision_form::DecisionForm;
use super::request::Request;
use super::text;

/// It goes up only for a change that an older peer could not safely ignore.
pub const PROTOCOL: u32 = 1;
pub const LARGEST_BODY: usize = 1 << 20;
/// In each list of [`GrantChanges`].
pub const MOST_GRANT_CHANGES: usize = 50;
/// How long the inbox holds a poll open.
pub const POLL: Duration = Duration::from_secs(20);

pub mod header {
    pub const PROTOCOL: &str = "holdpoint-protocol";
    pub const VERSION: &str = "holdpoint-version";
    /// Tells apart the daemons that share a token.
    pub const DAEMON: &str = "holdpoint-daemon";
    /// The inbox signs this together with its reply, so that nothing else can speak for it.
    pub const NONCE: &str = "holdpoint-nonce";
    pub const SIGNATURE: &str = "holdpoint-signature";
}

/// The reply to `hello`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Welcome {
    pub machine: String,
    /// Set on a hub.
    pub owner: Option<String>,
    pub version: String,
    /// Whether someone would see a request.
    pub is_watched: bool,
    /// The text of the team policy, or nothing.
    pub policy: String,
}

/// The body of `publish`. All of it is masked.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Publication {
    /// The number of the machine's latest event.
    pub revision: i64,
    pub requests: Vec<Value>,
    /// The ids of requests that the inbox has as pending, and the machine no longer knows.
    pub gone: Vec<String>,
    /// Each of these two lists is whole, and is left out if it has not changed.
    pub agents: Option<Vec<Value>>,
    pub losses: Option<Vec<Value>>,
    pub results: Vec<CommandResult>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// The requests that were not taken, each with the reason.
    pub refused: Vec<(String, String)>,
}

/// The body of `wait`: what the machine has already.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Known {
    /// The SHA-256 of its copy of the team policy, if it keeps one.
    pub policy: Option<String>,
    pub epoch: String,
    pub commands: Vec<String>,
    /// Left out by a machine that exchanges no grants.
    pub grants: Option<i64>,
}

/// The reply to `wait`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct News {
    /// The text of the team policy, if the machine's copy differs. It is empty where there is none.
    pub policy: Option<String>,
    pub epoch: String,
    /// With a new epoch: the ids of the machine's requests that the inbox has as pending.
    pub pending: Vec<String>,
    /// Each an [`Order`].
    pub commands: Vec<Value>,
    /// The revision of its owner's grants.
    pub grants: i64,
}

impl News {
    pub fn is_new_to(&self, known: &Known) -> bool {
        self.policy.is_some()
            || self.epoch != known.epoch
            || !self.commands.is_empty()
            || known.grants.is_some_and(|known| known != self.grants)
    }
}

/// The body of `grants`: what the machine has granted and revoked, and has had no reply to.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GrantChanges {
    /// The hashes of the remotes whose grants it wants.
    pub remotes: BTreeSet<String>,
    pub added: Vec<Value>,
    pub revoked: Vec<String>,
}

/// The reply to `grants`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StandingGrants {
    /// All that its owner has for those remotes.
    pub grants: Vec<Value>,
    /// The ids of the new grants that were not taken.
    pub refused: Vec<String>,
    /// Whether grants that are made on this machine follow its owner.
    pub takes_grants: bool,
}

/// A command, and who gives it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Order {
    pub id: String,
    /// `cli`, `web` or a channel.
    pub by: String,
    /// On a hub.
    pub person: Option<String>,
    pub command: Command,
}

/// All that a person can have a machine do. Each is safe to receive twice.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Decide {
        request: String,
        form: Box<DecisionForm>,
    },
    /// `rule` is the one that the person saw.
    StopAsking {
        request: String,
        rule: Option<String>,
        note: Option<String>,
    },
    Tell {
        session: String,
        text: String,
    },
    Stop {
        session: String,
    },
    Undo {
        entry: String,
        what: UndoForm,
    },
    Dismiss {
        entry: String,
    },
}

impl Command {
    /// What is done, and to what, for a log. It has none of the person's words.
    pub fn summary(&self) -> (String, &str) {
        match self {
            Self::Decide { request, form } => (form.decision.to_string(), request),
            Self::StopAsking { request, .. } => ("stop-asking".into(), request),
            Self::Tell { session, .. } => ("tell".into(), session),
            Self::Stop { session } => ("stop".into(), session),
            Self::Undo { entry, .. } => ("undo".into(), entry),
            Self::Dismiss { entry } => ("dismiss".into(), entry),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UndoForm {
    /// What to restore, as the entry lists it. Empty means all.
    pub paths: Vec<String>,
    /// Replace later work. The paths are then those that the person was shown as having some.
    pub force: bool,
    /// The paths are all that an undo of the whole entry left alone.
    pub is_rest: bool,
}

/// As the API would answer: an HTTP status, and the body that goes with it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CommandResult {
    pub id: String,
    pub status: u16,
    pub body: Value,
}

/// The digest of a copy. Each end works it out from the text that is shown, so whoever has only the machine's token
/// cannot have one call approved by showing another.
pub fn digest(Request { id, asked, .. }: &Request) -> String {
    let diffs: Vec<_> = asked.diffs.iter().map(|diff| [&diff.path, &diff.diff]).collect();
    let effects: Vec<_> = asked.effects.iter().map(|effect| [&effect.title, &effect.detail]).collect();
    let questions: Vec<_> = asked.questions.iter().map(|question| &question.question).collect();
    let call = json!([asked.title, asked.summary, asked.command, asked.input, asked.plan, asked.cwd]);
    text::sha256(json!([id, call, diffs, effects, questions, asked.covers]).to_string())
}

/// What the inbox signs. With the token and the nonce in it, a reply is good for one machine and one call.
pub fn signed_text(token: &str, nonce: &str, body: &[u8]) -> Vec<u8> {
    [text::sha256(token).as_bytes(), text::sha256(nonce).as_bytes(), body].concat()
}

/// The name of a person or a machine.
pub fn check_name(name: &str) -> Result<()> {
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "._-@".contains(letter));
    ensure!(
        is_plain && name.starts_with(char::is_alphanumeric) && name.chars().count() <= 64,
        "{name:?} cannot be a name; use up to 64 letters, digits and . _ - @, and start with a letter or a digit"
    );
    Ok(())
}

/// Whether it could be the id of a request or of an entry on the timeline.
pub fn is_id(id: &str) -> bool {
    (1..=32).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
}
