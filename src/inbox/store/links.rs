//! Links: the daemons that use a machine's token, each with a lease and with what it last reported.
//!
//! No process id can be looked up across machines, so a daemon is alive while it renews its lease.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::changes::Change;
use super::connection::Store;
use super::copies::withdraw;
use super::database::Cell;
use super::peers::{Link, Viewer};
use crate::model::{Agent, LossNotice, Request};
use crate::state::new_id;

/// How long the agents and notices of a link that is gone are still listed.
const KEPT: Duration = Duration::from_hours(24);
/// Of one machine, at one time.
const MOST_LINKS: i64 = 200;
/// Of the link in a statement's row.
const OWNER: &str = "(SELECT owner FROM machines WHERE name = links.machine)";

/// What one link last said of its agents, or of its lost work.
pub struct Report<T> {
    pub link: String,
    pub is_alive: bool,
    pub items: Vec<T>,
}

impl Store {
    /// Has the lease last until `until` at least, and returns the link's epoch. `None` if its machine has too many.
    pub fn renew(&self, link: &Link, until: Timestamp) -> Result<Option<String>> {
        let sql = "INSERT INTO links (id, machine, version, epoch, lease, seen) SELECT ?1, ?2, ?3, ?4, ?5, ?6
            WHERE (SELECT count(*) FROM links WHERE machine = ?2 AND lease > 0 AND id != ?1) < ?7
            ON CONFLICT (id) DO UPDATE SET version = ?3, seen = ?6,
                lease = CASE WHEN links.lease > ?5 THEN links.lease ELSE ?5 END
            RETURNING epoch";
        let Link { id, machine, version } = link;
        let (epoch, now) = (new_id()?, Timestamp::now());
        let values = [
            id.into(),
            (&machine.name).into(),
            version.into(),
            (&epoch).into(),
            until.into(),
            now.into(),
            MOST_LINKS.into(),
        ];
        self.one(sql, &values, |row| row.text(0))
    }

    /// Brings the end of a lease forward, unless it has been renewed since it was set to `from`.
    pub fn shorten(&self, link: &str, from: Timestamp, to: Timestamp) -> Result<()> {
        let sql = "UPDATE links SET lease = ?3 WHERE id = ?1 AND lease = ?2 AND lease > ?3";
        self.run(sql, &[link.into(), from.into(), to.into()]).map(drop)
    }

    /// Its machine's name, and when it was last heard from if its lease has run out.
    pub fn reach(&self, link: &str) -> Result<Option<(String, Option<Timestamp>)>> {
        self.one("SELECT machine, lease, seen FROM links WHERE id = ?1", &[link.into()], |row| {
            Ok((row.text(0)?, (row.number(1)? == 0).then_some(row.time(2)?)))
        })
    }

    /// Withdraws the requests of each link whose lease ended before `now`, if it was heard from after `seen_since`.
    /// Returns them, and whether any link is still alive.
    pub fn expire_leases(&self, now: Timestamp, seen_since: Timestamp) -> Result<(Vec<Request>, bool)> {
        let sql = "SELECT id FROM links WHERE lease > 0 AND lease < ?1 AND seen > ?2";
        let expired = self.all(sql, &[now.into(), seen_since.into()], |row| row.text(0))?;
        let mut withdrawn = Vec::new();
        for link in expired {
            withdrawn.extend(self.end_lease(&link, now)?);
        }
        self.run("DELETE FROM commands WHERE expires < ?1", &[(now - Duration::from_secs(5)).into()])?;
        self.run("DELETE FROM links WHERE lease = 0 AND seen < ?1", &[(now - KEPT).into()])?;
        Ok((withdrawn, !self.run("SELECT id FROM links WHERE lease > 0 LIMIT 1", &[])?.is_empty()))
    }

    /// Ends the lease if it runs out before `end`. The new epoch has the daemon publish everything if it returns.
    pub fn end_lease(&self, link: &str, end: Timestamp) -> Result<Vec<Request>> {
        let sql = format!(
            "UPDATE links SET lease = 0, epoch = ?3 WHERE id = ?1 AND lease > 0 AND lease < ?2 RETURNING {OWNER}"
        );
        self.write(|transaction, changes| {
            let Some(row) = transaction.query(&sql, &[link.into(), end.into(), (&new_id()?).into()])?.pop()
            else {
                return Ok(Vec::new());
            };
            changes.extend([Change::Agents.seen_by(row.optional(0)), Change::For(link.to_owned())]);
            withdraw(transaction, changes, link, |_| true)
        })
    }

    pub fn report_agents(&self, link: &str, agents: &[Agent]) -> Result<()> {
        let sql = format!("UPDATE links SET agents = ?2 WHERE id = ?1 RETURNING {OWNER}");
        for row in self.run(&sql, &[link.into(), Cell::json(&agents)?])? {
            self.announce(&[Change::Agents.seen_by(row.optional(0))]);
        }
        Ok(())
    }

    pub fn report_losses(&self, link: &str, losses: &[LossNotice]) -> Result<()> {
        let known = self.one("SELECT losses FROM links WHERE id = ?1", &[link.into()], |row| row.json(0))?;
        let known: Vec<LossNotice> = known.unwrap_or_default();
        if known == losses {
            return Ok(());
        }
        let sql = format!("UPDATE links SET losses = ?2 WHERE id = ?1 RETURNING {OWNER}");
        self.write(|transaction, changes| {
            for row in transaction.query(&sql, &[link.into(), Cell::json(&losses)?])? {
                let new = losses.iter().filter(|loss| known.iter().all(|known| known.id != loss.id));
                let made = new.map(|loss| Change::NewLoss(loss.id.clone())).chain([Change::Losses]);
                changes.extend(made.map(|change| change.seen_by(row.optional(0))));
            }
            Ok(())
        })
    }

    /// Those of the viewer's own machines.
    pub fn agents(&self, viewer: Viewer) -> Result<Vec<Report<Agent>>> {
        self.reports(viewer, "agents")
    }

    pub fn losses(&self, viewer: Viewer) -> Result<Vec<Report<LossNotice>>> {
        self.reports(viewer, "losses")
    }

    fn reports<T: serde::de::DeserializeOwned>(
        &self,
        viewer: Viewer,
        column: &str,
    ) -> Result<Vec<Report<T>>> {
        let sql = format!(
            "SELECT id, lease, {column} FROM links JOIN machines ON name = machine
             WHERE (?1 IS NULL OR owner = ?1) AND {column} != '[]' ORDER BY id"
        );
        self.all(&sql, &[viewer.into()], |row| {
            Ok(Report { link: row.text(0)?, is_alive: row.number(1)? > 0, items: row.json(2)? })
        })
    }
}
