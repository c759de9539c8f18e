//! Notices that the state folder has been removed or moved while the daemon runs.
//!
//! Nobody could then reach the daemon to decide anything, so it must let its hooks go and stop. The sign is
//! that `daemon.json` is no longer its own. Linux reports that, and macOS is polled.

use std::io;
use std::time::Duration;

use tokio::net::unix::pipe::Receiver;

use super::shared::Daemon;
use crate::platform::folder_events;
use crate::state::Paths;
use crate::state::instance::{self, Instance};

const POLL: Duration = Duration::from_secs(5);
/// Lets `rm -r` finish before hooks write there again, and then lets their replies go out.
const REMOVAL_PAUSE: Duration = Duration::from_millis(500);

async fn noticed(daemon: &Daemon) {
    loop {
        // First the watch, so that no change falls between the check and the wait.
        let watch = watch(&daemon.paths);
        if !is_reachable(daemon) {
            return;
        }
        if let Ok(watch) = watch
            && watch.readable().await.is_ok()
        {
            continue;
        }
        tokio::time::sleep(POLL).await;
    }
}

/// Whether the state folder still leads clients to this daemon.
pub fn is_reachable(daemon: &Daemon) -> bool {
    Instance::last(&daemon.paths).is_some_and(|last| last.nonce == daemon.instance.nonce)
}

fn watch(paths: &Paths) -> io::Result<Receiver> {
    let events = folder_events::on_removal(&[&paths.state, &instance::record(paths)])?;
    // It is no pipe, but is awaited like one, and tokio's general wrapper needs `unsafe`.
    Receiver::from_owned_fd_unchecked(events)
}

/// Returns once the folder is gone and every waiting hook has been told.
pub async fn release_hooks(daemon: &Daemon) {
    noticed(daemon).await;
    tokio::time::sleep(REMOVAL_PAUSE).await;
    daemon.is_removed.send_replace(true);
    tokio::time::sleep(REMOVAL_PAUSE).await;
}
