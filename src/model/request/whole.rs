//! A request as a whole: what is asked, its state, and its deadline.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::asked::Asked;
use super::state::{State, Trigger};
use crate::model::review::Review;
use crate::model::status::Status;
use crate::model::units;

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
}
