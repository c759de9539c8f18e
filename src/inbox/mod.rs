//! The inbox shows people the requests, agents and lost work of some machines, and carries their word back.
//!
//! It is the same code in a person's own daemon and in a team's hub. People reach it through the `api`, the `web`
//! pages and the `channels`. What they see comes from the `store`, through `reading`. What they do becomes an order
//! in `acting`, which goes to the machine that it is about: to the daemon's own through [`Local`], and to any other
//! through `machines`. Only that machine decides anything.
//!
//! Nothing here reads a project, since on a hub there is none. A test holds the code to that.
//!
//! One thread runs all connections, so that thousands of waiting ones cost little. Nothing may block it: work with
//! the store, files or other processes goes through [`blocking`].

mod acting;
pub mod agents;
pub mod api;
pub mod body;
mod caller;
pub mod channels;
pub mod events;
mod grants;
mod limits;
pub mod log;
pub mod losses;
pub mod machines;
mod policy_digest;
mod reading;
pub mod refusal;
mod role;
mod shared;
pub mod store;
mod threads;
pub mod web;

pub use self::acting::check_decision;
pub use self::caller::Caller;
pub use self::shared::{Inbox, Local};
pub use self::threads::{blocking, runtime};
