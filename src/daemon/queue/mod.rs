//! The queue of requests. Every change to a request goes through it, under one lock and by one conditional
//! write, so that of two decisions only the first is stored.
//!
//! What may happen to a request is up to `State::after`. The queue carries out the result: it stores the new
//! state, keeps the grants in step with it, wakes the hook and the viewers, and writes the log.
//!
//! Every method that takes the lock can wait for the disk, so async code calls it through `blocking`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use tokio::sync::{Notify, watch};

use crate::inbox::check_decision;
use crate::inbox::log::report;
use crate::inbox::refusal::Refusal;
use crate::inbox::store::Store;
use crate::model::{
    Decider, Decision, DecisionForm, Draft, Lapse, Parked, Request, Review, Scope, State, Status, Trigger,
};
use crate::platform::Process;
use crate::state::audit::{self, LogEntry};
use crate::state::{Paths, grants, notes};

/// How often to check whether a hook that is not connected is still alive.
const ORPHAN_CHECK: Duration = Duration::from_millis(500);

pub struct Queue {
    paths: Paths,
    /// The most hooks that can wait at once, since each holds a file descriptor.
    capacity: usize,
    store: Arc<Store>,
    pending: Mutex<Slots>,
    /// Notified when a request has lost its hook and could not be closed.
    left_open: Notify,
}

/// By the id of their request.
type Slots = HashMap<String, Slot>;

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
    pub fn open(paths: Paths, store: Arc<Store>, capacity: usize) -> Result<Self> {
        let stored = store.own_pending()?;
        let queue = Self { paths, capacity, store, pending: Mutex::default(), left_open: Notify::new() };
        let mut slots = queue.lock();
        for (draft, hook) in stored {
            let has_hook = hook.as_ref().is_some_and(Process::is_alive);
            slots.insert(draft.request.id.clone(), Slot::new(&draft, hook));
            // The last daemon may have died between storing an approval's grant and storing the approval.
            report(grants::take_back(&queue.paths, &draft.request.id));
            if draft.request.state == State::Waiting && !has_hook {
                queue.step(&mut slots, draft.request, Trigger::Lapse(Lapse::Withdrawn))?;
            }
        }
        drop(slots);
        queue.clean_up()?;
        Ok(queue)
    }

    fn lock(&self) -> MutexGuard<'_, Slots> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn count(&self) -> usize {
        self.lock().len()
    }

    /// Oldest first.
    pub fn pending(&self) -> Result<Vec<Request>> {
        Ok(self.store.own_pending()?.into_iter().map(|(draft, _)| draft.request).collect())
    }

    /// The request with exactly this id.
    pub fn get(&self, id: &str) -> Result<Option<Request>> {
        Ok(self.store.own(id)?.map(|draft| draft.request))
    }

    /// The same with its terms, and a refusal if there is none.
    pub fn find(&self, id: &str) -> Result<Draft, Refusal> {
        self.store.own(id)?.ok_or_else(|| Refusal::no_request(id))
    }

    /// Stores a hook's request, unless it is there already: from before a restart or a deferral,
    /// or from another hook for the same call.
    pub fn park(&self, draft: Draft, hook: Option<Process>) -> Result<Parked, Refusal> {
        if let Some(old) = &draft.request.asked.supersedes {
            self.wait_to_take_back(old, &Trigger::Supersede)?;
        }
        let mut slots = self.lock();
        let duplicate = slots.iter().find(|(_, slot)| slot.key.is_some() && slot.key == draft.terms.key);
        let duplicate = duplicate.map(|(id, _)| id.clone());
        let known = match (self.store.own(&draft.request.id)?, duplicate) {
            (None, Some(duplicate)) => self.store.own(&duplicate)?,
            (known, _) => known,
        };
        if let Some(Draft { mut request, terms }) = known {
            if let Some(slot) = slots.get_mut(&request.id) {
                (slot.hook, slot.since) = (hook.clone(), Instant::now());
                self.store.set_hook(&request.id, hook.as_ref())?;
                request =
                    self.step(&mut slots, request, Trigger::Resume { expires_at: draft.request.expires_at })?;
            }
            return Ok(Parked { request, shown: terms.stakes });
        }

        if slots.values().filter(|slot| !slot.deferred).count() >= self.capacity {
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
            draft.request.asked.supersedes.as_deref().map(|id| self.store.own(id)).transpose()?.flatten()
        {
            self.step(&mut slots, old.request, Trigger::Supersede)?;
        }
        self.store.insert(&draft, hook.as_ref())?;
        slots.insert(draft.request.id.clone(), Slot::new(&draft, hook));
        Ok(Parked { request: draft.request, shown: draft.terms.stakes })
    }

    /// Counts the caller as the request's hook while it holds the receiver, which closes when the request ends.
    pub fn attach(&self, id: &str) -> Option<watch::Receiver<()>> {
        self.lock().get(id).map(|slot| slot.open.subscribe())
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
        let slots = self.lock();
        let orphans = slots.iter().filter(|(_, slot)| slot.is_orphan());
        let has_orphans = orphans.clone().next().is_some();
        // Hooks come back in their hundreds after a restart, and looking each one up would hold them up.
        let is_dead = |slot: &Slot| slot.since.elapsed() >= ORPHAN_CHECK && slot.has_lost_its_hook();
        let dead: Vec<String> = orphans.filter(|(_, slot)| is_dead(slot)).map(|(id, _)| id.clone()).collect();
        let old = self.store.own_pending_ids(Timestamp::now() - notes::KEPT)?;
        drop(slots);
        for id in dead {
            self.step_if(&id, Slot::is_orphan, Trigger::Lapse(Lapse::Withdrawn))?;
        }
        for id in old {
            self.step_if(&id, |slot| slot.deferred, Trigger::Lapse(Lapse::Expired))?;
        }
        let has_more_to_prune = self.store.prune()?;
        Ok((has_orphans || has_more_to_prune).then_some(ORPHAN_CHECK))
    }

    /// Applies `trigger` if the request is pending, and its slot still meets the condition.
    fn step_if(&self, id: &str, condition: impl Fn(&Slot) -> bool, trigger: Trigger) -> Result<()> {
        let mut slots = self.lock();
        if slots.get(id).is_some_and(condition)
            && let Some(draft) = self.store.own(id)?
        {
            self.step(&mut slots, draft.request, trigger)?;
        }
        Ok(())
    }

    /// Records a decision, which is on disk when this returns.
    pub fn decide(&self, id: &str, form: DecisionForm, by: Decider) -> Result<Request, Refusal> {
        // Waiting for the grants' lock while holding the queue's would delay every other request.
        if form.lasts.is_some() || form.scope.is_some_and(|scope| scope != Scope::Once) {
            grants::wait_for_writers(&self.paths)?;
        }
        let mut slots = self.lock();
        let Draft { mut request, terms } = self.find(id)?;
        // A decision that could reach nobody must not be acknowledged.
        if slots.get(&request.id).is_some_and(Slot::has_lost_its_hook) {
            request = self.step(&mut slots, request, Trigger::Lapse(Lapse::Withdrawn))?;
        }
        let Some(decision) = check_decision(&request, form, by.name())? else { return Ok(request) };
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
        let settled = self.step(&mut slots, request, Trigger::Decide(decision, by));
        drop(slots);
        match (grant, &settled) {
            (Some(_), Ok(_)) => _ = report(self.apply_grants()),
            (Some(_), Err(_)) => _ = report(grants::take_back(&self.paths, &id)),
            (None, _) => {}
        }
        Ok(settled?)
    }

    /// Approves each pending request that the grants cover.
    pub fn apply_grants(&self) -> Result<Vec<Request>> {
        let grants = grants::load(&self.paths)?;
        let mut slots = self.lock();
        let mut settled = Vec::new();
        for (Draft { request, terms }, _) in self.store.own_pending()? {
            let granted = |subject| grants.iter().any(|grant| grant.covers(subject, &terms.place));
            if !terms.settled_by.is_empty() && terms.settled_by.iter().all(granted) {
                let approve = Trigger::Decide(Decision::approve_once(None), Decider::Grant);
                settled.push(self.step(&mut slots, request, approve)?);
            }
        }
        Ok(settled)
    }

    /// Adds the reviewer's opinion, or why it has none, to a request that is still pending.
    pub fn add_review(&self, id: &str, review: Result<Review, String>) -> Result<()> {
        let mut slots = self.lock();
        if let Some(Draft { mut request, .. }) =
            self.store.own(id)?.filter(|draft| draft.request.is_pending())
        {
            (request.review, request.review_error) = (review.clone().ok(), review.err());
            self.save(&mut slots, request, Status::Pending)?;
        }
        Ok(())
    }

    /// Applies what a hook reports about a request.
    pub fn apply(&self, id: &str, trigger: Trigger) -> Result<(), Refusal> {
        self.wait_to_take_back(id, &trigger)?;
        let mut slots = self.lock();
        let draft = self.find(id)?;
        Ok(self.step(&mut slots, draft.request, trigger).map(drop)?)
    }

    /// If `trigger` will take a grant back, waits for the grants' lock now, while the queue is not locked.
    fn wait_to_take_back(&self, id: &str, trigger: &Trigger) -> Result<()> {
        let Some(mut request) = self.get(id)?.filter(|request| request.state.grants()) else { return Ok(()) };
        request.apply(trigger.clone(), Timestamp::now());
        if request.state.grants() { Ok(()) } else { grants::wait_for_writers(&self.paths) }
    }

    /// The one way in which a request's state changes.
    fn step(&self, slots: &mut Slots, mut request: Request, trigger: Trigger) -> Result<Request> {
        let (was, granted) = (request.state.status(), request.state.grants());
        if !request.apply(trigger, Timestamp::now()) {
            return Ok(request);
        }
        // The grant goes first, so that a crash cannot leave it behind.
        if granted && !request.state.grants() {
            grants::take_back(&self.paths, &request.id)?;
        }
        self.save(slots, request, was)
    }

    /// Writes the request to disk, then wakes its hook, logs it and notifies the viewers.
    fn save(&self, slots: &mut Slots, request: Request, was: Status) -> Result<Request> {
        self.store.update(&request, was)?;
        if !request.is_pending() {
            slots.remove(&request.id);
            report(audit::append(&self.paths, &LogEntry::of(&request)));
        } else if let Some(slot) = slots.get_mut(&request.id) {
            slot.deferred = request.state == State::Deferred;
        }
        Ok(request)
    }
}

#[cfg(test)]
mod tests;
