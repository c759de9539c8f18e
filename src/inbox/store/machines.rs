//! The machines that may join the inbox.

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::Serialize;

use super::changes::Change;
use super::connection::Store;
use super::copies::withdraw;
use super::database::{Row, Transaction};
use super::peers::Machine;
use crate::model::link::check_name;
use crate::model::text::sha256;
use crate::state::new_token;

/// A machine as `holdpoint machines` lists it. The field names are public.
#[derive(Serialize)]
pub struct Listed {
    #[serde(flatten)]
    pub machine: Machine,
    pub connected: bool,
    pub last_seen_at: Option<Timestamp>,
    /// Of holdpoint there.
    pub version: Option<String>,
}

const COLUMNS: &str = "name, owner, keeps_grants, created";

impl Store {
    /// Returns its token, which cannot be had again.
    pub fn add_machine(&self, Machine { name, owner, keeps_grants, created_at }: &Machine) -> Result<String> {
        check_name(name)?;
        let token = new_token()?;
        self.write(|transaction, _| {
            if let Some(owner) = owner {
                let is_known = !transaction.query("SELECT name FROM people WHERE name = ?1", &[owner.into()])?.is_empty();
                ensure!(is_known, "there is no person {owner:?}; add them first, with `holdpoint people add`");
            }
            let sql = format!("INSERT INTO machines ({COLUMNS}, token) VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING RETURNING name");
            let (owner, keeps_grants) = (owner.as_deref().into(), i64::from(*keeps_grants).into());
            let values = [name.into(), owner, keeps_grants, (*created_at).into(), (&sha256(&token)).into()];
            ensure!(
                !transaction.query(&sql, &values)?.is_empty(),
                "there is a machine {name:?} already; choose another name, or remove that one first"
            );
            Ok(token)
        })
    }

    /// Its token stops working, and its requests are withdrawn. Says whether there was such a machine.
    pub fn remove_machine(&self, name: &str) -> Result<bool> {
        self.write(|transaction, changes| remove(transaction, changes, name))
    }

    pub fn machine_with(&self, token: &str) -> Result<Option<Machine>> {
        self.one(
            &format!("SELECT {COLUMNS} FROM machines WHERE token = ?1"),
            &[(&sha256(token)).into()],
            machine,
        )
    }

    pub fn has_machines(&self) -> Result<bool> {
        Ok(!self.run("SELECT name FROM machines LIMIT 1", &[])?.is_empty())
    }

    pub fn machines(&self) -> Result<Vec<Listed>> {
        let sql = format!(
            "SELECT {COLUMNS}, coalesce(lease, 0), coalesce(seen, 0), version FROM machines
             LEFT JOIN links ON id = (SELECT id FROM links WHERE machine = name ORDER BY lease DESC, seen DESC LIMIT 1)
             ORDER BY name"
        );
        self.all(&sql, &[], |row| {
            let version = row.optional(6).map(str::to_owned);
            let (connected, seen) = (row.time(4)? > Timestamp::now(), row.time(5)?);
            Ok(Listed {
                machine: machine(row)?,
                connected,
                last_seen_at: version.as_ref().map(|_| seen),
                version,
            })
        })
    }
}

pub(super) fn remove(
    transaction: &mut dyn Transaction,
    changes: &mut Vec<Change>,
    name: &str,
) -> Result<bool> {
    for link in transaction.query("SELECT id FROM links WHERE machine = ?1", &[name.into()])? {
        withdraw(transaction, changes, &link.text(0)?, |_| true)?;
    }
    changes.extend([Change::Settings, Change::Agents, Change::Losses]);
    Ok(!transaction.query("DELETE FROM machines WHERE name = ?1 RETURNING name", &[name.into()])?.is_empty())
}

fn machine(row: &Row) -> Result<Machine> {
    let (name, owner) = (row.text(0)?, row.optional(1).map(str::to_owned));
    Ok(Machine { name, owner, keeps_grants: row.number(2)? != 0, created_at: row.time(3)? })
}
