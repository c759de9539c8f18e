//! The project grants that follow each person on a hub.
//!
//! A row is added once and revoked once. It then stays without its body, so that a machine which sends the grant again
//! cannot bring it back.

use anyhow::Result;
use jiff::Timestamp;

use super::changes::Change;
use super::connection::Store;
use super::database::{Cell, Row, Transaction};
use crate::model::Grant;

/// For one person.
pub(super) const MOST_GRANTS: usize = 1000;
/// A machine sends a grant only until it has had one reply, so old revocations have done their work.
pub(super) const MOST_REVOCATIONS: i64 = 10_000;
const STANDING: &str = "SELECT body FROM grants WHERE owner = ?1 AND body IS NOT NULL ORDER BY changed, id";

impl Store {
    /// What to subscribe to, to hear of changes to this person's grants.
    pub fn grants_topic(owner: &str) -> String {
        format!("grants of {owner}")
    }

    /// It goes up with each change.
    pub fn grants_revision(&self, owner: &str) -> Result<i64> {
        let sql = "SELECT grants_revision FROM people WHERE name = ?1";
        Ok(self.one(sql, &[owner.into()], |row| row.number(0))?.unwrap_or(0))
    }

    /// Oldest first.
    pub fn grants(&self, owner: &str) -> Result<Vec<Grant>> {
        let rows = self.run(STANDING, &[owner.into()])?;
        Ok(readable(&rows).filter(|grant| !has_expired(grant)).collect())
    }

    /// Revokes first, which makes room. Returns the ids of the new grants for which there was none.
    pub fn change_grants(&self, owner: &str, added: &[Grant], revoked: &[String]) -> Result<Vec<String>> {
        if added.is_empty() && revoked.is_empty() {
            return Ok(Vec::new());
        }
        self.write(|transaction, changes| {
            let before = transaction.query(STANDING, &[owner.into()])?;
            let expired = readable(&before).filter(has_expired).map(|grant| grant.id);
            for id in expired.chain(revoked.iter().cloned()) {
                revoke(transaction, owner, &id)?;
            }
            let sql = "SELECT count(*) FROM grants WHERE owner = ?1 AND body IS NOT NULL";
            let count = transaction.query(sql, &[owner.into()])?.first().map_or(Ok(0), |row| row.number(0))?;
            let (mut room, mut refused) = (MOST_GRANTS.saturating_sub(count.try_into()?), Vec::new());
            for grant in added {
                let values = [owner.into(), (&grant.id).into(), Timestamp::now().into(), Cell::json(grant)?];
                if !transaction.query("SELECT id FROM grants WHERE owner = ?1 AND id = ?2", &values[..2])?.is_empty() {
                    continue;
                }
                if room == 0 {
                    refused.push(grant.id.clone());
                    continue;
                }
                transaction.query("INSERT INTO grants (owner, id, changed, body) VALUES (?1, ?2, ?3, ?4)", &values)?;
                room -= 1;
            }
            transaction.query(
                "DELETE FROM grants WHERE owner = ?1 AND body IS NULL AND changed <= (SELECT changed FROM grants
                 WHERE owner = ?1 AND body IS NULL ORDER BY changed DESC LIMIT 1 OFFSET ?2)",
                &[owner.into(), MOST_REVOCATIONS.into()],
            )?;
            transaction.query("UPDATE people SET grants_revision = grants_revision + 1 WHERE name = ?1", &[owner.into()])?;
            changes.push(Change::For(Self::grants_topic(owner)));
            Ok(refused)
        })
    }
}

/// An unknown id is stored too, as its grant may still be on its way.
fn revoke(transaction: &mut dyn Transaction, owner: &str, id: &str) -> Result<()> {
    let sql = "INSERT INTO grants (owner, id, changed) VALUES (?1, ?2, ?3)
        ON CONFLICT (owner, id) DO UPDATE SET body = NULL, changed = ?3";
    transaction.query(sql, &[owner.into(), id.into(), Timestamp::now().into()]).map(drop)
}

/// During an upgrade, a newer replica may store what this one cannot read.
fn readable(rows: &[Row]) -> impl Iterator<Item = Grant> {
    rows.iter().filter_map(|row| row.json(0).ok())
}

/// Not `has_lapsed`, which would end a grant from a machine whose clock is ahead.
fn has_expired(grant: &Grant) -> bool {
    grant.expires_at.is_some_and(|end| end <= Timestamp::now())
}
