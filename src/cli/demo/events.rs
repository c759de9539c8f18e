//! What the demo waits for: a hook's reply, the Enter key, or a signal.

use std::sync::mpsc::Sender;
use std::thread;

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};

use crate::model::Kind;

pub enum DemoEvent {
    /// What the hook printed for a call of this kind.
    Replied(Kind, String),
    /// The person has pressed Enter.
    Entered,
    Interrupted,
}

/// Turns the signals that would end the demo into a message, so that it can clean up first.
pub fn catch_interrupts(sender: Sender<DemoEvent>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signal, sender) = (runtime.block_on(async { signal(kind) })?, sender.clone());
        runtime.spawn(async move {
            signal.recv().await;
            let _ = sender.send(DemoEvent::Interrupted);
        });
    }
    thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    Ok(())
}
