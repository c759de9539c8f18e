//! The requests, and every change to them. One lock and one conditional write make the first
//! decision the only one, whichever way it came.
//!
//! What may happen to a request is up to `State::after`. The queue carries out the result: it stores the new
//! state, keeps the grants in step with it, wakes the hook and the viewers, and writes the log.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use tokio::sync::watch;

use super::refusal::Refusal;
use super::store::Store;
use crate::model::{
    Decider, Decision, DecisionForm, Draft, Event, EventKind, Lapse, Parked, Request, Review, Scope, State,
    Status, Trigger, text,
};
use crate::process::Process;
use crate::state::audit::{self, LogEntry};
use crate::state::{Paths, grants, notes};

/// How often to look whether a hook that is not connected is still alive.
const ORPHAN_CHECK: Duration = Duration::from_millis(500);

pub struct Queue {
    paths: Paths,
    /// The most hooks that can wait at once, as each holds a descriptor.
    capacity: usize,
    inner: Mutex<Inner>,
    /// The number of the latest event.
    seq: watch::Sender<i64>,
}

struct Inner {
    store: Store,
    pending: HashMap<String, Slot>,
}

/// What is known of a pending request only while this daemon runs.
struct Slot {
    key: Option<String>,
    hook: Option<Process>,
    deferred: bool,
    since: Instant,
    /// Each waiting hook holds a receiver, and wakes when the slot is dropped.
    open: watch::Sender<()>,
}

impl Slot {
    fn new(draft: &Draft, hook: Option<Process>) -> Self {
        let (key, deferred) = (draft.terms.key.clone(), draft.request.state == State::Deferred);
        Self { key, hook, deferred, since: Instant::now(), open: watch::Sender::new(()) }
    }

    fn is_orphan(&self) -> bool {
        !self.deferred && self.open.receiver_count() == 0
    }

    /// A hook in another PID namespace cannot be looked up, so it gets a moment to connect.
    fn has_lost_its_hook(&self) -> bool {
        self.is_orphan()
            && self.hook.as_ref().map_or(self.since.elapsed() >= ORPHAN_CHECK, |hook| !hook.is_alive())
    }
}

impl Queue {
    pub fn open(paths: Paths, capacity: usize) -> Result<Self> {
        let store = Store::open(&paths)?;
        let (stored, seq) = (store.pending()?, watch::Sender::new(store.last_seq()?));
        let queue =
            Self { paths, capacity, seq, inner: Mutex::new(Inner { store, pending: HashMap::new() }) };
        let (mut inner, now) = (queue.lock(), Timestamp::now());
        for (draft, hook) in stored {
            let has_hook = hook.as_ref().is_some_and(Process::is_alive);
            inner.pending.insert(draft.request.id.clone(), Slot::new(&draft, hook));
            // The last daemon may have died between storing an approval's grant and storing the approval.
            super::report(grants::take_back(&queue.paths, &draft.request.id));
            let lapse = match draft.request.state {
                State::Deferred => (draft.request.waited(now) > notes::KEPT).then_some(Lapse::Expired),
                _ => (!has_hook).then_some(Lapse::Withdrawn),
            };
            if let Some(lapse) = lapse {
                queue.step(&mut inner, draft.request, Trigger::Lapse(lapse))?;
            }
        }
        drop(inner);
        Ok(queue)
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes with every event.
    pub fn subscribe(&self) -> watch::Receiver<i64> {
        self.seq.subscribe()
    }

    pub fn count(&self) -> usize {
        self.lock().pending.len()
    }

    /// Oldest first.
    pub fn pending(&self) -> Result<Vec<Request>> {
        Ok(self.lock().store.pending()?.into_iter().map(|(draft, _)| draft.request).collect())
    }

    /// Newest first.
    pub fn latest(&self, status: Option<Status>, limit: u32) -> Result<Vec<Request>> {
        self.lock().store.latest(status, limit)
    }

    /// The next few events after `seq`. Without one, or with one from another database, an event
    /// for each pending request, all numbered as the latest. Also returns the number to go on from.
    pub fn events(&self, after: Option<i64>) -> Result<(Vec<Event>, i64)> {
        let inner = self.lock();
        let seq = *self.seq.borrow();
        if let Some(after) = after.filter(|after| *after <= seq) {
            let events = inner.store.events_after(after, 100)?;
            let last = events.last().map_or(seq, |event| event.seq);
            return Ok((events, last));
        }
        let created =
            |(draft, _): (Draft, _)| Event { seq, kind: EventKind::Created, request: draft.request };
        Ok((inner.store.pending()?.into_iter().map(created).collect(), seq))
    }

    /// The request with this id or prefix.
    pub fn find(&self, id: &str) -> Result<Draft, Refusal> {
        self.lock().find(id)
    }

    /// Stores a hook's request, unless it is there already: from before a restart or a deferral,
    /// or from another hook for the same call.
    pub fn park(&self, draft: Draft, hook: Option<Process>) -> Result<Parked, Refusal> {
        let mut inner = self.lock();
        let twin = inner.pending.iter().find(|(_, slot)| slot.key.is_some() && slot.key == draft.terms.key);
        let twin = twin.map(|(id, _)| id.clone());
        let known = match (inner.store.get(&draft.request.id)?, twin) {
            (None, Some(twin)) => inner.store.get(&twin)?,
            (known, _) => known,
        };
        if let Some(Draft { mut request, terms }) = known {
            if let Some(slot) = inner.pending.get_mut(&request.id) {
                (slot.hook, slot.since) = (hook.clone(), Instant::now());
                inner.store.set_hook(&request.id, hook.as_ref())?;
                request =
                    self.step(&mut inner, request, Trigger::Resume { expires_at: draft.request.expires_at })?;
            }
            return Ok(Parked { request, shown: terms.stakes });
        }

        if inner.pending.values().filter(|slot| !slot.deferred).count() >= self.capacity {
            let why = anyhow!("{} calls are waiting, all that its limit of open files allows", self.capacity);
            return Err(why.into());
        }
        if !draft.request.is_pending() || draft.request.id.is_empty() {
            return Err(Refusal::Invalid("a new request must be pending, and have an id".into()));
        }
        if let Some(old) =
            draft.request.asked.supersedes.as_deref().map(|id| inner.store.get(id)).transpose()?.flatten()
        {
            self.step(&mut inner, old.request, Trigger::Supersede)?;
        }
        let seq = inner.store.insert(&draft, hook.as_ref())?;
        inner.pending.insert(draft.request.id.clone(), Slot::new(&draft, hook));
        self.seq.send_replace(seq);
        Ok(Parked { request: draft.request, shown: draft.terms.stakes })
    }

    /// Closes when the request is no longer pending. While it is held, the request has a hook.
    pub fn attach(&self, id: &str) -> Option<watch::Receiver<()>> {
        self.lock().pending.get(id).map(|slot| slot.open.subscribe())
    }

    /// Moves on a pending request for which no hook is waiting any more.
    pub fn if_abandoned(&self, id: &str, trigger: Trigger) -> Result<()> {
        let mut inner = self.lock();
        if inner.pending.get(id).is_some_and(Slot::is_orphan)
            && let Some(draft) = inner.store.get(id)?
        {
            self.step(&mut inner, draft.request, trigger)?;
        }
        Ok(())
    }

    /// Withdraws the requests whose hooks died while not connected, and says when to look again.
    pub fn tend(&self) -> Result<Option<Duration>> {
        let inner = self.lock();
        let mut orphans = inner.pending.iter().filter(|(_, slot)| slot.is_orphan()).peekable();
        let again = orphans.peek().map(|_| ORPHAN_CHECK);
        // Hooks come back in their hundreds after a restart, and looking each one up would hold them up.
        let is_dead = |slot: &Slot| slot.since.elapsed() >= ORPHAN_CHECK && slot.has_lost_its_hook();
        let dead: Vec<String> = orphans.filter(|(_, slot)| is_dead(slot)).map(|(id, _)| id.clone()).collect();
        drop(inner);
        for id in dead {
            self.if_abandoned(&id, Trigger::Lapse(Lapse::Withdrawn))?;
        }
        Ok(again)
    }

    /// Records a decision, which is on disk when this returns.
    pub fn decide(&self, id: &str, form: DecisionForm, by: Decider) -> Result<Request, Refusal> {
        let mut inner = self.lock();
        let Draft { mut request, terms } = inner.find(id)?;
        // A decision that could reach nobody must not be acknowledged.
        if inner.pending.get(&request.id).is_some_and(Slot::has_lost_its_hook) {
            request = self.step(&mut inner, request, Trigger::Lapse(Lapse::Withdrawn))?;
        }
        if form.digest.as_ref().is_some_and(|seen| *seen != request.asked.digest) {
            let why = format!(
                "request {} is not what you saw: its digest differs, so look at it again",
                request.id
            );
            return Err(Refusal::Conflict(why, request.into()));
        }
        let decision = form.check(&request.asked);
        if let Some(outcome) = request.view().outcome {
            let stands = request.state.decided().map(|decided| &decided.decision);
            if decision.is_ok_and(|decision| stands == Some(&decision)) {
                return Ok(request);
            }
            let why = format!(
                "request {} is already {}, and that stands",
                request.id,
                outcome.headline.to_lowercase()
            );
            return Err(Refusal::Conflict(why, request.into()));
        }
        let decision = decision.map_err(|error| Refusal::Invalid(format!("{error:#}")))?;
        let grant = match decision {
            Decision::Approve { scope, lasts, .. } if scope != Scope::Once => {
                Some((scope, lasts.map(Duration::from_secs)))
            }
            _ => None,
        };
        // First the grant: if it cannot be stored, the request stays open for a plain yes.
        if let Some((scope, lasts)) = grant {
            grants::add(&self.paths, &terms.grants, scope, &terms.place, lasts, Some(&request.id))?;
        }
        let id = request.id.clone();
        let settled = self.step(&mut inner, request, Trigger::Decide(decision, by));
        drop(inner);
        match (grant, &settled) {
            (Some(_), Ok(_)) => _ = super::report(self.apply_grants()),
            (Some(_), Err(_)) => _ = super::report(grants::take_back(&self.paths, &id)),
            (None, _) => {}
        }
        Ok(settled?)
    }

    /// Approves each pending request that the grants cover.
    pub fn apply_grants(&self) -> Result<Vec<Request>> {
        let grants = grants::load(&self.paths)?;
        let mut inner = self.lock();
        let mut settled = Vec::new();
        for (Draft { request, terms }, _) in inner.store.pending()? {
            let granted = |subject| grants.iter().any(|grant| grant.covers(subject, &terms.place));
            if !terms.settled_by.is_empty() && terms.settled_by.iter().all(granted) {
                let approve = Trigger::Decide(Decision::approve_once(None), Decider::Grant);
                settled.push(self.step(&mut inner, request, approve)?);
            }
        }
        Ok(settled)
    }

    /// Adds the reviewer's opinion, or why it has none, to a request that is still pending.
    pub fn add_review(&self, id: &str, review: Result<Review, String>) -> Result<()> {
        let mut inner = self.lock();
        if let Some(Draft { mut request, .. }) =
            inner.store.get(id)?.filter(|draft| draft.request.is_pending())
        {
            (request.review, request.review_error) = (review.clone().ok(), review.err());
            self.save(&mut inner, request, Status::Pending)?;
        }
        Ok(())
    }

    /// Moves a request on, for what a hook reports.
    pub fn apply(&self, id: &str, trigger: Trigger) -> Result<(), Refusal> {
        let mut inner = self.lock();
        let draft =
            inner.store.get(id)?.ok_or_else(|| Refusal::Unknown(format!("there is no request {id:?}")))?;
        Ok(self.step(&mut inner, draft.request, trigger).map(drop)?)
    }

    /// The one way in which a request's state changes.
    fn step(&self, inner: &mut Inner, mut request: Request, trigger: Trigger) -> Result<Request> {
        let (was, granted) = (request.state.status(), request.state.grants());
        if !request.apply(trigger, Timestamp::now()) {
            return Ok(request);
        }
        // The grant goes first, so that a crash cannot leave it behind.
        if granted && !request.state.grants() {
            grants::take_back(&self.paths, &request.id)?;
        }
        self.save(inner, request, was)
    }

    /// To disk, then to its hook, the log and the viewers.
    fn save(&self, inner: &mut Inner, request: Request, was: Status) -> Result<Request> {
        let seq = inner.store.update(&request, was)?;
        if !request.is_pending() {
            inner.pending.remove(&request.id);
            super::report(audit::append(&self.paths, &LogEntry::of(&request)));
        } else if let Some(slot) = inner.pending.get_mut(&request.id) {
            slot.deferred = request.state == State::Deferred;
        }
        self.seq.send_replace(seq);
        Ok(request)
    }
}

impl Inner {
    /// A prefix means a pending request if it can, so that history does not force longer ids.
    fn find(&self, prefix: &str) -> Result<Draft, Refusal> {
        let mut ids: Vec<String> = self.pending.keys().filter(|id| id.starts_with(prefix)).cloned().collect();
        if ids.is_empty() {
            ids = self.store.ids_starting(prefix)?;
        }
        let refusal = if ids.is_empty() { Refusal::Unknown } else { Refusal::Invalid };
        let id = text::by_prefix(ids, String::as_str, prefix, "request").map_err(refusal)?;
        Ok(self.store.get(&id)?.ok_or_else(|| anyhow!("request {id} is missing from the database"))?)
    }
}

#[cfg(test)]
mod tests;
