//! Notices a machine that has gone, and withdraws its requests. If it comes back, it publishes them again.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;

use crate::inbox::log::{self, report};
use crate::inbox::refusal::Refusal;
use crate::inbox::role::is_hub;
use crate::inbox::shared::Inbox;
use crate::inbox::store::Link;
use crate::model::Request;

/// From the start of a poll. It outlasts that poll, and the wait for one that is lost on the way.
const LONG: Duration = Duration::from_secs(45);
/// From when a poll's connection closes: long enough for a daemon to restart.
pub const SHORT: Duration = Duration::from_secs(10);
/// While the inbox or its database was down, no lease could be renewed. This is the time to catch up.
const GRACE: Duration = Duration::from_secs(30);
const CHECK_EVERY: Duration = Duration::from_secs(2);

/// Returns the link's epoch.
pub fn renew(inbox: &Inbox, link: &Link, until: Timestamp) -> Result<String, Refusal> {
    let epoch = inbox.store.renew(link, until)?;
    inbox.machines.renewed.notify_one();
    epoch.ok_or_else(|| {
        Refusal::TooFrequent("too many daemons use this machine's code; add another machine".into())
    })
}

/// A poll in progress. If its connection closes, its handler is dropped, and this with it.
pub struct Poll {
    pub epoch: String,
    open: Option<(Arc<Inbox>, String, Timestamp)>,
}

impl Poll {
    pub async fn begin(inbox: &Arc<Inbox>, link: &Link) -> Result<Self, Refusal> {
        let (own, until) = (link.clone(), Timestamp::now() + LONG);
        let epoch = inbox.blocking(move |inbox| renew(inbox, &own, until)).await?;
        Ok(Self { epoch, open: Some((inbox.clone(), link.id.clone(), until)) })
    }

    pub fn end(mut self) {
        self.open = None;
    }
}

impl Drop for Poll {
    fn drop(&mut self) {
        if let Some((inbox, link, until)) = self.open.take() {
            tokio::task::spawn_blocking(move || {
                report(inbox.store.shorten(&link, until, Timestamp::now() + SHORT))
            });
        }
    }
}

/// Runs for ever. Every replica may.
pub async fn watch_leases(inbox: Arc<Inbox>) {
    // Leases that are renewed from now on are fair to judge by. Older ones get the grace.
    let mut fair_since = Timestamp::now();
    loop {
        tokio::time::sleep(CHECK_EVERY).await;
        let is_catching_up = Timestamp::now() < fair_since + GRACE;
        let seen_since = if is_catching_up { fair_since } else { Timestamp::UNIX_EPOCH };
        let expire = move |inbox: &Inbox| {
            let (withdrawn, is_any_alive) = inbox.store.expire_leases(Timestamp::now(), seen_since)?;
            log_ends(inbox, &withdrawn);
            anyhow::Ok(is_any_alive)
        };
        match report(inbox.blocking(expire).await) {
            None => fair_since = Timestamp::now(),
            Some(false) if !is_hub() => inbox.machines.renewed.notified().await,
            Some(_) => {}
        }
    }
}

pub fn log_ends(inbox: &Inbox, requests: &[Request]) {
    for request in requests {
        let (id, machine, status) = (&request.id, &request.asked.machine, request.state.status());
        log::info("request closed", json!({"request": id, "machine": machine, "status": status}));
        report(inbox.local().map_or(Result::Ok(()), |local| local.log(request)));
    }
}
