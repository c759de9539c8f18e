//! Exchanges project grants with the hub: at the start, when either side has a change, and when a hook or a command
//! asks. `state::grants::following` has what that does to the grants here.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::backoff::Backoff;
use super::shared::Link;
use crate::client::link::is_shut_out;
use crate::inbox::blocking;
use crate::inbox::log::report;
use crate::model::link::GrantChanges;
use crate::model::{Grant, Project};
use crate::state::grants::following::{self, Outgoing};
use crate::state::remotes;

pub async fn run(link: Arc<Link>) {
    let (daemon, mut backoff, mut done) = (&link.daemon, Backoff::default(), None);
    let mut requested = daemon.grant_exchange.requested.subscribe();
    // An approval that makes a grant is an event, and so is the end of one that takes it back.
    let mut events = daemon.inbox.store.changes.events.subscribe();
    loop {
        let (own, number) = (link.clone(), *requested.borrow_and_update());
        let result = blocking(move || catch_up(&own, done != Some(number))).await;
        daemon.grant_exchange.tried.send_replace((number, result.is_ok()));
        done = result.is_ok().then_some(number);
        let retry = result.map(|()| backoff = Backoff::default()).err().map(|error| backoff.after(error));
        tokio::select! {
            _ = requested.changed() => {}
            _ = events.changed(), if retry.is_none() => {}
            () = tokio::time::sleep(retry.unwrap_or_default()), if retry.is_some() => {}
        }
    }
}

fn catch_up(link: &Link, is_requested: bool) -> Result<()> {
    let (paths, nonce) = (&link.daemon.paths, &link.daemon.instance.nonce);
    if *link.daemon.is_removed.borrow() || (!is_requested && following::outgoing(paths)?.is_empty()) {
        return Ok(());
    }
    // What was granted under another code may be another person's, or for another hub.
    let token = link.hub.as_ref().map(|_| link.client.token_hash());
    if remotes::load(paths)?.token != token {
        following::detach(paths)?;
        remotes::update(paths, |remotes| (remotes.token, remotes.takes_grants) = (token, false))?;
    }
    if link.hub.is_none() {
        return Ok(());
    }
    let exchanged = exchange_all(link);
    if exchanged.as_ref().is_err_and(is_shut_out) {
        following::drop_received(paths)?;
        remotes::update(paths, |remotes| remotes.takes_grants = false)?;
    }
    remotes::update(paths, |remotes| remotes.daemon = Some(nonce.clone()))?;
    exchanged
}

fn exchange_all(link: &Link) -> Result<()> {
    let mut outgoing = following::outgoing(&link.daemon.paths)?;
    loop {
        exchange(link, &outgoing)?;
        outgoing = following::outgoing(&link.daemon.paths)?;
        if outgoing.is_empty() {
            report(link.daemon.queue.apply_grants());
            return Ok(());
        }
    }
}

fn exchange(link: &Link, outgoing: &Outgoing) -> Result<()> {
    let paths = &link.daemon.paths;
    let pins = remotes::load(paths)?.pins;
    let mut changes = GrantChanges {
        remotes: pins.values().flatten().chain(&outgoing.remotes).cloned().collect(),
        revoked: outgoing.revoked.clone(),
        added: Vec::new(),
    };
    let mut kept = Vec::new();
    for grant in &outgoing.added {
        let root = pins.iter().find(|(_, pin)| **pin == grant.remote).map(|(root, _)| Path::new(root));
        match masked(link, grant, root)? {
            Some(copy) => changes.added.push(json!(copy)),
            None => kept.push(grant.id.clone()),
        }
    }
    let reply = link.client.exchange_grants(&changes)?;
    kept.extend(reply.refused);
    // One from a later release may not be readable, and then is as good as absent.
    let standing = reply.grants.into_iter().filter_map(|grant| serde_json::from_value::<Grant>(grant).ok());
    let standing = standing.filter_map(|grant| grant.for_others(grant.machine.clone()?.as_str()));
    following::merge(paths, outgoing, standing.collect(), &kept)?;
    remotes::update(paths, |remotes| remotes.takes_grants = reply.takes_grants)
}

/// `None` if it has something to hide, since with a mask in it it would be another grant.
fn masked(link: &Link, grant: &Grant, root: Option<&Path>) -> Result<Option<Grant>> {
    let mut mask = link.mask();
    mask.learn(root);
    let label = root.map(|root| Project { root: PathBuf::from(root) }.label());
    let label = serde_json::from_value(mask.json(&label)?)?;
    let has_nothing_to_hide = mask.json(&grant.subject)? == json!(grant.subject);
    // The hub fills in the machine's name.
    Ok(grant.for_others("").filter(|_| has_nothing_to_hide).map(|copy| Grant { label, ..copy }))
}
