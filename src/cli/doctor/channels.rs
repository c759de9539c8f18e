//! Each channel's set-up, and the daemon's latest failure with it. Nothing is sent.

use anyhow::{Result, bail};

use super::report::Report;
use crate::cli::print;
use crate::inbox::channels::{desktop, validate};
use crate::state::Paths;
use crate::state::channels::{self, Activity, Failure, Name, Settings};
use crate::state::config::Config;

pub fn check(report: &mut Report, paths: &Paths, config: &Config) {
    for settings in Name::ALL.into_iter().filter_map(|name| config.channels.get(name)) {
        let name = settings.name();
        match (name == Name::Desktop).then(desktop::unavailable_because).flatten() {
            Some(why) => report.warn(&name.to_string(), &why),
            None => report.check(&name.to_string(), check_channel(paths, &settings)),
        }
    }
}

fn check_channel(paths: &Paths, settings: &Settings) -> Result<String> {
    let name = settings.name();
    validate(settings, channels::token(paths, name)?.as_deref())?;
    for activity in Activity::ALL {
        if let Some(Failure { at, why, .. }) = Failure::last(paths, name, activity) {
            bail!("{activity} failed {}: {why}; `holdpoint channel test {name}` tries again", print::ago(at));
        }
    }
    Ok("set up, and no failure is recorded".to_owned())
}
