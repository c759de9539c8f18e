//! This machine's link to the inbox that it has joined. `model::link` has what is said.
//!
//! `publishing` sends copies of the requests, agents and notices as they change, each through the `mask`. `orders`
//! waits for what people there want done, and has this daemon do it as it would for a person here. So this machine
//! stays the authority, and a dead inbox costs it remote answering and nothing else. `grants` exchanges its owner's project
//! grants with a hub.

mod backoff;
mod grants;
mod mask;
mod orders;
mod outbox;
mod publishing;
mod shared;

use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::Result;
use tokio::sync::Notify;

use self::outbox::Outbox;
use self::shared::Link;
use super::shared::Daemon;
use crate::client::link::LinkClient;
use crate::state::join::Code;

/// The setting that tells this daemon from others with the same code.
pub const ID_SETTING: &str = "daemon id";

pub fn start(daemon: Arc<Daemon>, code: Code) -> Result<()> {
    let store = &daemon.inbox.store;
    let hub = code.hub.then(|| code.key.clone());
    let client = LinkClient::new(code, &store.random_setting(ID_SETTING)?)?;
    let outbox = Mutex::new(Outbox::after(store.changes.latest_event()));
    let link =
        Arc::new(Link { daemon, client, hub, mask: Mutex::default(), outbox, has_more: Notify::new() });
    tokio::spawn(publishing::run(link.clone()));
    tokio::spawn(grants::run(link.clone()));
    thread::Builder::new().name("link".into()).spawn(move || orders::run(&link))?;
    Ok(())
}
