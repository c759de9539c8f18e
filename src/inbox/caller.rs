//! Who is using the inbox, and so what they may see and do.

use super::refusal::Refusal;
use super::shared::Inbox;
use super::store::Viewer;

/// Who is calling. Whatever accepts a connection checks the caller, and adds this to each request.
#[derive(Debug, Clone)]
pub struct Caller {
    /// `cli`, `web` or a channel. Becomes `decided_by`.
    pub by: String,
    /// Set for every connection to the daemon's socket, which an agent's processes can reach too.
    pub pid: Option<u32>,
    /// Set on a hub.
    pub person: Option<String>,
}

impl Caller {
    pub fn viewer(&self) -> Viewer<'_> {
        self.person.as_deref()
    }

    /// A hub's own channel sees everyone's requests, and so may touch none.
    pub fn ensure_person(&self, inbox: &Inbox) -> Result<(), Refusal> {
        match (inbox.local(), self.pid) {
            (Some(local), Some(pid)) => {
                local.ensure_person(pid).map_err(|error| Refusal::Forbidden(error.to_string()))
            }
            (None, _) if self.person.is_none() => {
                Err(Refusal::Forbidden("this channel belongs to no person, so it cannot act for one".into()))
            }
            _ => Ok(()),
        }
    }
}
