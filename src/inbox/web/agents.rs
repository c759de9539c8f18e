//! The Agents page, and the `agents` events of the feed.
//!
//! Every page is told how many agents need a person. The Agents page starts empty, and is also sent the order of
//! the agents and the rows that have changed, so one busy agent among hundreds costs one row.

use std::collections::HashMap;
use std::future::ready;
use std::sync::Arc;

use futures_util::{Stream, StreamExt};
use maud::Markup;
use serde::Serialize;

use super::views;
use crate::inbox::agents;
use crate::inbox::shared::Inbox;
use crate::model::Agent;
use crate::state::history::ProjectNames;

pub async fn page() -> Markup {
    views::agents::page()
}

/// `AgentsUpdate` in `assets/feed.js`.
#[derive(Serialize)]
pub struct Update {
    needing: usize,
    /// The id of every session.
    order: Vec<String>,
    /// Each a session's id and its row.
    changed: Vec<(String, String)>,
}

/// What one connection has been sent.
#[derive(Default)]
struct Sent {
    summary: Option<(usize, Vec<String>)>,
    rows: HashMap<String, String>,
}

impl Sent {
    /// `None` if the page would look the same.
    fn update(&mut self, agents: &[Agent], with_rows: bool) -> Option<Update> {
        let needing = agents.iter().filter(|agent| agent.needs_person).count();
        let listed = if with_rows { agents } else { &[] };
        let names: ProjectNames = listed.iter().flat_map(|agent| &agent.project_root).collect();
        let row = |agent: &Agent| (agent.session.clone(), views::agents::row(agent, &names).into_string());
        let rows: HashMap<String, String> = listed.iter().map(row).collect();
        let is_changed = |(session, row): &(&String, &String)| self.rows.get(*session) != Some(*row);
        let changed: Vec<_> =
            rows.iter().filter(is_changed).map(|(session, row)| (session.clone(), row.clone())).collect();
        let order: Vec<String> = listed.iter().map(|agent| agent.session.clone()).collect();

        let summary = Some((needing, order.clone()));
        let is_same = changed.is_empty() && self.summary == summary;
        *self = Self { summary, rows };
        (!is_same).then_some(Update { needing, order, changed })
    }
}

pub fn updates(inbox: Arc<Inbox>, person: Option<String>, with_rows: bool) -> impl Stream<Item = Update> {
    let mut sent = Sent::default();
    agents::follow(inbox, person, with_rows).filter_map(move |agents| ready(sent.update(&agents, with_rows)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_has_changed_is_sent_and_rows_only_where_they_are_wanted() {
        let mut agents = ["a", "b"].map(|session| Agent { session: session.into(), ..Agent::default() });
        let (mut page, mut other_page) = (Sent::default(), Sent::default());
        assert_eq!(page.update(&agents, true).unwrap().changed.len(), 2);
        assert!(other_page.update(&agents, false).unwrap().changed.is_empty());

        agents[1].status = "Working".into();
        let changed = page.update(&agents, true).unwrap().changed;
        assert_eq!(changed.iter().map(|(session, _)| session).collect::<Vec<_>>(), ["b"]);
        assert!(page.update(&agents, true).is_none() && other_page.update(&agents, false).is_none());

        agents[0].needs_person = true;
        assert_eq!(other_page.update(&agents, false).unwrap().needing, 1);
    }
}
