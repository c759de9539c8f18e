//! Sends the inbox what has changed, as the `outbox` lists it.

use std::collections::BTreeSet;
use std::mem;
use std::pin::pin;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use futures_util::StreamExt;
use serde::Serialize;
use serde_json::Value;

use super::backoff::Backoff;
use super::outbox::Due;
use super::shared::Link;
use crate::inbox::log::report;
use crate::inbox::{agents, blocking, losses};
use crate::model::link::{LARGEST_BODY, Publication};

/// In bytes, for each of a publication's four lists. That leaves room for one more request, or one large result.
const ROOM: usize = LARGEST_BODY / 6;

pub async fn run(link: Arc<Link>) {
    let inbox = &link.daemon.inbox;
    // This daemon may be an inbox too, and passes on only what is its own.
    let of_agents = async {
        let mut lists = pin!(agents::follow(inbox.clone(), None, true));
        while let Some(mut agents) = lists.next().await {
            agents.retain(|agent| agent.machine.is_none());
            link.send(|outbox| outbox.set_agents(agents));
        }
    };
    let of_losses = async {
        let mut lists = pin!(losses::follow(inbox.clone(), None));
        while let Some(mut losses) = lists.next().await {
            losses.retain(|loss| loss.machine.is_none());
            link.send(|outbox| (outbox.losses, outbox.due.losses) = (losses, true));
        }
    };
    tokio::join!(of_agents, of_losses, keep_publishing(&link));
}

async fn keep_publishing(link: &Arc<Link>) {
    let (mut events, mut backoff) = (link.daemon.inbox.store.changes.events.subscribe(), Backoff::default());
    loop {
        let own = link.clone();
        match blocking(move || publish(&own)).await {
            Err(error) => tokio::time::sleep(backoff.after(error)).await,
            Ok(()) => {
                backoff = Backoff::default();
                tokio::select! {
                    _ = events.changed() => {}
                    () = link.has_more.notified() => {}
                }
            }
        }
    }
}

fn publish(link: &Link) -> Result<()> {
    let store = &link.daemon.inbox.store;
    let (revision, seq) = (store.changes.latest_event(), link.outbox().seq);
    let changed = store.own_changed_after(seq)?;
    let mut due = {
        let mut outbox = link.outbox();
        outbox.seq = revision;
        outbox.due.requests.extend(changed);
        mem::take(&mut outbox.due)
    };
    let published = publish_some(link, revision, &mut due);
    if published.is_err() || !due.requests.is_empty() || !due.results.is_empty() {
        link.send(|outbox| outbox.add(due));
    }
    published
}

/// Takes out of `due` what has been sent.
fn publish_some(link: &Link, revision: i64, due: &mut Due) -> Result<()> {
    let (mut publication, mut ids, mut size) =
        (Publication { revision, ..Publication::default() }, Vec::new(), 0);
    for id in &due.requests {
        match link.daemon.inbox.store.own(id)? {
            None => publication.gone.push(id.clone()),
            // One that cannot be copied must not keep the others back.
            Some(draft) => {
                publication.requests.extend(report(link.mask().copy(&draft.request)).map(|copy| {
                    let copy = serde_json::json!(copy);
                    size += copy.to_string().len();
                    copy
                }))
            }
        }
        ids.push(id.clone());
        if size > ROOM {
            break;
        }
    }
    let (agents, losses) = {
        let outbox = link.outbox();
        (due.agents.then(|| outbox.agents.clone()), due.losses.then(|| outbox.losses.clone()))
    };
    publication.agents =
        agents.map(|agents| masked(link, &agents, |agent| agent.project_root.as_deref())).transpose()?;
    publication.losses =
        losses.map(|losses| masked(link, &losses, |loss| Some(loss.project_root.as_ref()))).transpose()?;
    let results = fitting(&due.results).max(1).min(due.results.len());
    publication.results = due.results[..results].to_vec();
    if ids.is_empty() && results == 0 && !due.agents && !due.losses {
        return Ok(());
    }

    for (id, why) in link.client.publish(&publication)?.refused {
        report::<()>(Err(anyhow!("the inbox did not take request {id:?}: {why:?}")));
    }
    ids.iter().for_each(|id| _ = due.requests.remove(id));
    due.results.drain(..results);
    (due.agents, due.losses) = (false, false);
    Ok(())
}

/// As many of the first as fit.
fn masked<T: Serialize>(
    link: &Link,
    items: &[T],
    project: fn(&T) -> Option<&std::path::Path>,
) -> Result<Vec<Value>> {
    let mut mask = link.mask();
    items.iter().map(project).collect::<BTreeSet<_>>().into_iter().for_each(|root| mask.learn(root));
    let mut items = items.iter().map(|item| mask.json(item)).collect::<Result<Vec<_>>>()?;
    items.truncate(fitting(&items));
    Ok(items)
}

fn fitting(items: &[impl Serialize]) -> usize {
    let mut size = 0;
    let fits = |item: &_| {
        size += serde_json::to_vec(item).map_or(0, |json| json.len());
        size <= ROOM
    };
    items.iter().take_while(fits).count()
}
