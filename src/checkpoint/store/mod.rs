//! `checkpoints.db`: one SQLite database for all projects, which every hook opens for itself.
//!
//! SQLite's transactions are what keep the store whole when a hook is killed, the disk fills up or
//! several agents write at once. `connection` has the transactions, `columns` the encoding of values, and
//! each of the other files one group of tables. `schema.sql` describes them.

mod columns;
mod connection;
mod entries;
mod erase;
mod files;
mod objects;
mod sweep;

pub use self::connection::Store;
pub use self::entries::{Filter, StoredEntry};
pub use self::files::{Known, Listed, Tree};
