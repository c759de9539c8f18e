//! Keeps one [`Worker`] running for each channel of an audience, in step with its config.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use super::audience::Audience;
use super::worker::Worker;
use super::{destination, loss, notices};
use crate::inbox::log::report;
use crate::inbox::shared::Inbox;
use crate::inbox::threads::blocking;
use crate::model::text;
use crate::state::channels::{self, Name};
use crate::state::config::Config;
use crate::state::{Paths, new_id};

/// How often a hub looks for new channels, and renews its claim to be the replica that runs them.
const HUB_CHECK: Duration = Duration::from_secs(2);
const HUB_CLAIM: Duration = Duration::from_secs(10);

pub struct Workers {
    audience: Arc<Audience>,
    running: Mutex<Running>,
}

#[derive(Default)]
struct Running {
    open: HashMap<Name, Arc<Worker>>,
    /// The latest event as of the previous refresh, after which a new channel starts.
    seq: Option<i64>,
    is_closed: bool,
}

impl Workers {
    /// For a daemon's owner.
    pub fn new(inbox: &Arc<Inbox>) -> Arc<Self> {
        Self::of(inbox, None, None)
    }

    fn of(inbox: &Arc<Inbox>, person: Option<String>, url: Option<String>) -> Arc<Self> {
        let paths = paths_of(&inbox.paths, person.as_deref());
        let audience = Audience { inbox: inbox.clone(), paths, person, url, runtime: Handle::current() };
        Arc::new(Self { audience: audience.into(), running: Mutex::default() })
    }

    /// Starts the workers before any request can come, and wakes them whenever there may be work.
    pub fn start(self: &Arc<Self>) -> JoinHandle<()> {
        let (workers, changes) = (self.clone(), self.audience.changes());
        let (mut events, mut agents) = (changes.events.subscribe(), changes.agents.subscribe());
        let (mut viewers, mut losses) = (changes.viewers.subscribe(), changes.new_losses.subscribe());
        self.refresh();
        tokio::spawn(async move {
            loop {
                let loss = tokio::select! {
                    _ = events.changed() => None,
                    _ = viewers.changed() => None,
                    _ = agents.changed() => None,
                    id = losses.recv() => id.ok(),
                };
                let workers = workers.clone();
                let work = move || {
                    workers.refresh();
                    loss.map_or(Ok(()), |id| workers.announce(&id))
                };
                report(blocking(work).await);
            }
        })
    }

    fn lock(&self) -> MutexGuard<'_, Running> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a channel has an agent's notice yet to send, or is listening for messages to agents.
    pub fn need_the_daemon(&self) -> bool {
        self.lock().open.values().any(|worker| notices::need_the_daemon(worker))
    }

    /// Puts the notice of lost work with this id in the outbox of every channel.
    pub fn announce(&self, id: &str) -> Result<()> {
        if let Some(notice) = self.audience.loss(id)? {
            let notice = loss::masked(&self.audience, &notice)?;
            self.lock()
                .open
                .values()
                .for_each(|worker| worker.update_outbox(|outbox| outbox.add_loss(&notice)));
        }
        Ok(())
    }

    /// Starts and stops workers to match the config, and wakes them. Reading the config at every change
    /// picks up an edit by hand without watching the file. A broken config leaves the workers as they are.
    pub fn refresh(self: &Arc<Self>) {
        let (mut running, latest) = (self.lock(), self.audience.latest_event());
        let seq = running.seq.replace(latest).unwrap_or(latest);
        if let Some(config) =
            report(Config::load(&self.audience.paths)).filter(|_| !running.is_closed).map(Arc::new)
        {
            for name in Name::ALL {
                report(
                    self.sync(&mut running, &config, name, seq)
                        .with_context(|| format!("cannot use the {name} channel")),
                );
            }
        }
        running.open.values().for_each(|worker| worker.wake());
    }

    fn sync(
        self: &Arc<Self>,
        running: &mut Running,
        config: &Arc<Config>,
        name: Name,
        seq: i64,
    ) -> Result<()> {
        let (paths, open) = (&self.audience.paths, &mut running.open);
        let Some(settings) = config.channels.get(name) else {
            open.remove(&name).inspect(|worker| worker.close());
            return Ok(());
        };
        let token = channels::token(paths, name)?;
        let settings_digest = text::sha256(serde_json::to_vec(&(&settings, &token))?);
        if open.get(&name).is_some_and(|worker| worker.set_config(config, &settings_digest)) {
            return Ok(());
        }
        open.remove(&name).inspect(|worker| worker.close());
        let (outbox, workers) =
            (channels::Outbox::open(paths, name, settings_digest, seq)?, Arc::downgrade(self));
        let refresh = Box::new(move || workers.upgrade().iter().for_each(Self::refresh));
        let worker = Worker::new(name, self.audience.clone(), config.clone(), outbox, refresh);
        destination::start(&worker, settings, token)?;
        open.insert(name, worker);
        Ok(())
    }

    fn close(&self) {
        let mut running = self.lock();
        running.is_closed = true;
        running.open.drain().for_each(|(_, worker)| worker.close());
    }
}

fn paths_of(paths: &Paths, person: Option<&str>) -> Paths {
    person.map_or_else(|| paths.clone(), |person| paths.of_person(person))
}

/// Runs each audience's channels while this replica has their settings, and no other replica is running them.
pub async fn run_on_hub(inbox: Arc<Inbox>, url: String) -> Result<()> {
    let (replica, mut running) = (new_id()?, HashMap::<_, (Arc<Workers>, JoinHandle<()>)>::new());
    loop {
        let own = replica.clone();
        if let Some(ours) = report(inbox.blocking(move |inbox| claim_audiences(inbox, &own)).await) {
            for (_, (workers, task)) in running.extract_if(|person, _| !ours.contains(person)) {
                task.abort();
                workers.close();
            }
            for person in ours {
                let start = || {
                    let workers = Workers::of(&inbox, person.clone(), Some(url.clone()));
                    (workers.clone(), workers.start())
                };
                running.entry(person.clone()).or_insert_with(start);
            }
        }
        tokio::time::sleep(HUB_CHECK).await;
    }
}

fn claim_audiences(inbox: &Inbox, replica: &str) -> Result<HashSet<Option<String>>> {
    // A config that is broken for a moment must not hand its channels to another replica.
    let has_channels = |person: &Option<String>| {
        !Config::load(&paths_of(&inbox.paths, person.as_deref()))
            .is_ok_and(|config| config.channels.is_empty())
    };
    let job = |person: &Option<String>| format!("channels of {}", person.as_deref().unwrap_or("the hub"));
    let people = inbox.store.people()?.into_iter().map(|person| Some(person.name));
    let wanted: Vec<_> = people.chain([None]).filter(has_channels).collect();
    let held = inbox.store.claim(&wanted.iter().map(job).collect(), replica, HUB_CLAIM)?;
    Ok(wanted.into_iter().filter(|person| held.contains(&job(person))).collect())
}
