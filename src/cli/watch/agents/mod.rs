//! The agents view: what each session is doing, with keys to reply to it and to stop it.
//!
//! The [`Roster`] holds the list and the cursor, `steering` acts on keys and on the daemon's replies, and `pages`
//! lays out the panes.

mod pages;
mod roster;
mod steering;

pub use self::pages::{KEYS, LEGEND, actions, detail, list, reply_prompt, stop_prompt};
pub use self::roster::Roster;
