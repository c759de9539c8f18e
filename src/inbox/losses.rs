//! The notices of lost work: the live list, and what a person can do about one.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::{Extension, Json};
use futures_util::{Stream, stream};

use super::body::{Answer, parse};
use super::caller::Caller;
use super::log::report;
use super::shared::Inbox;
use crate::model::{LossNotice, UndoOutcome};

/// Those that `person` sees, and that are neither dismissed nor undone: now, and again after each change.
pub fn follow(inbox: Arc<Inbox>, person: Option<String>) -> impl Stream<Item = Vec<LossNotice>> {
    let mut changes = inbox.store.changes.of(person.as_deref()).losses.subscribe();
    changes.mark_changed();
    stream::unfold(changes, move |mut changes| {
        let (inbox, person) = (inbox.clone(), person.clone());
        async move {
            changes.changed().await.ok()?;
            let losses = report(inbox.blocking(move |inbox| inbox.losses(person.as_deref())).await);
            Some((losses.into_iter().flatten().map(|(_, loss)| loss).collect(), changes))
        }
    })
}

pub async fn undo(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer<UndoOutcome> {
    inbox.undo(&caller, &id, parse(&body)?).await.map(Json)
}

pub async fn dismiss(
    State(inbox): State<Arc<Inbox>>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    _: Bytes,
) -> Answer<()> {
    inbox.dismiss(&caller, &id).await.map(Json)
}
