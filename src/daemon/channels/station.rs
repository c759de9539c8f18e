//! What the threads of one channel share, and how they sleep, retry and stop.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::service::{Fault, Retry};
use super::{Outlet, courier, listener};
use crate::daemon::refusal::Refusal;
use crate::daemon::{Daemon, report};
use crate::model::Request;
use crate::state::channels::{Duty, Failure, Name, Outbox, Settings};
use crate::state::config::Config;

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// Short enough that a request still goes out within its window once the service is back.
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

pub struct Station {
    pub name: Name,
    pub daemon: Arc<Daemon>,
    inner: Mutex<Inner>,
    bell: Condvar,
    sending: Mutex<()>,
}

struct Inner {
    config: Arc<Config>,
    outbox: Outbox,
    rings: u64,
    /// In a row, by duty.
    failures: [u32; 2],
    closed: bool,
}

/// When a thread has more to do, unless the bell rings first.
#[derive(Debug, PartialEq)]
pub enum Next {
    Now,
    After(Duration),
    Never,
}

impl Station {
    pub fn new(name: Name, daemon: Arc<Daemon>, config: Arc<Config>, outbox: Outbox) -> Arc<Self> {
        let inner = Mutex::new(Inner { config, outbox, rings: 0, failures: [0; 2], closed: false });
        Arc::new(Self { name, daemon, inner, bell: Condvar::new(), sending: Mutex::new(()) })
    }

    pub fn start(self: &Arc<Self>, settings: Settings, token: Option<String>) -> Result<()> {
        let station = self.clone();
        let run =
            move || report(Outlet::open(&settings, token.as_deref()).map(|outlet| station.run(&outlet)));
        thread::Builder::new().name(self.name.to_string()).spawn(run)?;
        Ok(())
    }

    fn run(&self, outlet: &Outlet) {
        match outlet {
            Outlet::Program(webhook) => self.work(Duty::Sending, || webhook.step(self)),
            Outlet::Person(channel) => thread::scope(|scope| {
                scope.spawn(|| {
                    if let Some(way_back) = channel.way_back() {
                        self.work(Duty::Listening, || listener::step(self, way_back));
                    }
                });
                self.work(Duty::Sending, || courier::step(self, &**channel));
            }),
        }
    }

    /// Takes one step after another until the station closes.
    fn work(&self, duty: Duty, step: impl Fn() -> Result<Next, Fault>) {
        while let Some(rings) = self.open().map(|inner| inner.rings) {
            let no_news = |inner: &mut Inner| inner.rings == rings && !inner.closed;
            match step() {
                Ok(Next::Now) => {}
                Ok(Next::After(time)) => drop(self.bell.wait_timeout_while(self.lock(), time, no_news)),
                Ok(Next::Never) => drop(self.bell.wait_while(self.lock(), no_news)),
                Err(fault) => self.pause(self.failed(duty, &fault)),
            }
        }
    }

    /// Sleeps through the bell.
    pub fn pause(&self, time: Duration) {
        drop(self.bell.wait_timeout_while(self.lock(), time, |inner| !inner.closed));
    }

    /// Records a fault, and returns how long to leave the service alone.
    fn failed(&self, duty: Duty, fault: &Fault) -> Duration {
        let Some(mut inner) = self.open() else { return Duration::ZERO };
        let earlier = inner.failures[duty as usize];
        inner.failures[duty as usize] = earlier.saturating_add(1);
        if earlier == 0 {
            report::<()>(Err(anyhow!("{}: {duty} failed: {fault}", self.name)));
        }
        report(Failure::record(&self.daemon.paths, self.name, duty, &fault.to_string()));
        backoff(earlier, fault.retry)
    }

    pub fn succeeded(&self, duty: Duty) {
        if let Some(mut inner) = self.open() {
            inner.failures[duty as usize] = 0;
            Failure::clear(&self.daemon.paths, self.name, duty);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A closed station writes nothing: its files may be gone, or its successor's.
    fn open(&self) -> Option<MutexGuard<'_, Inner>> {
        Some(self.lock()).filter(|inner| !inner.closed)
    }

    pub fn is_open(&self) -> bool {
        self.open().is_some()
    }

    pub fn close(&self) {
        self.lock().closed = true;
        self.bell.notify_all();
    }

    /// Tells the threads that something has changed.
    pub fn ring(&self) {
        self.lock().rings += 1;
        self.bell.notify_all();
    }

    /// Takes the latest config, and says whether this channel's own set-up is still the same.
    pub fn adopt(&self, config: &Arc<Config>, setup: &str) -> bool {
        let mut inner = self.lock();
        inner.config = config.clone();
        inner.outbox.setup == setup
    }

    pub fn config(&self) -> Arc<Config> {
        self.lock().config.clone()
    }

    pub fn outbox(&self) -> Outbox {
        self.lock().outbox.clone()
    }

    /// Changes the outbox, and rings. The change holds for this daemon even if it cannot be saved.
    pub fn record(&self, change: impl FnOnce(&mut Outbox)) {
        if let Some(mut inner) = self.open() {
            change(&mut inner.outbox);
            report(inner.outbox.save(&self.daemon.paths, self.name));
        }
        self.ring();
    }

    /// Records `change` unless the attempt to send is worth repeating.
    pub fn settle(&self, attempt: Result<(), Fault>, change: impl FnOnce(&mut Outbox)) -> Result<(), Fault> {
        if attempt.as_ref().err().is_none_or(|fault| fault.retry == Retry::Never) {
            self.record(change);
        }
        attempt.map(|()| self.succeeded(Duty::Sending))
    }

    /// Held from when a message goes out until its id is in the outbox.
    pub fn sending(&self) -> MutexGuard<'_, ()> {
        self.sending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The request with exactly this id.
    pub fn request(&self, id: &str) -> Result<Option<Request>> {
        match self.daemon.queue.find(id) {
            Ok(draft) => Ok(Some(draft.request).filter(|request| request.id == id)),
            Err(Refusal::Failed(error)) => Err(error),
            Err(_) => Ok(None),
        }
    }
}

fn backoff(earlier_failures: u32, retry: Retry) -> Duration {
    let doubled = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(earlier_failures)).min(LONGEST_BACKOFF);
    match retry {
        Retry::After(asked) => asked.max(doubled),
        Retry::Soon | Retry::Never => doubled,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_doubles_up_to_a_limit_that_only_the_service_can_raise() {
        let millis = |failures, retry| backoff(failures, retry).as_millis();
        assert_eq!([0, 1, 2, 9, u32::MAX].map(|n| millis(n, Retry::Soon)), [500, 1000, 2000, 30_000, 30_000]);
        assert_eq!(millis(0, Retry::After(Duration::from_secs(90))), 90_000);
    }
}
