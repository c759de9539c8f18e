//! The queue of requests. Every change to a request goes through it, under one lock and by one conditional
//! write, so that of two decisions only the first is stored.
//!
//! What may happen to a request is up to `State::after`. The queue carries out the result: it stores the new
//! state, keeps the grants in step with it, wakes the hook and the viewers, and writes the log.
//!
//! Every method that takes the lock can wait for the disk, so async code calls it through `blocking`.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use tokio::sync::{Notify, watch};

use super::refusal::Refusal;
use super::store::Store;
use crate::model::{
    Decider, Decision, DecisionForm, Draft, Event, Lapse, Parked, Request, Review, Scope, State, Status,
    Trigger, text,
};
use crate::process::Process;
use crate::state::audit::{self, LogEntry};
use crate::state::{Paths, grants, notes};

/// How often to check whether a hook that is not connected is still alive.
const ORPHAN_CHECK: Duration = Duration::from_millis(500);

pub struct Queue {
    paths: Paths,
    /// The most hooks that can wait at once, since each holds a file descriptor.
    capacity: usize,
    inner: Mutex<Inner>,
    /// The number of the latest event.
    seq: watch::Sender<i64>,
    /// Notified when a request has lost its hook and could not be closed.
    left_open: Notify,
}

struct Inner {
    store: Store,
    pending: HashMap<String, Slot>,
}

/// The in-memory state of a pending request, which is rebuilt at each start.
struct Slot {
    /// The same for every hook that runs for one call.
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

    /// Whether a hook should be connected, and none is.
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
        let queue = Self {
            paths,
            capacity,
            seq,
            left_open: Notify::new(),
            inner: Mutex::new(Inner { store, pending: HashMap::new() }),
        };
        let mut inner = queue.lock();
        for (draft, hook) in stored {
            let has_hook = hook.as_ref().is_some_and(Process::is_alive);
            inner.pending.insert(draft.request.id.clone(), Slot::new(&draft, hook));
            // The last daemon may have died between storing an approval's grant and storing the approval.
            super::report(grants::take_back(&queue.paths, &draft.request.id));
            if draft.request.state == State::Waiting && !has_hook {
                queue.step(&mut inner, draft.request, Trigger::Lapse(Lapse::Withdrawn))?;
            }
        }
        drop(inner);
        queue.clean_up()?;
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

    /// The next event after the one numbered `after`, if there is one, and the number to go on from.
    pub fn event_after(&self, after: i64) -> Result<(Option<Event>, i64)> {
        let inner = self.lock();
        let event = inner.store.event_after(after)?;
        let last = event.as_ref().map_or(*self.seq.borrow(), |event| event.seq);
        Ok((event, last))
    }

    /// The ids of the pending requests, oldest first, and the number of the latest event.
    pub fn pending_ids(&self) -> Result<(Vec<String>, i64)> {
        let inner = self.lock();
        Ok((inner.store.pending_ids(Timestamp::MAX)?, *self.seq.borrow()))
    }

    /// The request with exactly this id.
    pub fn get(&self, id: &str) -> Result<Option<Request>> {
        Ok(self.lock().store.get(id)?.map(|draft| draft.request))
    }

    /// The request with this id or prefix.
    pub fn find(&self, id: &str) -> Result<Draft, Refusal> {
        self.lock().find(id)
    }

    /// Stores a hook's request, unless it is there already: from before a restart or a deferral,
    /// or from another hook for the same call.
    pub fn park(&self, draft: Draft, hook: Option<Process>) -> Result<Parked, Refusal> {
        if let Some(old) = &draft.request.asked.supersedes {
            self.wait_to_take_back(old, &Trigger::Supersede)?;
        }
        let mut inner = self.lock();
        let duplicate =
            inner.pending.iter().find(|(_, slot)| slot.key.is_some() && slot.key == draft.terms.key);
        let duplicate = duplicate.map(|(id, _)| id.clone());
        let known = match (inner.store.get(&draft.request.id)?, duplicate) {
            (None, Some(duplicate)) => inner.store.get(&duplicate)?,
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
            let why = anyhow!(
                "{} calls are waiting already, which is all that the daemon's limit of open files allows",
                self.capacity
            );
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

    /// Counts the caller as the request's hook while it holds the receiver, which closes when the request ends.
    pub fn attach(&self, id: &str) -> Option<watch::Receiver<()>> {
        self.lock().pending.get(id).map(|slot| slot.open.subscribe())
    }

    /// Applies `trigger` to a pending request if no hook is waiting for it any more. If that cannot be stored, as on a
    /// full disk, `clean_up` withdraws it later.
    pub fn if_abandoned(&self, id: &str, trigger: Trigger) -> Result<()> {
        self.step_if(id, Slot::is_orphan, trigger).inspect_err(|_| self.left_open.notify_one())
    }

    /// Returns when `clean_up` has work that no event announces.
    pub async fn needs_clean_up(&self) {
        self.left_open.notified().await;
    }

    /// Withdraws the requests whose hooks are gone, expires those deferred for too long, and prunes the store.
    /// Returns when to call it again, if that cannot wait for the next event.
    pub fn clean_up(&self) -> Result<Option<Duration>> {
        let inner = self.lock();
        let orphans = inner.pending.iter().filter(|(_, slot)| slot.is_orphan());
        let has_orphans = orphans.clone().next().is_some();
        // Hooks come back in their hundreds after a restart, and looking each one up would hold them up.
        let is_dead = |slot: &Slot| slot.since.elapsed() >= ORPHAN_CHECK && slot.has_lost_its_hook();
        let dead: Vec<String> = orphans.filter(|(_, slot)| is_dead(slot)).map(|(id, _)| id.clone()).collect();
        let old = inner.store.pending_ids(Timestamp::now() - notes::KEPT)?;
        drop(inner);
        for id in dead {
            self.step_if(&id, Slot::is_orphan, Trigger::Lapse(Lapse::Withdrawn))?;
        }
        for id in old {
            self.step_if(&id, |slot| slot.deferred, Trigger::Lapse(Lapse::Expired))?;
        }
        let has_more_to_prune = self.lock().store.prune()?;
        Ok((has_orphans || has_more_to_prune).then_some(ORPHAN_CHECK))
    }

    /// Applies `trigger` if the request is pending, and its slot still meets the condition.
    fn step_if(&self, id: &str, condition: impl Fn(&Slot) -> bool, trigger: Trigger) -> Result<()> {
        let mut inner = self.lock();
        if inner.pending.get(id).is_some_and(condition)
            && let Some(draft) = inner.store.get(id)?
        {
            self.step(&mut inner, draft.request, trigger)?;
        }
        Ok(())
    }

    /// Records a decision, which is on disk when this returns.
    pub fn decide(&self, id: &str, form: DecisionForm, by: Decider) -> Result<Request, Refusal> {
        // Waiting for the grants' lock while holding the queue's would delay every other request.
        if form.lasts.is_some() || form.scope.is_some_and(|scope| scope != Scope::Once) {
            grants::wait_for_writers(&self.paths)?;
        }
        let mut inner = self.lock();
        let Draft { mut request, terms } = inner.find(id)?;
        // A decision that could reach nobody must not be acknowledged.
        if inner.pending.get(&request.id).is_some_and(Slot::has_lost_its_hook) {
            request = self.step(&mut inner, request, Trigger::Lapse(Lapse::Withdrawn))?;
        }
        if form.digest.as_ref().is_some_and(|seen| *seen != request.asked.digest) {
            let why = format!(
                "request {} has changed since you saw it (its digest differs); look at it again",
                request.id
            );
            return Err(Refusal::Conflict(why, request.into()));
        }
        let decision = form.check(&request.asked);
        if let Some(outcome) = request.view().outcome {
            let earlier = request.state.decided().map(|decided| &decided.decision);
            if decision.is_ok_and(|decision| earlier == Some(&decision)) {
                return Ok(request);
            }
            let why = format!(
                "request {} was already {}, so nothing has changed",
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
        // Store the grant first. If that fails, the request stays pending and can be approved once.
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

    /// Applies what a hook reports about a request.
    pub fn apply(&self, id: &str, trigger: Trigger) -> Result<(), Refusal> {
        self.wait_to_take_back(id, &trigger)?;
        let mut inner = self.lock();
        let draft =
            inner.store.get(id)?.ok_or_else(|| Refusal::Unknown(format!("there is no request {id:?}")))?;
        Ok(self.step(&mut inner, draft.request, trigger).map(drop)?)
    }

    /// If `trigger` will take a grant back, waits for the grants' lock now, while the queue is not locked.
    fn wait_to_take_back(&self, id: &str, trigger: &Trigger) -> Result<()> {
        let Some(mut request) = self.get(id)?.filter(|request| request.state.grants()) else { return Ok(()) };
        request.apply(trigger.clone(), Timestamp::now());
        if request.state.grants() { Ok(()) } else { grants::wait_for_writers(&self.paths) }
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

    /// Writes the request to disk, then wakes its hook, logs it and notifies the viewers.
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
    /// Pending requests are matched first, so that old ones do not force a longer prefix.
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
