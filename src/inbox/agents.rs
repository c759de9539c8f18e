//! The routes about agents, and the live list of them.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use futures_util::{Stream, stream};
use serde::Deserialize;

use super::body::{Answer, parse};
use super::caller::Caller;
use super::log::report;
use super::role::is_hub;
use super::shared::Inbox;
use crate::model::{Agent, AgentState, Message};

/// No event says that an agent of this machine has died or changed a file, so an open list looks again this often.
const LOOK_AGAIN: Duration = Duration::from_secs(3);
/// A crowd of agents makes a list change all the time.
const DEBOUNCE: Duration = Duration::from_millis(200);

pub fn routes() -> Router<Arc<Inbox>> {
    Router::new()
        .route("/v1/agents", get(list))
        .route("/v1/agents/{session}", get(show))
        .route("/v1/agents/{session}/messages", post(tell))
        .route("/v1/agents/{session}/stop", post(stop))
}

/// The agents that `person` sees: now, and again whenever they have changed.
pub fn follow(inbox: Arc<Inbox>, person: Option<String>, with_files: bool) -> impl Stream<Item = Vec<Agent>> {
    let changes = inbox.store.changes.of(person.as_deref());
    let changes = (changes.agents.subscribe(), changes.events.subscribe());
    stream::unfold((changes, None::<Vec<Agent>>), move |((mut records, mut requests), last)| {
        let (inbox, person) = (inbox.clone(), person.clone());
        async move {
            let is_own_and_running =
                |agent: &Agent| agent.machine.is_none() && agent.state != AgentState::Ended;
            let mut must_poll = last.iter().flatten().any(is_own_and_running);
            let mut is_due = last.is_none();
            loop {
                if !std::mem::take(&mut is_due) {
                    tokio::time::sleep(DEBOUNCE).await;
                    tokio::select! {
                        _ = records.changed() => {}
                        _ = requests.changed(), if !is_hub() => {}
                        () = tokio::time::sleep(LOOK_AGAIN), if must_poll => {}
                    }
                }
                let person = person.clone();
                match report(inbox.blocking(move |inbox| inbox.agents(person.as_deref(), with_files)).await) {
                    None => must_poll = true,
                    Some(agents) if last.as_ref() == Some(&agents) => {}
                    Some(agents) => return Some((agents.clone(), ((records, requests), Some(agents)))),
                }
            }
        }
    })
}

async fn list(State(inbox): State<Arc<Inbox>>, Extension(caller): Extension<Caller>) -> Answer<Vec<Agent>> {
    inbox.blocking(move |inbox| Ok(Json(inbox.agents(caller.viewer(), true)?))).await
}

async fn show(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    Path(session): Path<String>,
) -> Answer<Agent> {
    inbox.blocking(move |inbox| Ok(Json(inbox.find_agent(caller.viewer(), &session, true)?.1))).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Told {
    text: String,
}

async fn tell(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    Path(session): Path<String>,
    body: Bytes,
) -> Answer<Message> {
    inbox.tell(&caller, &session, parse::<Told>(&body)?.text).await.map(Json)
}

async fn stop(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    Path(session): Path<String>,
    _: Bytes,
) -> Answer<Agent> {
    inbox.stop(&caller, &session).await.map(Json)
}
