//! Sends notices of lost work to the channels.
//!
//! A notice is masked once, and waits in each channel's outbox until that service has accepted it.

use std::path::Path;

use anyhow::Result;

use super::audience::Audience;
use super::channel::Channel;
use super::notification::fit;
use super::service::ChannelError;
use super::worker::Worker;
use crate::model::{LossNotice, text};

/// In bytes. With its title and link, a message then fits every service.
const MOST_BYTES: usize = 1000;

pub fn masked(audience: &Audience, notice: &LossNotice) -> Result<LossNotice> {
    let secrets = audience.secrets(notice.machine.as_deref(), Some(Path::new(&notice.project_root)));
    Ok(secrets.mask_fields(notice)?)
}

/// Hands the oldest unsent notice to `send`, and says whether there was one.
pub fn send_next(
    worker: &Worker,
    send: impl FnOnce(&LossNotice) -> Result<(), ChannelError>,
) -> Result<bool, ChannelError> {
    let Some(notice) = worker.outbox().losses.into_iter().next() else { return Ok(false) };
    worker.finish_attempt(send(&notice), |outbox| outbox.losses.retain(|other| *other != notice))?;
    Ok(true)
}

/// Tells a person, unless the loss has been undone or dismissed while the service was down.
pub fn tell(worker: &Worker, channel: &dyn Channel, notice: &LossNotice) -> Result<(), ChannelError> {
    if worker.audience.loss(&notice.id).is_ok_and(|standing| standing.is_none()) {
        return Ok(());
    }
    let whole = text::one_line(&notice.text, usize::MAX);
    let shown = fit(&whole, MOST_BYTES);
    let command = (shown != whole).then(|| format!("Run `{}`.", notice.undo));
    // Another machine's timeline has no page here, but its notice is at the top of every page.
    let page = if notice.machine.is_none() { format!("timeline/{}", notice.id) } else { String::new() };
    let link = worker.audience.link(&worker.config(), &page);
    let lines: Vec<String> = [shown].into_iter().chain(command).chain(link).collect();
    channel
        .send_text(&format!("{}: {}", text::clip(&notice.place(), 60), notice.headline()), &lines.join("\n"))
}
