//! What is out of date at the inbox.
//!
//! The [`Outbox`] holds no requests, only their ids, and each attempt reads the present state. So a retry never sends an
//! old state, and a long outage costs no more than one publication of everything.

use std::collections::BTreeSet;

use crate::model::link::CommandResult;
use crate::model::{Agent, LossNotice};

#[derive(Default)]
pub struct Outbox {
    /// The latest event that has been looked at.
    pub seq: i64,
    pub due: Due,
    pub agents: Vec<Agent>,
    pub losses: Vec<LossNotice>,
}

#[derive(Default)]
pub struct Due {
    pub requests: BTreeSet<String>,
    pub agents: bool,
    pub losses: bool,
    pub results: Vec<CommandResult>,
}

impl Outbox {
    pub fn after(seq: i64) -> Self {
        Self { seq, ..Self::default() }
    }

    /// For an inbox that may have lost track of anything.
    pub fn add_everything(&mut self, requests: impl IntoIterator<Item = String>) {
        self.add(Due {
            requests: requests.into_iter().collect(),
            agents: true,
            losses: true,
            results: Vec::new(),
        });
    }

    pub fn set_agents(&mut self, agents: Vec<Agent>) {
        (self.agents, self.due.agents) = (agents, true);
    }

    /// With the request that it is about, if any.
    pub fn add_result(&mut self, result: CommandResult, request: Option<String>) {
        self.add(Due { requests: request.into_iter().collect(), results: vec![result], ..Due::default() });
    }

    pub(super) fn add(&mut self, Due { requests, agents, losses, results }: Due) {
        self.due.requests.extend(requests);
        self.due.results.extend(results);
        self.due.agents |= agents;
        self.due.losses |= losses;
    }
}
