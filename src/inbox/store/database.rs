//! All that the store asks of a database: to run a statement, alone or in a transaction.

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::changes::Change;

/// A statement names its values `?1`, `?2` and so on, and says what it changed with `RETURNING`.
pub trait Database: Send + Sync {
    fn query(&self, sql: &str, values: &[Cell]) -> Result<Vec<Row>>;

    /// Transactions take turns, across all processes. So events are numbered in the order in which they commit.
    fn begin(&self) -> Result<Box<dyn Transaction + '_>>;

    /// Tells other processes of changes that have been made.
    fn notify(&self, changes: &[Change]) -> Result<()>;

    /// Calls `hear` for each change that another process makes, or with `None` where it cannot say which.
    fn listen(&self, hear: &dyn Fn(Option<Change>) -> Result<()>) -> Result<()>;
}

/// Dropping it rolls it back.
pub trait Transaction {
    fn query(&mut self, sql: &str, values: &[Cell]) -> Result<Vec<Row>>;

    /// Returns once it is on disk. Other processes hear of `changes` even if this one dies right then.
    fn commit(self: Box<Self>, changes: &[Change]) -> Result<()>;
}

/// Every column is a 64-bit integer or text, and only text can be null. Times are microseconds since 1970.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Number(i64),
    Text(Option<String>),
}

impl Cell {
    pub fn json(value: &impl Serialize) -> Result<Self> {
        Ok(Self::Text(Some(serde_json::to_string(value)?)))
    }
}

impl From<i64> for Cell {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<Timestamp> for Cell {
    fn from(time: Timestamp) -> Self {
        Self::Number(time.as_microsecond())
    }
}

impl From<Option<&str>> for Cell {
    /// PostgreSQL's text cannot hold a NUL. JSON has it escaped, so only a name that matches nothing can have one.
    fn from(text: Option<&str>) -> Self {
        Self::Text(text.map(|text| text.replace('\0', "\u{FFFD}")))
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Some(text).into()
    }
}

impl From<&String> for Cell {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

pub struct Row(pub Vec<Cell>);

impl Row {
    pub fn number(&self, column: usize) -> Result<i64> {
        let Some(Cell::Number(number)) = self.0.get(column) else { bail!("column {column} is not a number") };
        Ok(*number)
    }

    pub fn time(&self, column: usize) -> Result<Timestamp> {
        Ok(Timestamp::from_microsecond(self.number(column)?)?)
    }

    pub fn optional(&self, column: usize) -> Option<&str> {
        if let Cell::Text(text) = self.0.get(column)? { text.as_deref() } else { None }
    }

    pub fn text(&self, column: usize) -> Result<String> {
        Ok(self.optional(column).with_context(|| format!("column {column} has no text"))?.to_owned())
    }

    pub fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        Ok(serde_json::from_str(self.optional(column).unwrap_or("null"))?)
    }
}
