//! The daemon's routes about agents.

use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Client;
use super::failure::Failure;
use crate::model::{Agent, Message};

impl Client {
    /// Those that need a person come first.
    pub fn agents(&self) -> Result<Vec<Agent>, Failure> {
        self.get_from_any("/v1/agents")
    }

    /// `session` is an id, or the start of one.
    pub fn agent(&self, session: &str) -> Result<Agent, Failure> {
        self.get_from_any(&path(session)?)
    }

    pub fn tell(&self, session: &str, text: &str) -> Result<Message, Failure> {
        self.post(
            &format!("{}/messages", path(session)?),
            &serde_json::json!({"text": text}),
            self.acting_timeout(),
        )
    }

    pub fn stop(&self, session: &str) -> Result<Agent, Failure> {
        self.post(&format!("{}/stop", path(session)?), &(), self.acting_timeout())
    }

    /// Says that a session's record has changed. The host is waiting, and the record is on disk anyway.
    pub fn refresh_agents(&self) -> Result<(), Failure> {
        self.post("/internal/agents", &(), Duration::from_millis(500))
    }
}

fn path(session: &str) -> Result<String, Failure> {
    match session {
        "" => Err(Failure::Refused("the session is empty; `holdpoint agents` lists them".into())),
        _ => Ok(format!("/v1/agents/{}", utf8_percent_encode(session, NON_ALPHANUMERIC))),
    }
}
