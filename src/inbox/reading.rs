//! What a viewer sees: the daemon's own machine and the others as one list, and on a hub only what is theirs.

use anyhow::Result;

use super::log::report;
use super::refusal::Refusal;
use super::shared::Inbox;
use super::store::{Stored, Viewer};
use crate::model::{Agent, AgentState, LossNotice, text};

/// Something of a machine's, with the link that leads there. `None` is the daemon's own.
pub type Linked<T> = (Option<String>, T);

impl Inbox {
    /// The request with this id, or the start of it. Someone else's is as unknown as one that does not exist.
    pub fn find_request(&self, viewer: Viewer, prefix: &str) -> Result<Stored, Refusal> {
        let mut found = self.store.request(viewer, prefix)?;
        if found.is_none()
            && let ids = self.store.ids_starting(viewer, prefix)?
            && !ids.is_empty()
        {
            let id = text::by_prefix(ids, String::as_str, prefix, "request").map_err(Refusal::Invalid)?;
            found = self.store.request(viewer, &id)?;
        }
        found.ok_or_else(|| Refusal::no_request(prefix))
    }

    /// Those that need a person come first.
    pub fn agents(&self, viewer: Viewer, with_files: bool) -> Result<Vec<Agent>> {
        let mut agents: Vec<Agent> =
            self.linked_agents(viewer, with_files)?.into_iter().map(|(_, agent)| agent).collect();
        Agent::sort(&mut agents);
        Ok(agents)
    }

    /// The agent whose session has this id, or starts with it.
    pub fn find_agent(
        &self,
        viewer: Viewer,
        session: &str,
        with_files: bool,
    ) -> Result<Linked<Agent>, Refusal> {
        let mut agents = self.linked_agents(viewer, with_files)?;
        // A session that was resumed in a new container is also listed, as ended, under the old one.
        for must_be_running in [false, true] {
            let fits = |(_, agent): &Linked<Agent>| {
                agent.session == session && (agent.hears.is_some() || !must_be_running)
            };
            if agents.iter().any(fits) {
                agents.retain(fits);
            }
        }
        text::by_prefix(agents, |(_, agent)| &agent.session, session, "session")
            .map_err(|why| Refusal::Unknown(format!("{why}; `holdpoint agents` lists them")))
    }

    fn linked_agents(&self, viewer: Viewer, with_files: bool) -> Result<Vec<Linked<Agent>>> {
        let own = self.local().map(|local| local.agents(with_files)).transpose()?.unwrap_or_default();
        let mut agents: Vec<Linked<Agent>> = own.into_iter().map(|agent| (None, agent)).collect();
        for report in self.store.agents(viewer)? {
            let as_known = |agent: Agent| if report.is_alive { agent } else { out_of_reach(agent) };
            agents.extend(
                report.items.iter().cloned().map(|agent| (Some(report.link.clone()), as_known(agent))),
            );
        }
        Ok(agents)
    }

    /// The notices that are neither dismissed nor undone, newest first.
    pub fn losses(&self, viewer: Viewer) -> Result<Vec<Linked<LossNotice>>> {
        // A damaged timeline is for `doctor` to report, and must not hide other machines' notices.
        let own = self.local().and_then(|local| report(local.losses())).unwrap_or_default();
        let mut losses: Vec<_> = own.into_iter().map(|loss| (None, loss)).collect();
        for report in self.store.losses(viewer)? {
            losses.extend(report.items.into_iter().map(|loss| (Some(report.link.clone()), loss)));
        }
        losses.sort_by_key(|(_, loss)| std::cmp::Reverse(loss.at));
        Ok(losses)
    }
}

/// Nothing is known of it any more, so it must not go on looking busy.
fn out_of_reach(agent: Agent) -> Agent {
    if agent.hears.is_none() {
        return agent;
    }
    let (state, status) = (AgentState::Ended, "Its machine is out of reach".to_owned());
    let requests = Vec::new();
    Agent {
        state,
        status,
        requests,
        needs_person: false,
        notice: None,
        hears: None,
        can_wake: false,
        can_stop: false,
        ..agent
    }
}
