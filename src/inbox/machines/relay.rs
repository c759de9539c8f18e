//! Takes an order to another machine, and waits for its answer. Nothing is acknowledged before that has come.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::inbox::log::report;
use crate::inbox::refusal::Refusal;
use crate::inbox::shared::Inbox;
use crate::model::link::{Command, CommandResult, Order};
use crate::model::units;

const TIMEOUT: Duration = Duration::from_secs(8);
const UNDO_TIMEOUT: Duration = Duration::from_secs(50);
/// A notification can be lost with a connection to the database.
const LOOK_AGAIN: Duration = Duration::from_millis(500);

pub async fn relay(inbox: &Arc<Inbox>, link: String, order: &Order) -> Result<Value, Refusal> {
    let timeout = if matches!(order.command, Command::Undo { .. }) { UNDO_TIMEOUT } else { TIMEOUT };
    let (mut changes, own) = (inbox.store.changes.subscribe(&order.id), order.clone());
    let machine = inbox.blocking(move |inbox| leave_for(inbox, &link, &own, timeout)).await?;
    let answered = async {
        loop {
            let _ = tokio::time::timeout(LOOK_AGAIN, changes.changed()).await;
            let id = order.id.clone();
            if let Ok(Some(result)) = inbox.blocking(move |inbox| inbox.store.result(&id)).await {
                return result;
            }
        }
    };
    let result = tokio::time::timeout(timeout, answered).await;
    let (store, id) = (inbox.store.clone(), order.id.clone());
    tokio::task::spawn_blocking(move || report(store.remove_command(&id)));
    match result {
        Ok(CommandResult { status: 200, body, .. }) => Ok(body),
        Ok(CommandResult { status, body, .. }) => Err(Refusal::from_response(status, body)),
        Err(_) => Err(Refusal::Unavailable(format!(
            "{machine} did not confirm this within {}, so it may not have arrived; look again, and repeat it if need be",
            units::show_time(timeout)
        ))),
    }
}

/// Returns the machine's name.
fn leave_for(inbox: &Inbox, link: &str, order: &Order, timeout: Duration) -> Result<String, Refusal> {
    match inbox.store.reach(link)? {
        Some((machine, None)) => {
            inbox.store.add_command(link, order, Timestamp::now() + timeout)?;
            Ok(machine)
        }
        Some((machine, Some(seen))) => {
            let time = units::show_time(units::between(seen, Timestamp::now()));
            Err(Refusal::Unavailable(format!(
                "{machine} has been out of reach for {time}, so nothing was done"
            )))
        }
        None => Err(Refusal::Unavailable("its machine is no longer joined, so nothing was done".into())),
    }
}
