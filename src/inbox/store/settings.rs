//! Single values that all of an inbox's processes share.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::changes::Change;
use super::connection::Store;
use super::database::Cell;

const TEAM_POLICY: &str = "team policy";
const CLAIMED_AT_ONCE: usize = 500;

impl Store {
    pub fn setting(&self, name: &str) -> Result<Option<String>> {
        self.one("SELECT value FROM settings WHERE name = ?1", &[name.into()], |row| row.text(0))
    }

    /// `None` removes it.
    pub fn set(&self, name: &str, value: Option<&str>) -> Result<()> {
        match value {
            Some(value) => self.run(
                "INSERT INTO settings (name, value) VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2",
                &[name.into(), value.into()],
            ),
            None => self.run("DELETE FROM settings WHERE name = ?1", &[name.into()]),
        }?;
        self.announce(&[Change::Settings]);
        Ok(())
    }

    /// Its text, which is empty where there is none.
    pub fn team_policy(&self) -> Result<String> {
        Ok(self.setting(TEAM_POLICY)?.unwrap_or_default())
    }

    pub fn set_team_policy(&self, text: Option<&str>) -> Result<()> {
        self.set(TEAM_POLICY, text)
    }

    /// A random value that is made once. Of two processes that ask at once, both get the same.
    pub fn random_setting(&self, name: &str) -> Result<String> {
        let sql = "INSERT INTO settings (name, value) VALUES (?1, ?2)
            ON CONFLICT (name) DO UPDATE SET name = ?1 RETURNING value";
        self.one(sql, &[name.into(), (&crate::state::new_token()?).into()], |row| row.text(0))?
            .context("it was not stored")
    }

    /// Takes or keeps jobs that only one replica may do, for this long. Returns those that `holder` has.
    pub fn claim(&self, jobs: &BTreeSet<String>, holder: &str, time: Duration) -> Result<BTreeSet<String>> {
        let (now, mut held) = (Timestamp::now(), BTreeSet::new());
        // Every replica locks the rows in the same order, so none waits for another in a circle.
        for jobs in Vec::from_iter(jobs).chunks(CLAIMED_AT_ONCE) {
            let rows: Vec<_> = (4..).take(jobs.len()).map(|number| format!("(?{number}, ?1, ?2)")).collect();
            let sql = format!(
                "INSERT INTO settings (name, value, expires) VALUES {} ON CONFLICT (name)
                 DO UPDATE SET value = ?1, expires = ?2 WHERE settings.value = ?1 OR settings.expires < ?3 RETURNING name",
                rows.join(", ")
            );
            let mut values = vec![holder.into(), (now + time).into(), now.into()];
            values.extend(jobs.iter().map(|job| Cell::from(*job)));
            held.extend(self.all(&sql, &values, |row| row.text(0))?);
        }
        Ok(held)
    }
}
