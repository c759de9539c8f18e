//! A notice of lost work on its way to the channels. It waits in each outbox, masked, until it is sent.

use std::path::Path;

use anyhow::Result;

use super::Channel;
use super::notice::fit;
use super::service::Fault;
use super::station::Station;
use crate::checkpoint::Timeline;
use crate::model::{LossNotice, text};
use crate::state::{env_files, inbox};

/// In bytes. With its title and link, a message then fits every service.
const ROOM: usize = 2400;

pub fn masked(notice: &LossNotice) -> Result<LossNotice> {
    let secrets = env_files::secrets(Some(Path::new(&notice.project_root)));
    Ok(serde_json::from_value(secrets.mask_json(&serde_json::to_value(notice)?))?)
}

/// Hands the oldest unsent notice to `send`, and says whether there was one.
pub fn send_next(
    station: &Station,
    send: impl FnOnce(&LossNotice) -> Result<(), Fault>,
) -> Result<bool, Fault> {
    let Some(notice) = station.outbox().losses.into_iter().next() else { return Ok(false) };
    station.settle(send(&notice), |outbox| outbox.losses.retain(|other| *other != notice))?;
    Ok(true)
}

/// Tells a person, unless the loss has been undone or dismissed while the service was down.
pub fn tell(station: &Station, channel: &dyn Channel, notice: &LossNotice) -> Result<(), Fault> {
    let paths = &station.daemon.paths;
    let entry = Timeline::open(paths).and_then(|timeline| timeline.entry(&notice.id));
    if entry.is_ok_and(|entry| entry.is_none_or(|entry| entry.notice.is_none())) {
        return Ok(());
    }
    let whole = text::one_line(&notice.text, usize::MAX);
    let shown = fit(&whole, ROOM);
    let command = (shown != whole).then(|| format!("Run `{}`.", notice.undo));
    let link = inbox::link(paths, &station.config(), &format!("timeline/{}", notice.id));
    let lines: Vec<String> = [shown].into_iter().chain(command).chain(link).collect();
    channel.say(&format!("{}: {}", text::one_line(&notice.project, 30), notice.headline()), &lines.join("\n"))
}
