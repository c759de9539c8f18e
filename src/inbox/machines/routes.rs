//! What a machine can do: say hello, publish, wait for commands, and leave.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use axum::body::Bytes;
use axum::extract::State;
use axum::{Extension, Json};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::access::{self, Token};
use super::leases::{self, Poll};
use crate::inbox::body::{Answer, parse};
use crate::inbox::refusal::Refusal;
use crate::inbox::role::is_hub;
use crate::inbox::shared::Inbox;
use crate::inbox::store::{Link, Store};
use crate::model::link::{self, Known, News, Publication, Receipt, Welcome};
use crate::model::{Agent, LossNotice, Request};
use crate::state::config::Config;

pub async fn hello(State(inbox): State<Arc<Inbox>>, Extension(link): Extension<Link>) -> Answer<Welcome> {
    // Who has a page open on another replica is not known, and a hub exists to be answered on.
    let is_watched = |inbox: &Inbox| {
        let has_channel = || Config::load(&inbox.paths).is_ok_and(|config| config.channels.reach_a_person());
        anyhow::Ok(is_hub() || *inbox.store.changes.viewers.borrow() > 0 || has_channel())
    };
    let (machine, version) = (link.machine, env!("CARGO_PKG_VERSION").to_owned());
    Ok(Json(Welcome {
        machine: machine.name,
        owner: machine.owner,
        version,
        is_watched: inbox.blocking(is_watched).await?,
        policy: inbox.blocking(|inbox| inbox.store.team_policy()).await?,
    }))
}

pub async fn publish(
    State(inbox): State<Arc<Inbox>>,
    Extension(link): Extension<Link>,
    body: Bytes,
) -> Answer<Receipt> {
    inbox.blocking(move |inbox| store(inbox, &link, parse(&body)?).map(Json)).await
}

/// The results come last, so that whoever is told that something is done finds it done.
fn store(inbox: &Inbox, link: &Link, publication: Publication) -> Result<Receipt, Refusal> {
    let Publication { revision, requests, gone, agents, losses, results } = publication;
    leases::renew(inbox, link, Timestamp::now() + leases::SHORT)?;
    let (machine, mut refused, mut copies) = (Some(link.machine.name.clone()), Vec::new(), Vec::new());
    for request in requests {
        let id = request["id"].as_str().unwrap_or_default().to_owned();
        match serde_json::from_value::<Request>(request) {
            Ok(mut copy) if link::is_id(&id) => {
                (copy.asked.machine, copy.asked.digest) = (machine.clone(), link::digest(&copy));
                copies.push(copy);
            }
            _ => refused.push((id, "the inbox cannot read it; upgrade holdpoint there".to_owned())),
        }
    }
    if !copies.is_empty() || !gone.is_empty() {
        let published = inbox.store.publish(link, revision, &copies, &gone)?;
        leases::log_ends(inbox, &published.closed);
        refused.extend(published.refused);
    }
    if let Some(agents) = agents {
        let agents = readable(agents).map(|agent| Agent { machine: machine.clone(), ..agent });
        inbox.store.report_agents(&link.id, &agents.collect::<Vec<_>>())?;
    }
    if let Some(losses) = losses {
        let losses = readable(losses).filter(|loss: &LossNotice| link::is_id(&loss.id));
        let losses = losses.map(|loss| LossNotice { machine: machine.clone(), ..loss });
        inbox.store.report_losses(&link.id, &losses.collect::<Vec<_>>())?;
    }
    results.iter().try_for_each(|result| inbox.store.add_result(&link.id, result))?;
    Ok(Receipt { refused })
}

fn readable<T: DeserializeOwned>(items: Vec<Value>) -> impl Iterator<Item = T> {
    items.into_iter().filter_map(|item| serde_json::from_value(item).ok())
}

pub async fn wait(
    State(inbox): State<Arc<Inbox>>,
    Extension(link): Extension<Link>,
    Extension(token): Extension<Token>,
    body: Bytes,
) -> Answer<News> {
    let known: Known = parse(&body)?;
    let poll = Poll::begin(&inbox, &link).await?;
    let news = next_news(&inbox, &link, &token, &poll.epoch, known).await;
    poll.end();
    news.map(Json)
}

async fn next_news(
    inbox: &Arc<Inbox>,
    link: &Link,
    token: &Token,
    epoch: &str,
    known: Known,
) -> Result<News, Refusal> {
    let changes = &inbox.store.changes;
    let (mut for_link, mut settings) = (changes.subscribe(&link.id), changes.settings.subscribe());
    let topic = Store::grants_topic(link.machine.owner.as_deref().unwrap_or_default());
    let mut grants = changes.subscribe(&topic);
    let (known, end) = (Arc::new(known), tokio::time::Instant::now() + link::POLL);
    loop {
        let (own_link, own_known, epoch) = (link.clone(), known.clone(), epoch.to_owned());
        let news = inbox.blocking(move |inbox| news(inbox, &own_link, &own_known, epoch)).await?;
        if news.is_new_to(&known) {
            return Ok(news);
        }
        tokio::select! {
            () = for_link.changed() => {}
            () = grants.changed() => {}
            _ = settings.changed() => drop(access::machine(inbox, token).await?),
            () = tokio::time::sleep_until(end) => return Ok(news),
            () = inbox.closing() => return Ok(news),
        }
    }
}

fn news(inbox: &Inbox, link: &Link, known: &Known, epoch: String) -> Result<News> {
    let pending = if epoch == known.epoch { Vec::new() } else { inbox.store.pending_ids_of(&link.id)? };
    let mut commands = inbox.store.commands(&link.id)?;
    commands.retain(|command| known.commands.iter().all(|id| command["id"] != *id));
    let newer_policy = |digest| inbox.machines.policy.newer_than(digest, &inbox.store, Instant::now());
    let policy = known.policy.as_deref().map_or(Ok(None), newer_policy)?;
    let grants = link.machine.owner.as_ref().map_or(Ok(0), |owner| inbox.store.grants_revision(owner))?;
    Ok(News { policy, epoch, pending, commands, grants })
}

pub async fn leave(State(inbox): State<Arc<Inbox>>, Extension(link): Extension<Link>) -> Answer<()> {
    let leave = move |inbox: &Inbox| {
        leases::log_ends(inbox, &inbox.store.end_lease(&link.id, Timestamp::MAX)?);
        inbox.store.report_agents(&link.id, &[])?;
        inbox.store.report_losses(&link.id, &[])
    };
    Ok(Json(inbox.blocking(leave).await?))
}
