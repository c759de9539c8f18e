//! A model's opinion of a request.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Exactly what the reviewer must reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Review {
    #[serde(rename = "decision")]
    pub opinion: Opinion,
    pub risk: Risk,
    /// The call has strayed from what the user asked for.
    pub drifted: bool,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Opinion {
    Approve,
    Deny,
    Unsure,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    Low,
    Medium,
    High,
}

display_as_word!(Opinion, Risk);

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let drift = if self.drifted { ", not what the user asked for" } else { "" };
        write!(f, "{}, {} risk{drift}: {}", self.opinion, self.risk, self.reason)
    }
}
