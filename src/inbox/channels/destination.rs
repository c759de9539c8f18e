//! Opens the service that a channel's settings name, and runs a worker's threads for it.

use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result};

use super::channel::Channel;
use super::worker::Worker;
use super::{desktop, listener, ntfy, sender, telegram, webhook};
use crate::inbox::log::report;
use crate::state::channels::{Activity, Settings};

/// A channel that is ready for use.
pub enum Destination {
    Person(Box<dyn Channel>),
    /// A program wants every event at once, so none of the pacing applies.
    Program(webhook::Webhook),
}

impl Destination {
    pub fn open(settings: &Settings, token: Option<&str>) -> Result<Self> {
        let required_token =
            || token.with_context(|| format!("its token is missing; {}", settings.name().how_to_reset()));
        Ok(match settings {
            Settings::Ntfy(ntfy) => Self::Person(Box::new(ntfy::Ntfy::open(ntfy, token)?)),
            Settings::Telegram(chat) => {
                Self::Person(Box::new(telegram::Chat::open(chat, required_token()?)?))
            }
            Settings::Desktop(_) => Self::Person(Box::new(desktop::Desktop)),
            Settings::Webhook(hook) => Self::Program(webhook::Webhook::open(hook, required_token()?)?),
        })
    }

    fn serve(&self, worker: &Worker) {
        match self {
            Self::Program(webhook) => worker.work(Activity::Sending, || webhook.step(worker)),
            Self::Person(channel) => thread::scope(|scope| {
                scope.spawn(|| {
                    if let Some(reply_source) = channel.reply_source() {
                        worker.work(Activity::Listening, || listener::step(worker, reply_source));
                    }
                });
                worker.work(Activity::Sending, || sender::step(worker, &**channel));
            }),
        }
    }
}

/// Starts the worker's threads.
pub fn start(worker: &Arc<Worker>, settings: Settings, token: Option<String>) -> Result<()> {
    let (name, worker) = (worker.name, worker.clone());
    let run = move || {
        report(Destination::open(&settings, token.as_deref()).map(|destination| destination.serve(&worker)))
    };
    thread::Builder::new().name(name.to_string()).spawn(run)?;
    Ok(())
}

/// Refuses settings that cannot work, without contacting anyone.
pub fn validate(settings: &Settings, token: Option<&str>) -> Result<()> {
    Destination::open(settings, token).map(drop)
}
