//! Parks a request with the daemon, and waits until it is decided.
//!
//! To park a request is to hand it to the daemon and keep a connection open for the answer. If the daemon
//! goes away, the hook starts another and parks the request again under the same id, which is harmless. It
//! gives up, and the call gets the fallback, when daemons keep failing.

use std::io::{self, IsTerminal};
use std::sync::Once;
use std::time::{Duration, Instant};
use std::{process, thread};

use anyhow::{Result, ensure};
use rustix::event::{PollFd, PollFlags, poll};

use super::pending_call::PendingCall;
use super::wording;
use crate::client::{ANSWER_TIMEOUT, Client, Failure};
use crate::model::{Dialog, Draft, Ending, Parked, Wait};
use crate::state::notes::Notes;

/// How long to keep trying while daemons come and go without taking the request.
const CRASH_LOOP_TIMEOUT: Duration = Duration::from_secs(30);
/// A daemon may be killed as it starts, so one failure to start is not final.
const MAX_STARTS: usize = 5;

pub(super) fn until_decided(pending: &mut PendingCall, draft: &Draft, wait: Wait) -> Result<Parked> {
    exit_with_host();
    let end = Instant::now() + wait.time;
    let (mut failed_starts, mut first_failure, mut announced) = (Vec::new(), None, false);
    loop {
        let attempt = Client::start(&pending.run.paths).and_then(|client| {
            let parked = client.park(draft)?;
            ensure!(
                parked.request.asked.session == draft.request.asked.session,
                "the daemon returned another request"
            );
            (failed_starts, first_failure) = (Vec::new(), None);
            if !parked.request.is_pending() {
                return Ok(parked);
            }
            if !std::mem::replace(&mut announced, true) && io::stderr().is_terminal() {
                eprintln!("{}", wording::how_to_answer(&parked.request, wait.time));
            }
            close_if_over(&client, &pending.notes(), draft)?;
            Ok(client.wait(
                &parked.request.id,
                Wait { time: end.saturating_duration_since(Instant::now()), ..wait },
            )?)
        });
        let error = match attempt {
            Ok(parked) => {
                pending.id.clone_from(&parked.request.id);
                return Ok(parked);
            }
            Err(error) => error,
        };
        let failing = first_failure.get_or_insert_with(Instant::now).elapsed();
        let has_time = failing < CRASH_LOOP_TIMEOUT && Instant::now() < end;
        let should_retry = match error.downcast_ref() {
            Some(Failure::Lost(_)) => has_time,
            // After a restart, every waiting hook comes back at once.
            Some(Failure::Frozen) => has_time && announced,
            Some(_) => false,
            None => {
                failed_starts.push(Instant::now());
                failed_starts.len() < MAX_STARTS && failed_starts[0].elapsed() < ANSWER_TIMEOUT
            }
        };
        if !should_retry {
            return Err(error);
        }
        thread::sleep((failing / 4).clamp(Duration::from_millis(10), Duration::from_millis(250)));
    }
}

/// The terminal may have answered, and the call have ended, before there was a request to close.
fn close_if_over(client: &Client, notes: &Notes, draft: &Draft) -> Result<()> {
    if draft.request.asked.dialog == Dialog::Open && !notes.has(&draft.request.id) {
        client.close(&draft.request.id, &Ending::Unknown)?;
    }
    Ok(())
}

/// A host that is killed sends no signal, but its end of stdout closes.
fn exit_with_host() {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| {
        // Without this thread the request merely lingers until its time is up.
        let _ = thread::Builder::new().spawn(|| {
            let stdout = io::stdout();
            let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
            while poll(&mut watched, None).is_err_and(|error| error == rustix::io::Errno::INTR) {}
            if watched[0].revents().intersects(PollFlags::HUP | PollFlags::ERR) {
                process::exit(0);
            }
        });
    });
}
