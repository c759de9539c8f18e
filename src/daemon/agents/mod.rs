//! This machine's agents: what each is doing, and a person's messages and stops.
//!
//! The hooks keep a record of each session on disk, and only tell the daemon that one has changed. `listing` joins
//! those records with the pending requests and the timeline. `steering` writes to a record, and wakes its agent.

mod listing;
mod steering;

pub use self::listing::{list, list_with_files};
pub use self::steering::{stop, tell};
