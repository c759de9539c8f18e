//! The numbered events of `GET /v1/events`.

use serde::{Deserialize, Serialize};

use super::request::Request;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event {
    pub seq: i64,
    #[serde(rename = "type")]
    pub kind: EventKind,
    /// The request as it stands when the event is read, which may be later than the event.
    pub request: Request,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum EventKind {
    #[serde(rename = "request.created")]
    Created,
    /// It is no longer pending.
    #[serde(rename = "request.closed")]
    Closed,
    #[serde(rename = "request.updated")]
    Updated,
}

impl EventKind {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Created => "request.created",
            Self::Closed => "request.closed",
            Self::Updated => "request.updated",
        }
    }
}
