//! Requests and their events. Those without a link are this machine's own, and only its queue changes them.

use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::changes::Change;
use super::connection::Store;
use super::database::{Cell, Row, Transaction};
use super::peers::Viewer;
use crate::model::{Draft, Event, EventKind, Request, Status};
use crate::platform::Process;
use crate::state::audit::{Log, LogEntry};

/// How long closed requests are kept, and how many one pruning removes.
const RETENTION: Duration = Duration::from_hours(90 * 24);
const PRUNED_AT_ONCE: i64 = 500;

/// A request, and whose it is.
pub struct Stored {
    pub request: Request,
    /// `None` if it is this machine's own.
    pub link: Option<String>,
    pub owner: Option<String>,
}

/// What anyone reads.
impl Store {
    /// The request with exactly this id.
    pub fn request(&self, viewer: Viewer, id: &str) -> Result<Option<Stored>> {
        let is_visible = is_visible(viewer);
        let sql = format!("SELECT request, link, owner FROM requests WHERE {is_visible} AND id = ?2");
        self.one(&sql, &[viewer.into(), id.into()], |row| {
            let (link, owner) = (row.optional(1).map(Into::into), row.optional(2).map(Into::into));
            Ok(Stored { request: row.json(0)?, link, owner })
        })
    }

    /// A few of the ids that start with `prefix`: of pending requests if there are any, so that history does not
    /// force longer ids.
    pub fn ids_starting(&self, viewer: Viewer, prefix: &str) -> Result<Vec<String>> {
        let ids = |condition: &str| {
            let is_visible = is_visible(viewer);
            let sql = format!(
                "SELECT id FROM requests WHERE {is_visible} AND id >= ?2 AND id < ?2 || '~' {condition} LIMIT 5"
            );
            self.all(&sql, &[viewer.into(), prefix.into()], |row| row.text(0))
        };
        Some(ids("AND status = 'pending'")?).filter(|ids| !ids.is_empty()).map_or_else(|| ids(""), Ok)
    }

    /// Oldest first.
    pub fn pending(&self, viewer: Viewer) -> Result<Vec<Request>> {
        let is_visible = is_visible(viewer);
        let sql = format!(
            "SELECT request FROM requests WHERE {is_visible} AND status = 'pending' ORDER BY created"
        );
        self.all(&sql, &[viewer.into()], |row| row.json(0))
    }

    /// Oldest first, and without those that an event after `seq` creates.
    pub fn pending_ids(&self, viewer: Viewer, seq: i64) -> Result<Vec<String>> {
        let is_visible = is_visible(viewer);
        let sql = format!(
            "SELECT id FROM requests WHERE {is_visible} AND status = 'pending'
             AND id NOT IN (SELECT events.request FROM events WHERE seq > ?2 AND type = ?3) ORDER BY created"
        );
        self.all(&sql, &[viewer.into(), seq.into(), EventKind::Created.as_str().into()], |row| row.text(0))
    }

    /// The newest requests, of any status or of one.
    pub fn latest(&self, viewer: Viewer, status: Option<Status>, limit: u32) -> Result<Vec<Request>> {
        let condition = if status.is_some() { "status = ?2" } else { "?2 IS NULL" };
        let is_visible = is_visible(viewer);
        let sql = format!(
            "SELECT request FROM requests WHERE {is_visible} AND {condition} ORDER BY created DESC LIMIT ?3"
        );
        let status = Cell::Text(status.map(|status| status.to_string()));
        self.all(&sql, &[viewer.into(), status, i64::from(limit).into()], |row| row.json(0))
    }

    /// The latest requests as lines of a log, oldest first.
    pub fn log(&self, viewer: Viewer) -> Result<Log> {
        Ok(Log {
            entries: self.latest(viewer, None, 2000)?.iter().rev().map(LogEntry::of_copy).collect(),
            unreadable: 0,
        })
    }

    /// The next event after `seq`, if there is one, and the number to go on from.
    pub fn event_after(&self, viewer: Viewer, seq: i64) -> Result<(Option<Event>, i64)> {
        let latest = self.changes.latest_event();
        let is_visible = is_visible(viewer);
        let sql = format!(
            "SELECT seq, type, requests.request FROM events JOIN requests ON id = events.request
             WHERE {is_visible} AND seq > ?2 AND seq <= ?3 ORDER BY seq LIMIT 1"
        );
        let event = self.one(&sql, &[viewer.into(), seq.into(), latest.into()], |row| {
            Ok(Event {
                seq: row.number(0)?,
                kind: serde_json::from_value(row.text(1)?.into())?,
                request: row.json(2)?,
            })
        })?;
        let next = event.as_ref().map_or(latest, |event| event.seq);
        Ok((event, next))
    }

    /// Removes some of the closed requests that are too old to keep, and says whether there may be more.
    pub fn prune(&self) -> Result<bool> {
        let sql = "DELETE FROM requests WHERE id IN
            (SELECT id FROM requests WHERE created < ?1 AND status != 'pending' ORDER BY created LIMIT ?2) RETURNING id";
        let removed = self.run(sql, &[(Timestamp::now() - RETENTION).into(), PRUNED_AT_ONCE.into()])?;
        Ok(removed.len() as i64 == PRUNED_AT_ONCE)
    }
}

/// What the queue does with this machine's own.
impl Store {
    pub fn insert(&self, Draft { request, terms }: &Draft, hook: Option<&Process>) -> Result<()> {
        let sql = "INSERT INTO requests (id, status, created, hook, terms, request) VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
        let (id, created) = ((&request.id).into(), request.asked.created_at.into());
        let values =
            [id, status(request), created, Cell::json(&hook)?, Cell::json(terms)?, Cell::json(request)?];
        self.write(|transaction, changes| {
            transaction.query(sql, &values)?;
            add_event(transaction, changes, request, None)
        })
    }

    /// Replaces a request if it still has the status `was`.
    pub fn update(&self, request: &Request, was: Status) -> Result<()> {
        let sql = "UPDATE requests SET status = ?1, request = ?2 WHERE id = ?3 AND status = ?4 RETURNING id";
        let values = [status(request), Cell::json(request)?, (&request.id).into(), (&was.to_string()).into()];
        self.write(|transaction, changes| {
            ensure!(
                !transaction.query(sql, &values)?.is_empty(),
                "request {} is no longer {was}",
                request.id
            );
            add_event(transaction, changes, request, Some(was))
        })
    }

    pub fn set_hook(&self, id: &str, hook: Option<&Process>) -> Result<()> {
        self.run(
            "UPDATE requests SET hook = ?1 WHERE id = ?2 AND hook != ?1",
            &[Cell::json(&hook)?, id.into()],
        )
        .map(drop)
    }

    pub fn own(&self, id: &str) -> Result<Option<Draft>> {
        self.one("SELECT request, terms FROM requests WHERE id = ?1 AND link IS NULL", &[id.into()], draft)
    }

    /// With their hooks, oldest first.
    pub fn own_pending(&self) -> Result<Vec<(Draft, Option<Process>)>> {
        let sql = "SELECT request, terms, hook FROM requests WHERE status = 'pending' AND link IS NULL ORDER BY created";
        self.all(sql, &[], |row| Ok((draft(row)?, row.json(2)?)))
    }

    /// The ids of those that were made before `end`.
    pub fn own_pending_ids(&self, end: Timestamp) -> Result<Vec<String>> {
        let sql = "SELECT id FROM requests WHERE status = 'pending' AND link IS NULL AND created < ?1";
        self.all(sql, &[end.into()], |row| row.text(0))
    }

    /// The ids of those that have changed after the event `seq`.
    pub fn own_changed_after(&self, seq: i64) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT id FROM events JOIN requests ON id = events.request WHERE seq > ?1 AND link IS NULL";
        self.all(sql, &[seq.into()], |row| row.text(0))
    }
}

/// The condition that the viewer in `?1` may see the request. As one `OR`, it would keep PostgreSQL from starting at
/// the person's own requests, and have it read everyone's.
fn is_visible(viewer: Viewer) -> &'static str {
    match viewer {
        Some(_) => "EXISTS (SELECT 1 FROM viewers WHERE viewers.request = id AND person = ?1)",
        None => "?1 IS NULL",
    }
}

pub(super) fn status(request: &Request) -> Cell {
    Cell::Text(Some(request.state.status().to_string()))
}

pub(super) fn add_event(
    transaction: &mut dyn Transaction,
    changes: &mut Vec<Change>,
    request: &Request,
    was: Option<Status>,
) -> Result<()> {
    let kind = match (was == Some(Status::Pending), request.is_pending()) {
        (false, true) => EventKind::Created,
        (true, false) => EventKind::Closed,
        (false, false) if was.is_none() => EventKind::Closed,
        _ => EventKind::Updated,
    };
    let sql = "INSERT INTO events (type, request) VALUES (?1, ?2)
        RETURNING seq, (SELECT string_agg(person, ' ') FROM viewers WHERE viewers.request = ?2)";
    for row in transaction.query(sql, &[kind.as_str().into(), (&request.id).into()])? {
        let change = Change::Events(row.number(0)?);
        match row.optional(1) {
            Some(people) => {
                changes.extend(people.split(' ').map(|person| change.clone().seen_by(Some(person))))
            }
            None => changes.push(change),
        }
    }
    Ok(())
}

fn draft(row: &Row) -> Result<Draft> {
    Ok(Draft { request: row.json(0)?, terms: row.json(1)? })
}
