//! The state that all parts of the daemon share.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use tokio::sync::watch;

use super::grant_exchange::GrantExchange;
use super::queue::Queue;
use crate::checkpoint::Watches;
use crate::inbox::{Inbox, blocking, channels};
use crate::state::Paths;
use crate::state::instance::Instance;

pub struct Daemon {
    pub(super) paths: Paths,
    pub(super) instance: Instance,
    pub(super) queue: Queue,
    pub(super) inbox: Arc<Inbox>,
    pub(super) channels: Arc<channels::Workers>,
    /// Set once the state folder is gone, which ends every wait.
    pub(super) is_removed: watch::Sender<bool>,
    pub(super) watching: Watching,
    pub(super) grant_exchange: GrantExchange,
}

impl Daemon {
    /// [`blocking`], for work that needs only the paths.
    pub(super) async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Paths) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let paths = self.paths.clone();
        blocking(move || work(&paths)).await
    }
}

/// What `watching` keeps between questions.
#[derive(Default)]
pub struct Watching {
    pub watches: Mutex<Watches>,
    /// The trees whose first checkpoint is under way.
    pub unfinished: Mutex<HashSet<PathBuf>>,
    /// Sent to with each question, because a daemon that is being asked is not idle.
    pub asked: watch::Sender<()>,
}
