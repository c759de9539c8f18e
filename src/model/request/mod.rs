//! A request: a call that waits for a person.
//!
//! It has two parts. [`Asked`] is what the hook found out about the call, and does not change. [`State`] is
//! where the request is in its life, and changes only through [`State::after`]. Whatever shows a request to a
//! person renders its [`View`], so that all say the same.
//!
//! The JSON of a request is public, and has the fields of both parts side by side.

mod asked;
mod json;
mod state;
#[cfg(test)]
pub mod trials;
pub mod view;
mod whole;

pub use self::asked::{Asked, Dialog, Diff, Kind, LostFile, LostLines, NextMode, Undo};
pub use self::state::{Decided, Decider, Delivery, Ending, Lapse, State, Trigger};
pub use self::view::View;
pub use self::whole::Request;
