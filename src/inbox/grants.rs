//! The project grants that follow a person, on a hub: their machines exchange them, and the person lists and revokes
//! them. A daemon's inbox shares none, and shows its own machine's instead.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::routing::{delete, get};
use axum::{Extension, Json, Router};
use maud::Markup;
use serde_json::{Value, json};

use super::body::{Answer, parse};
use super::caller::Caller;
use super::log;
use super::refusal::Refusal;
use super::shared::Inbox;
use super::store::{Link, Machine};
use super::web::pages::ErrorPage;
use super::web::views;
use crate::model::link::{GrantChanges, MOST_GRANT_CHANGES, StandingGrants, is_id};
use crate::model::{Grant, text};

/// In bytes, as JSON.
const LARGEST_GRANT: usize = 4 << 10;

/// For a person who is signed in.
pub fn routes() -> Router<Arc<Inbox>> {
    Router::new()
        .route("/grants", get(page))
        .route("/v1/grants", get(list))
        .route("/v1/grants/{id}", delete(revoke))
}

fn owner(caller: &Caller) -> Result<&str, Refusal> {
    caller.viewer().ok_or_else(|| Refusal::Forbidden("only a person has grants".into()))
}

async fn list(State(inbox): State<Arc<Inbox>>, Extension(caller): Extension<Caller>) -> Answer<Vec<Grant>> {
    inbox.blocking(move |inbox| Ok(Json(inbox.store.grants(owner(&caller)?)?))).await
}

async fn page(inbox: State<Arc<Inbox>>, caller: Extension<Caller>) -> Result<Markup, ErrorPage> {
    Ok(views::grants::page(&list(inbox, caller).await?, &[]))
}

async fn revoke(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
) -> Answer<Grant> {
    let revoke = move |inbox: &Inbox| {
        let person = owner(&caller)?;
        let grants = inbox.store.grants(person)?;
        let found = text::by_prefix(&grants, |grant| &grant.id, &id, "grant").map_err(Refusal::Unknown)?;
        let ids: Vec<_> =
            grants.iter().filter(|grant| grant.goes_with(found)).map(|grant| grant.id.clone()).collect();
        inbox.store.change_grants(person, &[], &ids)?;
        log::info("grants changed", json!({"person": person, "by": caller.by, "revoked": ids}));
        Ok(Json(found.clone()))
    };
    inbox.blocking(revoke).await
}

/// For a machine.
pub async fn exchange(
    State(inbox): State<Arc<Inbox>>,
    Extension(link): Extension<Link>,
    body: Bytes,
) -> Answer<StandingGrants> {
    inbox.blocking(move |inbox| apply(inbox, &link.machine, parse(&body)?).map(Json)).await
}

fn apply(inbox: &Inbox, machine: &Machine, changes: GrantChanges) -> Result<StandingGrants, Refusal> {
    let GrantChanges { remotes, added, mut revoked } = changes;
    if added.len().max(revoked.len()) > MOST_GRANT_CHANGES {
        return Err(Refusal::TooLarge(format!(
            "add and revoke at most {MOST_GRANT_CHANGES} grants at a time"
        )));
    }
    let takes_grants = machine.owner.is_some() && !machine.keeps_grants;
    let (mut copies, mut refused) = (Vec::new(), Vec::new());
    for grant in &added {
        match copy_of(grant, machine).filter(|_| takes_grants) {
            Some(copy) => copies.push(copy),
            None => refused.extend(grant["id"].as_str().map(str::to_owned)),
        }
    }
    let Some(person) = &machine.owner else { return Ok(StandingGrants { refused, ..Default::default() }) };
    revoked.retain(|id| is_id(id));
    if !takes_grants && !revoked.is_empty() {
        // It has none on the way, and must not push real revocations out with made-up ones.
        let standing = inbox.store.grants(person)?;
        revoked.retain(|id| standing.iter().any(|grant| grant.id == *id));
    }
    refused.extend(inbox.store.change_grants(person, &copies, &revoked)?);
    let added: Vec<_> = copies.iter().map(|grant| &grant.id).filter(|id| !refused.contains(id)).collect();
    if !added.is_empty() || !revoked.is_empty() {
        let fields = json!({"person": person, "machine": machine.name, "added": added, "revoked": revoked});
        log::info("grants changed", fields);
    }
    let is_wanted = |grant: &Grant| grant.remote.as_ref().is_some_and(|remote| remotes.contains(remote));
    let grants =
        inbox.store.grants(person)?.into_iter().filter(is_wanted).map(|grant| json!(grant)).collect();
    Ok(StandingGrants { grants, refused, takes_grants })
}

fn copy_of(sent: &Value, machine: &Machine) -> Option<Grant> {
    let grant: Grant = serde_json::from_value(sent.clone()).ok()?;
    grant
        .for_others(&machine.name)
        .filter(|copy| is_id(&copy.id) && json!(copy).to_string().len() <= LARGEST_GRANT)
}
