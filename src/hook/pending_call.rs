//! [`PendingCall`]: one call with its judgement, as it is passed between the steps of the hook.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use super::context::Run;
use super::fallback::Fallback;
use super::judge::Judge;
use super::last_resort;
use crate::checkpoint::{Coverage, Store};
use crate::client::link::LinkClient;
use crate::client::{Client, team_policy};
use crate::model::link::Welcome;
use crate::model::record::Record;
use crate::model::{Call, Dialog, NextMode, Origin, Secrets, TeamPolicy, Verdict};
use crate::platform::Process;
use crate::policy::Judgement;
use crate::state::agents::{self, Agent};
use crate::state::notes::{Note, Notes, Stage};
use crate::state::{self, env_files, join};

/// Far more than judging takes. Past it, something is stuck.
const JUDGING_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) struct PendingCall<'a> {
    pub run: &'a Run<'a>,
    pub judge: Judge<'a>,
    pub call: Call,
    pub judgement: Judgement,
    /// The id of its request, its line in the log and its entry on the timeline.
    pub id: String,
    /// The pairing key of the call as the host sent it, if the person has edited it since.
    pub unedited: Option<String>,
    /// Set once the call is held.
    pub dialog: Dialog,
    /// For a plan, the modes that its approval can choose.
    pub modes: Vec<NextMode>,
    pub checkpoint: Checkpoint,
    /// Set once the call is open on the timeline.
    pub record: Option<Record>,
    secrets: OnceCell<Secrets>,
}

impl<'a> PendingCall<'a> {
    pub fn open(run: &'a Run, mut call: Call) -> Result<Self> {
        last_resort::set_deadline(run.deadline.min(Instant::now() + JUDGING_TIMEOUT));
        let judge = Judge::new(&run.paths, &run.config, &mut call.origin).following(&call.origin);
        let own_file = judge.own_file(&call);
        match &own_file {
            Some(Ok(project)) => Fallback::before_judging(&run.config, &project.rules).set(),
            Some(Err(error)) => Fallback::note_unread(error),
            None => {}
        }
        let parts = run.known_parts.take().map_or_else(|| judge.parts(&call), Ok)?;
        let assessment = judge.assess(&call, parts, own_file);
        Fallback::after_judging(&run.config, &assessment.judgement).set();
        let judgement = assessment.into_result().inspect_err(Fallback::note_unread)?;
        last_resort::set_deadline(run.deadline);
        Ok(Self {
            run,
            judge,
            call,
            judgement,
            id: state::new_id()?,
            unedited: None,
            dialog: Dialog::Later,
            modes: Vec::new(),
            checkpoint: Checkpoint::NotNeeded,
            record: None,
            secrets: OnceCell::new(),
        })
    }

    /// The second look, after an approval. The call may have been edited meanwhile, and the team's policy changed.
    pub fn judge_again(&mut self, with_grants: bool) -> Result<()> {
        let (config, before) = (&self.run.config, Fallback::current());
        let team = team_policy::stored(&self.run.paths).inspect_err(|_| Fallback::Deny.set())?;
        if team.iter().any(TeamPolicy::limits_the_terminal) {
            Fallback::Deny.set();
        }
        self.judge.team = team.into();
        let judged = if with_grants {
            self.judge.judge(&self.call)
        } else {
            self.judge.judge_without_grants(&self.call)
        };
        self.judgement = judged.inspect_err(Fallback::note_unread)?;
        Fallback::after_judging(config, &self.judgement).max(before).set();
        Ok(())
    }

    /// Whether the verdict counts. In `observe` and `off` it does only where a team's policy stops the call.
    pub fn is_enforced(&self) -> bool {
        !self.run.config.mode.stops_nothing() || self.judgement.by_team
    }

    pub fn needs_approver(&self) -> bool {
        !self.judgement.approvers.is_empty()
    }

    pub fn secrets(&self) -> &Secrets {
        self.secrets
            .get_or_init(|| env_files::secrets(self.judge.project.as_ref().map(|project| &*project.root)))
    }

    pub fn notes(&self) -> Notes {
        Notes::of(&self.run.paths, &self.call.origin.session)
    }

    /// Builds a note on the call, without writing it.
    pub fn note(&self, stage: Stage) -> Note {
        Note {
            id: self.id.clone(),
            call: self.call.id.clone(),
            agent: self.call.origin.agent.clone(),
            pairs: self.unedited.iter().cloned().chain([self.call.pairing_key()]).collect(),
            stage,
            parked: false,
            request: None,
            message: None,
            at: Timestamp::now(),
            record: self.record.clone().filter(|record| record.id == self.id),
        }
    }

    /// Whether the reviewer might settle the hold.
    pub fn is_reviewed(&self) -> bool {
        let reviewer = self.run.config.reviewer.as_ref().filter(|_| self.judgement.verdict == Verdict::Hold);
        reviewer.is_some_and(|reviewer| reviewer.may_decide(&self.judgement.effects()))
    }

    /// Asks the inbox that this machine has joined, if any.
    pub fn joined_inbox(&self) -> Option<Result<Welcome>> {
        Some(join::code(&self.run.paths).transpose()?.and_then(|code| LinkClient::new(code, "")?.hello()))
    }

    /// Whether someone would notice a request: an inbox is open, or a channel reaches a person, here or where
    /// this machine has joined.
    pub fn is_watched(&self) -> bool {
        self.run.config.channels.reach_a_person()
            || Client::running(&self.run.paths)
                .is_some_and(|client| client.status().is_ok_and(|status| status.viewers > 0))
            || self.joined_inbox().is_some_and(|welcome| welcome.is_ok_and(|welcome| welcome.is_watched))
    }
}

/// Remembers the agent, so that its processes cannot decide requests.
pub(super) fn register(run: &Run, origin: &Origin) -> Result<()> {
    let Some(marks) = run.host.marks(run.payload, origin) else { return Ok(()) };
    let process =
        Process::lineage(std::process::id()).into_iter().find(|process| Some(process.pid) == marks.pid);
    agents::register(&run.paths, &origin.session, &Agent { process, variable: marks.variable })
}

/// The checkpoint before a call.
#[derive(Default)]
pub(super) enum Checkpoint {
    #[default]
    NotNeeded,
    Off,
    Failed(String),
    Taken {
        store: Box<Store>,
        record: Box<Record>,
        /// How much it keeps of what the call is expected to destroy.
        coverage: Coverage,
    },
}
