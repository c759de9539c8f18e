//! The daemon's background work, and deciding when it has been idle for long enough to stop.
//!
//! [`run_until_idle`] does a round of upkeep after each change, and sleeps in between. While every
//! pending request has its hook it sets no timer, so a daemon that is only waiting never wakes.

use std::sync::Arc;
use std::time::Duration;

use super::shared::Daemon;
use crate::inbox::blocking;
use crate::inbox::log::report;
use crate::state::instance;

/// How soon to try again after a failure, such as a full disk.
const RETRY_AFTER: Duration = Duration::from_secs(2);

pub async fn run_until_idle(daemon: Arc<Daemon>, idle: Duration) {
    let changes = &daemon.inbox.store.changes;
    let (mut events, mut viewers) = (changes.events.subscribe(), changes.viewers.subscribe());
    let (mut asked, mut losses) = (daemon.watching.asked.subscribe(), changes.losses.subscribe());
    let mut agents = changes.agents.subscribe();
    let (mut is_failing, is_removed) = (false, daemon.is_removed.subscribe());
    loop {
        if *is_removed.borrow() {
            // Closing a request would write to the log, and so make the state folder again.
            return std::future::pending().await;
        }
        let own = daemon.clone();
        let round = blocking(move || {
            instance::trim_log(&own.paths);
            anyhow::Ok((own.queue.clean_up()?, own.queue.count()))
        });
        let round = round.await;
        // A failure that lasts is logged once.
        let is_known = std::mem::replace(&mut is_failing, round.is_err());
        let (again, pending) =
            if is_known { round.ok() } else { report(round) }.unwrap_or((Some(RETRY_AFTER), 0));

        let is_idle = again.is_none() && pending == 0 && *viewers.borrow() == 0;
        let timer = again.or(is_idle.then_some(idle.max(Duration::from_secs(1))));
        tokio::select! {
            biased;
            _ = events.changed(), if again.is_none() => {}
            _ = viewers.changed(), if again.is_none() => {}
            () = daemon.queue.needs_clean_up(), if again.is_none() => {}
            _ = asked.changed(), if is_idle => {}
            _ = losses.changed(), if is_idle => {}
            _ = agents.changed(), if is_idle => {}
            () = tokio::time::sleep(timer.unwrap_or_default()), if timer.is_some() => {
                let own = daemon.clone();
                // Other machines cannot start it, and nor can the inbox that it has joined.
                let is_needed = move || anyhow::Ok(own.instance.is_joined || own.inbox.store.has_machines()? || own.channels.need_the_daemon());
                if is_idle && report(blocking(is_needed).await) != Some(true) {
                    return;
                }
            }
        }
    }
}
