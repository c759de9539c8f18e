//! Sends notices of lost work to the channels.
//!
//! A notice is masked once, and waits in each channel's outbox until that service has accepted it.

use std::path::Path;

use anyhow::Result;

use super::Channel;
use super::notification::fit;
use super::service::ChannelError;
use super::worker::Worker;
use crate::checkpoint::Timeline;
use crate::model::{LossNotice, text};
use crate::state::{env_files, inbox};

/// In bytes. With its title and link, a message then fits every service.
const MOST_BYTES: usize = 1000;

pub fn masked(notice: &LossNotice) -> Result<LossNotice> {
    let secrets = env_files::secrets(Some(Path::new(&notice.project_root)));
    Ok(serde_json::from_value(secrets.mask_json(&serde_json::to_value(notice)?))?)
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
    let paths = &worker.daemon.paths;
    let entry = Timeline::open(paths).and_then(|timeline| timeline.entry(&notice.id));
    if entry.is_ok_and(|entry| entry.is_none_or(|entry| entry.notice.is_none())) {
        return Ok(());
    }
    let whole = text::one_line(&notice.text, usize::MAX);
    let shown = fit(&whole, MOST_BYTES);
    let command = (shown != whole).then(|| format!("Run `{}`.", notice.undo));
    let link = inbox::link(paths, &worker.config(), &format!("timeline/{}", notice.id));
    let lines: Vec<String> = [shown].into_iter().chain(command).chain(link).collect();
    channel.send_text(
        &format!("{}: {}", text::one_line(&notice.project, 30), notice.headline()),
        &lines.join("\n"),
    )
}
