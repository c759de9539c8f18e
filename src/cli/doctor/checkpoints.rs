//! Whether checkpoints are being kept, and what they do not cover.

use anyhow::Result;

use super::report::Report;
use crate::checkpoint::{self, Timeline};
use crate::model::{text, units};
use crate::state::config::Config;
use crate::state::{Paths, project};

const SUBJECT: &str = "checkpoints";

pub fn check(report: &mut Report, paths: &Paths, config: &Config) {
    if !config.undo.is_on() {
        return report.warn(SUBJECT, "turned off under [undo] in the config, so nothing can be undone");
    }
    let found = if Timeline::exists(paths) {
        describe(report, paths, config)
    } else {
        Ok("none yet; the first is taken when a session starts".into())
    };
    report.check(SUBJECT, found);
    if let Some(here) =
        project::here(paths).ok().filter(|here| checkpoint::is_too_wide(&here.root, paths.home.as_deref()))
    {
        let folder = here.root.display();
        report.warn(SUBJECT, &format!("start agents in a project's own folder, not here: {folder} is too broad to checkpoint, so only the files that a call names would be kept"));
    }
}

fn describe(report: &Report, paths: &Paths, config: &Config) -> Result<String> {
    let timeline = Timeline::open(paths)?;
    let projects = timeline.gaps()?;
    for (root, gaps) in projects.iter().filter(|(_, gaps)| !gaps.is_empty()) {
        report.warn(SUBJECT, &format!("not kept in {}: {gaps}", root.display()));
    }
    let (size, total) = (units::show_size(timeline.size()?), units::show_size(config.undo.total));
    Ok(format!(
        "{}, {size} of {total}, kept for {}",
        text::count(projects.len(), "project"),
        units::show_time(config.undo.keep)
    ))
}
