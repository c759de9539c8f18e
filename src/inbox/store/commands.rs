//! Commands on their way to a machine, and results on their way back. Any replica can be at either end.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;

use super::changes::Change;
use super::connection::Store;
use super::database::Cell;
use crate::model::link::{CommandResult, Order};

impl Store {
    pub fn add_command(&self, link: &str, order: &Order, expires: Timestamp) -> Result<()> {
        let sql = "INSERT INTO commands (id, link, expires, body) VALUES (?1, ?2, ?3, ?4)";
        self.run(sql, &[(&order.id).into(), link.into(), expires.into(), Cell::json(order)?])?;
        self.announce(&[Change::For(link.to_owned())]);
        Ok(())
    }

    /// Those that have no result, and for which someone is still waiting.
    pub fn commands(&self, link: &str) -> Result<Vec<Value>> {
        let sql =
            "SELECT body FROM commands WHERE link = ?1 AND result IS NULL AND expires > ?2 ORDER BY expires";
        self.all(sql, &[link.into(), Timestamp::now().into()], |row| row.json(0))
    }

    /// A link can answer only its own commands, and each only once.
    pub fn add_result(&self, link: &str, result: &CommandResult) -> Result<()> {
        let sql = "UPDATE commands SET result = ?3 WHERE id = ?1 AND link = ?2 AND result IS NULL";
        self.run(sql, &[(&result.id).into(), link.into(), Cell::json(result)?])?;
        self.announce(&[Change::For(result.id.clone())]);
        Ok(())
    }

    pub fn result(&self, id: &str) -> Result<Option<CommandResult>> {
        Ok(self.one("SELECT result FROM commands WHERE id = ?1", &[id.into()], |row| row.json(0))?.flatten())
    }

    pub fn remove_command(&self, id: &str) -> Result<()> {
        self.run("DELETE FROM commands WHERE id = ?1", &[id.into()]).map(drop)
    }
}
