//! This machine's link to the inbox that it has joined. `model::link` has what is said.
//!
//! `publishing` sends copies of the requests, agents and notices as they change, each through the `mask`. `orders`
//! waits for what people there want done, and has this daemon do it as it would for a person here. So this machine
//! stays the authority, and a dead inbox costs it remote answering and nothing else. `grants` exchanges its owner's project
//! grants with a hub.

mod grants;
mod mask;
mod orders;
mod publishing;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::Notify;

pub use self::grants::GrantExchange;
use self::mask::Mask;
use self::publishing::Outbox;
use super::Daemon;
use crate::client::link::LinkClient;
use crate::inbox::log::report;
use crate::model::text;
use crate::state::join::Code;
use crate::state::{random_bytes, team_policy};

struct Link {
    daemon: Arc<Daemon>,
    client: LinkClient,
    /// The inbox's key, if it is a hub, whose team policy this machine keeps a copy of.
    hub: Option<String>,
    mask: Mutex<Mask>,
    outbox: Mutex<Outbox>,
    /// Notified when something has been put in the outbox.
    has_more: Notify,
}

pub fn start(daemon: Arc<Daemon>, code: Code) -> Result<()> {
    let store = &daemon.inbox.store;
    let hub = code.hub.then(|| code.key.clone());
    let client = LinkClient::new(code, &store.random_setting(super::ID_SETTING)?)?;
    let outbox = Mutex::new(Outbox::after(store.changes.latest_event()));
    let link =
        Arc::new(Link { daemon, client, hub, mask: Mutex::default(), outbox, has_more: Notify::new() });
    tokio::spawn(publishing::run(link.clone()));
    tokio::spawn(grants::run(link.clone()));
    thread::Builder::new().name("link".into()).spawn(move || orders::run(&link))?;
    Ok(())
}

impl Link {
    fn mask(&self) -> MutexGuard<'_, Mask> {
        self.mask.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn outbox(&self) -> MutexGuard<'_, Outbox> {
        self.outbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// From the file each time, so that a copy that was removed or changed is put right.
    fn policy_digest(&self) -> Option<String> {
        let hub = self.hub.as_ref()?;
        let copy = team_policy::copy(&self.daemon.paths).ok().flatten().filter(|copy| copy.hub == *hub);
        Some(copy.map(|copy| text::sha256(copy.text)).unwrap_or_default())
    }

    fn save_policy(&self, text: Option<&String>) -> Result<()> {
        self.hub
            .as_ref()
            .zip(text)
            .map_or(Ok(()), |(hub, text)| team_policy::save(&self.daemon.paths, hub, text))
    }

    fn send(&self, add: impl FnOnce(&mut Outbox)) {
        add(&mut self.outbox());
        self.has_more.notify_one();
    }
}

/// Counts failures in a row, and logs the first.
#[derive(Default)]
struct Backoff(u32);

impl Backoff {
    /// Short for the first minute, since a person may be waiting. The jitter spreads out a crowd of machines.
    fn after(&mut self, error: anyhow::Error) -> Duration {
        if self.0 == 0 {
            report::<()>(Err(error));
        }
        self.0 = self.0.saturating_add(1);
        let longest = Duration::from_secs(if self.0 < 40 { 2 } else { 15 });
        let pause = (Duration::from_millis(50) * (1 << self.0.min(10))).min(longest);
        let random = random_bytes(1).ok().and_then(|bytes| bytes.first().copied()).unwrap_or(u8::MAX);
        pause / 2 + pause * u32::from(random) / 512
    }
}
