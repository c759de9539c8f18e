//! The threads of one channel, and the state that they share.
//!
//! Each thread repeats a step that says when it next has work. [`Worker::wake`] ends that wait early. A
//! failed step is recorded for `doctor` and retried with exponential backoff. The outbox is saved after
//! each change, so that a restarted daemon goes on where this one stopped.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow};
use jiff::Timestamp;

use super::audience::Audience;
use super::service::{ChannelError, Retry};
use crate::inbox::log::report;
use crate::model::Request;
use crate::outbound;
use crate::state::channels::{self, Activity, Failure, Name, Outbox};
use crate::state::config::Config;

pub struct Worker {
    pub name: Name,
    pub audience: Arc<Audience>,
    /// Has the config read again, which may replace this worker.
    refresh: Box<dyn Fn() + Send + Sync>,
    inner: Mutex<Inner>,
    wakeup: Condvar,
    sending: Mutex<()>,
}

struct Inner {
    config: Arc<Config>,
    outbox: Outbox,
    wakeups: u64,
    /// Consecutive failures of each activity.
    failures: [u32; 2],
    closed: bool,
}

/// When a thread has more to do, unless it is woken first. The sooner is the less.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Next {
    Now,
    After(Duration),
    Never,
}

impl Next {
    pub fn at(time: Option<Timestamp>, now: Timestamp) -> Self {
        time.map_or(Self::Never, |time| Self::After(time.duration_since(now).unsigned_abs()))
    }
}

impl Worker {
    pub fn new(
        name: Name,
        audience: Arc<Audience>,
        config: Arc<Config>,
        outbox: Outbox,
        refresh: Box<dyn Fn() + Send + Sync>,
    ) -> Arc<Self> {
        let inner = Mutex::new(Inner { config, outbox, wakeups: 0, failures: [0; 2], closed: false });
        Arc::new(Self { name, audience, refresh, inner, wakeup: Condvar::new(), sending: Mutex::new(()) })
    }

    /// Takes one step after another until the worker closes.
    pub fn work(&self, activity: Activity, step: impl Fn() -> Result<Next, ChannelError>) {
        while let Some(wakeups) = self.open().map(|inner| inner.wakeups) {
            let is_idle = |inner: &mut Inner| inner.wakeups == wakeups && !inner.closed;
            match step() {
                Ok(Next::Now) => {}
                Ok(Next::After(time)) => drop(self.wakeup.wait_timeout_while(self.lock(), time, is_idle)),
                Ok(Next::Never) => drop(self.wakeup.wait_while(self.lock(), is_idle)),
                Err(error) => self.sleep(self.failed(activity, &self.follow_moved_chat(error))),
            }
        }
    }

    /// If a Telegram group has moved, puts its new id in the config. That replaces this worker with one
    /// that sends the pending requests to the new chat.
    fn follow_moved_chat(&self, error: ChannelError) -> ChannelError {
        if let (Retry::ChatMoved(chat), true) = (error.retry, self.is_open()) {
            if let Err(unsaved) = channels::edit::move_telegram_chat(&self.audience.paths, chat) {
                return unsaved.into();
            }
            (self.refresh)();
        }
        error
    }

    /// Waits out the whole time, even if new work arrives. Only closing the worker ends it early.
    pub fn sleep(&self, time: Duration) {
        drop(self.wakeup.wait_timeout_while(self.lock(), time, |inner| !inner.closed));
    }

    /// Records an error, and returns how long to wait before the next attempt.
    fn failed(&self, activity: Activity, error: &ChannelError) -> Duration {
        let Some(mut inner) = self.open() else { return Duration::ZERO };
        let earlier = inner.failures[activity as usize];
        inner.failures[activity as usize] = earlier.saturating_add(1);
        if earlier == 0 {
            report::<()>(Err(anyhow!("{}: {activity} failed: {error}", self.name)));
        }
        report(Failure::record(&self.audience.paths, self.name, activity, &error.to_string()));
        match error.retry {
            Retry::After(asked) => asked.max(outbound::backoff(earlier)),
            _ => outbound::backoff(earlier),
        }
    }

    pub fn succeeded(&self, activity: Activity) {
        if let Some(mut inner) = self.open() {
            inner.failures[activity as usize] = 0;
            Failure::clear(&self.audience.paths, self.name, activity);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A closed worker writes nothing: its files may be gone, or belong to the worker that replaced it.
    fn open(&self) -> Option<MutexGuard<'_, Inner>> {
        Some(self.lock()).filter(|inner| !inner.closed)
    }

    pub fn is_open(&self) -> bool {
        self.open().is_some()
    }

    pub fn close(&self) {
        self.lock().closed = true;
        self.wakeup.notify_all();
    }

    /// Tells the threads that something has changed.
    pub fn wake(&self) {
        self.lock().wakeups += 1;
        self.wakeup.notify_all();
    }

    /// Takes the latest config, and says whether this channel's own settings are still the same.
    pub fn set_config(&self, config: &Arc<Config>, settings_digest: &str) -> bool {
        let mut inner = self.lock();
        inner.config = config.clone();
        inner.outbox.settings_digest == settings_digest
    }

    pub fn config(&self) -> Arc<Config> {
        self.lock().config.clone()
    }

    pub fn outbox(&self) -> Outbox {
        self.lock().outbox.clone()
    }

    /// Changes the outbox, and wakes the threads. The change holds for this daemon even if it cannot be saved.
    pub fn update_outbox(&self, change: impl FnOnce(&mut Outbox)) {
        if let Some(mut inner) = self.open() {
            change(&mut inner.outbox);
            report(inner.outbox.save(&self.audience.paths, self.name));
        }
        self.wake();
    }

    /// Applies `change` if the attempt to send succeeded, or failed in a way that a retry would not fix.
    pub fn finish_attempt(
        &self,
        attempt: Result<(), ChannelError>,
        change: impl FnOnce(&mut Outbox),
    ) -> Result<(), ChannelError> {
        if attempt.as_ref().err().is_none_or(|error| error.retry == Retry::Never) {
            self.update_outbox(change);
        }
        attempt.map(|()| self.succeeded(Activity::Sending))
    }

    /// Held from when a message goes out until its id is in the outbox, so that a quick reply finds it.
    pub fn lock_sending(&self) -> MutexGuard<'_, ()> {
        self.sending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The request with exactly this id.
    pub fn request(&self, id: &str) -> Result<Option<Request>> {
        self.audience.request(id)
    }
}
