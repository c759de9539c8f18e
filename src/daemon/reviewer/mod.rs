//! Has a model review each approval, and lets it decide where the config allows.
//!
//! For each new request, `prompt` writes what the model is told, `endpoint` sends it, and `reply` reads the
//! answer. The review, or the reason why there is none, goes on the request. Any doubt or failure leaves
//! the request to a person.

mod endpoint;
mod prompt;
mod reply;

use std::future;
use std::sync::Arc;

use anyhow::Result;
use futures_util::StreamExt;

use super::shared::Daemon;
use crate::inbox::log::report;
use crate::inbox::refusal::Refusal;
use crate::inbox::{blocking, events};
use crate::model::{Decider, DecisionForm, Draft, Event, EventKind, Kind, Opinion, Review, Verb};
use crate::state::Paths;
use crate::state::config::Config;
use crate::state::reviewer::Reviewer;

/// How many reviews run at once. A local server works through them one or two at a time anyway.
const CONCURRENT_REVIEWS: usize = 2;
/// How many recent requests are searched for the session's decisions.
const RECENT_REQUESTS: u32 = 200;

pub async fn run(daemon: Arc<Daemon>) {
    let ids = events::feed(daemon.inbox.clone(), None, None).filter_map(|Event { kind, request, .. }| {
        let is_due =
            kind == EventKind::Created && request.asked.kind == Kind::Approval && request.review.is_none();
        future::ready(is_due.then_some(request.id))
    });
    ids.for_each_concurrent(CONCURRENT_REVIEWS, |id| {
        let daemon = daemon.clone();
        // The config is read each time, so that a change to it needs no restart.
        let work =
            move || Config::load(&daemon.paths)?.reviewer.map_or(Ok(()), |it| review(&daemon, &it, &id));
        async { _ = report(blocking(work).await) }
    })
    .await;
}

/// For `doctor`: asks about a made-up call, which shows that the address, key and model work.
pub fn review_sample(paths: &Paths, reviewer: &Reviewer) -> Result<Review> {
    const PROMPT: &str = r#"LEDGER
1. "Delete the build folder."

UNTRUSTED sample
{"tool": "Bash", "input": {"command": "rm -r build"}}
END OF UNTRUSTED sample"#;
    endpoint::ask(reviewer, reviewer.key(paths)?.as_deref(), PROMPT, || true)
}

fn review(daemon: &Daemon, reviewer: &Reviewer, id: &str) -> Result<()> {
    let Some(Draft { request, terms }) =
        daemon.queue.find(id).ok().filter(|draft| draft.request.is_pending())
    else {
        return Ok(());
    };
    let consult = || -> Result<(Review, bool)> {
        let prompt =
            prompt::write(&daemon.paths, &request, &daemon.inbox.store.latest(None, None, RECENT_REQUESTS)?)?;
        let is_pending = || daemon.queue.find(id).is_ok_and(|draft| draft.request.is_pending());
        let key = reviewer.key(&daemon.paths)?;
        Ok((endpoint::ask(reviewer, key.as_deref(), &prompt.text, is_pending)?, prompt.is_whole))
    };
    let (review, saw_all) = match consult() {
        Ok(consulted) => consulted,
        Err(error) => return daemon.queue.add_review(id, Err(format!("{error:#}"))),
    };
    daemon.queue.add_review(id, Ok(review.clone()))?;

    let form = match review.opinion {
        // If the host asked and holdpoint did not hold, the user's own settings want a person to decide.
        _ if !terms.held || !reviewer.may_decide(&request.asked.effects) => return Ok(()),
        Opinion::Approve if saw_all && !review.drifted => DecisionForm::new(Verb::Approve),
        Opinion::Deny => DecisionForm { reason: Some(review.reason), ..DecisionForm::new(Verb::Deny) },
        Opinion::Approve | Opinion::Unsure => return Ok(()),
    };
    match daemon.queue.decide(
        id,
        DecisionForm { digest: Some(request.asked.digest), ..form },
        Decider::Reviewer,
    ) {
        Err(Refusal::Failed(error)) => Err(error),
        // A person may have decided first.
        _ => Ok(()),
    }
}
