//! The copies of other machines' requests. Each says what its machine last said, and decides nothing.

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::changes::Change;
use super::connection::Store;
use super::database::{Cell, Transaction};
use super::peers::Link;
use super::requests::{add_event, status};
use crate::model::{Lapse, Request, Trigger};

/// Of one link. Any more stay on their machine, where its terminal can answer them.
const MOST_PENDING: usize = 1000;

#[derive(Default)]
pub struct Published {
    /// Those that have ended, or whose end has changed.
    pub closed: Vec<Request>,
    /// The ids of those that were not taken, each with the reason.
    pub refused: Vec<(String, String)>,
}

impl Store {
    /// Stores the requests as they stood at the machine's `revision`, and withdraws those that it says are `gone`.
    pub fn publish(
        &self,
        link: &Link,
        revision: i64,
        requests: &[Request],
        gone: &[String],
    ) -> Result<Published> {
        self.write(|transaction, changes| {
            let mut published = Published::default();
            let sql = "SELECT lease, (SELECT count(*) FROM requests WHERE link = ?1 AND status = 'pending')
                FROM links WHERE id = ?1";
            // Since it was let in, the machine may have been removed, or have lost its lease. Nothing would then
            // withdraw what it adds.
            let Some(row) = transaction.query(sql, &[(&link.id).into()])?.pop() else { return Ok(published) };
            ensure!(row.number(0)? > 0, "this machine's lease ran out while it was publishing");
            let mut room = MOST_PENDING.saturating_sub(usize::try_from(row.number(1)?)?);
            for request in requests {
                let sql = "SELECT link, revision, request FROM requests WHERE id = ?1";
                let row = transaction.query(sql, &[(&request.id).into()])?.pop();
                let stored: Option<Request> = row.as_ref().map(|row| row.json(2)).transpose()?;
                let is_opened = request.is_pending() && !stored.as_ref().is_some_and(Request::is_pending);
                let json = Cell::json(request)?;
                let refusal = match &row {
                    Some(row) if row.optional(0) != Some(&link.id) => "another request has its id".to_owned(),
                    // An attempt that timed out can arrive after the one that replaced it.
                    Some(row) if row.number(1)? > revision => continue,
                    Some(row) if row.0[2] == json => {
                        save(transaction, link, revision, request, json)?;
                        continue;
                    }
                    _ if is_opened && room == 0 => {
                        format!("{MOST_PENDING} of this machine's are waiting already")
                    }
                    _ => {
                        room -= usize::from(is_opened);
                        save(transaction, link, revision, request, json)?;
                        add_event(transaction, changes, request, stored.map(|stored| stored.state.status()))?;
                        published.closed.extend((!request.is_pending()).then(|| request.clone()));
                        continue;
                    }
                };
                published.refused.push((request.id.clone(), refusal));
            }
            if !gone.is_empty() {
                published.closed.extend(withdraw(transaction, changes, &link.id, |id| {
                    gone.iter().any(|gone| gone == id)
                })?);
            }
            Ok(published)
        })
    }

    pub fn pending_ids_of(&self, link: &str) -> Result<Vec<String>> {
        self.all("SELECT id FROM requests WHERE link = ?1 AND status = 'pending'", &[link.into()], |row| {
            row.text(0)
        })
    }
}

fn save(
    transaction: &mut dyn Transaction,
    link: &Link,
    revision: i64,
    request: &Request,
    json: Cell,
) -> Result<()> {
    let sql = "INSERT INTO requests (id, status, created, hook, terms, request, link, owner, revision)
        VALUES (?1, ?2, ?3, 'null', '{}', ?4, ?5, ?6, ?7)
        ON CONFLICT (id) DO UPDATE SET status = ?2, request = ?4, revision = ?7";
    let (id, owner) = (Cell::from(&request.id), link.machine.owner.as_deref());
    // By our own clock, which no machine can set.
    let now = Timestamp::now().into();
    transaction.query(
        sql,
        &[id.clone(), status(request), now, json, (&link.id).into(), owner.into(), revision.into()],
    )?;
    for person in owner.into_iter().chain(request.asked.approvers.iter().map(String::as_str)) {
        let sql = "INSERT INTO viewers (person, request) SELECT name, ?2 FROM people WHERE name = ?1 ON CONFLICT DO NOTHING";
        transaction.query(sql, &[person.into(), id.clone()])?;
    }
    Ok(())
}

/// Closes the link's pending copies that `is_gone` picks, and returns them.
pub(super) fn withdraw(
    transaction: &mut dyn Transaction,
    changes: &mut Vec<Change>,
    link: &str,
    is_gone: impl Fn(&str) -> bool,
) -> Result<Vec<Request>> {
    let mut withdrawn = Vec::new();
    for row in transaction
        .query("SELECT request FROM requests WHERE link = ?1 AND status = 'pending'", &[link.into()])?
    {
        let mut request: Request = row.json(0)?;
        let was = request.state.status();
        if is_gone(&request.id) && request.apply(Trigger::Lapse(Lapse::Withdrawn), Timestamp::now()) {
            let sql = "UPDATE requests SET status = ?2, request = ?3 WHERE id = ?1";
            transaction.query(sql, &[(&request.id).into(), status(&request), Cell::json(&request)?])?;
            add_event(transaction, changes, &request, Some(was))?;
            withdrawn.push(request);
        }
    }
    Ok(withdrawn)
}
