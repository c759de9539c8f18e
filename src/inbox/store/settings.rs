//! Single values that all of an inbox's processes share.

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{Change, Store};

const TEAM_POLICY: &str = "team policy";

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

    /// Takes or keeps a job that only one replica may do, for this long. Says whether `holder` has it.
    pub fn claim(&self, job: &str, holder: &str, time: Duration) -> Result<bool> {
        let sql = "INSERT INTO settings (name, value, expires) VALUES (?1, ?2, ?3) ON CONFLICT (name)
            DO UPDATE SET value = ?2, expires = ?3 WHERE settings.value = ?2 OR settings.expires < ?4 RETURNING name";
        let now = Timestamp::now();
        Ok(!self.run(sql, &[job.into(), holder.into(), (now + time).into(), now.into()])?.is_empty())
    }
}
