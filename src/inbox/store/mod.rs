//! The inbox's database: requests and their events, and the people and machines that use it.
//!
//! [`Store`] has every statement, written once. They run on a [`Database`], which is SQLite or PostgreSQL, and
//! `tests` holds both to the same promises. Whatever changes something says so through [`Changes`], which
//! PostgreSQL passes on to the other replicas.
//!
//! Every method can wait for the disk or the network, so async code calls it through `blocking`.
//!
//! [`Database`]: database::Database

mod changes;
mod commands;
mod connection;
mod copies;
mod database;
mod grants;
mod links;
mod machines;
mod migrations;
mod peers;
mod people;
mod postgres;
mod requests;
mod settings;
mod sqlite;
#[cfg(test)]
mod tests;

pub use self::changes::Changes;
pub use self::connection::Store;
pub use self::peers::{Link, Machine, Viewer};
pub use self::people::Credential;
pub use self::requests::Stored;
