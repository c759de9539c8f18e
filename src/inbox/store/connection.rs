//! Opens the store, and runs its statements and transactions.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::changes::{Change, Changes};
use super::database::{Cell, Database, Row, Transaction};
use super::{postgres, sqlite};
use crate::platform::variable;
use crate::state::Paths;

pub struct Store {
    pub(super) database: Box<dyn Database>,
    pub changes: Arc<Changes>,
}

impl Store {
    /// `holdpoint.db`.
    pub fn of_daemon(paths: &Paths) -> Result<Self> {
        Self::sqlite(&crate::state::instance::database(paths))
    }

    /// The database in `HOLDPOINT_DATABASE`, or else `hub.db`.
    pub fn of_hub(paths: &Paths) -> Result<Self> {
        match variable("HOLDPOINT_DATABASE") {
            Some(url) => Self::postgres(&url.to_string_lossy()),
            None => Self::sqlite(&paths.state.join("hub.db")),
        }
    }

    /// Whether this environment and state folder are a hub's.
    pub fn hub_exists(paths: &Paths) -> bool {
        variable("HOLDPOINT_DATABASE").is_some() || paths.state.join("hub.db").exists()
    }

    pub(super) fn sqlite(path: &Path) -> Result<Self> {
        Self::new(Box::new(sqlite::Sqlite::open(path)?))
    }

    pub(super) fn postgres(url: &str) -> Result<Self> {
        Self::new(Box::new(postgres::Postgres::open(url)?))
    }

    pub(super) fn new(database: Box<dyn Database>) -> Result<Self> {
        let store = Self { database, changes: Arc::default() };
        store.reload()?;
        Ok(store)
    }

    /// Tells everyone in this process that anything may have changed.
    pub fn reload(&self) -> Result<()> {
        let latest = self.one("SELECT coalesce(max(seq), 0) FROM events", &[], |row| row.number(0))?;
        self.changes.announce(&Change::Anything(latest.unwrap_or(0)));
        Ok(())
    }

    /// Passes on the changes that other processes make, until the connection breaks.
    pub fn follow_others(&self) -> Result<()> {
        self.database.listen(&|change| match change {
            Some(change) => {
                self.changes.announce(&change);
                Ok(())
            }
            None => self.reload(),
        })
    }

    pub fn check(&self) -> Result<()> {
        self.run("SELECT 'ok'", &[]).map(drop)
    }

    pub(super) fn run(&self, sql: &str, values: &[Cell]) -> Result<Vec<Row>> {
        self.database.query(sql, values)
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        values: &[Cell],
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.run(sql, values)?.iter().map(read).collect()
    }

    pub(super) fn one<T>(
        &self,
        sql: &str,
        values: &[Cell],
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.run(sql, values)?.first().map(read).transpose()
    }

    /// Runs `work` as the only writer, and announces the changes that it lists once they are on disk.
    pub(super) fn write<T>(
        &self,
        work: impl FnOnce(&mut dyn Transaction, &mut Vec<Change>) -> Result<T>,
    ) -> Result<T> {
        let (mut transaction, mut changes) = (self.database.begin()?, Vec::new());
        let result = work(&mut *transaction, &mut changes)?;
        transaction.commit(&changes)?;
        changes.iter().for_each(|change| self.changes.announce(change));
        Ok(result)
    }

    /// For a change that was made outside a transaction, and that a retry or a timer makes up for if this is lost.
    pub(super) fn announce(&self, changes: &[Change]) {
        changes.iter().for_each(|change| self.changes.announce(change));
        let _ = self.database.notify(changes);
    }
}
