//! A request's state in one word.

use serde::{Deserialize, Serialize};

/// As the API and the log give it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pending,
    Approved,
    Denied,
    Answered,
    /// Handed back to the terminal.
    Released,
    Expired,
    Withdrawn,
    Superseded,
}

display_as_word!(Status);
