//! What passes between a hook and the daemon, beside the request that people see.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::grant::GrantContext;
use super::request::Request;
use super::stakes::Stakes;
use super::subject::Subject;

/// A request as its hook hands it to the daemon.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Draft {
    pub request: Request,
    pub terms: Terms,
}

/// What the daemon needs in order to act on a request without judging it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    /// The same for the same session, call id and input, which park once.
    pub key: Option<String>,
    /// Policy held the call. Otherwise it is a question, a plan or a prompt of the host's own.
    pub held: bool,
    pub place: GrantContext,
    pub stakes: Stakes,
    /// What an approval with a scope remembers.
    pub grants: Vec<Subject>,
    /// Grants for all of these settle the request. Empty if no grant can.
    pub settled_by: Vec<Subject>,
}

/// How a hook waits for its request.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Wait {
    pub time: Duration,
    /// When the time is up, the request stays pending for a later hook.
    pub defer: bool,
}

/// The daemon's word on a request, to its hook.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Parked {
    pub request: Request,
    /// What was at stake when the request was first shown.
    pub shown: Stakes,
}
