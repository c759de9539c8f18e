//! Lets any part of the daemon have grants exchanged with the hub. `link::grants` does the work.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use tokio::sync::watch;

/// A call may be waiting. If its grant comes later, that still settles its request.
const TIMEOUT: Duration = Duration::from_secs(2);

/// How the rest of the daemon asks for an exchange. Each request gets the next number.
#[derive(Default)]
pub struct GrantExchange {
    pub(super) requested: watch::Sender<u64>,
    /// The latest request that has been tried, and whether it worked.
    pub(super) tried: watch::Sender<(u64, bool)>,
    /// The hub's count of changes to the owner's grants, as last heard.
    revision: AtomicI64,
}

impl GrantExchange {
    pub fn request(&self) {
        self.requested.send_modify(|number| *number += 1);
    }

    /// Says whether this machine and the hub now agree.
    pub async fn request_and_wait(&self) -> bool {
        self.request();
        let (number, mut tried) = (*self.requested.borrow(), self.tried.subscribe());
        let outcome = tokio::time::timeout(TIMEOUT, tried.wait_for(|(tried, _)| *tried >= number)).await;
        outcome.is_ok_and(|tried| tried.is_ok_and(|tried| tried.1))
    }

    pub(super) fn revision(&self) -> i64 {
        self.revision.load(Ordering::Relaxed)
    }

    pub(super) fn hear(&self, revision: i64) {
        if self.revision.swap(revision, Ordering::Relaxed) != revision {
            self.request();
        }
    }
}
