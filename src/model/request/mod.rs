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

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::asked::{Asked, Dialog, Diff, Kind, LostFile, LostLines, NextMode, Undo};
pub use self::state::{Decided, Decider, Delivery, Ending, Lapse, State, Status, Trigger};
pub use self::view::View;
use super::{Review, units};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    #[serde(flatten)]
    pub state: State,
    #[serde(flatten)]
    pub asked: Asked,
    /// When its hook gives up waiting. `None` if it waits for as long as the host does.
    pub expires_at: Option<Timestamp>,
    /// The reviewer's opinion, or why it has none.
    pub review: Option<Review>,
    pub review_error: Option<String>,
}

impl Request {
    /// Moves it on in its life, and says whether that changed anything.
    pub fn apply(&mut self, trigger: Trigger, now: Timestamp) -> bool {
        let expires_at = match trigger {
            Trigger::Defer => None,
            Trigger::Resume { expires_at } => expires_at,
            _ => self.expires_at,
        };
        let Some(state) = self.state.after(trigger, &self.asked, now) else { return false };
        (self.state, self.expires_at) = (state, expires_at);
        true
    }

    pub fn is_pending(&self) -> bool {
        self.state.status() == Status::Pending
    }

    pub fn waited(&self, now: Timestamp) -> Duration {
        units::between(self.asked.created_at, self.state.closed_at().unwrap_or(now))
    }

    /// `None` once it is closed, and while it has no limit.
    pub fn time_left(&self, now: Timestamp) -> Option<Duration> {
        self.expires_at.filter(|_| self.is_pending()).map(|end| units::between(now, end))
    }

    pub fn view(&self) -> View<'_> {
        View::of(self)
    }
}
