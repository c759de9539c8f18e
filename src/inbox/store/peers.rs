//! Whom a row belongs to: a person, their machine, and the daemon there.

use jiff::Timestamp;
use serde::Serialize;

/// The person on a hub who is looking. With `None`, nothing is hidden.
pub type Viewer<'a> = Option<&'a str>;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Machine {
    pub name: String,
    /// On a hub.
    pub owner: Option<String>,
    /// The grants that are made on it do not follow its owner.
    pub keeps_grants: bool,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone)]
pub struct Link {
    pub id: String,
    pub machine: Machine,
    /// Of holdpoint there.
    pub version: String,
}
